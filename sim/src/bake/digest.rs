//! The two hashes of a scene: of what can affect a run, and of everything.
//!
//! The first goes into fingerprints and files, so it leaves out every key that has its default: a release may add keys
//! without changing it. Every object counts, a lamp too, since a game's rules can find, move and read any of them.

use std::collections::BTreeMap;
use std::mem::{swap, take};

use serde::{Deserialize, Serialize};

use crate::scene::content::Content;
use crate::scene::content::blueprint::Blueprint;
use crate::scene::{LookDef, ModelId, Motion, ObjectDef, SceneDef};
use crate::value::{SparseHasher, hash};
use crate::{Shape, Transform};

/// Takes the content as `&mut` only to look at its scene without the large parts, which it puts back.
pub(super) fn hashes(content: &mut Content) -> (u64, u64) {
    let mut rules = of_settings(&mut content.scene);
    let (scene, mut rigs) = (&content.scene, SparseHasher::new());
    let rigs: Vec<_> = scene.models.iter().map(|model| (rigs.hash(&model.rig), model.vertices)).collect();
    let skins: Vec<_> = scene.models.iter().map(|model| hash(0, &model.skin).hash).collect();
    let (mut meshes, mut defs, mut shapes) = (SparseHasher::new(), DefHasher::new(), SparseHasher::new());
    let meshes: Vec<_> = scene.meshes.iter().map(|mesh| meshes.hash(mesh)).collect();
    rules = hash(rules, &(meshes, Vec::from_iter(scene.prefabs.keys()))).hash;
    for blueprint in &content.blueprints {
        let def = blueprint.source.def(scene);
        let rig = |model: ModelId| rigs[model.index()];
        let has_bones = blueprint.children.iter().any(|&child| content.blueprint(child).joint.is_some());
        let posed = def.model.filter(|_| def.animation.is_some() || has_bones).map(rig);
        let morph = def.animation.as_ref().and_then(|animation| animation.morph_to).map(rig);
        let fitted =
            def.model.filter(|_| is_fitted(blueprint, def)).map(|model| scene.models[model.index()].bounds);
        // A character's capsule may come from its model.
        let derived = blueprint.collider.map(|it| it.shape).filter(|shape| Some(*shape) != def.shape);
        let (own, derived) = (defs.hash(unseen(def)), derived.map(|shape| shapes.hash(&shape)));
        let family = (blueprint.id, blueprint.parent.is_some(), blueprint.children.len() as u64);
        rules = hash(rules, &(own, derived, posed, morph, fitted, family)).hash;
        if let Some(model) = def.model.filter(|_| def.ragdoll.is_some()) {
            rules = hash(rules, &(rig(model), skins[model.index()])).hash;
        }
    }
    (rules, hash(0, scene).hash)
}

/// The keys in which a level's many objects differ from each other.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Placement {
    name: Option<String>,
    transform: Transform,
    shape: Option<Shape>,
}

/// The sparse hash of definitions, in two parts that add up to it, so that the slow part is done once for all that are
/// alike but for their placement.
struct DefHasher {
    placements: SparseHasher<Placement>,
    defs: SparseHasher<ObjectDef>,
    /// What the other keys add, by their plain hash.
    known: BTreeMap<u64, u64>,
}

impl DefHasher {
    fn new() -> Self {
        Self { placements: SparseHasher::new(), defs: SparseHasher::new(), known: BTreeMap::new() }
    }

    fn hash(&mut self, mut def: ObjectDef) -> u64 {
        let placement =
            Placement { name: def.name.take(), transform: take(&mut def.transform), shape: def.shape.take() };
        let rest = self.known.entry(hash(0, &def).hash).or_insert_with(|| {
            self.defs.hash(&def).wrapping_sub(self.placements.hash(&Placement::default()))
        });
        rest.wrapping_add(self.placements.hash(&placement))
    }
}

/// All of a scene but its tables, its sky and its title, so that a new key counts without being named here.
fn of_settings(scene: &mut SceneDef) -> u64 {
    let swap_tables = |a: &mut SceneDef, b: &mut SceneDef| {
        swap(&mut a.prefabs, &mut b.prefabs);
        swap(&mut a.objects, &mut b.objects);
        swap(&mut a.meshes, &mut b.meshes);
        swap(&mut a.models, &mut b.models);
        swap(&mut a.textures, &mut b.textures);
        swap(&mut a.sounds, &mut b.sounds);
        swap(&mut a.music, &mut b.music);
        swap(&mut a.resources, &mut b.resources);
        swap(&mut a.sky, &mut b.sky);
        swap(&mut a.settings.title, &mut b.settings.title);
    };
    let mut tables = SceneDef::default();
    swap_tables(scene, &mut tables);
    let hash = SparseHasher::new().hash(scene);
    swap_tables(scene, &mut tables);
    hash
}

/// Whether its bounding volumes come from its model.
fn is_fitted(blueprint: &Blueprint, def: &ObjectDef) -> bool {
    blueprint.collider.is_none() && !matches!(def.motion, Motion::Projectile(_))
}

/// A definition without what is only seen or heard.
fn unseen(def: &ObjectDef) -> ObjectDef {
    let mut def = ObjectDef {
        model: None,
        look: LookDef::default(),
        camera: None,
        light: None,
        sound: None,
        pool: 0,
        ..def.clone()
    };
    def.children.clear();
    for wheel in def.vehicle.iter_mut().flat_map(|vehicle| &mut vehicle.wheels) {
        (wheel.visible, wheel.model) = (true, None);
    }
    if let Some(spawner) = &mut def.spawner {
        spawner.sound = None;
    }
    if let Some(animation) = &mut def.animation {
        animation.morph_to = None;
        animation.markers.iter_mut().for_each(|marker| marker.sound = None);
    }
    def
}
