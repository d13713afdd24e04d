//! Joints in a world that changes: making, changing and losing them, their other ends, sleep, and rollback.

use crate::joints::{KINDS, door, joint};
use crate::lab::*;
use crate::support;

/// A lamp that hangs a metre under a hook.
fn lamp(hook: ObjectDef) -> SceneDef {
    let hung = joint(JointKind::Ball).to("hook").anchor(Vec3::Y);
    support::scene([
        hook.name("hook").at(Vec3::Y * 3.0),
        body("lamp", Shape::Sphere { radius: 0.2 }, Vec3::Y * 2.0).joint(hung),
    ])
}

#[test]
fn a_sleeper_wakes_and_follows_a_hook_that_starts_to_move() {
    let mut lab = Lab::new(lamp(ObjectDef::default().motion(KinematicDef::default())));
    assert!(lab.run(1.0).asleep("lamp"));
    let hook = lab.id("hook");
    lab.edit(|world| world.get_mut::<Velocity>(hook).map(|it| it.linear = Vec3::X * 2.0)).run_until(
        3.0,
        |lab| {
            let [ours, theirs] = lab.joint("lamp").anchors;
            assert!(
                ours.distance(theirs) < 0.005 && lab.velocity("lamp").linear.length() < 4.1,
                "{:?}",
                lab.joint("lamp")
            );
            false
        },
    );
    assert!(lab.position("lamp").x > 5.0);
}

#[test]
fn what_hangs_from_a_teleported_hook_comes_along_unflung() {
    for (hook, jump) in
        [ObjectDef::default(), ObjectDef::default().shape(CUBE).motion(KinematicDef::default())]
            .into_iter()
            .flat_map(|it| [(it.clone(), 0.03), (it, 40.0)])
    {
        let mut scene = lamp(hook);
        scene.add(
            body("tassel", Shape::Sphere { radius: 0.1 }, Vec3::Y)
                .joint(joint(JointKind::Ball).to("lamp").anchor(Vec3::Y * 0.5)),
        );
        let mut lab = Lab::new(scene);
        let hook = lab.run(1.0).id("hook");
        lab.edit(|world| world.teleport(hook, vec3(jump, 3.0, 0.0))).run_until(1.0, |lab| {
            assert!(
                lab.position("tassel").distance(vec3(jump, 1.0, 0.0)) < 0.005,
                "{}",
                lab.position("tassel")
            );
            false
        });
    }
}

#[test]
fn a_joint_goes_with_either_object_and_rests_while_either_is_disabled() {
    let mut lab = Lab::new(lamp(ObjectDef::default()));
    let (hook, id) = (lab.id("hook"), lab.joint_id("lamp"));
    let enable = |on: bool| move |world: &mut World| world.get_mut::<Object>(hook).map(|it| it.enabled = on);
    assert!(lab.run(1.0).edit(enable(false)).run(0.3).position("lamp").y < 1.6);
    assert!((lab.edit(enable(true)).run(2.0).position("lamp").y - 2.0).abs() < 0.002 && lab.asleep("lamp"));
    lab.edit(|world| world.despawn(hook));
    assert!(
        lab.sim.world().joints().is_empty()
            && lab.sim.world().joint(id).unwrap_err().to_string().contains("is gone")
    );
    assert!(lab.run(0.3).position("lamp").y < 1.6 && lab.events(EventKind::Break).is_empty());
}

#[test]
fn jointed_bodies_sleep_and_wake_together_and_collide_only_if_told() {
    for collide in [false, true] {
        let mut scene = flat();
        let rope =
            joint(JointKind::Distance).to("far").to_anchor(Vec3::ZERO).limits([0.0, 9.0]).collide(collide);
        scene.add(body("near", CUBE, Vec3::Y * 0.5).joint(rope)).add(body("far", CUBE, vec3(3.0, 0.5, 0.0)));
        let mut lab = Lab::new(scene);
        assert!(lab.run(1.0).asleep("near") && lab.asleep("far"));
        let near = lab.id("near");
        assert!(!lab.edit(|world| world.apply_impulse(near, Vec3::X * 7.0)).run(0.1).asleep("far"));
        assert_eq!(lab.run(3.0).position("far").x > 3.1, collide);
    }
}

#[test]
fn a_game_makes_reads_changes_and_removes_a_joint() {
    let mut lab = Lab::new(support::scene([
        body("load", CUBE, Vec3::ZERO).motion(BodyDef::default().mass(4.0)),
        ObjectDef::named("rail"),
    ]));
    let (load, rail) = (lab.id("load"), lab.id("rail"));
    // The rail has the joint, so travel and force are the rail's against the load.
    let id = lab
        .sim
        .edit(|world| world.add_joint(rail, load, &joint(JointKind::Slider).limits([0.0, 0.5])))
        .unwrap();
    let read = lab.run(2.0).joint("load");
    assert!(
        (read.travel - 0.5).abs() < 0.002
            && read.force.distance(Vec3::Y * -4.0 * G) < 0.1
            && lab.asleep("load"),
        "{read:?}"
    );
    lab.edit(|world| world.edit_joint(id, |it| it.motor = Some(Motor::default().target(0.1))));
    assert!((lab.run(2.0).position("load").y + 0.1).abs() < 0.002);
    let refusal =
        lab.sim.fork().edit(|world| world.edit_joint(id, |it| it.limits = Some([1.0, 0.0]))).unwrap_err();
    assert!(refusal.to_string().contains("reversed"), "{refusal}");
    assert!(lab.edit(|world| world.remove_joint(id)).run(1.0).position("load").y < -4.0);
}

