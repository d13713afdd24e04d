//! Triangle meshes: baked once in their own space, and asked in the world's.
//!
//! A query takes its box into the mesh's space to walk the tree, and brings each candidate's corners out to
//! the world, so any scale works and a corner has the same bits in every triangle that shares it.
//!
//! Each edge knows the *wing* across it: the far corner of the triangle on its other side. That is what the narrow phase
//! needs to tell which normals an edge can give.

use glam::Mat3;

use super::{Memo, Tree, slack};
use crate::math::Vec3;
use crate::{Aabb, Transform};

/// Corners are welded on a grid of this many cells a metre. Coarser: small details merge. Finer: an exporter's
/// rounding leaves seams open.
const WELD_CELLS: f64 = 65_536.0;
/// In place of a wing, at the edge of the surface.
const OPEN: u32 = u32::MAX;

/// A [`Memo`] of a mesh's triangles, with copies of their corners.
#[derive(Clone, Default)]
pub(crate) struct MeshMemo {
    boxes: Memo<3>,
    corners: [[Vec3; 3]; 12],
}

impl MeshMemo {
    /// As [`Memo::fetch`].
    #[inline]
    pub fn fetch(&self) {
        self.corners[..self.boxes.fetch()].iter().for_each(|corners| _ = std::hint::black_box(corners[2].z));
    }
}

/// Triangles, with a tree over those that have an area.
#[derive(Debug)]
pub(crate) struct Mesh {
    points: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// By triangle and edge: the point that is its wing, or [`OPEN`].
    wings: Vec<[u32; 3]>,
    /// By triangle: its corners again, side by side, so that a query fetches each triangle in one read.
    corners: Vec<[Vec3; 3]>,
    tree: Tree,
    aabb: Aabb,
}

impl Mesh {
    pub(super) fn new(points: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        let corners: Vec<_> =
            triangles.iter().map(|triangle| triangle.map(|at| points[at as usize])).collect();
        let bound = |&[a, b, c]: &[Vec3; 3]| {
            if (b - a).cross(c - a).length_squared().is_normal() { Aabb::of([a, b, c]) } else { Aabb::EMPTY }
        };
        let boxes: Vec<Aabb> = corners.iter().map(bound).collect();
        let aabb = boxes.iter().fold(Aabb::EMPTY, |all, aabb| all.union(aabb));
        let mut mesh = Self {
            wings: vec![[OPEN; 3]; triangles.len()],
            corners,
            tree: Tree::build(&boxes),
            aabb: if aabb.is_empty() { Aabb::new(Vec3::ZERO, Vec3::ZERO) } else { aabb },
            points,
            triangles,
        };
        mesh.link_edges(&boxes);
        mesh
    }

    /// The corners, in the mesh's own space.
    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// Three indices into [`points`](Self::points) each, anticlockwise from the front.
    pub fn indices(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    #[inline]
    pub(super) fn placed(&self, frame: &Transform) -> PlacedMesh<'_> {
        PlacedMesh { mesh: self, frame: *frame }
    }

    fn link_edges(&mut self, boxes: &[Aabb]) {
        let welded = welded(&self.points);
        let mut edges = Vec::with_capacity(self.triangles.len() * 3);
        for (index, triangle) in
            (0_u32..).zip(&self.triangles).filter(|(at, _)| !boxes[*at as usize].is_empty())
        {
            let [a, b, c] = triangle.map(|corner| welded[corner as usize]);
            let ends = [(a, b), (b, c), (c, a)].map(|(from, to)| (from.min(to), from.max(to)));
            edges.extend(ends.into_iter().zip(index * 3..));
        }
        edges.sort_unstable();
        let far = |edge: u32| self.triangles[edge as usize / 3][(edge as usize + 2) % 3];
        for shared in edges.chunk_by(|a, b| a.0 == b.0) {
            for &(_, edge) in shared {
                // Of several, any will do but the back of a two-sided sheet, which is the same triangle again.
                let mut wings = shared.iter().take(4).map(|other| far(other.1));
                let wing = wings.find(|&wing| welded[wing as usize] != welded[far(edge) as usize]);
                self.wings[edge as usize / 3][edge as usize % 3] = wing.unwrap_or(OPEN);
            }
        }
    }
}

/// For each point, the first one that coincides with it.
pub(super) fn welded(points: &[Vec3]) -> Vec<u32> {
    let cell = |point: &Vec3| (point.as_dvec3() * WELD_CELLS).round().to_array().map(|cell| cell as i64);
    let mut cells: Vec<([i64; 3], u32)> = points.iter().map(cell).zip(0..).collect();
    cells.sort_unstable();
    let mut first = vec![0; cells.len()];
    for same in cells.chunk_by(|a, b| a.0 == b.0) {
        same.iter().for_each(|&(_, point)| first[point as usize] = same[0].1);
    }
    first
}

/// A mesh in world space. Edge `n` of a triangle runs from its corner `n` to the next, as this type gives them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedMesh<'a> {
    pub mesh: &'a Mesh,
    pub frame: Transform,
}

