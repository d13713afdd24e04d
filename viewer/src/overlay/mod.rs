//! What is drawn over the world: the game's HUD always, and the debugging panels on request.

mod browser;
mod fields;
mod help;
mod hud;
mod inspector;
mod menu;
mod plots;
mod problems;
mod scale;
mod sending;
mod timeline;
mod tree;
mod world;

use std::collections::VecDeque;
use std::time::Duration;

use egui::{Align2, Color32, Context, Id, Rect, Rgba, Ui, pos2, vec2};
use tickwork_render_wgpu::Stats;
use tickwork_sim::math::Vec2;

use crate::camera::Mode;
use crate::input::{Command, Owner, Trigger};
use crate::online::Online;
use crate::session::{Session, remember};
use crate::source::Subject;

const ACCENT: Color32 = Color32::from_rgb(255, 176, 58);
const DANGER: Color32 = Color32::from_rgb(255, 105, 97);
const GOOD: Color32 = Color32::from_rgb(110, 215, 140);
const PANEL: Color32 = Color32::from_rgba_premultiplied(17, 20, 26, 238);
const WELL: Color32 = Color32::from_rgb(9, 11, 15);
const FAINT: Color32 = Color32::from_rgb(135, 143, 158);

/// The twin's colour, as the picture has it.
const TWIN: Color32 = Color32::from_rgb(63, 225, 255);

fn linear([r, g, b]: [f32; 3]) -> Color32 {
    Rgba::from_rgb(r, g, b).into()
}

pub(crate) fn style(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.interaction.selectable_labels = false;
        style.spacing.button_padding = vec2(7.0, 3.0);
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill) = (PANEL, PANEL.to_opaque());
        visuals.selection.bg_fill = Color32::from_rgb(122, 80, 18);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(215);
        visuals.widgets.noninteractive.bg_stroke.color = Color32::from_rgb(45, 50, 62);
        let idle = &mut visuals.widgets.inactive;
        idle.fg_stroke.color = Color32::from_gray(225);
        (idle.weak_bg_fill, idle.bg_fill) = (Color32::from_rgb(43, 49, 61), Color32::from_rgb(43, 49, 61));
    });
}

#[derive(Default)]
pub(crate) struct Overlay {
    /// Whether the panels are.
    pub shown: bool,
    pub help: bool,
    pub mouse_caught: bool,
    /// What its buttons have asked for.
    pub commands: Vec<Command>,
    /// The action that the next press is given to.
    rebinding: Option<(Owner, String)>,
    /// In milliseconds, the latest last.
    frame_times: VecDeque<f32>,
    stats: Stats,
    /// What the panels left of the window on the last frame.
    picture: Option<Rect>,
    /// Whether the finding's whole report is shown, once the user has said.
    report_open: Option<bool>,
    browser: browser::Browser,
    draft: sending::Draft,
    menu: menu::Menu,
}

impl Overlay {
    /// The panels start shown unless there is a player to play.
    pub fn new(session: &Session<'_>) -> Self {
        let playing = session.is_playing() && session.is_running() && session.camera.mode == Mode::Game;
        Self { shown: !playing, ..Self::default() }
    }

    pub fn note_frame(&mut self, elapsed: Duration, stats: Option<Stats>) {
        remember(&mut self.frame_times, elapsed);
        self.stats = stats.unwrap_or(self.stats);
    }

    pub fn is_rebinding(&self) -> bool {
        self.help && self.rebinding.is_some()
    }

    /// Gives `trigger` to the action that is waiting for a key, and says whether one was. Escape leaves it as it is.
    pub fn rebind(&mut self, trigger: Trigger, session: &mut Session<'_>) -> bool {
        let Some((owner, name)) = self.rebinding.take().filter(|_| self.help) else { return false };
        if trigger != Trigger::Key(winit::keyboard::KeyCode::Escape) {
            session.controls.remap(&mut session.settings.keys, owner, &name, trigger);
            session.rebind();
        }
        true
    }

