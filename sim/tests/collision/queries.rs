use std::f32::consts::{FRAC_PI_2, TAU};

use proptest::prelude::*;
use tickwork_sim::scene::{CharacterDef, MeshId};
use tickwork_sim::snapshot::DebugKind;
use tickwork_sim::{Cast, Filter, Layers, Object, ObjectId, Rng, Sight};

use super::*;
use crate::support::*;

fn names(sim: &Sim, ids: impl IntoIterator<Item = ObjectId>) -> Vec<String> {
    let mut names: Vec<String> = ids.into_iter().map(|id| sim.world().label(id)).collect();
    names.sort();
    names
}

proptest! {
    #![proptest_config(cases(48))]

    /// Each object alone in a sim of its own has no tree to be lost in.
    #[test]
    fn a_query_finds_what_it_finds_one_object_at_a_time(seed: u64) {
        let rng = &mut Rng::new(seed);
        let objects: Vec<ObjectDef> = (0..24).map(|at| {
            let object = ObjectDef::named(format!("{at:02}")).shape(SHAPES[at % 5]).transform(any_pose(rng, 4.0));
            if at % 2 == 0 { object } else { object.motion(moving(Vec3::ZERO)).scale(vec3(-1.0, 2.0, 1.5)) }
        }).collect();
        let (all, filter) = (start(scene(objects.clone())), Filter::default());
        let alone: Vec<Sim> = objects.into_iter().map(|object| start(scene([object]))).collect();
        for shape in SHAPES.into_iter().chain([Shape::Sphere { radius: 0.0 }]) {
            let pose = any_pose(rng, 5.0);
            let cast = Cast::shape(shape, pose, rng.direction() - pose.position, 9.0);
            let described = |sim: &Sim| -> Vec<_> {
                let hits = sim.world().cast_all(cast, &filter).into_iter();
                hits.map(|hit| (sim.world().label(hit.object), hit.distance, hit.point, hit.normal)).collect()
            };
            let mut found = described(&all);
            prop_assert!(found.is_sorted_by_key(|hit| hit.1));
            prop_assert_eq!(all.world().cast(cast, &filter), all.world().cast_all(cast, &filter).first().copied());
            found.sort_by(|a, b| a.0.cmp(&b.0));
            prop_assert_eq!(found, alone.iter().flat_map(described).collect::<Vec<_>>());

            let touched = |sim: &Sim| names(sim, sim.world().overlap(shape, pose, &filter));
            prop_assert!(all.world().overlap(shape, pose, &filter).is_sorted());
            prop_assert_eq!(touched(&all), alone.iter().flat_map(touched).collect::<Vec<_>>());
        }
    }
}

#[test]
fn every_shape_stops_half_its_height_over_a_box_or_a_mirrored_mesh() {
    let mut meshed = SceneDef::default();
    let mesh = meshed.add_mesh(sheet(6));
    meshed.add(ObjectDef::default().shape(Shape::Mesh(mesh)).scale(vec3(-90.0, 1.0, 70.0)));
    for (sim, is_mesh) in [(start(scene([floor()])), false), (start(meshed), true)] {
        for shape in SHAPES {
            let cast = Cast::shape(shape, vec3(60.0, 3.0, 0.0), Vec3::NEG_Y * 7.0, f32::INFINITY);
            let hit = sim.world().cast(cast, &Filter::default()).unwrap();
            assert!((hit.distance - 2.5).abs() < 1e-4 && hit.point.y.abs() < 1e-4, "{shape:?} {hit:?}");
            assert!(
                hit.normal.abs_diff_eq(Vec3::Y, 2e-3) && hit.triangle.is_some() == is_mesh,
                "{shape:?} {hit:?}"
            );
        }
    }
}

