//! `run SAVE --scene`: goes on from a save in today's version of its scene.

use std::path::Path;

use serde_json::json;

use super::Program;
use super::console::remark;
use super::exit::Failure;
use super::input::{Input, Stored, open_scene};
use crate::content::Scene;
use crate::harness::RecordOptions;
use crate::{Migration, Sim};

/// Today's scene.
pub(super) struct Today {
    pub input: Input,
    scene: Scene,
    /// That of the saved run, if its host chose one.
    seed: Option<u64>,
}

impl Today {
    pub fn open(program: &Program, save: &Input, path: &Path) -> Result<Self, Failure> {
        let what = match &save.stored {
            Stored::Recording(replay) if replay.info().is_save => {
                let seed = replay.info().seed;
                let scene = open_scene(program, path, seed)?;
                let input = Input { path: path.to_owned(), stored: Stored::Scene(scene.clone()) };
                return Ok(Self { input, scene, seed });
            }
            Stored::Recording(_) => "a replay; `verify --scene` plays one on today's scene",
            Stored::Scene(_) => "a scene",
        };
        Err(Failure::unusable(format_args!(
            "{}: --scene is for a save, and this is {what}",
            save.path.display()
        )))
    }

    /// Moves the saved sim in, and says what that changed.
    pub fn take_in(&self, sim: &mut Sim) -> Result<Migration, Failure> {
        let migration = self.scene.migrate(sim)?;
        if let Some(level) = sim.world().level() {
            let first = self.input.path.display();
            remark(
                "note",
                format_args!("the save is in the level {level:?}, which is looked up from {first}"),
            );
        }
        migration.to_string().lines().for_each(|line| remark("note", line));
        Ok(migration)
    }

    pub fn record_options(&self) -> RecordOptions {
        self.input.record_options(self.seed)
    }
}

pub(super) fn json(migration: &Migration) -> serde_json::Map<String, serde_json::Value> {
    let Migration { dropped, added, restarted, .. } = migration;
    let lists = [("dropped", dropped), ("added", added), ("restarted", restarted)];
    lists.into_iter().map(|(key, list)| (key.to_owned(), json!(list))).collect()
}
