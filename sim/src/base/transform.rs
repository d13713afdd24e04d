//! Where an object is.

use serde::{Deserialize, Serialize};

use crate::math::{Mat4, Quat, Vec3};

/// A pose and a scale. As a component it is in world space, also for an attached object.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Along the object's own axes; negative mirrors. It applies to shape and model.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl From<Vec3> for Transform {
    fn from(position: Vec3) -> Self {
        Self::at(position)
    }
}

setters!(Transform { rotation: [Quat], scale: [Vec3] });

impl Transform {
    /// At the origin, facing −Z, unscaled.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// At `position`, facing −Z, unscaled.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// The direction that the object faces: its −Z.
    #[inline]
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// The object's +X.
    #[inline]
    pub fn right(&self) -> Vec3 {
        self.rotation * Vec3::X
    }

    /// The object's +Y.
    #[inline]
    pub fn up(&self) -> Vec3 {
        self.rotation * Vec3::Y
    }

    /// From the object's space to the world's.
    pub fn world_matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// From the world's space to the object's: the inverse of [`world_matrix`](Self::world_matrix).
    pub fn view_matrix(&self) -> Mat4 {
        Mat4::from_scale(self.scale.recip())
            * Mat4::from_quat(self.rotation.conjugate())
            * Mat4::from_translation(-self.position)
    }

    /// A point of the object's space, in the world's.
    #[inline]
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        self.position + self.rotation * (self.scale * point)
    }

    /// A point of the world's space, in the object's.
    #[inline]
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        self.rotation.conjugate() * (point - self.position) / self.scale
    }

    /// `child`, given relative to this, in the space that this is in. Scales multiply axis by axis, so a
    /// turned child of a stretched parent is never sheared.
    pub fn compose(&self, child: &Self) -> Self {
        Self {
            position: self.to_world(child.position),
            rotation: (self.rotation * self.mirror(child.rotation)).normalize(),
            scale: self.scale * child.scale,
        }
    }

    /// This, relative to `parent`: the inverse of [`compose`](Self::compose).
    pub fn relative_to(&self, parent: &Self) -> Self {
        Self {
            position: parent.to_local(self.position),
            rotation: parent.mirror(parent.rotation.conjugate() * self.rotation).normalize(),
            scale: self.scale / parent.scale,
        }
    }

    /// The pose `amount` of the way to `other`, turning by the shortest arc.
    pub fn lerp(&self, other: &Self, amount: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, amount),
            rotation: self.rotation.slerp(other.rotation, amount),
            scale: self.scale.lerp(other.scale, amount),
        }
    }

    /// A rotation as it looks in the mirrors that this scale holds.
    fn mirror(&self, rotation: Quat) -> Quat {
        let sign = self.scale.signum();
        let axis = rotation.xyz() * sign * sign.element_product();
        Quat::from_xyzw(axis.x, axis.y, axis.z, rotation.w)
    }
}

/// How fast an object moves. Movers, bodies and projectiles follow it; for characters, paths and attached
/// objects it reports what the last tick achieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Velocity {
    /// Metres a second, in world space.
    pub linear: Vec3,
    /// A world axis scaled by radians a second.
    pub spin: Vec3,
}
