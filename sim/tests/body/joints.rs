//! What joints hold, and how they move.

use std::f32::consts::{FRAC_PI_2, TAU};

use proptest::prelude::*;

use crate::lab::*;
use crate::support::{self, cases};

pub const KINDS: [JointKind; 5] =
    [JointKind::Fixed, JointKind::Hinge, JointKind::Slider, JointKind::Ball, JointKind::Distance];

pub fn joint(kind: JointKind) -> JointDef {
    JointDef::new(kind).name("it")
}

/// A door of 25 kg, hinged at the origin about +Y.
pub fn door(hinge: impl FnOnce(JointDef) -> JointDef) -> ObjectDef {
    let door = body("door", Shape::Box { size: vec3(1.0, 2.0, 0.05) }, Vec3::X * 0.5)
        .motion(BodyDef::default().mass(25.0));
    door.joint(hinge(joint(JointKind::Hinge).anchor(Vec3::X * -0.5)))
}

impl Lab {
    pub fn joint_id(&self, name: &str) -> JointId {
        self.sim.world().find_joint(self.id(name), "it").unwrap()
    }

    pub fn joint(&self, name: &str) -> Joint {
        self.sim.world().joint(self.joint_id(name)).unwrap()
    }

    /// How far apart the anchors of each joint are.
    fn openings(&self) -> impl Iterator<Item = f32> {
        let world = self.sim.world();
        world.joints().into_iter().map(|id| world.joint(id).unwrap().anchors).map(|[a, b]| a.distance(b))
    }

