use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use tickwork_sim::EventStatus::{self, Cancelled, Confirmed, New};
use tickwork_sim::{Channel, EventKind, EventLedger, History, InputFrame, PlayerId, PlayerInput, Rules, Sim};

use crate::support::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bang(i32);

const BANGS: Channel = Channel::new(0);

/// A peer whose input says how many events each tick has.
struct Peer {
    sim: Sim,
    history: History,
    ledger: EventLedger,
}

impl Peer {
    fn new() -> Self {
        let game = |rules: &mut Rules| {
            rules.event::<Bang>("bang");
            rules.after_physics(|world| {
                (0..world.input(PlayerId(0)).channel(BANGS)).try_for_each(|n| world.emit(None, None, Bang(n)))
            });
        };
        Self {
            sim: Sim::new(bake(scene([])), &game).unwrap(),
            history: History::new(200),
            ledger: EventLedger::default(),
        }
    }

    /// Simulates the ticks `from..=to`, again if need be, with a bang on each tick that is listed.
    fn play(&mut self, from: u64, to: u64, bangs: &[u64]) -> Vec<(EventStatus, u64)> {
        if from <= self.sim.tick() {
            self.history.restore(&mut self.sim, from - 1).unwrap();
        }
        for tick in from..=to {
            self.history.save(&self.sim);
            let count = bangs.iter().filter(|&&at| at == tick).count() as i32;
            self.sim.step(&InputFrame::solo(PlayerInput::idle().with_channel(BANGS, count))).unwrap();
            self.ledger.record(tick, self.sim.events());
        }
        self.drain()
    }

    fn drain(&mut self) -> Vec<(EventStatus, u64)> {
        let bangs =
            self.ledger.drain().into_iter().filter(|(_, event)| event.kind == EventKind::Game("bang"));
        bangs.map(|(status, event)| (status, event.tick)).collect()
    }

    fn confirm(&mut self, tick: u64) -> Vec<(EventStatus, u64)> {
        self.ledger.confirm(tick);
        self.drain()
    }
}

#[test]
fn an_event_that_is_resimulated_five_times_is_delivered_once() {
    let mut peer = Peer::new();
    assert_eq!(peer.play(1, 104, &[100]), [(New, 100)]);
    (0..5).for_each(|_| assert_eq!(peer.play(96, 104, &[100]), []));
    assert_eq!(peer.confirm(99), []);
    assert_eq!(peer.confirm(100), [(Confirmed, 100)]);
}

#[test]
fn a_late_input_makes_undoes_or_moves_an_event() {
    let mut peer = Peer::new();
    assert_eq!(peer.play(1, 104, &[]), []);
    assert_eq!(peer.play(96, 104, &[98]), [(New, 98)]);
    assert_eq!(peer.play(96, 104, &[99]), []);
    assert_eq!(peer.play(96, 104, &[]), [(Cancelled, 99)]);
    assert_eq!(peer.confirm(104), []);
}

#[test]
fn an_event_that_moves_past_the_present_is_waited_for() {
    let mut peer = Peer::new();
    assert_eq!(peer.play(1, 100, &[100]), [(New, 100)]);
    assert_eq!(peer.play(96, 100, &[102]), []);
    assert_eq!(peer.play(101, 110, &[102]), []);
    assert_eq!(peer.confirm(110), [(Confirmed, 102)]);
}

#[test]
fn twin_events_on_one_tick_are_both_delivered() {
    let mut peer = Peer::new();
    assert_eq!(peer.play(1, 10, &[10, 10]), [(New, 10), (New, 10)]);
    let twins: Vec<_> =
        peer.sim.events().iter().map(|event| (event.ordinal, event.payload::<Bang>())).collect();
    assert_eq!(twins, [(0, Some(Bang(0))), (1, Some(Bang(1)))]);
    assert_eq!(peer.play(8, 14, &[10, 10, 10]), [(New, 10)]);
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn what_is_confirmed_is_what_happened_and_all_that_was_new_is_settled(
        truth in prop::collection::vec(1_u64..60, 0..25), guess in prop::collection::vec(1_u64..60, 0..25), lag in 1_u64..8,
    ) {
        let (mut peer, mut reports) = (Peer::new(), Vec::new());
        for now in 1..80_u64 {
            let known = now.saturating_sub(lag);
            let believed: Vec<_> = truth.iter().filter(|&&it| it <= known).chain(guess.iter().filter(|&&it| it > known)).copied().collect();
            reports.extend(peer.play(known.max(1), now, &believed));
            reports.extend(peer.confirm(known));
        }
        let with = |status| reports.iter().filter(|it| it.0 == status).map(|it| it.1).collect::<Vec<_>>();
        let mut truth = truth;
        truth.sort();
        prop_assert_eq!(with(New).len(), with(Confirmed).len() + with(Cancelled).len());
        prop_assert_eq!(with(Confirmed), truth);
    }
}
