use tickwork_sim::scene::{BodyDef, CharacterDef, KinematicDef, ProjectileDef};
use tickwork_sim::{Content, Detail, Event, EventKind, InputFrame, Layers, Rules, World};

use super::*;
use crate::support::*;

fn flying(velocity: Vec3) -> ProjectileDef {
    ProjectileDef::default().velocity(velocity)
}

fn bullet(from: Vec3, def: ProjectileDef) -> ObjectDef {
    ObjectDef::named("bullet").at(from).motion(def)
}

fn hits(events: &[Event]) -> impl Iterator<Item = &Event> {
    events.iter().filter(|event| event.kind == EventKind::Hit)
}

/// The name of what the only hit struck.
fn struck(sim: &mut Sim) -> Option<String> {
    let events = run(sim, 60);
    assert!(hits(&events).count() <= 1);
    hits(&events).next().map(|hit| sim.world().label(hit.other.unwrap()))
}

#[test]
fn none_of_350_000_shots_escapes_a_closed_room() {
    let rng = &mut Rng::new(5);
    let tilted = Transform::at(vec3(80.0, -40.0, 60.0)).rotation(rotation(0.4, 1.0, 0.2));
    let rooms = [(Transform::IDENTITY, false), (Transform::IDENTITY, true), (tilted, false), (tilted, true)];
    for ((pose, of_meshes), radius) in rooms.into_iter().flat_map(|room| [(room, 0.0), (room, 0.02)]) {
        let mut scene = room(pose, 5.0, of_meshes);
        scene.add_prefab("shot", ObjectDef::default().motion(flying(Vec3::X * 300.0).radius(radius)));
        let (mut sim, count) = (start(scene), 43_750);
        let fired = sim.edit(|world| {
            (0..count).try_for_each(|shot| {
                // One in four starts in the middle, exactly a tick from each wall. Half aim at seams and corners.
                let from = if shot % 4 == 3 { Vec3::ZERO } else { rng.direction() * rng.range(0.0..4.9) };
                let aim = rng.direction() * 9.0;
                let aim = if shot % 2 == 0 { aim } else { (aim / 2.5).round() * 2.5 };
                let (from, to) =
                    (pose.to_world(from), pose.to_world(aim.clamp(Vec3::splat(-5.0), Vec3::splat(5.0))));
                world.shoot("shot", from, to - from, None).map(drop)
            })
        });
        fired.unwrap();
        let events = run(&mut sim, 4);
        let on_a_wall = |hit: &&Event| {
            (pose.to_local(hit.contact().unwrap().point).abs().max_element() - 5.0).abs() < 1e-3
        };
        assert_eq!(hits(&events).filter(on_a_wall).count(), count, "{pose:?} {of_meshes} {radius}");
    }
}

#[test]
fn a_hit_has_its_point_normal_target_and_impulse() {
    let plate = block(vec3(12.0, 0.0, 0.0), vec3(0.01, 4.0, 4.0)).name("plate");
    let mut sim = start(scene([plate, bullet(Vec3::Y, flying(Vec3::X * 300.0))]));
    let (bullet, plate) = (id(&sim, "bullet"), id(&sim, "plate"));
    let events = run(&mut sim, 5);
    let kinds: Vec<_> =
        events.iter().map(|event| (event.tick, event.kind, event.object, event.other)).collect();
    assert_eq!(
        kinds,
        [(3, EventKind::Hit, Some(bullet), Some(plate)), (3, EventKind::Despawn, Some(bullet), None)]
    );
    let contact = events[0].contact().unwrap();
    assert!(contact.point.abs_diff_eq(vec3(11.995, 1.0, 0.0), 1e-5) && contact.normal == Vec3::NEG_X);
    assert!((contact.impulse - 3.0).abs() < 1e-4);
    assert_eq!((sim.world().exists(bullet), sim.world().last_collision(plate)), (false, Ok(Some(3))));
}

#[test]
fn it_follows_its_parabola_and_is_gone_on_time_at_any_rate() {
    for rate in [25, 60, 144] {
        let lob = flying(vec3(8.0, 6.0, 0.0)).gravity(true).lifetime(2.0);
        let facing = tickwork_sim::math::facing(lob.velocity);
        let mut sim = start(at_rate(scene([bullet(Vec3::ZERO, lob).rotation(facing)]), rate));
        run(&mut sim, rate.into());
        assert!(position(&sim, "bullet").abs_diff_eq(vec3(8.0, 6.0 - 4.905, 0.0), 1e-3));
        assert!(transform(&sim, "bullet").forward().abs_diff_eq(velocity(&sim, "bullet").normalize(), 1e-3));
        assert_eq!(ticks_of(&run(&mut sim, 200), EventKind::Despawn), [2 * u64::from(rate)]);
    }
}

