//! An authored object once it is checked: all that is needed to make one, any number of times.

use hecs::EntityBuilder;

use crate::scene::check::Invalid;
use crate::scene::components::Origin;
use crate::scene::{ModelDef, ObjectDef, Place, SceneDef, SceneError};
use crate::snapshot::AppearanceId;
use crate::systems::{animation, body, character, kinematic, mover, projectile, spawner};
use crate::{Bounds, Collider, Content, Kind, Object, ObjectId, Parent, Rng, Shape, Transform, Velocity};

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

/// What each way of moving prepared while baking.
pub(crate) enum Motion {
    Static,
    Mover(mover::Baked),
    Kinematic(Box<kinematic::Baked>),
    Character(Box<character::Baked>),
    Body(Box<body::Baked>),
    Projectile(projectile::Baked),
}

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
    pub motion: Motion,
    pub spawner: Option<Box<spawner::Baked>>,
    pub animation: Option<Box<animation::Baked>>,
    /// `None` if there is nothing to draw.
    pub appearance: Option<AppearanceId>,
    pub tint: [f32; 4],
}

/// What a system sees while it bakes its part of an object, whose common keys are already checked.
pub(crate) struct Baking<'a> {
    pub scene: &'a SceneDef,
    pub mesh_bounds: &'a [Bounds],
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
        let of_shape = |shape: Shape| super::shape_bounds(self.mesh_bounds, shape);
        def.shape.map(of_shape).or_else(|| def.model.map(|model| self.scene.models[model.index()].bounds))
    }
}

/// An object that is being made. A system adds its components to `builder`, and may change the rest.
pub(crate) struct Assembly<'a> {
    pub builder: &'a mut EntityBuilder,
    pub content: &'a Content,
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
    /// Has each system add its part.
    pub fn build(&self, assembly: &mut Assembly<'_>) {
        match &self.motion {
            Motion::Static => {}
            Motion::Mover(baked) => mover::build(baked, assembly),
            Motion::Kinematic(baked) => kinematic::build(baked, assembly),
            Motion::Character(baked) => character::build(baked, assembly),
            Motion::Body(baked) => body::build(baked, assembly),
            Motion::Projectile(baked) => projectile::build(baked, assembly),
        }
        if let Some(baked) = &self.spawner {
            spawner::build(baked, assembly);
        }
        if let Some(baked) = &self.animation {
            animation::build(baked, assembly);
        }
        crate::systems::camera::build(self.source.def(assembly.content.scene()), assembly);
    }

    /// A blueprint with only what can be copied from its definition.
    pub(crate) fn sketch(source: Source, scene: &SceneDef, name: Option<String>, kind: Kind) -> Self {
        use crate::scene::Motion::{Body, Character, Projectile};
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
            free: matches!(def.motion, Character(_) | Body(_) | Projectile(_)),
            children: Vec::new(),
            start: def.transform,
            id: None,
            collider: None,
            motion: Motion::Static,
            spawner: None,
            animation: None,
            appearance: None,
            tint: [1.0; 4],
            source,
        }
    }
}
