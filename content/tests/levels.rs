//! Bots wander real levels. What they may not do is checked with geometry of this file's own.

use std::collections::HashMap;
use std::path::Path;

use tickwork_content::{Found, Resources, Scene};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, MeshDef, ObjectDef};
use tickwork_sim::{Body, Character, InputFrame, Intent, Object, Plain, Rng, Sim};

const BOTS: usize = 200;
const TICKS: u32 = 5 * 60 * 60;
const RADIUS: f32 = 0.3;
const HEIGHT: f32 = 1.8;

type Triangle = [Vec3; 3];

/// The level's triangles, by the metre cubes that they are within a metre of, each with its box.
struct Level {
    triangles: Vec<Triangle>,
    cells: HashMap<[i32; 3], Vec<(Triangle, [Vec3; 2])>>,
}

impl Level {
    fn new(mesh: &MeshDef) -> Self {
        let triangles: Vec<_> =
            mesh.triangles.iter().map(|corners| corners.map(|at| mesh.points[at as usize])).collect();
        let mut cells = HashMap::<_, Vec<_>>::new();
        for &triangle @ [a, b, c] in &triangles {
            let reach = vec3(0.6, 1.2, 0.6);
            let bounds = [a.min(b).min(c), a.max(b).max(c)];
            let (low, high) =
                ((bounds[0] - reach).floor().as_ivec3(), (bounds[1] + reach).floor().as_ivec3());
            for x in low.x..=high.x {
                for y in low.y..=high.y {
                    (low.z..=high.z)
                        .for_each(|z| cells.entry([x, y, z]).or_default().push((triangle, bounds)));
                }
            }
        }
        Self { triangles, cells }
    }

    /// Those triangles that the capsule at `feet` can touch whose boxes meet the one from `low` to `high`.
    fn near(&self, feet: Vec3, low: Vec3, high: Vec3) -> Vec<Triangle> {
        let cell = self.cells.get(&(feet + Vec3::Y * HEIGHT / 2.0).floor().as_ivec3().to_array());
        let meets = |[min, max]: &[Vec3; 2]| {
            max.y >= low.y
                && min.y <= high.y
                && max.x >= low.x
                && min.x <= high.x
                && max.z >= low.z
                && min.z <= high.z
        };
        cell.map_or(Vec::new(), |cell| cell.iter().filter(|it| meets(&it.1)).map(|it| it.0).collect())
    }

    /// How deep the capsule is in the level, judged by spheres along its axis.
    fn depth(&self, feet: Vec3) -> f32 {
        let near = self.near(feet, feet - vec3(RADIUS, 0.0, RADIUS), feet + vec3(RADIUS, HEIGHT, RADIUS));
        let centers = (0..=12).map(|n| feet + Vec3::Y * (RADIUS + (HEIGHT - 2.0 * RADIUS) * n as f32 / 12.0));
        let distances =
            centers.flat_map(|center| near.iter().map(move |&triangle| distance(center, triangle)));
        RADIUS - distances.fold(f32::MAX, f32::min)
    }

    /// Whether the capsule's middle, or the centre of either end, passes through a triangle on its way.
    fn is_crossed(&self, from: Vec3, to: Vec3) -> bool {
        let parts = (from.distance(to) / 0.25).ceil();
        (0..parts as u32).any(|part| {
            let (from, to) = (from.lerp(to, part as f32 / parts), from.lerp(to, (part + 1) as f32 / parts));
            let heights = [RADIUS, HEIGHT / 2.0, HEIGHT - RADIUS].map(|height| Vec3::Y * height);
            let near = self.near(from, from.min(to) + heights[0], from.max(to) + heights[2]);
            near.iter().any(|&triangle| heights.iter().any(|&up| crosses(from + up, to + up, triangle)))
        })
    }

    /// A place with room for a bot, just over a level face that looks up, chosen by area.
    fn free_place(&self, rng: &mut Rng) -> Vec3 {
        let mut places = std::iter::repeat_with(|| {
            let [a, b, c] = *rng.pick(&self.triangles)?;
            let normal = (b - a).cross(c - a);
            let feet = (a + b + c) / 3.0 + Vec3::Y * 0.1;
            (normal.y > 0.9 * normal.length() && rng.chance(normal.length()) && self.depth(feet) < 0.0)
                .then_some(feet)
        });
        places.find_map(|place| place).unwrap()
    }
}

fn holds(point: Vec3, [a, b, c]: Triangle) -> bool {
    let normal = (b - a).cross(c - a);
    [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0)
}

