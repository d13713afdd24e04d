//! Any solid against any other. A mesh takes part as those of its triangles that are near.

use super::gjk::Piece;
use super::{Convex, Form, Impact, Solid, slack};
use crate::Aabb;
use crate::math::Vec3;

/// How one solid stands to a convex part of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Separation {
    /// On the other solid.
    pub point: Vec3,
    /// From the other solid towards this one: the way out.
    pub normal: Vec3,
    /// Metres; negative when they overlap.
    pub distance: f32,
}

impl<'a> Solid<'a> {
    /// Where this, moving by `delta` without turning, first meets `other`. See [`sweep`](super::sweep) for the
    /// rule about the start.
    pub fn sweep(&self, other: &Self, delta: Vec3) -> Option<Impact> {
        match *self {
            Self::Sphere { center, radius } => other.sweep_sphere(center, delta, radius),
            _ => self.sweep_pieces(other, delta),
        }
    }

    pub(super) fn sweep_pieces(&self, other: &Self, delta: Vec3) -> Option<Impact> {
        if let Some(center) = self.center().filter(|&center| other.encloses(center)) {
            return Some(Impact::inside(center, delta));
        }
        let mut best: Option<Impact> = None;
        self.pieces(&other.aabb().swept(-delta), |ours, aabb| {
            let mut against = |theirs: &Piece, triangle| {
                let limit = best.map_or(1.0, |best| crate::math::min(best.fraction.next_up(), 1.0));
                if let Some((fraction, gap)) = ours.sweep(theirs, delta.as_dvec3(), limit.into()) {
                    let (point, normal) = (gap.point.as_vec3(), gap.normal.as_vec3());
                    Impact { fraction: fraction as f32, point, normal, triangle }.improve(&mut best);
                }
                best.map_or(1.0, |best| best.fraction)
            };
            if let Self::Mesh(mesh) = other {
                let triangle = |index, corners| against(&Piece::triangle(corners), Some(index));
                mesh.sweep(aabb.center(), delta, aabb.size() * 0.5, triangle);
            } else if let Some(theirs) = Piece::of(other) {
                against(&theirs, None);
            }
        });
        best
    }

    /// Whether they share a point.
    pub fn overlaps(&self, other: &Self) -> bool {
        let mut found = false;
        self.pairs(other, 0.0, |ours, theirs| found = found || ours.touches(theirs));
        found
    }

    /// Calls `visit` for each convex part of `other` that is within `margin` of this: once at most, unless one of
    /// the two is a mesh.
    pub fn contacts(&self, other: &Self, margin: f32, mut visit: impl FnMut(Separation)) {
        self.pairs(other, margin, |ours, theirs| {
            let gap = ours.gap(theirs);
            let distance = gap.distance as f32;
            if distance <= margin {
                visit(Separation { point: gap.point.as_vec3(), normal: gap.normal.as_vec3(), distance });
            }
        });
    }

    /// The same solid somewhere else.
    #[must_use]
    pub fn moved(mut self, by: Vec3) -> Self {
        match &mut self {
            Self::Sphere { center, .. } | Self::Box { center, .. } => *center += by,
            Self::Capsule { a, b, .. } => (*a, *b) = (*a + by, *b + by),
            Self::Convex(convex) => convex.frame.position += by,
            Self::Mesh(mesh) => mesh.frame.position += by,
        }
        self
    }

    /// A point well inside; a mesh has none.
    pub fn center(&self) -> Option<Vec3> {
        match *self {
            Self::Sphere { center, .. } | Self::Box { center, .. } => Some(center),
            Self::Capsule { a, b, .. } => Some((a + b) * 0.5),
            Self::Convex(Convex { form: Form::Hull(hull), frame }) => Some(frame.to_world(hull.center)),
            Self::Convex(convex) => Some(convex.frame.position),
            Self::Mesh(_) => None,
        }
    }

    /// Whether the point is inside by more than rounding can explain.
    fn encloses(&self, point: Vec3) -> bool {
        let doubt = 4.0 * slack(point);
        let holds = |axis: &Vec3| self.contains(point + axis * doubt) && self.contains(point - axis * doubt);
        Vec3::AXES.iter().all(holds)
    }

    /// The convex parts that may touch `region`, each with its box.
    fn pieces(&self, region: &Aabb, mut visit: impl FnMut(&Piece<'a>, &Aabb)) {
        let mut near = |piece: Piece<'a>, aabb: Aabb| {
            if aabb.overlaps(region) {
                visit(&piece, &aabb);
            }
        };
        match Piece::of(self) {
            Some(piece) => near(piece, self.aabb()),
            None => self.triangles(region, |_, corners| near(Piece::triangle(corners), Aabb::of(corners))),
        }
    }

    fn pairs(&self, other: &Self, margin: f32, mut visit: impl FnMut(&Piece<'a>, &Piece<'a>)) {
        self.pieces(&other.aabb().grown(margin), |ours, aabb| {
            other.pieces(&aabb.grown(margin), |theirs, _| visit(ours, theirs));
        });
    }
}
