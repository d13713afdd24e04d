//! One wheel on the ground, as three soft constraints: its spring, and its tyre across and along.
//!
//! A tyre that stands is a spring to where it gripped, so a braked vehicle does not creep under any load that its
//! brakes can hold. One that rolls gives sideways in step with its speed, which is a slip angle. Both are limited by
//! one friction circle, in which steering comes first, as it does with anti-lock brakes and traction control.

use super::{Chassis, Effort, Touch, Wheel};
use crate::math::{Mat3, Vec3, max, min, vec2, vec3};
use crate::{Surface, Velocity};

/// The angular frequency of a tyre that grips, which is critically damped. Lower: a parked car leans on its tyres.
const TYRE: f32 = 50.0;
/// Under this speed, in metres a second, a tyre remembers where it gripped. Higher: steering shimmies.
const STANDING: f32 = 0.2;
/// The slip angle at which a tyre has all its grip, in radians: one that steers, and one that does not. Closer
/// together: the tail steps out.
const PEAK_SLIP: (f32, f32) = (0.12, 0.07);
/// The share of its grip that each of those may spend sideways. Closer together: a swerve ends in a spin. More: nothing
/// is left to brake with in a skid.
const SIDEWAYS: (f32, f32) = (0.8, 0.97);
/// The fastest compression that a damper resists, in metres a second. Faster: a log throws the vehicle.
const BLOW_OFF: f32 = 3.0;
/// How fast a wheel that is past its travel pushes the body up: as a share of the excess in a tick, and at most in
/// metres a second. Higher: a hard landing bounces.
const RECOVERY: (f32, f32) = (0.2, 0.5);
/// A wheel that meets the end of its travel faster than this, in metres a second, stops the body at once. A force that
/// lasted the tick would go on after the body's own contacts had stopped it, and throw it up again.
const BLOW: f32 = 1.0;
/// How fast a tread slides for each metre a second squared that it is asked for in vain, and in how many seconds it
/// gets there. These only show.
const WHEEL_SPIN: (f32, f32) = (3.0, 0.15);

/// One direction in which a wheel pushes the body.
#[derive(Clone, Copy)]
struct Row {
    direction: Vec3,
    torque: Vec3,
    /// What a unit impulse does to the body.
    response: Velocity,
    /// What it does to this row's own speed.
    give: f32,
    /// The ground's speed along it.
    ground: f32,
    impulse: f32,
}

impl Row {
    #[inline]
    fn new(chassis: &Chassis, direction: Vec3, arm: Vec3, ground: Vec3, impulse: f32) -> Self {
        let torque = arm.cross(direction);
        let response =
            Velocity { linear: chassis.inverse_mass * direction, spin: chassis.inverse_inertia * torque };
        let give = direction.dot(response.linear) + torque.dot(response.spin);
        Self { direction, torque, response, give, ground: ground.dot(direction), impulse }
    }

    #[inline]
    fn speed(&self, body: &Velocity) -> f32 {
        self.direction.dot(body.linear) + self.torque.dot(body.spin) - self.ground
    }

    /// The speed that it would have with no impulse of its own.
    #[inline]
    fn free_speed(&self, body: &Velocity) -> f32 {
        self.speed(body) - self.impulse * self.give
    }

    #[inline]
    fn push(&self, body: &mut Velocity, impulse: f32) {
        body.linear += self.response.linear * impulse;
        body.spin += self.response.spin * impulse;
    }

    #[inline]
    fn set(&mut self, body: &mut Velocity, impulse: f32) {
        self.push(body, impulse - self.impulse);
        self.impulse = impulse;
    }
}

/// A spring and a damper over one tick: its impulse is `rest`, less `resistance` times the row's free speed.
#[derive(Clone, Copy)]
struct Softness {
    rest: f32,
    resistance: f32,
}

impl Softness {
    /// For the impulse `at_rest − damping × speed`, where the speed is the one that this impulse leaves.
    #[inline]
    fn new(at_rest: f32, damping: f32, row: &Row) -> Self {
        let share = 1.0 / (1.0 + damping * row.give);
        Self { rest: at_rest * share, resistance: damping * share }
    }

    #[inline]
    fn impulse(&self, free_speed: f32) -> f32 {
        self.rest - self.resistance * free_speed
    }
}

