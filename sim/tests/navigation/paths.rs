//! The mesh, and a game's questions of it.

use std::f32::consts::PI;

use tickwork_sim::math::{Vec3, acos, atan2, min, vec3};
use tickwork_sim::scene::{BodyDef, CharacterDef, KinematicDef, ObjectDef, RouteDef, SceneDef, SizeDef};
use tickwork_sim::snapshot::DebugKind;
use tickwork_sim::value::{from_bytes, to_bytes};
use tickwork_sim::{Aabb, Content, Layers, Shape};

use crate::support;
use crate::yard::*;

#[test]
fn the_way_round_the_end_of_a_wall_is_short_and_a_radius_clear() {
    // A tangent to the circle about each corner, the arc to the wall's end, and that end.
    let (apart, radius) = (vec3(4.0, 0.0, 2.9).length(), 0.3);
    let arc = PI - atan2(2.9, 4.0) - acos(radius / apart);
    let shortest = 2.0 * ((apart * apart - radius * radius).sqrt() + radius * arc) + 0.2;
    for setting in SETTINGS {
        let yard = Yard::new(setting, 8.0, 5.0).block([-8.0, 0.0, -0.1], [2.0, 3.0, 0.1]);
        let mut run = yard.walker("hero", [-2.0, 0.0, -3.0], [-2.0, 0.0, 3.0]).start();
        let path = run.path([-2.0, 0.0, -3.0], [-2.0, 0.0, 3.0]).unwrap();
        assert!((shortest..shortest * 1.03).contains(&path.length), "{} for {shortest}", path.length);
        let along =
            path.points.windows(2).flat_map(|ends| (0..200).map(|n| ends[0].lerp(ends[1], n as f32 / 200.0)));
        let gaps = along.map(|it| it.distance(it.clamp(vec3(-8.0, 0.0, -0.1), vec3(2.0, 3.0, 0.1))));
        assert!(gaps.fold(f32::MAX, min) >= radius, "{path:?}");
        run.expect_arrival([-2.0, 0.0, 3.0], path.length / 2.5 + 0.3);
    }
}

#[test]
fn a_doorway_is_a_way_if_the_character_fits() {
    for setting in SETTINGS {
        for (width, fits) in [(0.5, false), (0.6, false), (0.85, true), (1.0, true)] {
            let yard = Yard::new(setting, 3.0, 3.0).wall(3.0, &[(0.4, width)]);
            let mut run = yard.walker("hero", [-2.0, 0.0, -2.0], [-1.0, 0.0, 2.0]).start();
            assert_eq!(
                run.path([-2.0, 0.0, -2.0], [-1.0, 0.0, 2.0]).is_some(),
                fits,
                "{width} in {setting:?}"
            );
            if fits {
                run.expect_arrival([-1.0, 0.0, 2.0], 3.5);
            }
        }
    }
}

#[test]
fn a_lintel_is_passed_if_the_head_fits() {
    for setting in SETTINGS {
        for (height, fits) in [(1.75, false), (1.85, true)] {
            let run = Yard::new(setting, 2.0, 3.0).block([-2.0, height, -0.5], [2.0, 4.0, 0.5]).start();
            assert_eq!(
                run.path([0.0, 0.0, -2.0], [0.0, 0.0, 2.0]).is_some(),
                fits,
                "{height} in {setting:?}"
            );
        }
    }
}

