//! The ways in which an object can move.

use serde::{Deserialize, Serialize};

use super::RouteDef;
use crate::math::{Quat, Vec3};
use crate::{Layers, PlayerId};

/// An object's one way of moving.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Motion {
    /// It stays where it is.
    #[default]
    Static,
    /// It drifts, slows, and slides along solids.
    Mover(MoverDef),
    /// It follows a path, and nothing stops it.
    Kinematic(KinematicDef),
    /// It walks.
    Character(CharacterDef),
    /// It is a rigid body.
    Body(BodyDef),
    /// It flies until it hits something.
    Projectile(ProjectileDef),
}

impl Motion {
    /// Whether it is a character, a body or a projectile, which a parent only places.
    pub(crate) fn is_free(&self) -> bool {
        matches!(self, Self::Character(_) | Self::Body(_) | Self::Projectile(_))
    }
}

macro_rules! into_motion {
    ($($def:ty => $variant:ident),*) => {$(
        impl From<$def> for Motion {
            fn from(def: $def) -> Self {
                Self::$variant(def)
            }
        }
    )*};
}

into_motion!(
    MoverDef => Mover, KinematicDef => Kinematic, CharacterDef => Character, BodyDef => Body,
    ProjectileDef => Projectile
);

/// Drifts and spins, slowed by friction. With a shape, it slides along solids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MoverDef {
    /// Metres a second.
    pub velocity: Vec3,
    /// A world axis scaled by radians a second.
    pub spin: Vec3,
    /// Velocity and spin decay as e^(−friction·t).
    pub friction: f32,
    /// Whether it falls.
    pub gravity: bool,
}

setters!(MoverDef { velocity: [Vec3], spin: [Vec3], friction: [f32], gravity: [bool] });

/// Moves at a constant rate, or along keys. It carries and pushes, and nothing stops it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct KinematicDef {
    /// Metres a second. Not with `keys`.
    pub velocity: Vec3,
    /// An axis scaled by radians a second. Not with `keys`.
    pub spin: Vec3,
    /// In the parent's space, in order of time.
    pub keys: Vec<PathKey>,
    /// How to get from key to key.
    pub interpolation: PathInterpolation,
    /// What happens after the last key.
    pub repeat: Repeat,
}

setters!(KinematicDef {
    velocity: [Vec3], spin: [Vec3], keys: [Vec<PathKey>], interpolation: [PathInterpolation], repeat: [Repeat],
});

/// A key of a path. Each of position, rotation and scale follows the keys that set it, and stays as the
/// object has it if none does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PathKey {
    /// Seconds from the start.
    pub time: f32,
    /// Metres.
    pub position: Option<Vec3>,
    /// Reached by the shortest arc.
    pub rotation: Option<Quat>,
    /// Along the object's own axes.
    pub scale: Option<Vec3>,
}

setters!(PathKey { position: [some Vec3], rotation: [some Quat], scale: [some Vec3] });

impl PathKey {
    /// A key at `time` seconds that sets nothing yet.
    pub fn at(time: f32) -> Self {
        Self { time, ..Self::default() }
    }
}

/// How a path gets from key to key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PathInterpolation {
    /// Straight.
    #[default]
    Linear,
    /// Along a smooth curve through every key.
    Spline,
}

/// What a path or a clip does at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Repeat {
    /// Starts again.
    #[default]
    Loop,
    /// Holds its last key.
    Once,
    /// Runs back, and forth again. For paths only.
    PingPong,
}

/// Who tells a character what to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Control {
    /// The game's systems. Until they do, it stands still.
    #[default]
    Game,
    /// That player's input.
    Player(PlayerId),
    /// A bot that walks, and picks a new heading every 2 s.
    Wander,
}

/// An upright capsule that walks. Its position is its feet, and its speeds are horizontal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CharacterDef {
    /// Who drives it.
    pub control: Control,
    /// Metres. Default: fitted to the model, or 0.3 with no model.
    pub radius: Option<f32>,
    /// Metres. Default: fitted to the model, or 1.8 with no model.
    pub height: Option<f32>,
    /// Scales the model's bounds before the capsule is fitted to them. Default 1.
    pub body_scale: Vec3,
    /// Metres above the feet. Default: a little under the top.
    pub eye_height: Option<f32>,
    /// Kilograms: who gives way to whom. Default 70.
    pub mass: f32,
    /// Metres a second. Default 2.5.
    pub walk_speed: f32,
    /// Metres a second. Default 5.
    pub run_speed: f32,
    /// Upward metres a second. Default 5.
    pub jump_speed: f32,
    /// Metres a second squared, on the ground. Default: any speed is reached in one tick.
    pub acceleration: Option<f32>,
    /// How well it steers in the air, from 0 (not at all) to 1 (as on the ground). Default 1.
    pub air_control: f32,
    /// Seconds after walking off an edge in which it can still jump. Default 0.
    pub coyote_time: f32,
    /// Seconds for which a jump that is asked for in the air waits for a landing. Default 0.
    pub jump_buffer: f32,
    /// The highest step that it climbs, in metres. Default 0.35.
    pub step_height: f32,
    /// The steepest ground that it stands on, in radians. Default 45°.
    pub max_slope: f32,
    /// Whether its player's `use` picks up and puts down a body, and `fire` throws it. Default false.
    pub hands: bool,
    /// The heaviest body that it can pick up, in kilograms. Default 50.
    pub max_carry: f32,
    /// Where it walks to by itself, on the scene's navigation mesh.
    pub route: Option<Box<RouteDef>>,
}

