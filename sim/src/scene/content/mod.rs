//! What never changes during a run.

pub(crate) mod blueprint;
pub(crate) mod derived;
pub(crate) mod scenery;

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use self::blueprint::Blueprint;
use self::scenery::Statics;
use crate::base::type_map::TypeMap;
use crate::geometry::Geometry;
use crate::scene::check::{Invalid, unknown};
use crate::scene::components::Origin;
use crate::scene::view::Appearance;
use crate::scene::{ModelDef, ObjectDef, SceneDef, SceneError, Settings, SoundId};
use crate::value::{Names, Value, ValueError};
use crate::{Aabb, Bounds, Kind, Layers, ObjectId, Shape};

/// A checked and prepared scene: collision meshes, clips, prefabs and static objects.
///
/// Any number of sims share it by `Arc`, and no saved state copies it.
pub struct Content {
    pub(crate) scene: SceneDef,
    /// [`Origin::BLANK`], the prefabs, then the scene's objects; each is followed by its children.
    pub(crate) blueprints: Vec<Blueprint>,
    pub(crate) prefabs: BTreeMap<Kind, Origin>,
    pub(crate) names: BTreeMap<String, ObjectId>,
    pub(crate) kinds: BTreeMap<Kind, String>,
    /// The objects that start in the state, by slot.
    pub(crate) starters: Vec<Origin>,
    pub(crate) statics: Statics,
    pub(crate) geometry: Geometry,
    /// The scene's objects that have a lens, in the order of the scene.
    pub(crate) cameras: Vec<(ObjectId, Origin)>,
    /// For each blueprint that has joints, the other end of each; `None` is the world.
    pub(crate) joints: BTreeMap<Origin, Vec<Option<Origin>>>,
    /// For each blueprint that ignores others, those.
    pub(crate) ignores: BTreeMap<Origin, Vec<Origin>>,
    pub(crate) appearances: Vec<Appearance>,
    pub(crate) bounds: Aabb,
    pub(crate) hash: u64,
    pub(crate) look_hash: u64,
    /// The scene comes from a recording, which may be older than the game's types.
    pub(crate) stored: bool,
    /// What systems have baked for the whole scene, each by its type.
    pub(crate) systems: TypeMap,
    pub(crate) derived: derived::Store,
}

impl Content {
    pub(crate) fn is_stored(&self) -> bool {
        self.stored
    }

    /// The scene that it was baked from.
    pub fn scene(&self) -> &SceneDef {
        &self.scene
    }

    /// The world's settings.
    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.scene.settings
    }

    /// Names all that can affect a run: every object, and every key that is not at its default. What is only seen or
    /// heard is left out: colours, textures, sounds, and the settings of lights and lenses.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// Names the whole scene, with what is only seen or heard.
    pub fn look_hash(&self) -> u64 {
        self.look_hash
    }

    /// What leaves this box is disabled.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Everything that instances can look like.
    pub fn appearances(&self) -> &[Appearance] {
        &self.appearances
    }

    /// The id that the scene's object of this name has, or had.
    pub fn id(&self, name: &str) -> Option<ObjectId> {
        self.names.get(name).copied()
    }

    /// The name that the scene gives an object, also after it is despawned.
    pub fn name(&self, id: ObjectId) -> Option<&str> {
        self.blueprint(self.authored(id)?).name.as_deref()
    }

    /// An object's name, or else `#id`.
    pub fn label(&self, id: ObjectId) -> String {
        self.name(id).map_or_else(|| id.to_string(), str::to_owned)
    }

    /// The scene's named objects, in the order of their names.
    pub fn names(&self) -> impl ExactSizeIterator<Item = (&str, ObjectId)> {
        self.names.iter().map(|(name, &id)| (name.as_str(), id))
    }

    /// The name of a kind or a prefab that the scene uses.
    pub fn kind_name(&self, kind: Kind) -> Option<&str> {
        self.kinds.get(&kind).map(String::as_str)
    }

    /// The sound of this name.
    pub fn sound(&self, name: &str) -> Option<SoundId> {
        self.scene.sounds.iter().position(|sound| sound.name == name).map(|at| SoundId(at as u32))
    }

    /// The blueprint of the scene's object that has, or had, this id.
    pub(crate) fn authored(&self, id: ObjectId) -> Option<Origin> {
        match (id.generation(), id.is_scenery()) {
            (0, true) => self.statics.objects.get(id.index()).map(|it| it.origin),
            (0, false) => self.starters.get(id.index()).copied(),
            _ => None,
        }
    }

    pub(crate) fn resolve(&self, name: &str) -> Result<ObjectId, String> {
        self.id(name).ok_or_else(|| unknown("object", name, self.names.keys().map(String::as_str)))
    }

    /// Reads one of the game's types from what a person wrote, with this scene's names for objects.
    pub(crate) fn read<T: DeserializeOwned>(&self, value: &Value) -> Result<T, ValueError> {
        let (object, layers) =
            (|name: &str| self.resolve(name), |set: &Value| self.settings().read_layers(set));
        let names = Names { object: &object, layers: Some((std::any::type_name::<Layers>(), &layers)) };
        value.read_written(names, self.stored)
    }

    /// Whether any blueprint refers to another, by a joint or by ignoring it.
    #[inline]
    pub(crate) fn has_relations(&self) -> bool {
        !(self.joints.is_empty() && self.ignores.is_empty())
    }

    /// The object of a blueprint: among those just `made`, which are in order, or else the scene's.
    pub(crate) fn made_from(&self, origin: Origin, made: &[(Origin, ObjectId)]) -> Option<ObjectId> {
        made.binary_search_by_key(&origin, |it| it.0).ok().map(|at| made[at].1).or(self.blueprint(origin).id)
    }

    pub(crate) fn prefab(&self, name: Kind) -> Option<Origin> {
        self.prefabs.get(&name).copied()
    }

    pub(crate) fn prefabs(&self) -> impl Iterator<Item = Origin> {
        self.prefabs.values().copied()
    }

    pub(crate) fn origins(&self) -> impl ExactSizeIterator<Item = Origin> + use<> {
        (0..self.blueprints.len() as u32).map(Origin)
    }

    #[inline]
    pub(crate) fn blueprint(&self, origin: Origin) -> &Blueprint {
        &self.blueprints[origin.0 as usize]
    }

    /// What was authored for a blueprint. Its children are blueprints of their own: ignore them here.
    #[inline]
    pub(crate) fn def(&self, origin: Origin) -> &ObjectDef {
        self.blueprint(origin).source.def(&self.scene)
    }

    pub(crate) fn model(&self, origin: Origin) -> Option<&ModelDef> {
        self.def(origin).model.map(|model| &self.scene.models[model.index()])
    }

    /// The volumes around a shape, in its own space.
    pub(crate) fn shape_bounds(&self, shape: Shape) -> Bounds {
        self.geometry.bounds(shape)
    }

    pub(crate) fn locate(&self, origin: Origin, invalid: Invalid) -> SceneError {
        self.blueprint(origin).source.locate(&self.scene, invalid)
    }
}

impl std::fmt::Debug for Content {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Content({:016x})", self.hash)
    }
}
