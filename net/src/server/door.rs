//! Letting clients in, and sending states: to those who join, and to those whose checksum differs.

use std::sync::Arc;
use std::time::Duration;

use tickwork_sim::{PlayerId, Sim};

use super::connection::{Closing, Member, Phase};
use super::seats::{Choice, Holder, choose};
use super::{Notice, Server};
use crate::error::Result;
use crate::message::{Hello, Message, Welcome, pack_state};
use crate::{Access, ClientId};

/// The silence after which a stranger's player may go to another. Shorter: a hitch costs a player their place.
/// Longer: a client that was killed and started again waits longer at the door.
const PRESUMED_GONE: Duration = Duration::from_millis(1500);
/// The least time between two packings of a state, and the bytes a second of state that are packed at most. A packing
/// holds the tick up, so those who come meanwhile share the next.
const PACKING_PAUSE: Duration = Duration::from_millis(100);
const PACKING_RATE: f64 = 4e6;
/// The least time between two corrections of one client.
const CORRECTION_PAUSE: Duration = Duration::from_secs(1);
/// Past ticks that are played again beside each tick of the match.
const REPLAY_STEPS: usize = 2;

/// A correction that is being prepared.
pub(super) struct Correction {
    client: ClientId,
    tick: u64,
    /// On its way to that tick; `None` if the present must do.
    sim: Option<Sim>,
}

impl Server {
    pub(super) fn answer_door(&mut self) {
        if self.now < self.next_packing {
            return;
        }
        let at_door = self.connections.iter().filter_map(|(id, connection)| match &connection.phase {
            Phase::AtDoor(hello) => Some((connection.since, *id, connection.access, hello.clone())),
            _ => None,
        });
        let mut at_door: Vec<_> = at_door.collect();
        at_door.sort_by_key(|&(since, id, ..)| (since, id));
        let mut state = None;
        for (since, id, access, hello) in at_door {
            let player = match self.place(since, access, &hello) {
                Choice::Wait => continue,
                Choice::Watch => None,
                Choice::Take(player) => Some(player),
                Choice::Refuse(reason) => {
                    self.close(id, Closing::Dropped(reason));
                    continue;
                }
            };
            match state.get_or_insert_with(|| self.pack(None)) {
                Ok(state) => self.welcome(id, player, &hello, Arc::clone(state)),
                Err(error) => self.close(id, Closing::Dropped(error.to_string())),
            }
        }
    }

    fn place(&self, since: Duration, access: Access, hello: &Hello) -> Choice {
        if let Some(reason) = self.objection(access, hello) {
            return Choice::Refuse(reason);
        }
        let holder = |id| match self.connections[&id].heard_at {
            heard if heard > since + PACKING_PAUSE => Holder::There,
            heard if self.now - heard > PRESUMED_GONE => Holder::Gone,
            _ => Holder::Unknown,
        };
        let (watching, room) =
            (self.members().filter(|it| it.player.is_none()).count(), self.options.max_spectators);
        match choose(&self.game.seats, access, hello.client, hello.role, holder) {
            Choice::Watch if watching >= room => {
                Choice::Refuse(format!("the match has room for {room} spectators, and no more"))
            }
            choice => choice,
        }
    }

    /// The reasons are worded for the client: "here" is its side.
    fn objection(&self, access: Access, hello: &Hello) -> Option<String> {
        let (theirs, mut ours) = (&hello.build.fingerprint, self.build.fingerprint.clone());
        // A server that began on a later level does not know the first. The client checks that level as it loads it.
        if self.began_on_later_level || theirs.content == self.game.sim.content().hash() {
            ours.content = theirs.content;
        }
        let reason = if let Err(mismatch) = theirs.check(&ours) {
            return Some(mismatch.to_string());
        } else if hello.build.types != self.build.types {
            "it is another build of the game: its components, resources, events or commands differ"
        } else if access.user.is_some_and(|user| self.kicked.contains(&user)) {
            "its user was put out of this match"
        } else if ![0, self.match_id].contains(&hello.returning_to) {
            "the match that it was in is gone, and another has begun"
        } else if self.ended_at.is_some() {
            "the match is over"
        } else {
            return None;
        };
        Some(reason.to_owned())
    }

