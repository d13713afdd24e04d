//! What the solver's results mean for the world: new poses, touches, and shoves for characters.

use super::Body;
use super::party::{Part, Party};
use super::roster::{Member, Roster, limited};
use super::touch::{Found, STANDING, Setting};
use crate::geometry::mass::turned;
use crate::kernels::dynamics::contact::Contact;
use crate::kernels::dynamics::solver::{Link, Solver};
use crate::math::{Vec3, max, min};
use crate::world::broad::{Colliders, Role, Want};
use crate::{Object, ObjectId, Transform, Velocity, World};

/// A touch begins under the first gap, or with any impulse, and ends over the second, in metres. Closer
/// together: a body that rocks reports a contact each time.
const TOUCH: (f32, f32) = (0.001, 0.008);
/// The speed of its fastest point under which a body is still, in metres a second, and at most this many times
/// its own radius. Larger: things freeze as they start to tip. Smaller: piles never sleep.
const STILL: (f32, f32) = (0.02, 0.2);
/// The ball that guards against tunnelling, as a share of the largest that fits in the body. Larger: it catches
/// on the floor that a hard landing has dented.
const CORE: f32 = 0.25;
/// How much faster than a body a character may be sent, in metres a second. Smaller: one that is pushed along sinks
/// into what pushes it.
const HEAD_START: f32 = 1.5;

/// What a member's contacts say about it.
#[derive(Clone, Copy, Default)]
struct Footing {
    grounded: bool,
    /// It is well into an obstacle, and so may be on its way through.
    sunk: bool,
    /// It is near something that is under way.
    restless: bool,
}

/// Buffers for writing a tick back.
#[derive(Default)]
pub(super) struct Outcome {
    footings: Vec<Footing>,
    /// By party, for a character: the fastest that a body which strikes it could send it. A falling ball would
    /// otherwise squirt it out sideways, as a wedge does.
    blows: Vec<f32>,
}

impl Outcome {
    /// Bodies that did not end where the solver thinks are added to `disturbed`.
    pub fn apply(
        &mut self,
        world: &mut World,
        roster: &mut Roster,
        solver: &Solver,
        found: &mut Found,
        disturbed: &mut Vec<ObjectId>,
    ) {
        self.read_contacts(world, roster, solver, found);
        let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
        let dt = world.content.settings().dt();
        for ((member, party), footing) in
            roster.members.iter_mut().zip(&mut roster.parties).zip(&self.footings)
        {
            let parts = world
                .ecs
                .query_one_mut::<(&mut Body, &mut Object, &mut Transform, &mut Velocity)>(member.entity);
            let Ok((body, object, transform, velocity)) = parts else { continue };
            if !advance(member, party, body, solver, &colliders, footing.sunk, dt) {
                disturbed.push(party.id);
            }
            let still =
                member.may_sleep && !footing.restless && member.speed < min(STILL.0, STILL.1 * party.outer);
            member.still = if still { body.still.saturating_add(1) } else { 0 };
            (body.still, body.force, body.torque) = (member.still, Vec3::ZERO, Vec3::ZERO);
            (*transform, *velocity, object.grounded) = (party.transform, party.velocity, footing.grounded);
        }
        for &(id, party) in &roster.characters {
            let gained = solver.velocity(roster.parties[party as usize].slot).linear();
            if gained != Vec3::ZERO && gained.is_finite() {
                (world.rules.hooks.knock)(world, id, limited(gained), self.blows[party as usize]);
            }
        }
    }

    /// Reports the pairs that touch, and notes each member's footing.
    fn read_contacts(&mut self, world: &mut World, roster: &Roster, solver: &Solver, found: &mut Found) {
        self.footings.clear();
        self.footings.resize(roster.members.len(), Footing::default());
        self.blows.clear();
        self.blows.reserve(roster.parties.capacity());
        self.blows.resize(roster.parties.len(), 0.0);
        let (Setting { up, dt, .. }, mut at) = (Setting::of(&world.content), 0);
        for contacts in found.contacts.chunk_by_mut(|a, b| a.pair() == b.pair()) {
            let (pair, links) = (found.pairs[at], &mut found.links[at..at + contacts.len()]);
            at += contacts.len();
            let (body, other) = (&roster.parties[pair.body as usize], &roster.parties[pair.other as usize]);
            let mut touching = false;
            for (contact, link) in contacts.iter_mut().zip(&mut *links) {
                if !(contact.is_finite() && link.impulse.is_finite()) {
                    (*contact, link.impulse) = (Contact::between(body.id, other.id, Vec3::Y), 0.0);
                }
                let gap = contact.separation();
                let touches = link.impulse > 0.0 || gap < if contact.touching { TOUCH.1 } else { TOUCH.0 };
                let lift = if touches && gap < TOUCH.1 { contact.normal.dot(up) } else { 0.0 };
                let footing = &mut self.footings[pair.body as usize];
                footing.grounded |= lift > STANDING;
                footing.sunk |= other.part == Part::Obstacle && gap < -CORE * body.inner;
                footing.restless |= other.restless;
                if other.part == Part::Body {
                    self.footings[pair.other as usize].grounded |= lift < -STANDING;
                }
                if other.part == Part::Character && link.impulse > 0.0 {
                    let speed = (body.velocity.linear + body.acceleration * dt).length() + body.swing() / dt;
                    let blow = &mut self.blows[pair.other as usize];
                    *blow = max(*blow, speed * (1.0 + link.restitution) + HEAD_START);
                }
                touching |= touches;
            }
            contacts.iter_mut().for_each(|contact| contact.touching = touching);
            if touching {
                let center = body.center + solver.moved(body.slot).linear();
                world.touches.report(body.id, other.id, describe(contacts, links, center));
            }
        }
    }
}

