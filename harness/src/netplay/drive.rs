//! Driving a peer-to-peer session, around what GGRS gets wrong when a peer goes.
//!
//! GGRS 0.13 rolls back to the frame after a lost peer's last input, and asserts that this is in the past and within its
//! window. It is not in the past if that input was the present frame's, as on a fast link. It leaves the window if
//! another survivor had less of the lost peer's input than this one. Nothing gets a session past either. With
//! [`Session::socket`] both are foreseen, and the second is nearly always prevented; without it they can only be caught.
//! A peer that has nobody left to agree with then plays on without GGRS; one that has must start another session.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use ggrs::{
    DesyncDetection, GgrsError, InputStatus, P2PSession, SessionState, SpectatorSession, SyncTestSession,
};
use tickwork_sim::{PlayerId, PlayerInput};

use super::survivors::{Outlook, Survivors, lock};
use super::{Address, Config, NetInput, Result, Session, SessionError};

/// Frames between two that are skipped by a peer that is one frame ahead; one further ahead skips more often. Fewer: peers
/// overshoot, since GGRS's measure is half a second old.
const SKIP_PERIOD: i32 = 40;
/// The fewest frames between two that are skipped.
const SHORTEST_PERIOD: i32 = 4;

/// Any kind of GGRS session: peer-to-peer, spectator or sync test.
pub trait GgrsSession {
    #[doc(hidden)]
    fn players(&self) -> usize;

    /// The prediction window and the desync detection, if it guesses and has peers.
    #[doc(hidden)]
    fn guessing(&self) -> Option<(usize, DesyncDetection)> {
        None
    }
}

impl<A: Address> GgrsSession for P2PSession<Config<A>> {
    fn players(&self) -> usize {
        self.num_players()
    }

    fn guessing(&self) -> Option<(usize, DesyncDetection)> {
        Some((self.max_prediction(), self.desync_detection()))
    }
}

impl<A: Address> GgrsSession for SpectatorSession<Config<A>> {
    fn players(&self) -> usize {
        self.num_players()
    }
}

impl<A: Address> GgrsSession for SyncTestSession<Config<A>> {
    fn players(&self) -> usize {
        self.num_players()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Ggrs,
    Alone,
    Stranded,
}

#[derive(Debug, Default)]
pub(super) struct Drive {
    mode: Mode,
    /// Remote players who were connected at the last call.
    connected: usize,
    since_skip: i32,
    /// A `Mutex` of the [`Survivors`] of [`Session::socket`], whose type of address the session does not know.
    pub survivors: Option<Arc<dyn Any + Send + Sync>>,
}

impl Session {
    /// Checks that a GGRS session's settings suit the sim, and starts keeping the states that it compares.
    /// [`advance`](Self::advance) calls it; a loop of your own calls it once, before the first frame.
    pub fn fit(&mut self, ggrs: &impl GgrsSession) -> Result {
        let (theirs, ours) = (ggrs.players(), self.players.len());
        if theirs > ours {
            return Err(SessionError::Setup(format!(
                "GGRS has {theirs} players, and this session's limit is {ours}"
            )));
        }
        let Some((window, detection)) = ggrs.guessing() else { return Ok(()) };
        let delay = self.sim.content().settings().level_delay;
        if self.sim.levels().is_some() && window >= delay as usize {
            return Err(SessionError::Setup(format!(
                "the world's `level_delay` of {delay} must be more than GGRS's prediction window of {window}"
            )));
        }
        if let DesyncDetection::On { interval } = detection {
            self.audit.interval = interval.into();
        }
        Ok(())
    }

