//! Positional sound. What a listener hears of a cue is plain arithmetic; kira only plays the result.

pub(crate) mod speaker;
#[cfg(test)]
mod tests;

use tickwork_sim::snapshot::{SoundCue, View};

/// Metres within which a sound is at full volume. Beyond, it halves each time the distance doubles.
const FULL_VOLUME_WITHIN: f32 = 4.0;
/// Metres a second.
const SPEED_OF_SOUND: f32 = 343.0;
/// How far to one side a sound can be panned. At 1, the other ear would be deaf.
const WIDEST: f32 = 0.85;

/// How a sound reaches the ears.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Heard {
    /// Of the amplitude, from 0 to 1.
    pub gain: f32,
    /// From −1 (left) to 1.
    pub pan: f32,
    /// The Doppler shift, as a playback rate.
    pub rate: f32,
}

/// What the nearest listener hears of a cue: split screen shares one pair of speakers.
pub(crate) fn hear(listeners: &[View], cue: &SoundCue) -> Heard {
    let away = |view: &View| view.eye.position.distance(cue.position);
    let Some(listener) = listeners.iter().min_by(|a, b| away(a).total_cmp(&away(b))) else {
        return Heard { gain: 1.0, pan: 0.0, rate: 1.0 };
    };
    let (distance, towards) = (away(listener), (cue.position - listener.eye.position).normalize_or_zero());
    let closing =
        |velocity: f32| SPEED_OF_SOUND + velocity.clamp(-SPEED_OF_SOUND / 3.0, SPEED_OF_SOUND / 3.0);
    Heard {
        gain: FULL_VOLUME_WITHIN / distance.max(FULL_VOLUME_WITHIN),
        // What is at the listener's own head comes from no side.
        pan: towards.dot(listener.eye.right()) * WIDEST * distance.min(1.0),
        rate: closing(listener.velocity.dot(towards)) / closing(cue.velocity.dot(towards)),
    }
}
