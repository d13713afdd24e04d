//! What is drawn flat over places in the world: a game's labels, the selected object's trail, and the line of a drag.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Ui, vec2};
use tickwork_render_wgpu::Viewport;
use tickwork_sim::math::Vec3;

use super::{ACCENT, TWIN, linear};
use crate::lens::Lens;
use crate::session::Session;

/// Labels that are drawn in one viewport. More: the frame takes long, and none can be read.
const MOST_LABELS: usize = 500;

/// One viewport's part of the window.
pub(super) struct Glass {
    pub painter: Painter,
    pub screen: Rect,
    whole: Rect,
    lens: Lens,
}

impl Glass {
    pub fn new(ui: &Ui, viewport: Viewport, session: &Session<'_>) -> Self {
        let (whole, [left, top, width, height]) = (ui.ctx().content_rect(), viewport.area);
        let screen =
            Rect::from_min_size(whole.lerp_inside(vec2(left, top)), whole.size() * vec2(width, height));
        Self {
            painter: ui.painter().with_clip_rect(screen),
            screen,
            whole,
            lens: Lens::new(viewport, session.aspect),
        }
    }

    /// Where a point is seen, if it is ahead.
    pub fn place(&self, point: Vec3) -> Option<Pos2> {
        self.lens.place(point).map(|place| self.whole.lerp_inside(vec2(place.x, place.y)))
    }
}

pub(super) fn show(ui: &Ui, session: &Session<'_>, with_panels: bool) {
    for (_, viewport) in session.viewports() {
        let glass = Glass::new(ui, viewport, session);
        if with_panels && session.aids.trail && session.selected.is_some() {
            trails(&glass, session);
        }
        let labels =
            session.current.snapshot.labels.iter().filter_map(|it| Some((glass.place(it.position)?, it)));
        for (place, label) in labels.filter(|it| glass.screen.contains(it.0)).take(MOST_LABELS) {
            let text = glass.painter.layout_no_wrap(
                label.text.clone(),
                FontId::monospace(12.0),
                linear(label.color),
            );
            let rect = Align2::CENTER_BOTTOM.anchor_size(place, text.size());
            glass.painter.rect_filled(rect.expand(2.0), 3.0, Color32::from_black_alpha(150));
            glass.painter.galley(rect.min, text, Color32::WHITE);
        }
        let Some(drag) = session.hold.as_ref().map(|hold| hold.drag) else { continue };
        let held = session.timeline.sim().world().transform(drag.object).ok();
        let from = held.and_then(|at| glass.place(at.to_world(drag.anchor)));
        if let Some((from, to)) = from.zip(glass.place(drag.target)) {
            glass.painter.line_segment([from, to], (2.0, Color32::WHITE));
            glass.painter.circle_filled(from, 3.5, Color32::WHITE);
            glass.painter.circle_stroke(to, 6.0, (2.0, Color32::WHITE));
        }
    }
}

/// The way to come is fainter than the way behind.
fn trails(glass: &Glass, session: &Session<'_>) {
    let ([first, last], now) = (session.trail_span(), session.timeline.tick());
    let runs = 1 + usize::from(session.twin.as_ref().is_some_and(|twin| twin.shown));
    for (run, color) in session.series.runs.iter().zip([ACCENT, TWIN]).take(runs).rev() {
        let place = |tick| glass.place(run.position(tick)?);
        for tick in first..last {
            if let Some((from, to)) = place(tick).zip(place(tick + 1)).filter(|(from, to)| from != to) {
                let stroke = if tick < now { (2.0, color) } else { (1.5, color.gamma_multiply(0.6)) };
                glass.painter.line_segment([from, to], stroke);
            }
        }
    }
}
