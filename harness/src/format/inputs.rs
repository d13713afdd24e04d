//! Players' inputs, in a few bits a tick.
//!
//! A player who repeats the last tick costs one bit. Otherwise each stick, angle and channel that moved is
//! written as its distance from a guess, in a code whose length follows the recent distances. The guess is
//! "stays" or "keeps its speed", whichever has lately been closer: keys jump, and hands glide. The coder
//! starts afresh in every chunk, so that any chunk can be read alone.

use tickwork_sim::{Buttons, Channel, PlayerInput};

use super::bits::{BitReader, BitWriter};

/// Players in a stored frame: as many as a `PlayerId` can name.
const MOST_PLAYERS: usize = 256;
/// Right, forward, yaw and pitch.
const BUILT_IN_AXES: usize = 4;
const AXES: usize = BUILT_IN_AXES + Channel::COUNT;
/// 32 buttons; whether the player is there; whether yaw and pitch are set.
const SWITCHES: u32 = 35;

#[derive(Clone, Copy, Default, PartialEq)]
struct Plain {
    switches: u64,
    axes: [i32; AXES],
}

impl Plain {
    fn of(input: &PlayerInput) -> Self {
        let marks = [input.present, input.yaw.is_some(), input.pitch.is_some()];
        let switches =
            (32..).zip(marks).fold(input.buttons.0.into(), |all, (bit, set)| all | u64::from(set) << bit);
        let ([right, forward], mut axes) = (input.movement.map(i32::from), [0; AXES]);
        let (yaw, pitch) = (input.yaw.map_or(0, i32::from), input.pitch.map_or(0, i32::from));
        axes[..BUILT_IN_AXES].copy_from_slice(&[right, forward, yaw, pitch]);
        axes[BUILT_IN_AXES..].copy_from_slice(&input.channels);
        Self { switches, axes }
    }

    fn input(&self) -> PlayerInput {
        let set = |bit: u32| self.switches >> bit & 1 == 1;
        let mut input = PlayerInput::default().holding(Buttons(self.switches as u32));
        input.present = set(32);
        input.movement = [self.axes[0] as i16, self.axes[1] as i16];
        input.yaw = set(33).then_some(self.axes[2] as u16);
        input.pitch = set(34).then_some(self.axes[3] as i16);
        input.channels.copy_from_slice(&self.axes[BUILT_IN_AXES..]);
        input
    }
}

/// What the writer and the reader both know of how one axis has been moving.
#[derive(Clone, Copy)]
struct Axis {
    speed: i64,
    /// Four times the recent mean bit length of the misses, of "stays" and of "keeps its speed".
    misses: [u32; 2],
    moves: u32,
}

impl Axis {
    const NEW: Self = Self { speed: 0, misses: [4 * 7; 2], moves: 0 };

    /// The guessed step, and the order of the code for the miss.
    fn guess(&self) -> (i64, u32) {
        let glides = self.misses[1] < self.misses[0];
        (if glides { self.speed } else { 0 }, self.misses[usize::from(glides)] / 4)
    }

    fn learn(&mut self, step: i64) {
        // The first step of a chunk is from zero, and says nothing of the hand.
        if self.moves > 0 {
            for (mean, miss) in self.misses.iter_mut().zip([step, step - self.speed]) {
                *mean = *mean - *mean / 4 + (zigzag(miss) | 1).ilog2();
            }
            self.speed = step;
        }
        self.moves += 1;
    }
}

fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[derive(Clone, Copy)]
struct Track {
    last: Plain,
    axes: [Axis; AXES],
}

/// The groups of axes that share a "something moved" bit.
const GROUPS: [std::ops::Range<usize>; 3] = [0..2, 2..BUILT_IN_AXES, BUILT_IN_AXES..AXES];

impl Track {
    const NEW: Self = Self { last: Plain { switches: 1 << 32, axes: [0; AXES] }, axes: [Axis::NEW; AXES] };

    fn write(&mut self, now: Plain, bits: &mut BitWriter) {
        let last = std::mem::replace(&mut self.last, now);
        if !bits.flag(now != last) {
            return;
        }
        let mut toggled = now.switches ^ last.switches;
        while bits.flag(toggled != 0) {
            bits.number(toggled.trailing_zeros().into(), 2);
            toggled &= toggled - 1;
        }
        for group in GROUPS {
            if !bits.flag(now.axes[group.clone()] != last.axes[group.clone()]) {
                continue;
            }
            for axis in group {
                let step = i64::from(now.axes[axis]) - i64::from(last.axes[axis]);
                if bits.flag(step != 0) {
                    let (guess, order) = self.axes[axis].guess();
                    bits.number(zigzag(step - guess), order);
                    self.axes[axis].learn(step);
                }
            }
        }
    }

    fn read(&mut self, bits: &mut BitReader<'_>) -> Option<PlayerInput> {
        if bits.flag()? {
            while bits.flag()? {
                self.last.switches ^= 1 << bits.number(2).filter(|&switch| switch < SWITCHES.into())?;
            }
            for group in GROUPS {
                if bits.flag()? {
                    group.into_iter().try_for_each(|axis| self.read_axis(axis, bits))?;
                }
            }
        }
        Some(self.last.input())
    }

    fn read_axis(&mut self, axis: usize, bits: &mut BitReader<'_>) -> Option<()> {
        if bits.flag()? {
            let (guess, order) = self.axes[axis].guess();
            let miss = bits.number(order)?;
            let step = guess + ((miss >> 1) as i64 ^ -(miss as i64 & 1));
            self.last.axes[axis] = (i64::from(self.last.axes[axis]) + step).try_into().ok()?;
            self.axes[axis].learn(step);
        }
        Some(())
    }
}

pub(super) fn encode<'a>(frames: impl Iterator<Item = &'a [PlayerInput]>) -> Vec<u8> {
    let (mut bits, mut tracks) = (BitWriter::default(), Vec::new());
    for players in frames {
        let count = players.len().min(MOST_PLAYERS);
        if bits.flag(count != tracks.len()) {
            bits.number(count as u64, 1);
            tracks.resize(count, Track::NEW);
        }
        tracks.iter_mut().zip(players).for_each(|(track, input)| track.write(Plain::of(input), &mut bits));
    }
    bits.finish()
}

pub(super) fn decode(bytes: &[u8], ticks: usize) -> Option<Vec<Vec<PlayerInput>>> {
    let (mut bits, mut tracks) = (BitReader::new(bytes), Vec::new());
    let mut frame = || {
        if bits.flag()? {
            tracks.resize(bits.number(1).filter(|&count| count <= MOST_PLAYERS as u64)? as usize, Track::NEW);
        }
        tracks.iter_mut().map(|track| track.read(&mut bits)).collect()
    };
    (0..ticks).map(|_| frame()).collect()
}
