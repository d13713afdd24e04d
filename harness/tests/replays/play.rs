//! Seeking, levels, saves and starting at any tick.

use std::sync::Arc;

use tickwork_harness::*;
use tickwork_sim::math::Vec3;
use tickwork_sim::value::Value;
use tickwork_sim::{Command, Game, InputFrame, Rules, Sim, World};

use crate::game::*;

/// Goes to the level that a command names, and counts its visits.
fn travelling(rules: &mut Rules) {
    GAME.register(rules);
    rules.command::<String>("go");
    rules.carried_resource::<u32>("visits");
    rules.on_start(|world: &mut World| world.resource_mut::<u32>().map(|visits| *visits += 1));
    rules.before_physics(|world: &mut World| {
        world.commands::<String>()?.iter().for_each(|(_, name)| world.change_level(name));
        Ok(())
    });
}

fn journey(tick: u64) -> InputFrame {
    let mut frame = input(tick);
    let names = [(50, "cellar"), (150, "roof"), (250, "cellar")].into_iter().filter(|stop| stop.0 == tick);
    frame.commands.extend(names.map(|(_, name)| Command::new("go", Value::Text(name.into()))));
    frame
}

fn traveller() -> Sim {
    let mut sim = start(&travelling);
    sim.set_levels(Arc::new(|name: &str| {
        let mut scene = yard();
        scene.objects[1].transform.position = Vec3::X * name.len() as f32;
        Ok(bake(scene))
    }));
    sim
}

#[test]
fn one_replay_holds_every_level_and_seeks_to_any_tick() {
    let replay =
        Replay::from_bytes(record_with(&mut traveller(), 400, RecordOptions::default(), journey)).unwrap();
    let names: Vec<_> = replay.info().levels.iter().map(|level| level.1.as_str()).collect();
    assert_eq!(names, ["cellar", "roof", "cellar"]);
    assert_verifies(&replay, &travelling);

    let mut straight = traveller();
    let mut states = vec![(straight.checksum(), vec![])];
    for tick in 0..400 {
        straight.step(&journey(tick)).unwrap();
        states.push((straight.checksum(), straight.events().to_vec()));
    }
    assert_eq!((replay.info().checksum, straight.world().resource::<u32>()), (Some(states[400].0), Ok(&4)));
    let renumbered = |rules: &mut Rules| {
        travelling(rules);
        rules.version(2);
    };
    let change = replay.info().levels[1].0;
    for game in [&travelling as &dyn Game, &renumbered] {
        let mut player = Player::new(&replay, game).unwrap();
        for tick in [300, 0, 120, 121, 119, change, change - 1, 240, 1, 400] {
            player.seek(tick).unwrap();
            assert_eq!(
                (player.sim().checksum(), player.sim().events().to_vec()),
                states[tick as usize],
                "{tick}"
            );
        }
        assert!(!player.step().unwrap() && player.diverged_at().is_none());
        assert_says(&player.seek(401).unwrap_err(), "it runs from tick 0 to tick 400");
    }
}

#[test]
fn a_player_says_where_it_left_the_recording() {
    let mut player = Player::new(&recorded(&GAME, 200, false), &Recoil(1)).unwrap();
    while player.step().unwrap() {}
    assert_eq!(player.diverged_at(), Some(FIRE + 1));
    let end = player.sim().checksum();
    [10, 200].into_iter().for_each(|tick| player.seek(tick).unwrap());
    assert_eq!(player.sim().checksum(), end);
}

#[test]
fn a_recording_starts_at_any_tick_and_in_any_state() {
    let late = Sim::starting_at(bake(yard()), &GAME, 1 << 40).unwrap();
    let mut edited = start(&GAME);
    edited.edit(|world| world.teleport(world.find("hero")?, Vec3::X)).unwrap();
    let mut elsewhere = traveller();
    record_with(&mut elsewhere, 100, RecordOptions::default(), journey);
    for (mut sim, game) in [(late, &GAME as &dyn Game), (edited, &GAME), (elsewhere, &travelling)] {
        let (first, travels) = (sim.tick(), sim.levels().is_some());
        let inputs = if travels { journey } else { input };
        let replay =
            Replay::from_bytes(record_with(&mut sim, 130, RecordOptions::default(), inputs)).unwrap();
        assert_eq!((replay.info().first_tick, replay.info().last_tick), (first, first + 130));
        assert_verifies(&replay, game);
    }
}

#[test]
fn a_scene_nested_to_the_limit_opens_on_an_ordinary_stack() {
    let save = || {
        let (mut scene, leaf) = (yard(), tickwork_sim::scene::ObjectDef::default);
        scene.add((2..tickwork_sim::limits::DEPTH).fold(leaf(), |child, _| leaf().child(child)));
        let sim = Sim::new(bake(scene), &GAME).unwrap();
        (save_bytes(&sim, RecordOptions::default()).unwrap(), sim.checksum())
    };
    let (bytes, checksum) =
        std::thread::Builder::new().stack_size(64 << 20).spawn(save).unwrap().join().unwrap();
    assert_eq!(Replay::from_bytes(bytes).unwrap().start(&GAME).unwrap().checksum(), checksum);
}

