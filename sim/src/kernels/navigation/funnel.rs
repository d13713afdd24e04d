//! Pulls a path of polygons taut: the funnel algorithm.

use std::ops::ControlFlow;

use super::mesh::NavMesh;
use super::{level, nearest_on, raised};
use crate::math::Vec3;

/// A start that is this near to an edge, in metres, is across it. Rounding could put it on either side.
const ON_EDGE: f32 = 2e-3;

/// A point at which a path turns or ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corner {
    pub point: Vec3,
    /// How many of the path's steps come before it.
    pub passed: usize,
    /// The link that starts here, as a step.
    pub link: Option<u32>,
    /// 1 if the path turns left around it, −1 if right, and 0 if it is an end or the end of a link.
    pub turn: f32,
    /// The length of an edge of the path that ends in it, if it turns there.
    pub room: f32,
}

impl NavMesh {
    /// Visits the corners of the shortest line from `start` by `count` steps to `end`, which is the last of them.
    pub fn corners(
        &self,
        mut start: Vec3,
        (count, step): (usize, impl Fn(usize) -> u32),
        end: Vec3,
        mut visit: impl FnMut(Corner) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut first = 0;
        while let Some((at, link)) = (first..count).find_map(|at| Some((at, self.link(step(at))?))) {
            self.bends(start, first..at, &step, link.from.point, &mut visit)?;
            visit(Corner { point: link.from.point, passed: at, link: Some(step(at)), turn: 0.0, room: 0.0 })?;
            visit(Corner { point: link.to.point, passed: at + 1, link: None, turn: 0.0, room: 0.0 })?;
            (start, first) = (link.to.point, at + 1);
        }
        self.bends(start, first..count, &step, end, &mut visit)?;
        visit(Corner { point: end, passed: count, link: None, turn: 0.0, room: 0.0 })
    }

    /// The corners between the ends of a walk.
    fn bends(
        &self,
        start: Vec3,
        std::ops::Range { start: mut at, end: count }: std::ops::Range<usize>,
        step: &impl Fn(usize) -> u32,
        end: Vec3,
        visit: &mut impl FnMut(Corner) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut apex, edge) = (level(start), |at: usize| &self.edges[step(at) as usize]);
        while at < count
            && nearest_on(edge(at).from, edge(at).to, apex).distance_squared(apex) < ON_EDGE * ON_EDGE
        {
            at += 1;
        }
        // The funnel's sides, each with the edge that it ends on. A bend goes back to the edge after that one.
        let (mut left, mut right) = ((apex, at), (apex, at));
        while at <= count {
            let (new_left, new_right) =
                if at < count { (edge(at).to, edge(at).from) } else { (level(end), level(end)) };
            let mut bend = None;
            if (right.0 - apex).perp_dot(new_right - apex) >= 0.0 {
                match right.0 == apex || (left.0 - apex).perp_dot(new_right - apex) <= 0.0 {
                    true => right = (new_right, at),
                    false => bend = Some((left, edge(left.1).twin, 1.0)),
                }
            }
            if bend.is_none() && (left.0 - apex).perp_dot(new_left - apex) <= 0.0 {
                match left.0 == apex || (right.0 - apex).perp_dot(new_left - apex) >= 0.0 {
                    true => left = (new_left, at),
                    false => bend = Some((right, step(right.1), -1.0)),
                }
            }
            if let Some((side, starts_there, turn)) = bend {
                (apex, at, left, right) = (side.0, side.1, side, side);
                if apex.distance_squared(level(end)) > ON_EDGE * ON_EDGE {
                    let point = raised(apex, self.edges[starts_there as usize].height);
                    visit(Corner {
                        point,
                        passed: at,
                        link: None,
                        turn,
                        room: edge(at).from.distance(edge(at).to),
                    })?;
                }
            }
            at += 1;
        }
        ControlFlow::Continue(())
    }
}
