//! Tickwork's meshes as Bevy's.

use std::f32::consts::{PI, TAU};

use bevy::asset::RenderAssetUsages;
use bevy::mesh::morph::{MAX_MORPH_WEIGHTS, MorphAttributes};
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use tickwork::content::model::{self, Model, MorphTarget, Part, Role};
use tickwork::scene::Wrap;

use crate::{ToBevy, ToSim};

/// A morph target, with its place among an instance's weights.
type Target<'a> = (usize, &'a MorphTarget);

/// Each joint's matrix in the model's space.
pub(super) fn rest_pose(model: &Model) -> Vec<Mat4> {
    let mut joints = Vec::new();
    model.rig.pose(&[], &mut joints);
    joints.into_iter().map(ToBevy::to_bevy).collect()
}

/// From a part's space to the model's, at rest. A skin goes by its first joint, as all agree in a bind pose.
pub(super) fn placement(model: &Model, rest: &[Mat4], part: &Part) -> Mat4 {
    let skin = part.skin.filter(|_| !model.meshes[part.mesh].weights.is_empty()).map(|at| &model.skins[at]);
    let bound =
        skin.and_then(|skin| Some(*rest.get(*skin.joints.first()?)? * skin.inverse_binds.first()?.to_bevy()));
    bound.or(rest.get(part.joint).copied()).unwrap_or_default()
}

/// Every drawn corner's position and normal, in the model's space at rest.
fn corners<'a>(model: &'a Model, rest: &'a [Mat4]) -> impl Iterator<Item = [Vec3; 2]> + 'a {
    model.parts.iter().filter(|part| part.role != Role::CollisionOnly).flat_map(|part| {
        let (mesh, place) = (&model.meshes[part.mesh], placement(model, rest, part));
        let moved = moving(place);
        mesh.positions
            .iter()
            .zip(&mesh.normals)
            .map(move |(position, normal)| moved([*position, *normal].map(ToBevy::to_bevy)))
    })
}

fn moving(matrix: Mat4) -> impl Fn([Vec3; 2]) -> [Vec3; 2] {
    let turn = Mat3::from_mat4(matrix).inverse().transpose();
    move |[position, normal]| [matrix.transform_point3(position), (turn * normal).normalize_or(normal)]
}

/// By part: the morph target that takes `model` to `other`, if they have as many corners.
pub(super) fn destination(model: &Model, other: &Model) -> Option<Vec<MorphTarget>> {
    let (rest, other_rest) = (rest_pose(model), rest_pose(other));
    let mut there = corners(other, &other_rest);
    let mut targets = vec![MorphTarget::default(); model.parts.len()];
    for (part, target) in
        model.parts.iter().zip(&mut targets).filter(|(part, _)| part.role != Role::CollisionOnly)
    {
        let (mesh, into_part) = (&model.meshes[part.mesh], moving(placement(model, &rest, part).inverse()));
        for (&position, &normal) in mesh.positions.iter().zip(&mesh.normals) {
            let [to, facing] = into_part(there.next()?).map(ToSim::to_sim);
            target.positions.push(Some(to - position).filter(|it| it.is_finite()).unwrap_or_default());
            target.normals.push(facing - normal);
        }
    }
    there.next().is_none().then_some(targets)
}

/// A part's own morph targets, and then the one `toward` another model.
pub(super) fn targets<'a>(model: &'a Model, part: &Part, toward: Option<&'a MorphTarget>) -> Vec<Target<'a>> {
    let own = (part.first_morph..).zip(&model.meshes[part.mesh].morph_targets);
    let all = own.chain(toward.map(|target| (model.rig.morph_weights.len(), target)));
    let mut all: Vec<_> = all.collect();
    if all.len() > MAX_MORPH_WEIGHTS {
        warn!(
            "a mesh has {} morph targets, and Bevy's limit is {MAX_MORPH_WEIGHTS}: the rest are left out",
            all.len()
        );
        all.truncate(MAX_MORPH_WEIGHTS);
    }
    all
}

/// Texture coordinates for a mesh that has none, or whose look lays a texture on in another way.
pub(super) struct Projection {
    wrap: Wrap,
    place: Mat4,
    center: Vec3,
    half_size: Vec3,
    scale: Vec3,
}

impl Projection {
    pub fn new(model: &Model, rest: &[Mat4], part: &Part, wrap: Wrap, scale: Vec3) -> Self {
        let bounds = tickwork::Aabb::of(corners(model, rest).map(|[position, _]| position.to_sim()));
        let (center, half_size) =
            (bounds.center().to_bevy(), (bounds.size().to_bevy() / 2.0).max(Vec3::splat(1e-6)));
        Self { wrap, place: placement(model, rest, part), center, half_size, scale: scale.abs() }
    }

