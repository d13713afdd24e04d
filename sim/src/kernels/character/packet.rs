//! The two questions that a character asks of triangles, answered for four at once.
//!
//! The capsule is upright, which gives both a closed form: how near is each triangle to the capsule's axis,
//! and how low can its bottom sphere be dropped before it touches each one. A triangle may be rounded by a
//! radius, so that a sphere or a capsule is a triangle whose corners coincide, and needs no code of its own.

use std::ops::{Add, Mul, Sub};

use wide::f32x4;

use crate::math::Vec3;

/// Keeps a divisor off zero. It is the square of a micrometre.
const TINY: f32x4 = f32x4::splat(1e-12);
/// The squared sine of the angle under which a triangle counts as its edges alone. Smaller: slivers get
/// normals that are mostly rounding. Larger: feet sag into long thin faces.
const SLIVER: f32x4 = f32x4::splat(1e-8);
/// Where the lanes that hold no triangle are: out of every reach, with a square that is still finite.
const NOWHERE: f32 = 1e9;

#[inline(always)]
fn larger(a: f32x4, b: f32x4) -> f32x4 {
    b.simd_lt(a).select(a, b)
}

#[inline(always)]
fn clamp(value: f32x4, low: f32x4, high: f32x4) -> f32x4 {
    let raised = larger(value, low);
    raised.simd_lt(high).select(raised, high)
}

/// Four vectors.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vec3x4 {
    x: f32x4,
    y: f32x4,
    z: f32x4,
}

impl Vec3x4 {
    #[inline(always)]
    const fn splat(v: Vec3) -> Self {
        Self { x: f32x4::splat(v.x), y: f32x4::splat(v.y), z: f32x4::splat(v.z) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.as_array()[lane], self.y.as_array()[lane], self.z.as_array()[lane])
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, v: Vec3) {
        self.x.as_mut_array()[lane] = v.x;
        self.y.as_mut_array()[lane] = v.y;
        self.z.as_mut_array()[lane] = v.z;
    }

    #[inline(always)]
    fn dot(self, other: Self) -> f32x4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The dot product as seen from above.
    #[inline(always)]
    fn level_dot(self, other: Self) -> f32x4 {
        self.x * other.x + self.z * other.z
    }

    #[inline(always)]
    fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    fn select(mask: f32x4, yes: Self, no: Self) -> Self {
        Self { x: mask.select(yes.x, no.x), y: mask.select(yes.y, no.y), z: mask.select(yes.z, no.z) }
    }
}

impl Add for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl Sub for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<f32x4> for Vec3x4 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: f32x4) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}

/// Up to four rounded triangles.
#[derive(Clone, Copy, Debug)]
pub(super) struct TrianglePacket {
    corners: [Vec3x4; 3],
    /// By the winding; zero for a sliver.
    pub normal: Vec3x4,
    pub rounding: f32x4,
}

/// Each triangle's nearest approach to an upright segment, before rounding.
pub(super) struct Nearest {
    /// On the triangle, from the segment's lower end.
    pub point: Vec3x4,
    /// From there to the segment.
    pub offset: Vec3x4,
    pub squared: f32x4,
    /// A bit for each lane whose point is inside the face, not on an edge.
    pub on_face: u32,
}

/// Where a sphere that falls along an upright line first touches each triangle.
pub(super) struct Rest {
    /// The height of its centre.
    pub center: f32x4,
    /// On the triangle, before rounding.
    pub point: Vec3x4,
    /// A bit for each lane that it touches at all.
    pub hit: u32,
}

impl TrianglePacket {
    pub const EMPTY: Self = Self {
        corners: [Vec3x4::splat(Vec3::splat(NOWHERE)); 3],
        normal: Vec3x4::splat(Vec3::ZERO),
        rounding: f32x4::ZERO,
    };

    #[inline]
    pub fn set(&mut self, lane: usize, corners: [Vec3; 3], rounding: f32) {
        for (lanes, corner) in self.corners.iter_mut().zip(corners) {
            lanes.set(lane, corner);
        }
        self.rounding.as_mut_array()[lane] = rounding;
    }