#[test]
fn it_passes_through_its_shooter_and_what_the_shooter_carries() {
    let person = |name: &str, x: f32| ObjectDef::named(name).at(Vec3::X * x).motion(CharacterDef::default());
    let mut scene = scene([
        floor(),
        person("me", 0.0).child(ball("shield", vec3(1.0, 1.0, 0.0), 0.3)),
        person("you", 9.0),
    ]);
    scene.add_prefab("shot", ObjectDef::default().motion(flying(Vec3::NEG_Z * 30.0)));
    for (spared, target) in [(true, "you"), (false, "me")] {
        let mut sim = start(scene.clone());
        let shooter = spared.then_some(id(&sim, "me"));
        sim.edit(|world| world.shoot("shot", Vec3::Y, Vec3::X * 5.0, shooter)).unwrap();
        let events = run(&mut sim, 30);
        let hit = hits(&events).next().unwrap();
        assert_eq!(hit.other, Some(id(&sim, target)));
        assert!(
            matches!(hit.detail, Detail::Hit(hit) if hit.shooter == shooter && hit.kind == "shot".into())
        );
    }
}

#[test]
fn a_shot_faces_its_way_without_roll_and_needs_a_direction() {
    let mut scene = SceneDef::default();
    scene.add_prefab("shot", ObjectDef::default().motion(flying(Vec3::X * 30.0)));
    let (mut sim, rng) = (start(scene), &mut Rng::new(1));
    for direction in
        Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain((0..200).map(|_| rng.direction()))
    {
        let shot = sim.edit(|world| world.shoot("shot", Vec3::ZERO, direction, None)).unwrap();
        let pose = sim.world().transform(shot).unwrap();
        assert!(
            pose.forward().abs_diff_eq(direction, 1e-5) && pose.right().y.abs() < 1e-5 && pose.up().y > -1e-5
        );
        assert!(sim.world().velocity(shot).unwrap().linear.abs_diff_eq(direction * 30.0, 1e-4));
    }
    let error = sim.edit(|world| world.shoot("shot", Vec3::ZERO, Vec3::ZERO, None)).unwrap_err();
    assert!(error.to_string().contains("direction"), "{error}");
}

#[test]
fn layers_ghosts_and_hit_boxes_decide_what_stops_it() {
    let (capsules, limbs) = (Layers::only(1), Layers::only(2));
    let hit = |def: ProjectileDef, collides_with: Layers| {
        let head = ball("head", Vec3::ZERO, 0.2).ghost(true).layers(limbs);
        struck(&mut start(scene([
            ball("fog", Vec3::X * 2.0, 1.0).ghost(true),
            ball("foe", Vec3::X * 5.0, 1.0).layers(capsules).motion(moving(Vec3::ZERO)).child(head),
            ball("wall", Vec3::X * 9.0, 1.0),
            bullet(Vec3::ZERO, def).collides_with(collides_with),
        ])))
    };
    let plain = flying(Vec3::X * 100.0);
    assert_eq!(hit(plain.clone(), Layers::ALL).unwrap(), "foe");
    assert_eq!(hit(plain.clone(), !capsules).unwrap(), "wall");
    assert_eq!(hit(plain.hit_boxes(limbs), !capsules).unwrap(), "foe/head");
}

#[test]
fn what_ignores_collisions_stops_it_silently() {
    let mut sim = start(scene([
        ball("wall", Vec3::X * 3.0, 1.0).ignore_collisions(true),
        bullet(Vec3::ZERO, flying(Vec3::X * 300.0)),
    ]));
    assert_eq!(run(&mut sim, 3).iter().map(|event| event.kind).collect::<Vec<_>>(), [EventKind::Despawn]);
}

#[test]
fn a_fast_thin_door_does_not_jump_a_slow_arrow() {
    let door = block(Vec3::X * 10.3, vec3(0.02, 2.0, 2.0)).name("door");
    let door = door.motion(KinematicDef::default().velocity(Vec3::NEG_X * 60.0));
    assert_eq!(struck(&mut start(scene([door, bullet(Vec3::ZERO, flying(Vec3::X))]))).unwrap(), "door");
}

