//! A model, rearranged to be drawn in as few calls as it has materials.
//!
//! A model that nothing can bend is flattened at rest. In one that has clips or morph targets, a rigid part is
//! treated as a skin of one joint, so that a knight, his helmet and his sword are still one draw. Each corner then
//! names up to four *bones* (a joint with an inverse bind matrix) and a run of morph offsets, and each instance
//! supplies only the bones' matrices and the morph weights.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use tickwork_content::model::{Alpha, Mesh, Model, Part, Role};
use tickwork_sim::Aabb;
use tickwork_sim::math::{Mat3, Mat4, Vec2, Vec3, Vec4};
use tickwork_sim::rig::{ClipSample, JointPose, Rig};

use crate::camera::moved;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: [u16; 4],
    /// The joint of its part, by which it is hidden.
    node: u32,
}

/// What bends one corner.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Bend {
    bones: [u32; 4],
    weights: [f32; 4],
    /// The start and the end of its offsets.
    offsets: [u32; 2],
}

/// How far one corner moves for one morph weight.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Offset {
    position: Vec3,
    weight: u32,
    normal: Vec3,
    unused: u32,
}

struct Bone {
    joint: usize,
    inverse_bind: Mat4,
    /// Around the corners that it moves, with every morph at a weight of up to ±1.
    bounds: Aabb,
}

/// What turns clips into the matrices that a model's corners name.
pub(crate) struct Skeleton {
    pub rig: Arc<Rig>,
    bones: Vec<Bone>,
}

impl Skeleton {
    /// Appends three rows for each bone, and returns the box around the posed model.
    pub fn pose(
        &self,
        clips: &[ClipSample],
        posed: &[JointPose],
        joints: &mut Vec<Mat4>,
        rows: &mut Vec<Vec4>,
    ) -> Aabb {
        self.rig.pose_with(clips, posed, joints);
        self.bones.iter().fold(Aabb::EMPTY, |all, bone| {
            let matrix = bone.matrix(joints);
            rows.extend([0, 1, 2].map(|row| matrix.row(row)));
            if bone.bounds.is_empty() { all } else { all.union(&moved(&bone.bounds, &matrix)) }
        })
    }
}

impl Bone {
    fn matrix(&self, joints: &[Mat4]) -> Mat4 {
        joints.get(self.joint).map_or(self.inverse_bind, |joint| *joint * self.inverse_bind)
    }
}

/// Triangles of one material.
pub(crate) struct Piece {
    pub material: usize,
    pub indices: Range<u32>,
    /// At rest; transparent pieces are sorted by it.
    pub center: Vec3,
    pub has_uvs: bool,
}

/// A model's buffers, before they are uploaded.
pub(crate) struct Geometry {
    pub vertices: Vec<Vertex>,
    /// One a vertex if there is a skeleton, or else none.
    pub bends: Vec<Bend>,
    pub indices: Vec<u32>,
    pub pieces: Vec<Piece>,
    /// At rest.
    pub bounds: Aabb,
    pub skeleton: Option<Skeleton>,
}

impl Geometry {
    /// Morph offsets are appended to `offsets`, which all models share. `morph_to` adds one more morph target.
    /// A model that is `posable` may be bent though it has no clips.
    pub fn new(model: &Model, morph_to: Option<&Model>, posable: bool, offsets: &mut Vec<Offset>) -> Self {
        let mut built = Builder::new(model, offsets);
        let destination = morph_to.map(|other| Builder::new(other, &mut Vec::new()).flattened());
        let bendable = posable || !model.rig.clips.is_empty() || !model.rig.morph_weights.is_empty();
        if let Some(destination) = destination.filter(|other| other.len() == built.vertices.len()) {
            built.add_morph(&destination, model.rig.morph_weights.len() as u32, offsets);
        } else if !bendable {
            built.vertices = built.flattened();
            built.bends.clear();
        }
        built.finish(model, offsets)
    }
}

struct Builder {
    vertices: Vec<Vertex>,
    bends: Vec<Bend>,
    bones: Vec<Bone>,
    /// Each bone's matrix at rest.
    rest: Vec<Mat4>,
    /// By material and, for a transparent one, by part, so that parts can be sorted.
    groups: BTreeMap<(usize, Option<usize>), Group>,
}

#[derive(Default)]
struct Group {
    indices: Vec<u32>,
    has_uvs: bool,
}