#[test]
fn goals_on_a_bridge_and_under_it_are_each_reached_on_their_own_storey() {
    for setting in SETTINGS {
        let yard = Yard::new(setting, 10.0, 4.0).ramp(vec3(-8.0, 0.0, 0.0), vec3(-2.0, 2.5, 0.0));
        let mut run = yard
            .block([-2.0, 2.3, -1.0], [6.0, 2.5, 1.0])
            .walker("hero", [3.0, 0.0, 3.0], [3.0, 2.5, 0.0])
            .start();
        assert!(run.path([3.0, 0.0, 3.0], [3.0, 2.5, 0.0]).unwrap().length > 18.0);
        // A point at the height of the eyes is still of the storey under it.
        assert!((run.path([3.0, 0.0, 3.0], [3.0, 1.6, 0.0]).unwrap().length - 3.0).abs() < 0.01);
        run.expect_arrival([3.0, 2.5, 0.0], 11.0);
        run.send("hero", [3.0, 0.0, 0.0]);
        run.expect_arrival([3.0, 0.0, 0.0], 11.0);
    }
}

#[test]
fn steps_and_slopes_are_ways_just_as_far_as_the_character_climbs_them() {
    for setting in SETTINGS {
        let stairs = |rise: f32, tread: f32| {
            let step = |yard: Yard, n: u8| {
                yard.block([f32::from(n) * tread, 0.0, -1.0], [5.0, f32::from(n + 1) * rise, 1.0])
            };
            ((0..5).fold(Yard::new(setting, 5.0, 1.0), step), 5.0 * rise)
        };
        let slope = |degrees: f32| {
            let top = vec3(1.5 / tickwork_sim::math::tan(degrees.to_radians()), 1.5, 0.0);
            (
                Yard::new(setting, 5.0, 1.0).ramp(Vec3::ZERO, top).block([top.x, 1.3, -1.0], [5.0, 1.5, 1.0]),
                1.5,
            )
        };
        let climbable =
            [stairs(0.18, 0.28), stairs(0.34, 0.5), slope(20.0), slope(44.0)].map(|it| (it, true));
        let not = [stairs(0.37, 0.6), stairs(0.3, 0.05), slope(48.0)].map(|it| (it, false));
        for (case, ((yard, top), climbs)) in climbable.into_iter().chain(not).enumerate() {
            let mut run = yard.walker("hero", [-3.0, 0.0, 0.3], [4.6, top, -0.2]).start();
            assert_eq!(
                run.path([-3.0, 0.0, 0.3], [4.6, top, -0.2]).is_some(),
                climbs,
                "case {case} in {setting:?}"
            );
            if climbs {
                run.expect_arrival([4.6, top, -0.2], 3.5);
            }
        }
    }
}

#[test]
fn there_is_no_floor_inside_a_solid() {
    let run = Yard::new(PLAIN, 6.0, 6.0).block([-3.0, 0.0, -3.0], [3.0, 5.0, 3.0]).start();
    let navigator = run.sim.world().navigator().unwrap();
    assert_eq!(navigator.nearest(Vec3::ZERO, 2.0), None);
    let beside = navigator.nearest(vec3(2.0, 0.0, 0.0), 2.0).unwrap();
    assert!((3.3..3.5).contains(&beside.x) && beside.y == 0.0 && beside.z.abs() < 0.01, "{beside}");
    assert_eq!(navigator.nearest(vec3(0.0, 5.5, 0.0), 2.0), Some(vec3(0.0, 5.0, 0.0)));
}

#[test]
fn only_what_stays_and_blocks_is_baked() {
    let bar = || ObjectDef::default().at(Vec3::Y).shape(Shape::Box { size: vec3(6.0, 2.0, 0.2) });
    let carried = ObjectDef::default().motion(KinematicDef::default()).child(bar());
    let unbaked = [
        bar().ghost(true),
        bar().enabled(false),
        bar().motion(BodyDef::default()),
        bar().collides_with(Layers::only(3)),
        carried,
    ];
    let baked = [bar(), ObjectDef::default().child(bar()), bar().visible(false)];
    for (case, (object, is_open)) in
        unbaked.map(|it| (it, true)).into_iter().chain(baked.map(|it| (it, false))).enumerate()
    {
        let run = Yard::new(PLAIN, 3.0, 3.0).with(object).start();
        assert_eq!(run.path([0.0, 0.0, -2.0], [0.0, 0.0, 2.0]).is_some(), is_open, "case {case}");
    }
}

