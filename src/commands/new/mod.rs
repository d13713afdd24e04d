//! `new`: writes a minimal game.
//!
//! The template's rules are also compiled in here. That is how the new game comes with a recording before
//! it has ever been built, and why the template can't fall behind the API.

mod source;
#[path = "template/game.rs"]
mod template;

use std::fs;
use std::path::Path;

use self::source::Source;
use super::args;
use super::console::{say, shell_word};
use super::exit::{Failure, Outcome, Status};
use super::input::Feed;
use super::run::Run;
use crate::content::{InputScript, Scene};
use crate::harness::RecordOptions;
use crate::{Game, Rules};

const SCENE: &str = "scenes/yard.toml";
const INPUTS: &str = "scenes/walk.inputs.toml";
const FILES: [(&str, &str); 10] = [
    ("Cargo.toml", include_str!("template/manifest.toml")),
    ("README.md", include_str!("template/README.md")),
    ("clippy.toml", include_str!("../../../clippy.toml")),
    (".gitignore", "/target\n*.partial\n"),
    (".gitattributes", "*.replay binary\n*.save binary\n"),
    ("src/lib.rs", include_str!("template/game.rs")),
    ("src/main.rs", include_str!("template/main.rs.in")),
    ("tests/replays.rs", include_str!("template/test.rs.in")),
    (SCENE, include_str!("template/yard.toml")),
    (INPUTS, include_str!("template/walk.inputs.toml")),
];

/// Rust's keywords, and the names that cargo or the template's dependencies have taken.
const RESERVED: &str = "abstract alloc as async await become box break build const continue core crate deps do dyn else \
    enum examples extern false final fn for gen if impl in incremental let loop macro match mod move mut override priv \
    proc_macro pub ref return self serde static std struct super test tickwork trait true try type typeof unsafe unsized \
    use virtual where while yield";

pub(super) fn new(args: &args::New) -> Outcome {
    let (folder, source) = (&args.dir, Source::chosen(args)?);
    let taken = |path: &Path| path.symlink_metadata().is_ok();
    if taken(folder)
        && !fs::read_dir(folder).is_ok_and(|mut entries| {
            entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
        })
    {
        return Err(Failure::unusable(format_args!(
            "{}: it exists, and is not an empty folder",
            folder.display()
        )));
    }
    let name = package_name(folder);
    let write = |file: &str, bytes: &[u8]| {
        let path = folder.join(file);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| fs::write(&path, bytes)).map_err(|error| Failure::writing(&path, error))
    };
    for (file, text) in FILES {
        let text = text.replace("starter_game", &name.replace('-', "_")).replace("starter-game", &name);
        write(file, text.replace("SOURCE", &source.keys()).as_bytes())?;
    }
    source.lock_file().map_or(Ok(()), |lock| write("Cargo.lock", &lock))?;
    let status = record(folder, name.clone().leak())?;
    if status == Status::Fine {
        let folder = shell_word(folder);
        say(format_args!(
            "Made the game {name:?}. Next:\n  cd {folder}\n  cargo test\n  cargo run -- view {SCENE}"
        ))?;
    }
    Ok(status)
}

/// The folder's name, made into one that cargo and rustc take.
fn package_name(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let wanted = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let reserved =
        RESERVED.split(' ').any(|word| word == name.replace('-', "_")) || name.starts_with("tickwork");
    match name.chars().next() {
        None => "my-game".to_owned(),
        Some(first) if reserved || !first.is_ascii_alphabetic() => format!("my-{name}"),
        Some(_) => name,
    }
}

fn record(folder: &Path, name: &'static str) -> Outcome {
    let game = |rules: &mut Rules| {
        template::Coins.register(rules);
        rules.name(name);
    };
    let scene = Scene::open(folder.join(SCENE))?;
    let mut sim = scene.start(&game)?;
    let mut feed = Feed::script(InputScript::open(folder.join(INPUTS), sim.input_names())?, &sim);
    let replays = folder.join("replays");
    fs::create_dir_all(&replays).map_err(|error| Failure::writing(&replays, error))?;
    let mut run = Run::default();
    let options = RecordOptions::default().asset_base(scene.folder()).scene_file(folder.join(SCENE));
    run.record(&replays.join("walk.replay"), &sim, options);
    run.play(&mut sim, &mut feed, None);
    Ok(run.status)
}
