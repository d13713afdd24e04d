//! The keys of `ragdoll`. Only their form is checked here: baking checks their values.

use std::collections::BTreeMap;

use tickwork_sim::scene::{BoneDef, RagdollDef};

use super::library::Library;
use super::shape::shape;
use crate::document::{Entry, Node, Read, fields};

pub(super) fn ragdoll(node: &Node, library: &mut Library) -> Read<RagdollDef> {
    node.entries().map_err(|_| node.expected("a table, as in { mass = 70, active = true } or {}"))?;
    let mut def = RagdollDef::default();
    fields!(node, def, {
        mass: Node::number,
        active: Node::flag,
        strength: Node::number,
        under: Node::text,
        lasting: Node::number,
        bones: |table| bones(table, library),
    });
    Ok(def)
}

fn bones(node: &Node, library: &mut Library) -> Read<BTreeMap<String, BoneDef>> {
    let entries =
        node.entries().map_err(|_| node.expected("a table by bone, as in { head = { mass = 5 } }"))?;
    entries
        .iter()
        .map(|entry: &Entry| Ok((entry.key.to_string(), entry.read(|it| bone(entry, it, library))?)))
        .collect()
}

fn bone(entry: &Entry, node: &Node, library: &mut Library) -> Read<BoneDef> {
    // TOML reads an unquoted `hand.r` as a table within a table.
    if let [inner] = node.entries()?
        && &*inner.key != "shape"
        && inner.node.entries().is_ok()
    {
        let name = format!("{}.{}", entry.key, inner.key);
        return Err(node.fault(format!("a bone's name with a dot in it needs quotes: write \"{name}\"")));
    }
    let range = |node: &Node| Ok(node.numbers("[low, high]")?.map(f32::to_radians));
    let mut def = BoneDef::default();
    fields!(node, def, {
        body: Node::flag,
        shape: |table| shape(table, library),
        position: Node::vector,
        rotation: Node::rotation,
        mass: Node::number,
        axis: Node::vector,
        limits: range,
        swing: Node::angle,
        twist: range,
    });
    Ok(def)
}
