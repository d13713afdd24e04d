use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU8;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};

use super::*;
use crate::Kind;
use crate::math::{Quat, Vec3, vec3};

/// Declares types with everything that these tests need of them.
macro_rules! types {
    ($($item:item)*) => { $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)* };
}

types! {
    struct Marker;
    struct Points(u8);
    enum Mode { Idle, Chase(ObjectId), Patrol { from: Vec3, laps: u32 }, Pair(i8, bool) }
    #[serde(tag = "type")]
    enum Tagged { Move { to: Vec3, mode: Mode } }
    struct Guard {
        home: Vec3,
        points: Points,
        target: Option<ObjectId>,
        modes: Vec<Mode>,
        marker: Marker,
        loot: BTreeMap<u16, Kind>,
    }
}

fn guard() -> Guard {
    let modes =
        vec![Mode::Idle, Mode::Chase(ObjectId::from_bits(7)), Mode::Patrol { from: Vec3::X, laps: 2 }];
    let (target, loot) = (Some(ObjectId::from_bits(7)), [(3, Kind::new("medkit"))].into());
    Guard { home: vec3(1.0, 2.5, -3.0), points: Points(9), target, modes, marker: Marker, loot }
}

fn of(value: &impl Serialize) -> Value {
    Value::of(value).unwrap()
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.map(|(key, value)| (text(key), value)).into())
}

fn authored<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    let names =
        |name: &str| if name == "door" { Ok(ObjectId::from_bits(7)) } else { Err(format!("no {name}")) };
    value.read_authored(&names).map_err(|error| error.to_string())
}

/// Reads an old value as a new type, from a tree and from bytes, and checks that it still hashes the same.
fn upgraded<Old, New>(old: &Old) -> New
where
    Old: Serialize + DeserializeOwned,
    New: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug,
{
    let new: New = of(old).read_stored().unwrap();
    assert_eq!(from_bytes::<New>(&to_bytes(old).unwrap()).unwrap(), new);
    let schema = from_bytes(&to_bytes(&Schema::of::<Old>()).unwrap()).unwrap();
    assert_eq!(hash_as(5, &new, &schema), hash(5, old).hash);
    new
}

#[test]
fn every_kind_of_type_comes_back() {
    let tagged = Tagged::Move { to: Vec3::Y, mode: Mode::Pair(-3, true) };
    let all = (guard(), tagged, i128::MIN, u128::MAX, 'é', Some(None::<u8>), f64::MIN_POSITIVE, of(&guard()));
    assert_eq!(of(&all).read_stored(), Ok(all.clone()));
    assert_eq!(authored(&of(&all)), Ok(all.clone()));
    assert_eq!(from_bytes(&to_bytes(&all).unwrap()), Ok(all));
}

#[test]
fn a_value_is_its_own_tree_and_passes_through_bincode() {
    let (value, config) = (of(&guard()), bincode::config::standard());
    assert_eq!(of(&value), value);
    let bytes = bincode::serde::encode_to_vec(&value, config).unwrap();
    assert_eq!(bincode::serde::decode_from_slice::<Value, _>(&bytes, config).unwrap().0, value);
    assert_eq!(value.get("home.y"), Some(&Value::F32(2.5)));
    assert_eq!(value.get("modes.1.Chase"), Some(&Value::Id(ObjectId::from_bits(7))));
    assert_eq!(
        value.get("modes").unwrap().to_string(),
        "[Idle, Chase(#7), Patrol({from: (1.0, 0.0, 0.0), laps: 2})]"
    );
}

#[test]
fn bytes_and_hashes_never_change() {
    let bytes = b"\x0d\x0f\x00\x04Vec2\x11\x00\x01x\x06\0\0\x80\x3f\x11\x00\x01y\x06\0\0\0\0\x00\
        \x0f\x01\x21\x06\0\0\0\0\x22\x06\0\0\x80\x3f\x00\x04\x05\x00";
    assert_eq!(to_bytes(&(glam::Vec2::X, glam::Vec2::Y, -3)).unwrap(), bytes);
    assert_eq!(hash(1, &(7_u32, 1.5_f32, "ab", Some(u64::MAX))).hash, 0x1b98_c586_dbeb_66cd);
}

#[test]
fn a_scene_file_may_write_things_the_short_way() {
    let patrol = table([("from", of(&[1, 0, 0])), ("laps", Value::Int(2))]);
    let written = table([
        ("home", Value::List(vec![Value::Int(1), Value::F64(2.5), Value::Int(-3)])),
        ("points", Value::Int(9)),
        ("target", text("door")),
        (
            "modes",
            Value::List(vec![text("Idle"), table([("Chase", text("door"))]), table([("Patrol", patrol)])]),
        ),
        ("marker", table([])),
        ("loot", table([("3", text("medkit"))])),
    ]);
    assert_eq!(authored(&written), Ok(guard()));
    assert_eq!(authored(&Value::Bool(true)), Ok(Marker));
}

#[test]
fn mistakes_in_a_scene_file_are_named() {
    let error = |key, value| authored::<Guard>(&table([(key, value)])).unwrap_err();
    assert_eq!(error("hmoe", Value::Unit), "`hmoe`: unknown key `hmoe`; did you mean `home`?");
    assert_eq!(error("modes", of(&["idle"])), "`modes.0`: unknown variant `idle`; did you mean `Idle`?");
    assert_eq!(error("points", Value::Int(300)), "`points`: must be from 0 to 255, not 300");
    assert_eq!(error("points", Value::F64(1.5)), "`points`: expected a whole number, found 1.5");
    assert_eq!(error("home", of(&[1, 2])), "`home`: expected a list of 3, found one of 2");
    assert_eq!(error("home", of(&[1, 2, 3, 4])), "`home`: expected a list of 3, found one of 4");
    assert_eq!(error("home", of(&[0.0, f64::NAN, 0.0])), "`home.1`: must be a finite number");
    assert_eq!(error("home", of(&[1e300, 0.0, 0.0])), "`home.0`: 1e300 is too large for single precision");
    assert_eq!(error("target", text("gate")), "`target`: no gate");
    assert_eq!(error("marker", table([("a", Value::Unit)])), "`marker.a`: unknown key `a`; there are none");
    assert_eq!(error("points", Value::Int(1)), "`home` is missing");
    assert_eq!(nearest("zebra", ["home", "points"]), None);
}

