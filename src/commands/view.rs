//! `view`: a scene, a replay, a save or a model, in a window.

use std::net::SocketAddr;
use std::sync::Arc;

use super::console::{remark, say};
use super::exit::{self, Failure, Outcome, Status};
use super::input::{Input, Stored, read_scene};
use super::{Program, args, net, outputs};
use crate::content::{Found, Model};
use crate::harness::OutputKind;
use crate::net::ClientOptions;
use crate::viewer::{self, Source, ViewOptions};
use crate::{Game, Plain};

pub(super) fn view(program: &Program, args: &args::View) -> Outcome {
    let mut options =
        ViewOptions::default().on_warning(|text| remark("warning", text)).close_when(exit::interrupted);
    let (game, source) = source(program, args, &mut options)?;
    (options.twin, options.scene, options.inputs) =
        (args.twin.clone(), args.scene.clone(), args.inputs.clone());
    options.record.clone_from(&args.record);
    options.players = args.players;
    options.size = args.size.map(Into::into);
    options.tick = args.tick;
    options.resimulate = args.resimulate;
    options.settings = args.settings.clone().or(options.settings);
    options.resources = program.resources.clone();
    options.threads = args.threads.pool();
    exit::catch_signals();
    if let Some(path) = viewer::view(&*game, source, &options)?.recording {
        say(format_args!("recorded {}", path.display()))?;
    }
    Ok(if exit::interrupted() { Status::Interrupted } else { Status::Fine })
}

fn source(
    program: &Program,
    args: &args::View,
    options: &mut ViewOptions,
) -> Result<(Arc<dyn Game>, Source), Failure> {
    if let Some(server) = args.server {
        return joined(program, args, server);
    }
    let record = outputs::named(&args.record, OutputKind::Replay);
    let input = match &args.file {
        Some(path) if Model::is_model(path) => {
            if record.is_some() {
                // The viewer gives the warnings when it opens the model.
                let model = Model::load(&Found::at(path)?, &program.resources, &mut Vec::new())?;
                outputs::clear(record, model.files().iter().map(|file| &**file).chain([&**path]))?;
            }
            return Ok((Arc::new(Plain), Source::Model(path.clone())));
        }
        Some(path) => Input::open(program, path, None)?,
        None => Input { path: "the built-in scene".into(), stored: Stored::Scene(program.built_in_scene()?) },
    };
    let twin = args.twin.as_deref().map(|path| Input::open(program, path, None)).transpose()?;
    if let Some(Input { path, stored: Stored::Scene(_) }) = &twin {
        return Err(Failure::unusable(format_args!(
            "{}: only replays and saves can be compared; for a scene, use `view REPLAY --scene SCENE`",
            path.display()
        )));
    }
    // The viewer gives the warnings when it opens the scene.
    let scene = args.scene.as_deref().map(|path| read_scene(program, path, None)).transpose()?;
    let of_scene = scene.iter().flat_map(|scene| scene.files()).map(|file| &**file);
    let read = [&input].into_iter().chain(&twin).flat_map(Input::files).chain(of_scene);
    outputs::clear(record, read.chain(args.inputs.as_deref()))?;
    let needs_rules =
        args.resimulate || args.scene.is_some() || args.inputs.is_some() || args.record.is_some();
    let (game, stands_in) = match needs_rules {
        true => (Arc::clone(input.game(program)?), false),
        false => input.game_to_show(program)?,
    };
    options.stands_in = stands_in;
    Ok(match input.stored {
        Stored::Scene(scene) => (game, Source::loaded(scene, args.file.clone())),
        Stored::Recording(_) => (game, Source::Replay(input.path)),
    })
}

fn joined(
    program: &Program,
    args: &args::View,
    server: SocketAddr,
) -> Result<(Arc<dyn Game>, Source), Failure> {
    let input = net::scene_in(program, args.file.as_deref())?;
    let options = ClientOptions::default().role(args.entry.part.role());
    let client = net::client_of(program, &input, options, args.threads.pool())?;
    let game = Arc::clone(input.game(program)?);
    let Stored::Scene(scene) = input.stored else { unreachable!("`scene_in` opens only scenes") };
    Ok((game, Source::joined(scene, client, net::socket_to(server, &args.entry)?)))
}
