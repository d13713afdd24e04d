//! The keys of an input script.

use tickwork_sim::value::Value;
use tickwork_sim::{Buttons, Channel, Command, InputNames, PlayerInput};

use super::{DEGREE_UNITS, Entry, InputScript, MOVE_UNITS, OWN};
use crate::document::{Data, Fault, Node, Read, check_format, fields, suggestion};

pub(super) fn script(root: &Node, names: &InputNames) -> Read<InputScript> {
    if let Some(entry) = ["object", "world", "prefab"].iter().find_map(|key| root.entry(key)) {
        return Err(Fault::new(entry.at, "this is a scene, not an input script of [[input]] entries"));
    }
    check_format(root)?;
    root.only(&["format", "end", "input", "command"])?;
    let entries = root.tables("input")?.iter().map(|node| entry(node, names)).collect::<Read<_>>()?;
    let commands = root.tables("command")?.iter().map(|node| command(node, names)).collect::<Read<_>>()?;
    Ok(InputScript::new(entries, commands, root.optional("end", Node::long)?))
}

fn entry(node: &Node, names: &InputNames) -> Read<Entry> {
    let mut entry = Entry::default();
    fields!(node, entry, {
        player: Node::player,
        from: Node::long,
        to: Node::long,
        present: Node::flag,
        yaw: |angle| unless_own(angle, yaw),
        pitch: |angle| unless_own(angle, pitch),
        buttons: |list| buttons(list, names),
        channels: |table| channels(table, names),
    }, also ["move"]);
    entry.movement = node.optional("move", movement)?;
    if let Some(to) = node.get("to").filter(|_| entry.to.is_some_and(|to| to < entry.from)) {
        return Err(
            to.fault(format!("`to` is before `from`, which is {}; both count from tick 0", entry.from))
        );
    }
    Ok(entry)
}

/// Kept as written where it fits, since the sim scales a long one back itself.
fn movement(node: &Node) -> Read<[i16; 2]> {
    let [right, forward] = node.numbers("[right, forward], as in [0, 1]")?;
    let units = [right, forward].map(|part| i16::try_from((f64::from(part) * MOVE_UNITS).round() as i64));
    Ok(match units {
        [Ok(right), Ok(forward)] => [right, forward],
        _ => PlayerInput::idle().moving(right, forward).movement,
    })
}

fn unless_own<T>(node: &Node, angle: fn(&Node) -> Read<T>) -> Read<Option<T>> {
    if node.str().is_ok_and(|word| word == OWN) { Ok(None) } else { angle(node).map(Some) }
}

fn yaw(node: &Node) -> Read<u16> {
    let degrees = node.double()?;
    let units = |degrees: f64| (degrees * DEGREE_UNITS).round() as i64;
    Ok(u16::try_from(units(degrees)).unwrap_or(units(degrees.rem_euclid(360.0)) as u16))
}

fn pitch(node: &Node) -> Read<i16> {
    i16::try_from((node.double()? * DEGREE_UNITS).round() as i64)
        .map_err(|_| node.expected("degrees from -90 to 90"))
}

fn buttons(list: &Node, names: &InputNames) -> Read<Buttons> {
    list.one_or_more().iter().try_fold(Buttons::NONE, |held, button| {
        if let Data::Signed(_) = button.data {
            return Ok(held | Buttons(1 << button.whole_in(0, u32::BITS - 1)?));
        }
        let name = button.str()?;
        match names.buttons.iter().find(|known| known.0 == name) {
            Some(known) => Ok(held | known.1),
            None => Err(button.fault(unknown("button", name, names.buttons.iter().map(|known| known.0)))),
        }
    })
}

fn channels(table: &Node, names: &InputNames) -> Read<[Option<i32>; Channel::COUNT]> {
    let mut values = [None; Channel::COUNT];
    for entry in table.entries()? {
        let named = names.channels.iter().find(|known| known.0 == &*entry.key);
        let (index, range) = match (named, entry.key.parse::<usize>()) {
            (Some((_, channel, range)), _) => (channel.index(), range.clone()),
            (None, Ok(index)) if index < Channel::COUNT => (index, i32::MIN..=i32::MAX),
            _ => {
                let known = names.channels.iter().map(|known| known.0);
                return Err(Fault::new(entry.at, unknown("channel", &entry.key, known)));
            }
        };
        values[index] = Some(entry.read(|value| value.whole_in(*range.start(), *range.end()))?);
    }
    Ok(values)
}

fn command(node: &Node, names: &InputNames) -> Read<(u64, Command)> {
    node.only(&["tick", "name", "player", "value"])?;
    let name = node.required("name", |name| match name.str()? {
        known if names.commands.contains(&known) || known == tickwork_sim::Drag::NAME => Ok(known),
        other => Err(name.fault(unknown("command", other, names.commands.iter().copied()))),
    })?;
    let mut command = Command::new(name, node.optional("value", Node::value)?.unwrap_or(Value::Unit));
    command.player = node.optional("player", Node::player)?;
    names.check_command(&command).map_err(|error| {
        let key = if error.path.is_empty() { "value".to_owned() } else { format!("value.{}", error.path) };
        Fault::new(node.locate(&key), error.message).within(&key)
    })?;
    Ok((node.required("tick", Node::long)?, command))
}

fn unknown<'a>(sort: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    format!("the game has no {sort} `{name}`; {}", suggestion(name, &known.collect::<Vec<_>>()))
}
