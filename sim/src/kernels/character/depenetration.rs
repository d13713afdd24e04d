//! Getting out of things: a platform that has moved in, or a wall that the character was placed in.
//!
//! A platform moves the character at once, as far as it must. Anything else eases it out over a few ticks,
//! and neither gives it any velocity. Where a platform leaves no way out the character is crushed: it stays
//! where it is and the platform passes through it, because the other choice is through the floor.

use super::controller::{Buffers, Controller, TOUCHING};
use super::planes::{Plane, project};
use super::triangle_cache::{Contact, Filter, Obstacle, Role};
use crate::geometry::Solid;
use crate::math::{Vec3, max, min};
use crate::{Aabb, ObjectId};

/// How deep a body may lean into a character without moving it: in radii, and at most in metres. Less than the solver's
/// own slack, and a resting crate would push a character across the room.
const BODY_GIVE: (f32, f32) = (0.1, 0.03);
/// The same for a light body, in radii. Less: a box that topples against a walker hurries it.
const LIGHT_GIVE: f32 = 0.9;
/// The least pace at which a character is eased out of a wall: metres a second, and radii a tick.
const EASING: (f32, f32) = (2.0, 0.07);
/// The share of the way out that a tick covers if that is faster, so that 5 m take under 30 ticks.
const EASING_SHARE: f32 = 0.125;
/// The most rounds of finding a way out.
const MOST_ROUNDS: u32 = 12;

/// What came of pushing the capsule out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Depenetration {
    Free,
    /// It is on its way out of something, and does nothing else on this tick.
    Easing,
    Crushed(ObjectId),
}

/// A way to a place where the capsule fits.
#[derive(Clone, Copy)]
struct Exit {
    /// The direction in which it sets out.
    heading: Vec3,
    shift: Vec3,
}

