//! What an event carries, under the names that `--trace` gives it.

use tickwork::value::Value;
use tickwork::{Detail, Event, Hit, Kind, World};

/// A game's event has its own fields, and a built-in one a struct of its details.
pub fn details(world: &World, event: &Event) -> Value {
    let kind = |kind: Kind| Value::Text(world.content().kind_name(kind).unwrap_or_default().to_owned());
    let mut fields = Vec::new();
    if let Some(contact) = event.contact() {
        fields.extend([
            ("point", of(&contact.point)),
            ("normal", of(&contact.normal)),
            ("impulse", of(&contact.impulse)),
            ("part", of(&contact.part)),
            ("other_part", of(&contact.other_part)),
        ]);
    }
    match &event.detail {
        Detail::Game(_) => return world.describe_event(event).unwrap_or(Value::Unit),
        Detail::Hit(Hit { kind: prefab, shooter, .. }) => {
            fields.extend([("prefab", kind(*prefab)), ("shooter", of(shooter))]);
        }
        Detail::Kind(it) => fields.push((if event.item().is_some() { "item" } else { "prefab" }, kind(*it))),
        Detail::Name(name) => fields.push(("name", of(&**name))),
        Detail::Clip(clip) => fields.push(("clip", of(clip))),
        Detail::Player(player) => fields.push(("player", of(player))),
        Detail::Joint(joint) => fields.push(("joint", of(joint))),
        _ => {}
    }
    let sound = event.sound.and_then(|cue| world.content().scene().sounds.get(cue.sound.index()));
    fields.push(("sound", of(&sound.map(|sound| &sound.name))));
    let fields = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
    Value::Struct { name: "Details".into(), fields }
}

fn of<T: serde::Serialize + ?Sized>(plain: &T) -> Value {
    Value::of(plain).expect("numbers, vectors and text serialize")
}
