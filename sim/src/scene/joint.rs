//! Joints, as they are authored.

use serde::{Deserialize, Serialize};

use crate::math::Vec3;

/// Names a joint of a running sim. No two joints of a level ever have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JointId(pub(crate) u64);

impl std::fmt::Display for JointId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "joint {}", self.0)
    }
}

/// What a joint leaves free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum JointKind {
    /// Nothing.
    #[default]
    Fixed,
    /// Turning about the axis.
    Hinge,
    /// Travel along the axis.
    Slider,
    /// All turning about the anchor.
    Ball,
    /// All but the distance between the anchors.
    Distance,
}

/// Drives a joint: a hinge or a ball about its axis, in radians, and a slider or a distance joint in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Motor {
    /// How fast it goes. With a target, it is the most that it may, and 0 leaves that open.
    pub speed: f32,
    /// Where it goes to and holds, measured as the limits are.
    pub target: Option<f32>,
    /// Newtons, or for turning newton-metres. With none, it is unlimited.
    pub max_force: Option<f32>,
}

setters!(Motor { speed: [f32], target: [some f32], max_force: [some f32] });

/// Pulls a joint toward its starting pose or length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Spring {
    /// Hertz, whatever the masses of the two bodies.
    pub frequency: f32,
    /// 0 swings for ever, and 1 just does not overshoot.
    pub damping: f32,
}

impl Spring {
    /// A spring of this many hertz, and this damping ratio.
    pub const fn new(frequency: f32, damping: f32) -> Self {
        Self { frequency, damping }
    }
}

/// What a game may change of a joint at any time. Angles are in radians.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct JointSettings {
    /// Low and high: a hinge's angle or a slider's travel, from the starting pose, or a distance. A distance joint with
    /// no limits, motor or spring keeps its starting length.
    pub limits: Option<[f32; 2]>,
    /// Half the angle of a ball's cone about its axis.
    pub swing: Option<f32>,
    /// Low and high: a ball's turn about its axis.
    pub twist: Option<[f32; 2]>,
    /// Drives it.
    pub motor: Option<Motor>,
    /// Pulls it back.
    pub spring: Option<Spring>,
    /// The force or the torque that it takes to move.
    pub friction: f32,
    /// Past this many newtons it is gone, with a `break` event.
    pub break_force: Option<f32>,
    /// The same, in newton-metres.
    pub break_torque: Option<f32>,
    /// Whether the two still collide.
    pub collide: bool,
}

/// A joint between an object and another, or the world. It starts in the pose that the two have when it is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct JointDef {
    /// What it leaves free.
    pub kind: JointKind,
    /// For [`World::find_joint`](crate::World::find_joint).
    pub name: Option<String>,
    /// The name of the other object; with none, the world. A child, a sibling or a parent is looked for first, and
    /// `"parent"` is the parent.
    pub to: Option<String>,
    /// In the object's own space.
    pub anchor: Vec3,
    /// In the object's own space. Default +Y.
    pub axis: Vec3,
    /// In the other's space. Default: where `anchor` starts.
    pub to_anchor: Option<Vec3>,
    /// Limits, motor and the rest.
    pub settings: JointSettings,
}

impl Default for JointDef {
    fn default() -> Self {
        Self::new(JointKind::Fixed)
    }
}

setters!(JointDef { name: [text], to: [text], anchor: [Vec3], axis: [Vec3], to_anchor: [some Vec3], settings: [JointSettings] });

macro_rules! settings {
    ($($field:ident: $type:ty),*) => {$(
        #[doc = concat!("Sets [`JointSettings::", stringify!($field), "`].")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.settings.$field = $field.into();
            self
        }
    )*};
}

impl JointDef {
    /// A joint of this kind to the world, at the object's origin.
    pub fn new(kind: JointKind) -> Self {
        let settings = JointSettings::default();
        Self { kind, name: None, to: None, anchor: Vec3::ZERO, axis: Vec3::Y, to_anchor: None, settings }
    }

    settings!(
        limits: [f32; 2], swing: f32, twist: [f32; 2], motor: Motor, spring: Spring, friction: f32, break_force: f32,
        break_torque: f32, collide: bool
    );
}
