//! A match that is this app's alone, recorded or not.

use std::path::Path;

use bevy::log::warn;
use tickwork::harness::{RecordOptions, Recorder};
use tickwork::{Accumulator, Sim};

use super::{Context, Driver, Elapsed, Result, game_clock};
use crate::MatchState;

pub(super) struct Local {
    sim: Sim,
    clock: Accumulator,
    recorder: Option<Recorder>,
    last_tick: u64,
}

impl Local {
    pub fn new(sim: Sim, last_tick: u64) -> Self {
        Self { clock: game_clock(&sim), sim, recorder: None, last_tick }
    }

    pub fn recording(self, path: &Path, options: RecordOptions) -> Result<Self> {
        let recorder = Recorder::create(path, &self.sim, options)?;
        recorder.notices().iter().for_each(|notice| warn!("{notice}"));
        Ok(Self { recorder: Some(recorder), ..self })
    }

    fn play(&mut self, ticks: u32, context: &mut Context<'_>) -> Result<MatchState> {
        for left in (0..ticks).rev() {
            if self.sim.tick() >= self.last_tick {
                break;
            }
            let frame = context.input.take(self.sim.tick(), &self.sim, None, context.news);
            match &mut self.recorder {
                Some(recorder) => recorder.step(&mut self.sim, &frame)?,
                None => self.sim.step(&frame)?,
            }
            context.stepped(&self.sim, left);
        }
        if let Some(error) = self.recorder.as_mut().and_then(Recorder::take_error) {
            self.recorder = None;
            context.news.errors.push(error.into());
        }
        Ok(if self.sim.tick() < self.last_tick { MatchState::Playing } else { MatchState::Ended })
    }
}

impl Driver for Local {
    fn sim(&self) -> &Sim {
        &self.sim
    }

    fn blend(&self) -> f32 {
        self.clock.blend()
    }

    fn advance(&mut self, elapsed: Elapsed, context: &mut Context<'_>) -> Result<MatchState> {
        if elapsed.is_paused {
            // A click in a pause menu is no shot. And a pause may last until the process is killed.
            context.input.forget_taps();
            self.recorder.iter_mut().for_each(Recorder::flush);
        }
        let ticks = self.clock.advance(elapsed.game);
        self.play(ticks, context)
    }

    fn step_once(&mut self, context: &mut Context<'_>) -> Result<Option<MatchState>> {
        context.input.end_frame();
        self.play(1, context).map(Some)
    }

    fn close(&mut self) -> Result {
        self.recorder.take().map(|recorder| recorder.finish(&self.sim)).transpose()?;
        Ok(())
    }
}
