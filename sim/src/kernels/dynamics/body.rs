//! Bodies and their shapes, as one tick sees them.

use std::f32::consts::PI;
use std::ops::Range;

use super::{NO_BODY, limited, turn_between, turned};
use crate::geometry::narrow::{MARGIN, Mover, Path, Radii};
use crate::geometry::{Geometry, MassProperties};
use crate::math::{Mat3, Quat, Vec3, max};
use crate::{Aabb, Collider, Layers, ObjectId, Transform, Velocity};

/// Something that contacts and joints can push: an awake body, or a character in the way of one.
#[derive(Clone, Debug)]
pub(crate) struct RigidBody {
    pub mass: MassProperties,
    pub inverse_mass: f32,
    /// By world axis, 1 where it may move and 0 where it may not; and the same for turning.
    pub moves: Vec3,
    pub turns: Vec3,
    /// These three are at the start of the tick.
    pub center: Vec3,
    pub rotation: Quat,
    pub velocity: Velocity,
    /// From gravity, forces and torques.
    pub acceleration: Velocity,
    pub damping: f32,
    /// The fixtures of what is attached to it. Its own has the body's index.
    pub attached: Range<u32>,
    /// Half its height, along gravity.
    pub half_height: f32,
    pub jointed: bool,
    /// In how many parts each of its substeps is cut at least. See [`substeps`](super::substeps).
    pub refinement: u8,
    /// The share of the tick after which it first touches anything; 1 if it does not.
    pub first_impact: f32,
    /// Whether it may run into something with which it has no contact.
    pub doubtful: bool,
    /// Whether a moving obstacle is at it, once the tick is solved. To stop it would be to leave it behind.
    pub carried: bool,
    pub end: BodyEnd,
}

/// Where a body is at the end of the tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BodyEnd {
    /// How far its centre has moved.
    pub shift: Vec3,
    pub rotation: Quat,
    /// The shortest turn that leads there.
    pub turn: Vec3,
    pub velocity: Velocity,
    /// Whether that is not where its contacts think it is.
    pub displaced: bool,
    /// The share of its path that it was stopped short by.
    pub lost: f32,
}

impl RigidBody {
    /// One that is free, at rest, and under no force.
    #[inline]
    pub fn new(mass: MassProperties, inverse_mass: f32, transform: &Transform) -> Self {
        Self {
            mass,
            inverse_mass,
            moves: Vec3::ONE,
            turns: Vec3::ONE,
            center: mass.center_at(transform),
            rotation: transform.rotation,
            velocity: Velocity::default(),
            acceleration: Velocity::default(),
            damping: 0.0,
            attached: 0..0,
            half_height: mass.inner,
            jointed: false,
            refinement: 1,
            first_impact: 1.0,
            doubtful: false,
            carried: false,
            end: BodyEnd::default(),
        }
    }

    /// Whether it or what is attached to it may collide with anything, given its own fixture.
    #[inline]
    pub fn is_solid(&self, own: &Fixture) -> bool {
        own.collider.collides_with != Layers::NONE || !self.attached.is_empty()
    }

    /// Along the world's axes, when it has this rotation.
    #[inline]
    pub fn inverse_inertia(&self, rotation: Quat) -> Mat3 {
        self.mass.inverse_inertia(rotation, self.turns) * self.inverse_mass
    }

    /// For each kilogram, its mean inertia about the axes that are square to an arm, as it is at the start of the tick.
    #[inline]
    pub fn inertia_across(&self, arm: Vec3) -> f32 {
        if self.mass.even {
            return self.mass.inertia.x_axis.x;
        }
        let along = self.mass.spin_energy(self.rotation, arm) / max(arm.length_squared(), f32::MIN_POSITIVE);
        0.5 * (self.mass.inertia.diagonal().element_sum() - along)
    }

    #[inline]
    pub fn radii(&self) -> Radii {
        let MassProperties { inner, outer, relief, lathed, .. } = self.mass;
        Radii {
            inner,
            outer,
            relief,
            axis: if lathed && relief > 0.0 { self.rotation * Vec3::Y } else { Vec3::ZERO },
        }
    }

    /// Where it would go if it met nothing. One that is `supported` is taken not to fall.
    #[inline]
    pub fn free_path(&self, dt: f32, supported: bool) -> Path {
        let ahead = |rate: Vec3, gain: Vec3| limited(rate + gain * (0.5 * dt)) * dt;
        let fall = if supported { Vec3::ZERO } else { self.acceleration.linear };
        let turn = ahead(self.velocity.spin, self.acceleration.spin);
        Path { pivot: self.center, travel: ahead(self.velocity.linear, fall), turn }
    }

    /// Where it went.
    #[inline]
    pub fn path(&self) -> Path {
        Path { pivot: self.center, travel: self.end.shift, turn: self.end.turn }
    }

    /// How far it turned. The shortest turn does not tell, of one that spins over half round in a tick.
    #[inline]
    pub fn angle_turned(&self, dt: f32) -> f32 {
        let whirl = max(self.velocity.spin.length(), self.end.velocity.spin.length()) * dt;
        if whirl > PI { whirl } else { self.end.turn.length() }
    }

