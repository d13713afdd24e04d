//! Gives each blueprint its appearance, shared with all that look alike.

use std::collections::BTreeMap;

use crate::math::{Vec3, max};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::Blueprint;
use crate::scene::view::{Appearance, AppearanceId};
use crate::scene::{self, LookDef, SceneDef};
use crate::value::hash;
use crate::{Kind, Shape, Transform};

/// The colour of a shape that has no colour, model or texture.
const BARE: [f32; 4] = [0.55, 0.55, 0.55, 1.0];
/// The least radius at which a projectile is drawn, in metres.
const THINNEST_PROJECTILE: f32 = 0.01;
/// What a billboard with no model or shape is drawn as.
const CARD: Vec3 = Vec3::new(1.0, 1.0, 1e-4);

pub(super) fn assign(
    scene: &SceneDef,
    prefabs: &BTreeMap<Kind, Origin>,
    blueprints: &mut [Blueprint],
) -> Vec<Appearance> {
    let mut appearances = Vec::new();
    let mut known = BTreeMap::new();
    for at in 0..blueprints.len() {
        let own = blueprints[at].source.def(scene);
        let item = own.spawner.as_ref().and_then(|spawner| prefabs.get(&Kind::new(&spawner.item)));
        let shown = &blueprints[item.map_or(at, |item| item.0 as usize)];
        let Some(mut it) = appearance(scene, shown) else { continue };
        if item.is_some() {
            it.model_offset = shown.start.compose(&it.model_offset);
            it.shape_offset = shown.start.compose(&it.shape_offset);
        }
        let plain = if it.model.is_none() && it.look.texture.is_none() { BARE } else { [1.0; 4] };
        let tint = own.look.color.or(shown.source.def(scene).look.color).unwrap_or(plain);
        let key =
            hash(0, &(it.model, it.model_offset, it.morph_to, it.shape, it.shape_offset, &it.look)).hash;
        let id = *known.entry(key).or_insert_with(|| {
            appearances.push(it);
            AppearanceId(appearances.len() as u32 - 1)
        });
        (blueprints[at].appearance, blueprints[at].tint) = (Some(id), tint);
    }
    appearances
}

fn appearance(scene: &SceneDef, blueprint: &Blueprint) -> Option<Appearance> {
    let def = blueprint.source.def(scene);
    let mut appearance = Appearance {
        model: def.model,
        model_offset: blueprint.model_offset(),
        morph_to: def.animation.as_ref().and_then(|animation| animation.morph_to),
        shape: def.shape,
        shape_offset: Transform::IDENTITY,
        look: LookDef { color: None, particles: None, ..def.look.clone() },
    };
    match (&def.motion, blueprint.collider.map(|collider| collider.shape)) {
        (scene::Motion::Character(_), Some(capsule @ Shape::Capsule { height, .. })) => {
            // The capsule is in metres, whatever the object's scale.
            let unscale = blueprint.start.scale.recip();
            appearance.shape = Some(capsule);
            appearance.shape_offset = Transform::at(Vec3::Y * height * 0.5 * unscale).scale(unscale);
        }
        (scene::Motion::Projectile(projectile), _) if def.shape.is_none() => {
            appearance.shape = Some(Shape::Sphere { radius: max(projectile.radius, THINNEST_PROJECTILE) });
        }
        _ if def.look.billboard.is_some() && def.model.is_none() && def.shape.is_none() => {
            appearance.shape = Some(Shape::Box { size: CARD });
        }
        _ => {}
    }
    (appearance.model.is_some() || appearance.shape.is_some()).then_some(appearance)
}
