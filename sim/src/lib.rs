//! Tickwork's state and tick: collision, characters, bodies, animation and snapshots.
//!
//! Bake a [`scene`] into [`Content`], start a [`Sim`] on it with a [`Game`], and step it with [`InputFrame`]s.
//! This crate opens no file and reads no clock.

#[macro_use]
mod macros;

mod accumulator;
mod animation;
mod body;
mod bounds;
mod broad;
mod camera;
mod character;
mod check;
mod collider;
mod confine;
mod contact;
mod content;
mod error;
mod event;
mod fingerprint;
mod geometry;
mod hierarchy;
mod history;
mod id;
mod input;
mod kinematic;
mod lanes;
mod level;
pub mod limits;
pub mod math;
mod mover;
mod object;
mod overlap;
mod packed;
mod players;
mod projectile;
mod query;
pub mod rig;
mod rng;
mod rules;
pub mod scene;
mod sim;
pub mod snapshot;
mod spawner;
mod state;
mod threads;
mod tick;
mod transform;
pub mod value;
mod world;

pub use self::accumulator::Accumulator;
pub use self::animation::{Animator, AnimatorMut, Change, ClipKey, Ease, Play};
pub use self::body::Body;
pub use self::bounds::{Aabb, Bounds, Ellipsoid, Sphere};
pub use self::character::{Character, CharacterState, Ground, Intent, Profile};
pub use self::collider::{Collider, Layers, Shape, Surface};
pub use self::content::Content;
pub use self::error::{Error, ErrorKind, Result};
pub use self::event::{Contact, Detail, Event, EventKind, EventLedger, EventStatus, Hit, Payload};
pub use self::fingerprint::{Fingerprint, Mismatch, RULES_VERSION};
pub use self::hierarchy::Parent;
pub use self::history::History;
pub use self::id::{Kind, ObjectId};
pub use self::input::{Buttons, Channel, Command, InputFrame, InputNames, PlayerId, PlayerInput};
pub use self::kinematic::Kinematic;
pub use self::level::Levels;
pub use self::mover::Mover;
pub use self::object::{Look, Object};
pub use self::projectile::Projectile;
pub use self::query::{Cast, CastHit, Filter, Sight};
pub use self::rng::Rng;
pub use self::rules::{Data, Game, Plain, Rules};
pub use self::sim::Sim;
pub use self::spawner::{Claim, Spawner};
pub use self::state::{Checksums, Layout, SavedState, StateDump};
pub use self::threads::Threads;
pub use self::transform::{Transform, Velocity};
pub use self::world::{ObjectIds, Query, World};
