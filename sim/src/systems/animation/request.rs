//! What a game can ask of an animator.

use super::ramp::Ease;
use crate::rig::Rig;
use crate::scene::{ClipRef, Repeat};

/// A clip of a model, by name or by its place in the file. `"Walk"` and `3` both convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClipKey<'a> {
    /// By name.
    Name(&'a str),
    /// Counted from 0.
    Index(u32),
}

impl<'a> From<&'a str> for ClipKey<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl From<u32> for ClipKey<'_> {
    fn from(index: u32) -> Self {
        Self::Index(index)
    }
}

impl ClipKey<'_> {
    /// Allocates only to fail.
    pub(super) fn find(self, rig: &Rig) -> Result<u32, String> {
        match self {
            Self::Index(index) => rig.clip(&index.into()),
            Self::Name(name) => match rig.clips.iter().position(|clip| clip.name.as_deref() == Some(name)) {
                Some(index) => Ok(index as u32),
                None => rig.clip(&ClipRef::from(name)),
            },
        }
    }
}

/// A clip to play, and how. A name or an index converts to one that loops on the base layer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Play<'a> {
    /// What to play.
    pub clip: ClipKey<'a>,
    /// 0, the default, is the base layer; the object's `animation.layers` count from 1.
    pub layer: u8,
    /// What it does at its end. Default: it loops.
    pub repeat: Repeat,
    /// Clip seconds per second, within ±1,000; negative plays backward. Default: the object's own.
    pub speed: Option<f32>,
    /// Seconds that the cross-fade takes; 0 switches at once. Default: the object's own.
    pub fade: Option<f32>,
    /// How the cross-fade spends its time.
    pub ease: Ease,
    /// Whether a clip that is already playing starts again. Default: it carries on.
    pub restart: bool,
}

setters!(Play<'_> { layer: [u8], repeat: [Repeat], speed: [some f32], fade: [some f32], ease: [Ease], restart: [bool] });

impl<'a> Play<'a> {
    /// Loops a clip.
    pub fn looped(clip: impl Into<ClipKey<'a>>) -> Self {
        let (clip, repeat, ease) = (clip.into(), Repeat::Loop, Ease::Linear);
        Self { clip, layer: 0, repeat, speed: None, fade: None, ease, restart: false }
    }

    /// Plays a clip from its start, and holds its last frame.
    pub fn once(clip: impl Into<ClipKey<'a>>) -> Self {
        Self::looped(clip).repeat(Repeat::Once).restart(true)
    }
}

impl<'a, Clip: Into<ClipKey<'a>>> From<Clip> for Play<'a> {
    fn from(clip: Clip) -> Self {
        Self::looped(clip)
    }
}

/// A change to a playing clip, a layer or a morph weight: now or later, at once or gradually.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change<'a> {
    pub(super) clip: Option<ClipKey<'a>>,
    pub(super) setting: Setting,
    pub(super) value: f32,
    pub(super) layer: u8,
    pub(super) after: f32,
    pub(super) over: f32,
    pub(super) ease: Ease,
}

/// What a change sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) enum Setting {
    Speed,
    Weight,
    Enabled,
    Time,
    LayerWeight,
    Morph(u32),
}

impl<'a> Change<'a> {
    fn new(clip: Option<ClipKey<'a>>, setting: Setting, value: f32) -> Self {
        Self { clip, setting, value, layer: 0, after: 0.0, over: 0.0, ease: Ease::Linear }
    }

    /// Sets a clip's speed, within ±1,000.
    pub fn speed(clip: impl Into<ClipKey<'a>>, speed: f32) -> Self {
        Self::new(Some(clip.into()), Setting::Speed, speed)
    }

    /// Sets a clip's weight, from 0 to 1, and takes it out of any cross-fade. Its share of the pose is
    /// its weight over the sum for its layer.
    pub fn weight(clip: impl Into<ClipKey<'a>>, weight: f32) -> Self {
        Self::new(Some(clip.into()), Setting::Weight, weight)
    }

    /// Switches a clip on or off. While off it has no share of the pose, and its time stands still.
    pub fn enabled(clip: impl Into<ClipKey<'a>>, enabled: bool) -> Self {
        Self::new(Some(clip.into()), Setting::Enabled, f32::from(enabled))
    }

    /// Jumps to a time in a clip, without firing the markers on the way.
    pub fn time(clip: impl Into<ClipKey<'a>>, seconds: f32) -> Self {
        Self::new(Some(clip.into()), Setting::Time, seconds)
    }

    /// Sets how much a layer covers the ones below, from 0 to 1.
    pub fn layer_weight(layer: u8, weight: f32) -> Self {
        Self::new(None, Setting::LayerWeight, weight).layer(layer)
    }

    /// Sets a morph weight, in place of what the model or its clips say.
    pub fn morph(index: u32, weight: f32) -> Self {
        Self::new(None, Setting::Morph(index), weight)
    }

    /// Names the layer that the clip is on. Default: the base one.
    #[must_use]
    pub fn layer(self, layer: u8) -> Self {
        Self { layer, ..self }
    }

    /// Starts it this many seconds from now. If its clip is not playing by then, nothing happens.
    #[must_use]
    pub fn after(self, seconds: f32) -> Self {
        Self { after: seconds, ..self }
    }

    /// Spreads it over this many seconds. A switch or a jump happens at the start.
    #[must_use]
    pub fn over(self, seconds: f32) -> Self {
        Self { over: seconds, ..self }
    }

    /// Sets how it spends that time.
    #[must_use]
    pub fn ease(self, ease: Ease) -> Self {
        Self { ease, ..self }
    }
}
