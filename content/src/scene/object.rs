//! The keys of an object or a prefab. Only their form is checked here: baking checks their values.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tickwork_sim::scene::{ObjectDef, SpawnerDef};
use tickwork_sim::value::Value;
use tickwork_sim::{Layers, Shape, Surface, Transform};

use super::animation::animation;
use super::library::Library;
use super::look::{LOOK_KEYS, camera, light, look};
use super::motion::{MOTIONS, motion};
use crate::document::{Data, Entry, Node, Read, fields};

pub(super) const SHAPES: [&str; 7] = ["box", "sphere", "ellipsoid", "capsule", "cylinder", "mesh", "hull"];

static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let identity = ["name", "prefab", "kind", "pool", "components", "children"];
    let place = ["position", "rotation", "scale", "parent", "bone"];
    let collision = ["shape", "surface", "layers", "collides_with"];
    let flags = ["visible", "enabled", "ghost", "ignore_collisions"];
    let roles = ["model", "spawner", "animation", "camera", "light"];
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
    def.layers = node.optional("layers", layers)?.unwrap_or(def.layers);
    def.collides_with = node.optional("collides_with", layers)?.unwrap_or(def.collides_with);
    def.visible = flag("visible", def.visible)?;
    def.enabled = flag("enabled", def.enabled)?;
    def.ghost = flag("ghost", def.ghost)?;
    def.ignore_collisions = flag("ignore_collisions", def.ignore_collisions)?;
    def.motion = motion(node)?;
    def.spawner = node.optional("spawner", |table| spawner(table, library))?;
    def.animation = node.optional("animation", |table| animation(table, library))?.map(Box::new);
    // A level that is only given as a shape is drawn with its file's own materials.
    let drawn = node.entry("model").or_else(|| node.get("shape")?.entry("mesh"));
    def.model = drawn.map(|entry| entry.read(|path| library.model(path))).transpose()?;
    def.look = look(node, library)?;
    def.camera = node.optional("camera", camera)?;
    def.light = node.optional("light", light)?;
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

fn shape(node: &Node, library: &mut Library) -> Read<Shape> {
    const WHAT: &str = "a shape, as in { box = [1, 1, 1] } or { sphere = 0.5 }";
    node.entries().map_err(|_| node.expected(WHAT))?;
    node.only(&SHAPES)?;
    let Some(entry) = node.at_most_one(&SHAPES, "an object has one shape; give it children for more")? else {
        return Err(node.fault(format!("expected {WHAT}, found an empty table")));
    };
    let upright = |size: &Node| {
        size.entries().map_err(|_| size.expected("{ radius = 0.5, height = 2 }"))?;
        size.only(&["radius", "height"])?;
        Ok((size.required("radius", Node::number)?, size.required("height", Node::number)?))
    };
    entry.read(|size| match &*entry.key {
        "box" => size.vector().map(|size| Shape::Box { size }),
        "sphere" => size.number().map(|radius| Shape::Sphere { radius }),
        "ellipsoid" => size.vector().map(|radii| Shape::Ellipsoid { radii }),
        "capsule" => upright(size).map(|(radius, height)| Shape::Capsule { radius, height }),
        "cylinder" => upright(size).map(|(radius, height)| Shape::Cylinder { radius, height }),
        "mesh" => library.mesh(size).map(Shape::Mesh),
        _ => library.mesh(size).map(Shape::Hull),
    })
}

fn surface(node: &Node) -> Read<Surface> {
    let mut surface = Surface::default();
    fields!(node, surface, { friction: Node::number, restitution: Node::number });
    Ok(surface)
}

/// Layer numbers, or `"all"`.
pub(super) fn layers(node: &Node) -> Read<Layers> {
    if let Data::Text(_) = node.data {
        return node.choice(&[("all", Layers::ALL), ("none", Layers::NONE)]);
    }
    let add = |set, layer: &Node| Ok(set | Layers::only(layer.whole_in(0, u32::BITS - 1)?));
    node.one_or_more().iter().try_fold(Layers::NONE, add)
}

fn spawner(node: &Node, library: &mut Library) -> Read<SpawnerDef> {
    let mut def = SpawnerDef::default();
    fields!(node, def, {
        respawn: Node::number,
        radius: Node::number,
        sound: |sound| library.sound(sound),
    }, also ["item"]);
    def.item = node.required("item", Node::text)?;
    Ok(def)
}

fn components(node: &Node) -> Read<BTreeMap<String, Value>> {
    let component = |entry: &Entry| Ok((entry.key.to_string(), entry.read(Node::value)?));
    node.entries()?.iter().map(component).collect()
}
