//! What is said beside the streams.
//!
//! A packet's first byte is its kind. The start of a hello and the whole of a goodbye are the same in every version, so
//! that a client of another can be told why it is refused.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tickwork_sim::{Fingerprint, PlayerId, Sim, value};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{NetError, Result};
use crate::wire::{Malformed, Parsed, Put, Reader, require};
use crate::{Role, limits};

/// Raise it with any change to what is sent.
pub(crate) const PROTOCOL: u64 = 2;

/// From a client, repeated until it has a state.
pub(crate) const HELLO: u8 = 0;
/// The end of a connection, with its reason.
pub(crate) const GOODBYE: u8 = 1;
/// A packet of the reliable channel.
pub(crate) const RELIABLE: u8 = 2;
/// A [`Report`] or an [`Echo`], and then a piece of a stream.
pub(crate) const PLAY: u8 = 3;

/// Bytes of a name or a reason that are sent.
const TEXT_BYTES: usize = 1000;
/// The parts of a tick that the server's clock is told in.
pub(crate) const CLOCK_STEPS: f64 = 64.0;

/// A number that no other client or match has.
pub(crate) fn nonce() -> u64 {
    RandomState::new().hash_one(())
}

fn clipped(text: &str) -> &[u8] {
    &text.as_bytes()[..text.floor_char_boundary(TEXT_BYTES)]
}

pub(crate) fn goodbye(reason: &str) -> Vec<u8> {
    let mut packet = vec![GOODBYE];
    packet.counted(clipped(reason));
    packet
}

/// All that two programs must share.
#[derive(Clone, Debug)]
pub(crate) struct Build {
    pub fingerprint: Fingerprint,
    /// A hash of the game's types and commands, which shows a change that its rules number was not raised for.
    pub types: u64,
}

impl Build {
    pub fn of(sim: &Sim) -> Self {
        let described = value::to_bytes(&(sim.layout(), &sim.input_names().commands)).unwrap_or_default();
        Self { fingerprint: sim.fingerprint(), types: xxh3_64(&described) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Hello {
    pub build: Build,
    pub role: Role,
    /// The same on each connection of one [`Client`](crate::Client).
    pub client: u64,
    /// The match that it was in before, or 0.
    pub returning_to: u64,
}

impl Hello {
    pub fn to_packet(&self) -> Vec<u8> {
        let (mut out, fingerprint) = (vec![HELLO], &self.build.fingerprint);
        out.number(PROTOCOL);
        for word in [fingerprint.content, self.build.types, self.client, self.returning_to] {
            out.extend_from_slice(&word.to_le_bytes());
        }
        out.number(fingerprint.rules.into());
        out.number(fingerprint.game_rules.into());
        out.counted(clipped(&fingerprint.game));
        out.push(self.role.to_byte());
        out
    }

    /// Reads what follows the protocol's number. `build` is any, to write over.
    pub fn read(mut reader: Reader<'_>, mut build: Build) -> Parsed<Self> {
        let mut word = || reader.array().map(u64::from_le_bytes);
        (build.fingerprint.content, build.types) = (word()?, word()?);
        let (client, returning_to) = (word()?, word()?);
        (build.fingerprint.rules, build.fingerprint.game_rules) = (reader.narrow()?, reader.narrow()?);
        build.fingerprint.game = reader.text()?;
        let role = Role::from_byte(reader.byte()?);
        reader.finish().map(|()| Self { build, role, client, returning_to })
    }
}

/// The head of a client's packets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Report {
    /// The client's own time, in milliseconds.
    pub stamp: u64,
    /// In milliseconds, once it is known.
    pub round_trip: Option<u64>,
    /// The tick whose checksum differs, until it is corrected.
    pub desync: Option<u64>,
}

impl Report {
    pub fn put(self, out: &mut Vec<u8>) {
        out.push(PLAY);
        out.number(self.stamp);
        out.optional(self.round_trip);
        out.optional(self.desync);
    }

    pub fn read(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok(Self { stamp: reader.number()?, round_trip: reader.optional()?, desync: reader.optional()? })
    }
}

/// The head of a server's packets: when one of the client's came.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Echo {
    /// That of its [`Report`].
    pub stamp: u64,
    /// Milliseconds from then until this was sent.
    pub held: u64,
    /// The match's clock then, in [`CLOCK_STEPS`] from its first tick; `None` while it waits for players.
    pub clock: Option<i64>,
    /// Ticks that share a packet.
    pub batch: u8,
}

impl Echo {
    pub fn put(self, out: &mut Vec<u8>) {
        out.push(PLAY);
        out.number(self.stamp);
        out.push(self.batch);
        out.number(self.held << 1 | u64::from(self.clock.is_some()));
        self.clock.into_iter().for_each(|clock| out.signed(clock));
    }

