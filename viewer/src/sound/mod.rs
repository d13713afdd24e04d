//! Positional sound. What a listener hears of a sound is plain arithmetic; kira only plays the result.

pub(crate) mod speaker;
#[cfg(test)]
mod tests;

use tickwork_sim::math::Vec3;
use tickwork_sim::scene::Playback;
use tickwork_sim::snapshot::{SoundCue, View, Voice};

/// Metres a second.
const SPEED_OF_SOUND: f32 = 343.0;
/// How far to one side a sound can be panned. At 1, the other ear would be deaf.
const WIDEST: f32 = 0.85;

/// How a sound reaches the ears.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Heard {
    /// Of the amplitude.
    pub gain: f32,
    /// From −1 (left) to 1.
    pub pan: f32,
    /// The pitch with its Doppler shift, as a playback rate.
    pub rate: f32,
}

pub(crate) fn hear_cue(listeners: &[View], cue: &SoundCue) -> Heard {
    hear(listeners, cue.position, cue.velocity, Playback::ONCE)
}

/// Music is heard alike from everywhere.
pub(crate) fn hear_voice(listeners: &[View], voice: &Voice) -> Heard {
    let listeners = if voice.object.is_some() { listeners } else { &[] };
    hear(listeners, voice.position, voice.velocity, voice.playback)
}

/// What the nearest listener hears: split screen shares one pair of speakers.
fn hear(listeners: &[View], position: Vec3, velocity: Vec3, playback: Playback) -> Heard {
    let Playback { volume, pitch, range, .. } = playback;
    let away = |view: &View| view.eye.position.distance(position);
    let Some(listener) = listeners.iter().min_by(|a, b| away(a).total_cmp(&away(b))) else {
        return Heard { gain: volume, pan: 0.0, rate: pitch };
    };
    let (distance, towards) = (away(listener), (position - listener.eye.position).normalize_or_zero());
    let closing =
        |velocity: f32| SPEED_OF_SOUND + velocity.clamp(-SPEED_OF_SOUND / 3.0, SPEED_OF_SOUND / 3.0);
    Heard {
        gain: volume * range / distance.max(range),
        // What is at the listener's own head comes from no side.
        pan: towards.dot(listener.eye.right()) * WIDEST * distance.min(1.0),
        rate: pitch * closing(listener.velocity.dot(towards)) / closing(velocity.dot(towards)),
    }
}
