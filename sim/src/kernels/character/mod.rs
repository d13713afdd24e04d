//! A kinematic character controller: moves one upright capsule through one tick, by collide-and-slide with
//! step-up and ground snapping. It knows nothing of the world but [`Surroundings`], and nothing of other characters.
//!
//! The order is: be carried, depenetrate, then walk or fly. A character's own velocity is kept in three parts, so that
//! none can be mistaken for another: steering never bends a launch, a jump inside a moving lift is the same as on
//! land, and being pushed out of something is in none of them.

mod air;
mod controller;
mod depenetration;
mod ground;
mod packet;
mod planes;
mod stand;
mod triangle_cache;
mod wedge;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::air::Arrival;
pub(crate) use self::controller::{Buffers, Capsule, Collision};
use self::controller::{Controller, MOST_TOUCHED};
use self::depenetration::Depenetration;
pub use self::ground::Ground;
pub(crate) use self::planes::{Plane, project};
pub(crate) use self::stand::{Standing, stand};
use self::triangle_cache::Filter;
pub(crate) use self::triangle_cache::{Obstacle, Role, Surroundings};
use crate::math::{Quat, Vec3, max};
use crate::{ObjectId, Velocity};

/// How far above the ground, in metres, a character that was just placed may be and still stand on it.
const PLACING_GAP: f32 = 0.01;

/// What a character stands on, if anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum GroundState {
    /// It was put here, and has not looked down yet.
    #[default]
    Placed,
    Air,
    Ground(Ground),
    /// Between steep surfaces that hold it up together. It can jump and step up, but moves as in the air.
    Wedged(Ground),
}

impl GroundState {
    pub fn ground(self) -> Option<Ground> {
        match self {
            Self::Ground(ground) | Self::Wedged(ground) => Some(ground),
            Self::Placed | Self::Air => None,
        }
    }
}

/// What a character's motion carries from tick to tick. Velocities are in metres a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MotionState {
    pub footing: GroundState,
    /// Level: what its intent gives it.
    pub steering: Vec3,
    /// What gravity, jumps, launches and blows give it. On the ground it is a level skid.
    pub flight: Vec3,
    /// In the air: the velocity of the platform that it left.
    pub drift: Vec3,
    /// In the air: for how many more ticks it may jump.
    pub grace: u16,
    pub crushed_by: Option<ObjectId>,
}

/// What acts on a character during one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MoveInput {
    pub dt: f32,
    pub gravity: Vec3,
    /// How far its ground has taken it since the last tick.
    pub carry: Vec3,
    /// The speed at which it jumps if it can; 0 for no jump.
    pub jump: f32,
    /// For how many ticks it may still jump if it walks off an edge.
    pub grace: u16,
    /// The level velocity that it tries for, other characters considered.
    pub level: Vec3,
}

/// What came of one tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct MoveResult {
    pub feet: Vec3,
    /// The part of the move that only undid an overlap, and is no velocity.
    pub correction: Vec3,
    /// Its velocity just before it landed.
    pub landing: Option<Vec3>,
    pub jumped: bool,
    pub collisions: SmallVec<[Collision; MOST_TOUCHED]>,
}

