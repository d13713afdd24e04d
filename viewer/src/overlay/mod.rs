//! What is drawn over the world: the game's HUD always, and the debugging panels on request.

mod help;
mod hud;
mod inspector;
mod timeline;

use std::collections::VecDeque;
use std::time::Duration;

use egui::{Align2, Color32, Context, Id, RichText, Ui, vec2};
use tickwork_render_wgpu::Stats;

use crate::camera::Mode;
use crate::input::{Command, Owner, Trigger};
use crate::online::Online;
use crate::session::{Session, remember};

const ACCENT: Color32 = Color32::from_rgb(255, 176, 58);
const DANGER: Color32 = Color32::from_rgb(255, 105, 97);
const GOOD: Color32 = Color32::from_rgb(110, 215, 140);
const PANEL: Color32 = Color32::from_rgba_premultiplied(17, 20, 26, 238);
const WELL: Color32 = Color32::from_rgb(9, 11, 15);
const FAINT: Color32 = Color32::from_rgb(135, 143, 158);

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
    failure_dismissed: bool,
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

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        if self.shown {
            if session.timeline.online.is_none() {
                egui::Panel::bottom("timeline")
                    .resizable(false)
                    .show(ui, |ui| timeline::show(ui, self, session));
            }
            let width = (ui.available_width() * 0.4).min(290.0);
            egui::Panel::right("inspector")
                .default_size(width)
                .show(ui, |ui| inspector::show(ui, self, session));
        }
        let free = ui.available_rect_before_wrap();
        session.room =
            (free.size() / ui.ctx().content_rect().size()).clamp(vec2(0.05, 0.05), vec2(1.0, 1.0)).into();
        hud::show(ui, session);
        let area = |name: &str, align: Align2| {
            let place = align.pos_in_rect(&free.shrink(10.0));
            egui::Area::new(Id::unique(name)).pivot(align).fixed_pos(place).fade_in(false)
        };
        let widest = (free.width() - 48.0).clamp(80.0, 680.0);
        area("problems", Align2::LEFT_TOP).show(ui.ctx(), |ui| {
            ui.set_max_width(widest);
            self.problems(ui, session);
        });
        area("notes", Align2::CENTER_BOTTOM).interactable(false).show(ui.ctx(), |ui| {
            ui.set_width(widest);
            ui.vertical_centered(|ui| self.notes(ui, session));
        });
        if self.help {
            help::show(ui.ctx(), self, session);
        }
    }

    fn problems(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        if session.notices.error.as_ref().is_some_and(|error| problem(ui, "Error", error)) {
            session.notices.error = None;
        }
        if let Some(failure) =
            session.document.failure.as_ref().filter(|_| self.shown && !self.failure_dismissed)
        {
            self.failure_dismissed =
                problem(ui, &format!("This replay fails at tick {}", failure.tick), &failure.report);
        }
    }

    fn notes(&self, ui: &mut Ui, session: &Session<'_>) {
        let key = |command| session.controls.key_for(command);
        let tick = session.timeline.tick();
        let hint = match (self.shown || self.help, session.pace.paused) {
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
                "Click to look around   ·   {} timeline   ·   {} help",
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

/// Shows a message in a red frame, and says whether it was dismissed.
fn problem(ui: &mut Ui, title: &str, text: &str) -> bool {
    let frame = egui::Frame::new().fill(PANEL).stroke((1.0, DANGER)).corner_radius(6).inner_margin(10);
    let shown = frame.show(ui, |ui| {
        let heading = ui.horizontal(|ui| {
            ui.label(RichText::new(title).color(DANGER).size(15.0));
            ui.small_button("Dismiss").clicked()
        });
        let text = egui::Label::new(RichText::new(text.trim_end()).monospace().size(11.0));
        // A report's columns and a scene's excerpt line up only unwrapped.
        let text = if text.text().contains('\n') { text.extend() } else { text.wrap() };
        egui::ScrollArea::both()
            .id_salt(title)
            .max_height(150.0)
            .max_width(ui.available_width())
            .show(ui, |ui| ui.add(text));
        heading.inner
    });
    shown.inner
}
