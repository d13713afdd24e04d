//! What is only seen. None of it reaches the content's hash or the state's checksum.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Particles, TextureId};

/// How an object is drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LookDef {
    /// Linear RGBA. It multiplies a model's materials. Default: a model as it is, a bare shape grey.
    pub color: Option<[f32; 4]>,
    /// Drawn in place of the model's own textures.
    pub texture: Option<TextureId>,
    /// How `texture` is laid on.
    pub wrap: Wrap,
    /// How many times `texture` repeats across and down. Default 1.
    pub tiling: [f32; 2],
    /// Plays `texture` as a grid of frames.
    pub flipbook: Option<Flipbook>,
    /// Whether it casts shadows. Default true.
    pub cast_shadows: bool,
    /// Whether it shows its colour whatever the light. Default false.
    pub unlit: bool,
    /// Metres from the camera past which a flat picture may stand in for it. Default: never.
    pub impostor: Option<f32>,
    /// A tangent-space normal map, green up, laid on as `texture` is and in place of the model's own.
    pub normal_map: Option<TextureId>,
    /// Linear RGB that it gives off, in place of the model's own. Default: white with an `emissive_map`.
    pub emissive: Option<[f32; 3]>,
    /// Multiplies `emissive`. It is laid on as `texture` is, and in place of the model's own.
    pub emissive_map: Option<TextureId>,
    /// Turns its +Z to whoever looks. With no model or shape, it is a square of 1 m.
    pub billboard: Option<Billboard>,
    /// The names of the model's nodes that are not drawn, nor what is under them.
    pub hide: Vec<String>,
    /// What it gives off.
    pub particles: Option<Arc<Particles>>,
}

impl Default for LookDef {
    fn default() -> Self {
        Self {
            color: None,
            texture: None,
            wrap: Wrap::Mesh,
            tiling: [1.0; 2],
            flipbook: None,
            cast_shadows: true,
            unlit: false,
            impostor: None,
            normal_map: None,
            emissive: None,
            emissive_map: None,
            billboard: None,
            hide: Vec::new(),
            particles: None,
        }
    }
}

setters!(LookDef {
    color: [some [f32; 4]], texture: [some TextureId], wrap: [Wrap], tiling: [[f32; 2]],
    flipbook: [some Flipbook], cast_shadows: [bool], unlit: [bool], impostor: [some f32],
    normal_map: [some TextureId], emissive: [some [f32; 3]], emissive_map: [some TextureId],
    billboard: [some Billboard], hide: [Vec<String>], particles: [some Arc<Particles>],
});

/// How an object turns to whoever looks. Only its picture does: its shape collides as it is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Billboard {
    /// Square to the view, as a flash or a marker is.
    Facing,
    /// Only about the world's Y axis, as a tree or a figure does.
    Upright,
}

/// How a texture is laid on an object, in the object's own space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Wrap {
    /// By the mesh's own coordinates.
    #[default]
    Mesh,
    /// Projected along the object's thinnest axis.
    Flat,
    /// Around its Y axis.
    Cylinder,
    /// Around its centre.
    Sphere,
}

/// A texture that is a grid of frames, played row by row from the object's spawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flipbook {
    /// Frames across.
    pub columns: u32,
    /// Frames down.
    pub rows: u32,
    /// Frames a second.
    pub fps: f32,
    /// What follows the last frame.
    #[serde(default)]
    pub repeat: FlipbookRepeat,
}

setters!(Flipbook { repeat: [FlipbookRepeat] });

/// What follows a flip-book's last frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FlipbookRepeat {
    /// The first.
    #[default]
    Loop,
    /// The last, for ever.
    Once,
    /// Nothing: the object is no longer drawn.
    Vanish,
}

impl Flipbook {
    /// A grid of frames, played in a loop.
    pub const fn new(columns: u32, rows: u32, fps: f32) -> Self {
        Self { columns, rows, fps, repeat: FlipbookRepeat::Loop }
    }

    /// The frame that shows `seconds` after its start, from 0; `None` once it has vanished.
    pub fn frame(&self, seconds: f64) -> Option<u32> {
        /// Frames by which one may come early, so that rounding never makes one late that is due on a tick.
        const SLACK: f64 = 1e-3;
        let count = self.columns.saturating_mul(self.rows).max(1);
        let played = (seconds * f64::from(self.fps) + SLACK) as u64;
        match self.repeat {
            FlipbookRepeat::Loop => Some((played % u64::from(count)) as u32),
            _ if played < count.into() => Some(played as u32),
            FlipbookRepeat::Once => Some(count - 1),
            FlipbookRepeat::Vanish => None,
        }
    }
}

/// A lens, and whom it follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Camera {
    /// The vertical field of view, in radians. Default 60°.
    pub fov: f32,
    /// Nothing nearer is drawn. Default 0.1 m.
    pub near: f32,
    /// Nothing farther is drawn. Default 1,000 m.
    pub far: f32,
    /// The name of the object to follow in the third person.
    pub follow: Option<String>,
    /// Metres behind its head. Default 4.
    pub distance: f32,
    /// Radians above its head. Default 20°.
    pub angle: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            fov: 60_f32.to_radians(),
            near: 0.1,
            far: 1000.0,
            follow: None,
            distance: 4.0,
            angle: 20_f32.to_radians(),
        }
    }
}

setters!(Camera { fov: [f32], near: [f32], far: [f32], follow: [text], distance: [f32], angle: [f32] });

/// A light, which shines along its object's forward.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Light {
    /// How it spreads.
    pub kind: LightKind,
    /// Linear RGB. Default white.
    pub color: [f32; 3],
    /// At 1, the default, a white surface that faces it from nearby shows about white.
    pub intensity: f32,
    /// Metres at which a point or spot light has faded to nothing. Default 30.
    pub range: f32,
    /// The full angle of a spot light's cone, in radians. Default 60°.
    pub cone: f32,
    /// Whether a directional light casts shadows. Default true.
    pub shadows: bool,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            kind: LightKind::Directional,
            color: [1.0; 3],
            intensity: 1.0,
            range: 30.0,
            cone: 60_f32.to_radians(),
            shadows: true,
        }
    }
}

setters!(Light {
    kind: [LightKind],
    color: [[f32; 3]],
    intensity: [f32],
    range: [f32],
    cone: [f32],
    shadows: [bool]
});

/// How a [`Light`] spreads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LightKind {
    /// From far away, like the sun.
    #[default]
    Directional,
    /// From a point, every way.
    Point,
    /// From a point, in a cone.
    Spot,
    /// From everywhere.
    Ambient,
}

/// The gradient behind everything, in linear RGB.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sky {
    /// Straight up.
    pub zenith: [f32; 3],
    /// Level.
    pub horizon: [f32; 3],
    /// Straight down.
    pub ground: [f32; 3],
}

impl Default for Sky {
    fn default() -> Self {
        Self { zenith: [0.13, 0.29, 0.62], horizon: [0.62, 0.72, 0.83], ground: [0.2, 0.2, 0.22] }
    }
}

setters!(Sky { zenith: [[f32; 3]], horizon: [[f32; 3]], ground: [[f32; 3]] });
