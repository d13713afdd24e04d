//! The viewer with no window: told the time and the presses, it says what to draw and to sound.

mod commands;
mod online;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwork_content::Assets;
use tickwork_render_wgpu::{Viewport, first_view, framing};
use tickwork_sim::math::{Vec2, vec3};
use tickwork_sim::snapshot::{DebugKind, SoundCue};
use tickwork_sim::{
    Buttons, Content, EventLedger, EventStatus, Game, InputFrame, ObjectId, PlayerId, PlayerInput, Sim,
};

use crate::camera::{Camera, Mode, Moment};
use crate::error::{Result, ViewError};
use crate::input::{Action, Command, Controls, Owner};
use crate::notices::Notices;
use crate::pace::Pace;
use crate::settings::Settings;
use crate::source::{Document, Subject};
use crate::timeline::Timeline;
use crate::{Source, ViewOptions, probe};

/// How many of the latest tick and frame times are kept.
pub(crate) const TIMES_KEPT: usize = 120;
/// The time that each frame spends finding a replay's events. Longer: the first seconds stutter.
const SCOUTING: Duration = Duration::from_millis(4);

pub(crate) struct Session<'g> {
    game: &'g dyn Game,
    pub document: Document,
    pub timeline: Timeline,
    pub settings: Settings,
    pub controls: Controls,
    pub camera: Camera,
    pub pace: Pace,
    pub notices: Notices,
    /// Those at this keyboard: 0 for a model.
    pub players: usize,
    pub selected: Option<ObjectId>,
    /// Whether debug lines are drawn, and the kinds that are left out.
    pub debug: (bool, Vec<DebugKind>),
    /// The level on the screen, and its assets.
    pub level: (Arc<Content>, Arc<Assets>),
    pub previous: Moment,
    pub current: Moment,
    /// Those that have started since they were last taken.
    pub sounds: Vec<SoundCue>,
    /// Those that a rollback has undone since then.
    pub undone_sounds: Vec<SoundCue>,
    /// In milliseconds, the latest last.
    pub tick_times: VecDeque<f32>,
    /// Width over height.
    pub aspect: f32,
    /// The shares of the window's width and height that the panels leave to the world.
    pub room: [f32; 2],
    pub focused: bool,
    /// The camera that a drag left, to go back to when play goes on.
    left_camera: Option<Mode>,
    ledger: EventLedger,
    /// Each local player's last yaw and pitch, for a game that gives them no character.
    headings: [Vec2; 2],
}

impl<'g> Session<'g> {
    pub fn open(
        game: &'g dyn Game,
        source: Source,
        options: &ViewOptions,
        settings: Settings,
    ) -> Result<Self> {
        if !(1..=2).contains(&options.players) {
            return Err(ViewError::Invalid(format!(
                "there can be 1 or 2 local players, not {}",
                options.players
            )));
        }
        let (document, mut timeline) = Document::open(source, game, options)?;
        timeline.set_threads(options.threads.clone());
        timeline.destination.clone_from(&options.record);
        timeline.restart_recording()?;
        let (sim, aspect) = (timeline.sim(), settings.size[0] as f32 / settings.size[1] as f32);
        let (camera, players) = match &document.subject {
            Subject::Model(showcase) => {
                let bounds = showcase.bounds();
                (
                    Camera::orbiting(
                        framing(bounds.grown(0.25), vec3(0.45, -0.25, -0.85), aspect),
                        bounds.center(),
                    ),
                    0,
                )
            }
            _ => (Camera::new(first_view(&sim.snapshot(), aspect)), usize::from(options.players)),
        };
        let mut session = Self {
            game,
            controls: Controls::new(sim.input_names(), players.max(1), &settings.keys),
            pace: Pace::new(sim.content().scene().settings.tick_rate),
            level: (sim.content().clone(), Arc::default()),
            previous: Moment::new(sim),
            current: Moment::new(sim),
            notices: Notices::new(options.warn.clone()),
            debug: (false, vec![DebugKind::Sphere, DebugKind::Ellipsoid]),
            selected: None,
            sounds: Vec::new(),
            undone_sounds: Vec::new(),
            tick_times: VecDeque::new(),
            room: [1.0; 2],
            focused: true,
            left_camera: None,
            ledger: EventLedger::default(),
            headings: [Vec2::ZERO; 2],
            document,
            timeline,
            settings,
            camera,
            players,
            aspect,
        };
        if let Some(online) = &session.timeline.online {
            let player = online.client.player();
            session.players = player.iter().count();
            [session.camera.player, session.camera.first_local] = [player.unwrap_or_default(); 2];
        }
        session.load_level();
        session.begin(options.tick);
        Ok(session)
    }

