//! Inverse kinematics: aiming one joint, and reaching with two.

use super::Rig;
use super::frame::{JointFrame, arc, rotation_vector};
use crate::Transform;
use crate::math::{Quat, Vec3, max, min};

/// A limb whose middle joint is nearer to its line than this share of its length is straight, and shows no way to bend.
const STRAIGHT: f32 = 2e-3;

/// A pose that is being changed. Points and rotations are in the space that `model` is in.
pub(crate) struct Posing<'a> {
    pub rig: &'a Rig,
    pub model: JointFrame,
    /// Each joint's, in its parent's space.
    pub poses: &'a mut [Transform],
}

impl Posing<'_> {
    fn frame(&self, joint: u32) -> JointFrame {
        self.rig.frame(&self.model, self.poses, Some(joint))
    }

    /// Turns a joint about its own position.
    pub fn turn(&mut self, joint: u32, turn: Quat) {
        let parent = self.rig.frame(&self.model, self.poses, self.rig.joints[joint as usize].parent);
        let pose = &mut self.poses[joint as usize];
        parent.turn_child(pose, turn * parent.then(pose).rotation);
    }

    /// Turns a joint by at most `limit`, so that an axis of its own space points at `target`.
    pub fn aim(&mut self, joint: u32, axis: Vec3, target: Vec3, limit: f32) {
        let frame = self.frame(joint);
        let turn = rotation_vector(arc(frame.matrix.transform_vector3(axis), target - frame.position()));
        self.turn(joint, Quat::from_scaled_axis(turn.clamp_length_max(limit)));
    }

    /// Turns the upper and the middle joint of a limb so that its end is at `target`, or as near as it can be. The end
    /// keeps its rotation. The middle bends toward `pole`; with none, the way that it is bent, or if it is straight
    /// along `otherwise`.
    pub fn reach(
        &mut self,
        [upper, middle, end]: [u32; 3],
        target: Vec3,
        pole: Option<Vec3>,
        otherwise: Vec3,
    ) {
        let (root, hand) = (self.frame(upper).position(), self.frame(end));
        let (elbow, wrist) = (self.frame(middle).position() - root, hand.position() - root);
        let (first, second) = (elbow.length(), (wrist - elbow).length());
        let Some(line) = (target - root).try_normalize().filter(|_| first * second > 0.0) else { return };
        let span = max(min(target.distance(root), first + second), (first - second).abs());
        let old_line = wrist.normalize_or(elbow / first);
        let across = |vector: Vec3, line: Vec3| {
            Some(vector.reject_from_normalized(line))
                .filter(|it| it.length() > STRAIGHT * vector.length())
                .map(Vec3::normalize)
        };
        let old_side = across(elbow, old_line).or_else(|| across(otherwise, old_line));
        let old_side = old_side.unwrap_or_else(|| old_line.any_orthonormal_vector());

        // The law of cosines gives the triangle. It is made in the limb's own plane, so the middle turns as a hinge.
        let along = ((span * span + first * first - second * second) / max(2.0 * span, f32::MIN_POSITIVE))
            .clamp(-first, first);
        let bent = old_line * along + old_side * max(first * first - along * along, 0.0).sqrt();
        let normal = old_line.cross(old_side);
        let in_plane = |from: Vec3, to: Vec3, normal: Vec3| {
            Quat::from_axis_angle(normal, crate::math::atan2(from.cross(to).dot(normal), from.dot(to)))
        };
        let lift = in_plane(elbow, bent, normal);
        self.turn(upper, lift);
        self.turn(middle, in_plane(lift * (wrist - elbow), old_line * span - bent, normal));

        let swing = arc(old_line, line);
        let side = pole.and_then(|pole| across(pole - root, line));
        self.turn(upper, side.map_or(Quat::IDENTITY, |side| in_plane(swing * old_side, side, line)) * swing);
        self.turn(end, hand.rotation * self.frame(end).rotation.conjugate());
    }
}
