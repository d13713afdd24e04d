//! States and payloads that are not what the sim takes for granted.

use serde::{Deserialize, Serialize};
use tickwork_sim::math::Vec3;
use tickwork_sim::scene::{MoverDef, ObjectDef};
use tickwork_sim::value::{self, Value};
use tickwork_sim::{Command, Data, ObjectId, Plain, Rules, Sim, StateDump};

use crate::support::*;

fn pucks(names: [&str; 2], speed: f32) -> Sim {
    start(scene(
        names.map(|name| ObjectDef::named(name).motion(MoverDef::default().velocity(Vec3::X * speed))),
    ))
}

#[test]
fn a_state_of_other_content_is_refused_by_name() {
    let (dump, mut swapped) = (pucks(["red", "blue"], 1.0).dump().unwrap(), pucks(["blue", "red"], 1.0));
    let dump: StateDump = value::from_bytes(&value::to_bytes(&dump).unwrap()).unwrap();
    let (before, content) = (swapped.checksum(), swapped.content().clone());
    let errors = [
        swapped.load(&dump).unwrap_err(),
        pucks(["a", "b"], 1.0).load_with(content.clone(), &dump).unwrap_err(),
        Sim::from_dump(content, &Plain, &dump).unwrap_err(),
    ];
    for error in errors.map(|error| error.to_string()) {
        assert!(
            error.contains("other content") && error.contains("its \"red\" would be \"blue\""),
            "{error}"
        );
    }
    assert_eq!(swapped.checksum(), before);

    let (mut faster, mut dump) = (pucks(["red", "blue"], 2.0), dump);
    assert!(faster.load(&dump).unwrap_err().to_string().contains("other content"));
    dump.content_hash = None;
    assert_eq!((faster.load(&dump), swapped.load(&dump).is_err()), (Ok(()), true));
}

#[test]
fn the_bytes_of_a_state_are_those_of_its_dump() {
    let sim = pucks(["red", "blue"], 1.0);
    let mut read: StateDump = value::from_bytes(&sim.dump_bytes().unwrap()).unwrap();
    read.belongs_to(sim.content());
    assert_eq!(read, sim.dump().unwrap());
}

/// It comes back as it went, both as an event and as a packed command.
fn assert_survives<T: Data + PartialEq + std::fmt::Debug>(sent: T) {
    let game = |rules: &mut Rules| {
        rules.event::<T>("news");
        rules.command::<T>("order");
    };
    let mut sim = Sim::new(bake(scene([])), &game).unwrap();
    sim.edit(|world| world.emit(None, None, sent.clone())).unwrap();
    assert_eq!(sim.events()[0].payload::<T>().as_ref(), Some(&sent));
    assert_eq!(sim.world().describe_event(&sim.events()[0]), Value::of(&sent).ok());

    let packed = [sim.pack_command(&Command::of("order", &sent).unwrap()).unwrap(), vec![7]].concat();
    let (command, rest) = sim.unpack_command(&packed).unwrap();
    assert_eq!((command.value.read_stored::<T>().unwrap(), rest), (sent, &[7][..]));
}

#[test]
fn a_payload_may_use_any_of_serdes_forms() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        Quiet,
        Blast { at: Vec3, power: u8 },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Count(u32),
        Word(String),
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "t", content = "c")]
    enum Adjacent {
        By(ObjectId),
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first: Option<u8>,
        second: u8,
        third: u8,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        inner: Sparse,
    }
    let sparse = Sparse { first: None, second: 1, third: 0 };
    [Tagged::Quiet, Tagged::Blast { at: Vec3::Y, power: 3 }].into_iter().for_each(assert_survives);
    [Untagged::Count(5), Untagged::Word("five".into())].into_iter().for_each(assert_survives);
    assert_survives(Adjacent::By(ObjectId::from_bits(9)));
    assert_survives(Flat { inner: sparse.clone() });
    assert_survives(sparse);
    assert_survives((1_u8, 2.5_f32));
}

#[test]
fn a_payload_that_cannot_be_read_back_is_refused() {
    #[derive(Clone, Serialize, Deserialize)]
    enum OneWay {
        Known,
        #[serde(skip_deserializing)]
        Lost,
    }
    let mut sim = Sim::new(bake(scene([])), &|rules: &mut Rules| rules.event::<OneWay>("news")).unwrap();
    sim.edit(|world| world.emit(None, None, OneWay::Known)).unwrap();
    let error = sim.edit(|world| world.emit(None, None, OneWay::Lost)).unwrap_err().to_string();
    assert!(error.contains("news") && error.contains("read back"), "{error}");
}