#[test]
fn a_save_goes_on_bit_for_bit() {
    let (folder, mut sim) = (tempfile::tempdir().unwrap(), start(&GAME));
    record_with(&mut sim, 50, RecordOptions::default(), input);
    let path = folder.path().join("a.save");
    write_save(&path, &sim, RecordOptions::default()).unwrap();
    let save = Replay::open(&path).unwrap();
    assert!(save.info().is_save && Replay::sniff(&path));
    let mut loaded = save.start(&GAME).unwrap();
    for tick in 50..1050 {
        [&mut sim, &mut loaded].into_iter().for_each(|sim| sim.step(&input(tick)).unwrap());
        assert_eq!(loaded.checksum(), sim.checksum());
    }
}

#[test]
fn a_save_in_a_later_level_opens_without_starting_it_and_goes_on_to_new_ones() {
    // Only the first level can start with nothing handed over.
    let game = |rules: &mut Rules| {
        travelling(rules);
        rules.on_start(|world: &mut World| match world.level().is_some() || world.tick() == 0 {
            true => Ok(()),
            false => Err(tickwork_sim::Error::game("nothing was handed over")),
        });
    };
    let (mut sim, levels) = (start(&game), Arc::clone(traveller().levels().unwrap()));
    sim.set_levels(Arc::clone(&levels));
    (0..100).for_each(|tick| sim.step(&journey(tick)).unwrap());
    let save =
        Replay::from_bytes(tickwork_harness::save_bytes(&sim, RecordOptions::default()).unwrap()).unwrap();
    let mut loaded = save.start(&game).unwrap();
    assert!(tickwork_harness::check(&loaded, &game, (100..110).map(journey)).ok());

    let stuck = (100..200).find_map(|tick| loaded.step(&journey(tick)).err());
    assert_says(&stuck.unwrap(), "lend_levels");
    save.lend_levels(levels);
    (loaded.tick()..200).for_each(|tick| loaded.step(&journey(tick)).unwrap());
    (100..200).for_each(|tick| sim.step(&journey(tick)).unwrap());
    assert_eq!((loaded.world().level(), loaded.checksum()), (Some("roof"), sim.checksum()));
}

#[test]
fn a_level_that_was_edited_between_two_visits_plays_in_each_version() {
    let (mut sim, loads) = (start(&travelling), std::sync::atomic::AtomicU8::new(0));
    sim.set_levels(Arc::new(move |_: &str| {
        let mut scene = yard();
        scene.objects[1].transform.position.x =
            loads.fetch_add(1, std::sync::atomic::Ordering::Relaxed).into();
        Ok(bake(scene))
    }));
    let replay = Replay::from_bytes(record_with(&mut sim, 300, RecordOptions::default(), journey)).unwrap();
    let mut played = replay.start(&travelling).unwrap();
    replay.inputs().for_each(|input| played.step(&input.unwrap()).unwrap());
    assert_eq!(played.checksum(), sim.checksum());
}

/// Under these rules firing costs more, and the match starts otherwise.
fn harsher(rules: &mut Rules) {
    Recoil(25).register(rules);
    rules.version(2);
    rules.on_start(|world: &mut World| world.teleport(world.find("puck")?, Vec3::ZERO));
}

fn health(sim: &Sim) -> i32 {
    sim.world().get::<Health>(sim.world().find("hero").unwrap()).unwrap().points
}

#[test]
fn under_other_rules_a_player_shows_each_stored_state_as_it_was_recorded() {
    for full in [false, true] {
        let replay = recorded(&GAME, 250, full);
        let as_stored = |player: &Player| {
            let stored = replay.stored_state(player.sim().tick()).unwrap().unwrap();
            stored.tick != player.sim().tick() || stored == player.sim().dump().unwrap()
        };
        let (mut player, mut pickups) = (Player::new(&replay, &harsher).unwrap(), 0);
        assert!(player.is_following() && as_stored(&player));
        while player.step().unwrap() {
            assert!(as_stored(&player), "{}", player.sim().tick());
            pickups += player.sim().events().iter().filter(|event| event.item().is_some()).count();
        }
        assert_eq!((health(player.sim()), pickups, player.diverged_at()), (90, 1, Some(FIRE + 1)));
        for tick in [120, 0, 240, 121, 250, 120] {
            player.seek(tick).unwrap();
            assert!(as_stored(&player), "{tick}");
        }
        let mut alone = Player::resimulating(&replay, &harsher).unwrap();
        alone.seek(250).unwrap();
        assert_eq!((health(alone.sim()), alone.is_following()), (75, false));
        assert_says(&verified(&replay, &harsher), "`verify --outcome --bless`");
    }
}

#[test]
fn a_stored_state_is_shown_though_todays_rules_fail_on_the_way_to_it() {
    let failing = |rules: &mut Rules| {
        harsher(rules);
        rules.after_physics(|world: &mut World| match world.tick() {
            100 => Err(tickwork_sim::Error::game("no")),
            _ => Ok(()),
        });
    };
    let mut player = Player::new(&recorded(&GAME, 130, false), &failing).unwrap();
    assert!(player.seek(110).is_err());
    player.seek(120).unwrap();
    assert!(health(player.sim()) == 90 && player.step().unwrap());
}

#[test]
fn a_players_sim_goes_on_by_other_inputs() {
    let mut player = Player::new(&recorded(&GAME, 200, false), &GAME).unwrap();
    player.seek(FIRE).unwrap();
    let mut sim = player.into_sim();
    sim.step(&input(0)).unwrap();
    assert_eq!((sim.tick(), health(&sim)), (FIRE + 1, 100));
}
