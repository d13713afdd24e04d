//! One character that finds its own way.

use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{BodyDef, CharacterDef, KinematicDef, ObjectDef, PathKey, Repeat, RouteDef};
use tickwork_sim::{Agent, AgentStatus, Character, EventKind, Intent, PlayerId, Rules, Shape, Sim};

use crate::support;
use crate::yard::*;

fn hero(at: [f32; 3], route: RouteDef) -> ObjectDef {
    ObjectDef::named("hero").at(at.into()).motion(CharacterDef::default().route(route))
}

fn status(run: &Run) -> AgentStatus {
    run.sim.world().with(run.id("hero"), Agent::status).unwrap()
}

#[test]
fn one_that_is_told_where_to_look_walks_sideways_and_turns_while_it_stands() {
    let mut run =
        Yard::new(SETTINGS[0], 6.0, 6.0).with(hero([0.0; 3], RouteDef::go_to(vec3(5.0, 0.0, 0.0)))).start();
    let id = run.id("hero");
    let gaze = |run: &Run| {
        let world = run.sim.world();
        world.get::<Character>(id).unwrap().eye(&world.transform(id).unwrap()).forward()
    };
    let (aloft, back) = (vec3(0.0, 0.6, 0.8), Vec3::NEG_X);
    run.sim.edit(|world| world.get_mut::<Agent>(id).map(|it| it.look = Some(aloft * 3.0))).unwrap();
    run.expect_arrival([5.0, 0.0, 0.0], 2.1);
    assert!(gaze(&run).abs_diff_eq(aloft, 1e-4), "{}", gaze(&run));
    run.wait(0.5);
    run.sim.edit(|world| world.get_mut::<Agent>(id).map(|it| it.look = Some(back))).unwrap();
    run.step();
    assert!(gaze(&run).abs_diff_eq(back, 1e-4) && run.feet("hero").distance(vec3(5.0, 0.0, 0.0)) < 0.1);
}

#[test]
fn it_walks_there_faces_its_way_and_stops_with_one_event() {
    for setting in SETTINGS {
        let yard = Yard::new(setting, 6.0, 6.0).with(ObjectDef::named("flag").at(vec3(5.0, 0.0, 0.0)));
        let mut run = yard.with(hero([0.0; 3], RouteDef::go_to("flag"))).start();
        run.expect_arrival([5.0, 0.0, 0.0], 2.1);
        let (event, rest) =
            (run.events.iter().find(|it| it.kind == EventKind::Arrive).unwrap(), run.feet("hero"));
        assert_eq!((event.object, event.other), (Some(run.id("hero")), Some(run.id("flag"))));
        run.wait(2.0);
        assert_eq!(
            (run.count(EventKind::Arrive), run.feet("hero"), status(&run)),
            (1, rest, AgentStatus::Arrived)
        );
        assert!(support::transform(&run.sim, "hero").forward().dot(setting.turn() * Vec3::X) > 0.99);
    }
}

#[test]
fn a_goal_on_an_island_or_off_the_mesh_gives_one_no_path_and_then_costs_nothing() {
    for setting in SETTINGS {
        for goal in [[8.0, 0.0, 0.0], [4.5, 0.0, 0.0], [0.0, 30.0, 0.0], [900.0, 0.0, 0.0]] {
            let yard = Yard::new(setting, 3.0, 3.0).block([6.0, -1.0, -2.0], [10.0, 0.0, 2.0]);
            let mut run = yard.walker("hero", [0.0; 3], goal).start();
            run.wait(0.1);
            let agent: Agent = run.sim.world().get(run.id("hero")).unwrap();
            run.wait(2.0);
            assert_eq!((run.count(EventKind::NoPath), agent.status()), (1, AgentStatus::NoPath), "{goal:?}");
            assert_eq!(run.sim.world().get::<Agent>(run.id("hero")).unwrap(), agent);
            assert!(run.feet("hero").length() < 1e-3);
        }
    }
}