    /// Goes to the tick that was asked for, or to where a replay fails, and chooses a camera.
    fn begin(&mut self, tick: Option<u64>) {
        self.jumped();
        if let Some(tick) = tick.or(self.document.failure.as_ref().map(|failure| failure.tick)) {
            while self.timeline.is_live() && self.timeline.tick() < tick && self.advance() {}
            self.sounds.clear();
            self.scrub(tick);
        }
        let culprit = self.document.failure.as_ref().and_then(|failure| failure.object.as_deref());
        self.selected = culprit.and_then(|label| probe::find(self.timeline.sim(), label));
        // A game may bring its players in only once they join.
        let has_rules = !self.timeline.sim().fingerprint().game.is_empty();
        if self.camera.mode == Mode::Game && !has_rules {
            self.set_camera(self.camera.choices(&self.current)[0]);
            if self.camera.is_loose() {
                let Camera { player, first_local, .. } = self.camera;
                self.camera = Camera::overlooking(&self.current.snapshot, self.aspect);
                (self.camera.player, self.camera.first_local) = (player, first_local);
            }
        }
    }

    /// Lets `elapsed` pass.
    pub fn update(&mut self, elapsed: Duration) {
        if self.document.watch.changed(elapsed) {
            self.reload();
        }
        self.notices.age(elapsed);
        if self.camera.is_loose() {
            let holds = |button| self.controls.holds(Owner::Player1, &Action::Button(button));
            let (lift, hurry) =
                (f32::from(holds(Buttons::JUMP)) - f32::from(holds(Buttons::USE)), holds(Buttons::RUN));
            let look = self.controls.hands[0].look;
            self.camera.fly(self.controls.steering(0), look, lift, hurry, elapsed.as_secs_f32().min(0.25));
            self.controls.forget_taps();
        }
        if self.timeline.online.is_some() {
            self.play_online();
        } else if self.is_rewinding() {
            let ticks = self.pace.ticks(elapsed);
            self.scrub(self.timeline.tick().saturating_sub(ticks.into()));
        } else if self.is_running() {
            for left in (0..self.pace.ticks(elapsed)).rev() {
                if !self.advance() {
                    self.pace.paused = true;
                    self.jumped();
                    break;
                }
                // Only the last two ticks of a frame are seen.
                if left < 2 {
                    self.stepped();
                }
            }
        }
        if !self.timeline.is_live() {
            self.controls.forget_taps();
        }
        let started = Instant::now();
        while self.timeline.scout() && started.elapsed() < SCOUTING {}
    }

    fn is_rewinding(&self) -> bool {
        self.controls.holds(Owner::Viewer, &Action::Viewer(Command::Rewind))
    }

    /// Whether time passes. Local play waits while another window has the focus.
    pub fn is_running(&self) -> bool {
        !self.pace.paused && (self.focused || !self.is_playing() || self.timeline.online.is_some())
    }

    /// Whether the keyboard drives a player.
    pub fn is_playing(&self) -> bool {
        self.players > 0 && self.timeline.is_live()
    }

    /// Whether the picture can change with no event from the window.
    pub fn is_moving(&self) -> bool {
        self.is_running() || self.is_rewinding() || (self.camera.is_loose() && self.focused)
    }

    pub fn set_focus(&mut self, focused: bool) {
        self.focused = focused;
        if !focused {
            self.controls.release_all();
        }
    }

    /// Plays one tick, new or known; false if there is none or it failed.
    fn advance(&mut self) -> bool {
        let frame = self.timeline.is_live().then(|| self.input());
        let started = Instant::now();
        let stepped = match frame {
            Some(frame) => self.timeline.extend(frame).map(|()| true),
            None => self.timeline.step(),
        };
        if self.notices.check(stepped) != Some(true) {
            return false;
        }
        remember(&mut self.tick_times, started.elapsed());
        let sim = self.timeline.sim();
        self.ledger.record(sim.tick(), sim.events());
        self.ledger.confirm(sim.tick());
        let new = self.ledger.drain().into_iter().filter(|(status, _)| *status == EventStatus::New);
        self.sounds.extend(new.filter_map(|(_, event)| event.sound));
        true
    }

    fn input(&mut self) -> InputFrame {
        let mut frame = self.timeline.abandoned_input().cloned().unwrap_or_default();
        frame
            .commands
            .retain(|command| command.player.is_none_or(|player| usize::from(player.0) >= self.players));
        for (at, heading) in self.headings.iter_mut().enumerate().take(self.players) {
            frame.set(
                PlayerId(at as u8),
                sample(&mut self.controls, at, heading, &self.camera, self.timeline.sim()),
            );
        }
        frame
    }