#[test]
fn a_filter_picks_by_layer_kind_ghost_and_family() {
    let sim = start(scene([
        ball("a", Vec3::X, 0.4).child(ball("hat", Vec3::X, 0.4)),
        ball("b", Vec3::X * 3.0, 0.4).layers(Layers::only(4)),
        ball("c", Vec3::X * 4.0, 0.4).ghost(true),
        ball("d", Vec3::X * 5.0, 0.4).kind("coin"),
        ball("off", Vec3::X * 6.0, 0.4).enabled(false),
    ]));
    let found = |filter: Filter| {
        let hits = sim.world().cast_all(Cast::ray(Vec3::ZERO, Vec3::X, 10.0), &filter);
        let around = sim.world().overlap(Shape::Sphere { radius: 10.0 }, Vec3::ZERO, &filter);
        let names_hit = names(&sim, hits.iter().map(|hit| hit.object));
        assert_eq!(names_hit, names(&sim, around));
        names_hit.join(" ")
    };
    assert_eq!(found(Filter::default()), "a a/hat b d");
    assert_eq!(found(Filter::default().layers(Layers::only(4))), "b");
    assert_eq!(found(Filter::default().kind("coin")), "d");
    assert_eq!(found(Filter::default().only_ghosts()), "c");
    assert_eq!(found(Filter::default().with_ghosts().excluding(id(&sim, "a"))), "b c d");
}

#[test]
fn a_query_sees_what_a_game_has_just_done() {
    let mut scene = scene([ball("statue", Vec3::X * 5.0, 1.0)]);
    scene.add_prefab("rock", ObjectDef::default().shape(Shape::Sphere { radius: 1.0 }));
    let edited = start(scene).edit(|world| {
        let distance = |world: &tickwork_sim::World| {
            world.cast(Cast::ray(Vec3::ZERO, Vec3::X, 16.0), &Filter::default()).map(|hit| hit.distance)
        };
        let (statue, rock) = (world.find("statue")?, world.spawn("rock", Vec3::X * 3.0)?);
        assert_eq!(
            (distance(world), world.overlap_point(Vec3::X * 3.5, &Filter::default()).next()),
            (Some(2.0), Some(rock))
        );
        world.get_mut::<Transform>(rock)?.position.x = 9.0;
        assert_eq!(distance(world), Some(4.0));
        world.get_mut::<Object>(statue)?.enabled = false;
        assert_eq!(distance(world), Some(8.0));
        world.despawn(rock)?;
        Ok(distance(world))
    });
    assert_eq!(edited, Ok(None));
}

#[test]
fn a_cast_can_leave_a_surface_but_not_an_inside() {
    let sim = start(scene([floor()]));
    let distance = |cast| sim.world().cast(cast, &Filter::default()).map(|hit| hit.distance);
    assert_eq!(distance(Cast::ray(Vec3::ZERO, vec3(1.0, 0.1, 0.0), 5.0)), None);
    assert_eq!(distance(Cast::ray(Vec3::ZERO, vec3(1.0, -0.1, 0.0), 5.0)), Some(0.0));
    assert_eq!(distance(Cast::ray(Vec3::NEG_Y * 0.1, Vec3::Y, 5.0)), Some(0.0));
    for shape in SHAPES {
        assert_eq!(distance(Cast::shape(shape, Vec3::Y * 0.5, Vec3::X, 5.0)), None, "{shape:?}");
    }
}

#[test]
fn nonsense_finds_nothing() {
    let sim = start(scene([floor(), ball("eye", Vec3::Y * 9.0, 0.1).motion(moving(Vec3::ZERO))]));
    let (world, filter, above) = (sim.world(), Filter::default(), Vec3::Y);
    for bad in [f32::NAN, f32::NEG_INFINITY, -1e30] {
        let casts = [
            Cast::ray(vec3(bad, 1.0, 0.0), Vec3::NEG_Y, 5.0),
            Cast::ray(above, vec3(bad, -1.0, 0.0), 5.0),
            Cast::ray(above, Vec3::NEG_Y, bad),
            Cast::ray(above, Vec3::ZERO, 5.0),
            Cast::sphere(above, bad, Vec3::NEG_Y, 5.0),
            Cast::shape(Shape::Box { size: Vec3::splat(bad) }, above, Vec3::NEG_Y, 5.0),
            Cast::shape(SHAPES[0], Transform::at(above).scale(Vec3::splat(bad)), Vec3::NEG_Y, 5.0),
            Cast::shape(Shape::Hull(MeshId(7)), above, Vec3::NEG_Y, 5.0),
        ];
        for cast in casts {
            assert_eq!(
                (world.cast(cast, &filter), world.cast_all(cast, &filter)),
                (None, vec![]),
                "{cast:?}"
            );
        }
        assert_eq!(world.overlap(Shape::Sphere { radius: bad }, above, &filter).len(), 0);
        assert_eq!(world.overlap_point(Vec3::splat(bad), &filter).len(), 0);
        assert!(!world.line_of_sight(above, Vec3::splat(bad), &filter));
        assert_eq!(world.seen_by(id(&sim, "eye"), Sight::new(bad, TAU), &filter).unwrap().len(), 0);
    }
    assert!(world.can_see(ObjectId::from_bits(999), id(&sim, "floor"), Sight::new(9.0, 1.0)).is_err());
}

