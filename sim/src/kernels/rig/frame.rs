//! Where a posed joint is, and the way back from there to its own space.

use super::Rig;
use super::curve::unit;
use crate::Transform;
use crate::math::{Affine3A, Quat, Vec3, cbrt};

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

/// The half turn, if any, that is left of a scale's signs once they are all made the same.
#[inline]
fn flip(scale: Vec3) -> Quat {
    let sign = scale.signum();
    let kept = (sign * sign.element_product()).max(Vec3::ZERO);
    if kept == Vec3::ONE { Quat::IDENTITY } else { Quat::from_vec4(kept.extend(0.0)) }
}

impl JointFrame {
    pub const IDENTITY: Self = Self { matrix: Affine3A::IDENTITY, rotation: Quat::IDENTITY };

    /// The frame of a child that has this pose.
    #[inline]
    pub fn then(&self, pose: &Transform) -> Self {
        let rotation = unit(pose.rotation.into());
        Self {
            matrix: self.matrix
                * Affine3A::from_scale_rotation_translation(pose.scale, rotation, pose.position),
            rotation: self.rotation * rotation * flip(pose.scale),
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
    #[inline]
    pub fn turn_child(&self, pose: &mut Transform, rotation: Quat) {
        pose.rotation = unit((self.rotation.conjugate() * rotation * flip(pose.scale).conjugate()).into());
    }

    /// The same for its position. It stays as it is under a parent that is scaled to nothing.
    #[inline]
    pub fn move_child(&self, pose: &mut Transform, position: Vec3) {
        let local = self.matrix.matrix3.inverse() * (position - self.position());
        if local.is_finite() {
            pose.position = local;
        }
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
