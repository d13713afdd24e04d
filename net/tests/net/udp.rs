//! Real sockets. Each is on loopback, and sends only to a port that its own test opened.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use tickwork_net::*;
use tickwork_sim::{PlayerId, Rng};

use crate::game;

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
const TEXT: &[u8] = b"nnnnnnnnnnnnnnnn";

/// Stands between one client and the server, as a router does.
struct Relay {
    socket: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    carried: Vec<Vec<u8>>,
}

impl Relay {
    fn new(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind(ANY_PORT).unwrap();
        socket.set_nonblocking(true).unwrap();
        Self { socket, server, client: None, carried: Vec::new() }
    }

    fn carry(&mut self) {
        let mut buffer = [0; 1500];
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
            let to = if from == self.server { self.client.unwrap() } else { self.server };
            self.client = self.client.filter(|_| from == self.server).or(Some(from));
            self.socket.send_to(&buffer[..length], to).unwrap();
            self.carried.push(buffer[..length].to_vec());
        }
    }
}

struct Host {
    server: Server,
    socket: ServerSocket,
    clients: Vec<(Client, ClientSocket)>,
    errors: Vec<String>,
}

impl Host {
    fn new(socket: Result<ServerSocket, NetError>) -> Self {
        let server = Server::new(game::start(), ServerOptions::default()).unwrap();
        Self { server, socket: socket.unwrap(), clients: Vec::new(), errors: Vec::new() }
    }

    fn join(&mut self, socket: Result<ClientSocket, NetError>) {
        self.clients.push((Client::new(game::start(), ClientOptions::default()), socket.unwrap()));
    }

    #[track_caller]
    fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !done(self) {
            assert!(started.elapsed() < Duration::from_secs(90), "{:?} {:?}", self.clients, self.errors);
            self.socket.wait(&self.server);
            self.socket.update(&mut self.server).unwrap();
            for (client, socket) in &mut self.clients {
                let updated = socket.update(client, |tick, _| game::restless(1, tick));
                self.errors.extend(updated.err().map(|error| error.to_string()));
            }
        }
    }

    /// Ends the match, and checks that the first client ends on the server's state.
    fn finish(mut self, mut meanwhile: impl FnMut()) -> Stats {
        self.server.end();
        self.run_until(|host| {
            meanwhile();
            host.server.is_over() && host.clients[0].0.is_over()
        });
        assert_eq!(self.clients[0].0.confirmed().unwrap().checksum, self.server.sim().checksum());
        self.clients[0].0.stats()
    }
}

#[test]
fn without_a_key_or_a_ticket_nothing_but_loopback_is_used() {
    let own = UdpSocket::bind(ANY_PORT).unwrap();
    // This test holds the port, so a server that got as far as binding would give another error.
    let everywhere = SocketAddr::from((Ipv4Addr::UNSPECIFIED, own.local_addr().unwrap().port()));
    assert!(ServerSocket::loopback(everywhere).unwrap_err().to_string().ends_with("a server needs a key"));
    assert!(ClientSocket::loopback(everywhere).unwrap_err().to_string().ends_with("a client needs a ticket"));
    let nameless = ServerSocket::with_key(everywhere, None, &Key::generate());
    assert!(nameless.unwrap_err().to_string().contains("needs the public address"));
}

#[test]
fn random_bytes_harm_nothing_even_from_a_players_own_address_and_traffic_is_encrypted() {
    let mut host = Host::new(ServerSocket::loopback(ANY_PORT));
    let (mut relay, stranger) = (Relay::new(host.socket.address()), UdpSocket::bind(ANY_PORT).unwrap());
    host.join(ClientSocket::loopback(relay.socket.local_addr().unwrap()));
    host.clients[0].0.send(&game::note(5, TEXT.len())).unwrap();
    let (mut rng, mut sent) = (Rng::new(5), 0);
    host.run_until(|host| {
        relay.carry();
        for _ in 0..10 {
            let longest = *rng.pick(&[40, 40, 1600]).unwrap();
            let mut noise: Vec<_> = (0..rng.below(longest)).map(|_| rng.bits() as u8).collect();
            noise.iter_mut().skip(1).filter(|_| sent % 7 == 0).for_each(|byte| *byte = u8::MAX);
            stranger.send_to(&noise, relay.server).unwrap();
            relay
                .client
                .into_iter()
                .chain([relay.server])
                .for_each(|to| drop(relay.socket.send_to(&noise, to)));
            sent += 1;
        }
        sent > 4000 && !game::notes_of(host.server.sim(), Some(0)).is_empty()
    });
    assert!(
        host.server.take_notices().iter().all(|it| matches!(it, Notice::Joined { .. } | Notice::Started))
    );
    assert_eq!(host.finish(|| relay.carry()).reconnections, 0);
    assert!(relay.carried.iter().all(|datagram| datagram.windows(TEXT.len()).all(|bytes| bytes != TEXT)));
}

