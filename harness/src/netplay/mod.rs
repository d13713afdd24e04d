//! Rollback play over [GGRS](ggrs), which owns the network protocol. A [`Session`] serves its requests.
//!
//! GGRS counts frames from 0, wherever the sim started: frame *f* is the sim's starting tick plus *f*. Its player
//! handles are the sim's [`PlayerId`]s, and a disconnected player is one who is not there.

mod input;
mod outbox;

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

pub use ggrs;
use ggrs::{
    DesyncDetection, Frame, GameStateCell, GgrsError, GgrsRequest, InputStatus, P2PSession, SessionState,
};
use tickwork_sim::{
    Command, ErrorKind, Event, EventLedger, EventStatus, InputFrame, PlayerId, PlayerInput, SavedState, Sim,
    limits,
};

use self::input::COMMAND_BYTES;
pub use self::input::{NetInput, Predictor};
use self::outbox::Outbox;
use crate::record::write_state;
use crate::{FileError, OutputFile, RecordOptions, Recorder};

/// How many of the states that GGRS compares are kept, as it keeps the checksums of as many.
const EVIDENCE_KEPT: usize = 32;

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

/// By player: the last batch of commands that was taken.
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
    #[error("frame {0} is not among the last {EVIDENCE_KEPT} that GGRS compared")]
    NotKept(Frame),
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
    /// The inputs of `confirmed..frame`, as they were last simulated.
    guesses: VecDeque<InputFrame>,
    /// The first frame whose step failed. That may be the fault of a wrong guess, so it waits to be confirmed.
    failure: Option<(u64, tickwork_sim::Error)>,
    ledger: EventLedger,
    batches: Batches,
    outboxes: BTreeMap<PlayerId, Outbox>,
    /// The recorder, and a second sim that steps only confirmed inputs for it.
    recording: Option<(Recorder<OutputFile>, Sim)>,
    /// Every this many frames a state is kept as `evidence`; 0 for never.
    evidence_interval: u64,
    evidence: BTreeMap<u64, SavedState>,
}

