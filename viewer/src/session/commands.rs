//! What the viewer's keys and buttons do.

use super::Session;
use crate::camera::Mode;
use crate::input::Command;
use crate::source::Subject;
use crate::timeline::Branch;

impl Session<'_> {
    /// Does what a key or a button of the overlay says, unless it is the window's business.
    pub fn obey(&mut self, command: Command) {
        use Command::{Restart, SaveReplay, StepForward, TakeControl};
        let ([first, last], tick) = (self.timeline.course.span(), self.tick());
        match command {
            _ if self.timeline.online.is_some() && command.needs_own_time() => {
                self.notices.tell("Not in a match on a server".into());
            }
            Restart | SaveReplay | StepForward | TakeControl if self.is_unsettled() => {
                self.deferred.push_back(command)
            }
            Command::Pause => {
                let paused = !self.pace.paused;
                if !paused && tick == last && !self.timeline.is_live() {
                    self.scrub(first);
                }
                (self.pace.paused, self.is_touched) = (paused, true);
                if let Some(mode) = self.left_camera.filter(|_| !paused && self.is_playing()) {
                    self.set_camera(mode);
                }
                self.controls.forget_taps();
                self.jumped();
            }
            StepForward => {
                (self.pace.paused, self.is_touched) = (true, true);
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
                self.aids.debug_lines = !self.aids.debug_lines;
                self.capture();
            }
            Command::Camera => {
                let choices = self.camera.choices(&self.current);
                let next = choices.iter().position(|&mode| mode == self.camera.mode).map_or(0, |at| at + 1);
                self.set_camera(choices[next % choices.len()]);
                self.notices.tell(self.camera.mode.label(self.timeline.sim()));
            }
            Command::Focus => self.selected.into_iter().for_each(|id| self.focus_on(id)),
            Command::Menu => {
                self.in_menu = !self.in_menu;
                self.controls.forget_taps();
            }
            TakeControl => self.take_control(),
            Restart => self.restart(),
            Command::Reload => self.reload(),
            SaveReplay => self.save_copy(),
            Command::Rewind
            | Command::Help
            | Command::Overlay
            | Command::FreeMouse
            | Command::Fullscreen
            | Command::Quit => {}
        }
    }

    pub(super) fn obey_deferred(&mut self) {
        while !self.is_unsettled()
            && let Some(command) = self.deferred.pop_front()
        {
            self.obey(command);
        }
    }

    fn take_control(&mut self) {
        if self.document.stands_in {
            return self.notices.tell("Only the game's own program can play on from this replay".into());
        }
        if self.document.files.is_replay() && self.timeline.destination.is_none() {
            self.timeline.destination = Some(self.document.spare_path("branch"));
        }
        let (taken, tick) = (self.timeline.take_control(), self.timeline.tick());
        (self.jobs.marks_until, self.is_touched) = (self.jobs.marks_until.min(tick), true);
        if self.notices.check(taken).is_some() && self.timeline.online.is_none() {
            let recording =
                self.timeline.destination.as_ref().map(|path| format!(", recording to {}", path.display()));
            self.notices.tell(format!("Playing from tick {tick}{}", recording.unwrap_or_default()));
        }
        self.camera.player = self.camera.first_local;
        let is_own = |mode: &Mode| matches!(mode, Mode::Game | Mode::FirstPerson | Mode::ThirdPerson);
        let own = self.left_camera.into_iter().chain(self.camera.choices(&self.current)).find(is_own);
        let own = own.or(self.has_rules().then_some(Mode::Game));
        if let Some(mode) = own.filter(|_| self.players > 0 && !is_own(&self.camera.mode)) {
            self.set_camera(mode);
        }
        self.pace.paused = false;
        self.controls.forget_taps();
        self.jumped();
    }

    /// Starts again: what was played by hand is played anew, and anything else is watched anew.
    fn restart(&mut self) {
        let course = &self.timeline.course;
        let by_hand = course.branch().and_then(Branch::by_hand_from);
        let tick = by_hand.unwrap_or(course.span()[0]);
        // The recording is about to be written over.
        if by_hand.is_some() && self.timeline.destination.is_some() && self.timeline.is_played() {
            self.save_copy();
        }
        (self.in_menu, self.hold) = (false, None);
        self.outbox.clear();
        self.scrub(tick);
        self.obey(if by_hand.is_some() { Command::TakeControl } else { Command::Pause });
    }

    /// Shows another of a model's clips, from its start.
    pub fn play_clip(&mut self, clip: Option<u32>) {
        let Subject::Model(showcase) = &mut self.document.files.subject else { return };
        showcase.clip = clip;
        let started =
            showcase.start().and_then(|start| self.timeline.replace(Branch::new(start, None).into()));
        self.notices.check(started);
        (self.pace.paused, self.goal) = (false, None);
        self.start_marks();
        self.jumped();
    }
}
