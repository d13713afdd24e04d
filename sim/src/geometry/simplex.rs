//! The point of a segment, a triangle or a tetrahedron that is nearest the origin.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// The corners of two pieces, by number, that spanned their nearest features. GJK is done in a step or two if it starts
/// from those of a moment ago.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seed {
    corners: [[u8; 2]; 3],
    len: u8,
}

impl Seed {
    pub const NONE: Self = Self { corners: [[0; 2]; 3], len: 0 };

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// Up to four differences between a point of one core and a point of the other.
#[derive(Default)]
pub(super) struct Simplex {
    differences: [DVec3; 4],
    theirs: [DVec3; 4],
    /// The numbers of those points, where they are corners.
    corners: [[u8; 2]; 4],
    weights: [f64; 4],
    len: usize,
    /// Its point that is nearest the origin, unless it is empty.
    pub nearest: DVec3,
}

impl Simplex {
    /// Makes it the one of a seed, given where two corners are now. It stays empty if they are not corners.
    #[inline]
    pub fn grow(&mut self, seed: &Seed, place: impl Fn([u8; 2]) -> Option<(DVec3, DVec3)>) {
        for &corners in seed.corners.iter().take(seed.len.into()) {
            let Some((ours, theirs)) = place(corners) else {
                self.len = 0;
                return;
            };
            self.push(ours - theirs, theirs, corners);
        }
        if self.len > 0 {
            self.reduce();
        }
    }

    #[inline]
    pub fn seed(&self) -> Seed {
        let mut seed = Seed { len: self.len.min(3) as u8, ..Seed::default() };
        (0..3).filter(|&at| at < self.len).for_each(|at| seed.corners[at] = self.corners[at]);
        seed
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn push(&mut self, difference: DVec3, theirs: DVec3, corners: [u8; 2]) {
        let at = self.len & 3;
        (self.differences[at], self.theirs[at], self.corners[at], self.len) =
            (difference, theirs, corners, at + 1);
    }

    /// Finds the nearest point, and drops the corners that it doesn't need. Returns false if the origin is enclosed.
    #[inline]
    pub fn reduce(&mut self) -> bool {
        let [a, b, c, _] = self.differences;
        let weights = match self.len {
            1 => [1.0, 0.0, 0.0, 0.0],
            2 => {
                let along = nearest_on_segment(a, b);
                [1.0 - along, along, 0.0, 0.0]
            }
            3 => {
                let [a, b, c] = nearest_on_triangle([a, b, c]);
                [a, b, c, 0.0]
            }
            _ => match nearest_on_tetrahedron(self.differences) {
                Some(weights) => weights,
                None => return false,
            },
        };
        self.len = 0;
        // Which are kept cannot be foreseen, so each is copied without a branch.
        for (at, weight) in weights.into_iter().enumerate() {
            let to = self.len & 3;
            (self.differences[to], self.theirs[to]) = (self.differences[at], self.theirs[at]);
            (self.corners[to], self.weights[to]) = (self.corners[at], weight);
            self.len += usize::from(weight > 0.0);
        }
        let [a, b, ..] = self.differences;
        self.nearest = match self.plane() {
            // The weighted sum cancels badly near the origin, where its direction matters most. A plane does not.
            Some(normal) => normal * (normal.dot(a) / normal.length_squared()),
            None if self.len == 2 => a * self.weights[0] + b * self.weights[1],
            None => a,
        };
        true
    }

    /// If it is a triangle, a normal of any length and either side.
    #[inline]
    pub fn plane(&self) -> Option<DVec3> {
        let [a, b, c, _] = self.differences;
        (self.len == 3).then(|| (b - a).cross(c - a))
    }

    /// The point of the other core that the nearest point comes from.
    #[inline]
    pub fn witness(&self) -> DVec3 {
        self.theirs.iter().zip(self.weights).take(self.len).map(|(point, weight)| point * weight).sum()
    }

    /// Whether it is a triangle, and `point` lies straight over it.
    #[inline]
    pub fn is_over_face(&self, point: DVec3) -> bool {
        let [a, b, c, _] = self.differences;
        self.len == 3 && areas([a - point, b - point, c - point]).iter().all(|&area| area > 0.0)
    }
}

/// How far along from `a` to `b` the point nearest the origin is.
#[inline]
pub(super) fn nearest_on_segment(a: DVec3, b: DVec3) -> f64 {
    let (along, span) = (a.dot(a - b), a.distance_squared(b));
    if along <= 0.0 {
        0.0
    } else if along >= span {
        1.0
    } else {
        along / span
    }
}

/// The unscaled weights of the corners at the point of their plane that is nearest the origin.
#[inline]
pub(super) fn areas([a, b, c]: [DVec3; 3]) -> [f64; 3] {
    let normal = (b - a).cross(c - a);
    [(b, c), (c, a), (a, b)].map(|(from, to)| from.cross(to - from).dot(normal))
}

/// The weights of the corners at the point nearest the origin. The triangle may have no area.
#[inline]
pub(super) fn nearest_on_triangle(corners: [DVec3; 3]) -> [f64; 3] {
    let areas = areas(corners);
    if areas.iter().all(|&area| area > 0.0) {
        let scale = 1.0 / (areas[0] + areas[1] + areas[2]);
        return areas.map(|area| area * scale);
    }
    let (mut least, mut best) = (f64::MAX, [1.0, 0.0, 0.0]);
    // Only an edge that the origin is outside of can hold it.
    for (from, to, _) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)].into_iter().filter(|it| areas[it.2] <= 0.0) {
        let along = nearest_on_segment(corners[from], corners[to]);
        let distance = corners[from].lerp(corners[to], along).length_squared();
        if distance < least {
            (least, best) = (distance, [0.0; 3]);
            (best[from], best[to]) = (1.0 - along, along);
        }
    }
    best
}

/// As [`nearest_on_triangle`], among the faces that hold the newest corner; `None` if the origin is inside.
fn nearest_on_tetrahedron(corners: [DVec3; 4]) -> Option<[f64; 4]> {
    let [a, b, c, d] = corners;
    let volume = |a: DVec3, b: DVec3, c: DVec3| a.dot((b - a).cross(c - a));
    let volumes = [volume(b, c, d), volume(c, a, d), volume(a, b, d), volume(b, a, c)];
    if volumes.iter().all(|&volume| volume > 0.0) || volumes.iter().all(|&volume| volume < 0.0) {
        return None;
    }
    // The origin is inside a face whose volume has the sign of the whole, unless rounding may have set that sign.
    let (whole, size) = (volumes.iter().sum::<f64>(), volumes.iter().map(|volume| volume.abs()).sum::<f64>());
    let is_inside = |opposite: usize| volumes[opposite] * whole > 1e-9 * size * size;
    let (mut least, mut best) = (f64::MAX, [0.0, 0.0, 0.0, 1.0]);
    for (first, second, _) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)].into_iter().filter(|it| !is_inside(it.2)) {
        let [u, v, w] = nearest_on_triangle([corners[first], corners[second], d]);
        let distance = (corners[first] * u + corners[second] * v + d * w).length_squared();
        if distance < least {
            (least, best) = (distance, [0.0, 0.0, 0.0, w]);
            (best[first], best[second]) = (u, v);
        }
    }
    Some(best)
}
