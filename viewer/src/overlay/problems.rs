//! Errors, what a comparison has found, and the work that is under way.

use egui::{Color32, ProgressBar, RichText, Ui};

use super::{ACCENT, DANGER, FAINT, GOOD, Overlay, PANEL};
use crate::session::Session;

pub(super) fn show(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    if let Some(error) = session.notices.error.clone() {
        framed(ui, DANGER, |ui| {
            ui.horizontal(|ui| {
                ui.label(RichText::new("Error").color(DANGER).size(15.0));
                session.notices.error.take_if(|_| ui.small_button("Dismiss").clicked());
            });
            report(ui, "error", &session.captioned(&error));
        });
    }
    if overlay.shown {
        finding(ui, overlay, session);
    }
}

fn finding(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    let Some(finding) = &session.finding else { return };
    let (color, mut goal) = (if finding.tick.is_some() { DANGER } else { GOOD }, None);
    // In a small window, the report would hide what it is about.
    let mut open = overlay.report_open.unwrap_or(ui.ctx().content_rect().height() >= 600.0);
    framed(ui, color, |ui| {
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(&finding.title).color(color).size(15.0));
            if ui.toggle_value(&mut open, "Report").changed() {
                overlay.report_open = Some(open);
            }
            for tick in [finding.tick, finding.values_at].into_iter().flatten() {
                if tick != session.tick() && ui.button(format!("Go to {tick}")).clicked() {
                    goal = Some(tick);
                }
            }
        });
        if open {
            report(ui, "finding", &session.captioned(&finding.report));
        }
        let names = session.twin.as_ref().map_or(["", ""], |twin| twin.names);
        let inexact = names.into_iter().zip(session.approximate).filter(|it| it.1 && session.pace.paused);
        for (name, _) in inexact.filter(|_| session.twin.is_some()) {
            let text = format!(
                "\"{name}\" is worked out from its last stored state here, and is not quite what was recorded"
            );
            ui.label(RichText::new(text).size(11.0).color(FAINT));
        }
    });
    goal.into_iter().for_each(|tick| session.scrub(tick));
}

fn framed(ui: &mut Ui, color: Color32, body: impl FnOnce(&mut Ui)) {
    egui::Frame::new().fill(PANEL).stroke((1.0, color)).corner_radius(6).inner_margin(10).show(ui, body);
}

fn report(ui: &mut Ui, id: &str, text: &str) {
    let label = egui::Label::new(RichText::new(text.trim_end()).monospace().size(11.0));
    // A report's columns and a scene's excerpt line up only unwrapped.
    let label = if label.text().contains('\n') { label.extend() } else { label.wrap() };
    let area = egui::ScrollArea::both().id_salt(id).max_height(130.0).max_width(ui.available_width());
    area.show(ui, |ui| ui.add(label));
}

pub(super) fn tasks(ui: &mut Ui, session: &Session<'_>) {
    for (name, share) in session.tasks() {
        let text = RichText::new(format!("{name}   {:.0}%", share * 100.0)).color(Color32::WHITE);
        ui.add(ProgressBar::new(share).text(text).desired_width(240.0).fill(ACCENT.gamma_multiply(0.55)));
    }
}
