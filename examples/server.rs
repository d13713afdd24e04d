//! A server and two clients in one process, over loopback UDP. The second client joins late.
//!
//! `cargo run --example server`

use std::error::Error;
use std::net::SocketAddr;

use tickwork::harness::RecordOptions;
use tickwork::net::{
    Client, ClientOptions, ClientSocket, NetError, Role, Server, ServerOptions, ServerSocket,
};
use tickwork::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/bodies.toml"))?;
    let mut server = Server::new(scene.start(&Plain)?, ServerOptions::default().ticks(180))?;
    let recording = std::env::temp_dir().join(format!("server-{}.replay", std::process::id()));
    server.record(&recording, RecordOptions::default().asset_base(scene.folder()))?;
    let mut socket = ServerSocket::loopback("127.0.0.1:0".parse()?)?;

    let address = socket.address();
    let join = |role| scene.start(&Plain).map(|sim| std::thread::spawn(move || play(sim, role, address)));
    let mut clients = vec![join(Role::Any)?];
    while !server.is_over() {
        socket.wait(&server);
        socket.update(&mut server)?;
        server.take_notices().iter().for_each(|notice| println!("tick {}: {notice}", server.sim().tick()));
        if server.sim().tick() >= 60 && clients.len() == 1 {
            clients.push(join(Role::Spectator)?);
        }
    }

    for client in clients {
        assert_eq!(client.join().expect("a client does not panic")?, server.sim().checksum());
    }
    server.finish()?;
    println!("all agree; recorded {}", recording.display());
    Ok(())
}

/// Walks forward until the match ends, and gives the last checksum.
fn play(sim: Sim, role: Role, server: SocketAddr) -> Result<u64, NetError> {
    let mut client = Client::new(sim, ClientOptions::default().role(role));
    let mut socket = ClientSocket::loopback(server)?;
    while !client.is_over() {
        socket.wait();
        socket.update(&mut client, |_tick, _sim| PlayerInput::idle().moving(0.0, 1.0))?;
        // A game draws `client.sim()` here, and starts the sound of each event that is new.
        client.take_events();
    }
    Ok(client.sim().checksum())
}
