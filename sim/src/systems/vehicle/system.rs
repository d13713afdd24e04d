//! The vehicles' two parts of the tick.
//!
//! In each, a vehicle reads the world and writes only to itself, on any thread. What it does to bodies leaves as a
//! [`Push`], and those are sorted before they are added up.
//!
//! A wheel's forces are found as if its ground kept its velocity. A loose plank does not, and a tonne of car would
//! throw it about and be thrown. So a wheel on a body is also tied to it, and the solver makes up the difference.

use smallvec::SmallVec;

use super::{Controls, Vehicle, Wheel, ground};
use crate::kernels::vehicle::{self as kernel, Chassis, Effort, Load, Touch};
use crate::math::{Vec3, max, min};
use crate::systems::body::{self, Inertial, Tie};
use crate::world::broad::Colliders;
use crate::{Body, Buttons, Character, Object, ObjectId, Parent, Transform, World};

/// The fewest vehicles that are worth handing to another thread.
const GRAIN: usize = 16;
/// How much of full lock the steering turns in a second.
const STEERING_RATE: f32 = 5.0;
/// The hardest that a wheel presses on a body, in newtons for each of its kilograms. More: a thin plank sinks into the road,
/// and never sleeps.
const HEAVIEST: f32 = 500.0;
/// How fast the tread of a driven wheel gains on loose ground, in metres a second squared. More: planks are shot away.
const SPIN_UP: f32 = 30.0;
/// A sleeping vehicle wakes when the ground under a wheel has risen or sunk by this many metres.
const SHIFTED: f32 = 1e-3;

/// What a vehicle does to a body, its own or one that it stands on.
#[derive(Clone, Copy)]
enum Effect {
    Wake(ObjectId),
    /// A force and a torque.
    Bear(ObjectId, Vec3, Vec3),
    /// An impulse, and where.
    Strike(ObjectId, Vec3, Vec3),
    Tie(Tie),
}

/// An effect, after its vehicle and its place in its list, which order it.
type Push = ((ObjectId, usize), Effect);

#[derive(Default)]
struct Scratch {
    pieces: Vec<Vec<Push>>,
    /// Those of the last pass, sorted.
    pushes: Vec<Push>,
}

/// One vehicle, during a pass.
struct Job<'a> {
    world: &'a World,
    colliders: &'a Colliders<'a>,
    id: ObjectId,
    vehicle: &'a mut Vehicle,
    body: &'a Body,
    transform: &'a Transform,
    is_held: bool,
    pushes: &'a mut Vec<Push>,
}

