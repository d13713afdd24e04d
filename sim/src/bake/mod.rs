//! From a scene to its [`Content`].
//!
//! The scene is checked, and its prefabs, objects and children are flattened into blueprints. Each system then checks
//! its own table of a blueprint, and leaves a [`Part`] there. What can neither move nor be animated stays in the content,
//! under trees that are built here; the rest will start in the state. Ids follow the order of the scene, with
//! decorations last, so that adding one changes no other id and no hash of the rules.

mod appearances;
mod digest;
mod flatten;
mod hulls;
mod motion;
mod relations;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::flatten::Flattened;
use crate::Content;
use crate::geometry::Geometry;
use crate::math::{Vec3, max};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Baking, Blueprint};
use crate::scene::content::scenery::Statics;
use crate::scene::{CompoundId, MeshId, Motion, Place, SceneDef, SceneError};
use crate::systems::{animation, camera, effects, navigation, ragdoll, spawner, vehicle};
use crate::{Aabb, Kind, ObjectId, Shape, limits};

/// How far under the lowest static shape the default bounds end, in metres.
const FLOOR_MARGIN: f32 = 100.0;

impl Content {
    /// Checks a scene and prepares it. The result is the same on every platform.
    pub fn bake(scene: SceneDef) -> Result<Arc<Self>, SceneError> {
        bake(scene, false).map(Arc::new)
    }

    /// [`bake`](Self::bake), for a scene that an earlier build stored. Its tuning and components, and commands that
    /// are sent to it, are read as a stored state is: a field that the game has gained since takes its default.
    #[doc(hidden)]
    pub fn bake_stored(scene: SceneDef) -> Result<Arc<Self>, SceneError> {
        bake(scene, true).map(Arc::new)
    }
}

fn bake(scene: SceneDef, stored: bool) -> Result<Content, SceneError> {
    validate::scene(&scene)?;
    let mut flattened = Flattened::flatten(&scene)?;
    for blueprint in &flattened.blueprints {
        let source = &blueprint.source;
        validate::object(&scene, source.def(&scene)).map_err(|invalid| source.locate(&scene, invalid))?;
    }
    flattened.link(&scene)?;
    let geometry = geometry(&scene, &flattened.blueprints)?;
    let joints = relations::joints(&scene, &flattened.blueprints)?;
    let ignores = relations::ignores(&scene, &flattened.blueprints)?;
    let mut plans = ragdoll::Plans::default();
    for blueprint in &mut flattened.blueprints {
        parts(&scene, &geometry, blueprint, &mut plans)
            .map_err(|invalid| blueprint.source.locate(&scene, invalid))?;
    }
    let appearances = appearances::assign(&scene, &flattened.prefabs, &mut flattened.blueprints);
    let partition = Partition::of(&scene, &mut flattened);
    debug_assert_eq!(
        partition.starters.len() + partition.scenery.len(),
        flattened.blueprints.len() - flattened.first_object,
        "each object is in the state or in the content"
    );
    let Flattened { blueprints, prefabs, kinds, .. } = flattened;
    let names: BTreeMap<_, _> = blueprints.iter().filter_map(|it| it.name.clone().zip(it.id)).collect();
    let has_lens = |it: &Blueprint| it.source.def(&scene).camera.is_some();
    let cameras = (0..)
        .zip(&blueprints)
        .filter(|(_, it)| has_lens(it))
        .filter_map(|(at, it)| Some((it.id?, Origin(at))));
    let mut content = Content {
        cameras: cameras.collect(),
        statics: Statics::new(&scene, &blueprints, &partition.scenery, &geometry),
        bounds: world_bounds(&scene, &blueprints, &geometry),
        starters: partition.starters,
        hash: 0,
        look_hash: 0,
        stored,
        systems: Default::default(),
        derived: Default::default(),
        scene,
        blueprints,
        prefabs,
        names,
        kinds,
        geometry,
        joints,
        ignores,
        appearances,
    };
    for origin in content.origins() {
        let Some(lens) = &content.def(origin).camera else { continue };
        camera::check(&content, lens).map_err(|invalid| content.locate(origin, invalid.under("camera")))?;
    }
    vehicle::bake_looks(&mut content);
    crate::systems::sound::bake(&mut content)?;
    effects::bake(&mut content);
    navigation::bake(&mut content)?;
    (content.hash, content.look_hash) = digest::hashes(&mut content);
    Ok(content)
}

/// Builds the meshes' trees, the hulls and the compounds. A bad one is blamed on the first object that uses it.
fn geometry(scene: &SceneDef, blueprints: &[Blueprint]) -> Result<Geometry, SceneError> {
    let blame = |table: String, invalid: Invalid, key_in: &dyn Fn(Shape) -> Option<String>| match blueprints
        .iter()
        .find_map(|it| Some((it, key_in(it.source.def(scene).shape?)?)))
    {
        Some((blueprint, key)) => blueprint.source.locate(scene, invalid.under(&key)),
        None => invalid.under(&table).at(Place::Scene),
    };
    for (at, compound) in (0..).zip(&scene.compounds) {
        let key_in = |shape| (shape == Shape::Compound(CompoundId(at))).then(|| "shape".to_owned());
        validate::compound(scene, compound)
            .map_err(|invalid| blame(format!("compounds.{at}"), invalid, &key_in))?;
    }
    let blame_mesh = |mesh: MeshId, message: String| {
        blame(format!("meshes.{}", mesh.0), Invalid::new("", message), &|shape| match shape {
            Shape::Compound(id) => {
                let part =
                    scene.compounds[id.index()].parts.iter().position(|it| it.shape == Shape::Hull(mesh));
                part.map(|number| format!("shape.parts.{number}"))
            }
            _ => (shape == Shape::Mesh(mesh) || shape == Shape::Hull(mesh)).then(|| "shape".to_owned()),
        })
    };
    for (at, mesh) in (0..).zip(&scene.meshes) {
        validate::mesh(mesh).map_err(|message| blame_mesh(MeshId(at), message))?;
    }
    let shapes = blueprints.iter().map(|blueprint| blueprint.source.def(scene)).flat_map(|def| {
        let bones = def.ragdoll.iter().flat_map(|ragdoll| ragdoll.bones.values());
        def.shape.into_iter().chain(bones.filter_map(|bone| bone.shape))
    });
    let hulls: BTreeSet<_> =
        shapes.filter_map(|shape| if let Shape::Hull(mesh) = shape { Some(mesh) } else { None }).collect();
    let flat = "the hull is flat: its points lie in one plane, so it has no inside; use a thin `box`, or a `mesh` for \
                something that is not a body";
    Geometry::new(&scene.meshes, &Vec::from_iter(hulls), &scene.compounds)
        .map_err(|mesh| blame_mesh(mesh, flat.to_owned()))
}

