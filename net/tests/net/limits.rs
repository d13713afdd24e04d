//! Bad packets drop their sender, and do nothing else.

use tickwork_net::*;
use tickwork_sim::{PlayerInput, Rng};

use crate::game;
use crate::table::{Table, lag, ms};

/// Has the second of two players send `packets` in mid-match, and gives what it is told.
fn told(packets: impl IntoIterator<Item = Vec<u8>>) -> String {
    let mut table = Table::new(ServerOptions::default().players(2).ticks(90));
    table.join_two(lag(10));
    table.run_to(30);
    packets.into_iter().for_each(|packet| table.server.receive(table.guests[1].id, &packet));
    let played = table.finish();
    assert_eq!(
        (played.guests[0].error(), played.guests[0].client.confirmed().unwrap().tick),
        (String::new(), 90)
    );
    played.guests[1].error()
}

#[test]
fn a_malformed_oversized_or_too_frequent_packet_drops_its_sender_alone() {
    // The last two are slices of renet2's, with an index that is out of range.
    for packet in [vec![], vec![9], vec![3, 1], vec![2, 3, 0, 0, 9, 2, 1, 7], vec![2, 2, 0, 0, 0, 9, 2, 1, 7]]
    {
        assert!(told([packet]).ends_with("it sent a malformed message"));
    }
    assert!(told([vec![0; 1301]]).ends_with("the limit of 1300 bytes in a packet"));
    assert!(told(vec![vec![0]; 2001]).ends_with("the limit of 1000 packets a second"));
}

/// Lets a client in by hand, and gives it a first packet whose stream holds `turn`.
fn after_turn(turn: &[u8]) -> Vec<Notice> {
    let mut server = Server::new(game::start(), ServerOptions::default()).unwrap();
    server.connect(ClientId(0), Access::default());
    Client::new(game::start(), ClientOptions::default()).transmit(|hello| server.receive(ClientId(0), hello));
    server.update(ms(1)).unwrap();
    let stream = [&[turn.len() as u8 | 0x80, (turn.len() >> 7) as u8], turn].concat();
    for (number, piece) in (0..).zip(stream.chunks(1024)) {
        server.receive(ClientId(0), &[&[3, 0, 0, 0, number, 0, 0, 0, 0x80, number * 8], piece].concat());
    }
    server.take_notices().split_off(1)
}

#[test]
fn input_too_far_ahead_and_too_many_commands_drop_their_sender() {
    let reason = |turn: &[u8]| after_turn(turn).first().map(ToString::to_string).unwrap_or_default();
    assert_eq!(reason(&[119, 0]), "");
    assert!(reason(&[120, 0]).ends_with("the limit of 2 seconds of input in advance"));
    let notes = |count: usize| [vec![0, 0], [3, 0, 0, 0].repeat(count)].concat();
    assert_eq!(reason(&notes(431)), "");
    assert!(reason(&notes(432)).ends_with("the limit of 4096 bytes of commands a second"));
    assert!(reason(&[0, 0, 1, 77]).ends_with("malformed message"), "there is no such command");
    assert!(reason(&[0; 9000]).ends_with("malformed message"));
}

#[test]
fn another_protocol_is_told_so() {
    let mut server = Server::new(game::start(), ServerOptions::default()).unwrap();
    let mut client = Client::new(game::start(), ClientOptions::default());
    server.connect(ClientId(0), Access::default());
    server.receive(ClientId(0), &[0, 99]);
    server.update(ms(50)).unwrap();
    server.transmit(|_, packet| client.receive(packet));
    let error = client.update(ms(50), |_, _| PlayerInput::idle()).unwrap_err().to_string();
    assert!(error.contains("the network protocol is number 99 here"), "{error}");
}

fn damaged(packet: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut packet = packet.to_vec();
    let at = rng.below(packet.len() as u32) as usize;
    match rng.below(40) {
        0 => packet.truncate(at),
        1 => packet[at] = rng.bits() as u8,
        2 => packet[at] ^= 1 << rng.below(8),
        3 => drop(packet.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
        _ => {}
    }
    packet
}

/// Encryption keeps damage out, so this is what a broken peer at either end would send.
#[test]
fn damaged_packets_in_either_direction_panic_nobody() {
    let mut rng = Rng::new(std::env::var("TICKWORK_SEED").map_or(0, |seed| seed.parse().unwrap()));
    let (fresh, id, mut noticed) = (game::start(), ClientId(0), 0);
    for round in 0..400 {
        let mut server = Server::new(fresh.fork(), ServerOptions::default()).unwrap();
        let mut client = Client::new(fresh.fork(), ClientOptions::default());
        let mut carry =
            |packet: &[u8], way| if round % 2 == way { damaged(packet, &mut rng) } else { packet.to_vec() };
        server.connect(id, Access::default());
        for _ in 0..60 {
            let _ = client.send(&game::note(0, 3));
            noticed += u32::from(client.update(ms(17), |tick, _| game::restless(1, tick)).is_err());
            client.transmit(|packet| server.receive(id, &carry(packet, 0)));
            // Damage can make an input that fails the game, which is the game's own affair.
            assert!(
                server.update(ms(17)).err().is_none_or(|error| error.to_string().ends_with("overheated"))
            );
            server.transmit(|_, packet| client.receive(&carry(packet, 1)));
        }
    }
    assert!(noticed > 100, "only {noticed} clients noticed");
}
