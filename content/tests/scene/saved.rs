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
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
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
fn an_encoding_that_would_have_to_be_guessed_is_named() {
    let latin = b"[[object]]\nname = \"caf\xe9\"\n".to_vec();
    assert_says(load(latin).unwrap_err(), &["level.toml:2:12", "not UTF-8", "save it as UTF-8"]);
    let unmarked: Vec<u8> = "[[object]]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_says(load(unmarked).unwrap_err(), &["level.toml", "UTF-16 without a byte-order mark"]);
    assert_eq!(definition("[[object]]\nname = '\u{fffd}'").objects[0].name.as_deref(), Some("\u{fffd}"));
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
