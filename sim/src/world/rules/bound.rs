//! The parts of a scene that only its game can read.

use std::collections::BTreeMap;

use super::Rules;
use super::registry::Erased;
use crate::Content;
use crate::scene::check::{Invalid, unknown};
use crate::scene::components::Origin;
use crate::scene::{Place, SceneError};
use crate::value::Value;

/// A scene's tuning and game components, read into the game's types once.
#[derive(Default)]
pub(crate) struct Bound {
    pub tuning: Option<Erased>,
    /// By blueprint: each component's place in the registry, and a column of one.
    pub components: BTreeMap<Origin, Vec<(usize, Erased)>>,
}

impl Bound {
    pub fn new(rules: &Rules, content: &Content) -> Result<Self, SceneError> {
        let scene = content.scene();
        if let Some(game) = scene.game.as_ref().filter(|&game| game != rules.game) {
            let playing = match rules.game {
                "" => "a game with no name".to_owned(),
                name => format!("{name:?}"),
            };
            let message = format!("the scene is for the game {game:?}, and this is {playing}");
            return Err(Invalid::new("game", message).at(Place::Scene));
        }
        // A stored scene may set what its game has dropped since. Only a name tells that from another game.
        let forgiving = content.is_stored() && !rules.game.is_empty();
        let mut bound = Self::default();
        match (&rules.tuning, &scene.tuning) {
            (Some(entry), table) => {
                let tuning = (entry.ops)(table.as_ref().unwrap_or(&Value::Map(Vec::new())), content);
                bound.tuning = Some(tuning.map_err(|error| Invalid::from(error).at(Place::Tuning))?);
            }
            (None, Some(table)) if *table != Value::Map(Vec::new()) && !forgiving => {
                return Err(Invalid::new("", "this game registers no tuning").at(Place::Tuning));
            }
            (None, _) => {}
        }
        let settable =
            || rules.components.iter().enumerate().filter(|(_, entry)| !entry.fixed && !entry.physical);
        for origin in content.origins() {
            for (name, value) in &content.def(origin).components {
                let located =
                    |invalid: Invalid| content.locate(origin, invalid.under(name).under("components"));
                let Some((at, entry)) = settable().find(|(_, entry)| entry.name == name) else {
                    if forgiving {
                        continue;
                    }
                    let known = settable().map(|(_, entry)| entry.name);
                    return Err(located(Invalid::new("", unknown("component of this game", name, known))));
                };
                let column = entry.ops.read(value, true, content).map_err(located)?;
                bound.components.entry(origin).or_default().push((at, column));
            }
        }
        Ok(bound)
    }
}
