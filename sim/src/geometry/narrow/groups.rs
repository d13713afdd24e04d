//! Points grouped by their normal. A box on a staircase touches treads and risers at once, and each needs a manifold.

use super::manifold::{ContactPoint, Manifold};
use crate::math::{max, min};

/// The cosine of the angle within which points share a normal. Smaller: a ball finds flats to rest on in a bowl.
pub(super) const ALIKE: f32 = 0.999_99;
/// The most normals between a body and one other solid; the farthest are left out. Fewer: a body in a rough hollow rattles.
const MAX_GROUPS: usize = 16;

/// Points of one pair that share a normal and a surface.
#[derive(Default)]
struct Group {
    manifold: Manifold,
    surfaces: [Option<u16>; 2],
    least: f32,
    /// Whether they are of several pieces, and so need not lie in a plane.
    merged: bool,
    points: Vec<ContactPoint>,
}

/// The groups of one search.
#[derive(Default)]
pub(super) struct Groups {
    /// Those past `used` are kept for their memory.
    groups: Vec<Group>,
    used: usize,
    order: Vec<u32>,
}

impl Groups {
    pub fn reserve(&mut self, room: usize) {
        self.groups
            .resize_with(2 * MAX_GROUPS, || Group { points: Vec::with_capacity(room), ..Group::default() });
        self.order.reserve(room);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.used = 0;
    }

    /// The least gap at any point so far.
    pub fn least(&self) -> Option<f32> {
        self.groups[..self.used].iter().map(|group| group.least).reduce(min)
    }

    /// Puts points, whose least gap is given, with those that have a like normal, under that of whichever are nearer.
    /// Says whether those were found at another moment of the tick, so that the wrong ones may be kept.
    #[inline]
    pub fn add(
        &mut self,
        manifold: Manifold,
        surfaces: [Option<u16>; 2],
        points: &[ContactPoint],
        least: f32,
    ) -> bool {
        let fits = |group: &&mut Group| {
            (group.manifold.pair, group.surfaces) == (manifold.pair, surfaces)
                && group.manifold.normal.dot(manifold.normal) > ALIKE
        };
        if let Some(group) = self.groups[..self.used].iter_mut().find(fits) {
            let (lasting, time) =
                (min(group.manifold.lasting, manifold.lasting), min(group.manifold.time, manifold.time));
            let differs = group.manifold.time != manifold.time
                && (time > 0.0 || max(group.manifold.time, manifold.time) < 1.0);
            let on_face = group.manifold.on_face || manifold.on_face;
            let nearer = if least < group.least - 1e-4 { manifold } else { group.manifold };
            group.manifold = Manifold { lasting, time, on_face, ..nearer };
            (group.least, group.merged) = (min(group.least, least), true);
            group.points.extend_from_slice(points);
            return differs;
        }
        if self.used == self.groups.len() {
            self.groups.push(Group::default());
        }
        let group = &mut self.groups[self.used];
        (group.manifold, group.surfaces, group.least, group.merged) = (manifold, surfaces, least, false);
        points.clone_into(&mut group.points);
        self.used += 1;
        false
    }

    /// Adds the groups' manifolds, in the order of their pairs, and the nearest first.
    #[inline]
    pub fn reduce(&mut self, manifolds: &mut Vec<Manifold>) {
        let groups = &self.groups[..self.used];
        self.order.clear();
        self.order.extend(0..groups.len() as u32);
        let of = |at: &u32| &groups[*at as usize];
        self.order.sort_unstable_by(|a, b| {
            (of(a).manifold.pair.cmp(&of(b).manifold.pair))
                .then(of(a).least.total_cmp(&of(b).least))
                .then(a.cmp(b))
        });
        for pair in self.order.chunk_by(|a, b| of(a).manifold.pair == of(b).manifold.pair) {
            for group in pair.iter().take(MAX_GROUPS).map(of) {
                let mut manifold = group.manifold;
                manifold.outline(&group.points);
                manifolds.push(manifold);
                if group.merged || group.points.iter().any(|point| manifold.is_next(point)) {
                    manifolds.extend(manifold.ridges(&group.points));
                }
            }
        }
    }
}
