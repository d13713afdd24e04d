//! Spawners, and their sounds under rollback.

use proptest::prelude::*;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::*;
use tickwork_sim::{
    Content, Detail, Event, EventKind, EventLedger, EventStatus, InputFrame, Kind, Layers, PlayerInput,
    Rules, Shape, Sim, Spawner,
};

use crate::stage::*;

/// A floor, and a prefab "medkit" of radius 0.5.
fn stocked() -> SceneDef {
    let mut scene = floored();
    scene.add_prefab("medkit", ObjectDef::default().shape(Shape::Sphere { radius: 0.5 }));
    scene.add_sound(SoundDef::new("chime", AssetRef::default()));
    scene
}

fn medkit(x: f32, z: f32) -> ObjectDef {
    ObjectDef::named("medkit")
        .at(vec3(x, 0.9, z))
        .spawner(SpawnerDef::new("medkit").respawn(1.0).sound(SoundId(0)))
}

fn bystander(name: &str, x: f32) -> ObjectDef {
    ObjectDef::named(name).at(Vec3::X * x).motion(CharacterDef::default())
}

fn forward() -> InputFrame {
    InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0))
}

fn takers(sim: &mut Sim, ticks: u64) -> Vec<String> {
    let pickups = run(sim, ticks).into_iter().filter(|event| event.kind == EventKind::Pickup);
    pickups.map(|event| sim.world().label(event.other.unwrap())).collect()
}

/// The hero, walking forward from the start, reaches the item on tick 100.
fn corridor() -> SceneDef {
    let mut scene = stocked();
    scene.add(hero()).add(medkit(0.0, -0.8 - 99.5 * 2.5 / 60.0));
    scene
}

#[test]
fn an_item_shows_is_taken_and_comes_back() {
    let (mut sim, id) = started(corridor(), "medkit");
    let shown = |sim: &Sim| sim.snapshot().instance(id).is_some();
    let mut events = run_with(&mut sim, &forward(), 99);
    assert!(shown(&sim) && sim.world().transform(id).unwrap().forward().x.abs() > 0.5, "it shows, and turns");
    events.extend(run_with(&mut sim, &forward(), 1));
    assert!(!shown(&sim));
    assert_eq!(sim.world().get::<Spawner>(id).unwrap().ticks_left(), 60);
    assert_eq!(
        sim.snapshot().sounds.iter().map(|cue| cue.position).collect::<Vec<_>>(),
        [position(&sim, id)]
    );
    events.extend(run_with(&mut sim, &forward(), 100));
    assert!(shown(&sim));
    events.retain(|event| event.object == Some(id) || event.other == Some(id));
    let (hero, item) = (sim.world().find("hero").ok(), Some(Kind::new("medkit")));
    let told: Vec<_> =
        events.iter().map(|event| (event.tick, event.kind, event.other, event.item())).collect();
    assert_eq!(told, [(100, EventKind::Pickup, hero, item), (160, EventKind::Respawn, None, item)]);
}

#[test]
fn of_two_characters_on_one_tick_the_nearer_gets_it_and_then_the_first() {
    for (second, winner) in [(0.7, "left"), (0.6, "right")] {
        let mut scene = stocked();
        scene.add(bystander("left", -0.7)).add(bystander("right", second)).add(medkit(0.0, 0.0));
        let (mut sim, _) = started(scene, "medkit");
        assert_repeatable(&mut sim.fork(), &InputFrame::default(), 70);
        assert_eq!(takers(&mut sim, 10), [winner]);
    }
}

#[test]
fn a_character_that_stands_on_a_spawner_takes_each_item() {
    let mut scene = stocked();
    scene.add(hero()).add(medkit(0.0, 0.0));
    let events = run(&mut started(scene, "medkit").0, 130);
    assert_eq!(ticks_of(&events, EventKind::Pickup), [1, 61, 121]);
    assert_eq!(ticks_of(&events, EventKind::Respawn), [61, 121]);
}

#[test]
fn layers_flags_and_the_game_say_who_may_collect() {
    let mut scene = stocked();
    scene.add(medkit(0.0, 0.0).collides_with(!Layers::only(3)).scale(Vec3::splat(10.0)));
    scene.add(bystander("other layer", 0.0).layers(Layers::only(3)));
    scene.add(bystander("ignored", 1.0).ignore_collisions(true));
    scene.add(bystander("disabled", -1.0).enabled(false));
    scene.add(block(vec3(0.0, 0.5, 2.0), Vec3::ONE).motion(MoverDef::default()));
    scene.add(bystander("healthy", 2.0)).add(bystander("hurt", 3.0));
    let game =
        |rules: &mut Rules| rules.may_collect(|world, claim| world.label(claim.character) != "healthy");
    assert_eq!(takers(&mut Sim::new(Content::bake(scene).unwrap(), &game).unwrap(), 10), ["hurt"]);
}

