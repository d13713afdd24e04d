//! The `Character` component: what a game reads of a character, and how it drives one.

use std::f32::consts::{FRAC_PI_2, TAU};

use serde::{Deserialize, Serialize};

use super::Profile;
use super::pushing::Load;
use crate::kernels::character::{Ground, GroundState, MotionState};
use crate::math::{Quat, Vec2, Vec3, max, yaw_of};
use crate::scene::Control;
use crate::scene::check::{self, Checked, Invalid};
use crate::{Buttons, ObjectId, PlayerId, PlayerInput, Rng, Transform, limits};

/// An upright capsule that walks. Its [`Transform`] is its feet and its facing, and its
/// [`Velocity`](crate::Velocity) reports what the last tick achieved.
///
/// ```
/// use tickwork_sim::math::vec3;
/// use tickwork_sim::{Character, Intent, ObjectId, Result, World};
///
/// fn blast(world: &mut World, victim: ObjectId) -> Result {
///     let character = world.get_mut::<Character>(victim)?;
///     character.launch(vec3(0.0, 6.0, 8.0));
///     character.drive(Intent::default());
///     character.profile.run_speed *= 0.5;
///     Ok(())
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Character {
    /// Its sizes and speeds.
    pub profile: Profile,
    /// Who drives it.
    pub control: Control,
    pub(super) intent: Intent,
    pub(super) source: Source,
    pub(super) pitch: f32,
    pub(super) gait: MotionState,
    /// For how many more ticks a jump that was asked for is still wanted.
    pub(super) jump_ticks: u16,
    pub(super) anchor: Option<Anchor>,
    pub(super) load: Option<Load>,
    pub(super) wander: Wander,
    /// Level metres a second over its ground.
    pub(super) speed: f32,
    pub(super) turned: f32,
    /// The velocity that a body or a mover gives it, as its ground or as what it jumped from.
    #[serde(default)]
    pub(super) ride: Vec3,
    #[serde(default)]
    pub(super) squeeze: Squeeze,
    /// For how many ticks something that it kicks has not given way.
    #[serde(default)]
    pub(super) balked: u8,
}

/// What bodies are doing to a character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Squeeze {
    #[default]
    None,
    /// One has just run into it.
    Struck,
    /// It cannot get out of the way, and so stops them as a wall does.
    Pinned,
}

/// What a character tries to do on one tick. The default stands still.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Intent {
    /// Right and forward. Longer than 1 is scaled back to 1.
    pub movement: Vec2,
    /// Radians; a quarter turn faces −X. `None` keeps its own, which a platform may turn.
    pub yaw: Option<f32>,
    /// Radians; up is positive. It turns only the eyes. `None` keeps its own.
    pub pitch: Option<f32>,
    /// Whether `movement` is a share of the run speed, not of the walk speed.
    pub run: bool,
    /// Jumps once, if it is on the ground.
    pub jump: bool,
}

setters!(Intent { movement: [Vec2], yaw: [some f32], pitch: [some f32], run: [bool], jump: [bool] });

impl Intent {
    /// Faces along `direction`, seen from above, and walks forward. It stands still if there is no such way.
    pub fn toward(direction: Vec3) -> Self {
        if direction.x == 0.0 && direction.z == 0.0 {
            return Self::default();
        }
        Self::default().movement(Vec2::Y).yaw(yaw_of(direction))
    }

    /// What a player's character makes of an input. `jump` is whether that button went down on this tick.
    pub(crate) fn of_input(input: &PlayerInput, jump: bool) -> Self {
        let (yaw, pitch) = (input.yaw_radians(), input.pitch_radians());
        Self { movement: input.direction(), yaw, pitch, run: input.buttons.contains(Buttons::RUN), jump }
    }
}

/// What a character is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum CharacterState {
    /// Standing, also when it is carried or walks against a wall.
    #[default]
    Idle,
    /// Walking.
    Walk,
    /// Nearer to its run speed than to its walk speed.
    Run,
    /// Off the ground.
    Air,
}

