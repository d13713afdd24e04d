//! What every ragdoll must do, whatever its model. The content crate's tests run these on real models.

use std::sync::Arc;

use tickwork_sim::math::{Quat, Vec2, Vec3, max, vec3};
use tickwork_sim::rig::Joint;
use tickwork_sim::scene::RagdollDef;
use tickwork_sim::{BoneControl, Bounds, Character, Collider, Intent, RagdollMode, RagdollState, Transform};

use super::lab::{FLOOR, Figure, Lab, add_boxes, degrees, furthest, stairs};

/// How far a joint may open, and a limb sink into the level, in metres.
const TOLERANCE: f32 = 0.02;

fn sprint(lab: &mut Lab, yaw: f32) {
    let intent = Intent::default().movement(Vec2::Y).run(true).yaw(yaw);
    lab.sim.edit(|world| world.get_mut::<Character>(lab.doll).map(|it| it.drive(intent))).unwrap();
}

/// Steps until every body sleeps, and asserts on each tick that the limbs are joined and out of the level.
fn settle(lab: &mut Lab, seconds: f32, what: &str) {
    for tick in 0..lab.sim.world().ticks(seconds) {
        lab.run(1);
        assert!(lab.gap() < TOLERANCE, "{what}: a joint is {} m open at tick {tick}", lab.gap());
        assert!(!lab.is_sunk(TOLERANCE), "{what}: a limb is in the level at tick {tick}");
        if lab.all_sleep() {
            assert!(lab.overshoot() < 5.0, "{what}: it lies {}° past a limit", lab.overshoot());
            return;
        }
    }
    panic!("{what}: it is still awake, at {} m/s", lab.fastest());
}

pub fn mid_run(figure: &Figure) {
    for (ticks, yaw, rate, from) in
        [(37, 0.0, 60, 0.0), (52, 2.0, 60, 30.0), (100, -1.0, 120, -20.0), (21, 0.5, 30, 0.0)]
    {
        let (mut scene, doll) = figure.runner();
        scene.settings.tick_rate = rate;
        let (mut lab, what) =
            (Lab::new(scene, doll.at(vec3(from, 0.0, from))), format!("{} at {rate} Hz", figure.name));
        sprint(&mut lab, yaw);
        lab.run(ticks);
        let (before, velocity, mut runner) =
            (lab.drawn(), lab.velocity(), Lab { sim: lab.sim.fork(), ..lab });
        assert!((velocity.length() - 5.0).abs() < 0.01);
        lab.start(RagdollMode::LIMP);
        assert!(furthest(&lab.drawn(), &before) < 1e-4, "{what}: turning it on moved a bone");
        lab.run(1);
        runner.run(1);
        // A foot that is on the ground drags, and the clip's own accelerations are gone.
        let (jump, stride) = (furthest(&lab.drawn(), &runner.drawn()), 5.0 / rate as f32);
        assert!(jump < 0.01 + stride, "{what}: a bone is {jump} m from the runner's");
        let kept = lab.velocity().dot(velocity) / 25.0;
        assert!((0.85..1.1).contains(&kept), "{what}: it kept {kept} of its speed");
        let start = lab.transform().position;
        lab.run(rate);
        assert!((lab.transform().position - start).dot(velocity) > 5.0 * 1.2, "{what}: it stopped short");
    }
}

pub fn standing_still(figure: &Figure) {
    let (scene, doll) = figure.runner();
    let mut lab = Lab::new(scene, doll);
    lab.run(5);
    let top = |lab: &Lab| lab.drawn().iter().map(|bone| bone.y).fold(0.0, max);
    let standing = top(&lab);
    lab.start(RagdollMode::LIMP);
    lab.run(120);
    // A snake is down already.
    assert!(top(&lab) < max(0.8 * standing, 0.1), "{}: from {standing} m to {} m", figure.name, top(&lab));
}

/// With no gravity, so that only the limits move it.
pub fn outside_limits(figure: &Figure) {
    for axis in [Vec3::X, Vec3::NEG_X, vec3(0.0, 0.6, 0.8)] {
        let (mut scene, doll) = figure.stage();
        scene.settings.gravity = Vec3::ZERO;
        let mut lab = Lab::new(scene, doll);
        lab.start(RagdollMode::LIMP);
        let limbs = lab.limbs();
        lab.stop(0.0);
        let wrench = BoneControl::turn(Quat::from_axis_angle(axis, 1.5));
        for name in limbs.iter().skip(1).step_by(2) {
            lab.sim.edit(|world| world.control_bone(lab.doll, name, wrench)).unwrap();
        }
        let between = |lab: &Lab| {
            let world = lab.sim.world();
            let turn = |id| {
                world
                    .joint(id)
                    .map(|it| [it.object, it.other.unwrap()].map(|it| world.transform(it).unwrap().rotation))
            };
            Vec::from_iter(
                world.joints().into_iter().map(|id| turn(id).map(|[a, b]| b.conjugate() * a).unwrap()),
            )
        };
        lab.start(RagdollMode::LIMP);
        let (wrenched, what) = (between(&lab), format!("{} about {axis}", figure.name));
        for tick in 0..120 {
            let before = lab.drawn();
            lab.run(1);
            let speed = max(furthest(&lab.drawn(), &before) * 60.0, lab.fastest());
            assert!(speed < 2.0 * figure.size().max_element(), "{what}: {speed} m/s at tick {tick}");
            assert!(lab.velocity().length() < 0.05 && lab.gap() < TOLERANCE, "{what}, tick {tick}");
        }
        let eased = between(&lab).into_iter().zip(wrenched).map(|(a, b)| degrees(a, b)).fold(0.0, max);
        assert!(
            eased > 25.0 && lab.overshoot() < 2.0,
            "{what}: it eased {eased}°, and is {}° out",
            lab.overshoot()
        );
        assert!(lab.fastest() < 0.3, "{what}: it goes on at {} m/s", lab.fastest());
    }
}