#[test]
fn a_server_with_a_key_takes_only_its_own_tickets_and_one_serves_again_after_a_crash() {
    let key: Key = format!(" {}\r\n", Key::generate().to_hex().to_uppercase()).parse().unwrap();
    let mut host = Host::new(ServerSocket::with_key(ANY_PORT, None, &key));
    let (address, access) = (host.socket.address(), Access::user(7).role(Role::Player(PlayerId(2))));
    let ticket = Ticket::from_bytes(&key.ticket(address, access).unwrap().to_bytes()).unwrap();
    host.join(ClientSocket::with_ticket(address, ticket.clone()));
    host.join(ClientSocket::loopback(address));
    host.join(ClientSocket::with_ticket(address, Key::generate().ticket(address, access).unwrap()));
    host.run_until(|host| host.server.sim().tick() > 10);
    std::mem::forget(host.clients.remove(0));
    host.join(ClientSocket::with_ticket(address, ticket));
    host.clients.rotate_right(1);
    host.run_until(|host| host.errors.len() == 2 && host.clients[0].0.status() == ClientStatus::Playing);
    assert!(
        host.errors[0].contains("wants a ticket") && host.errors[1].contains("another key"),
        "{:?}",
        host.errors
    );
    let joined =
        host.server.take_notices().into_iter().map(|it| it.to_string()).filter(|it| it.contains("joined"));
    assert_eq!(joined.collect::<Vec<_>>(), ["player 2 joined: user 7"; 2]);
    host.finish(|| ());
}

#[test]
fn a_client_whose_link_was_cut_comes_back_by_itself_and_its_command_is_played_once() {
    let mut host = Host::new(ServerSocket::loopback(ANY_PORT));
    let mut relay = Relay::new(host.socket.address());
    host.join(ClientSocket::loopback(relay.socket.local_addr().unwrap()));
    host.run_until(|host| {
        relay.carry();
        host.server.sim().tick() > 10
    });
    host.clients[0].0.send(&game::note(5, 0)).unwrap();
    host.run_until(|host| {
        while relay.socket.recv_from(&mut [0; 1500]).is_ok() {}
        host.server.sim().world().players().count() == 0
    });
    host.run_until(|host| {
        relay.carry();
        !game::notes_of(host.server.sim(), Some(0)).is_empty()
    });
    assert_eq!(game::notes_of(host.server.sim(), Some(0)), [5]);
    assert_eq!(host.finish(|| relay.carry()).reconnections, 1);
}

#[test]
fn a_damaged_key_or_ticket_is_refused_and_neither_shows_its_secret() {
    let key = Key::generate();
    for text in ["", &key.to_hex()[1..], &key.to_hex().replacen(|_| true, "g", 1), &"0".repeat(64)] {
        assert!(text.parse::<Key>().is_err());
    }
    let ticket = key.ticket(SocketAddr::from((Ipv4Addr::LOCALHOST, 1)), Access::user(1)).unwrap();
    assert_eq!(format!("{key:?} {ticket:?}"), "Key(..) Ticket(127.0.0.1:1)");
    let bytes = ticket.to_bytes();
    assert!((0..bytes.len()).step_by(97).all(|length| Ticket::from_bytes(&bytes[..length]).is_err()));
    assert!(key.ticket(ANY_PORT, Access::user(1)).is_err());
}
