use bevy::prelude::*;
use tickwork::net::{ClientOptions, Role, Server, ServerOptions, ServerSocket};
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, SHOT, YARD, count, sandbox, scene};

fn serve(text: &str, options: ServerOptions) -> (Server, ServerSocket) {
    let server = Server::new(scene(text).start(&sandbox).unwrap(), options).unwrap();
    (server, ServerSocket::loopback("127.0.0.1:0".parse().unwrap()).unwrap())
}

#[test]
fn a_player_and_a_spectator_end_in_the_servers_state() {
    let (mut server, mut socket) = serve(YARD, ServerOptions::default());
    let join = |role| Join::loopback(socket.address()).options(ClientOptions::default().role(role));
    let [mut player, mut spectator] =
        [Role::Player(PlayerId(1)), Role::Spectator].map(|role| Rig::yard(Mode::Join(join(role))));
    assert_eq!(player.state(), MatchState::Connecting);
    let mut until = |player: &mut Rig, server: &mut Server, is_done: &dyn Fn(&Rig) -> bool| {
        player.wait(|player| {
            socket.update(server).unwrap();
            spectator.frame(default());
            is_done(player) && is_done(&spectator)
        });
    };
    until(&mut player, &mut server, &|rig| rig.state() == MatchState::Playing && rig.simulation().tick() > 5);
    assert_eq!(player.simulation().player(0), Some(PlayerId(1)));

    let mut input = player.input();
    input
        .seat(0)
        .set(PlayerInput::idle().moving(0.0, 1.0))
        .tap(Buttons::FIRE)
        .send(Act::Spawn("spark".into()).command());
    input.send_as_host(Act::Fail.command());
    until(&mut player, &mut server, &|rig| {
        [SHOT, EventKind::Spawn].iter().all(|&kind| count(&rig.heard().confirmed, kind) > 0)
    });
    server.end();
    until(&mut player, &mut server, &|rig| rig.state() == MatchState::Ended);

    assert!(player.heard().errors.len() == 1 && player.heard().errors[0].contains("from the host"));
    for rig in [&mut player, &mut spectator] {
        assert_eq!(rig.simulation().sim().checksum(), server.sim().checksum());
        assert_eq!([SHOT, EventKind::Spawn].map(|kind| count(&rig.heard().confirmed, kind)), [1, 1]);
        assert!(rig.get::<Transform>("rival").translation.z < 9.0);
        rig.assert_mirrored(true);
    }
}

#[test]
fn a_refusal_reaches_the_app() {
    let (mut server, mut socket) = serve(&YARD.replace("[7, 0, 7]", "[8, 0, 8]"), ServerOptions::default());
    let mut rig = Rig::yard(Mode::Join(Join::loopback(socket.address())));
    rig.wait(|rig| {
        socket.update(&mut server).unwrap();
        rig.state() != MatchState::Connecting
    });
    assert!(
        rig.state() == MatchState::Failed && rig.heard().errors[0].contains("refused"),
        "{:?}",
        rig.heard().errors
    );
}
