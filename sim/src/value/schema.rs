//! The shape of a type, so that a later build can hash a value as an earlier one did.
//!
//! The shape is taken from how samples of the type serialize, since that is what the hash sees. To hash as
//! recorded, a value's words are gathered under their field names, and then mixed in the recorded order,
//! leaving out the fields that the recording did not know.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::hash::{Lanes, Part, Words, flatten};
use super::sample::samples;

/// The names and order of a type's fields and variants, at every depth.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// Each with the number of its parent. The root is 0, and is not listed: entry `n` has number `n + 1`.
    nodes: Vec<(u32, Label)>,
}

/// A stored [`Part`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Label {
    Struct(String),
    Field(String),
    Tuple,
    Place(u32),
    Enum(String),
    Variant(String, u32),
    Item,
    Key,
}

impl From<Part> for Label {
    fn from(part: Part) -> Self {
        match part {
            Part::Struct(name) => Self::Struct(name.into()),
            Part::Field(name) => Self::Field(name.into()),
            Part::Tuple => Self::Tuple,
            Part::Place(place) => Self::Place(place),
            Part::Enum(name) => Self::Enum(name.into()),
            Part::Variant(name, index) => Self::Variant(name.into(), index),
            Part::Item => Self::Item,
            Part::Key => Self::Key,
        }
    }
}

impl Schema {
    /// The schema of a type. Where the type's `Deserialize` refuses made-up values, the schema is blank, and
    /// a field added there changes the checksum.
    pub fn of<T: Serialize + DeserializeOwned>() -> Self {
        let mut schema = Self::default();
        samples(|sample: &T| schema.merge(0, &Tracer::trace(sample)));
        schema
    }

    /// The names of its fields and variants, at any depth.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|(_, label)| match label {
            Label::Field(name) | Label::Variant(name, _) => Some(name.as_str()),
            _ => None,
        })
    }

    fn merge(&mut self, parent: u32, pieces: &[Piece]) {
        for piece in pieces {
            let Piece::Group(part, inner) = piece else { continue };
            let node = (parent, Label::from(*part));
            let place = self.nodes.iter().position(|known| *known == node).unwrap_or_else(|| {
                self.nodes.push(node);
                self.nodes.len() - 1
            });
            self.merge(place as u32 + 1, inner);
        }
    }

    fn children(&self, parent: Option<u32>) -> impl Iterator<Item = (u32, &Label)> {
        // A child is listed after its parent.
        let later = (1..).zip(&self.nodes).skip(parent.map_or(usize::MAX, |parent| parent as usize));
        later.filter(move |(_, node)| Some(node.0) == parent).map(|(number, node)| (number, &node.1))
    }

    /// The node for `part` under `parent`. A type that has been renamed is known by its place; one that
    /// tracing did not reach there, as in a recursive type, by its name.
    fn find(&self, parent: Option<u32>, part: Part) -> Option<u32> {
        let by_place = self.children(parent).find(|(_, label)| match (label, part) {
            (Label::Place(recorded), Part::Place(now)) => *recorded == now,
            (Label::Struct(_), Part::Struct(_)) | (Label::Enum(_), Part::Enum(_)) => true,
            (Label::Tuple, Part::Tuple) | (Label::Item, Part::Item) | (Label::Key, Part::Key) => true,
            _ => false,
        });
        let by_name = || match part {
            Part::Struct(name) | Part::Enum(name) if !name.is_empty() => self.labelled(&part.into()).next(),
            _ => None,
        };
        by_place.map(|(number, _)| number).or_else(by_name)
    }

    fn labelled(&self, label: &Label) -> impl Iterator<Item = u32> {
        (1..).zip(&self.nodes).filter(move |(_, node)| node.1 == *label).map(|(number, _)| number)
    }

    fn mix(&self, parent: Option<u32>, pieces: &[Piece], lanes: &mut Lanes) {
        for piece in pieces {
            match piece {
                Piece::Word(word) => lanes.word(*word),
                Piece::Group(part, inner) => match (part, self.find(parent, *part)) {
                    (Part::Struct(_), Some(node)) => self.mix_fields(node, inner, lanes),
                    (Part::Enum(_), Some(node)) => self.mix_variant(node, inner, lanes),
                    (Part::Place(_), None) if parent.is_some() => {}
                    (_, node) => self.mix(node, inner, lanes),
                },
            }
        }
    }

    fn mix_fields(&self, node: u32, fields: &[Piece], lanes: &mut Lanes) {
        let recorded: Vec<_> = self.children(Some(node)).collect();
        let same = |label: &Label, field: &Piece| matches!((label, field), (Label::Field(recorded), Piece::Group(Part::Field(now), _)) if recorded == now);
        let mut free: Vec<_> =
            fields.iter().map(|field| !recorded.iter().any(|old| same(old.1, field))).collect();
        let mut next = 0;
        for (number, label) in recorded {
            // A field whose name is gone was renamed: it is the nearest new one after the last.
            let renamed = || (next..fields.len()).chain(0..next).find(|&place| free[place]);
            let Some(place) = fields.iter().position(|field| same(label, field)).or_else(renamed) else {
                continue;
            };
            (free[place], next) = (false, place + 1);
            if let Piece::Group(_, inner) = &fields[place] {
                self.mix(Some(number), inner, lanes);
            }
        }
    }

    fn mix_variant(&self, node: u32, inner: &[Piece], lanes: &mut Lanes) {
        let [Piece::Group(Part::Variant(name, index), words)] = inner else { return };
        let recorded = || {
            // Where an enum is used in several places, tracing may have met each variant in only one.
            let nodes = [node].into_iter().chain(self.labelled(&self.nodes[node as usize - 1].1));
            nodes.flat_map(|node| self.children(Some(node))).filter_map(|(number, label)| match label {
                Label::Variant(name, index) => Some((number, name, *index)),
                _ => None,
            })
        };
        let found = recorded().find(|old| old.1 == name).or_else(|| recorded().find(|old| old.2 == *index));
        lanes.word(found.map_or(*index, |old| old.2));
        self.mix(found.map(|old| old.0), words.get(1..).unwrap_or_default(), lanes);
    }
}

/// What [`hash`](super::hash) gave in the build whose schema was `recorded`, if the type has since gained
/// fields or variants, or had them reordered or renamed in place.
pub(crate) fn hash_as<T: Serialize + ?Sized>(seed: u64, value: &T, recorded: &Schema) -> u64 {
    let mut lanes = Lanes::new(seed);
    recorded.mix(Some(0), &Tracer::trace(value), &mut lanes);
    lanes.finish().hash
}

enum Piece {
    Word(u32),
    Group(Part, Vec<Piece>),
}

/// Gathers a value's words under the parts that they belong to.
#[derive(Default)]
struct Tracer {
    pieces: Vec<Piece>,
    outer: Vec<(Part, Vec<Piece>)>,
}

impl Tracer {
    fn trace<T: Serialize + ?Sized>(value: &T) -> Vec<Piece> {
        let mut tracer = Self::default();
        flatten(value, &mut tracer);
        while !tracer.outer.is_empty() {
            tracer.close();
        }
        tracer.pieces
    }
}

impl Words for Tracer {
    fn word(&mut self, word: u32) {
        self.pieces.push(Piece::Word(word));
    }

    fn open(&mut self, part: Part) {
        self.outer.push((part, std::mem::take(&mut self.pieces)));
    }

    fn close(&mut self) {
        if let Some((part, outer)) = self.outer.pop() {
            let inner = std::mem::replace(&mut self.pieces, outer);
            self.pieces.push(Piece::Group(part, inner));
        }
    }
}
