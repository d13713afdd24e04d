//! Tickwork's state and tick: collision, characters, bodies, animation and snapshots.

#[macro_use]
mod macros;

mod bounds;
mod collider;
mod content;
mod geometry;
mod id;
mod input;
pub mod limits;
pub mod math;
mod packed;
pub mod rig;
pub mod scene;
pub mod snapshot;
mod transform;
pub mod value;

pub use self::bounds::{Aabb, Bounds, Ellipsoid, Sphere};
pub use self::collider::{Collider, Layers, Shape, Surface};
pub use self::content::Content;
pub use self::id::{Kind, ObjectId};
pub use self::input::{Buttons, Channel, Command, InputFrame, InputNames, PlayerId, PlayerInput};
pub use self::transform::{Transform, Velocity};
