//! The right panel: the selected object, a model's clips, the camera, debug lines, times and settings.

use std::collections::VecDeque;

use egui::{CollapsingHeader, Color32, ComboBox, ProgressBar, RichText, Sense, Ui, pos2, vec2};
use tickwork_render_wgpu::debug_color;
use tickwork_sim::snapshot::DebugKind;

use super::{ACCENT, FAINT, GOOD, Overlay, TWIN, WELL, fields, linear, menu, sending};
use crate::camera::Mode;
use crate::coloring::{ASLEEP, AWAKE, Coloring};
use crate::input::Command;
use crate::session::{Aids, Session, TIMES_KEPT};
use crate::source::Subject;

pub(super) fn show(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    let is_model = matches!(session.document.files.subject, Subject::Model(_));
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.add_space(4.0);
        section(ui, "Times", !is_model && session.twin.is_none(), |ui| times(ui, overlay, session));
        section(ui, "View", true, |ui| view(ui, session));
        section(ui, "Settings", false, |ui| menu::settings(ui, overlay, session));
        if is_model {
            return section(ui, "Model", true, |ui| model(ui, session));
        }
        if !session.timeline.sim().input_names().commands.is_empty() {
            section(ui, "Commands", false, |ui| sending::show(ui, &mut overlay.draft, session));
        }
        section(ui, "Game state", false, |ui| fields::resources(ui, session));
        section(ui, "Object", true, |ui| object(ui, overlay, session));
    });
}

fn section(ui: &mut Ui, title: &str, open: bool, body: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).size(14.0).color(Color32::WHITE))
        .default_open(open)
        .show_unindented(ui, body);
    ui.separator();
}

fn times(ui: &mut Ui, overlay: &Overlay, session: &Session<'_>) {
    ui.columns(2, |columns| {
        graph(&mut columns[0], "tick", &session.tick_times, GOOD);
        graph(&mut columns[1], "frame", &overlay.frame_times, ACCENT);
    });
    let stats = overlay.stats;
    let counts = format!(
        "{} draws, {} triangles, {} of {} objects",
        stats.draw_calls,
        stats.triangles,
        stats.instances,
        stats.instances + stats.culled
    );
    ui.label(RichText::new(counts).size(11.0).color(FAINT));
    ui.collapsing("Stages of the tick", |ui| {
        let total = session.stages.iter().map(|stage| stage.1).sum::<f32>().max(1e-6);
        for &(name, time) in &session.stages {
            let text =
                RichText::new(format!("{time:7.3} ms  {name}")).monospace().size(11.0).color(Color32::WHITE);
            let bar = ProgressBar::new(time / total).text(text).desired_height(14.0).corner_radius(1);
            ui.add(bar.fill(GOOD.gamma_multiply(0.35)));
        }
    });
}

fn graph(ui: &mut Ui, name: &str, times: &VecDeque<f32>, color: Color32) {
    let (mean, worst) = (
        times.iter().sum::<f32>().abs() / times.len().max(1) as f32,
        times.iter().copied().fold(1e-6, f32::max),
    );
    ui.add(egui::Label::new(RichText::new(format!("{name} {mean:.2} ms")).monospace()).truncate());
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 22.0), Sense::hover());
    let rect = response.on_hover_text(format!("The last {TIMES_KEPT}; the worst took {worst:.2} ms")).rect;
    painter.rect_filled(rect, 3.0, WELL);
    let point = |(at, time): (usize, &f32)| {
        pos2(
            rect.left() + rect.width() * at as f32 / TIMES_KEPT as f32,
            rect.bottom() - 1.0 - (rect.height() - 3.0) * time / worst,
        )
    };
    painter.line(times.iter().enumerate().map(point).collect(), (1.0, color));
}

