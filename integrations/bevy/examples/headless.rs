//! The arena with no window or graphics adapter, played from an input script at any frame rate.
//!
//! ```sh
//! cargo run --example headless -- ../../arena/assets/arena.inputs.toml 144 match.replay
//! ```
//!
//! It prints the checksum that `tickwork run` gives for the same script, and the recording passes `tickwork verify`.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use tickwork_arena::Arena;
use tickwork_bevy::prelude::*;
use tickwork_bevy::tickwork::{Rng, Rules, content::InputScript};

fn main() -> Result {
    let [_, script, rate, recording] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: headless INPUTS FRAMES_A_SECOND RECORDING".into());
    };
    let frame = Duration::from_secs(1) / rate.parse::<std::num::NonZeroU32>()?.get();
    let script = InputScript::open(script, Rules::of(&Arena)?.input_names())?;
    let first =
        Match::new(tickwork_arena::scene()?).mode(Mode::Record(recording.into())).last_tick(script.end());

    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TickworkPlugin::starting(Arena, first)));
    app.world_mut()
        .resource_mut::<LocalInput>()
        .each_tick(move |tick, _sim, input| script.frame(tick, input));
    app.finish();

    let mut rng = Rng::new(1);
    while *app.world().resource::<State<MatchState>>() != MatchState::Ended {
        // No two frames are alike, as on a real machine.
        app.insert_resource(TimeUpdateStrategy::ManualDuration(frame.mul_f32(rng.range(0.2..1.8))));
        app.update();
        if let Some(error) = app.world_mut().resource_mut::<Messages<MatchError>>().drain().next() {
            return Err(error.into());
        }
    }
    println!("{:016x}", app.world().resource::<Simulation>().sim().checksum());
    Ok(())
}