/// Moves the capsule at `feet` through one tick.
pub(crate) fn advance(
    surroundings: &dyn Surroundings,
    buffers: &mut Buffers,
    capsule: Capsule,
    feet: Vec3,
    gait: &mut MotionState,
    drive: &MoveInput,
) -> MoveResult {
    let mut controller = Controller::new(surroundings, buffers, capsule, feet);
    let mut outcome = MoveResult::default();
    let struck_by = controller.be_moved(gait, drive);
    let wish = drive.level * drive.dt;
    if matches!(gait.footing, GroundState::Ground(_))
        && drive.jump == 0.0
        && gait.crushed_by.or(struck_by).is_none()
        && let Some(ground) = controller.walk_open_ground(wish)
    {
        gait.footing = GroundState::Ground(ground);
    } else {
        let before = controller.at;
        let depenetration =
            controller.push_out(gait.crushed_by.or(struck_by), gait.footing == GroundState::Placed, drive.dt);
        if !controller.collisions.iter().any(|collision| collision.role == Role::Platform)
            || gait.footing == GroundState::Placed
        {
            outcome.correction = controller.at - before;
        }
        gait.crushed_by = match depenetration {
            Depenetration::Free => {
                outcome.jumped = controller.take_off(gait, drive);
                outcome.landing = controller.go(gait, drive);
                struck_by
            }
            Depenetration::Easing => gait.crushed_by.or(struck_by),
            Depenetration::Crushed(by) => {
                (gait.flight, gait.drift) = (Vec3::ZERO, Vec3::ZERO);
                controller.slide(wish);
                Some(by)
            }
        };
    }
    // What is left of a move that was wholly blocked is rounding, and a character at rest keeps its very bits.
    let asked = wish.length() + drive.carry.length();
    let still = gait.footing.ground().is_some()
        && controller.at.length() < controller.slop
        && (asked == 0.0 || asked > 2.0 * controller.slop);
    MoveResult {
        feet: if still { feet } else { feet + controller.at },
        collisions: controller.collisions,
        ..outcome
    }
}

/// For a character that was placed at `feet` before the platforms moved: the platform that it was placed on, and
/// how far that has taken it.
pub(crate) fn boarded(
    surroundings: &dyn Surroundings,
    buffers: &mut Buffers,
    capsule: Capsule,
    feet: Vec3,
    dt: f32,
) -> Option<(Ground, Vec3)> {
    let mut controller = Controller::new(surroundings, buffers, capsule, feet);
    controller.list_platforms(surroundings.fastest_platform() * dt, |platform| {
        let arm = feet - (platform.pivot - platform.velocity.linear * dt);
        let carry = platform.pivot + Quat::from_scaled_axis(platform.velocity.spin * dt) * arm - feet;
        (platform.velocity != Velocity::default()).then_some(carry)
    });
    (0..controller.buffers.platforms.len()).find_map(|index| {
        let (id, carry) = controller.buffers.platforms[index];
        controller.at = carry;
        Some((controller.among(Filter::Only(id), |controller| controller.settle(PLACING_GAP))?, carry))
    })
}

/// How much of `carry` the level leaves a capsule at `feet`, and whether it was in the way.
pub(crate) fn carry(
    surroundings: &dyn Surroundings,
    buffers: &mut Buffers,
    capsule: Capsule,
    feet: Vec3,
    carry: Vec3,
) -> (Vec3, bool) {
    let mut controller = Controller::new(surroundings, buffers, capsule, feet);
    let blocked = controller.among(Filter::Fixed, |controller| controller.slide(carry));
    (controller.at, blocked)
}

/// The move that takes a capsule at `feet` out of the bodies that have run into it; `None` if they pin it.
pub(crate) fn give_way(
    surroundings: &dyn Surroundings,
    buffers: &mut Buffers,
    capsule: Capsule,
    feet: Vec3,
) -> Option<Vec3> {
    Controller::new(surroundings, buffers, capsule, feet).way_out_of_bodies()
}

/// Whether a capsule at `feet` has room: where it is, or on the same ground within `leeway` metres.
pub(crate) fn has_room(
    surroundings: &dyn Surroundings,
    buffers: &mut Buffers,
    capsule: Capsule,
    feet: Vec3,
    leeway: f32,
) -> bool {
    let mut controller = Controller::new(surroundings, buffers, capsule, feet);
    let near = |shift: Vec3| shift.length() <= leeway && shift.y > -1e-3;
    controller.fits() || leeway > 0.0 && controller.exit_shift().is_some_and(near)
}

