//! The pairs of convex pieces in which two moving solids may meet.

use glam::DVec3;

use super::toi::{Moving, Path, Sweep};
use crate::Aabb;
use crate::geometry::piece::{Core, Piece};
use crate::geometry::{PlacedMesh, Solid};
use crate::math::{Vec3, min};

/// How far a neighbouring triangle may rise above a contact's plane, as a share of its size. Smaller: rounding rules
/// out the normal of a flat floor. Larger: things trip on its seams.
const BURIED: f64 = 1e-4;
/// The same under a curve whose normal GJK only comes near. Smaller: each triangle of a ridge leaves it to the other.
const BURIED_UNDER_CURVE: f64 = 4e-3;

/// A solid on its way through a tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mover<'a> {
    pub solid: Solid<'a>,
    pub path: Path,
    /// For a body: the radii of balls that fit in it and that hold it about its pivot, and the most that turning can
    /// bring it nearer to anything. `None` for an obstacle, which may be of any size.
    pub radii: Option<Radii>,
}

/// See [`MassProperties`](crate::geometry::MassProperties).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Radii {
    pub inner: f32,
    pub outer: f32,
    pub relief: f32,
    /// The unit axis that it is round about, or zero.
    pub axis: Vec3,
}

impl Radii {
    /// How much nearer to anything this `turn` can bring the body.
    #[inline]
    pub fn swing(&self, turn: Vec3) -> f32 {
        min(self.tilt(turn) * self.outer, self.relief)
    }

    /// The most that a gap can accelerate by it, over a tick squared.
    #[inline]
    fn bend(&self, turn: Vec3) -> f32 {
        if self.relief > 0.0 { turn.length() * self.tilt(turn) * self.outer } else { 0.0 }
    }

    /// The part of a turn that shows.
    #[inline]
    fn tilt(&self, turn: Vec3) -> f32 {
        (turn - self.axis * self.axis.dot(turn)).length()
    }
}

/// Where in its solid a piece comes from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Whole,
    /// With the radius of a ball that fits in it, and whether it has a surface of its own.
    Part {
        number: u16,
        inner: f32,
        own_surface: bool,
    },
    Triangle(&'a PlacedMesh<'a>, u32),
}

impl Source<'_> {
    pub fn part(&self) -> Option<u16> {
        if let Self::Part { number, .. } = *self { Some(number) } else { None }
    }

    /// The same for all parts whose surface is their object's.
    pub fn surface(&self) -> Option<u16> {
        if let Self::Part { number, own_surface: true, .. } = *self { Some(number) } else { None }
    }

    /// Whether a neighbouring triangle stands in front of the plane in which `piece` would be touched along its
    /// outward `normal`. That normal then belongs to the neighbour.
    pub fn buries(&self, piece: &Moving<'_>, normal: DVec3, time: f64, by: &Piece<'_>) -> bool {
        let Self::Triangle(mesh, index) = *self else { return false };
        let normal = piece.rotation(time).conjugate() * normal;
        if piece.piece.scale.dot(normal).abs() > 1.0 - 1e-9 {
            return false;
        }
        let (corners, heights) = (piece.piece.corners(), piece.piece.along_axes(normal));
        let top = heights.max_position();
        let is_curve = matches!(by.core, Core::Form(_)) && !by.is_polyhedron();
        let rise = if is_curve { BURIED_UNDER_CURVE } else { BURIED };
        let wings = mesh.wings(index);
        // Only the edge that is touched has a say, or the two at the corner that is.
        let is_level = |at: usize| heights[top] - heights[at] < rise * corners[top].distance(corners[at]);
        let (next, last) = ((top + 1) % 3, (top + 2) % 3);
        let (forward, back) = (is_level(next) || !is_level(last), is_level(last) || !is_level(next));
        [wings[top].filter(|_| forward), wings[last].filter(|_| back)].into_iter().flatten().any(|wing| {
            let onward = wing.as_dvec3() - corners[top];
            onward.dot(normal) > rise * onward.length()
        })
    }
}

/// What is the same for all the pieces of two solids.
#[derive(Clone, Copy)]
pub(super) struct Approach {
    /// How the body's pivot moves against the other solid, to first order.
    pub travel: Vec3,
    /// How much nearer than that turning may bring them.
    pub swing: f32,
    /// The radius of a ball that fits in the thinner body.
    inner: f32,
    curvature: f32,
}

