//! The keys of an object or a prefab. Only their form is checked here: baking checks their values.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tickwork_sim::scene::{Collectors, ObjectDef, Settings, SpawnerDef};
use tickwork_sim::value::Value;
use tickwork_sim::{Layers, Transform};

use super::animation::animation;
use super::joint::joint;
use super::library::Library;
use super::look::{LOOK_KEYS, camera, light, look};
use super::motion::{MOTIONS, motion};
use super::ragdoll::ragdoll;
use super::shape::{DRAWN, shape, surface};
use super::sound::voice;
use super::vehicle::vehicle;
use crate::document::{Data, Entry, Node, Read, fields};

static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let identity = ["name", "prefab", "kind", "pool", "components", "children"];
    let place = ["position", "rotation", "scale", "parent", "bone"];
    let collision = ["shape", "surface", "layers", "collides_with", "ignores", "joints"];
    let flags = ["visible", "enabled", "ghost", "ignore_collisions"];
    let roles = ["model", "spawner", "animation", "ragdoll", "vehicle", "camera", "light", "sound"];
    [&identity[..], &place, &collision, &flags, &MOTIONS, &roles, &LOOK_KEYS].concat()
});

/// Reads a prefab that has been filled in.
pub(super) fn prefab(node: &Node, library: &mut Library) -> Read<ObjectDef> {
    let mut def = single(node, library)?;
    def.pool = node.optional("pool", Node::count)?.unwrap_or_default();
    with_children(def, node, library)
}

/// Reads an object that has been filled in from its prefab.
pub(super) fn object(node: &Node, library: &mut Library) -> Read<ObjectDef> {
    with_children(placed(node, library)?, node, library)
}

/// Keeps its own list of ancestors: a definition is large, and 256 levels of them would strain a thread's stack.
fn with_children(def: ObjectDef, node: &Node, library: &mut Library) -> Read<ObjectDef> {
    let (mut current, mut ancestors) = ((def, node.tables("children")?.iter()), Vec::new());
    loop {
        if let Some(child) = current.1.next() {
            let below = (placed(child, library)?, child.tables("children")?.iter());
            ancestors.push(std::mem::replace(&mut current, below));
        } else if let Some(parent) = ancestors.pop() {
            let (done, _) = std::mem::replace(&mut current, parent);
            current.0.children.push(done);
        } else {
            return Ok(current.0);
        }
    }
}

/// An object or a child, as against a prefab.
fn placed(node: &Node, library: &mut Library) -> Read<ObjectDef> {
    let mut def = single(node, library)?;
    def.kind = def.kind.or(node.optional("prefab", Node::text)?);
    Ok(def)
}

fn single(node: &Node, library: &mut Library) -> Read<ObjectDef> {
    node.only(&KEYS)?;
    let flag = |key, default| Ok(node.optional(key, Node::flag)?.unwrap_or(default));
    let mut def = ObjectDef::default();
    def.name = node.optional("name", Node::text)?;
    def.kind = node.optional("kind", Node::text)?;
    def.transform = transform(node)?;
    def.parent = node.optional("parent", Node::text)?;
    def.bone = node.optional("bone", Node::text)?;
    def.shape = node.optional("shape", |table| shape(table, library))?;
    def.surface = node.optional("surface", surface)?.unwrap_or(def.surface);
    let layers = |set| layers(set, &library.scene.settings);
    def.layers = node.optional("layers", layers)?.unwrap_or(def.layers);
    def.collides_with = node.optional("collides_with", layers)?.unwrap_or(def.collides_with);
    def.ignores = node.optional("ignores", names)?.unwrap_or_default();
    def.visible = flag("visible", def.visible)?;
    def.enabled = flag("enabled", def.enabled)?;
    def.ghost = flag("ghost", def.ghost)?;
    def.ignore_collisions = flag("ignore_collisions", def.ignore_collisions)?;
    def.motion = motion(node, &library.scene.settings)?;
    def.joints = node.optional("joints", |list| list.list(joint))?.unwrap_or_default();
    def.vehicle = node.optional("vehicle", |table| vehicle(table, library))?.map(Box::new);
    def.spawner = node.optional("spawner", |table| spawner(table, library))?;
    def.animation = node.optional("animation", |table| animation(table, library))?.map(Box::new);
    def.ragdoll = node.optional("ragdoll", |table| ragdoll(table, library))?.map(Box::new);
    // A level or a prop that is only given as a shape is drawn with its file's own materials.
    let drawn = node.entry("model").or_else(|| DRAWN.iter().find_map(|key| node.get("shape")?.entry(key)));
    def.model = drawn.map(|entry| entry.read(|path| library.model(path))).transpose()?;
    def.look = look(node, library)?;
    def.camera = node.optional("camera", camera)?;
    def.light = node.optional("light", light)?;
    def.sound = node.optional("sound", |sound| voice(sound, library))?.map(Box::new);
    def.components = node.optional("components", components)?.unwrap_or_default();
    Ok(def)
}

fn transform(object: &Node) -> Read<Transform> {
    let rest = Transform::IDENTITY;
    Ok(Transform {
        position: object.optional("position", Node::vector)?.unwrap_or(rest.position),
        rotation: object.optional("rotation", Node::rotation)?.unwrap_or(rest.rotation),
        scale: object.optional("scale", Node::scale)?.unwrap_or(rest.scale),
    })
}

/// Layers by number or by name, `"all"` or `"none"`.
pub(super) fn layers(node: &Node, settings: &Settings) -> Read<Layers> {
    let one = |layer: &Node| match &layer.data {
        Data::Text(name) => settings.layer(name).map_err(|why| layer.fault(why)),
        _ => layer.whole_in(0, u32::BITS - 1).map(Layers::only),
    };
    node.one_or_more().iter().try_fold(Layers::NONE, |set, layer| Ok(set | one(layer)?))
}

pub(super) fn names(node: &Node) -> Read<Vec<String>> {
    node.one_or_more().iter().map(Node::text).collect()
}

fn spawner(node: &Node, library: &mut Library) -> Read<SpawnerDef> {
    let mut def = SpawnerDef::default();
    fields!(node, def, {
        respawn: Node::number,
        radius: Node::number,
        sound: |sound| library.sound(sound),
        collected_by: collectors,
    }, also ["item"]);
    def.item = node.required("item", Node::text)?;
    Ok(def)
}

fn collectors(node: &Node) -> Read<Collectors> {
    type Admit = fn(Collectors, bool) -> Collectors;
    let ways: [(&str, Admit); 5] = [
        ("character", Collectors::character),
        ("body", Collectors::body),
        ("mover", Collectors::mover),
        ("kinematic", Collectors::kinematic),
        ("projectile", Collectors::projectile),
    ];
    node.one_or_more().iter().try_fold(Collectors::NONE, |set, way| Ok(way.choice(&ways)?(set, true)))
}

fn components(node: &Node) -> Read<BTreeMap<String, Value>> {
    let component = |entry: &Entry| Ok((entry.key.to_string(), entry.read(Node::value)?));
    node.entries()?.iter().map(component).collect()
}
