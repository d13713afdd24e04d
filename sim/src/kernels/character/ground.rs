//! Walking: slopes, steps, walls and keeping to the ground.
//!
//! On the ground a character chooses only where to be on the map; its height follows. A stride drops the
//! capsule's bottom sphere there, onto the highest thing that can bear it, and whatever the capsule then still
//! overlaps is a wall. So speeds are horizontal, nothing slides down a walkable slope, and stepping up and
//! snapping down are one operation with no least speed.
//!
//! What can bear it is a matter of the shapes under it alone:
//! - any point where the capsule's own surface is walkable;
//! - a steeper point if it is part of a step: there is ground under the capsule no more than a step below,
//!   and the point is the edge of a walkable face, or the obstacle crests within the height of a step;
//! - for a capsule that steps out of a wedge, the edge of a walkable face with no ground below;
//! - but no body that it would kick.

use serde::{Deserialize, Serialize};

use super::controller::{Buffers, Controller, MOST_STRIDES, ROUNDS, TOUCHING};
use super::planes::{Plane, project};
use super::triangle_cache::{Contact, Owner, Role, Support};
use crate::math::{Vec3, max, min};
use crate::{Aabb, ObjectId};

/// Heights that differ by less than this, in metres, are the same: a step of exactly `step_height` is climbed.
const LEVEL: f32 = 0.001;
/// How far above a step's height, in metres, a slope must still be rising to count as a slope.
const PAST_CREST: f32 = 0.02;
/// The shares of a stride that are tried in turn, until one fits.
const ATTEMPTS: [(f32, Climb); 6] = [
    (1.0, Climb::Steps),
    (1.0, Climb::None),
    (0.4, Climb::Steps),
    (0.1, Climb::Steps),
    (0.1, Climb::None),
    (0.0, Climb::Steps),
];

/// What a character stands on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ground {
    /// The object.
    pub object: ObjectId,
    /// From the point of contact towards the capsule. On the edge of a step it is steeper than `max_slope`.
    pub normal: Vec3,
}

/// Where a stride ends.
pub(super) struct StrideEnd {
    pub feet: Vec3,
    pub support: Option<Support>,
}

/// The heights at which one stride can find ground.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// The height of the point that bore the capsule before.
    pub base: f32,
    /// How far the feet may rise or sink on a walkable slope.
    pub slope: f32,
    /// How far the bearing point may rise or sink at a step.
    pub step: f32,
    pub climb: Climb,
}

/// On which points that are not walkable a stride may rise.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Climb {
    None,
    Steps,
    /// The edge of a walkable face too, though there is no ground under the capsule.
    Lips,
}

