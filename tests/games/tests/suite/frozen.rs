//! The files of `tests/format-1` must open whole in every build. Mend a failure here in the reader, with a
//! migration if need be, and never in the files.

use tickwork::harness::{Player, Replay, VerifyOptions, verify};
use tickwork::prelude::*;
use tickwork::scene::SceneDef;
use tickwork::value::Value;
use tickwork::{RULES_VERSION, StateDump};
use tickwork_test_games::museum::{Ledger, Museum, folder};

fn open(name: &str) -> Replay {
    Replay::open(folder().join(name)).unwrap()
}

fn scene(name: &str) -> Scene {
    let scene = Scene::open(folder().join(name)).unwrap();
    assert!(scene.warnings().is_empty(), "{:?}", scene.warnings());
    scene
}

/// Whether a place in a state is in the solver's memory of the last tick, which other rules may keep in another form.
fn is_solver_memory(path: &str) -> bool {
    let is_patience = path.starts_with("components.body.") && path.ends_with(".lingered");
    open("visit.replay").info().rules != RULES_VERSION
        && (path.starts_with("resources.bodies") || is_patience)
}

/// Today's value may have more fields than the stored one, but must have all of those, bit for bit.
fn assert_whole(stored: &StateDump, sim: &Sim) {
    let [stored, loaded] = [stored, &sim.dump().unwrap()].map(|dump| Value::of(dump).unwrap());
    let lost: Vec<_> = stored
        .differences(&loaded)
        .into_iter()
        .filter(|it| it.left.is_some() && !is_solver_memory(&it.path))
        .collect();
    assert!(lost.is_empty(), "tick {}: {lost:?}", sim.tick());
}

fn files() -> Vec<std::path::PathBuf> {
    let mut files: Vec<_> = [folder(), folder().join("assets")]
        .iter()
        .flat_map(|folder| folder.read_dir().unwrap().map(|entry| entry.unwrap().path()))
        .filter(|file| file.is_file() && !file.ends_with("README.md"))
        .collect();
    files.sort();
    files
}

#[test]
fn the_files_are_the_ones_that_were_frozen() {
    let files = files();
    let bytes: Vec<u8> = files.iter().flat_map(|file| std::fs::read(file).unwrap()).collect();
    assert_eq!((files.len(), xxhash_rust::xxh3::xxh3_64(&bytes)), (12, 12_746_942_246_020_306_257));
}

#[test]
fn the_scene_files_read_as_the_scenes_that_were_stored() {
    let replay = open("visit.replay");
    for (name, tick) in [("museum.toml", 0), ("cellar.toml", 400)] {
        let (read, stored) = (scene(name), replay.content_at(tick).unwrap());
        let [read_value, stored_value] =
            [read.content(), &stored].map(|it| Value::of::<SceneDef>(it.scene()).unwrap());
        assert_eq!(read_value.first_difference(&stored_value), None, "{name}");
        assert!(tickwork::content::Assets::open(&stored, replay.asset_base()).warnings().is_empty());
    }
}

#[test]
fn the_script_reads_as_the_inputs_that_were_stored() {
    let sim = scene("museum.toml").start(&Museum).unwrap();
    let script = InputScript::open(folder().join("visit.inputs.toml"), sim.input_names()).unwrap();
    let stored: Vec<_> = open("visit.replay").inputs().map(Result::unwrap).collect();
    assert_eq!((script.end(), stored.len()), (400, 400));
    let mut frame = InputFrame::default();
    for (tick, stored) in (0..).zip(&stored) {
        script.frame(tick, &mut frame);
        assert_eq!(&frame, stored, "tick {tick}");
    }
}

#[test]
fn every_stored_state_loads_whole() {
    for name in ["visit.replay", "visit.save", "fault.replay"] {
        let replay = open(name);
        let (mut sim, mut next, mut count) = (replay.start(&Museum).unwrap(), 0, 0);
        while let Some(stored) = replay.stored_state(next).unwrap() {
            sim.load_with(replay.content_at(stored.tick).unwrap(), &stored).unwrap();
            assert_whole(&stored, &sim);
            (next, count) = (stored.tick + 1, count + 1);
        }
        assert_eq!((replay.info().format, replay.info().keyframes), (1, count), "{name}");
        assert!(count > 0 && !replay.info().cut_off, "{name}");
    }
}

#[test]
fn every_stored_name_is_still_known() {
    let (replay, sim) = (open("visit.replay"), scene("museum.toml").start(&Museum).unwrap());
    let (then, now) = (replay.layout(), sim.layout());
    for part in then.names().filter(|part| !is_solver_memory(&format!("resources.{part}"))) {
        let known: Vec<_> = now.schema(part).unwrap_or_else(|| panic!("{part} is gone")).names().collect();
        let gone: Vec<_> = then.schema(part).unwrap().names().filter(|name| !known.contains(name)).collect();
        assert!(gone.is_empty(), "{part} has lost {gone:?}: give each a serde alias, and allow it here");
    }
    assert!(then.events().iter().all(|event| now.events().contains(event)));
}

