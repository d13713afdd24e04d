//! Input scripts.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tickwork_content::{Error, InputScript};
use tickwork_sim::value::Value;
use tickwork_sim::{Buttons, Channel, Command, InputFrame, InputNames, PlayerId, PlayerInput};

use crate::assert_says;

const WEAPON: Channel = Channel::new(2);

fn names() -> InputNames {
    let mut names = InputNames::default();
    names.buttons.push(("duck", Buttons::game(0)));
    names.channels.push(("weapon", WEAPON, 0..=3));
    names.commands.push("kick");
    names
}

fn parse(text: &str) -> Result<InputScript, Error> {
    InputScript::parse(text, "inputs.toml", &names())
}

fn frame(script: &InputScript, tick: u64) -> InputFrame {
    let mut frame = InputFrame::default();
    script.frame(tick, &mut frame);
    frame
}

fn inputs(entries: &str) -> impl Fn(u64) -> PlayerInput + use<> {
    let script = parse(&format!("input = [{entries}]")).unwrap();
    move |tick| frame(&script, tick).player(PlayerId(0))
}

#[test]
fn an_entry_runs_from_its_first_tick_to_before_its_last() {
    let at = inputs("{ from = 60, to = 300, move = [0, 1], buttons = ['run', 'duck'], channels.weapon = 3 }");
    let busy =
        PlayerInput::idle().moving(0.0, 1.0).holding(Buttons::RUN | Buttons::game(0)).with_channel(WEAPON, 3);
    assert_eq!(
        [0, 59, 60, 299, 300].map(at),
        [PlayerInput::idle(), PlayerInput::idle(), busy, busy, PlayerInput::idle()]
    );
}

#[test]
fn buttons_add_up_and_the_later_entry_wins() {
    let at = inputs(
        "{ to = 30, move = [0, 1], buttons = ['run'] }, { from = 10, to = 20, move = [1, 0], buttons = ['jump', 'run'] },
         { from = 15, to = 16, buttons = ['fire'] }",
    );
    assert_eq!(
        at(15),
        PlayerInput::idle().moving(1.0, 0.0).holding(Buttons::RUN | Buttons::JUMP | Buttons::FIRE)
    );
    assert_eq!(at(20), PlayerInput::idle().moving(0.0, 1.0).holding(Buttons::RUN));
}

#[test]
fn angles_start_as_the_characters_own_and_hold() {
    let at = inputs("{ from = 5, to = 6, yaw = -90, pitch = 10.5 }, { from = 50, to = 51, yaw = 'own' }");
    assert_eq!([4, 5, 49, 50].map(|tick| at(tick).yaw), [None, Some(27_000), Some(27_000), None]);
    assert_eq!(at(u64::MAX).pitch, Some(1050));
    assert_eq!(inputs("{ yaw = 810 }")(0).yaw, Some(9000));
}

#[test]
fn a_long_move_is_scaled_back() {
    for wish in ["[0.9, 1.2]", "[3e30, 4e30]"] {
        let direction = inputs(&format!("{{ move = {wish} }}"))(0).direction();
        assert!((direction.x - 0.6).abs() < 1e-4 && (direction.y - 0.8).abs() < 1e-4, "{direction}");
    }
}

#[test]
fn players_join_leave_and_come_back() {
    let present = |entries| [0, 10, 20, 30].map(inputs(entries)).map(|input| input.present);
    assert_eq!(present("{ from = 25, to = 26 }"), [true; 4]);
    assert_eq!(present("{ player = 1 }"), [false; 4]);
    assert_eq!(present("{ from = 10, to = 20, present = false }"), [true, false, true, true]);
    assert_eq!(present("{ from = 10, to = 20, present = true }"), [false, true, false, false]);
    let thrice =
        "{ from = 10, present = true }, { from = 20, present = false }, { from = 30, present = true }";
    assert_eq!(present(thrice), [false, true, false, true]);
}

#[test]
fn far_ticks_cost_nothing_and_commands_keep_their_order() {
    let script = parse(
        "input = [{ from = 1099511627776, to = 1099511627777, buttons = 'use' }]
        command = [{ tick = 9, name = 'kick', value = 2 }, { tick = 3, name = 'kick' }, { tick = 9, name = 'kick', player = 1 }]",
    )
    .unwrap();
    assert_eq!(frame(&script, 1 << 40).player(PlayerId(0)).buttons, Buttons::USE);
    let kicks = [Command::new("kick", Value::Int(2)), Command::new("kick", Value::Unit).player(PlayerId(1))];
    assert_eq!((frame(&script, 9).commands, frame(&script, 8).commands), (kicks.to_vec(), Vec::new()));
    assert_eq!((script.end(), script.is_open_ended()), ((1 << 40) + 1, false));
}