#[test]
fn knocked_off_a_ledge_it_plans_again_from_where_it_lands() {
    for setting in SETTINGS {
        for height in [0.6, 2.0] {
            let yard = Yard::new(setting, 10.0, 6.0).ramp(vec3(-8.0, 0.0, 0.0), vec3(-3.0, height, 0.0));
            let yard = yard.block([-3.0, 0.0, -1.0], [8.0, height, 1.0]);
            let mut run = yard.walker("hero", [-2.0, height, 0.0], [7.0, height, 0.0]).start();
            run.wait(1.0);
            let (hero, blow) = (run.id("hero"), setting.turn() * vec3(0.0, 3.0, 5.0));
            run.sim.edit(|world| world.get_mut::<Character>(hero).map(|it| it.launch(blow))).unwrap();
            run.wait(1.2);
            assert!(run.feet("hero").y < 0.01, "{}", run.feet("hero"));
            run.expect_arrival([7.0, height, 0.0], 13.0);
            assert_eq!(run.count(EventKind::NoPath), 0);
        }
    }
}

#[test]
fn it_sets_out_when_it_has_landed_and_again_when_it_is_teleported() {
    let mut run = Yard::new(PLAIN, 6.0, 6.0)
        .wall(6.0, &[(4.0, 1.0)])
        .walker("hero", [-4.0, 9.0, -3.0], [0.0, 0.0, 3.0])
        .start();
    run.wait(2.5);
    let hero = run.id("hero");
    run.sim.edit(|world| world.teleport(hero, vec3(-3.0, 0.0, 0.45))).unwrap();
    run.expect_arrival([0.0, 0.0, 3.0], 1.8);
}

#[test]
fn a_patrol_walks_its_round_for_ever() {
    let stop = |name: &str, x, z| ObjectDef::named(name).at(vec3(x, 0.0, z));
    let yard = Yard::new(PLAIN, 5.0, 5.0)
        .wall(5.0, &[(0.0, 1.0)])
        .with(stop("a", -3.0, -2.0))
        .with(stop("b", -3.0, 2.0));
    let mut run =
        yard.with(stop("lost", 40.0, 0.0)).with(hero([0.0; 3], RouteDef::patrol(["a", "lost", "b"]))).start();
    run.until_arrived(6, 20.0, |_| {});
    let ends = run.events.iter().filter(|it| matches!(it.kind, EventKind::Arrive | EventKind::NoPath));
    let told: Vec<_> =
        ends.map(|it| format!("{} {}", it.kind.name(), run.sim.world().label(it.other.unwrap()))).collect();
    assert_eq!(told, ["arrive a", "no_path lost", "arrive b"].repeat(3));
}

#[test]
fn a_patrol_with_nowhere_to_go_falls_silent() {
    for (stops, arrivals, failures) in [(vec![Vec3::X], 1, 0), (vec![Vec3::X * 50.0, Vec3::X * 60.0], 0, 2)] {
        let mut run = Yard::new(PLAIN, 3.0, 3.0).with(hero([0.0; 3], RouteDef::patrol(stops))).start();
        run.wait(5.0);
        assert_eq!((run.count(EventKind::Arrive), run.count(EventKind::NoPath)), (arrivals, failures));
    }
}

#[test]
fn it_catches_up_with_an_object_that_moves() {
    for setting in SETTINGS {
        let yard = Yard::new(setting, 8.0, 8.0).wall(8.0, &[(-6.0, 1.2), (6.0, 1.2)]).walker(
            "thief",
            [4.0, 0.0, -2.0],
            [-7.0, 0.0, 7.0],
        );
        let mut run = yard.with(hero([7.0, 0.0, -7.0], RouteDef::go_to("thief").run(true))).start();
        run.until_arrived(1, 6.0, |_| {});
        assert_eq!(status(&run), AgentStatus::Arrived);
        assert!((0.59..0.9).contains(&run.feet("hero").distance(run.feet("thief"))), "{}", run.feet("hero"));
    }
}

#[test]
fn it_goes_onto_a_solid_goal_if_it_can_and_else_up_to_it() {
    let solid = |height: f32| {
        ObjectDef::named("it")
            .at(vec3(3.0, height * 0.5, 0.0))
            .shape(Shape::Box { size: vec3(2.0, height, 2.0) })
    };
    for (object, near, far) in [
        (solid(0.2), 0.0, 0.1),
        (solid(0.6), 1.3, 1.5),
        (solid(3.0), 1.3, 1.5),
        (solid(1.0).motion(BodyDef::default()), 1.3, 1.5),
    ] {
        let mut run = Yard::new(PLAIN, 6.0, 3.0)
            .with(object)
            .with(hero([-3.0, 0.0, 0.0], RouteDef::go_to("it")))
            .start();
        run.until_arrived(1, 5.0, |_| {});
        assert!(
            (near..far).contains(&(run.feet("hero") - run.feet("it")).with_y(0.0).length()),
            "{}",
            run.feet("hero")
        );
    }
}

