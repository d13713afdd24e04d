//! A headless server's loop: step in real time, record, and catch a late joiner up.
//!
//! `cargo run --example server`

use std::time::Instant;

use tickwork::harness::{RecordOptions, Recorder};
use tickwork::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/bodies.toml"))?;
    let mut sim = scene.start(&Plain)?;
    let recording = std::env::temp_dir().join(format!("server-{}.replay", std::process::id()));
    let mut recorder =
        Recorder::create(&recording, &sim, RecordOptions::default().asset_base(scene.folder()))?;

    let (mut clock, mut last) = (Accumulator::new(sim.content().settings().tick_rate), Instant::now());
    while sim.tick() < 120 {
        std::thread::sleep(clock.until_next_tick());
        let now = Instant::now();
        for _ in 0..clock.advance(now - std::mem::replace(&mut last, now)) {
            // A real server fills this in from its clients, and tries their commands with `sim.check_input`.
            let frame = InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0));
            recorder.step(&mut sim, &frame)?;
        }
        if let Some(error) = recorder.take_error() {
            eprintln!("no longer recording: {error}");
        }
    }

    let mut client = scene.start(&Plain)?;
    client.fingerprint().check(&sim.fingerprint())?;
    let state = sim.state_bytes()?;
    client.load_state_bytes(&state)?;
    assert_eq!(client.checksum(), sim.checksum());
    println!("a client joined at tick {} from {} bytes", client.tick(), state.len());

    recorder.finish(&sim)?;
    println!("recorded {}", recording.display());
    Ok(())
}
