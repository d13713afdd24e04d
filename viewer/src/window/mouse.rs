//! The mouse: aiming, selecting, dragging a body and looking around.

use tickwork_sim::math::Vec2;
use winit::event::MouseButton;
use winit::window::CursorGrabMode;

use super::{App, Screen, surface};
use crate::error::ViewError;
use crate::input::Trigger;
use crate::session::Hold;

/// Pixels that the cursor can move during a click before it is a drag.
const CLICK_SLOP: f32 = 4.0;

#[derive(Default)]
pub(super) struct Mouse {
    /// Whether it aims.
    pub caught: bool,
    /// In pixels.
    pub place: Vec2,
    /// While a button that went down on the picture is held, how far it has moved.
    dragged: Option<f32>,
    /// The body that the button went down on, until that turns out to be a drag.
    pressed_on: Option<Hold>,
    /// Parts of a notch.
    scrolled: f32,
}

impl App<'_, '_> {
    pub(super) fn catch_mouse(&mut self, catch: bool) {
        let Some(Screen { window, .. }) = &self.screen else { return };
        (self.mouse.dragged, self.mouse.pressed_on, self.session.hold) = (None, None, None);
        if std::mem::replace(&mut self.mouse.caught, catch) == catch {
            return;
        }
        let held = catch && surface::grab(|mode| window.set_cursor_grab(mode));
        if !held {
            // Letting go fails only where there was nothing to let go of.
            window.set_cursor_grab(CursorGrabMode::None).ok();
        }
        window.set_cursor_visible(!held);
    }

    /// Where the cursor is, in shares of the window.
    fn cursor(&self) -> Option<Vec2> {
        Some(self.mouse.place / Vec2::from(self.screen.as_ref()?.size().map(|side| side.max(1) as f32)))
    }

    pub(super) fn click(&mut self, button: MouseButton, down: bool, on_overlay: bool) {
        let on_picture = !on_overlay && !self.session.in_menu;
        if self.mouse.caught || !down || self.overlay.is_rebinding() {
            self.trigger(Trigger::Mouse(button), down);
        } else if on_picture && !self.overlay.shown {
            self.overlay.help = false;
            self.catch_mouse(true);
        } else if on_picture {
            let place = self.cursor().filter(|_| button == MouseButton::Left);
            self.mouse.pressed_on = place.and_then(|place| self.session.body_at(place));
            self.mouse.dragged = Some(0.0);
        }
        if down {
            return;
        }
        (self.mouse.pressed_on, self.session.hold) = (None, None);
        let clicked = self.mouse.dragged.take().is_some_and(|pixels| pixels < CLICK_SLOP);
        if let Some(screen) = self.screen.as_mut().filter(|_| clicked && button == MouseButton::Left) {
            let (size, pixel) = (screen.size(), self.mouse.place.to_array().map(|pixels| pixels as u32));
            let mut viewports = self.session.viewports().into_iter();
            let found =
                viewports.find_map(|(_, viewport)| screen.renderer.pick(&viewport, size, pixel).transpose());
            let found = self.session.notices.check(found.transpose().map_err(ViewError::from));
            self.session.select(found.flatten());
        }
    }

    pub(super) fn point(&mut self, place: Vec2) {
        let moved = place - std::mem::replace(&mut self.mouse.place, place);
        self.mouse.dragged = self.mouse.dragged.map(|pixels| pixels + moved.length());
        if self.mouse.dragged.is_none_or(|pixels| pixels < CLICK_SLOP) {
            return;
        }
        if let Some(hold) = self.mouse.pressed_on.take() {
            self.session.select(Some(hold.drag.object));
            self.session.hold = Some(hold);
        }
        let cursor = self.cursor();
        if let Some(hold) = &mut self.session.hold {
            return hold.aim(cursor, 0.0);
        }
        self.session.grab_view();
        self.look(moved * 2.0);
    }

    pub(super) fn look(&mut self, counts: Vec2) {
        let settings = &self.session.settings;
        let way = Vec2::new(-1.0, if settings.invert_y { 1.0 } else { -1.0 });
        self.session.controls.hands[0].look += counts * way * (settings.sensitivity as f32).to_radians();
    }

    pub(super) fn scroll(&mut self, notches: f32) {
        if let Some(hold) = &mut self.session.hold {
            return hold.aim(None, notches);
        } else if self.session.camera.is_loose() && !self.overlay.is_rebinding() {
            return self.session.camera.zoom(notches);
        }
        self.mouse.scrolled += notches;
        if self.mouse.scrolled.abs() >= 1.0 {
            let is_up = std::mem::take(&mut self.mouse.scrolled) > 0.0;
            let trigger = if is_up { Trigger::WheelUp } else { Trigger::WheelDown };
            self.trigger(trigger, true);
            self.trigger(trigger, false);
        }
    }
}
