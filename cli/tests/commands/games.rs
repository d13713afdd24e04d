//! A game's own program: the same commands, on its rules.

use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use tickwork::harness::Replay;
use tickwork::{Buttons, Channel, Plain, PlayerId, Program, Rules, World};

use crate::Desk;

const STAKE: Channel = Channel::new(0);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Pot(i32);

#[derive(Clone, Serialize, Deserialize)]
struct Travel {
    to: String,
}

fn table(rules: &mut Rules) {
    rules.name("table");
    rules.carried_resource::<Pot>("pot");
    rules.channel("stake", STAKE, 0..=9);
    rules.command::<Travel>("travel");
    rules.before_physics(play);
}

fn play(world: &mut World) -> tickwork::Result {
    assert!(!world.pressed(PlayerId(0), Buttons::FIRE), "no shooting");
    let staked: i32 = world.players().map(|player| world.input(player).channel(STAKE)).sum();
    world.resource_mut::<Pot>()?.0 += staked;
    for (_, travel) in world.commands::<Travel>()? {
        world.change_level(&travel.to);
    }
    Ok(())
}

/// Runs the program in this process; words with a dot in them are files on the desk.
fn program(desk: &Desk, words: &str) -> ExitCode {
    let word = |word: &str| if word.contains('.') { desk.path(word) } else { word.into() };
    Program::new(Plain).game(table).run_with(words.split(' ').map(word))
}

#[test]
fn channels_commands_players_and_levels_reach_the_recording() {
    let desk = Desk::new();
    desk.write("hall.toml", "game = 'table'");
    desk.write("cellar.toml", "[[object]]\nname = 'barrel'");
    desk.write(
        "night.toml",
        "input = [{ to = 60, channels.stake = 1 }, { player = 1, from = 10, to = 20, present = true, channels.stake = 5 }]
        command = [{ tick = 5, name = 'travel', value.to = 'cellar' }]",
    );
    assert_eq!(
        program(&desk, "run hall.toml --inputs night.toml --record n.replay --save n.save --trace n.jsonl"),
        0.into()
    );
    let trace = desk.trace("n.jsonl");
    assert_eq!((crate::ticks_of(&trace, "joined"), crate::ticks_of(&trace, "left")), (vec![1, 11], vec![21]));
    assert!(trace[60]["objects"].get("barrel").is_some());
    let end = Replay::open(desk.path("n.save")).unwrap().start(&table).unwrap();
    assert_eq!(end.world().resource::<Pot>().unwrap().0, 60 + 50);

    // A save from before the change finds the level beside the scene that it came from.
    assert_eq!(program(&desk, "run hall.toml --inputs night.toml --ticks 3 --save early.save"), 0.into());
    assert_eq!(program(&desk, "run early.save --inputs night.toml --trace late.jsonl"), 0.into());
    assert_eq!(desk.trace("late.jsonl")[57], trace[60]);

    std::fs::remove_file(desk.path("cellar.toml")).unwrap();
    assert_eq!(program(&desk, "verify n.replay"), 0.into());
    assert_eq!(program(&desk, "check n.replay"), 0.into());
    assert_eq!(program(&desk, "run hall.toml --inputs night.toml"), 2.into());
    desk.run("verify n.replay").exits(2).says(&["\"table\"", "own program"]);
    desk.run("inspect n.replay").exits(0).says(&["table", "cellar"]);
}

#[test]
fn a_system_that_panics_leaves_a_recording_that_does_it_again() {
    let desk = Desk::new();
    desk.write("hall.toml", "game = 'table'");
    desk.write("shot.toml", "input = [{ from = 40, to = 90, buttons = ['fire'] }]");
    assert_eq!(program(&desk, "run hall.toml --inputs shot.toml --record s.replay --save s.save"), 1.into());
    assert!(!desk.path("s.save").exists());
    desk.run("inspect s.replay").says(&["tick 41", "play", "no shooting"]);
    assert_eq!(program(&desk, "run s.replay"), 1.into());
}
