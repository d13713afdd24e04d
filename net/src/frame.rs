//! The records of the two streams: a player's turns going up, and the server's frames coming down.
//!
//! Each holds only how its input differs from the record before, so a player who changes nothing costs nothing.

use tickwork_sim::{
    Buttons, Channel, Command, ErrorKind, InputFrame, InputNames, PlayerId, PlayerInput, Sim,
};

use crate::limits;
use crate::packing::Packer;
use crate::wire::{Malformed, Parsed, Put, Reader, require};

/// The most bytes in a turn: all that a player can save up for commands, and an input.
pub(crate) const TURN_BYTES: usize = Allowance::MOST as usize + 128;
/// The most bytes of the host's commands in a frame.
pub(crate) const HOST_BYTES: usize = 64 << 10;
/// The most bytes in a frame.
pub(crate) const FRAME_BYTES: usize = 2 * (limits::PLAYERS * TURN_BYTES + HOST_BYTES);

pub(crate) const FIELDS: usize = 6 + Channel::COUNT;

/// An input as numbers. What changes most comes first, so that a turn's mask takes one byte.
pub(crate) type Fields = [i64; FIELDS];

pub(crate) fn fields(input: &PlayerInput) -> Fields {
    let mut fields = Fields::default();
    let angle = |bits: Option<u16>, zero: u16| bits.map_or(0, |bits| i64::from(bits ^ zero) + 1);
    fields[..6].copy_from_slice(&[
        input.movement[0].into(),
        input.movement[1].into(),
        angle(input.yaw, 0),
        angle(input.pitch.map(i16::cast_unsigned), 0x8000),
        input.buttons.0.into(),
        input.present.into(),
    ]);
    fields[6..].copy_from_slice(&input.channels.map(i64::from));
    fields
}

fn narrow<T: TryFrom<i64>>(field: i64) -> Parsed<T> {
    field.try_into().map_err(|_| Malformed)
}

fn put_input(out: &mut Vec<u8>, before: &PlayerInput, now: &PlayerInput) {
    let (before, now) = (fields(before), fields(now));
    let changed = (0..now.len()).fold(0, |mask, at| mask | u64::from(before[at] != now[at]) << at);
    out.number(changed);
    bits(changed).for_each(|at| out.signed(now[at] - before[at]));
}

fn read_input(reader: &mut Reader<'_>, input: &mut PlayerInput) -> Parsed {
    let mut fields = fields(input);
    for at in bits(reader.number()?) {
        let field = fields.get_mut(at).ok_or(Malformed)?;
        *field = field.checked_add(reader.signed()?).ok_or(Malformed)?;
    }
    input_of(&fields).map(|read| *input = read)
}

pub(crate) fn input_of(fields: &Fields) -> Parsed<PlayerInput> {
    let mut input = PlayerInput::default();
    let angle = |field: i64| (field != 0).then(|| narrow::<u16>(field.saturating_sub(1))).transpose();
    input.movement = [narrow(fields[0])?, narrow(fields[1])?];
    input.yaw = angle(fields[2])?;
    input.pitch = angle(fields[3])?.map(|bits| (bits ^ 0x8000).cast_signed());
    input.buttons = Buttons(narrow(fields[4])?);
    input.present = fields[5] != 0;
    input
        .channels
        .iter_mut()
        .zip(&fields[6..])
        .try_for_each(|(to, &from)| narrow(from).map(|it| *to = it))?;
    Ok(input)
}

/// The places of the bits that are set.
pub(crate) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(lowest)
    })
}

/// The input as the server plays it: nothing of a player who is not there, and each channel within the range that the
/// game gave it, or at rest.
pub(crate) fn tidy(mut input: PlayerInput, names: &InputNames) -> PlayerInput {
    for (_, channel, range) in &names.channels {
        let value = &mut input.channels[channel.index()];
        if *value != 0 {
            *value = (*value).max(*range.start()).min(*range.end());
        }
    }
    if input.present { input } else { PlayerInput::default() }
}

/// Drops the players past the last who is there, so that equal frames compare equal.
pub(crate) fn trim(players: &mut Vec<PlayerInput>) {
    while players.pop_if(|input| !input.present).is_some() {}
}

/// The inputs of the step that made the sim's state: what the first frame after it differs from.
pub(crate) fn last_inputs(sim: &Sim) -> Vec<PlayerInput> {
    let mut frame = InputFrame::default();
    for player in sim.world().players() {
        frame.set(player, sim.world().input(player));
    }
    frame.players
}

/// A command as it travels, and as every peer reads it back.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    pub bytes: Vec<u8>,
    pub command: Command,
}

impl Packed {
    pub fn of(sim: &Sim, command: &Command) -> tickwork_sim::Result<Self> {
        let bytes = sim.pack_command(command)?;
        Self::read(sim, &bytes).map_err(|_| {
            let (name, length, limit) = (&command.name, bytes.len(), limits::COMMAND_BYTES);
            ErrorKind::BadInput(format!(
                "the command {name:?} takes {length} bytes, and the limit is {limit}"
            ))
            .into()
        })
    }

