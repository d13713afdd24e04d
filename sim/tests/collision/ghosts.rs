use proptest::prelude::*;
use tickwork_sim::EventKind::{Enter, Exit};
use tickwork_sim::scene::{BodyDef, CharacterDef, KinematicDef, Motion, PathKey, ProjectileDef};
use tickwork_sim::{
    Event, EventKind, InputFrame, Layers, Object, PlayerId, PlayerInput, Result, Rng, Rules, World,
};

use super::*;
use crate::support::*;

/// Each `enter` and `exit`, with the names of the ghost and the other.
fn log(sim: &Sim, events: &[Event]) -> Vec<(EventKind, String)> {
    let label = |id: Option<_>| sim.world().label(id.unwrap());
    let crossings = events.iter().filter(|event| matches!(event.kind, Enter | Exit));
    crossings.map(|event| (event.kind, format!("{} {}", label(event.object), label(event.other)))).collect()
}

fn play(scene: SceneDef, ticks: u64) -> Vec<(EventKind, String)> {
    let mut sim = start(scene);
    let events = run(&mut sim, ticks);
    log(&sim, &events)
}

fn in_and_out(pair: &str) -> [(EventKind, String); 2] {
    [(Enter, pair.to_owned()), (Exit, pair.to_owned())]
}

fn gate() -> ObjectDef {
    block(Vec3::ZERO, vec3(0.1, 4.0, 4.0)).name("gate").ghost(true)
}

fn any_motion(kind: usize, velocity: Vec3) -> Motion {
    match kind % 4 {
        0 => moving(velocity).into(),
        1 => KinematicDef::default().velocity(velocity).into(),
        2 => BodyDef::default().velocity(velocity).gravity(false).into(),
        _ => ProjectileDef::default().velocity(velocity).into(),
    }
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn a_crossing_at_any_speed_is_one_enter_and_one_exit(
        seed: u64, kind in 0..20_usize, speed in 10.0..300.0_f32, rate in 20..200_u32, ghost_moves: bool,
    ) {
        let pose = any_pose(&mut Rng::new(seed), 100.0);
        let (gate, velocity) = (gate().transform(pose), pose.right() * speed);
        let runner = ObjectDef::named("runner").shape(SHAPES[kind % 5]).scale(Vec3::splat(0.2)).at(pose.to_world(Vec3::X * -4.0));
        let objects = match ghost_moves {
            true => [gate.motion(moving(-velocity)), runner],
            false => [gate, runner.motion(any_motion(kind, velocity))],
        };
        prop_assert_eq!(play(at_rate(scene(objects), rate), rate.into()), in_and_out("gate runner"));
    }
}

#[test]
fn a_ten_centimetre_ghost_is_not_missed_when_a_tick_ends_on_its_face() {
    for kind in 0..4 {
        for step in 0..100 {
            let runner = ball("runner", Vec3::X * (-3.0 - step as f32 * 0.01), 0.05);
            let scene = scene([gate(), runner.motion(any_motion(kind, Vec3::X * 60.0))]);
            assert_eq!(play(scene, 10), in_and_out("gate runner"), "{kind} {step}");
        }
    }
}

#[test]
fn despawning_or_disabling_either_side_is_one_exit_on_that_tick() {
    type Change = fn(&mut World, &str) -> Result;
    let despawn: Change = |world, name| world.despawn(world.find(name)?);
    let disable: Change =
        |world, name| world.get_mut::<Object>(world.find(name)?).map(|it| it.enabled = false);
    for (change, name, early) in
        (0..8).map(|at| ([despawn, disable][at % 2], ["gate", "guest"][at / 2 % 2], at < 4))
    {
        let game = move |rules: &mut Rules| {
            let system =
                move |world: &mut World| if world.tick() == 5 { change(world, name) } else { Ok(()) };
            if early { rules.before_physics(system) } else { rules.after_physics(system) }
        };
        let content = bake(scene([gate(), ball("guest", Vec3::ZERO, 0.5).motion(moving(Vec3::ZERO))]));
        let mut sim = Sim::new(content, &game).unwrap();
        let (gate, guest, mut events) = (id(&sim, "gate"), id(&sim, "guest"), run(&mut sim, 4));
        assert_eq!(sim.world().inside(gate).as_slice(), [guest]);
        events.extend(run(&mut sim, 6));
        assert_eq!((log(&sim, &events), ticks_of(&events, Exit)), (in_and_out("gate guest").into(), vec![5]));
        assert_eq!(sim.world().inside(gate).len(), 0);
    }
}

