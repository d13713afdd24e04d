//! The ids of objects and players, and kinds.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Names one object for ever: once it is despawned, no other object has this id.
///
/// Ids are the same on every peer and in every replay, and their order is the order of every query.
/// In a scene file, a field of this type is written as the object's name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(u64);

const INDEX_BITS: u32 = 20;
const SCENERY: u64 = 1 << INDEX_BITS;
const GENERATION_SHIFT: u32 = INDEX_BITS + 1;

impl ObjectId {
    /// The id of the `generation`-th object to use a slot of the state.
    pub(crate) const fn live(slot: u32, generation: u32) -> Self {
        Self((generation as u64) << GENERATION_SHIFT | slot as u64)
    }

    /// The id of a static object of the content.
    pub(crate) const fn scenery(index: u32) -> Self {
        Self(SCENERY | index as u64)
    }

    /// The id under which a piece of an object in the state is drawn, such as a wheel. It names no object, since no static
    /// one has a generation.
    pub(crate) const fn piece(self, number: u8) -> Self {
        let generation = (self.generation() << 8 | (number as u64 + 1)) & u32::MAX as u64;
        Self(generation << GENERATION_SHIFT | SCENERY | self.index() as u64)
    }

    /// The object that a drawn piece belongs to, such as a wheel's vehicle. Any other id is its own.
    #[must_use]
    pub const fn whole(self) -> Self {
        match self.is_scenery() && self.generation() > 0 {
            true => Self::live(self.index() as u32, (self.generation() >> 8) as u32),
            false => self,
        }
    }

    pub(crate) const fn is_scenery(self) -> bool {
        self.0 & SCENERY != 0
    }

    /// The slot, or the place among the scenery.
    pub(crate) const fn index(self) -> usize {
        (self.0 & (SCENERY - 1)) as usize
    }

    pub(crate) const fn generation(self) -> u64 {
        self.0 >> GENERATION_SHIFT
    }

    /// The id as a number below 2⁵³, for a host's own tables and messages.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any other number gives an id that names nothing.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value for each slot of the state, and for each static object that a game has set moving. Generations are not told apart.
#[derive(Debug, Default)]
pub(crate) struct IdTable<T>([Vec<T>; 2]);

impl<T: Clone + Default> IdTable<T> {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&T> {
        self.0[usize::from(id.is_scenery())].get(id.index())
    }

    /// Gives every place its default again.
    pub fn reset(&mut self) {
        self.0.iter_mut().for_each(|list| list.fill(T::default()));
    }

    /// It grows to have the place.
    #[inline]
    pub fn slot(&mut self, id: ObjectId) -> &mut T {
        let list = &mut self.0[usize::from(id.is_scenery())];
        if list.len() <= id.index() {
            list.resize(id.index() + 1, T::default());
        }
        &mut list[id.index()]
    }
}

/// What sort of thing an object is: its `kind` key, or else the name of its prefab.
///
/// It is a hash of the name, so it is the same in every scene and can be a constant:
/// `const MEDKIT: Kind = Kind::new("medkit")`. Baking refuses two names with one hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Kind(u32);

impl Kind {
    /// The kind of an object that has neither a `kind` nor a prefab.
    pub const NONE: Self = Self(0);

    /// The kind of this name.
    pub const fn new(name: &str) -> Self {
        // FNV-1a, kept off zero.
        let (bytes, mut hash, mut at) = (name.as_bytes(), 0x811c_9dc5_u32, 0);
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u32).wrapping_mul(0x0100_0193);
            at += 1;
        }
        Self(if hash == 0 { 1 } else { hash })
    }
}

impl From<&str> for Kind {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

/// One of up to 64 players.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u8);
