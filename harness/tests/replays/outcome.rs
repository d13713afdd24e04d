//! The outcome is all that a game can observe: decimals within the tolerance, and the rest exactly.

use std::fs;

use serde::{Deserialize, Serialize};
use tickwork_harness::*;
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{ObjectDef, SceneDef, SpawnerDef};
use tickwork_sim::{Game, Object, ObjectId, Rules, Shape, Sim, Transform, World};

use crate::game::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Score(u32);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Fuel(f32);

#[derive(Clone, Serialize, Deserialize)]
struct Shout {
    word: String,
    loudness: f32,
    at: ObjectId,
}

type Deed = fn(&mut World) -> tickwork_sim::Result;

/// The game, doing each deed on its tick.
fn doing(deeds: &[(u64, Deed)]) -> impl Game + use<> {
    let deeds = deeds.to_vec();
    move |rules: &mut Rules| {
        GAME.register(rules);
        rules.resource::<Score>("score");
        rules.resource::<Fuel>("fuel");
        rules.event::<Shout>("shout");
        let deeds = deeds.clone();
        rules.after_physics(move |world: &mut World| {
            let tick = world.tick();
            deeds.iter().filter(|deed| deed.0 == tick).try_for_each(|deed| deed.1(world))
        });
    }
}

fn lenient() -> VerifyOptions {
    VerifyOptions::default().outcome(Tolerance::default())
}

fn judged(then: &[(u64, Deed)], now: &[(u64, Deed)]) -> Report {
    let report = verify(&recorded(&doing(then), 250, false), &doing(now), &lenient());
    assert!(report.divergence.is_some(), "{report}");
    report
}

#[track_caller]
fn assert_fails(report: &Report, words: &str) {
    assert_eq!(report.exit_code(), 1, "{report}");
    assert_says(report.outcome.as_ref().unwrap(), words);
}

#[track_caller]
fn assert_passes(report: &Report) {
    assert!(report.ok(), "{report}");
}

fn puck(world: &mut World) -> tickwork_sim::Result<&mut Transform> {
    world.get_mut(world.find("puck")?)
}

fn score(world: &mut World) -> tickwork_sim::Result {
    world.resource_mut::<Score>().map(|score| score.0 += 1)
}

fn shout(world: &mut World, word: &str, loudness: f32, at: &str) -> tickwork_sim::Result {
    world.emit(None, None, Shout { word: word.to_owned(), loudness, at: world.find(at)? })
}

#[test]
fn whatever_a_game_can_observe_is_part_of_it() {
    let deeds: [(&str, Deed); 9] = [
        ("score", score),
        ("fuel", |world| world.resource_mut::<Fuel>().map(|fuel| fuel.0 = 0.02)),
        ("hero.points", |world| world.get_mut::<Health>(world.find("hero")?).map(|it| it.points += 1)),
        ("hero.health", |world| world.remove::<Health>(world.find("hero")?).map(drop)),
        ("puck.rotation", |world| puck(world).map(|it| it.rotation = Quat::from_rotation_y(0.02))),
        ("puck.scale.x", |world| puck(world).map(|it| it.scale.x = 1.02)),
        ("medkit.enabled", |world| {
            world.get_mut::<Object>(world.find("medkit")?).map(|it| it.enabled = false)
        }),
        ("floor.transform", |world| {
            world.get_mut::<Transform>(world.find("floor")?).map(|it| it.scale.x = 2.0)
        }),
        ("rng", |world| Ok(_ = world.rng().below(6))),
    ];
    for (place, deed) in deeds {
        assert_fails(&judged(&[], &[(100, deed)]), place);
    }
}

#[test]
fn decimals_may_be_off_by_the_tolerance() {
    let deeds: [Deed; 4] = [
        |world| world.resource_mut::<Fuel>().map(|fuel| fuel.0 = 0.005),
        |world| puck(world).map(|it| it.rotation = Quat::from_rotation_y(0.005)),
        |world| puck(world).map(|it| it.rotation = -it.rotation),
        |world| puck(world).map(|it| it.scale.x = 1.005),
    ];
    deeds.into_iter().for_each(|deed| assert_passes(&judged(&[], &[(10, deed)])));
}

#[test]
fn a_difference_that_is_gone_by_the_end_still_counts() {
    let reset: Deed = |world| world.resource_mut::<Score>().map(|score| score.0 = 0);
    assert_fails(&judged(&[], &[(100, score), (130, reset)]), "score at tick 120, recorded 0, now 1");
    assert_fails(&judged(&[], &[(40, score), (41, reset)]), "score at tick 40");
    let [out, back]: [Deed; 2] = [
        |world| puck(world).map(|it| it.position.y = 6.0),
        |world| puck(world).map(|it| it.position.y = 5.0),
    ];
    assert_fails(&judged(&[], &[(100, out), (130, back)]), "puck.position.y at tick 120");
}

