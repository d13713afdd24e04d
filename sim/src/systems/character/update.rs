//! One character's tick: from its intent to the kernel, and from the kernel's result back into its components.
//!
//! It runs on any thread, so it writes only to its own character. Whatever concerns another object (a touch, a landing,
//! a push on a body) leaves as a [`Report`], and those are delivered afterwards in id order.

use std::f32::consts::FRAC_PI_2;

use super::component::{Anchor, Source};
use super::crowd::{Agent, Crowd, Neighbour, flat};
use super::obstacles::Obstacles;
use super::pushing::bearing;
use super::{Character, Intent, jam};
use crate::geometry::Geometry;
use crate::kernels::character::{
    self as kernel, Buffers, Collision, GroundState, MoveInput, MoveResult, Surroundings,
};
use crate::math::{Quat, Vec2, Vec3, atan, max, min, vec2, vec3, yaw_of};
use crate::scene::Control;
use crate::scene::proxy::capsule_transform;
use crate::world::broad::{Colliders, Proxy, Role};
use crate::world::players::Players;
use crate::{Buttons, Collider, Contact, EventKind, Object, ObjectId, Transform, Velocity, limits};

/// How fast a skid dies away, in metres a second squared, unless the profile has an `acceleration`.
const SKID_BRAKING: f32 = 12.0;
/// How far others can hurry a character, as a share of its walk speed.
const HURRY: f32 = 1.25;
/// Under this share of the speed that it tries for, one who kicks something has been stopped by it.
const BALKED: f32 = 0.5;

/// What is the same for every character on a tick.
#[derive(Clone, Copy)]
pub(super) struct StepContext<'a> {
    pub dt: f32,
    pub gravity: Vec3,
    /// Ticks between a wanderer's headings.
    pub wander_period: u32,
    pub players: &'a Players,
    pub colliders: &'a Colliders<'a>,
}

/// Something that a character's tick has to tell the rest of the world.
#[derive(Clone, Copy, Debug)]
pub(super) struct Report {
    pub character: ObjectId,
    pub other: ObjectId,
    /// `Contact` for every touch, new or not; `Land`; or `Crush`.
    pub kind: EventKind,
    pub contact: Contact,
    /// For a body that it touches: the velocity with which it presses on.
    pub pressing: Option<Vec3>,
    /// Whether it kicks that.
    pub kicks: bool,
}

/// A character's components, borrowed for the tick.
pub(super) struct CharacterMut<'w> {
    pub id: ObjectId,
    pub character: &'w mut Character,
    pub transform: &'w mut Transform,
    pub velocity: &'w mut Velocity,
    pub object: &'w mut Object,
    pub collider: Option<&'w mut Collider>,
    /// How far its ground has taken it.
    pub carry: Vec3,
}

/// The rotation with the same yaw, and no pitch or roll.
pub(super) fn upright(rotation: Quat) -> Quat {
    if rotation.x == 0.0 && rotation.z == 0.0 {
        rotation
    } else {
        Quat::from_rotation_y(yaw_of(rotation * Vec3::NEG_Z))
    }
}

fn ticks(seconds: f32, dt: f32) -> u16 {
    (seconds / dt + 0.5) as u16
}

pub(super) fn within_limits(velocity: Vec3) -> Vec3 {
    velocity.clamp(Vec3::splat(-limits::SPEED), Vec3::splat(limits::SPEED))
}

