//! Whole matches of the arena.

use std::collections::{BTreeMap, BTreeSet};

use tickwork::harness::{FuzzOptions, fuzz};
use tickwork::prelude::*;
use tickwork_arena::{Arena, Contestant, Match, Phase};

fn start() -> Sim {
    tickwork_arena::scene().unwrap().start(&Arena).unwrap()
}

fn game(sim: &Sim) -> &Match {
    sim.world().resource().unwrap()
}

#[test]
fn sixteen_bots_play_a_whole_round_and_use_the_whole_level() {
    let mut sim = start();
    let (mut phases, mut events, mut items, mut grounds) =
        (vec![Phase::WarmUp], BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    let (mut fastest_crate, mut final_scores) = (0.0, Vec::new());
    while phases.len() < 4 {
        sim.step(&InputFrame::default()).unwrap();
        sim.check_invariants().unwrap();
        let world = sim.world();
        for event in sim.events() {
            *events.entry(event.kind.name()).or_insert(0) += 1;
            items.extend(event.item().and_then(|item| world.content().kind_name(item)).map(str::to_owned));
        }
        for fighter in world.objects_of_kind("fighter") {
            let ground =
                world.with(fighter, Character::ground).unwrap().map(|ground| world.label(ground.object));
            let height = world.transform(fighter).unwrap().position.y.round() as i32;
            grounds.extend(ground.map(|ground| (ground == "lift", height)));
        }
        let speeds = world.objects_of_kind("crate").map(|id| world.velocity(id).unwrap().linear.length());
        fastest_crate = speeds.fold(fastest_crate, math::max);
        if phases.last() != Some(&game(&sim).phase) {
            phases.push(game(&sim).phase);
            final_scores.clone_from(&game(&sim).seats);
        }
    }
    assert_eq!(phases, [Phase::WarmUp, Phase::Playing, Phase::Scoreboard, Phase::WarmUp]);
    assert_eq!(final_scores.len(), 16);
    assert!(final_scores.iter().filter(|seat| seat.kills > 0).count() >= 12, "{final_scores:?}");
    assert!(
        events["killed"] >= 50 && events["blast"] >= 5 && !events.contains_key("out_of_bounds"),
        "{events:?}"
    );
    assert_eq!(Vec::from_iter(items), ["ammunition", "launcher", "medkit"]);
    assert!(fastest_crate > 4.0, "no crate was thrown: {fastest_crate} m/s");
    // The floor, the keep, the gallery, and the lift half-way.
    assert!(
        [(false, 0), (false, 2), (false, 4), (true, 2)].iter().all(|place| grounds.contains(place)),
        "{grounds:?}"
    );
}

#[test]
fn a_player_joins_shoots_sees_it_on_the_hud_and_leaves() {
    let mut sim = start();
    let firing = InputFrame::solo(PlayerInput::idle().holding(Buttons::FIRE));
    // A shot every 7 ticks, from the first.
    (0..15).for_each(|_| sim.step(&firing).unwrap());
    let snapshot = sim.snapshot();
    assert!(
        snapshot.hud.iter().any(|item| item.text == "Machine gun: 77" && item.player == Some(PlayerId(0))),
        "{:?}",
        snapshot.hud
    );
    let seat = game(&sim).seats[16];
    assert_eq!((seat.who, snapshot.players[0].1.id), (Contestant::Player(PlayerId(0)), seat.fighter));
    assert!(!snapshot.sounds.is_empty());
    sim.step(&InputFrame::default()).unwrap();
    assert_eq!((game(&sim).seats.len(), sim.world().exists(seat.fighter.unwrap())), (16, false));
}

#[test]
fn fuzzing_breaks_no_invariant() {
    let report = fuzz(&start(), &FuzzOptions::default().runs(2).ticks(600).seed(1));
    assert!(report.failure.is_none(), "{report}");
}
