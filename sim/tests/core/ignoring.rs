//! Pairs of objects that pass through each other.

use proptest::prelude::*;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{
    BodyDef, CharacterDef, KinematicDef, MoverDef, ObjectDef, ProjectileDef, SceneDef, SpawnerDef,
    VehicleDef, WheelDef,
};
use tickwork_sim::{
    Body, Cast, Content, EventKind, Filter, InputFrame, PlayerId, PlayerInput, Rules, Shape, Sim, World,
};

use crate::support::*;

const BALL: Shape = Shape::Sphere { radius: 0.3 };

/// Each way of moving, called "it", on its way from the origin toward −Z.
fn travellers() -> Vec<ObjectDef> {
    let (it, ahead) = (ObjectDef::named("it").at(Vec3::Y), Vec3::NEG_Z * 2.5);
    let body = |speed| BodyDef::default().gravity(false).velocity(ahead * speed);
    vec![
        it.clone().shape(BALL).motion(body(1.0)),
        it.clone().shape(BALL).motion(body(80.0).damping(2.0)),
        it.clone().shape(BALL).motion(MoverDef::default().velocity(ahead)),
        it.clone().motion(ProjectileDef::default().velocity(ahead).hit_boxes(tickwork_sim::Layers::ALL)),
        it.at(Vec3::ZERO).motion(CharacterDef::player(PlayerId(0))),
    ]
}

/// Each sort of thing, called "other", 2 m ahead.
fn obstacles() -> Vec<ObjectDef> {
    let wall = block(vec3(0.0, 1.5, -2.0), vec3(3.0, 3.0, 0.4)).name("other");
    vec![
        wall.clone(),
        wall.clone().ghost(true),
        wall.clone().motion(BodyDef::default().mass(500.0)),
        wall.clone().motion(MoverDef::default()),
        wall.clone().motion(KinematicDef::default().velocity(Vec3::Z * 0.1)),
        ObjectDef::named("other").at(Vec3::NEG_Z * 2.0).motion(CharacterDef::default()),
        ObjectDef::named("other").child(wall.name("part")),
    ]
}

fn walking() -> InputFrame {
    InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0))
}

#[test]
fn whatever_ignores_anything_goes_as_if_that_were_not_there() {
    for (it, other) in
        travellers().iter().flat_map(|it| obstacles().into_iter().map(move |other| (it, other)))
    {
        let play = |objects: Vec<ObjectDef>| {
            let mut sim = start(scene([floor()].into_iter().chain(objects)));
            let (it, floor) = (id(&sim, "it"), id(&sim, "floor"));
            let events = run_with(&mut sim, &walking(), 90);
            let meetings = events.iter().filter(|event| {
                let both = [event.object, event.other];
                both.contains(&Some(it)) && !both.contains(&Some(floor)) && !both.contains(&None)
            });
            (sim.world().transform(it).ok().map(|it| it.position), meetings.count())
        };
        let (alone, case) = (play(vec![it.clone()]), format!("{:?} and {other:?}", it.motion));
        assert!(play(vec![it.clone(), other.clone()]).1 > 0, "they do meet: {case}");
        assert_eq!(play(vec![it.clone().ignoring("other"), other.clone()]), alone, "{case}");
        assert_eq!(play(vec![it.clone(), other.ignoring("it")]), alone, "{case}");
    }
}

#[test]
fn a_sleeper_falls_through_its_shelf_and_its_neighbour_stays() {
    let stacked = |name: &str, x| block(vec3(x, 2.6, 0.0), Vec3::ONE).name(name).motion(BodyDef::default());
    let shelf = block(Vec3::Y * 2.0, vec3(8.0, 0.2, 2.0)).name("shelf");
    let hero = ObjectDef::named("hero").at(vec3(3.0, 2.1, 0.0)).motion(CharacterDef::default());
    let mut sim = start(scene([floor(), shelf, stacked("a", -2.0), stacked("b", 0.0), hero]));
    run(&mut sim, 120);
    let [a, hero, shelf] = ["a", "hero", "shelf"].map(|name| id(&sim, name));
    assert!(sim.world().get::<Body>(a).unwrap().is_asleep());
    sim.edit(|world| world.set_ignoring(a, shelf, true).and(world.set_ignoring(shelf, hero, true))).unwrap();
    run(&mut sim, 120);
    let heights = ["a", "b", "hero"].map(|name| (position(&sim, name).y * 10.0).round() / 10.0);
    assert_eq!(heights, [0.5, 2.6, 0.0]);
    assert!(sim.world().is_ignoring(shelf, a) && !sim.world().is_ignoring(shelf, id(&sim, "b")));

    let up = Cast::ray(vec3(-2.0, 1.5, 0.0), Vec3::Y, 5.0);
    assert_eq!(sim.world().cast(up, &Filter::default().excluding(a)).unwrap().object, shelf);
    sim.edit(|world| world.set_ignoring(shelf, a, false).and(world.teleport(a, vec3(-2.0, 3.0, 0.0))))
        .unwrap();
    run(&mut sim, 60);
    assert!((position(&sim, "a").y - 2.6).abs() < 0.02);
}