#[test]
fn one_that_leaves_the_bounds_is_disabled_and_still_expires() {
    for velocity in [Vec3::NEG_Y * 300.0, Vec3::X * 9000.0] {
        let mut sim = start(scene([floor(), bullet(vec3(150.0, 1.0, 0.0), flying(velocity))]));
        let events = run(&mut sim, 400);
        assert_eq!(ticks_of(&events, EventKind::OutOfBounds).len(), 1);
        assert_eq!(ticks_of(&events, EventKind::Despawn), [300]);
    }
}

#[test]
fn what_is_attached_to_it_goes_with_it() {
    let rocket = bullet(Vec3::ZERO, flying(Vec3::X * 30.0)).child(ObjectDef::named("flame").at(Vec3::NEG_X));
    let mut sim = start(scene([ball("wall", Vec3::X * 9.0, 1.0), rocket]));
    run(&mut sim, 10);
    assert!(position(&sim, "bullet/flame").abs_diff_eq(Vec3::X * 4.0, 1e-4));
    assert_eq!(ticks_of(&run(&mut sim, 10), EventKind::Despawn), [16, 16]);
}

#[test]
fn it_gives_a_body_its_momentum() {
    let target = ball("ball", Vec3::X * 4.0, 0.5).motion(BodyDef::default().mass(2.0).gravity(false));
    let mut sim = start(scene([target, bullet(Vec3::ZERO, flying(Vec3::X * 300.0))]));
    assert_eq!(struck(&mut sim).unwrap(), "ball");
    assert!(velocity(&sim, "ball").abs_diff_eq(Vec3::X * 1.5, 1e-3));
}

#[test]
fn a_bad_projectile_is_refused_by_its_key() {
    let good = ProjectileDef::default;
    for (def, key) in [
        (good().radius(-1.0), "projectile.radius"),
        (good().mass(f32::NAN), "projectile.mass"),
        (good().lifetime(-1.0), "projectile.lifetime"),
        (good().velocity(Vec3::X * 1e9), "projectile.velocity.x"),
    ] {
        assert_eq!(Content::bake(scene([bullet(Vec3::ZERO, def)])).unwrap_err().key, key);
    }
}

#[test]
fn a_firefight_among_movers_and_ghosts_survives_rollback_and_threads() {
    let (mut scene, rng) = (room(Transform::IDENTITY, 5.0, true), &mut Rng::new(8));
    for at in 0..20 {
        let motion = moving(rng.direction() * 6.0).spin(rng.direction()).gravity(at % 3 == 0);
        scene.add(
            ObjectDef::default()
                .shape(SHAPES[at % 5])
                .transform(any_pose(rng, 4.0))
                .ghost(at % 4 == 1)
                .motion(motion),
        );
    }
    scene.add(ball("fog", Vec3::ZERO, 2.0).ghost(true));
    scene.add_prefab("shot", ObjectDef::default().motion(flying(Vec3::X * 40.0).gravity(true).lifetime(0.2)));
    let game = |rules: &mut Rules| {
        rules.before_physics(|world: &mut World| {
            (0..6).try_for_each(|_| {
                let (from, direction) = (world.rng().direction() * 4.0, world.rng().direction());
                world.shoot("shot", from, direction, None).map(drop)
            })
        });
    };
    assert_deterministic(&bake(scene), &game, 90, |_| InputFrame::default());
}

proptest::proptest! {
    #![proptest_config(cases(12))]

    /// One that falls is searched for at every tick, and one that flies straight only when it nears something.
    #[test]
    fn looking_ahead_changes_no_hit(seed: u64, speed in 5.0_f32..200.0, radius in 0.0_f32..0.2) {
        let play = |gravity: bool| {
            let (mut scene, rng) = (room(Transform::IDENTITY, 20.0, seed.is_multiple_of(2)), &mut Rng::new(seed));
            scene.settings.gravity = Vec3::ZERO;
            for at in 0..40 {
                scene.add(ObjectDef::default().shape(SHAPES[at % 5]).transform(any_pose(rng, 18.0)));
            }
            for _ in 0..200 {
                let shot = flying(rng.direction() * speed).radius(radius).gravity(gravity);
                scene.add(ObjectDef::default().at(rng.direction() * rng.range(0.0..19.0)).motion(shot));
            }
            let events = run(&mut start(scene), 120);
            hits(&events).map(|hit| (hit.tick, hit.object, hit.other, hit.contact().unwrap().point)).collect::<Vec<_>>()
        };
        let straight = play(false);
        proptest::prop_assert!(!straight.is_empty());
        proptest::prop_assert_eq!(straight, play(true));
    }
}
