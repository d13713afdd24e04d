//! Rollback without a network: input arrives five ticks late, and the sim guesses until it does.
//!
//! `cargo run --example rollback`

use tickwork::prelude::*;

const LAG: u64 = 5;
const TICKS: u64 = 300;

/// What the remote player really does.
fn remote(tick: u64) -> InputFrame {
    let jump = if tick % 90 == 30 { Buttons::JUMP } else { Buttons::NONE };
    InputFrame::solo(PlayerInput::idle().moving(0.0, (tick / 40 % 2) as f32).holding(jump))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sim =
        Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/animation.toml"))?.start(&Plain)?;
    let mut straight = sim.fork();
    let (mut history, mut ledger) = (History::new(LAG as usize + 1), EventLedger::default());
    history.save(&sim);
    for known in 0..TICKS {
        // The input of tick `known` has just come. Go back to it, and guess that it holds up to the present.
        history.restore(&mut sim, known)?;
        for _ in 0..=LAG {
            sim.step(&remote(known))?;
            history.save(&sim);
            ledger.record(sim.tick(), sim.events());
        }
        ledger.confirm(known + 1);
        for (status, event) in ledger.drain().iter().filter(|(_, event)| event.kind == EventKind::Land) {
            println!("landing at tick {}: {status:?}", event.tick);
        }
        straight.step(&remote(known))?;
    }
    history.restore(&mut sim, TICKS)?;
    assert_eq!(sim.checksum(), straight.checksum());
    println!("{TICKS} rollbacks end on the checksum of a straight run: {:016x}", sim.checksum());
    Ok(())
}
