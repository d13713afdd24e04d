//! The side panel: the selected object, a model's clips, the camera, debug lines, times and settings.

use std::collections::VecDeque;

use egui::{CollapsingHeader, Color32, ComboBox, Rgba, RichText, Sense, Slider, Ui, pos2, vec2};
use tickwork_render_wgpu::debug_color;
use tickwork_sim::snapshot::DebugKind;
use tickwork_sim::value::Value;

use super::{ACCENT, FAINT, GOOD, Overlay, WELL};
use crate::camera::Mode;
use crate::input::Command;
use crate::session::{Session, TIMES_KEPT};
use crate::settings::Graphics;
use crate::source::Subject;

/// Entries of one list that are shown. A mesh in a component would take seconds to lay out.
const MOST_ROWS: usize = 64;

pub(super) fn show(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    let is_model = matches!(session.document.subject, Subject::Model(_));
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.add_space(4.0);
        section(ui, "Times", !is_model, |ui| times(ui, overlay, session));
        section(ui, "View", true, |ui| view(ui, session));
        section(ui, "Settings", false, |ui| settings(ui, overlay, session));
        if is_model {
            section(ui, "Model", true, |ui| model(ui, session));
        } else {
            section(ui, "Game state", false, |ui| {
                parts(ui, session.timeline.sim().dump().unwrap_or_default().resources);
            });
            section(ui, "Object", true, |ui| object(ui, session));
        }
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
}

fn graph(ui: &mut Ui, name: &str, times: &VecDeque<f32>, color: Color32) {
    let (mean, worst) = (
        times.iter().sum::<f32>().abs() / times.len().max(1) as f32,
        times.iter().copied().fold(1e-6, f32::max),
    );
    ui.label(RichText::new(format!("{name} {mean:.2} ms")).monospace());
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
    let before = session.debug.clone();
    let (shown, left_out) = &mut session.debug;
    ui.checkbox(shown, format!("Debug lines ({})", session.controls.key_for(Command::DebugLines)));
    if *shown {
        ui.horizontal_wrapped(|ui| debug_kinds(ui, left_out));
    }
    if session.debug != before {
        session.jumped();
    }
}

fn debug_kinds(ui: &mut Ui, left_out: &mut Vec<DebugKind>) {
    use DebugKind::{Aabb, Contact, Ellipsoid, Ghost, Joint, NavMesh, NavPath, Shape, Skeleton, Sphere};
    let kinds = [Shape, Ghost, Aabb, Sphere, Ellipsoid, Contact, Joint, Skeleton, NavMesh, NavPath];
    for (kind, name) in kinds.into_iter().zip([
        "shapes",
        "ghosts",
        "boxes",
        "spheres",
        "ellipsoids",
        "contacts",
        "joints",
        "skeletons",
        "navigation",
        "paths",
    ]) {
        let [r, g, b] = debug_color(kind).map(|channel| f32::from(channel) / 255.0);
        let mut shown = !left_out.contains(&kind);
        if ui.checkbox(&mut shown, RichText::new(name).color(Rgba::from_rgb(r, g, b))).changed() {
            left_out.retain(|&other| other != kind);
            left_out.extend((!shown).then_some(kind));
        }
    }
}

fn settings(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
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
    if session.players > 0 && ui.checkbox(&mut split, "Two players, split screen").changed() {
        session.players = 1 + usize::from(split);
        session.rebind();
    }
}

fn model(ui: &mut Ui, session: &mut Session<'_>) {
    let Subject::Model(showcase) = &session.document.subject else { return };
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

fn object(ui: &mut Ui, session: &mut Session<'_>) {
    let (sim, mut mode) = (session.timeline.sim(), None);
    ui.horizontal_wrapped(|ui| {
        let name = session.selected.map_or_else(|| "Click one, or choose".into(), |id| sim.world().label(id));
        ComboBox::from_id_salt("object").selected_text(name).show_ui(ui, |ui| {
            for (name, id) in sim.content().names().take(MOST_ROWS * 16) {
                ui.selectable_value(&mut session.selected, Some(id), name);
            }
        });
        if let Some(id) = session.selected {
            let buttons = [("Orbit", Mode::Orbit(Some(id))), ("Look through", Mode::Through(id))];
            mode = buttons
                .map(|(text, mode)| ui.button(text).clicked().then_some(mode))
                .into_iter()
                .flatten()
                .next();
        }
    });
    match session.selected.map(|id| sim.world().describe(id).ok()) {
        Some(Some(components)) => parts(ui, components),
        Some(None) => drop(ui.colored_label(FAINT, "It does not exist on this tick.")),
        None => {}
    }
    mode.into_iter().for_each(|mode| session.set_camera(mode));
}

/// Components or resources, each under its name.
fn parts(ui: &mut Ui, parts: impl IntoIterator<Item = (impl Into<String>, Value)>) {
    for (name, value) in parts {
        let header = CollapsingHeader::new(RichText::new(name).color(ACCENT)).default_open(true);
        header.show(ui, |ui| match entries(&value) {
            Some(entries) => entries.iter().for_each(|(name, value)| field(ui, name, value)),
            None => field(ui, "", &value),
        });
    }
}

/// The parts of a value that does not fit on a line.
fn entries(value: &Value) -> Option<Vec<(String, &Value)>> {
    let key = |key: &Value| if let Value::Text(text) = key { text.clone() } else { key.to_string() };
    let parts: Box<dyn Iterator<Item = (String, &Value)>> = match value {
        _ if coordinates(value).is_some() => return None,
        Value::Struct { fields, .. } => {
            Box::new(fields.iter().map(|(name, value)| (name.to_string(), value)))
        }
        Value::Map(pairs) => Box::new(pairs.iter().map(|(name, value)| (key(name), value))),
        Value::List(items) => Box::new(items.iter().enumerate().map(|(at, item)| (at.to_string(), item))),
        Value::Option(Some(inner)) => return entries(inner),
        _ => return None,
    };
    Some(parts.take(MOST_ROWS).collect()).filter(|parts: &Vec<_>| !parts.is_empty())
}

/// The numbers of a lone one, a vector or a quaternion.
fn coordinates(value: &Value) -> Option<Vec<f32>> {
    let number = |value: &Value| if let Value::F32(number) = value { Some(*number) } else { None };
    match value {
        Value::List(items) if (1..=4).contains(&items.len()) => items.iter().map(number).collect(),
        Value::Struct { fields, .. } if fields.first().is_some_and(|field| field.0 == "x") => {
            fields.iter().map(|field| number(&field.1)).collect()
        }
        _ => number(value).map(|number| vec![number]),
    }
}

fn field(ui: &mut Ui, name: &str, value: &Value) {
    if let Some(entries) = entries(value) {
        ui.collapsing(name, |ui| entries.iter().for_each(|(name, value)| field(ui, name, value)));
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.colored_label(FAINT, name);
        ui.label(RichText::new(brief(value)).monospace().size(11.0)).on_hover_text(value.to_string());
    });
}

/// Numbers to the millimetre, so that they hold still; the exact ones are in the tooltip.
fn brief(value: &Value) -> String {
    let rounded =
        |numbers: Vec<f32>| numbers.iter().map(|number| format!("{number:.3}")).collect::<Vec<_>>().join(" ");
    coordinates(value).map_or_else(|| value.to_string(), rounded)
}