#[test]
fn a_straight_walk_is_clear_unless_it_meets_a_wall_a_hole_or_another_storey() {
    for setting in SETTINGS {
        let yard =
            Yard::new(setting, 6.0, 6.0).wall(6.0, &[(0.0, 2.0)]).block([-6.0, 2.3, 3.0], [6.0, 2.5, 5.0]);
        let run = yard.block([7.0, -1.0, -6.0], [10.0, 0.0, 6.0]).start();
        let navigator = run.sim.world().navigator().unwrap();
        let clear = |[x, y, z]: [f32; 3]| navigator.is_clear(setting.at(0.0, 0.0, -4.0), setting.at(x, y, z));
        assert!(
            clear([0.0, 0.0, 4.0])
                && clear([1.0, 0.0, 4.0])
                && clear([5.0, 0.0, -0.41])
                && clear([0.0, 0.0, -4.0])
        );
        assert!(
            !clear([3.0, 0.0, 4.0])
                && !clear([0.0, 2.5, 4.0])
                && !clear([8.0, 0.0, -4.0])
                && !clear([0.0, 0.0, 40.0])
        );
        let path = navigator.path(setting.at(5.0, 0.0, -1.0), setting.at(5.0, 0.0, 1.0)).unwrap();
        assert!(
            path.points.len() > 3 && path.points.windows(2).all(|it| navigator.is_clear(it[0], it[1])),
            "{path:?}"
        );
    }
}

#[test]
fn random_points_are_reachable_within_their_radius_and_evenly_spread() {
    let run = Yard::new(PLAIN, 10.0, 10.0).wall(10.0, &[]).block([2.0, 0.0, -6.0], [2.5, 1.0, -5.5]).start();
    let (navigator, from) = (run.sim.world().navigator().unwrap(), vec3(0.0, 0.0, -5.0));
    let draw = |radius| {
        (0..1000).map(|seed| navigator.random_point(from, radius, seed).unwrap()).collect::<Vec<_>>()
    };
    let (near, all) = (draw(2.0), draw(f32::INFINITY));
    assert!(
        near.iter().all(|it| it.distance(from) <= 2.0) && all.iter().all(|it| it.z < -0.39 && it.y == 0.0)
    );
    assert!((200..300).contains(&near.iter().filter(|it| it.distance(from) < 1.0).count()));
    assert!((200..300).contains(&all.iter().filter(|it| it.x > 4.93).count()));
    assert_eq!(navigator.random_point(vec3(0.0, 0.0, 30.0), 1.0, 0), None);
}

#[test]
fn numbers_that_make_no_sense_find_nothing() {
    let run = Yard::new(PLAIN, 2.0, 2.0).start();
    let navigator = run.sim.world().navigator().unwrap();
    for bad in [Vec3::NAN, Vec3::INFINITY, Vec3::MAX, vec3(0.0, 50.0, 0.0)] {
        assert!(navigator.path(Vec3::ZERO, bad).is_none() && navigator.path(bad, Vec3::ZERO).is_none());
        assert!(!navigator.is_clear(Vec3::ZERO, bad) && navigator.nearest(bad, 1.0).is_none());
    }
    assert!(
        navigator.nearest(Vec3::ZERO, f32::NAN).is_none()
            && navigator.random_point(Vec3::ZERO, -1.0, 0).is_none()
    );
    assert_eq!(Yard::empty(PLAIN).start().path([0.0; 3], [0.0; 3]), None);
}