impl Session {
    /// Starts from the sim's present state, of any tick. Every peer must start from the same one.
    pub fn new(sim: Sim) -> Self {
        Self {
            first_tick: sim.tick(),
            sim,
            frame: 0,
            confirmed: 0,
            guesses: VecDeque::new(),
            failure: None,
            ledger: EventLedger::default(),
            batches: [0; limits::PLAYERS],
            outboxes: BTreeMap::new(),
            recording: None,
            evidence_interval: 0,
            evidence: BTreeMap::new(),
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

    /// Plays one frame of a peer-to-peer session, asking `local` for each local player's input. It returns false
    /// if GGRS is still connecting, or is waiting for a peer.
    pub fn advance<A: Address>(
        &mut self,
        peers: &mut P2PSession<Config<A>>,
        mut local: impl FnMut(PlayerId) -> PlayerInput,
    ) -> Result<bool> {
        self.fit(peers)?;
        if peers.current_state() != SessionState::Running {
            peers.poll_remote_clients();
            return Ok(false);
        }
        for handle in peers.local_player_handles() {
            let player = PlayerId(handle as u8);
            peers.add_local_input(handle, self.input(player, local(player)))?;
        }
        let before = self.frame;
        self.serve(peers.advance_frame()?)?;
        self.confirm(peers.confirmed_frame())?;
        Ok(self.frame > before)
    }

    /// Checks that GGRS's settings suit the sim, and starts keeping the states that it compares.
    /// [`advance`](Self::advance) calls it; a loop of your own calls it once, before the first frame.
    pub fn fit<A: Address>(&mut self, peers: &P2PSession<Config<A>>) -> Result {
        let (window, delay) = (peers.max_prediction(), self.sim.content().settings().level_delay);
        if peers.num_players() > limits::PLAYERS {
            return Err(SessionError::Setup(format!("the limit is {} players", limits::PLAYERS)));
        }
        if self.sim.levels().is_some() && window >= delay as usize {
            return Err(SessionError::Setup(format!(
                "the world's `level_delay` of {delay} must be more than GGRS's prediction window of {window}"
            )));
        }
        if let DesyncDetection::On { interval } = peers.desync_detection() {
            self.evidence_interval = interval.into();
        }
        Ok(())
    }

    /// What to give GGRS as a local player's input for the coming frame, with their queued commands.
    /// [`advance`](Self::advance) calls it; a sync test or a loop of your own calls it itself.
    pub fn input(&mut self, player: PlayerId, input: PlayerInput) -> NetInput {
        let (batch, commands) = self.outboxes.entry(player).or_default().for_frame(self.frame);
        NetInput::new(input, batch, commands)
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

    fn save(&self, cell: &GameStateCell<Stored>, frame: Frame) {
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
        let mut frame = InputFrame::default();
        for ((player, (input, status)), batch) in (0..).map(PlayerId).zip(inputs).zip(&mut self.batches) {
            if *status == InputStatus::Disconnected {
                continue;
            }
            frame.set(player, input.player_input());
            // Bytes that hold no valid command are dropped, and by every peer alike.
            let mut bytes =
                if std::mem::replace(batch, input.batch) == input.batch { &[] } else { input.commands() };
            while let Some((command, rest)) = self.sim.unpack_command(bytes) {
                frame.commands.push(command.player(player));
                bytes = rest;
            }
        }
        if self.failure.is_none() {
            match self.sim.step(&frame) {
                Ok(()) => self.ledger.record(self.sim.tick(), self.sim.events()),
                Err(error) => self.failure = Some((self.frame, error)),
            }
        }
        if self.frame >= self.confirmed {
            self.guesses.push_back(frame);
        }
        self.frame += 1;
        if self.evidence_interval != 0 && self.frame.is_multiple_of(self.evidence_interval) {
            self.keep_evidence();
        }
    }

    fn keep_evidence(&mut self) {
        let full = self.evidence.len() >= EVIDENCE_KEPT;
        let older = self
            .evidence
            .remove(&self.frame)
            .or_else(|| full.then(|| self.evidence.pop_first()).flatten().map(|it| it.1));
        let reused = older.map(|mut state| {
            self.sim.save_into(&mut state);
            state
        });
        self.evidence.insert(self.frame, reused.unwrap_or_else(|| self.sim.save()));
    }

    /// Says that the inputs up to and including GGRS's `frame` are final, once its requests are served. For a
    /// spectator, every frame is. It fails if one of those ticks did, after recording the input that caused it.
    pub fn confirm(&mut self, frame: Frame) -> Result {
        let end = u64::try_from(i64::from(frame) + 1).unwrap_or(0).min(self.frame);
        while self.confirmed < end {
            let input = self.guesses.pop_front().expect("every frame since the confirmed one has its input");
            let failed = self.failure.as_ref().is_some_and(|(failed, _)| *failed < self.confirmed);
            if let (Some((recorder, shadow)), false) = (&mut self.recording, failed) {
                // An error here is the one in `failure`, and the recorder has written it down.
                let _ = recorder.step(shadow, &input);
            }
            self.confirmed += 1;
        }
        self.ledger.confirm(self.confirmed_tick());
        match &self.failure {
            Some((failed, error)) if *failed < self.confirmed => Err(error.clone().into()),
            _ => Ok(()),
        }
    }

    /// The events that have become new, confirmed or cancelled since the last call.
    pub fn take_events(&mut self) -> Vec<(EventStatus, Event)> {
        self.ledger.drain()
    }

    /// Writes this peer's state at the frame of a `GgrsEvent::DesyncDetected` as a save. `tickwork diff` of two
    /// peers' files names the objects and fields that differ.
    pub fn write_desync(&self, frame: Frame, path: impl AsRef<Path>) -> Result {
        let state = u64::try_from(frame).ok().and_then(|frame| self.evidence.get(&frame));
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
