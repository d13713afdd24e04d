//! What is only seen. None of it reaches the content's hash or the state's checksum.

use serde::{Deserialize, Serialize};

use super::TextureId;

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
        }
    }
}

setters!(LookDef {
    color: [some [f32; 4]], texture: [some TextureId], wrap: [Wrap], tiling: [[f32; 2]],
    flipbook: [some Flipbook], cast_shadows: [bool], unlit: [bool], impostor: [some f32],
});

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

/// A texture that is a grid of frames, played row by row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flipbook {
    /// Frames across.
    pub columns: u32,
    /// Frames down.
    pub rows: u32,
    /// Frames a second.
    pub fps: f32,
}

impl Flipbook {
    /// A grid of frames, played in a loop.
    pub const fn new(columns: u32, rows: u32, fps: f32) -> Self {
        Self { columns, rows, fps }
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