/// Runs `work` on every active vehicle, and carries out their pushes.
fn pass(world: &mut World, work: impl Fn(Job<'_>) + Sync) {
    let mut scratch = std::mem::take(world.scratch.systems.of::<Scratch>());
    // What slept through the bodies' step still has the forces of the pass before.
    for (_, effect) in scratch.pushes.drain(..) {
        if let Effect::Bear(id, ..) = effect {
            body::relieve(world, id);
        }
    }
    body::next_ties(world).clear();
    let (shared, colliders) = (&*world, &world.colliders());
    for table in shared.ecs.archetypes().filter(|table| !table.is_empty()) {
        let Some(mut vehicles) = table.get::<&mut Vehicle>() else { continue };
        let (Some(ids), Some(objects), Some(bodies), Some(transforms)) = (
            table.get::<&ObjectId>(),
            table.get::<&Object>(),
            table.get::<&Body>(),
            table.get::<&Transform>(),
        ) else {
            continue;
        };
        let (ids, objects, bodies, transforms) = (&*ids, &*objects, &*bodies, &*transforms);
        let is_held = table.has::<Parent>();
        let pieces = shared.threads.for_each_at(
            &mut vehicles,
            &mut scratch.pieces,
            GRAIN,
            |pushes, start, vehicles| {
                pushes.clear();
                for (at, vehicle) in (start..).zip(vehicles).filter(|(at, _)| objects[*at].is_active()) {
                    let (id, body, transform) = (ids[at], &bodies[at], &transforms[at]);
                    work(Job { world: shared, colliders, id, vehicle, body, transform, is_held, pushes });
                }
            },
        );
        scratch.pushes.extend(pieces.iter().flatten());
    }
    scratch.pushes.sort_unstable_by_key(|push| push.0);
    for &(_, effect) in &scratch.pushes {
        match effect {
            Effect::Wake(id) => body::stir(world, id),
            Effect::Bear(id, force, torque) => body::bear(world, id, force, torque),
            Effect::Strike(id, impulse, point) => body::push(world, id, impulse, point),
            Effect::Tie(tie) => body::next_ties(world).push(tie),
        }
    }
    *world.scratch.systems.of() = scratch;
}

fn any_vehicle(world: &mut World) -> bool {
    world.ecs.query_mut::<&Vehicle>().into_iter().len() > 0
}

/// Gives the vehicles' bodies, and those that they stand on, their forces for the coming step.
pub(crate) fn step(world: &mut World) {
    if any_vehicle(world) {
        pass(world, |job| job.drive());
    }
}

/// Lowers the wheels onto the ground, now that everything has moved.
pub(crate) fn follow_ground(world: &mut World) {
    if !any_vehicle(world) {
        return;
    }
    pass(world, |job| job.follow_ground());
    for (vehicle, object) in world.ecs.query_mut::<(&Vehicle, &mut Object)>() {
        object.grounded |= vehicle.wheels.iter().any(|wheel| wheel.touch.is_some());
    }
}

impl Job<'_> {
    /// Takes this tick's controls, and says whether they call for it to be awake.
    fn take_controls(&mut self) -> bool {
        let (world, vehicle) = (self.world, &mut *self.vehicle);
        let before = (vehicle.controls, vehicle.steering);
        if vehicle.driver.take_if(|driver| world.parent(*driver) != Some(self.id)).is_some() {
            vehicle.controls = Controls::default().brake(1.0);
        }
        let player = vehicle.player.or_else(|| world.peek(vehicle.driver?, Character::player)?);
        let played = player.map(|player| {
            // A stick is round, and full throttle at full lock is its corner.
            let (input, stick) = (world.input(player), world.input(player).direction());
            let stick = stick * (stick.length() / max(stick.abs().max_element(), f32::MIN_POSITIVE));
            let is_parked = !input.present && before.0 == Controls::default().brake(1.0);
            let brake = f32::from(input.buttons.contains(Buttons::JUMP) || is_parked);
            Controls::default().steer(stick.x).throttle(stick.y).brake(brake)
        });
        vehicle.controls = vehicle.asked.take().or(played).unwrap_or(vehicle.controls).clamped();
        let reach = STEERING_RATE * world.dt();
        vehicle.steering = min(max(vehicle.controls.steer, before.1 - reach), before.1 + reach);
        before != (vehicle.controls, vehicle.steering)
            || vehicle.controls.throttle * (1.0 - vehicle.controls.brake) != 0.0
    }

    fn drive(mut self) {
        let mut wakes = self.take_controls();
        let Self { world, colliders, id, vehicle, body, transform, is_held, pushes } = self;
        let Some(own) = Inertial::of(world, id).filter(|_| !is_held) else { return };
        let has_lost_ground =
            vehicle.wheels.iter().filter_map(|it| it.touch).any(|it| colliders.get(it.object).is_none());
        if has_lost_ground || vehicle.lowered_at != Some((transform.position, transform.rotation)) {
            vehicle.wheels.iter_mut().for_each(|wheel| wheel.touch = None);
            ground::lower(world, colliders, id, vehicle, (body, transform));
            wakes = true;
        }

        let (mut grounds, mut flow, mut count) =
            (SmallVec::<[(ObjectId, Inertial); 4]>::new(), Vec3::ZERO, 0.0);
        for touch in vehicle.wheels.iter_mut().filter_map(|wheel| wheel.touch.as_mut()) {
            let found = ground::feel(world, colliders, touch);
            let is_lively =
                found.map_or(touch.velocity != Vec3::ZERO, |it| body.is_asleep() && !it.body.is_asleep());
            grounds.extend(found.map(|it| (touch.object, it)));
            (flow, count, wakes) = (flow + touch.velocity, count + 1.0, wakes || is_lively);
        }
        let asleep = body.is_asleep() && !wakes;
        let (dt, gravity) = (world.dt(), ground::gravity(world, body));
        vehicle.speed = (own.velocity.linear - flow / max(count, 1.0)).dot(transform.forward());
        kernel::steer(
            &mut vehicle.wheels,
            &vehicle.handling,
            transform.scale,
            vehicle.steering,
            (vehicle.speed, gravity),
        );

        let chassis = Chassis {
            transform: *transform,
            center: own.center,
            mass: body.mass,
            inverse_mass: own.inverse_mass,
            inverse_inertia: own.inverse_inertia,
            velocity: own.coasting(dt),
            gravity,
            rolling_resistance: body.rolling_resistance,
        };
        let effort =
            Effort { handling: &vehicle.handling, controls: vehicle.controls, speed: vehicle.speed, dt };
        let (mut force, mut torque, mut push) =
            (Vec3::ZERO, Vec3::ZERO, |effect| pushes.push(((id, pushes.len()), effect)));
        kernel::solve(&chassis, &mut vehicle.wheels, &effort, asleep, |touch, load| {
            (force, torque) = (force + load.force, torque + load.torque);
            match grounds.iter().find(|it| it.0 == touch.object) {
                Some((_, ground)) => press([&own, ground], touch, &load, (asleep, dt), &mut push),
                None if load.blow != Vec3::ZERO => push(Effect::Strike(id, load.blow, touch.point)),
                None => {}
            }
        });
        push(Effect::Bear(id, force, torque));
        wakes.then(|| push(Effect::Wake(id)));
    }

    fn follow_ground(self) {
        let Self { world, colliders, id, vehicle, body, transform, is_held, pushes } = self;
        if !body.is_asleep() || vehicle.lowered_at != Some((transform.position, transform.rotation)) {
            ground::stretch(vehicle, transform, world.dt());
            return ground::lower(world, colliders, id, vehicle, (body, transform));
        }
        let before: SmallVec<[_; 6]> =
            vehicle.wheels.iter().map(|wheel| (wheel.offset, wheel.touch)).collect();
        ground::lower(world, colliders, id, vehicle, (body, transform));
        let surface = |touch: Option<Touch>| touch.map(|it| (it.object, it.friction));
        let has_shifted = |(wheel, &(offset, touch)): (&Wheel, _)| {
            let rise: f32 = wheel.offset - offset;
            rise.abs() > SHIFTED || surface(wheel.touch) != surface(touch)
        };
        if !is_held && vehicle.wheels.iter().zip(&before).any(has_shifted) {
            pushes.push(((id, 0), Effect::Wake(id)));
        } else {
            // Kept as it was, so that a slow shift adds up.
            for (wheel, (offset, touch)) in vehicle.wheels.iter_mut().zip(before) {
                (wheel.offset, wheel.touch, wheel.spin) = (offset, touch, 0.0);
            }
        }
    }
}

