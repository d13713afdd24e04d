//! Getting the survivors to agree on a lost peer's last input, from between GGRS and its socket.
//!
//! Each peer's GGRS sends the others its view of who has gone, and after which frame. One that hears of an earlier frame
//! than its own rolls back to it on every call from then on, and panics once that is out of its window. So GGRS is never
//! shown those views: the session reads them, and disconnects the player itself if the frames are the same. They nearly
//! always are, because while the match waits for a silent peer, whoever has more of its input passes that on.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ggrs::{Frame, Message, NULL_FRAME, NonBlockingSocket, P2PSession, PlayerHandle};

use super::drive::is_connected;
use super::wire::{Body, Inputs, Opened, Standing};
use super::{Address, Config, Session};

/// Messages of a peer's that are kept. GGRS has no more frames than this unacknowledged.
const KEPT: usize = 128;
/// Frames of waiting between two tries at passing inputs on, and how many tries there are. Each puts the other peer's
/// timeout off, so they must end.
const RELAY_EVERY: u32 = 8;
const RELAYS: u32 = 30;
/// Messages of one peer's that a try passes on to another.
const RELAYED_AT_ONCE: usize = 32;
/// The `start` of a message that carries another's, which GGRS itself would discard. Its `view` has only that peer's
/// handle and the true start, and its `acknowledged` is the last frame that the sender has of that peer.
const RELAYED: Frame = -1;

/// One address that GGRS talks to.
#[derive(Default)]
struct Peer {
    /// That of its first player; `None` for a spectator.
    handle: Option<PlayerHandle>,
    /// The numbers that mark its messages to this peer, and this peer's to it.
    magic: Option<u16>,
    own_magic: Option<u16>,
    /// What GGRS has of it.
    standing: Standing,
    /// Whether GGRS has played a frame since it went.
    is_settled: bool,
    /// What it has of each player.
    view: Vec<Standing>,
    /// Its latest inputs, by their first frame.
    recent: BTreeMap<Frame, Vec<u8>>,
}

/// What a session and its socket share.
pub(super) struct Survivors<A> {
    /// 0 until [`Session::advance`] takes the disconnecting over from GGRS.
    players: usize,
    peers: HashMap<A, Peer>,
    outgoing: Vec<(A, Message)>,
    /// Frames for which the match has waited.
    waited: u32,
}

/// Whether GGRS can play its next frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    Clear,
    /// It would panic, or part from another survivor.
    Hopeless,
}

pub(super) fn lock<A>(shared: &Mutex<Survivors<A>>) -> MutexGuard<'_, Survivors<A>> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Socket<A, S> {
    inner: S,
    shared: Arc<Mutex<Survivors<A>>>,
}

impl Session {
    /// Wraps the socket of the peer-to-peer session that [`advance`](Self::advance) is to drive. With three peers or
    /// more, it lets the survivors play on when one drops out, where GGRS alone would panic. Every peer must use it.
    pub fn socket<A: Address, S: NonBlockingSocket<A>>(
        &mut self,
        inner: S,
    ) -> impl NonBlockingSocket<A> + use<A, S> {
        let survivors = Survivors { players: 0, peers: HashMap::new(), outgoing: Vec::new(), waited: 0 };
        let shared = Arc::new(Mutex::new(survivors));
        self.drive.survivors = Some(shared.clone());
        Socket { inner, shared }
    }
}

impl<A: Address, S: NonBlockingSocket<A>> NonBlockingSocket<A> for Socket<A, S> {
    fn send_to(&mut self, message: &Message, to: &A) {
        lock(&self.shared).sent(message, to);
        self.inner.send_to(message, to);
    }

    fn receive_all_messages(&mut self) -> Vec<(A, Message)> {
        let mut survivors = lock(&self.shared);
        survivors.outgoing.drain(..).for_each(|(to, message)| self.inner.send_to(&message, &to));
        let messages = self.inner.receive_all_messages().into_iter();
        messages.filter_map(|(from, message)| survivors.received(from, message)).collect()
    }
}

impl Peer {
    fn keep(&mut self, start: Frame, bytes: &[u8]) {
        // Of two with the same start, the later has more inputs.
        if !self.standing.is_gone && self.recent.get(&start).is_none_or(|kept| kept.len() <= bytes.len()) {
            self.recent.insert(start, bytes.to_vec());
        }
        if self.recent.len() > KEPT {
            self.recent.pop_first();
        }
    }

    fn view_of(&self, other: &Self) -> Standing {
        other.handle.and_then(|handle| self.view.get(handle).copied()).unwrap_or_default()
    }

    fn is_playing(&self) -> bool {
        self.handle.is_some() && !self.standing.is_gone
    }
}

impl<A: Address> Survivors<A> {
    fn sent(&mut self, message: &Message, to: &A) {
        let peer = self.peers.entry(to.clone()).or_default();
        let Some(Opened { magic, body }) = Opened::of(message) else { return };
        peer.own_magic = Some(magic);
        match body {
            // GGRS goes on acknowledging the inputs of one who has gone, but does not take them.
            Body::InputAck(last) if !peer.standing.is_gone => peer.standing.last = last,
            Body::Input(Inputs { view, .. }) => {
                for peer in self.peers.values_mut() {
                    let gone = peer.handle.and_then(|handle| view.get(handle)).filter(|it| it.is_gone);
                    peer.standing = *gone.unwrap_or(&peer.standing);
                }
            }
            _ => {}
        }
    }

