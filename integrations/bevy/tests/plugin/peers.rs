use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use ggrs::{Message as Packet, NonBlockingSocket, PlayerType};
use tickwork::Rules;
use tickwork::harness::{Player, Replay};
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, SHOT, YARD, count, sandbox, scene};

/// The packets on their way to each peer.
type Wires = Arc<Mutex<[Vec<Packet>; 2]>>;

struct Socket(usize, Wires);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, packet: &Packet, to: &usize) {
        self.1.lock().unwrap()[*to].push(packet.clone());
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Packet)> {
        self.1.lock().unwrap()[self.0].drain(..).map(|packet| (1 - self.0, packet)).collect()
    }
}

fn peers(own: usize, wires: &Wires) -> Peers {
    let wires = wires.clone();
    Peers::new(move |builder| {
        // GGRS goes by the real clock, and a busy machine may hold a test up.
        let builder = builder.with_disconnect_timeout(std::time::Duration::from_secs(600));
        let builder =
            builder.add_player(PlayerType::Local, own)?.add_player(PlayerType::Remote(1 - own), 1 - own)?;
        Ok((builder, Socket(own, wires.clone())))
    })
}

fn connect([mut first, mut second]: [Rig; 2]) -> [Rig; 2] {
    assert_eq!(first.state(), MatchState::Connecting);
    first.wait(|first| {
        second.frame(default());
        [first.state(), second.state()] == [MatchState::Playing; 2]
    });
    [first, second]
}

fn together(rigs: &mut [Rig; 2], ticks: u32) {
    (0..ticks).for_each(|_| rigs.iter_mut().for_each(|rig| rig.ticks(1)));
}

#[test]
fn rollbacks_correct_the_entities_and_each_event_is_settled_once() {
    let (folder, wires) = (tempfile::tempdir().unwrap(), Wires::default());
    let path = |own| folder.path().join(format!("{own}.replay"));
    let mut rigs = connect([0, 1].map(|own| Rig::yard(Mode::Ggrs(peers(own, &wires).record(path(own))))));
    assert_eq!(rigs[1].simulation().player(0), Some(PlayerId(1)));
    rigs[0].input().seat(0);
    rigs[1].input().seat(0).set(PlayerInput::idle().moving(0.0, 1.0).holding(Buttons::RUN));
    together(&mut rigs, 6);

    // The first peer runs on alone. It guesses that the other still runs on tick 10, and gives its spark the next id.
    rigs[0].ticks(2);
    rigs[0].input().seat(0).tap(Buttons::USE);
    rigs[0].ticks(3);
    let spark = rigs[0].simulation().world().objects_of_kind("spark").next().unwrap();
    let guessed = rigs[0].world().resource::<ObjectMap>().entity(spark).unwrap();
    assert_eq!(count(&rigs[0].heard().new, SHOT), 1);
    rigs[1]
        .input()
        .seat(0)
        .set(PlayerInput::idle())
        .tap(Buttons::USE)
        .send(Act::Redden(spark.to_bits()).command());
    rigs[1].ticks(5);
    together(&mut rigs, 12);

    assert_eq!(rigs[0].simulation().world().kind(spark).unwrap(), Kind::new("ember"));
    assert!(rigs[0].world().get_entity(guessed).is_err());
    assert_eq!(count(&rigs[0].heard().cancelled, SHOT), 1);
    assert_eq!(rigs[0].heard().confirmed, rigs[1].heard().confirmed);
    for rig in &mut rigs {
        rig.assert_mirrored(false);
        let heard = rig.heard();
        assert_eq!(
            (heard.new.len(), &heard.errors),
            (heard.confirmed.len() + heard.cancelled.len(), &vec![])
        );
        let ember = rig.world().resource::<ObjectMap>().entity(spark).unwrap();
        assert_eq!(rig.world().get(ember), Some(&Tint(LinearRgba::RED)));
        rig.request(MatchRequest::Stop);
    }
    let checksums = [0, 1].map(|own| {
        let mut player = Player::new(&Replay::open(path(own)).unwrap(), &sandbox).unwrap();
        player.seek(18).unwrap();
        player.sim().checksum()
    });
    assert_eq!(checksums[0], checksums[1]);
}

#[test]
fn a_match_with_peers_cannot_be_paused_and_a_tap_outlasts_a_wait() {
    let wires = Wires::default();
    let mut rigs = connect([0, 1].map(|own| Rig::yard(Mode::Ggrs(peers(own, &wires)))));
    rigs[0].time().pause();
    rigs[0].ticks(12);
    let stalled = rigs[0].simulation().tick();
    assert!((1..12).contains(&stalled));
    for _ in 0..2 {
        rigs[0].input().seat(0).tap(Buttons::FIRE);
        rigs[0].ticks(3);
    }
    assert_eq!(rigs[0].simulation().tick(), stalled);
    rigs[1].ticks(8);
    together(&mut rigs, 15);
    assert_eq!(count(&rigs[1].heard().confirmed, SHOT), 2);
}

#[test]
fn peers_that_differ_are_told_once() {
    let (wires, cheat) = (Wires::default(), |rules: &mut Rules| {
        sandbox(rules);
        rules.on_start(|world| world.despawn(world.find("puck")?));
    });
    let first = Match::new(scene(YARD)).mode(Mode::Ggrs(peers(1, &wires)));
    let mut rigs =
        connect([Rig::yard(Mode::Ggrs(peers(0, &wires))), Rig::of(TickworkPlugin::starting(cheat, first))]);
    together(&mut rigs, 60);
    let errors = &rigs[0].heard().errors;
    assert!(errors.len() == 1 && errors[0].ends_with("differs from player 1's"), "{errors:?}");
}
