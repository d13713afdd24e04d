use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwork_sim::scene::ObjectDef;
use tickwork_sim::{ErrorKind, EventKind, InputFrame, PlayerInput, Rules, Sim};

use crate::support::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Starts(u32);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Age(u32);

fn traveller() -> Sim {
    let game = |rules: &mut Rules| {
        rules.carried_resource::<Starts>("starts");
        rules.resource::<Age>("age");
        rules.on_start(|world| world.resource_mut::<Starts>().map(|starts| starts.0 += 1));
        rules.after_physics(|world| {
            if world.tick() == 4 {
                world.change_level("cave");
            }
            world.resource_mut::<Age>().map(|age| age.0 += 1)
        });
    };
    Sim::new(bake(scene([floor()])), &game).unwrap()
}

fn with_cave(mut sim: Sim, tick_rate: u32) -> Sim {
    let mut cave = scene([ObjectDef::named("bat")]);
    cave.settings.tick_rate = tick_rate;
    let cave = bake(cave);
    sim.set_levels(Arc::new(move |_: &str| Ok(Arc::clone(&cave))));
    sim
}

#[test]
fn a_level_changes_after_the_delay_and_carries_what_was_chosen() {
    let mut sim = with_cave(traveller(), 60);
    let events = run_with(&mut sim, &InputFrame::solo(PlayerInput::idle()), 25);
    assert_eq!(
        (ticks_of(&events, EventKind::Level), ticks_of(&events, EventKind::Joined)),
        (vec![20], vec![1])
    );
    let world = sim.world();
    assert_eq!(
        (world.level(), world.find("bat").is_ok(), world.find("floor").is_ok()),
        (Some("cave"), true, false)
    );
    assert_eq!((world.resource::<Starts>().unwrap().0, world.resource::<Age>().unwrap().0), (2, 6));
}

#[test]
fn a_rollback_and_a_late_joiner_both_cross_the_change() {
    let mut sim = with_cave(traveller(), 60);
    run(&mut sim, 18);
    let saved = sim.save();
    run(&mut sim, 7);
    let (expected, bytes) = (sim.checksum(), sim.state_bytes().unwrap());
    sim.restore(&saved).unwrap();
    assert_eq!((sim.world().find("floor").is_ok(), sim.world().next_level()), (true, Some("cave")));
    run(&mut sim, 7);
    assert_eq!(sim.checksum(), expected);

    let mut joiner = with_cave(traveller(), 60);
    joiner.load_state_bytes(&bytes).unwrap();
    assert_eq!((joiner.checksum(), joiner.world().find("bat").is_ok()), (expected, true));
}

#[test]
fn a_level_that_cannot_be_loaded_changes_nothing_and_can_be_tried_again() {
    for (mut sim, cause) in [(traveller(), "set_levels"), (with_cave(traveller(), 30), "its tick rate is 30")]
    {
        run(&mut sim, 19);
        let error = sim.step(&InputFrame::default()).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::Level { .. }) && error.to_string().contains(cause),
            "{error}"
        );
        assert_eq!(ticks_of(&run(&mut with_cave(sim, 60), 1), EventKind::Level), [20]);
    }
}