impl CharacterMut<'_> {
    /// Takes its intent, turns, and works out the velocity that it would like.
    pub fn prepare(&mut self, context: &StepContext<'_>) -> Agent {
        let character = &mut *self.character;
        let own = match character.control {
            Control::Game if character.source == Source::Held => character.intent.jump(false),
            Control::Game => Intent::default(),
            Control::Wander => character.wander.intent(context.wander_period),
            Control::Player(player) => Intent::of_input(
                &context.players.input(player),
                context.players.pressed(player).contains(Buttons::JUMP),
            ),
        };
        (character.intent, character.source) = match character.source {
            Source::Driven => (character.intent, Source::Held),
            Source::Held if character.control == Control::Game => (own, Source::Held),
            _ => (own, Source::Control),
        };
        character.jump_ticks = match character.intent.jump {
            true => ticks(character.profile.jump_buffer, context.dt).saturating_add(1),
            false => character.jump_ticks.saturating_sub(1),
        };
        self.ride(context);
        self.turn(context.dt);
        let velocity = self.steer(context.dt);

        let profile = &self.character.profile;
        if let Some(collider) = &mut self.collider {
            collider.shape = profile.shape();
        }
        let solid = self.collider.as_deref().filter(|_| !self.object.ghost);
        Agent {
            id: self.id,
            feet: self.transform.position + self.carry,
            radius: profile.radius,
            height: profile.height,
            mass: profile.mass,
            velocity,
            hurry: if profile.walk_speed > 0.0 { profile.walk_speed * HURRY } else { profile.run_speed },
            is_stalled: self.character.speed < jam::STALLED * velocity.length(),
            layers: solid.map_or(crate::Layers::NONE, |collider| collider.layers),
            collides_with: solid.map_or(crate::Layers::NONE, |collider| collider.collides_with),
        }
    }

    /// Finds how far its ground has carried and turned it.
    fn ride(&mut self, context: &StepContext<'_>) {
        let character = &mut *self.character;
        character.turned = 0.0;
        if character.anchor.is_some()
            && let Some(ground) = character.ground().and_then(|ground| context.colliders.get(ground.object))
            && let Some(carry) = character.follow_anchor(ground, context.dt)
        {
            // A body or a mover has yet to turn on this tick.
            let spin =
                if matches!(ground.role, Role::Body | Role::Mover) { 0.0 } else { ground.velocity.spin.y };
            (self.carry, character.turned) = (carry, spin * context.dt);
        }
    }

    fn turn(&mut self, dt: f32) {
        let character = &mut *self.character;
        let before = upright(self.transform.rotation);
        let after = match character.intent.yaw {
            Some(yaw) => Quat::from_rotation_y(yaw),
            None if character.turned != 0.0 => (Quat::from_rotation_y(character.turned) * before).normalize(),
            None => before,
        };
        self.transform.rotation = after;
        self.velocity.spin = Vec3::ZERO;
        if after != before {
            let change = after * before.conjugate();
            self.velocity.spin.y = 2.0 * atan(change.y / change.w) / dt;
        }
        if let Some(pitch) = character.intent.pitch {
            character.pitch = pitch.clamp(-FRAC_PI_2, FRAC_PI_2);
        }
    }

    fn steer(&mut self, dt: f32) -> Vec2 {
        let Character { profile, intent, gait, .. } = &mut *self.character;
        let speed = if intent.run { profile.run_speed } else { profile.walk_speed };
        let stick = intent.movement.clamp_length_max(1.0) * speed;
        let (y, w) = (self.transform.rotation.y, self.transform.rotation.w);
        let (sin, cos) = (2.0 * y * w, w * w - y * y);
        let wish = vec3(stick.x * cos - stick.y * sin, 0.0, -stick.x * sin - stick.y * cos);

        let grounded = gait.footing != GroundState::Air;
        gait.steering =
            profile.grip(grounded).map_or(wish, |grip| gait.steering.move_towards(wish, grip * dt));
        if gait.flight == Vec3::ZERO {
            return vec2(gait.steering.x, gait.steering.z);
        }
        if gait.footing.ground().is_some() {
            gait.flight =
                gait.flight.move_towards(Vec3::ZERO, profile.acceleration.unwrap_or(SKID_BRAKING) * dt);
        }
        let (steering, flight) = (vec2(gait.steering.x, gait.steering.z), vec2(gait.flight.x, gait.flight.z));
        (steering + flight).clamp_length_max(max(steering.length(), flight.length()))
    }

    /// Moves it. `index` is its place in the crowd.
    pub fn advance(
        &mut self,
        context: &StepContext<'_>,
        obstacles: &Obstacles<'_>,
        (crowd, index, has_neighbours): (&Crowd, u32, bool),
        buffers: &mut Buffers,
        reports: &mut Vec<Report>,
    ) {
        let me = &crowd.agents[index as usize];
        let (capsule, feet) = (self.character.profile.capsule(), self.transform.position);
        buffers.fences.clear();
        let stalled_on = self.character.ground().filter(|_| has_neighbours && me.is_stalled);
        let backs_off = stalled_on
            .is_some_and(|ground| jam::gives_way((crowd, index), obstacles, buffers, capsule, ground));
        let met = |neighbour: &Neighbour| reports.extend(meeting(crowd, me, neighbour));
        let level = if has_neighbours {
            crowd.steer((index, backs_off), context.dt, &mut buffers.fences, met)
        } else {
            flat(me.velocity)
        };
        if self.character.gait.footing == GroundState::Placed
            && self.character.gait.flight.y == 0.0
            && let Some((ground, carry)) = kernel::boarded(obstacles, buffers, capsule, feet, context.dt)
        {
            let spin = context.colliders.get(ground.object).map_or(0.0, |platform| platform.velocity.spin.y);
            (self.character.gait.footing, self.character.turned) =
                (GroundState::Ground(ground), spin * context.dt);
            self.carry = carry;
            self.turn(context.dt);
        }

        let Character { profile, jump_ticks, gait, .. } = &mut *self.character;
        if context.gravity.y > 0.0 {
            gait.footing = GroundState::Air;
        }
        let drive = MoveInput {
            dt: context.dt,
            gravity: context.gravity,
            carry: self.carry,
            jump: if *jump_ticks > 0 { profile.jump_speed } else { 0.0 },
            grace: ticks(profile.coyote_time, context.dt),
            level,
        };
        let before = *gait;
        let mut outcome = kernel::advance(obstacles, buffers, capsule, feet, gait, &drive);
        outcome.landing = outcome.landing.map(|velocity| velocity + self.character.ride);
        let kicks = outcome.collisions.iter().any(|it| is_kicked(obstacles, it));
        if kicks && outcome.landing.is_none() {
            // What it kicks is gone by the next tick.
            self.character.gait.steering = before.steering;
        }
        self.record(context, &outcome, self.carry + before.drift * context.dt);
        let balks = kicks && self.character.speed < BALKED * level.length();
        self.character.balked = if balks { self.character.balked.saturating_add(1) } else { 0 };
        self.report((context, obstacles), &outcome, level, before.crushed_by, reports);
    }

    /// Brings its proxy to where it is now.
    pub fn publish(&self, geometry: &Geometry, proxy: &mut Proxy) {
        proxy.collider.shape = self.character.profile.shape();
        (proxy.transform, proxy.velocity) =
            (capsule_transform(self.transform, proxy.collider.shape), *self.velocity);
        proxy.aabb = proxy.solid(geometry).aabb();
    }

    /// Writes the outcome into its components. `borne` is the part of the move that was not its own doing.
    fn record(&mut self, context: &StepContext<'_>, outcome: &MoveResult, borne: Vec3) {
        let character = &mut *self.character;
        let moved = outcome.feet - self.transform.position - outcome.correction;
        self.transform.position = outcome.feet;
        self.velocity.linear = within_limits(moved / context.dt);
        self.object.grounded = character.is_grounded();
        character.speed =
            min((moved - borne).with_y(0.0).length() / context.dt, character.gait.steering.length());
        if outcome.jumped {
            character.jump_ticks = 0;
        }

        let is_fixed = |object| {
            outcome
                .collisions
                .iter()
                .any(|collision| collision.object == object && collision.role == kernel::Role::Fixed)
        };
        let ground = character.ground().map(|ground| ground.object).filter(|&object| !is_fixed(object));
        let ground = ground.and_then(|object| context.colliders.get(object));
        character.load = character.load.filter(|load| ground.is_some_and(|ground| ground.id == load.body));
        character.anchor = ground.map(|ground| {
            let local = ground.transform.to_local(match ground.role {
                Role::Body => {
                    bearing(context.colliders.geometry, ground, outcome.feet, character.profile.radius)
                }
                _ => outcome.feet,
            });
            Anchor { local, world: ground.transform.to_world(local) }
        });
        let gait = &mut character.gait;
        if let Some(velocity) = outcome.landing.filter(|_| character.profile.acceleration.is_some()) {
            // One that takes time to stop runs on from its landing.
            let relative = velocity - ground.map_or(Vec3::ZERO, |ground| ground.velocity_at(outcome.feet));
            gait.steering = relative.with_y(0.0);
        }
        for velocity in [&mut gait.steering, &mut gait.flight, &mut gait.drift] {
            *velocity = within_limits(*velocity);
        }
    }

    fn report(
        &self,
        (context, obstacles): (&StepContext<'_>, &Obstacles<'_>),
        outcome: &MoveResult,
        level: Vec3,
        crushed_before: Option<ObjectId>,
        reports: &mut Vec<Report>,
    ) {
        let (mass, gait) = (self.character.mass(), &self.character.gait);
        let drift = gait.drift + self.character.ride;
        let velocity =
            outcome.landing.unwrap_or(level + self.carry / context.dt + drift + Vec3::Y * gait.flight.y);
        let report = |kind, collision: &Collision| {
            let yields = collision.role == kernel::Role::Body;
            let other = if collision.role == kernel::Role::Fixed {
                None
            } else {
                context.colliders.get(collision.object)
            };
            let closing = (other.map_or(Vec3::ZERO, |other| other.velocity_at(collision.point)) - velocity)
                .dot(collision.normal);
            Report {
                character: self.id,
                other: collision.object,
                kind,
                contact: Contact::new(collision.point, collision.normal, mass * max(closing, 0.0)),
                pressing: (yields && kind == EventKind::Contact).then_some(velocity),
                kicks: is_kicked(obstacles, collision),
            }
        };
        let collision_with = |object: ObjectId| {
            let unfelt =
                Collision { object, role: kernel::Role::Platform, point: outcome.feet, normal: Vec3::Y };
            outcome.collisions.iter().find(|collision| collision.object == object).copied().unwrap_or(unfelt)
        };
        reports.extend(outcome.collisions.iter().map(|collision| report(EventKind::Contact, collision)));
        if let Some(ground) = gait.footing.ground().filter(|_| outcome.landing.is_some()) {
            reports.push(report(EventKind::Land, &collision_with(ground.object)));
        }
        if let Some(crusher) = gait.crushed_by.filter(|_| crushed_before.is_none()) {
            reports.push(report(EventKind::Crush, &collision_with(crusher)));
        }
    }
}

#[inline]
fn is_kicked(obstacles: &Obstacles<'_>, collision: &Collision) -> bool {
    collision.role == kernel::Role::Body && obstacles.is_kicked(collision.object)
}

/// The touch of two characters, which the first of them reports.
fn meeting(crowd: &Crowd, me: &Agent, neighbour: &Neighbour) -> Option<Report> {
    let other = &crowd.agents[neighbour.index as usize];
    (me.id < other.id).then(|| {
        let normal = flat(neighbour.away);
        let height =
            (max(me.feet.y, other.feet.y) + min(me.feet.y + me.height, other.feet.y + other.height)) * 0.5;
        let closing = max((other.velocity - me.velocity).dot(neighbour.away), 0.0);
        let impulse = closing * me.mass * other.mass / (me.mass + other.mass);
        let contact = Contact::new((me.feet - normal * me.radius).with_y(height), normal, impulse);
        Report {
            character: me.id,
            other: other.id,
            kind: EventKind::Contact,
            contact,
            pressing: None,
            kicks: false,
        }
    })
}
