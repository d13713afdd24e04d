//! The bottom panel: the transport's buttons, and the track with a row of marks for each kind of event.

use std::collections::HashSet;

use egui::{Align, Align2, Color32, FontId, Layout, Painter, Rect, RichText, Sense, Ui, pos2, vec2};

use super::{ACCENT, DANGER, FAINT, GOOD, Overlay, WELL};
use crate::input::Command;
use crate::session::Session;
use crate::timeline::Marks;

const RULER: f32 = 16.0;
const ROWS: f32 = 30.0;
/// Points within which a click lands on a mark.
const SNAP: f32 = 4.0;
const PALETTE: [Color32; 8] = [
    Color32::from_rgb(97, 175, 239),
    Color32::from_rgb(152, 195, 121),
    Color32::from_rgb(198, 120, 221),
    Color32::from_rgb(229, 192, 123),
    Color32::from_rgb(86, 182, 194),
    Color32::from_rgb(240, 140, 170),
    Color32::from_rgb(209, 154, 102),
    Color32::from_rgb(190, 196, 210),
];

pub(super) fn show(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    ui.add_space(4.0);
    ui.horizontal(|ui| transport(ui, overlay, session));
    track(ui, session);
    ui.horizontal_wrapped(|ui| {
        for (row, kind) in session.timeline.marks.kinds.iter().enumerate() {
            ui.label(RichText::new(*kind).size(11.0).color(PALETTE[row % PALETTE.len()]));
        }
    });
}

fn transport(ui: &mut Ui, overlay: &mut Overlay, session: &Session<'_>) {
    let play = if session.pace.paused { " Play " } else { "Pause" };
    let buttons = [
        ("|<", Command::ToStart),
        ("<", Command::StepBack),
        (play, Command::Pause),
        (">", Command::StepForward),
        (">|", Command::ToEnd),
    ];
    for (text, command) in buttons {
        overlay.button(ui, session, text, command);
    }
    ui.separator();
    overlay.button(ui, session, "−", Command::Slower);
    ui.monospace(format!("{}×", session.pace.speed()));
    overlay.button(ui, session, "+", Command::Faster);
    ui.separator();
    let (timeline, rate) = (&session.timeline, session.level.0.scene().settings.tick_rate);
    ui.label(RichText::new(format!("tick {}", timeline.tick())).monospace().color(ACCENT));
    let rest = format!("/ {}  {:.2} s", timeline.span()[1], timeline.tick() as f64 / f64::from(rate));
    ui.label(RichText::new(rest).monospace().color(FAINT));
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        overlay.button(ui, session, "Help", Command::Help);
        match &timeline.destination {
            _ if !timeline.is_live() => overlay.button(ui, session, "Take control", Command::TakeControl),
            Some(path) => {
                drop(ui.colored_label(DANGER, "recording").on_hover_text(path.display().to_string()))
            }
            None => drop(ui.colored_label(GOOD, "live")),
        }
    });
}

/// Between ticks and places along the track.
struct Scale {
    rect: Rect,
    first: u64,
    ticks: u64,
}

impl Scale {
    fn x(&self, tick: u64) -> f32 {
        self.rect.left()
            + self.rect.width() * (tick.saturating_sub(self.first) as f64 / self.ticks as f64) as f32
    }

    fn tick(&self, x: f32) -> u64 {
        let share = ((x - self.rect.left()) / self.rect.width()).clamp(0.0, 1.0);
        self.first.saturating_add((f64::from(share) * self.ticks as f64).round() as u64)
    }
}

