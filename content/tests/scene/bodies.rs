//! The keys of compounds and joints.

use tickwork_sim::Shape;
use tickwork_sim::math::vec3;
use tickwork_sim::scene::{JointKind, PartDef};

use crate::{assert_says, load, load_among, object};

/// An OBJ file of boxes, each under a line of its own.
fn boxes(list: &[(&str, [f32; 3], [f32; 3])]) -> String {
    let mut text = String::new();
    for (line, low, high) in list {
        text += &format!("{line}\n");
        for at in 0..8 {
            let [x, y, z] = [0, 1, 2].map(|axis| if at >> axis & 1 == 0 { low[axis] } else { high[axis] });
            text += &format!("v {x} {y} {z}\n");
        }
        text += "f -8 -4 -2 -6\nf -7 -5 -1 -3\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -6 -5 -7\nf -4 -3 -1 -2\n";
    }
    text
}

fn arch(lines: [&str; 3]) -> String {
    boxes(&[
        (lines[0], [0.0; 3], [0.1, 1.0, 0.5]),
        (lines[1], [0.9, 0.0, 0.0], [1.0, 1.0, 0.5]),
        (lines[2], [-0.1, 1.0, 0.0], [1.1, 1.1, 0.5]),
    ])
}

fn parts(key: &str, file: &str) -> Vec<PartDef> {
    let scene = load_among(
        format!("[[object]]\nshape = {{ {key} = 'arch.obj' }}\nbody = {{}}"),
        &[("arch.obj", file)],
    )
    .unwrap();
    scene.content().scene().compounds[0].parts.clone()
}

#[track_caller]
fn refuses(keys: &str, parts: &[&str]) {
    assert_says(load(format!("[[object]]\nname = 'a'\n{keys}")).unwrap_err(), parts);
}

#[test]
fn parts_have_a_place_and_a_surface() {
    let text = "[[object]]\nshape = { parts = [{ sphere = 1 }, { hull = 'rock.obj', position = [0, 2, 0], surface = { friction = 0 } }] }";
    let scene = load(text).unwrap();
    let [ball, rock] = scene.content().scene().compounds[0].parts[..] else { panic!() };
    assert_eq!(ball, PartDef::new(Shape::Sphere { radius: 1.0 }));
    assert_eq!((rock.position, rock.surface.map(|it| it.friction)), (vec3(0.0, 2.0, 0.0), Some(0.0)));
}

#[test]
fn hulls_makes_a_part_of_each_object_or_else_of_each_group() {
    assert_eq!(parts("hulls", &arch(["o left", "o right", "o top"])).len(), 3);
    assert_eq!(parts("hulls", &arch(["g left", "g right", "g top"])).len(), 3);
    assert_eq!(parts("hulls", &arch(["o legs\ng left", "g right", "o top"])).len(), 2);
    assert_eq!(parts("hulls", &arch(["", "", ""])).len(), 1);
}

#[test]
fn decompose_finds_the_pieces_of_one_mesh() {
    assert_eq!(parts("decompose", &arch(["", "", ""])).len(), 3);
}

#[test]
fn bad_compounds_say_what_to_use() {
    refuses("shape = { parts = [] }", &["level.toml:3:", "at least one"]);
    refuses("shape = { parts = [{ mesh = 'rock.obj' }] }", &["level.toml:3:", "`hull`", "`decompose`"]);
    refuses("shape = { parts = [{ parts = [] }] }", &["beside the others"]);
    refuses("shape = { parts = [{ box = [1, 0, 1] }] }", &["level.toml:3:"]);
    refuses("shape = { hulls = 'puppet.gltf' }", &["level.toml:3:", "flat", "thickness"]);
    refuses(
        &format!("shape = {{ parts = [{}] }}", "{ sphere = 1 },".repeat(tickwork_sim::limits::PARTS + 1)),
        &["level.toml:3:", "the limit is"],
    );
}

#[test]
fn what_turns_is_in_degrees_and_what_slides_in_metres() {
    let joints = "joints = [{ kind = 'hinge', limits = [-90, 180], motor = { speed = 45 } }, { kind = 'slider', limits = [0, 2] }]";
    let [hinge, slider] = &object(&format!("shape = {{ sphere = 1 }}\nbody = {{}}\n{joints}")).joints[..]
    else {
        panic!()
    };
    assert_eq!(
        (hinge.kind, hinge.settings.limits),
        (JointKind::Hinge, Some([-90.0, 180.0].map(f32::to_radians)))
    );
    assert_eq!(hinge.settings.motor.unwrap().speed, 45_f32.to_radians());
    assert_eq!(slider.settings.limits, Some([0.0, 2.0]));
}

#[test]
fn bad_joints_are_found_on_their_line() {
    for (joint, cause) in [
        ("kind = 'hinge', to = 'a'", "itself"),
        ("kind = 'hinge', to = 'nobody'", "nobody"),
        ("kind = 'hinge', axis = [0, 0, 0]", "axis"),
        ("kind = 'hinge', limits = [30, -30]", "limits"),
        ("kind = 'hing'", "`hinge`"),
        ("kind = 'fixed', motor = { speed = 1 }", "motor"),
        ("kind = 'slider', motor = {}", "`speed` or a `target`"),
    ] {
        refuses(
            &format!("shape = {{ sphere = 1 }}\nbody = {{}}\njoints = [{{ {joint} }}]"),
            &["level.toml:5:", cause],
        );
    }
    refuses("shape = { sphere = 1 }\njoints = [{ kind = 'fixed' }]", &["level.toml:4:", "`body`"]);
}
