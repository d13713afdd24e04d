//! The keys of `[navigation]`, and of a character's route.

use tickwork_sim::scene::{AreaDef, LinkDef, LinkKind, NavigationDef, RouteDef, Settings, SizeDef, StopDef};

use super::build::bounds;
use super::object::layers;
use crate::document::{Data, Fault, Node, Read, fields};

/// The keys of a character that say who drives it.
pub(super) const DRIVERS: [&str; 4] = ["player", "bot", "go_to", "patrol"];

pub(super) fn navigation(node: &Node, settings: &Settings) -> Read<NavigationDef> {
    let mut def = NavigationDef::default();
    fields!(node, def, {
        bounds: bounds,
        layers: |set| layers(set, settings),
        collides_with: |set| layers(set, settings),
        search_budget: Node::count,
    }, also ["radius", "height", "step_height", "max_slope", "cell_size", "sizes", "area", "link"]);
    def.size = size(node, def.size)?;
    for named in node.optional("sizes", Node::entries)?.unwrap_or_default() {
        let read = |table: &Node| {
            table.only(&["radius", "height", "step_height", "max_slope", "cell_size"])?;
            size(table, SizeDef::default())
        };
        def.sizes.insert(named.key.to_string(), named.read(read).map_err(|fault| fault.within("sizes"))?);
    }
    def.areas = each(node, "area", area)?;
    def.links = each(node, "link", link)?;
    Ok(def)
}

fn each<T>(node: &Node, key: &str, how: fn(&Node) -> Read<T>) -> Read<Vec<T>> {
    if let Some(Node { data: Data::Table(_), at }) = node.get(key) {
        return Err(Fault::new(
            *at,
            format!("write [[navigation.{key}]], in double brackets: there may be many"),
        ));
    }
    Ok(node.optional(key, |list| list.list(how))?.unwrap_or_default())
}

fn size(node: &Node, mut def: SizeDef) -> Read<SizeDef> {
    def.radius = node.optional("radius", Node::number)?.unwrap_or(def.radius);
    // As for a character, a radius alone makes it tall enough to be a capsule.
    def.height = node
        .optional("height", Node::number)?
        .unwrap_or(tickwork_sim::math::max(def.height, 2.0 * def.radius));
    def.step_height = node.optional("step_height", Node::number)?.unwrap_or(def.step_height);
    def.max_slope = node.optional("max_slope", Node::angle)?.unwrap_or(def.max_slope);
    def.cell_size = node.optional("cell_size", Node::number)?;
    Ok(def)
}

fn area(node: &Node) -> Read<AreaDef> {
    let mut def = AreaDef::default();
    fields!(node, def, {
        name: Node::text,
        object: Node::text,
        position: Node::vector,
        rotation: Node::rotation,
        cost: Node::number,
        closed: Node::flag,
    }, also ["box"]);
    for key in ["box", "position", "rotation"] {
        node.at_most_one(&["object", key], "an object's area is where its shape is")?;
    }
    if def.object.is_none() {
        let lacks = || node.fault("an area needs an `object`, or a `box` with its `position`");
        def.size = node.optional("box", Node::vector)?.ok_or_else(lacks)?;
    }
    Ok(def)
}

fn link(node: &Node) -> Read<LinkDef> {
    let mut def = LinkDef::default();
    fields!(node, def, {
        name: Node::text,
        two_way: Node::flag,
        cost: Node::number,
        closed: Node::flag,
    }, also ["from", "to", "kind", "lift"]);
    (def.from, def.to) = (node.required("from", Node::vector)?, node.required("to", Node::vector)?);
    let kind =
        node.optional("kind", |kind| kind.choice(&["jump", "drop", "lift"].map(|name| (name, name))))?;
    def.kind = match (kind, node.entry("lift")) {
        (None | Some("lift"), Some(lift)) => LinkKind::Lift(lift.read(Node::text)?),
        (Some(kind), Some(lift)) => return Err(Fault::new(lift.at, format!("a {kind} has no `lift`"))),
        (Some("lift"), None) => return Err(node.fault("`lift` is missing: it names the platform")),
        (Some("drop"), None) => LinkKind::Drop,
        (_, None) => LinkKind::Jump,
    };
    Ok(def)
}

/// The `go_to` or `patrol` of a character.
pub(super) fn route(character: &Node) -> Read<Option<RouteDef>> {
    let route = match character.at_most_one(&DRIVERS, "a character has one driver")? {
        Some(entry) if &*entry.key == "go_to" => Some(RouteDef::go_to(entry.read(stop)?)),
        Some(entry) if &*entry.key == "patrol" => {
            Some(RouteDef::patrol(entry.read(|stops| stops.list(stop))?))
        }
        _ => None,
    };
    let run = character.optional("run", Node::flag)?.unwrap_or_default();
    Ok(route.map(|route| route.run(run)))
}

fn stop(node: &Node) -> Read<StopDef> {
    match &node.data {
        Data::Text(name) => Ok(StopDef::from(&**name)),
        Data::List(_) => node.vector().map(StopDef::from),
        _ => Err(node.expected("an object's name in quotes, or a point, as in [0, 1.5, 0]")),
    }
}
