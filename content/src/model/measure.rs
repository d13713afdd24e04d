//! What a model comes to at rest: its counts, its bounds and its collision mesh.

use foldhash::HashMap;
use tickwork_sim::Bounds;
use tickwork_sim::math::{Mat4, Vec3};
use tickwork_sim::rig::{SkinCorner, SkinSample};
use tickwork_sim::scene::{AssetRef, MeshDef, ModelDef};

use super::{Model, Part, Role};

impl Model {
    /// Its triangles, counted once for each placement.
    pub fn triangle_count(&self) -> usize {
        self.parts.iter().map(|part| self.meshes[part.mesh].triangles.len()).sum()
    }

    /// Its vertices, counted once for each placement.
    pub fn vertex_count(&self) -> usize {
        self.parts.iter().map(|part| self.meshes[part.mesh].positions.len()).sum()
    }

    /// How many [`bones`](Self::bones) it has. Its rig may have further, plain nodes.
    pub fn bone_count(&self) -> usize {
        self.bones.len()
    }

    /// The most morph targets on any one mesh.
    pub fn morph_target_count(&self) -> usize {
        self.meshes.iter().map(|mesh| mesh.morph_targets.len()).max().unwrap_or(0)
    }

    /// Around its vertices, skinned, with no clip playing and its morphs at their own weights.
    pub fn bounds(&self) -> Bounds {
        let pose = self.rest_pose();
        let points: Vec<Vec3> = self.parts.iter().flat_map(|part| self.placed(part, &pose)).collect();
        Bounds::fit(&points)
    }

    /// Its triangles at rest, less the draw-only ones. Corners at the same place become one.
    pub fn collision_mesh(&self) -> MeshDef {
        let pose = self.rest_pose();
        let mut solid = MeshDef::default();
        let mut known = HashMap::default();
        for part in self.parts.iter().filter(|part| part.role != Role::DrawOnly) {
            let weld = |point: Vec3| {
                // Adding zero turns −0 into +0.
                let point = point + Vec3::ZERO;
                *known.entry(point.to_array().map(f32::to_bits)).or_insert_with(|| {
                    solid.points.push(point);
                    solid.points.len() as u32 - 1
                })
            };
            let welded: Vec<u32> = self.placed(part, &pose).map(weld).collect();
            let mirrored = self.matrix_of(part, 0, &pose).determinant() < 0.0;
            solid.triangles.extend(self.meshes[part.mesh].triangles.iter().map(|triangle| {
                let [a, b, c] = triangle.map(|corner| welded[corner as usize]);
                if mirrored { [a, c, b] } else { [a, b, c] }
            }));
        }
        solid
    }

    /// The points of each node that collides: of the collision-only ones, if there are any.
    pub(crate) fn collision_nodes(&self) -> Vec<MeshDef> {
        let has = |role| self.parts.iter().any(|part| part.role == role);
        let (pose, role) =
            (self.rest_pose(), if has(Role::CollisionOnly) { Role::CollisionOnly } else { Role::Both });
        if !self.objects.is_empty() {
            let objects = self.objects.iter().filter(|object| object.0 == role);
            return objects.map(|object| MeshDef::new(object.1.clone(), Vec::new())).collect();
        }
        // A node has a part for each of its materials.
        let mut nodes = std::collections::BTreeMap::<usize, MeshDef>::new();
        for part in self.parts.iter().filter(|part| part.role == role) {
            nodes.entry(part.joint).or_default().points.extend(self.placed(part, &pose));
        }
        nodes.into_values().filter(|node| !node.points.is_empty()).collect()
    }

    /// What the sim knows of it, once a scene draws it as `asset`.
    pub fn definition(&self, asset: AssetRef) -> ModelDef {
        let mut definition = ModelDef::default();
        definition.asset = asset;
        definition.bounds = self.bounds();
        definition.rig = self.rig.clone();
        definition.vertices = u32::try_from(self.vertex_count()).unwrap_or(u32::MAX);
        definition.skin = self.skin_sample().into();
        definition
    }

    fn skin_sample(&self) -> SkinSample {
        let pose = self.rest_pose();
        let skinned = self.parts.iter().filter_map(|part| {
            let (mesh, skin) = (&self.meshes[part.mesh], &self.skins[part.skin?]);
            let corner = |((point, joints), weights): ((Vec3, &[u16; 4]), &[f32; 4])| -> SkinCorner {
                let joint = |at: usize| skin.joints.get(usize::from(joints[at])).map_or(0, |&it| it as u32);
                (point, [0, 1, 2, 3].map(|at| (joint(at), weights[at])))
            };
            let corners: Vec<_> =
                self.placed(part, &pose).zip(&mesh.joints).zip(&mesh.weights).map(corner).collect();
            (!corners.is_empty()).then_some((corners, &mesh.triangles))
        });
        let skinned: Vec<_> = skinned.collect();
        SkinSample::of(skinned.iter().flat_map(|(corners, triangles)| {
            triangles.iter().map(|triangle| triangle.map(|corner| corners[corner as usize]))
        }))
    }

    pub(super) fn rest_pose(&self) -> Vec<Mat4> {
        let mut pose = Vec::new();
        self.rig.pose(&[], &mut pose);
        pose
    }

    /// The vertices of `part` in the model's space, with its morphs at their own weights.
    pub(super) fn placed<'a>(&'a self, part: &'a Part, pose: &'a [Mat4]) -> impl Iterator<Item = Vec3> + 'a {
        self.morphed(part, pose, &self.rig.morph_weights)
    }

    /// [`placed`](Self::placed), with these for the rig's morph weights.
    pub(crate) fn morphed<'a>(
        &'a self,
        part: &'a Part,
        pose: &'a [Mat4],
        weights: &[f32],
    ) -> impl Iterator<Item = Vec3> + use<'a> {
        let mesh = &self.meshes[part.mesh];
        let targets = mesh.morph_targets.iter().zip(weights.iter().copied().skip(part.first_morph));
        let pulling: Vec<_> = targets.filter(|(_, weight)| *weight != 0.0).collect();
        mesh.positions.iter().enumerate().map(move |(vertex, &point)| {
            let point =
                pulling.iter().fold(point, |sum, (target, weight)| sum + target.positions[vertex] * *weight);
            self.matrix_of(part, vertex, pose).transform_point3(point)
        })
    }

    /// What takes one vertex of `part` to the model's space. Its last row is left for callers to ignore.
    fn matrix_of(&self, part: &Part, vertex: usize, pose: &[Mat4]) -> Mat4 {
        let mesh = &self.meshes[part.mesh];
        let (Some(skin), Some(joints)) = (part.skin, mesh.joints.get(vertex)) else {
            return pose[part.joint];
        };
        let skin = &self.skins[skin];
        let influences = joints.iter().zip(mesh.weights[vertex]).filter(|(_, weight)| *weight > 0.0);
        let mut sum = Mat4::ZERO;
        for (&joint, weight) in influences {
            sum += pose[skin.joints[usize::from(joint)]] * skin.inverse_binds[usize::from(joint)] * weight;
        }
        sum
    }
}