#[test]
fn a_spawner_rides_on_its_parent_and_is_not_missed_at_speed() {
    let mut scene = stocked();
    scene.add(
        ObjectDef::named("cart")
            .at(Vec3::X * -22.5)
            .motion(KinematicDef::default().velocity(Vec3::X * 300.0)),
    );
    scene.add(hero()).add(medkit(0.0, 0.0).parent("cart"));
    let (mut sim, id) = started(scene, "medkit");
    assert_eq!(ticks_of(&run(&mut sim, 10), EventKind::Pickup), [5]);
    assert_near(position(&sim, id), vec3(27.5, 0.9, 0.0), 1e-4);
}

fn ball(name: &str, at: Vec3, motion: impl Into<Motion>) -> ObjectDef {
    ObjectDef::named(name).at(at).shape(Shape::Sphere { radius: 0.1 }).motion(motion)
}

fn offered_to(collectors: Collectors, x: f32) -> ObjectDef {
    medkit(x, 0.0).spawner(SpawnerDef::new("medkit").collected_by(collectors))
}

#[test]
fn each_way_of_moving_collects_only_where_it_is_named_and_is_not_missed_at_speed() {
    let (from, velocity) = (vec3(-7.0, 0.9, 0.0), Vec3::X * 240.0);
    let ways: [(Collectors, Motion); 4] = [
        (Collectors::NONE.body(true), BodyDef::default().velocity(velocity).into()),
        (Collectors::NONE.mover(true), MoverDef::default().velocity(velocity).into()),
        (Collectors::NONE.kinematic(true), KinematicDef::default().velocity(velocity).into()),
        (Collectors::NONE.projectile(true), ProjectileDef::default().velocity(velocity).into()),
    ];
    for (own, motion) in &ways {
        for collectors in ways.iter().map(|way| way.0).chain([Collectors::default()]) {
            let mut scene = stocked();
            scene.add(offered_to(collectors, 0.0)).add(ball("it", from, motion.clone()));
            let (mut sim, _) = started(scene, "medkit");
            assert_repeatable(&mut sim.fork(), &InputFrame::default(), 4);
            assert_eq!(
                takers(&mut sim, 4).len(),
                usize::from(collectors == *own),
                "{motion:?}, {collectors:?}"
            );
        }
    }
}

#[test]
fn what_a_wall_stops_takes_the_item_before_it_and_not_the_one_behind() {
    let velocity = Vec3::X * 240.0;
    let ways: [Motion; 2] =
        [BodyDef::default().velocity(velocity).into(), ProjectileDef::default().velocity(velocity).into()];
    for motion in ways {
        let mut scene = stocked();
        let both = Collectors::NONE.body(true).projectile(true);
        scene.add(
            block(vec3(0.0, 1.0, 0.0), vec3(0.1, 2.0, 2.0))
                .surface(tickwork_sim::Surface::default().restitution(1.0)),
        );
        scene.add(offered_to(both, -1.5)).add(offered_to(both, 0.8).name("behind"));
        scene.add(ball("it", vec3(-7.0, 0.9, 0.0), motion));
        let (mut sim, before) = started(scene, "medkit");
        let events = run(&mut sim, 6);
        let taken = events.iter().filter(|it| it.kind == EventKind::Pickup).map(|it| (it.object, &it.detail));
        assert_eq!(Vec::from_iter(taken), [(Some(before), &Detail::Kind(Kind::new("medkit")))]);
    }
}

#[test]
fn a_body_collects_by_its_parts_but_not_its_own_load() {
    let bodies = Collectors::NONE.body(true);
    for (collectors, expected) in [(Collectors::default(), &[][..]), (bodies, &["crane"])] {
        let mut scene = stocked();
        let arm = ObjectDef::default().at(Vec3::X * 3.0).shape(Shape::Sphere { radius: 0.1 });
        scene.add(ball("crane", vec3(-3.0, 0.9, 0.0), BodyDef::default().gravity(false)).child(arm));
        scene.add(offered_to(collectors, 0.0));
        scene.add(offered_to(bodies, 0.0).name("load").at(Vec3::ZERO).parent("crane"));
        assert_eq!(takers(&mut started(scene, "medkit").0, 6), expected);
    }
}

