//! What an object plays, as it is authored.

use serde::{Deserialize, Serialize};

use super::{ClipRef, ModelId, Repeat, SoundId};

/// Gives an object an animator over its model's clips.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AnimationDef {
    /// The clip that plays from the start.
    pub play: Option<ClipRef>,
    /// What `play` does at its end. Default: it loops.
    pub repeat: Repeat,
    /// Clip seconds per second; negative plays backward. Default 1.
    pub speed: f32,
    /// Seconds that a cross-fade takes. Default 0.2.
    pub fade: f32,
    /// What a character plays when it stands.
    pub idle: Option<ClipRef>,
    /// What a character plays when it walks.
    pub walk: Option<ClipRef>,
    /// What a character plays when it runs.
    pub run: Option<ClipRef>,
    /// What a character plays in the air.
    pub jump: Option<ClipRef>,
    /// Moments of clips that fire events.
    pub markers: Vec<MarkerDef>,
    /// Layers over the base one, numbered from 1 in this order.
    pub layers: Vec<LayerDef>,
    /// The morph weights to start with, in place of the model's own.
    pub morphs: Vec<f32>,
    /// A model of the same vertex count to morph into. Its weight is one more, after the model's own.
    pub morph_to: Option<ModelId>,
}

impl Default for AnimationDef {
    fn default() -> Self {
        Self {
            play: None,
            repeat: Repeat::Loop,
            speed: 1.0,
            fade: 0.2,
            idle: None,
            walk: None,
            run: None,
            jump: None,
            markers: Vec::new(),
            layers: Vec::new(),
            morphs: Vec::new(),
            morph_to: None,
        }
    }
}

setters!(AnimationDef {
    play: [some ClipRef], repeat: [Repeat], speed: [f32], fade: [f32], idle: [some ClipRef],
    walk: [some ClipRef], run: [some ClipRef], jump: [some ClipRef], markers: [Vec<MarkerDef>],
    layers: [Vec<LayerDef>], morphs: [Vec<f32>], morph_to: [some ModelId],
});

/// A moment of a clip that fires a `marker` event on each pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MarkerDef {
    /// The clip.
    pub clip: ClipRef,
    /// Seconds into it.
    pub time: f32,
    /// What the event carries.
    pub name: String,
    /// Cued with the event.
    pub sound: Option<SoundId>,
}

setters!(MarkerDef { sound: [some SoundId] });

impl MarkerDef {
    /// A silent marker.
    pub fn new(clip: impl Into<ClipRef>, time: f32, name: impl Into<String>) -> Self {
        Self { clip: clip.into(), time, name: name.into(), sound: None }
    }
}

/// A layer that plays over the ones below, so that a character can run and shoot at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LayerDef {
    /// The joint that, with its descendants, the layer moves. Default: all.
    pub mask: Option<String>,
    /// The clip that it loops from the start.
    pub play: Option<ClipRef>,
}

setters!(LayerDef { mask: [text], play: [some ClipRef] });