#[test]
fn a_point_may_be_scored_a_tick_off_even_where_a_state_is_stored() {
    for (then, now) in [(50, 51), (120, 121), (121, 120), (119, 120)] {
        assert_passes(&judged(&[(then, score)], &[(now, score)]));
        assert_fails(&judged(&[(then, score)], &[(then + 2, score)]), "score");
    }
}

#[test]
fn what_an_event_carries_is_compared() {
    let hello: [(u64, Deed); 1] = [(9, |world| shout(world, "hello", 1.0, "hero"))];
    let other: Deed = |world| shout(world, "bye", 1.0, "hero");
    let report = judged(&hello, &[(9, other)]);
    assert_fails(&report, "`shout` at tick 9 is new, with {word: \"bye\"");
    assert_says(&report, "diverges at tick 9, in `events`\n  shout.word   recorded \"hello\"   now \"bye\"");
    assert_fails(&judged(&hello, &[(9, |world| shout(world, "hello", 1.0, "puck"))]), "1 missing");
    assert_fails(&judged(&hello, &[(10, |world| shout(world, "hello", 1.5, "hero"))]), "shout.loudness");
    assert_passes(&judged(&hello, &[(10, |world| shout(world, "hello", 1.001, "hero"))]));

    let [a, b] = [hello[0].1, other].map(|deed| recorded(&doing(&[(9, deed)]), 20, false));
    assert_says(&diff(&a, &b, None).unwrap(), "shout.word");
}

#[test]
fn events_that_differ_before_the_state_does_are_the_headline() {
    let now: [(u64, Deed); 2] = [(9, |world| shout(world, "hello", 1.0, "hero")), (30, score)];
    let report = judged(&[], &now);
    assert_says(&report, "diverges at tick 9, in `events`");
    assert_says(&report, "the state first differs at tick 30, in `score`");
    let [a, b] = [&now[..0], &now].map(|deeds| recorded(&doing(deeds), 40, false));
    assert_eq!(diff(&a, &b, None).unwrap().state.unwrap().tick, 9);
}

#[test]
fn another_item_is_another_outcome_and_a_pickup_a_tick_late_is_not() {
    let stocked = |item: &str, radius: f32| {
        let mut scene: SceneDef = yard();
        scene.add_prefab("bomb", ObjectDef::default().shape(Shape::Sphere { radius: 0.3 }));
        scene.objects[2] = ObjectDef::named("medkit").at(vec3(0.0, 1.0, -3.0));
        scene.objects[2].spawner = Some(SpawnerDef::new(item).radius(radius));
        bake(scene)
    };
    let mut sim = Sim::new(stocked("kit", 0.5), &GAME).unwrap();
    let replay = Replay::from_bytes(record_with(&mut sim, 250, RecordOptions::default(), input)).unwrap();
    assert_fails(&verify(&replay, &GAME, &lenient().scene(stocked("bomb", 0.5))), "with \"bomb\"");
    let late = verify(&replay, &GAME, &lenient().scene(stocked("kit", 0.5 - 2.5 / 60.0)));
    assert_passes(&late);
    assert_eq!(late.outcome.unwrap().largest_shift, 1);
}

#[test]
fn blessing_by_outcome_keeps_the_evidence_of_a_changed_one() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (
        folder.path().join("a.replay"),
        record_with(&mut start(&GAME), 100, RecordOptions::default(), input),
    );
    fs::write(&path, &bytes).unwrap();
    assert_fails(&bless(&path, &Recoil(11), &lenient()), "hero.points at tick 100, recorded 90, now 89");
    assert_eq!(fs::read(&path).unwrap(), bytes);
}

#[test]
fn a_recording_that_names_no_file_is_blessed_only_on_an_edit_of_its_scene() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.replay");
    fs::write(&path, record_with(&mut start(&GAME), 100, RecordOptions::default(), input)).unwrap();
    let (mut other, mut edited) = (yard(), yard());
    other.objects[3].name = Some("ball".into());
    edited.objects[3].transform.position = Vec3::ONE * 9.0;
    let blessed = |scene| bless(&path, &GAME, &VerifyOptions::default().scene(bake(scene))).blessed;
    assert_eq!([other, edited].map(blessed), [false, true]);
}
