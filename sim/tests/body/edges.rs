//! Edges, seams, stairs and near misses: a level behaves the same however it is built.

use proptest::prelude::*;

use crate::lab::*;
use crate::support::{self, cases};

/// Ways of building the same convex solid.
#[derive(Clone, Copy, Debug)]
enum Build {
    Hull,
    Mesh,
    /// A mesh whose triangles share no corner, by a hair.
    Soup,
    Kinematic,
}

const BUILDS: [Build; 4] = [Build::Hull, Build::Mesh, Build::Soup, Build::Kinematic];

fn add_solid(scene: &mut SceneDef, mut mesh: MeshDef, build: Build, frame: Transform) {
    if let Build::Soup = build {
        let nudged =
            |(at, corner): (usize, &u32)| mesh.points[*corner as usize] + Vec3::X * (3e-5 * (at % 5) as f32);
        let points = mesh.triangles.as_flattened().iter().enumerate().map(nudged).collect();
        mesh = MeshDef::new(
            points,
            (0..mesh.triangles.len() as u32).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect(),
        );
    }
    let id = scene.add_mesh(mesh);
    let shape = if let Build::Hull = build { Shape::Hull(id) } else { Shape::Mesh(id) };
    let solid = ObjectDef::default().transform(frame).shape(shape);
    scene.add(if let Build::Kinematic = build { solid.motion(KinematicDef::default()) } else { solid });
}

fn frame() -> impl Strategy<Value = Transform> {
    let away = (-80.0..80.0_f32, -3.0..3.0_f32);
    let away = away.prop_map(|(far, yaw)| {
        Transform::at(vec3(far, 0.3 * far, -far)).rotation(Quat::from_rotation_y(yaw))
    });
    prop_oneof![Just(Transform::IDENTITY), away]
}

fn rate() -> impl Strategy<Value = u32> {
    prop::sample::select(&[30, 60, 60, 144][..])
}

fn build() -> impl Strategy<Value = Build> {
    prop::sample::select(&BUILDS[..])
}

