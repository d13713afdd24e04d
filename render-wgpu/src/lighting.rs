//! The lights that one viewport is shaded with.

use bytemuck::{Pod, Zeroable};
use tickwork_sim::math::{Vec3, Vec4};
use tickwork_sim::scene::LightKind;
use tickwork_sim::snapshot::{PlacedLight, View};
use tickwork_sim::{Aabb, Sphere};

use crate::camera::{Frustum, clip_from_world};
use crate::shadow::{Atlas, Caster, MAX_TILES, Tile};
use crate::{Frame, Quality};

/// Lights in one viewport, ambient ones aside. Past this, the dimmest as seen from the eye are left out.
const MAX_LIGHTS: usize = 32;
/// A light that moved further than this in a tick, in metres, jumped.
const LONGEST_GLIDE: f32 = 5.0;

/// `Light` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Light {
    position: Vec3,
    range: f32,
    direction: Vec3,
    edge: f32,
    color: Vec3,
    kind: u32,
    first_tile: u32,
    tile_count: u32,
    padding: [u32; 2],
}

/// `Lighting` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Lighting {
    rays: [Vec4; 3],
    ambient: Vec3,
    light_count: u32,
    zenith: [f32; 3],
    far: f32,
    horizon: [f32; 3],
    /// The slot that glows.
    pub highlight: u32,
    ground: [f32; 3],
    taps: u32,
    lights: [Light; MAX_LIGHTS],
    tiles: [Tile; MAX_TILES],
}

impl Lighting {
    /// The lighting of a view, and the shadow maps that it reads.
    pub fn new(
        frame: &Frame<'_>,
        view: &View,
        aspect: f32,
        scene: &Aabb,
        quality: Quality,
    ) -> (Self, Vec<Caster>) {
        let (sky, up) = (frame.current.content.scene().sky, (view.fov * 0.5).tan());
        let rays = [view.eye.right() * up * aspect, view.eye.up() * up, view.eye.forward()];
        let mut lighting = Self {
            rays: rays.map(|ray| ray.extend(0.0)),
            zenith: sky.zenith,
            horizon: sky.horizon,
            ground: sky.ground,
            far: view.far,
            highlight: u32::MAX,
            taps: if quality.antialias { 4 } else { 2 },
            ..Self::zeroed()
        };
        let (ambient, mut lights): (Vec<_>, Vec<_>) =
            blended(frame).partition(|placed| placed.light.kind == LightKind::Ambient);
        lighting.ambient = ambient.iter().map(color).sum();

        let frustum = Frustum::new(clip_from_world(view, aspect));
        let is_sun = |placed: &PlacedLight| placed.light.kind == LightKind::Directional;
        let reach = |placed: &PlacedLight| Sphere { center: placed.position, radius: placed.light.range };
        lights.retain(|placed| {
            color(placed) != Vec3::ZERO && (is_sun(placed) || frustum.may_show(&reach(placed)))
        });
        let weight = |placed: &PlacedLight| {
            let out = if is_sun(placed) {
                0.0
            } else {
                placed.position.distance(view.eye.position) / placed.light.range
            };
            color(placed).element_sum() / (1.0 + 20.0 * out * out)
        };
        lights.sort_by(|a, b| is_sun(b).cmp(&is_sun(a)).then(weight(b).total_cmp(&weight(a))));

        let mut atlas = Atlas::new(quality.shadow_size * 2);
        for (light, placed) in lighting.lights.iter_mut().zip(&lights) {
            let first_tile = atlas.casters.len() as u32;
            atlas.admit(placed, view, aspect, scene);
            *light = Light {
                position: placed.position,
                range: placed.light.range,
                direction: placed.direction,
                edge: (placed.light.cone * 0.5).cos(),
                color: color(placed),
                kind: u32::from(!is_sun(placed)) + u32::from(placed.light.kind == LightKind::Spot),
                first_tile,
                tile_count: atlas.casters.len() as u32 - first_tile,
                padding: [0; 2],
            };
            lighting.light_count += 1;
        }
        lighting.tiles.iter_mut().zip(&atlas.casters).for_each(|(tile, caster)| *tile = caster.tile);
        (lighting, atlas.casters)
    }
}

fn color(placed: &PlacedLight) -> Vec3 {
    Vec3::from(placed.light.color) * placed.light.intensity
}

/// Every light, where it is at the frame's moment.
fn blended<'f>(frame: &'f Frame<'_>) -> impl Iterator<Item = PlacedLight> + 'f {
    let moving = frame.current.lights.iter().enumerate().map(|(at, &now)| {
        let earlier = &frame.previous.lights;
        let before = earlier.get(at).into_iter().chain(earlier).find(|before| before.id == now.id);
        let mut light = now;
        if let Some(before) = before.filter(|before| before.position.distance(now.position) < LONGEST_GLIDE) {
            light.position = before.position.lerp(now.position, frame.blend);
            light.direction = before.direction.lerp(now.direction, frame.blend).normalize_or(now.direction);
        }
        light
    });
    frame.current.scenery.lights.iter().copied().chain(moving)
}
