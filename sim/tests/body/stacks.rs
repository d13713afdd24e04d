//! Thin stacks, heavy loads, presses, and bounces that last.

use crate::lab::*;
use crate::support;

/// Whether the body of this name keeps 95% of its height over the floor for ten seconds, and whether it then sleeps.
fn stands(scene: SceneDef, top: &str, floor: impl Fn(&Lab) -> f32) -> bool {
    let mut lab = Lab::new(scene);
    let height = |lab: &Lab| lab.position(top).y - floor(lab);
    let start = height(&lab);
    lab.run_until(10.0, |lab| {
        assert!(
            height(lab) > 0.95 * start,
            "from {start} m it is down to {} at tick {}",
            height(lab),
            lab.sim.tick()
        );
        false
    });
    lab.asleep(top)
}

fn settings() -> impl Iterator<Item = (Floor, u32, Transform)> {
    let away = Transform::at(vec3(40.0, 0.0, -30.0)).rotation(Quat::from_rotation_y(0.6));
    [(Floor::Slab, 60, Transform::IDENTITY), (Floor::Tiles, 30, away), (Floor::Sheet, 144, away)].into_iter()
}

fn block(name: String, size: Vec3, frame: &Transform, at: Vec3, yaw: f32) -> ObjectDef {
    body(&name, Shape::Box { size }, frame.to_world(at)).rotation(frame.rotation * Quat::from_rotation_y(yaw))
}

#[test]
fn a_jenga_tower_stands_and_sleeps() {
    for ((floor, rate, frame), scale) in settings().zip([1.0, 3.0, 1.0]) {
        let mut scene = floor.scene(rate, frame);
        for (layer, place) in (0..18).flat_map(|layer| (0..3).map(move |place| (layer, place))) {
            let (yaw, at) = (
                (layer % 2) as f32 * 90_f32.to_radians(),
                vec3(0.0, 0.015 * (layer as f32 + 0.5), 0.025 * (place - 1) as f32),
            );
            let at = Quat::from_rotation_y(yaw) * at * scale;
            let piece = block(format!("{layer}-{place}"), vec3(0.075, 0.015, 0.025) * scale, &frame, at, yaw);
            scene.add(piece.motion(BodyDef::default().mass(0.02)));
        }
        assert!(stands(scene, "17-1", |_| 0.0), "{floor:?} at {rate} Hz");
    }
}

#[test]
fn piles_of_books_planks_and_small_cubes_stand_and_sleep() {
    let piles = [
        (vec3(0.15, 0.03, 0.22), 20),
        (vec3(2.0, 0.03, 0.2), 30),
        (Vec3::splat(0.05), 10),
        (Vec3::splat(0.1), 12),
    ];
    for ((floor, rate, frame), (size, count)) in settings().flat_map(|it| piles.map(|pile| (it, pile))) {
        let mut scene = floor.scene(rate, frame);
        for level in 0..count {
            let askew = (level % 3 - 1) as f32;
            let at = vec3(0.02 * askew * math::min(size.x, size.z), size.y * (level as f32 + 0.5), 0.0);
            scene.add(block(level.to_string(), size, &frame, at, 0.05 * askew * size.z / size.max_element()));
        }
        assert!(
            stands(scene, &(count - 1).to_string(), |_| 0.0),
            "{count} of {size} on {floor:?} at {rate} Hz"
        );
    }
}

#[test]
fn bricks_stay_stacked_on_a_lift() {
    for speed in [0.1, -0.3] {
        let lift = support::block(Vec3::Y * -0.1, vec3(2.0, 0.2, 2.0)).name("lift");
        let mut scene = support::scene([lift.motion(KinematicDef::default().velocity(Vec3::Y * speed))]);
        for level in 0..10 {
            let at = vec3(
                0.003 * (level % 2) as f32,
                0.065 * (level as f32 + 0.5),
                0.003 * (level % 3 - 1) as f32,
            );
            scene.add(block(level.to_string(), vec3(0.2, 0.065, 0.1), &Transform::IDENTITY, at, 0.0));
        }
        assert!(!stands(scene, "9", |lab| lab.position("lift").y + 0.1), "what rides a lift stays awake");
    }
}

#[test]
fn a_crate_under_a_lift_stays_out_of_the_floor_and_is_crushed_once() {
    for ((floor, rate, frame), speed) in settings().flat_map(|it| [(it, 0.5), (it, 3.0)]) {
        let mut scene = floor.scene(rate, frame);
        let lift = support::block(frame.to_world(Vec3::Y), vec3(3.0, 0.3, 3.0)).name("lift");
        scene.add(lift.motion(KinematicDef::default().velocity(Vec3::NEG_Y * speed)));
        scene.add(body("crate", Shape::Box { size: Vec3::splat(0.5) }, frame.to_world(Vec3::Y * 0.25)));
        let mut lab = Lab::new(scene);
        lab.run_until(2.0 / speed, |lab| {
            assert!(lab.lowest("crate") > -0.03, "{} m into {floor:?} at {rate} Hz", -lab.lowest("crate"));
            false
        });
        let crushes: Vec<_> =
            lab.events(EventKind::Crush).iter().map(|event| (event.object, event.other)).collect();
        assert_eq!(
            crushes,
            [(Some(lab.id("crate")), Some(lab.id("lift")))],
            "{floor:?} at {rate} Hz and {speed} m/s"
        );
    }
}

