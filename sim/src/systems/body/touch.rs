//! Turns pairs of objects into contacts, carrying over what the last tick knew of them.
//!
//! Flat things that have barely moved against each other keep their points, whose separations the solver has
//! kept up to date. That makes a resting contact cost a copy. Each contact has some slack, which the solver
//! uses up as the two move; with none left, the points are found afresh and inherit the old impulses.

use super::party::{Part, Party};
use super::reserve;
use super::roster::{Roster, limited};
use crate::geometry::Geometry;
use crate::geometry::narrow::{Approach, Finder, Patch};
use crate::kernels::dynamics::contact::Contact;
use crate::kernels::dynamics::solver::{Drive, Inertia, Link, Motion, Solver, Tuning};
use crate::math::{Vec3, max, min};
use crate::{Content, ObjectId, Velocity};

/// The slack of fresh points, in metres, and at most this share of the smaller body's radius. Larger: a box
/// overhangs an edge before it tips, and may cross the margin unseen. Smaller: slower.
const SLACK: (f32, f32) = (0.01, 0.02);
/// The share of that which goes at every tick, since poses are rounded and kept separations are not.
const AGEING: f32 = 1.0 / 128.0;
/// The cosine of the steepest slope that counts as standing on something.
pub(super) const STANDING: f32 = 0.7;

/// Two parties that may touch, by their places in the list. The first is a body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub body: u32,
    pub other: u32,
}

/// What is the same for every pair of a tick.
pub(super) struct Setting<'a> {
    pub geometry: &'a Geometry,
    /// Against gravity; zero without it.
    pub up: Vec3,
    pub dt: f32,
}

/// Contacts, and for each its link and its pair.
#[derive(Default)]
pub(super) struct Found {
    pub contacts: Vec<Contact>,
    pub links: Vec<Link>,
    pub pairs: Vec<Pair>,
    finder: Finder,
}

impl<'a> Setting<'a> {
    pub fn of(content: &'a Content) -> Self {
        let settings = content.settings();
        Self { geometry: &content.geometry, up: -settings.gravity.normalize_or_zero(), dt: settings.dt() }
    }

    fn patches<'f>(
        &self,
        finder: &'f mut Finder,
        body: &Party,
        other: &Party,
        approach: &Approach,
    ) -> impl Iterator<Item = Patch> + use<'f> {
        // Seen from the other, which stays where it starts.
        let region = body.region.swept(approach.travel - body.velocity.linear * self.dt);
        finder.find(&body.solid(self.geometry), &other.solid(self.geometry), &region, approach)
    }

    /// How the two move against each other, and how far turning carries their surfaces.
    #[inline]
    fn approach(&self, body: &Party, other: &Party) -> (Approach, f32) {
        let offset = body.center - other.center;
        let (carried, turning, swing) = if other.part == Part::Body || other.velocity.spin == Vec3::ZERO {
            (Vec3::ZERO, other.turning, other.swing())
        } else {
            let turning = min(other.velocity.spin.length() * self.dt, 1.0) * body.outer;
            (other.velocity.spin.cross(offset), turning, turning)
        };
        let fall = (body.acceleration - other.acceleration).abs().element_sum() * self.dt * self.dt;
        let approach = Approach {
            origin: body.center,
            offset,
            travel: (body.velocity.linear - other.velocity.linear - carried) * self.dt,
            turn: (body.velocity.spin - other.velocity.spin) * self.dt,
            swing: body.swing() + swing + fall,
            thickness: min(body.inner, other.inner),
            up: self.up,
            dt: self.dt,
        };
        (approach, body.turning + turning)
    }
}

impl Found {
    pub fn make_room(&mut self, bodies: usize) {
        reserve(&mut self.contacts, 4, bodies);
        reserve(&mut self.links, 4, bodies);
        reserve(&mut self.pairs, 4, bodies);
    }

    pub fn clear(&mut self) {
        self.contacts.clear();
        self.links.clear();
        self.pairs.clear();
    }

    pub fn append(&mut self, more: &Self) {
        self.contacts.extend_from_slice(&more.contacts);
        self.links.extend_from_slice(&more.links);
        self.pairs.extend_from_slice(&more.pairs);
    }

    /// Adds the contacts of `pairs`, which are sorted by their ids as the `old` contacts are.
    pub fn find(&mut self, pairs: &[Pair], parties: &[Party], mut old: &[Contact], setting: &Setting<'_>) {
        let ids = |pair: &Pair| (parties[pair.body as usize].id, parties[pair.other as usize].id);
        let Some(first) = pairs.first().map(ids) else { return };
        old = &old[old.partition_point(|contact| contact.pair() < first)..];
        for pair in pairs {
            let (body, other) = (&parties[pair.body as usize], &parties[pair.other as usize]);
            let start = self.contacts.len();
            self.update(body, other, take_pair(&mut old, ids(pair)), setting);
            for contact in &self.contacts[start..] {
                self.links.push(link(body, other, contact));
                self.pairs.push(*pair);
            }
        }
    }