impl Controller<'_> {
    /// Holds all that a stride of `run` metres can meet, but for its sideways travel.
    pub fn stride_bounds(&self, run: f32) -> Aabb {
        let rise = min(max(self.capsule.step, run * self.tangent), self.capsule.height) + LEVEL;
        let Aabb { min, max } = self.bounds();
        Aabb::new(min - Vec3::Y * rise, max + Vec3::Y * rise)
    }

    /// Has at hand all that a stride of `run` metres can meet, whichever way walls turn it.
    pub fn cover_stride(&mut self, run: f32, spare: f32) {
        let (region, sideways) = (self.stride_bounds(run), Vec3::new(1.1, 0.0, 1.1) * run);
        self.cover(Aabb::new(region.min - sideways, region.max + sideways), spare);
    }

    /// The usual case, in one pass: a short move over nothing but walkable faces. Resting on the highest of
    /// them, the capsule overlaps none. `None` leaves the move to [`walk`](Self::walk).
    pub fn walk_open_ground(&mut self, wish: Vec3) -> Option<Ground> {
        let run = wish.length();
        if run > self.stride_length() {
            return None;
        }
        self.cover(self.stride_bounds(run).swept(wish), 0.0);
        if !self.buffers.near.is_open_ground(self.capsule.cosine) {
            return None;
        }
        let (to, mut highest) = (self.at + wish, None::<Support>);
        self.buffers.near.touches(to, self.capsule.radius, |touch| {
            if highest.is_none_or(|best| touch.feet > best.feet) {
                highest = Some(touch);
            }
        });
        let touch = highest?;
        let gentle = (touch.feet - self.at.y).abs() <= run * min(self.tangent, 1.0) + LEVEL;
        (gentle && self.is_walkable(touch.normal) && !is_lip(&touch)).then(|| self.stand_on(to, &touch))
    }

    /// Walks `wish` in `dt`, and returns the ground that it ends on. `velocities` lose what walls stop.
    pub fn walk(
        &mut self,
        wish: Vec3,
        dt: f32,
        mut ground: Ground,
        mut velocities: [&mut Vec3; 2],
    ) -> Option<Ground> {
        let count = max((wish.length() / self.stride_length()).ceil(), 1.0);
        let stride = wish / count;
        for done in 1..=min(count, MOST_STRIDES as f32) as u32 {
            let spare = if count > 1.0 { self.stride_length() } else { 0.0 };
            self.cover_stride(stride.length(), spare);

            let end =
                ATTEMPTS.iter().find_map(|&(share, climb)| self.stride(stride * share, ground.normal, climb));
            // A wall leaves the speed at which it was reached, so a crate that gives way can be followed.
            let walls = &mut self.buffers.walls;
            walls.iter_mut().for_each(|wall| wall.offset = min(wall.offset, 0.0) * count / dt);
            for velocity in &mut velocities {
                **velocity =
                    project(**velocity, walls, self.slop).filter(|_| end.is_some()).unwrap_or_default();
            }
            let Some(StrideEnd { feet, support }) = end else { break };
            let stalled = feet.distance_squared(self.at) < self.slop * self.slop;
            let Some(touch) = support else {
                self.at = feet;
                // One that has gone nowhere has not stepped off anything, unless it could not land here either.
                if stalled && let Some(ground) = self.land() {
                    return Some(ground);
                }
                self.slide(stride * (count - done as f32));
                return None;
            };
            ground = self.stand_on(feet, &touch);
            if stalled {
                break;
            }
        }
        Some(ground)
    }

    pub fn stand_on(&mut self, line: Vec3, touch: &Support) -> Ground {
        self.at = line.with_y(touch.feet);
        self.note(touch.owner, touch.point, touch.normal);
        Ground { object: touch.owner.id, normal: touch.normal }
    }

    /// The nearest place to `wish` where the capsule fits, if a few rounds of adding walls find one.
    pub fn stride(&mut self, wish: Vec3, ground_normal: Vec3, climb: Climb) -> Option<StrideEnd> {
        self.buffers.walls.clone_from(&self.buffers.fences);
        let base = self.at.y + self.capsule.radius * (1.0 - ground_normal.y);
        let mut shift = wish;
        for _ in 0..ROUNDS {
            let run = shift.length();
            let step = max(self.capsule.step, run * min(self.tangent, 1.0)) + LEVEL;
            let support =
                self.support(self.at + shift, Reach { base, slope: run * self.tangent + LEVEL, step, climb });
            let feet = (self.at + shift).with_y(support.map_or(self.at.y, |touch| touch.feet));
            self.probe(feet, TOUCHING);

            let known = self.buffers.walls.len();
            let floor = support.map(|touch| touch.normal).filter(|&normal| self.is_walkable(normal));
            for index in 0..self.buffers.contacts.len() {
                let contact = self.buffers.contacts[index];
                // What the capsule was lowered onto, it overlaps only by rounding.
                let under = |touch: &Support| {
                    touch.triangle == contact.triangle
                        && touch.feet <= feet.y + self.slop
                        && touch.normal.dot(contact.normal) > 0.99
                };
                if contact.overlaps(self.slop) && !self.buffers.touches.iter().any(under) {
                    let (normal, push) = self.wall(&contact, floor.unwrap_or(Vec3::Y))?;
                    self.buffers.walls.push(Plane { normal, offset: normal.dot(shift) + push });
                }
            }
            if self.buffers.walls.len() == known {
                self.note_contacts();
                return Some(StrideEnd { feet, support });
            }
            shift = project(wish, &self.buffers.walls, self.slop * 0.25)?;
            if !self.is_progress(wish, shift) {
                return None;
            }
        }
        None
    }

    /// The level direction and distance that undo a contact, for a capsule that keeps to a floor of that normal.
    /// A ceiling over a ramp so becomes a wall. `None` if no short move does.
    fn wall(&self, contact: &Contact, floor: Vec3) -> Option<(Vec3, f32)> {
        let downhill = floor.with_y(0.0) / floor.y;
        let gain = contact.normal.with_y(0.0) - downhill * contact.normal.y;
        let rate = gain.length();
        let normal = gain / rate;
        let push = match contact.pivot_distance {
            // An end of the capsule against an edge: the way out of a sphere, where a tangent would overshoot.
            Some(distance) if contact.normal.y != 0.0 => {
                let stretch = 1.0 + normal.dot(downhill) * normal.dot(downhill);
                let (ahead, missing) = (rate * distance, contact.depth * (2.0 * distance + contact.depth));
                missing / (ahead + (ahead * ahead + stretch * missing).sqrt())
            }
            _ => contact.depth / rate,
        };
        (rate > 1e-3 && push < self.capsule.radius).then_some((normal, push))
    }

    /// The highest thing within reach that can bear the capsule on the upright line through `line`.
    pub fn support(&mut self, line: Vec3, reach: Reach) -> Option<Support> {
        let Buffers { near, touches, .. } = &mut *self.buffers;
        let radius = self.capsule.radius;
        // What the capsule only grazes is the wall that it leans on. Flush bricks would be stairs otherwise.
        let grazing = 4.0 * self.slop / radius;
        let overhead = self.at.y + self.capsule.height - radius;
        touches.clear();
        near.touches(line, radius, |touch| {
            if touch.normal.y * touch.normal.y > grazing && touch.point.y <= overhead {
                touches.push(touch);
            }
        });
        touches.sort_unstable_by(|a, b| b.feet.total_cmp(&a.feet).then(a.triangle.cmp(&b.triangle)));

        let mut in_the_way = f32::MIN;
        for index in 0..self.buffers.touches.len() {
            let touch = self.buffers.touches[index];
            let is_step_down = touch.feet < self.at.y - reach.slope;
            if is_step_down && (touch.point.y < reach.base - reach.step || in_the_way > touch.feet + LEVEL) {
                return None;
            }
            if self.bears(&touch, reach) {
                return Some(touch);
            }
            if touch.point.y < self.at.y + radius {
                in_the_way = max(in_the_way, touch.feet);
            }
        }
        None
    }

    fn bears(&mut self, touch: &Support, reach: Reach) -> bool {
        let Owner { id, role, .. } = touch.owner;
        if role == Role::Body && self.surroundings.is_kicked(id) {
            return false;
        }
        let low = touch.point.y <= reach.base + reach.step;
        if self.is_walkable(touch.normal) {
            // The seams of a steep slope are met at every angle, from just under its surface.
            let lies_on = |slope: &Support| {
                !self.is_walkable(slope.normal)
                    && slope.feet >= touch.feet - self.slop
                    && slope.normal.dot(touch.point - slope.point).abs() < LEVEL
            };
            let is_seam = touch.face < self.capsule.cosine && self.buffers.touches.iter().any(lies_on);
            return !is_seam && (low || !is_lip(touch) && touch.feet <= self.at.y + reach.slope);
        }
        if !low || reach.climb == Climb::None && touch.feet > self.at.y + LEVEL {
            return false;
        }
        if reach.climb == Climb::Lips && touch.face >= self.capsule.cosine {
            return true;
        }
        let touches = &self.buffers.touches;
        let below = |other: &&Support| other.feet <= touch.feet && self.is_walkable(other.normal);
        let Some(tread) = touches.iter().find(below) else { return false };
        let limit = tread.point.y + self.capsule.step + LEVEL;
        // A riser and the tread above it share the edge, and either may be the one in hand.
        let is_walkable_edge =
            |other: &Support| other.face >= self.capsule.cosine && (other.feet - touch.feet).abs() < LEVEL;
        touch.point.y <= limit
            && (touches.iter().any(|other| is_walkable_edge(other) && other.point.y > tread.point.y)
                || touch.owner.role != Role::Body && self.crests(touch, limit))
    }

    /// Whether the steep thing at `touch` stops rising by the height `limit`, as a bevelled kerb or a pipe does.
    /// It looks where the slope would pass that height if it went on.
    fn crests(&mut self, touch: &Support, limit: f32) -> bool {
        const FINGER: f32 = 0.002;
        let outward = touch.normal.with_y(0.0);
        let run = (limit + PAST_CREST - touch.point.y) * touch.normal.y / outward.length_squared();
        let ahead = touch.point - outward * run;
        let top = self.at.y + self.capsule.height;
        let column = Aabb::new(ahead, ahead.with_y(top)).grown(FINGER + self.slop);
        self.buffers.aside.gather(self.surroundings, self.origin, column, self.filter);
        let mut goes_on = self.buffers.aside.engulfed;
        self.buffers.aside.touches(ahead, FINGER, |there| {
            let steep = there.normal.y < self.capsule.cosine && there.normal.dot(outward) > 0.0;
            goes_on |=
                there.point.y < top && (there.point.y > limit || steep && there.point.y > touch.point.y);
        });
        !goes_on
    }
}

/// Whether the touch is on an edge that the capsule meets more steeply than the face behind it.
fn is_lip(touch: &Support) -> bool {
    touch.normal.y < touch.face - 0.02
}
