//! Scenes of rigid bodies alone, at the sizes of Box3D's and Jolt's own benchmarks.
//!
//! A [`Scene`] generates a [`Layout`], from which any engine builds its [`Physics`]. A [`Trial`] times every step,
//! from the first, and checks the [`Outcome`] from the bodies' poses alone.

mod dolls;
mod joints;
mod layout;
mod ours;
mod scenes;
mod trial;

pub use self::dolls::{DollJoint, DollLimb, Dolls};
pub use self::layout::{Form, Layout, Link, Piece, Role};
pub use self::ours::Ours;
pub use self::scenes::Scene;
pub use self::trial::{Outcome, Physics, Trial};
