//! Many clients: ticks that share packets, and the budget of a stream.

use std::collections::VecDeque;
use std::time::Duration;

use tickwork_net::*;
use tickwork_sim::{Content, Plain, PlayerId, PlayerInput, Rng, Sim};

use crate::table::ms;

const TICK: Duration = Duration::from_nanos(16_666_667);
const TICKS: u64 = 480;
/// The ticks before anything is counted.
const WARM_UP: u64 = 120;

/// As much as the stick and the aim can cost.
fn noise(player: usize, tick: u64) -> PlayerInput {
    let mut rng = Rng::new(tick * 64 + player as u64);
    let input = PlayerInput::idle().moving(rng.range(-1.0..1.0), rng.range(-1.0..1.0));
    input.with_yaw(rng.range(0.0..6.3)).with_pitch(rng.range(-1.5..1.5))
}

/// What went to and from the first client, a second, and how the match went.
#[derive(Debug, Default)]
struct Tally {
    packets_up: u64,
    packets_down: u64,
    bytes_down: u64,
    late_inputs: u64,
}

/// Plays an empty scene, with `lag` ticks each way.
fn play(players: usize, every_tick: bool, lag: usize, loss: f32) -> Tally {
    let start = || Sim::new(Content::bake(Default::default()).unwrap(), &Plain).unwrap();
    let options = ServerOptions::default().players(players).every_tick(every_tick);
    let (mut server, mut tally) = (Server::new(start(), options).unwrap(), Tally::default());
    let mut rng = Rng::new(std::env::var("TICKWORK_SEED").map_or(0, |seed| seed.parse().unwrap()));
    let role = |at| ClientOptions::default().role(Role::Player(PlayerId(at as u8)));
    let mut clients: Vec<_> = (0..players).map(|at| Client::new(start(), role(at))).collect();
    (0..players).for_each(|at| server.connect(ClientId(at as u64), Access::default()));
    let [mut up, mut down] = [(); 2].map(|()| VecDeque::from(vec![Vec::<(usize, Vec<u8>)>::new(); lag]));
    while server.sim().tick() < TICKS {
        let (tick, mut sent) = (server.sim().tick(), Vec::new());
        let counts = |at: usize| u64::from(at == 0 && tick >= WARM_UP);
        up.pop_front().unwrap().iter().for_each(|(at, packet)| server.receive(ClientId(*at as u64), packet));
        server.update(TICK).unwrap();
        let is_late = |&at: &usize| server.sim().world().input(PlayerId(at as u8)) != noise(at, tick);
        tally.late_inputs += counts(0) * (0..players).filter(is_late).count() as u64;
        server.transmit(|ClientId(to), packet| {
            tally.packets_down += counts(to as usize);
            tally.bytes_down += counts(to as usize) * (packet.len() as u64 + 48);
            sent.extend((!rng.chance(loss)).then(|| (to as usize, packet.to_vec())));
        });
        down.push_back(std::mem::take(&mut sent));
        down.pop_front().unwrap().iter().for_each(|(at, packet)| clients[*at].receive(packet));
        for (at, client) in clients.iter_mut().enumerate() {
            client.update(TICK, |tick, _| noise(at, tick)).unwrap();
            client.transmit(|packet| {
                tally.packets_up += counts(at);
                sent.extend((!rng.chance(loss)).then(|| (at, packet.to_vec())));
            });
        }
        up.push_back(sent);
    }
    for client in &clients {
        assert!(client.confirmed().unwrap().tick + 180 > TICKS && client.stats().desyncs == 0, "{client:?}");
        let trip = TICK * 2 * lag as u32;
        assert!(client.stats().round_trip.abs_diff(trip) < ms(20), "{:?}", client.stats());
    }
    let seconds = (TICKS - WARM_UP) / 60;
    for count in [&mut tally.packets_up, &mut tally.packets_down, &mut tally.bytes_down] {
        *count /= seconds;
    }
    tally
}

#[test]
fn past_eight_clients_two_ticks_share_a_packet_unless_asked_and_no_input_is_late() {
    for (players, every_tick, rate) in [(8, false, 60), (9, false, 30), (9, true, 60)] {
        let tally = play(players, every_tick, 2, 0.0);
        assert!([tally.packets_up, tally.packets_down].iter().all(|it| it.abs_diff(rate) <= 2), "{tally:?}");
        assert_eq!(tally.late_inputs, 0);
    }
}

#[test]
fn sixteen_players_take_under_20_kb_a_second_whatever_they_do_and_is_lost() {
    for (lag, loss) in [(1, 0.0), (6, 0.2)] {
        let tally = play(16, false, lag, loss);
        assert!(tally.bytes_down < 20_000, "{tally:?}");
    }
}