#[test]
fn wheels_and_pickups_heed_it_too() {
    let wheels =
        [-1.0, 1.0].into_iter().flat_map(|x| [-1.0, 1.0].map(|z| WheelDef::new(vec3(x, -0.4, z), 0.3)));
    let car = block(Vec3::Y * 2.0, vec3(2.0, 0.5, 3.0)).name("car").motion(BodyDef::default().mass(1000.0));
    let mut def = scene([
        floor(),
        block(Vec3::Y, vec3(6.0, 0.2, 6.0)).name("bridge"),
        car.vehicle(VehicleDef::new(wheels)).ignoring("bridge"),
        ObjectDef::named("hero").at(Vec3::X * 9.0).motion(CharacterDef::default()),
        ObjectDef::default().at(vec3(9.0, 1.0, 0.0)).spawner(SpawnerDef::new("gem")).ignoring("hero"),
    ]);
    def.add_prefab("gem", ObjectDef::default().shape(BALL));
    let mut sim = start(def);
    assert_eq!(ticks_of(&run(&mut sim, 120), EventKind::Pickup), []);
    assert!(position(&sim, "car").y < 0.8, "{}", position(&sim, "car"));
}

#[test]
fn a_prefab_ignores_its_own_children_and_the_scenes_objects() {
    let ball = |name: &str| ObjectDef::named(name).shape(BALL).motion(BodyDef::default());
    let mut def = scene([floor(), block(Vec3::Y * 2.0, vec3(8.0, 0.2, 8.0)).name("net")]);
    def.add_prefab("pair", ball("a").ignoring("b").ignoring("net").child(ball("b").at(Vec3::Y)));
    let mut sim = start(def);
    let spawn = |world: &mut World| world.spawn("pair", Vec3::Y * 3.0);
    let first = sim.edit(spawn).unwrap();
    run(&mut sim, 90);
    let second = sim.edit(spawn).unwrap();
    let (world, net) = (sim.world(), id(&sim, "net"));
    let bodies = world.objects_with::<Body>();
    let ignored = |it| Vec::from_iter(bodies.clone().filter(|&other| world.is_ignoring(it, other)));
    assert_eq!([first, second].map(ignored), [[bodies.as_slice()[1]], [bodies.as_slice()[3]]]);
    assert_eq!(ignored(net), [first, second]);
    assert!(world.transform(first).unwrap().position.y < 0.4);
}

#[test]
fn a_pair_goes_with_either_object_and_leaves_no_trace_in_the_checksum() {
    let checksum = |ignoring| {
        let mut sim = start(scene([floor(), ObjectDef::named("mark")]));
        let (floor, mark) = (id(&sim, "floor"), id(&sim, "mark"));
        sim.edit(|world| world.set_ignoring(floor, mark, ignoring).and(world.despawn(mark))).unwrap();
        assert!(!sim.world().is_ignoring(floor, mark));
        run(&mut sim, 1);
        sim.checksum()
    };
    assert_eq!(checksum(true), checksum(false));
}

#[test]
fn a_bad_pair_is_refused() {
    let refusal = |name| Content::bake(scene([floor().ignoring(name)])).unwrap_err().to_string();
    assert_eq!(refusal("floor"), "object \"floor\", `ignores.0`: is the object itself");
    assert!(refusal("flor").ends_with("there is no object called \"flor\"; did you mean \"floor\"?"));
    let mut sim: Sim = start(scene([floor()]));
    let floor = id(&sim, "floor");
    let error = sim.edit(|world| world.set_ignoring(floor, floor, true)).unwrap_err();
    assert!(error.to_string().ends_with("floor cannot ignore itself"));
}

proptest! {
    #![proptest_config(cases(4))]

    #[test]
    fn pairs_that_come_and_go_are_deterministic(seed: u64) {
        let mut def: SceneDef = scene([floor()]);
        def.settings.seed = seed;
        for (at, it) in (0_u8..).zip(travellers().into_iter().chain(obstacles())) {
            def.add(it.name(format!("it {at}")));
        }
        let game = |rules: &mut Rules| {
            rules.before_physics(|world: &mut World| {
                let all = world.objects();
                let [a, b] = [(); 2].map(|()| *world.rng().pick(all.as_slice()).unwrap());
                if a == b { Ok(()) } else { world.set_ignoring(a, b, !world.is_ignoring(a, b)) }
            });
        };
        assert_deterministic(&bake(def), &game, 80, |_| walking());
    }
}
