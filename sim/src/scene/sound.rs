//! Sounds that last: how they are authored, and how a snapshot shows them.

use serde::{Deserialize, Serialize};

use super::SoundId;
use super::check::{self, Checked};
use crate::ObjectId;
use crate::math::Vec3;

/// How a sound is played. The default is [`LOOP`](Self::LOOP).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Playback {
    /// Multiplies its amplitude, from 0 to 10.
    pub volume: f32,
    /// Multiplies its speed, from 0.01 to 100: 2 is an octave higher.
    pub pitch: f32,
    /// Whether it starts again when it ends.
    pub looping: bool,
    /// Metres within which it is at full volume. Beyond, it halves each time the distance doubles.
    pub range: f32,
}

setters!(Playback { volume: [f32], pitch: [f32], looping: [bool], range: [f32] });

impl Playback {
    /// As it was recorded, until it is stopped, and at full volume within 4 m.
    pub const LOOP: Self = Self { volume: 1.0, pitch: 1.0, looping: true, range: 4.0 };
    /// The same, to its end.
    pub const ONCE: Self = Self { looping: false, ..Self::LOOP };

    pub(crate) fn check(&self) -> Checked {
        check::within("volume", self.volume, 0.0..=10.0)?;
        check::within("pitch", self.pitch, 0.01..=100.0)?;
        check::size("range", self.range)
    }
}

impl Default for Playback {
    fn default() -> Self {
        Self::LOOP
    }
}

/// A sound that an object or a scene plays from its start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VoiceDef {
    /// Which.
    pub play: SoundId,
    /// How.
    #[serde(default)]
    pub playback: Playback,
}

setters!(VoiceDef { playback: [Playback] });

impl VoiceDef {
    /// A loop of this sound.
    pub fn new(play: SoundId) -> Self {
        Self { play, playback: Playback::LOOP }
    }
}

/// A sound that is playing. Its `object` and `sound` together identify it from one snapshot to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Voice {
    /// What it comes from. `None` for music, which has no position.
    pub object: Option<ObjectId>,
    /// Which.
    pub sound: SoundId,
    /// Of the object, in metres.
    pub position: Vec3,
    /// Of the object, in metres a second.
    pub velocity: Vec3,
    /// How it is played now.
    pub playback: Playback,
    /// Seconds of its file that have been played. The sim does not know how long that is: a loop is at the remainder,
    /// and any other is over once this has passed its length.
    pub time: f64,
}