#[test]
fn faults_give_their_line() {
    for (entry, cause) in [
        ("buttons = ['jmup']", "`jump`"),
        ("channels.wepon = 1", "`weapon`"),
        ("channels.weapon = 4", "from 0 to 3"),
        ("form = 1", "`from`"),
        ("from = -1", "whole number"),
        ("from = 1.5", "whole number"),
        ("to = 1\nfrom = 2", "before `from`"),
        ("move = [0,5, 1]", "decimal comma"),
        ("yaw = nan", "finite"),
        ("pitch = 1e9", "-90 to 90"),
        ("player = 64", "0 to 63"),
    ] {
        assert_says(parse(&format!("[[input]]\n{entry}")).unwrap_err(), &["inputs.toml:2:", cause]);
    }
    assert_says(parse("[[command]]\ntick = 1\nname = 'kik'").unwrap_err(), &[":3:8", "`kick`"]);
    assert_says(parse("[[object]]").unwrap_err(), &["this is a scene"]);
}

#[test]
fn a_walk_with_taps_and_a_turn_takes_few_entries() {
    let input = |tick: u32| {
        let walking = PlayerInput::idle().moving(0.0, 1.0).with_yaw(if tick < 50 { 0.0 } else { 1.0 });
        InputFrame::solo(if tick % 50 == 10 { walking.holding(Buttons::JUMP) } else { walking })
    };
    let script = InputScript::from_frames(0, &(0..100).map(input).collect::<Vec<_>>());
    assert_eq!((script.entries(), script.end()), (5, 100));
}

/// A change to one player's input. Any bit pattern may come from a fuzzer or a peer.
fn change(input: &mut PlayerInput, field: u8, bits: u32) {
    match field {
        0 => input.present = !bits.is_multiple_of(4),
        1 => input.movement = [bits as i16, (bits >> 16) as i16],
        2 => input.yaw = (!bits.is_multiple_of(5)).then_some(bits as u16),
        3 => input.pitch = (!bits.is_multiple_of(5)).then_some(bits as i16),
        4 => input.buttons.0 ^= 1 << (bits % 32),
        5 => input.channels[bits as usize % 8] = bits as i32 >> (bits % 32),
        6 => *input = PlayerInput::idle(),
        _ => {}
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn frames_survive_being_written_and_read(
        first in prop::sample::select(vec![0, 7, u64::MAX - 100]),
        changes in prop::collection::vec((0..3_usize, 0..12_u8, any::<u32>(), "\\PC{0,3}|[\"\\\\\n]"), 0..60),
    ) {
        let (mut held, mut frames) = ([PlayerInput::idle(), PlayerInput::default(), PlayerInput::idle()], Vec::new());
        for (player, field, bits, word) in changes {
            change(&mut held[player], field, bits);
            let mut frame = InputFrame::default();
            frame.players.extend(held.map(|input| if input.present { input } else { PlayerInput::default() }));
            if field == 7 {
                let value = Value::Map(vec![(Value::Text(word.clone()), Value::Text(word))]);
                frame.commands.push(Command::new("kick", value));
            }
            frames.push(frame);
        }
        let text = InputScript::from_frames(first, &frames).to_toml(&names());
        let script = parse(&text).unwrap_or_else(|error| panic!("{error}"));
        prop_assert_eq!(script.end(), first + frames.len() as u64);
        for (tick, expected) in (first..).zip(&frames) {
            let mut read = frame(&script, tick);
            read.players.resize(3, PlayerInput::default());
            prop_assert_eq!(&read, expected, "tick {} of\n{}", tick, text);
        }
    }
}

#[test]
fn a_bad_command_has_its_line() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Open {
        door: tickwork_sim::ObjectId,
        speed: u8,
    }
    let game = |rules: &mut tickwork_sim::Rules| rules.command::<Open>("open");
    let mut sim = crate::load("[[object]]\nname = 'door'").unwrap().start(&game).unwrap();
    let names = sim.input_names().clone();
    let parse = |value: &str| {
        let good = "[[command]]\ntick = 9\nname = 'open'\nvalue = { door = 'door', speed = 1 }";
        InputScript::parse(
            &format!("{good}\n[[command]]\ntick = 1\nname = 'open'\n{value}"),
            "a.toml",
            &names,
        )
    };
    for (value, line, cause) in [
        ("value.door = 'door'\nvalue.speed = 300", 9, "`value.speed`"),
        ("value.door = 'door'\nvalue.sped = 3", 9, "speed"),
        ("value = { door = 'door' }", 8, "speed"),
        ("", 5, "`value`"),
    ] {
        crate::assert_says(parse(value).unwrap_err(), &[&format!("a.toml:{line}:"), cause]);
    }
    let script = parse("value = { door = 'dor', speed = 1 }").unwrap();
    assert!(script.check_commands(&sim).is_ok(), "by its tick, the level may be another");
    sim.step(&InputFrame::default()).unwrap();
    crate::assert_says(script.check_commands(&sim).unwrap_err(), &["a.toml:8:", "did you mean \"door\"?"]);
}
