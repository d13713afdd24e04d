//! Files as people save them give the same result as clean ones, or a message that names the cause.

use tickwork_content::InputScript;
use tickwork_sim::InputNames;

use crate::{assert_says, definition, load};

fn forms(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("{text}\u{1a}").into(),
        text.chars().map(|letter| letter as u8).collect(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        marked.into(),
    ]
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = "# A café\n[[object]]\nname = \"café\"\nmodel = 'rock.obj'\n";
    for form in forms(text) {
        assert_eq!(definition(form), definition(text));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("inputs.toml");
    for form in forms("# déjà vu\n[[input]]\nto = 30\n") {
        std::fs::write(&path, form).unwrap();
        assert_eq!(InputScript::open(&path, &InputNames::default()).unwrap().end(), 30);
    }
}

#[test]
fn a_line_number_is_the_editors_in_any_form() {
    for form in forms("\n[[object]]\n  bad = 1\n") {
        assert_says(load(form).unwrap_err(), &["level.toml:3:3"]);
    }
}

#[test]
fn windows_paths_find_their_files() {
    for path in [r"'.\ROCK.OBJ'", r#"".\\rock.obj""#, r"'C:\Users\me\rock.obj'"] {
        assert_eq!(definition(format!("[[object]]\nmodel = {path}")).models[0].asset.path, "rock.obj");
    }
}

#[test]
fn habits_from_elsewhere_are_named() {
    for (line, cause) in [
        ("scale = 1,5", "decimal comma"),
        ("body = { mass = 1,5 }", "decimal comma"),
        ("body = { mass = 1,5, sleep = true }", "decimal comma"),
        ("scale = '1,5'", "decimal comma"),
        ("position = [1,5, 0, 2,25]", "decimal comma"),
        ("color = [0,5, 1, 1]", "decimal comma"),
        ("components.a = { b = [0,5, 2,5] }", "decimal comma"),
        ("name = “hero”", "smart"),
        ("name = \"hero”", "smart"),
        (r#"model = "art\knight.glb""#, "backslash"),
        (r#"model = "C:\Users\knight.glb""#, "backslash"),
        (r#"model = "art\rock.obj""#, "backslash"),
        ("position = [−1, 0, 0]", "minus"),
        ("position = [1; 0; 0]", "semicolons"),
        ("scale =\u{a0}2", "U+00A0"),
        ("scale = .5", "digit on each side"),
        ("ghost = True", "small letters"),
        ("ghost: true", "equals sign"),
        ("// a wall", "#"),
    ] {
        assert_says(load(format!("[[object]]\n{line}\n")).unwrap_err(), &["level.toml:2:", cause]);
    }
}

#[test]
fn tight_commas_alone_are_no_fault() {
    let text = "[[object]]\nposition = [1,2, 3]\ncolor = [1,0,0,1]\ncomponents.grid = [1,2,3, 4,5,6]";
    assert_eq!(definition(text).objects[0].look.color, Some([1.0, 0.0, 0.0, 1.0]));
}
