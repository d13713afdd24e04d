//! The keys of a shape, and of the parts of a compound.

use tickwork_sim::scene::PartDef;
use tickwork_sim::{Shape, Surface};

use super::library::Library;
use crate::document::{Entry, Node, Read, fields};

pub(super) const SHAPES: [&str; 10] =
    ["box", "sphere", "ellipsoid", "capsule", "cylinder", "mesh", "hull", "parts", "hulls", "decompose"];
/// The keys whose file is also the model, unless the object names another.
pub(super) const DRAWN: [&str; 3] = ["mesh", "hulls", "decompose"];

pub(super) fn shape(node: &Node, library: &mut Library) -> Read<Shape> {
    let entry = chosen(node, &[], "an object has one shape; list them as `parts` for more")?;
    entry.read(|value| match &*entry.key {
        "mesh" => library.mesh(value).map(Shape::Mesh),
        "parts" => {
            let parts = value.list(|node| part(node, library))?;
            Ok(library.compound(parts))
        }
        "hulls" => library.hulls(value),
        "decompose" => library.decomposed(value),
        key => convex(key, value, library),
    })
}

/// The one key of a table that names a shape.
fn chosen<'a>(node: &'a Node, also: &[&str], rule: &str) -> Read<&'a Entry> {
    const WHAT: &str = "a shape, as in { box = [1, 1, 1] } or { sphere = 0.5 }";
    let is_empty = node.entries().map_err(|_| node.expected(WHAT))?.is_empty();
    node.only(&[&SHAPES[..], also].concat())?;
    let found = if is_empty { "an empty table" } else { "none" };
    node.at_most_one(&SHAPES, rule)?.ok_or_else(|| node.fault(format!("expected {WHAT}, found {found}")))
}

fn convex(key: &str, size: &Node, library: &mut Library) -> Read<Shape> {
    let upright = || {
        size.entries().map_err(|_| size.expected("{ radius = 0.5, height = 2 }"))?;
        size.only(&["radius", "height"])?;
        Ok((size.required("radius", Node::number)?, size.required("height", Node::number)?))
    };
    match key {
        "box" => size.vector().map(|size| Shape::Box { size }),
        "sphere" => size.number().map(|radius| Shape::Sphere { radius }),
        "ellipsoid" => size.vector().map(|radii| Shape::Ellipsoid { radii }),
        "capsule" => upright().map(|(radius, height)| Shape::Capsule { radius, height }),
        "cylinder" => upright().map(|(radius, height)| Shape::Cylinder { radius, height }),
        "hull" => library.mesh(size).map(Shape::Hull),
        "parts" => Err(size.fault("a part cannot have parts; list them beside the others")),
        _ => {
            Err(size.fault("a part must be convex; use `hull`, or `hulls` or `decompose` as the whole shape"))
        }
    }
}

fn part(node: &Node, library: &mut Library) -> Read<PartDef> {
    let entry = chosen(node, &["position", "rotation", "surface"], "a part has one shape")?;
    let mut part = PartDef::new(entry.read(|size| convex(&entry.key, size, library))?);
    part.position = node.optional("position", Node::vector)?.unwrap_or(part.position);
    part.rotation = node.optional("rotation", Node::rotation)?.unwrap_or(part.rotation);
    part.surface = node.optional("surface", surface)?;
    Ok(part)
}

pub(super) fn surface(node: &Node) -> Read<Surface> {
    let mut surface = Surface::default();
    fields!(node, surface, { friction: Node::number, restitution: Node::number });
    Ok(surface)
}
