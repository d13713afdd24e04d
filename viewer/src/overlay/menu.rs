//! The pause menu, and the settings that it and the side panel share.

use egui::{Button, Color32, Context, Id, Modal, Response, RichText, Slider, Ui, vec2};

use super::Overlay;
use crate::input::Command;
use crate::session::Session;
use crate::settings::Graphics;

/// In points.
const WIDTH: f32 = 250.0;

#[derive(Default)]
pub(super) struct Menu {
    in_settings: bool,
    /// Whether the page's first button has been given the keyboard.
    is_focused: bool,
}

pub(super) fn show(context: &Context, overlay: &mut Overlay, session: &mut Session<'_>) {
    if !session.in_menu || overlay.help {
        overlay.menu = Menu::default();
        return;
    }
    Modal::new(Id::unique("menu")).backdrop_color(Color32::from_black_alpha(140)).show(context, |ui| {
        ui.set_width(WIDTH);
        let in_settings = overlay.menu.in_settings;
        let usual = if session.timeline.online.is_some() { "The match goes on" } else { "Paused" };
        let heading =
            RichText::new(if in_settings { "Settings" } else { usual }).size(20.0).color(Color32::WHITE);
        ui.vertical_centered(|ui| ui.label(heading));
        ui.add_space(6.0);
        let first =
            if in_settings { settings_page(ui, overlay, session) } else { first_page(ui, overlay, session) };
        if !ui.is_sizing_pass() && !std::mem::replace(&mut overlay.menu.is_focused, true) {
            first.request_focus();
        }
        overlay.menu.is_focused &= overlay.menu.in_settings == in_settings;
    });
}

fn entry(ui: &mut Ui, text: &str) -> Response {
    ui.add_sized(vec2(WIDTH, 30.0), Button::new(RichText::new(text).size(16.0)))
}

fn first_page(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) -> Response {
    let resume = entry(ui, "Resume");
    overlay.commands.extend(resume.clicked().then_some(Command::Menu));
    if session.timeline.online.is_none() && entry(ui, "Restart").clicked() {
        overlay.commands.push(Command::Restart);
    }
    overlay.menu.in_settings = entry(ui, "Settings").clicked();
    overlay.commands.extend(entry(ui, "Quit").clicked().then_some(Command::Quit));
    resume
}

fn settings_page(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) -> Response {
    settings(ui, overlay, session);
    ui.add_space(6.0);
    overlay.commands.extend(entry(ui, "Keys").clicked().then_some(Command::Help));
    let back = entry(ui, "Back");
    overlay.menu.in_settings = !back.clicked();
    back
}

pub(super) fn settings(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    let settings = &mut session.settings;
    ui.horizontal(|ui| {
        ui.label("Graphics");
        for (choice, name) in [(Graphics::Auto, "auto"), (Graphics::Best, "best"), (Graphics::Fast, "fast")] {
            ui.selectable_value(&mut settings.graphics, choice, name);
        }
    });
    ui.checkbox(&mut settings.vsync, "Vertical sync");
    ui.checkbox(&mut settings.grid, "Metre grid on bare shapes");
    if ui.checkbox(&mut { settings.fullscreen }, "Full screen").changed() {
        overlay.commands.push(Command::Fullscreen);
    }
    ui.checkbox(&mut settings.invert_y, "Invert the mouse");
    ui.add(Slider::new(&mut settings.sensitivity, 0.01..=1.0).logarithmic(true).text("mouse"));
    if cfg!(feature = "audio") {
        ui.add(Slider::new(&mut settings.volume, 0.0..=1.0).text("volume"));
    }
    let mut split = session.players == 2;
    if session.players > 0
        && session.timeline.online.is_none()
        && ui.checkbox(&mut split, "Two players, split screen").changed()
    {
        session.players = 1 + usize::from(split);
        session.rebind();
    }
}
