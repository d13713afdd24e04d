//! Any solid against any other. A mesh or a compound takes part as those of its triangles or parts that are near.

use super::piece::Piece;
use super::{Impact, Solid, slack};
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
    /// The parts of this solid and of the other, for each that is a compound.
    pub parts: [Option<u16>; 2],
}

impl<'a> Solid<'a> {
    /// Where this, moving by `delta` without turning, first meets `other`. See [`sweep`](super::sweep) for the
    /// rule about the start.
    pub fn sweep(&self, other: &Self, delta: Vec3) -> Option<Impact> {
        match (self, other) {
            (&Self::Sphere { center, radius }, _) => other.sweep_sphere(center, delta, radius),
            (Self::Compound(_), _) | (_, Self::Compound(_)) => self.sweep_parts(other, delta),
            _ => self.sweep_pieces(other, delta),
        }
    }

    /// [`sweep`](Self::sweep), for each two parts that may meet.
    pub(super) fn sweep_parts(&self, other: &Self, delta: Vec3) -> Option<Impact> {
        let mut best = None;
        self.parts(&other.aabb().swept(-delta), |own_part, ours| {
            other.parts(&ours.aabb().swept(delta), |part, theirs| {
                if let Some(impact) = ours.sweep(theirs, delta) {
                    Impact { parts: [own_part, part], ..impact }.improve(&mut best);
                }
            });
        });
        best
    }

    pub(super) fn sweep_pieces(&self, other: &Self, delta: Vec3) -> Option<Impact> {
        if let Some(center) = self.center().filter(|&center| other.encloses(center)) {
            return Some(Impact::inside(center, delta));
        }
        let mut best: Option<Impact> = None;
        self.pieces(&other.aabb().swept(-delta), |ours, _, aabb| {
            let mut against = |theirs: &Piece, triangle| {
                let limit = best.map_or(1.0, |best| crate::math::min(best.fraction.next_up(), 1.0));
                if let Some((fraction, gap)) = ours.sweep(theirs, delta.as_dvec3(), limit.into()) {
                    let (point, normal) = (gap.point.as_vec3(), gap.normal.as_vec3());
                    Impact { triangle, ..Impact::new(fraction as f32, point, normal) }.improve(&mut best);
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
        self.pairs(other, 0.0, |ours, theirs, _| found = found || ours.touches(theirs));
        found
    }

    /// Calls `visit` for each convex part of `other` that is within `margin` of this: once at most, unless one of
    /// the two is a mesh or a compound.
    pub fn contacts(&self, other: &Self, margin: f32, mut visit: impl FnMut(Separation)) {
        self.pairs(other, margin, |ours, theirs, parts| {
            let gap = ours.gap(theirs);
            let distance = gap.distance as f32;
            if distance <= margin {
                visit(Separation {
                    point: gap.point.as_vec3(),
                    normal: gap.normal.as_vec3(),
                    distance,
                    parts,
                });
            }
        });
    }

    /// The part of a compound that a point near its surface is nearest to.
    pub fn part_at(&self, point: Vec3) -> Option<u16> {
        /// How near, in metres.
        const NEAR: f32 = 0.25;
        let Self::Compound(_) = self else { return None };
        let mut nearest = (f32::MAX, None);
        Self::Sphere { center: point, radius: 0.0 }.contacts(self, NEAR, |it| {
            nearest = if (it.distance, it.parts[1]) < nearest { (it.distance, it.parts[1]) } else { nearest };
        });
        nearest.1
    }

    /// Whether the point is inside by more than rounding can explain.
    fn encloses(&self, point: Vec3) -> bool {
        let doubt = 4.0 * slack(point);
        let holds = |axis: &Vec3| self.contains(point + axis * doubt) && self.contains(point - axis * doubt);
        Vec3::AXES.iter().all(holds)
    }

    /// The convex pieces that may touch `region`, each with its part and its box.
    fn pieces(&self, region: &Aabb, mut visit: impl FnMut(&Piece<'a>, Option<u16>, &Aabb)) {
        self.parts(region, |number, part| {
            let mut near = |piece: Piece<'a>, aabb: Aabb| {
                if aabb.overlaps(region) {
                    visit(&piece, number, &aabb);
                }
            };
            match (part, Piece::of(part)) {
                (Self::Mesh(mesh), _) => {
                    mesh.triangles(region, |_, it| near(Piece::triangle(it), Aabb::of(it)))
                }
                (_, piece) => piece.into_iter().for_each(|piece| near(piece, part.aabb())),
            }
        });
    }

    fn pairs(
        &self,
        other: &Self,
        margin: f32,
        mut visit: impl FnMut(&Piece<'a>, &Piece<'a>, [Option<u16>; 2]),
    ) {
        self.pieces(&other.aabb().grown(margin), |ours, own_part, aabb| {
            other.pieces(&aabb.grown(margin), |theirs, part, _| visit(ours, theirs, [own_part, part]));
        });
    }
}
