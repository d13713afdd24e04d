//! The polygons that a walker has yet to cross.
//!
//! A corridor is not a line. A walker who is jostled is still in it, or next to it, and the way on is pulled taut
//! again from wherever it is. Only the next few steps are kept, so a corridor has a fixed size.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::funnel::Corner;
use super::level;
use super::mesh::{Costs, NavMesh, Place};
use super::nearby::Flood;
use crate::limits;
use crate::math::{Vec2, Vec3, min};

/// The most steps. More: states are larger. Fewer: long paths are searched for more often.
const CAPACITY: usize = 32;
/// Steps that a new corridor leaves free, for being pushed out of it.
const SPARE: usize = 4;
/// With fewer steps than this left, a corridor that is not the whole way wants renewing.
const LOW: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Corridor {
    /// Where the walker is, or is nearest to.
    pub at: Place,
    /// The next is last.
    steps: SmallVec<[u32; CAPACITY]>,
    /// The goal; or, if the steps stop short of it, the first corner after them.
    end: Vec3,
    /// If they stop short: how much farther the goal is than `end`.
    beyond: Option<f32>,
}

impl Corridor {
    /// The start of a path that was found.
    pub fn new(mesh: &NavMesh, at: Place, steps: &[u32], goal: Vec3) -> Self {
        let kept = steps.len().min(CAPACITY - SPARE);
        let mut corridor =
            Self { at, steps: steps[..kept].iter().rev().copied().collect(), end: goal, beyond: None };
        if kept < steps.len() {
            let mut last = at.point;
            _ = mesh.corners(at.point, (steps.len(), |step| steps[step]), goal, |corner| {
                match &mut corridor.beyond {
                    Some(beyond) => *beyond += level(last).distance(level(corner.point)),
                    None if corner.passed >= kept => {
                        (corridor.end, corridor.beyond) = (corner.point, Some(0.0))
                    }
                    None => {}
                }
                last = corner.point;
                ControlFlow::Continue(())
            });
        }
        corridor
    }

    /// Whether it can be used on this mesh without a panic.
    pub fn is_sound(&self, mesh: &NavMesh) -> bool {
        self.steps.len() <= CAPACITY
            && self.beyond.is_none_or(|metres| (0.0..1e12).contains(&metres))
            && [self.at.point, self.end].iter().all(|it| it.abs().max_element() <= 4.0 * limits::COORDINATE)
            && (self.at.polygon as usize) < mesh.polygon_count()
            && self.steps.iter().all(|&step| mesh.is_step(step))
    }

    pub fn is_running_out(&self) -> bool {
        self.beyond.is_some() && self.steps.len() < LOW
    }

    pub fn is_used_up(&self) -> bool {
        self.beyond.is_some() && self.steps.is_empty()
    }

    /// Whether it enters a closed zone, or takes a closed link.
    pub fn is_closed(&self, mesh: &NavMesh, costs: &Costs) -> bool {
        self.steps.iter().any(|&step| {
            let [from, to] = mesh.ends(step);
            mesh.is_open(from, costs) && !mesh.is_open(to, costs)
                || mesh.link(step).is_some_and(|link| costs.of(link.zone).is_infinite())
        })
    }

    /// Moves the goal, if the new one is on the same polygon, and says whether it is.
    pub fn move_goal(&mut self, mesh: &NavMesh, goal: Place) -> bool {
        let last = self.steps.first().map_or(self.at.polygon, |&step| mesh.ends(step)[1]);
        let is_same = self.beyond.is_none() && last == goal.polygon;
        if is_same {
            self.end = goal.point;
        }
        is_same
    }

    /// Visits the corners that are left.
    pub fn corners(&self, mesh: &NavMesh, visit: impl FnMut(Corner) -> ControlFlow<()>) {
        let count = self.steps.len();
        _ = mesh.corners(self.at.point, (count, |at| self.steps[count - 1 - at]), self.end, visit);
    }

    pub fn next_corner(&self, mesh: &NavMesh) -> Corner {
        let mut next = Corner { point: self.end, passed: 0, link: None, turn: 0.0, room: 0.0 };
        self.corners(mesh, |corner| {
            next = corner;
            ControlFlow::Break(())
        });
        next
    }

