//! Reports as the XML that CI services read.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::Report;

/// A report in words, which can go from one machine to another.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    pub text: String,
    /// As [`Report::exit_code`].
    pub exit_code: u8,
}

impl From<&Report> for TestCase {
    fn from(report: &Report) -> Self {
        Self { name: report.name(), text: report.to_string(), exit_code: report.exit_code() }
    }
}

/// A JUnit document with one test case for each report. A file that could not be used is an `error`, and one
/// that does not verify a `failure`.
pub fn junit(reports: &[Report]) -> String {
    junit_of(&reports.iter().map(TestCase::from).collect::<Vec<_>>())
}

/// [`junit`], of reports that are in words already.
#[doc(hidden)]
pub fn junit_of(cases: &[TestCase]) -> String {
    let count = |code| cases.iter().filter(|case| case.exit_code == code).count();
    let counts = format!(r#"tests="{}" failures="{}" errors="{}""#, cases.len(), count(1), count(2));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let _ = writeln!(xml, "<testsuites {counts}>\n  <testsuite name=\"replays\" {counts}>");
    for case in cases {
        let text = escape(&case.text);
        let message = text.lines().next().unwrap_or_default();
        let _ = write!(xml, r#"    <testcase classname="replays" name="{}">"#, escape(&case.name));
        let _ = match case.exit_code {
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
