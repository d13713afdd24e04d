//! Movers on floors that move, and before walls that do.

use tickwork_sim::scene::{BodyDef, CharacterDef, KinematicDef, PathKey};

use super::movers::{grounded, mover};
use super::*;
use crate::support::*;

fn small_box(name: &str, x: f32) -> ObjectDef {
    mover(Shape::Box { size: Vec3::splat(0.3) }, vec3(x, 0.1505, 0.0), moving(Vec3::ZERO).gravity(true))
        .name(name)
}

fn wall(motion: KinematicDef) -> ObjectDef {
    block(vec3(-1.0, 0.9, 0.0), vec3(0.1, 6.0, 4.0)).name("wall").motion(motion)
}

#[test]
fn a_platform_carries_it_and_a_wall_pushes_it() {
    for speed in [Vec3::Y * 2.0, Vec3::NEG_Y * 2.0, vec3(3.0, 0.5, 0.0)] {
        let platform =
            block(Vec3::NEG_Y * 0.1, vec3(2.0, 0.2, 2.0)).motion(KinematicDef::default().velocity(speed));
        let mut sim =
            start(scene([platform, mover(SHAPES[0], Vec3::Y * 0.5, moving(Vec3::ZERO).gravity(true))]));
        for tick in 1..=120 {
            run(&mut sim, 1);
            let expected = Vec3::Y * 0.5 + speed * tick as f32 / 60.0;
            assert!(grounded(&sim) && position(&sim, "mover").abs_diff_eq(expected, 2e-3), "{speed} {tick}");
            let achieved = sim.world().velocity(sim.world().find("mover").unwrap()).unwrap().linear;
            assert!(achieved.abs_diff_eq(speed, 1e-2), "{speed} {tick} {achieved}");
        }
        let rider = id(&sim, "mover");
        sim.edit(|world| world.teleport(rider, Vec3::Y * 50.0)).unwrap();
        assert_eq!(sim.world().velocity(rider), sim.world().get(rider));
    }
    let pusher =
        block(Vec3::NEG_X, vec3(1.0, 3.0, 3.0)).motion(KinematicDef::default().velocity(Vec3::X * 2.0));
    let mut sim =
        start(scene([floor(), pusher, mover(SHAPES[1], Vec3::Y * 0.5, moving(Vec3::ZERO).gravity(true))]));
    run(&mut sim, 60);
    assert!(position(&sim, "mover").abs_diff_eq(vec3(2.0, 0.5, 0.0), 2e-3));
}

/// A thin box and a sheet, each 8 m square and level.
fn boards(scene: &mut SceneDef) -> [ObjectDef; 2] {
    let mesh = Shape::Mesh(scene.add_mesh(sheet(4)));
    [Shape::Box { size: vec3(2.0, 0.005, 2.0) }, mesh]
        .map(|shape| ObjectDef::named("board").shape(shape).scale(Vec3::splat(4.0)))
}

#[test]
fn a_fast_wall_sweeps_it_along_and_a_fast_lift_carries_it() {
    let cases = SHAPES.into_iter().flat_map(|shape| [2.0, 8.0, 25.0].map(|speed| (shape, speed)));
    for ((shape, speed), board) in cases.flat_map(|case| [(case, 0), (case, 1)]) {
        let small =
            |at| mover(shape, at, moving(Vec3::ZERO).friction(5.0).gravity(true)).scale(Vec3::splat(0.1));
        let going = |velocity| KinematicDef::default().velocity(velocity);

        let mut level = scene([floor(), small(Vec3::Y * 0.05)]);
        let wall = boards(&mut level)[board].clone().rotation(rotation(0.0, 0.0, 90_f32.to_radians()));
        level.add(wall.at(Vec3::X * -0.7).motion(going(Vec3::X * speed)));
        let mut sim = start(level);
        run(&mut sim, 40);
        let ahead = position(&sim, "mover") - position(&sim, "board");
        assert!((0.02..0.09).contains(&ahead.x) && ahead.y > 0.04, "{shape:?} {speed} {board} {ahead}");

        let mut level = scene([small(Vec3::Y * [0.0605, 0.0505][board])]);
        let lift = boards(&mut level)[board].clone();
        level.add(lift.motion(going(vec3(1.0, speed, 0.0))));
        let mut sim = start(level);
        run(&mut sim, 40);
        let above = position(&sim, "mover") - position(&sim, "board");
        assert!(
            grounded(&sim) && above.abs_diff_eq(Vec3::Y * 0.055, 0.01),
            "{shape:?} {speed} {board} {above}"
        );
    }
}

#[test]
fn a_turntable_takes_it_round_and_turns_it() {
    for ((shape, spin), board) in
        SHAPES.into_iter().flat_map(|it| [(it, 0.3), (it, -2.0)]).flat_map(|case| [(case, 0), (case, 1)])
    {
        let seat = vec3(2.3, 0.51, 0.4);
        let mut level = scene([mover(shape, seat, moving(Vec3::ZERO).gravity(true))]);
        let table = boards(&mut level)[board].clone();
        level.add(table.motion(KinematicDef::default().spin(Vec3::Y * spin)));
        let mut sim = start(level);
        let seated = |sim: &Sim| transform(sim, "board").rotation.inverse() * position(sim, "mover");
        let facing =
            |sim: &Sim| transform(sim, "board").rotation.inverse() * transform(sim, "mover").forward();
        run(&mut sim, 10);
        let first = (seated(&sim), facing(&sim));
        run(&mut sim, 600);
        assert!(seated(&sim).abs_diff_eq(first.0, 2e-3), "{shape:?} {spin} {board} {}", seated(&sim));
        assert!(facing(&sim).abs_diff_eq(first.1, 1e-3), "{shape:?} {spin} {board} {}", facing(&sim));
        assert!((sim.world().velocity(id(&sim, "mover")).unwrap().spin.y - spin).abs() < 1e-3);
    }
}

