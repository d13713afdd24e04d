//! Each sort of faulty snapshot is caught, and the digest follows what is shown.

use std::sync::Arc;

use tickwork_render_null::NullRenderer;
use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::rig::{Clip, ClipSample, Joint, Rig};
use tickwork_sim::scene::{Camera, LookDef, ModelDef, MoverDef, ObjectDef, Particles, SceneDef};
use tickwork_sim::snapshot::{Anchor, AppearanceId, HudItem, Renderer, Snapshot};
use tickwork_sim::{Bounds, Content, Plain, Shape, Sim};

/// A static ball, a camera, smoke, and two moving models, of which the first mixes its two clips and hides its node.
fn snapshot() -> Snapshot {
    let rig =
        Rig::default().joints(vec![Joint::default().name("hat".to_owned())]).clips(vec![Clip::default(); 2]);
    let mut scene = SceneDef::default();
    let model =
        scene.add_model(ModelDef::default().rig(Arc::new(rig)).bounds(Bounds::fit(&[Vec3::ZERO, Vec3::ONE])));
    let mover = ObjectDef::default().model(model).motion(MoverDef::default());
    scene.add(mover.clone()).add(mover).add(ObjectDef::default().shape(Shape::Sphere { radius: 1.0 }));
    scene.add(ObjectDef::default().camera(Camera::default()));
    scene.add(ObjectDef::default().look(LookDef::default().particles(Particles::smoke())));
    let mut sim = Sim::new(Content::bake(scene).unwrap(), &Plain).unwrap();
    let first = sim.snapshot().instances[0].id;
    sim.edit(|world| world.show_node(first, "hat", false)).unwrap();
    let mut snapshot = sim.snapshot();
    let half = ClipSample::default().weight(0.5).layer_weight(1.0);
    snapshot.clips = vec![half, half.clip(1)];
    snapshot.instances[0].clips = 0..2;
    snapshot
}

fn changed(change: fn(&mut Snapshot)) -> Snapshot {
    let mut snapshot = snapshot();
    change(&mut snapshot);
    snapshot
}

fn move_scenery(snapshot: &mut Snapshot, x: f32) {
    let scenery = Arc::make_mut(&mut snapshot.scenery);
    scenery.instances[0].transform.position.x = x;
    scenery.revision ^= 1;
}

fn pose(snapshot: &mut Snapshot, joint: u32, x: f32) {
    snapshot.poses =
        vec![tickwork_sim::rig::JointPose::new(joint, tickwork_sim::math::vec3(x, 0.0, 0.0).into())];
    snapshot.instances[0].poses = 0..1;
}

#[test]
fn each_fault_is_named() {
    let refuses = |cause: &str, change: fn(&mut Snapshot)| {
        let error = NullRenderer::new().check(&changed(change)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    };
    refuses("position is not finite", |it| it.instances[1].transform.position.y = f32::NAN);
    refuses("position is not finite", |it| move_scenery(it, f32::INFINITY));
    refuses("not unit", |it| it.instances[0].transform.rotation = Quat::from_xyzw(0.0, 0.0, 0.0, 1.1));
    refuses("appearance 99", |it| it.instances[0].appearance = AppearanceId(99));
    refuses("id order", |it| it.instances.reverse());
    refuses("clip 2 is unknown", |it| it.clips[1].clip = 2);
    refuses("layer 0 sum to 0.75", |it| it.clips[1].weight = 0.25);
    refuses("layer 0 sum to 0.5", |it| it.clips[1].layer = 1);
    refuses("poses the unknown joint 1", |it| pose(it, 1, 0.0));
    refuses("a joint's pose", |it| pose(it, 0, f32::NAN));
    refuses("unknown joint", |it| it.clips[0].mask = Some(1));
    refuses("its clips are 0..3", |it| it.instances[0].clips.end = 3);
    refuses("unknown node 1", |it| it.effects.nodes[0].joint = 1);
    refuses("particles start on the later tick 3", |it| it.effects.emitters[0].start = 3);
    refuses("reach of its particles", |it| {
        Arc::make_mut(&mut it.effects.emitters[0].particles).sway = f32::NAN
    });
    refuses("flip-book starts on the later tick 2", |it| it.effects.flipbooks.push((it.instances[0].id, 2)));
    refuses("a view reaches", |it| it.cameras[0].near = 0.0);
    refuses("bar", |it| it.hud.push(HudItem::new(Anchor::Top, "").bar(f32::NAN)));
}

#[test]
fn the_static_layer_is_looked_at_once_a_revision() {
    let (mut renderer, mut snapshot) = (NullRenderer::new(), snapshot());
    renderer.render(&snapshot, &snapshot, 0.0).unwrap();
    renderer.render(&snapshot, &snapshot, 1.0).unwrap();
    assert!(renderer.render(&snapshot, &snapshot, 1.5).is_err());
    let counts = renderer.counts();
    assert_eq!((counts.frames, counts.instances, counts.clips, counts.scenery_uploads), (2, 6, 4, 1));

    let before = renderer.digest(&snapshot);
    move_scenery(&mut snapshot, 1.0);
    renderer.check(&snapshot).unwrap();
    assert_eq!(renderer.counts().scenery_uploads, 2);
    assert_ne!(renderer.digest(&snapshot), before);
}

#[test]
fn the_digest_follows_what_is_shown_and_nothing_else() {
    let mut renderer = NullRenderer::new();
    let mut digest = |change: fn(&mut Snapshot)| renderer.digest(&changed(change));
    let plain = digest(|_| {});
    assert_ne!(digest(|it| it.instances[1].transform.position.x = f32::from_bits(1)), plain);
    assert_ne!(digest(|it| it.instances[1].tint[0] = 0.25), plain);
    assert_ne!(digest(|it| pose(it, 0, 0.0)), digest(|it| pose(it, 0, 0.1)));
    assert_ne!(digest(|it| it.clips[0].time = 0.1), plain);
    assert_ne!(digest(|it| it.cameras[0].fov = 1.0), plain);
    assert_ne!(digest(|it| it.hud.push(HudItem::new(Anchor::Top, ""))), plain);
    assert_ne!(digest(|it| move_scenery(it, 1.0)), plain);
    assert_ne!(digest(|it| it.effects.emitters[0].stop = Some(0)), plain);
    assert_ne!(digest(|it| it.effects.nodes.clear()), plain);
    assert_ne!(digest(|it| it.effects.flipbooks.push((it.instances[0].id, 0))), plain);
    assert_eq!(digest(|it| it.tick = 9), plain);
}
