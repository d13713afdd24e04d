//! Continuous collision: holds back the bodies that went where no contact foresaw.
//!
//! Contacts stop a body on the path that it had at the start of the tick, and take each point's way as straight. One
//! that was struck, turned aside or squeezed, or that turned far, is swept again here along the path that it really
//! took. If that goes too deep into something, it is stopped on the way and loses the rest of the tick. It keeps its
//! velocity, less the energy of the fall that it did not make, and the next tick's contacts deal with that.
//!
//! Moving obstacles come first, and carry what they stop. The level comes next, and then the bodies
//! [keep each other apart](super::keep_apart).

use super::contact::{Contact, ContactConstraint};
use super::islands::Islands;
use super::keep_apart::KeepApart;
use super::{Fixture, NO_BODY, RigidBody, limited, reserve, turned};
use crate::geometry::Geometry;
use crate::geometry::narrow::{Allowance, Dip, Mover, Path, first_dip};
use crate::math::{Quat, Vec3, max, min};
use crate::{Aabb, ObjectId, Threads};

/// How deep a body may go into an obstacle. Smaller: loads and hard landings are held up for nothing.
const INTO_OBSTACLES: Allowance = Allowance { share: 0.25, most: 0.008, least: 0.0 };
/// The share of its allowance by which a body may stray from its foreseen path and not be swept.
const TRUSTED: f32 = 0.3;
/// A body that turns more than this in a tick, in radians, loses spin, and speed toward the level, when that stops it.
const WILDEST: f32 = 1.0;
/// The fewest bodies that are worth handing to another thread.
const BODIES_PER_JOB: usize = 128;

/// What the bodies move among.
pub(crate) trait Surroundings: Sync {
    fn geometry(&self) -> &Geometry;
    /// Visits the solids that may be in `region` during the tick and that no contact can push, in any order.
    fn obstacles(&self, region: &Aabb, visit: &mut dyn FnMut(&Fixture));
    /// Whether these two pass through each other whatever their layers. The first is of a body.
    fn excludes(&self, ours: &Fixture, other: &Fixture) -> bool;
}

/// Buffers.
#[derive(Default)]
pub(crate) struct Continuous {
    /// The contacts with obstacles, as their body and their index, in order.
    against: Vec<(u32, u32)>,
    apart: KeepApart,
}

/// One body against the obstacles.
struct Guard<'a> {
    index: usize,
    fixtures: &'a [Fixture],
    surroundings: &'a dyn Surroundings,
    dt: f32,
}

impl Guard<'_> {
    /// When the body first goes too deep into an obstacle that moves, or into one that does not; and that one's path.
    fn first_dip(&self, body: &RigidBody, moving: bool, allowance: Allowance) -> Option<(Dip, Path)> {
        let (geometry, mut first) = (self.surroundings.geometry(), None::<(Dip, ObjectId, Path)>);
        for fixture in body.fixtures(self.index).map(|at| &self.fixtures[at]) {
            let ours = Mover { path: body.path(), ..fixture.mover(geometry) };
            self.surroundings.obstacles(&fixture.swept(&ours.solid.aabb(), &ours.path), &mut |other| {
                if other.is_moving() == moving
                    && fixture.collider.meets(&other.collider)
                    && !self.surroundings.excludes(fixture, other)
                    && let Some(dip) = first_dip(&ours, &other.mover(geometry), allowance)
                    && first.is_none_or(|first| (dip.time, other.id) < (first.0.time, first.1))
                {
                    first = Some((dip, other.id, other.path));
                }
            });
        }
        first.map(|(dip, _, path)| (dip, path))
    }

    /// `contacts` are the body's with obstacles, each with whether that moves.
    fn run<'c>(
        &self,
        body: &mut RigidBody,
        contacts: impl Iterator<Item = (&'c Contact, &'c ContactConstraint, bool)> + Clone,
        any_moving: bool,
    ) {
        let allowance = |moving: bool| {
            // The gap of one that is still to come is only a forecast.
            let present = contacts.clone().filter(|it| it.2 == moving && it.1.time == 0.0);
            let deepest = present.fold(0.0, |deepest, it| max(deepest, -it.1.gap));
            Allowance { least: min(deepest, 0.5 * body.mass.inner), ..INTO_OBSTACLES }
        };
        let (into_moving, into_still, solved) = (allowance(true), allowance(false), body.end.shift);
        if let Some((Dip { time, .. }, path)) =
            any_moving.then(|| self.first_dip(body, true, into_moving)).flatten()
        {
            let (rest, pivot) =
                (turned(Quat::IDENTITY, path.turn * (1.0 - time)), path.pivot + path.travel * time);
            let center = path.pivot + path.travel + rest * (body.center + body.end.shift * time - pivot);
            let rotation = (rest * turned(body.rotation, body.end.turn * time)).normalize();
            let rotation = if body.turns == Vec3::ONE { rotation } else { body.end.rotation };
            body.displace((center - body.center) * body.moves, rotation);
            body.carried = true;
        }
        // A crowd may press one into a moving wall faster than its contact can push back.
        let is_caught = contacts.clone().any(|it| !it.2 && it.1.impulse > 0.0);
        for (contact, constraint, _) in contacts.clone().filter(|it| it.2 && !is_caught) {
            let excess = -INTO_OBSTACLES.depth(body.mass.inner) - max(constraint.gap, constraint.end_gap);
            if excess > 0.0 {
                body.displace(body.end.shift + contact.normal * body.moves * excess, body.end.rotation);
            }
        }
        // What is pressed into the level is lifted out of it, and so may still slide.
        for (contact, constraint, _) in contacts.filter(|it| !it.2) {
            let gap = constraint.end_gap + contact.normal.dot(body.end.shift - solved);
            // One that spins may seem to its contact to be on its way out, tick after tick, and yet sink.
            let deep = -0.75 * INTO_OBSTACLES.depth(body.mass.inner);
            let is_heeded = constraint.impulse > 0.0 && body.angle_turned(self.dt) < 0.5 * WILDEST;
            let unheeded = if is_heeded { 0.0 } else { min(deep - constraint.gap, -deep) };
            let excess = max(min(constraint.gap, deep) - gap, unheeded);
            if excess > 0.0 {
                body.displace(body.end.shift + contact.normal * body.moves * excess, body.end.rotation);
            }
        }
        if let Some((Dip { time, normal, sunk }, _)) = self.first_dip(body, false, into_still) {
            // A contact makes no sense of such a turn, and would never free it.
            let spin = max(body.velocity.spin.length(), body.end.velocity.spin.length());
            if time < 0.5 && spin * self.dt > WILDEST {
                let velocity = &mut body.end.velocity;
                velocity.spin *= 0.5;
                let inward = normal * body.moves * min(velocity.linear.dot(normal), 0.0);
                velocity.linear = limited(velocity.linear - inward * 0.5);
            }
            body.stop(time);
            // Or else it would sink by a little at every stop.
            if sunk > 0.0 {
                body.displace(body.end.shift + normal * body.moves * sunk, body.end.rotation);
            }
        }
    }
}