/// Where a character's intent came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Source {
    /// Its player or bot.
    Control,
    /// The game, for the next tick.
    Driven,
    /// The game, for an earlier one.
    Held,
}

/// A point of the ground that moves, by which a character is carried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Anchor {
    /// In the ground's space.
    pub local: Vec3,
    /// Where that was when the character last moved.
    pub world: Vec3,
}

/// The wander bot. It has a generator of its own, so nothing else that a game draws can change its route.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Wander {
    seed: u64,
    /// Until the next heading.
    ticks: u32,
}

impl Wander {
    pub fn intent(&mut self, period: u32) -> Intent {
        let mut intent = Intent::default().movement(Vec2::Y);
        if self.ticks == 0 {
            intent.yaw = Some(Rng::new(self.seed).range(0.0..TAU));
            (self.seed, self.ticks) = (self.seed.wrapping_add(1), period);
        }
        self.ticks -= 1;
        intent
    }
}

/// Under this share of its walk speed, a character counts as standing.
const STANDING: f32 = 0.02;

impl Character {
    pub(super) fn new(profile: Profile, control: Control, pitch: f32, seed: u64) -> Self {
        Self {
            profile,
            control,
            intent: Intent::default(),
            source: Source::Control,
            jump_ticks: 0,
            pitch,
            gait: MotionState::default(),
            anchor: None,
            load: None,
            wander: Wander { seed, ticks: 0 },
            speed: 0.0,
            turned: 0.0,
            ride: Vec3::ZERO,
            squeeze: Squeeze::None,
            balked: 0,
        }
    }

    /// Replaces what its player or bot wants on the next physics step: call it on every tick of a stun. Under
    /// [`Control::Game`] the intent holds until it is replaced, but for `jump`, which acts once.
    pub fn drive(&mut self, intent: Intent) {
        (self.intent, self.source) = (intent, Source::Driven);
    }

    /// Whether a game has given it an intent for the next physics step.
    pub(crate) fn is_driven(&self) -> bool {
        self.source == Source::Driven
    }

    /// Throws it at `velocity`, in world space, in place of any that it had: a jump pad, a knockback. Upward, it
    /// leaves the ground and flies the ballistic arc, which steering can bend but not speed up. Otherwise, on
    /// the ground, it skids.
    pub fn launch(&mut self, velocity: Vec3) {
        let gait = &mut self.gait;
        (gait.flight, gait.steering, gait.drift) = (velocity, Vec3::ZERO, Vec3::ZERO);
        (gait.grace, self.ride) = (0, Vec3::ZERO);
        if gait.footing.ground().is_some() {
            match velocity.y <= 0.0 {
                true => gait.flight.y = 0.0,
                false => (gait.footing, self.anchor) = (GroundState::Air, None),
            }
        }
    }

    /// Adds to its velocity, as a blow does. On the ground only the level part counts, as a skid.
    pub fn shove(&mut self, change: Vec3) {
        self.gait.flight += if self.is_grounded() { change.with_y(0.0) } else { change };
    }

    /// A [`shove`](Self::shove) that leaves it no faster, on the level, than `most` or than it was.
    pub(super) fn knock(&mut self, change: Vec3, most: f32) {
        let level = self.gait.flight.with_y(0.0);
        self.shove((level + change).clamp_length_max(max(most, level.length())) - level);
        self.squeeze = Squeeze::Struck;
    }

    /// What it weighs to a body that runs into it; `None` if it cannot give way.
    pub(super) fn pushable_mass(&self) -> Option<f32> {
        (self.squeeze != Squeeze::Pinned).then_some(self.profile.mass)
    }

    /// Whether it is about to go along with something that moves late: it stands on what `is_it` accepts, or has
    /// jumped from a body or a mover.
    pub(crate) fn rides(&self, is_it: impl FnOnce(ObjectId) -> bool) -> bool {
        self.ground().map_or(self.ride != Vec3::ZERO, |ground| is_it(ground.object))
    }

    /// The velocity at which it is about to go along with a body or a mover, going by the last tick.
    pub(crate) fn riding(&self) -> Vec3 {
        self.ride
    }