    fn welcome(&mut self, id: ClientId, player: Option<PlayerId>, hello: &Hello, state: Arc<[u8]>) {
        let Some(user) = self.connections.get(&id).map(|connection| connection.access.user) else { return };
        let mut commands_played = 0;
        if let Some(player) = player {
            let seat = &mut self.game.seats[usize::from(player.0)];
            let replaced = seat.holder;
            seat.take(id, user, hello.client);
            commands_played = seat.commands_played;
            if let Some(replaced) = replaced {
                self.close(
                    replaced,
                    Closing::Dropped(format!("another connection is now player {}", player.0)),
                );
            }
        }
        let (match_id, origin, last_tick, offset) =
            (self.match_id, self.origin, self.last_tick, self.game.log.end());
        let welcome = Welcome { match_id, player, origin, last_tick, offset, commands_played };
        self.game.packer.restart();
        let mut member = Member::new(player, &self.game.sim, &self.game.log, self.now);
        member.reliable.send(&Message::Welcome(welcome), Some(state));
        self.connections.entry(id).and_modify(|connection| connection.phase = Phase::In(member.into()));
        self.notify(Notice::Joined { client: id, user, player });
    }

    /// Packs a past state, or the present one.
    fn pack(&mut self, past: Option<&Sim>) -> Result<Arc<[u8]>> {
        self.next_packing = self.now + PACKING_PAUSE;
        let (state, size) = pack_state(past.unwrap_or(&self.game.sim))?;
        self.next_packing = self.now + PACKING_PAUSE.max(Duration::from_secs_f64(size as f64 / PACKING_RATE));
        Ok(state)
    }

    /// Does a tick's share of the work on one client's correction.
    pub(super) fn correct(&mut self) {
        let Some(mut correction) = self.correction.take().or_else(|| self.next_correction()) else { return };
        for _ in 0..REPLAY_STEPS {
            correction.sim.take_if(|sim| sim.tick() < correction.tick && !self.game.past.step(sim));
        }
        if self.now < self.next_packing
            || correction.sim.as_ref().is_some_and(|sim| sim.tick() < correction.tick)
        {
            self.correction = Some(correction);
            return;
        }
        let Correction { client, tick, sim } = correction;
        let (state, state_tick) = (self.pack(sim.as_ref()), sim.as_ref().unwrap_or(&self.game.sim).tick());
        let Some(member) = self.connections.get_mut(&client).and_then(|it| it.member_mut()) else { return };
        match state {
            Ok(state) => {
                member.reliable.send(&Message::Correction, Some(state));
                (member.desync, member.state_tick, member.corrected_at) = (None, state_tick, Some(self.now));
                let player = member.player;
                self.notify(Notice::Desync { client, player, tick });
            }
            Err(error) => self.close(client, Closing::Dropped(error.to_string())),
        }
    }

    /// For the client that was corrected longest ago.
    fn next_correction(&self) -> Option<Correction> {
        let asking = self.connections.iter().filter_map(|(id, connection)| {
            let member = connection.member().filter(|member| !member.reliable.is_sending())?;
            let rested = member.corrected_at.is_none_or(|then| self.now - then >= CORRECTION_PAUSE);
            Some((member.corrected_at, *id, member.desync.filter(|_| rested)?))
        });
        let (corrected_at, client, tick) = asking.min()?;
        // After the end there is no time to go wrong again and again.
        let hurried = self.ended_at.is_some() && corrected_at >= self.ended_at;
        let sim = (!hurried).then(|| self.game.past.before(tick, &self.game.sim)).flatten();
        Some(Correction { client, tick, sim })
    }
}
