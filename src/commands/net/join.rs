//! `join`: a client with no window.

use std::net::SocketAddr;

use serde_json::json;

use super::secrets::read_ticket;
use super::{args, failure_in_play, scene_in, warn_of_scene};
use crate::commands::console::{counted, remark, say, say_json};
use crate::commands::exit::{self, Failure, Outcome, Status};
use crate::commands::input::Input;
use crate::commands::{Program, json};
use crate::content::InputScript;
use crate::net::{Client, ClientOptions, ClientSocket, Confirmed, NetError, limits};
use crate::{InputFrame, PlayerId, PlayerInput, Threads};

pub(in crate::commands) fn join(program: &Program, args: &args::Join) -> Outcome {
    let input = scene_in(program, args.scene.as_deref())?;
    let options = ClientOptions::default().role(args.entry.part.role()).ticks(args.ticks);
    let mut client = client_of(program, &input, options, args.common.threads.pool())?;
    let script =
        args.inputs.as_ref().map(|path| InputScript::open(path, client.sim().input_names())).transpose()?;
    let mut socket = socket_to(args.server, &args.entry)?;
    exit::catch_signals();

    let (mut part, mut status) = (Part { script, ..Part::default() }, Status::Fine);
    while !client.is_over() {
        socket.wait();
        if exit::interrupted() {
            status = Status::Interrupted;
            client.leave();
        }
        let fed = part.feed(&mut client).inspect_err(|_| client.leave());
        match socket.update(&mut client, |tick, _| part.input(tick)).and(fed) {
            Err(error) if client.first_tick().is_none() => return Err(error.into()),
            Err(error) => status = status.max(failure_in_play(error).report()),
            Ok(()) => {}
        }
        client.take_events();
        client.take_desyncs().into_iter().for_each(|desync| remark("warning", desync));
    }
    client.confirmed().map_or(Ok(()), |last| report(&client, last, args.common.json, status))?;
    Ok(status)
}

pub(in crate::commands) fn client_of(
    program: &Program,
    input: &Input,
    options: ClientOptions,
    threads: Threads,
) -> Result<Client, Failure> {
    warn_of_scene(input);
    let (mut sim, _) = input.start(program, None)?;
    sim.set_threads(threads);
    Ok(Client::new(sim, options))
}

pub(in crate::commands) fn socket_to(
    server: SocketAddr,
    entry: &args::Entry,
) -> Result<ClientSocket, Failure> {
    Ok(match &entry.ticket {
        Some(path) => ClientSocket::with_ticket(server, read_ticket(path)?)?,
        None => ClientSocket::loopback(server)?,
    })
}

/// One player's part of a script.
#[derive(Default)]
struct Part {
    script: Option<InputScript>,
    /// Once the client is in.
    player: Option<PlayerId>,
    /// The first tick whose commands have not been queued.
    queued: u64,
    frame: InputFrame,
}

impl Part {
    /// Queues the player's commands, as far ahead as the client can get in one update.
    fn feed(&mut self, client: &mut Client) -> Result<(), NetError> {
        let (Some(script), Some(player)) = (&self.script, client.player()) else { return Ok(()) };
        if self.player.replace(player).is_none() {
            self.queued = client.sim().tick();
            if !script.has_input_of(player) {
                remark(
                    "warning",
                    format_args!("the script has no [[input]] of player {}, who stands still", player.0),
                );
            }
        }
        let ahead = 2 * limits::PREDICTION.as_secs() * u64::from(client.sim().content().settings().tick_rate);
        while self.queued < client.sim().tick().saturating_add(ahead) {
            script.frame(self.queued, &mut self.frame);
            let mut own = self.frame.commands.iter().filter(|command| command.player == Some(player));
            own.try_for_each(|command| client.send_at(self.queued, command))?;
            self.queued += 1;
        }
        Ok(())
    }

    fn input(&mut self, tick: u64) -> PlayerInput {
        match (&self.script, self.player) {
            (Some(script), Some(player)) if script.has_input_of(player) => {
                script.frame(tick, &mut self.frame);
                self.frame.player(player)
            }
            _ => PlayerInput::idle(),
        }
    }
}

fn report(client: &Client, last: Confirmed, as_json: bool, status: Status) -> Result<(), Failure> {
    let (player, stats) = (client.player().map(|player| player.0), client.stats());
    let (first_tick, checksum) = (client.first_tick().unwrap_or(last.tick), json::hex(last.checksum));
    if as_json {
        return say_json(&json!({
            "player": player,
            "first_tick": first_tick,
            "last_tick": last.tick,
            "checksum": checksum,
            "rollbacks": stats.rollbacks,
            "desyncs": stats.desyncs,
            "reconnections": stats.reconnections,
            "round_trip_seconds": stats.round_trip.as_secs_f64(),
            "ok": status == Status::Fine,
        }));
    }
    let part = player.map_or("watched  ".to_owned(), |player| format!("played    as player {player}"));
    let (rollbacks, desyncs) = (counted(stats.rollbacks, "rollback"), counted(stats.desyncs, "desync"));
    say(format_args!("{part} from tick {first_tick}, with {rollbacks} and {desyncs}"))?;
    say(format_args!("checksum  {checksum} at tick {}", last.tick))
}
