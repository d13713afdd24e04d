//! Objects on bones.

use std::sync::Arc;

use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::rig::{CurveTarget, KeyInterpolation};
use tickwork_sim::scene::*;
use tickwork_sim::snapshot::DebugKind;
use tickwork_sim::{Cast, EventKind, Filter, InputFrame, PlayerInput, Shape, Transform};

use crate::rigs::{ARM, curve, puppet};
use crate::stage::*;

fn on_bone(bone: &str) -> ObjectDef {
    ObjectDef::named("worn").parent("puppet").bone(bone)
}

/// A head of radius 0.2 that slides from (0, 2, 0) to (0, 2, 2) in a second, and stays.
fn nodding() -> SceneDef {
    let mut scene = SceneDef::default();
    add_puppet(
        &mut scene,
        ObjectDef::named("puppet"),
        AnimationDef::default().play("nod").repeat(Repeat::Once),
    );
    scene.add(on_bone("head").shape(Shape::Sphere { radius: 0.2 }));
    scene
}

#[test]
fn an_attachment_is_where_its_bone_is_drawn_on_the_same_tick() {
    let mut scene = floored();
    add_puppet(&mut scene, hero().name("puppet").at(vec3(5.0, 0.0, 0.0)), AnimationDef::default().play("B"));
    scene.add(on_bone("hand"));
    let (mut sim, worn) = started(scene, "worn");
    assert_near(position(&sim, worn), vec3(4.0, 1.0, 0.0), 0.01);
    let (wearer, mut pose) = (sim.world().find("puppet").unwrap(), Vec::new());
    for _ in 0..90 {
        sim.step(&InputFrame::solo(PlayerInput::idle().moving(1.0, 1.0).with_yaw(0.7))).unwrap();
        let snapshot = sim.snapshot();
        let instance = snapshot.instance(wearer).unwrap();
        puppet().pose(snapshot.clips_of(instance), &mut pose);
        let offset = sim.content().appearances()[instance.appearance.0 as usize].model_offset;
        let drawn = instance.transform.world_matrix() * offset.world_matrix() * pose[2];
        assert_near(position(&sim, worn), drawn.w_axis.truncate(), 1e-5);
    }
}

#[test]
fn a_cast_hits_a_hit_box_where_the_clip_has_taken_it() {
    let (mut sim, head) = started(nodding(), "worn");
    for (ticks, z, missed) in [(0, 0.0, 1.0), (30, 1.0, 0.0)] {
        run(&mut sim, ticks);
        let cast = |z| sim.world().cast(Cast::ray(vec3(-5.0, 2.0, z), Vec3::X, 10.0), &Filter::default());
        let hit = cast(z).unwrap();
        assert_eq!(hit.object, head);
        assert!((hit.distance - 4.8).abs() < 1e-4);
        assert!(cast(missed).is_none());
    }
}

#[test]
fn a_projectile_hits_a_hit_box_where_the_clip_has_taken_it() {
    let mut scene = nodding();
    for (name, z) in [("early", 0.0), ("timely", 1.0)] {
        let shot = ProjectileDef::default().velocity(Vec3::X * 60.0);
        scene.add(ObjectDef::named(name).at(vec3(-30.0, 2.0, z)).motion(shot));
    }
    let (mut sim, head) = started(scene, "worn");
    let timely = sim.world().find("timely").unwrap();
    assert_repeatable(&mut sim.fork(), &InputFrame::default(), 60);
    let hits = run(&mut sim, 60).into_iter().filter(|event| event.kind == EventKind::Hit);
    assert_eq!(
        hits.map(|hit| (hit.tick, hit.object, hit.other)).collect::<Vec<_>>(),
        [(30, Some(timely), Some(head))]
    );
}

#[test]
fn a_bone_that_is_scaled_to_nothing_leaves_its_attachment_finite() {
    let mut rig = puppet();
    let shrink = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0];
    rig.clips[1].curves.push(curve(CurveTarget::Scale(ARM), KeyInterpolation::Linear, &[0.0, 0.1], &shrink));
    let mut scene = SceneDef::default();
    let model = scene.add_model(ModelDef::default().rig(Arc::new(rig)));
    scene.add(ObjectDef::named("puppet").model(model).animation(AnimationDef::default().play("B")));
    scene.add(on_bone("hand").shape(Shape::Sphere { radius: 0.2 }));
    let (mut sim, worn) = started(scene, "worn");
    run(&mut sim, 30);
    assert_near(position(&sim, worn), vec3(0.0, 1.5, 0.0), 1e-6);
    assert_repeatable(&mut sim, &InputFrame::default(), 60);
}

#[test]
fn an_unknown_bone_is_refused_with_the_list() {
    let mut scene = nodding();
    scene.add(on_bone("Hand").name("sword"));
    let error = refusal(scene);
    assert!(
        error.contains("\"sword\"") && error.contains("\"root\", \"arm\", \"hand\", \"head\""),
        "{error}"
    );
}

#[test]
fn a_prefab_may_name_a_bone_without_a_parent_but_an_object_may_not() {
    let mut scene = nodding();
    scene.add_prefab("sword", ObjectDef::default().bone("hand"));
    let (mut sim, _) = started(scene.clone(), "worn");
    let sword = sim.edit(|world| world.spawn("sword", Vec3::Z)).unwrap();
    assert_eq!(position(&sim, sword), Vec3::Z);
    scene.add(ObjectDef::default().bone("hand"));
    assert!(refusal(scene).contains("needs a `parent`"));
}

#[test]
fn debug_lines_show_the_posed_skeleton() {
    let (mut sim, _) = started(nodding(), "worn");
    run(&mut sim, 60);
    let mut snapshot = sim.snapshot();
    sim.add_debug_lines(&mut snapshot);
    let bones = snapshot.debug.iter().filter(|line| line.kind == DebugKind::Skeleton);
    assert_eq!(
        bones.map(|line| line.to).collect::<Vec<_>>(),
        [Vec3::Y, vec3(1.0, 1.0, 0.0), vec3(0.0, 2.0, 2.0)]
    );
}

#[test]
fn an_object_is_attached_to_a_bone_at_run_time() {
    let (mut sim, puppet) = started(nodding(), "puppet");
    let above = Transform::at(Vec3::Y);
    let hat = sim.edit(|world| world.spawn_empty(Vec3::ZERO)).unwrap();
    sim.edit(|world| world.attach_to_bone(hat, puppet, "head", above)).unwrap();
    assert_near(position(&sim, hat), vec3(0.0, 3.0, 0.0), 1e-5);
    run(&mut sim, 30);
    assert_near(position(&sim, hat), vec3(0.0, 3.0, 1.0), 1e-4);
    let refusal = sim.edit(|world| world.attach_to_bone(hat, puppet, "tail", above)).unwrap_err();
    assert!(refusal.to_string().contains("no bone \"tail\""), "{refusal}");
}
