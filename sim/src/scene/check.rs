//! Range checks for numbers on their way into the content or the state. NaN fails every one.

use std::ops::RangeInclusive;

use crate::math::{Quat, Vec3};
use crate::scene::{Place, SceneDef, SceneError, SoundId};
use crate::value::{Value, ValueError, hash, nearest};
use crate::{Collider, Content, Shape, Transform, Velocity, limits};

/// The least size of a shape, in metres, and the least scale. Smaller: squares of lengths lose all precision.
pub(crate) const SMALLEST: f32 = 1e-4;
/// The brightest colour or light. Brighter: sums of lights overflow a half-float target.
pub(crate) const BRIGHTEST: f32 = 10_000.0;

/// A bad field of a definition or a component, before it is known whose it is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Invalid {
    /// The path to it, with dots.
    pub key: String,
    pub message: String,
}

pub(crate) type Checked<T = ()> = Result<T, Invalid>;

impl Invalid {
    pub fn new(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: key.into(), message: message.into() }
    }

    /// The same fault, as seen from the table that holds its owner under `key`.
    pub fn under(mut self, key: &str) -> Self {
        if !key.is_empty() {
            self.key = if self.key.is_empty() { key.to_owned() } else { format!("{key}.{}", self.key) };
        }
        self
    }

    /// As the error of a scene.
    pub fn at(self, place: Place) -> SceneError {
        SceneError { place, key: self.key, message: self.message }
    }
}

impl From<ValueError> for Invalid {
    fn from(error: ValueError) -> Self {
        Self::new(error.path, error.message)
    }
}

/// "there is no `what` called ...", with the nearest known name.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(name, known) {
        Some(near) => format!("there is no {what} called {name:?}; did you mean {near:?}?"),
        None => format!("there is no {what} called {name:?}"),
    }
}

/// An object's. `#` starts the label of one that has none.
pub(crate) fn name(key: &str, name: &str) -> Checked {
    if name.is_empty() || name.starts_with('#') {
        return Err(Invalid::new(key, "a name cannot be empty or start with #"));
    }
    Ok(())
}

/// No NaN or infinity anywhere inside.
pub(crate) fn finite<T: serde::Serialize>(value: &T) -> Checked {
    if hash(0, value).finite {
        return Ok(());
    }
    Err(Invalid::new(Value::of(value)?.non_finite().unwrap_or_default(), "is NaN or infinite"))
}

pub(crate) fn within(key: &str, value: f32, range: RangeInclusive<f32>) -> Checked {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Invalid::new(key, format!("must be from {} to {}, but is {value}", range.start(), range.end())))
}

/// A length of a shape.
pub(crate) fn size(key: &str, value: f32) -> Checked {
    within(key, value, SMALLEST..=2.0 * limits::COORDINATE)
}

fn each_axis(key: &str, vector: Vec3, check: impl Fn(&str, f32) -> Checked) -> Checked {
    let mut axes = ["x", "y", "z"].into_iter().zip(vector.to_array());
    axes.try_for_each(|(axis, value)| check(axis, value)).map_err(|invalid| invalid.under(key))
}

pub(crate) fn position(key: &str, position: Vec3) -> Checked {
    each_axis(key, position, |axis, value| {
        if value.abs() <= limits::COORDINATE {
            return Ok(());
        }
        Err(Invalid::new(axis, format!("is {value}, and the limit on coordinates is 10 km")))
    })
}

/// A velocity, a spin or an acceleration.
pub(crate) fn rate(key: &str, rate: Vec3) -> Checked {
    each_axis(key, rate, |axis, value| within(axis, value, -limits::SPEED..=limits::SPEED))
}

pub(crate) fn rotation(key: &str, rotation: Quat) -> Checked {
    if (rotation.length_squared() - 1.0).abs() < 1e-3 {
        return Ok(());
    }
    Err(Invalid::new(key, format!("must be a unit quaternion, but is {rotation}")))
}

pub(crate) fn scale(key: &str, scale: Vec3) -> Checked {
    each_axis(key, scale, |axis, value| {
        if (SMALLEST..=limits::COORDINATE).contains(&value.abs()) {
            return Ok(());
        }
        Err(Invalid::new(axis, format!("must be from 0.0001 to 10000 (negative to mirror), but is {value}")))
    })
}

pub(crate) fn transform(transform: &Transform) -> Checked {
    position("position", transform.position)?;
    rotation("rotation", transform.rotation)?;
    scale("scale", transform.scale)
}

pub(crate) fn velocity(velocity: &Velocity) -> Checked {
    rate("linear", velocity.linear)?;
    rate("spin", velocity.spin)
}

/// The sizes of a primitive. Whether a mesh exists is for the caller to check.
pub(crate) fn shape(shape: Shape) -> Checked {
    match shape {
        Shape::Box { size: sizes } => each_axis("box", sizes, size),
        Shape::Sphere { radius } => size("sphere", radius),
        Shape::Ellipsoid { radii } => each_axis("ellipsoid", radii, size),
        Shape::Cylinder { radius, height } => {
            size("cylinder.radius", radius).and(size("cylinder.height", height))
        }
        Shape::Capsule { radius, height } => {
            size("capsule.radius", radius).and(size("capsule.height", height))?;
            if height >= 2.0 * radius {
                return Ok(());
            }
            let message = format!("is the full height, so it must be at least twice the radius of {radius}");
            Err(Invalid::new("capsule.height", message))
        }
        Shape::Mesh(_) | Shape::Hull(_) | Shape::Compound(_) => Ok(()),
    }
}

pub(crate) fn collider(collider: &Collider) -> Checked {
    shape(collider.shape).map_err(|invalid| invalid.under("shape"))?;
    within("surface.friction", collider.surface.friction, 0.0..=100.0)?;
    within("surface.restitution", collider.surface.restitution, 0.0..=1.0)
}

pub(crate) fn color(key: &str, channels: &[f32]) -> Checked {
    channels.iter().try_for_each(|&channel| within(key, channel, 0.0..=BRIGHTEST))
}

/// [`collider`], and that its mesh or hull was baked.
pub(crate) fn collider_in(it: &Collider, content: &Content) -> Checked {
    collider(it)?;
    if content.geometry.has(it.shape) {
        return Ok(());
    }
    Err(Invalid::new("shape", "names a mesh, a hull or a compound that no object or prefab of the scene has"))
}

pub(crate) fn sound(scene: &SceneDef, key: &str, sound: Option<SoundId>) -> Checked {
    match sound {
        Some(sound) if sound.index() >= scene.sounds.len() => {
            Err(Invalid::new(key, "refers to a sound that the scene does not have"))
        }
        _ => Ok(()),
    }
}
