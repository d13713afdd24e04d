//! Rollback play over [GGRS](ggrs), which owns the network protocol. A [`Session`] serves its requests.
//!
//! GGRS counts frames from 0, wherever the sim started: frame *f* is the sim's starting tick plus *f*. Its player
//! handles are the sim's [`PlayerId`]s, unless [`Session::with_players`] says otherwise, and a disconnected player is one who is not there.

mod audit;
mod drive;
mod input;
mod outbox;
mod survivors;
mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

pub use ggrs;
use ggrs::{Frame, GameStateCell, GgrsError, GgrsRequest, InputStatus};
use tickwork_sim::{
    Command, ErrorKind, Event, EventLedger, EventStatus, InputFrame, PlayerId, PlayerInput, SavedState, Sim,
    limits,
};

use self::audit::{Audit, EVIDENCE_KEPT, Shelf};
use self::drive::Drive;
pub use self::drive::GgrsSession;
use self::input::{COMMAND_BYTES, Report};
pub use self::input::{NetInput, Predictor};
use self::outbox::Outbox;
pub use self::wire::Udp;
use crate::record::write_state;
use crate::{FileError, OutputFile, RecordOptions, Recorder};

/// Frames between the states that [`Session::confirmed_sim`] plays on from.
const CHECKPOINT_EVERY: u64 = 64;
/// Enough to reach back past GGRS's longest prediction, of 128 frames.
const CHECKPOINTS: usize = 4;

/// The GGRS configuration of a Tickwork game, whose peers have addresses of type `A`.
#[derive(Debug)]
pub struct Config<A = std::net::SocketAddr>(PhantomData<fn() -> A>);

/// What peers are told apart by: anything that GGRS can keep in a map.
pub trait Address: Clone + Eq + std::hash::Hash + std::fmt::Debug + Send + Sync + 'static {}

impl<A: Clone + Eq + std::hash::Hash + std::fmt::Debug + Send + Sync + 'static> Address for A {}

impl<A: Address> ggrs::Config for Config<A> {
    type Input = NetInput;
    type InputPredictor = Predictor;
    type State = Stored;
    type Address = A;
}

/// What GGRS holds of a frame.
#[derive(Clone, Debug)]
pub struct Stored {
    state: Option<Arc<SavedState>>,
    batches: Batches,
}

/// By handle: the last batch of commands that was taken.
type Batches = [u8; limits::PLAYERS];

/// Why a session cannot go on, or could not do what it was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SessionError {
    /// A confirmed tick failed, as it does on every peer; or a command was refused.
    #[error(transparent)]
    Sim(#[from] tickwork_sim::Error),
    /// GGRS refused.
    #[error(transparent)]
    Ggrs(#[from] GgrsError),
    /// A recording or a save could not be written. The match can go on.
    #[error(transparent)]
    File(#[from] FileError),
    /// The session and GGRS are set up in ways that don't fit.
    #[error("{0}")]
    Setup(String),
    /// [`Session::write_desync`] was asked for a frame whose state was not kept. The match can go on.
    #[error("frame {0} is not among the last {EVIDENCE_KEPT} that were compared")]
    NotKept(Frame),
    /// A peer's checksum differs, in a session that GGRS does not compare: one in lockstep, or with sparse saving.
    /// Give `frame` to [`Session::write_desync`]. It is returned once, and the match can go on.
    #[error("the state at frame {frame} differs from player {}'s", player.0)]
    #[non_exhaustive]
    Desync {
        /// The first that was found to differ.
        frame: Frame,
        /// Whose peer has another.
        player: PlayerId,
    },
    /// A peer has gone, and this one cannot agree with the other survivors on when. To them, this peer goes too.
    #[error(
        "a peer has gone, and GGRS cannot go on: start a new session from one survivor's confirmed state"
    )]
    Stranded,
}

type Result<T = ()> = std::result::Result<T, SessionError>;

