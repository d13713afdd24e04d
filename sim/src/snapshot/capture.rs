//! From the state to a snapshot.

use std::sync::{Arc, PoisonError};

use super::{Instance, PlacedLight, Scenery, Snapshot};
use crate::math::Vec3;
use crate::scene::components::Origin;
use crate::scene::{Light, LightKind};
use crate::systems::{animation, camera};
use crate::world::error::catching;
use crate::world::state::ids::Ids;
use crate::{Content, Look, Object, ObjectId, Transform, World};

pub(crate) fn capture(world: &World, snapshot: &mut Snapshot) {
    if !Arc::ptr_eq(&snapshot.content, &world.content) {
        snapshot.content = Arc::clone(&world.content);
    }
    snapshot.tick = world.tick;
    snapshot.labels.clear();
    snapshot.scenery = scenery(world);
    crate::systems::sound::capture(world, &mut snapshot.voices);
    crate::systems::effects::capture(world, &mut snapshot.effects);
    let Snapshot { instances, clips, morphs, poses, lights, cameras, players, sounds, hud, debug, .. } =
        snapshot;
    instances.clear();
    lights.clear();
    for (&id, &origin, object, transform, look) in
        &mut world.ecs.query::<(&ObjectId, &Origin, &Object, &Transform, &Look)>()
    {
        show(&world.content, id, origin, object, transform, look, (instances, lights));
    }
    crate::systems::vehicle::each_drawn_wheel(world, |wheel| instances.push(wheel));
    super::items::each_piece(world, |piece| {
        lights.extend(piece.light(&world.content));
        instances.extend(piece.instance);
    });
    instances.sort_unstable_by_key(|instance| instance.id);
    lights.sort_unstable_by_key(|light| light.id);
    clips.clear();
    morphs.clear();
    animation::capture(world, instances, clips, morphs);
    poses.clear();
    animation::capture_poses(world, instances, poses);
    cameras.clear();
    players.clear();
    camera::capture(world, cameras, players);
    sounds.clear();
    sounds.extend(world.events().iter().filter_map(|event| event.sound));
    debug.clear();
    hud.clear();
    for show in &world.rules.hud {
        // A HUD cannot affect the run, so a fault in one is shown in its place and stops nothing.
        let shown = catching(|| {
            show(world, hud);
            Ok(())
        });
        hud.extend(
            shown.err().map(|error| super::HudItem::new(super::Anchor::Top, format!("the HUD {error}"))),
        );
    }
}

fn show(
    content: &Content,
    id: ObjectId,
    origin: Origin,
    object: &Object,
    transform: &Transform,
    look: &Look,
    (instances, lights): (&mut Vec<Instance>, &mut Vec<PlacedLight>),
) {
    if !(object.visible && object.is_active()) {
        return;
    }
    let blueprint = content.blueprint(origin);
    if let Some(appearance) = blueprint.appearance {
        let tint = look.tint.unwrap_or(blueprint.tint);
        instances.push(Instance {
            tint,
            teleports: look.teleports,
            ..Instance::new(id, appearance, *transform)
        });
    }
    if let Some(light) = content.def(origin).light {
        lights.push(PlacedLight {
            id: Some(id),
            light,
            position: transform.position,
            direction: transform.forward(),
        });
    }
}

/// The static layer. It is built once for the content, and once more each time that a game changes it.
fn scenery(world: &World) -> Arc<Scenery> {
    let changed = world.resources.get::<Ids>().changed();
    let revision = world.scenery_revision();
    let build = || Arc::new(build_scenery(world, revision));
    if changed.is_empty() {
        return Arc::clone(world.content.statics.layer.get_or_init(build));
    }
    let mut kept = world.scratch.scenery.lock().unwrap_or_else(PoisonError::into_inner);
    if kept.revision != revision {
        *kept = build();
    }
    Arc::clone(&kept)
}

fn build_scenery(world: &World, revision: u64) -> Scenery {
    let content = &*world.content;
    let mut scenery = Scenery { revision, ..Scenery::default() };
    for (id, it) in (0..).map(ObjectId::scenery).zip(&content.statics.objects) {
        let blueprint = content.blueprint(it.origin);
        if !world.directory.is_changed(id) {
            let lists = (&mut scenery.instances, &mut scenery.lights);
            show(content, id, it.origin, &blueprint.object, &blueprint.start, &Look::default(), lists);
        }
    }
    if !content
        .origins()
        .any(|origin| content.blueprint(origin).id.is_some() && content.def(origin).light.is_some())
    {
        let direction = Vec3::new(-0.45, -0.8, -0.4).normalize();
        let sun = Light::default().color([1.0, 0.96, 0.88]);
        let lights = [sun, Light::default().kind(LightKind::Ambient).intensity(0.35)];
        scenery.lights.extend(lights.map(|light| PlacedLight {
            id: None,
            light,
            position: Vec3::ZERO,
            direction,
        }));
    }
    scenery
}