impl Controller<'_> {
    /// Goes with the ground, or with the speed of the ground that it left. Other things that move are passed
    /// through for now, since they may be parts of the same vehicle. Returns a platform that crushed it.
    fn be_moved(&mut self, gait: &mut MotionState, drive: &MoveInput) -> Option<ObjectId> {
        let ground = gait.footing.ground();
        let carry = if ground.is_some() { drive.carry } else { gait.drift * drive.dt };
        if carry != Vec3::ZERO
            && gait.crushed_by.is_none()
            && self.among(Filter::Fixed, |controller| controller.slide(carry))
        {
            gait.flight += std::mem::take(&mut gait.drift);
        }
        if gait.crushed_by.is_some() {
            return None;
        }
        self.take_blows(self.at, ground.map(|ground| ground.object), drive.dt)
    }

    /// Jumps if it wants to and can, and says whether it did.
    fn take_off(&mut self, gait: &mut MotionState, drive: &MoveInput) -> bool {
        if gait.footing == GroundState::Placed {
            let ground = if gait.flight.y == 0.0 { self.settle(PLACING_GAP) } else { None };
            gait.footing = ground.map_or(GroundState::Air, GroundState::Ground);
        }
        let grounded = gait.footing.ground().is_some();
        let jumps = drive.jump > 0.0 && (grounded || gait.grace > 0);
        gait.grace = if jumps || grounded { 0 } else { gait.grace.saturating_sub(1) };
        if jumps {
            (gait.footing, gait.flight.y) = (GroundState::Air, drive.jump);
            if grounded {
                gait.drift = drive.carry / drive.dt;
            }
        }
        jumps
    }

    /// Walks or flies. Returns the velocity with which it landed, if it did.
    fn go(&mut self, gait: &mut MotionState, drive: &MoveInput) -> Option<Vec3> {
        let wish = drive.level * drive.dt;
        if let GroundState::Ground(ground) = gait.footing {
            self.walk_on(ground, wish, drive.dt, gait, drive.carry / drive.dt);
            gait.grace = if gait.footing == GroundState::Air { drive.grace } else { 0 };
            return None;
        }
        let (start, was_wedged) = (self.at, matches!(gait.footing, GroundState::Wedged(_)));
        if was_wedged && let Some(footing) = self.step_out_of_wedge(wish) {
            gait.footing = footing;
            return None;
        }

        let fall = drive.gravity * drive.dt;
        // The mean of the velocities before and after: the exact parabola, at any tick rate. A fall too short to
        // tell from rounding is lengthened, or a wedged character would seem to hang free.
        let mut wish = wish + (Vec3::Y * gait.flight.y + fall * 0.5) * drive.dt;
        if was_wedged {
            wish.y = -max(-wish.y, 8.0 * self.slop);
        }
        gait.flight += fall;
        let impact = gait.flight + gait.steering + gait.drift;
        match self.fly(wish, &mut gait.flight, &mut gait.steering) {
            Arrival::Airborne => {
                gait.footing = GroundState::Air;
                return None;
            }
            Arrival::Wedged(ground) => {
                if was_wedged && drive.level == Vec3::ZERO {
                    self.at = start;
                }
                (gait.footing, gait.flight, gait.drift) =
                    (GroundState::Wedged(ground), Vec3::ZERO, Vec3::ZERO);
            }
            Arrival::Landed(ground, left) => {
                (gait.footing, gait.flight, gait.drift) =
                    (GroundState::Ground(ground), Vec3::ZERO, Vec3::ZERO);
                if left > 0.0 {
                    let dt = drive.dt * left;
                    self.walk_on(ground, gait.steering * dt, dt, gait, Vec3::ZERO);
                }
            }
        }
        (!was_wedged).then_some(impact)
    }

    fn walk_on(
        &mut self,
        ground: Ground,
        wish: Vec3,
        dt: f32,
        gait: &mut MotionState,
        ground_velocity: Vec3,
    ) {
        match self.walk(wish, dt, ground, [&mut gait.steering, &mut gait.flight]) {
            Some(ground) => gait.footing = GroundState::Ground(ground),
            None => (gait.footing, gait.drift) = (GroundState::Air, ground_velocity),
        }
    }
}
