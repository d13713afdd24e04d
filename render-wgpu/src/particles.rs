//! The particles that one view sees, as quads from back to front.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use tickwork_sim::math::{Mat4, Vec3};
use tickwork_sim::scene::{Particles, TextureId};
use tickwork_sim::snapshot::{Particle, View};
use tickwork_sim::{Sphere, limits};

use crate::Frame;
use crate::camera::{Frustum, sphere_around};

/// Particles in one viewport after which no further emitter is drawn. The nearest come first.
const MOST: usize = 2 * limits::PARTICLES;

/// `Sprite` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sprite {
    position: Vec3,
    size: f32,
    /// From its tail to its head.
    streak: Vec3,
    angle: f32,
    color: [f32; 4],
    /// Its frame's left, top, width and height, in shares of the texture.
    cell: [f32; 4],
    /// Whether it glows, its noise, its chance and its age.
    style: [f32; 4],
}

impl Sprite {
    fn new(particle: &Particle, def: &Particles) -> Self {
        let [columns, rows] = def.frames.map(|count| count.max(1) as f32);
        let frame = (particle.age * columns * rows).floor();
        Self {
            position: particle.position,
            size: particle.size,
            streak: particle.velocity * def.stretch,
            angle: particle.angle,
            color: particle.color,
            cell: [frame % columns / columns, (frame / columns).floor() / rows, 1.0 / columns, 1.0 / rows],
            style: [f32::from(u8::from(def.glow)), def.noise, particle.chance, particle.age],
        }
    }
}

/// One emitter's part of the sprites.
pub(crate) struct Cloud {
    /// Metres along the view, by which it takes its turn among the blended meshes.
    pub depth: f32,
    pub texture: Option<TextureId>,
    pub sprites: Range<u32>,
}

/// The sprites, and their clouds from back to front.
pub(crate) fn gather(frame: &Frame<'_>, view: &View, clip_from_world: Mat4) -> (Vec<Sprite>, Vec<Cloud>) {
    let (eye, forward, frustum) = (view.eye.position, view.eye.forward(), Frustum::new(clip_from_world));
    let depth = |point: Vec3| forward.dot(point - eye);
    let mut seen: Vec<_> = (frame.current.effects.emitters.iter())
        .map(|emitter| (sphere_around(&emitter.bounds(eye)), emitter))
        .filter(|(sphere, _)| frustum.may_show(sphere))
        .collect();
    seen.sort_by(|a, b| a.0.center.distance_squared(eye).total_cmp(&b.0.center.distance_squared(eye)));
    let (mut sprites, mut clouds) = (Vec::new(), Vec::new());
    for (_, emitter) in seen {
        let (def, first) = (&*emitter.particles, sprites.len());
        if first >= MOST {
            break;
        }
        emitter.each_particle(frame.tick(), eye, |particle| {
            let sprite = Sprite::new(&particle, def);
            let reach = Sphere { center: sprite.position, radius: sprite.size + sprite.streak.length() };
            sprites.extend((sprite.color[3] > 0.0 && frustum.may_show(&reach)).then_some(sprite));
        });
        let own = &mut sprites[first..];
        if !def.glow {
            own.sort_by(|a, b| depth(b.position).total_cmp(&depth(a.position)));
        }
        if !own.is_empty() {
            let middle = own.iter().map(|sprite| depth(sprite.position)).sum::<f32>() / own.len() as f32;
            let depth = if def.around_view { 0.0 } else { middle };
            clouds.push(Cloud { depth, texture: def.texture, sprites: first as u32..sprites.len() as u32 });
        }
    }
    clouds.sort_by(|a, b| b.depth.total_cmp(&a.depth));
    (sprites, clouds)
}
