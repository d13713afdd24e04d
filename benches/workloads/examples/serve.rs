//! A server with 16 players: its tick against a bare step and checksum, and what it sends to each client.
//!
//! `cargo run --release -p tickwork-workloads --example serve`
//!
//! Every player moves the stick and the aim on every tick, with a tremor. Traffic is also measured for input that is
//! pure noise, which is the most that those can cost.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tickwork_net::{
    Access, Client, ClientId, ClientOptions, ClientSocket, Server, ServerOptions, ServerSocket,
};
use tickwork_sim::scene::Control;
use tickwork_sim::{Buttons, Character, Content, InputFrame, Plain, PlayerId, PlayerInput, Rng, Sim, math};
use tickwork_workloads::{Tickwork, Workload};

const PLAYERS: usize = 16;
const TICKS: u64 = 660;
const WARM_UP: u64 = 60;
/// A little over a tick.
const TICK: Duration = Duration::from_nanos(16_666_667);
/// Bytes that IPv4, UDP and netcode add to a packet.
const HEADERS: usize = 20 + 8 + 20;

type Packets = Vec<(usize, Vec<u8>)>;
/// A player's input for a tick.
type Hands = fn(usize, u64) -> PlayerInput;

struct Played {
    /// What the server received on each tick.
    received: Vec<Packets>,
    /// The most bytes that it sent to one client after the warm-up.
    bytes: usize,
    /// The mean ticks by which a client's confirmed state trailed the server's.
    trail: f64,
}

fn main() {
    let mut sim = Tickwork::new(&Workload::Match.plan()).into_sim();
    sim.edit(|world| {
        let mut characters = world.objects_with::<Character>().zip(0..);
        characters.try_for_each(|(id, at)| {
            world.get_mut::<Character>(id).map(|it| it.control = Control::Player(PlayerId(at)))
        })
    })
    .expect("the match has characters");
    let (bare, served) = timed(&sim);
    println!(
        "back to back: bare step and checksum {bare:.3} ms, server's tick {served:.3} ms, {:.2}×",
        served / bare
    );
    // What a server does because its scene is not empty, such as saving its past.
    let (bare_empty, served_empty) = timed(&empty());
    let keeping = (served - bare - (served_empty - bare_empty)).max(0.0);
    for (name, every_tick) in [("over UDP", false), ("with `every_tick`", true)] {
        let (step, socket) = over_udp(&sim, options().every_tick(every_tick));
        let added = socket + keeping;
        println!(
            "{name}, in real time: bare {step:.3} ms, the server adds {added:.3} ms, {:.2}×; {:.2}× if added to back-to-back steps",
            1.0 + added / step,
            1.0 + added / bare
        );
    }
    println!(
        "to the client that gets most, and the ticks by which clients trail the server: hands, then noise"
    );
    for (lag, loss) in [(1, 0.0), (3, 0.01), (9, 0.05), (18, 0.2)] {
        print!("{:3} ms round trip, {:2.0}% loss", lag * 2000 / 60, loss * 100.0);
        for input in [hands, noise] {
            let Played { bytes, trail, .. } = play(&empty(), input, lag, loss);
            print!("   {:4.1} kB/s {trail:4.1}", bytes as f64 / 1e3 * 60.0 / (TICKS - WARM_UP) as f64);
        }
        println!();
    }
}

/// Traffic and the sockets' time are the same for any scene.
fn empty() -> Sim {
    Sim::new(Content::bake(Default::default()).expect("nothing is a scene"), &Plain).expect("it has no rules")
}

/// Sweeps, with a tremor of up to 1% of the stick's reach and 0.2 degrees.
fn hands(player: usize, tick: u64) -> PlayerInput {
    let (time, mut rng) = (tick as f32 / 60.0 + player as f32 * 7.0, Rng::new(tick * 64 + player as u64));
    let mut sweep =
        |speed: f32, reach: f32, tremor: f32| math::sin(time * speed) * reach + rng.range(-tremor..tremor);
    let buttons = Buttons(Rng::new(tick / 20 * 64 + player as u64).below(16));
    let input = PlayerInput::idle().moving(sweep(2.0, 1.0, 0.01), sweep(1.3, 1.0, 0.01)).holding(buttons);
    input.with_yaw(sweep(1.0, 3.0, 0.0035)).with_pitch(sweep(1.7, 0.5, 0.0035))
}

fn noise(player: usize, tick: u64) -> PlayerInput {
    let mut rng = Rng::new(tick * 64 + player as u64);
    let input = hands(player, tick).moving(rng.range(-1.0..1.0), rng.range(-1.0..1.0));
    input.with_yaw(rng.range(0.0..6.3)).with_pitch(rng.range(-1.5..1.5))
}

fn options() -> ServerOptions {
    ServerOptions::default().players(PLAYERS).ticks(TICKS)
}

fn open(sim: &Sim) -> Server {
    let mut server = Server::new(sim.fork(), options()).expect("the options are within the limits");
    (0..PLAYERS).for_each(|at| server.connect(ClientId(at as u64), Access::default()));
    server
}

fn serve(server: &mut Server, packets: &Packets, mut send: impl FnMut(usize, &[u8])) {
    packets.iter().for_each(|(from, packet)| server.receive(ClientId(*from as u64), packet));
    server.update(TICK).expect("no tick fails");
    server.transmit(|to, packet| send(to.0 as usize, packet));
    server.take_events();
}