    /// Whether a corner is the goal.
    pub fn is_goal(&self, corner: &Corner) -> bool {
        self.beyond.is_none() && corner.link.is_none() && corner.passed == self.steps.len()
    }

    /// Metres to the goal, as seen from above.
    pub fn length(&self, mesh: &NavMesh) -> f32 {
        let (mut length, mut last) = (self.beyond.unwrap_or(0.0), level(self.at.point));
        self.corners(mesh, |corner| {
            length += last.distance(level(corner.point));
            last = level(corner.point);
            ControlFlow::Continue(())
        });
        length
    }

    /// Follows the walker to `point`. False if it has strayed by more steps than there is room for.
    pub fn follow(&mut self, mesh: &NavMesh, point: Vec2, costs: &Costs) -> bool {
        if mesh.contains(self.at.polygon, point) {
            self.at = mesh.place(self.at.polygon, point);
            return true;
        }
        let mut found = Flood::new();
        let (place, mut at) = mesh.slide(self.at, point, costs, &mut found);
        // The way back, as far as the first polygon that is in the corridor.
        let mut back = SmallVec::<[u32; 8]>::new();
        let kept = loop {
            match self.steps_after(mesh, found[at].polygon) {
                Some(kept) => break kept,
                None => back.push(mesh.edges[found[at].step as usize].twin),
            }
            at = found[at].parent;
        };
        self.at = place;
        self.splice(kept, back.into_iter().rev())
    }

    /// How many steps are left after a polygon, if that comes before any link. The walker's own always does.
    fn steps_after(&self, mesh: &NavMesh, polygon: u32) -> Option<usize> {
        let walked = self.steps.iter().enumerate().rev().take_while(|(_, step)| mesh.link(**step).is_none());
        let entered = walked.filter(|(_, step)| mesh.ends(**step)[1] == polygon).last();
        entered.map(|(at, _)| at).or((polygon == self.at.polygon).then_some(self.steps.len()))
    }

    /// Puts new steps, the next last, before the last `kept`; unless there is no room.
    fn splice(&mut self, kept: usize, steps: impl ExactSizeIterator<Item = u32>) -> bool {
        let fits = kept + steps.len() <= CAPACITY;
        if fits {
            self.steps.truncate(kept);
            self.steps.extend(steps);
        }
        fits
    }

    /// Goes straight to the second corner, if that is clear and crosses nothing dearer. Being jostled leaves
    /// bends in a corridor, around vertices in the middle of open ground.
    pub fn straighten(&mut self, mesh: &NavMesh, costs: &Costs) {
        let (mut count, mut second) = (0, None);
        self.corners(mesh, |corner| {
            count += 1;
            second = Some(corner).filter(|_| count == 2);
            if count == 2 || corner.link.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let Some(corner) = second else { return };
        let kept = self.steps.len() - corner.passed;
        let Some(last) = self.steps.get(kept).map(|&step| mesh.ends(step)[1]) else { return };
        let cheapest =
            self.steps[kept..].iter().map(|&step| mesh.cost(mesh.ends(step)[1], costs)).fold(f32::MAX, min);
        let (mut found, line) = (Flood::new(), (self.at, level(corner.point)));
        let end = mesh.trace(line, (costs, cheapest), (&mut found, CAPACITY), |place| place.polygon == last);
        let chain = std::iter::successors(end, |&at| Some(found[at].parent)).take_while(|&at| at != 0);
        let steps: SmallVec<[u32; CAPACITY]> = chain.map(|at| found[at].step).collect();
        if end.is_some() && kept + steps.len() <= self.steps.len().max(CAPACITY - SPARE) {
            self.splice(kept, steps.into_iter());
        }
    }

    /// Takes the next link, and all steps before it, as done.
    pub fn cross(&mut self, mesh: &NavMesh) {
        while let Some(step) = self.steps.pop() {
            if let Some(link) = mesh.link(step) {
                self.at = link.to;
                break;
            }
        }
    }
}
