//! `path`, and the rest of the command line on a scene that has a navigation mesh.

use super::*;

const WALLED: &str = "
[navigation]
sizes.ogre = { radius = 0.8 }

[[object]]
position = [0, -0.5, 0]
shape = { box = [10, 1, 10] }

[[object]]
position = [-1.2, 1, 0]
shape = { box = [10, 2, 0.2] }

[[object]]
name = 'hero'
position = [0, 0, -3]
character = { go_to = [0, 0, 3] }
";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("walled.toml", WALLED);
    desk
}

#[test]
fn a_path_is_printed_and_none_is_status_1_with_the_reason() {
    let desk = desk();
    let path = desk.run("path walled.toml --from -1,0,-3 --to -1,0.5,3 --json").exits(0).json();
    let points = path["points"].as_array().unwrap();
    assert!(path["found"] == true && (11.9..12.3).contains(&path["length"].as_f64().unwrap()), "{path}");
    assert_near(&points[0], &[-1.0, 0.0, -3.0], 1e-4);
    assert_near(points.last().unwrap(), &[-1.0, 0.0, 3.0], 1e-4);
    desk.run("path walled.toml --from [0,0,1] --to 3,0,1").exits(0).says(&["3.00 m", "[3.00, 0.00, 1.00]"]);

    assert_eq!(
        desk.run("path walled.toml --from 0,0,-3 --to 0,0,3 --size ogre --json").exits(1).json()["found"],
        false
    );
    desk.run("path walled.toml --from 0,0,-3 --to 0,0,30")
        .exits(1)
        .says(&["--to is not on", "nearest point"]);
}

#[test]
fn what_cannot_be_asked_is_status_2() {
    let desk = desk();
    desk.run("path level.toml --from 0,0,0 --to 1,0,0").exits(2).says(&["level.toml", "[navigation]"]);
    desk.run("path walled.toml --from 0,0,0 --to 1,0,0 --size oger")
        .exits(2)
        .says(&["did you mean \"ogre\""]);
    for point in ["1,2", "1,5,0,2", "a,b,c", "nan,0,0", "1e9,0,0"] {
        desk.run(&format!("path walled.toml --from 0,0,1 --to {point}")).exits(2).says(&["--to"]);
    }
}

#[test]
fn a_walk_is_traced_recorded_and_verified_and_its_mesh_is_inspected() {
    let desk = desk();
    desk.run("run walled.toml --ticks 300 --trace trace.jsonl --record walk.replay").exits(0);
    assert_eq!(ticks_of(&desk.trace("trace.jsonl"), "arrive").len(), 1);
    desk.run("verify walk.replay").exits(0);
    desk.run("verify walk.replay --scene walled.toml").exits(0);
    desk.write("moved.toml", WALLED.replace("-1.2, 1, 0", "-2.2, 1, 0"));
    let report = desk.run("verify walk.replay --scene moved.toml --json").exits(1).json().to_string();
    assert!(report.contains("position.x") && !report.contains("baked"), "{report}");
    let [scene, replay] = ["walled.toml", "walk.replay"]
        .map(|file| desk.run(&format!("inspect {file} --json")).exits(0).json());
    assert_eq!(scene["navigation"], replay["navigation"]);
    assert!((80..90).contains(&scene["navigation"]["square_metres"].as_u64().unwrap()), "{scene}");
    assert!(scene["navigation"]["sizes"]["ogre"]["polygons"].as_u64().unwrap() >= 2);
}