impl Builder {
    fn new(model: &Model, offsets: &mut Vec<Offset>) -> Self {
        let mut joints = Vec::new();
        model.rig.pose(&[], &mut joints);
        let mut built =
            Self { vertices: vec![], bends: vec![], bones: vec![], rest: vec![], groups: BTreeMap::new() };
        let mut skins = vec![None; model.skins.len()];
        for (number, part) in
            model.parts.iter().enumerate().filter(|(_, part)| part.role != Role::CollisionOnly)
        {
            let mesh = &model.meshes[part.mesh];
            let skin = part.skin.filter(|_| !mesh.weights.is_empty() && !mesh.joints.is_empty());
            let first_bone = match skin {
                Some(index) => *skins[index].get_or_insert_with(|| {
                    let skin = &model.skins[index];
                    built.add_bones(
                        skin.joints.iter().copied().zip(skin.inverse_binds.iter().copied()),
                        &joints,
                    )
                }),
                None => built.add_bones([(part.joint, Mat4::IDENTITY)], &joints),
            };
            let first = built.vertices.len() as u32;
            built.add_corners(mesh, part, first_bone, skin.is_some(), offsets);

            let sorted = model.materials[mesh.material].alpha == Alpha::Blend;
            let mirrored =
                built.bends.get(first as usize).is_some_and(|bend| built.at_rest(bend).determinant() < 0.0);
            let group = built.groups.entry((mesh.material, sorted.then_some(number))).or_default();
            group.has_uvs |= !mesh.uvs.is_empty();
            for &[a, b, c] in &mesh.triangles {
                group
                    .indices
                    .extend(if mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| first + corner));
            }
        }
        built
    }

    fn add_bones(&mut self, bones: impl IntoIterator<Item = (usize, Mat4)>, joints: &[Mat4]) -> u32 {
        let first = self.bones.len() as u32;
        for (joint, inverse_bind) in bones {
            let bone = Bone { joint, inverse_bind, bounds: Aabb::EMPTY };
            self.rest.push(bone.matrix(joints));
            self.bones.push(bone);
        }
        first
    }

    fn add_corners(
        &mut self,
        mesh: &Mesh,
        part: &Part,
        first_bone: u32,
        skinned: bool,
        offsets: &mut Vec<Offset>,
    ) {
        for (at, &position) in mesh.positions.iter().enumerate() {
            self.vertices.push(Vertex {
                position,
                normal: mesh.normals.get(at).copied().unwrap_or(Vec3::Y),
                uv: mesh.uvs.get(at).copied().unwrap_or_default(),
                color: mesh
                    .colors
                    .get(at)
                    .map_or([u16::MAX; 4], |color| color.map(|share| (share * 65535.0) as u16)),
                node: part.joint as u32,
            });
            let start = offsets.len() as u32;
            for (weight, target) in (part.first_morph as u32..).zip(&mesh.morph_targets) {
                let [position, normal] = [&target.positions, &target.normals]
                    .map(|list| list.get(at).copied().unwrap_or_default());
                if position != Vec3::ZERO || normal != Vec3::ZERO {
                    offsets.push(Offset { position, weight, normal, unused: 0 });
                }
            }
            let (joints, weights) =
                if skinned { (mesh.joints[at], mesh.weights[at]) } else { ([0; 4], [0.0; 4]) };
            // Weights that fall short of 1 would leave a corner lagging behind a joint far from the origin.
            let sum: f32 = weights.iter().sum();
            let weights = if sum > 0.0 { weights.map(|weight| weight / sum) } else { Vec4::X.to_array() };
            let last_bone = self.bones.len() as u32 - 1;
            let bones = joints.map(|joint| (first_bone + u32::from(joint)).min(last_bone));
            self.bends.push(Bend { bones, weights, offsets: [start, offsets.len() as u32] });
        }
    }

    fn at_rest(&self, bend: &Bend) -> Mat4 {
        let used = bend.bones.iter().zip(bend.weights).filter(|(_, weight)| *weight != 0.0);
        used.map(|(&bone, weight)| self.rest[bone as usize] * weight).sum()
    }

    /// The corners where they are at rest.
    fn flattened(&self) -> Vec<Vertex> {
        self.vertices
            .iter()
            .zip(&self.bends)
            .map(|(vertex, bend)| vertex.moved(&self.at_rest(bend)))
            .collect()
    }

    /// Adds a morph target that takes each corner, at rest, to its `destination`.
    fn add_morph(&mut self, destination: &[Vertex], weight: u32, offsets: &mut Vec<Offset>) {
        let first = self.bends.first().map_or(offsets.len(), |bend| bend.offsets[0] as usize);
        let own = offsets.split_off(first);
        for (at, there) in destination.iter().enumerate() {
            let (here, there) = (self.vertices[at], there.moved(&self.at_rest(&self.bends[at]).inverse()));
            let [from, to] = self.bends[at].offsets.map(|index| index as usize - first);
            let start = offsets.len() as u32;
            offsets.extend_from_slice(&own[from..to]);
            let (position, normal) = (there.position - here.position, there.normal - here.normal);
            if position.is_finite() {
                offsets.push(Offset { position, weight, normal, unused: 0 });
            }
            self.bends[at].offsets = [start, offsets.len() as u32];
        }
    }

    fn finish(mut self, model: &Model, offsets: &[Offset]) -> Geometry {
        let resting = if self.bends.is_empty() { None } else { Some(self.flattened()) };
        let resting = resting.as_ref().unwrap_or(&self.vertices);
        let bounds = Aabb::of(resting.iter().map(|vertex| vertex.position));
        let (mut indices, mut pieces) = (Vec::new(), Vec::new());
        for ((material, _), group) in self.groups.into_iter().filter(|(_, group)| !group.indices.is_empty()) {
            let center =
                Aabb::of(group.indices.iter().map(|&corner| resting[corner as usize].position)).center();
            let start = indices.len() as u32;
            indices.extend(group.indices);
            pieces.push(Piece {
                material,
                indices: start..indices.len() as u32,
                center,
                has_uvs: group.has_uvs,
            });
        }
        for (vertex, bend) in self.vertices.iter().zip(&self.bends) {
            let morphs = &offsets[bend.offsets[0] as usize..bend.offsets[1] as usize];
            let reach =
                Aabb::around(vertex.position, morphs.iter().map(|offset| offset.position.abs()).sum());
            for (&bone, _) in bend.bones.iter().zip(bend.weights).filter(|(_, weight)| *weight != 0.0) {
                let bounds = &mut self.bones[bone as usize].bounds;
                *bounds = bounds.union(&reach);
            }
        }
        let skeleton =
            (!self.bends.is_empty()).then(|| Skeleton { rig: model.rig.clone(), bones: self.bones });
        Geometry { vertices: self.vertices, bends: self.bends, indices, pieces, bounds, skeleton }
    }
}

impl Vertex {
    fn moved(&self, matrix: &Mat4) -> Self {
        let normal = (Mat3::from_mat4(*matrix).inverse().transpose() * self.normal).normalize_or(self.normal);
        Self { position: matrix.transform_point3(self.position), normal, ..*self }
    }
}
