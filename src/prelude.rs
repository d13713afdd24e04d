//! What nearly every game uses: `use tickwork::prelude::*;`.

pub use std::process::ExitCode;

pub use serde::{Deserialize, Serialize};

pub use crate::content::{InputScript, Scene};
pub use crate::math::{self, Quat, Vec2, Vec3, vec2, vec3};
pub use crate::scene::Control;
pub use crate::snapshot::{Anchor, HudItem, Renderer, Snapshot};
pub use crate::{
    Accumulator, Animator, Body, BoneControl, Buttons, Cast, Change, Channel, Character, CharacterState,
    Collider, Command, Content, Controls, Detail, Ease, Error, Event, EventKind, EventLedger, EventStatus,
    Filter, Game, History, InputFrame, Intent, Kind, Kinematic, Layers, Look, Mover, Object, ObjectId,
    ObjectIds, Parent, Plain, Play, PlayerId, PlayerInput, Projectile, RagdollMode, RagdollState, Result,
    Rules, Shape, Sight, Sim, Spawner, Threads, Transform, Vehicle, Velocity, World,
};
