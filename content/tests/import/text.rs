//! Decoding text, and printing faults.

use tickwork_content::{Error, Place};

use crate::{assert_refused, assert_says, load_all, utf16};

const TRIANGLE: &[u8] = b"v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn names_are_the_same_in_utf8_and_with_any_byte_order_mark() {
    let text = "\u{feff}xof 0303txt 0032\r\nFrame стена🦊 {}";
    for bytes in [text[3..].into(), text.into(), utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)]
    {
        let (model, _) = load_all(&[("a.x", bytes)]).unwrap();
        assert_eq!(model.rig.joints.last().unwrap().name, "стена🦊");
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_refused(
            "a.obj",
            utf16(&text[3..], order),
            "a.obj: this is not text, or is UTF-16 without a byte-order mark",
        );
    }
}

#[test]
fn a_code_page_spares_the_geometry_and_is_named_where_it_loses_a_name() {
    let obj = [b"# W\xfcrfel\nmtllib a.mtl\n", TRIANGLE, b"usemtl gr\xfcn\nf 1 2 3"].concat();
    let mtl = b"newmtl gr\xfcn\nKd 0 1 0\nmap_Kd gr\xfcn.png\n";
    let (model, warnings) =
        load_all(&[("a.obj", obj), ("a.mtl", mtl.into()), ("grün.png", vec![1])]).unwrap();
    assert_eq!((model.triangle_count(), model.materials[0].color), (1, [0.0, 1.0, 0.0, 1.0]));
    assert_says(&warnings[0], "bytes that are not UTF-8");
}

#[test]
fn names_that_differ_only_in_a_code_page_are_never_taken_for_each_other() {
    let obj = [b"mtllib a.mtl\n", TRIANGLE, b"usemtl \xe1\nf 1 2 3"].concat();
    let mtl = b"newmtl \xe0\nKd 1 0 0\nnewmtl \xe1\nKd 0 1 0\n";
    let (model, warnings) = load_all(&[("a.obj", obj), ("a.mtl", mtl.into())]).unwrap();
    assert_ne!(model.materials[0].color, [1.0, 0.0, 0.0, 1.0]);
    assert_says(&warnings[0], "bytes that are not UTF-8");
    assert_refused("a.x", *b"xof 0303txt 0032\nFrame a\xe0 {}\nFrame a\xe1 {}", "bytes that are not UTF-8");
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
