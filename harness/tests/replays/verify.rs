//! Divergences are traced, judged, blessed and reported.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use tickwork_harness::*;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, ObjectDef, SceneDef};
use tickwork_sim::value::Value;
use tickwork_sim::{Character, Game, Plain, Rules, Shape, Sim, Transform, World};

use crate::game::*;

/// The tick, component and place that a report blames, and the tick of the values.
fn blame(report: &Report) -> (u64, &str, String, u64) {
    let found = report.divergence.as_ref().unwrap_or_else(|| panic!("{report}"));
    assert!(!found.changes.is_empty(), "{report}");
    (found.tick, found.component(), found.changes[0].place(), found.values_at.unwrap())
}

/// The game, with one more system.
fn with(system: fn(&mut World) -> tickwork_sim::Result) -> impl Game {
    move |rules: &mut Rules| {
        GAME.register(rules);
        rules.before_physics(system);
    }
}

fn flip_a_bit(world: &mut World) -> tickwork_sim::Result {
    if world.tick() == 100 {
        let y = &mut world.get_mut::<Transform>(world.find("puck")?)?.position.y;
        *y = f32::from_bits(y.to_bits() ^ 1);
    }
    Ok(())
}

fn on_scene(replay: &Replay, edit: impl FnOnce(&mut SceneDef), options: VerifyOptions) -> Report {
    let mut scene = yard();
    edit(&mut scene);
    verify(replay, &GAME, &options.scene(bake(scene)))
}

#[test]
fn a_changed_rule_is_traced_to_its_tick_object_and_field() {
    let report = verified(&recorded(&GAME, 200, false), &Recoil(11));
    assert_eq!(blame(&report), (FIRE + 1, "health", "hero.points".into(), 120));
    assert_eq!(report.exit_code(), 1);
    let full = verified(&recorded(&GAME, 80, true), &Recoil(11));
    assert_says(&full, "the replay diverges at tick 71, in `health`\n  hero.points   recorded 90   now 89\n");
    assert_says(&full, "final positions: the same");
}

#[test]
fn a_changed_walk_speed_is_traced_to_its_tick_object_and_field() {
    let replay = recorded(&GAME, 200, false);
    let faster =
        |scene: &mut SceneDef| scene.objects[1].motion = CharacterDef::player(ME).walk_speed(2.8).into();
    let report = on_scene(&replay, faster, VerifyOptions::default().outcome(Tolerance::default()));
    assert_eq!(blame(&report), (0, "character", "hero.profile.walk_speed".into(), 0));
    let outcome = report.outcome.as_ref().unwrap();
    assert_eq!(
        (outcome.farthest.as_deref(), outcome.moved, report.ok()),
        (Some("hero"), 1, false),
        "{report}"
    );
    assert!((outcome.distance - 0.3 * 170.0 / 60.0).abs() < 0.01, "{report}");
    assert_says(&report, "`pickup medkit hero` moved from tick");

    // Changed in code that leaves no trace in the state, it first shows when the hero first walks.
    let boosted = |rules: &mut Rules| {
        let set = |speed: f32| {
            move |world: &mut World| world.each::<&mut Character>(|_, hero| hero.profile.walk_speed = speed)
        };
        GAME.register(rules);
        rules.before_physics(set(2.8));
        rules.after_physics(set(2.5));
    };
    assert_eq!(blame(&verified(&replay, &boosted)), (WALK + 1, "transform", "hero.position.z".into(), 120));
}

#[test]
fn one_changed_bit_is_traced_and_told_from_a_broken_run() {
    for (full, values_at) in [(false, 120), (true, 100)] {
        let replay = recorded(&GAME, 130, full);
        let report = verified(&replay, &with(flip_a_bit));
        assert_eq!(blame(&report), (100, "transform", "puck.position.y".into(), values_at));
        assert_says(&report, "recorded 5.0   now 5.0000005");
        let lenient =
            verify(&replay, &with(flip_a_bit), &VerifyOptions::default().outcome(Tolerance::default()));
        assert!(!report.ok() && lenient.ok(), "{lenient}");
        assert_says(&lenient, "within 4.8e-7 m; puck moved most");
    }
}

