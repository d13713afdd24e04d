//! The keys of what is only seen: looks, cameras, lights and the sky.

use tickwork_sim::scene::{Camera, Flipbook, Light, LightKind, LookDef, Sky, Wrap};

use super::library::Library;
use crate::document::{Node, Read, fields};

pub(super) const LOOK_KEYS: [&str; 8] =
    ["color", "texture", "wrap", "tiling", "flipbook", "cast_shadows", "unlit", "impostor"];

/// The look of an object, whose keys sit among its others.
pub(super) fn look(object: &Node, library: &mut Library) -> Read<LookDef> {
    const WRAPS: [(&str, Wrap); 4] =
        [("mesh", Wrap::Mesh), ("flat", Wrap::Flat), ("cylinder", Wrap::Cylinder), ("sphere", Wrap::Sphere)];
    let mut look = LookDef::default();
    look.color = object.optional("color", Node::rgba)?;
    look.texture = object.optional("texture", |path| library.texture(path))?;
    look.wrap = object.optional("wrap", |name| name.choice(&WRAPS))?.unwrap_or(look.wrap);
    look.tiling = object.optional("tiling", Node::spread)?.unwrap_or(look.tiling);
    look.flipbook = object.optional("flipbook", flipbook)?;
    look.cast_shadows = object.optional("cast_shadows", Node::flag)?.unwrap_or(look.cast_shadows);
    look.unlit = object.optional("unlit", Node::flag)?.unwrap_or(look.unlit);
    look.impostor = object.optional("impostor", Node::number)?;
    Ok(look)
}

fn flipbook(node: &Node) -> Read<Flipbook> {
    let mut book = Flipbook::new(1, 1, 10.0);
    fields!(node, book, { columns: Node::count, rows: Node::count, fps: Node::number });
    Ok(book)
}

pub(super) fn camera(node: &Node) -> Read<Camera> {
    let mut camera = Camera::default();
    fields!(node, camera, {
        fov: Node::angle,
        near: Node::number,
        far: Node::number,
        follow: Node::text,
        distance: Node::number,
        angle: Node::angle,
    });
    Ok(camera)
}

pub(super) fn light(node: &Node) -> Read<Light> {
    const KINDS: [(&str, LightKind); 4] = [
        ("directional", LightKind::Directional),
        ("point", LightKind::Point),
        ("spot", LightKind::Spot),
        ("ambient", LightKind::Ambient),
    ];
    let mut light = Light::default();
    fields!(node, light, {
        kind: |name| name.choice(&KINDS),
        color: |color| color.rgba().map(|[red, green, blue, _]| [red, green, blue]),
        intensity: Node::number,
        range: Node::number,
        cone: Node::angle,
        shadows: Node::flag,
    });
    Ok(light)
}

pub(super) fn sky(node: &Node) -> Read<Sky> {
    let mut sky = Sky::default();
    fields!(node, sky, { zenith: Node::rgb, horizon: Node::rgb, ground: Node::rgb });
    Ok(sky)
}
