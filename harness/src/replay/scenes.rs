//! A recording's scenes: found in it or beside it, baked when first wanted, and offered to a sim as its levels.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tickwork_sim::scene::{ObjectDef, SceneDef};
use tickwork_sim::{Content, Levels, value};

use super::Replay;
use super::index::Level;
use crate::error::{FileError, Result};
use crate::format::chunk::{FIRST, Storage};
use crate::format::content_file;

/// Baked scenes that are kept. Fewer: scrubbing across a change of level bakes again.
const KEPT: usize = 4;

#[derive(Default)]
pub(super) struct Baked {
    /// By key, the newest last.
    recent: Mutex<VecDeque<(u64, Arc<Content>)>>,
    lent: Mutex<Vec<Arc<Content>>>,
    lent_levels: Mutex<Option<Arc<dyn Levels>>>,
}

impl Replay {
    /// Lends it a scene, which it uses if it refers by hash to one with the same rules that it cannot find.
    pub fn lend(&self, content: Arc<Content>) {
        self.0.baked.lent.lock().unwrap_or_else(PoisonError::into_inner).push(content);
    }

    /// Says where its sims get the levels that the recorded run never went to, as one that goes on from a save must.
    /// `content::levels_in(replay.asset_base(), &resources)` finds them where that run would have.
    pub fn lend_levels(&self, levels: Arc<dyn Levels>) {
        *self.0.baked.lent_levels.lock().unwrap_or_else(PoisonError::into_inner) = Some(levels);
    }

    /// The scene that the state of `tick` is in.
    ///
    /// # Errors
    /// As [`content`](Self::content).
    pub fn content_at(&self, tick: u64) -> Result<Arc<Content>> {
        self.level_content(self.0.index.level_at(tick))
    }

    fn level_content(&self, level: &Level) -> Result<Arc<Content>> {
        let mut recent = self.0.baked.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, content)) = recent.iter().find(|(key, _)| *key == level.key) {
            return Ok(Arc::clone(content));
        }
        let content = match self.0.index.contents.get(&level.key) {
            Some(&offset) => bake(&self.0.storage, offset, level.key),
            None => self.shared_content(level),
        };
        let content = content.map_err(|error| error.at(self.path()))?;
        if recent.len() == KEPT {
            recent.pop_front();
        }
        recent.push_back((level.key, Arc::clone(&content)));
        Ok(content)
    }

    /// The files of a content store that it needs, of those that are there. They are also found beside a copy of it.
    #[doc(hidden)]
    pub fn content_files(&self) -> Vec<PathBuf> {
        let index = &self.0.index;
        let apart = index.levels.iter().filter(|level| !index.contents.contains_key(&level.key));
        apart.filter_map(|level| self.places_of(level).into_iter().find(|path| path.is_file())).collect()
    }

    fn places_of(&self, level: &Level) -> [PathBuf; 2] {
        let name = content_file(level.key);
        let store = self.beside(self.0.index.content_store.as_deref().unwrap_or_default());
        [store.join(&name), self.beside(&name)]
    }

    fn shared_content(&self, level: &Level) -> Result<Arc<Content>> {
        let places = self.places_of(level);
        if let Some(path) = places.iter().find(|path| self.path().is_some() && path.is_file()) {
            let read =
                |storage: Storage| storage.check_signature().and_then(|()| bake(&storage, FIRST, level.key));
            return Storage::open(path).and_then(read).map_err(|error| error.at(path.as_path()));
        }
        let lent = self.0.baked.lent.lock().unwrap_or_else(PoisonError::into_inner);
        let found = lent.iter().find(|content| content.hash() == level.content_hash).cloned();
        found.ok_or_else(|| {
            FileError::refused(format_args!("its scene is kept in {}, which is missing", places[0].display()))
        })
    }

    /// Today's scene, as this recording must be played on it.
    pub(crate) fn adapt(&self, today: &Arc<Content>) -> Result<Arc<Content>> {
        if !self.0.index.fresh && !self.content().is_ok_and(|then| same_objects(then.scene(), today.scene()))
        {
            return Err(FileError::refused(
                "it starts from a stored state, which fits only a scene with the same prefabs and objects",
            ));
        }
        match self.info().seed.filter(|&seed| seed != today.settings().seed) {
            Some(seed) => {
                let mut scene = today.scene().clone();
                scene.settings.seed = seed;
                Content::bake(scene).map_err(|error| tickwork_sim::Error::from(error).into())
            }
            None => Ok(Arc::clone(today)),
        }
    }
}

fn bake(storage: &Storage, offset: u64, key: u64) -> Result<Arc<Content>> {
    let chunk = storage.chunk(offset)?.ok_or_else(|| FileError::damaged(offset, "the scene is cut off"))?;
    let bytes = chunk.body()?;
    if xxhash_rust::xxh3::xxh3_64(&bytes) != key {
        return Err(chunk.damaged("it holds another scene than the one named"));
    }
    crate::jobs::on_deep_stack(|| {
        let scene: SceneDef = value::from_bytes(&bytes).map_err(|error| chunk.unknown(error))?;
        Content::bake_stored(scene).map_err(|error| FileError::from(tickwork_sim::Error::from(error)))
    })
}

/// Whether a state of one scene, which refers to prefabs and objects by their place, means the same in another.
fn same_objects(then: &SceneDef, now: &SceneDef) -> bool {
    fn alike(a: &ObjectDef, b: &ObjectDef) -> bool {
        let children = a.children.len() == b.children.len()
            && a.children.iter().zip(&b.children).all(|(a, b)| alike(a, b));
        a.name == b.name && std::mem::discriminant(&a.motion) == std::mem::discriminant(&b.motion) && children
    }
    let mut pairs =
        then.prefabs.values().zip(now.prefabs.values()).chain(then.objects.iter().zip(&now.objects));
    then.prefabs.keys().eq(now.prefabs.keys())
        && then.objects.len() <= now.objects.len()
        && pairs.all(|(a, b)| alike(a, b))
}

/// Gives a sim the levels that the recorded run went to, and then those that were lent.
pub(super) struct StoredLevels(pub Replay);

impl Levels for StoredLevels {
    fn load(&self, name: &str) -> Result<Arc<Content>, String> {
        self.load_at(name, u64::MAX)
    }

    fn load_at(&self, name: &str, tick: u64) -> Result<Arc<Content>, String> {
        let Self(replay) = self;
        let mut visits = replay.0.index.levels.iter().filter(|level| level.name.as_deref() == Some(name));
        if let Some(level) = visits.clone().find(|level| level.tick >= tick).or_else(|| visits.next_back()) {
            return replay.level_content(level).map_err(|error| error.to_string());
        }
        let lent = replay.0.baked.lent_levels.lock().unwrap_or_else(PoisonError::into_inner).clone();
        lent.ok_or("the recorded run never went there (a host can add levels with `Replay::lend_levels`)")?
            .load_at(name, tick)
    }
}
