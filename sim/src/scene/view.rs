//! The pieces of a snapshot, as plain data: what is drawn, heard and shown over the picture.

use std::ops::Range;

use crate::math::Vec3;
use crate::scene::{Light, LookDef, ModelId, SoundId};
use crate::{ObjectId, PlayerId, Shape, Transform};

/// The static layer: shared by every snapshot until a game changes one of its objects.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scenery {
    /// Equal for equal layers, across sims, seeks and rollbacks. Compare it to know when to upload.
    pub revision: u64,
    /// In id order.
    pub instances: Vec<Instance>,
    /// Includes the default lights of a scene that has none.
    pub lights: Vec<PlacedLight>,
}

/// An index into [`Content::appearances`](crate::Content::appearances).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AppearanceId(pub u32);

/// What instances that can be drawn together share.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Appearance {
    /// What is drawn.
    pub model: Option<ModelId>,
    /// Where the model is in the instance's space: a character's is turned half a circle.
    pub model_offset: Transform,
    /// A model of the same vertex count, which an instance's last morph weight blends into.
    pub morph_to: Option<ModelId>,
    /// What is drawn if there is no model, or its file is missing.
    pub shape: Option<Shape>,
    /// Where the shape is in the instance's space: a character's capsule stands on its position.
    pub shape_offset: Transform,
    /// Its texture, shadows and so on. The colour is each instance's tint instead.
    pub look: LookDef,
}

/// One drawn object.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The same in every snapshot. A vehicle's wheel has one of its own, which names no object.
    pub id: ObjectId,
    /// What it looks like.
    pub appearance: AppearanceId,
    /// In world space.
    pub transform: Transform,
    /// Linear RGBA, multiplying its materials.
    pub tint: [f32; 4],
    /// Where this differs between two snapshots, the object jumped: don't blend.
    pub teleports: u32,
    /// Its part of [`Snapshot::clips`](crate::snapshot::Snapshot::clips).
    pub clips: Range<u32>,
    /// Its part of [`Snapshot::morphs`](crate::snapshot::Snapshot::morphs).
    pub morphs: Range<u32>,
    /// Its part of [`Snapshot::poses`](crate::snapshot::Snapshot::poses).
    pub poses: Range<u32>,
}

impl Instance {
    /// An untinted instance at rest.
    pub fn new(id: ObjectId, appearance: AppearanceId, transform: Transform) -> Self {
        Self {
            id,
            appearance,
            transform,
            tint: [1.0; 4],
            teleports: 0,
            clips: 0..0,
            morphs: 0..0,
            poses: 0..0,
        }
    }

    /// Where to draw it, `blend` of the way from `previous`: the same object in the snapshot before. One
    /// that is new or was teleported is drawn where it is now.
    pub fn blended(&self, previous: Option<&Self>, blend: f32) -> Transform {
        match previous {
            Some(previous)
                if previous.teleports == self.teleports && previous.transform != self.transform =>
            {
                previous.transform.lerp(&self.transform, blend)
            }
            _ => self.transform,
        }
    }
}

/// A light in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlacedLight {
    /// Its object; `None` for a default light.
    pub id: Option<ObjectId>,
    /// Its kind, colour and reach.
    pub light: Light,
    /// Metres.
    pub position: Vec3,
    /// The way that it shines.
    pub direction: Vec3,
}

/// A place to look and listen from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// The object that is the viewer, if any.
    pub id: Option<ObjectId>,
    /// The eye, unscaled. It looks along its forward.
    pub eye: Transform,
    /// Metres a second, for the Doppler shift.
    pub velocity: Vec3,
    /// The vertical field of view, in radians.
    pub fov: f32,
    /// Nothing nearer is drawn.
    pub near: f32,
    /// Nothing farther is drawn.
    pub far: f32,
    /// The object that the eye is inside, which is not to be drawn.
    pub hides: Option<ObjectId>,
    /// Where this differs between two snapshots, the view cut: don't blend.
    pub teleports: u32,
}

impl View {
    /// A view from `eye` with the default lens.
    pub fn new(eye: Transform) -> Self {
        let crate::scene::Camera { fov, near, far, .. } = Default::default();
        Self { id: None, eye, velocity: Vec3::ZERO, fov, near, far, hides: None, teleports: 0 }
    }

    /// The view `blend` of the way from `previous` to this one, or this one after a cut.
    #[must_use]
    pub fn blended(&self, previous: &Self, blend: f32) -> Self {
        let continuous = previous.id == self.id && previous.teleports == self.teleports;
        Self { eye: if continuous { previous.eye.lerp(&self.eye, blend) } else { self.eye }, ..*self }
    }
}

/// A sound that starts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SoundCue {
    /// Which.
    pub sound: SoundId,
    /// What it comes from, and follows while it lasts.
    pub object: Option<ObjectId>,
    /// Metres.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
}

/// One thing that a game shows over the picture. Items with one anchor stack in their order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HudItem {
    /// Who sees it; `None` for everyone.
    pub player: Option<PlayerId>,
    /// Where on the screen.
    pub anchor: Anchor,
    /// Plain text; it may have several lines.
    pub text: String,
    /// Draws a bar behind the text, filled from 0 to 1.
    pub bar: Option<f32>,
    /// Linear RGBA.
    pub color: [f32; 4],
}

setters!(HudItem { player: [some PlayerId], bar: [some f32], color: [[f32; 4]] });

impl HudItem {
    /// White text for everyone.
    pub fn new(anchor: Anchor, text: impl Into<String>) -> Self {
        Self { player: None, anchor, text: text.into(), bar: None, color: [1.0; 4] }
    }
}

/// A place on a player's screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the whole meaning")]
pub enum Anchor {
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

/// A line that shows what the sim is thinking.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLine {
    /// One end.
    pub from: Vec3,
    /// The other.
    pub to: Vec3,
    /// What it outlines.
    pub kind: DebugKind,
}

impl DebugLine {
    /// A line between two points.
    pub const fn new(from: Vec3, to: Vec3, kind: DebugKind) -> Self {
        Self { from, to, kind }
    }
}

/// What a [`DebugLine`] outlines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugKind {
    /// A solid collision shape.
    Shape,
    /// A ghost's shape.
    Ghost,
    /// A bounding box.
    Aabb,
    /// A bounding sphere.
    Sphere,
    /// A bounding ellipsoid.
    Ellipsoid,
    /// A contact's normal, from its point.
    Contact,
    /// A bone.
    Skeleton,
    /// A joint's anchors, axis and limits.
    Joint,
    /// An edge or a link of the navigation mesh.
    NavMesh,
    /// The way that an agent has left to go.
    NavPath,
    /// How hard a contact pushes: a quarter of a metre for each tenfold of newtons.
    Impulse,
    /// The reach of a spawner.
    Spawner,
    /// The box around a model that has no collision shape.
    Model,
    /// A game's own, in this linear colour.
    Game([u8; 3]),
}
