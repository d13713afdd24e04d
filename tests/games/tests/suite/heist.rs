use std::collections::BTreeMap;

use tickwork::harness::{Replay, check};
use tickwork::prelude::*;
use tickwork_test_games::heist::{self, Heist, Scores};

fn frames(sim: &Sim, ticks: std::ops::Range<u64>) -> impl Iterator<Item = InputFrame> + use<> {
    let script = heist::script(sim).unwrap();
    ticks.map(move |tick| {
        let mut frame = InputFrame::default();
        script.frame(tick, &mut frame);
        frame
    })
}

fn play(sim: &mut Sim, until: u64) -> Vec<Event> {
    let mut events = Vec::new();
    for frame in frames(sim, sim.tick()..until) {
        sim.step(&frame).unwrap();
        sim.check_invariants().unwrap();
        events.extend_from_slice(sim.events());
    }
    events
}

#[test]
fn three_players_come_and_go_open_doors_change_level_twice_and_keep_their_scores() {
    let mut sim = heist::start().unwrap();
    let events = play(&mut sim, 6000);
    let of = |kind| events.iter().filter(move |event| event.kind == kind);
    let who = |kind| of(kind).map(|event| (event.player().unwrap().0, event.tick)).collect::<Vec<_>>();
    assert_eq!(who(EventKind::Joined), [(0, 1), (1, 1), (0, 701), (1, 901), (2, 1001), (2, 4801)]);
    assert_eq!(who(EventKind::Left), [(0, 501), (1, 801), (2, 1501)]);
    assert_eq!(
        of(EventKind::Level).map(|event| event.name().unwrap()).collect::<Vec<_>>(),
        ["bank", "vault"]
    );
    // The plate is 6.3 m from a thief who has just joined, at 2.5 m/s.
    let opened: Vec<_> = of(EventKind::Game("opened")).map(|event| event.tick).collect();
    assert!(
        opened.len() == 3 && opened[0].abs_diff(1152) <= 1 && opened[1].abs_diff(4952) <= 1,
        "{opened:?}"
    );
    // Player 0 shares 3 of the street's 10, player 1 takes the bank's 100, and player 2 gives 400 of the vault's 1,000.
    assert_eq!(sim.world().resource::<Scores>().unwrap().0, BTreeMap::from([(0, 407), (1, 103), (2, 600)]));

    let recorded = Replay::open(heist::folder().join("heist.replay")).unwrap();
    assert_eq!((recorded.info().levels.len(), recorded.info().checksum), (2, Some(sim.checksum())));
}

#[test]
fn a_spectator_who_starts_at_tick_5000_ends_on_the_same_checksum() {
    let (mut host, mut spectator) = (heist::start().unwrap(), heist::start().unwrap());
    play(&mut host, 5000);
    spectator.load_state_bytes(&host.state_bytes().unwrap()).unwrap();
    assert_eq!(spectator.world().level(), Some("bank"));
    assert_eq!(play(&mut spectator, 6000), play(&mut host, 6000));
    assert_eq!((spectator.world().level(), spectator.checksum()), (Some("vault"), host.checksum()));
}

#[test]
fn it_passes_the_self_check_across_joins_a_door_and_a_change_of_level() {
    let mut sim = heist::start().unwrap();
    play(&mut sim, 4750);
    let inputs = frames(&sim, 4750..6000);
    let report = check(&sim, &Heist, inputs);
    assert!(report.ok(), "{report}");
}