    /// Whether a pixel is on a panel or a window. This does not wait for a frame, so a quick click goes to the right place.
    pub fn covers(&self, context: &Context, pixel: Vec2) -> bool {
        /// Points by which the handle that resizes a panel reaches into the picture.
        const HANDLE: f32 = 5.0;
        let place = pos2(pixel.x, pixel.y) / context.pixels_per_point();
        let on_panel = self.shown && self.picture.is_some_and(|free| !free.shrink(HANDLE).contains(place));
        on_panel || context.layer_id_at(place).is_some_and(|layer| layer.order != egui::Order::Background)
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        if self.shown {
            self.panels(ui, session);
        }
        let (free, whole) = (ui.available_rect_before_wrap(), ui.ctx().content_rect());
        let size = (free.size() / whole.size()).clamp(vec2(0.05, 0.05), vec2(1.0, 1.0));
        session.room = [(free.left() / whole.width()).clamp(0.0, 1.0 - size.x), size.x, size.y];
        self.picture = Some(free);
        world::show(ui, session, self.shown);
        hud::show(ui, session);
        let area = |name: &str, align: Align2| {
            let place = align.pos_in_rect(&free.shrink(10.0));
            egui::Area::new(Id::unique(name)).pivot(align).fixed_pos(place).fade_in(false)
        };
        let widest = (free.width() - 48.0).clamp(80.0, 680.0);
        area("problems", Align2::LEFT_TOP).show(ui.ctx(), |ui| {
            ui.set_max_width(widest);
            problems::show(ui, self, session);
        });
        area("notes", Align2::CENTER_BOTTOM).interactable(false).show(ui.ctx(), |ui| {
            ui.set_width(widest);
            ui.vertical_centered(|ui| {
                problems::tasks(ui, session);
                self.notes(ui, session);
            });
        });
        if self.help {
            help::show(ui.ctx(), self, session);
        }
        menu::show(ui.ctx(), self, session);
    }

    fn panels(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        let width = ui.available_width();
        session.timeline.marks.sift(&self.browser.sieve(session.selected));
        if session.timeline.online.is_none() {
            egui::Panel::bottom("timeline").resizable(false).show(ui, |ui| timeline::show(ui, self, session));
        }
        let inspector = egui::Panel::right("inspector").default_size((width * 0.3).min(300.0));
        inspector.show(ui, |ui| inspector::show(ui, self, session));
        if !matches!(session.document.files.subject, Subject::Model(_)) {
            let browser = egui::Panel::left("browser").default_size((width * 0.2).min(240.0));
            browser.show(ui, |ui| self.browser.show(ui, session));
        }
    }

    fn notes(&self, ui: &mut Ui, session: &Session<'_>) {
        let key = |command| session.controls.key_for(command);
        let tick = session.timeline.tick();
        let hint = match (self.shown || self.help || session.in_menu, session.pace.paused) {
            (true, _) => None,
            (_, true) if session.timeline.is_live() => {
                Some(format!("Paused at tick {tick}: {} plays", key(Command::Pause)))
            }
            (_, true) => Some(format!(
                "Tick {tick}: {} watches on, {} takes control",
                key(Command::Pause),
                key(Command::TakeControl)
            )),
            _ if !session.is_running() => Some("Paused while another window has the focus".into()),
            _ if self.mouse_caught => None,
            _ => Some(format!(
                "Click to look around   ·   {} menu   ·   {} panels   ·   {} help",
                key(Command::Menu),
                key(Command::Overlay),
                key(Command::Help)
            )),
        };
        let notes = session
            .notices
            .notes
            .iter()
            .map(|note| (&note.text, if note.is_warning { ACCENT } else { Color32::WHITE }));
        let link = session.timeline.online.as_ref().map(Online::summary);
        let standing =
            hint.iter().map(|hint| (hint, Color32::WHITE)).chain(link.iter().map(|link| (link, FAINT)));
        for (text, color) in notes.chain(standing) {
            let galley = ui.painter().layout(
                text.clone(),
                egui::FontId::proportional(14.0),
                color,
                ui.available_width() - 20.0,
            );
            let (pill, _) = ui.allocate_exact_size(galley.size() + vec2(20.0, 10.0), egui::Sense::hover());
            ui.painter().rect_filled(pill, 6.0, PANEL);
            ui.painter().galley(pill.min + vec2(10.0, 5.0), galley, color);
        }
    }

    /// A button that does what a key does, and says which key that is.
    fn button(&mut self, ui: &mut Ui, session: &Session<'_>, text: &str, command: Command) {
        let hint = format!("{} ({})", help::spoken(command.name()), session.controls.key_for(command));
        if ui.button(text).on_hover_text(hint).clicked() {
            self.commands.push(command);
        }
    }
}
