//! Moving freely: falling, jumping, and being carried or shoved.
//!
//! A stride goes to where it wishes to be and is sent back by the planes of what it overlaps there. Two
//! rules keep level motion from turning into a climb or a slip: a steep slope stops it as a wall would,
//! and a walkable one lifts the capsule straight up.

use super::controller::{Buffers, Controller, MOST_STRIDES, ROUNDS, TOUCHING};
use super::ground::{Climb, Ground, Reach};
use super::planes::{Plane, project};
use crate::math::{Vec3, max, min};

/// The share of its fall under which a character is hung up on something. Larger: sliding down a crease is hurried.
const HUNG: f32 = 0.1;
/// The shares of a stride's level and upright parts that are tried in turn, until one fits. The level part is given up
/// first: a gap that is too narrow to enter must not slow a jump or a fall beside it.
const ATTEMPTS: [(f32, f32); 5] = [(1.0, 1.0), (0.1, 1.0), (0.0, 1.0), (0.4, 0.4), (0.1, 0.1)];

/// How a flight through one tick ends.
pub(super) enum Arrival {
    Airborne,
    /// With this share of the tick still to go.
    Landed(Ground, f32),
    /// Held up by surfaces of which none is walkable, as in a V.
    Wedged(Ground),
}

impl Controller<'_> {
    /// Moves as much of `wish` as it can, and tells whether anything was in the way.
    pub fn slide(&mut self, wish: Vec3) -> bool {
        let mut blocked = false;
        self.travel(wish, |_, _| {
            blocked = true;
            None::<()>
        });
        blocked
    }

    /// Flies `wish`, and lands only if that is not upward. `flight` and `steering` lose what obstacles stop.
    pub fn fly(&mut self, wish: Vec3, flight: &mut Vec3, steering: &mut Vec3) -> Arrival {
        let (height, free_flight) = (self.at.y, *flight);
        let arrival = self.soar(wish, flight, steering);
        let is_hung = wish.y < 0.0 && self.at.y - height > HUNG * wish.y && wish.with_y(0.0) != Vec3::ZERO;
        if !(is_hung && matches!(arrival, Arrival::Airborne)) {
            return arrival;
        }
        // Pressing on holds nobody up. Falling alone either goes on, or finds what does.
        *flight = flight.with_y(free_flight.y);
        self.soar(Vec3::Y * min(wish.y, -8.0 * self.slop), flight, &mut { *steering })
    }

    fn soar(&mut self, wish: Vec3, flight: &mut Vec3, steering: &mut Vec3) -> Arrival {
        let arrival = self.travel(wish, |controller, left| {
            let planes = &mut controller.buffers.planes;
            planes.iter_mut().for_each(|plane| plane.offset = 0.0);
            if wish.y <= 0.0 && planes.iter().any(|plane| plane.normal.y > 0.0) {
                let slip = project(Vec3::NEG_Y, planes, controller.slop).unwrap_or_default();
                let held =
                    slip.length_squared() <= 1.0 - controller.capsule.cosine * controller.capsule.cosine;
                if let Some(ground) = controller.land() {
                    return Some(Arrival::Landed(ground, left));
                }
                if held
                    && let Some(collision) =
                        controller.collisions.iter().max_by(|a, b| a.normal.y.total_cmp(&b.normal.y))
                {
                    return Some(Arrival::Wedged(Ground { object: collision.object, normal: Vec3::Y }));
                }
            }
            controller.deflect(flight, steering);
            None
        });
        arrival.unwrap_or(Arrival::Airborne)
    }

    fn deflect(&mut self, flight: &mut Vec3, steering: &mut Vec3) {
        let Buffers { planes, walls, .. } = &mut *self.buffers;
        *flight = project(*flight, planes, self.slop).unwrap_or_default();
        let upright = planes.iter().filter(|plane| plane.normal.y.abs() < self.capsule.cosine);
        walls.clear();
        walls
            .extend(upright.map(|plane| Plane { normal: plane.normal.with_y(0.0).normalize(), offset: 0.0 }));
        *steering = project(*steering, walls, self.slop).unwrap_or_default();
    }

    /// Stands on the ground, if that is near enough to land on.
    pub fn land(&mut self) -> Option<Ground> {
        self.settle(self.capsule.radius * 0.05)
    }

    /// Stands on the ground, if there is any within `gap` of the feet.
    pub fn settle(&mut self, gap: f32) -> Option<Ground> {
        self.cover(self.stride_bounds(gap), 0.0);
        let reach =
            Reach { base: self.at.y, slope: gap, step: self.capsule.radius + gap, climb: Climb::Steps };
        let touch = self.support(self.at, reach)?;
        if (touch.feet - self.at.y).abs() > gap {
            return None;
        }
        self.probe(self.at.with_y(touch.feet), 0.0);
        let fits = self.buffers.contacts.iter().all(|contact| !contact.overlaps(2.0 * self.slop));
        fits.then(|| self.stand_on(self.at, &touch))
    }

    /// Goes `wish` in strides. After each one that met something it calls `met` with the share still to go and
    /// the planes in the buffer, and stops if that has an answer.
    fn travel<T>(&mut self, wish: Vec3, mut met: impl FnMut(&mut Self, f32) -> Option<T>) -> Option<T> {
        let length = wish.length();
        let stride = min(self.stride_length() / length, 1.0);
        let (mut left, mut leap) = (if length > 0.0 { 1.0 } else { 0.0 }, 8.0 * stride);
        for _ in 0..MOST_STRIDES {
            if left <= 0.0 {
                break;
            }
            // Far to go: cross empty space in leaps that double.
            if left > 4.0 * stride && leap > 0.0 {
                let share = min(leap, left);
                self.cover(self.bounds().swept(wish * share), 0.0);
                if self.buffers.near.is_empty() {
                    (self.at, left, leap) = (self.at + wish * share, left - share, leap * 2.0);
                    continue;
                }
                leap = if leap > 8.0 * stride { leap * 0.25 } else { 0.0 };
                continue;
            }
            let share = min(stride, left);
            left -= share;
            self.cover(self.bounds().grown(length * share * 2.0), min(left, stride) * length);
            if self.buffers.near.is_empty() {
                leap = 8.0 * stride;
            }
            let attempt = |&(level, upright): &(f32, f32)| Vec3::new(level, upright, level) * wish * share;
            let mut attempts = ATTEMPTS.iter().filter(|it| it.0 == it.1 || wish.y != 0.0).map(attempt);
            let shift = attempts.find_map(|part| self.glide(part));
            self.at += shift.unwrap_or_default();
            if !self.buffers.planes.is_empty() {
                if let answer @ Some(_) = met(self, left) {
                    return answer;
                }
                if shift.is_none_or(|shift| shift.length() < self.slop) {
                    break;
                }
            }
        }
        None
    }

    /// The nearest move to `wish` after which the capsule fits, if a few rounds of adding planes find one.
    fn glide(&mut self, wish: Vec3) -> Option<Vec3> {
        self.buffers.planes.clear();
        let mut shift = wish;
        for _ in 0..ROUNDS {
            self.probe(self.at + shift, TOUCHING);
            self.note_contacts();

            let Buffers { contacts, planes, .. } = &mut *self.buffers;
            let known = planes.len();
            planes.extend(contacts.iter().filter(|contact| contact.overlaps(self.slop)).map(|contact| {
                Plane { normal: contact.normal, offset: contact.normal.dot(shift) + contact.depth }
            }));
            if planes.len() == known {
                planes.retain(|plane| plane.depth(shift) > -4.0 * self.slop);
                return Some(shift);
            }
            shift = self.answer_planes(wish)?;
            if !self.is_progress(wish, shift) {
                return None;
            }
        }
        None
    }

    fn answer_planes(&mut self, wish: Vec3) -> Option<Vec3> {
        let Buffers { planes, walls, .. } = &mut *self.buffers;
        let (cosine, slop) = (self.capsule.cosine, self.slop * 0.25);
        walls.clear();
        // Beside a steep slope, walls and overhangs count too, or they would turn the move up it.
        if planes.iter().any(|plane| plane.normal.y > 0.0 && plane.normal.y < cosine) {
            walls.extend(planes.iter().filter(|plane| plane.normal.y.abs() < cosine).map(|plane| {
                let level = plane.normal.with_y(0.0);
                let offset = plane.offset - max(plane.normal.y * wish.y, 0.0);
                Plane { normal: level.normalize(), offset: min(offset / level.length(), 0.0) }
            }));
        }
        let level = project(wish.with_y(0.0), walls, slop)?;
        let floors = planes.iter().filter(|plane| plane.normal.y >= cosine);
        let lift = floors.map(|floor| floor.depth(level) / floor.normal.y).fold(wish.y, max);
        project(level.with_y(lift), planes, slop)
    }
}
