//! What must hold for any shapes, poses and masses.

use proptest::prelude::*;

use crate::lab::*;
use crate::support::cases;

#[derive(Clone, Debug)]
struct Thing {
    kind: usize,
    size: Vec3,
    scale: Vec3,
    rotation: Quat,
    spin: Vec3,
    mass: f32,
    surface: Surface,
}

impl Thing {
    fn add(&self, scene: &mut SceneDef, name: &str, at: Vec3, velocity: Vec3) {
        let shape = shape(scene, self.kind, self.size);
        let def = BodyDef::default().mass(self.mass).velocity(velocity).spin(self.spin);
        scene.add(
            body(name, shape, at).rotation(self.rotation).scale(self.scale).surface(self.surface).motion(def),
        );
    }
}

fn vector(range: std::ops::Range<f32>) -> impl Strategy<Value = Vec3> {
    [range.clone(), range.clone(), range].prop_map(Vec3::from)
}

/// Something that fits in a ball of 1.6 m radius, and weighs from 1 to 100 kg.
fn thing() -> impl Strategy<Value = Thing> {
    let scale = prop_oneof![Just(Vec3::ONE), vector(0.6..1.4)];
    let mass = prop_oneof![Just(1.0_f32), Just(100.0), 1.0..100.0_f32];
    let restitution = prop_oneof![Just(0.0_f32), Just(1.0), 0.0..1.0_f32];
    (
        0..SHAPES,
        vector(0.2..1.3),
        scale,
        vector(-3.2..3.2),
        vector(-6.0..6.0),
        mass,
        0.0..1.5_f32,
        restitution,
    )
        .prop_map(|(kind, size, scale, turn, spin, mass, friction, restitution)| {
            let (rotation, surface) = (rotation(turn.x, turn.y, turn.z), surface(friction, restitution));
            Thing { kind, size, scale, rotation, spin, mass, surface }
        })
}

fn floor() -> impl Strategy<Value = Floor> {
    prop::sample::select(&[Floor::Slab, Floor::Sheet, Floor::Pavers][..])
}

