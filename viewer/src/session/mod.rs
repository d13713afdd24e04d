//! The viewer with no window: told the time and the presses, it says what to draw and to sound.

mod commands;
mod jobs;
mod looking;
mod meddling;
mod online;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tickwork_content::Assets;
use tickwork_render_wgpu::{first_view, framing};
use tickwork_sim::math::{Vec2, vec3};
use tickwork_sim::snapshot::SoundCue;
use tickwork_sim::{
    Buttons, Content, Drag, EventLedger, EventStatus, Game, InputFrame, ObjectId, PlayerId, PlayerInput, Sim,
};

use self::jobs::{Goal, Jobs};
pub(crate) use self::looking::Aids;
pub(crate) use self::meddling::Hold;
use crate::camera::{Camera, Mode, Moment};
use crate::error::Result;
use crate::finding::Finding;
use crate::input::{Action, Command, Controls, Owner};
use crate::notices::Notices;
use crate::pace::Pace;
use crate::series::{Field, Series};
use crate::settings::Settings;
use crate::source::{Document, Subject};
use crate::timeline::{Course, Timeline};
use crate::twin::Twin;
use crate::work::Workers;
use crate::{Source, ViewOptions, probe};

/// How many of the latest tick and frame times are kept.
pub(crate) const TIMES_KEPT: usize = 120;
/// The share of a stage's time that each new tick makes up. Larger: the figures cannot be read.
const STAGE_BLEND: f32 = 0.05;

