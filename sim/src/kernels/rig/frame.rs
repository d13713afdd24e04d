//! Where a posed joint is, and the way back from there to its own space.

use glam::Mat3A;

use super::Rig;
use super::curve::unit;
use crate::Transform;
use crate::math::{Affine3A, Quat, Vec3, Vec4, cbrt};

/// A joint in the space of its model or beyond.
///
/// The matrix places points exactly as a renderer does. The rotation is kept beside it, since one cannot be read from
/// a matrix that is stretched or flat. Any mirror counts as a rotation and a scale of −1 on all three axes, which
/// commutes with every rotation, so angles need no special case in a mirrored model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointFrame {
    pub matrix: Affine3A,
    pub rotation: Quat,
}

/// A rotation, and then the half turn, if any, that is left of a scale's signs once they are all made the same.
#[inline(always)]
fn flipped(rotation: Quat, scale: Vec3) -> Quat {
    match scale.is_negative_bitmask() {
        0b001 | 0b110 => rotation * Quat::from_vec4(Vec4::X),
        0b010 | 0b101 => rotation * Quat::from_vec4(Vec4::Y),
        0b100 | 0b011 => rotation * Quat::from_vec4(Vec4::Z),
        _ => rotation,
    }
}

impl JointFrame {
    pub const IDENTITY: Self = Self { matrix: Affine3A::IDENTITY, rotation: Quat::IDENTITY };

    /// The frame of a child that has this pose.
    #[inline(always)]
    pub fn then(&self, pose: &Transform) -> Self {
        let rotation = unit(pose.rotation.into());
        Self {
            matrix: self.matrix
                * Affine3A::from_scale_rotation_translation(pose.scale, rotation, pose.position),
            rotation: flipped(self.rotation * rotation, pose.scale),
        }
    }

    #[inline]
    pub fn position(&self) -> Vec3 {
        self.matrix.translation.into()
    }

    /// Its mean scale, which is negative in a mirror.
    pub fn scale(&self) -> f32 {
        cbrt(self.matrix.matrix3.determinant())
    }

    /// Changes the pose of a child so that its frame has this rotation.
    #[inline(always)]
    pub fn turn_child(&self, pose: &mut Transform, rotation: Quat) {
        pose.rotation = unit(flipped(self.rotation.conjugate() * rotation, pose.scale).into());
    }

    /// The same for its position. It stays as it is under a parent that is scaled to nothing.
    #[inline]
    pub fn move_child(&self, pose: &mut Transform, position: Vec3) {
        let local = self.matrix.matrix3.inverse() * (position - self.position());
        if local.is_finite() {
            pose.position = local;
        }
    }

    /// The frame of a child that has been [turned](Self::turn_child) and [moved](Self::move_child) to this place. It is
    /// that of [`then`](Self::then), but a chain of them need not wait for each other's sums.
    #[inline(always)]
    pub fn then_at(&self, pose: &Transform, position: Vec3, rotation: Quat) -> Self {
        let matrix3 = self.matrix.matrix3 * Mat3A::from_quat(pose.rotation).mul_diagonal_scale(pose.scale);
        Self { matrix: Affine3A { matrix3, translation: position.into() }, rotation }
    }
}

impl Rig {
    /// Replaces `frames` with every joint's, given the model's and each joint's pose in its parent's space.
    pub(crate) fn frames(&self, model: &JointFrame, poses: &[Transform], frames: &mut Vec<JointFrame>) {
        frames.clear();
        for (joint, pose) in self.joints.iter().zip(poses) {
            frames.push(joint.parent.map_or(model, |parent| &frames[parent as usize]).then(pose));
        }
    }

    /// The frame of one joint, or with none the model's.
    pub(crate) fn frame(&self, model: &JointFrame, poses: &[Transform], joint: Option<u32>) -> JointFrame {
        // `check` bounds the depth of this recursion.
        joint.map_or(*model, |at| {
            self.frame(model, poses, self.joints[at as usize].parent).then(&poses[at as usize])
        })
    }
}

/// A pose whose rotation has a length of 1, whatever a file gave it.
#[inline]
pub(crate) fn normalized(pose: &Transform) -> Transform {
    Transform { rotation: unit(pose.rotation.into()), ..*pose }
}

/// The shortest turn from one direction to another; none if either is zero.
pub(crate) fn arc(from: Vec3, to: Vec3) -> Quat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else { return Quat::IDENTITY };
    // By way of the halfway direction, which keeps its digits at angles near both zero and half a circle.
    let halfway = if (from + to).length_squared() > 1e-10 {
        (from + to).normalize()
    } else {
        from.any_orthonormal_vector()
    };
    unit(from.cross(halfway).extend(from.dot(halfway)))
}

/// A rotation as its axis times its angle, which is at most half a circle.
pub(crate) fn rotation_vector(turn: Quat) -> Vec3 {
    let sine = turn.xyz().length();
    let angle = 2.0 * crate::math::atan2(sine, turn.w.abs());
    if sine > 1e-12 { turn.xyz() * (turn.w.signum() * angle / sine) } else { Vec3::ZERO }
}
