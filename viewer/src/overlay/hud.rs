//! The game's own HUD, on each player's part of the screen.

use egui::{Align2, Color32, FontId, Painter, Rect, Rgba, Ui, Vec2, vec2};
use tickwork_sim::snapshot::{Anchor, HudItem};

use super::world::Glass;
use crate::session::Session;

/// On a narrow screen, later ones make way for earlier ones.
const ANCHORS: [(Anchor, Align2); 9] = [
    (Anchor::TopLeft, Align2::LEFT_TOP),
    (Anchor::TopRight, Align2::RIGHT_TOP),
    (Anchor::Left, Align2::LEFT_CENTER),
    (Anchor::Center, Align2::CENTER_CENTER),
    (Anchor::Right, Align2::RIGHT_CENTER),
    (Anchor::BottomLeft, Align2::LEFT_BOTTOM),
    (Anchor::BottomRight, Align2::RIGHT_BOTTOM),
    (Anchor::Bottom, Align2::CENTER_BOTTOM),
    (Anchor::Top, Align2::CENTER_TOP),
];

pub(super) fn show(ui: &Ui, session: &Session<'_>) {
    for (at, (player, viewport)) in session.viewports().into_iter().enumerate() {
        let glass = Glass::new(ui, viewport, session);
        let (painter, screen) = (&glass.painter, glass.screen);
        if at > 0 {
            painter.vline(screen.left(), screen.y_range(), (4.0, Color32::BLACK));
        }
        let own =
            |item: &&HudItem| item.player.is_none_or(|only| only == player && !session.camera.is_loose());
        let (crosshairs, items): (Vec<_>, Vec<_>) =
            session.current.snapshot.hud.iter().filter(own).partition(|item| is_crosshair(item));
        let mut taken = Vec::new();
        for (anchor, align) in ANCHORS {
            stack(
                painter,
                screen,
                align,
                items.iter().copied().filter(|item| item.anchor == anchor),
                &mut taken,
            );
        }
        let aim = crosshairs.first().and_then(|_| session.aim(player, &viewport.view));
        if let Some(center) = aim.map_or(Some(screen.center()), |point| glass.place(point)) {
            let about = Rect::from_center_size(center, screen.size());
            stack(painter, about, Align2::CENTER_CENTER, crosshairs.into_iter(), &mut taken);
        }
    }
}

/// A lone character at the centre. It is drawn on what the player aims at, wherever the camera is.
fn is_crosshair(item: &HudItem) -> bool {
    let mut letters = item.text.chars();
    let is_sign = letters.next().is_some_and(|first| !first.is_numeric()) && letters.next().is_none();
    is_sign && item.anchor == Anchor::Center && item.bar.is_none()
}

fn stack<'a>(
    painter: &Painter,
    screen: Rect,
    align: Align2,
    items: impl Iterator<Item = &'a HudItem>,
    taken: &mut Vec<Rect>,
) {
    let em = (screen.height().min(screen.width()) / 34.0).clamp(12.0, 32.0).round();
    let rows: Vec<_> = items
        .map(|item| {
            let text = painter.layout(
                item.text.clone(),
                FontId::monospace(em),
                Color32::PLACEHOLDER,
                screen.width() - em * 2.0,
            );
            let size = if item.bar.is_some() {
                (text.size() + vec2(em, em * 0.4)).max(vec2(em * 10.0, 0.0))
            } else {
                text.size()
            };
            (item, text, size)
        })
        .collect();
    let gap = em * 0.3;
    let height: f32 = rows.iter().map(|row| row.2.y + gap).sum();
    let Some(width) = rows.iter().map(|row| row.2.x).reduce(f32::max) else { return };
    let mut column = align.align_size_within_rect(vec2(width, height - gap), screen.shrink(em));
    // What is at the middle, such as a crosshair, must stay there.
    for other in taken.iter().filter(|_| align.y() != egui::Align::Center) {
        if other.expand2(vec2(gap, 0.0)).intersects(column) {
            let (down, up) = (other.bottom() + gap - column.top(), other.top() - gap - column.bottom());
            column = column.translate(vec2(0.0, if align.y() == egui::Align::Min { down } else { up }));
        }
    }
    taken.push(column);
    for (item, text, size) in rows {
        let place = Align2([align.x(), egui::Align::Min]).align_size_within_rect(size, column);
        column.min.y += size.y + gap;
        let [r, g, b, a] = item.color;
        let mut ink = Color32::from(Rgba::from_rgba_unmultiplied(r, g, b, a));
        if let Some(share) = item.bar {
            painter.rect_filled(place, 4.0, Color32::from_black_alpha(150));
            let filled = place.with_max_x(place.left() + place.width() * share.clamp(0.0, 1.0));
            painter.rect_filled(filled, 4.0, ink.gamma_multiply(0.7));
            ink = Color32::WHITE;
        }
        let corner = place.center() - text.size() * 0.5;
        for shadow in [Vec2::splat(1.0), Vec2::splat(-0.6)] {
            painter.galley(corner + shadow, text.clone(), Color32::from_black_alpha(ink.a() / 4 * 3));
        }
        painter.galley(corner, text, ink);
    }
}
