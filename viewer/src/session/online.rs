//! A frame of a match on a server, whose time cannot be stopped or turned back.

use std::time::Duration;

use tickwork_net::Smoothing;
use tickwork_sim::EventStatus;

use super::{Session, sample};
use crate::input::Command;

impl Command {
    pub(super) fn needs_own_time(self) -> bool {
        use Command::*;
        matches!(
            self,
            Pause
                | StepForward
                | StepBack
                | ToStart
                | ToEnd
                | Slower
                | Faster
                | Rewind
                | Restart
                | Reload
                | SaveReplay
        )
    }
}

impl Session<'_> {
    pub(super) fn play_online(&mut self) {
        let Self { timeline, controls, camera, headings, previous, current, .. } = self;
        let Some(online) = &mut timeline.online else { return };
        let (shown, mut asked, started) = (current.snapshot.tick, false, std::time::Instant::now());
        let smoothing = &mut online.smoothing;
        let updated = online.socket.update(&mut online.client, |_, sim| {
            previous.capture(sim, camera.mode);
            if !std::mem::replace(&mut asked, true) {
                smoothing.correct(&current.snapshot, &previous.snapshot);
            }
            sample(controls, 0, &mut headings[0], camera, sim)
        });
        if let Err(error) = updated {
            self.notices.error = Some(error.to_string());
            online.failure = Some(error);
        }
        online.client.take_desyncs().into_iter().for_each(|desync| self.notices.warn(desync.to_string()));
        for (status, event) in online.client.take_events() {
            match status {
                EventStatus::New => self.sounds.extend(event.sound),
                EventStatus::Cancelled => self.undone_sounds.extend(event.sound),
                _ => {}
            }
        }

        let sim = online.client.sim();
        if asked {
            previous.smooth(smoothing);
        } else if sim.tick() != shown {
            std::mem::swap(previous, current);
        } else {
            return;
        }
        let ticks = sim.tick().abs_diff(shown).clamp(1, u16::MAX.into()) as u32;
        smoothing.fade(Duration::from_secs(1) * ticks / sim.content().settings().tick_rate);
        if online.client.is_over() {
            *smoothing = Smoothing::default();
        }
        super::remember(&mut self.tick_times, started.elapsed() / ticks);
        self.capture();
    }
}
