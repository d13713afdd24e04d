//! Tickwork's scene files, input scripts and model importers.

mod error;
mod import;
pub mod model;
mod resources;
pub mod text;
#[cfg(feature = "textures")]
mod texture;

pub use self::error::{Error, Place, Warning};
pub use self::model::Model;
pub use self::resources::{Found, Resources};