fn last_frame(server: &Server) -> InputFrame {
    let (mut frame, world) = (InputFrame::default(), server.sim().world());
    frame.players.extend(world.players().map(|player| world.input(player)));
    frame
}

/// Plays a match with `lag` ticks each way.
fn play(sim: &Sim, hands: Hands, lag: usize, loss: f32) -> Played {
    let mut trail = 0;
    let (mut server, mut rng, mut received, mut bytes) = (open(sim), Rng::new(1), Vec::new(), [0; PLAYERS]);
    let mut clients: Vec<_> =
        (0..PLAYERS).map(|_| Client::new(sim.fork(), ClientOptions::default())).collect();
    let [mut up, mut down] = [(); 2].map(|()| VecDeque::from(vec![Packets::new(); lag]));
    while server.sim().tick() < TICKS {
        let (mut sent, is_warm) = (Packets::new(), server.sim().tick() >= WARM_UP);
        received.extend(up.pop_front());
        serve(&mut server, &received[received.len() - 1], |to, packet| {
            bytes[to] += if is_warm { packet.len() + HEADERS } else { 0 };
            sent.extend((!rng.chance(loss)).then(|| (to, packet.to_vec())));
        });
        down.push_back(std::mem::take(&mut sent));
        down.pop_front().into_iter().flatten().for_each(|(to, packet)| clients[to].receive(&packet));
        for (at, client) in clients.iter_mut().enumerate() {
            client.update(TICK, |tick, _| hands(at, tick)).expect("no client is dropped");
            client.transmit(|packet| sent.extend((!rng.chance(loss)).then(|| (at, packet.to_vec()))));
            client.take_events();
            trail += client.confirmed().filter(|_| is_warm).map_or(0, |it| server.sim().tick() - it.tick);
        }
        up.push_back(sent);
    }
    let kept_up = |client: &Client| client.confirmed().is_some_and(|it| it.tick + 120 > TICKS);
    assert!(clients.iter().all(|client| kept_up(client) && client.stats().desyncs == 0));
    let trail = trail as f64 / (PLAYERS as u64 * (TICKS - WARM_UP)) as f64;
    Played { received, bytes: bytes.into_iter().max().unwrap_or(0), trail }
}

/// Mean milliseconds a tick, bare and served. The server is given what it received in an earlier match, so that no client
/// shares its cache, and takes turns of 30 ticks with a sim that steps the same frames.
fn timed(sim: &Sim) -> (f64, f64) {
    let received = play(sim, hands, 1, 0.0).received;
    let (mut server, mut bare, mut times) = (open(sim), sim.fork(), [Duration::ZERO; 2]);
    for turn in received.chunks(30) {
        let mut frames = Vec::new();
        for packets in turn {
            let (tick, started) = (server.sim().tick(), Instant::now());
            serve(&mut server, packets, |_, packet| _ = std::hint::black_box(packet));
            times[1] += if tick >= WARM_UP { started.elapsed() } else { Duration::ZERO };
            frames.extend((server.sim().tick() > tick).then(|| last_frame(&server)));
        }
        for frame in &frames {
            let (tick, started) = (bare.tick(), Instant::now());
            bare.step(frame).expect("no tick fails");
            std::hint::black_box(bare.checksum());
            times[0] += if tick >= WARM_UP { started.elapsed() } else { Duration::ZERO };
        }
    }
    assert!(bare.checksum() == server.sim().checksum() && bare.world().players().count() == PLAYERS);
    times.map(per_tick).into()
}

/// Mean milliseconds a tick in real time, where each starts after a sleep with cold caches: of a bare step and checksum,
/// and of all the updates of a server's socket. That server has an empty scene, because 16 clients who roll the real one
/// back would need more cores than the server, and `sim` steps its frames straight after it.
fn over_udp(sim: &Sim, options: ServerOptions) -> (f64, f64) {
    let mut server = Server::new(empty(), options).expect("the options are within the limits");
    let mut socket = ServerSocket::loopback(([127, 0, 0, 1], 0).into()).expect("loopback has a free port");
    let connect = || ClientSocket::loopback(socket.address()).expect("loopback has a free port");
    let mut clients: Vec<_> =
        (0..PLAYERS).map(|_| (Client::new(empty(), ClientOptions::default()), connect())).collect();
    let (mut bare, mut times) = (sim.fork(), [Duration::ZERO; 2]);
    while server.sim().tick() < TICKS {
        socket.wait(&server);
        let (is_warm, started) = (server.sim().tick() >= WARM_UP, Instant::now());
        socket.update(&mut server).expect("no tick fails");
        times[1] += if is_warm { started.elapsed() } else { Duration::ZERO };
        let (frame, started) = (last_frame(&server), Instant::now());
        while bare.tick() < server.sim().tick() {
            bare.step(&frame).expect("no tick fails");
            std::hint::black_box(bare.checksum());
        }
        times[0] += if is_warm { started.elapsed() } else { Duration::ZERO };
        for (at, (client, socket)) in clients.iter_mut().enumerate() {
            socket.update(client, |tick, _| hands(at, tick)).expect("no client is dropped");
        }
    }
    assert_eq!(bare.world().players().count(), PLAYERS);
    times.map(per_tick).into()
}

fn per_tick(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3 / (TICKS - WARM_UP) as f64
}
