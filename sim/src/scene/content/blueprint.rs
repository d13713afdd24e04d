//! An authored object once it is checked: all that is needed to make one, any number of times.
//!
//! A blueprint names no system. Each that has a share in the object leaves a [`Part`] while baking, which adds that
//! system's components to every object that is made from it, and which the system can find again by its type.

use std::any::Any;

use hecs::{Entity, EntityBuilder};

use crate::geometry::Geometry;
use crate::math::Quat;
use crate::scene::check::Invalid;
use crate::scene::components::Origin;
use crate::scene::view::AppearanceId;
use crate::scene::{ModelDef, ObjectDef, Place, SceneDef, SceneError};
use crate::{Bounds, Collider, Kind, Look, Object, ObjectId, Parent, Rng, Shape, Transform, Velocity};

impl Origin {
    /// The blueprint of an object that has nothing.
    pub const BLANK: Self = Self(0);
}

/// Where a blueprint's definition is.
pub(crate) enum Source {
    /// In the scene's list of objects.
    Object(usize),
    /// A prefab or a child: a copy, without its children.
    Copied { def: Box<ObjectDef>, place: Place, key: String },
}

impl Source {
    #[inline]
    pub fn def<'a>(&'a self, scene: &'a SceneDef) -> &'a ObjectDef {
        match self {
            Self::Object(index) => &scene.objects[*index],
            Self::Copied { def, .. } => def,
        }
    }

    pub fn locate(&self, scene: &SceneDef, invalid: Invalid) -> SceneError {
        match self {
            &Self::Object(index) => {
                invalid.at(Place::Object { index, name: scene.objects[index].name.clone() })
            }
            Self::Copied { place, key, .. } => invalid.under(key).at(place.clone()),
        }
    }
}

/// What one system prepared for a blueprint while baking.
pub(crate) trait Part: Any + Send + Sync {
    /// Adds the system's components to a new object, and sets its velocity if it moves.
    fn build(&self, assembly: &mut Assembly<'_>);

    /// For a part that comes by the thousand: spawns a free object that has no other part and no collider, just as
    /// [`build`](Self::build) would have it, but without a builder, which costs far more than a tuple. `turn` turns
    /// its velocity.
    fn spawn_alone(&self, _ecs: &mut hecs::World, _common: Common, _turn: Quat) -> Option<Entity> {
        None
    }
}

/// The components that every object has.
pub(crate) type Common = (ObjectId, Origin, Object, Transform, Look);

pub(crate) struct Blueprint {
    pub source: Source,
    /// The full name of a scene's object; `None` in prefabs.
    pub name: Option<String>,
    pub object: Object,
    /// What places it. It is attached to that unless it is `free`.
    pub parent: Option<Origin>,
    pub joint: Option<u32>,
    /// A character, body or projectile: its parent only places its start.
    pub free: bool,
    pub children: Vec<Origin>,
    /// Where it starts, leaving bones aside: in the world, or in the space that its prefab is spawned at.
    pub start: Transform,
    /// `None` in prefabs.
    pub id: Option<ObjectId>,
    pub collider: Option<Collider>,
    /// In the order in which they are built.
    pub parts: Vec<Box<dyn Part>>,
    /// Whether its model is turned half a circle, as a character's is: models face +Z, and objects −Z.
    reversed: bool,
    /// `None` if there is nothing to draw.
    pub appearance: Option<AppearanceId>,
    pub tint: [f32; 4],
}

/// What a system sees while it bakes its part of an object, whose common keys are already checked.
pub(crate) struct Baking<'a> {
    pub scene: &'a SceneDef,
    pub geometry: &'a Geometry,
    pub def: &'a ObjectDef,
    /// [`Blueprint::start`].
    pub start: Transform,
}

impl Baking<'_> {
    pub fn model(&self) -> Option<&ModelDef> {
        self.def.model.map(|model| &self.scene.models[model.index()])
    }

    /// The volumes around any checked definition's shape, or else its model, before its own transform.
    pub fn bounds_of(&self, def: &ObjectDef) -> Option<Bounds> {
        let of_shape = |shape: Shape| self.geometry.bounds(shape);
        def.shape.map(of_shape).or_else(|| def.model.map(|model| self.scene.models[model.index()].bounds))
    }
}

/// An object that is being made. A system adds its components to `builder`, and may change the rest.
pub(crate) struct Assembly<'a> {
    pub builder: &'a mut EntityBuilder,
    pub rng: &'a mut Rng,
    pub object: Object,
    /// In world space.
    pub transform: Transform,
    /// As authored: a spawn turns it afterwards.
    pub velocity: Option<Velocity>,
    pub collider: Option<Collider>,
    pub parent: Option<Parent>,
}

impl Blueprint {
    /// What one system baked for it.
    #[inline]
    pub fn part<T: Part>(&self) -> Option<&T> {
        self.parts.iter().find_map(|part| (&**part as &dyn Any).downcast_ref())
    }

    /// Where its model, and so each of its joints, is in the object's space.
    pub fn model_offset(&self) -> Transform {
        const HALF_TURN: Quat = Quat::from_xyzw(0.0, 1.0, 0.0, 0.0);
        if self.reversed { Transform::IDENTITY.rotation(HALF_TURN) } else { Transform::IDENTITY }
    }

    /// A blueprint with only what can be copied from its definition.
    pub(crate) fn sketch(source: Source, scene: &SceneDef, name: Option<String>, kind: Kind) -> Self {
        let def = source.def(scene);
        let object = Object {
            kind,
            visible: def.visible,
            enabled: def.enabled,
            ghost: def.ghost,
            ignore_collisions: def.ignore_collisions,
            grounded: false,
            suspended: false,
            collisions: Default::default(),
        };
        Self {
            name,
            object,
            parent: None,
            joint: None,
            free: def.motion.is_free(),
            children: Vec::new(),
            start: def.transform,
            id: None,
            collider: None,
            parts: Vec::new(),
            reversed: matches!(def.motion, crate::scene::Motion::Character(_)),
            appearance: None,
            tint: [1.0; 4],
            source,
        }
    }
}
