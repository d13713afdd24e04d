use std::time::Duration;

use proptest::prelude::*;
use tickwork_sim::math::{self, Quat, Vec3, vec3};
use tickwork_sim::scene::{MeshDef, ModelDef, MoverDef, ObjectDef};
use tickwork_sim::{Aabb, Accumulator, Bounds, EventKind, Object, Rng, Shape, Sim, Transform};

use crate::support::*;

fn puck(rate: u32, at: Vec3, mover: MoverDef) -> Sim {
    let mut scene = scene([ObjectDef::named("puck").at(at).motion(mover)]);
    scene.settings.tick_rate = rate;
    start(scene)
}

pub fn vector(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

pub fn any_transform() -> impl Strategy<Value = Transform> {
    let side =
        || (0.1_f32..5.0, any::<bool>()).prop_map(|(size, mirrored)| if mirrored { -size } else { size });
    (vector(100.0), vector(3.0), [side(), side(), side()]).prop_map(|(at, turn, scale)| {
        Transform::at(at).rotation(Quat::from_scaled_axis(turn)).scale(scale.into())
    })
}

#[test]
fn ten_metres_a_second_is_ten_metres_at_any_rate() {
    for rate in [25, 50, 144] {
        let mut sim = puck(rate, Vec3::ZERO, MoverDef::default().velocity(Vec3::X * 10.0));
        run(&mut sim, rate.into());
        assert!(position(&sim, "puck").abs_diff_eq(Vec3::X * 10.0, 1e-4), "{rate} Hz");
    }
}

#[test]
fn friction_follows_the_exponential_never_reverses_and_ends_at_rest() {
    for rate in [1, 25, 50, 144, 1000] {
        let mut sim =
            puck(rate, Vec3::ZERO, MoverDef::default().velocity(Vec3::X * 10.0).spin(Vec3::Y).friction(2.0));
        let mut last = 0.0;
        for tick in 1..=rate * 6 {
            run(&mut sim, 1);
            let x = position(&sim, "puck").x;
            assert!(x >= last);
            assert!(tick != rate || (x - 4.323).abs() < 0.004, "{rate} Hz: {x}");
            last = x;
        }
        assert_eq!(sim.world().velocity(id(&sim, "puck")).unwrap(), Default::default(), "{rate} Hz");
        let rest = transform(&sim, "puck");
        run(&mut sim, 10);
        assert_eq!(transform(&sim, "puck"), rest);
    }
}

#[test]
fn an_hour_of_spin_keeps_the_axes_orthonormal() {
    let spin = vec3(1.0, 2.0, -0.5);
    let mut sim = puck(60, Vec3::ZERO, MoverDef::default().spin(spin));
    run(&mut sim, 60 * 3600);
    let pose = transform(&sim, "puck");
    assert!((pose.rotation.length() - 1.0).abs() < 1e-6);
    assert!((pose.forward().length() - 1.0).abs() < 1e-5 && (pose.right().length() - 1.0).abs() < 1e-5);
    assert!(pose.forward().dot(pose.right()).abs() < 1e-5);
    assert!((pose.rotation * spin).abs_diff_eq(spin, 1e-2), "the axis wandered");
}

#[test]
fn yaw_90_faces_minus_x() {
    let pose = Transform::IDENTITY.rotation(math::rotation(0.0, 90_f32.to_radians(), 0.0));
    assert!(pose.forward().abs_diff_eq(Vec3::NEG_X, 1e-6) && pose.right().abs_diff_eq(Vec3::NEG_Z, 1e-6));
    assert!((math::yaw_of(Vec3::NEG_X).to_degrees() - 90.0).abs() < 1e-4);
}

#[test]
fn what_leaves_the_bounds_is_disabled_once() {
    let faller =
        ObjectDef::named("faller").at(vec3(500.0, 0.0, 0.0)).motion(MoverDef::default().gravity(true));
    let mut sim = start(scene([floor(), faller]));
    assert!((sim.content().bounds().min.y + 101.0).abs() < 1e-3);
    // 101 m of free fall take 4.538 s.
    assert_eq!(ticks_of(&run(&mut sim, 400), EventKind::OutOfBounds), [273]);
    assert!(!sim.world().get::<Object>(id(&sim, "faller")).unwrap().enabled);
    assert!(position(&sim, "faller").y > -102.0);
}

#[test]
fn a_stall_is_caught_up_within_bounds_and_then_the_pace_is_normal() {
    let mut accumulator = Accumulator::new(60);
    assert_eq!(accumulator.advance(Duration::from_secs(5)), 15);
    assert_eq!((0..1000).map(|_| accumulator.advance(Duration::from_millis(1))).sum::<u32>(), 60);
    assert_eq!(accumulator.advance(Duration::MAX), 15);
}

#[test]
fn the_random_sequence_is_fixed() {
    let mut rng = Rng::new(7);
    assert_eq!([rng.bits(), rng.below(1000)], [2_442_223_337, 638]);
    let hits = (0..10_000).filter(|_| rng.chance(0.25)).count();
    assert!((2400..2600).contains(&hits), "{hits}");
    assert!((0..100).all(|_| (rng.direction().length() - 1.0).abs() < 1e-5));
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn the_path_is_the_exact_one_at_any_rate(
        rate in 1_u32..300, at in vector(50.0), velocity in vector(20.0), spin in vector(20.0),
        friction in prop_oneof![Just(0.0), 0.01_f32..5.0], gravity: bool,
    ) {
        let mut sim = puck(rate, at, MoverDef::default().velocity(velocity).spin(spin).friction(friction).gravity(gravity));
        run(&mut sim, rate.into());
        let k = f64::from(friction);
        let a = if k == 0.0 { 1.0 } else { -libm::expm1(-k) / k };
        let b = if k == 0.0 { 0.5 } else { (1.0 - a) / k };
        let fall = if gravity { vec3(0.0, -9.81, 0.0) } else { Vec3::ZERO };
        let pose = transform(&sim, "puck");
        prop_assert!(pose.position.abs_diff_eq(at + velocity * a as f32 + fall * b as f32, 2e-3));
        prop_assert!((pose.rotation * Vec3::ONE).abs_diff_eq(Quat::from_scaled_axis(spin * a as f32) * Vec3::ONE, 1e-3));
    }

    #[test]
    fn a_mover_does_not_feel_its_neighbours(
        movers in prop::collection::vec((vector(9.0), vector(200.0), 0.0_f32..30.0, any::<bool>()), 1..12),
    ) {
        let def = |&(velocity, spin, friction, enabled): &(Vec3, Vec3, f32, bool)| {
            ObjectDef::default().enabled(enabled).motion(MoverDef::default().velocity(velocity).spin(spin).friction(friction))
        };
        let mut together = start(scene(movers.iter().enumerate().map(|(at, it)| def(it).name(at.to_string()))));
        run(&mut together, 20);
        for (at, mover) in movers.iter().enumerate() {
            let mut alone = start(scene([def(mover).name("it")]));
            run(&mut alone, 20);
            prop_assert_eq!(transform(&alone, "it"), transform(&together, &at.to_string()));
        }
    }

    #[test]
    fn each_volume_holds_the_whole_shape(pose in any_transform(), kind in 0..7, a in 0.05_f32..3.0, b in 0.05_f32..3.0, seed: u64) {
        let mut rng = Rng::new(seed);
        let cloud: Vec<_> = (0..30).map(|_| rng.direction() * vec3(a, b, 1.0) + 2.0).collect();
        let mut scene = scene([]);
        let mesh = scene.add_mesh(MeshDef::new(cloud.clone(), (0..10).map(|at| [at * 3, at * 3 + 1, at * 3 + 2]).collect()));
        let model = scene.add_model(ModelDef::default().bounds(Bounds::fit(&cloud)));
        let around = |d: Vec3| vec3(d.x, 0.0, d.z).normalize() * a;
        let (object, surface): (_, Box<dyn Fn(Vec3, usize) -> Vec3>) = match kind {
            0 => (ObjectDef::default().shape(Shape::Box { size: vec3(a, b, 1.0) }), Box::new(|d, _| d.signum() * vec3(a, b, 1.0) * 0.5)),
            1 => (ObjectDef::default().shape(Shape::Sphere { radius: a }), Box::new(|d, _| d * a)),
            2 => (ObjectDef::default().shape(Shape::Ellipsoid { radii: vec3(a, b, 1.0) }), Box::new(|d, _| d * vec3(a, b, 1.0))),
            3 => (ObjectDef::default().shape(Shape::Capsule { radius: a, height: 2.0 * (a + b) }), Box::new(|d, _| d * a + Vec3::Y * b * d.y.signum())),
            4 => (ObjectDef::default().shape(Shape::Cylinder { radius: a, height: 2.0 * b }), Box::new(|d, _| around(d) + Vec3::Y * b * d.y.signum())),
            5 => (ObjectDef::default().shape(Shape::Mesh(mesh)), Box::new(|_, at| cloud[at % 30])),
            _ => (ObjectDef::default().model(model), Box::new(|_, at| cloud[at % 30])),
        };
        scene.add(object.name("it").transform(pose));
        let sim = start(scene);
        let bounds = sim.world().bounds(id(&sim, "it")).unwrap();
        let points: Vec<_> = (0..300).map(|at| pose.to_world(surface(rng.direction(), at))).collect();
        for &point in &points {
            prop_assert!(bounds.aabb.contains(point) && bounds.sphere.contains(point) && bounds.ellipsoid.contains(point));
        }
        prop_assert!(bounds.sphere.radius <= 5.0 * 5.0 * Aabb::of(points).size().length() && bounds.sphere.radius < 40.0);
    }

    #[test]
    fn the_view_matrix_undoes_the_world_matrix(pose in any_transform(), point in vector(3.0)) {
        let there = pose.world_matrix().transform_point3(point);
        prop_assert!(there.abs_diff_eq(pose.to_world(point), 1e-3));
        prop_assert!(pose.view_matrix().transform_point3(there).abs_diff_eq(point, 2e-3));
    }

    #[test]
    fn the_accumulator_loses_no_time(rate in 1_u32..=1000, frames in prop::collection::vec(0_u64..100_000_000, 1..200)) {
        let mut accumulator = Accumulator::new(rate).max_ticks(u32::MAX);
        let ticks: u32 = frames.iter().map(|&nanos| accumulator.advance(Duration::from_nanos(nanos))).sum();
        prop_assert_eq!(u64::from(ticks), frames.iter().sum::<u64>() * u64::from(rate) / 1_000_000_000);
        prop_assert!((0.0..=1.0).contains(&accumulator.blend()));
        prop_assert_eq!(accumulator.advance(accumulator.until_next_tick()), 1);
    }
}