    pub fn read(sim: &Sim, bytes: &[u8]) -> Parsed<Self> {
        require(bytes.len() <= limits::COMMAND_BYTES)?;
        let (command, rest) = sim.unpack_command(bytes).ok_or(Malformed)?;
        Reader(rest).finish().map(|()| Self { bytes: bytes.to_vec(), command })
    }
}

/// The bytes of commands that a player may still send. It grows with the ticks of their turns and not with a clock, so
/// both ends count alike however the network bunches packets.
#[derive(Debug)]
pub(crate) struct Allowance {
    tick_rate: u64,
    /// In bytes times the tick rate.
    left: u64,
}

impl Allowance {
    const MOST: u64 = 2 * limits::COMMAND_BYTES_A_SECOND;
    const OVERHEAD: u64 = 16;

    pub fn new(tick_rate: u32) -> Self {
        Self { tick_rate: tick_rate.into(), left: Self::MOST * u64::from(tick_rate) }
    }

    pub fn pass(&mut self, ticks: u64) {
        let earned = ticks.saturating_mul(limits::COMMAND_BYTES_A_SECOND);
        self.left = self.left.saturating_add(earned).min(Self::MOST * self.tick_rate);
    }

    pub fn spend(&mut self, command: &Packed) -> bool {
        let cost = (command.bytes.len() as u64 + Self::OVERHEAD) * self.tick_rate;
        self.left.checked_sub(cost).map(|left| self.left = left).is_some()
    }
}

/// Where a stream of turns stands. A turn is the ticks skipped since the last, an input, and then commands to its end.
#[derive(Debug)]
pub(crate) struct Turns {
    /// The first tick that the next turn can be for.
    pub next: u64,
    pub input: PlayerInput,
    pub allowance: Allowance,
}

impl Turns {
    pub fn new(next: u64, tick_rate: u32) -> Self {
        Self { next, input: PlayerInput::default(), allowance: Allowance::new(tick_rate) }
    }

    /// Starts the turn of `tick`.
    pub fn put(&mut self, out: &mut Vec<u8>, tick: u64, input: PlayerInput) {
        out.number(tick - self.next);
        put_input(out, &self.input, &input);
        self.allowance.pass(tick - self.next + 1);
        (self.next, self.input) = (tick + 1, input);
    }

    /// Reads a turn up to its commands, and gives its tick.
    pub fn read(&mut self, reader: &mut Reader<'_>) -> Parsed<u64> {
        let ticks = reader.number()?.checked_add(1).ok_or(Malformed)?;
        self.next = self.next.checked_add(ticks).ok_or(Malformed)?;
        self.allowance.pass(ticks);
        read_input(reader, &mut self.input)?;
        Ok(self.next - 1)
    }
}

/// Who put a command in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Client(PlayerId),
    /// With the player whom it names as the sender.
    Host(Option<PlayerId>),
}

impl Origin {
    pub fn sender(self) -> Option<PlayerId> {
        match self {
            Self::Client(player) => Some(player),
            Self::Host(player) => player,
        }
    }
}

/// A tick that the server has decided.
#[derive(Debug)]
pub(crate) struct Frame {
    pub input: InputFrame,
    /// The low half of the checksum after it.
    pub checksum: u32,
}

/// Starts a frame. Its commands follow, to its end.
pub(crate) fn put_frame(
    out: &mut Vec<u8>,
    (packer, before): (&mut Packer, &[PlayerInput]),
    now: &[PlayerInput],
    checksum: u64,
) {
    out.extend_from_slice(&(checksum as u32).to_le_bytes());
    packer.pack(out, before, now);
}

/// No bytes stand for a command that the sim refused, so that its sender stops waiting for it.
pub(crate) fn put_command(out: &mut Vec<u8>, origin: Origin, bytes: &[u8]) {
    out.number(match origin {
        Origin::Client(player) => u64::from(player.0) << 1,
        Origin::Host(player) => player.map_or(0, |player| u64::from(player.0) + 1) << 1 | 1,
    });
    out.counted(bytes);
}

/// Reads the frame after `players`, and moves them on to it. `seen` is told the origin of each command.
pub(crate) fn read_frame(
    mut reader: Reader<'_>,
    (packer, players): (&mut Packer, &mut Vec<PlayerInput>),
    sim: &Sim,
    mut seen: impl FnMut(Origin),
) -> Parsed<Frame> {
    let checksum = u32::from_le_bytes(reader.array()?);
    packer.unpack(&mut reader, players)?;
    let mut input = InputFrame::default();
    input.players.clone_from(players);
    while !reader.0.is_empty() {
        let code: u16 = reader.narrow()?;
        let origin = match code & 1 {
            0 => Origin::Client(PlayerId((code >> 1) as u8)),
            _ => Origin::Host((code >> 1).checked_sub(1).map(|player| PlayerId(player as u8))),
        };
        seen(origin);
        let bytes = reader.counted()?;
        if !bytes.is_empty() {
            let mut command = Packed::read(sim, bytes)?.command;
            command.player = origin.sender();
            input.commands.push(command);
        }
    }
    Ok(Frame { input, checksum })
}