#[test]
fn each_spawn_of_a_prefab_has_its_own_joints_to_parents_siblings_and_children() {
    let mut scene = SceneDef::default();
    let link = |name: &str, y: f32| body(name, Shape::Sphere { radius: 0.1 }, Vec3::Y * y);
    let hung = |to: &str| joint(JointKind::Ball).to(to).anchor(Vec3::Y * 0.5);
    let (first, second, third) = (
        link("first", -1.0).joint(hung("parent")),
        link("second", -2.0).joint(hung("first")),
        link("third", -3.0),
    );
    scene.add_prefab(
        "mobile",
        ObjectDef::default()
            .joint(joint(JointKind::Fixed).to("third"))
            .child(first)
            .child(second)
            .child(third),
    );
    let mut lab = Lab::new(scene);
    lab.edit(|world| [0.0, 5.0].into_iter().try_for_each(|x| world.spawn("mobile", Vec3::X * x).map(drop)))
        .run(2.0);
    let world = lab.sim.world();
    let places: Vec<_> =
        world.objects_with::<Body>().map(|id| world.transform(id).unwrap().position.round()).collect();
    assert_eq!(places, [0.0, 5.0].map(|x| [-1.0, -2.0, -3.0].map(|y| vec3(x, y, 0.0))).concat());
    assert_eq!(world.joints().len(), 6);
}

#[test]
fn a_joint_to_a_child_of_a_body_holds_that_body() {
    let handle = ObjectDef::named("handle").at(Vec3::Y).joint(joint(JointKind::Ball));
    let mut lab = Lab::new(support::scene([body("case", CUBE, Vec3::ZERO).child(handle)]));
    assert!(lab.run(2.0).position("case").length() < 0.002 && lab.asleep("case"));
}

#[test]
fn a_bad_joint_is_refused_with_its_place() {
    let hinge = || joint(JointKind::Hinge);
    for (bad, words) in [
        (hinge().to("door"), ["`joints.1.to`", "itself"]),
        (hinge().to("fram"), ["`joints.1.to`", "did you mean \"frame\""]),
        (hinge().axis(Vec3::ZERO), ["`joints.1.axis`", "no direction"]),
        (hinge().limits([1.0, -1.0]), ["`joints.1.limits`", "reversed"]),
        (hinge().swing(1.0), ["`joints.1.swing`", "not for a hinge"]),
        (hinge().anchor(Vec3::NAN), ["`joints.1.anchor`", "NaN"]),
        (hinge().friction(-1.0), ["`joints.1.friction`", "-1"]),
    ] {
        let message = Content::bake(support::scene([door(|it| it).joint(bad), ObjectDef::named("frame")]))
            .unwrap_err()
            .to_string();
        assert!(message.contains("\"door\"") && words.iter().all(|word| message.contains(word)), "{message}");
    }
    let message =
        Content::bake(support::scene([ObjectDef::default().joint(hinge())])).unwrap_err().to_string();
    assert!(message.contains("neither end is a body"), "{message}");
}

#[test]
fn debug_lines_show_a_hinges_anchor_axis_and_limits() {
    let lab = Lab::new(support::scene([door(|it| it.limits([0.0, 1.5]))]));
    let mut snapshot = lab.sim.snapshot();
    lab.sim.add_debug_lines(&mut snapshot);
    let ends: Vec<_> = snapshot
        .debug
        .iter()
        .filter(|line| line.kind == snapshot::DebugKind::Joint)
        .map(|line| line.to)
        .collect();
    assert!(
        ends.len() > 12 && ends.iter().all(|end| end.length() < 0.26) && ends.iter().any(|end| end.y > 0.24),
        "{ends:?}"
    );
}

/// While its player jumps, it joins, strains and despawns things at random.
struct Tinker;

impl Game for Tinker {
    fn register(&self, rules: &mut Rules) {
        rules.before_physics(|world: &mut World| {
            let bodies: Vec<_> = world.objects_with::<Body>().collect();
            let (Some(&a), Some(&b)) = (world.rng().pick(&bodies), world.rng().pick(&bodies)) else {
                return Ok(());
            };
            let kind = *world.rng().pick(&KINDS).unwrap();
            match world.rng().below(12) {
                _ if !world.input(PlayerId(0)).buttons.contains(Buttons::JUMP) => Ok(()),
                0..6 if a != b => world.add_joint(a, b, &joint(kind).break_force(400.0)).map(drop),
                6 if bodies.len() > 12 => world.despawn(a),
                _ => world.apply_impulse(a, Vec3::Y * 9.0),
            }
        });
    }
}

#[test]
fn joints_that_are_made_broken_and_despawned_roll_back_and_thread_to_the_same_bits() {
    let mut scene = flat();
    for at in 0..24 {
        let shape = shape(&mut scene, at, vec3(0.5, 0.7, 0.4));
        scene.add(
            body(&at.to_string(), shape, vec3((at % 5) as f32, 0.5 + 0.1 * at as f32, (at / 5) as f32))
                .surface(surface(0.5, 0.5 * (at % 2) as f32)),
        );
    }
    let input = |tick: u64| {
        InputFrame::solo(if tick % 7 < 3 {
            PlayerInput::idle().holding(Buttons::JUMP)
        } else {
            PlayerInput::idle()
        })
    };
    let content = support::bake(scene);
    support::assert_deterministic(&content, &Tinker, 200, input);
    let mut sim = Sim::new(content, &Tinker).unwrap();
    let events: Vec<_> = (0..200)
        .flat_map(|tick| support::run_with(&mut sim, &input(tick), 1))
        .map(|event| event.kind)
        .collect();
    assert!(
        events.contains(&EventKind::Break)
            && events.contains(&EventKind::Despawn)
            && !sim.world().joints().is_empty()
    );
}
