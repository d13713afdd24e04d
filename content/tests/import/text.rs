//! Decoding text, and printing faults.

use tickwork_content::text::decode;
use tickwork_content::{Error, Place};

use crate::utf16;

#[test]
fn every_encoding_gives_the_same_text() {
    for text in ["name = \"стена\"\r\n", "name = \"Größe à côté\"\n", "a = 1 # 模型 🦊"] {
        let marked = format!("\u{feff}{text}");
        let mut saved = vec![text.into(), marked.clone().into_bytes()];
        saved.extend(
            [u16::to_le_bytes, u16::to_be_bytes]
                .iter()
                .flat_map(|&order| [utf16(text, order), utf16(&marked, order)]),
        );
        let pages = [encoding_rs::WINDOWS_1251, encoding_rs::WINDOWS_1252].map(|page| page.encode(text));
        saved.extend(pages.into_iter().filter(|(_, _, lossy)| !lossy).map(|(bytes, ..)| bytes.into_owned()));
        saved.iter().for_each(|bytes| assert_eq!(decode(bytes), text));
    }
}

#[test]
fn a_legacy_line_leaves_the_others_in_utf8() {
    assert_eq!(decode(&["стена\n".as_bytes(), b"caf\xe9"].concat()), "стена\ncafé");
}

#[test]
fn a_place_counts_characters_and_any_line_end() {
    let text = "a\r\nb\rc\nяя x";
    assert_eq!(
        Error::new("f", "bad").at_span(text, 12..13).place(),
        Some(Place::Line { line: 4, column: 4 })
    );
    assert_eq!(
        Error::new("f", "bad").at_span(text, 99..200).place(),
        Some(Place::Line { line: 4, column: 5 })
    );
}

#[test]
fn a_message_is_short_and_holds_no_control_characters() {
    let text = format!("{0}\u{1b}[2J{0}", "x".repeat(10_000));
    let message =
        Error::new("a\u{7}", "b\u{202e}\n").at_span(&text, 10_000..10_001).with_help("\u{9b}").to_string();
    assert!(message.starts_with("a\\u{7}:1:10001: b\\u{202e}\\n\n") && message.len() < 400, "{message}");
    assert!(!message.contains(|c: char| c.is_control() && c != '\n'));
}
