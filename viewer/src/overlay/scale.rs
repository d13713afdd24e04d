//! Between ticks and places along the timeline, which zooms.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, FontId, Painter, PointerButton, Rect, Response, Ui, pos2, vec2};

use super::FAINT;
use crate::session::Session;

/// The fewest ticks that fill the track.
const CLOSEST: f64 = 8.0;
/// Points of scrolling that halve the ticks shown.
const HALVING: f64 = 120.0;

#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub rect: Rect,
    first: f64,
    ticks: f64,
}

impl Scale {
    pub fn new(rect: Rect, session: &Session<'_>) -> Self {
        let [first, last] = session.zoom.unwrap_or(whole(session));
        Self { rect: rect.shrink2(vec2(6.0, 0.0)), first, ticks: (last - first).max(1.0) }
    }

    /// It may be outside the track.
    pub fn x(&self, tick: u64) -> f32 {
        self.rect.left()
            + self.rect.width() * ((tick as f64 - self.first) / self.ticks).clamp(-1.0, 2.0) as f32
    }

    fn share(&self, x: f32) -> f64 {
        f64::from((x - self.rect.left()) / self.rect.width().max(1.0)).clamp(0.0, 1.0)
    }

    pub fn tick(&self, x: f32) -> u64 {
        (self.first + self.share(x) * self.ticks).round() as u64
    }

    /// The track in strips of `width` points, each with the ticks that are in it. A tick is in one only.
    pub fn columns(self, width: f32) -> impl Iterator<Item = RangeInclusive<u64>> {
        let count = (self.rect.width() / width).ceil().max(1.0) as u32;
        let start =
            move |column: u32| (self.first + self.ticks * f64::from(column) / f64::from(count)).ceil() as u64;
        let end = move |column: u32| start(column + 1).checked_sub(u64::from(column + 1 < count));
        (0..count)
            .filter_map(move |column| Some(start(column)..=end(column)?))
            .filter(|ticks| !ticks.is_empty())
    }

    /// The wheel zooms about the cursor; a sideways scroll, or a drag with another button than the first, pans. Play
    /// turns the page.
    pub fn steer(&self, ui: &Ui, response: &Response, session: &mut Session<'_>) {
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        let ([start, end], mut first, mut ticks) = (whole(session), self.first, self.ticks);
        let per_point = self.ticks / f64::from(self.rect.width().max(1.0));
        if let Some(pointer) = response.hover_pos() {
            let factor = (-f64::from(scroll.y) / HALVING).exp2() / f64::from(pinch);
            ticks = (ticks * factor).max(CLOSEST.min(self.ticks));
            first += (self.ticks - ticks) * self.share(pointer.x) - f64::from(scroll.x) * per_point;
        }
        if response.dragged() && !response.dragged_by(PointerButton::Primary) {
            first -= f64::from(response.drag_delta().x) * per_point;
        }
        let now = session.tick() as f64;
        if session.is_running() && !(first..=first + ticks).contains(&now) {
            first = now - ticks * 0.05;
        }
        if (first, ticks) != (self.first, self.ticks) || session.zoom.is_some() {
            let first = first.min(end - ticks).max(start);
            session.zoom = (ticks < end - start).then_some([first, first + ticks]);
        }
    }

    /// Draws a line at each round tick, with its number if `numbered`.
    pub fn rule(&self, painter: &Painter, numbered: bool) {
        let least = (self.ticks * 70.0 / f64::from(self.rect.width().max(70.0))).max(1.0);
        let decade = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|times| times * decade).into_iter().find(|&step| step >= least);
        let step = step.unwrap_or(decade * 10.0) as u64;
        for count in (self.first.ceil() as u64).div_ceil(step)..=(self.first + self.ticks) as u64 / step {
            let (tick, x) = (count * step, self.x(count * step));
            painter.vline(x, self.rect.y_range(), (1.0, Color32::from_white_alpha(14)));
            if numbered {
                let corner = pos2(x + 4.0, self.rect.top() + 2.0);
                painter.text(corner, Align2::LEFT_TOP, tick, FontId::monospace(10.0), FAINT);
            }
        }
    }
}

/// A run that is still growing fills a track that doubles, so that its marks hold still.
fn whole(session: &Session<'_>) -> [f64; 2] {
    let ([first, last], rate) = (session.timeline.course.span(), session.level.0.settings().tick_rate);
    let grows = session.timeline.course.branch().is_some_and(|branch| branch.by_hand_from().is_some());
    let ticks =
        if grows { (last - first).max(u64::from(rate) * 8).next_power_of_two() } else { last - first };
    [first as f64, first as f64 + ticks.max(1) as f64]
}
