//! About a second of a run: each step's input, and the checksums and events that came of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwork_sim::value::{self, Value};
use tickwork_sim::{Command, Detail, Event, InputFrame, Layout, ObjectId, PlayerId, Sim};

use super::chunk::Chunk;
use super::sums::Sums;
use super::{decode_with_tail, encode, inputs, sums};
use crate::error::Result;

/// Ticks in one chunk: a second at the highest tick rate.
pub(crate) const MOST_TICKS: u64 = tickwork_sim::limits::TICK_RATE as u64;

/// One step.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    /// The tick that it made.
    pub tick: u64,
    pub input: InputFrame,
    pub sums: Sums,
    pub events: Vec<Happening>,
}

/// An event, as much as tells it from others.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Happening {
    /// Its kind, then any name or player: `marker step`.
    pub what: Arc<str>,
    pub objects: [Option<ObjectId>; 2],
    /// What else it carries: a game's payload, an item, a prefab or a clip. `Unit` if nothing, or if the recording has
    /// no details. The point, normal and impulse of a contact are left out: a pile makes thousands on a tick.
    pub detail: Value,
}

impl Happening {
    /// Whether a build with this layout has events of its kind.
    pub fn is_known_to(&self, layout: &Layout) -> bool {
        let is_kind = |rest: &str| rest.is_empty() || rest.starts_with(' ');
        layout.events().iter().any(|kind| self.what.strip_prefix(kind.as_str()).is_some_and(is_kind))
    }

    /// Its kind and the names of its objects.
    pub fn sentence(&self, label: impl Fn(ObjectId) -> String) -> String {
        let objects = self.objects.iter().flatten().map(|&id| label(id));
        [self.what.to_string()].into_iter().chain(objects).collect::<Vec<_>>().join(" ")
    }

    pub fn of(sim: &Sim, event: &Event) -> Self {
        let kind = event.kind.name();
        let what = match (event.name(), event.player()) {
            (Some(name), _) => format!("{kind} {name}").into(),
            (_, Some(player)) => format!("{kind} {}", player.0).into(),
            _ => kind.into(),
        };
        let named = |kind| match sim.content().kind_name(kind) {
            Some(name) => Value::Text(name.to_owned()),
            None => Value::of(&kind).unwrap_or(Value::Unit),
        };
        let detail = match &event.detail {
            Detail::Game(_) => sim.world().describe_event(event).unwrap_or(Value::Unit),
            Detail::Kind(kind) => named(*kind),
            Detail::Hit(hit) => {
                Value::List([named(hit.kind)].into_iter().chain(hit.shooter.map(Value::Id)).collect())
            }
            Detail::Joint(joint) => Value::of(joint).unwrap_or(Value::Unit),
            Detail::Clip(clip) => Value::Uint((*clip).into()),
            _ => Value::Unit,
        };
        Self { what, objects: [event.object, event.other], detail }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    inputs: &'a [u8],
    commands: &'a [u8],
    sums: &'a [u8],
    names: Vec<&'a str>,
    /// The step within the chunk, a place in `names`, and each object's id plus one, or 0.
    events: Vec<(u16, u32, [u64; 2])>,
}

/// The step within the chunk, the command's name, its sender and its fields.
type StoredCommand = (u16, String, Option<u8>, Value);

/// The players and the commands of some frames.
pub(crate) fn encode_frames<'a>(
    frames: impl Iterator<Item = &'a InputFrame> + Clone,
) -> Result<[Vec<u8>; 2]> {
    let players = inputs::encode(frames.clone().map(|frame| frame.players.as_slice()));
    let commands = (0_u16..).zip(frames).flat_map(|(step, frame)| {
        frame
            .commands
            .iter()
            .map(move |sent| (step, &sent.name, sent.player.map(|player| player.0), &sent.value))
    });
    Ok([players, value::to_bytes(&commands.collect::<Vec<_>>())?])
}

pub(crate) fn decode_frames(players: &[u8], commands: &[u8], count: usize) -> Option<Vec<InputFrame>> {
    let mut frames = vec![InputFrame::default(); count];
    frames
        .iter_mut()
        .zip(inputs::decode(players, count)?)
        .for_each(|(frame, players)| frame.players = players);
    for (step, name, player, value) in value::from_bytes::<Vec<StoredCommand>>(commands).ok()? {
        let mut command = Command::new(name, value);
        command.player = player.map(PlayerId);
        frames.get_mut(usize::from(step))?.commands.push(command);
    }
    Some(frames)
}

pub(crate) fn encode_steps(steps: &[Step]) -> Result<Vec<u8>> {
    let [inputs, commands] = encode_frames(steps.iter().map(|step| &step.input))?;
    let sums = sums::encode(&steps.iter().map(|step| &step.sums).collect::<Vec<_>>());
    let (mut names, mut places, mut events) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (number, step) in (0..).zip(steps) {
        for event in &step.events {
            let place = *places.entry(&*event.what).or_insert_with(|| {
                names.push(&*event.what);
                names.len() as u32 - 1
            });
            events.push((
                number,
                place,
                event.objects.map(|id| id.map_or(0, |id| id.to_bits().wrapping_add(1))),
            ));
        }
    }
    let mut body = encode(&Stored { inputs: &inputs, commands: &commands, sums: &sums, names, events });
    let details = || steps.iter().flat_map(|step| &step.events).map(|event| &event.detail);
    if details().any(|detail| *detail != Value::Unit) {
        body.extend(value::to_bytes(&details().collect::<Vec<_>>())?);
    }
    Ok(body)
}

/// The steps of a chunk that follows tick `after`. Opening the file has checked their count.
pub(crate) fn decode_steps(chunk: &Chunk<'_>, after: u64, columns: usize) -> Result<Vec<Step>> {
    let body = chunk.body()?;
    let (stored, details): (Stored<'_>, Vec<Value>) = decode_with_tail(chunk, &body)?;
    let mut details = details.into_iter();
    let mut unpack = || {
        let count = chunk.number.checked_sub(after).filter(|&count| count <= MOST_TICKS)? as usize;
        let frames = decode_frames(stored.inputs, stored.commands, count)?;
        let results = frames.into_iter().zip(sums::decode(stored.sums, count, columns)?).zip(1..);
        let mut steps: Vec<_> = results
            .map(|((input, sums), number)| Step { tick: after + number, input, sums, events: Vec::new() })
            .collect();
        let names: Vec<Arc<str>> = stored.names.iter().map(|&name| name.into()).collect();
        for &(step, name, objects) in &stored.events {
            let objects = objects.map(|id| id.checked_sub(1).map(ObjectId::from_bits));
            let (what, detail) = (names.get(name as usize)?.clone(), details.next().unwrap_or(Value::Unit));
            steps.get_mut(usize::from(step))?.events.push(Happening { what, objects, detail });
        }
        Some(steps)
    };
    unpack().ok_or_else(|| chunk.damaged("the ticks do not decode"))
}