    /// The mean time between the moments at which something falls through zero.
    fn period(&mut self, seconds: f32, measure: impl Fn(&Self) -> f32) -> f32 {
        let (mut last, mut crossings) = (measure(self), Vec::new());
        self.run_until(seconds, |lab| {
            let now = measure(lab);
            crossings.extend((last > 0.0 && now <= 0.0).then(|| lab.sim.tick() as f32 + now / (last - now)));
            last = now;
            false
        });
        (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f32 * self.sim.world().dt()
    }
}

#[test]
fn a_pendulum_keeps_its_period_and_its_swing() {
    let swings = [
        (1.0, 0.2, 60, Vec3::ZERO),
        (0.3, 0.5, 30, vec3(50.0, 20.0, -70.0)),
        (2.0, 1.4, 144, Vec3::ZERO),
        (1.0, 1.2, 60, Vec3::ZERO),
    ];
    for (kind, (length, start, rate, pivot)) in [JointKind::Hinge, JointKind::Ball, JointKind::Distance]
        .into_iter()
        .flat_map(|kind| swings.map(|it| (kind, it)))
    {
        let mut scene = SceneDef::default();
        scene.settings.tick_rate = rate;
        let arm = Quat::from_rotation_z(start) * Vec3::NEG_Y * length;
        let held = joint(kind).axis(Vec3::Z);
        let held = if kind == JointKind::Distance { held.to_anchor(pivot) } else { held.anchor(-arm) };
        scene.add(body("bob", Shape::Sphere { radius: 0.03 }, pivot + arm).joint(held));
        let mut lab = Lab::new(scene);
        let angle = |lab: &Lab| math::atan2((lab.position("bob") - pivot).x, (pivot - lab.position("bob")).y);
        let stretch = 1.0 + start * start / 16.0 + 11.0 * (start * start) * (start * start) / 3072.0;
        let (expected, period) = (TAU * (length / G).sqrt() * stretch, lab.period(7.0, angle));
        let case = format!("{kind:?} of {length} m from {start} rad at {rate} Hz");
        assert!((period / expected - 1.0).abs() < 0.01, "{case}: {period} s, not {expected}");
        lab.run(13.0);
        let widest =
            (0..lab.sim.world().ticks(expected)).fold(0.0, |widest, _| math::max(widest, angle(lab.step())));
        assert!((0.8 * start..1.005 * start).contains(&widest), "{case}: it swings to {widest}");
    }
}

#[test]
fn a_motor_stops_at_wide_limits_and_never_flips_to_the_other() {
    for (limits, force) in
        [[0.0, 270.0], [-250.0, 40.0_f32]].into_iter().flat_map(|it| [(it, None), (it, Some(300.0))])
    {
        let mut lab = Lab::new(support::scene([door(|it| it.limits(limits.map(f32::to_radians)))]));
        for (speed, end) in [(6.0, limits[1]), (-20.0, limits[0]), (3.0, limits[1])] {
            let (id, mut motor) = (lab.joint_id("door"), Motor::default().speed(speed));
            motor.max_force = force;
            lab.edit(|world| world.edit_joint(id, |it| it.motor = Some(motor))).run_until(3.0, |lab| {
                let angle = lab.joint("door").angle.to_degrees();
                assert!(angle > limits[0] - 1.0 && angle < limits[1] + 1.0, "{angle}° is past {limits:?}");
                false
            });
            assert!(
                (lab.joint("door").angle.to_degrees() - end).abs() < 1.0,
                "{:?} is not at {end}°",
                lab.joint("door")
            );
            assert!(lab.pose("door").rotation.angle_between(Quat::from_rotation_y(end.to_radians())) < 0.02);
        }
    }
}

#[test]
fn a_motor_gets_to_its_target_and_holds_it_against_gravity() {
    for (degrees, force) in
        [179.0, -170.0, 400.0_f32].into_iter().flat_map(|it| [(it, None), (it, Some(400.0))])
    {
        let mut motor = Motor::default().target(degrees.to_radians());
        motor.max_force = force;
        let mut lab = Lab::new(support::scene([door(|it| it.axis(Vec3::Z).motor(motor))]));
        lab.run(3.0).run_until(3.0, |lab| {
            assert!((lab.joint("door").angle.to_degrees() - degrees).abs() < 0.2, "{:?}", lab.joint("door"));
            false
        });
        assert!(lab.asleep("door"));
    }
}

#[test]
fn a_motor_that_is_too_weak_gives_way_at_its_force() {
    let lift = joint(JointKind::Slider).motor(Motor::default().speed(1.0).max_force(60.0));
    let mut lab = Lab::new(support::scene([body("load", CUBE, Vec3::ZERO)
        .motion(BodyDef::default().mass(10.0))
        .joint(lift)]));
    lab.run_until(1.0, |lab| {
        assert!((lab.joint("load").force.y - 60.0).abs() < 0.01, "{:?}", lab.joint("load"));
        false
    });
    assert!((lab.joint("load").travel - 0.5 * (6.0 - G)).abs() < 0.02, "{:?}", lab.joint("load"));
}

#[test]
fn a_slow_motor_keeps_its_body_awake() {
    let mut lab = Lab::new(support::scene([door(|it| it.motor(Motor::default().speed(0.001)))]));
    assert!((lab.run(10.0).joint("door").angle - 0.01).abs() < 5e-4, "{:?}", lab.joint("door"));
}

#[test]
fn a_spring_swings_at_its_frequency_at_any_mass() {
    for (kind, mass) in KINDS[1..].iter().flat_map(|&kind| [0.01, 3.0, 5000.0].map(|mass| (kind, mass))) {
        let (mut scene, sprung) = (weightless(), joint(kind).spring(Spring::new(1.5, 0.0)));
        let (sprung, velocity) = match kind {
            JointKind::Slider => (sprung, Vec3::Y * 0.5),
            JointKind::Distance => (sprung.to_anchor(Vec3::Y * -2.0), Vec3::Y * 0.5),
            _ => (sprung.axis(Vec3::Z).anchor(Vec3::X * -0.8), Vec3::Y * 0.5),
        };
        scene.add(
            body("it", CUBE, Vec3::ZERO)
                .motion(BodyDef::default().mass(mass).velocity(velocity))
                .joint(sprung),
        );
        let period = Lab::new(scene).period(6.0, |lab| lab.position("it").y);
        assert!((period * 1.5 - 1.0).abs() < 0.01, "{kind:?} with {mass} kg: {} Hz", 1.0 / period);
    }
}

#[test]
fn friction_holds_a_load_up_to_its_limit() {
    // The door's weight turns it with 123 N·m.
    for (friction, holds) in [(130.0, true), (110.0, false)] {
        let door = door(|it| it.axis(Vec3::Z).friction(friction)).motion(wakeful().mass(25.0));
        let angle = Lab::new(support::scene([door])).run(5.0).joint("door").angle;
        assert!(if holds { angle.abs() < 0.002 } else { angle < -0.4 }, "{friction} N·m: {angle}");
    }
}

#[test]
fn a_ball_keeps_within_its_cone_and_its_twist() {
    let mut scene = weightless();
    let held = joint(JointKind::Ball).anchor(Vec3::Y).swing(0.6).twist([-0.2, 0.5]);
    scene.add(body("limb", Shape::Capsule { radius: 0.1, height: 1.0 }, Vec3::ZERO).joint(held));
    let (mut lab, mut rng, mut reached) = (Lab::new(scene), tickwork_sim::Rng::new(4), Vec3::ZERO);
    for _ in 0..30 {
        let (id, blow) = (lab.id("limb"), rng.direction());
        lab.edit(|world| world.apply_angular_impulse(id, blow * vec3(4.0, 0.05, 4.0))).run_until(
            0.4,
            |lab| {
                reached = reached.max(vec3(
                    lab.joint("limb").swing,
                    -lab.joint("limb").angle,
                    lab.joint("limb").angle,
                ));
                false
            },
        );
    }
    assert!(reached.abs_diff_eq(vec3(0.6, 0.2, 0.5), 0.03), "{reached}");
}

#[test]
fn a_chain_with_a_heavy_end_barely_stretches() {
    let links = [
        (Shape::Capsule { radius: 0.04, height: 0.4 }, 0.4),
        (Shape::Sphere { radius: 0.1 }, 0.25),
        (Shape::Box { size: vec3(0.05, 0.2, 0.05) }, 0.2),
    ];
    for ((shape, pitch), kind) in
        links.into_iter().flat_map(|it| [(it, JointKind::Ball), (it, JointKind::Hinge)])
    {
        let mut scene = SceneDef::default();
        for at in 0..25 {
            let mut held = joint(kind).anchor(Vec3::Y * 0.5 * pitch).axis(Vec3::Z);
            held.to = (at > 0).then(|| (at - 1).to_string());
            let link = body(&at.to_string(), shape, Vec3::X * pitch * (at as f32 + 0.5))
                .rotation(Quat::from_rotation_z(FRAC_PI_2));
            scene.add(link.motion(BodyDef::default().mass(if at == 24 { 100.0 } else { 1.0 })).joint(held));
        }
        Lab::new(scene).run_until(6.0, |lab| {
            let (sum, widest) =
                lab.openings().fold((0.0, 0.0), |(sum, widest), gap| (sum + gap, math::max(widest, gap)));
            assert!(
                sum < 0.03 * 25.0 * pitch && widest < 0.03,
                "{kind:?}, {shape:?}: {sum} m in all, and {widest} at tick {}",
                lab.sim.tick()
            );
            false
        });
    }
}

#[test]
fn a_plank_bridge_sags_under_a_heavy_crate_settles_and_sleeps() {
    let mut scene = SceneDef::default();
    for at in 0..12 {
        let hinge = |side: f32| joint(JointKind::Hinge).anchor(Vec3::X * 0.25 * side).axis(Vec3::Z);
        let plank = body(
            &at.to_string(),
            Shape::Box { size: vec3(0.45, 0.06, 1.5) },
            Vec3::X * 0.5 * (at as f32 - 5.5),
        );
        let plank = plank.motion(BodyDef::default().mass(5.0)).joint(if at > 0 {
            hinge(-1.0).to((at - 1).to_string())
        } else {
            hinge(-1.0)
        });
        scene.add(if at == 11 { plank.joint(hinge(1.0)) } else { plank });
    }
    scene.add(
        body("crate", Shape::Box { size: Vec3::splat(0.8) }, vec3(0.1, 0.8, 0.0))
            .motion(BodyDef::default().mass(200.0)),
    );
    let mut lab = Lab::new(scene);
    assert!(lab.run_until(30.0, |lab| lab.asleep("crate")), "{:?}", lab.velocity("crate"));
    assert!(lab.asleep("0") && (-0.5..-0.01).contains(&lab.position("6").y), "{}", lab.position("6"));
    assert!(lab.lowest("crate") > lab.position("6").y && lab.openings().all(|gap| gap < 0.01));
}

#[test]
fn a_slack_rope_lets_its_load_fall_and_then_does_not_bounce() {
    let rope = joint(JointKind::Distance).to_anchor(Vec3::Y).limits([0.0, 3.0]);
    let mut lab = Lab::new(support::scene([body("load", CUBE, Vec3::ZERO).joint(rope)]));
    assert!((lab.run(0.6).position("load").y + 0.5 * G * 0.36).abs() < 0.001, "{}", lab.position("load"));
    lab.run(0.05).run_until(2.0, |lab| {
        assert!(
            (lab.position("load").y + 2.0).abs() < 0.002 && lab.velocity("load").linear.y < 0.02,
            "{:?}",
            lab.joint("load")
        );
        false
    });
}

#[test]
fn a_joint_breaks_once_past_its_force_or_torque_and_holds_under_them() {
    // 50 kg weigh 490 N, and half a metre out they turn the joint with 245 N·m.
    let weld = || joint(JointKind::Fixed).anchor(Vec3::X * -0.5);
    let cases = [
        (weld().break_force(450.0), true),
        (weld().break_force(560.0), false),
        (weld().break_torque(220.0), true),
        (weld().break_torque(280.0), false),
    ];
    let rope = |force| joint(JointKind::Distance).to_anchor(Vec3::Y).break_force(force);
    for (held, breaks) in cases.into_iter().chain([(rope(450.0), true), (rope(560.0), false)]) {
        let mut lab = Lab::new(support::scene([body("load", CUBE, Vec3::ZERO)
            .motion(BodyDef::default().mass(50.0))
            .joint(held.clone())]));
        let id = lab.joint_id("load");
        let events: Vec<_> = lab
            .run(2.0)
            .events(EventKind::Break)
            .iter()
            .map(|it| (it.object, it.other, it.detail.clone()))
            .collect();
        assert_eq!(
            events,
            Vec::from_iter(breaks.then_some((Some(lab.id("load")), None, Detail::Joint(id)))),
            "{held:?}"
        );
        assert_eq!((lab.sim.world().has_joint(id), lab.position("load").y < -10.0), (!breaks, breaks));
    }
}

#[test]
fn an_impossible_set_of_joints_stays_finite_and_calm() {
    let mut scene = SceneDef::default();
    let pin = |at: Vec3| joint(JointKind::Ball).to_anchor(at);
    scene.add(
        body("a", CUBE, Vec3::ZERO)
            .joint(pin(Vec3::X * 5.0))
            .joint(pin(Vec3::X * -5.0))
            .joint(joint(JointKind::Hinge).to("b").anchor(Vec3::Y)),
    );
    scene.add(
        body("b", CUBE, Vec3::Y * 2.0)
            .joint(joint(JointKind::Fixed))
            .joint(joint(JointKind::Distance).to("a").to_anchor(Vec3::ZERO).limits([9.0, 9.0])),
    );
    let mut lab = Lab::new(scene);
    lab.run(5.0).run_until(5.0, |lab| {
        for name in ["a", "b"] {
            let Velocity { linear, spin } = lab.velocity(name);
            assert!(
                lab.position(name).length() < 10.0 && linear.length() + spin.length() < 1.0,
                "{name}: {linear}, {spin}"
            );
        }
        false
    });
}

fn vector(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

/// Two turned bodies of any shapes in free space, with a joint at any point between them.
fn pair(kind: JointKind) -> impl Strategy<Value = SceneDef> {
    let one = || (0..SHAPES, vector(0.3), vector(3.0), 1.0..30.0_f32);
    ([one(), one()], vector(0.6), vector(1.0)).prop_map(move |(both, anchor, axis)| {
        let mut scene = weightless();
        for ((number, size, turn, mass), (name, x)) in both.into_iter().zip([("a", 0.0), ("b", 1.0)]) {
            let shape = shape(&mut scene, number, size + 0.6);
            scene.add(
                body(name, shape, Vec3::X * x)
                    .rotation(rotation(turn.x, turn.y, turn.z))
                    .motion(wakeful().mass(mass)),
            );
        }
        let held = joint(kind).to("b").anchor(anchor).axis(axis.normalize_or(Vec3::Y));
        let held = if kind == JointKind::Distance { held.to_anchor(Vec3::X * 0.2) } else { held };
        scene.objects[0].joints.push(if kind == JointKind::Slider { held.limits([-0.5, 0.5]) } else { held });
        scene
    })
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn a_jointed_pair_starts_still_keeps_its_momentum_and_gains_no_energy(
        (kind, scene) in prop::sample::select(&KINDS[..]).prop_flat_map(|kind| (Just(kind), pair(kind))),
        blow in vector(3.0), point in vector(0.3),
    ) {
        let mut lab = Lab::new(scene);
        let (start, id) = (lab.pose("b").relative_to(&lab.pose("a")), lab.id("a"));
        prop_assert!(lab.run(0.2).position("a").length() < 1e-4 && lab.totals().2 < 1e-6, "{:?}", lab.velocity("a"));
        lab.edit(|world| world.apply_impulse_at(id, blow + Vec3::Y * 4.0, point));
        let (momentum, angular, mut least) = lab.totals();
        let allowed = 0.002 * least;
        for _ in 0..180 {
            let (now, _, energy) = lab.step().totals();
            prop_assert!(now.distance(momentum) < 1e-3 * momentum.length(), "{momentum} became {now}");
            prop_assert!(energy < least + allowed, "{least} J became {energy}");
            least = math::min(least, energy);
        }
        prop_assert!(lab.totals().1.distance(angular) < 0.05 * (angular.length() + momentum.length()), "{angular} became {}", lab.totals().1);
        let now = lab.pose("b").relative_to(&lab.pose("a"));
        prop_assert!(kind != JointKind::Fixed || now.position.distance(start.position) < 0.005 && now.rotation.abs_diff_eq(start.rotation, 0.005));
    }
}
