//! The narrow phase: where a body touches another shape, or will within the tick.
//!
//! Contacts are speculative: a point that is still apart lets the gap close and no more, so nothing has to
//! overlap first. Taken from the starting pose alone, such a point stands for an endless plane, and trips
//! things that would have passed by. So a body that would cross that plane is first advanced along its path
//! until it really touches, and the points are found there. That is also why no speed tunnels.
//!
//! Seams get two more rules. An edge that a mesh has buried gives no normal of its own. And a body that only
//! skims a face, as a crate does the next slab of a floor, meets that face rather than the side below it.
//!
//! Coordinates are measured from the body's centre of mass, so precision does not fall off with distance
//! from the origin any faster than that of the poses.

mod axis;
mod gjk;
mod patch;
mod piece;
mod point;
#[cfg(test)]
mod tests;

use self::axis::Axis;
use self::patch::Candidates;
pub(crate) use self::patch::Patch;
use self::piece::{Core, Piece};
pub(crate) use self::point::{ContactPoint, MAX_POINTS};
use crate::Aabb;
use crate::geometry::{PlacedMesh, Solid};
use crate::math::{Vec3, max, min};

/// Points this far apart are kept even at rest, in metres. Smaller: a body that is knocked within a tick
/// overlaps its neighbour first. Larger: more points to solve.
pub(crate) const MARGIN: f32 = 0.02;
/// The overlap that a sweep lets pass, in metres. Smaller: rolling over a ridge bumps. Larger: glancing blows miss.
const SWEEP_DEPTH: f32 = 1e-3;
const MAX_ADVANCES: usize = 12;
/// The highest lip that a body skims, in metres. Smaller: a loaded crate catches on seams. Larger: it jumps kerbs.
const SKIM: f32 = 0.004;
/// Below this speed the direction of motion is noise, and does not choose between faces. Metres a second.
const CREEP: f32 = 0.03;
/// The most patches between a body and one mesh. Fewer: a body in a rough hollow rattles.
const MAX_PATCHES: usize = 8;

/// How a body moves against another shape over one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Approach {
    /// The body's centre of mass, in the world.
    pub origin: Vec3,
    /// From the other's centre to that.
    pub offset: Vec3,
    /// How far the body would move against the other at their present velocities.
    pub travel: Vec3,
    /// The same of its turning: an axis scaled by an angle.
    pub turn: Vec3,
    /// How much nearer turning and acceleration may bring them.
    pub swing: f32,
    /// The radius of a ball that fits in the thinner of the two.
    pub thickness: f32,
    /// Against gravity; zero without it.
    pub up: Vec3,
    pub dt: f32,
}

/// Finds the patches between a body and one other shape.
#[derive(Default)]
pub(crate) struct Finder {
    groups: [Candidates; MAX_PATCHES],
    len: usize,
}

impl Finder {
    /// `region` holds all that the body may touch.
    pub fn find(
        &mut self,
        body: &Solid<'_>,
        other: &Solid<'_>,
        region: &Aabb,
        approach: &Approach,
    ) -> impl Iterator<Item = Patch> + use<'_> {
        self.len = 0;
        match (Piece::new(body, approach.origin), other) {
            (Some(body), Solid::Mesh(mesh)) => self.find_on_mesh(&body, mesh, region, approach),
            (Some(body), _) => {
                let other = Piece::new(other, approach.origin);
                self.len = usize::from(
                    other.is_some_and(|other| meet(&body, &other, approach, &mut self.groups[0])),
                );
            }
            (None, _) => {}
        }
        self.groups[..self.len].iter().map(Candidates::reduce)
    }

    fn find_on_mesh(&mut self, body: &Piece<'_>, mesh: &PlacedMesh<'_>, region: &Aabb, approach: &Approach) {
        // A curved body must feel each facet's own normal, or it would find a flat to rest on.
        let alike = if body.is_polyhedron() { 0.9998 } else { 0.99999 };
        let mut points = Candidates::default();
        mesh.triangles(region, |index, [a, b, c]| {
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { return };
            let corners = [a, b, c].map(|corner| corner - approach.origin);
            let front = normal.dot(corners[0]) <= 0.0;
            let triangle = Piece::triangle(
                corners,
                if front { normal } else { -normal },
                mesh.buried_edges(index, front),
            );
            if meet(body, &triangle, approach, &mut points) {
                self.add(&points, alike);
            }
        });
    }

    /// Merges points into a group whose normal is `alike`. Without room, less alike will do, or the farthest goes.
    fn add(&mut self, points: &Candidates, alike: f32) {
        let known = &mut self.groups[..self.len];
        let likeness = |other: &Candidates| other.normal.dot(points.normal);
        let alike = if self.len < MAX_PATCHES { alike } else { 0.95 };
        let nearest = known.iter_mut().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        if let Some(nearest) = nearest.filter(|nearest| likeness(nearest) > alike) {
            nearest.merge(points);
        } else if self.len < MAX_PATCHES {
            self.groups[self.len] = *points;
            self.len += 1;
        } else if let Some(farthest) =
            known.iter_mut().max_by(|a, b| a.separation().total_cmp(&b.separation()))
            && farthest.separation() > points.separation()
        {
            *farthest = *points;
        }
    }
}