/// A sim that GGRS drives: it saves, loads and advances on request, reports each event once, records the
/// confirmed inputs, and keeps what explains a desync.
pub struct Session {
    sim: Sim,
    first_tick: u64,
    /// GGRS's present frame. After a failed step it runs ahead of the sim.
    frame: u64,
    /// The inputs of frames before this one are final.
    confirmed: u64,
    /// The furthest that `frame` has been, and the last that GGRS saved.
    furthest: u64,
    saved: Option<u64>,
    /// By handle.
    players: Vec<PlayerId>,
    /// The inputs of `confirmed..frame`, as they were last simulated, and the checksums that came with them.
    guesses: VecDeque<(InputFrame, Vec<(PlayerId, Report)>)>,
    checkpoints: Shelf,
    /// The confirmed inputs since the last confirmed checkpoint.
    since_checkpoint: Vec<InputFrame>,
    /// The first frame whose step failed. That may be the fault of a wrong guess, so it waits to be confirmed.
    failure: Option<(u64, tickwork_sim::Error)>,
    ledger: EventLedger,
    batches: Batches,
    outboxes: BTreeMap<PlayerId, Outbox>,
    /// The recorder, and a second sim that steps only confirmed inputs for it.
    recording: Option<(Recorder<OutputFile>, Sim)>,
    audit: Audit,
    drive: Drive,
}

impl Session {
    /// Starts from the sim's present state, of any tick. Every peer must start from the same one.
    pub fn new(sim: Sim) -> Self {
        let mut checkpoints = Shelf::new(CHECKPOINTS);
        checkpoints.keep(0, &sim);
        Self {
            first_tick: sim.tick(),
            sim,
            frame: 0,
            confirmed: 0,
            furthest: 0,
            saved: None,
            players: (0..limits::PLAYERS as u8).map(PlayerId).collect(),
            guesses: VecDeque::new(),
            checkpoints,
            since_checkpoint: Vec::new(),
            failure: None,
            ledger: EventLedger::default(),
            batches: [0; limits::PLAYERS],
            outboxes: BTreeMap::new(),
            recording: None,
            audit: Audit::new(),
            drive: Drive::default(),
        }
    }

    /// [`new`](Self::new), where GGRS's handles 0, 1 and so on are these players. GGRS leaves no handle out, so this is
    /// how players 0 and 2 go on without player 1, who then leaves.
    pub fn with_players(sim: Sim, players: &[PlayerId]) -> Result<Self> {
        let is_bad = |(at, player): &(usize, &PlayerId)| {
            usize::from(player.0) >= limits::PLAYERS || players[..*at].contains(player)
        };
        match players.iter().enumerate().find(is_bad) {
            Some((_, player)) => Err(SessionError::Setup(format!(
                "player {} is named twice, or is past the limit of {} players",
                player.0,
                limits::PLAYERS
            ))),
            None => Ok(Self { players: players.to_vec(), ..Self::new(sim) }),
        }
    }

    /// Records the confirmed inputs to a replay, at the cost of one more step a tick. Call it before the first frame.
    pub fn record(&mut self, path: impl AsRef<Path>, options: RecordOptions) -> Result {
        if self.frame != 0 {
            return Err(SessionError::Setup(
                "a session can start recording only before its first frame".to_owned(),
            ));
        }
        self.recording = Some((Recorder::create(path, &self.sim, options)?, self.sim.fork()));
        Ok(())
    }

    /// The present, as far as it is known: it may rest on guesses.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The last tick that no rollback can change.
    pub fn confirmed_tick(&self) -> u64 {
        self.first_tick + self.confirmed
    }

    /// A sim at that tick, which rests on no guess: what a new session starts from.
    pub fn confirmed_sim(&self) -> Result<Sim> {
        let checkpoint = self.checkpoints.get(self.confirmed - self.since_checkpoint.len() as u64);
        let unconfirmed =
            || SessionError::Setup("a loop of your own must call `confirm` on every frame".to_owned());
        let mut sim = self.sim.fork();
        sim.restore(checkpoint.ok_or_else(unconfirmed)?)?;
        self.since_checkpoint.iter().try_for_each(|input| sim.step(input))?;
        Ok(sim)
    }

