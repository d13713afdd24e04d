use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{MoverDef, ObjectDef, SceneDef};
use tickwork_sim::value::Value;
use tickwork_sim::{
    Buttons, Checksums, History, InputFrame, Mismatch, Plain, PlayerId, PlayerInput, Result, Rules, Sim,
    Threads, World,
};

use crate::objects::{Health, ball, with_health};
use crate::support::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Log(Vec<u64>);

#[derive(Clone, Serialize, Deserialize)]
struct Rare {
    label: String,
}

/// Spawns, reshapes and despawns objects by the buttons and by chance, and logs the order in which it sees them.
fn churn(rules: &mut Rules) {
    with_health(rules);
    rules.component::<Rare>("rare");
    rules.resource::<Log>("log");
    rules.before_physics(|world: &mut World| -> Result {
        let buttons = world.input(PlayerId(0)).buttons;
        if buttons.contains(Buttons::FIRE) {
            let at = world.rng().direction() * 5.0 + Vec3::Y * 6.0;
            world.spawn("spark", at)?;
        }
        if world.pressed(PlayerId(0), Buttons::USE) {
            let odd = world.spawn_empty(Vec3::ONE)?;
            world.insert(odd, Rare { label: odd.to_string() })?;
            world.insert(odd, Health(4))?;
        }
        if let (true, Ok(rock)) = (buttons.contains(Buttons::JUMP), world.find("rock")) {
            world.insert(rock, Health(6))?;
        }
        let mut order = Vec::new();
        world.each::<&mut Health>(|id, health| {
            health.0 -= 1;
            order.push(id.to_bits());
        })?;
        world.resource_mut::<Log>()?.0 = order;
        world
            .objects_with::<Health>()
            .try_for_each(|id| if world.get::<Health>(id)?.0 < 0 { world.despawn(id) } else { Ok(()) })
    });
}

fn forge() -> SceneDef {
    let mut scene = scene([floor(), ball().name("rock").at(Vec3::Y)]);
    let spark = ball().motion(MoverDef::default().velocity(vec3(1.0, -20.0, 0.0)).gravity(true));
    scene.add_prefab(
        "spark",
        spark.component("health", Value::Int(25)).child(ObjectDef::default().at(Vec3::Y)),
    );
    scene
}

fn holding(buttons: u32) -> InputFrame {
    InputFrame::solo(PlayerInput::idle().holding(Buttons(buttons)))
}

fn played(ticks: u32) -> Sim {
    let mut sim = Sim::new(bake(forge()), &churn).unwrap();
    (0..ticks).for_each(|tick| sim.step(&holding(tick * 7 % 16)).unwrap());
    sim
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn restoring_changes_nothing(inputs in prop::collection::vec(0_u32..16, 20..60)) {
        assert_deterministic(&bake(forge()), &churn, inputs.len() as u64, |tick| holding(inputs[tick as usize]));
    }

    #[test]
    fn any_saved_state_can_follow_any_other(jumps in prop::collection::vec(0_usize..40, 1..20)) {
        let mut sim = played(0);
        let states: Vec<_> = (0..41).map(|tick| {
            let state = (sim.save(), sim.dump().unwrap(), sim.checksum());
            sim.step(&holding(tick * 7 % 16)).unwrap();
            state
        }).collect();
        let mut other = played(9);
        for tick in jumps {
            other.restore(&states[tick].0).unwrap();
            prop_assert_eq!(&other.dump().unwrap(), &states[tick].1);
            other.step(&holding(tick as u32 * 7 % 16)).unwrap();
            prop_assert_eq!(other.checksum(), states[tick + 1].2);
        }
    }

    #[test]
    fn damaged_state_bytes_are_refused_and_change_nothing(at: prop::sample::Index, bit in 0_u8..8, cut: bool) {
        let mut sim = played(12);
        let (before, mut bytes) = (sim.checksum(), played(20).state_bytes().unwrap());
        let at = at.index(bytes.len());
        if cut { bytes.truncate(at) } else { bytes[at] ^= 1 << bit }
        prop_assert!(sim.load_state_bytes(&bytes).is_err());
        prop_assert_eq!(sim.checksum(), before);
    }
}

#[test]
fn a_mispredicted_new_kind_of_object_leaves_no_trace() {
    let (mut straight, mut rolled) = (played(0), played(0));
    let saved = rolled.save();
    run_with(&mut rolled, &holding(Buttons::USE.0), 1);
    rolled.restore(&saved).unwrap();
    for buttons in [4, 4, 8, 4, 1, 8] {
        for sim in [&mut straight, &mut rolled] {
            sim.step(&holding(buttons)).unwrap();
        }
        assert_eq!(
            straight.world().resource::<Log>().unwrap().0,
            rolled.world().resource::<Log>().unwrap().0
        );
        assert_eq!((straight.checksum(), straight.events()), (rolled.checksum(), rolled.events()));
    }
    assert_eq!(straight.world().resource::<Log>().unwrap().0.len(), 6);
}

#[test]
fn a_fork_looks_ahead_without_touching_the_original() {
    let mut sim = played(10);
    let (before, mut fork) = (sim.checksum(), sim.fork());
    run_with(&mut fork, &holding(4), 30);
    assert_eq!(sim.checksum(), before);
    run_with(&mut sim, &holding(4), 30);
    assert_eq!(sim.checksum(), fork.checksum());
}

