//! The keys of a joint. Only their form is checked here: baking checks their values.

use tickwork_sim::scene::{JointDef, JointKind, Motor, Spring};

use crate::document::{Node, Read};

const KINDS: [(&str, JointKind); 5] = [
    ("fixed", JointKind::Fixed),
    ("hinge", JointKind::Hinge),
    ("slider", JointKind::Slider),
    ("ball", JointKind::Ball),
    ("distance", JointKind::Distance),
];
const KEYS: [&str; 15] = [
    "kind",
    "name",
    "to",
    "anchor",
    "axis",
    "to_anchor",
    "limits",
    "swing",
    "twist",
    "motor",
    "spring",
    "friction",
    "break_force",
    "break_torque",
    "collide",
];

pub(super) fn joint(node: &Node) -> Read<JointDef> {
    node.entries().map_err(|_| node.expected("a joint, as in { kind = \"hinge\", axis = [0, 1, 0] }"))?;
    node.only(&KEYS)?;
    let mut def = JointDef::new(node.required("kind", |kind| kind.choice(&KINDS))?);
    def.name = node.optional("name", Node::text)?;
    def.to = node.optional("to", Node::text)?;
    def.anchor = node.optional("anchor", Node::vector)?.unwrap_or(def.anchor);
    def.axis = node.optional("axis", Node::vector)?.unwrap_or(def.axis);
    def.to_anchor = node.optional("to_anchor", Node::vector)?;

    // Files have degrees for what turns, and metres for the rest.
    let turns = matches!(def.kind, JointKind::Hinge | JointKind::Ball);
    let unit: fn(f32) -> f32 = if turns { f32::to_radians } else { std::convert::identity };
    let range = |node: &Node| Ok(node.numbers("[low, high]")?.map(unit));
    let settings = &mut def.settings;
    settings.limits = node.optional("limits", range)?;
    settings.swing = node.optional("swing", Node::angle)?;
    settings.twist = node.optional("twist", range)?;
    settings.motor = node.optional("motor", |table| motor(table, unit))?;
    settings.spring = node.optional("spring", spring)?;
    settings.friction = node.optional("friction", Node::number)?.unwrap_or_default();
    settings.break_force = node.optional("break_force", Node::number)?;
    settings.break_torque = node.optional("break_torque", Node::number)?;
    settings.collide = node.optional("collide", Node::flag)?.unwrap_or_default();
    Ok(def)
}

fn motor(node: &Node, unit: fn(f32) -> f32) -> Read<Motor> {
    const WHAT: &str = "{ speed = 90 } or { target = 45 }, with any max_force";
    node.entries().map_err(|_| node.expected(WHAT))?;
    node.only(&["speed", "target", "max_force"])?;
    if node.get("speed").or(node.get("target")).is_none() {
        return Err(node.fault(format!("a motor needs a `speed` or a `target`, as in {WHAT}")));
    }
    let mut motor = Motor::default();
    motor.speed = node.optional("speed", Node::number)?.map_or(0.0, unit);
    motor.target = node.optional("target", Node::number)?.map(unit);
    motor.max_force = node.optional("max_force", Node::number)?;
    Ok(motor)
}

fn spring(node: &Node) -> Read<Spring> {
    node.entries().map_err(|_| node.expected("{ frequency = 2, damping = 0.5 }"))?;
    node.only(&["frequency", "damping"])?;
    let damping = node.optional("damping", Node::number)?.unwrap_or_default();
    Ok(Spring::new(node.required("frequency", Node::number)?, damping))
}