impl Continuous {
    /// `bodies` are the rigid ones alone. `any_moving` says whether any obstacle of the world moves.
    pub fn run(
        &mut self,
        bodies: &mut [RigidBody],
        fixtures: &[Fixture],
        (contacts, constraints, islands): (&[Contact], &[ContactConstraint], &Islands),
        (surroundings, any_moving, dt): (&dyn Surroundings, bool, f32),
        threads: &Threads,
    ) {
        reserve(&mut self.against, 4, bodies.len());
        self.against.clear();
        self.against.extend(
            (0..).zip(constraints).filter(|it| it.1.bodies[1] == NO_BODY).map(|(at, it)| (it.bodies[0], at)),
        );
        self.against.sort_unstable();
        threads.split_at_offsets(bodies, BODIES_PER_JOB, |start, bodies| {
            let mut rest = &self.against[self.against.partition_point(|it| (it.0 as usize) < start)..];
            for (index, body) in (start..).zip(bodies) {
                if !body.is_solid(&fixtures[index]) {
                    continue;
                }
                let own;
                (own, rest) = rest.split_at(rest.iter().take_while(|it| it.0 as usize == index).count());
                let own = own.iter().map(|&(_, at)| {
                    let constraint = &constraints[at as usize];
                    (
                        &contacts[at as usize],
                        constraint,
                        fixtures[constraint.fixtures[1] as usize].is_moving(),
                    )
                });
                body.carried = any_moving && own.clone().any(|it| it.2);
                let trusted = TRUSTED * INTO_OBSTACLES.depth(body.mass.inner);
                let bend =
                    if own.len() == 0 || body.end.turn.length_squared() * body.mass.outer < 0.01 * trusted {
                        0.0
                    } else {
                        0.5 * body.end.turn.length() * body.radii().swing(body.end.turn)
                    };
                let is_pressed = |(_, constraint, _): (&Contact, &ContactConstraint, bool)| {
                    constraint.end_gap < -2.0 * trusted
                        || fixtures[constraint.fixtures[1] as usize].path.turn != Vec3::ZERO
                };
                if body.doubtful
                    || body.deviates(&fixtures[index].path, trusted - bend)
                    || own.clone().any(is_pressed)
                {
                    Guard { index, fixtures, surroundings, dt }.run(body, own, any_moving);
                }
            }
        });
        let stopped = self.apart.run(bodies, (fixtures, contacts, islands), surroundings, dt);
        // A wall may sweep over the place where one was stopped.
        for index in stopped.iter().map(|&index| index as usize).filter(|_| any_moving) {
            Guard { index, fixtures, surroundings, dt }.run(&mut bodies[index], std::iter::empty(), true);
        }
    }
}