/// Finds the points at which two convex pieces come near each other within the tick, and says whether there are any.
fn meet(body: &Piece<'_>, other: &Piece<'_>, approach: &Approach, points: &mut Candidates) -> bool {
    let near = MARGIN + approach.swing;
    let Some((shift, axis)) = advance(body, other, approach.travel, near) else { return false };
    let body = body.shifted(shift);
    let axis = skim(&body, other, unbury(&body, other, axis), approach);
    let (closed, closing) = (-shift.dot(axis.normal), max(-approach.travel.dot(axis.normal), 0.0));
    patch::touch(&body, other, &axis, approach.turn, points);
    // A blow within the tick spins an ellipsoid about its one point, so it keeps those around that as well.
    let keeps_all = matches!(body.core, Core::Ball);
    points.retain(|point| {
        // Back to the start of the tick. A body that passed by is not behind the plane of where it ended up.
        point.anchor -= shift;
        point.separation = max(point.separation + closed, min(point.separation, 0.0));
        keeps_all || point.separation < near + closing
    });
    points.offset = approach.offset + shift - axis.normal * axis.separation;
    points.separation() < near + closing
}

/// Moves the body along `travel` until it touches or is seen to pass. Returns how far, and the axis there.
#[inline]
fn advance(body: &Piece<'_>, other: &Piece<'_>, travel: Vec3, near: f32) -> Option<(Vec3, Axis)> {
    let reach = near + travel.length();
    let (mut time, mut axis) = (0.0, axis::find(body, other, reach)?);
    for _ in 0..MAX_ADVANCES {
        let closing = -travel.dot(axis.normal);
        let last = axis.separation - max(closing, 0.0) * (1.0 - time);
        if last > near {
            return None;
        }
        if last > -SWEEP_DEPTH || axis.separation < -0.25 * SWEEP_DEPTH {
            break;
        }
        time += (axis.separation + 0.5 * SWEEP_DEPTH) / closing;
        axis = axis::find(&body.shifted(travel * time), other, reach)?;
    }
    Some((travel * time, axis))
}

/// The axis along a face's `normal`, in place of the `true_axis`. A curved body keeps one point, no nearer
/// than it really is, so that it cannot drop into the crack between two faces.
fn along_face(body: &Piece<'_>, other: &Piece<'_>, normal: Vec3, true_axis: &Axis) -> Axis {
    let face = Axis::along(body, other, normal);
    if body.is_polyhedron() && other.is_polyhedron() {
        return face;
    }
    let lowest = body.support(-normal);
    let witness = true_axis.witness.filter(|witness| (*witness - lowest).dot(normal) < SKIM);
    Axis { normal, separation: max(face.separation, true_axis.separation), witness }
}

/// The triangle's own normal, if `axis` comes from an edge or a corner that is buried.
#[inline]
fn unbury(body: &Piece<'_>, other: &Piece<'_>, axis: Axis) -> Axis {
    let Core::Triangle { normal, buried } = other.core else { return axis };
    if axis.normal == normal {
        return axis;
    }
    let heights = other.along_axes(axis.normal);
    let tolerance = 1e-4 + 1e-3 * (heights.max_element() - heights.min_element());
    let top = heights.to_array().map(|height| height > heights.max_element() - tolerance);
    // An edge is involved if it holds all of the corners that are nearest.
    let exposed = (0..3).any(|edge| !buried[edge] && !top[(edge + 2) % 3]);
    if exposed { axis } else { along_face(body, other, normal, &axis) }
}

/// A face that the two barely overlap along and close on less than on `axis`, if there is one.
#[inline]
fn skim(body: &Piece<'_>, other: &Piece<'_>, axis: Axis, approach: &Approach) -> Axis {
    let (lip, creep) = (min(SKIM, 0.15 * approach.thickness), CREEP * approach.dt);
    if axis.separation < -lip {
        return axis;
    }
    // At rest, flat things take the face that bears weight. Curved things would roll off it, so they don't.
    let flat = body.is_polyhedron() && other.is_polyhedron();
    let (level, alike) = if flat { (approach.up * (2.0 * creep), 0.9) } else { (Vec3::ZERO, 0.999_999) };
    let ease = |normal: Vec3| min(approach.travel.dot(normal), 0.0) + level.dot(normal).abs();
    let of_body = axis::faces_toward(body, other.middle()).map(|normal| -normal);
    let mut best = (ease(axis.normal) + if flat { creep } else { 0.01 * creep }, axis);
    for normal in axis::faces_toward(other, body.middle()).chain(of_body) {
        let fast_enough = flat || approach.travel.length() > creep;
        if ease(normal) > best.0 && normal.dot(axis.normal) < alike && fast_enough {
            let separation = Axis::along(body, other, normal).separation;
            if separation + min(approach.travel.dot(normal), 0.0) > -lip {
                best = (ease(normal), along_face(body, other, normal, &axis));
            }
        }
    }
    best.1
}