fn distance(point: Vec3, triangle @ [a, b, c]: Triangle) -> f32 {
    let to_edge = |(from, to): (Vec3, Vec3)| {
        let along = (point - from).dot(to - from) / from.distance_squared(to).max(1e-12);
        point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
    };
    match (b - a).cross(c - a).try_normalize() {
        Some(normal) if holds(point, triangle) => normal.dot(point - a).abs(),
        _ => [(a, b), (b, c), (c, a)].map(to_edge).into_iter().fold(f32::MAX, f32::min),
    }
}

fn crosses(from: Vec3, to: Vec3, triangle @ [a, b, c]: Triangle) -> bool {
    let normal = (b - a).cross(c - a);
    let (before, after) = (normal.dot(from - a), normal.dot(to - a));
    before * after < 0.0 && holds(from.lerp(to, before / (before - after)), triangle)
}

fn populate(file: &str) -> (Sim, Level) {
    let mut resources = Resources::new();
    resources.add(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/models/levels")).unwrap();
    let text = format!("format = 1\n[[object]]\nshape = {{ mesh = {file:?} }}");
    let mut level = None;
    let scene = Scene::load_with(&Found::in_memory("level.toml", text.into_bytes()), &resources, |scene| {
        let (level, mut rng) = (level.insert(Level::new(&scene.meshes[0])), Rng::new(1));
        for _ in 0..BOTS {
            scene.add(ObjectDef::default().at(level.free_place(&mut rng)).motion(CharacterDef::wanderer()));
        }
    });
    (Sim::new(scene.unwrap().content().clone(), &Plain).unwrap(), level.unwrap())
}

/// Every fourth bot also runs and jumps. One that falls off the level is put back.
fn wander(file: &str) {
    let (mut sim, level) = populate(file);
    let bots: Vec<_> = sim.world().objects_with::<Character>().collect();
    let feet = |sim: &Sim, bot| sim.world().transform(bot).unwrap().position;
    let mut places: Vec<_> = bots.iter().map(|&bot| feet(&sim, bot)).collect();
    let (mut rng, mut last_free) = (Rng::new(2), vec![(0, Vec3::ZERO); BOTS]);
    let (mut deepest, mut walked, mut fallen) = (0.0_f32, 0.0, 0);
    for tick in 0..TICKS {
        let hurry = |world: &mut tickwork_sim::World| {
            bots.iter().step_by(4).try_for_each(|&bot| {
                let character = world.get_mut::<Character>(bot)?;
                let intent =
                    Intent::default().movement(tickwork_sim::math::Vec2::Y).run(true).jump(rng.chance(0.01));
                character.drive(if rng.chance(0.01) { intent.yaw(rng.range(0.0..6.3)) } else { intent });
                Ok(())
            })
        };
        sim.edit(hurry).unwrap();
        sim.step(&InputFrame::default()).unwrap();
        for (number, &bot) in bots.iter().enumerate() {
            let (from, to) = (places[number], feet(&sim, bot));
            assert!(
                !level.is_crossed(from, to),
                "tick {tick}: {bot} went through a triangle from {from} to {to}"
            );
            if (tick as usize + number).is_multiple_of(20) {
                deepest = deepest.max(level.depth(to));
                assert!(deepest < 1e-3, "tick {tick}: {bot} is {deepest} m deep at {to}");
            }
            if to.distance(last_free[number].1) > 0.05 {
                last_free[number] = (tick, to);
            }
            assert!(
                tick - last_free[number].0 < 60 * 60,
                "tick {tick}: {bot} has been stuck for a minute at {to}"
            );
            (places[number], walked) = (to, walked + f64::from((to - from).with_y(0.0).length()));
            if !sim.world().get::<Object>(bot).unwrap().enabled {
                (places[number], fallen) = (level.free_place(&mut rng), fallen + 1);
                let back = |world: &mut tickwork_sim::World| {
                    world.get_mut::<Object>(bot)?.enabled = true;
                    world.teleport(bot, places[number])
                };
                sim.edit(back).unwrap();
            }
        }
    }
    let speed = walked / BOTS as f64 / 300.0;
    println!("{file}: {speed:.2} m/s on average, at most {deepest:.6} m deep, {fallen} falls off the edge");
    assert!(speed > 1.5);
}

#[test]
#[ignore = "needs ../shared/models"]
fn bots_wander_the_dungeon() {
    wander("dungeon.obj");
}

#[test]
#[ignore = "needs ../shared/models"]
fn bots_wander_the_navigation_test() {
    wander("nav_test.obj");
}

#[test]
#[ignore = "needs ../shared/models"]
fn bots_wander_a_deathmatch_map() {
    wander("zdm2.glb");
}

fn among_levels(text: &str) -> Scene {
    let mut resources = Resources::new();
    for folder in ["../../shared/models/levels", "tests/scene/cases"] {
        resources.add(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    }
    Scene::load_with(&Found::in_memory("level.toml", text.as_bytes().to_vec()), &resources, |_| {}).unwrap()
}

#[test]
#[ignore = "needs ../shared/models"]
fn a_thin_thing_that_whirls_along_a_slope_stays_on_it() {
    let text = r#"
        format = 1
        [[object]]
        shape = { mesh = "nav_test.obj" }
        [[object]]
        name = "sliver"
        position = [43.340023, 1.5504066, -40.891136]
        rotation = [162.84026, 171.29202, 27.557552]
        shape = { ellipsoid = [0.027301004, 0.01, 0.102072895] }
        surface = { friction = 1.3651503 }
        [object.body]
        mass = 93.65193
        velocity = [9.693541, -17.098167, 2.8954906]
        spin = [-0.621345, -15.020707, -4.773084]
        rolling_resistance = 0.1
    "#;
    let scene = among_levels(text);
    let (level, mut sim) = (Level::new(&scene.content().scene().meshes[0]), scene.start(&Plain).unwrap());
    let place = |sim: &Sim| sim.world().transform(sim.world().find("sliver").unwrap()).unwrap().position;
    for tick in 0..300 {
        let from = place(&sim);
        sim.step(&InputFrame::default()).unwrap();
        let to = place(&sim);
        assert!(!level.triangles.iter().any(|&it| crosses(from, to, it)), "it went through on tick {tick}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn a_slider_that_a_landing_whips_round_stays_on_its_axis() {
    let text = r#"
        format = 1
        [[object]]
        name = "level"
        shape = { mesh = "zdm2.glb" }
        [[object]]
        name = "block"
        position = [-1.5564189, 7.1785645, -10.181525]
        rotation = [140.28088, 347.74838, 179.96964]
        shape = { parts = [
          { box = [0.048215456, 0.04662863, 0.08859949], position = [0.025981465, 0.007994269, -0.022408849], rotation = [8.279121, 68.62329, 333.6309] },
          { box = [0.048215456, 0.04662863, 0.08859949], position = [0.014110896, 0.013505145, -0.025181668], rotation = [243.50441, 316.0282, 305.12265] },
          { box = [0.048215456, 0.04662863, 0.08859949], position = [-0.03674857, 0.04636509, -0.036780257], rotation = [288.8364, 86.69732, 175.07652] },
          { box = [0.048215456, 0.04662863, 0.08859949], position = [0.033893038, 0.017950892, 0.011144024], rotation = [118.8333, 105.3585, 37.614098] },
        ] }
        surface = { friction = 0.65379655, restitution = 0.0 }
        body = { mass = 7.0365076, velocity = [-0.6339642, -0.41604534, -0.15892318], rolling_resistance = 0.02 }
        [[object]]
        name = "pin"
        position = [-1.535888, 6.9969225, -10.532371]
        rotation = [176.59671, 167.0598, 262.92233]
        shape = { capsule = { radius = 0.011937331, height = 0.0791219 } }
        surface = { friction = 0.6860906, restitution = 0.0 }
        body = { mass = 32.564747, velocity = [-0.6339642, -0.41604534, -0.15892318], rolling_resistance = 0.1 }
        joints = [{ kind = "slider", friction = 2.1530306, limits = [-0.2675939, 0.17661837], anchor = [0.10378476, -0.016617095, 0.16756925], axis = [-0.2283791, 0.92368174, 0.30766055], to = "block" }]
    "#;
    let mut sim = among_levels(text).start(&Plain).unwrap();
    for _ in 0..120 {
        sim.step(&InputFrame::default()).unwrap();
        let joint = sim.world().joint(sim.world().joints()[0]).unwrap();
        let across = joint.anchors[0].distance_squared(joint.anchors[1]) - joint.travel * joint.travel;
        assert!(across < 0.02 * 0.02, "{joint:?}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn beads_on_long_arms_stay_together_when_a_landing_whips_them_to_their_limits() {
    let text = r#"
        format = 1
        [[object]]
        name = "level"
        shape = { mesh = "nav_test.obj" }
        [[object]]
        name = "bead"
        position = [1.0341791, 0.61522675, 6.2327585]
        rotation = [235.24596, 105.09917, 194.95862]
        shape = { sphere = 0.06157831 }
        surface = { friction = 0.8085406, restitution = 0.0 }
        body = { mass = 1.3691349, velocity = [0.5787957, 0.181465, -0.10083282], rolling_resistance = 0.1 }
        [[object]]
        position = [1.2386248, 1.2996979, 5.8368583]
        rotation = [12.10408, 291.03552, 338.2967]
        shape = { sphere = 0.016918397 }
        body = { mass = 5.487594, velocity = [0.5787957, 0.181465, -0.10083282], rolling_resistance = 0.02 }
        joints = [{ kind = "ball", friction = 3.2229254, swing = 37.108494, twist = [-86.62427, 50.069134], anchor = [0.24840671, -0.22371994, 0.23452601], axis = [-0.66657734, 0.6728442, 0.3208666], to = "bead" }]
    "#;
    let mut sim = among_levels(text).start(&Plain).unwrap();
    for _ in 0..120 {
        sim.step(&InputFrame::default()).unwrap();
        let joint = sim.world().joint(sim.world().joints()[0]).unwrap();
        assert!(joint.anchors[0].distance(joint.anchors[1]) < 0.02, "{joint:?}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn a_hinge_counts_no_turn_that_its_bodies_were_stopped_short_of() {
    let mut sim = among_levels(include_str!("scene/cases/flail.toml")).start(&Plain).unwrap();
    for _ in 0..100 {
        sim.step(&InputFrame::default()).unwrap();
        let joint = sim.world().joint(sim.world().joints()[0]).unwrap();
        assert!(joint.angle.abs() < 2.97, "{joint:?}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn what_falls_on_after_a_glancing_blow_meets_no_face_that_it_passes() {
    let text = r#"
        format = 1
        world.tick_rate = 30
        [[object]]
        shape = { mesh = "zdm2.glb" }
        [[object]]
        name = "lump"
        position = [-4.5961537, 12.946733, 19.143053]
        rotation = [287.3985, 45.327015, 274.43808]
        shape = { parts = [
          { sphere = 0.15162797, position = [0.18023834, 0.18277153, -0.13829724], rotation = [208.32419, 193.5193, 49.140324] },
          { box = [0.30325595, 0.42905724, 0.5344605], position = [0.0068537537, 0.12029337, -0.106977455], rotation = [272.515, 239.53865, 58.051693] },
          { box = [0.30325595, 0.42905724, 0.5344605], position = [-0.007298507, 0.2212909, -0.024226742], rotation = [139.91077, 284.29138, 141.59703] },
        ] }
        surface = { friction = 0.16731997, restitution = 0.0 }
        body = { mass = 9.695019, velocity = [15.937636, -25.965984, 5.3637147], spin = [-11.857569, 137.94182, -122.46072], rolling_resistance = 0.1 }
    "#;
    let mut sim = among_levels(text).start(&Plain).unwrap();
    let lump = sim.world().find("lump").unwrap();
    let [.., struck, next] = [(); 4].map(|()| {
        sim.step(&InputFrame::default()).unwrap();
        sim.world().velocity(lump).unwrap().linear
    });
    assert!(struck.x < 15.0 && (next - struck).with_y(0.0).length() < 1e-3, "{struck}, and then {next}");
}

#[test]
#[ignore = "needs ../shared/models"]
fn the_tip_of_a_thin_part_stays_out_of_the_floor_that_the_others_are_on() {
    let text = r#"
        format = 1
        world.tick_rate = 120
        [[object]]
        name = "level"
        shape = { mesh = "nav_test.obj" }
        [[object]]
        name = "jack"
        position = [47.695892, -0.8800029, 17.823507]
        rotation = [332.9605, 233.75124, 85.49867]
        shape = { parts = [
          { box = [0.043768257, 0.08497897, 0.33898738], position = [-0.065398194, 0.13793395, 0.090909675], rotation = [164.11125, 55.51503, 339.54904] },
          { ellipsoid = [0.021884128, 0.042489484, 0.16949369], position = [0.10760558, -0.06223284, -0.07988643], rotation = [242.30997, 164.06696, 90.47009] },
          { ellipsoid = [0.021884128, 0.042489484, 0.16949369], position = [-0.008972882, -0.1229703, 0.05415527], rotation = [29.776983, 18.668882, 342.03818] },
          { capsule = { radius = 0.019695716, height = 0.08497897 }, position = [0.10057635, 0.047665503, -0.13221054], rotation = [210.54169, 309.12057, 110.45126] },
        ] }
        surface = { friction = 0.8143035, restitution = 0.0 }
        body = { mass = 35.34346, rolling_resistance = 0.1 }
    "#;
    let scene = among_levels(text);
    let (level, mut sim) = (Level::new(&scene.content().scene().meshes[0]), scene.start(&Plain).unwrap());
    let part = scene.content().scene().compounds[0].parts[1];
    for tick in 0..120 {
        sim.step(&InputFrame::default()).unwrap();
        let pose = part.placed(&sim.world().transform(sim.world().find("jack").unwrap()).unwrap());
        let [from, to] = [-0.161, 0.161].map(|z| pose.to_world(Vec3::Z * z));
        assert!(!level.triangles.iter().any(|&it| crosses(from, to, it)), "it is 8 mm deep on tick {tick}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn a_box_that_rocks_on_a_ridge_under_its_corner_comes_to_rest() {
    let text = r#"
        format = 1
        [[object]]
        name = "level"
        shape = { mesh = "zdm2.glb" }
        [[object]]
        name = "box"
        position = [-12.045581, -3.5404215, 7.7923183]
        rotation = [88.1881, 157.0085, -131.7256]
        shape = { box = [0.6044267, 0.43796283, 0.9318758] }
        surface = { friction = 1.4649894, restitution = 0.7826072 }
        body = { mass = 7.7762604, rolling_resistance = 0.1 }
    "#;
    let mut sim = among_levels(text).start(&Plain).unwrap();
    (0..20 * 60).for_each(|_| sim.step(&InputFrame::default()).unwrap());
    assert!(sim.world().get::<Body>(sim.world().find("box").unwrap()).unwrap().is_asleep());
}

#[test]
#[ignore = "needs ../shared/models"]
fn a_chain_that_whirls_after_a_long_fall_keeps_to_its_cone() {
    let text = r#"
        format = 1
        world.tick_rate = 30
        [[object]]
        name = "level"
        shape = { mesh = "zdm2.glb" }
        [[object]]
        name = "link 0"
        position = [-1.991395, 11.791856, 18.915749]
        rotation = [193.7083, 308.13962, 119.68429]
        shape = { sphere = 0.027571985 }
        surface = { friction = 0.8621812, restitution = 0.47176108 }
        body = { mass = 13.854769, velocity = [-0.9257916, -1.670656, -0.12794647], rolling_resistance = 0.1 }
        [[object]]
        name = "link 1"
        position = [-2.2378216, 11.980393, 18.676384]
        rotation = [193.7083, 308.13962, 119.68429]
        shape = { hull = "wrench.obj" }
        surface = { friction = 0.8874786, restitution = 0.0 }
        body = { mass = 2.7010562, velocity = [-0.9257916, -1.670656, -0.12794647], rolling_resistance = 0.1 }
        joints = [{ kind = "hinge", friction = 2.8189166, anchor = [-1.4901161e-8, -0.19593892, 7.450581e-9], axis = [-0.051813453, -0.9079875, 0.41578135], to = "link 0" }]
        [[object]]
        name = "link 2"
        position = [-2.4842482, 12.168931, 18.43702]
        rotation = [193.7083, 308.13962, 119.68429]
        shape = { capsule = { radius = 0.020238927, height = 0.37228402 } }
        surface = { friction = 1.3596652, restitution = 0.54626423 }
        body = { mass = 6.2439823, velocity = [-0.9257916, -1.670656, -0.12794647], rolling_resistance = 0.1 }
        joints = [{ kind = "ball", friction = 7.149538, swing = 69.08841, twist = [-89.39787, 89.064476], anchor = [-1.4901161e-8, -0.19593892, 7.450581e-9], axis = [-0.5788007, 0.33179307, -0.7449182], to = "link 1" }]
    "#;
    let mut sim = among_levels(text).start(&Plain).unwrap();
    for tick in 0..150 {
        sim.step(&InputFrame::default()).unwrap();
        for joint in sim.world().joints().iter().map(|&id| sim.world().joint(id).unwrap()) {
            assert!(joint.swing < joint.settings.swing.unwrap_or(0.0) + 0.1, "tick {tick}: {joint:?}");
        }
    }
}
