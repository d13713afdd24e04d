//! Reports as the XML that CI services read.

use std::fmt::Write;

use super::Report;

/// A JUnit document with one test case for each report. A file that could not be used is an `error`, and one
/// that does not verify a `failure`.
pub fn junit(reports: &[Report]) -> String {
    let count = |code| reports.iter().filter(|report| report.exit_code() == code).count();
    let counts = format!(r#"tests="{}" failures="{}" errors="{}""#, reports.len(), count(1), count(2));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let _ = writeln!(xml, "<testsuites {counts}>\n  <testsuite name=\"replays\" {counts}>");
    for report in reports {
        let text = escape(&report.to_string());
        let message = text.lines().next().unwrap_or_default();
        let _ = write!(xml, r#"    <testcase classname="replays" name="{}">"#, escape(&report.name()));
        let _ = match report.exit_code() {
            0 => write!(xml, "<system-out>{text}</system-out>"),
            1 => write!(xml, r#"<failure message="{message}">{text}</failure>"#),
            _ => write!(xml, r#"<error message="{message}">{text}</error>"#),
        };
        xml.push_str("</testcase>\n");
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// A report has escaped its control characters already; XML forbids two others.
fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