    pub fn read(reader: &mut Reader<'_>) -> Parsed<Self> {
        let (stamp, batch, held) = (reader.number()?, reader.byte()?, reader.number()?);
        let clock = (held & 1 == 1).then(|| reader.signed()).transpose()?;
        Ok(Self { stamp, held: held >> 1, clock, batch })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Welcome {
    pub match_id: u64,
    pub player: Option<PlayerId>,
    /// The tick at which the match's clock is 0.
    pub origin: u64,
    pub last_tick: Option<u64>,
    /// Where in the stream the frame after the state is.
    pub offset: u64,
    /// How many of this client's commands are in the state.
    pub commands_played: u64,
}

/// What the server sends reliably. A state follows the first two.
#[derive(Debug)]
pub(crate) enum Message {
    Welcome(Welcome),
    Correction,
    End { last_tick: u64, fault: Option<String> },
}

impl Message {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            Self::Welcome(welcome) => {
                out.push(0);
                out.extend_from_slice(&welcome.match_id.to_le_bytes());
                out.optional(welcome.player.map(|player| player.0.into()));
                out.optional(welcome.last_tick);
                for number in [welcome.origin, welcome.offset, welcome.commands_played] {
                    out.number(number);
                }
            }
            Self::Correction => out.push(1),
            Self::End { last_tick, fault } => {
                out.push(2);
                out.number(*last_tick);
                fault.iter().for_each(|fault| out.counted(clipped(fault)));
            }
        }
        out
    }

    pub fn read(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok(match reader.byte()? {
            0 => {
                let (match_id, player) = (u64::from_le_bytes(reader.array()?), reader.optional()?);
                require(player < Some(limits::PLAYERS as u64))?;
                Self::Welcome(Welcome {
                    match_id,
                    player: player.map(|player| PlayerId(player as u8)),
                    last_tick: reader.optional()?,
                    origin: reader.number()?,
                    offset: reader.number()?,
                    commands_played: reader.number()?,
                })
            }
            1 => Self::Correction,
            2 => Self::End {
                last_tick: reader.number()?,
                fault: (!reader.0.is_empty()).then(|| reader.text()).transpose()?,
            },
            _ => return Err(Malformed),
        })
    }
}

/// The sim's state, compressed, and its size before that.
pub(crate) fn pack_state(sim: &Sim) -> Result<(Arc<[u8]>, usize)> {
    let state = sim.state_bytes()?;
    let (size, limit) = (state.len(), limits::STATE_BYTES);
    if size > limit {
        return Err(NetError::Invalid(format!("the state takes {size} bytes, and the limit is {limit}")));
    }
    Ok((lz4_flex::compress_prepend_size(&state).into(), size))
}

pub(crate) fn unpack_state(mut reader: Reader<'_>) -> Parsed<Vec<u8>> {
    let size = u32::from_le_bytes(reader.array()?) as usize;
    require(size <= limits::STATE_BYTES)?;
    lz4_flex::decompress(reader.0, size).map_err(|_| Malformed)
}