/// A field that is newer than the files must load as what a scene that does not mention it gives.
#[test]
fn what_the_save_lacks_loads_as_the_scene_gives_it() {
    let (replay, save) = (open("visit.replay"), open("visit.save"));
    let mut played = replay.start(&Museum).unwrap();
    replay.inputs().take(150).for_each(|input| played.step(&input.unwrap()).unwrap());
    let dumps = [
        save.stored_state(0).unwrap().unwrap(),
        save.start(&Museum).unwrap().dump().unwrap(),
        played.dump().unwrap(),
    ];
    let [stored, loaded, played] = dumps.map(|dump| Value::of(&dump).unwrap());
    let new: Vec<_> = stored
        .differences(&loaded)
        .into_iter()
        .map(|it| it.path)
        .filter(|path| !is_solver_memory(path))
        .collect();
    let exact = replay.info().rules == RULES_VERSION;
    let wrong: Vec<_> =
        loaded.differences(&played).into_iter().filter(|it| exact || new.contains(&it.path)).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn the_replay_is_shown_as_it_was_recorded() {
    let replay = open("visit.replay");
    let report = verify(&replay, &Museum, &VerifyOptions::default());
    assert!(report.ok() || replay.has_other_rules(&Museum), "{report}");
    assert_eq!((report.ticks, &report.error), (400, &None));

    let (mut player, mut shown) = (Player::new(&replay, &Museum).unwrap(), 1);
    while player.step().unwrap() {
        let stored = replay.stored_state(player.sim().tick()).unwrap().unwrap();
        if stored.tick == player.sim().tick() {
            assert_whole(&stored, player.sim());
            shown += 1;
        }
    }
    assert_eq!(shown, replay.info().keyframes);
}

/// Other rules may change the bits, but not what happens.
#[test]
fn its_inputs_alone_tell_the_same_story() {
    let mut player = Player::resimulating(&open("visit.replay"), &Museum).unwrap();
    player.seek(400).unwrap();
    let world = player.sim().world();
    let signatures = [("Grüße".to_owned(), Some(PlayerId(1)))].into();
    assert_eq!(world.resource::<Ledger>().unwrap(), &Ledger { takings: 3 + 4, signatures });
    assert_eq!(world.level(), Some("cellar"));
}

#[test]
fn the_save_goes_on_to_the_next_level() {
    let save = open("visit.save");
    save.lend_levels(tickwork::content::levels_in(save.asset_base(), &Default::default()));
    let mut sim = save.start(&Museum).unwrap();
    assert_eq!(sim.tick(), 150);
    assert_eq!(sim.world().transform(sim.world().find("ramp").unwrap()).unwrap().position.x, 11.0);
    open("visit.replay").inputs().skip(150).for_each(|input| sim.step(&input.unwrap()).unwrap());
    assert_eq!((sim.world().level(), sim.world().resource::<Ledger>().unwrap().takings), (Some("cellar"), 7));
}

#[test]
fn the_save_moves_into_an_edit_of_its_scene() {
    let mut sim = open("visit.save").start(&Museum).unwrap();
    let places = |sim: &Sim| {
        let place = |(name, id): (&str, _)| (name.to_owned(), sim.world().transform(id).unwrap().position);
        Vec::from_iter(sim.world().names().filter(|it| it.0 != "plinth").map(place))
    };
    let (before, mut today) = (places(&sim), sim.content().scene().clone());
    today.objects.insert(0, tickwork::scene::ObjectDef::named("plinth"));
    assert_eq!(sim.migrate(Content::bake(today).unwrap()).unwrap().to_string(), "added plinth");
    for ((name, then), (_, now)) in before.iter().zip(places(&sim)) {
        assert!(then.distance(now) < 1e-4, "{name} was at {then}, and is at {now}");
    }
    sim.set_levels(scene("museum.toml").levels());
    open("visit.replay").inputs().skip(150).for_each(|input| sim.step(&input.unwrap()).unwrap());
    assert_eq!((sim.world().level(), sim.world().resource::<Ledger>().unwrap().takings), (Some("cellar"), 7));
}

#[test]
fn the_failed_step_fails_again() {
    let replay = open("fault.replay");
    let mut sim = replay.start(&Museum).unwrap();
    let error = replay.inputs().try_for_each(|input| sim.step(&input.unwrap())).unwrap_err();
    assert_eq!(
        (error.tick(), error.kind()),
        (Some(154), &tickwork::ErrorKind::Game("nobody signed".to_owned()))
    );
    assert!(replay.info().full && replay.info().fault.as_ref().unwrap().contains("nobody signed"));
}

#[test]
fn a_checkout_with_other_line_ends_has_the_same_scene_and_finds_its_models() {
    let copy = tempfile::tempdir().unwrap();
    std::fs::create_dir(copy.path().join("assets")).unwrap();
    for file in files() {
        let bytes = std::fs::read(&file).unwrap();
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
        let converted = text.map_or(bytes.clone(), |text| text.replace('\n', "\r\n").into());
        std::fs::write(copy.path().join(file.strip_prefix(folder()).unwrap()), converted).unwrap();
    }
    let stored = open("visit.replay").content().unwrap();
    let warnings = || tickwork::content::Assets::open(&stored, copy.path()).warnings().to_vec();
    assert!(warnings().is_empty(), "{:?}", warnings());
    assert_eq!(
        Scene::open(copy.path().join("museum.toml")).unwrap().content().look_hash(),
        stored.look_hash()
    );

    let model = copy.path().join("assets/wand.gltf");
    std::fs::write(&model, std::fs::read_to_string(&model).unwrap() + " ").unwrap();
    assert!(warnings()[0].to_string().contains("has changed"));
}

#[test]
fn the_saved_state_loads_into_its_own_scene_and_no_other() {
    let stored = open("visit.save").stored_state(0).unwrap().unwrap();
    let load = |name| scene(name).start(&Museum).unwrap().load(&stored);
    assert_eq!(load("museum.toml"), Ok(()));
    assert!(load("cellar.toml").unwrap_err().to_string().contains("other content"));
}

/// These scenes set no key that is newer than they are, so no such key may change their hashes.
#[test]
fn new_scene_keys_change_no_content_hash() {
    let hashes = ["museum.toml", "cellar.toml"].map(|name| format!("{:016x}", scene(name).content().hash()));
    assert_eq!(hashes, ["2bf39fea049db41b", "baab9a7149468182"]);
}