    /// Gives each contact with a turntable a slot of its own, whose velocity bends round with the point that it is at.
    /// Along the tangent a body would spiral out, and a change of course once a tick would break its grip.
    pub fn follow_turntables(&mut self, roster: &Roster, solver: &mut Solver, tuning: &Tuning) {
        if roster.parties[roster.members.len()..].iter().all(|other| other.velocity.spin == Vec3::ZERO) {
            return;
        }
        for ((contact, link), pair) in self.contacts.iter().zip(&mut self.links).zip(&self.pairs) {
            let Velocity { linear, spin } = roster.parties[pair.other as usize].velocity;
            let twist = spin.dot(contact.normal);
            if !link.b_is_free && twist != 0.0 {
                // As it is a third of the way through the tick, which brings the point to the end of its arc.
                let arm = contact.offset.reject_from_normalized(contact.normal);
                let arm = arm + contact.normal.cross(arm) * (twist * tuning.dt() / 3.0);
                let inward = limited(arm * -(twist * twist));
                // A substep accelerates before it moves, and so runs half of one ahead.
                let velocity = Motion::new(linear - inward * (0.5 * tuning.substep()), spin);
                let drive = Drive { acceleration: Motion::new(inward, Vec3::ZERO), ..Drive::NONE };
                link.b = solver.add(velocity, Inertia::default(), drive);
            }
        }
    }

    /// Whether the two would have a contact.
    pub fn would_touch(&mut self, body: &Party, other: &Party, setting: &Setting<'_>) -> bool {
        setting.patches(&mut self.finder, body, other, &setting.approach(body, other).0).next().is_some()
    }

    #[inline]
    fn update(&mut self, body: &Party, other: &Party, old: &[Contact], setting: &Setting<'_>) {
        let (approach, turning) = setting.approach(body, other);
        let fresh = min(SLACK.0, SLACK.1 * min(body.outer, other.outer));
        let coming = approach.travel.length() + turning;
        if !old.is_empty()
            && !body.changed
            && !other.changed
            && old.iter().all(|contact| contact.slack > coming)
        {
            self.contacts.extend(old.iter().map(|old| Contact { slack: old.slack - AGEING * fresh, ..*old }));
            return;
        }
        let (start, touching) = (self.contacts.len(), old.iter().any(|contact| contact.touching));
        // A character rides what it stands on, so that must be free to rise under it.
        let underfoot = |normal: Vec3| other.part == Part::Character && normal.y < -STANDING;
        for patch in
            setting.patches(&mut self.finder, body, other, &approach).filter(|patch| !underfoot(patch.normal))
        {
            // The points of something that rolls move over its surface, and cannot be kept.
            let flat = body.lies_flat(patch.normal) && other.lies_flat(patch.normal);
            self.contacts.push(Contact {
                slack: if flat { fresh } else { 0.0 },
                offset: patch.offset,
                points: patch.points,
                count: patch.count,
                touching,
                ..Contact::between(body.id, other.id, patch.normal)
            });
        }
        for old in old {
            let likeness = |new: &Contact| new.normal.dot(old.normal);
            let heir = self.contacts[start..].iter_mut().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            if let Some(heir) = heir.filter(|heir| likeness(heir) > 0.9) {
                heir.inherit(old);
            }
        }
    }
}

/// Drops the contacts up to those of `pair` from the front of a sorted list, and returns those of `pair`.
#[inline]
pub(super) fn take_pair<'a>(sorted: &mut &'a [Contact], pair: (ObjectId, ObjectId)) -> &'a [Contact] {
    let from = sorted.iter().take_while(|contact| contact.pair() < pair).count();
    let count = sorted[from..].iter().take_while(|contact| contact.pair() == pair).count();
    let taken;
    (taken, *sorted) = sorted[from..].split_at(count);
    taken
}

#[inline]
fn link(body: &Party, other: &Party, contact: &Contact) -> Link {
    let surface = body.collider.surface.against(other.collider.surface);
    let friction = if other.part == Part::Character { 0.0 } else { surface.friction };
    let b_is_free = other.part != Part::Obstacle;
    let heavier = if b_is_free { min(body.inverse_mass, other.inverse_mass) } else { body.inverse_mass };
    Link {
        a: body.slot,
        b: other.slot,
        b_is_free,
        points: contact.count,
        friction,
        // Ice takes no spin away.
        rolling: max(body.rolling, other.rolling) * min(2.0 * friction, 1.0),
        least_response: 1e-3 * heavier,
        restitution: surface.restitution,
        fall: (other.acceleration - body.acceleration).dot(contact.normal),
        reach: if other.part == Part::Body { max(body.outer, other.outer) } else { body.outer },
        impulse: 0.0,
    }
}
