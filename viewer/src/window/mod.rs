//! The event loop: it turns the window's events into presses, and the clock into frames.
//!
//! The mouse has two jobs. With the overlay hidden it is caught, and aims and fires. With the overlay shown it is a
//! cursor: a click selects an object, and a drag moves a body or looks around. Where the system refuses to let it be
//! caught, it aims all the same, as far as the edge of the window.

mod devices;
mod mouse;
mod screen;
mod surface;

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tickwork_render_wgpu::RenderError;
use tickwork_sim::math::Vec2;
use winit::application::ApplicationHandler;
use winit::error::EventLoopError;
use winit::event::{DeviceEvent, DeviceId, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::PhysicalKey;
use winit::window::{Fullscreen, WindowId};

use self::devices::Devices;
use self::mouse::Mouse;
use self::screen::Screen;
use crate::ViewOptions;
use crate::error::{Result, ViewError};
use crate::input::{Command, Trigger};
use crate::overlay::Overlay;
use crate::session::Session;

/// The time between frames while nothing moves, or nothing can be seen.
const IDLE_FRAME: Duration = Duration::from_millis(100);
/// Pixels of a touchpad's scrolling that count as a notch of the wheel.
const NOTCH: f32 = 40.0;

pub(crate) fn run(session: &mut Session<'_>, options: &ViewOptions) -> Result {
    let event_loop = surviving_winit(EventLoop::<()>::new)?;
    let mut app = App {
        overlay: Overlay::new(session),
        devices: Devices::open(session),
        session,
        options,
        screen: None,
        outcome: None,
        last_frame: Instant::now(),
        visible: true,
        mouse: Mouse::default(),
    };
    let ended = surviving_winit(|| event_loop.run_app(&mut app));
    // A screen is left only if its display or its device has gone, and closing it would talk to them.
    std::mem::forget(app.screen.take());
    app.outcome.unwrap_or(ended)
}

/// winit panics where it finds a display but not the keyboard library for it, and when the display goes away; wgpu and
/// egui's painter do when the device is lost. This makes those panics errors, and lets any other go on.
fn surviving_winit<T>(work: impl FnOnce() -> std::result::Result<T, EventLoopError>) -> Result<T> {
    let fault = Arc::new(Mutex::new(None));
    let (noted, usual) = (Arc::clone(&fault), Arc::new(panic::take_hook()));
    let others = Arc::clone(&usual);
    panic::set_hook(Box::new(move |info| {
        let file = info.location().map_or("", |place| place.file());
        match (platform_fault(file, info.payload_as_str().unwrap_or("it failed")), noted.lock()) {
            (Some(error), Ok(mut noted)) => drop(noted.get_or_insert(error)),
            _ => others(info),
        }
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(Box::new(move |info| usual(info)));
    match (outcome, fault.lock().ok().and_then(|mut fault| fault.take())) {
        (Ok(Ok(value)), _) => Ok(value),
        // Its errors start with a place in its own source.
        (Ok(Err(error)), _) => {
            Err(ViewError::NoDisplay(error.to_string().rsplit(": ").next().unwrap_or_default().to_owned()))
        }
        (Err(_), Some(fault)) => Err(fault),
        (Err(payload), None) => panic::resume_unwind(payload),
    }
}

/// The error that a panic in `file` stands for, if that is in the window system's crates or the GPU's.
pub(crate) fn platform_fault(file: &str, message: &str) -> Option<ViewError> {
    if file.contains("winit-0.") || file.contains("xkbcommon") {
        return Some(ViewError::NoDisplay(message.to_owned()));
    }
    file.contains("wgpu-").then(|| RenderError::Device(message.to_owned()).into())
}

struct App<'a, 'g> {
    session: &'a mut Session<'g>,
    options: &'a ViewOptions,
    overlay: Overlay,
    devices: Devices,
    screen: Option<Screen>,
    /// Set to end the loop.
    outcome: Option<Result>,
    last_frame: Instant,
    /// Whether the last frame reached the screen.
    visible: bool,
    mouse: Mouse,
}

impl ApplicationHandler for App<'_, '_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.screen.is_none() {
            let title = self.session.document.title(&self.session.level.0);
            match Screen::open(event_loop, title, &self.session.settings) {
                Ok(screen) => self.screen = Some(screen),
                Err(error) => self.outcome = Some(Err(error)),
            }
            self.last_frame = Instant::now();
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(screen) = self.screen.as_mut().filter(|_| self.outcome.is_none()) else { return };
        // The overlay gets keys only for a menu or a text: it would take Tab, Space and the arrows to move between its
        // buttons. It does hear of every release, or the click that catches the mouse would never end.
        let is_typing = !self.mouse.caught && screen.egui.egui_ctx().text_edit_focused();
        let in_menu = self.session.in_menu && !self.overlay.is_rebinding();
        let withheld = match &event {
            WindowEvent::KeyboardInput { event, .. } => event.state.is_pressed() && !is_typing && !in_menu,
            WindowEvent::MouseInput { state, .. } => self.mouse.caught && state.is_pressed(),
            WindowEvent::MouseWheel { .. } | WindowEvent::CursorMoved { .. } => self.mouse.caught,
            _ => false,
        };
        if !withheld {
            let _ = screen.egui.on_window_event(&screen.window, &event);
        }
        if event != WindowEvent::RedrawRequested {
            screen.window.request_redraw();
        }
        let on_overlay = !self.mouse.caught && self.overlay.covers(screen.egui.egui_ctx(), self.mouse.place);
        match event {
            WindowEvent::RedrawRequested => {
                self.outcome = self.frame().err().map(Err).or(self.outcome.take())
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.outcome = Some(Ok(())),
            WindowEvent::Resized(size) => {
                screen.health.resized(size.into());
                if size.width > 0
                    && size.height > 0
                    && screen.window.fullscreen().is_none()
                    && !self.session.settings.fullscreen
                {
                    self.session.settings.size = size.to_logical::<u32>(screen.window.scale_factor()).into();
                }
            }
            WindowEvent::Focused(focused) => {
                self.session.set_focus(focused);
                self.catch_mouse(self.mouse.caught && focused);
            }
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => match event.physical_key {
                // Keys that were down before the focus came were meant for another window.
                PhysicalKey::Code(code) if !((is_synthetic || is_typing) && event.state.is_pressed()) => {
                    self.trigger(Trigger::Key(code), event.state.is_pressed());
                }
                _ => {}
            },
            WindowEvent::MouseInput { button, state, .. } => {
                self.click(button, state.is_pressed(), on_overlay)
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.point(Vec2::new(position.x as f32, position.y as f32))
            }
            WindowEvent::MouseWheel { delta, .. } if !on_overlay => self.scroll(match delta {
                MouseScrollDelta::LineDelta(_, notches) => notches,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / NOTCH,
            }),
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta }, true) = (event, self.mouse.caught) {
            self.look(Vec2::new(delta.0 as f32, delta.1 as f32));
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.outcome.is_some() || (self.options.should_close)() {
            self.outcome.get_or_insert(Ok(()));
            return event_loop.exit();
        }
        let Some(screen) = &self.screen else { return };
        let busy =
            self.session.is_moving() || self.mouse.caught || screen.egui.egui_ctx().has_requested_repaint();
        if (busy && self.visible) || self.last_frame.elapsed() >= IDLE_FRAME {
            screen.window.request_redraw();
        }
        event_loop.set_control_flow(ControlFlow::wait_duration(IDLE_FRAME));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // On macOS the Quit command ends the process from here, and the event loop never returns.
        if self.outcome.is_none() {
            self.session.timeline.discard_if_unplayed();
            self.outcome = self.session.timeline.finish().err().map(Err);
        }
        // A surface must go before its connection to the display does.
        self.screen = None;
    }
}

impl App<'_, '_> {
    fn frame(&mut self) -> Result {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        for command in self.devices.poll(self.session) {
            self.obey(command);
        }
        self.session.update(elapsed);
        self.devices.play(self.session);
        let Some(screen) = &mut self.screen else { return Ok(()) };
        let [width, height] = screen.health.size().map(|side| side.max(1) as f32);
        self.session.aspect = width / height;

        self.overlay.mouse_caught = self.mouse.caught;
        let input = screen.egui.take_egui_input(&screen.window);
        let mut output = screen.egui.egui_ctx().run_ui(input, |ui| self.overlay.show(ui, self.session));
        screen.egui.handle_platform_output(&screen.window, std::mem::take(&mut output.platform_output));
        let stats = screen.draw(self.session, output)?;
        self.visible = stats.is_some();
        // While nothing moves, the time between frames is mostly sleep.
        self.overlay
            .note_frame(if self.session.is_moving() { elapsed } else { self.last_frame.elapsed() }, stats);
        screen
            .renderer
            .take_warnings()
            .into_iter()
            .for_each(|warning| self.session.notices.warn(warning.to_string()));
        for command in std::mem::take(&mut self.overlay.commands) {
            self.obey(command);
        }
        Ok(())
    }

    fn trigger(&mut self, trigger: Trigger, down: bool) {
        if !down {
            self.session.controls.release((trigger, None));
        } else if !self.overlay.rebind(trigger, self.session)
            && let Some(command) = self.session.controls.press((trigger, None))
            && (!self.session.in_menu || command.works_in_menu())
        {
            self.obey(command);
        }
    }

    fn obey(&mut self, command: Command) {
        if command == Command::Menu && std::mem::take(&mut self.overlay.help) {
            return self.catch_mouse(self.is_for_aiming());
        }
        self.session.obey(command);
        match command {
            Command::Help => self.overlay.help = !self.overlay.help,
            Command::Overlay => self.overlay.shown = !self.overlay.shown,
            Command::Menu | Command::Restart => {}
            Command::FreeMouse => self.overlay.shown = true,
            Command::TakeControl => {
                (self.overlay.shown, self.overlay.help) = (!self.session.is_steered(), false)
            }
            Command::Quit => return self.outcome = Some(Ok(())),
            Command::Fullscreen => {
                let fullscreen = !self.session.settings.fullscreen;
                self.session.settings.fullscreen = fullscreen;
                let mode = fullscreen.then_some(Fullscreen::Borderless(None));
                return self.screen.iter().for_each(|screen| screen.window.set_fullscreen(mode.clone()));
            }
            _ => return,
        }
        self.catch_mouse(self.is_for_aiming());
    }

    /// Whether nothing on the screen needs a cursor.
    fn is_for_aiming(&self) -> bool {
        !self.overlay.shown && !self.overlay.help && !self.session.in_menu
    }
}