/// A wall cuts through whatever sticks out to one side, and is thinner than a hand.
pub fn against_a_wall(figure: &Figure) {
    for (as_mesh, thickness, yaw) in
        [(false, 2.0, 0.0), (true, 0.04, 0.3), (false, 0.04, -0.4), (true, 2.0, 1.2)]
    {
        let (mut scene, doll) = figure.stage();
        let doll = doll.rotation(Quat::from_rotation_y(yaw)).at(Vec3::Y * 0.01);
        let mut free = Lab::new(scene.clone(), doll.clone());
        free.start(RagdollMode::LIMP);
        let world = free.sim.world();
        let reach = |limb: &tickwork_sim::Limb<'_>| world.bounds(limb.object).unwrap().aabb.max.x;
        let limbs = world.limbs(free.doll).unwrap();
        let (pelvis, most) = (reach(&limbs[0]), limbs.iter().map(reach).fold(0.0, max));
        let face = max(pelvis - 0.03, most - 0.45);
        add_boxes(
            &mut scene,
            &[FLOOR, (vec3(face + 0.5 * thickness, 2.0, 0.0), vec3(thickness, 4.0, 20.0))],
            as_mesh,
        );

        let (mut lab, what) =
            (Lab::new(scene, doll), format!("{}, wall of {thickness} m, mesh {as_mesh}", figure.name));
        lab.start(RagdollMode::LIMP);
        for tick in 0..90 {
            lab.run(1);
            let velocity = lab.velocity();
            assert!(
                velocity.y < 0.7 && velocity.x.abs() < 2.0,
                "{what}: it is flung at {velocity} on tick {tick}"
            );
        }
        settle(&mut lab, 12.0, &what);
        assert!(
            lab.drawn().iter().all(|bone| bone.x < face + TOLERANCE),
            "{what}: a bone is beyond the wall"
        );
    }
}

pub fn on_stairs(figure: &Figure) {
    for (as_mesh, pitch, rate) in [(false, 0.6, 60), (true, 0.9, 60), (true, 2.5, 30), (false, -1.0, 120)] {
        let (mut scene, doll) = figure.stage();
        scene.settings.tick_rate = rate;
        add_boxes(&mut scene, &stairs(), as_mesh);
        let turn = Quat::from_rotation_x(pitch) * Quat::from_rotation_y(0.4);
        let middle = figure.model.bounds.aabb.center() * figure.scale;
        let doll =
            doll.rotation(turn).at(vec3(0.0, 2.3 + 0.7 * figure.size().max_element(), 1.0) - turn * middle);
        let mut lab = Lab::new(scene, doll.ragdoll(RagdollDef::default().active(true)));
        lab.run(1);
        settle(&mut lab, 15.0, &format!("{} at {rate} Hz, mesh {as_mesh}", figure.name));
        let pelvis = lab.bone(&lab.limbs()[0]).position;
        assert_eq!(lab.state(), RagdollState::Asleep);
        assert!(
            lab.transform().position.distance(pelvis) < 1e-4 && (0.0..2.9).contains(&pelvis.y),
            "{pelvis}"
        );
    }
}

pub fn in_a_pile(figure: &Figure) {
    for as_mesh in [false, true] {
        let (mut scene, doll) = figure.stage();
        add_boxes(&mut scene, &[FLOOR], as_mesh);
        let (size, middle) = (figure.size(), figure.model.bounds.aabb.center() * figure.scale);
        // They lie flat, each just over the last.
        let (pitch, thickness) = if size.y > size.z { (1.57, size.z) } else { (0.0, size.y) };
        let placed = |at: u32| {
            let turn = Quat::from_rotation_y(at as f32 * if as_mesh { 0.7 } else { 2.0 })
                * Quat::from_rotation_x(pitch);
            let doll = doll.clone().ragdoll(RagdollDef::default().active(true)).rotation(turn);
            doll.at(Vec3::Y * (thickness + 0.05) * (at as f32 + 0.6) - turn * middle)
        };
        scene.objects.extend((1..10).map(|at| placed(at).name(format!("doll {at}"))));
        let mut lab = Lab::new(scene, placed(0));
        lab.run(1);
        settle(&mut lab, 25.0, &format!("{}, mesh {as_mesh}", figure.name));
    }
}

