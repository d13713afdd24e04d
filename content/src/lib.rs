//! Tickwork's scene files, input scripts and model importers.

mod assets;
mod document;
#[doc(hidden)]
pub mod drawing;
mod error;
mod import;
pub mod model;
mod resources;
mod scene;
mod script;
mod text;
#[cfg(feature = "textures")]
mod texture;

pub use self::assets::Assets;
pub use self::error::{Error, Place, Warning};
pub use self::model::Model;
pub use self::resources::{Found, Resources};
pub use self::scene::{Scene, levels_in};
pub use self::script::InputScript;
