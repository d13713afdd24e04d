//! Layers by name.

use super::Settings;
use super::check::{Checked, Invalid, unknown};
use crate::Layers;
use crate::value::Value;

/// What stands for a whole set, and so cannot name a layer.
const SETS: [(&str, Layers); 2] = [("all", Layers::ALL), ("none", Layers::NONE)];

impl Settings {
    /// The layer of this name, or `"all"` or `"none"`; or else why there is no such.
    #[doc(hidden)]
    pub fn layer(&self, name: &str) -> Result<Layers, String> {
        let numbered =
            (0..u32::BITS).zip(&self.layers).map(|(number, it)| (it.as_str(), Layers::only(number)));
        let known = SETS.into_iter().chain(numbered);
        known.clone().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| {
            let missing = unknown("layer", name, known.map(|it| it.0));
            match self.layers.is_empty() && !missing.ends_with('?') {
                true => {
                    format!("{missing}: name the layers in [world], as in layers = [\"level\", {name:?}]")
                }
                false => missing,
            }
        })
    }

    /// The bits of a set in a game's own data: a name, or a list of names and numbers.
    pub(crate) fn read_layers(&self, value: &Value) -> Result<u32, String> {
        let one = |layer: &Value| match (layer, layer.as_f64()) {
            (Value::Text(name), _) => self.layer(name).map(|it| it.0),
            (_, Some(number)) if number.fract() == 0.0 && (0.0..32.0).contains(&number) => {
                Ok(1 << number as u32)
            }
            _ => Err(format!("expected a layer's name, or its number from 0 to 31, found {layer}")),
        };
        match value {
            Value::List(layers) => layers.iter().try_fold(0, |set, layer| Ok(set | one(layer)?)),
            _ => one(value),
        }
    }

    pub(crate) fn check_layers(&self) -> Checked {
        for (at, name) in self.layers.iter().enumerate() {
            let problem = if at >= u32::BITS as usize {
                format!("there are {} names, and the limit is 32 layers", self.layers.len())
            } else if name.is_empty() || SETS.iter().any(|it| it.0 == name) {
                "a layer's name cannot be empty, \"all\" or \"none\"".to_owned()
            } else if self.layers[..at].contains(name) {
                format!("another layer is already called {name:?}")
            } else {
                continue;
            };
            return Err(Invalid::new(format!("layers.{at}"), problem));
        }
        Ok(())
    }
}
