//! From an instance's clips to the bone matrices and morph weights that the vertex shader reads.

use tickwork_sim::Aabb;
use tickwork_sim::math::{Mat4, Vec4};
use tickwork_sim::rig::{ClipSample, JointPose};
use tickwork_sim::scene::{ModelId, ObjectDef, SceneDef};
use tickwork_sim::snapshot::Instance;

use crate::Frame;
use crate::library::Bending;

/// Appends numbers four to a row.
pub(crate) fn pack(numbers: impl IntoIterator<Item = f32>, rows: &mut Vec<Vec4>) {
    let start = rows.len() * 4;
    for (at, number) in (start..).zip(numbers) {
        rows.resize(at / 4 + 1, Vec4::ZERO);
        rows[at / 4][at % 4] = number;
    }
}

/// Appends a number for each node if any is hidden, and returns an instance's `hidden`.
pub(crate) fn pack_hidden(nodes: &[bool], rows: &mut Vec<Vec4>) -> u32 {
    if !nodes.contains(&true) {
        return 0;
    }
    let start = rows.len() as u32;
    pack(nodes.iter().map(|&hidden| f32::from(u8::from(hidden))), rows);
    start + 1
}

/// Every prefab and object of a scene, and their children.
pub(crate) fn definitions(scene: &SceneDef) -> impl Iterator<Item = &ObjectDef> {
    let mut open: Vec<_> = scene.prefabs.values().chain(&scene.objects).collect();
    std::iter::from_fn(move || open.pop().inspect(|def| open.extend(&def.children)))
}

/// Whether anything that has a model may have its joints set by a ragdoll or a bone control.
pub(crate) fn is_posable(scene: &SceneDef, model: ModelId) -> bool {
    if scene.models.get(model.index()).is_none_or(|it| it.rig.joints.is_empty()) {
        return false;
    }
    definitions(scene)
        .any(|def| def.model == Some(model) && (def.animation.is_some() || def.ragdoll.is_some()))
}

/// One frame's poses, and the scratch that makes them.
#[derive(Default)]
pub(crate) struct Poses {
    pub rows: Vec<Vec4>,
    samples: Vec<ClipSample>,
    posed: Vec<JointPose>,
    joints: Vec<Mat4>,
    weights: Vec<f32>,
}

impl Poses {
    /// Poses one instance. Returns where its bones and its morph weights start, and the box around it.
    pub fn add(
        &mut self,
        bending: &Bending,
        frame: &Frame<'_>,
        before: Option<&Instance>,
        now: &Instance,
    ) -> ([u32; 2], Aabb) {
        let rig = &bending.skeleton.rig;
        let before =
            before.filter(|before| before.teleports == now.teleports && before.appearance == now.appearance);
        let (clips, set) = (frame.current.clips_of(now), frame.current.morphs_of(now));
        let ([mut bones, mut morphs], mut bounds) = (bending.rest, bending.rest_bounds);
        self.samples.clear();
        match before {
            Some(before) if frame.previous.tick < frame.current.tick => {
                let ticks = (frame.current.tick - frame.previous.tick) as f32;
                let dt = frame.current.content.scene().settings.dt() * ticks;
                rig.blend_samples(frame.previous.clips_of(before), clips, frame.blend, dt, &mut self.samples);
            }
            _ => self.samples.extend_from_slice(clips),
        }
        let posed = frame.current.poses_of(now);
        let earlier = before.map_or(posed, |before| frame.previous.poses_of(before));
        rig.blend_poses(earlier, posed, frame.blend, &mut self.posed);
        if !(self.samples.is_empty() && self.posed.is_empty()) {
            bones = self.rows.len() as u32;
            bounds = bending.skeleton.pose(&self.samples, &self.posed, &mut self.joints, &mut self.rows);
        }
        if !set.is_empty() || !(self.samples.is_empty() || rig.morph_weights.is_empty()) {
            rig.morphs(&self.samples, &mut self.weights);
            self.weights.push(0.0);
            let was =
                before.map(|before| frame.previous.morphs_of(before)).filter(|was| was.len() == set.len());
            for (at, (&now, &was)) in set.iter().zip(was.unwrap_or(set)).enumerate() {
                let into_other_model = bending.morphs_to && at + 1 == set.len();
                let place = if into_other_model { rig.morph_weights.len() } else { at };
                if let Some(weight) = self.weights.get_mut(place) {
                    *weight = was + (now - was) * frame.blend;
                }
            }
            morphs = self.rows.len() as u32;
            pack(self.weights.iter().copied(), &mut self.rows);
        }
        ([bones, morphs], bounds)
    }
}