#[test]
fn the_history_holds_its_last_ticks_and_forgets_a_future_that_was_rolled_back() {
    let (mut sim, mut history) = (played(0), History::new(8));
    for _ in 0..20 {
        history.save(&sim);
        sim.step(&holding(4)).unwrap();
    }
    assert_eq!(
        (0..30).filter(|&tick| history.get(tick).is_some()).collect::<Vec<_>>(),
        Vec::from_iter(12..20)
    );
    assert!(history.restore(&mut sim, 11).unwrap_err().to_string().contains("tick 11 is not in the history"));
    history.restore(&mut sim, 14).unwrap();
    run(&mut sim, 3);
    history.save(&sim);
    assert_eq!((0..30).filter(|&tick| history.get(tick).is_some()).collect::<Vec<_>>(), [12, 13, 14, 17]);
}

#[test]
fn a_late_joiner_continues_from_state_bytes_and_another_scene_or_game_is_refused() {
    let (mut host, mut joiner) = (played(30), played(0));
    let bytes = host.state_bytes().unwrap();
    joiner.load_state_bytes(&bytes).unwrap();
    for sim in [&mut host, &mut joiner] {
        run_with(sim, &holding(4), 30);
    }
    assert_eq!((joiner.tick(), joiner.checksum()), (60, host.checksum()));

    let mut reseeded = forge();
    reseeded.settings.seed = 1;
    let mut stranger = Sim::new(bake(reseeded), &churn).unwrap();
    assert!(stranger.load_state_bytes(&bytes).unwrap_err().to_string().contains("the scene differs"));
    let newer = Sim::new(bake(forge()), &|rules: &mut Rules| {
        churn(rules);
        rules.version(2);
    });
    assert_eq!(
        host.fingerprint().check(&newer.unwrap().fingerprint()),
        Err(Mismatch::GameRules { ours: 0, theirs: 2 })
    );
    assert!(start(scene([])).restore(&host.save()).unwrap_err().to_string().contains("another game"));
}

#[test]
fn a_forged_dump_is_refused() {
    let mut sim = played(10);
    let sound = sim.dump().unwrap();
    let mut orphaned = sound.clone();
    orphaned.components.remove("transform");
    let mut unissued = sound.clone();
    unissued.resources.remove("ids");
    let mut foreign = sound.clone();
    foreign.components.get_mut("origin").unwrap()[0].1 = Value::Uint(9999);
    for (dump, cause) in
        [(orphaned, "not a whole object"), (unissued, "do not match its ids"), (foreign, "another scene")]
    {
        let error = sim.load(&dump).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(sim.dump().unwrap(), sound);
    }
}

#[test]
fn a_change_shows_in_its_own_part_of_the_checksums_alone() {
    let mut sim = played(10);
    let [mut before, mut after] = [(); 2].map(|()| Checksums::default());
    sim.checksums(sim.layout(), &mut before);
    assert_eq!(before.total, sim.checksum());
    sim.edit(|world| {
        world.get_mut::<Health>(world.objects_with::<Health>().next().unwrap()).map(|it| it.0 ^= 1)
    })
    .unwrap();
    sim.checksums(&sim.layout().clone(), &mut after);
    let changed =
        sim.layout().names().zip(before.parts.iter().zip(&after.parts)).filter(|(_, (a, b))| a != b);
    assert_eq!(changed.map(|(name, _)| name).collect::<Vec<_>>(), ["health"]);
    assert_ne!(before.total, after.total);
}

#[test]
fn registering_a_component_that_nothing_has_changes_no_checksum() {
    let content = bake(scene([ball().motion(MoverDef::default())]));
    assert_eq!(
        Sim::new(content.clone(), &Plain).unwrap().checksum(),
        Sim::new(content, &with_health).unwrap().checksum()
    );
}

#[test]
fn many_sims_step_side_by_side_as_they_would_alone() {
    let inputs: Vec<_> = (0..9).map(holding).collect();
    let mut sims: Vec<_> = (0..9).map(played).collect();
    assert!(Sim::step_all(sims.iter_mut().zip(&inputs), &Threads::new(3)).iter().all(Result::is_ok));
    for (at, sim) in (0..).zip(&sims) {
        let mut alone = played(at);
        alone.step(&holding(at)).unwrap();
        assert_eq!(sim.checksum(), alone.checksum());
    }
}

#[test]
fn a_sim_can_cross_threads() {
    fn shareable<T: Send + Sync>(sim: T) -> T {
        sim
    }
    let sim = shareable(played(3));
    assert_eq!(std::thread::spawn(move || sim.checksum()).join().unwrap(), played(3).checksum());
}

#[test]
fn a_state_that_gives_a_projectile_a_collider_is_refused() {
    let ball =
        ObjectDef::default().shape(tickwork_sim::Shape::Sphere { radius: 1.0 }).motion(MoverDef::default());
    let mut sim =
        start(scene([ball, ObjectDef::named("shot").motion(tickwork_sim::scene::ProjectileDef::default())]));
    let mut dump = sim.dump().unwrap();
    dump.components.get_mut("collider").unwrap()[0].0 = sim.world().find("shot").unwrap();
    assert_eq!(
        sim.load(&dump).unwrap_err().to_string(),
        "cannot load the state: shot cannot have a collider"
    );
}