    /// Queues a local player's command for the coming frame, or a later one if that is full. Packed, it may
    /// take up to 64 bytes.
    pub fn send(&mut self, player: PlayerId, command: &Command) -> Result {
        let packed = self.sim.pack_command(command)?;
        if packed.len() > COMMAND_BYTES {
            let (name, length) = (&command.name, packed.len());
            let cause =
                format!("the command {name:?} takes {length} bytes, and the limit is {COMMAND_BYTES}");
            return Err(SessionError::Sim(ErrorKind::BadInput(cause).into()));
        }
        self.outboxes.entry(player).or_default().push(packed);
        Ok(())
    }

    /// What to give GGRS as a local player's input for the coming frame, with their queued commands.
    /// [`advance`](Self::advance) calls it; a sync test or a loop of your own calls it itself.
    pub fn input(&mut self, player: PlayerId, input: PlayerInput) -> NetInput {
        self.outboxes
            .entry(player)
            .or_default()
            .offer(self.frame, input, || self.audit.report(self.confirmed))
    }

    /// Serves the requests of any kind of GGRS session.
    pub fn serve<A: Address>(&mut self, requests: Vec<GgrsRequest<Config<A>>>) -> Result {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => self.save(&cell, frame),
                GgrsRequest::LoadGameState { cell, frame } => self.load(&cell, frame)?,
                GgrsRequest::AdvanceFrame { inputs } => self.step(&inputs),
            }
        }
        Ok(())
    }

    fn save(&mut self, cell: &GameStateCell<Stored>, frame: Frame) {
        self.saved = Some(self.frame);
        self.audit.saved(self.frame, &self.sim);
        let older = cell.data().and_then(|mut stored| stored.as_mut_dangerous().state.take());
        let reused = older.and_then(|mut state| {
            self.sim.save_into(Arc::get_mut(&mut state)?);
            Some(state)
        });
        let state = reused.unwrap_or_else(|| Arc::new(self.sim.save()));
        cell.save(
            frame,
            Some(Stored { state: Some(state), batches: self.batches }),
            Some(self.sim.checksum().into()),
        );
    }

    fn load(&mut self, cell: &GameStateCell<Stored>, frame: Frame) -> Result {
        let state = cell.data().and_then(|stored| Some((stored.state.clone()?, stored.batches)));
        let (Some((state, batches)), Ok(frame)) = (state, u64::try_from(frame)) else {
            return Err(SessionError::Setup(format!(
                "GGRS asked for frame {frame}, which this session did not save"
            )));
        };
        self.sim.restore(&state)?;
        self.failure.take_if(|(failed, _)| *failed >= frame);
        // Sparse saving goes back past what is confirmed, and plays the same inputs again.
        self.guesses.truncate(frame.saturating_sub(self.confirmed) as usize);
        (self.frame, self.batches) = (frame, batches);
        Ok(())
    }

    fn step(&mut self, inputs: &[(NetInput, InputStatus)]) {
        let is_new = self.frame == self.furthest;
        self.furthest += u64::from(is_new);
        self.audit.saves_are_missing |= is_new && self.saved != Some(self.frame);
        let (mut frame, mut reports) = (InputFrame::default(), Vec::new());
        for ((&player, (input, status)), taken) in self.players.iter().zip(inputs).zip(&mut self.batches) {
            if *status == InputStatus::Disconnected {
                continue;
            }
            // Until their first input, a player goes on as in the state that the session began with.
            frame.set(player, input.player_input().unwrap_or_else(|| self.sim.world().input(player)));
            reports.extend((input.report.frame != 0).then_some((player, input.report)));
            // Bytes that hold no valid command are dropped, and by every peer alike.
            let mut bytes = input.take_commands(taken);
            while let Some((command, rest)) = self.sim.unpack_command(bytes) {
                frame.commands.push(command.player(player));
                if self.sim.check_input(&frame).is_err() {
                    frame.commands.pop();
                }
                bytes = rest;
            }
            if let Some(outbox) = self.outboxes.get_mut(&player).filter(|_| is_new) {
                outbox.played(input, *taken);
            }
        }
        self.play(frame, reports);
    }

    fn play(&mut self, frame: InputFrame, reports: Vec<(PlayerId, Report)>) {
        if self.failure.is_none() {
            match self.sim.step(&frame) {
                Ok(()) => self.ledger.record(self.sim.tick(), self.sim.events()),
                Err(error) => self.failure = Some((self.frame, error)),
            }
        }
        if self.frame >= self.confirmed {
            self.guesses.push_back((frame, reports));
        }
        self.frame += 1;
        self.audit.stepped(self.frame, &self.sim);
        if self.frame.is_multiple_of(CHECKPOINT_EVERY) {
            self.checkpoints.keep(self.frame, &self.sim);
        }
    }

    /// Says that the inputs up to and including GGRS's `frame` are final, once its requests are served. For a
    /// spectator, every frame is. It fails if one of those ticks did, after recording the input that caused it.
    pub fn confirm(&mut self, frame: Frame) -> Result {
        self.confirm_until(u64::try_from(i64::from(frame) + 1).unwrap_or(0).min(self.frame))
    }

    fn confirm_until(&mut self, end: u64) -> Result {
        while self.confirmed < end {
            let (input, reports) =
                self.guesses.pop_front().expect("every frame since the confirmed one has its input");
            let failed = self.failure.as_ref().is_some_and(|(failed, _)| *failed < self.confirmed);
            if let (Some((recorder, shadow)), false) = (&mut self.recording, failed) {
                // An error here is the one in `failure`, and the recorder has written it down.
                let _ = recorder.step(shadow, &input);
            }
            reports.into_iter().for_each(|(player, report)| self.audit.compare(player, report));
            self.confirmed += 1;
            self.since_checkpoint.push(input);
            if self.confirmed.is_multiple_of(CHECKPOINT_EVERY) {
                self.since_checkpoint.clear();
            }
        }
        self.ledger.confirm(self.confirmed_tick());
        match &self.failure {
            Some((failed, error)) if *failed < self.confirmed => Err(error.clone().into()),
            _ => self.audit.take_desync().map_or(Ok(()), |(frame, player)| {
                Err(SessionError::Desync { frame: frame as Frame, player })
            }),
        }
    }

    /// The events that have become new, confirmed or cancelled since the last call.
    pub fn take_events(&mut self) -> Vec<(EventStatus, Event)> {
        self.ledger.drain()
    }

    /// Writes this peer's state at the frame of a `GgrsEvent::DesyncDetected` or a [`SessionError::Desync`] as a save. `tickwork diff` of two
    /// peers' files names the objects and fields that differ.
    pub fn write_desync(&self, frame: Frame, path: impl AsRef<Path>) -> Result {
        let state = u64::try_from(frame).ok().and_then(|frame| self.audit.evidence(frame));
        let state = state.ok_or(SessionError::NotKept(frame))?;
        let mut then = self.sim.fork();
        then.restore(state)?;
        Ok(write_state(path.as_ref(), &then, RecordOptions::default())?)
    }

    /// The error that stopped the recording, such as a full disk, once. The match goes on without it.
    pub fn take_recording_error(&mut self) -> Option<FileError> {
        self.recording.as_mut()?.0.take_error()
    }

    /// Ends the recording at the last confirmed tick.
    pub fn finish(self) -> Result {
        self.recording.map_or(Ok(()), |(recorder, shadow)| Ok(recorder.finish(&shadow).map(drop)?))
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Session(frame {}, {} confirmed)", self.frame, self.confirmed)
    }
}
