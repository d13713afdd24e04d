//! What is seen: the snapshot with all that the viewer adds to it, the viewports, the selection and its names.

use std::sync::Arc;

use tickwork_content::Assets;
use tickwork_render_wgpu::Viewport;
use tickwork_sim::math::{Vec2, Vec3};
use tickwork_sim::snapshot::{DebugKind, View};
use tickwork_sim::{EventLedger, ObjectId, PlayerId};

use super::Session;
use crate::camera::Mode;
use crate::coloring::Coloring;
use crate::lens::Lens;
use crate::series::{Field, Wanted};

/// Seconds of a trail, before the present and after it.
const TRAIL: f32 = 4.0;

/// What the viewer adds to the picture.
#[derive(Clone, PartialEq)]
pub(crate) struct Aids {
    pub debug_lines: bool,
    /// The kinds of line that are left out.
    pub hidden: Vec<DebugKind>,
    pub coloring: Coloring,
    pub trail: bool,
}

impl Default for Aids {
    fn default() -> Self {
        let hidden = vec![DebugKind::Aabb, DebugKind::Sphere, DebugKind::Ellipsoid];
        Self { debug_lines: false, hidden, coloring: Coloring::Own, trail: true }
    }
}

impl Aids {
    /// Stands for a game's lines of every colour, and its labels.
    pub const GAMES: DebugKind = DebugKind::Game([255; 3]);

    fn shows(&self, kind: DebugKind) -> bool {
        !self.hidden.contains(if matches!(kind, DebugKind::Game(_)) { &Self::GAMES } else { &kind })
    }
}

