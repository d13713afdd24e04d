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
    run(Program::new(Plain).game(table), desk, words)
}

fn run(program: Program, desk: &Desk, words: &str) -> ExitCode {
    let word = |word: &str| if word.contains('.') { desk.path(word) } else { word.into() };
    program.run_with(words.split(' ').map(word))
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

#[test]
fn fuzz_plays_as_many_players_as_it_is_told() {
    fn three_seats(rules: &mut Rules) {
        rules.before_physics(|world: &mut World| match world.players().count() {
            0..=3 => Ok(()),
            _ => world.find("a fourth seat").map(drop),
        });
    }
    let desk = Desk::new();
    let fuzz = |words: &str| {
        let words = format!("fuzz level.toml --runs 4 --ticks 30 --out f.replay --players {words}");
        run(Program::new(three_seats), &desk, &words)
    };
    assert_eq!(["3", "0", "65", "4"].map(fuzz), [0, 2, 2, 1].map(ExitCode::from));
}

#[test]
fn a_spawned_object_is_traced_by_its_name_and_a_command_for_no_object_is_bad_input() {
    fn hiring(rules: &mut Rules) {
        rules.command::<tickwork::ObjectId>("hire");
        rules.before_physics(|world: &mut World| {
            for (_, post) in world.commands::<tickwork::ObjectId>()? {
                let guard = world.spawn("gem", world.transform(post)?)?;
                world.set_name(guard, "guard")?;
            }
            Ok(())
        });
    }
    let desk = Desk::new();
    desk.write("good.toml", "command = [{ tick = 2, name = 'hire', value = 'eye' }]");
    desk.write("bad.toml", "command = [{ tick = 2, name = 'hire', value = 'eey' }]");
    let play = |words: &str| run(Program::new(hiring), &desk, words);
    assert_eq!(play("run level.toml --inputs good.toml --trace t.jsonl"), 0.into());
    let line = &desk.trace("t.jsonl")[3];
    crate::assert_near(&line["objects"]["guard"]["position"], &[0.0, 2.0, 6.0], 1e-6);
    assert!(line["events"].as_array().unwrap().iter().any(|it| it["object"] == "guard"), "{line}");
    assert_eq!(play("run level.toml --inputs bad.toml"), 2.into());
    assert_eq!(play("check level.toml --inputs bad.toml"), 2.into());
}