    fn of_triangle(&self, corners: [Vec3; 3]) -> [Vec2; 3] {
        let corners = corners.map(|corner| self.place.transform_point3(corner));
        let within = corners.map(|corner| (corner - self.center) / self.half_size);
        match self.wrap {
            Wrap::Flat => {
                let thinness = -self.half_size * self.scale * vec3(1.0, 1.0, 0.999);
                within.map(|corner| along_axis(corner, thinness) / 2.0 + 0.5)
            }
            Wrap::Cylinder | Wrap::Sphere => {
                // Each corner stays on its triangle's side of the seam, and one on the axis takes the triangle's own angle.
                let around = |point: Vec3| point.x.atan2(point.z) / TAU + 0.5;
                let middle = around(within.into_iter().sum());
                within.map(|corner| {
                    let u = if corner.xz().length() < 1e-4 { middle } else { around(corner) };
                    let latitude = corner.normalize_or_zero().y.clamp(-1.0, 1.0).acos() / PI;
                    let v = if self.wrap == Wrap::Sphere { latitude } else { 0.5 - corner.y / 2.0 };
                    vec2(u - (u - middle).round(), v)
                })
            }
            _ => {
                let [a, b, c] = corners.map(|corner| corner * self.scale);
                [a, b, c].map(|corner| along_axis(corner, (b - a).cross(c - a).abs()))
            }
        }
    }
}

/// Looks along the axis on which `weight` is largest, with the picture upright.
fn along_axis(place: Vec3, weight: Vec3) -> Vec2 {
    match weight {
        Vec3 { x, y, z } if z >= x.max(y) => vec2(place.x, -place.y),
        Vec3 { x, y, .. } if y >= x => place.xz(),
        _ => vec2(-place.z, -place.y),
    }
}

pub(super) fn convert(
    mesh: &model::Mesh,
    is_skinned: bool,
    targets: &[Target],
    projection: Option<Projection>,
) -> Mesh {
    let mut made = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default());
    // A projection gives each triangle corners of its own.
    let order: Vec<usize> = match projection {
        Some(_) => mesh.triangles.as_flattened().iter().map(|&corner| corner as usize).collect(),
        None => (0..mesh.positions.len()).collect(),
    };
    made.insert_attribute(Mesh::ATTRIBUTE_POSITION, picked(&order, &mesh.positions, |it| it.to_array()));
    made.insert_attribute(Mesh::ATTRIBUTE_NORMAL, picked(&order, &mesh.normals, |it| it.to_array()));
    if let Some(projection) = projection {
        let corners = |triangle: &[u32; 3]| triangle.map(|corner| mesh.positions[corner as usize].to_bevy());
        let uvs: Vec<Vec2> =
            mesh.triangles.iter().flat_map(|it| projection.of_triangle(corners(it))).collect();
        made.insert_attribute(Mesh::ATTRIBUTE_UV_0, uvs);
    } else {
        made.insert_indices(Indices::U32(mesh.triangles.as_flattened().to_vec()));
        made.insert_attribute(Mesh::ATTRIBUTE_UV_0, picked(&order, &mesh.uvs, |it| it.to_array()));
    }
    if !mesh.colors.is_empty() {
        made.insert_attribute(Mesh::ATTRIBUTE_COLOR, picked(&order, &mesh.colors, |it| it));
    }
    if is_skinned {
        let joints = VertexAttributeValues::Uint16x4(picked(&order, &mesh.joints, |it| it));
        made.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints);
        made.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, picked(&order, &mesh.weights, |it| it));
    }
    if !targets.is_empty() {
        let offsets = targets.iter().flat_map(|(_, target)| {
            let [positions, normals] =
                [&target.positions, &target.normals].map(|it| picked(&order, it, ToBevy::to_bevy));
            positions
                .into_iter()
                .zip(normals)
                .map(|(position, normal)| MorphAttributes::new(position, normal, Vec3::ZERO))
        });
        made.set_morph_targets(offsets.collect());
    }
    made
}

/// A copy whose triangles run the other way round.
pub(super) fn turned_over(mesh: &Mesh) -> Mesh {
    let mut corners: Vec<u32> = match mesh.indices() {
        Some(indices) => indices.iter().map(|corner| corner as u32).collect(),
        None => (0..mesh.count_vertices() as u32).collect(),
    };
    corners.chunks_exact_mut(3).for_each(<[u32]>::reverse);
    mesh.clone().with_inserted_indices(Indices::U32(corners))
}

/// An attribute of the corners in `order`; zeros if the mesh lacks it.
fn picked<T: Copy + Default, U>(order: &[usize], list: &[T], convert: impl Fn(T) -> U) -> Vec<U> {
    order.iter().map(|&corner| convert(list.get(corner).copied().unwrap_or_default())).collect()
}