#[test]
fn a_crate_that_a_wall_shoves_along_is_not_crushed() {
    let mut scene = flat();
    let wall = support::block(vec3(-2.0, 1.0, 0.0), vec3(0.2, 2.0, 6.0));
    scene.add(wall.motion(KinematicDef::default().velocity(Vec3::X * 15.0))).add(body(
        "crate",
        CUBE,
        Vec3::Y * 0.5,
    ));
    assert_eq!(Lab::new(scene).run(2.0).events(EventKind::Crush), []);
}

#[test]
fn a_ball_with_restitution_1_keeps_its_height_and_never_gains() {
    for ((floor, rate, frame), drop) in settings().flat_map(|it| [(it, 0.5), (it, 3.0)]) {
        let mut scene = floor.scene(rate, frame);
        scene.add(
            body("ball", Shape::Sphere { radius: 0.2 }, frame.to_world(Vec3::Y * (drop + 0.2)))
                .surface(surface(0.5, 1.0)),
        );
        let mut lab = Lab::new(scene);
        let mut highest = |seconds: f32| {
            (0..lab.sim.world().ticks(seconds))
                .fold(0.0, |most, _| math::max(most, lab.step().lowest("ball")))
        };
        let (early, late) = (highest(20.0), highest(2.0));
        assert!(
            early < 1.001 * drop && late > 0.95 * drop,
            "from {drop} m on {floor:?} at {rate} Hz: {early}, then {late}"
        );
    }
}

#[test]
fn a_blow_goes_down_a_row_of_balls_to_the_last() {
    for (count, speed, rate, start) in [(4, 2.0, 60, 0.52), (4, 30.0, 30, 1.3), (9, 0.7, 144, 0.31)] {
        let mut scene = weightless();
        scene.settings.tick_rate = rate;
        let ball = |name: &str, x: f32| {
            body(name, Shape::Sphere { radius: 0.1 }, Vec3::X * x).surface(surface(0.5, 1.0))
        };
        (0..count).for_each(|at| _ = scene.add(ball(&at.to_string(), 0.2 * at as f32)));
        scene.add(ball("cue", -start).motion(BodyDef::default().velocity(Vec3::X * speed)));
        let mut lab = Lab::new(scene);
        let last = lab.run(0.5).velocity(&(count - 1).to_string()).linear.x;
        assert!(
            last > 0.98 * speed && lab.velocity("cue").linear.length() < 0.02 * speed,
            "{last} of {speed} m/s"
        );
    }
}

#[test]
fn a_ball_rebounds_from_a_light_crate_on_the_floor_as_from_the_floor() {
    let mut scene = flat();
    scene.add(body("crate", CUBE, Vec3::Y * 0.5));
    scene.add(body("ball", Shape::Sphere { radius: 0.2 }, Vec3::Y * 3.2).surface(surface(0.5, 0.8)));
    let mut lab = Lab::new(scene);
    assert!(lab.run_until(2.0, |lab| lab.velocity("ball").linear.y > 0.1));
    assert!(lab.run_until(2.0, |lab| lab.velocity("ball").linear.y <= 0.0));
    assert!((lab.lowest("ball") - 1.0 - 2.0 * 0.64).abs() < 0.08, "{}", lab.lowest("ball"));
}

#[test]
fn a_heavy_box_barely_presses_into_a_light_one_among_500_others() {
    let mut scene = flat();
    for at in 0..23 * 23 {
        let place = vec3((at % 23 - 11) as f32, 0.5, (at / 23 - 11) as f32);
        scene.add(body(&at.to_string(), CUBE, place * vec3(1.005, 1.0, 1.005)).motion(wakeful()));
    }
    scene.add(
        body("heavy", Shape::Box { size: Vec3::splat(0.9) }, Vec3::Y * 3.5)
            .motion(BodyDef::default().mass(100.0)),
    );
    let mut lab = Lab::new(scene);
    let lowest = (0..55).fold(1.0, |lowest, _| math::min(lowest, lab.step().lowest("heavy")));
    assert!(
        lowest > 0.97 && lab.lowest("heavy") < 1.01,
        "it went down to {lowest}, and up to {}",
        lab.lowest("heavy")
    );
}

#[test]
fn a_box_that_may_not_sleep_stays_put_on_a_mesh_of_25_degrees() {
    for (pitch, yaw, size) in [(0.3, 0.4, 1.0), (1.0, 0.0, 0.5), (0.7, 0.8, 1.0), (0.21, 2.0, 0.3)] {
        let (mut scene, slope) = (SceneDef::default(), 25_f32.to_radians());
        let ground = scene.add_mesh(grid(30, pitch, |_, z| -z * math::tan(slope)));
        scene.add(ObjectDef::default().shape(Shape::Mesh(ground)));
        let turn = Quat::from_rotation_x(slope) * Quat::from_rotation_y(yaw);
        let shape = Shape::Box { size: Vec3::splat(size) };
        scene.add(body("box", shape, turn * Vec3::Y * 0.5 * size).rotation(turn).motion(wakeful()));
        let mut lab = Lab::new(scene);
        let settled = lab.run(1.0).position("box");
        let crept = lab.run(20.0).position("box").distance(settled);
        assert!(crept < 0.001, "a box of {size} m crept {crept} m on cells of {pitch} m");
    }
}