#[test]
fn a_type_may_gain_reorder_and_rename_fields_at_any_depth() {
    fn seven() -> u8 {
        7
    }
    types! {
        enum OldState { Off, On { level: u8 } }
        struct OldItem { count: u8, state: OldState }
        struct Old { hp: i32, name: String, items: Vec<OldItem>, best: Option<OldItem>, tag: Marker, pair: Points }
        enum State { Broken, Off, On { heat: f32, level: u8 } }
        struct Item { state: State, turn: Quat, count: u8 }
        struct Tag { since: u64 }
        struct Pair(u8, bool);
        #[serde(deny_unknown_fields)]
        struct New {
            #[serde(alias = "hp")]
            health: i32,
            #[serde(default = "seven")]
            lives: u8,
            name: String,
            best: Option<Item>,
            items: Vec<Item>,
            tag: Tag,
            pair: Pair,
        }
    }
    let item = |count, state| OldItem { count, state };
    let (items, best) =
        (vec![item(1, OldState::Off), item(2, OldState::On { level: 3 })], Some(item(4, OldState::Off)));
    let old = Old { hp: -5, name: "a".into(), items, best, tag: Marker, pair: Points(6) };
    let new: New = of(&old).read_stored().unwrap();
    assert_eq!((new.lives, new.health, &new.tag, &new.pair), (7, -5, &Tag { since: 0 }, &Pair(6, false)));
    assert_eq!(
        new.items[1],
        Item { state: State::On { heat: 0.0, level: 3 }, turn: Quat::IDENTITY, count: 2 }
    );
    let mut new: New = upgraded(&old);
    new.items[1].count += 1;
    assert_ne!(hash_as(5, &new, &Schema::of::<Old>()), hash(5, &old).hash);
    assert_eq!(of(&new).read_stored::<Tag>(), Ok(Tag { since: 0 }));
}

#[test]
fn recursive_and_choosy_types_have_schemas() {
    mod old {
        use super::*;
        types! { pub enum Tree { Fork(Box<Tree>, Box<Tree>), Leaf { size: NonZeroU8, more: Vec<Tree> } } }
    }
    types! { enum Tree { Fork(Box<Tree>, Box<Tree>), Leaf { age: u8, size: NonZeroU8, more: Vec<Tree> } } }
    let leaf = |more| old::Tree::Leaf { size: NonZeroU8::MAX, more };
    let tree = (0..6)
        .fold(leaf(vec![]), |tree, _| old::Tree::Fork(Box::new(leaf(vec![tree.clone()])), Box::new(tree)));
    assert!(matches!(upgraded(&tree), Tree::Fork(..)));
    assert_eq!(upgraded::<_, Guard>(&guard()), guard());
}

#[test]
fn every_bit_and_the_seed_reach_the_hash() {
    let (numbers, mut seen) = ([1.5_f32; 11], BTreeSet::new());
    for (seed, bit) in (0..8).flat_map(|seed| (0..11 * 32).map(move |bit| (seed, bit))) {
        let mut changed = numbers;
        changed[bit / 32] = f32::from_bits(changed[bit / 32].to_bits() ^ 1 << (bit % 32));
        let hashed = hash(seed, &changed);
        assert!(seen.insert(hashed.hash));
        assert_eq!(hashed.finite, changed[bit / 32].is_finite());
        assert!((12..=52).contains(&(hashed.hash ^ hash(seed, &numbers).hash).count_ones()));
    }
    let sum = |a: u32, b: u32| hash(1, &a).hash.wrapping_add(hash(2, &b).hash);
    assert_ne!(sum(1, 2), sum(2, 1));
    assert!(!hash(0, &f64::NEG_INFINITY).finite && hash(0, &(f64::MAX, f32::MIN)).finite);
}

#[test]
fn differences_and_non_finite_numbers_have_paths() {
    let mut changed = guard();
    changed.modes[2] = Mode::Patrol { from: vec3(1.0, -0.0, f32::INFINITY), laps: 2 };
    changed.loot.clear();
    let paths: Vec<_> = of(&guard()).differences(&of(&changed)).into_iter().map(|found| found.path).collect();
    assert_eq!(paths, ["modes.2.Patrol.from.y", "modes.2.Patrol.from.z", "loot.3"]);
    assert_eq!(of(&changed).non_finite().as_deref(), Some("modes.2.Patrol.from.z"));
    assert_eq!(of(&changed).first_difference(&of(&changed)), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_bytes_never_panic(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..48_u8), 1..4)) {
        let mut bytes = to_bytes(&guard()).unwrap();
        prop_assert!(from_bytes::<Guard>(&bytes[..edits[0].0.index(bytes.len())]).is_err());
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        let _ = from_bytes::<Guard>(&bytes);
        if let Ok(value) = from_bytes::<Value>(&bytes) {
            prop_assert!(from_bytes::<Value>(&to_bytes(&value).unwrap()).unwrap().same_bits(&value));
        }
    }
}