#[test]
fn a_difference_that_passes_between_keyframes_is_still_a_failure() {
    let blink = with(|world| {
        let change = [(40, 1), (41, -1)].iter().find(|it| it.0 == world.tick()).map_or(0, |it| it.1);
        world.get_mut::<Health>(world.find("hero")?)?.points += change;
        Ok(())
    });
    let report = verified(&recorded(&GAME, 130, false), &blink);
    assert_says(&report, "diverges at tick 40, in `health`\n  no later stored state");
}

#[test]
fn on_todays_scene_looks_are_a_notice_and_walls_are_not() {
    let replay = recorded(&GAME, 150, false);
    let same = on_scene(&replay, |_| (), VerifyOptions::default());
    assert!(same.ok() && same.notices.is_empty(), "{same}");
    let hidden = on_scene(&replay, |scene| scene.objects[0].visible = false, VerifyOptions::default());
    assert!(hidden.ok(), "{hidden}");
    assert_says(&hidden, "note: its looks differ from tick 0");
    let wall = |scene: &mut SceneDef| scene.objects.push(block(vec3(0.0, 1.0, -2.0), vec3(9.0, 2.0, 1.0)));
    let walled = on_scene(&replay, wall, VerifyOptions::default());
    assert_eq!(blame(&walled).2, "hero.position.z");
    assert_says(&walled, "1 missing, 1 new and 0 moved; first, `contact hero (unnamed)` at tick 59 is new");
}

#[test]
fn an_edit_that_only_renumbers_objects_keeps_the_outcome() {
    let replay = recorded(&GAME, 150, false);
    let aside = |scene: &mut SceneDef| {
        scene
            .objects
            .insert(0, ObjectDef::default().at(Vec3::splat(50.0)).shape(Shape::Sphere { radius: 1.0 }));
    };
    let report = on_scene(&replay, aside, VerifyOptions::default().outcome(Tolerance::new(0.0, 0)));
    assert!(report.ok(), "{report}");
}

#[test]
fn a_seed_that_the_host_chose_is_kept_on_todays_scene() {
    let mut scene = yard();
    scene.settings.seed = 5;
    let bytes =
        record_with(&mut Sim::new(bake(scene), &GAME).unwrap(), 5, RecordOptions::default().seed(5), input);
    let report = on_scene(&Replay::from_bytes(bytes).unwrap(), |_| (), VerifyOptions::default());
    assert!(report.ok(), "{report}");
}

#[test]
fn changed_events_and_snapshots_fail_though_the_state_agrees() {
    let quiet = |rules: &mut Rules| {
        GAME.register(rules);
        rules.event::<u8>("hello");
    };
    let replay = recorded(&quiet, 20, false);
    let chatty = |rules: &mut Rules| {
        quiet(rules);
        rules.after_physics(
            |world: &mut World| if world.tick() == 9 { world.emit(None, None, 1_u8) } else { Ok(()) },
        );
    };
    let report = verified(&replay, &chatty);
    assert_says(&report, "diverges at tick 9, in `events`");
    assert_eq!(report.divergence.unwrap().changes[0].right, Some(Value::Text("hello".into())));
    let tinted = with(|world| {
        world.get_mut::<tickwork_sim::Look>(world.find("medkit")?)?.tint =
            (world.tick() > 4).then_some([0.5; 4]);
        Ok(())
    });
    assert_says(&verified(&replay, &tinted), "diverges at tick 5, in `snapshot`");
}

#[test]
fn other_rules_alone_fail_nothing_and_another_game_is_refused() {
    let replay = recorded(&GAME, 20, false);
    let newer = |rules: &mut Rules| {
        GAME.register(rules);
        rules.version(2);
    };
    let report = verified(&replay, &newer);
    assert!(report.ok(), "{report}");
    assert_says(&report, "recorded under the game's rules 0, and they are 2 now");
    assert_eq!(verified(&replay, &Plain).exit_code(), 2);
}