#[test]
fn a_character_sees_what_is_near_ahead_and_not_hidden() {
    let person = |name: &str, x: f32, z: f32| {
        ObjectDef::named(name).kind("person").at(vec3(x, 0.0, z)).motion(CharacterDef::default())
    };
    let glass = Layers::only(1);
    let sim = start(scene([
        floor(),
        person("guard", 0.0, 0.0).child(ball("visor", vec3(0.0, 1.65, -0.5), 0.2)),
        person("ahead", 0.0, -5.0),
        person("far", 1.0, -25.0),
        person("behind", 0.0, 5.0),
        person("hidden", 4.0, -8.0),
        block(vec3(3.0, 1.5, -6.0), vec3(2.0, 3.0, 0.2)),
        person("peeking", -4.0, -8.0),
        block(vec3(-3.5, 0.7, -7.0), vec3(2.0, 1.4, 0.2)),
        person("shopping", -2.0, -12.0),
        block(vec3(-1.8, 1.5, -11.0), vec3(1.5, 3.0, 0.1)).layers(glass),
        ObjectDef::named("spot").at(vec3(1.0, 0.0, -4.0)),
    ]));
    let (world, guard, sight) = (sim.world(), id(&sim, "guard"), Sight::new(20.0, FRAC_PI_2));
    let seen = |sight| {
        names(&sim, world.seen_by(guard, sight, &Filter::default().kind("person")).unwrap()).join(" ")
    };
    assert_eq!(seen(sight), "ahead peeking");
    assert_eq!(seen(sight.blocked_by(!glass)), "ahead peeking shopping");
    assert_eq!(seen(Sight::new(6.0, TAU)), "ahead behind");
    assert_eq!(world.can_see(guard, id(&sim, "spot"), sight), Ok(true));
    assert_eq!(world.can_see(guard, id(&sim, "hidden"), sight), Ok(false));
}

#[test]
fn debug_lines_lie_on_their_shapes_and_inside_the_bounding_box() {
    for shape in SHAPES {
        let pose = any_pose(&mut Rng::new(3), 9.0).scale(vec3(1.0, 2.0, -3.0));
        let sim =
            start(scene([ObjectDef::default().shape(shape).transform(pose).motion(moving(Vec3::ZERO))]));
        let mut snapshot = sim.snapshot();
        sim.add_debug_lines(&mut snapshot);
        let ends = |kind| snapshot.debug.iter().filter(move |line| line.kind == kind).map(|line| line.from);
        let aabb = tickwork_sim::Aabb::of(
            snapshot.debug.iter().filter(|it| it.kind == DebugKind::Aabb).flat_map(|it| [it.from, it.to]),
        );
        let inside = |point: Vec3| sim.world().overlap_point(point, &Filter::default()).len() == 1;
        for point in ends(DebugKind::Shape) {
            assert!(
                aabb.contains(point)
                    && inside(point.lerp(pose.position, 0.01))
                    && !inside(point.lerp(pose.position, -0.01))
            );
        }
        assert!(
            [DebugKind::Shape, DebugKind::Sphere, DebugKind::Ellipsoid]
                .iter()
                .all(|&kind| ends(kind).count() >= 12)
        );
    }
}
