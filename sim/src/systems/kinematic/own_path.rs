//! A path that a game gave an object. A scene's paths are content, but this one must be state.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::path::Path;
use crate::Content;
use crate::scene::KinematicDef;
use crate::scene::check::Checked;
use crate::scene::clock::Clock;

/// The component that overrules the path of an object's blueprint. With no keys, the object moves at a constant rate.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OwnPath(Arc<Shared>);

#[derive(Serialize, Deserialize)]
struct Shared {
    def: KinematicDef,
    #[serde(skip)]
    baked: OnceLock<Option<Path>>,
}

impl OwnPath {
    pub(super) fn check(&self, content: &Content) -> Checked {
        self.bake(content).map(drop)
    }

    fn bake(&self, content: &Content) -> Checked<Option<Path>> {
        let (def, clock) = (&self.0.def, Clock::new(content.settings().tick_rate));
        (!def.keys.is_empty()).then(|| Path::new(def, clock)).transpose()
    }

    pub(super) fn path(&self, content: &Content) -> Option<&Path> {
        self.0.baked.get_or_init(|| self.bake(content).ok().flatten()).as_ref()
    }
}

/// Has an object follow `def`, whatever its blueprint says.
pub(crate) fn follow_own(builder: &mut hecs::EntityBuilder, def: &KinematicDef) {
    builder.add(OwnPath(Arc::new(Shared { def: def.clone(), baked: OnceLock::new() })));
}
