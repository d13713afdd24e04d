//! Writing one of a game's commands, and sending it.

use egui::{ComboBox, TextEdit, Ui};

use super::DANGER;
use crate::session::Session;

#[derive(Default)]
pub(super) struct Draft {
    name: &'static str,
    value: String,
    from_host: bool,
    /// Why it was last refused.
    refusal: Option<String>,
}

pub(super) fn show(ui: &mut Ui, draft: &mut Draft, session: &mut Session<'_>) {
    let names = session.timeline.sim().input_names().commands.clone();
    let mut name =
        if draft.name.is_empty() { names.first().copied().unwrap_or_default() } else { draft.name };
    let player = session.camera.first_local;
    let send = ui.horizontal_wrapped(|ui| {
        ComboBox::from_id_salt("command").selected_text(name).show_ui(ui, |ui| {
            for choice in names {
                ui.selectable_value(&mut name, choice, choice);
            }
        });
        if session.timeline.online.is_none() {
            ui.selectable_value(&mut draft.from_host, false, format!("player {}", player.0));
            ui.selectable_value(&mut draft.from_host, true, "host");
        }
        ui.button("Send").clicked()
    });
    if name != draft.name {
        (draft.name, draft.value, draft.refusal) = (name, session.blank_value(name), None);
    }
    let value = TextEdit::singleline(&mut draft.value).code_editor().lock_focus(false);
    let typed = ui.add(value.hint_text("its value, as in an input script").desired_width(f32::INFINITY));
    if send.inner || typed.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
        draft.refusal = session.send(name, (!draft.from_host).then_some(player), &draft.value).err();
    }
    if let Some(refusal) = &draft.refusal {
        ui.label(egui::RichText::new(refusal.trim_end()).monospace().size(11.0).color(DANGER));
    }
}