fn at_rate(mut scene: SceneDef, rate: u32) -> SceneDef {
    scene.settings.tick_rate = rate;
    scene
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn a_ball_rolls_off_an_edge_of_any_angle(
        build in build(), frame in frame(), rate in rate(), degrees in 20.0..150.0_f32, radius in 0.03..0.5_f32, speed in 0.8..6.0_f32,
    ) {
        // A table whose top is at y = 0, and falls away by that angle at x = 1.
        let (mut scene, mut table) = (at_rate(SceneDef::default(), rate), cuboid(vec3(1.0, 0.5, 1.0)));
        for point in &mut table.points {
            let (sin, cos) = math::sin_cos(degrees.to_radians());
            *point += if point.y > 0.0 { Vec3::Y * -0.5 } else { vec3(if point.x > 0.0 { cos } else { 0.0 }, 0.5 - sin, 0.0) };
        }
        add_solid(&mut scene, table, build, frame);
        let rolling = BodyDef::default().velocity(frame.right() * speed).spin(frame.rotation * Vec3::Z * (-speed / radius));
        scene.add(body("ball", Shape::Sphere { radius }, frame.to_world(vec3(0.5, radius, 0.1))).motion(rolling));
        let mut lab = Lab::new(scene);
        let fell = lab.run_until(3.0, |lab| {
            let velocity = lab.velocity("ball").linear;
            assert!(velocity.y < 0.02 && velocity.dot(frame.right()) > 0.8 * speed, "it goes at {velocity}");
            frame.to_local(lab.position("ball")).y < -1.0
        });
        prop_assert!(fell);
    }

    #[test]
    fn a_box_that_is_tossed_on_stairs_gains_no_energy(
        build in build(), frame in frame(), rate in rate(),
        size in [0.1..1.0_f32, 0.1..1.0, 0.1..1.0], turn in [-3.0..3.0_f32, -3.0..3.0, -3.0..3.0], speed in 0.0..8.0_f32,
    ) {
        let mut scene = at_rate(SceneDef::default(), rate);
        for step in 0..12 {
            let mut block = cuboid(vec3(3.0, 1.0, 0.15));
            block.points.iter_mut().for_each(|point| *point += vec3(0.0, -1.0 - 0.2 * step as f32, -0.3 * step as f32));
            add_solid(&mut scene, block, build, frame);
        }
        let tossed = BodyDef::default().velocity(frame.forward() * speed);
        let it = body("box", Shape::Box { size: size.into() }, frame.to_world(Vec3::Y)).rotation(rotation(turn[0], turn[1], turn[2]));
        scene.add(it.motion(tossed));
        let mut lab = Lab::new(scene);
        let mut least = lab.totals().2;
        lab.run_until(2.0, |lab| {
            let energy = lab.totals().2;
            assert!(energy < least + 0.2, "{least} J became {energy} at tick {}", lab.sim.tick());
            least = math::min(least, energy);
            false
        });
    }

    #[test]
    fn a_struck_ball_leaves_along_the_line_of_centres(
        frame in frame(), rate in rate(), radius in 0.025..0.5_f32, degrees in 0.0..75.0_f32, speed in 0.5..40.0_f32,
        start in 3.0..9.0_f32, restitution in prop_oneof![Just(0.0_f32), 0.5..1.0_f32],
    ) {
        let (mut scene, (sin, cos)) = (at_rate(weightless(), rate), math::sin_cos(degrees.to_radians()));
        let ball = |name, at| body(name, Shape::Sphere { radius }, frame.to_world(at)).surface(surface(0.0, restitution));
        let shot = BodyDef::default().velocity(frame.right() * speed);
        scene.add(ball("cue", vec3(-start, 0.0, -2.0 * sin) * radius).motion(shot)).add(ball("ball", Vec3::ZERO));
        let mut lab = Lab::new(scene);
        let left = lab.run(start * radius / speed + 0.1).velocity("ball").linear;
        let off = left.angle_between(frame.rotation * vec3(cos, 0.0, sin)).to_degrees();
        prop_assert!(left.length() > 0.4 * speed * cos && off < 2.0, "it left at {left}, {off}° off");
    }

    #[test]
    fn what_passes_a_post_or_a_lip_by_5_mm_keeps_its_velocity(
        build in build(), frame in frame(), rate in rate(), kind in 0..4_usize, round: bool,
        speed in 0.5..200.0_f32, gap in 0.005..0.03_f32, start in 0.5..3.0_f32, roll in -3.2..3.2_f32,
    ) {
        let (mut scene, frame) = (at_rate(weightless(), rate), frame.rotation(frame.rotation * Quat::from_rotation_x(roll)));
        if round {
            scene.add(ObjectDef::default().transform(frame).shape(Shape::Cylinder { radius: 0.06, height: 2.4 }));
        } else {
            add_solid(&mut scene, cuboid(vec3(0.06, 1.2, 0.06)), build, frame);
        }
        let (shape, half) = (shape(&mut scene, kind, Vec3::splat(0.22)), if kind == 2 { 0.077 } else { 0.11 });
        let it = body("it", shape, frame.to_world(vec3(-start, 0.0, 0.06 + half + gap))).rotation(frame.rotation);
        scene.add(it.motion(BodyDef::default().velocity(frame.right() * speed)));
        let mut lab = Lab::new(scene);
        prop_assert_eq!(lab.run((start + 1.0) / speed + 0.05).velocity("it").linear, frame.right() * speed);
        prop_assert!(lab.contacts().is_empty());
    }

    #[test]
    fn a_landing_on_a_seam_is_a_landing_on_a_slab(
        floor in prop::sample::select(&[Floor::Tiles, Floor::Pavers][..]), rate in rate(), kind in 0..2_usize,
        velocity in [-15.0..15.0_f32, -20.0..-1.0, -5.0..5.0], start in -1.0..1.0_f32,
    ) {
        let land = |floor: Floor| {
            let mut scene = floor.scene(rate, Transform::IDENTITY);
            let shape = shape(&mut scene, kind, Vec3::splat(0.6));
            let it = body("it", shape, vec3(start, 0.5, 0.0)).surface(surface(0.0, 0.0));
            scene.add(it.motion(BodyDef::default().velocity(velocity.into())));
            let mut lab = Lab::new(scene);
            (lab.run(0.3).position("it"), lab.velocity("it").linear)
        };
        let (seamed, whole) = (land(floor), land(Floor::Slab));
        prop_assert!(seamed.0.distance(whole.0) < 0.02 && seamed.1.distance(whole.1) < 0.1, "{seamed:?}, not {whole:?}");
    }
}

#[test]
fn no_corner_of_a_tumbling_plank_dips_into_the_floor() {
    for (floor, number) in
        FLOORS.into_iter().flat_map(|floor| (0..12).map(move |number| (floor, number as f32)))
    {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let tumbling =
            BodyDef::default().spin(rotation(number, 2.0 * number, 0.0) * Vec3::X * (10.0 + 5.0 * number));
        scene.add(body("it", Shape::Box { size: vec3(2.0, 0.1, 0.3) }, Vec3::Y * 1.2).motion(tumbling));
        Lab::new(scene).run_until(2.0, |lab| {
            let is_over = lab.position("it").abs().max_element() < 8.0;
            assert!(
                !is_over || lab.lowest("it") > -0.01,
                "{number} is {} m deep in {floor:?}",
                -lab.lowest("it")
            );
            false
        });
    }
}

