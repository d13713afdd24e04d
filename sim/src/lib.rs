//! Tickwork's state and tick: collision, characters, bodies, animation and snapshots.
//!
//! Bake a [`scene`] into [`Content`], start a [`Sim`] on it with a [`Game`], and step it with [`InputFrame`]s.
//! This crate opens no file and reads no clock.

#[macro_use]
mod base;

mod bake;
mod geometry;
mod kernels;
pub mod scene;
mod sim;
pub mod snapshot;
mod systems;
mod tick;
pub mod value;
mod world;

pub use self::base::id::{Kind, ObjectId, PlayerId};
pub use self::base::rng::Rng;
pub use self::base::threads::Threads;
pub use self::base::transform::{Transform, Velocity};
pub use self::base::{limits, math};
pub use self::geometry::bounds::{Aabb, Bounds, Ellipsoid, Sphere};
pub use self::geometry::collider::{Collider, Layers, Shape, Surface};
pub use self::kernels::rig;
pub use self::scene::components::{Look, Object, Parent};
pub use self::scene::content::Content;
pub use self::scene::content::derived::Derived;
pub use self::sim::Sim;
pub use self::sim::accumulator::Accumulator;
pub use self::sim::fingerprint::{Fingerprint, Mismatch, RULES_VERSION};
pub use self::sim::history::History;
pub use self::sim::migrate::Migration;
pub use self::systems::animation::{Animator, AnimatorMut, BoneControl, Change, ClipKey, Ease, Play};
pub use self::systems::body::{Body, Joint};
pub use self::systems::character::{Character, CharacterState, Ground, Intent, Profile};
pub use self::systems::drag::Drag;
pub use self::systems::kinematic::Kinematic;
pub use self::systems::mover::Mover;
pub use self::systems::navigation::{Agent, AgentStatus, Goal, NavPath, Navigator};
pub use self::systems::projectile::Projectile;
pub use self::systems::ragdoll::{Bone, Limb, RagdollMode, RagdollState};
pub use self::systems::sight::Sight;
pub use self::systems::spawner::{Claim, Spawner};
pub use self::systems::vehicle::{Controls, Vehicle, Wheel, WheelContact};
pub use self::world::error::{Error, ErrorKind, Result};
pub use self::world::event::{Contact, Detail, Event, EventKind, EventLedger, EventStatus, Hit, Payload};
pub use self::world::input::{Buttons, Channel, Command, InputFrame, InputNames, PlayerInput};
pub use self::world::level::Levels;
pub use self::world::query::{Cast, CastHit, Filter};
pub use self::world::rules::{Data, Game, Plain, Rules};
pub use self::world::state::{Checksums, Layout, SavedState, StateDump};
pub use self::world::{ObjectIds, Query, World};
