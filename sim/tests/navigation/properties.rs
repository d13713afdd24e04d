//! What holds in any level.

use proptest::prelude::*;
use tickwork_sim::math::{Vec3, rotation, vec3};
use tickwork_sim::scene::{AreaDef, BodyDef, CharacterDef, ObjectDef, RouteDef};
use tickwork_sim::{Character, EventKind, InputFrame, Rng, Rules, Shape, Transform, World};

use crate::support;
use crate::yard::*;

/// A floor that is strewn with kerbs, walls, slabs at any tilt and height, posts and boulders.
fn rubble(rng: &mut Rng) -> Yard {
    let origin = rng.direction() * rng.range(0.0..90.0);
    let setting = Setting {
        origin,
        degrees: rng.range(0.0..360.0),
        meshes: rng.chance(0.5),
        rate: [30, 60, 120][rng.below(3) as usize],
    };
    (0..14).fold(Yard::new(setting, 6.0, 6.0), |yard, _| {
        let (at, yaw) = (vec3(rng.range(-6.0..6.0), 0.0, rng.range(-6.0..6.0)), rng.range(0.0..6.3));
        let (wide, deep) = (rng.range(0.1..4.0), rng.range(0.1..3.0));
        let level = Transform::at(at).rotation(rotation(0.0, yaw, 0.0));
        match rng.below(6) {
            0 => yard.solid(level, vec3(wide, rng.range(0.1..1.6), deep)),
            1 => yard.solid(level, vec3(wide, 5.0, 0.1)),
            2 => yard.solid(
                Transform { position: at.with_y(rng.range(0.0..2.6)), ..level },
                vec3(wide, 0.2, deep),
            ),
            3 => yard.with(
                ObjectDef::default().at(at).shape(Shape::Cylinder { radius: deep * 0.2, height: wide }),
            ),
            4 => yard.with(
                ObjectDef::default().at(at.with_y(-deep * 0.3)).shape(Shape::Sphere { radius: deep * 0.6 }),
            ),
            _ => yard.solid(
                level.rotation(rotation(rng.range(-1.0..1.0), yaw, rng.range(-0.3..0.3))),
                vec3(wide, 0.2, 2.0 * deep),
            ),
        }
    })
}

fn walk_over_rubble(seed: u64) {
    let rng = &mut Rng::new(seed);
    let mut run = rubble(rng).with(ObjectDef::named("hero").motion(CharacterDef::default())).start();
    let (hero, content) = (run.id("hero"), run.sim.content().clone());
    let navigator = content.navigator().unwrap();
    let corners: Vec<Vec3> = navigator.polygons().flatten().collect();
    for _ in 0..8 {
        let from = *rng.pick(&corners).unwrap();
        let to = navigator.random_point(from, f32::INFINITY, rng.bits()).unwrap();
        let path = navigator.path(from, to).unwrap();
        assert!(path.points.windows(2).all(|it| navigator.is_clear(it[0], it[1])), "from {from}: {path:?}");
        run.sim.edit(|world| world.teleport(hero, from).and(world.go_to(hero, to))).unwrap();
        run.until_arrived(run.count(EventKind::Arrive) + 1, path.length / 2.5 * 1.5 + 8.0, |_| {});
        let miss = support::position(&run.sim, "hero") - to;
        assert!(miss.with_y(0.0).length() < 0.1 && miss.y.abs() < 0.6, "{miss} from {to}");
    }
}

proptest! {
    #![proptest_config(support::cases(24))]

    #[test]
    fn where_the_mesh_gives_a_path_the_character_gets_there(seed: u64) {
        walk_over_rubble(seed);
    }
}

#[test]
fn a_path_that_starts_on_the_rim_of_a_step_starts_up_there() {
    walk_over_rubble(6_237_263_169_779_075_086);
}

/// Sends someone somewhere on one tick in ten, and works a door by the first player's stick.
fn meddle(world: &mut World) -> tickwork_sim::Result {
    let open = world.input(tickwork_sim::PlayerId(0)).movement[0] > 0;
    world.set_area_open("door", open)?;
    let all = world.objects_with::<Character>();
    let (who, whom) =
        (*world.rng().pick(all.as_slice()).unwrap(), *world.rng().pick(all.as_slice()).unwrap());
    let (seed, from) = (world.rng().bits(), world.transform(who)?.position);
    match (world.rng().below(30), world.navigator()?.random_point(from, 8.0, seed)) {
        (0, Some(point)) => world.go_to(who, point),
        (1, _) => world.go_to(who, whom),
        (2, Some(point)) => world.patrol(who, [from, point]),
        _ => Ok(()),
    }
}

proptest! {
    #![proptest_config(support::cases(3))]

    #[test]
    fn a_crowd_is_the_same_across_rollbacks_reloads_and_threads(seed: u64) {
        let rng = &mut Rng::new(seed);
        let mut yard = rubble(rng);
        let door = AreaDef::new(yard.setting.origin, vec3(6.0, 2.0, 0.5)).name("door");
        yard = yard.navigation(|it| it.area(door).search_budget(60));
        for n in 0..16 {
            let at = ObjectDef::default().at(vec3(rng.range(-5.0..5.0), 3.0, rng.range(-5.0..5.0)));
            let route = RouteDef::go_to(yard.setting.at(rng.range(-5.0..5.0), 0.0, rng.range(-5.0..5.0)));
            yard = yard.with(match n % 4 {
                0 => at.shape(Shape::Box { size: Vec3::splat(0.6) }).motion(BodyDef::default()),
                1 => at.motion(CharacterDef::default()),
                _ => at.motion(CharacterDef::default().route(route)),
            });
        }
        let input = |tick: u64| InputFrame::solo(tickwork_sim::PlayerInput::idle().moving((tick / 50 % 2) as f32, 0.0));
        support::assert_deterministic(&yard.bake(), &|rules: &mut Rules| rules.before_physics(meddle), 240, input);
    }
}