    /// What GGRS is given for a message, and as whose.
    fn received(&mut self, from: A, message: Message) -> Option<(A, Message)> {
        let (Some(peer), Some(Opened { magic, body })) = (self.peers.get_mut(&from), Opened::of(&message))
        else {
            return Some((from, message));
        };
        match body {
            Body::SyncReply(_) => peer.magic = Some(magic),
            Body::Input(inputs) if inputs.start == RELAYED => {
                return if peer.magic == Some(magic) { self.unwrap_relayed(inputs) } else { None };
            }
            Body::Input(mut inputs) if self.players > 0 => {
                if peer.magic == Some(magic) {
                    peer.keep(inputs.start, &inputs.bytes);
                    peer.view.resize(self.players, Standing::default());
                    for (known, told) in peer.view.iter_mut().zip(&inputs.view) {
                        (known.is_gone, known.last) =
                            (known.is_gone | told.is_gone, known.last.max(told.last));
                    }
                }
                inputs.view.iter_mut().for_each(|standing| standing.is_gone = false);
                return Some((from, Opened { magic, body: Body::Input(inputs) }.close()?));
            }
            _ => {}
        }
        Some((from, message))
    }

    fn unwrap_relayed(&mut self, relayed: Inputs) -> Option<(A, Message)> {
        let &[Standing { last: handle, .. }, Standing { last: start, .. }] = &*relayed.view else {
            return None;
        };
        let handle = usize::try_from(handle).ok()?;
        let (address, peer) = self.peers.iter_mut().find(|(_, peer)| peer.handle == Some(handle))?;
        // With no input of a peer's yet, GGRS would take any message for its first.
        if !peer.is_playing() || !(0..relayed.acknowledged).contains(&peer.standing.last) {
            return None;
        }
        peer.keep(start, &relayed.bytes);
        let view = vec![Standing::default(); self.players];
        let inputs = Inputs { view, hangs_up: false, start, acknowledged: NULL_FRAME, bytes: relayed.bytes };
        Some((address.clone(), Opened { magic: peer.magic?, body: Body::Input(inputs) }.close()?))
    }

    /// Notes who has gone. The host may have disconnected a player since the last frame, so this comes before a poll too.
    pub fn observe(&mut self, ggrs: &P2PSession<Config<A>>) {
        self.players = ggrs.num_players();
        for (address, peer) in &mut self.peers {
            let handles = || ggrs.handles_by_address(address.clone()).into_iter();
            peer.handle = peer.handle.or_else(|| handles().filter(|&handle| handle < self.players).min());
            peer.standing.is_gone |= peer.handle.is_some_and(|handle| !is_connected(ggrs, handle));
        }
    }

    /// Disconnects a peer whom another has lost, once GGRS can take that.
    pub fn agree(&mut self, ggrs: &mut P2PSession<Config<A>>) -> Outlook {
        self.observe(ggrs);
        let (present, rolls_back) = (ggrs.current_frame(), !ggrs.in_lockstep_mode());
        let mut lost = None;
        for witness in self.peers.values().filter(|it| it.is_playing()) {
            for peer in self.peers.values().filter(|peer| witness.view_of(peer).is_gone) {
                let (ours, theirs) = (peer.standing, witness.view_of(peer));
                if ours.last > theirs.last || ours.is_gone && ours.last < theirs.last {
                    return Outlook::Hopeless;
                }
                let can_go =
                    !ours.is_gone && ours.last == theirs.last && !(rolls_back && ours.last + 1 == present);
                lost = lost.max(peer.handle.filter(|_| can_go));
            }
        }
        // GGRS keeps one frame to roll back to for all who have just gone, and that must be in the past.
        let just_gone = self.peers.values().filter(|peer| peer.standing.is_gone && !peer.is_settled);
        let mut frames =
            just_gone.map(|peer| peer.standing.last + 1).filter(|&it| rolls_back && it <= present);
        match frames.next() {
            Some(first) if first == present || frames.any(|other| other != first) => {
                return Outlook::Hopeless;
            }
            Some(_) => {}
            None => lost.into_iter().for_each(|handle| drop(ggrs.disconnect_player(handle))),
        }
        self.observe(ggrs);
        Outlook::Clear
    }

    /// GGRS has been asked for a frame, and has played one or not.
    pub fn advanced(&mut self, ggrs: &P2PSession<Config<A>>, has_played: bool) {
        self.observe(ggrs);
        self.peers.values_mut().for_each(|peer| peer.is_settled = peer.standing.is_gone);
        self.waited = if has_played { 0 } else { self.waited.saturating_add(1) };
        if self.waited.is_multiple_of(RELAY_EVERY) && (1..=RELAYS).contains(&(self.waited / RELAY_EVERY)) {
            self.relay();
        }
    }

    /// Sends each peer what it lacks of the others' inputs.
    fn relay(&mut self) {
        for (to, needy) in self.peers.iter().filter(|(_, peer)| peer.is_playing()) {
            for peer in self.peers.values().filter(|peer| peer.handle != needy.handle) {
                let (has, acknowledged) = (needy.view_of(peer).last, peer.standing.last);
                let (Some(handle), Some(magic), true) = (peer.handle, needy.own_magic, has < acknowledged)
                else {
                    continue;
                };
                let first = peer.recent.range(..=has + 1).next_back().map_or(has, |(start, _)| *start);
                for (&start, bytes) in peer.recent.range(first..).take(RELAYED_AT_ONCE) {
                    let view = [handle as Frame, start].map(|last| Standing { is_gone: false, last }).into();
                    let inputs =
                        Inputs { view, hangs_up: false, start: RELAYED, acknowledged, bytes: bytes.clone() };
                    let message = Opened { magic, body: Body::Input(inputs) }.close();
                    self.outgoing.extend(message.map(|message| (to.clone(), message)));
                }
            }
        }
    }
}
