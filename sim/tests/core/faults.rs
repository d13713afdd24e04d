use serde::{Deserialize, Serialize};
use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::scene::{MoverDef, ObjectDef};
use tickwork_sim::{
    Collider, ErrorKind, InputFrame, Mover, Result, Rules, Shape, Sim, Threads, Transform, Velocity, World,
};

use crate::objects::{Health, ball, with_health};
use crate::support::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Aim {
    history: Vec<Vec3>,
}

type Mischief = fn(&mut World) -> Result;

/// A sim whose game does `mischief` on tick 3.
fn haunted(mischief: Mischief) -> Sim {
    let game = move |rules: &mut Rules| {
        rules.component::<Aim>("aim");
        rules.resource::<Aim>("wind");
        rules.event::<Aim>("aimed");
        rules.after_physics(move |world| if world.tick() == 3 { mischief(world) } else { Ok(()) });
    };
    let mut scene = scene([ball().name("hero").motion(MoverDef::default()).child(ObjectDef::default())]);
    scene.add_prefab("ball", ball());
    scene.settings.max_objects = 50;
    Sim::new(bake(scene), &game).unwrap()
}

fn failure(mischief: Mischief) -> String {
    let mut sim = haunted(mischief);
    run(&mut sim, 2);
    let error = sim.step(&InputFrame::default()).unwrap_err();
    assert_eq!(error.tick(), Some(3));
    assert!(error.system().is_some_and(|system| system.contains("haunted")), "{error}");
    error.kind().to_string()
}

fn hero<T: tickwork_sim::Data>(world: &mut World) -> Result<&mut T> {
    world.get_mut(world.find("hero")?)
}

#[test]
fn a_bad_number_is_named_by_its_object_and_field() {
    fn bad() -> Aim {
        Aim { history: vec![Vec3::ZERO, Vec3::new(0.0, 0.0, f32::INFINITY)] }
    }
    let cases: [(Mischief, &str); 11] = [
        (
            |world| hero::<Transform>(world).map(|it| it.position.y = f32::NAN),
            "hero.transform.position.y: is NaN",
        ),
        (
            |world| hero::<Transform>(world).map(|it| it.position.x = 1e9),
            "hero.transform.position.x: is 1000000000",
        ),
        (|world| hero::<Transform>(world).map(|it| it.scale.z = 0.0), "hero.transform.scale.z: must be"),
        (
            |world| hero::<Transform>(world).map(|it| it.rotation = Quat::IDENTITY * 0.0),
            "hero.transform.rotation: must be",
        ),
        (|world| world.each::<&mut Velocity>(|_, it| it.spin.x = f32::NAN), "hero.velocity.spin.x: is NaN"),
        (|world| hero::<Mover>(world).map(|it| it.friction = -1.0), "hero.mover.friction: must be"),
        (
            |world| hero::<Collider>(world).map(|it| it.shape = Shape::Sphere { radius: -1.0 }),
            "hero.collider.shape.sphere",
        ),
        (|world| world.insert(world.find("hero")?, bad()), "hero.aim.history.1.z: is NaN or infinite"),
        (|world| world.resource_mut::<Aim>().map(|it| *it = bad()), "wind.history.1.z"),
        (|world| world.emit(None, None, bad()), "aimed.history.1.z"),
        (|world| world.spawn("ball", Vec3::NAN).map(drop), "spawn.position.x"),
    ];
    for (mischief, expected) in cases {
        let message = failure(mischief);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn an_unregistered_type_is_named() {
    let cases: [Mischief; 5] = [
        |world| world.insert(world.find("hero")?, Health(1)),
        |world| world.each::<&Health>(|_, _| {}),
        |world| world.resource::<Health>().map(drop),
        |world| world.emit(None, None, Health(1)),
        |world| world.commands::<Health>().map(drop),
    ];
    for mischief in cases {
        assert!(failure(mischief).contains("objects::Health` is not registered"));
    }
}

#[test]
fn runaway_spawning_stops_at_the_limit() {
    let message = failure(|world| {
        loop {
            world.spawn("ball", Vec3::ZERO)?;
        }
    });
    assert_eq!(message, "cannot spawn: the limit of 50 objects is reached");
}

#[test]
fn a_panic_fails_one_sim_until_it_is_restored_and_the_others_go_on() {
    let mut sims = [haunted(|_| panic!("out of cheese")), haunted(|_| Ok(()))];
    let (saved, input) = (sims[0].save(), InputFrame::default());
    for tick in 1..=5 {
        let results = Sim::step_all(sims.iter_mut().map(|sim| (sim, &input)), &Threads::new(2));
        assert_eq!((results[0].is_ok(), results[1].is_ok()), (tick < 3, true));
    }
    assert_eq!((sims[0].tick(), sims[1].tick()), (3, 5));
    assert_eq!(sims[0].step(&input).unwrap_err().kind(), &ErrorKind::Panic("out of cheese".into()));
    sims[0].restore(&saved).unwrap();
    sims[0].step(&input).unwrap();
}

#[test]
fn clashing_registrations_are_refused() {
    type Register = fn(&mut Rules);
    let cases: [(Register, &str); 5] = [
        (|rules| rules.component::<Aim>("transform"), "\"transform\" is taken"),
        (|rules| rules.component::<Health>("life"), "\"health\" and \"life\" register the same type"),
        (|rules| rules.resource::<Aim>("tickwork_weather"), "are kept for the sim"),
        (|rules| rules.event::<Aim>("hit"), "\"hit\" is taken"),
        (|rules| rules.button("leap", tickwork_sim::Buttons::JUMP), "\"jump\" and \"leap\""),
    ];
    for (register, expected) in cases {
        let game = move |rules: &mut Rules| {
            with_health(rules);
            register(rules);
        };
        let error = Sim::new(bake(scene([])), &game).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_broken_invariant_is_named() {
    let game = |rules: &mut Rules| {
        rules.invariant("early", |world| if world.tick() < 2 { Ok(()) } else { Err("late".into()) })
    };
    let mut sim = Sim::new(bake(scene([])), &game).unwrap();
    assert_eq!(sim.check_invariants(), Ok(()));
    run(&mut sim, 2);
    assert_eq!(
        sim.check_invariants().unwrap_err().to_string(),
        "tick 2: invariant \"early\" is broken: late"
    );
}

#[test]
fn a_query_that_would_alias_a_component_is_refused() {
    let said = failure(|world| world.each::<(&mut Transform, Option<&Transform>)>(|_, _| {}));
    assert_eq!(said, "a query that changes `transform` cannot ask for it twice");
    run(&mut haunted(|world| world.each::<(&Transform, &Transform)>(|_, _| {})), 3);
}

#[test]
fn a_resource_whose_default_is_not_finite_is_refused_at_the_start() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Record {
        best_lap: f32,
    }
    impl Default for Record {
        fn default() -> Self {
            Self { best_lap: f32::INFINITY }
        }
    }
    let game = |rules: &mut Rules| rules.resource::<Record>("record");
    let error = Sim::new(bake(scene([])), &game).unwrap_err().to_string();
    assert!(error.contains("record") && error.contains("best_lap"), "{error}");
}
