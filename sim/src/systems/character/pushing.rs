//! What a character does to a rigid body: it pushes or kicks one that it walks into, and weighs on one that it stands on.
//!
//! Either way the body is told of a bounded force and not of a position that must be reached, so a heavy crate
//! stays put and a light one is never squeezed through a wall. What bodies do to characters is the solver's work.

use glam::BVec3;
use serde::{Deserialize, Serialize};

use super::Character;
use super::update::Report;
use crate::geometry::Geometry;
use crate::math::{Vec3, max, min};
use crate::systems::body::{self, Inertial};
use crate::world::broad::Proxy;
use crate::world::hierarchy::lineage;
use crate::{ObjectId, Shape, Transform, World};

/// The hardest that a character pushes, in newtons for each of its kilograms: about what its feet could grip.
const TRACTION: f32 = 10.0;
/// The most that a push accelerates a body, in metres a second squared. More: a light crate rattles against a wall.
const BRISKEST: f32 = 60.0;
/// The most that a character weighs on a body, in that body's own weights. More: light crates sink and shiver.
const HEAVIEST: f32 = 50.0;
/// A body that sinks at under this share of gravity is held up by something.
const HELD: f32 = 0.1;
/// The weight on such a body grows in each tick by what would give it this speed if it were not, in metres a second.
/// Less: a seesaw lifts the heavier of two for a while. More: loose boxes are stamped about.
const STEP: f32 = 1.5;
/// How much faster than the foot a ball leaves it, as a share of their closing speed. Less: a runner catches it up at once.
const KICK: f32 = 0.5;
/// The cosine of the tilt past which a barrel is on its side.
const LYING: f32 = 0.7;
/// An ellipsoid rolls along the axes that are under this many times its shortest. Along the others it tips, as a plank does.
const ROUND: f32 = 2.0;

/// A character's weight on the body that it stands on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Load {
    pub body: ObjectId,
    /// Newtons, on the last tick.
    pub force: f32,
    /// How fast the body rose under the feet then.
    rise: f32,
}

/// The point of a body that bears and carries a character of this `radius` who stands at `point`.
///
/// Along any axis on which the body rolls, or is narrower than the character, that is its middle. A weight that
/// stayed on one side of a ball or a pipe would spin it ever faster, and be thrown by the top of that.
pub(super) fn bearing(geometry: &Geometry, body: &Proxy, point: Vec3, radius: f32) -> Vec3 {
    let Transform { position, rotation, scale } = body.transform;
    let bounds = geometry.place(body.collider.shape, &Transform::IDENTITY.scale(scale)).aabb();
    let narrow = bounds.size().cmplt(Vec3::splat(2.0 * radius));
    let rolls = match body.collider.shape {
        Shape::Sphere { .. } | Shape::Ellipsoid { .. } => {
            bounds.size().cmplt(Vec3::splat(ROUND * bounds.size().min_element()))
        }
        Shape::Capsule { .. } | Shape::Cylinder { .. } if body.transform.up().y.abs() < LYING => {
            BVec3::new(true, false, true)
        }
        _ => BVec3::FALSE,
    };
    position
        + rotation * Vec3::select(narrow | rolls, bounds.center(), rotation.conjugate() * (point - position))
}

/// Answers a character's touch of a body or of a part of one, which it meets at `velocity`. Returns the impulse of a push.
pub(super) fn press(world: &mut World, report: &Report, velocity: Vec3) -> Option<f32> {
    let (body, touched) = (Inertial::of(world, report.other)?, *world.colliders().get(report.other)?);
    let character = *world.raw::<&Character>(report.character)?;
    if character.ground().is_some_and(|ground| ground.object == touched.id) {
        let point =
            bearing(&world.content.geometry, &touched, report.contact.point, character.profile.radius);
        let load = weigh(world, &character, &body, point).map(|load| Load { body: touched.id, ..load });
        world.raw::<&mut Character>(report.character)?.load = load;
        return None;
    }
    // At the height of the body's middle, if it can reach that, so that a crate slides rather than tips.
    let feet = world.raw::<&Transform>(report.character)?.position.y;
    let point = report.contact.point.with_y(body.center.y.clamp(feet, feet + character.profile.height));
    let direction = (-report.contact.normal)
        .with_y(0.0)
        .try_normalize()
        .filter(|_| report.contact.normal.y.abs() < 0.95)?;
    let closing = (velocity - body.velocity_at(point)).dot(direction);
    // Nobody shoves what they stand on, and less than this is rounding, which would keep the body awake.
    let underfoot = character.ground().and_then(|it| lineage(world, it.object).last()) == Some(body.id);
    if underfoot || closing < 1e-3 || velocity.dot(direction) <= 0.0 {
        return None;
    }
    let theirs = body::effective_mass(world, body.id, point, direction)?;
    if report.kicks {
        let rolls = matches!(touched.collider.shape, Shape::Sphere { .. } | Shape::Ellipsoid { .. });
        let impulse = theirs * closing * if rolls { 1.0 + KICK } else { 1.0 };
        body::push(world, body.id, direction * impulse, point);
        return Some(impulse);
    }
    let force = min(theirs * min(closing / world.dt(), BRISKEST), character.mass() * TRACTION);
    body::stir(world, body.id);
    body::lean(world, body.id, direction * force, point);
    Some(force * world.dt())
}

/// The force on a floor that accelerates by `a` is m(g + a), and `a` depends on that force. Taking the last tick's
/// `a` at face value would throw a light body about, so the force moves towards that value by the share which is
/// exact for a body that nothing else holds. One that is evidently held takes the weight sooner.
fn weigh(world: &mut World, character: &Character, body: &Inertial, point: Vec3) -> Option<Load> {
    let (mass, gravity) = (character.mass(), max(-world.content.settings().gravity.y, 0.0));
    let theirs = body::effective_mass(world, body.id, point, Vec3::Y)?;
    let rise = body.velocity_at(point).y;
    let last = character.load.unwrap_or(Load { body: body.id, force: 0.0, rise });
    let (weight, acceleration) = (mass * gravity, (rise - last.rise) / world.dt());
    let mut force = last.force + (weight + mass * acceleration - last.force) * (theirs / (mass + theirs));
    if acceleration > -HELD * gravity {
        force = max(force, min(last.force + theirs * STEP / world.dt(), weight));
    }
    let force = min(max(force, 0.0), min(2.0 * weight, HEAVIEST * gravity * body.body.mass));
    if character.load.is_none() || character.speed > 0.0 || force > last.force + 0.01 * weight {
        body::stir(world, body.id);
    }
    body::lean(world, body.id, Vec3::NEG_Y * force, point);
    Some(Load { body: body.id, force, rise })
}