/// A pair's touch: the middle of the nearest points of the patch that pushed hardest, and the whole impulse.
#[inline]
fn describe(contacts: &[Contact], links: &[Link], center: Vec3) -> crate::Contact {
    let hardest =
        (1..links.len()).fold(0, |best, at| if links[at].impulse > links[best].impulse { at } else { best });
    let contact = &contacts[hardest];
    let reach = contact.separation() + TOUCH.1;
    let nearest = contact.points().iter().filter(|point| point.separation <= reach);
    let (sum, count) =
        nearest.fold((Vec3::ZERO, 0.0), |(sum, count), point| (sum + point.anchor, count + 1.0));
    let point = center + sum / max(count, 1.0);
    let impulse = links.iter().map(|link| link.impulse).sum();
    crate::Contact {
        point: if point.is_finite() { point } else { Vec3::ZERO },
        normal: contact.normal,
        impulse,
    }
}

/// Brings a party to the end of the tick. Returns false if that is not where the solver put it.
#[inline]
fn advance(
    member: &mut Member,
    party: &mut Party,
    body: &Body,
    solver: &Solver,
    colliders: &Colliders<'_>,
    sunk: bool,
    dt: f32,
) -> bool {
    let (velocity, moved, spread) = (solver.velocity(party.slot), solver.moved(party.slot), &member.spread);
    let (shift, turn, from) = (moved.linear(), moved.spin(), party.transform.rotation);
    let (to, mut spin) = (turned(from, turn), velocity.spin());
    if !spread.even && spin != Vec3::ZERO && body.freedom().1 == Vec3::ONE {
        spin = spread.wobble(spin, from, to, dt);
    }
    if !((shift + spin + velocity.linear()).length_squared().is_finite() && to.is_finite()) {
        // Only a scene at the far ends of several limits at once overflows. Its body loses the tick.
        party.velocity = Velocity::default();
        return false;
    }
    let may_pass = sunk || shift.length_squared() > (2.0 * CORE * party.inner) * (2.0 * CORE * party.inner);
    let free = if may_pass { free_share(party, shift, colliders) } else { 1.0 };
    party.transform.position += shift * free;
    if spread.center != Vec3::ZERO {
        party.transform.position += from * spread.center - to * spread.center;
    }
    party.transform.rotation = to;
    party.velocity = Velocity { linear: limited(velocity.linear()), spin: limited(spin) };
    let speed = |linear: Vec3, spin: Vec3| linear.length() + spin.length() * party.outer;
    member.speed = max(speed(party.velocity.linear, spin), speed(shift, turn) / dt);
    free == 1.0
}

/// How much of `shift` a small ball at the body's centre can travel before it meets something static.
///
/// Contacts stop a body on the path that it had at the start of the tick. This stops one that was turned aside,
/// struck or squeezed within the tick; it keeps its velocity, and the next tick's contacts deal with that.
fn free_share(party: &Party, shift: Vec3, colliders: &Colliders<'_>) -> f32 {
    let (radius, mut free) = (CORE * party.inner, 1.0);
    colliders.sweep(party.center, shift, Vec3::splat(radius), Want::Solids, |proxy| {
        if proxy.role == Role::Static && party.collider.meets(&proxy.collider) {
            let solid = proxy.solid(colliders.geometry);
            // One that starts inside is on its way out.
            let impact =
                solid.sweep_sphere(party.center, shift, radius).filter(|_| !solid.contains(party.center));
            free = impact.map_or(free, |impact| min(free, impact.fraction + 0.0));
        }
        free
    });
    free
}

/// Tells the broad phase where the members ended.
pub(super) fn publish(world: &mut World, roster: &Roster) {
    let members = &roster.parties[..roster.members.len()];
    world.broad.relocate(
        &world.content.geometry,
        members.iter().map(|party| (party.id, party.transform, party.velocity)),
    );
}