fn track(ui: &mut Ui, session: &mut Session<'_>) {
    let (response, painter) =
        ui.allocate_painter(vec2(ui.available_width(), RULER + ROWS + 4.0), Sense::click_and_drag());
    let ([first, last], rate) = (session.timeline.span(), session.level.0.scene().settings.tick_rate);
    // A run that is still growing fills a track that doubles, so that its marks hold still.
    let growing =
        session.timeline.can_grow().then(|| (last - first).max(u64::from(rate) * 8).next_power_of_two());
    let scale = Scale {
        rect: response.rect.shrink2(vec2(6.0, 0.0)),
        first,
        ticks: growing.unwrap_or(last - first).max(1),
    };
    let span = |from: u64| Rect::from_x_y_ranges(scale.x(from)..=scale.x(last), response.rect.y_range());
    painter.rect_filled(response.rect, 4.0, WELL);
    painter.rect_filled(span(first), 0.0, Color32::from_rgb(27, 32, 42));
    if let Some(fork) = session.timeline.fork() {
        painter.rect_filled(span(fork), 0.0, GOOD.gamma_multiply(0.14));
    }
    if let Some(failure) = &session.document.failure {
        let from = failure.tick.min(last);
        let until = session.timeline.fork().unwrap_or(last).max(from);
        painter.rect_filled(span(from).with_max_x(scale.x(until)), 0.0, DANGER.gamma_multiply(0.16));
        painter.vline(scale.x(failure.tick), response.rect.y_range(), (2.0, DANGER));
    }
    ruler(&painter, &scale);
    marks(&painter, &scale, &session.timeline.marks);
    let head = pos2(scale.x(session.timeline.tick()), response.rect.top());
    painter.vline(head.x, response.rect.y_range(), (1.5, ACCENT));
    painter.add(egui::Shape::convex_polygon(
        vec![head - vec2(5.0, 0.0), head + vec2(5.0, 0.0), head + vec2(0.0, 7.0)],
        ACCENT,
        egui::Stroke::NONE,
    ));

    let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
    let (tick, by_tick) = (scale.tick(pointer.x).min(last), &session.timeline.marks.by_tick);
    let near = by_tick
        .range(scale.tick(pointer.x - SNAP)..=scale.tick(pointer.x + SNAP).max(scale.tick(pointer.x - SNAP)));
    let marked = near.min_by_key(|(marked, _)| marked.abs_diff(tick)).filter(|_| !response.dragged());
    let tick = marked.map_or(tick, |(&marked, _)| marked);
    let mut hint = format!("tick {tick}");
    for mark in marked.into_iter().flat_map(|(_, marks)| marks) {
        let more = if mark.count > 1 { format!(" and {} more", mark.count - 1) } else { String::new() };
        hint += &format!("\n{}: {}{more}", mark.kind, mark.text);
    }
    if response.on_hover_text_at_pointer(hint).is_pointer_button_down_on() {
        session.scrub(tick);
    }
}

fn ruler(painter: &Painter, scale: &Scale) {
    let least = (scale.ticks as f64 * 70.0 / f64::from(scale.rect.width().max(70.0))).max(1.0);
    let decade = 10_f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|times| times * decade)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(decade * 10.0) as u64;
    for tick in (scale.first.div_ceil(step)..=scale.first.saturating_add(scale.ticks) / step)
        .map(|count| count * step)
    {
        painter.vline(scale.x(tick), scale.rect.y_range(), (1.0, Color32::from_white_alpha(14)));
        painter.text(
            pos2(scale.x(tick) + 4.0, scale.rect.top() + 2.0),
            Align2::LEFT_TOP,
            tick,
            FontId::monospace(10.0),
            FAINT,
        );
    }
}

/// Each column of the track looks at only a few ticks, so an hour of events costs no more than a minute.
fn marks(painter: &Painter, scale: &Scale, marks: &Marks) {
    const COLUMN: f32 = 2.0;
    const TICKS_LOOKED_AT: usize = 24;
    let height = (ROWS / marks.kinds.len().max(1) as f32).min(10.0);
    for column in 0..=(scale.rect.width() / COLUMN) as u32 {
        let x = scale.rect.left() + column as f32 * COLUMN;
        let end = if x + COLUMN > scale.rect.right() { u64::MAX } else { scale.tick(x + COLUMN) };
        let mut drawn = HashSet::new();
        for (&tick, on_tick) in marks.by_tick.range(scale.tick(x)..end).take(TICKS_LOOKED_AT) {
            let rows =
                on_tick.iter().filter_map(|mark| marks.kinds.iter().position(|&kind| kind == mark.kind));
            for row in rows.filter(|&row| drawn.insert(row)) {
                let corner = pos2(scale.x(tick) - 1.5, scale.rect.top() + RULER + row as f32 * height);
                painter.rect_filled(
                    Rect::from_min_size(corner, vec2(3.0, (height - 1.0).max(1.0))),
                    1.0,
                    PALETTE[row % PALETTE.len()],
                );
            }
        }
    }
}
