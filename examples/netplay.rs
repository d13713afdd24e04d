//! Two processes play over loopback UDP, with rollback. Start one of each:
//!
//! ```sh
//! cargo run --example netplay --features ggrs -- 0 &
//! cargo run --example netplay --features ggrs -- 1
//! ```
//!
//! Each plays five seconds, records `netplay-N.replay`, and prints the checksum of the last tick. They listen only on
//! loopback, on ports 7310 and 7311 unless a second argument gives the first of two others.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use tickwork::harness::netplay::ggrs::{DesyncDetection, GgrsEvent, PlayerType, SessionBuilder};
use tickwork::harness::netplay::{Config, Session, Udp};
use tickwork::harness::{Player, RecordOptions, Replay};
use tickwork::prelude::*;
use tickwork::scene::{BodyDef, CharacterDef, ObjectDef, SceneDef};

const TICKS: u64 = 300;
/// Played past the end, so that the other peer gets all that it needs.
const LINGER: u64 = 30;
const PATIENCE: Duration = Duration::from_secs(60);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let own: usize = arguments
        .next()
        .and_then(|it| it.parse().ok())
        .filter(|&it| it < 2)
        .ok_or("usage: netplay 0|1 [PORT]")?;
    let first_port: u16 = arguments.next().map_or(Ok(7310), |port| port.parse())?;
    let address = |player| SocketAddr::from((Ipv4Addr::LOCALHOST, first_port.wrapping_add(player as u16)));

    let mut session = Session::new(Sim::new(Content::bake(pitch())?, &Plain)?);
    let mut peers = SessionBuilder::<Config>::new()
        .with_input_delay(2)
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .add_player(PlayerType::Local, own)?
        .add_player(PlayerType::Remote(address(1 - own)), 1 - own)?
        .start_p2p_session(session.socket(Udp::bind(address(own))?))?;
    let recording = format!("netplay-{own}.replay");
    session.record(&recording, RecordOptions::default())?;

    let (started, mut last, mut clock) = (Instant::now(), Instant::now(), Accumulator::new(60));
    while session.confirmed_tick() < TICKS + LINGER {
        if started.elapsed() > PATIENCE {
            return Err("the other player never came".into());
        }
        std::thread::sleep(clock.until_next_tick());
        let now = Instant::now();
        for _ in 0..clock.advance(now - std::mem::replace(&mut last, now)) {
            let seconds = session.sim().tick() as f32 / 60.0;
            session.advance(&mut peers, |_| PlayerInput::idle().moving(math::sin(seconds * 5.0), 1.0))?;
        }
        for event in peers.events() {
            if let GgrsEvent::DesyncDetected { frame, .. } = event {
                session.write_desync(frame, format!("desync-{own}.save"))?;
                return Err("desync: run `tickwork diff desync-0.save desync-1.save`".into());
            }
        }
        for (status, event) in session.take_events() {
            if status == EventStatus::New && event.kind == EventKind::Contact {
                println!("tick {}: bump", event.tick); // once, however often the tick is simulated
            }
        }
    }
    session.finish()?;

    let mut player = Player::new(&Replay::open(&recording)?, &Plain)?;
    player.seek(TICKS)?;
    println!("checksum at tick {TICKS}: {:016x}", player.sim().checksum());
    Ok(())
}

/// Two players who face each other, with a ball between them.
fn pitch() -> SceneDef {
    let mut scene = SceneDef::default();
    scene.add(ObjectDef::default().at(Vec3::NEG_Y).shape(Shape::Box { size: vec3(60.0, 2.0, 60.0) }));
    scene.add(
        ObjectDef::named("ball").at(Vec3::Y).shape(Shape::Sphere { radius: 0.5 }).motion(BodyDef::default()),
    );
    for (player, end) in [(0, Vec3::Z), (1, Vec3::NEG_Z)] {
        scene.add(
            ObjectDef::default()
                .at(end * 4.0)
                .rotation(math::facing(-end))
                .motion(CharacterDef::player(PlayerId(player))),
        );
    }
    scene
}
