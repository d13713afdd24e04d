//! Flattens prefabs, objects and their children into blueprints, and links each to its parent.

use std::collections::BTreeMap;

use crate::scene::check::{self, Invalid, unknown};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Blueprint, Source};
use crate::scene::{ObjectDef, Place, SceneDef, SceneError};
use crate::{Kind, limits};

pub(super) struct Flattened {
    pub blueprints: Vec<Blueprint>,
    /// Where the scene's objects start among the blueprints.
    pub first_object: usize,
    pub prefabs: BTreeMap<Kind, Origin>,
    pub kinds: BTreeMap<Kind, String>,
    /// Every blueprint, each after its parent.
    pub downward: Vec<Origin>,
}

impl Flattened {
    pub fn flatten(scene: &SceneDef) -> Result<Self, SceneError> {
        let mut all = Self {
            blueprints: Vec::with_capacity(1 + scene.prefabs.len() + scene.objects.len()),
            first_object: 0,
            prefabs: BTreeMap::new(),
            kinds: BTreeMap::new(),
            downward: Vec::new(),
        };
        let blank = copied(&ObjectDef::default(), Place::Scene, String::new());
        all.blueprints.push(Blueprint::sketch(blank, scene, None, Kind::NONE));
        for (name, def) in &scene.prefabs {
            let place = Place::Prefab(name.clone());
            let prefab = all.kind(name).map_err(|invalid| invalid.at(place.clone()))?;
            let origin = all.add(scene, copied(def, place, String::new()), def, None, 0)?;
            all.prefabs.insert(prefab, origin);
            if def.kind.is_none() {
                all.blueprints[origin.0 as usize].object.kind = prefab;
            }
        }
        all.first_object = all.blueprints.len();
        for (index, def) in scene.objects.iter().enumerate() {
            all.add(scene, Source::Object(index), def, def.name.clone(), 0)?;
        }
        let limit = scene.settings.max_objects as usize;
        if all.blueprints.len() - all.first_object > limit {
            let message =
                format!("has {} objects, and the limit is {limit}", all.blueprints.len() - all.first_object);
            return Err(Invalid::new("", message).at(Place::Scene));
        }
        Ok(all)
    }

    fn kind(&mut self, name: &str) -> Result<Kind, Invalid> {
        let kind = Kind::new(name);
        let known = self.kinds.entry(kind).or_insert_with(|| name.to_owned());
        if known == name {
            return Ok(kind);
        }
        Err(Invalid::new("", format!("{name:?} and {known:?} have the same hash: rename one of them")))
    }

    fn add(
        &mut self,
        scene: &SceneDef,
        source: Source,
        def: &ObjectDef,
        name: Option<String>,
        depth: usize,
    ) -> Result<Origin, SceneError> {
        let here = source.locate(scene, Invalid::new("", ""));
        let fail = |invalid: Invalid| invalid.under(&here.key).at(here.place.clone());
        if depth >= limits::DEPTH {
            return Err(fail(too_deep("children")));
        }
        if def.parent.is_some() && !matches!(source, Source::Object(_)) {
            return Err(fail(Invalid::new("parent", "a prefab or a child cannot name a parent")));
        }
        let kind = def.kind.as_ref().map_or(Ok(Kind::NONE), |kind| self.kind(kind));
        let kind = kind.map_err(|invalid| fail(invalid.under("kind")))?;
        let origin = Origin(self.blueprints.len() as u32);
        self.blueprints.push(Blueprint::sketch(source, scene, name.clone(), kind));
        for (number, child) in def.children.iter().enumerate() {
            let key = Invalid::new(format!("children.{number}"), "").under(&here.key).key;
            let name =
                name.as_ref().zip(child.name.as_ref()).map(|(parent, child)| format!("{parent}/{child}"));
            let child = self.add(scene, copied(child, here.place.clone(), key), child, name, depth + 1)?;
            self.adopt(origin, child);
        }
        Ok(origin)
    }

    fn adopt(&mut self, parent: Origin, child: Origin) {
        self.blueprints[child.0 as usize].parent = Some(parent);
        self.blueprints[parent.0 as usize].children.push(child);
    }

