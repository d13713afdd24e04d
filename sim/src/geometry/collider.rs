//! What an object collides as.

use serde::{Deserialize, Serialize};

use crate::geometry::{CompoundId, MeshId};
use crate::math::{Vec3, max};

/// A collision shape, centred on the object's position. The object's scale applies to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    Box {
        /// The full width, height and depth.
        size: Vec3,
    },
    /// A ball.
    Sphere {
        /// Metres.
        radius: f32,
    },
    /// A ball stretched along the object's axes.
    Ellipsoid {
        /// Along X, Y and Z.
        radii: Vec3,
    },
    /// A capsule along Y.
    Capsule {
        /// Metres.
        radius: f32,
        /// From tip to tip: at least twice the radius.
        height: f32,
    },
    /// A cylinder along Y.
    Cylinder {
        /// Metres.
        radius: f32,
        /// From cap to cap.
        height: f32,
    },
    /// The triangles of a mesh, where the file has them. Both sides block, and there is no inside.
    Mesh(MeshId),
    /// The convex hull of a mesh's points.
    Hull(MeshId),
    /// Several convex parts, from [`SceneDef::add_compound`](crate::scene::SceneDef::add_compound).
    Compound(CompoundId),
}

/// How a surface grips and bounces.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Surface {
    /// Coulomb friction: 0 is ice, and a box holds on slopes up to `atan(friction)`.
    pub friction: f32,
    /// The share of its approach speed with which a thing bounces off, from 0 to 1.
    pub restitution: f32,
}

impl Default for Surface {
    fn default() -> Self {
        Self { friction: 0.5, restitution: 0.0 }
    }
}

setters!(Surface { friction: [f32], restitution: [f32] });

impl Surface {
    /// A surface with this grip and bounce.
    pub const fn new(friction: f32, restitution: f32) -> Self {
        Self { friction, restitution }
    }

    /// What a pair uses: the geometric mean of the frictions and the larger restitution.
    #[must_use]
    pub(crate) fn against(self, other: Self) -> Self {
        Self {
            friction: if self.friction == other.friction {
                self.friction
            } else {
                (self.friction * other.friction).sqrt()
            },
            restitution: max(self.restitution, other.restitution),
        }
    }
}

/// A set of the 32 collision layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layers(pub u32);

impl Layers {
    /// No layer.
    pub const NONE: Self = Self(0);
    /// Layer 0, which objects are on unless told.
    pub const DEFAULT: Self = Self(1);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// Layer `number` alone.
    ///
    /// # Panics
    /// Past 31, which in a constant is a compile error.
    pub const fn only(number: u32) -> Self {
        assert!(number < u32::BITS, "there are 32 layers, numbered from 0");
        Self(1 << number)
    }

    /// Whether the sets share a layer.
    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Layers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::Not for Layers {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The component of an object that has a shape. Two objects meet when each is on a layer that the
/// other collides with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Collider {
    /// A character's is its capsule, which stands on its position, unscaled, and follows its profile.
    pub shape: Shape,
    /// Friction and restitution.
    pub surface: Surface,
    /// The layers that it is on.
    pub layers: Layers,
    /// The layers that it collides with.
    pub collides_with: Layers,
}

setters!(Collider { surface: [Surface], layers: [Layers], collides_with: [Layers] });

impl Collider {
    /// On the default layer, colliding with all.
    pub fn new(shape: Shape) -> Self {
        Self { shape, surface: Surface::default(), layers: Layers::DEFAULT, collides_with: Layers::ALL }
    }

    /// Whether the layers of the two let them meet.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.layers.meets(other.collides_with) && other.layers.meets(self.collides_with)
    }
}
