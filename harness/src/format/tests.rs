use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickwork_sim::{Buttons, InputFrame, PlayerInput, Rng};

use super::chunk::{Packer, Tag};
use super::sums::Sums;
use super::ticks::encode_frames;
use super::{inputs, sums};

const HOUR: usize = 3600;
const RATE: usize = 60;

/// A hand on a mouse or a stick: it picks a speed every half second or so, eases into it, and trembles.
#[derive(Default)]
struct Hand {
    at: f32,
    speed: f32,
    wish: f32,
}

impl Hand {
    fn next(&mut self, rng: &mut Rng, fastest: f32, reach: f32) -> f32 {
        if rng.chance(1.0 / 30.0) {
            self.wish = rng.range(-fastest..fastest) * rng.unit();
        }
        self.speed += (self.wish - self.speed) * 0.2;
        self.at += self.speed + rng.range(-fastest..fastest) * 0.02;
        self.speed *= if self.at.abs() > reach { -1.0 } else { 1.0 };
        self.at = self.at.clamp(-reach, reach);
        self.at
    }
}

fn stored_size(seconds: impl Iterator<Item = Vec<u8>>) -> usize {
    seconds.map(|body| Packer::new().push(Tag::Ticks, 0, &body).unwrap()).sum()
}

#[test]
fn an_hour_of_two_players_input_takes_under_2_mb() {
    // Both players move both sticks on every tick, which is the most that hands can do.
    let (mut rng, mut players) = (Rng::new(1), <[([Hand; 4], Buttons); 2]>::default());
    let mut frame = || {
        let mut frame = InputFrame::default();
        for ([right, forward, yaw, pitch], buttons) in &mut players {
            buttons.0 ^= u32::from(rng.chance(0.08)) << rng.below(4);
            let moving = PlayerInput::idle()
                .moving(right.next(&mut rng, 0.05, 0.7), forward.next(&mut rng, 0.05, 0.7));
            let looking =
                moving.with_yaw(yaw.next(&mut rng, 0.1, 1e3)).with_pitch(pitch.next(&mut rng, 0.03, 1.0));
            frame.players.push(looking.holding(*buttons));
        }
        frame
    };
    let second = |_| encode_frames((0..RATE).map(|_| frame()).collect::<Vec<_>>().iter()).unwrap().concat();
    let size = stored_size((0..HOUR).map(second));
    println!("an hour of input: {size} bytes");
    assert!(size < 2_000_000, "{size} bytes");
}

#[test]
fn an_hour_of_checksums_takes_under_8_mb() {
    // Of 32 components, the most that may change on every tick with long tags, and with short ones.
    for changing in [11, 24] {
        let mut rng = Rng::new(2);
        let second = |_| {
            let mut column = |at: u64| if at < changing { u64::from(rng.bits()) } else { 0x1234 + at };
            let mut tick = |_| Sums::new(&(0..32).map(&mut column).collect::<Vec<_>>(), column(0));
            sums::encode(&(0..RATE).map(&mut tick).collect::<Vec<_>>().iter().collect::<Vec<_>>())
        };
        // Chunks are coded alone, so every minute costs the same.
        let size = 60 * stored_size((0..HOUR / 60).map(second));
        println!("an hour of checksums, {changing} changing: {size} bytes");
        assert!(size < 8_000_000, "{size} bytes");
    }
}

fn any_input() -> impl Strategy<Value = PlayerInput> {
    let channel = prop_oneof![Just(0), Just(i32::MIN), Just(i32::MAX), any::<i32>()];
    (any::<(bool, [i16; 2], Option<u16>, Option<i16>, u32)>(), prop::array::uniform8(channel)).prop_map(
        |(parts, channels)| {
            let mut input = PlayerInput::default();
            (input.present, input.movement, input.yaw, input.pitch, input.buttons.0) = parts;
            input.channels = channels;
            input
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_inputs_come_back_exactly(frames in prop::collection::vec(prop::collection::vec(any_input(), 1..3), 0..30)) {
        let bytes = inputs::encode(frames.iter().map(Vec::as_slice));
        prop_assert_eq!(inputs::decode(&bytes, frames.len()), Some(frames));
    }

    #[test]
    fn checksums_come_back_at_either_width(columns in 0..40_usize, seed: u64) {
        let mut rng = Rng::new(seed);
        let mut tick = |_| Sums::new(&(0..columns).map(|_| u64::from(rng.below(3)) * 0x0123).collect::<Vec<_>>(), 7);
        let ticks: Vec<_> = (0..20).map(&mut tick).collect();
        let read = sums::decode(&sums::encode(&ticks.iter().collect::<Vec<_>>()), 20, columns).unwrap();
        prop_assert!(read.iter().zip(&ticks).all(|(read, tick)| read.same_state(tick) && read.digest == 7));
    }

    #[test]
    fn noise_never_panics_a_decoder(bytes in prop::collection::vec(any::<u8>(), 0..400), ticks in 0..60_usize) {
        prop_assert!(inputs::decode(&bytes, ticks).is_none_or(|frames| frames.len() == ticks));
        prop_assert!(sums::decode(&bytes, ticks, 9).is_none_or(|sums| sums.len() == ticks));
    }
}
