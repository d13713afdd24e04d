//! The components that belong to no one system.

use serde::{Deserialize, Serialize};

use crate::scene::check::{self, Checked};
use crate::{Kind, ObjectId, Transform, Velocity};

/// An object's kind and flags.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    /// What sort of thing it is.
    pub kind: Kind,
    /// False: not drawn.
    pub visible: bool,
    /// False: neither it nor what is attached to it is updated, drawn or collided with.
    pub enabled: bool,
    /// Blocks nothing and is blocked by nothing, but reports `enter` and `exit`.
    pub ghost: bool,
    /// Still blocks, but no `contact`, `enter`, `exit`, `hit` or `pickup` involves it.
    pub ignore_collisions: bool,
    pub(crate) grounded: bool,
    /// Something that it is attached to is disabled.
    pub(crate) suspended: bool,
    pub(crate) collisions: Collisions,
}

impl Object {
    /// Whether it is enabled, and so is everything that it is attached to.
    #[inline]
    pub fn is_active(&self) -> bool {
        self.enabled && !self.suspended
    }

    /// Whether a character, mover or body ended the last tick standing on something.
    pub fn is_grounded(&self) -> bool {
        self.grounded
    }
}

/// When an object last collided. It is written only when a touch begins or ends, so resting costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Collisions {
    /// How many objects it touches now.
    pub touching: u32,
    /// The last tick of a touch that has ended; 0, which no step makes, for never.
    pub last: u64,
}

/// How an object is drawn. It is saved and restored, but is no part of the checksum: rules must not read it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Linear RGBA, in place of the scene's `color`.
    pub tint: Option<[f32; 4]>,
    /// Counts its jumps, so that renderers don't blend across one.
    pub(crate) teleports: u32,
}

/// The blueprint of the content that an object was made from. The number is left out of the checksum,
/// because any edit of a scene shifts it; whatever a blueprint does shows in other components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Origin(pub u32);

/// The component of an attached object.
///
/// A mover or a path goes on moving in its parent's space. A character, body or projectile is held until it
/// is detached. Writing an attached object's `Transform` has no lasting effect: write `local`, call
/// [`set_local_transform`](crate::World::set_local_transform), or teleport it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    /// Its pose in the space of the parent, or of the parent's joint.
    pub local: Transform,
    pub(crate) id: ObjectId,
    pub(crate) joint: Option<u32>,
    /// How fast it went through the world on the last tick.
    pub(crate) achieved: Velocity,
}

impl Parent {
    pub(crate) fn new(id: ObjectId, joint: Option<u32>, local: Transform) -> Self {
        Self { local, id, joint, achieved: Velocity::default() }
    }

    /// What it is attached to.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    pub(crate) fn check(&self) -> Checked {
        check::transform(&self.local).map_err(|invalid| invalid.under("local"))
    }
}

/// The velocity that its floor gave a mover on the last tick. Only one that can be carried has it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Carried(pub Velocity);

impl Carried {
    /// How a mover with this velocity of its `own` moves through the world.
    #[inline]
    pub fn plus(&self, own: Velocity) -> Velocity {
        Velocity { linear: own.linear + self.0.linear, spin: own.spin + self.0.spin }
    }
}
