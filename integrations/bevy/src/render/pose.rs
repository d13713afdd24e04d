//! Gives joints and morphs the sim's poses, blended between ticks.

use std::sync::Arc;

use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use tickwork::rig::{ClipSample, JointPose, Rig};
use tickwork::snapshot::{Instance, Snapshot};
use tickwork::{ObjectId, math};

use super::library::Kit;
use crate::{Simulation, ToBevy};

/// On the root of a model whose joints are entities.
#[derive(Component)]
pub(super) struct Skeleton {
    id: ObjectId,
    rig: Arc<Rig>,
    morphs_to: bool,
    joints: Vec<Entity>,
    /// Each mesh that morphs, with its targets' places among the weights.
    morphing: Vec<(Entity, Vec<usize>)>,
    /// What the joints show now, so that a model at rest is not posed again.
    shown: Pose,
}

impl Skeleton {
    pub fn new(id: ObjectId, kit: &Kit, joints: Vec<Entity>, morphing: Vec<(Entity, Vec<usize>)>) -> Self {
        Self {
            id,
            rig: kit.model.rig.clone(),
            morphs_to: kit.morphs_to,
            joints,
            morphing,
            shown: Pose::default(),
        }
    }
}

/// What places a model's joints.
#[derive(Default, PartialEq)]
pub(super) struct Pose {
    samples: Vec<ClipSample>,
    /// What a ragdoll or the game has put in place of the clips.
    set: Vec<JointPose>,
}

/// One instance between two ticks.
struct Moment<'a> {
    /// Without the tick before if it is new, or has teleported.
    before: Option<(&'a Snapshot, &'a Instance)>,
    now: (&'a Snapshot, &'a Instance),
    blend: f32,
}

impl<'a> Moment<'a> {
    fn of(id: ObjectId, [previous, current]: &'a [Snapshot; 2], blend: f32) -> Option<Self> {
        let now = current.instance(id)?;
        let is_continuous = |before: &&Instance| {
            previous.tick < current.tick
                && (before.teleports, before.appearance) == (now.teleports, now.appearance)
        };
        let before = previous.instance(id).filter(is_continuous).map(|before| (previous, before));
        Some(Self { before, now: (current, now), blend })
    }

    fn pose(&self, rig: &Rig, pose: &mut Pose) {
        let (current, now) = self.now;
        pose.samples.clear();
        pose.set.clear();
        let Some((previous, before)) = self.before else {
            pose.samples.extend_from_slice(current.clips_of(now));
            return pose.set.extend_from_slice(current.poses_of(now));
        };
        let seconds = current.content.settings().dt() * (current.tick - previous.tick) as f32;
        rig.blend_samples(
            previous.clips_of(before),
            current.clips_of(now),
            self.blend,
            seconds,
            &mut pose.samples,
        );
        rig.blend_poses(previous.poses_of(before), current.poses_of(now), self.blend, &mut pose.set);
    }

    /// The rig's morph weights, and then that of the morph into another model.
    fn weights(&self, skeleton: &Skeleton, weights: &mut Vec<f32>) {
        skeleton.rig.morphs(&skeleton.shown.samples, weights);
        let (own, set) = (weights.len(), self.now.0.morphs_of(self.now.1));
        weights.push(0.0);
        let was = self
            .before
            .map(|(previous, before)| previous.morphs_of(before))
            .filter(|was| was.len() == set.len());
        for (at, (was, now)) in was.unwrap_or(set).iter().zip(set).enumerate() {
            let at = if skeleton.morphs_to && at + 1 == set.len() { own } else { at };
            weights.get_mut(at).into_iter().for_each(|weight| *weight = was.lerp(*now, self.blend));
        }
    }
}

/// A joint in its parent's space. One that is scaled to nothing, as clips do to hide a part, has no rotation to find.
fn local(joints: &[math::Mat4], joint: usize, parent: Option<u32>) -> Transform {
    let own = joints[joint].to_bevy();
    let matrix = parent.map_or(own, |parent| joints[parent as usize].to_bevy().inverse() * own);
    let local = matrix.determinant().is_normal().then(|| Transform::from_matrix(matrix));
    let place = Some(matrix.w_axis.truncate()).filter(|place| place.is_finite()).unwrap_or_default();
    local.filter(Transform::is_finite).unwrap_or(Transform::from_translation(place).with_scale(Vec3::ZERO))
}

pub(super) fn pose(
    simulation: Res<Simulation>,
    mut skeletons: Query<&mut Skeleton>,
    mut transforms: Query<&mut Transform>,
    mut morphs: Query<&mut MeshMorphWeights>,
    mut scratch: Local<(Pose, Vec<math::Mat4>, Vec<f32>)>,
) {
    let Some(snapshots) = simulation.tracker.snapshots() else { return };
    let (pose, joints, all) = &mut *scratch;
    for mut skeleton in &mut skeletons {
        let Some(moment) = Moment::of(skeleton.id, snapshots, simulation.blend()) else { continue };
        moment.pose(&skeleton.rig, pose);
        if *pose != skeleton.shown {
            skeleton.rig.pose_with(&pose.samples, &pose.set, joints);
            std::mem::swap(pose, &mut skeleton.shown);
            for (at, (&entity, joint)) in skeleton.joints.iter().zip(&skeleton.rig.joints).enumerate() {
                transforms
                    .get_mut(entity)
                    .into_iter()
                    .for_each(|mut it| *it = local(joints, at, joint.parent));
            }
        }
        if !skeleton.morphing.is_empty() {
            moment.weights(&skeleton, all);
        }
        for (mesh, places) in &skeleton.morphing {
            if let Ok(MeshMorphWeights::Value { weights }) = morphs.get_mut(*mesh).as_deref_mut() {
                weights.iter_mut().zip(places).for_each(|(weight, &at)| *weight = all[at]);
            }
        }
    }
}
