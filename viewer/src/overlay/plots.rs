//! The selected object's numbers over time, under the track and on its scale.

use egui::{Align2, Button, Color32, FontId, Painter, Rect, Ui, pos2, vec2};

use super::scale::Scale;
use super::timeline::{is_sought, strip};
use super::{FAINT, GOOD, TWIN};
use crate::series::Curves;
use crate::session::Session;

/// The share of the window's height that the plots take together, at most.
const ROOM: f32 = 0.3;
/// In points.
const TALLEST: f32 = 64.0;

pub(super) fn show(ui: &mut Ui, session: &mut Session<'_>) {
    let height = (ui.ctx().content_rect().height() * ROOM / session.plots.len().max(1) as f32).min(TALLEST);
    let (fields, mut closed) = (session.selected.map(|_| session.plots.clone()), None);
    for (at, field) in fields.into_iter().flatten().enumerate() {
        let (response, painter, scale) = strip(ui, height, session);
        scale.rule(&painter, false);
        let range = curves(&painter, scale, &session.series.runs, at);
        let tick = session.timeline.tick();
        let now =
            |run: usize| session.series.runs[run].extent(at, tick..=tick).map(|it| format!("{:.4}", it[0]));
        let name = format!("{}.{}", field.component, field.path);
        let mut corner = scale.rect.left_top() + vec2(2.0, 2.0);
        for (text, color) in
            [(Some(name.trim_end_matches('.').into()), Color32::WHITE), (now(0), GOOD), (now(1), TWIN)]
        {
            let text: String = text.unwrap_or_default();
            corner.x =
                painter.text(corner, Align2::LEFT_TOP, text, FontId::monospace(11.0), color).right() + 10.0;
        }
        for (end, align) in range.into_iter().flatten().zip([Align2::RIGHT_BOTTOM, Align2::RIGHT_TOP]) {
            let corner = align.pos_in_rect(&scale.rect.shrink2(vec2(22.0, 1.0)));
            painter.text(corner, align, format!("{end:.3}"), FontId::monospace(10.0), FAINT);
        }
        let cross = Rect::from_min_size(response.rect.right_top() - vec2(20.0, 0.0), vec2(20.0, 18.0));
        if ui.place(cross, Button::new("×").frame(false)).clicked() {
            closed = Some(field);
        } else if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_sought(ui, &response)) {
            session.scrub(scale.tick(pointer.x));
        }
    }
    closed.into_iter().for_each(|field| session.toggle_plot(field));
}

/// Draws a field of both runs, and gives the least and the greatest of what is seen. A column keeps both ends of what it
/// covers, so no spike is lost however long the run.
fn curves(painter: &Painter, scale: Scale, runs: &[Curves; 2], field: usize) -> Option<[f32; 2]> {
    let columns = runs.each_ref().map(|run| {
        scale
            .columns(1.0)
            .map(|ticks| (scale.x(*ticks.start()), run.extent(field, ticks)))
            .collect::<Vec<_>>()
    });
    let known = columns.iter().flatten().filter_map(|column| column.1);
    let [low, high] = known.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let inner = scale.rect.shrink2(vec2(0.0, 4.0));
    let y = |number: f32| {
        let share = if high > low {
            (f64::from(number) - f64::from(low)) / (f64::from(high) - f64::from(low))
        } else {
            0.5
        };
        inner.bottom() - inner.height() * share as f32
    };
    for (run, color) in columns.iter().zip([GOOD, TWIN]).rev() {
        for pair in run.windows(2) {
            let [(x0, Some(before)), (x1, Some([least, most]))] = *pair else { continue };
            let from = least.clamp(before[0], before[1]);
            painter.line_segment([pos2(x0, y(from)), pos2(x1, y(from.clamp(least, most)))], (1.3, color));
            if most > least {
                painter.vline(x1, y(most)..=y(least), (1.3, color));
            }
        }
    }
    Some([low, high])
}