impl Session<'_> {
    pub(super) fn stepped(&mut self) {
        std::mem::swap(&mut self.previous, &mut self.current);
        self.capture();
    }

    /// The present has no tick before it to blend from.
    pub fn jumped(&mut self) {
        self.capture();
        self.previous.clone_from(&self.current);
        self.ledger = EventLedger::default();
        let twin = self.twin.as_mut().is_some_and(|twin| twin.course.is_approximate());
        self.approximate = [self.timeline.course.is_approximate(), twin];
    }

    pub fn capture(&mut self) {
        let is_new_level = !Arc::ptr_eq(&self.level.0, self.timeline.sim().content());
        if is_new_level {
            (self.selected, self.hold) = (None, None);
            self.show_level(self.document.files.assets(self.timeline.sim().content()).into());
        }
        let sim = self.timeline.sim();
        self.current.capture(sim, self.camera.mode);
        self.timeline.online.iter().for_each(|online| self.current.smooth(&online.smoothing));
        let snapshot = &mut self.current.snapshot;
        self.aids.coloring.apply(sim.world(), snapshot);
        if self.aids.debug_lines {
            sim.add_debug_lines(snapshot);
            snapshot.debug.retain(|line| self.aids.shows(line.kind));
            snapshot.labels.retain(|_| self.aids.shows(Aids::GAMES));
        }
        self.twin.iter().for_each(|twin| twin.draw(sim, self.selected, snapshot));
        if is_new_level {
            self.previous.clone_from(&self.current);
        }
    }

    /// Takes the present sim's level as the one on the screen.
    pub(super) fn show_level(&mut self, assets: Arc<Assets>) {
        let content = self.timeline.sim().content().clone();
        let of_assets = assets.warnings().iter().map(ToString::to_string);
        self.document.warnings.drain(..).chain(of_assets).for_each(|warning| self.notices.warn(warning));
        self.pace.set_tick_rate(content.settings().tick_rate);
        self.level = (content, assets);
    }

    /// Selects an object, or the one that something drawn belongs to.
    pub fn select(&mut self, drawn: Option<ObjectId>) {
        self.selected = drawn.and_then(|drawn| match &self.twin {
            Some(twin) => twin.ours(drawn, self.timeline.sim()),
            None => Some(drawn.whole()),
        });
        self.capture();
    }

    /// Starts plotting a number of the selected object, or stops.
    pub fn toggle_plot(&mut self, field: Field) {
        match self.plots.iter().position(|plotted| *plotted == field) {
            Some(at) => drop(self.plots.remove(at)),
            None => self.plots.push(field),
        }
        self.survey();
    }

    /// The ticks that the trail runs over.
    pub fn trail_span(&self) -> [u64; 2] {
        let (tick, reach) = (self.timeline.tick(), self.level.0.settings().ticks(TRAIL));
        [tick.saturating_sub(reach), tick.saturating_add(reach)]
    }

    /// Keeps the selected object's trail and plots coming. A match on a server has no past to find them in.
    pub(super) fn survey(&mut self) {
        let (course, is_plotting) = (&self.timeline.course, !self.plots.is_empty());
        let is_wanted = (self.aids.trail || is_plotting) && self.timeline.online.is_none();
        let wanted = self.selected.filter(|_| is_wanted).map(|object| Wanted {
            object,
            level: self.timeline.sim().world().level().map(str::to_owned),
            fields: self.plots.clone(),
            revision: self.timeline.revision,
        });
        self.series.want(wanted, course.span());
        let plotted = self.zoom.map_or(course.span(), |zoom| zoom.map(|tick| tick as u64));
        let spans: Vec<_> = [self.trail_span()].into_iter().chain(is_plotting.then_some(plotted)).collect();
        let courses: Vec<_> =
            [course].into_iter().chain(self.twin.as_ref().map(|twin| &twin.course)).collect();
        self.series.survey(&spans, &courses, self.game, &self.workers);
    }

    /// What to call an object, even one that is gone or yet to come.
    pub fn caption(&self, id: ObjectId) -> String {
        self.timeline.sim().world().caption(id, self.timeline.marks.spawned_as(id))
    }

    /// A report, with a caption in place of each `#id`.
    pub fn captioned(&self, report: &str) -> String {
        let mut parts = report.split('#');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |text, part| {
            let (digits, rest) =
                part.split_at(part.find(|it: char| !it.is_ascii_digit()).unwrap_or(part.len()));
            let id = digits.parse().map(ObjectId::from_bits).ok();
            let known = |&id: &ObjectId| {
                self.timeline.sim().world().exists(id) || self.timeline.marks.spawned_as(id).is_some()
            };
            id.filter(known)
                .map_or_else(|| format!("{text}#{part}"), |id| format!("{text}{}{rest}", self.caption(id)))
        })
    }

    pub fn set_camera(&mut self, mode: Mode) {
        let seen = self.viewports()[0].1.view;
        self.camera.set(mode, &seen);
        self.left_camera = None;
        self.capture();
    }

    /// Orbits an object from near by.
    pub fn focus_on(&mut self, id: ObjectId) {
        let Ok(bounds) = self.timeline.sim().world().bounds(id) else { return };
        self.set_camera(Mode::Orbit(Some(id)));
        self.camera.close_in(bounds.sphere.radius);
        self.jumped();
    }

    /// Whether the screen is that of a player whom the keyboard drives, or soon will.
    pub fn is_steered(&self) -> bool {
        let is_own = matches!(self.camera.mode, Mode::Game | Mode::FirstPerson | Mode::ThirdPerson);
        self.is_playing() && is_own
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

    /// How far the picture is from the previous moment to the current one.
    pub fn blend(&self) -> f32 {
        self.timeline.online.as_ref().map_or(self.pace.blend(), |online| online.client.blend())
    }

    /// The turning of each local player that no tick has taken yet.
    fn looks(&self) -> Vec<Vec2> {
        self.controls.hands.iter().take(self.players).map(|hands| hands.look).collect()
    }

    /// What a player aims at, if their screen shows them from outside.
    pub fn aim(&self, player: PlayerId, seen: &View) -> Option<Vec3> {
        let head = self.camera.head([&self.previous, &self.current], self.blend(), player, &self.looks())?;
        let is_outside =
            self.camera.mode == Mode::ThirdPerson || self.camera.mode == Mode::Game && seen.id != head.id;
        is_outside.then(|| crate::probe::aim(self.timeline.sim(), &head))
    }

    /// At least one.
    pub fn viewports(&self) -> Vec<(PlayerId, Viewport)> {
        let (moments, [left, wide, high]) = ([&self.previous, &self.current], self.room);
        let aspect = self.aspect * wide / high;
        let mut all =
            self.camera.viewports(self.timeline.sim(), moments, self.blend(), &self.looks(), aspect);
        for (_, Viewport { area, .. }) in &mut all {
            *area = [left + area[0] * wide, area[1] * high, area[2] * wide, area[3] * high];
        }
        all
    }

    /// One for each viewport.
    pub fn lenses(&self) -> Vec<(Viewport, Lens)> {
        self.viewports()
            .into_iter()
            .map(|(_, viewport)| (viewport, Lens::new(viewport, self.aspect)))
            .collect()
    }
}
