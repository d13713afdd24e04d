//! A model's node tree and clips: what both the sim and renderers pose it by.

use serde::{Deserialize, Serialize};

use crate::Transform;

/// The nodes of a model and the clips that move them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rig {
    /// Every node, whether or not a skin uses it. A parent comes before its children.
    pub joints: Vec<Joint>,
    /// In the order of the file.
    pub clips: Vec<Clip>,
    /// The morph weights with no clip playing. Each morphing mesh uses a run of them.
    pub morph_weights: Vec<f32>,
}

/// A node of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Joint {
    /// Empty if the file gives none.
    pub name: String,
    /// An earlier joint.
    pub parent: Option<u32>,
    /// Relative to the parent, with no clip playing.
    pub rest: Transform,
}

/// One animation of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Clip {
    /// `None` if the file gives none.
    pub name: Option<String>,
    /// Its length, counted from 0; it may be 0.
    pub seconds: f32,
    /// What it moves. Anything else stays at rest.
    pub curves: Vec<Curve>,
}

/// The keys of one property of a joint, or of a run of morph weights. They replace the rest value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// What the keys set.
    pub target: CurveTarget,
    /// How to get from key to key.
    pub interpolation: KeyInterpolation,
    /// Seconds, never decreasing; at least one.
    #[serde(with = "crate::packed")]
    pub times: Vec<f32>,
    /// Per key, as many numbers as the target has; for cubic keys an in-tangent, a value and an out-tangent.
    #[serde(with = "crate::packed")]
    pub values: Vec<f32>,
}

/// What a [`Curve`] sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum CurveTarget {
    /// A joint's position: x, y, z.
    Position(u32),
    /// A joint's rotation: x, y, z, w.
    Rotation(u32),
    /// A joint's scale: x, y, z.
    Scale(u32),
    /// A run of the rig's morph weights.
    Morphs {
        /// Where the run starts.
        first: u32,
        /// Its length.
        count: u32,
    },
}

/// How a [`Curve`] gets from key to key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum KeyInterpolation {
    /// Holds each key until the next.
    Step,
    /// Straight, and by the shortest arc for rotations.
    #[default]
    Linear,
    /// glTF's cubic Hermite spline.
    Cubic,
}

/// One clip's part in a pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClipSample {
    /// An index into [`Rig::clips`].
    pub clip: u32,
    /// Seconds into the clip.
    pub time: f32,
    /// Clip seconds per second, so that a renderer can tell which way the time went between two ticks.
    pub speed: f32,
    /// Its share of its layer. The weights of a layer sum to 1.
    pub weight: f32,
    /// Later layers are laid over earlier ones. Samples are listed in the order of their layers.
    pub layer: u8,
    /// How much this sample's layer covers the ones below, from 0 to 1.
    pub layer_weight: f32,
    /// The joint that, with its descendants, this sample's layer is kept to; `None` for all.
    pub mask: Option<u32>,
}