    /// Works out the normals, once every lane is set.
    #[inline]
    pub fn seal(&mut self) {
        let [a, b, c] = self.corners;
        let (ab, ac) = (b - a, c - a);
        let normal = ab.cross(ac);
        let squared = normal.dot(normal);
        let whole = squared.simd_gt(SLIVER * ab.dot(ab) * ac.dot(ac) + TINY * TINY);
        self.normal = normal * whole.select(f32x4::ONE / squared.sqrt(), f32x4::ZERO);
    }

    /// A bit for each lane whose face is level enough that its normal's height is at least `cosine`.
    #[inline]
    pub fn level_lanes(&self, cosine: f32) -> u32 {
        self.normal.y.abs().simd_ge(f32x4::splat(cosine)).to_bitmask()
    }

    /// The largest coordinate of one triangle, which its rounding errors follow.
    #[inline]
    pub fn extent(&self, lane: usize) -> f32 {
        let [a, b, c] = &self.corners;
        a.lane(lane).abs().max(b.lane(lane).abs()).max(c.lane(lane).abs()).max_element()
    }

    #[inline(always)]
    fn corners_from(&self, origin: Vec3) -> [Vec3x4; 3] {
        let (origin, [a, b, c]) = (Vec3x4::splat(origin), self.corners);
        [a - origin, b - origin, c - origin]
    }

    /// Whether a point of each triangle's plane is inside the triangle. Never for a sliver.
    #[inline(always)]
    fn holds(&self, [a, b, c]: [Vec3x4; 3], point: Vec3x4) -> f32x4 {
        let within = |from: Vec3x4, to: Vec3x4| (to - from).cross(point - from).dot(self.normal);
        within(a, b).simd_gt(f32x4::ZERO)
            & within(b, c).simd_gt(f32x4::ZERO)
            & within(c, a).simd_gt(f32x4::ZERO)
    }

    /// The nearest approach to the segment that rises `length` from `bottom`.
    pub fn nearest(&self, bottom: Vec3, length: f32) -> Nearest {
        let corners @ [a, b, c] = self.corners_from(bottom);
        let on_axis =
            |y| Vec3x4 { x: f32x4::ZERO, y: clamp(y, f32x4::ZERO, f32x4::splat(length)), z: f32x4::ZERO };
        // Nearest as seen from above, then each segment's point clamped against the other's.
        let edge = |from: Vec3x4, to: Vec3x4| {
            let along = to - from;
            let share = -from.level_dot(along) / larger(along.level_dot(along), TINY);
            let guess = on_axis(from.y + along.y * clamp(share, f32x4::ZERO, f32x4::ONE));
            let share = (guess - from).dot(along) / larger(along.dot(along), TINY);
            let point = from + along * clamp(share, f32x4::ZERO, f32x4::ONE);
            let offset = on_axis(point.y) - point;
            (point, offset.dot(offset))
        };
        let (mut point, mut squared) = edge(a, b);
        for (other, other_squared) in [edge(b, c), edge(c, a)] {
            let nearer = other_squared.simd_lt(squared);
            (point, squared) = (Vec3x4::select(nearer, other, point), nearer.select(other_squared, squared));
        }

        let level = self.normal.dot(a);
        let upright = self.normal.y.abs().simd_lt(TINY);
        let axis = on_axis(upright.select(f32x4::ZERO, level / self.normal.y));
        let distance = self.normal.y * axis.y - level;
        let offset = self.normal * distance;
        let on_face = self.holds(corners, axis - offset);
        Nearest {
            point: Vec3x4::select(on_face, axis - offset, point),
            offset: Vec3x4::select(on_face, offset, on_axis(point.y) - point),
            squared: on_face.select(distance * distance, squared),
            on_face: on_face.to_bitmask(),
        }
    }