    /// Plays one frame of a peer-to-peer session, asking `local` for each local player's input. It returns false if GGRS
    /// is still connecting, or is waiting for a peer, or this peer is ahead and lets the others catch up. A press is
    /// kept for the next frame then.
    pub fn advance<A: Address>(
        &mut self,
        peers: &mut P2PSession<Config<A>>,
        mut local: impl FnMut(PlayerId) -> PlayerInput,
    ) -> Result<bool> {
        self.fit(peers)?;
        if self.drive.mode == Mode::Stranded {
            return Err(SessionError::Stranded);
        }
        let survivors = self.drive.survivors.clone().and_then(|it| it.downcast::<Mutex<Survivors<A>>>().ok());
        survivors.iter().for_each(|survivors| lock(survivors).observe(peers));
        peers.poll_remote_clients();
        if peers.current_state() != SessionState::Running {
            return Ok(false);
        }
        let mut handles = peers.local_player_handles();
        handles.sort_unstable();
        let watched = survivors.as_ref().filter(|_| self.drive.mode == Mode::Ggrs);
        if watched.is_some_and(|survivors| lock(survivors).agree(peers) == Outlook::Hopeless) {
            self.give_up(peers, &handles)?;
        }
        self.notice_departures(peers, &handles)?;
        if self.drive.mode == Mode::Ggrs && self.yields(peers) {
            for player in handles.iter().map(|&handle| self.players[handle]) {
                self.outboxes.entry(player).or_default().sample(local(player));
            }
            return Ok(false);
        }
        let offers = handles
            .iter()
            .map(|&handle| (handle, self.input(self.players[handle], local(self.players[handle]))));
        let (offers, before): (Vec<_>, _) = (offers.collect(), self.frame);
        if self.drive.mode == Mode::Ggrs {
            offers.iter().try_for_each(|&(handle, input)| peers.add_local_input(handle, input))?;
            match catch_unwind(AssertUnwindSafe(|| peers.advance_frame())) {
                Ok(requests) => {
                    self.serve(requests?)?;
                    survivors.iter().for_each(|it| lock(it).advanced(peers, self.frame > before));
                    return self.confirm(peers.confirmed_frame()).map(|()| self.frame > before);
                }
                Err(_) => self.give_up(peers, &handles)?,
            }
        }
        let mut inputs = vec![(NetInput::default(), InputStatus::Disconnected); peers.num_players()];
        offers.into_iter().for_each(|(handle, input)| inputs[handle] = (input, InputStatus::Confirmed));
        self.step(&inputs);
        self.confirm_until(self.frame).map(|()| true)
    }

    /// Leaves GGRS for good.
    fn give_up<A: Address>(&mut self, peers: &P2PSession<Config<A>>, local: &[usize]) -> Result {
        if connected(peers) == 0 {
            return self.go_alone(local);
        }
        self.drive.mode = Mode::Stranded;
        Err(SessionError::Stranded)
    }

    fn notice_departures<A: Address>(&mut self, peers: &P2PSession<Config<A>>, local: &[usize]) -> Result {
        let now = connected(peers);
        if std::mem::replace(&mut self.drive.connected, now) <= now || self.drive.mode != Mode::Ggrs {
            return Ok(());
        }
        if peers.in_lockstep_mode() {
            self.audit.insist();
        } else if now == 0 && self.confirmed == self.frame && peers.num_spectators() == 0 {
            // Nothing was guessed, so GGRS may be about to roll back to the present.
            self.go_alone(local)?;
        }
        Ok(())
    }

    /// Whether to skip a frame, because this peer is ahead of another.
    fn yields<A: Address>(&mut self, peers: &P2PSession<Config<A>>) -> bool {
        // GGRS has figures only after a second, and its measure means nothing until the peers have swapped some.
        let is_measured =
            || peers.remote_player_handles().into_iter().any(|it| peers.network_stats(it).is_ok());
        let ahead = peers.frames_ahead();
        let yields = ahead > 0
            && self.drive.since_skip >= SHORTEST_PERIOD.max(SKIP_PERIOD / ahead)
            && !peers.in_lockstep_mode()
            && is_measured();
        self.drive.since_skip = if yields { 0 } else { self.drive.since_skip.saturating_add(1) };
        yields
    }

    /// Plays the frames that are not confirmed again, without the remote players.
    fn go_alone(&mut self, local: &[usize]) -> Result {
        let local: Vec<_> = local.iter().map(|&handle| self.players[handle]).collect();
        let (guesses, confirmed) = (self.guesses.split_off(0), self.confirmed_sim()?);
        self.sim.restore(&confirmed.save())?;
        (self.drive.mode, self.frame, self.failure) = (Mode::Alone, self.confirmed, None);
        for (mut frame, _) in guesses {
            let remote =
                (0..).map(PlayerId).zip(&mut frame.players).filter(|(player, _)| !local.contains(player));
            remote.for_each(|(_, input)| *input = PlayerInput::default());
            frame.commands.retain(|command| command.player.is_some_and(|player| local.contains(&player)));
            self.play(frame, Vec::new());
        }
        Ok(())
    }
}

/// Whether GGRS has not disconnected a remote player. Its events would say, but they are the host's to take.
pub(super) fn is_connected<A: Address>(peers: &P2PSession<Config<A>>, handle: usize) -> bool {
    !matches!(peers.network_stats(handle), Err(GgrsError::NotSynchronized))
}

fn connected<A: Address>(peers: &P2PSession<Config<A>>) -> usize {
    peers.remote_player_handles().into_iter().filter(|&handle| is_connected(peers, handle)).count()
}
