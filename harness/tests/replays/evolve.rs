//! A game's types change, and its recordings go on working.

use serde::{Deserialize, Serialize};
use tickwork_harness::{Player, RecordOptions, Replay, diff, save_bytes};
use tickwork_sim::{Buttons, Game, Rules, Sim, World};

use crate::game::*;

/// `Health` with a field before and after, neither with a serde default.
#[derive(Clone, Serialize, Deserialize)]
struct Vitals {
    age: u32,
    points: i32,
    scars: Vec<u64>,
}

fn later(cost: i32) -> impl Game {
    move |rules: &mut Rules| {
        rules.name("recoil");
        rules.resource::<u64>("shots");
        rules.component::<Vitals>("health");
        rules.after_physics(move |world: &mut World| {
            let (fired, tick) = (world.pressed(ME, Buttons::FIRE), world.tick());
            *world.resource_mut::<u64>()? += u64::from(fired);
            world.each::<&mut Vitals>(|_, vitals| {
                vitals.age += 1;
                if fired {
                    vitals.points -= cost;
                    vitals.scars.push(tick);
                }
            })
        });
    }
}

fn vitals(sim: &Sim) -> (u32, i32) {
    let vitals: Vitals = sim.world().get(sim.world().find("hero").unwrap()).unwrap();
    (vitals.age, vitals.points)
}

#[test]
fn a_replay_from_before_a_field_was_added_opens_whole_and_verifies() {
    let replay = recorded(&GAME, 260, false);
    assert!(!replay.info().cut_off);
    assert_verifies(&replay, &later(10));
    let report = verified(&replay, &later(12));
    let changes: Vec<_> = report.divergence.iter().flat_map(|it| &it.changes).map(|it| it.place()).collect();
    assert_eq!(changes, ["hero.points"], "{report}");
}

#[test]
fn seeking_in_it_gives_what_playing_would() {
    let mut player = Player::new(&recorded(&GAME, 260, false), &later(10)).unwrap();
    for tick in [250, 130, 255, 3] {
        player.seek(tick).unwrap();
        assert_eq!((vitals(player.sim()).0, player.diverged_at()), (tick as u32, None));
    }
}

#[test]
fn an_older_save_and_a_replay_from_mid_run_take_defaults() {
    let mut sim = start(&GAME);
    record_with(&mut sim, 80, RecordOptions::default(), input);
    let save = Replay::from_bytes(save_bytes(&sim, RecordOptions::default()).unwrap()).unwrap();
    assert_eq!(vitals(&save.start(&later(10)).unwrap()), (0, 90));
    let rest = record_with(&mut sim, 20, RecordOptions::default(), input);
    assert_verifies(&Replay::from_bytes(rest).unwrap(), &later(10));
}

#[test]
fn a_scene_that_a_person_writes_must_still_give_the_new_fields() {
    assert_says(&Sim::new(bake(yard()), &later(10)).unwrap_err(), "`age` is missing");
}

#[test]
fn a_new_kind_of_event_is_no_divergence() {
    let noisy = |rules: &mut Rules| {
        GAME.register(rules);
        rules.event::<u8>("bang");
        rules.after_physics(|world: &mut World| world.emit(world.find("hero")?, None, 1_u8));
    };
    let report = verified(&recorded(&GAME, 100, false), &noisy);
    assert!(report.ok(), "{report}");
    assert_says(&report, "new or changed: `bang`");
    let sides = diff(&recorded(&GAME, 100, false), &recorded(&noisy, 100, false), None).unwrap();
    assert!(sides.same(), "{sides}");
    assert_says(&sides, "kinds of event differ");
    // One that was recorded and no longer happens is.
    assert_says(&verified(&recorded(&noisy, 100, false), &GAME), "bang hero");
}

#[test]
fn a_replay_plays_after_a_component_of_its_scene_is_dropped() {
    let (replay, bare) = (recorded(&GAME, 100, false), |rules: &mut Rules| rules.name("recoil"));
    let report = verified(&replay, &bare);
    assert_eq!((report.ticks, &report.error), (100, &None));
    assert_says(&report, "diverges at tick 0, in `health`");
    assert_says(&Sim::new(bake(yard()), &bare).unwrap_err(), "health");
}
