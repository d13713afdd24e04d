//! The keys of a vehicle. Only their form is checked here: baking checks their values.

use tickwork_sim::scene::{VehicleDef, WheelDef};

use super::library::Library;
use crate::document::{Node, Read, fields};

pub(super) fn vehicle(node: &Node, library: &mut Library) -> Read<VehicleDef> {
    let mut def = VehicleDef::default();
    fields!(node, def.handling, {
        acceleration: Node::number,
        top_speed: Node::number,
        reverse_speed: Node::number,
        braking: Node::number,
        max_steer: Node::angle,
        grip: Node::number,
        travel: Node::number,
        frequency: Node::number,
        damping: Node::number,
        anti_roll: Node::number,
        tipping: Node::number,
    }, also ["player", "parked", "wheels"]);
    def.player = node.optional("player", Node::player)?;
    def.parked = node.optional("parked", Node::flag)?.unwrap_or_default();
    def.wheels = node.optional("wheels", |list| list.list(|it| wheel(it, library)))?.unwrap_or_default();
    Ok(def)
}

fn wheel(node: &Node, library: &mut Library) -> Read<WheelDef> {
    node.entries()
        .map_err(|_| node.expected("a wheel, as in { position = [0.9, -0.4, -1.3], radius = 0.35 }"))?;
    let mut def = WheelDef::default();
    fields!(node, def, {
        width: Node::number,
        steer: Node::flag,
        drive: Node::flag,
        grip: Node::number,
        visible: Node::flag,
        model: |path| library.model(path),
    }, also ["position", "radius"]);
    (def.position, def.radius) =
        (node.required("position", Node::vector)?, node.required("radius", Node::number)?);
    Ok(def)
}