    /// Whether any point of it may be farther than `limit` from where it was foreseen.
    #[inline]
    pub fn deviates(&self, foreseen: &Path, limit: f32) -> bool {
        let (shift, turn) = (self.end.shift - foreseen.travel, self.end.turn - foreseen.turn);
        // Most are nowhere near, which shows without a root.
        let bound =
            2.0 * (shift.length_squared() + turn.length_squared() * self.mass.outer * self.mass.outer);
        bound > limit * limit.abs() && shift.length() + self.radii().swing(turn) > limit
    }

    /// Has it end elsewhere than the solver said, and takes from its speed any height that it gains by that.
    pub fn displace(&mut self, shift: Vec3, rotation: Quat) {
        let (end, mass) = (&mut self.end, &self.mass);
        let share = |allowed: f32, found: f32| {
            if found > allowed && found > 0.0 { (max(allowed, 0.0) / found).sqrt() } else { 1.0 }
        };
        // The same spin holds another energy at another rotation.
        end.velocity.spin *= share(
            mass.spin_energy(end.rotation, end.velocity.spin),
            mass.spin_energy(rotation, end.velocity.spin),
        );
        let energy = end.velocity.linear.length_squared() + mass.spin_energy(rotation, end.velocity.spin);
        let share = share(energy + 2.0 * self.acceleration.linear.dot(shift - end.shift), energy);
        (end.velocity.linear, end.velocity.spin) = (end.velocity.linear * share, end.velocity.spin * share);
        (end.shift, end.rotation, end.turn, end.displaced) =
            (shift, rotation, turn_between(self.rotation, rotation), true);
    }

    /// Has it end after this share of its path.
    pub fn stop(&mut self, time: f32) {
        self.displace(self.end.shift * time, turned(self.rotation, self.end.turn * time));
        self.end.lost = 1.0 - (1.0 - self.end.lost) * time;
    }

    /// Has it end where it began, half as fast.
    pub fn lose_tick(&mut self) {
        let velocity = Velocity { linear: self.velocity.linear * 0.5, spin: self.velocity.spin * 0.5 };
        self.end =
            BodyEnd { rotation: self.rotation, velocity, displaced: true, lost: 1.0, ..BodyEnd::default() };
    }

    /// The indices of its fixtures, given its own.
    #[inline]
    pub fn fixtures(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        std::iter::once(index).chain(self.attached.start as usize..self.attached.end as usize)
    }
}

/// What a contact can do to a fixture's object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FixtureKind {
    /// It is an awake body, or is attached to one.
    Body,
    /// It gives way sideways according to its mass, and neither grips nor turns.
    Character,
    /// Nothing: it is static, or moves as something else decides.
    Obstacle,
}

/// One object's shape, at the start of the tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixture {
    pub id: ObjectId,
    pub kind: FixtureKind,
    /// The index of what carries it, or [`NO_BODY`].
    pub body: u32,
    /// Whether it may have moved in a way that the solver did not see, so that its old points are no use.
    pub changed: bool,
    /// Whether it is under way, so that what touches it must stay awake.
    pub restless: bool,
    /// Where it would go if it met nothing.
    pub path: Path,
    /// How much nearer to anything the turn of that can bring a body, and how far it moves its farthest point.
    pub swing: f32,
    pub turning: f32,
    /// A body's, from gravity and forces.
    pub acceleration: Vec3,
    /// 0 for an obstacle.
    pub inverse_mass: f32,
    /// Of its body, if that is a rigid one.
    pub radii: Option<Radii>,
    /// The torque that resists its rolling, over the normal force.
    pub rolling: f32,
    /// How blunt its corners are, as the radius at which friction acts on one that spins.
    pub bluntness: f32,
    pub collider: Collider,
    pub transform: Transform,
    /// Holds the shape. Only a body has one.
    pub aabb: Aabb,
}

impl Fixture {
    /// Something that has made its move already, and is now at `transform`. It is put back where its velocity says that
    /// it started.
    #[inline]
    pub fn obstacle(
        id: ObjectId,
        collider: Collider,
        transform: &Transform,
        velocity: Velocity,
        dt: f32,
    ) -> Self {
        let (travel, turn) = (velocity.linear * dt, velocity.spin * dt);
        let (position, rotation) = (transform.position - travel, turned(transform.rotation, -turn));
        Self {
            id,
            kind: FixtureKind::Obstacle,
            body: NO_BODY,
            changed: false,
            restless: velocity != Velocity::default(),
            path: Path { pivot: position, travel, turn },
            swing: 0.0,
            turning: 0.0,
            acceleration: Vec3::ZERO,
            inverse_mass: 0.0,
            radii: None,
            rolling: 0.0,
            bluntness: 0.0,
            collider,
            transform: Transform { position, rotation, scale: transform.scale },
            aabb: Aabb::EMPTY,
        }
    }

    #[inline]
    pub fn is_moving(&self) -> bool {
        self.path.travel != Vec3::ZERO || self.path.turn != Vec3::ZERO
    }

    #[inline]
    pub fn mover<'a>(&self, geometry: &'a Geometry) -> Mover<'a> {
        Mover {
            solid: geometry.place(self.collider.shape, &self.transform),
            path: self.path,
            radii: self.radii,
        }
    }

    /// The box that a fixture of a body passes through on `path`, with the margin, given its box at the start.
    #[inline]
    pub fn swept(&self, aabb: &Aabb, path: &Path) -> Aabb {
        aabb.grown(MARGIN + self.radii.map_or(0.0, |radii| radii.swing(path.turn))).swept(path.travel)
    }
}
