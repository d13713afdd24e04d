//! The keys of `animation`.

use tickwork_sim::scene::{AnimationDef, ClipRef, LayerDef, MarkerDef, Repeat};

use super::library::Library;
use crate::document::{Data, Node, Read, fields};

pub(super) fn animation(node: &Node, library: &mut Library) -> Read<AnimationDef> {
    let mut def = AnimationDef::default();
    fields!(node, def, {
        play: clip,
        repeat: |name| name.choice(&[("loop", Repeat::Loop), ("once", Repeat::Once)]),
        speed: Node::number,
        fade: Node::number,
        idle: clip,
        walk: clip,
        run: clip,
        jump: clip,
        markers: |list| list.list(|item| marker(item, library)),
        layers: |list| list.list(layer),
        morphs: Node::number_list,
        morph_to: |path| library.model(path),
    });
    Ok(def)
}

fn clip(node: &Node) -> Read<ClipRef> {
    match &node.data {
        Data::Text(name) => Ok(ClipRef::from(&**name)),
        _ => node.count().map(ClipRef::from).map_err(|_| node.expected("a clip's name, or its index from 0")),
    }
}

fn marker(node: &Node, library: &mut Library) -> Read<MarkerDef> {
    node.only(&["clip", "time", "name", "sound"])?;
    let (clip, time) = (node.required("clip", clip)?, node.required("time", Node::number)?);
    let mut marker = MarkerDef::new(clip, time, node.optional("name", Node::text)?.unwrap_or_default());
    marker.sound = node.optional("sound", |sound| library.sound(sound))?;
    Ok(marker)
}

fn layer(node: &Node) -> Read<LayerDef> {
    let mut def = LayerDef::default();
    fields!(node, def, { mask: Node::text, play: clip });
    Ok(def)
}
