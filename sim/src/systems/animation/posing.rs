//! The pose that is shown: the clips, then a game's bone controls, then what is left of a fall, then a ragdoll.

use serde::{Deserialize, Serialize};

use super::control::BoneControls;
use super::samples;
use crate::kernels::rig::LocalPoses;
use crate::kernels::rig::frame::{JointFrame, normalized};
use crate::math::{Quat, Vec3};
use crate::rig::{JointPose, Rig};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::{ObjectId, Transform, World};

/// The component of an object some of whose joints are posed by physics.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Posture {
    /// In rising order.
    pub joints: Vec<u32>,
    /// One for each, in its parent's space.
    pub poses: Vec<Transform>,
}

reusing_clone!(Posture { joints, poses });

impl Posture {
    /// These joints, of the poses of them all.
    pub fn of(poses: &[Transform], wanted: impl Fn(u32) -> bool) -> Self {
        let kept = (0..).zip(poses).filter(|it| wanted(it.0));
        let (joints, poses) = kept.map(|(joint, pose)| (joint, normalized(pose))).unzip();
        Self { joints, poses }
    }

    pub(super) fn check(&self) -> Checked {
        if self.joints.len() != self.poses.len() || !self.joints.is_sorted_by(|a, b| a < b) {
            return Err(Invalid::new("joints", "are out of order, or are not one for each pose"));
        }
        self.poses.iter().try_for_each(|pose| check::rotation("poses", pose.rotation))
    }

    pub fn has(&self, joint: u32) -> bool {
        self.joints.binary_search(&joint).is_ok()
    }

    fn cover(&self, poses: &mut [Transform], weight: f32) {
        for (&joint, pose) in self.joints.iter().zip(&self.poses) {
            if let Some(below) = poses.get_mut(joint as usize) {
                *below = if weight < 1.0 { below.lerp(pose, weight) } else { *pose };
            }
        }
    }
}

/// The component of an object that is blending from a posture back into its animation.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Recovery {
    pub from: Posture,
    pub left: u32,
    pub ticks: u32,
    /// If it is getting up: the object's rotation, in which the posture lies as it fell.
    pub heading: Option<Quat>,
}

reusing_clone!(Recovery { from, left, ticks, heading });

impl Recovery {
    pub(super) fn check(&self) -> Checked {
        check::rotation("heading", self.heading.unwrap_or_default())?;
        self.from.check().map_err(|invalid| invalid.under("from"))
    }

    fn weight(&self) -> f32 {
        let share = self.left.min(self.ticks) as f32 / self.ticks.max(1) as f32;
        share * share * (3.0 - 2.0 * share)
    }
}

/// Matches an object whose pose is not just that of its clips.
pub(super) type Posed<'a> = hecs::Or<&'a BoneControls, hecs::Or<&'a Posture, &'a Recovery>>;

#[inline]
pub(super) fn is_posed(world: &World, id: ObjectId) -> bool {
    world.directory.entity(id).is_some_and(|entity| world.ecs.satisfies::<Posed<'_>>(entity))
}

/// The frame of the model of an object that has this pose. It leaves out the position, so that digits are not lost far
/// from the origin.
pub(crate) fn model_frame(world: &World, origin: Origin, object: &Transform) -> JointFrame {
    let turned = JointFrame::IDENTITY.then(&Transform { position: Vec3::ZERO, ..*object });
    turned.then(&world.content.blueprint(origin).model_offset())
}

/// All that is under a ragdoll, with the clips `ahead` by so many seconds but no further than their ends.
pub(crate) fn animated_poses(
    world: &World,
    id: ObjectId,
    origin: Origin,
    rig: &Rig,
    ahead: f32,
) -> LocalPoses {
    let mut samples = samples(world, id, origin);
    samples.iter_mut().filter(|_| ahead != 0.0).for_each(|sample| sample.time += sample.speed * ahead);
    let mut poses = rig.local_poses(&samples);
    world.peek(id, |controls: &BoneControls| controls.apply(world, (id, origin), rig, &mut poses));
    world.peek(id, |recovery: &Recovery| recovery.from.cover(&mut poses, recovery.weight()));
    poses
}

pub(crate) fn shown_poses(world: &World, id: ObjectId, origin: Origin, rig: &Rig) -> LocalPoses {
    let mut poses = LocalPoses::new();
    world.peek(id, |it: &Posture| {
        if it.poses.len() == rig.joints.len() {
            poses.extend_from_slice(&it.poses);
        }
    });
    if poses.is_empty() {
        poses = animated_poses(world, id, origin, rig, 0.0);
        world.peek(id, |posture: &Posture| posture.cover(&mut poses, 1.0));
    }
    poses
}

/// Appends the joints that may not be as the clips have them, in order.
pub(super) fn list_changes(world: &World, id: ObjectId, origin: Origin, list: &mut Vec<JointPose>) {
    let Some(model) = world.content.model(origin).filter(|_| is_posed(world, id)) else { return };
    let is_changed = |joint: u32| {
        world.peek(id, |it: &Posture| it.has(joint)) == Some(true)
            || world.peek(id, |it: &Recovery| it.from.has(joint)) == Some(true)
            || world.peek(id, |it: &BoneControls| it.moves(joint)) == Some(true)
    };
    let poses = (0..).zip(shown_poses(world, id, origin, &model.rig));
    list.extend(poses.filter(|it| is_changed(it.0)).map(|(joint, pose)| JointPose::new(joint, pose)));
}
