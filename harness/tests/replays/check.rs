//! The self-check catches planted bugs, and finds none in the sim.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use tickwork_harness::{CheckReport, Mode, check};
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::*;
use tickwork_sim::{Buttons, Game, InputFrame, PlayerId, PlayerInput, Rng, Rules, Shape, Sim, World};

use crate::game::*;

fn check_with(register: fn(&mut Rules)) -> CheckReport {
    let game = move |rules: &mut Rules| {
        GAME.register(rules);
        register(rules);
    };
    check(&start(&game), &game, (0..80).map(input))
}

fn set_points(world: &mut World, points: i32) -> tickwork_sim::Result {
    world.each::<&mut Health>(|_, health| health.points = points)
}

fn blame(report: &CheckReport) -> (Mode, u64, &str, String) {
    let failure = report.failure.as_ref().unwrap();
    let found = failure.divergence.as_ref().unwrap_or_else(|| panic!("{report}"));
    (failure.mode, found.tick, found.component(), found.changes[0].place())
}

#[test]
fn a_sound_game_passes() {
    let report = check_with(|_| ());
    assert_eq!(
        (report.ticks, Some(report.checksum)),
        (80, recorded(&GAME, 80, false).info().checksum),
        "{report}"
    );
}

#[test]
fn state_in_a_static_is_caught() {
    static COUNT: AtomicI32 = AtomicI32::new(0);
    let report = check_with(|rules| {
        rules.after_physics(|world: &mut World| match world.tick() {
            20 => set_points(world, COUNT.fetch_add(1, Ordering::Relaxed)),
            _ => Ok(()),
        });
    });
    assert_eq!(blame(&report), (Mode::Repeated, 20, "health", "hero.points".into()));
}

#[test]
fn state_that_only_a_wrong_future_touches_is_caught() {
    static JUMPS: AtomicI32 = AtomicI32::new(0);
    let report = check_with(|rules| {
        rules.after_physics(|world: &mut World| {
            set_points(world, JUMPS.fetch_add(world.pressed(ME, Buttons::JUMP).into(), Ordering::Relaxed))
        });
    });
    assert_eq!((blame(&report).0, blame(&report).3.as_str()), (Mode::Rollback, "hero.points"));
}

#[test]
fn a_field_that_serde_skips_is_caught() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Clock {
        #[serde(skip)]
        hidden: i32,
    }
    let report = check_with(|rules| {
        rules.resource::<Clock>("clock");
        rules.after_physics(|world: &mut World| {
            let clock = world.resource_mut::<Clock>()?;
            clock.hidden += 1;
            let points = clock.hidden / 10;
            set_points(world, points)
        });
    });
    assert_eq!(blame(&report), (Mode::Reload, 10, "health", "hero.points".into()));
    assert_says(&report, "hero.points   straight 1   reload 0\n  look for a field that serde skips");
}

#[test]
fn an_unregistered_component_is_named() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Stowaway;
    let report = check_with(|rules| {
        rules.after_physics(|world: &mut World| world.insert(world.find("hero")?, Stowaway));
    });
    assert_says(&report, "the straight run fails: tick 1");
    assert_says(&report, "Stowaway` is not registered");
}