pub(crate) struct Session<'g> {
    game: &'g dyn Game,
    workers: Workers<'g>,
    jobs: Jobs,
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
    pub aids: Aids,
    pub twin: Option<Twin>,
    /// Where the run parts from its recording or its twin.
    pub finding: Option<Finding>,
    /// For the run and its twin: whether the present is only worked out from an earlier stored state.
    pub approximate: [bool; 2],
    pub hold: Option<Hold>,
    /// The selected object's numbers that are plotted.
    pub plots: Vec<Field>,
    pub series: Series,
    /// The ticks that the timeline shows, unless that is all of them.
    pub zoom: Option<[f64; 2]>,
    /// Each stage of the tick, with the milliseconds that it has lately taken.
    pub stages: Vec<(&'static str, f32)>,
    /// Whether the pause menu is open.
    pub in_menu: bool,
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
    /// What the panels leave to the world, in shares of the window: its left edge, its width and its height.
    pub room: [f32; 3],
    pub focused: bool,
    /// The camera that a drag left, to go back to when play goes on.
    left_camera: Option<Mode>,
    goal: Option<Goal>,
    /// Whether the user has chosen a tick, which a finding must then not take them away from.
    is_touched: bool,
    /// What waits for the goal to be reached, or a reload to end.
    deferred: VecDeque<Command>,
    /// A game's commands for the next tick.
    outbox: Vec<tickwork_sim::Command>,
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
        workers: Workers<'g>,
    ) -> Result<Self> {
        let (document, mut timeline) = Document::open(source, game, options)?;
        timeline.set_threads(options.threads.clone());
        timeline.destination.clone_from(&options.record);
        timeline.restart_recording()?;
        let (sim, aspect) = (timeline.sim(), settings.size[0] as f32 / settings.size[1] as f32);
        let (camera, players) = match &document.files.subject {
            Subject::Model(showcase) => {
                let view = framing(showcase.bounds().grown(0.25), vec3(0.45, -0.25, -0.85), aspect);
                (Camera::orbiting(view, showcase.bounds().center()), 0)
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
            jobs: Jobs::default(),
            aids: Aids::default(),
            twin: None,
            finding: None,
            approximate: [false; 2],
            hold: None,
            plots: Vec::new(),
            series: Series::default(),
            zoom: None,
            stages: Vec::new(),
            in_menu: false,
            goal: None,
            is_touched: options.tick.is_some(),
            deferred: VecDeque::new(),
            outbox: Vec::new(),
            selected: None,
            sounds: Vec::new(),
            undone_sounds: Vec::new(),
            tick_times: VecDeque::new(),
            room: [0.0, 1.0, 1.0],
            focused: true,
            left_camera: None,
            ledger: EventLedger::default(),
            headings: [Vec2::ZERO; 2],
            workers,
            document,
            timeline,
            settings,
            camera,
            players,
            aspect,
        };
        session.begin(options.tick)?;
        Ok(session)
    }

    /// Opens any twin, chooses a camera, and sets off for the tick that was asked for or the first that differs.
    fn begin(&mut self, tick: Option<u64>) -> Result {
        if let Some(online) = &self.timeline.online {
            let player = online.client.player();
            self.players = player.iter().count();
            [self.camera.player, self.camera.first_local] = [player.unwrap_or_default(); 2];
        }
        if let Some(reel) = self.document.twin.clone() {
            self.twin = Some(Twin::new(Course::of_replay(reel, self.game)?, ["A", "B"]));
            self.pace.paused = true;
        } else if matches!(self.document.files.subject, Subject::OnScene(..)) {
            self.recorded_twin()?;
        }
        self.show_level(self.document.files.assets(self.timeline.sim().content()).into());
        self.jumped();
        if let Some(tick) = tick {
            self.go_to(Goal { tick, grows: true, culprit: None });
        }
        if self.camera.mode == Mode::Game && !self.has_rules() {
            self.set_camera(self.camera.choices(&self.current)[0]);
            if self.camera.is_loose() {
                let Camera { player, first_local, .. } = self.camera;
                self.camera = Camera::overlooking(&self.current.snapshot, self.aspect);
                (self.camera.player, self.camera.first_local) = (player, first_local);
            }
        }
        self.start_marks();
        self.start_verdict();
        self.collect();
        Ok(())
    }

    /// A game may bring its players in only once they join.
    fn has_rules(&self) -> bool {
        !self.timeline.sim().fingerprint().game.is_empty() && !self.document.stands_in
    }

    /// The tick that is shown, or that is being gone to.
    pub fn tick(&self) -> u64 {
        self.goal.as_ref().map_or(self.timeline.tick(), |goal| goal.tick)
    }

    /// Whether the present is about to be replaced, so that nothing may be played from it.
    fn is_unsettled(&self) -> bool {
        self.goal.is_some() || self.jobs.is_reloading()
    }

    /// Lets `elapsed` pass.
    pub fn update(&mut self, elapsed: Duration) {
        if self.document.watch.changed(elapsed) {
            self.reload();
        }
        self.collect();
        self.notices.age(elapsed);
        if self.camera.is_loose() && !self.in_menu {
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
            self.scrub(self.tick().saturating_sub(ticks.into()));
        } else if self.is_unsettled() {
            self.pursue();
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
        self.obey_deferred();
        let recorded = self.timeline.record_until(self.workers.deadline());
        self.notices.check(recorded);
        self.survey();
    }

    fn is_rewinding(&self) -> bool {
        !self.in_menu && self.controls.holds(Owner::Viewer, &Action::Viewer(Command::Rewind))
    }

    /// Whether time passes. Local play waits while another window has the focus.
    pub fn is_running(&self) -> bool {
        let waits = self.in_menu || !self.focused && self.is_playing();
        !self.pace.paused && (!waits || self.timeline.online.is_some())
    }

    /// Whether the keyboard drives a player.
    pub fn is_playing(&self) -> bool {
        self.players > 0 && self.timeline.is_live()
    }

    /// Whether the picture can change with no event from the window.
    pub fn is_moving(&self) -> bool {
        let is_catching_up = self.goal.is_some() || self.timeline.recorded_share().is_some();
        is_catching_up || self.is_running() || self.is_rewinding() || (self.camera.is_loose() && self.focused)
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
        self.timeline.time_stages();
        let started = Instant::now();
        let stepped = match frame {
            Some(frame) => self.timeline.extend(frame).map(|()| true),
            None => self.timeline.course.step(),
        };
        if self.notices.check(stepped) != Some(true) {
            return false;
        }
        remember(&mut self.tick_times, started.elapsed());
        self.note_stages();
        self.bring_twin(self.workers.deadline());
        let sim = self.timeline.sim();
        self.series.note(sim, self.twin.as_ref().map(|twin| twin.course.sim()));
        self.ledger.record(sim.tick(), sim.events());
        self.ledger.confirm(sim.tick());
        let new = self.ledger.drain().into_iter().filter(|(status, _)| *status == EventStatus::New);
        self.sounds.extend(new.filter_map(|(_, event)| event.sound));
        true
    }

    fn note_stages(&mut self) {
        for &(name, time) in self.timeline.sim().stage_times() {
            let time = time.as_secs_f32() * 1e3;
            match self.stages.iter_mut().find(|stage| stage.0 == name) {
                Some((_, mean)) => *mean += (time - *mean) * STAGE_BLEND,
                None => self.stages.push((name, time)),
            }
        }
    }

    fn input(&mut self) -> InputFrame {
        let mut frame = self.timeline.abandoned_input().unwrap_or_default();
        let is_others = |command: &tickwork_sim::Command| match command.player {
            Some(player) => usize::from(player.0) >= self.players,
            None => command.name != Drag::NAME,
        };
        frame.commands.retain(is_others);
        frame.commands.append(&mut self.outbox);
        frame.commands.extend(self.hold.as_ref().map(|hold| hold.drag.command(self.timeline.sim().world())));
        for (at, heading) in self.headings.iter_mut().enumerate().take(self.players) {
            frame.set(
                PlayerId(at as u8),
                sample(&mut self.controls, at, heading, &self.camera, self.timeline.sim()),
            );
        }
        frame
    }

    /// Applies a change of keys, or of the number of local players.
    pub fn rebind(&mut self) {
        self.controls =
            Controls::new(self.timeline.sim().input_names(), self.players.max(1), &self.settings.keys);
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
