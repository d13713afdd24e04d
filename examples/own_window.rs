//! A host that owns its window, its device and its loop, and uses Tickwork only to step and to draw.
//!
//! `cargo run --example own_window [FRAMES]` shows a crowd through a circling camera, with a security camera in the
//! corner. Such a host needs only the `wgpu` feature.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use tickwork::math::{self, Vec3, vec3};
use tickwork::render_wgpu::{Frame, Gpu, Quality, Viewport, WgpuRenderer, wgpu};
use tickwork::scene::{CharacterDef, LookDef, ObjectDef, SceneDef};
use tickwork::snapshot::{Snapshot, View};
use tickwork::{Accumulator, Content, InputFrame, Plain, Shape, Sim, Transform};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let frames_left = std::env::args().nth(1).map_or(Ok(u64::MAX), |frames| frames.parse())?;
    let sim = Sim::new(Content::bake(crowd())?, &Plain)?;
    let mut host = Host {
        accumulator: Accumulator::new(sim.content().scene().settings.tick_rate),
        snapshots: [sim.snapshot(), sim.snapshot()],
        last_frame: Instant::now(),
        screen: None,
        outcome: Ok(()),
        frames_left,
        sim,
    };
    EventLoop::new()?.run_app(&mut host)?;
    host.outcome
}

fn crowd() -> SceneDef {
    let mut scene = SceneDef::default();
    scene.add(ObjectDef::default().at(Vec3::Y * -0.5).shape(Shape::Box { size: vec3(200.0, 1.0, 200.0) }));
    for at in 0..36_u8 {
        let (x, z) = (f32::from(at % 6) / 5.0, f32::from(at / 6) / 5.0);
        let walker =
            ObjectDef::default().motion(CharacterDef::wanderer()).at(vec3(x - 0.5, 0.0, z - 0.5) * 10.0);
        scene.add(walker.look(LookDef::default().color([x, 0.25, z, 1.0])));
    }
    scene
}

struct Host {
    sim: Sim,
    accumulator: Accumulator,
    /// The tick before, and the latest.
    snapshots: [Snapshot; 2],
    last_frame: Instant,
    frames_left: u64,
    screen: Option<Screen>,
    outcome: Outcome,
}

struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    renderer: WgpuRenderer,
}

impl Screen {
    fn open(event_loop: &ActiveEventLoop) -> Outcome<Self> {
        let window =
            Arc::new(event_loop.create_window(Window::default_attributes().with_title("Own window"))?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle(display));
        let surface = instance.create_surface(window.clone())?;
        let wanted = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let config =
            surface.get_default_config(&adapter, 0, 0).ok_or("the adapter cannot draw to the window")?;
        // The renderer shares the host's device. With models or textures, call `set_assets` on it too.
        Ok(Self {
            window,
            surface,
            config,
            renderer: WgpuRenderer::new(Gpu::new(device, queue), Quality::BEST)?,
        })
    }

    fn draw(&mut self, frame: &Frame<'_>) -> Outcome {
        let (width, height) = self.window.inner_size().into();
        if width == 0 || height == 0 {
            return Ok(());
        }
        if (width, height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.renderer.gpu().device, &self.config);
        }
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let (Success(texture) | Suboptimal(texture)) = self.surface.get_current_texture() else {
            // Makes the next frame configure the surface again.
            self.config.width = 0;
            return Ok(());
        };
        self.renderer.draw(frame, &texture.texture.create_view(&Default::default()), self.config.format)?;
        // The host's own passes, such as its interface, would go here.
        self.renderer.gpu().queue.present(texture);
        Ok(())
    }
}

impl Host {
    fn frame(&mut self) -> Outcome {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        for _ in 0..self.accumulator.advance(elapsed) {
            self.sim.step(&InputFrame::default())?;
            self.snapshots.swap(0, 1);
            self.sim.snapshot_into(&mut self.snapshots[1]);
        }
        let ([previous, current], blend) = (&self.snapshots, self.accumulator.blend());
        let watching_from = |eye: Vec3| View::new(Transform::at(eye).rotation(math::facing(-eye)));
        let (sin, cos) = math::sin_cos((current.tick as f32 + blend) * 0.003);
        let frame = Frame::between(previous, current, blend)
            .through(watching_from(vec3(sin, 0.45, cos) * 16.0))
            .through(Viewport::new(watching_from(vec3(6.0, 18.0, 6.0)), [0.7, 0.03, 0.28, 0.28]));
        if let Some(screen) = &mut self.screen {
            screen.draw(&frame)?;
            screen.window.request_redraw();
        }
        self.frames_left = self.frames_left.saturating_sub(1);
        Ok(())
    }
}

impl ApplicationHandler for Host {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.outcome = Screen::open(event_loop).map(|screen| self.screen = Some(screen));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested if self.outcome.is_ok() => self.outcome = self.frame(),
            WindowEvent::CloseRequested => self.frames_left = 0,
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.frames_left == 0 || self.outcome.is_err() {
            self.screen = None;
            event_loop.exit();
        }
    }
}
