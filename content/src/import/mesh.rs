//! What meshes need whatever their format: triangles from strips, weights, colours, and repairs.

use tickwork_sim::math::{self, Vec2, Vec3};

use crate::model::Mesh;

/// How a run of indices makes triangles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topology {
    List,
    Strip,
    Fan,
}

impl Topology {
    pub fn triangle_count(self, indices: usize) -> usize {
        if self == Self::List { indices / 3 } else { indices.saturating_sub(2) }
    }

    pub fn triangles(self, indices: &[u32]) -> Vec<[u32; 3]> {
        let corners = |n: usize| match self {
            Self::List => [3 * n, 3 * n + 1, 3 * n + 2],
            Self::Strip => [n, n + 1 + n % 2, n + 2 - n % 2],
            Self::Fan => [n + 1, n + 2, 0],
        };
        (0..self.triangle_count(indices.len())).map(|n| corners(n).map(|corner| indices[corner])).collect()
    }
}

/// Renumbers `triangles` over only the vertices that they use, and returns those in rising order.
///
/// Many meshes may draw from one list of `count` vertices, so the cost must not depend on `count`.
pub(super) fn compact(triangles: &mut [[u32; 3]], count: usize) -> Vec<u32> {
    let corners = triangles.as_flattened_mut();
    if count <= corners.len() {
        let mut used = vec![false; count];
        corners.iter().for_each(|&corner| used[corner as usize] = true);
        if !used.contains(&false) {
            return (0..count as u32).collect();
        }
    }
    let mut used = corners.to_vec();
    used.sort_unstable();
    used.dedup();
    corners.iter_mut().for_each(|corner| *corner = used.partition_point(|vertex| vertex < corner) as u32);
    used
}

/// The four joints that pull hardest on a vertex.
#[derive(Clone, Copy, Default)]
pub(super) struct Influences {
    joints: [u16; 4],
    /// Never rising.
    weights: [f32; 4],
}

impl Influences {
    /// A weight that is not positive and finite counts for nothing.
    pub fn add(&mut self, joint: u16, weight: f32) {
        if let Some(place) = self.weights.iter().position(|&held| weight > held && weight.is_finite()) {
            self.joints[place..].rotate_right(1);
            self.weights[place..].rotate_right(1);
            (self.joints[place], self.weights[place]) = (joint, weight);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.weights[0] == 0.0
    }

    /// With weights that sum to 1. A vertex that nothing pulls follows joint 0.
    pub fn normalized(&self) -> ([u16; 4], [f32; 4]) {
        if self.is_empty() {
            return ([0; 4], [1.0, 0.0, 0.0, 0.0]);
        }
        let sum: f64 = self.weights.iter().map(|&weight| f64::from(weight)).sum();
        (self.joints, self.weights.map(|weight| (f64::from(weight) / sum) as f32))
    }
}

/// The linear form of an sRGB colour, which is what formats older than glTF hold.
pub(super) fn linear_color([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    [linear(red), linear(green), linear(blue), unit(alpha)]
}

/// One channel of [`linear_color`].
pub(super) fn linear(value: f32) -> f32 {
    match unit(value) {
        value if value <= 0.04045 => value / 12.92,
        1.0 => 1.0,
        value => math::powf((value + 0.055) / 1.055, 2.4),
    }
}

/// `value` kept between 0 and 1; 1 if it is not a number.
pub(super) fn unit(value: f32) -> f32 {
    math::max(math::min(value, 1.0), 0.0)
}

/// The roughness whose highlight is as wide as that of this Blinn-Phong exponent.
pub(super) fn roughness_of(exponent: f32) -> f32 {
    (2.0 / (math::max(exponent, 0.0) + 2.0)).sqrt().sqrt()
}

/// Replaces what exporters leave broken but does not change the shape: normals, and texture coordinates.
pub(super) fn mend(mesh: &mut Mesh) {
    mesh.uvs.iter_mut().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO);
    mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    if !mesh.normals.contains(&Vec3::ZERO) {
        return;
    }
    let sums = face_sums(mesh);
    for (normal, sum) in mesh.normals.iter_mut().zip(sums).filter(|(normal, _)| **normal == Vec3::ZERO) {
        *normal = sum.normalize_or(Vec3::Y);
    }
}

/// Turns the normals that point straight behind their faces, which would leave those unlit.
pub(super) fn turn_backward_normals(mesh: &mut Mesh) {
    /// The cosine to a face under which a normal is backward. Higher: normals bent on purpose are turned.
    const BACKWARD: f32 = -0.99;
    let sums = face_sums(mesh);
    for (normal, sum) in mesh.normals.iter_mut().zip(sums) {
        if normal.normalize_or_zero().dot(sum.normalize_or_zero()) < BACKWARD {
            *normal = -*normal;
        }
    }
}

/// For each vertex, the normals of its triangles, weighted by their areas.
fn face_sums(mesh: &Mesh) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
        triangle.iter().for_each(|&corner| sums[corner as usize] += (b - a).cross(c - a));
    }
    sums
}
