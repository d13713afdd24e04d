//! The keys of the five ways of moving.

use tickwork_sim::scene::{
    Axes, BodyDef, CharacterDef, Control, KinematicDef, Motion, MoverDef, PathInterpolation, PathKey,
    ProjectileDef, Repeat, Settings,
};

use super::navigation;
use crate::document::{Data, Node, Read, fields};

pub(super) const MOTIONS: [&str; 5] = ["mover", "kinematic", "character", "body", "projectile"];

/// The way of moving of an object.
pub(super) fn motion(object: &Node, settings: &Settings) -> Read<Motion> {
    let Some(entry) = object.at_most_one(&MOTIONS, "an object has at most one way of moving")? else {
        return Ok(Motion::Static);
    };
    match &*entry.key {
        "mover" => entry.read(mover).map(Motion::from),
        "kinematic" => entry.read(kinematic).map(Motion::from),
        "character" => entry.read(character).map(Motion::from),
        "body" => entry.read(body).map(Motion::from),
        _ => entry.read(|table| projectile(table, settings)).map(Motion::from),
    }
}

fn mover(node: &Node) -> Read<MoverDef> {
    let mut def = MoverDef::default();
    fields!(node, def, { velocity: Node::vector, spin: Node::spin, friction: Node::number, gravity: Node::flag });
    Ok(def)
}

fn kinematic(node: &Node) -> Read<KinematicDef> {
    const INTERPOLATIONS: [(&str, PathInterpolation); 2] =
        [("linear", PathInterpolation::Linear), ("spline", PathInterpolation::Spline)];
    const REPEATS: [(&str, Repeat); 3] =
        [("loop", Repeat::Loop), ("once", Repeat::Once), ("ping-pong", Repeat::PingPong)];
    let mut def = KinematicDef::default();
    fields!(node, def, {
        velocity: Node::vector,
        spin: Node::spin,
        keys: |keys| keys.list(path_key),
        interpolation: |name| name.choice(&INTERPOLATIONS),
        repeat: |name| name.choice(&REPEATS),
    });
    Ok(def)
}

fn path_key(node: &Node) -> Read<PathKey> {
    let mut key = PathKey::default();
    fields!(node, key, { position: Node::vector, rotation: Node::rotation, scale: Node::scale }, also ["time"]);
    key.time = node.required("time", Node::number)?;
    Ok(key)
}

fn character(node: &Node) -> Read<CharacterDef> {
    let mut def = CharacterDef::default();
    fields!(node, def, {
        radius: Node::number,
        height: Node::number,
        body_scale: Node::scale,
        eye_height: Node::number,
        mass: Node::number,
        walk_speed: Node::number,
        run_speed: Node::number,
        jump_speed: Node::number,
        acceleration: Node::number,
        air_control: Node::number,
        coyote_time: Node::number,
        jump_buffer: Node::number,
        step_height: Node::number,
        max_slope: Node::angle,
        hands: Node::flag,
        max_carry: Node::number,
    }, also ["player", "bot", "go_to", "patrol", "run"]);
    def.route = navigation::route(node)?.map(Box::new);
    def.control = match node.at_most_one(&["player", "bot"], "a character has one driver")? {
        Some(entry) if &*entry.key == "player" => Control::Player(entry.read(Node::player)?),
        Some(entry) => {
            entry.read(|bot| bot.choice(&[("wander", Control::Wander), ("game", Control::Game)]))?
        }
        None => Control::Game,
    };
    Ok(def)
}

fn body(node: &Node) -> Read<BodyDef> {
    let mut def = BodyDef::default();
    fields!(node, def, {
        mass: Node::number,
        center_of_mass: |center| center.vector(),
        velocity: Node::vector,
        spin: Node::spin,
        damping: Node::number,
        gravity: Node::flag,
        sleep: Node::flag,
        rolling_resistance: Node::number,
        lock_position: axes,
        lock_rotation: axes,
    });
    Ok(def)
}

/// `["x", "z"]`, or true for all three.
fn axes(node: &Node) -> Read<Axes> {
    let mut locked = [false; 3];
    match node.data {
        Data::Flag(all) => locked = [all; 3],
        _ => {
            for axis in node.one_or_more() {
                locked[axis.choice(&[("x", 0), ("y", 1), ("z", 2)])?] = true;
            }
        }
    }
    let [x, y, z] = locked;
    Ok(Axes { x, y, z })
}

fn projectile(node: &Node, settings: &Settings) -> Read<ProjectileDef> {
    let mut def = ProjectileDef::default();
    fields!(node, def, {
        velocity: Node::vector,
        radius: Node::number,
        mass: Node::number,
        lifetime: Node::number,
        gravity: Node::flag,
        hit_boxes: |set| super::object::layers(set, settings),
    });
    Ok(def)
}
