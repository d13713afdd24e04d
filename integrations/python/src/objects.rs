//! Objects, kinds and layers, by the names that Python code gives them.

use pyo3::prelude::*;
use serde::Deserialize;
use tickwork::math::{Vec3, pitch_of, yaw_of};
use tickwork::scene::ObjectDef;
use tickwork::{Character, Content, Kind, Layers, Object, ObjectId, PlayerId, Vehicle, World};

use crate::errors::{bad_input, unknown};
use crate::poses::Poses;

/// The id of a name, or of `#id`. The object may be gone.
pub fn id_of(content: &Content, label: &str) -> PyResult<ObjectId> {
    let numbered = || label.strip_prefix('#')?.parse().ok().map(ObjectId::from_bits);
    let id = content.id(label).or_else(numbered);
    id.ok_or_else(|| unknown("object", label, content.names().map(|it| it.0)))
}

/// [`id_of`], which also knows the names that the game has given.
pub fn id_in(world: &World, label: &str) -> PyResult<ObjectId> {
    let given = match world.content().id(label) {
        Some(id) if world.exists(id) => return Ok(id),
        _ => world.names().find(|it| it.0 == label),
    };
    given.map_or_else(|| id_of(world.content(), label), |it| Ok(it.1))
}

pub fn kind_of(content: &Content, name: &str) -> PyResult<Kind> {
    if content.kind_name(Kind::new(name)) == Some(name) {
        return Ok(Kind::new(name));
    }
    let scene = content.scene();
    let given = scene.objects.iter().filter_map(|def: &ObjectDef| def.kind.as_deref());
    let known: std::collections::BTreeSet<_> =
        scene.prefabs.keys().map(String::as_str).chain(given).collect();
    Err(unknown("kind", name, known))
}

#[derive(Deserialize, FromPyObject)]
#[serde(untagged)]
pub enum Layer {
    Number(i64),
    Name(String),
}

pub fn layers_of(content: &Content, given: Option<&[Layer]>) -> PyResult<Layers> {
    let Some(given) = given else { return Ok(Layers::ALL) };
    let settings = content.settings();
    let one = |layer: &Layer| match layer {
        Layer::Number(number @ 0..32) => Ok(Layers::only(*number as u32)),
        Layer::Number(number) => {
            Err(bad_input(format_args!("layers are numbered from 0 to 31, and {number} is none of them")))
        }
        Layer::Name(name) => settings
            .layer(name)
            .map_err(|_| unknown("layer", name, settings.layers.iter().map(String::as_str))),
    };
    given.iter().try_fold(Layers::NONE, |layers, layer| Ok(layers | one(layer)?))
}

/// Each object that a player controls: the characters in id order, and then the vehicles.
pub fn controlled(world: &World) -> impl Iterator<Item = (PlayerId, ObjectId)> {
    let characters = world.objects_with::<Character>();
    let characters = characters.filter_map(|id| Some((world.with(id, Character::player).ok()??, id)));
    let vehicles = world.objects_with::<Vehicle>();
    characters.chain(vehicles.filter_map(|id| Some((world.with(id, |it: &Vehicle| it.player).ok()??, id))))
}

/// What can be read of any object, whatever its components.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    Position,
    Rotation,
    Velocity,
    Spin,
    Forward,
    Up,
    Yaw,
    Pitch,
    Grounded,
    Visible,
    Exists,
    Offset,
    Distance,
    LocalVelocity,
}

impl Property {
    pub const ALL: [(&str, Self, usize); 14] = [
        ("position", Self::Position, 3),
        ("rotation", Self::Rotation, 4),
        ("velocity", Self::Velocity, 3),
        ("spin", Self::Spin, 3),
        ("forward", Self::Forward, 3),
        ("up", Self::Up, 3),
        ("yaw", Self::Yaw, 1),
        ("pitch", Self::Pitch, 1),
        ("grounded", Self::Grounded, 1),
        ("visible", Self::Visible, 1),
        ("exists", Self::Exists, 1),
        ("offset", Self::Offset, 3),
        ("distance", Self::Distance, 1),
        ("local_velocity", Self::LocalVelocity, 3),
    ];

    /// It, and how many numbers it has.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        Self::ALL.iter().find(|it| it.0 == name).map(|it| (it.1, it.2))
    }

    /// Whether it is measured from an observer.
    pub fn is_relative(self) -> bool {
        matches!(self, Self::Offset | Self::Distance | Self::LocalVelocity)
    }

    /// `None` if the object, or an observer that it needs, is not there.
    #[inline]
    pub fn read(
        self,
        poses: &Poses<'_>,
        id: ObjectId,
        observer: Option<&tickwork::Transform>,
    ) -> Option<[f32; 4]> {
        let (world, transform, velocity) = (poses.world, || poses.transform(id), || poses.velocity(id));
        let vector = |vector: Vec3| vector.extend(0.0).to_array();
        let number = |number: f32| [number, 0.0, 0.0, 0.0];
        let flag = |read: fn(&Object) -> bool| world.with(id, read).ok().map(|it| number(f32::from(it)));
        Some(match self {
            Self::Position => vector(transform()?.position),
            Self::Rotation => transform()?.rotation.to_array(),
            Self::Velocity => vector(velocity()?.linear),
            Self::Spin => vector(velocity()?.spin.map(f32::to_degrees)),
            Self::Forward => vector(transform()?.forward()),
            Self::Up => vector(transform()?.up()),
            Self::Yaw => number(yaw_of(transform()?.forward()).to_degrees()),
            Self::Pitch if world.has::<Character>(id) => {
                number(world.with(id, Character::pitch).ok()?.to_degrees())
            }
            Self::Pitch => number(pitch_of(transform()?.forward()).to_degrees()),
            Self::Grounded => flag(Object::is_grounded)?,
            Self::Visible => flag(is_shown)?,
            Self::Exists => number(f32::from(world.exists(id))),
            Self::Offset => {
                vector(observer?.rotation.conjugate() * (transform()?.position - observer?.position))
            }
            Self::Distance => number(transform()?.position.distance(observer?.position)),
            Self::LocalVelocity => vector(observer?.rotation.conjugate() * velocity()?.linear),
        })
    }
}

fn is_shown(object: &Object) -> bool {
    object.visible && object.is_active()
}
