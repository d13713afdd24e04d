//! The list of keys, in which they are also changed.

use egui::{Align2, Context, Grid, RichText, Ui};

use super::{ACCENT, FAINT, Overlay};
use crate::input::{Owner, Trigger};
use crate::session::Session;

const MOUSE: &str = "With the panels hidden, the mouse aims. With them shown, a click selects, and a drag moves a \
                     body or looks around. The wheel zooms the timeline. The free camera flies on player 1's keys, \
                     rises on jump and sinks on use; the wheel sets its speed.";

/// An action's name in the settings file, as words.
pub(super) fn spoken(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(super) fn show(context: &Context, overlay: &mut Overlay, session: &mut Session<'_>) {
    let mut open = true;
    let columns = 1 + session.players.max(1);
    let room = context.content_rect().size() - egui::vec2(40.0, 130.0);
    let window = egui::Window::new("Keys")
        .open(&mut open)
        .collapsible(false)
        .resizable(false)
        .order(egui::Order::Foreground);
    let width = (columns as f32 * if cfg!(feature = "gamepad") { 300.0 } else { 225.0 }).min(room.x);
    window.anchor(Align2::CENTER_CENTER, [0.0; 2]).show(context, |ui| {
        ui.set_width(width);
        egui::ScrollArea::both().max_height(room.y).min_scrolled_height(room.y).max_width(width).show(
            ui,
            |ui| {
                ui.horizontal_top(|ui| {
                    for (owner, title) in [
                        (Owner::Viewer, "Viewer"),
                        (Owner::Player1, "Player 1"),
                        (Owner::Player2, "Player 2"),
                    ] {
                        if session.controls.bindings.iter().any(|binding| binding.owner == owner) {
                            ui.vertical(|ui| keys(ui, owner, title, overlay, session));
                            ui.add_space(14.0);
                        }
                    }
                });
            },
        );

        ui.separator();
        ui.label(RichText::new(MOUSE).size(11.0).color(FAINT));
        ui.horizontal(|ui| {
            ui.label("Click a key to change it.");
            if !session.settings.keys.is_empty() && ui.button("Reset all").clicked() {
                session.settings.keys.clear();
                session.rebind();
            }
        });
    });
    overlay.help = open;
}

fn keys(ui: &mut Ui, owner: Owner, title: &str, overlay: &mut Overlay, session: &Session<'_>) {
    ui.label(RichText::new(title).color(ACCENT).size(14.0));
    ui.spacing_mut().button_padding.y = 0.0;
    Grid::new(title).spacing([12.0, 0.0]).show(ui, |ui| {
        for binding in session.controls.bindings.iter().filter(|binding| binding.owner == owner) {
            let usable = binding
                .triggers
                .iter()
                .filter(|key| cfg!(feature = "gamepad") || !matches!(key, Trigger::Pad(_)));
            let keys = usable.map(Trigger::to_string).collect::<Vec<_>>().join(", ");
            let this = Some((owner, binding.name.clone()));
            let text = if overlay.rebinding == this {
                "press a key"
            } else if keys.is_empty() {
                "none"
            } else {
                &keys
            };
            ui.label(spoken(&binding.name));
            if ui.button(RichText::new(text).monospace()).clicked() {
                overlay.rebinding = this;
            }
            ui.end_row();
        }
    });
}
