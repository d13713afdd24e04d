//! The keys of what is only seen: looks, cameras, lights and the sky.

use std::sync::Arc;

use tickwork_sim::scene::{
    Billboard, Camera, Flipbook, FlipbookRepeat, Light, LightKind, LookDef, Particles, Sky, Wrap,
};

use super::library::Library;
use crate::document::{Data, Node, Read, fields};

pub(super) const LOOK_KEYS: [&str; 14] = [
    "color",
    "texture",
    "wrap",
    "tiling",
    "flipbook",
    "cast_shadows",
    "unlit",
    "impostor",
    "normal_map",
    "emissive",
    "emissive_map",
    "billboard",
    "hide",
    "particles",
];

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
    look.normal_map = object.optional("normal_map", |path| library.texture(path))?;
    look.emissive = object.optional("emissive", Node::rgb)?;
    look.emissive_map = object.optional("emissive_map", |path| library.texture(path))?;
    look.billboard = object.optional("billboard", billboard)?.flatten();
    look.hide = object.optional("hide", |names| each(names, Node::text))?.unwrap_or_default();
    look.particles = object.optional("particles", |table| particles(table, library))?.map(Arc::new);
    Ok(look)
}

/// Reads a list, or a lone value as a list of one.
fn each<T>(node: &Node, how: fn(&Node) -> Read<T>) -> Read<Vec<T>> {
    node.one_or_more().iter().map(how).collect()
}

fn billboard(node: &Node) -> Read<Option<Billboard>> {
    match node.data {
        Data::Flag(on) => Ok(on.then_some(Billboard::Facing)),
        _ => node.choice(&[("facing", Billboard::Facing), ("upright", Billboard::Upright)]).map(Some),
    }
}

fn particles(node: &Node, library: &mut Library) -> Read<Particles> {
    type Preset = fn() -> Particles;
    const PRESETS: [(&str, Preset); 5] = [
        ("sparks", Particles::sparks),
        ("smoke", Particles::smoke),
        ("fire", Particles::fire),
        ("rain", Particles::rain),
        ("snow", Particles::snow),
    ];
    let mut def = node.optional("preset", |name| name.choice(&PRESETS))?.unwrap_or(Particles::default)();
    if node.get("burst").is_some_and(|burst| burst.count().is_ok_and(|count| count > 0)) {
        def.rate = 0.0;
    }
    fields!(node, def, {
        rate: Node::number,
        burst: Node::count,
        duration: Node::number,
        emitting: Node::flag,
        lifetime: Node::number,
        area: Node::scale,
        velocity: Node::vector,
        spread: Node::angle,
        variation: Node::number,
        acceleration: Node::vector,
        drag: Node::number,
        sway: Node::number,
        spin: Node::angle,
        sizes: |sizes| if sizes.items().is_ok() { sizes.number_list() } else { each(sizes, Node::number) },
        colors: colors,
        stretch: Node::number,
        glow: Node::flag,
        noise: Node::number,
        texture: |path| library.texture(path),
        frames: frames,
        attached: Node::flag,
        around_view: Node::flag,
        seed: Node::count,
    }, also ["preset"]);
    Ok(def)
}

/// A list of colours, or one.
fn colors(node: &Node) -> Read<Vec<[f32; 4]>> {
    match node.items()?.first() {
        Some(first) if first.items().is_err() => Ok(vec![node.rgba()?]),
        _ => node.list(Node::rgba),
    }
}

fn frames(node: &Node) -> Read<[u32; 2]> {
    node.list(Node::count)?.try_into().map_err(|_| node.expected("[columns, rows]"))
}

fn flipbook(node: &Node) -> Read<Flipbook> {
    const REPEATS: [(&str, FlipbookRepeat); 3] =
        [("loop", FlipbookRepeat::Loop), ("once", FlipbookRepeat::Once), ("vanish", FlipbookRepeat::Vanish)];
    let mut book = Flipbook::new(1, 1, 10.0);
    fields!(node, book, {
        columns: Node::count,
        rows: Node::count,
        fps: Node::number,
        repeat: |name| name.choice(&REPEATS),
    });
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