impl Default for CharacterDef {
    fn default() -> Self {
        Self {
            control: Control::Game,
            radius: None,
            height: None,
            body_scale: Vec3::ONE,
            eye_height: None,
            mass: 70.0,
            walk_speed: 2.5,
            run_speed: 5.0,
            jump_speed: 5.0,
            acceleration: None,
            air_control: 1.0,
            coyote_time: 0.0,
            jump_buffer: 0.0,
            step_height: 0.35,
            max_slope: std::f32::consts::FRAC_PI_4,
            hands: false,
            max_carry: Self::default_max_carry(),
            route: None,
        }
    }
}

setters!(CharacterDef {
    control: [Control], radius: [some f32], height: [some f32], body_scale: [Vec3], eye_height: [some f32],
    mass: [f32], walk_speed: [f32], run_speed: [f32], jump_speed: [f32], acceleration: [some f32],
    air_control: [f32], coyote_time: [f32], jump_buffer: [f32], step_height: [f32], max_slope: [f32],
    hands: [bool], max_carry: [f32], route: [some Box<RouteDef>],
});

impl CharacterDef {
    pub(crate) const fn default_max_carry() -> f32 {
        50.0
    }

    /// A default character that a player drives.
    pub fn player(player: PlayerId) -> Self {
        Self::default().control(Control::Player(player))
    }

    /// A default character that wanders.
    pub fn wanderer() -> Self {
        Self::default().control(Control::Wander)
    }
}

/// A choice among the world's three axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axes {
    /// X.
    pub x: bool,
    /// Y.
    pub y: bool,
    /// Z.
    pub z: bool,
}

/// A rigid body. It needs a shape that has an inside: any but a triangle mesh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BodyDef {
    /// Kilograms, spread evenly through the shape. Default 1.
    pub mass: f32,
    /// Where the mass is centred, in the object's own space. Default: the middle of its shape.
    pub center_of_mass: Option<Vec3>,
    /// Metres a second.
    pub velocity: Vec3,
    /// A world axis scaled by radians a second.
    pub spin: Vec3,
    /// Velocity and spin decay as e^(−damping·t). Default 0.
    pub damping: f32,
    /// What brings a round shape to rest: the torque against rolling, as a share of load × radius. It rolls
    /// down slopes steeper than this. Default 0.02.
    pub rolling_resistance: f32,
    /// Whether it falls. Default true.
    pub gravity: bool,
    /// Whether it may sleep once it is still. Default true.
    pub sleep: bool,
    /// World axes that it cannot move along.
    pub lock_position: Axes,
    /// World axes that it cannot turn about: X and Z keep it upright.
    pub lock_rotation: Axes,
}

impl Default for BodyDef {
    fn default() -> Self {
        Self {
            mass: 1.0,
            center_of_mass: None,
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
            damping: 0.0,
            rolling_resistance: 0.02,
            gravity: true,
            sleep: true,
            lock_position: Axes::default(),
            lock_rotation: Axes::default(),
        }
    }
}

setters!(BodyDef {
    mass: [f32],
    center_of_mass: [some Vec3],
    velocity: [Vec3],
    spin: [Vec3],
    damping: [f32],
    rolling_resistance: [f32],
    gravity: [bool],
    sleep: [bool],
    lock_position: [Axes],
    lock_rotation: [Axes],
});

/// A swept sphere that is gone at its first hit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ProjectileDef {
    /// Metres a second.
    pub velocity: Vec3,
    /// Metres; 0 makes it a ray. Default 0.02.
    pub radius: f32,
    /// Kilograms: with its speed, the impulse of its hit. Default 0.01.
    pub mass: f32,
    /// Seconds until it is gone without a hit. Default 5.
    pub lifetime: f32,
    /// Whether it falls. Default false.
    pub gravity: bool,
    /// Ghosts on these layers stop it, as solids do. Default: none.
    pub hit_boxes: Layers,
}

impl Default for ProjectileDef {
    fn default() -> Self {
        Self {
            velocity: Vec3::ZERO,
            radius: 0.02,
            mass: 0.01,
            lifetime: 5.0,
            gravity: false,
            hit_boxes: Layers::NONE,
        }
    }
}

setters!(ProjectileDef {
    velocity: [Vec3],
    radius: [f32],
    mass: [f32],
    lifetime: [f32],
    gravity: [bool],
    hit_boxes: [Layers],
});
