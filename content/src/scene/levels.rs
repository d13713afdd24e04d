//! The scenes that a game changes to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use tickwork_sim::{Content, Levels};

use super::Home;
use crate::{Found, Resources};

/// Loads levels as [`Scene::levels`](crate::Scene::levels) does, for a run whose first scene was in `folder`: one that
/// goes on from a save, say. They are looked for last in `resources`.
pub fn levels_in(folder: impl AsRef<Path>, resources: &Resources) -> Arc<dyn Levels> {
    Arc::new(Neighbours::new(Home::new(&Found::anchor_in(folder.as_ref()), resources)))
}

/// Loads levels from beside the first scene of a run. Each is kept, so a rollback across a change, or a
/// map that comes round again, gets the very same content.
pub(super) struct Neighbours {
    home: Home,
    loaded: Mutex<BTreeMap<String, Arc<Content>>>,
}

impl Neighbours {
    pub fn new(home: Home) -> Self {
        Self { home, loaded: Mutex::default() }
    }
}

impl Levels for Neighbours {
    fn load(&self, name: &str) -> Result<Arc<Content>, String> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(content) = loaded.get(name) {
            return Ok(Arc::clone(content));
        }
        let Home { file: first, resources } = &self.home;
        let found =
            [&format!("{name}.toml"), name].into_iter().find_map(|name| resources.find(name, Some(first)));
        let file = found.ok_or_else(|| {
            format!("there is no scene file {}.toml", self.home.folder().join(name).display())
        })?;
        let scene = self.home.load(&file, |_| {}, &mut Vec::new()).map_err(|error| error.to_string())?;
        Ok(Arc::clone(loaded.entry(name.to_owned()).or_insert(scene.content)))
    }
}