#[test]
fn a_teleport_crosses_nothing() {
    let mut sim = start(scene([gate(), ball("runner", Vec3::X * -5.0, 0.5).motion(moving(Vec3::X))]));
    run(&mut sim, 2);
    sim.edit(|world| world.teleport(world.find("runner")?, Vec3::X * 5.0)).unwrap();
    assert_eq!(run(&mut sim, 5), []);
}

#[test]
fn a_looping_path_crosses_nothing_on_its_jump_back() {
    let keys = vec![PathKey::at(0.0).position(Vec3::X * -3.0), PathKey::at(1.0).position(Vec3::X * 3.0)];
    let runner = ball("runner", Vec3::X * -3.0, 0.2).motion(KinematicDef::default().keys(keys));
    assert_eq!(play(scene([gate(), runner]), 75), in_and_out("gate runner"));
}

#[test]
fn a_character_walks_through() {
    let walker = ObjectDef::named("walker").at(Vec3::X * -1.0).motion(CharacterDef::player(PlayerId(0)));
    let mut sim = start(scene([floor(), gate(), walker]));
    let input = InputFrame::solo(PlayerInput::idle().moving(1.0, 0.0));
    let events = run_with(&mut sim, &input, 60);
    assert_eq!(log(&sim, &events), in_and_out("gate walker"));
    assert_eq!([ticks_of(&events, Enter), ticks_of(&events, Exit)], [[16], [33]]);
}

#[test]
fn some_pairs_are_never_reported() {
    let guest = || ball("guest", Vec3::ZERO, 0.5).motion(moving(Vec3::ZERO));
    assert_eq!(play(scene([gate(), floor()]), 3), []);
    assert_eq!(play(scene([gate(), guest().ignore_collisions(true)]), 3), []);
    assert_eq!(play(scene([gate().ignore_collisions(true), guest()]), 3), []);
    assert_eq!(play(scene([gate().collides_with(Layers::only(3)), guest()]), 3), []);
    assert_eq!(play(scene([guest().child(gate())]), 3), []);
}

#[test]
fn two_ghosts_each_report_the_other_and_block_nothing() {
    let wisp = ball("wisp", Vec3::X * -2.0, 0.5).ghost(true).motion(moving(Vec3::X * 6.0));
    let mut log = play(scene([gate(), wisp]), 60);
    log.sort();
    let pairs = [(Enter, "gate wisp"), (Enter, "wisp gate"), (Exit, "gate wisp"), (Exit, "wisp gate")];
    assert_eq!(log, pairs.map(|(kind, pair)| (kind, pair.to_owned())));
}

#[test]
fn a_projectile_that_ends_inside_a_ghost_leaves_it() {
    let shot = ObjectDef::named("shot").at(Vec3::X * -3.0).motion(any_motion(3, Vec3::X * 300.0));
    let fog = ball("fog", Vec3::ZERO, 1.0).ghost(true);
    let beyond = ball("beyond", Vec3::X * 1.5, 0.2).ghost(true);
    assert_eq!(play(scene([fog, beyond, ball("core", Vec3::ZERO, 0.3), shot]), 3), in_and_out("fog shot"));
}

proptest! {
    #![proptest_config(cases(12))]

    /// Past a few dozen, moving ghosts are found another way.
    #[test]
    fn a_crowd_of_ghosts_far_away_changes_no_meeting(seed: u64) {
        let mut rng = Rng::new(seed);
        let runner = |number: usize| {
            let (pose, speed) = (any_pose(&mut rng, 2.0), [2.0, 5.0, 200.0][number % 3]);
            let runner = ObjectDef::named(format!("n{number}")).shape(SHAPES[number % 5]).transform(pose);
            runner.ghost(number > 0).motion(any_motion(number / 3 % 3, pose.right() * speed))
        };
        let near: Vec<_> = (0..20).map(runner).collect();
        let far = (0..40_u8).map(|at| gate().name(format!("far{at}")).at(vec3(at.into(), 900.0, 0.0)).motion(moving(Vec3::Z)));
        let alone = play(scene(near.clone()), 30);
        prop_assert!(!alone.is_empty());
        prop_assert_eq!(alone, play(scene(near.into_iter().chain(far)), 30));
    }
}
