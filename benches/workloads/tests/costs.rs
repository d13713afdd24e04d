//! What a tick may cost besides time, and that the workloads do their work.

use tickwork_workloads::{Engine, Plan, Rollback, Run, TICKS, Tickwork, Workload};

fn warm(plan: &Plan) -> Tickwork {
    let mut run = Run::new(Tickwork::new(plan));
    run.advance(TICKS);
    assert_eq!(run.outcome().check(plan), Ok(()));
    run.engine
}

#[test]
fn a_warm_match_allocates_nothing_and_saves_in_under_200_kb() {
    let mut sim = warm(&Workload::Match.plan());
    let counted = allocation_counter::measure(|| (0..TICKS).for_each(|_| sim.step()));
    assert_eq!(counted.count_total, 0);
    let bytes = sim.save().size_in_bytes();
    assert!(bytes < 200_000, "{bytes} bytes");
}

#[test]
fn distant_statics_add_nothing_to_a_saved_match() {
    let saved = |plan: Plan| Run::new(Tickwork::new(&plan)).engine.save().size_in_bytes();
    assert_eq!(saved(Workload::Match.plan()), saved(Workload::Match.plan().with_distant_statics(10_000)));
}

#[test]
fn every_workload_has_the_same_checksum_on_two_threads() {
    for workload in Workload::ALL {
        let plan = workload.plan();
        let [one, two] = [1, 2].map(|threads| {
            let mut sim = Tickwork::new(&plan).threads(threads);
            (0..15).for_each(|_| sim.step());
            sim.checksum()
        });
        assert_eq!(one, two, "{}", workload.name());
    }
}

#[test]
fn a_stocked_prefab_spawns_without_allocating_and_an_empty_pool_keeps_what_it_grew() {
    use tickwork_sim::math::Vec3;
    use tickwork_sim::scene::{MoverDef, ObjectDef, SceneDef};
    use tickwork_sim::{Content, InputFrame, Plain, Sim};

    let mut scene = SceneDef::default();
    scene.add_prefab(
        "spark",
        ObjectDef::default().motion(MoverDef::default()).child(ObjectDef::default()).pool(300),
    );
    let mut sim = Sim::new(Content::bake(scene).unwrap(), &Plain).unwrap();
    let mut ids = Vec::with_capacity(1000);
    // Spawns some, takes them back on the next tick, and says how often the spawning allocated.
    let mut burst = |count: usize| {
        let spawn = |world: &mut tickwork_sim::World| {
            (0..count).try_for_each(|_| world.spawn("spark", Vec3::ZERO).map(|id| ids.push(id)))
        };
        let counted = allocation_counter::measure(|| sim.edit(spawn).unwrap());
        sim.step(&InputFrame::default()).unwrap();
        sim.edit(|world| ids.drain(..).try_for_each(|id| world.despawn(id))).unwrap();
        sim.step(&InputFrame::default()).unwrap();
        counted.count_total
    };
    // The first sets up buffers that do not depend on the count.
    burst(1);
    assert_eq!(burst(300), 0);
    assert!(burst(1000) > 0);
    assert_eq!(burst(1000), 0);
}