impl Approach {
    #[inline]
    pub fn of(body: &Mover<'_>, other: &Mover<'_>) -> Self {
        let ours = body.radii.expect("the first of a pair is a body");
        let travel = body.path.travel - other.path.travel;
        let (swing, curvature) = (ours.swing(body.path.turn), ours.bend(body.path.turn));
        match other.radii {
            Some(theirs) => Self {
                travel,
                swing: swing + theirs.swing(other.path.turn),
                inner: min(ours.inner, theirs.inner),
                curvature: curvature + theirs.bend(other.path.turn),
            },
            None if other.path.turn == Vec3::ZERO => Self { travel, swing, inner: ours.inner, curvature },
            None => {
                let (arm, theirs) = (body.path.pivot - other.path.pivot, other.path.turn.length());
                let orbit = theirs * (theirs * arm.length() + 2.0 * travel.length());
                let turn = body.path.turn.length() + theirs;
                Self {
                    travel: travel - other.path.turn.cross(arm),
                    swing: min(turn * ours.outer, ours.relief) + 0.5 * orbit,
                    inner: ours.inner,
                    curvature: orbit + if ours.relief > 0.0 { turn * turn * ours.outer } else { 0.0 },
                }
            }
        }
    }

    /// The radius of a ball that fits in each of two pieces that is of a body.
    #[inline]
    pub fn thickness(&self, body: &Mover<'_>, other: &Mover<'_>, sources: &[Source<'_>; 2]) -> f64 {
        let of = |source: Source<'_>, radii: Option<Radii>| match (source, radii) {
            (Source::Part { inner, .. }, Some(_)) => inner,
            (_, radii) => radii.map_or(f32::MAX, |radii| radii.inner),
        };
        crate::math::max(min(of(sources[0], body.radii), of(sources[1], other.radii)), self.inner).into()
    }

    /// A piece of each, on their paths.
    #[inline(always)]
    pub fn sweep<'a>(
        &self,
        body: &Mover<'_>,
        other: &Mover<'_>,
        [ours, theirs]: [&Piece<'a>; 2],
    ) -> Sweep<'a> {
        Sweep {
            ours: Moving::new(*ours, &body.path),
            theirs: Moving::new(*theirs, &other.path),
            rides: other.radii.is_none(),
            curvature: self.curvature.into(),
        }
    }

    /// Visits each piece of the body with each of the other that it may come within `margin` of.
    #[inline]
    pub fn each_pair<'a>(
        &self,
        body: &'a Mover<'a>,
        other: &'a Mover<'a>,
        margin: f32,
        mut visit: impl FnMut([&Piece<'a>; 2], [Source<'a>; 2]),
    ) {
        let reach = |aabb: Aabb, way: f32| aabb.grown(margin + self.swing).swept(self.travel * way);
        each_piece(&body.solid, &|| reach(other.solid.aabb(), -1.0), |ours, source, aabb| {
            each_piece(&other.solid, &|| reach(aabb(), 1.0), |theirs, their_source, _| {
                visit([ours, theirs], [source, their_source]);
            });
        });
    }
}

/// Visits the pieces of a solid that may be in a region, each with a way to get its box.
#[inline]
fn each_piece<'a>(
    solid: &'a Solid<'a>,
    region: &dyn Fn() -> Aabb,
    mut visit: impl FnMut(&Piece<'a>, Source<'a>, &dyn Fn() -> Aabb),
) {
    match solid {
        Solid::Mesh(mesh) => mesh.triangles(&region(), |index, corners| {
            let piece = Piece::triangle(corners);
            // Far from the origin, rounding may have taken a sliver's area.
            if piece.scale != DVec3::ZERO {
                visit(&piece, Source::Triangle(mesh, index), &|| Aabb::of(corners));
            }
        }),
        Solid::Compound(compound) => compound.parts(&region(), |number, part| {
            let (inner, own_surface) = (compound.inner(number), compound.surface(number).is_some());
            if let Some(piece) = Piece::of(&part) {
                visit(&piece, Source::Part { number, inner, own_surface }, &|| part.aabb());
            }
        }),
        _ => Piece::of(solid).iter().for_each(|piece| visit(piece, Source::Whole, &|| solid.aabb())),
    }
}
