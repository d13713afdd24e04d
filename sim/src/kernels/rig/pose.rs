//! From clip samples to joint matrices and morph weights.
//!
//! A pose is built in each joint's own space, a layer at a time, starting from rest. Each clip of a layer
//! starts from the pose below and replaces what it has curves for, so a layer that only blinks leaves the
//! body alone. The layer's clips are averaged by weight, and the average covers the pose below by the
//! layer's weight, within its mask. Only then are joints multiplied into model space.
//!
//! A renderer wants every joint, and walks each clip's curves once. The sim wants the one joint that a
//! sword hangs from, and walks up from it. Both do the same arithmetic on each joint in the same order,
//! so a hit box is exactly where the head is drawn.

use smallvec::SmallVec;

use super::curve::unit;
use super::{ClipSample, Curve, CurveTarget, JointPose, Rig};
use crate::Transform;
use crate::math::{Mat4, Vec3, Vec4};

/// One item a joint or a morph target. Rigs of ordinary size stay off the heap.
type Buffer<T> = SmallVec<[T; 64]>;

/// Each joint's pose in its parent's space.
pub(crate) type LocalPoses = Buffer<Transform>;

/// A weighted average of poses, being summed.
#[derive(Clone, Copy, Default)]
struct Mix {
    position: Vec3,
    rotation: Vec4,
    scale: Vec3,
    weight: f32,
}

impl Mix {
    fn add(&mut self, pose: &Transform, weight: f32) {
        let rotation = Vec4::from(pose.rotation);
        // q and −q are one rotation: taking the nearer makes the blend go by the shortest arc.
        let signed = if self.rotation.dot(rotation) < 0.0 { -weight } else { weight };
        self.position += pose.position * weight;
        self.rotation += rotation * signed;
        self.scale += pose.scale * weight;
        self.weight += weight;
    }

    fn average(&self) -> Transform {
        let (position, scale) = (self.position / self.weight, self.scale / self.weight);
        Transform { position, rotation: unit(self.rotation), scale }
    }

    /// Lays the average over `below`.
    fn cover(&self, below: &mut Transform, amount: f32) {
        if self.weight > 0.0 {
            *below = if amount < 1.0 { below.lerp(&self.average(), amount) } else { self.average() };
        }
    }
}

/// The samples of each layer that shows.
fn layers(samples: &[ClipSample]) -> impl Iterator<Item = &[ClipSample]> {
    samples.chunk_by(|a, b| a.layer == b.layer).filter(|layer| layer[0].layer_weight > 0.0)
}

fn matrix(parent: Option<Mat4>, pose: &Transform) -> Mat4 {
    let local = Transform { rotation: unit(pose.rotation.into()), ..*pose }.world_matrix();
    parent.map_or(local, |parent| parent * local)
}

impl Rig {
    /// Replaces `joints` with every joint's matrix, in model space. No samples give the rest pose, and a
    /// sample of a clip that the rig lacks is ignored.
    ///
    /// ```
    /// use tickwork_sim::Transform;
    /// use tickwork_sim::math::Vec3;
    /// use tickwork_sim::rig::{Joint, Rig};
    ///
    /// let joint = Joint::default().rest(Transform::at(Vec3::Y));
    /// let rig = Rig::default().joints(vec![joint.clone(), joint.parent(0)]);
    /// let mut joints = Vec::new();
    /// rig.pose(&[], &mut joints);
    /// assert_eq!(joints[1].w_axis.y, 2.0);
    /// assert_eq!(rig.pose_joint(&[], 1), joints[1]);
    /// ```
    pub fn pose(&self, samples: &[ClipSample], joints: &mut Vec<Mat4>) {
        self.pose_with(samples, &[], joints);
    }

    /// [`pose`](Self::pose), with some joints set otherwise, as [`Snapshot::poses_of`](crate::snapshot::Snapshot::poses_of)
    /// lists them. One that the rig lacks is ignored.
    pub fn pose_with(&self, samples: &[ClipSample], set: &[JointPose], joints: &mut Vec<Mat4>) {
        let mut poses = self.local_poses(samples);
        for &JointPose { joint, pose, weight } in set {
            if let Some(below) = poses.get_mut(joint as usize) {
                *below = if weight < 1.0 { below.lerp(&pose, weight) } else { pose };
            }
        }
        joints.clear();
        for (joint, pose) in self.joints.iter().zip(&poses) {
            joints.push(matrix(joint.parent.map(|parent| joints[parent as usize]), pose));
        }
    }

