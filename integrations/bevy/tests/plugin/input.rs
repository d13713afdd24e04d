use std::time::Duration;

use bevy::prelude::*;
use proptest::prelude::*;
use tickwork::Command;
use tickwork::value::Value;
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, SHOT, TICK, count};

fn firing(is_down: bool) -> PlayerInput {
    PlayerInput::idle().holding(if is_down { Buttons::FIRE } else { Buttons::NONE })
}

fn shots(rig: &Rig) -> usize {
    count(&rig.heard().new, SHOT)
}

#[test]
fn a_tap_between_two_ticks_counts_once() {
    let mut rig = Rig::yard(Mode::Local);
    for is_down in [false, true, false] {
        rig.input().seat(0).set(firing(is_down));
        rig.frame(TICK / 5);
    }
    assert_eq!(rig.simulation().tick(), 0);
    rig.ticks(5);
    assert_eq!(shots(&rig), 1);
    assert_eq!(rig.simulation().world().input(PlayerId(0)).buttons, Buttons::NONE);
}

#[test]
fn a_press_that_is_both_tapped_and_held_counts_once_and_stays_down() {
    let mut rig = Rig::yard(Mode::Local);
    rig.input().seat(0).set(firing(true)).tap(Buttons::FIRE);
    rig.frame(TICK * 6);
    assert_eq!((shots(&rig), rig.simulation().world().input(PlayerId(0)).buttons), (1, Buttons::FIRE));
}

#[test]
fn a_click_during_a_pause_is_dropped() {
    let mut rig = Rig::yard(Mode::Local);
    rig.time().pause();
    rig.input().seat(0).tap(Buttons::FIRE);
    rig.ticks(1);
    rig.time().unpause();
    rig.ticks(3);
    assert_eq!((rig.simulation().tick(), shots(&rig)), (3, 0));
}

#[test]
fn turning_adds_up_from_the_characters_own_heading() {
    let mut rig = Rig::yard(Mode::Local);
    for _ in 0..10 {
        rig.input().seat(0).turn(1_f32.to_radians(), 20_f32.to_radians()).turn(f32::NAN, 0.0);
        rig.frame(TICK * 2 / 5);
    }
    let played = rig.simulation().world().input(PlayerId(0));
    assert_eq!((played.yaw, played.pitch), (Some(10_000), Some(9_000)));
}

#[test]
fn seats_join_when_used_and_can_leave() {
    let mut rig = Rig::yard(Mode::Local);
    let players = |rig: &mut Rig| {
        rig.ticks(1);
        rig.simulation().world().players().collect::<Vec<_>>()
    };
    assert_eq!(players(&mut rig), []);
    rig.input().seat(1);
    assert_eq!(players(&mut rig), [PlayerId(1)]);
    rig.input().seat(1).set(PlayerInput::default());
    assert_eq!(players(&mut rig), []);
}

#[test]
fn a_bad_command_or_seat_is_an_error_and_the_rest_are_played() {
    let mut rig = Rig::yard(Mode::Local);
    rig.input()
        .seat(0)
        .send(Command::new("atc", Value::of(&1).unwrap()))
        .send(Act::Spawn("spark".into()).command());
    rig.input().send_as_host(Act::Spawn("ember".into()).command());
    rig.input().seat(200);
    rig.frame(TICK * 4);
    assert_eq!((rig.state(), count(&rig.heard().new, EventKind::Spawn)), (MatchState::Playing, 2));
    let [seat, command] = &rig.heard().errors[..] else { panic!("{:?}", rig.heard().errors) };
    assert!(command.contains("atc") && seat.contains("seat 200"), "{command} {seat}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..default() })]

    /// Bursts of up to four presses, at any frame rate.
    #[test]
    fn every_press_is_played_once(bursts in prop::collection::vec(prop::collection::vec((1..50_u64, 1..50_u64), 1..=4), 1..4)) {
        let mut rig = Rig::yard(Mode::Local);
        for burst in &bursts {
            for (is_down, millis) in burst.iter().flat_map(|&(down, up)| [(true, down), (false, up)]) {
                rig.input().seat(0).set(firing(is_down));
                rig.frame(Duration::from_millis(millis));
            }
            rig.frame(TICK * 9);
        }
        prop_assert_eq!(shots(&rig), bursts.iter().map(Vec::len).sum::<usize>());
    }
}
