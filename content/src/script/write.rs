//! A script as the text of its file.

use std::fmt::{self, Display, Formatter};

use tickwork_sim::value::Value;
use tickwork_sim::{Buttons, InputNames, PlayerId};

use super::{DEGREE_UNITS, Entry, InputScript, MOVE_UNITS, OWN};

pub(super) struct Toml<'a> {
    pub script: &'a InputScript,
    pub names: &'a InputNames,
}

impl Display for Toml<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "format = 1")?;
        line(f, "end", self.script.end)?;
        for entry in &self.script.entries {
            self.entry(f, entry)?;
        }
        for (tick, command) in &self.script.commands {
            writeln!(f, "\n[[command]]\ntick = {tick}\nname = {}", quoted(&command.name))?;
            line(f, "player", command.player.map(|player| player.0))?;
            line(f, "value", Some(&command.value).filter(|value| **value != Value::Unit).map(inline))?;
        }
        Ok(())
    }
}

impl Toml<'_> {
    fn entry(&self, f: &mut Formatter<'_>, entry: &Entry) -> fmt::Result {
        writeln!(f, "\n[[input]]")?;
        line(f, "player", (entry.player != PlayerId(0)).then_some(entry.player.0))?;
        line(f, "from", Some(entry.from))?;
        line(f, "to", entry.to)?;
        line(f, "present", entry.present)?;
        let push = entry.movement.map(|wish| wish.map(|part| f64::from(part) / MOVE_UNITS));
        line(f, "move", push.map(|[right, forward]| format!("[{right}, {forward}]")))?;
        line(f, "yaw", entry.yaw.map(angle))?;
        line(f, "pitch", entry.pitch.map(angle))?;
        let held = (0..u32::BITS).filter(|bit| entry.buttons.contains(Buttons(1 << bit)));
        line(f, "buttons", joined(held.map(|bit| self.button(bit))).map(|list| format!("[{list}]")))?;
        let set = entry
            .channels
            .iter()
            .enumerate()
            .filter_map(|(index, value)| Some(self.channel(index, (*value)?)));
        line(f, "channels", joined(set).map(|list| format!("{{ {list} }}")))
    }

    fn button(&self, bit: u32) -> String {
        let named = self.names.buttons.iter().find(|known| known.1 == Buttons(1 << bit));
        named.map_or_else(|| bit.to_string(), |known| quoted(known.0))
    }

    fn channel(&self, index: usize, value: i32) -> String {
        let named =
            self.names.channels.iter().find(|known| known.1.index() == index && known.2.contains(&value));
        format!("{} = {value}", named.map_or_else(|| index.to_string(), |known| key(known.0)))
    }
}

fn line(f: &mut Formatter<'_>, key: &str, value: Option<impl Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| writeln!(f, "{key} = {value}"))
}

fn joined(items: impl Iterator<Item = String>) -> Option<String> {
    items.reduce(|list, item| list + ", " + &item)
}

fn angle(units: Option<impl Into<f64>>) -> String {
    units.map_or_else(|| quoted(OWN), |units| (units.into() / DEGREE_UNITS).to_string())
}

fn quoted(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04X}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn key(name: &str) -> String {
    let bare =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if bare { name.to_owned() } else { quoted(name) }
}

/// A command's value, in the form in which a script gives it to the game.
fn inline(value: &Value) -> String {
    let list = |items: &mut dyn Iterator<Item = String>| format!("[{}]", joined(items).unwrap_or_default());
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::F32(number) => format!("{number:?}"),
        Value::F64(number) => format!("{number:?}"),
        Value::Text(text) => quoted(text),
        Value::Id(id) => id.to_bits().to_string(),
        Value::List(items) => list(&mut items.iter().map(inline)),
        Value::Bytes(bytes) => list(&mut bytes.iter().map(u8::to_string)),
        Value::Option(Some(inner)) => inline(inner),
        Value::Variant { name, value } if **value == Value::Unit => quoted(name),
        Value::Variant { name, value } => table([(name.to_string(), &**value)].into_iter()),
        Value::Struct { fields, .. } => table(fields.iter().map(|(name, value)| (name.to_string(), value))),
        Value::Map(pairs) => table(pairs.iter().map(|(name, value)| match name {
            Value::Text(text) => (text.clone(), value),
            other => (inline(other), value),
        })),
        _ => "{}".to_owned(),
    }
}

/// TOML has no word for nothing: a field that holds it is left out.
fn table<'a>(fields: impl Iterator<Item = (String, &'a Value)>) -> String {
    let written = fields.filter(|(_, value)| **value != Value::Option(None));
    let list = joined(written.map(|(name, value)| format!("{} = {}", key(&name), inline(value))));
    list.map_or("{}".to_owned(), |list| format!("{{ {list} }}"))
}
