//! Records `heist/heist.replay` again. `replays/record` runs it.

use tickwork::InputFrame;
use tickwork::harness::{RecordOptions, Recorder};
use tickwork_test_games::heist;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sim = heist::start()?;
    let script = heist::script(&sim)?;
    let mut recorder =
        Recorder::create(heist::folder().join("heist.replay"), &sim, RecordOptions::default())?;
    let mut frame = InputFrame::default();
    for tick in 0..script.end() {
        script.frame(tick, &mut frame);
        recorder.step(&mut sim, &frame)?;
    }
    recorder.finish(&sim)?;
    Ok(())
}