    /// One joint's matrix in model space, given each joint's pose: the same bits as `pose_with` gives it.
    pub(crate) fn matrix_of(&self, poses: &[Transform], joint: u32) -> Mat4 {
        let Some(node) = self.joints.get(joint as usize) else { return Mat4::IDENTITY };
        // `check` bounds the depth of this recursion.
        matrix(node.parent.map(|parent| self.matrix_of(poses, parent)), &poses[joint as usize])
    }

    /// What the clips make of each joint.
    pub(crate) fn local_poses(&self, samples: &[ClipSample]) -> LocalPoses {
        let mut poses: Buffer<Transform> = self.joints.iter().map(|joint| joint.rest).collect();
        for layer in layers(samples) {
            let mut mixes: Buffer<Mix> = SmallVec::from_elem(Mix::default(), poses.len());
            for (sample, curves) in self.playing(layer) {
                let mut posed = Buffer::from_slice(&poses);
                for curve in curves {
                    if let Some(joint) = curve.joint() {
                        curve.apply(sample.time, &mut posed[joint as usize]);
                    }
                }
                mixes.iter_mut().zip(&posed).for_each(|(mix, pose)| mix.add(pose, sample.weight));
            }
            for (joint, (mix, pose)) in (0..).zip(mixes.iter().zip(&mut poses)) {
                if self.is_within(joint, layer[0].mask) {
                    mix.cover(pose, layer[0].layer_weight);
                }
            }
        }
        poses
    }

    /// One joint's matrix, in model space: the same bits as [`pose`](Self::pose) gives it. This evaluates
    /// only the joint and its ancestors, and never allocates. A joint that the rig lacks is the identity.
    pub fn pose_joint(&self, samples: &[ClipSample], joint: u32) -> Mat4 {
        let Some(node) = self.joints.get(joint as usize) else { return Mat4::IDENTITY };
        let mut pose = node.rest;
        for layer in layers(samples).filter(|layer| self.is_within(joint, layer[0].mask)) {
            let mut mix = Mix::default();
            for (sample, curves) in self.playing(layer) {
                let mut posed = pose;
                for curve in curves.iter().filter(|curve| curve.joint() == Some(joint)) {
                    curve.apply(sample.time, &mut posed);
                }
                mix.add(&posed, sample.weight);
            }
            mix.cover(&mut pose, layer[0].layer_weight);
        }
        // `check` bounds the depth of this recursion.
        matrix(node.parent.map(|parent| self.pose_joint(samples, parent)), &pose)
    }

    /// Replaces `weights` with the morph weights: the rig's own, under those that the clips set. Masks
    /// name joints, and so don't apply.
    pub fn morphs(&self, samples: &[ClipSample], weights: &mut Vec<f32>) {
        weights.clone_from(&self.morph_weights);
        self.morphs_over(samples, weights);
    }

    /// Lays the clips' morph weights over `weights`, which has at least one for each of the rig's.
    pub(crate) fn morphs_over(&self, samples: &[ClipSample], weights: &mut [f32]) {
        if self.morph_weights.is_empty() {
            return;
        }
        for layer in layers(samples) {
            let total: f32 = self.playing(layer).map(|(sample, _)| sample.weight).sum();
            let below = Buffer::from_slice(weights);
            for (sample, curves) in self.playing(layer) {
                let mut posed = Buffer::from_slice(&below);
                for curve in curves {
                    if let CurveTarget::Morphs { first, count } = curve.target {
                        let span = curve.span(sample.time);
                        let run = posed[first as usize..][..count as usize].iter_mut();
                        run.enumerate().for_each(|(lane, weight)| *weight = curve.number(span, lane));
                    }
                }
                let share = sample.weight / total * crate::math::min(layer[0].layer_weight, 1.0);
                for ((weight, posed), below) in weights.iter_mut().zip(&posed).zip(&below) {
                    *weight += (posed - below) * share;
                }
            }
        }
    }

    /// The samples of a layer that count, with their curves.
    fn playing<'a>(&'a self, layer: &'a [ClipSample]) -> impl Iterator<Item = (&'a ClipSample, &'a [Curve])> {
        let weighty = layer.iter().filter(|sample| sample.weight > 0.0);
        weighty.filter_map(|sample| Some((sample, &self.clips.get(sample.clip as usize)?.curves[..])))
    }

    pub(crate) fn is_within(&self, joint: u32, mask: Option<u32>) -> bool {
        let mut line = std::iter::successors(Some(joint), |&joint| self.joints[joint as usize].parent);
        mask.is_none_or(|mask| line.find(|&joint| joint <= mask) == Some(mask))
    }
}