/// A number of any size from 10^`low` to 10^`high`, and often one of those two.
fn magnitude(low: f32, high: f32) -> impl Strategy<Value = f32> {
    prop_oneof![Just(low), Just(high), low..high].prop_map(|power| math::powf(10.0, power))
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn a_collision_keeps_momentum_and_gains_no_energy(
        (a, b) in (thing(), thing()),
        aside in vector(-0.3..0.3),
        speed in magnitude(0.3, 2.0),
        rate in prop::sample::select(&[30, 60, 60, 144][..]),
    ) {
        let mut scene = weightless();
        scene.settings.tick_rate = rate;
        a.add(&mut scene, "a", Vec3::X * -3.3 + aside, Vec3::X * speed);
        b.add(&mut scene, "b", Vec3::ZERO, Vec3::ZERO);
        let mut lab = Lab::new(scene);
        let (momentum, _, energy) = lab.totals();
        for _ in 0..lab.sim.world().ticks(4.0 / speed + 0.3) {
            let now = lab.step().totals();
            prop_assert!(now.0.distance(momentum) < 1e-3 * momentum.length(), "{momentum} became {}", now.0);
            prop_assert!(now.2 < 1.01 * energy, "{energy} J became {}", now.2);
        }
    }

    #[test]
    fn a_thing_that_is_thrown_at_the_floor_gains_no_energy_and_stays_on_top(
        it in thing(), floor in floor(), velocity in vector(-3.0..3.0),
    ) {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        it.add(&mut scene, "it", Vec3::Y * 2.0, velocity * vec3(0.3, 3.0, 1.0));
        let mut lab = Lab::new(scene);
        let energy = lab.totals().2;
        for _ in 0..90 {
            prop_assert!(lab.step().totals().2 < 1.01 * energy, "{energy} J became {}", lab.totals().2);
            prop_assert!(lab.lowest("it") > -0.08 || lab.position("it").x.abs() > 8.0, "{} m deep", -lab.lowest("it"));
        }
    }

    #[test]
    fn friction_speeds_nothing_up(it in thing(), floor in floor(), kick in vector(-4.0..4.0)) {
        // Height counts in the energy, so tipping over does not pass for a gain.
        let mut scene = floor.scene(60, Transform::IDENTITY);
        Thing { spin: Vec3::ZERO, rotation: Quat::IDENTITY, surface: surface(it.surface.friction, 0.0), ..it }.add(&mut scene, "it", Vec3::Y, Vec3::ZERO);
        let mut lab = Lab::new(scene);
        let id = lab.id("it");
        let drop = lab.lowest("it");
        lab.edit(|world| {
            world.get_mut::<Transform>(id)?.position.y -= drop;
            *world.get_mut::<Velocity>(id)? = Velocity { linear: kick.with_y(0.0), spin: Vec3::Y * kick.y };
            Ok(())
        });
        let mut least = lab.totals().2;
        let allowed = 0.01 * least;
        for _ in 0..60 {
            let energy = lab.step().totals().2;
            prop_assert!(energy < least + allowed, "{least} J became {energy}");
            least = math::min(least, energy);
        }
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn one_thing_on_another_sinks_in_only_a_little(low in thing(), high in thing(), floor in floor()) {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let dull = |it: Thing| Thing { spin: Vec3::ZERO, surface: Surface::default(), ..it };
        dull(low).add(&mut scene, "low", Vec3::Y * 1.2, Vec3::ZERO);
        dull(high).add(&mut scene, "high", Vec3::Y * 3.6, Vec3::ZERO);
        let mut lab = Lab::new(scene);
        for (seconds, deepest) in [(2.5, 0.12), (0.5, 0.02)] {
            for _ in 0..lab.sim.world().ticks(seconds) {
                lab.step();
                for name in ["low", "high"].into_iter().filter(|name| lab.position(name).abs().max_element() < 8.0) {
                    prop_assert!(lab.lowest(name) > -deepest, "{name} is {} m deep at tick {}", -lab.lowest(name), lab.sim.tick());
                }
            }
        }
    }

    #[test]
    fn no_accepted_scene_drives_the_state_to_nan(
        things in prop::collection::vec(
            (thing(), [magnitude(-3.9, 4.0), magnitude(-3.9, 1.0), magnitude(-3.9, 4.0)], magnitude(-5.9, 11.9), magnitude(-3.0, 4.2), any::<[bool; 6]>()),
            2..6,
        ),
        gravity in magnitude(-3.0, 2.99),
        rate in prop::sample::select(&[1, 60, 1000][..]),
        floor in floor(),
    ) {
        let mut scene = floor.scene(rate, Transform::IDENTITY);
        scene.settings.gravity = Vec3::NEG_Y * gravity;
        for (at, (thing, scale, mass, speed, locks)) in things.into_iter().enumerate() {
            let (velocity, surface) = (thing.spin.cross(Vec3::X) * speed, surface(thing.surface.friction * 60.0, thing.surface.restitution));
            Thing { scale: Vec3::from(scale), mass, spin: thing.spin * speed, surface, ..thing }.add(&mut scene, &at.to_string(), Vec3::ZERO, velocity);
            if let (Motion::Body(def), true) = (&mut scene.objects.last_mut().unwrap().motion, at % 2 == 1) {
                def.lock_position = Axes { x: locks[0], y: locks[1], z: locks[2] };
                def.lock_rotation = Axes { x: locks[3], y: locks[4], z: locks[5] };
            }
        }
        let mut lab = Lab::new(scene);
        for _ in 0..12 {
            // Loading checks every number of the state.
            let dump = lab.step().sim.dump().unwrap();
            prop_assert_eq!(lab.sim.load(&dump), Ok(()));
        }
    }
}

#[test]
fn a_tumbling_plank_wobbles_and_keeps_its_energy_and_angular_momentum() {
    let mut scene = weightless();
    let plank = body("plank", Shape::Box { size: vec3(1.0, 0.2, 2.0) }, Vec3::ZERO);
    scene.add(plank.motion(BodyDef::default().spin(vec3(5.0, 0.1, 0.0))));
    let mut lab = Lab::new(scene);
    let (_, angular, energy) = lab.totals();
    // It spins about its middle axis, which is unstable, so it turns over.
    assert!(lab.run_until(5.0, |lab| lab.pose("plank").right().x < -0.9));
    let (_, angular_now, energy_now) = lab.run(10.0).totals();
    assert!(angular_now.distance(angular) < 0.02 * angular.length(), "{angular} became {angular_now}");
    assert!((energy_now / energy - 1.0).abs() < 0.01, "{energy} became {energy_now}");
}

#[test]
fn a_glancing_blow_keeps_angular_momentum() {
    let mut scene = weightless();
    scene.add(
        body("a", CUBE, vec3(-2.0, 0.6, 0.3)).motion(BodyDef::default().velocity(Vec3::X * 3.0).mass(2.0)),
    );
    scene.add(body("b", CUBE, Vec3::ZERO).rotation(rotation(0.2, 0.5, 0.1)));
    let mut lab = Lab::new(scene);
    let (before, after) = (lab.totals().1, lab.run(1.0).totals().1);
    assert!(
        lab.velocity("b").spin.length() > 0.5 && after.distance(before) < 0.02 * before.length(),
        "{before} became {after}"
    );
}
