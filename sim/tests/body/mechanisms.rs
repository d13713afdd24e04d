//! Jointed bodies that soft steps alone cannot hold.

use std::f32::consts::FRAC_PI_2;

use proptest::prelude::*;

use crate::joints::joint;
use crate::lab::*;
use crate::support::{self, cases};

/// Adds a row of bodies along +X from `start`, each held to the one before, and the first to the world if it `hangs`.
fn row(
    scene: &mut SceneDef,
    (start, pitch, hangs): (Vec3, f32, bool),
    links: impl IntoIterator<Item = (ObjectDef, JointDef)>,
) {
    let first = scene.objects.len();
    for (at, (link, held)) in links.into_iter().enumerate() {
        let link = link.name((first + at).to_string()).at(start + Vec3::X * pitch * (at as f32 + 0.5));
        let mut held = held.anchor(link.transform.rotation.conjugate() * Vec3::X * (-0.5 * pitch));
        held.to = (at > 0).then(|| (first + at - 1).to_string());
        scene.add(if at > 0 || hangs { link.joint(held) } else { link });
    }
}

fn bead(radius: f32, mass: f32) -> ObjectDef {
    ObjectDef::default().shape(Shape::Sphere { radius }).motion(BodyDef::default().mass(mass))
}

fn joints(lab: &Lab) -> impl Iterator<Item = Joint> {
    lab.sim.world().joints().into_iter().map(|id| lab.sim.world().joint(id).unwrap())
}

fn widest(lab: &Lab) -> f32 {
    joints(lab).map(|it| it.anchors[0].distance(it.anchors[1])).fold(0.0, math::max)
}

#[test]
fn a_boom_of_tiny_parts_holds_a_heavy_load_level_and_sleeps() {
    for (radius, load) in [(0.01, 1.0), (0.02, 500.0), (0.3, 500.0)] {
        let mut scene = SceneDef::default();
        let part = |at| (bead(radius, if at == 5 { load } else { 1.0 }), joint(JointKind::Fixed));
        row(&mut scene, (Vec3::ZERO, 0.8, true), (0..6).map(part));
        let mut lab = Lab::new(scene);
        assert!(lab.run_until(3.0, |lab| lab.asleep("5")), "{radius} m, {load} kg");
        assert!(lab.position("5").y.abs() < 0.005, "{radius} m, {load} kg: {}", lab.position("5"));
    }
}

#[test]
fn a_rope_of_any_length_holds_together_under_a_heavy_end() {
    let mut scene = SceneDef::default();
    let link = |at| (bead(0.04, if at == 99 { 100.0 } else { 1.0 }), joint(JointKind::Ball));
    row(&mut scene, (Vec3::ZERO, 0.1, true), (0..100).map(link));
    Lab::new(scene).run_until(3.0, |lab| {
        assert!(widest(lab) < 0.02, "{} m at tick {}", widest(lab), lab.sim.tick());
        false
    });
}

#[test]
fn friction_stops_a_ball_joint_that_has_swung_right_over() {
    let mut scene = SceneDef::default();
    // Level, so that the body hangs with its axis turned half round, and swings about that axis.
    let held = joint(JointKind::Ball).anchor(Vec3::Y * 0.5).axis(Vec3::Z).friction(0.2);
    scene.add(body("bob", Shape::Sphere { radius: 0.2 }, Vec3::ZERO).joint(held));
    let mut lab = Lab::new(scene);
    let id = lab.id("bob");
    lab.edit(|world| {
        let turn = Quat::from_rotation_z(0.4) * Quat::from_rotation_y(2.0 * FRAC_PI_2);
        *world.get_mut::<Transform>(id)? = Transform::at(Vec3::Y * 0.5 - turn * Vec3::Y * 0.5).rotation(turn);
        Ok(())
    });
    assert!(lab.run(0.1).joint("bob").swing > 3.1);
    assert!(lab.run_until(8.0, |lab| lab.asleep("bob")));
}

/// A square of balls on ball joints, hung by one edge and let go level. It is a ladder if it is narrow, and else a net.
fn sheet(scene: &mut SceneDef, wide: usize, long: usize) {
    let first = scene.objects.len();
    for across in 0..wide {
        let links = (0..long).map(|_| (bead(0.1, 1.0), joint(JointKind::Ball)));
        row(scene, (Vec3::Z * 0.3 * (first + across) as f32, 0.3, true), links);
    }
    for at in first + long..scene.objects.len() {
        let rung = JointDef::new(JointKind::Ball).anchor(Vec3::Z * -0.15).to((at - long).to_string());
        scene.objects[at].joints.push(rung);
    }
}

#[test]
fn ladders_and_nets_hold_together() {
    for wide in [2, 3, 12] {
        let mut scene = SceneDef::default();
        sheet(&mut scene, wide, 12);
        Lab::new(scene).run_until(3.0, |lab| {
            assert!(widest(lab) < 0.03, "{wide} wide: {} m at tick {}", widest(lab), lab.sim.tick());
            false
        });
    }
}

#[test]
fn mechanisms_survive_rollback_and_threads() {
    let mut scene = Floor::Tiles.scene(60, Transform::at(Vec3::NEG_Y));
    sheet(&mut scene, 2, 6);
    let limited = || joint(JointKind::Ball).axis(Vec3::X).swing(0.4).twist([-0.2, 0.2]).friction(0.1);
    for (radius, height) in [(0.03, 2.0), (0.14, 2.5), (0.14, 3.0)] {
        row(
            &mut scene,
            (vec3(0.0, height, -1.0), 0.3, false),
            (0..5).map(|_| (bead(radius, 2.0), limited())),
        );
    }
    support::assert_deterministic(&support::bake(scene), &Plain, 90, |_| InputFrame::default());
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn a_limb_that_is_hurled_at_the_floor_keeps_to_its_joints(
        (floor, rate) in (0..FLOORS.len(), prop::sample::select(vec![30, 60, 144])),
        (radius, cone) in (0.03_f32..0.14, 0.1_f32..1.5),
        velocity in [-8.0_f32..8.0, -18.0_f32..-2.0, -8.0_f32..8.0],
        tilt in [-1.4_f32..1.4, -1.4_f32..1.4],
        masses in prop::collection::vec(1.0_f32..20.0, 2..7),
    ) {
        let frame = Transform::at(Vec3::NEG_Y * 2.5).rotation(rotation(0.0, 0.5 * tilt[0], 0.5 * tilt[1]));
        let mut scene = FLOORS[floor].scene(rate, frame);
        let link = |&mass: &f32| {
            let motion = BodyDef::default().mass(mass).velocity(velocity.into());
            (bead(radius, mass).motion(motion), joint(JointKind::Ball).axis(Vec3::X).swing(cone).twist([-0.3, 0.3]))
        };
        row(&mut scene, (Vec3::ZERO, 0.3, false), masses.iter().map(link));
        let mut lab = Lab::new(scene);
        for _ in 0..rate {
            for it in joints(lab.step()) {
                let apart = it.anchors[0].distance(it.anchors[1]);
                prop_assert!(apart < 0.03 && it.swing < cone + 0.1 && it.angle.abs() < 0.4, "{it:?}");
            }
        }
    }
}