impl PlacedMesh<'_> {
    /// Holds every triangle.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        let aabb = self.mesh.aabb.transformed(&self.frame);
        aabb.grown(slack(aabb.min.abs().max(aabb.max.abs()) + self.frame.position.abs()))
    }

    /// The wing across each of a triangle's edges.
    #[inline]
    pub(super) fn wings(&self, triangle: u32) -> [Option<Vec3>; 3] {
        let (placement, wings) = (Placement::new(&self.frame), self.mesh.wings[triangle as usize]);
        let edges = if mirrors(self.frame.scale) { [2, 1, 0] } else { [0, 1, 2] };
        edges.map(|edge| self.mesh.points.get(wings[edge] as usize).map(|&point| placement.to_world(point)))
    }

    /// Calls `visit` with every triangle that may touch `region`.
    #[inline]
    pub fn triangles(&self, region: &Aabb, mut visit: impl FnMut(u32, [Vec3; 3])) {
        let placement = Placement::new(&self.frame);
        let local = placement.local_region(region);
        self.mesh
            .tree
            .overlapping(&local, |index| visit(index, placement.triangle(&self.mesh.corners, index)));
    }

    /// The corners that [`triangles`](Self::triangles) gives, from `memo` if that has them.
    #[inline]
    pub fn recall(&self, memo: Option<&MeshMemo>, region: &Aabb, mut visit: impl FnMut([Vec3; 3])) {
        let placement = Placement::new(&self.frame);
        let (tree, local) = (&self.mesh.tree, placement.local_region(region));
        let memo = memo.filter(|memo| tree.is_in(&memo.boxes, &local));
        let corners = memo.map_or(&self.mesh.corners[..], |memo| &memo.corners);
        tree.recall(memo.map(|memo| &memo.boxes), &local, |index| visit(placement.triangle(corners, index)));
    }

    /// As [`Tree::memorise`], over the triangles.
    pub fn memorise(&self, region: &Aabb, memo: &mut MeshMemo) {
        self.mesh.tree.memorise(&Placement::new(&self.frame).local_region(region), &mut memo.boxes);
        memo.boxes.renumber(|place, index| memo.corners[place] = self.mesh.corners[index as usize]);
    }

    /// As [`Tree::sweep`], over the triangles.
    #[inline]
    pub fn sweep(&self, origin: Vec3, delta: Vec3, half: Vec3, mut visit: impl FnMut(u32, [Vec3; 3]) -> f32) {
        let placement = Placement::new(&self.frame);
        let half = placement.local_half(half, origin.abs() + delta.abs());
        let (origin, delta) =
            (placement.local_vector(origin - self.frame.position), placement.local_vector(delta));
        self.mesh
            .tree
            .sweep(origin, delta, half, |index| visit(index, placement.triangle(&self.mesh.corners, index)));
    }

    /// As [`triangles`](Self::triangles), for a capsule mesh whose caps are centred at ±1 and belong at ±`reach`.
    pub(super) fn stretched_triangles(
        &self,
        reach: f32,
        region: &Aabb,
        mut visit: impl FnMut(u32, [Vec3; 3]),
    ) {
        let placement = Placement::new(&self.frame);
        let mut local = placement.local_region(region);
        local.min.y = if local.min.y > reach {
            local.min.y - reach + 1.0
        } else {
            crate::math::min(local.min.y + reach, 0.0) - 1.0
        };
        local.max.y = if local.max.y < -reach {
            local.max.y + reach - 1.0
        } else {
            crate::math::max(local.max.y - reach, 0.0) + 1.0
        };
        self.mesh.tree.overlapping(&local, |index| {
            let corners = self.mesh.corners[index as usize]
                .map(|point| placement.to_world(point.with_y(point.y + (reach - 1.0) * point.y.signum())));
            // Without a reach, the tube between the caps has no area.
            if corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0] {
                visit(index, corners);
            }
        });
    }
}

fn mirrors(scale: Vec3) -> bool {
    scale.is_negative_bitmask().count_ones() % 2 == 1
}

/// A transform as matrices. Most levels are neither turned nor scaled, and skip them.
pub(super) struct Placement {
    position: Vec3,
    linear: Option<Linear>,
}

struct Linear {
    to_world: Mat3,
    to_local: Mat3,
    mirrored: bool,
}

impl Placement {
    #[inline]
    pub fn new(frame: &Transform) -> Self {
        let plain = frame.rotation.xyz() == Vec3::ZERO && frame.scale == Vec3::ONE;
        let linear = (!plain).then(|| {
            let (turn, scale) = (Mat3::from_quat(frame.rotation), frame.scale);
            let columns =
                |by: Vec3| Mat3::from_cols(turn.x_axis * by.x, turn.y_axis * by.y, turn.z_axis * by.z);
            Linear {
                to_world: columns(scale),
                to_local: columns(scale.recip()).transpose(),
                mirrored: mirrors(scale),
            }
        });
        Self { position: frame.position, linear }
    }

    #[inline(always)]
    fn to_world(&self, point: Vec3) -> Vec3 {
        self.position + self.linear.as_ref().map_or(point, |linear| linear.to_world * point)
    }

    #[inline]
    fn local_vector(&self, vector: Vec3) -> Vec3 {
        self.linear.as_ref().map_or(vector, |linear| linear.to_local * vector)
    }

    /// Half extents in the mesh's space, with room for the rounding of coordinates as large as `magnitude`.
    #[inline]
    fn local_half(&self, half: Vec3, magnitude: Vec3) -> Vec3 {
        let half = half + 2.0 * slack(magnitude.abs() + half + self.position.abs());
        self.linear.as_ref().map_or(half, |linear| linear.to_local.abs() * half)
    }

    #[inline]
    pub fn local_region(&self, region: &Aabb) -> Aabb {
        let center = region.center();
        Aabb::around(self.local_vector(center - self.position), self.local_half(region.size() * 0.5, center))
    }

    /// Anticlockwise from the front, even in a mirror.
    #[inline(always)]
    fn triangle(&self, corners: &[[Vec3; 3]], index: u32) -> [Vec3; 3] {
        let [a, b, c] = corners[index as usize];
        let (b, c) = if self.linear.as_ref().is_some_and(|linear| linear.mirrored) { (c, b) } else { (b, c) };
        [self.to_world(a), self.to_world(b), self.to_world(c)]
    }
}