impl Controller<'_> {
    /// Lets platforms that moved more than a stride, as seen by a character that was itself `carried`, sweep
    /// the character before them. Returns one that swept it into something fixed.
    pub fn take_blows(&mut self, carried: Vec3, ground: Option<ObjectId>, dt: f32) -> Option<ObjectId> {
        let reach = self.surroundings.fastest_platform() * dt + carried.length();
        let stride = self.stride_length();
        if reach <= stride {
            return None;
        }
        let middle = self.middle();
        self.list_platforms(reach, |platform| {
            let blow = platform.velocity_at(middle) * dt - carried;
            (Some(platform.id) != ground && blow.length() > stride).then_some(blow)
        });
        let mut crusher = None;
        for index in 0..self.buffers.platforms.len() {
            // In the platform's frame it is the character that moves, from where it was to where it is.
            let ((id, blow), start) = (self.buffers.platforms[index], self.at);
            self.at += blow;
            let struck = self.among(Filter::Only(id), |controller| controller.slide(-blow));
            let push = std::mem::replace(&mut self.at, start) - start;
            if struck && self.among(Filter::Fixed, |controller| controller.slide(push)) {
                let lost = (start + push - self.at).dot(push.normalize_or_zero());
                crusher = crusher.or((lost > self.capsule.radius).then_some(id));
            }
        }
        crusher
    }

    /// Moves the capsule out of whatever it overlaps. `crushed` is what crushed it on the last tick, and
    /// `placed` says that it did not walk here.
    pub fn push_out(&mut self, crushed: Option<ObjectId>, placed: bool, dt: f32) -> Depenetration {
        self.cover(self.bounds(), 0.0);
        self.probe(self.at, TOUCHING);
        let in_bodies = self.lean_on_bodies();
        let overlaps = |contact: &Contact| match contact.owner.role {
            Role::Body if !self.is_walkable(contact.normal) => contact.depth > self.in_bodies,
            _ => contact.overlaps(2.0 * self.slop + contact.noise),
        };
        if !self.buffers.near.engulfed && !self.buffers.contacts.iter().any(overlaps) {
            return Depenetration::Free;
        }
        self.note_contacts();
        let platform =
            self.deepest(Role::Platform, 2.0 * self.slop).map(|contact| (contact.owner.id, contact.depth));

        let in_walls = self.deepest(Role::Fixed, 0.0).map_or(0.0, |contact| contact.depth);

        let mut exit = self.exit();
        // A way out that is much longer than the overlap is deep would shoot the character out like a pip.
        let radius = self.capsule.radius;
        let longest = |depth: f32| 4.0 * max(depth, in_walls) + radius * 0.25;
        let depth = max(in_bodies, platform.map_or(0.0, |(_, depth)| depth));
        if exit.is_none_or(|exit| exit.shift.length() > longest(depth)) && self.meets_body() {
            // Bodies cannot crush: the solver pushes them back.
            exit = self.among(Filter::NoBodies, Self::exit);
            self.in_bodies = in_bodies;
        }
        let moved_in = |depth: f32| !placed || depth <= self.surroundings.fastest_platform() * dt;
        let limit = platform
            .filter(|&(_, depth)| crushed.is_none() && moved_in(depth))
            .map(|(id, depth)| (id, longest(depth)));
        match (exit, limit) {
            (Some(exit), Some((_, limit))) if exit.shift.length() <= limit => {
                self.at += exit.shift;
                Depenetration::Free
            }
            (_, Some((id, _))) => self.crush(id, platform),
            (Some(exit), None) if in_bodies > 0.0 && !placed && exit.shift.length() <= longest(in_bodies) => {
                self.at += exit.shift;
                Depenetration::Free
            }
            (Some(exit), None) => self.ease(exit, crushed.is_some(), dt),
            (None, None) => match crushed {
                Some(id) => self.crush(id, platform),
                None => self.search(),
            },
        }
    }

    fn body_give(&self) -> f32 {
        min(self.capsule.radius * BODY_GIVE.0, BODY_GIVE.1)
    }

    /// Lets the capsule stay as deep in bodies as they may lean into it, and returns how deep the last probe found it.
    fn lean_on_bodies(&mut self) -> f32 {
        let Some(deepest) = self.deepest(Role::Body, 0.0) else { return 0.0 };
        let is_light = self.surroundings.is_light(deepest.owner.id);
        self.in_bodies =
            min(deepest.depth, if is_light { self.capsule.radius * LIGHT_GIVE } else { self.body_give() });
        deepest.depth
    }

    /// The way out of the bodies that have run into the capsule; `None` if they pin it against something.
    pub fn way_out_of_bodies(&mut self) -> Option<Vec3> {
        self.cover(self.bounds(), 0.0);
        self.probe(self.at, 0.0);
        let depth = if self.buffers.near.engulfed { self.capsule.height } else { self.lean_on_bodies() };
        if depth <= self.in_bodies {
            return Some(Vec3::ZERO);
        }
        self.exit_shift().filter(|shift| shift.length() <= 4.0 * depth + self.capsule.radius * 0.25)
    }

    fn crush(&mut self, by: ObjectId, deepest: Option<(ObjectId, f32)>) -> Depenetration {
        self.in_platforms = deepest.map_or(self.capsule.height, |(_, depth)| depth);
        Depenetration::Crushed(by)
    }

    fn meets_body(&self) -> bool {
        let mut found = false;
        self.surroundings.each(&self.world_bounds(), &mut |obstacle| found |= obstacle.role == Role::Body);
        found
    }

    fn deepest(&self, role: Role, slop: f32) -> Option<Contact> {
        let overlapping = self
            .buffers
            .contacts
            .iter()
            .filter(|contact| contact.owner.role == role && contact.overlaps(slop));
        overlapping.max_by(|a, b| a.depth.total_cmp(&b.depth)).copied()
    }

    fn ease(&mut self, exit: Exit, crushed: bool, dt: f32) -> Depenetration {
        let distance = exit.shift.length();
        let pace = max(max(EASING.0 * dt, EASING.1 * self.capsule.radius), EASING_SHARE * distance);
        // The way out of a platform may lead at a wall, which only a stride at a time is sure to notice.
        let pace = if crushed { min(pace, self.stride_length()) } else { pace };
        // Feet that are set on a slope put the capsule's curve into it. That is not worth a delay.
        let onto_floor =
            exit.shift.with_y(0.0) == Vec3::ZERO && (0.0..self.capsule.radius).contains(&exit.shift.y);
        if distance <= pace || onto_floor {
            self.at += exit.shift;
            return Depenetration::Free;
        }
        self.at += exit.heading * pace;
        Depenetration::Easing
    }

    /// Whether the capsule overlaps nothing where it is.
    pub fn fits(&mut self) -> bool {
        self.buffers.near.forget();
        self.cover(self.bounds(), 0.0);
        self.probe(self.at, 0.0);
        let allowed = |contact: &Contact| match contact.owner.role {
            Role::Body => self.body_give(),
            _ => 4.0 * self.slop,
        };
        !self.buffers.near.engulfed
            && self.buffers.contacts.iter().all(|contact| !contact.overlaps(allowed(contact)))
    }

    /// Follows the contacts to a place where the capsule fits, in strides, so that it crosses no triangle that
    /// its axis is clear of. `None` if they push against each other.
    pub fn exit_shift(&mut self) -> Option<Vec3> {
        self.exit().map(|exit| exit.shift)
    }

    fn exit(&mut self) -> Option<Exit> {
        let (start, mut heading) = (self.at, None);
        let found = (0..MOST_ROUNDS).find_map(|_| {
            let Some(inside) = self.planes_here() else { return Some(true) };
            let Buffers { planes, .. } = &*self.buffers;
            let floors = planes.iter().filter(|plane| self.is_walkable(plane.normal));
            let lift = floors.map(|floor| floor.offset / floor.normal.y).fold(0.0, max);
            let Some(shift) = project(Vec3::Y * lift, planes, self.slop * 0.25) else { return Some(false) };
            heading = heading.or(shift.try_normalize());
            self.at += shift.clamp_length_max(max(self.stride_length(), inside));
            None
        });
        let shift = std::mem::replace(&mut self.at, start) - start;
        (found == Some(true)).then(|| Exit { heading: heading.unwrap_or_default(), shift })
    }

    /// Fills the buffer with the planes within a stride, unless the capsule fits. Returns how far the axis is
    /// from leaving the solids that it is in.
    fn planes_here(&mut self) -> Option<f32> {
        let margin = self.stride_length();
        self.buffers.near.forget();
        self.cover(self.bounds().grown(margin), 0.0);
        self.probe(self.at, margin);
        let (middle, capsule, filter) = (self.middle(), self.capsule, self.filter);
        let Buffers { near, contacts, planes, .. } = &mut *self.buffers;
        planes.clear();
        let mut inside = 0.0;
        if near.engulfed || contacts.iter().any(|contact| contact.pierced && contact.owner.convex) {
            let half_axis = Vec3::Y * (capsule.height * 0.5 - capsule.radius);
            self.surroundings.each(&Aabb::around(middle, half_axis).grown(TOUCHING), &mut |obstacle| {
                let is_pierced = |contact: &Contact| contact.pierced && contact.owner.id == obstacle.id;
                if filter.admits(obstacle)
                    && (obstacle.solid.contains(middle) || contacts.iter().any(is_pierced))
                    && let Some(face) = nearest_face(obstacle, middle, half_axis.y)
                {
                    contacts.retain(|contact| contact.owner.id != obstacle.id);
                    planes.push(Plane { normal: face.normal, offset: face.offset + capsule.radius });
                    inside = max(inside, face.offset);
                }
            });
        }
        planes.extend(contacts.iter().map(|contact| Plane { normal: contact.normal, offset: contact.depth }));
        let overlaps =
            planes.len() > contacts.len() || contacts.iter().any(|contact| contact.overlaps(self.slop));
        overlaps.then_some(inside)
    }

    /// The last resort, for a capsule in a gap that is too small or among solids that overlap: tries places on
    /// ever wider shells, and jumps to the nearest one from which there is a way out. Down is tried last.
    fn search(&mut self) -> Depenetration {
        let start = self.at;
        let mut distance = self.stride_length();
        for _ in 0..12 {
            let mut best = None::<Vec3>;
            for direction in (0..18)
                .map(|cell| Vec3::new((cell % 3 - 1) as f32, (cell / 9) as f32, (cell / 3 % 3 - 1) as f32))
            {
                self.at = start + direction.normalize_or(Vec3::NEG_Y * 0.25) * distance;
                let shift = self.exit_shift().map(|shift| self.at + shift - start);
                let cost = |shift: Vec3| shift.length() - 4.0 * min(shift.y, 0.0);
                if let Some(shift) = shift.filter(|&shift| best.is_none_or(|best| cost(shift) < cost(best))) {
                    best = Some(shift);
                }
            }
            self.at = start + best.unwrap_or_default();
            if best.is_some() {
                break;
            }
            distance *= 1.6;
        }
        Depenetration::Easing
    }
}

/// The face of a convex solid by which an upright axis inside it leaves soonest, and how far it must go. A way
/// down counts fourfold, since what lies under a solid is usually the floor or nothing.
fn nearest_face(obstacle: &Obstacle<'_>, middle: Vec3, half_axis: f32) -> Option<Plane> {
    if !matches!(obstacle.solid, Solid::Box { .. } | Solid::Convex(_)) {
        return None;
    }
    let cost = |face: &Plane| face.offset * (1.0 - 3.0 * min(face.normal.y, 0.0));
    let mut best = None::<Plane>;
    obstacle.solid.triangles(&obstacle.solid.aabb(), |_, [a, b, c]| {
        if let Some(normal) = (b - a).cross(c - a).try_normalize() {
            let face = Plane { normal, offset: normal.dot(a - middle) + normal.y.abs() * half_axis };
            if best.is_none_or(|best| cost(&face) < cost(&best)) {
                best = Some(face);
            }
        }
    });
    best
}