/// The same figure, with so many `units` to one of its own, and under an armature of this scale.
fn rescaled(figure: &Figure, armature: f32, units: f32) -> Figure {
    let (mut rig, mut skin) = ((*figure.model.rig).clone(), (*figure.model.skin).clone());
    // The bones are in other units under the armature, and the armature's scale brings them to `units`.
    rig.clips.clear();
    for joint in &mut rig.joints {
        (joint.parent, joint.rest.position) =
            (Some(joint.parent.map_or(0, |it| it + 1)), joint.rest.position * units / armature);
    }
    rig.joints
        .insert(0, Joint::default().name("armature").rest(Transform::IDENTITY.scale(Vec3::splat(armature))));
    skin.points.iter_mut().for_each(|point| *point *= units);
    skin.joints.iter_mut().for_each(|joint| *joint += 1);
    let model = figure.model.clone().rig(Arc::new(rig)).bounds(Bounds::fit(&skin.points)).skin(skin);
    Figure { model, scale: figure.scale / units, ..figure.clone() }
}

pub fn in_other_units(figure: &Figure) {
    let fall = |figure: &Figure| {
        let (mut scene, doll) = figure.stage();
        add_boxes(&mut scene, &[FLOOR], false);
        let doll = doll.rotation(Quat::from_rotation_z(0.5)).at(Vec3::Y * 0.8);
        let mut lab = Lab::new(scene, doll.ragdoll(RagdollDef::default().active(true)));
        lab.run(1);
        let world = lab.sim.world();
        let sizes =
            world.limbs(lab.doll).unwrap().into_iter().map(|it| world.bounds(it.object).unwrap().aabb.size());
        let sizes = Vec::from_iter(sizes);
        // It has struck the floor by then. Later, rounding grows as it does in any tumble.
        while lab.sim.events().iter().all(|it| it.contact().is_none_or(|touch| touch.impulse < 1.0)) {
            lab.run(1);
        }
        lab.run(2);
        let early = [sizes, lab.drawn()].concat();
        settle(&mut lab, 15.0, &figure.name);
        (lab.limbs(), early, lab.transform().position)
    };
    let (limbs, early, end) = fall(&rescaled(figure, 1.0, figure.scale));
    for (armature, units) in [(1.0, 100.0), (1.0, 0.01), (0.01, 1.0), (100.0, 1.0)] {
        let (other, what) =
            (fall(&rescaled(figure, armature, units * figure.scale)), format!("{} × {units}", figure.name));
        assert_eq!(other.0, limbs, "{what}");
        assert!(furthest(&other.1, &early) < TOLERANCE, "{what}: {} m apart", furthest(&other.1, &early));
        assert!(other.2.distance(end) < 0.3, "{what}: it ends at {}, and not at {end}", other.2);
    }
}

pub fn getting_up(figure: &Figure) {
    let (scene, doll) = figure.runner();
    let (mut lab, what) = (Lab::new(scene, doll), &figure.name);
    let (objects, capsule) = (lab.sim.world().object_count(), lab.sim.world().get::<Collider>(lab.doll));
    sprint(&mut lab, 1.0);
    lab.run(40);
    lab.start(RagdollMode::LIMP);
    lab.sim.edit(|world| world.get_mut::<Character>(lab.doll).map(|it| it.drive(Intent::default()))).unwrap();
    lab.run(30);
    settle(&mut lab, 15.0, what);
    let (lying, pelvis) = (lab.drawn(), lab.transform().position);
    lab.stop(0.5);
    assert!(furthest(&lab.drawn(), &lying) < 1e-3, "{what}: turning it off moved a bone");
    let feet = lab.transform().position;
    assert!(
        feet.y.abs() < 0.01 && feet.distance(pelvis.with_y(0.0)) < 0.6 * figure.size().z + 0.1,
        "{what}: {feet}, {pelvis}"
    );
    for tick in 0..30 {
        assert_eq!(lab.state(), RagdollState::Recovering);
        let before = lab.drawn();
        lab.run(1);
        let step = furthest(&lab.drawn(), &before);
        assert!(step < 0.12 * figure.size().max_element(), "{what}: a bone moved {step} m on tick {tick}");
    }
    assert_eq!((lab.state(), lab.sim.world().object_count()), (RagdollState::Inactive, objects));
    assert_eq!(lab.sim.world().get::<Collider>(lab.doll).unwrap(), capsule.unwrap());
    assert!(
        lab.sim.world().get::<Character>(lab.doll).unwrap().is_grounded()
            && lab.sim.snapshot().poses.is_empty()
    );
    assert!(lab.transform().position.distance(feet) < 0.02, "{what}: it was moved after it stood");
    sprint(&mut lab, 0.0);
    lab.run(10);
    assert!((lab.velocity().z + 5.0).abs() < 0.01, "{what}: it does not run again");
}