#[test]
fn a_stack_rides_a_platform_whichever_of_it_moves_first() {
    let speeds = [vec3(2.0, 0.0, 1.0), vec3(1.0, 1.0, 0.0), vec3(1.0, -10.0, 0.0), Vec3::Y * 20.0];
    for (speed, heights) in speeds.into_iter().flat_map(|it| [(it, [0.5, 1.5]), (it, [1.5, 0.5])]) {
        let going = KinematicDef::default().velocity(speed).spin(Vec3::Y * 0.5);
        let mut level = scene([block(Vec3::NEG_Y * 0.1, vec3(6.0, 0.2, 6.0)).name("deck").motion(going)]);
        for (name, height) in ["first", "second"].into_iter().zip(heights) {
            level.add(mover(SHAPES[0], vec3(1.0, height, 0.0), moving(Vec3::ZERO).gravity(true)).name(name));
        }
        assert_deterministic(&bake(level.clone()), &tickwork_sim::Plain, 40, |_| Default::default());
        let mut sim = start(level);
        run(&mut sim, 300);
        for (name, height) in ["first", "second"].into_iter().zip(heights) {
            let seat = transform(&sim, "deck").to_local(position(&sim, name));
            assert!(
                seat.abs_diff_eq(vec3(1.0, height + 0.1, 0.0), 0.005),
                "{speed} {heights:?} {name} {seat}"
            );
        }
    }
}

#[test]
fn a_wall_pushes_it_uphill_and_a_leaning_one_along_the_floor() {
    for (speed, slope, lean) in [(2.0, 0.02, 0.0), (20.0, 0.1, 0.0), (10.0, 0.0, -0.02), (20.0, 0.0, -0.3)] {
        let tilt = rotation(0.0, 0.0, slope);
        let pusher =
            wall(KinematicDef::default().velocity(Vec3::X * speed)).rotation(rotation(0.0, 0.0, lean));
        let it = small_box("it", 0.0).rotation(tilt);
        let mut sim = start(scene([floor().at(tilt * Vec3::NEG_Y * 0.5).rotation(tilt), pusher, it]));
        run(&mut sim, 50);
        let (at, wall) = (position(&sim, "it"), transform(&sim, "wall"));
        assert!((0.19..0.3).contains(&wall.to_local(at).x), "{speed} {slope} {lean}: {}", wall.to_local(at));
        assert!(((tilt.inverse() * at).y - 0.15).abs() < 0.005, "{speed} {slope} {lean}: {at}");
    }
}

#[test]
fn a_wall_pushes_a_whole_row() {
    let names = ["a", "b", "c", "d", "e"];
    for (speed, places) in
        [1.0, 8.0, 28.0].into_iter().flat_map(|it| [(it, [0, 1, 2, 3, 4]), (it, [3, 4, 1, 2, 0])])
    {
        let mut level = scene([floor(), wall(KinematicDef::default().velocity(Vec3::X * speed))]);
        level
            .objects
            .extend(names.iter().zip(places).map(|(name, place)| small_box(name, 0.31 * place as f32)));
        assert_deterministic(&bake(level.clone()), &tickwork_sim::Plain, 20, |_| Default::default());
        let mut sim = start(level);
        run(&mut sim, 60);
        for (name, place) in names.iter().zip(places) {
            let ahead = position(&sim, name) - position(&sim, "wall");
            assert!((ahead.x - 0.2 - 0.3 * place as f32).abs() < 0.01, "{speed} {places:?} {name}: {ahead}");
        }
    }
}

#[test]
fn a_wall_that_jumps_back_to_the_start_of_its_loop_leaves_what_lies_behind() {
    let keys = [(0.0, 0.0), (1.0, 20.0)].map(|(time, x)| PathKey::at(time).position(vec3(x, 0.9, 0.0)));
    let mut sim =
        start(scene([floor(), wall(KinematicDef::default().keys(keys.to_vec())), small_box("it", -0.21)]));
    run(&mut sim, 90);
    assert_eq!(position(&sim, "it").x, -0.21);
}

#[test]
fn a_pallet_on_a_lift_bears_a_crate_or_a_character() {
    for (speed, is_crate) in [2.0, 10.0, -2.0].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let lift = block(Vec3::NEG_Y * 0.1, vec3(4.0, 0.2, 4.0))
            .motion(KinematicDef::default().velocity(Vec3::Y * speed));
        let pallet = mover(
            Shape::Box { size: vec3(1.2, 0.2, 1.2) },
            Vec3::Y * 0.1005,
            moving(Vec3::ZERO).gravity(true),
        );
        let (load, height) = match is_crate {
            true => (
                block(Vec3::ZERO, Vec3::splat(0.5)).motion(BodyDef::default().velocity(Vec3::Y * speed)),
                0.45,
            ),
            false => (ObjectDef::default().motion(CharacterDef::default()), 0.2),
        };
        let mut sim = start(scene([lift, pallet, load.name("load").at(Vec3::Y * height)]));
        run(&mut sim, 120);
        let [pallet, load] = ["mover", "load"].map(|name| position(&sim, name).y - 2.0 * speed);
        assert!(
            (pallet - 0.1).abs() < 0.005 && (velocity(&sim, "mover").y - speed).abs() < 0.01,
            "{speed} {pallet}"
        );
        assert!((load - height).abs() < 0.01, "{speed} {is_crate} {load}");
    }
}