/// A wheel that touches. Its three rows are to the right, along the normal, and forward.
pub(super) struct Tyre {
    pub wheel: usize,
    /// Its share of the vehicle's.
    pub mass: f32,
    rows: [Row; 3],
    softness: [Softness; 3],
    /// The spring's greatest impulse.
    hardest: f32,
    /// For one that may reach the end of its travel: the least speed that it may have along the normal.
    stop: Option<f32>,
    /// The part of the normal impulse that is a [`BLOW`].
    blow: f32,
    friction: f32,
    sideways: f32,
    /// Impulses: the engine's, the most that the brakes give, and what the two asked of the tread.
    pub drive: f32,
    pub brake: f32,
    asked: f32,
}

/// The wheel at the other end of one's axle.
#[inline]
fn partner<'a>(wheels: &'a [Wheel], of: &Wheel) -> Option<&'a Wheel> {
    let is_across = |other: &&Wheel| {
        let apart = (other.position - of.position).abs();
        apart.z < 0.5 * of.radius && apart.x > of.width + other.width
    };
    wheels.iter().find(is_across)
}

impl Tyre {
    #[inline]
    pub fn new(
        chassis: &Chassis,
        axes: &Mat3,
        effort: &Effort<'_>,
        wheels: &[Wheel],
        at: usize,
        mass: f32,
    ) -> Option<Self> {
        let (wheel, &Effort { handling, dt, .. }) = (&wheels[at], effort);
        let touch = wheel.touch.as_ref()?;
        let (normal, ground, arm) = (touch.normal, touch.velocity, touch.point - chassis.center);
        let axle = axes.x_axis * wheel.heading.y + axes.z_axis * wheel.heading.x;
        let forward = normal.cross(axle).try_normalize()?;
        let raised = arm - normal * (arm.dot(normal) * (1.0 - handling.tipping));
        let warm = touch.force * dt;
        let rows = [
            Row::new(chassis, forward.cross(normal), raised, ground, warm.x),
            Row::new(chassis, normal, arm, ground, warm.y),
            Row::new(chassis, forward, raised, ground, warm.z),
        ];

        let suspension = handling.suspension(wheel.scaled_radius(chassis.transform.scale), chassis.gravity);
        let squeeze = |wheel: &Wheel| min(wheel.offset, 1.5 * suspension.travel);
        let twist = partner(wheels, wheel)
            .map_or(0.0, |other| handling.anti_roll * (squeeze(wheel) - squeeze(other)));
        let spring = mass * dt * (chassis.gravity + suspension.stiffness * (squeeze(wheel) + twist));
        let damper = mass * dt * 2.0 * handling.damping * suspension.stiffness.sqrt();
        let stiffening = mass * dt * dt * suspension.stiffness * (1.0 + handling.anti_roll);
        // Only the body's own sinking is foreseen. The slope of a bump that is about to end would foretell a blow.
        let sinking = (ground - chassis.velocity.linear - chassis.velocity.spin.cross(arm)).dot(axes.y_axis);
        let gap = suspension.travel - wheel.offset;
        let stop = if gap < 0.0 { min(-gap * RECOVERY.0 / dt, RECOVERY.1) } else { -gap / dt };

        let friction = handling.grip * wheel.grip * (touch.friction / Surface::default().friction).sqrt();
        let (stiffness, damping) = (mass * dt * TYRE * TYRE, mass * dt * TYRE * (2.0 + TYRE * dt));
        let (peak, sideways) =
            if wheel.steer { (PEAK_SLIP.0, SIDEWAYS.0) } else { (PEAK_SLIP.1, SIDEWAYS.1) };
        let cornering = max(friction * max(warm.y, spring), f32::MIN_POSITIVE);
        let across = 1.0 / (1.0 / damping + rows[2].speed(&chassis.velocity).abs() * peak / cornering);
        let held = |row: &Row| -stiffness * touch.stretch.map_or(0.0, |stretch| stretch.dot(row.direction));
        Some(Self {
            wheel: at,
            mass,
            softness: [
                Softness::new(held(&rows[0]), across, &rows[0]),
                Softness::new(spring, damper + stiffening, &rows[1]),
                Softness::new(held(&rows[2]), damping, &rows[2]),
            ],
            hardest: max(spring, 0.0) + (damper + stiffening) * BLOW_OFF,
            stop: (max(sinking, 0.0) * dt > gap && rows[1].give > 0.0).then_some(stop),
            rows,
            friction,
            sideways,
            blow: 0.0,
            drive: 0.0,
            brake: 0.0,
            asked: 0.0,
        })
    }

    /// Applies the impulses that the last tick ended with.
    #[inline]
    pub fn warm_start(&self, body: &mut Velocity) {
        self.rows.iter().for_each(|row| row.push(body, row.impulse));
    }