    /// Drops a sphere along the upright line through `line`, to which the results are relative.
    pub fn rest(&self, line: Vec3, radius: f32) -> Rest {
        const MISS: f32x4 = f32x4::splat(-NOWHERE);
        let corners @ [a, b, c] = self.corners_from(line);
        let reach = self.rounding + radius;
        let reach_squared = reach * reach;
        // The edge's upright plane cuts the sphere in a circle, which touches the edge uphill of its centre.
        let edge = |from: Vec3x4, to: Vec3x4| {
            let along = to - from;
            let run = larger(along.level_dot(along), TINY);
            let middle = -from.level_dot(along) / run;
            let beside = from + along * middle;
            let circle = larger(reach_squared - beside.level_dot(beside), f32x4::ZERO);
            let uphill = along.y * (circle / (run * (run + along.y * along.y))).sqrt();
            let point = from + along * clamp(middle + uphill, f32x4::ZERO, f32x4::ONE);
            let above = reach_squared - point.level_dot(point);
            (point, above.simd_gt(f32x4::ZERO).select(point.y + larger(above, f32x4::ZERO).sqrt(), MISS))
        };
        let (mut point, mut center) = edge(a, b);
        for (other, other_center) in [edge(b, c), edge(c, a)] {
            let higher = other_center.simd_gt(center);
            (point, center) = (Vec3x4::select(higher, other, point), higher.select(other_center, center));
        }

        let up = self.normal * self.normal.y.simd_lt(f32x4::ZERO).select(-f32x4::ONE, f32x4::ONE);
        let face_center = (reach + up.dot(a)) / larger(up.y, TINY);
        let face_point = Vec3x4 { x: -up.x * reach, y: face_center - up.y * reach, z: -up.z * reach };
        let on_face = self.holds(corners, face_point) & up.y.simd_gt(f32x4::splat(1e-6));
        let center = on_face.select(face_center, center);
        Rest {
            center,
            point: Vec3x4::select(on_face, face_point, point),
            hit: center.simd_gt(MISS).to_bitmask(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn packet(corners: [[f32; 3]; 3]) -> TrianglePacket {
        let mut packet = TrianglePacket::EMPTY;
        packet.set(0, corners.map(Vec3::from), 0.0);
        packet.seal();
        packet
    }

    /// Whole numbers make upright, level and collapsed triangles common.
    fn corners() -> impl Strategy<Value = [[f32; 3]; 3]> {
        let coordinate = prop_oneof![-2.0..2.0_f32, (-1..=1).prop_map(|whole| whole as f32)];
        prop::array::uniform3(prop::array::uniform3(coordinate))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn no_point_of_a_triangle_is_nearer_than_its_nearest(corners in corners(), length in 0.0..1.5_f32) {
            let found = packet(corners).nearest(Vec3::ZERO, length).squared.as_array()[0].sqrt();
            let [a, b, c] = corners.map(Vec3::from);
            let grid = (0..=60).flat_map(|u| (0..=60 - u).map(move |v| (u as f32 / 60.0, v as f32 / 60.0)));
            let points = grid.map(|(u, v)| a + (b - a) * u + (c - a) * v);
            let distances = points.map(|point| point.distance(Vec3::Y * point.y.clamp(0.0, length)));
            let sampled = distances.fold(f32::MAX, crate::math::min);
            prop_assert!(found <= sampled + 1e-4 && found >= sampled - 0.08, "{found} against {sampled}");
        }

        #[test]
        fn a_dropped_sphere_just_touches_and_is_free_above(corners in corners(), radius in 0.1..0.9_f32) {
            let packet = packet(corners);
            let rest = packet.rest(Vec3::ZERO, radius);
            let gap = |from: f32, length| packet.nearest(Vec3::Y * from, length).squared.as_array()[0].sqrt() - radius;
            if rest.hit == 0 {
                prop_assert!(gap(-5.0, 10.0) > -1e-4);
            } else {
                let center = rest.center.as_array()[0];
                prop_assert!(gap(center, 0.0).abs() < 1e-4 && gap(center, 10.0).abs() < 1e-4);
            }
        }
    }
}
