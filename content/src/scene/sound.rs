//! An object's `sound`, and a scene's `music`.

use tickwork_sim::scene::VoiceDef;

use super::library::Library;
use crate::document::{Data, Node, Read, fields};

/// A sound's name, or a table that says how it is played.
pub(super) fn voice(node: &Node, library: &mut Library) -> Read<VoiceDef> {
    if !matches!(node.data, Data::Table(_)) {
        return library.sound(node).map(VoiceDef::new);
    }
    let mut playback = tickwork_sim::scene::Playback::default();
    fields!(node, playback, {
        volume: Node::number,
        pitch: Node::number,
        range: Node::number,
    }, also ["play", "repeat"]);
    let repeat = node.optional("repeat", |word| word.choice(&[("loop", true), ("once", false)]))?;
    let play = node.required("play", |name| library.sound(name))?;
    Ok(VoiceDef::new(play).playback(playback.looping(repeat.unwrap_or(true))))
}
