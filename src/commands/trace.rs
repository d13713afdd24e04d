//! `--trace`: a line of JSON for each tick, with every named object in world space.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use super::exit::Failure;
use super::{json, outputs};
use crate::harness::{OutputFile, OutputKind};
use crate::{Body, Character, Detail, Event, Mover, Object, ObjectId, Sim, World};

pub(super) struct Trace<'a> {
    path: &'a Path,
    out: BufWriter<Sink>,
}

enum Sink {
    Terminal(io::Stdout),
    File(OutputFile),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Terminal(out) => out.write(bytes),
            Self::File(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Terminal(out) => out.flush(),
            Self::File(file) => file.flush(),
        }
    }
}

impl<'a> Trace<'a> {
    pub fn create(path: &'a Path) -> Result<Self, Failure> {
        let sink = match outputs::is_standard_output(path) {
            true => Sink::Terminal(io::stdout()),
            false => Sink::File(
                OutputFile::create(path, OutputKind::Trace).map_err(|error| Failure::writing(path, error))?,
            ),
        };
        Ok(Self { path, out: BufWriter::with_capacity(1 << 16, sink) })
    }

    /// Writes the present tick. False if nobody reads the trace any more.
    pub fn write(&mut self, sim: &Sim) -> Result<bool, Failure> {
        let written = serde_json::to_writer(&mut self.out, &Line::of(sim)).map_err(io::Error::from);
        let written = written.and_then(|()| self.out.write_all(b"\n"));
        self.judge(written)
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        let finished = self.out.flush().and_then(|()| match self.out.get_mut() {
            Sink::Terminal(_) => Ok(()),
            Sink::File(file) => file.commit(),
        });
        self.judge(finished).map(drop)
    }

    fn judge(&mut self, written: io::Result<()>) -> Result<bool, Failure> {
        match written {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            Err(error) => {
                // On a full disk, the room that it took is better left to the recording.
                if let Sink::File(file) = self.out.get_mut() {
                    file.discard();
                }
                Err(Failure::writing(self.path, error))
            }
        }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    tick: u64,
    checksum: String,
    objects: BTreeMap<&'a str, ObjectLine>,
    events: Vec<EventLine<'a>>,
}

impl<'a> Line<'a> {
    fn of(sim: &'a Sim) -> Self {
        let named =
            sim.world().names().filter_map(|(name, id)| Some((name, ObjectLine::of(sim.world(), id)?)));
        Self {
            tick: sim.tick(),
            checksum: json::hex(sim.checksum()),
            objects: named.collect(),
            events: sim.events().iter().map(|event| EventLine::of(sim, event)).collect(),
        }
    }
}

type Weights = BTreeMap<String, f32>;

#[derive(Serialize)]
struct ObjectLine {
    position: [f32; 3],
    rotation: [f32; 4],
    velocity: [f32; 3],
    /// In degrees a second.
    spin: [f32; 3],
    /// Whether it is drawn.
    visible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    grounded: Option<bool>,
    /// The base layer.
    #[serde(skip_serializing_if = "Option::is_none")]
    animation: Option<Weights>,
    /// The layers over it, by number.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    layers: BTreeMap<u8, Weights>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enabled: Option<bool>,
}

impl ObjectLine {
    fn of(world: &World, id: ObjectId) -> Option<Self> {
        let (object, transform) = (world.get::<Object>(id).ok()?, world.shown_transform(id).ok()?);
        let velocity = world.velocity(id).ok()?;
        let can_stand = world.has::<Character>(id) || world.has::<Mover>(id) || world.has::<Body>(id);
        let mut layers = weights(world, id);
        Some(Self {
            position: transform.position.to_array(),
            rotation: transform.rotation.to_array(),
            velocity: velocity.linear.to_array(),
            spin: velocity.spin.to_array().map(f32::to_degrees),
            visible: object.visible && object.is_active(),
            grounded: can_stand.then(|| object.is_grounded()),
            animation: layers.remove(&0),
            layers,
            scale: Some(transform.scale.to_array()).filter(|scale| *scale != [1.0; 3]),
            enabled: (!object.is_active()).then_some(false),
        })
    }
}

/// Each layer's clips by name, or by index where they have none.
fn weights(world: &World, id: ObjectId) -> BTreeMap<u8, Weights> {
    let mut layers = BTreeMap::<u8, Weights>::new();
    let Some(samples) = world.clips(id).ok().filter(|_| world.has::<crate::Animator>(id)) else {
        return layers;
    };
    layers.insert(0, Weights::new());
    for sample in samples {
        let name = world.rig(id).ok().and_then(|rig| rig.clips.get(sample.clip as usize)?.name.clone());
        let name = name.unwrap_or_else(|| sample.clip.to_string());
        *layers.entry(sample.layer).or_default().entry(name).or_default() += sample.weight;
    }
    layers
}

#[derive(Serialize)]
struct EventLine<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<&'a str>,
    #[serde(flatten)]
    detail: Option<serde_json::Value>,
}

impl<'a> EventLine<'a> {
    fn of(sim: &'a Sim, event: &Event) -> Self {
        use serde_json::json;

        let content = sim.content();
        let detail = match (&event.detail, event.contact()) {
            (_, Some(contact)) => {
                let mut touch = json!({
                    "point": json::vector(contact.point),
                    "normal": json::vector(contact.normal),
                    "impulse": json::number(contact.impulse),
                });
                for (key, part) in [("part", contact.part), ("other_part", contact.other_part)] {
                    part.into_iter().for_each(|part| touch[key] = json!(part));
                }
                for (prefix, id) in [("", event.object), ("other_", event.other)] {
                    if let Some(bone) = id.and_then(|id| sim.world().bone_at(id, contact.point)) {
                        touch[format!("{prefix}bone")] = json!(bone.name);
                        touch[format!("{prefix}owner")] = json!(sim.world().label(bone.owner));
                    }
                }
                Some(touch)
            }
            (Detail::Joint(joint), _) => Some(json!({ "joint": joint })),
            (Detail::Kind(kind), _) => {
                let key = if event.item().is_some() { "item" } else { "prefab" };
                content.kind_name(*kind).map(|name| json!({ key: name }))
            }
            (Detail::Name(name), _) => Some(json!({ "name": &**name })),
            (Detail::Clip(clip), _) => Some(json!({ "clip": clip })),
            (Detail::Player(player), _) => Some(json!({ "player": player.0 })),
            _ => sim.world().describe_event(event).map(|payload| json!({ "value": json::value(&payload) })),
        };
        let sound = event.sound.and_then(|cue| content.scene().sounds.get(cue.sound.index()));
        Self {
            kind: event.kind.name(),
            object: event.object.map(|id| sim.world().label(id)),
            other: event.other.map(|id| sim.world().label(id)),
            sound: sound.map(|sound| &*sound.name),
            detail,
        }
    }
}