fn view(ui: &mut Ui, session: &mut Session<'_>) {
    let (sim, mut mode) = (session.timeline.sim(), session.camera.mode);
    ui.horizontal_wrapped(|ui| {
        ComboBox::from_id_salt("camera").selected_text(mode.label(sim)).show_ui(ui, |ui| {
            for choice in session.camera.choices(&session.current) {
                ui.selectable_value(&mut mode, choice, choice.label(sim));
            }
        });
        let players = &session.current.snapshot.players;
        if players.len() > 1 {
            let watched = &mut session.camera.player;
            ComboBox::from_id_salt("player").selected_text(format!("player {}", watched.0)).show_ui(
                ui,
                |ui| {
                    for &(player, _) in players {
                        ui.selectable_value(watched, player, format!("player {}", player.0));
                    }
                },
            );
        }
    });
    if mode != session.camera.mode {
        session.set_camera(mode);
    }
    let before = (session.aids.clone(), session.twin.as_ref().map(|twin| twin.shown));
    ui.horizontal_wrapped(|ui| coloring(ui, &mut session.aids.coloring));
    ui.horizontal_wrapped(|ui| {
        let key = session.controls.key_for(Command::DebugLines);
        ui.checkbox(&mut session.aids.debug_lines, format!("Debug lines ({key})"));
        ui.checkbox(&mut session.aids.trail, "Trail");
        if let Some(twin) = &mut session.twin {
            ui.checkbox(&mut twin.shown, RichText::new(format!("Twin: {}", twin.names[1])).color(TWIN));
        }
    });
    if session.aids.debug_lines {
        ui.horizontal_wrapped(|ui| debug_kinds(ui, &mut session.aids.hidden));
    }
    if (session.aids.clone(), session.twin.as_ref().map(|twin| twin.shown)) != before {
        session.jumped();
    }
}

fn coloring(ui: &mut Ui, coloring: &mut Coloring) {
    ui.label("Colour by");
    for (choice, name) in [(Coloring::Own, "looks"), (Coloring::Sleep, "sleep"), (Coloring::Island, "island")]
    {
        ui.selectable_value(coloring, choice, name);
    }
    if *coloring == Coloring::Sleep {
        ui.end_row();
        ui.colored_label(linear(AWAKE), "awake");
        ui.colored_label(linear(ASLEEP), "asleep");
    }
}

fn debug_kinds(ui: &mut Ui, left_out: &mut Vec<DebugKind>) {
    for (kind, name) in [
        (DebugKind::Shape, "shapes"),
        (DebugKind::Ghost, "ghosts"),
        (DebugKind::Model, "models"),
        (DebugKind::Spawner, "spawners"),
        (DebugKind::Contact, "contacts"),
        (DebugKind::Impulse, "impulses"),
        (DebugKind::Joint, "joints"),
        (DebugKind::Skeleton, "skeletons"),
        (DebugKind::NavMesh, "navigation"),
        (DebugKind::NavPath, "paths"),
        (Aids::GAMES, "the game's"),
        (DebugKind::Aabb, "boxes"),
        (DebugKind::Sphere, "spheres"),
        (DebugKind::Ellipsoid, "ellipsoids"),
    ] {
        let color = linear(debug_color(kind).map(|channel| f32::from(channel) / 255.0));
        let mut shown = !left_out.contains(&kind);
        if ui.checkbox(&mut shown, RichText::new(name).color(color)).changed() {
            left_out.retain(|&other| other != kind);
            left_out.extend((!shown).then_some(kind));
        }
    }
}

fn model(ui: &mut Ui, session: &mut Session<'_>) {
    let Subject::Model(showcase) = &session.document.files.subject else { return };
    let (model, size) = (&showcase.model, showcase.definition.bounds.aabb.size());
    ui.label(format!("{:.3} × {:.3} × {:.3}", size.x, size.y, size.z));
    ui.label(format!(
        "{} triangles, {} joints, {} morph targets",
        model.triangle_count(),
        model.bone_count(),
        model.morph_target_count()
    ));
    let mut chosen = showcase.clip;
    ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
        ui.selectable_value(&mut chosen, None, "At rest");
        for (index, clip) in (0..).zip(&model.rig.clips) {
            let name = clip.name.clone().unwrap_or_else(|| format!("clip {index}"));
            ui.selectable_value(&mut chosen, Some(index), format!("{name}   {:.2} s", clip.seconds));
        }
    });
    if chosen != showcase.clip {
        session.play_clip(chosen);
    }
}

fn object(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    let Some(id) = session.selected else {
        ui.colored_label(FAINT, "Click one in the picture or the tree.");
        return;
    };
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(session.caption(id)).size(15.0).color(ACCENT)).on_hover_text(id.to_string());
        overlay.button(ui, session, "Orbit", Command::Focus);
        if ui.button("Look through").clicked() {
            session.set_camera(Mode::Through(id));
        }
    });
    fields::components(ui, session, id);
}
