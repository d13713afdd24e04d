//! The bottom panel: the transport's buttons, the track with a row of marks for each kind of event, and the plots.

use egui::{Align, Color32, Layout, Painter, Rect, Response, RichText, Sense, Ui, pos2, vec2};

use super::browser::{Browser, told};
use super::scale::Scale;
use super::{ACCENT, DANGER, FAINT, GOOD, Overlay, WELL, plots};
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

pub(super) fn kind_color(kind: usize) -> Color32 {
    PALETTE[kind % PALETTE.len()]
}

pub(super) fn show(ui: &mut Ui, overlay: &mut Overlay, session: &mut Session<'_>) {
    ui.add_space(4.0);
    ui.horizontal(|ui| transport(ui, overlay, session));
    track(ui, session);
    plots::show(ui, session);
    ui.horizontal_wrapped(|ui| filters(ui, &mut overlay.browser, session));
}

fn filters(ui: &mut Ui, browser: &mut Browser, session: &mut Session<'_>) {
    ui.spacing_mut().button_padding.y = 0.0;
    ui.checkbox(&mut browser.only_selected, RichText::new("only the selected object's").size(11.0));
    for (row, kind) in session.timeline.marks.kinds.iter().enumerate() {
        let text = RichText::new(kind).size(11.0);
        let is_hidden = browser.hidden_kinds.contains(kind);
        let text = if is_hidden { text.color(FAINT).strikethrough() } else { text.color(kind_color(row)) };
        let response = ui.add(egui::Button::new(text).frame(false));
        let response = response.on_hover_text("Click to hide or show these; right-click to show only these");
        if response.secondary_clicked() {
            browser.hidden_kinds =
                session.timeline.marks.kinds.iter().filter(|&it| it != kind).cloned().collect();
        } else if response.clicked() && !browser.hidden_kinds.remove(kind) {
            browser.hidden_kinds.insert(kind.clone());
        }
    }
    if !browser.hidden_kinds.is_empty() && ui.small_button("All kinds").clicked() {
        browser.hidden_kinds.clear();
    }
    if session.zoom.is_some() && ui.small_button("Whole run").clicked() {
        session.zoom = None;
    }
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
    let rest = format!("/ {}  {:.2} s", timeline.course.span()[1], timeline.tick() as f64 / f64::from(rate));
    ui.label(RichText::new(rest).monospace().color(FAINT));
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        overlay.button(ui, session, "Help", Command::Help);
        match &timeline.destination {
            _ if session.document.stands_in => drop(ui.colored_label(FAINT, "stored states")),
            _ if !timeline.is_live() => overlay.button(ui, session, "Take control", Command::TakeControl),
            Some(path) => {
                drop(ui.colored_label(DANGER, "recording").on_hover_text(path.display().to_string()))
            }
            None => drop(ui.colored_label(GOOD, "live")),
        }
    });
}

/// Room for the track or a plot, with what all of them show.
pub(super) fn strip(ui: &mut Ui, height: f32, session: &mut Session<'_>) -> (Response, Painter, Scale) {
    let (response, painter) =
        ui.allocate_painter(vec2(ui.available_width(), height), Sense::click_and_drag());
    Scale::new(response.rect, session).steer(ui, &response, session);
    let (scale, course) = (Scale::new(response.rect, session), &session.timeline.course);
    let [first, last] = course.span();
    let fill = |from: u64, to: u64, color: Color32| {
        painter.rect_filled(
            Rect::from_x_y_ranges(scale.x(from)..=scale.x(to), response.rect.y_range()),
            0.0,
            color,
        );
    };
    painter.rect_filled(response.rect, 4.0, WELL);
    fill(first, last, Color32::from_rgb(27, 32, 42));
    course.fork().into_iter().for_each(|fork| fill(fork, last, GOOD.gamma_multiply(0.14)));
    if let Some(tick) = session.finding.as_ref().and_then(|finding| finding.tick) {
        let from = tick.min(last);
        fill(from, course.fork().unwrap_or(last).max(from), DANGER.gamma_multiply(0.12));
        painter.vline(scale.x(tick), response.rect.y_range(), (2.0, DANGER));
    }
    painter.vline(scale.x(session.tick()), response.rect.y_range(), (1.5, ACCENT));
    (response, painter, scale)
}

/// Whether the first button says to go where the cursor is. A click may begin and end within one frame.
pub(super) fn is_sought(ui: &Ui, response: &Response) -> bool {
    let is_held = response.is_pointer_button_down_on() && ui.input(|input| input.pointer.primary_down());
    is_held || response.clicked() || response.drag_stopped_by(egui::PointerButton::Primary)
}

fn track(ui: &mut Ui, session: &mut Session<'_>) {
    /// Events that a tooltip lists.
    const LISTED: usize = 8;
    let (response, painter, scale) = strip(ui, RULER + ROWS + 4.0, session);
    scale.rule(&painter, true);
    marks(&painter, scale, &session.timeline.marks);
    let head = pos2(scale.x(session.tick()), response.rect.top());
    let corners = vec![head - vec2(5.0, 0.0), head + vec2(5.0, 0.0), head + vec2(0.0, 7.0)];
    painter.add(egui::Shape::convex_polygon(corners, ACCENT, egui::Stroke::NONE));

    let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
    let (marks, under) =
        (&session.timeline.marks, scale.tick(pointer.x).min(session.timeline.course.span()[1]));
    let either_side = |row: &Vec<u64>| {
        let after = row.partition_point(|&tick| tick < under);
        [after.checked_sub(1), Some(after)].map(|at| row.get(at?).copied())
    };
    let near = marks.sifted.ticks.iter().flat_map(either_side).flatten();
    let snaps = |tick: &u64| {
        (scale.x(*tick) - pointer.x).abs() <= SNAP && !response.dragged() && !response.drag_stopped()
    };
    let tick = near.filter(snaps).min_by_key(|tick| tick.abs_diff(under)).unwrap_or(under);
    let count = marks.sifted_from(tick).len() - marks.sifted_from(tick.saturating_add(1)).len();
    let listed = marks.sifted_from(tick).take(count.min(LISTED)).map(|mark| told(mark, session));
    let more = (count > LISTED).then(|| format!("and {} more", count - LISTED));
    let hint: Vec<_> = [format!("tick {tick}")].into_iter().chain(listed).chain(more).collect();
    if is_sought(ui, &response.on_hover_text_at_pointer(hint.join("\n"))) {
        session.scrub(tick);
    }
}

/// Each column of the track takes one search in each row, so an hour of events costs no more than a minute.
fn marks(painter: &Painter, scale: Scale, marks: &Marks) {
    let rows: Vec<_> = marks.sifted.ticks.iter().enumerate().filter(|(_, ticks)| !ticks.is_empty()).collect();
    let height = (ROWS / rows.len().max(1) as f32).min(10.0);
    for (row, (kind, ticks)) in rows.into_iter().enumerate() {
        for column in scale.columns(2.0) {
            let first = ticks.get(ticks.partition_point(|tick| tick < column.start()));
            if let Some(&tick) = first.filter(|tick| column.contains(tick)) {
                let corner = pos2(scale.x(tick) - 1.5, scale.rect.top() + RULER + row as f32 * height);
                let mark = Rect::from_min_size(corner, vec2(3.0, (height - 1.0).max(1.0)));
                painter.rect_filled(mark, 0.0, kind_color(kind));
            }
        }
    }
}