#[test]
fn small_bodies_stay_in_a_drum_that_turns_fast() {
    for (rate, spin) in [
        (60, vec3(0.0, 0.0, 10.0)),
        (60, vec3(7.0, 13.0, 4.0)),
        (30, vec3(12.0, 0.0, 3.0)),
        (144, Vec3::X * 40.0),
    ] {
        let mut scene = at_rate(SceneDef::default(), rate);
        let drum = Shape::Mesh(scene.add_mesh(cuboid(Vec3::ONE)));
        scene.add(ObjectDef::named("drum").shape(drum).motion(KinematicDef::default().spin(spin)));
        for number in 0..18 {
            let shape = shape(&mut scene, number, vec3(0.06, 0.1, 0.05));
            let at = vec3((number % 3) as f32, (number / 3 % 3) as f32, (number / 9) as f32) * 0.3 - 0.3;
            scene.add(body(&number.to_string(), shape, at).surface(surface(0.5, 0.4 * (number % 2) as f32)));
        }
        Lab::new(scene).run_until(6.0, |lab| {
            for number in 0..18 {
                let at = lab.pose("drum").to_local(lab.position(&number.to_string()));
                assert!(at.abs().max_element() < 1.0, "{number} is at {at}, at {spin} rad/s and {rate} Hz");
            }
            false
        });
    }
}

#[test]
fn a_body_that_is_struck_within_a_tick_passes_through_no_other() {
    for (gap, sleep) in [0.3, 1.0, 2.0].into_iter().flat_map(|gap| [(gap, true), (gap, false)]) {
        let mut scene = weightless();
        let ball =
            |name, x: f32| body(name, Shape::Sphere { radius: 0.1 }, Vec3::X * x).surface(surface(0.0, 1.0));
        scene
            .add(ball("cue", -200.3).motion(BodyDef::default().velocity(Vec3::X * 200.0)))
            .add(ball("struck", 0.0));
        let plate = body("plate", Shape::Box { size: vec3(0.04, 2.0, 2.0) }, Vec3::X * gap);
        scene.add(plate.motion(BodyDef::default().mass(50.0).sleep(sleep)));
        let mut lab = Lab::new(scene);
        lab.run_until(1.2, |lab| {
            let [cue, struck, plate] = ["cue", "struck", "plate"].map(|name| lab.position(name).x);
            assert!(cue < struck && struck < plate, "{cue}, {struck} and {plate}, from a gap of {gap}");
            false
        });
        assert!(lab.velocity("plate").linear.x > 1.0, "{:?}", lab.velocity("plate"));
    }
}

#[test]
fn hundreds_of_bodies_that_start_at_one_point_come_apart() {
    for shape in [Shape::Sphere { radius: 0.2 }, Shape::Box { size: Vec3::splat(0.4) }] {
        let mut scene = flat();
        (0..200).for_each(|number| _ = scene.add(body(&number.to_string(), shape, Vec3::Y)));
        let mut lab = Lab::new(scene);
        let are_apart = |lab: &Lab| {
            let places: Vec<Vec3> = (0..200).map(|number| lab.position(&number.to_string())).collect();
            let is_clear =
                |(at, place): (usize, &Vec3)| places[..at].iter().all(|other| other.distance(*place) > 0.35);
            places.iter().all(|place| place.y > 0.15) && places.iter().enumerate().all(is_clear)
        };
        assert!((0..10).any(|_| are_apart(lab.run(1.0))), "{shape:?}");
    }
}

#[test]
fn a_falling_crate_that_overlaps_a_ledge_by_a_hair_strikes_it_as_a_box_and_as_a_mesh() {
    for is_mesh in [false, true] {
        let mut scene = SceneDef::default();
        let mesh = Shape::Mesh(scene.add_mesh(cuboid(Vec3::ONE)));
        scene.add(ObjectDef::default().shape(if is_mesh {
            mesh
        } else {
            Shape::Box { size: Vec3::splat(2.0) }
        }));
        scene.add(body("it", Shape::Box { size: Vec3::splat(0.4) }, vec3(1.197, 3.0, 0.0)));
        let spin = Lab::new(scene).run(0.7).velocity("it").spin;
        assert!(spin.z < -5.0, "{spin}, as a mesh: {is_mesh}");
    }
}

#[test]
fn a_rising_ball_passes_an_edge_whose_plane_it_reaches_just_as_a_tick_ends() {
    for step in 0..200 {
        let (mut scene, speed) = (SceneDef::default(), 6.0 + step as f32 * 0.004);
        scene.add(support::block(vec3(1.0, 1.0, 0.0), Vec3::splat(2.0)));
        let ball = body("it", Shape::Sphere { radius: 0.02 }, vec3(-0.04, -0.11, 0.0));
        scene.add(ball.motion(BodyDef::default().velocity(Vec3::Y * speed)).surface(surface(0.5, 0.7)));
        let velocity = Lab::new(scene).run(0.1).velocity("it").linear;
        assert!(velocity.x == 0.0, "{velocity} from {speed}");
    }
}
