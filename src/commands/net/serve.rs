//! `serve`: a dedicated server.

use std::io::{self, Write};

use serde_json::json;

use super::secrets::read_key;
use super::{args, failure_in_play, scene_in, warn_of_scene};
use crate::commands::console::{remark, say, say_json};
use crate::commands::exit::{self, Failure, Outcome, Status};
use crate::commands::{Program, json, outputs};
use crate::harness::{OutputKind, RecordOptions};
use crate::net::{NetError, Notice, Server, ServerOptions, ServerSocket};

pub(in crate::commands) fn serve(program: &Program, args: &args::Serve) -> Outcome {
    let input = scene_in(program, args.scene.as_deref())?;
    let (mut sim, _) = input.start(program, None)?;
    sim.set_threads(args.common.threads.pool());
    let options =
        ServerOptions::default().players(args.players).ticks(args.ticks).every_tick(args.every_tick);
    let mut server =
        Server::new(sim, options.max_players(args.max_players).max_spectators(args.max_spectators))?;
    let mut socket = listen(args)?;
    exit::catch_signals();
    // Scripts read the port from the first line.
    let _ = io::stderr().write_all(format!("listening {}\n", socket.address()).as_bytes());
    warn_of_scene(&input);

    if let Some(path) = &args.record {
        let kind = if args.rotate.is_some() { OutputKind::RotatedReplay } else { OutputKind::Replay };
        outputs::clear([(&**path, kind)], input.files().into_iter().chain(args.key.as_deref()))?;
        server.record(
            path,
            args.rotate.into_iter().fold(input.record_options(None), RecordOptions::rotate_every),
        )?;
    }
    let status = play(&mut server, &mut socket);
    let (last_tick, checksum) = (server.sim().tick(), json::hex(server.sim().checksum()));
    let status =
        status.max(server.finish().map_or_else(|error| Failure::from(error).report(), |()| Status::Fine));
    if args.common.json {
        say_json(&json!({ "last_tick": last_tick, "checksum": checksum, "ok": status == Status::Fine }))?;
    } else {
        say(format_args!("checksum  {checksum} at tick {last_tick}"))?;
    }
    Ok(status)
}

fn listen(args: &args::Serve) -> Result<ServerSocket, Failure> {
    let (socket, help) = match &args.key {
        Some(key) => {
            (ServerSocket::with_key(args.listen, args.public, &read_key(key)?), "give it with --public")
        }
        None => {
            (ServerSocket::loopback(args.listen), "make one with the `key` command, and give it with --key")
        }
    };
    socket.map_err(|error| match error {
        NetError::Invalid(reason) => Failure::unusable(format_args!("{reason}; {help}")),
        error => error.into(),
    })
}

fn play(server: &mut Server, socket: &mut ServerSocket) -> Status {
    let mut status = Status::Fine;
    while !server.is_over() {
        socket.wait(server);
        if exit::interrupted() && status != Status::Interrupted {
            remark("interrupted", format_args!("stopping at tick {}", server.sim().tick()));
            status = Status::Interrupted;
            server.end();
        }
        if let Err(error) = socket.update(server) {
            status = status.max(failure_in_play(error).report());
        }
        server.take_events();
        for notice in server.take_notices() {
            match notice {
                Notice::RecordingStopped(_) => remark("error", notice),
                _ => remark(&format!("tick {}", server.sim().tick()), notice),
            }
        }
    }
    status
}