/// Anything that a scene can hold, in a space small enough for things to meet.
fn any_object(rng: &mut Rng) -> ObjectDef {
    let (size, velocity, spin) =
        (rng.range(0.3..1.2), rng.direction() * rng.range(0.0..4.0), rng.direction());
    let shapes = [
        Shape::Box { size: vec3(size, 0.5, 1.0) },
        Shape::Sphere { radius: size / 2.0 },
        Shape::Ellipsoid { radii: vec3(size / 2.0, 0.3, 0.4) },
        Shape::Capsule { radius: 0.2, height: 0.4 + size },
        Shape::Cylinder { radius: size / 2.0, height: 0.6 },
    ];
    let place = vec3(rng.range(-2.5..2.5), rng.range(0.0..2.0), rng.range(-2.5..2.5));
    let bare = ObjectDef::default().at(place);
    let solid =
        bare.clone().shape(*rng.pick(&shapes).unwrap()).rotation(Quat::from_scaled_axis(rng.direction()));
    let keys = vec![PathKey::at(0.0).position(place), PathKey::at(0.7).position(place + velocity)];
    let rider = ObjectDef::default().at(Vec3::Y).shape(shapes[1]).ghost(true);
    match rng.below(12) {
        0 => solid,
        1 => solid.ghost(true),
        2 => solid.motion(
            MoverDef::default().velocity(velocity).spin(spin).friction(size).gravity(rng.chance(0.5)),
        ),
        3 => solid.motion(KinematicDef::default().velocity(velocity).spin(spin)).child(rider),
        4 => solid.motion(KinematicDef::default().keys(keys).repeat(Repeat::PingPong)).ghost(rng.chance(0.3)),
        5 | 6 => bare.motion(CharacterDef::wanderer()),
        7 => bare.motion(ProjectileDef::default().velocity(velocity * 9.0).gravity(true)),
        8 => bare.spawner(SpawnerDef::new("crate").respawn(0.3)),
        _ => solid.motion(BodyDef::default().mass(size * 9.0).velocity(velocity).spin(spin)),
    }
}

fn any_scene(seed: u64, objects: usize) -> SceneDef {
    let (mut scene, mut rng) = (SceneDef::default(), Rng::new(seed));
    scene.settings = Settings::default().seed(seed).tick_rate(*rng.pick(&[30, 60, 144]).unwrap());
    scene.add_prefab(
        "crate",
        ObjectDef::default().shape(Shape::Box { size: Vec3::splat(0.5) }).motion(BodyDef::default()),
    );
    scene.add_prefab(
        "dart",
        ObjectDef::default().motion(ProjectileDef::default().velocity(vec3(0.0, -20.0, 4.0))),
    );
    scene.add(block(vec3(0.0, -0.5, 0.0), vec3(12.0, 1.0, 12.0)));
    for player in 0..2 {
        scene.add(
            ObjectDef::default()
                .at(Vec3::X * f32::from(player))
                .motion(CharacterDef::player(PlayerId(player))),
        );
    }
    scene.objects.extend((0..objects).map(|_| any_object(&mut rng)));
    scene
}

/// Lets input spawn and despawn, so that a wrong future changes the structure of the world.
fn sandbox(rules: &mut Rules) {
    rules.before_physics(|world: &mut World| {
        for player in world.players() {
            let above = Vec3::Y * 3.0 + world.rng().direction();
            if world.pressed(player, Buttons::FIRE) {
                world.spawn(["dart", "crate"][usize::from(player.0 % 2)], above)?;
            }
            let bodies = world.objects_with::<tickwork_sim::Body>();
            if let Some(&victim) =
                world.rng().pick(bodies.as_slice()).filter(|_| world.pressed(player, Buttons::USE))
            {
                world.despawn(victim)?;
            }
        }
        Ok(())
    });
}

proptest! {
    #![proptest_config(cases(24))]

    /// The rollback points follow from the starting tick and the inputs.
    #[test]
    fn any_scene_and_inputs_survive_rollback_reloading_and_threads(
        seed: u64,
        objects in 0..14_usize,
        first in 0..1_u64 << 41,
        holds in prop::collection::vec((any::<[([i16; 2], u16, u8); 2]>(), 1..15_usize), 8),
    ) {
        let frames = holds.into_iter().flat_map(|(players, ticks)| {
            let mut frame = InputFrame::default();
            for (movement, yaw, buttons) in players {
                let mut input = PlayerInput::idle().holding(Buttons(buttons.into()));
                (input.movement, input.yaw, input.present) = (movement, Some(yaw), buttons < 230);
                frame.players.push(input);
            }
            std::iter::repeat_n(frame, ticks)
        });
        let content = bake(any_scene(seed, objects));
        let report = check(&Sim::starting_at(Arc::clone(&content), &sandbox, first).unwrap(), &sandbox, frames);
        prop_assert!(report.ok(), "{}", report);
    }
}