#[test]
fn a_goal_that_is_despawned_has_no_path() {
    let yard = Yard::new(PLAIN, 6.0, 3.0).with(ObjectDef::named("flag").at(Vec3::X * 5.0));
    let mut run = yard.with(hero([0.0; 3], RouteDef::go_to("flag"))).start();
    run.wait(0.5);
    let flag = run.id("flag");
    run.sim.edit(|world| world.despawn(flag)).unwrap();
    run.wait(2.0);
    assert!(run.count(EventKind::NoPath) == 1 && run.feet("hero").x < 1.3);
}

#[test]
fn a_door_that_the_mesh_does_not_know_of_sends_it_another_way_or_ends_in_no_path() {
    for setting in SETTINGS {
        for (width, other) in [(1.2, true), (3.0, true), (1.2, false)] {
            let keys =
                [(0.0, 5.0), (0.5, 1.5)].map(|(time, y)| PathKey::at(time).position(setting.at(0.0, y, 0.0)));
            let door = ObjectDef::default().shape(Shape::Box { size: vec3(width, 3.0, 0.2) });
            let door = door.motion(KinematicDef::default().keys(keys.to_vec()).repeat(Repeat::Once));
            let yard =
                Yard::new(setting, 8.0, 5.0).wall(8.0, &[(0.0, width), (6.0, 1.2)][..1 + usize::from(other)]);
            let mut run = yard.with(door).walker("hero", [-1.0, 0.0, -4.0], [0.0, 0.0, 4.0]).start();
            if other {
                run.expect_arrival([0.0, 0.0, 4.0], 12.0);
            } else {
                run.wait(25.0);
                assert_eq!(
                    (run.count(EventKind::NoPath), run.count(EventKind::Arrive)),
                    (1, 0),
                    "{setting:?}"
                );
            }
        }
    }
}

#[test]
fn it_walks_round_loose_things_and_standing_players_without_touching_them() {
    let body = |size: Vec3| {
        ObjectDef::named("it")
            .at(Vec3::Y * size.y * 0.5)
            .shape(Shape::Box { size })
            .motion(BodyDef::default())
    };
    let ball = ObjectDef::named("it")
        .at(Vec3::Y * 0.4)
        .shape(Shape::Sphere { radius: 0.4 })
        .motion(BodyDef::default());
    let player = ObjectDef::named("it").motion(CharacterDef::player(PlayerId(0)));
    for setting in SETTINGS {
        for (case, object) in
            [body(Vec3::ONE), body(vec3(5.0, 0.6, 0.3)), ball.clone(), player.clone()].into_iter().enumerate()
        {
            let mut run = Yard::new(setting, 6.0, 6.0)
                .with(object)
                .walker("hero", [0.0, 0.0, -5.0], [0.0, 0.0, 5.0])
                .start();
            run.expect_arrival([0.0, 0.0, 5.0], 6.0);
            assert!(
                run.feet("it").with_y(0.0).length() < 0.02,
                "case {case} moved to {} in {setting:?}",
                run.feet("it")
            );
        }
    }
}

#[test]
fn it_pushes_a_light_crate_out_of_the_only_doorway() {
    let crate_ = ObjectDef::default()
        .at(Vec3::Y * 0.4)
        .shape(Shape::Box { size: Vec3::splat(0.8) })
        .motion(BodyDef::default().mass(10.0));
    let mut run = Yard::new(PLAIN, 5.0, 5.0)
        .wall(5.0, &[(0.0, 1.2)])
        .with(crate_)
        .walker("hero", [0.0, 0.0, -3.0], [3.0, 0.0, 3.0])
        .start();
    run.expect_arrival([3.0, 0.0, 3.0], 8.0);
}

#[test]
fn a_runner_that_is_slow_to_turn_stays_on_a_winding_ledge() {
    let yard = Yard::empty(PLAIN)
        .block([0.0, -1.0, 0.0], [10.0, 0.0, 1.0])
        .block([9.0, -1.0, 0.0], [10.0, 0.0, 6.0]);
    let runner =
        CharacterDef::default().acceleration(8.0).route(RouteDef::go_to(vec3(0.5, 0.0, 5.5)).run(true));
    let yard = yard.block([0.0, -1.0, 5.0], [10.0, 0.0, 6.0]);
    yard.with(ObjectDef::named("hero").at(vec3(0.5, 0.0, 0.5)).motion(runner))
        .start()
        .expect_arrival([0.5, 0.0, 5.5], 9.0);
}

