//! proptest strategies for input. They shrink toward a player who stands still.
//!
//! ```
//! use proptest::prelude::*;
//! use tickwork_harness::{RecordOptions, strategy};
//! use tickwork_sim::{Content, Plain, Sim};
//!
//! let start = Sim::new(Content::bake(Default::default())?, &Plain)?;
//! proptest!(|(frames in strategy::frames(start.input_names(), 2, 120))| {
//!     strategy::play(&start, &frames, "failure.replay", RecordOptions::default(), |sim| {
//!         prop_assert!(sim.world().players().count() <= 2);
//!         Ok(())
//!     })?;
//! });
//! # Ok::<(), tickwork_sim::Error>(())
//! ```

use std::path::Path;

/// The version of proptest that these strategies are for.
pub use proptest;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::TestCaseResult;
use tickwork_sim::{Buttons, InputFrame, InputNames, PlayerInput, Sim};

use crate::{RecordOptions, fuzz, jobs};

/// Ticks that [`frames`] holds one frame for, at most.
const LONGEST_HOLD: usize = 40;

/// A player who is there, with any movement and angles, and the game's buttons and channels.
pub fn player_input(names: &InputNames) -> impl Strategy<Value = PlayerInput> + use<> {
    let buttons: Vec<Buttons> = names.buttons.iter().map(|&(_, button)| button).collect();
    let channels = names.channels.iter().filter(|(.., values)| !values.is_empty());
    let channels: Vec<_> = channels.map(|(_, channel, values)| (Just(*channel), values.clone())).collect();
    let axis = || prop_oneof![Just(0_i16), Just(10_000), -10_000..=10_000_i16];
    let angles = (option::of(0..36_000_u16), option::of(-9000..=9000_i16));
    let held = subsequence(buttons.clone(), 0..=buttons.len());
    ([axis(), axis()], angles, held, channels).prop_map(|(movement, (yaw, pitch), held, channels)| {
        let mut input = held.into_iter().fold(PlayerInput::idle(), PlayerInput::holding);
        (input.movement, input.yaw, input.pitch) = (movement, yaw, pitch);
        channels.into_iter().fold(input, |input, (channel, value)| input.with_channel(channel, value))
    })
}

/// One tick's frame for this many players, each of whom is now and then not there.
pub fn frame(names: &InputNames, players: usize) -> impl Strategy<Value = InputFrame> + use<> {
    let player = prop_oneof![19 => player_input(names), 1 => Just(PlayerInput::default())];
    vec(player, players).prop_map(|players| {
        let mut frame = InputFrame::default();
        frame.players = players;
        frame
    })
}

/// A run of up to `ticks` frames, in which each is held for a while, as a player would.
pub fn frames(
    names: &InputNames,
    players: usize,
    ticks: usize,
) -> impl Strategy<Value = Vec<InputFrame>> + use<> {
    vec((frame(names, players), 1..=LONGEST_HOLD), 1..=(ticks * 4).div_ceil(LONGEST_HOLD).max(1)).prop_map(
        move |holds| {
            holds
                .into_iter()
                .flat_map(|(frame, count)| std::iter::repeat_n(frame, count))
                .take(ticks)
                .collect()
        },
    )
}

/// Plays one case on a copy of `start`, and after each step checks the game's invariants and `holds`. If anything
/// fails or panics, the run up to there is written to `replay`. Each smaller case that fails replaces that, so it ends as
/// the one that proptest reports.
///
/// # Errors
/// The failure, with its tick and where the replay is; or the rejection that `holds` made.
pub fn play(
    start: &Sim,
    frames: &[InputFrame],
    replay: impl AsRef<Path>,
    options: RecordOptions,
    mut holds: impl FnMut(&Sim) -> TestCaseResult,
) -> TestCaseResult {
    let (mut sim, mut steps) = (start.fork(), 0);
    let played = jobs::catch(|| {
        frames.iter().try_for_each(|frame| {
            steps += 1;
            sim.step(frame)?;
            sim.check_invariants()?;
            holds(&sim)
        })
    });
    let cause = match played {
        Ok(Err(TestCaseError::Fail(reason))) => reason.to_string(),
        Ok(other) => return other,
        Err(panic) => panic,
    };
    let (replay, tick) = (replay.as_ref(), start.tick().saturating_add(steps as u64));
    Err(TestCaseError::fail(match fuzz::record_failure(replay, start, &frames[..steps], options) {
        Ok(()) => format!("{cause}\n  {} plays up to that, at tick {tick}", replay.display()),
        Err(error) => format!("{cause}\n  that is at tick {tick}, and it could not be recorded: {error}"),
    }))
}
