//! A session on a real server, on a port of loopback that the test opens. Time is real here.

use std::net::SocketAddr;
use std::time::Instant;

use tickwork_content::Scene;
use tickwork_net::{Client, ClientOptions, ClientSocket, Role, Server, ServerOptions, ServerSocket};
use tickwork_sim::PlayerInput;

use super::*;
use crate::input::Command;

/// Serves 150 ticks, in which player 0 turns about every ten. It gives the last checksum.
fn serve(scene: &Scene) -> (SocketAddr, std::thread::JoinHandle<u64>) {
    let start = || scene.start(&Plain).unwrap();
    let mut server = Server::new(start(), ServerOptions::default().players(2).ticks(150)).unwrap();
    let mut socket = ServerSocket::loopback("127.0.0.1:0".parse().unwrap()).unwrap();
    let mut other = Client::new(start(), ClientOptions::default().role(Role::Player(PlayerId(0))));
    let (address, mut link) = (socket.address(), ClientSocket::loopback(socket.address()).unwrap());
    let serving = std::thread::spawn(move || {
        while !server.is_over() {
            socket.wait(&server);
            socket.update(&mut server).unwrap();
            let zigzag = |tick| PlayerInput::idle().moving(0.0, if tick / 10 % 2 == 0 { 1.0 } else { -1.0 });
            link.update(&mut other, |tick, _| zigzag(tick)).unwrap();
        }
        server.sim().checksum()
    });
    (address, serving)
}

#[test]
fn a_joined_session_drives_its_own_player_smooths_the_other_and_cannot_pause() {
    let desk = Desk::new();
    let scene = Scene::open(desk.path("scene.toml")).unwrap();
    let (address, serving) = serve(&scene);
    let client =
        Client::new(scene.start(&Plain).unwrap(), ClientOptions::default().role(Role::Player(PlayerId(1))));
    let mut session =
        desk.open(&Plain, Source::joined(scene, client, ClientSocket::loopback(address).unwrap()));
    session.set_focus(false);
    session.down("W");
    session.obey(Command::Pause);

    let (hero, started) = (session.timeline.sim().world().find("hero").unwrap(), Instant::now());
    let (mut largest_offset, mut panel) = (0.0_f32, String::new());
    while !session.timeline.online.as_ref().unwrap().client.is_over() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(TICK);
        session.update(TICK);
        let drawn = session.current.snapshot.instance(hero).unwrap().transform.position;
        largest_offset = largest_offset.max(drawn.distance(session.place("hero")));
        if session.timeline.tick() > 30 && panel.is_empty() {
            panel = session.overlay_text(&mut Overlay::default());
        }
    }
    assert!(["round trip", "rollback", "loss"].iter().all(|word| panel.contains(word)), "{panel}");
    assert!((0.005..2.0).contains(&largest_offset), "it was drawn up to {largest_offset} m off");
    assert!(session.place("friend").z < -2.0 && session.viewports()[0].0 == PlayerId(1));
    assert_eq!(session.timeline.sim().checksum(), serving.join().unwrap());
    assert!(
        session.overlay_text(&mut Overlay::default()).contains("The match ended at tick 150")
            && session.timeline.finish().is_ok()
    );
}