#[test]
fn who_may_collect_changes_no_checksum_until_it_changes_play() {
    let sums = [Collectors::default(), Collectors::NONE.body(true)].map(|collectors| {
        let mut scene = stocked();
        scene.add(offered_to(collectors, 0.0));
        let mut sim = started(scene, "medkit").0;
        assert_eq!(takers(&mut sim, 3), [""; 0]);
        sim.checksum()
    });
    assert_eq!(sums[0], sums[1]);
}

#[test]
fn a_bad_spawner_is_refused_with_its_key() {
    let good = || SpawnerDef::new("medkit");
    let cases = [
        (
            SpawnerDef::new("medkid"),
            "`spawner.item`: there is no prefab called \"medkid\"; did you mean \"medkit\"?",
        ),
        (good().respawn(-1.0), "`spawner.respawn`"),
        (good().radius(f32::NAN), "`spawner.radius`"),
        (good().sound(SoundId(1)), "`spawner.sound`"),
    ];
    for (spawner, cause) in cases {
        let mut scene = stocked();
        scene.add(ObjectDef::default().spawner(spawner));
        let error = refusal(scene);
        assert!(error.contains(cause), "{error}");
    }
}

/// Simulates ticks 96 to 104 once for each run, in which the hero stands still for that many ticks first.
/// Returns what a listener is told of sounds in each run.
fn heard(scene: SceneDef, runs: &[u64]) -> Vec<Vec<(EventStatus, u64)>> {
    let (mut sim, _) = started(scene, "hero");
    run_with(&mut sim, &forward(), 95);
    let (saved, mut ledger) = (sim.save(), EventLedger::default());
    let attempt = |&late: &u64| {
        sim.restore(&saved).unwrap();
        for step in 0..9 {
            sim.step(&if step < late { InputFrame::solo(PlayerInput::idle()) } else { forward() }).unwrap();
            ledger.record(sim.tick(), sim.events());
        }
        let sounding = |(status, event): (_, Event)| event.sound.map(|_| (status, event.tick));
        ledger.drain().into_iter().filter_map(sounding).collect()
    };
    runs.iter().map(attempt).collect()
}

#[test]
fn a_pickup_that_is_simulated_again_five_times_sounds_once() {
    assert_eq!(heard(corridor(), &[0; 6]).concat(), [(EventStatus::New, 100)]);
}

#[test]
fn a_late_input_that_makes_undoes_or_moves_a_pickup_is_reported_once() {
    use EventStatus::{Cancelled, New};
    let nearer = || {
        let mut scene = corridor();
        scene.objects[2].transform.position.z += 2.0 * 2.5 / 60.0;
        scene
    };
    assert_eq!(heard(nearer(), &[9, 0, 0]), [vec![], vec![(New, 98)], vec![]]);
    assert_eq!(heard(nearer(), &[0, 9, 9]), [vec![(New, 98)], vec![(Cancelled, 98)], vec![]]);
    assert_eq!(heard(nearer(), &[0, 1]), [vec![(New, 98)], vec![]]);
}

#[test]
fn two_sounds_of_one_object_on_one_tick_are_both_delivered() {
    let mut scene = stocked();
    let step = MarkerDef::new("idle", 99.0 / 60.0, "step").sound(SoundId(0));
    add_puppet(&mut scene, hero(), AnimationDef::default().play("idle").markers(vec![step.clone(), step]));
    assert_eq!(heard(scene, &[0, 0]).concat(), [(EventStatus::New, 100); 2]);
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn pickups_and_respawns_alternate_on_time_in_any_crowd(seed in any::<u64>(), respawn in 0..40_u64) {
        let mut scene = stocked();
        scene.settings.seed = seed;
        let spawner = SpawnerDef::new("medkit").respawn(respawn as f32 / 60.0).radius(1.0);
        for at in 0..9 {
            let spot = vec3((at % 3) as f32, 0.0, (at / 3) as f32) * 2.0;
            scene.add(ObjectDef::default().at(spot).motion(CharacterDef::wanderer()));
            scene.add(ObjectDef::named(at.to_string()).at(spot + vec3(1.0, 1.0, 0.0)).spawner(spawner.clone()));
        }
        let (mut sim, _) = started(scene, "0");
        let events = run(&mut sim, 240);
        for (_, id) in sim.content().names() {
            let own: Vec<_> = events.iter().filter(|event| event.object == Some(id)).collect();
            prop_assert!(own.iter().step_by(2).all(|event| event.kind == EventKind::Pickup));
            for pair in own.chunks_exact(2) {
                prop_assert_eq!((pair[1].kind, pair[1].tick), (EventKind::Respawn, pair[0].tick + respawn.max(1)));
            }
        }
        prop_assert!(ticks_of(&events, EventKind::Respawn).len() >= 6);
        assert_repeatable(&mut sim, &InputFrame::default(), 60);
    }
}