#[test]
fn a_game_can_stun_it_stop_it_repeat_its_order_and_have_it_keep_a_distance() {
    let idler = ObjectDef::named("hero").motion(CharacterDef::default());
    let mut run = Yard::new(PLAIN, 20.0, 3.0).with(idler).start();
    let hero = run.id("hero");
    for _ in 0..60 {
        run.send("hero", [15.0, 0.0, 0.0]);
        run.step();
    }
    assert!((run.feet("hero").x - 2.5).abs() < 0.05);
    for _ in 0..900 {
        run.sim.edit(|world| world.get_mut::<Character>(hero).map(|it| it.drive(Intent::default()))).unwrap();
        run.step();
    }
    run.wait(1.0);
    run.sim.edit(|world| world.stop_walking(hero)).unwrap();
    run.wait(1.0);
    assert!((run.feet("hero").x - 5.0).abs() < 0.05 && status(&run) == AgentStatus::Idle);
    assert_eq!(run.count(EventKind::NoPath) + run.count(EventKind::Arrive), 0);

    run.send("hero", [15.0, 0.0, 0.0]);
    run.sim.edit(|world| world.get_mut::<Agent>(hero).map(|it| it.stop_within = 4.0)).unwrap();
    run.expect_arrival([11.0, 0.0, 0.0], 3.0);
}

#[test]
fn in_a_scene_that_has_been_edited_it_plans_again() {
    let yard = |doorways: &[(f32, f32)]| {
        Yard::new(PLAIN, 6.0, 6.0).wall(6.0, doorways).walker("hero", [0.0, 0.0, -4.0], [0.0, 0.0, 4.0])
    };
    let mut run = yard(&[(-4.0, 1.0), (4.5, 1.0)]).start();
    run.wait(0.5);
    let mut dump = run.sim.dump().unwrap();
    dump.content_hash = None;
    run.sim.load_with(yard(&[(-4.0, 0.1), (0.0, 1.0)]).bake(), &dump).unwrap();
    run.expect_arrival([0.0, 0.0, 4.0], 3.2);
}

#[test]
fn a_spawned_prefab_sets_out() {
    let mut yard = Yard::new(PLAIN, 4.0, 4.0).with(ObjectDef::named("flag").at(Vec3::X * 3.0));
    yard.scene.add_prefab(
        "grunt",
        ObjectDef::default().motion(CharacterDef::default().route(RouteDef::go_to("flag"))),
    );
    let mut run = yard.start();
    run.sim.edit(|world| world.spawn("grunt", Vec3::NEG_X * 2.0)).unwrap();
    run.until_arrived(1, 2.2, |_| {});
}

#[test]
fn orders_that_cannot_be_followed_say_why() {
    let mut bare = Yard::new(PLAIN, 2.0, 2.0).with(hero([0.0; 3], RouteDef::go_to(Vec3::X)));
    bare.scene.navigation = None;
    assert!(
        bare.error()
            .starts_with("object \"hero\", `character.go_to`: needs a navigation mesh: add a [navigation]")
    );
    let error = Yard::new(PLAIN, 2.0, 2.0).with(hero([0.0; 3], RouteDef::patrol(["hero", "herp"]))).error();
    assert!(error.contains("`character.patrol.1`: there is no object called \"herp\""), "{error}");

    let mut sim = support::start(support::scene([ObjectDef::named("hero").motion(CharacterDef::default())]));
    let hero = support::id(&sim, "hero");
    assert!(sim.edit(|world| world.go_to(hero, Vec3::X)).unwrap_err().to_string().contains("[navigation]"));
    let mut run = Yard::new(PLAIN, 2.0, 2.0).walker("hero", [0.0; 3], [0.0; 3]).start();
    let hero = run.id("hero");
    assert!(
        run.sim
            .edit(|world| world.go_to(hero, Vec3::NAN))
            .unwrap_err()
            .to_string()
            .contains("hero.go_to.goal")
    );
}

#[test]
fn a_game_may_keep_an_event_of_its_own_called_arrive() {
    let game = |rules: &mut Rules| rules.event::<u32>("arrive");
    let mut sim = Sim::new(support::bake(support::scene([])), &game).unwrap();
    sim.edit(|world| world.emit(None, None, 7_u32)).unwrap();
    assert_eq!(sim.events()[0].kind, EventKind::Game("arrive"));
}
