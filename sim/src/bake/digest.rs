//! The two hashes of a scene: of what can affect a run, and of everything.

use crate::scene::content::Content;
use crate::scene::content::blueprint::Blueprint;
use crate::scene::{LookDef, ModelId, Motion, ObjectDef};
use crate::value::hash;

pub(super) fn hashes(content: &Content, decorations: &[bool]) -> (u64, u64) {
    let scene = &content.scene;
    let rigs: Vec<u64> =
        scene.models.iter().map(|model| hash(0, &(&model.rig, model.vertices)).hash).collect();
    let prefabs: Vec<_> = scene.prefabs.keys().collect();
    let mut rules = hash(0, &(&scene.game, &scene.settings, &scene.tuning, &scene.meshes, prefabs)).hash;
    for (blueprint, _) in content.blueprints.iter().zip(decorations).filter(|(_, decoration)| !**decoration) {
        let def = blueprint.source.def(scene);
        let rig = |model: ModelId| rigs[model.index()];
        let has_bones = blueprint.children.iter().any(|&child| content.blueprint(child).joint.is_some());
        let posed = def.model.filter(|_| def.animation.is_some() || has_bones).map(rig);
        let morph = def.animation.as_ref().and_then(|animation| animation.morph_to).map(rig);
        let fitted =
            def.model.filter(|_| is_fitted(blueprint, def)).map(|model| scene.models[model.index()].bounds);
        let family = (
            blueprint.parent.is_some(),
            blueprint.children.iter().filter(|child| !decorations[child.0 as usize]).count() as u64,
        );
        rules = hash(rules, &(unseen(def), blueprint.collider, posed, morph, fitted, family)).hash;
    }
    (rules, hash(0, scene).hash)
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
        pool: 0,
        ..def.clone()
    };
    def.children.clear();
    if let Some(spawner) = &mut def.spawner {
        spawner.sound = None;
    }
    if let Some(animation) = &mut def.animation {
        animation.morph_to = None;
        animation.markers.iter_mut().for_each(|marker| marker.sound = None);
    }
    def
}
