//! Between the window and the world, through one viewport. A place in the window is in shares of its width and height.

use tickwork_render_wgpu::Viewport;
use tickwork_sim::math::{Vec2, Vec3};
use tickwork_sim::snapshot::View;

#[derive(Clone, Copy)]
pub(crate) struct Lens {
    pub view: View,
    center: Vec2,
    half: Vec2,
    /// How far right and up the picture's edges are, a metre ahead.
    spread: Vec2,
}

impl Lens {
    /// `aspect` is the whole window's.
    pub fn new(Viewport { view, area: [left, top, width, height], .. }: Viewport, aspect: f32) -> Self {
        let half = Vec2::new(width, height) * 0.5;
        let spread = Vec2::new(aspect * width / height, -1.0) * (view.fov * 0.5).tan();
        Self { view, center: Vec2::new(left, top) + half, half, spread }
    }

    pub fn covers(&self, place: Vec2) -> bool {
        (place - self.center).abs().cmple(self.half).all()
    }

    /// The point that is seen at `place`, `depth` metres ahead of the eye.
    pub fn point(&self, place: Vec2, depth: f32) -> Vec3 {
        self.view.eye.to_world(((place - self.center) / self.half * self.spread).extend(-1.0) * depth)
    }

    /// How far ahead of the eye a point is.
    pub fn depth(&self, point: Vec3) -> f32 {
        -self.view.eye.to_local(point).z
    }

    /// Where a point is seen, which may be past the viewport's edge; `None` if it is not ahead.
    pub fn place(&self, point: Vec3) -> Option<Vec2> {
        let seen = self.view.eye.to_local(point);
        (-seen.z > self.view.near).then(|| self.center + seen.truncate() / -seen.z / self.spread * self.half)
    }
}