    /// Grows with its forces and torques, and is finite only if they all are.
    #[inline]
    pub fn magnitude(&self, dt: f32) -> f32 {
        self.rows.iter().map(|row| (row.impulse / dt).abs() * (1.0 + row.torque.length_squared())).sum()
    }

    #[inline]
    pub fn sweep(&mut self, body: &mut Velocity, rolling_resistance: f32) {
        let [across, normal, along] = &mut self.rows;
        let speed = normal.free_speed(body);
        let sprung = min(max(self.softness[1].impulse(speed), 0.0), self.hardest);
        normal.set(body, self.stop.map_or(sprung, |least| max(sprung, (least - speed) / normal.give)));
        self.blow = if speed < -BLOW { normal.impulse - sprung } else { 0.0 };

        let grip = self.friction * normal.impulse;
        let sideways = self.softness[0].impulse(across.free_speed(body));
        across.set(body, min(max(sideways, -self.sideways * grip), self.sideways * grip));

        let left = max(grip * grip - across.impulse * across.impulse, 0.0).sqrt();
        let drag = self.brake + rolling_resistance * normal.impulse;
        let holding = self.softness[2].impulse(along.free_speed(body));
        self.asked = min(max(holding, self.drive - drag), self.drive + drag);
        along.set(body, min(max(self.asked, -left), left));
    }

    #[inline]
    pub fn load(&self, foreseen: Vec3, rolling_resistance: f32, dt: f32) -> Load {
        let [across, normal, along] = &self.rows;
        let sum = |part: fn(&Row) -> Vec3| {
            (self.rows.iter().map(|row| part(row) * row.impulse).sum::<Vec3>() - part(normal) * self.blow)
                / dt
        };
        let grip = self.friction * normal.impulse;
        let traction = if self.drive * along.impulse > 0.0 { along.impulse } else { 0.0 };
        let drag = min(self.brake + rolling_resistance * normal.impulse, grip);
        Load {
            force: sum(|row| row.direction),
            torque: sum(|row| row.torque),
            blow: normal.direction * self.blow,
            traction: [along.direction, along.torque].map(|it| it * (traction / dt)),
            foreseen,
            reserves: [
                (across, self.sideways * grip),
                (normal, normal.impulse),
                (along, if traction == 0.0 { drag } else { traction.abs() }),
            ]
            .map(|(row, impulse)| (row.direction, impulse / dt)),
        }
    }

    /// Keeps what it came to, and returns the speed of its tread.
    #[inline]
    pub fn store(&self, touch: &mut Touch, body: &Velocity, effort: &Effort<'_>) -> f32 {
        let ([across, normal, along], dt) = (&self.rows, effort.dt);
        let rolling = along.speed(body);
        touch.force = vec3(across.impulse, normal.impulse, along.impulse) / dt;
        let wasted = (along.impulse - self.asked) / (self.mass * dt);
        let slip = touch.slip.y + (WHEEL_SPIN.0 * wasted - touch.slip.y) * min(dt / WHEEL_SPIN.1, 1.0);
        // Brakes can do no more than lock a wheel, nor an engine than spin it at its top speed.
        let fastest = effort.handling.speed_limit(self.drive).copysign(self.drive);
        let ends = vec2(rolling, if self.drive == 0.0 { 0.0 } else { fastest });
        let tread = min(max(rolling - slip, min(ends.x, ends.y)), max(ends.x, ends.y));
        touch.slip = vec2(across.speed(body), rolling - tread);
        // A tyre is stretched no farther than its force explains. The rest it has slid or rolled.
        let kept = |row: &Row| {
            let most = row.impulse.abs() / (self.mass * dt * TYRE * TYRE);
            let stretch = touch.stretch.map_or(0.0, |stretch| stretch.dot(row.direction));
            row.direction * min(max(stretch, -2.0 * most), 2.0 * most)
        };
        touch.stretch = (rolling.abs() < STANDING).then(|| kept(across) + kept(along));
        tread
    }
}

/// What one wheel does to the body.
pub(crate) struct Load {
    /// Through the tick, and about the centre of mass.
    pub force: Vec3,
    pub torque: Vec3,
    /// An impulse where it touches, before the tick.
    pub blow: Vec3,
    /// The part of the force and of the torque that the engine gives.
    pub traction: [Vec3; 2],
    /// The velocity that the body should end with where it touches, over the ground.
    pub foreseen: Vec3,
    /// Its three directions, each with the force that it could add or spare to bring that about.
    pub reserves: [(Vec3, f32); 3],
}
