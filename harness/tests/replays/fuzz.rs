//! The fuzzer finds what is there, and nothing else.

use tickwork_harness::{FuzzOptions, RecordOptions, Replay, assert_invariants, fuzz};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, ObjectDef, SceneDef};
use tickwork_sim::{Buttons, EventKind, Game, Plain, Rules, Sim, Transform, World};

use crate::game::*;

/// A 20 m room, with a gap of this width in its north wall.
fn room(gap: f32, game: &dyn Game) -> Sim {
    let mut scene = SceneDef::default();
    scene.add(block(vec3(0.0, -0.5, 0.0), vec3(21.0, 1.0, 21.0)));
    for x in [-10.25, 10.25] {
        scene.add(block(vec3(x, 2.0, 0.0), vec3(0.5, 4.0, 21.0)));
    }
    for (from, to, z) in [(-10.0, 10.0, 10.25), (-10.0, 4.0, -10.25), (4.0 + gap, 10.0, -10.25)] {
        scene.add(block(vec3((from + to) / 2.0, 2.0, z), vec3(to - from, 4.0, 0.5)));
    }
    scene.add(ObjectDef::named("hero").motion(CharacterDef::player(ME)));
    Sim::new(bake(scene), game).unwrap()
}

#[test]
fn a_gap_in_a_wall_is_found_and_shrunk_to_a_few_entries() {
    let (start, folder) = (room(0.7, &Plain), tempfile::tempdir().unwrap());
    let report = fuzz(&start, &FuzzOptions::default());
    println!("{report}");
    let failure = report.failure.as_ref().expect("the gap is found");
    assert_eq!(failure.invariant, "inside the world", "{report}");
    assert!(failure.entries < 10 && failure.frames.chunk_by(|a, b| a == b).count() < 10, "{report}");

    let path = folder.path().join("gap.replay");
    failure.record(&path, &start, RecordOptions::default()).unwrap();
    let mut player = tickwork_harness::Player::new(&Replay::open(path).unwrap(), &Plain).unwrap();
    player.seek(failure.tick).unwrap();
    assert!(player.sim().events().iter().any(|event| event.kind == EventKind::OutOfBounds));
}

#[test]
fn a_closed_room_holds() {
    assert_invariants(&room(0.0, &Plain), &FuzzOptions::default().runs(8).ticks(900));
}

fn found(register: fn(&mut Rules), jobs: usize) -> tickwork_harness::FuzzFailure {
    fuzz(&room(0.0, &register), &FuzzOptions::default().runs(20).ticks(200).jobs(jobs)).failure.unwrap()
}

#[test]
fn a_games_invariant_and_a_panic_shrink_to_their_cause() {
    let grounded = |rules: &mut Rules| {
        rules.invariant("feet stay low", |world: &World| {
            let height = world.find("hero").and_then(|hero| world.transform(hero)).unwrap().position.y;
            if height < 0.5 { Ok(()) } else { Err("too high".into()) }
        });
    };
    let failure = found(grounded, 1);
    assert_eq!((failure.invariant.as_str(), failure.entries), ("feet stay low", 1));
    assert_eq!(failure.frames[0].player(ME).buttons, Buttons::JUMP);
    assert_eq!(found(grounded, 3), failure);

    let fragile = |rules: &mut Rules| {
        rules.before_physics(|world: &mut World| {
            assert!(!world.pressed(ME, Buttons::USE), "unusable");
            Ok(())
        });
    };
    let failure = found(fragile, 1);
    assert_eq!((failure.invariant.as_str(), failure.tick), ("no panic", 1));
}

#[test]
fn going_through_a_solid_sticking_in_one_and_nan_are_found() {
    fn on_fire(rules: &mut Rules, to: Vec3, teleport: bool) {
        rules.after_physics(move |world: &mut World| match world.find("hero")? {
            _ if !world.input(ME).buttons.contains(Buttons::FIRE) => Ok(()),
            hero if teleport => world.teleport(hero, to),
            hero => world.get_mut::<Transform>(hero).map(|transform| transform.position = to),
        });
    }
    assert_eq!(found(|rules| on_fire(rules, Vec3::X * 12.0, false), 1).invariant, "not through a solid");
    assert_eq!(found(|rules| on_fire(rules, Vec3::X * 10.25, true), 1).invariant, "not stuck in a solid");
    assert_eq!(found(|rules| on_fire(rules, Vec3::NAN, false), 1).invariant, "finite state");
}

#[test]
fn seating_a_character_beyond_a_wall_and_walking_through_one_that_it_ignores_break_nothing() {
    let seats = |rules: &mut Rules| {
        rules.before_physics(|world: &mut World| match world.find("hero")? {
            _ if !world.pressed(ME, Buttons::USE) => Ok(()),
            hero if world.parent(hero).is_some() => world.detach(hero).and(world.teleport(hero, Vec3::ZERO)),
            hero => {
                let seat = world.spawn_empty(Vec3::X * 12.0)?;
                world.attach_at(hero, seat, Vec3::ZERO)
            }
        });
    };
    let options = FuzzOptions::default().runs(6).ticks(300);
    assert_invariants(&room(0.0, &seats), &options);

    let mut scene = room(0.0, &Plain).content().scene().clone();
    scene.add(block(vec3(0.0, 1.0, -1.0), vec3(20.0, 2.0, 0.5)).ignoring("hero"));
    assert_invariants(&Sim::new(bake(scene), &Plain).unwrap(), &options);
}

#[cfg(feature = "proptest")]
#[test]
fn a_failing_property_leaves_its_smallest_case_as_a_replay() {
    use proptest::test_runner::{TestError, TestRunner};
    use tickwork_harness::{Player, strategy};

    let (start, folder) = (room(0.0, &Plain), tempfile::tempdir().unwrap());
    let (path, hero) = (folder.path().join("far.replay"), start.world().find("hero").unwrap());
    let distance = |sim: &Sim| sim.world().transform(hero).unwrap().position.length();
    let run = |most: f32, panics: bool| {
        TestRunner::new(cases(20)).run(&strategy::frames(start.input_names(), 1, 60), |frames| {
            strategy::play(&start, &frames, &path, RecordOptions::default(), |sim| {
                assert!(!panics || distance(sim) < most, "too far");
                proptest::prop_assert!(distance(sim) < most, "too far");
                Ok(())
            })
        })
    };
    assert!(run(20.0, false).is_ok() && !path.exists());
    for panics in [false, true] {
        let Err(TestError::Fail(reason, frames)) = run(0.5, panics) else { panic!("the hero does walk") };
        let replay = Replay::open(&path).unwrap();
        let last = replay.info().last_tick;
        assert_says(&reason, "too far");
        assert_says(&reason, &format!("far.replay plays up to that, at tick {last}"));
        assert!(replay.inputs().map(Result::unwrap).eq(frames.into_iter().take(last as usize)));
        let mut player = Player::new(&replay, &Plain).unwrap();
        player.seek(last).unwrap();
        assert!(distance(player.sim()) >= 0.5);
    }
}