    /// What it last tried to do, or has been told to do next.
    pub fn intent(&self) -> Intent {
        self.intent
    }

    /// What it did on the last tick.
    pub fn state(&self) -> CharacterState {
        let Profile { walk_speed, run_speed, .. } = self.profile;
        match self.gait.footing {
            GroundState::Air => CharacterState::Air,
            _ if self.speed <= STANDING * walk_speed => CharacterState::Idle,
            _ if run_speed > walk_speed && self.speed > (walk_speed + run_speed) * 0.5 => CharacterState::Run,
            _ => CharacterState::Walk,
        }
    }

    /// The level speed at which it walked over its ground on the last tick, in metres a second.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// [`speed`](Self::speed) as a share of its run speed while it runs, and of its walk speed otherwise.
    pub fn pace(&self) -> f32 {
        let full = if self.state() == CharacterState::Run {
            self.profile.run_speed
        } else {
            self.profile.walk_speed
        };
        if full > 1e-6 { self.speed / full } else { 0.0 }
    }

    /// Whether it ended the last tick standing on something.
    pub fn is_grounded(&self) -> bool {
        self.ground().is_some()
    }

    /// What it stands on.
    pub fn ground(&self) -> Option<Ground> {
        self.gait.footing.ground()
    }

    /// The object that is crushing it, for as long as it is not free.
    pub fn crushed_by(&self) -> Option<ObjectId> {
        self.gait.crushed_by
    }

    /// How far its ground turned about Y on the last tick, in radians. A given yaw overrules the ground, so
    /// whoever gives one on every tick should add this to it.
    pub fn turned(&self) -> f32 {
        self.turned
    }

    /// The player who drives it.
    pub fn player(&self) -> Option<PlayerId> {
        if let Control::Player(player) = self.control { Some(player) } else { None }
    }

    /// Kilograms.
    pub fn mass(&self) -> f32 {
        self.profile.mass
    }

    /// How far up it looks, in radians.
    pub fn pitch(&self) -> f32 {
        self.pitch
    }

    /// Where it looks from, given its transform: at eye height, with its yaw and pitch.
    pub fn eye(&self, transform: &Transform) -> Transform {
        let position = transform.position + Vec3::Y * self.profile.eye_height;
        Transform::at(position).rotation(transform.rotation * Quat::from_rotation_x(self.pitch))
    }

    /// Forgets its ground and its velocity.
    pub(super) fn place(&mut self) {
        (self.gait, self.anchor, self.speed, self.turned) = (MotionState::default(), None, 0.0, 0.0);
        (self.ride, self.squeeze, self.balked) = (Vec3::ZERO, Squeeze::None, 0);
    }

    pub(super) fn check(&self) -> Checked {
        self.profile.check().map_err(|invalid| invalid.under("profile"))?;
        check_control(self.control).map_err(|invalid| invalid.under("control"))?;
        let Intent { movement, yaw, pitch, .. } = self.intent;
        check::rate("intent.movement", movement.extend(0.0))?;
        check::within("intent.yaw", yaw.unwrap_or(0.0), f32::MIN..=f32::MAX)?;
        check::within("intent.pitch", pitch.unwrap_or(0.0), f32::MIN..=f32::MAX)?;
        check::within("pitch", self.pitch, -FRAC_PI_2..=FRAC_PI_2)?;
        self.load.iter().try_for_each(|load| check::within("load.force", load.force, 0.0..=1e15))?;
        check::rate("ride", self.ride)?;
        check::rate("gait.flight", self.gait.flight)?;
        check::rate("gait.steering", self.gait.steering)?;
        check::rate("gait.drift", self.gait.drift)
    }
}

pub(super) fn check_control(control: Control) -> Checked {
    match control {
        Control::Player(PlayerId(number)) if usize::from(number) >= limits::PLAYERS => Err(Invalid::new(
            "player",
            format!("is {number}, and the limit is {} players, from 0", limits::PLAYERS),
        )),
        _ => Ok(()),
    }
}
