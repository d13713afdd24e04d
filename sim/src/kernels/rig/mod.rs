//! A model's node tree and clips: what both the sim and renderers pose it by.

mod between;
mod check;
pub(crate) mod clip_ref;
mod curve;
pub(crate) mod frame;
mod pose;
pub(crate) mod ragdoll;
pub(crate) mod reach;
mod skin;

use serde::{Deserialize, Serialize};

use self::clip_ref::ClipRef;
pub(crate) use self::pose::LocalPoses;
pub use self::skin::{SkinCorner, SkinSample};
use crate::Transform;

/// The nodes of a model and the clips that move them. Posing one that fails its [`check`](Self::check) may panic;
/// those of a baked scene or a loaded model have passed it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Rig {
    /// Every node, whether or not a skin uses it. A parent comes before its children.
    pub joints: Vec<Joint>,
    /// In the order of the file.
    pub clips: Vec<Clip>,
    /// The morph weights with no clip playing. Each morphing mesh uses a run of them.
    pub morph_weights: Vec<f32>,
}

setters!(Rig { joints: [Vec<Joint>], clips: [Vec<Clip>], morph_weights: [Vec<f32>] });

impl Rig {
    /// The first joint of this name.
    pub fn joint(&self, name: &str) -> Option<u32> {
        self.joints.iter().position(|joint| !name.is_empty() && joint.name == name).map(|at| at as u32)
    }

    /// The first joint of this name, or a message that lists the joints.
    pub(crate) fn bone(&self, name: &str) -> Result<u32, String> {
        self.named("bone", name)
    }

    /// [`bone`](Self::bone), for where it need not be one.
    pub(crate) fn node(&self, name: &str) -> Result<u32, String> {
        self.named("node", name)
    }

    fn named(&self, what: &str, name: &str) -> Result<u32, String> {
        self.joint(name).ok_or_else(|| {
            let names = self.joints.iter().map(|joint| joint.name.as_str()).filter(|name| !name.is_empty());
            let listed = names.clone().map(|name| format!("{name:?}"));
            let known = listing(&format!("{what}s"), listed);
            format!("the model has no {what} {name:?}{}; {known}", nearest(name, names))
        })
    }

    /// The index of a clip, or a message that lists the clips.
    pub(crate) fn clip(&self, clip: &ClipRef) -> Result<u32, String> {
        let found = match clip {
            ClipRef::Name(name) => self.clips.iter().position(|clip| clip.name.as_ref() == Some(name)),
            ClipRef::Index(index) => Some(*index as usize).filter(|&index| index < self.clips.len()),
        };
        found.map(|index| index as u32).ok_or_else(|| {
            let names = self.clips.iter().filter_map(|clip| clip.name.as_deref());
            let wanted = match clip {
                ClipRef::Name(name) => format!("{name:?}{}", nearest(name, names)),
                ClipRef::Index(index) => format!("{index} (they count from 0)"),
            };
            let listed = self.clips.iter().enumerate().map(|(index, clip)| match &clip.name {
                Some(name) => format!("{name:?}"),
                None => index.to_string(),
            });
            format!("the model has no clip {wanted}; {}", listing("clips", listed))
        })
    }
}

/// Names that an error lists. More: a damaged file floods the terminal.
const LISTED: usize = 200;

fn listing(what: &str, mut names: impl Iterator<Item = String>) -> String {
    let shown: Vec<String> = names.by_ref().take(LISTED).collect();
    match (shown.is_empty(), names.count()) {
        (true, _) => format!("it has no {what}"),
        (false, 0) => format!("its {what} are {}", shown.join(", ")),
        (false, more) => format!("its {what} are {} and {more} more", shown.join(", ")),
    }
}

fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    let short = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    let wanted = short(wanted);
    let distances = names.map(|name| (strsim::osa_distance(&wanted, &short(name)), name));
    let near = distances.min().filter(|(distance, _)| *distance <= 1 + wanted.len() / 4);
    near.map(|(_, name)| format!(" (did you mean {name:?}?)")).unwrap_or_default()
}

/// A node of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Joint {
    /// Empty if the file gives none.
    pub name: String,
    /// An earlier joint.
    pub parent: Option<u32>,
    /// Relative to the parent, with no clip playing.
    pub rest: Transform,
    /// Whether its file hides it, and so what is under it. A game may show it.
    pub hidden: bool,
}

setters!(Joint { name: [into String], parent: [into Option<u32>], rest: [Transform], hidden: [bool] });

/// One animation of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Clip {
    /// `None` if the file gives none.
    pub name: Option<String>,
    /// Its length, counted from 0; it may be 0.
    pub seconds: f32,
    /// What it moves. Anything else stays as the layers below have it, or else at rest.
    pub curves: Vec<Curve>,
}

setters!(Clip { name: [text], seconds: [f32], curves: [Vec<Curve>] });

/// The keys of one property of a joint, or of a run of morph weights. They replace the rest value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// What the keys set.
    pub target: CurveTarget,
    /// How to get from key to key.
    pub interpolation: KeyInterpolation,
    /// Seconds, never decreasing; at least one.
    #[serde(with = "crate::base::packed")]
    pub times: Vec<f32>,
    /// Per key, as many numbers as the target has; for cubic keys an in-tangent, a value and an out-tangent.
    #[serde(with = "crate::base::packed")]
    pub values: Vec<f32>,
}

impl Curve {
    /// A curve with a key at each of `times`.
    pub fn new(
        target: CurveTarget,
        interpolation: KeyInterpolation,
        times: Vec<f32>,
        values: Vec<f32>,
    ) -> Self {
        Self { target, interpolation, times, values }
    }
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
#[non_exhaustive]
pub struct ClipSample {
    /// An index into [`Rig::clips`]. A clip is in a layer at most once.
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

setters!(ClipSample {
    clip: [u32], time: [f32], speed: [f32], weight: [f32], layer: [u8], layer_weight: [f32], mask: [into Option<u32>],
});

impl ClipSample {
    /// A clip alone on the base layer, `time` seconds in, at full weight and speed.
    pub fn new(clip: u32, time: f32) -> Self {
        Self { clip, time, speed: 1.0, weight: 1.0, layer: 0, layer_weight: 1.0, mask: None }
    }
}

/// A joint's pose in place of the one that the clips give it: what a ragdoll or a game's bone control made of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointPose {
    /// An index into [`Rig::joints`].
    pub joint: u32,
    /// Relative to the joint's parent.
    pub pose: Transform,
    /// How much it covers the clips, from 0 to 1. In a snapshot it is 1.
    pub weight: f32,
}

impl JointPose {
    /// A pose at full weight.
    pub fn new(joint: u32, pose: Transform) -> Self {
        Self { joint, pose, weight: 1.0 }
    }
}