/// What a wheel does to a body that it stands on, and to its own beyond the force of its `load`.
fn press(
    [own, ground]: [&Inertial; 2],
    touch: &Touch,
    load: &Load,
    (asleep, dt): (bool, f32),
    push: &mut impl FnMut(Effect),
) {
    // Here a blow is a force like the rest, since the ties keep it from throwing the vehicle. The engine acts through
    // its tie alone, so that a plank which gives way goes only as fast as the wheel spins up.
    let (blow, [traction, twist]) = (load.blow / dt, load.traction);
    push(Effect::Bear(own.id, blow - traction, (touch.point - own.center).cross(blow) - twist));
    let whole = load.force + blow - traction;
    let share = min(HEAVIEST * ground.body.mass / max(whole.length(), f32::MIN_POSITIVE), 1.0);
    push(Effect::Bear(ground.id, -whole * share, (touch.point - ground.center).cross(-whole * share)));
    // A part that is driven on its body gives a speed that the solver does not know of.
    let foreseen = load.foreseen + touch.velocity - ground.velocity_at(touch.point);
    let foreseen = foreseen + traction.normalize_or_zero() * (SPIN_UP * dt);
    for (direction, force) in load.reserves {
        let (bodies, speed) = ([own.id, ground.id], foreseen.dot(direction));
        push(Effect::Tie(Tie { bodies, point: touch.point, direction, speed, force: force * share }));
    }
    if !asleep && ground.body.is_asleep() {
        push(Effect::Wake(ground.id));
    }
}
