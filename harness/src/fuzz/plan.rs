//! A whole run's inputs, in a form that is easy to cut down.

use tickwork_sim::{Command, InputFrame, PlayerInput};

use super::hands::Gesture;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Plan {
    /// By player. One whose gestures have run out stands still.
    pub tracks: Vec<Vec<Gesture>>,
    /// Each with the number of the step that it is sent on.
    pub commands: Vec<(u64, Command)>,
}

impl Plan {
    /// Its frames, without end. Yaw and pitch hold until they are set again, as they do in an input script.
    pub fn frames(&self) -> impl Iterator<Item = InputFrame> {
        let held = |gesture: &Gesture| std::iter::repeat_n(gesture.input, gesture.ticks as usize);
        let mut tracks: Vec<_> = self.tracks.iter().map(|track| track.iter().flat_map(held)).collect();
        let mut players = vec![PlayerInput::idle(); tracks.len()];
        (0_u64..).map(move |step| {
            for (track, last) in tracks.iter_mut().zip(&mut players) {
                let mut input = track.next().unwrap_or_else(PlayerInput::idle);
                if input.present {
                    (input.yaw, input.pitch) = (input.yaw.or(last.yaw), input.pitch.or(last.pitch));
                }
                *last = input;
            }
            let mut frame = InputFrame::default();
            frame.players.clone_from(&players);
            frame
                .commands
                .extend(self.commands.iter().filter(|sent| sent.0 == step).map(|sent| sent.1.clone()));
            frame
        })
    }

    /// Drops what comes after `ticks` steps, and joins gestures that are alike.
    pub fn trim(&mut self, ticks: u64) {
        self.commands.retain(|sent| sent.0 < ticks);
        for track in &mut self.tracks {
            let mut left = ticks;
            track.retain_mut(|gesture| {
                gesture.ticks = gesture.ticks.min(left);
                left -= gesture.ticks;
                gesture.ticks > 0
            });
            track.dedup_by(|next, kept| {
                kept.ticks += if next.input == kept.input { next.ticks } else { 0 };
                next.input == kept.input
            });
            track.pop_if(|last| last.input == PlayerInput::idle());
        }
    }

    /// How many entries it takes to write down.
    pub fn entries(&self) -> usize {
        self.gestures().filter(|gesture| gesture.input != PlayerInput::idle()).count() + self.commands.len()
    }

    /// How many controls its gestures touch.
    pub fn controls(&self) -> usize {
        let touched = |input: &PlayerInput| {
            let axes = input.movement.iter().filter(|&&axis| axis != 0).count();
            let channels = input.channels.iter().filter(|&&value| value != 0).count();
            let angles = usize::from(input.yaw.is_some()) + usize::from(input.pitch.is_some());
            axes + channels + angles + input.buttons.0.count_ones() as usize
        };
        self.gestures().map(|gesture| touched(&gesture.input)).sum()
    }

    fn gestures(&self) -> impl Iterator<Item = &Gesture> {
        self.tracks.iter().flatten()
    }
}
