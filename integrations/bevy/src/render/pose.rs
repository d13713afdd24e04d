//! Gives joints and morphs the sim's poses, blended between ticks.

use std::sync::Arc;

use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use tickwork::rig::{ClipSample, Rig};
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
}

impl Skeleton {
    pub fn new(id: ObjectId, kit: &Kit, joints: Vec<Entity>, morphing: Vec<(Entity, Vec<usize>)>) -> Self {
        Self { id, rig: kit.model.rig.clone(), morphs_to: kit.morphs_to, joints, morphing }
    }
}

/// One instance's pose at the frame's moment.
#[derive(Default)]
pub(super) struct Pose {
    samples: Vec<ClipSample>,
    /// In the model's space.
    joints: Vec<math::Mat4>,
    /// The rig's, and then that of the morph into another model.
    weights: Vec<f32>,
}

impl Pose {
    fn find(&mut self, skeleton: &Skeleton, [previous, current]: &[Snapshot; 2], now: &Instance, blend: f32) {
        let (rig, clips, set) = (&skeleton.rig, current.clips_of(now), current.morphs_of(now));
        let is_continuous =
            |before: &&Instance| (before.teleports, before.appearance) == (now.teleports, now.appearance);
        let before = previous.instance(now.id).filter(is_continuous).filter(|_| previous.tick < current.tick);
        self.samples.clear();
        match before {
            Some(before) => {
                let seconds = current.content.settings().dt() * (current.tick - previous.tick) as f32;
                rig.blend_samples(previous.clips_of(before), clips, blend, seconds, &mut self.samples);
            }
            None => self.samples.extend_from_slice(clips),
        }
        rig.pose(&self.samples, &mut self.joints);
        rig.morphs(&self.samples, &mut self.weights);
        self.weights.push(0.0);
        let was = before
            .map(|before| previous.morphs_of(before))
            .filter(|was| was.len() == set.len())
            .unwrap_or(set);
        for (at, (was, now)) in was.iter().zip(set).enumerate() {
            let at = if skeleton.morphs_to && at + 1 == set.len() { rig.morph_weights.len() } else { at };
            self.weights.get_mut(at).into_iter().for_each(|weight| *weight = was.lerp(*now, blend));
        }
    }

    /// A joint in its parent's space. One that is scaled to nothing, as clips do to hide a part, has no rotation to find.
    fn local(&self, joint: usize, parent: Option<u32>) -> Transform {
        let own = self.joints[joint].to_bevy();
        let matrix = parent.map_or(own, |parent| self.joints[parent as usize].to_bevy().inverse() * own);
        let local = (matrix.determinant().is_normal()).then(|| Transform::from_matrix(matrix));
        local.filter(Transform::is_finite).unwrap_or(Transform::from_scale(Vec3::ZERO))
    }
}

pub(super) fn pose(
    simulation: Res<Simulation>,
    skeletons: Query<&Skeleton>,
    mut transforms: Query<&mut Transform>,
    mut morphs: Query<&mut MeshMorphWeights>,
    mut pose: Local<Pose>,
) {
    let Some(snapshots) = simulation.tracker.snapshots() else { return };
    for skeleton in &skeletons {
        let Some(instance) = snapshots[1].instance(skeleton.id) else { continue };
        pose.find(skeleton, snapshots, instance, simulation.blend());
        for (at, (&entity, joint)) in skeleton.joints.iter().zip(&skeleton.rig.joints).enumerate() {
            if let Ok(mut transform) = transforms.get_mut(entity) {
                transform.set_if_neq(pose.local(at, joint.parent));
            }
        }
        for (mesh, places) in &skeleton.morphing {
            if let Ok(MeshMorphWeights::Value { weights }) = morphs.get_mut(*mesh).as_deref_mut() {
                weights.iter_mut().zip(places).for_each(|(weight, &at)| *weight = pose.weights[at]);
            }
        }
    }
}