/// Has each system check and prepare its part of a blueprint. Their errors name the whole key.
fn parts(
    scene: &SceneDef,
    geometry: &Geometry,
    blueprint: &mut Blueprint,
    plans: &mut ragdoll::Plans,
) -> Checked {
    let def = blueprint.source.def(scene);
    let baking = &Baking { scene, geometry, def, start: blueprint.start };
    if let Some(shape) = def.shape {
        let reach = geometry.place(shape, &blueprint.start).aabb();
        let far = |corner: Vec3| check::position("", corner * 0.5).is_err();
        if far(reach.min) || far(reach.max) {
            return Err(Invalid::new(
                "shape",
                "once scaled and placed it reaches far past the 10 km limit on coordinates",
            ));
        }
    }
    let (moving, collider) = motion::bake(baking)?;
    let mut parts = Vec::from_iter(moving);
    if let Some(it) = &def.vehicle {
        parts.push(Box::new(vehicle::bake(baking, it)?));
    }
    if let Some(it) = &def.spawner {
        parts.push(Box::new(spawner::bake(baking, it)?));
    }
    if let Some(it) = &def.animation {
        parts.push(Box::new(animation::bake(baking, it)?));
    }
    if let Some(it) = &def.ragdoll {
        parts.push(Box::new(ragdoll::bake(baking, it, plans)?));
    }
    if let Some(follows) = def.camera.as_ref().and_then(camera::bake) {
        parts.push(Box::new(follows));
    }
    parts.shrink_to_fit();
    blueprint.parts = parts;
    // A spawner finds what it touches by itself, and nothing collides with it.
    blueprint.collider =
        collider.filter(|_| def.spawner.is_none() || matches!(def.motion, Motion::Character(_)));
    blueprint.object.ghost |= def.spawner.is_some();
    Ok(())
}

/// The scene's objects by where they live.
struct Partition {
    /// In the state, by slot.
    starters: Vec<Origin>,
    /// In the content, by id. Decorations come last, so that adding one changes no other id.
    scenery: Vec<Origin>,
}

impl Partition {
    /// Sorts the objects, and gives each its id.
    fn of(scene: &SceneDef, flattened: &mut Flattened) -> Self {
        let blueprints = &mut flattened.blueprints;
        let (mut live, mut decorations) = (vec![false; blueprints.len()], vec![false; blueprints.len()]);
        for at in flattened.downward.iter().map(|origin| origin.0 as usize) {
            let it = &blueprints[at];
            let def = it.source.def(scene);
            // A following camera keeps its place in a resource, so that alone is no reason to be in the state.
            live[at] = it.parts.len() > usize::from(it.part::<camera::Follows>().is_some())
                || it.joint.is_some()
                || !def.components.is_empty()
                || it.parent.is_some_and(|parent| live[parent.0 as usize]);
        }
        for at in flattened.downward.iter().rev().map(|origin| origin.0 as usize) {
            let (it, def) = (&blueprints[at], blueprints[at].source.def(scene));
            decorations[at] = at >= flattened.first_object
                && !live[at]
                && def.shape.is_none()
                && it.object.kind == Kind::NONE
                && (it.name.is_none() || def.camera.is_some() || def.light.is_some())
                && it.children.iter().all(|child| decorations[child.0 as usize]);
        }
        let objects = (flattened.first_object as u32..blueprints.len() as u32).map(Origin);
        let (starters, mut scenery): (Vec<_>, Vec<_>) = objects.partition(|origin| live[origin.0 as usize]);
        scenery.sort_by_key(|origin| decorations[origin.0 as usize]);
        for (slot, origin) in (0..).zip(&starters) {
            blueprints[origin.0 as usize].id = Some(ObjectId::live(slot, 0));
        }
        for (index, origin) in (0..).zip(&scenery) {
            blueprints[origin.0 as usize].id = Some(ObjectId::scenery(index));
        }
        Self { starters, scenery }
    }
}

fn world_bounds(scene: &SceneDef, blueprints: &[Blueprint], geometry: &Geometry) -> Aabb {
    scene.settings.bounds.unwrap_or_else(|| {
        let fixed =
            blueprints.iter().filter(|it| it.id.is_some() && it.source.def(scene).motion == Motion::Static);
        let boxes = fixed.filter_map(|it| Some(geometry.place(it.collider?.shape, &it.start).aabb()));
        let all = boxes.fold(Aabb::EMPTY, |all, aabb| all.union(&aabb));
        let mut bounds = Aabb::around(Vec3::ZERO, Vec3::splat(limits::COORDINATE));
        if !all.is_empty() {
            bounds.min.y = max(bounds.min.y, all.min.y - FLOOR_MARGIN);
        }
        bounds
    })
}