    fn stepped(&mut self) {
        std::mem::swap(&mut self.previous, &mut self.current);
        self.capture();
    }

    /// The present has no tick before it to blend from.
    pub fn jumped(&mut self) {
        self.capture();
        self.previous.clone_from(&self.current);
        self.ledger = EventLedger::default();
    }

    fn capture(&mut self) {
        let sim = self.timeline.sim();
        self.current.capture(sim, self.camera.mode);
        self.timeline.online.iter().for_each(|online| self.current.smooth(&online.smoothing));
        if self.debug.0 {
            sim.add_debug_lines(&mut self.current.snapshot);
            self.current.snapshot.debug.retain(|line| !self.debug.1.contains(&line.kind));
        }
        if !Arc::ptr_eq(&self.level.0, sim.content()) {
            self.selected = None;
            self.load_level();
            self.previous.clone_from(&self.current);
        }
    }

    fn load_level(&mut self) {
        let content = self.timeline.sim().content().clone();
        let assets = self.document.assets(&content);
        let of_assets = assets.warnings().iter().map(ToString::to_string);
        self.document.warnings.drain(..).chain(of_assets).for_each(|warning| self.notices.warn(warning));
        self.pace.set_tick_rate(content.scene().settings.tick_rate);
        self.level = (content, assets.into());
    }

    /// Pauses at a tick.
    pub fn scrub(&mut self, tick: u64) {
        self.pace.paused = true;
        if tick != self.timeline.tick() {
            self.notices.error = None;
            let sought = self.timeline.seek(tick);
            self.notices.check(sought);
        }
        self.jumped();
    }

    pub fn set_camera(&mut self, mode: Mode) {
        let seen = self.viewports()[0].1.view;
        self.camera.set(mode, &seen);
        self.left_camera = None;
        self.capture();
    }

    /// Gets ready for the cursor to drag the view: a camera that no player is steering comes loose.
    pub fn grab_view(&mut self) {
        let steered = self.is_playing()
            && self.is_running()
            && self.camera.choices(&self.current).contains(&Mode::ThirdPerson);
        if !steered && !self.camera.is_loose() {
            let left = self.camera.mode;
            self.set_camera(Mode::Free);
            self.left_camera = Some(left);
        }
    }

    /// Applies a change of keys, or of the number of local players.
    pub fn rebind(&mut self) {
        self.controls =
            Controls::new(self.timeline.sim().input_names(), self.players.max(1), &self.settings.keys);
    }

    /// How far the picture is from the previous moment to the current one.
    pub fn blend(&self) -> f32 {
        self.timeline.online.as_ref().map_or(self.pace.blend(), |online| online.client.blend())
    }

    /// At least one.
    pub fn viewports(&self) -> Vec<(PlayerId, Viewport)> {
        let looks: Vec<_> = self.controls.hands.iter().take(self.players).map(|hands| hands.look).collect();
        let (moments, [wide, high]) = ([&self.previous, &self.current], self.room);
        let mut all = self.camera.viewports(
            self.timeline.sim(),
            moments,
            self.blend(),
            &looks,
            self.aspect * wide / high,
        );
        for (_, Viewport { area, .. }) in &mut all {
            *area = [area[0] * wide, area[1] * high, area[2] * wide, area[3] * high];
        }
        all
    }
}

/// The input of the local player `at`, for the step from `sim`.
fn sample(controls: &mut Controls, at: usize, heading: &mut Vec2, camera: &Camera, sim: &Sim) -> PlayerInput {
    let player = PlayerId(camera.first_local.0 + at as u8);
    let head = probe::heads(sim).into_iter().find(|head| head.0 == player);
    let facing = head.map_or(*heading, |(_, view)| probe::onward_heading(sim, &view));
    let input = controls.sample(at, facing, sim.content().scene().settings.dt());
    if camera.is_loose() {
        let mut idle = PlayerInput::idle();
        idle.channels = input.channels;
        return idle;
    }
    *heading = [input.yaw_radians(), input.pitch_radians()].map(Option::unwrap_or_default).into();
    input
}

/// Adds a time, in milliseconds, to the latest few.
pub(crate) fn remember(times: &mut VecDeque<f32>, time: Duration) {
    if times.len() == TIMES_KEPT {
        times.pop_front();
    }
    times.push_back(time.as_secs_f32() * 1e3);
}
