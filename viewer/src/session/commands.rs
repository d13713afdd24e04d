//! What the viewer's keys and buttons do.

use std::sync::Arc;

use super::Session;
use crate::input::Command;
use crate::probe;
use crate::source::Subject;

impl Session<'_> {
    /// Does what a key or a button of the overlay says, unless it is the window's business.
    pub fn obey(&mut self, command: Command) {
        let ([first, last], tick) = (self.timeline.span(), self.timeline.tick());
        match command {
            _ if self.timeline.online.is_some() && command.needs_own_time() => {
                self.notices.tell("Not in a match on a server".into());
            }
            Command::Pause => {
                let paused = !self.pace.paused;
                if !paused && tick == last && !self.timeline.is_live() {
                    self.scrub(first);
                }
                self.pace.paused = paused;
                if let Some(mode) = self.left_camera.filter(|_| !paused && self.is_playing()) {
                    self.set_camera(mode);
                }
                self.controls.forget_taps();
                self.jumped();
            }
            Command::StepForward => {
                self.pace.paused = true;
                self.advance();
                self.jumped();
            }
            Command::StepBack => self.scrub(tick.saturating_sub(1)),
            Command::ToStart => self.scrub(first),
            Command::ToEnd => self.scrub(last),
            Command::Slower | Command::Faster => {
                self.pace.change_speed(if command == Command::Faster { 1 } else { -1 });
                self.notices.tell(format!("Speed {}×", self.pace.speed()));
            }
            Command::DebugLines => {
                self.debug.0 = !self.debug.0;
                self.capture();
            }
            Command::Camera => {
                let choices = self.camera.choices(&self.current);
                let next = choices.iter().position(|&mode| mode == self.camera.mode).map_or(0, |at| at + 1);
                self.set_camera(choices[next % choices.len()]);
                self.notices.tell(self.camera.mode.label(self.timeline.sim()));
            }
            Command::TakeControl => self.take_control(),
            Command::Reload => self.reload(),
            Command::SaveReplay => {
                let path = self.document.spare_path("take");
                match self.notices.check(self.timeline.save_copy(&path)) {
                    Some(true) => self.notices.tell(format!("Saved {}", path.display())),
                    Some(false) => self.notices.tell("Nothing has been played: take control first".into()),
                    None => {}
                }
            }
            Command::Rewind
            | Command::Help
            | Command::Overlay
            | Command::FreeMouse
            | Command::Fullscreen
            | Command::Quit => {}
        }
    }

    fn take_control(&mut self) {
        if matches!(self.document.subject, Subject::Replay(_)) && self.timeline.destination.is_none() {
            self.timeline.destination = Some(self.document.spare_path("branch"));
        }
        let taken = self.timeline.take_control();
        if self.notices.check(taken).is_some() && self.timeline.online.is_none() {
            let recording =
                self.timeline.destination.as_ref().map(|path| format!(", recording to {}", path.display()));
            self.notices.tell(format!(
                "Playing from tick {}{}",
                self.timeline.tick(),
                recording.unwrap_or_default()
            ));
        }
        if self.camera.is_loose() && self.players > 0 {
            self.set_camera(self.left_camera.unwrap_or(self.camera.choices(&self.current)[0]));
        }
        self.camera.player = self.camera.first_local;
        self.pace.paused = false;
        self.controls.forget_taps();
        self.jumped();
    }

    pub(super) fn reload(&mut self) {
        let selected = self.selected.map(|id| self.timeline.sim().world().label(id));
        self.notices.error = None;
        let reloaded = self.document.reload(&mut self.timeline, self.game);
        if self.notices.check(reloaded).is_some()
            && !Arc::ptr_eq(&self.level.0, self.timeline.sim().content())
        {
            self.notices.tell(format!("Reloaded, and played to tick {}", self.timeline.tick()));
        }
        self.jumped();
        self.selected = selected.and_then(|label| probe::find(self.timeline.sim(), &label));
    }

    /// Shows another of a model's clips, from its start.
    pub fn play_clip(&mut self, clip: Option<u32>) {
        let Subject::Model(showcase) = &mut self.document.subject else { return };
        showcase.clip = clip;
        let started = showcase.start().and_then(|start| {
            self.timeline.seek(0)?;
            self.timeline.take_control()?;
            self.timeline.replay_from(start)
        });
        self.notices.check(started);
        self.pace.paused = false;
        self.jumped();
    }
}
