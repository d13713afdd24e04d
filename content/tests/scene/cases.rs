//! Scenes that engines get wrong, played with default settings. The first line of each says what must happen.

use tickwork_content::Scene;
use tickwork_sim::math::{Vec3, atan2, max, min};
use tickwork_sim::{Body, Collider, EventKind, Filter, InputFrame, Plain, Sim, World};

/// Plays a case, shows `watch` each tick, and returns the kinds of all its events.
fn play(name: &str, seconds: f32, mut watch: impl FnMut(&World)) -> (Sim, Vec<EventKind>) {
    let path = format!("{}/tests/scene/cases/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    let (mut sim, mut kinds) = (Scene::open(path).unwrap().start(&Plain).unwrap(), Vec::new());
    for _ in 0..sim.world().ticks(seconds) {
        sim.step(&InputFrame::default()).unwrap();
        kinds.extend(sim.events().iter().map(|event| event.kind));
        watch(sim.world());
    }
    (sim, kinds)
}

fn position(world: &World, name: &str) -> Vec3 {
    world.transform(world.find(name).unwrap()).unwrap().position
}

fn velocity(world: &World, name: &str) -> Vec3 {
    world.velocity(world.find(name).unwrap()).unwrap().linear
}

fn heights(world: &World) -> Vec<f32> {
    world.objects_with::<Body>().map(|id| world.transform(id).unwrap().position.y).collect()
}

#[test]
fn a_ball_rolls_off_a_table() {
    let at = position(play("table", 3.0, |_| {}).0.world(), "ball");
    assert!(at.x > 1.5 && (at.y - 0.11).abs() < 0.002, "{at}");
}

#[test]
fn a_box_on_stairs_never_rises_above_its_start() {
    play("stairs", 10.0, |world| assert!(position(world, "box").y < 3.4));
}

#[test]
fn a_cut_shot_leaves_along_the_line_of_centres() {
    let leaving = velocity(play("cut-shot", 0.5, |_| {}).0.world(), "ball");
    assert!((atan2(leaving.z, leaving.x).to_degrees() - 30.0).abs() < 0.5, "{leaving}");
}

#[test]
fn a_near_miss_is_a_miss() {
    let (sim, events) = play("near-miss", 0.2, |_| {});
    assert_eq!((velocity(sim.world(), "ball"), events), (Vec3::X * 25.0, Vec::new()));
}

#[test]
fn a_body_with_a_solid_child_rests() {
    let at = position(play("own-child", 5.0, |_| {}).0.world(), "crate");
    assert!(at.distance(Vec3::Y * 0.5) < 0.002, "{at}");
}

#[test]
fn a_ghost_shot_enters_and_leaves_a_wall() {
    assert_eq!(play("ghost-shot", 1.0, |_| {}).1, [EventKind::Enter, EventKind::Exit]);
}

#[test]
fn piles_of_thin_things_stand_and_sleep() {
    for name in ["jenga", "books"] {
        let start = heights(play(name, 0.0, |_| {}).0.world());
        let sim = play(name, 20.0, |_| {}).0;
        let world = sim.world();
        assert!(heights(world).iter().zip(start).all(|(now, then)| *now > 0.95 * then), "{name}");
        assert!(world.objects_with::<Body>().all(|id| world.get::<Body>(id).unwrap().is_asleep()), "{name}");
    }
}

#[test]
fn bricks_ride_a_lift() {
    let start = heights(play("lift-stack", 0.0, |_| {}).0.world());
    let end = heights(play("lift-stack", 20.0, |_| {}).0.world());
    assert!(end.iter().zip(start).all(|(now, then)| (now - then - 2.0).abs() < 0.01), "{end:?}");
}

#[test]
fn a_squashed_crate_stays_out_of_the_floor() {
    let (_, events) = play("squash", 4.0, |world| assert!(position(world, "crate").y > 0.22));
    assert_eq!(events.iter().filter(|&&kind| kind == EventKind::Crush).count(), 1);
}

#[test]
fn a_perfect_ball_keeps_its_height() {
    let mut all = Vec::new();
    play("bounce", 20.0, |world| all.push(position(world, "ball").y - 0.2));
    assert!(all.iter().all(|&height| height < 0.5001));
    assert!(all[all.len() - 60..].iter().any(|&height| height > 0.95 * 0.5));
}

#[test]
fn a_chain_that_sags_sleeps() {
    for (case, seconds) in [("sagging-chain", 20.0), ("drooping-chain", 90.0)] {
        let sim = play(case, seconds, |_| {}).0;
        let world = sim.world();
        assert!(world.objects_with::<Body>().all(|id| world.get::<Body>(id).unwrap().is_asleep()), "{case}");
    }
}

#[test]
fn a_heavy_body_rises_off_a_light_one_only_by_its_speed() {
    for case in ["heavy-landing", "anvil"] {
        let mut before = (f32::MAX, 0.0);
        play(case, 2.0, |world| {
            let now = (position(world, "heavy").y, velocity(world, "heavy").y);
            let most = max(max(before.1, now.1), 0.0) * world.dt() + 0.005;
            assert!(now.0 - before.0 < most, "{case}: from {before:?} to {now:?}");
            before = now;
        });
    }
}

fn assert_joined(world: &World) {
    for [ours, theirs] in world.joints().into_iter().map(|id| world.joint(id).unwrap().anchors) {
        assert!(ours.distance(theirs) < 0.02, "{ours} and {theirs} at tick {}", world.tick());
    }
}

#[test]
fn a_chain_that_cracks_like_a_whip_stays_joined() {
    play("whip", 1.5, assert_joined);
}

#[test]
fn a_chain_stays_joined_when_a_link_is_lifted_out_of_the_ground() {
    play("lifted-link", 0.9, assert_joined);
}

#[test]
fn a_box_gains_nothing_by_leaving_a_dent() {
    let energy = |speed: f32, height: f32| 0.5 * speed * speed + 9.81 * height;
    play("dent", 0.15, |world| {
        let now = energy(velocity(world, "box").length(), position(world, "box").y);
        assert!(now < energy(1.6, 0.15) + 0.01, "{now} J/kg");
    });
}

#[test]
fn a_chain_that_outruns_its_substeps_stays_joined() {
    play("crack", 3.0, |world| {
        for joint in world.joints().iter().map(|&id| world.joint(id).unwrap()) {
            let across = joint.anchors[0].distance_squared(joint.anchors[1]) - joint.travel * joint.travel;
            assert!(across < 0.03 * 0.03, "{joint:?}");
        }
    });
}

#[test]
fn friction_stops_a_bob_that_turns_easily_about_its_arm() {
    let (sim, _) = play("bob", 20.0, |_| {});
    assert!(sim.world().get::<Body>(sim.world().find("bob").unwrap()).unwrap().is_asleep());
}

#[test]
fn a_box_gains_nothing_by_whirling_on_its_corners() {
    let mut before = f32::MAX;
    play("whirl", 0.5, |world| {
        let id = world.find("box").unwrap();
        let (spin, mass) = (world.velocity(id).unwrap().spin, world.get::<Body>(id).unwrap().mass);
        let turning = spin.dot(world.inertia(id).unwrap() * spin) / mass;
        let now = 0.5 * (velocity(world, "box").length_squared() + turning) + 9.81 * position(world, "box").y;
        assert!(now < before + 0.1, "{before} J/kg, and then {now}");
        before = now;
    });
}

#[test]
fn a_stone_that_cartwheels_stays_out_of_a_shelf() {
    play("cartwheel", 0.5, |world| {
        let [stone, shelf] = ["stone", "shelf"].map(|name| world.find(name).unwrap());
        let shape = world.get::<Collider>(stone).unwrap().shape;
        let core = world.transform(stone).unwrap().scale(Vec3::splat(0.97));
        assert!(
            world.overlap(shape, core, &Filter::default()).all(|id| id != shelf),
            "tick {}",
            world.tick()
        );
    });
}

#[test]
fn a_long_fall_keeps_its_energy() {
    let energy = |speed: f32, height: f32| 0.5 * speed * speed + 9.81 * height;
    play("long-fall", 5.0, |world| {
        let now = energy(velocity(world, "pebble").y, position(world, "pebble").y);
        assert!((now - energy(0.216_349, 30.0)).abs() < 0.03, "{now} J/kg at tick {}", world.tick());
    });
}

#[test]
fn a_top_keeps_its_tip_out_of_the_floor() {
    for (case, height) in [("top", 0.0717), ("whirling-top", 0.0748365)] {
        play(case, 6.0, |world| {
            let pose = world.transform(world.find("pin").unwrap()).unwrap();
            let tip = pose.position.y - (pose.rotation * Vec3::Y).y.abs() * (0.5 * height - 0.009) - 0.009;
            assert!(tip > -0.004, "{case}: {tip} m at tick {}", world.tick());
        });
    }
}

#[test]
fn a_wall_lets_go_of_a_crate_that_has_turned_clear_of_it() {
    let mut flight = Vec::new();
    play("glance", 0.15, |world| flight.push((position(world, "crate").x, velocity(world, "crate").x)));
    for pair in flight[4..].windows(2) {
        let ((from, speed), (to, next)) = (pair[0], pair[1]);
        assert!(speed < 0.0 && next == speed && (to - from - speed / 60.0).abs() < 1e-4, "{pair:?}");
    }
}

#[test]
fn balls_stay_out_of_what_lands_ahead_of_them() {
    play("close-behind", 0.5, |world| {
        let [low, middle, high] = ["crate", "ball", "last"].map(|name| position(world, name).y);
        assert!(middle - low > 0.88 && high - middle > 0.78, "{low}, {middle} and {high}");
    });
}

#[test]
fn a_stack_with_no_restitution_does_not_rebound() {
    play("close-behind", 0.5, |world| {
        let rising = ["crate", "ball", "last"].map(|name| velocity(world, name).y).into_iter().fold(0.0, max);
        assert!(rising < 0.3, "{rising} m/s at tick {}", world.tick());
    });
}

#[test]
fn a_box_at_the_foot_of_a_ramp_stays_out_of_the_floor() {
    play("crease", 0.2, |world| {
        let pose = world.transform(world.find("box").unwrap()).unwrap();
        let lowest = pose.position.y - 0.1 * (pose.rotation.conjugate() * Vec3::Y).abs().element_sum();
        assert!(lowest > -0.004, "{lowest} m at tick {}", world.tick());
    });
}

#[test]
fn what_falls_into_a_narrow_crack_stays_where_it_jams_and_sleeps() {
    let mut lowest = [("ball", f32::MAX), ("pebble", f32::MAX), ("brick", f32::MAX)];
    let (sim, _) = play("narrow-crack", 4.0, |world| {
        for (name, lowest) in &mut lowest {
            let height = position(world, name).y;
            *lowest = min(*lowest, height);
            assert!(height - *lowest < 0.002, "{name} is {} m up at tick {}", height - *lowest, world.tick());
        }
    });
    let world = sim.world();
    for id in world.objects_with::<Body>() {
        assert!(world.get::<Body>(id).unwrap().is_asleep(), "{}", world.label(id));
    }
}

#[test]
fn a_pebble_under_a_heavy_plank_does_not_rattle() {
    let (mut last, mut turned) = (None, 0.0);
    play("pebble", 3.0, |world| {
        let now = world.transform(world.find("pebble").unwrap()).unwrap().rotation;
        turned += last.replace(now).filter(|&last| last != now).map_or(0.0, |last| now.angle_between(last));
    });
    assert!(turned < 0.6, "{turned} radians");
}

#[test]
fn a_weight_on_a_long_braked_arm_comes_to_rest() {
    let (sim, _) = play("braked-arm", 30.0, |_| {});
    assert!(sim.world().get::<Body>(sim.world().find("weight").unwrap()).unwrap().is_asleep());
}