#[test]
fn blessing_accepts_a_change_and_never_loses_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) = (folder.path().join("a.replay"), VerifyOptions::default());
    let original = record_with(&mut start(&GAME), 100, RecordOptions::default(), input);
    fs::write(&path, &original).unwrap();
    let failing =
        with(|world| if world.tick() == 90 { Err(tickwork_sim::Error::game("no")) } else { Ok(()) });
    let broken = |rules: &mut Rules| {
        GAME.register(rules);
        rules.after_physics(|world: &mut World| world.teleport(world.find("puck")?, Vec3::ONE));
    };
    assert!(!bless(&path, &GAME, &options).blessed && !bless(&path, &failing, &options).ok());
    assert!(!bless(&path, &broken, &options.clone().outcome(Tolerance::default())).ok());
    assert_eq!(fs::read(&path).unwrap(), original);

    let report = bless(&path, &Recoil(11), &options);
    assert!(report.ok() && report.blessed, "{report}");
    assert_says(&report, "recorded 90   now 89");
    assert_replays(folder.path(), &Recoil(11));
    let inputs: Vec<_> = Replay::open(&path).unwrap().inputs().map(Result::unwrap).collect();
    assert_eq!(inputs, (0..100).map(input).collect::<Vec<_>>());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn one_bad_file_does_not_stop_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    assert_says(&find_replays(&[folder.path()]).unwrap_err(), "found no .replay files");
    fs::create_dir(folder.path().join("sub")).unwrap();
    let bytes = |game| record_with(&mut start(game), 80, RecordOptions::default(), input);
    let files =
        [("a&b.replay", b"junk".to_vec()), ("b.replay", bytes(&Recoil(1))), ("sub/c.replay", bytes(&GAME))];
    for (name, bytes) in files.into_iter().chain([("notes.txt", vec![])]) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let (files, done) = (find_replays(&[folder.path()]).unwrap(), AtomicUsize::new(0));
    let progress = |_: &Report| _ = done.fetch_add(1, Ordering::Relaxed);
    let reports =
        verify_files(&files, 2, |file| verify_file(file, &GAME, &VerifyOptions::default()), progress);
    assert_eq!(
        (reports.iter().map(Report::exit_code).collect::<Vec<_>>(), done.into_inner()),
        (vec![2, 1, 0], 3)
    );
    assert_says(&junit(&reports), r#"tests="3" failures="1" errors="1""#);
    assert_says(&junit(&reports), "a&amp;b.replay");
}

#[test]
fn shards_hold_every_file_once() {
    let share =
        |text: &str| text.parse::<Shard>().map(|shard| shard.select((0..7).collect::<Vec<u8>>())).ok();
    assert_eq!(["1/3", "2/3", "3/3"].map(share), [vec![0, 3, 6], vec![1, 4], vec![2, 5]].map(Some));
    assert!(["0/3", "4/3", "1/0", "1", "a/b"].map(share).iter().all(Option::is_none));
}

#[test]
fn a_suite_is_asserted_on_todays_scene() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = record_with(&mut start(&GAME), 60, RecordOptions::default(), input);
    std::fs::write(folder.path().join("yard.replay"), bytes).unwrap();
    let assert_on = |scene| {
        let options = VerifyOptions::default().scene(bake(scene));
        let assertion = || tickwork_harness::assert_replays_with(folder.path(), &GAME, &options);
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(assertion))
    };
    assert!(assert_on(yard()).is_ok());
    let mut edited = yard();
    edited.objects[3].transform.position.x = 6.0;
    assert_says(
        &assert_on(edited).unwrap_err().downcast::<String>().unwrap(),
        "`position.x` of puck was 5.0",
    );
}

#[test]
fn a_report_calls_a_spawned_object_by_the_name_that_the_game_gave_it() {
    let hiring = |points: i32, tick: u64| {
        move |rules: &mut tickwork_sim::Rules| {
            rules.component::<Health>("health");
            rules.event::<()>("shout");
            rules.on_start(move |world: &mut tickwork_sim::World| {
                let guard = world.spawn_empty(tickwork_sim::math::Vec3::ZERO)?;
                world.insert(guard, Health { points }).and(world.set_name(guard, "guard"))
            });
            rules.after_physics(move |world: &mut tickwork_sim::World| match world.tick() == tick {
                true => world.emit(world.find("guard")?, None, ()),
                false => Ok(()),
            });
        }
    };
    let replay = recorded(&hiring(1, 5), 10, false);
    assert_says(&verified(&replay, &hiring(2, 5)), "guard.points   recorded 1   now 2");
    assert_says(&verified(&replay, &hiring(1, 6)), "shout guard");
}