#[test]
fn each_size_has_its_own_mesh_and_a_character_that_fits_none_gets_one() {
    let ogre = SizeDef::default().radius(0.7).height(2.5);
    let yard = || Yard::new(PLAIN, 8.0, 4.0).wall(8.0, &[(0.0, 1.0), (6.0, 2.0)]);
    let run = yard().navigation(|it| it.named_size("ogre", ogre)).start();
    let navigator = run.sim.world().navigator().unwrap();
    let length =
        |it: &tickwork_sim::Navigator<'_>| it.path(vec3(0.0, 0.0, -2.0), vec3(0.0, 0.0, 2.0)).unwrap().length;
    assert!(length(&navigator) == 4.0 && length(&navigator.sized("ogre").unwrap()) > 12.0);
    assert!(navigator.sized("ogr").unwrap_err().to_string().contains("did you mean \"ogre\""));

    let wide = CharacterDef::default().radius(0.6);
    let hero = ObjectDef::named("hero").at(vec3(0.0, 0.0, -2.0));
    let mut run =
        yard().with(hero.clone().motion(wide.clone().route(RouteDef::go_to(vec3(0.0, 0.0, 2.0))))).start();
    run.expect_arrival([0.0, 0.0, 2.0], 6.0);
    let mut run = yard().with(hero.motion(wide)).start();
    let hero = run.id("hero");
    let error = run.sim.edit(|world| world.go_to(hero, Vec3::ZERO)).unwrap_err().to_string();
    assert!(error.contains("hero fits no navigation mesh") && error.contains("radius = 0.6"), "{error}");
}

#[test]
fn a_level_that_is_too_large_is_refused_at_once_unless_it_is_bounded() {
    let dome = |radius| {
        Yard::empty(PLAIN)
            .with(ObjectDef::default().shape(Shape::Ellipsoid { radii: vec3(radius, 5.0, radius) }))
    };
    for yard in [Yard::new(PLAIN, 9000.0, 9000.0), dome(2000.0)] {
        let error = yard.error();
        assert!(
            error.contains("passes the limit") && error.contains("`bounds`") && error.contains("`cell_size`"),
            "{error}"
        );
    }
    let run = Yard::new(PLAIN, 9000.0, 9000.0)
        .navigation(|it| it.bounds(Aabb::around(Vec3::ZERO, Vec3::splat(5.0))))
        .start();
    assert!(
        run.path([-4.0, 0.0, 0.0], [4.0, 0.0, 0.0]).is_some()
            && run.path([0.0; 3], [7.0, 0.0, 0.0]).is_none()
    );
}

#[test]
fn the_mesh_is_hashed_and_stored_with_the_scene_and_baked_anew_when_that_is_edited() {
    let yard = || Yard::new(PLAIN, 3.0, 3.0).wall(3.0, &[(0.0, 1.0)]);
    let (content, across) =
        (yard().bake(), |it: &Content| it.navigator().unwrap().path(Vec3::NEG_Z, Vec3::Z));
    assert_ne!(
        content.hash(),
        yard().navigation(|it| it.size(SizeDef::default().radius(0.31))).bake().hash()
    );

    let mut scene: SceneDef = from_bytes(&to_bytes(content.scene()).unwrap()).unwrap();
    assert_eq!(Content::bake_stored(scene.clone()).unwrap().hash(), content.hash());
    scene.add(support::block(Vec3::Y, Vec3::splat(1.2)));
    assert_eq!(across(&Content::bake_stored(scene.clone()).unwrap()), across(&content));
    assert_eq!(across(&Content::bake(scene).unwrap()), None);
}

#[test]
fn debug_lines_show_the_mesh_and_the_way_that_is_left() {
    let mut run = Yard::new(PLAIN, 3.0, 3.0).walker("hero", [-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]).start();
    run.step();
    let mut snapshot = run.sim.snapshot();
    run.sim.add_debug_lines(&mut snapshot);
    let length = |kind| {
        snapshot.debug.iter().filter(|it| it.kind == kind).map(|it| it.from.distance(it.to)).sum::<f32>()
    };
    assert!((length(DebugKind::NavMesh) - 4.0 * 5.7).abs() < 0.7, "{}", length(DebugKind::NavMesh));
    assert!((length(DebugKind::NavPath) - 3.96).abs() < 0.02);
}
