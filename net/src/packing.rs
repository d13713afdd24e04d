//! All the players' inputs of a tick, in as few bits as their past allows.
//!
//! The server packs each frame once, for all its clients. Only the fields that changed are written, each as its difference
//! from one of two guesses: that it stays where it was, as a key does, or that it moves as it last did, as a stick or a
//! mouse does. The difference is an exponential Golomb code. Both ends learn which guess is better, and the code's order,
//! from the frames before, so neither is sent.

use tickwork_sim::PlayerInput;

use crate::frame::{FIELDS, bits, fields, input_of, trim};
use crate::wire::{BitReader, BitWriter, Malformed, Parsed, Reader, require, unzigzag, zigzag};

/// The first fields, which are the stick and the aim. The rest seldom change, so one bit says that none has.
const AXES: u32 = 4;
const OTHERS: u32 = FIELDS as u32 - AXES;
/// The bits of a count of players.
const COUNT_BITS: u32 = 7;

/// What has been learnt of one field of one player.
#[derive(Clone, Copy, Debug, Default)]
struct Track {
    /// Its last change.
    step: i64,
    /// Running means of the bits by which each guess missed, in [`Self::UNIT`]s.
    misses: [u16; 2],
}

impl Track {
    const UNIT: u16 = 16;

    /// The change that is expected, and the order of the code.
    fn guess(&self) -> (i64, u32) {
        let [stays, moves] = self.misses;
        (if moves < stays { self.step } else { 0 }, (stays.min(moves) / Self::UNIT).into())
    }

    fn learn(&mut self, step: i64) {
        for (mean, miss) in self.misses.iter_mut().zip([step, step - self.step]) {
            let length = (u64::BITS - zigzag(miss).leading_zeros()) as u16;
            *mean = (3 * *mean + length * Self::UNIT) / 4;
        }
        self.step = step;
    }
}

/// Packs or unpacks one stream of frames, each in turn.
#[derive(Debug, Default)]
pub(crate) struct Packer {
    /// By player. With none, the next frame tells its readers to forget theirs too.
    tracks: Vec<[Track; FIELDS]>,
}

impl Packer {
    /// Lets a new reader start at the next frame.
    pub fn restart(&mut self) {
        self.tracks.clear();
    }

    pub fn pack(&mut self, out: &mut Vec<u8>, before: &[PlayerInput], now: &[PlayerInput]) {
        let (mut out, count) = (BitWriter::new(out), before.len().max(now.len()));
        out.put(self.tracks.is_empty().into(), 1);
        out.put(count as u64, COUNT_BITS);
        self.tracks.resize(count, Default::default());
        for (at, tracks) in self.tracks.iter_mut().enumerate() {
            let [before, now] = [before, now].map(|all| fields(&all.get(at).copied().unwrap_or_default()));
            let changed = (0..FIELDS).fold(0, |mask, at| mask | u64::from(before[at] != now[at]) << at);
            out.put((changed != 0).into(), 1);
            if changed != 0 {
                let others = changed >> AXES;
                out.put(changed & !(others << AXES) | u64::from(others != 0) << AXES, AXES + 1);
                out.put(others, if others != 0 { OTHERS } else { 0 });
            }
            for field in bits(changed) {
                let ((expected, order), step) = (tracks[field].guess(), now[field] - before[field]);
                out.golomb(zigzag(step - expected), order);
                tracks[field].learn(step);
            }
        }
        out.finish();
    }

    /// Moves `players` on to the next frame's.
    pub fn unpack(&mut self, reader: &mut Reader<'_>, players: &mut Vec<PlayerInput>) -> Parsed {
        let mut reader = BitReader::new(reader);
        if reader.take(1)? == 1 {
            self.restart();
        }
        let count = reader.take(COUNT_BITS)? as usize;
        require((players.len()..=crate::limits::PLAYERS).contains(&count))?;
        self.tracks.resize(count, Default::default());
        players.resize(count, PlayerInput::default());
        for (player, tracks) in players.iter_mut().zip(&mut self.tracks) {
            if reader.take(1)? == 0 {
                continue;
            }
            let (axes, has_others) = (reader.take(AXES)?, reader.take(1)? == 1);
            let (others, mut fields) = (reader.take(if has_others { OTHERS } else { 0 })?, fields(player));
            for field in bits(axes | others << AXES) {
                let (expected, order) = tracks[field].guess();
                let step = expected + unzigzag(reader.golomb(order)?);
                // No field has over 32 bits, and this keeps the order of the next code within bounds.
                u32::try_from(step.abs()).map_err(|_| Malformed)?;
                fields[field] += step;
                tracks[field].learn(step);
            }
            *player = input_of(&fields)?;
        }
        trim(players);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tickwork_sim::{Buttons, Rng};

    use super::*;

    /// Each field stays, creeps, or jumps to anywhere, its ends included.
    fn changed(mut input: PlayerInput, rng: &mut Rng) -> PlayerInput {
        let mut next = |old: u32, top: u32| match rng.below(8) {
            0 => rng.bits(),
            1 => *rng.pick(&[0, top - 1, top, u32::MAX]).unwrap(),
            2..=4 => old.wrapping_add(rng.below(50)),
            _ => old,
        };
        input.movement = input.movement.map(|axis| next(axis as u32, 1 << 15) as i16);
        input.yaw = Some(next(input.yaw.unwrap_or(0).into(), 1 << 15) as u16).filter(|it| it % 7 != 1);
        input.pitch = Some(next(input.pitch.unwrap_or(0) as u32, 1 << 15) as i16).filter(|it| it % 7 != 1);
        input.buttons = Buttons(next(input.buttons.0, 1 << 31));
        input.channels = input.channels.map(|channel| next(channel as u32, 1 << 31) as i32);
        input.present = true;
        if rng.chance(0.05) { PlayerInput::default() } else { input }
    }

    #[test]
    fn any_inputs_read_back_the_same_for_readers_who_start_at_any_restart() {
        let mut rng = Rng::new(std::env::var("TICKWORK_SEED").map_or(0, |seed| seed.parse().unwrap()));
        let (mut packer, mut before, mut readers) = (Packer::default(), Vec::new(), Vec::new());
        for tick in 0..600 {
            if tick % 150 == 0 {
                packer.restart();
                readers.push((Packer::default(), before.clone()));
            }
            let (mut now, mut bytes) = (before.clone(), Vec::new());
            now.resize(if rng.chance(0.1) { rng.below(65) as usize } else { now.len() }, PlayerInput::idle());
            now.iter_mut().for_each(|input| *input = changed(*input, &mut rng));
            trim(&mut now);
            packer.pack(&mut bytes, &before, &now);
            for (unpacker, players) in &mut readers {
                let mut reader = Reader(&bytes);
                unpacker.unpack(&mut reader, players).unwrap();
                assert_eq!((&*players, reader.finish()), (&now, Ok(())));
            }
            before = now;
        }
    }
}
