//! One clip being played: its place, and the markers that a step passes.
//!
//! A step plays the beats between where the track was and where it gets to, the lower end included and
//! the higher not. Steps therefore tile the clip with no gap and no overlap, in either direction, and a
//! marker, which sits on one beat, fires once for each time that it is played.

use serde::{Deserialize, Serialize};

use super::clip_set::{ClipSet, Marker};
use crate::scene::clock;

/// What its layer's cross-fade does to a track's weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// Takes it to 1.
    Lead,
    /// Takes it to 0, and then drops the track.
    Leaving,
    /// Nothing: the game sets it.
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Track {
    pub(super) clip: u32,
    pub(super) layer: u8,
    /// Beats into the clip.
    pub(super) time: i64,
    pub(super) speed: f32,
    /// From 0 to 1. Its share of the pose is this over the sum for its layer.
    pub(super) weight: f32,
    pub(super) role: Role,
    pub(super) looped: bool,
    pub(super) enabled: bool,
}

/// What playing a clip reports.
#[derive(Debug)]
pub(super) enum Cue<'a> {
    Marker(&'a Marker),
    End { clip: u32 },
}

impl Track {
    /// A track at its start, with no weight yet.
    pub(super) fn new(set: &ClipSet, layer: u8, clip: u32, speed: f32, looped: bool) -> Self {
        let mut track =
            Self { clip, layer, time: 0, speed, weight: 0.0, role: Role::Mixed, looped, enabled: true };
        track.rewind(set);
        track
    }

    /// Whether it has a share of the pose.
    pub(super) fn counts(&self) -> bool {
        self.enabled && self.weight > 0.0
    }

    pub(super) fn seek(&mut self, set: &ClipSet, seconds: f32) {
        let (beats, length) = (set.clock.beats(seconds), set.length(self.clip));
        self.time = if self.looped { beats % length } else { beats.min(length) };
    }

    /// Goes to the end that its speed plays from.
    pub(super) fn rewind(&mut self, set: &ClipSet) {
        self.time = if self.speed < 0.0 { set.length(self.clip) } else { 0 };
    }

    /// Whether it is played once, and holds the end that its speed leads to.
    pub(super) fn is_finished(&self, set: &ClipSet) -> bool {
        !self.looped && if self.speed < 0.0 { self.time <= 0 } else { self.time >= set.length(self.clip) }
    }

    pub(super) fn seconds(&self, set: &ClipSet) -> f32 {
        (set.clock.seconds(self.time) as f32).clamp(0.0, set.seconds(self.clip))
    }

    /// Plays one tick. Markers are reported, in the order passed, only if the track is `heard`.
    pub(super) fn step<'a>(&mut self, set: &'a ClipSet, heard: bool, report: &mut impl FnMut(Cue<'a>)) {
        let (length, stride) = (set.length(self.clip), clock::stride(self.speed));
        let from = self.time.clamp(0, length);
        let to = if self.looped { from + stride } else { (from + stride).clamp(0, length) };
        self.time = if self.looped && !(0..length).contains(&to) { to.rem_euclid(length) } else { to };
        let markers = set.markers_of(self.clip);
        if heard && !markers.is_empty() {
            let played = from.min(to)..from.max(to);
            // At most `MAX_SPEED` + 2 laps, since a clip lasts at least a tick.
            let laps = played.start.div_euclid(length)..=played.end.div_euclid(length);
            let passed = laps.flat_map(|lap| {
                let played = &played;
                markers.iter().filter(move |marker| played.contains(&(lap * length + marker.beat)))
            });
            if stride < 0 {
                passed.rev().for_each(|marker| report(Cue::Marker(marker)));
            } else {
                passed.for_each(|marker| report(Cue::Marker(marker)));
            }
        }
        if to != from && self.is_finished(set) {
            report(Cue::End { clip: self.clip });
        }
    }
}