    /// Resolves `parent` and `bone`, refuses cycles, and places every blueprint.
    pub fn link(&mut self, scene: &SceneDef) -> Result<(), SceneError> {
        let mut named = BTreeMap::new();
        for (at, blueprint) in self.blueprints.iter().enumerate() {
            let Some(name) = &blueprint.name else { continue };
            check::name("name", name).map_err(|invalid| blueprint.source.locate(scene, invalid))?;
            if named.insert(name.clone(), Origin(at as u32)).is_some() {
                let problem = format!("another object is already called {name:?}");
                return Err(blueprint.source.locate(scene, Invalid::new("name", problem)));
            }
        }
        for at in self.first_object..self.blueprints.len() {
            let source = &self.blueprints[at].source;
            let Some(parent) = &source.def(scene).parent else { continue };
            let missing =
                || Invalid::new("parent", unknown("object", parent, named.keys().map(String::as_str)));
            let parent = *named.get(parent).ok_or_else(|| source.locate(scene, missing()))?;
            self.adopt(parent, Origin(at as u32));
        }
        self.order(scene)?;
        for at in 0..self.downward.len() {
            let origin = self.downward[at];
            self.place(scene, origin)
                .map_err(|invalid| self.blueprints[origin.0 as usize].source.locate(scene, invalid))?;
        }
        Ok(())
    }

    /// Walks down from the roots, a generation at a time. What is never reached hangs from a cycle.
    fn order(&mut self, scene: &SceneDef) -> Result<(), SceneError> {
        let of = |origin: Origin| &self.blueprints[origin.0 as usize];
        let all = || (0..self.blueprints.len() as u32).map(Origin);
        let mut downward: Vec<_> = all().filter(|&origin| of(origin).parent.is_none()).collect();
        let mut generation = 0..downward.len();
        for _ in 0..limits::DEPTH {
            for at in generation.clone() {
                downward.extend_from_slice(&of(downward[at]).children);
            }
            generation = generation.end..downward.len();
        }
        if !generation.is_empty() {
            return Err(of(downward[generation.start]).source.locate(scene, too_deep("parent")));
        }
        let mut reached = vec![false; self.blueprints.len()];
        downward.iter().for_each(|origin| reached[origin.0 as usize] = true);
        if let Some(lost) = all().find(|origin| !reached[origin.0 as usize]) {
            let ancestors = |from| std::iter::successors(Some(from), |&origin| of(origin).parent);
            let looped =
                ancestors(lost).find(|origin| std::mem::replace(&mut reached[origin.0 as usize], true));
            let first = looped.unwrap_or(lost);
            let rest = ancestors(first).skip(1).take_while(|&origin| origin != first).take(8);
            let cycle = [first].into_iter().chain(rest).chain([first]);
            let names: Vec<_> =
                cycle.map(|origin| format!("{:?}", of(origin).name.as_deref().unwrap_or(""))).collect();
            let message = format!("the parents form a cycle: {}", names.join(" -> "));
            return Err(of(first).source.locate(scene, Invalid::new("parent", message)));
        }
        self.downward = downward;
        Ok(())
    }

    fn place(&mut self, scene: &SceneDef, origin: Origin) -> Result<(), Invalid> {
        let blueprint = &self.blueprints[origin.0 as usize];
        let def = blueprint.source.def(scene);
        let Some(parent_at) = blueprint.parent.map(|parent| parent.0 as usize) else {
            // A prefab's bone is for the objects that name both the prefab and a parent.
            if def.bone.is_some() && origin.0 as usize >= self.first_object {
                return Err(Invalid::new("bone", "needs a `parent` with a model"));
            }
            return Ok(());
        };
        let parent = &self.blueprints[parent_at];
        let joint = match (&def.bone, parent.source.def(scene).model) {
            (None, _) => None,
            (Some(_), None) => return Err(Invalid::new("bone", "the parent has no model")),
            (Some(_), _) if blueprint.free => {
                return Err(Invalid::new("bone", "a character, body or projectile cannot start on a bone"));
            }
            (Some(bone), Some(model)) => {
                let joint = scene.models[model.index()].rig.bone(bone);
                Some(joint.map_err(|message| Invalid::new("bone", message))?)
            }
        };
        let start = parent.start.compose(&def.transform);
        check::transform(&start).map_err(|invalid| Invalid {
            message: format!("in the world it {}", invalid.message),
            ..invalid
        })?;
        let (attached, suspended) = (!blueprint.free, !parent.object.is_active());
        let blueprint = &mut self.blueprints[origin.0 as usize];
        (blueprint.joint, blueprint.start, blueprint.object.suspended) =
            (joint, start, attached && suspended);
        Ok(())
    }
}

fn copied(def: &ObjectDef, place: Place, key: String) -> Source {
    Source::Copied { def: Box::new(ObjectDef { children: Vec::new(), ..def.clone() }), place, key }
}

fn too_deep(key: &str) -> Invalid {
    Invalid::new(key, format!("objects are nested past the limit of {} levels", limits::DEPTH))
}
