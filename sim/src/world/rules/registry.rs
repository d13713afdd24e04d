//! One registration per type, and everything that follows from it.
//!
//! The state's machinery never names a component or a resource. It walks these entries, each of which knows
//! how to copy, hash, describe, read and check its type. Built-in types and a game's are entries alike.

use std::any::{Any, TypeId};

use hecs::{Archetype, EntityBuilder, EntityRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::scene::check::Checked;
use crate::value::{Encoded, Schema, Value, ValueError, hash, hash_as};
use crate::world::patch::Patched;
use crate::{Content, ObjectId};

/// What a component, a resource, an event or a command must be. Derive `Clone`, `Serialize` and
/// `Deserialize`, and it is.
pub trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// A value whose type only its entry knows: a resource, or a `Vec` of components.
pub(crate) type Erased = Box<dyn Any + Send + Sync>;

/// What a built-in type asks of its values besides being finite. After it, no system may panic on them.
pub(crate) type Check<T> = fn(&T, &Content) -> Checked;

pub(crate) struct Entry<Ops: ?Sized> {
    pub name: &'static str,
    pub type_id: TypeId,
    /// False: saved and restored, but left out of the checksum.
    pub hashed: bool,
    /// A component that only the sim may add or remove.
    pub fixed: bool,
    /// A component whose change can move a collider or wake a body.
    pub physical: bool,
    /// A component whose object cannot be given a collider.
    pub shapeless: bool,
    /// A resource that survives a change of level.
    pub carried: bool,
    /// For a resource: whether a value adds nothing to the checksum.
    pub is_blank: fn(&Erased) -> bool,
    /// For a resource that needs more than new ids when its scene is edited.
    pub patched: Option<Patched>,
    pub ops: Box<Ops>,
}

impl<Ops: ?Sized> Entry<Ops> {
    pub fn new<T: 'static>(name: &'static str, ops: Box<Ops>) -> Self {
        Self {
            name,
            type_id: TypeId::of::<T>(),
            hashed: true,
            fixed: false,
            physical: false,
            shapeless: false,
            carried: false,
            is_blank: |_| false,
            patched: None,
            ops,
        }
    }

    pub fn unhashed(&mut self) -> &mut Self {
        self.hashed = false;
        self
    }

    pub fn physical(&mut self) -> &mut Self {
        self.physical = true;
        self
    }

    pub fn shapeless(&mut self) -> &mut Self {
        self.shapeless = true;
        self
    }

    pub fn carried(&mut self) -> &mut Self {
        self.carried = true;
        self
    }
}

impl Entry<dyn ResourceOps> {
    pub fn patched(&mut self, patched: Patched) -> &mut Self {
        self.patched = Some(patched);
        self
    }

    /// Leaves the resource, a `T`, out of the checksum while it is its default. A scene that does not use it then
    /// has the checksums that it had before there was such a resource.
    pub fn blank_by_default<T: Default + PartialEq + 'static>(&mut self) {
        self.is_blank = |resource| *cast::<T>(resource) == T::default();
    }

    pub fn checksum(&self, resource: &Erased, recorded: Option<&Schema>) -> u64 {
        if (self.is_blank)(resource) { 0 } else { self.ops.checksum(resource, recorded) }
    }
}

/// The operations on a type `T`, as either trait below.
pub(crate) struct Typed<T>(pub Check<T>);

impl<T: Data> Typed<T> {
    fn verify(&self, value: &T, content: &Content) -> Checked {
        crate::scene::check::finite(value)?;
        self.0(value, content)
    }
}

#[inline]
fn hash_of<T: Data>(seed: u64, value: &T, recorded: Option<&Schema>) -> u64 {
    match recorded {
        None => hash(seed, value).hash,
        Some(schema) => hash_as(seed, value, schema),
    }
}

fn cast<T: 'static>(erased: &Erased) -> &T {
    erased.downcast_ref().expect("an entry is only given values that it made")
}

fn cast_mut<T: 'static>(erased: &mut Erased) -> &mut T {
    erased.downcast_mut().expect("an entry is only given values that it made")
}

/// A component type. A *column* is an erased `Vec` of it.
pub(crate) trait ComponentOps: Send + Sync {
    fn schema(&self) -> Schema;
    fn size(&self) -> usize;
    fn new_column(&self) -> Erased;
    fn save(&self, from: &Archetype, column: &mut Erased);
    fn restore(&self, column: &Erased, to: &Archetype);
    fn add(&self, column: &Erased, row: usize, to: &mut EntityBuilder);
    /// The sum of each row's hash, which therefore does not depend on the order of the rows.
    fn checksum(&self, archetype: &Archetype, ids: &[ObjectId], recorded: Option<&Schema>) -> u64;
    /// The hash of one object's component; 0 if it has none.
    fn digest(&self, entity: EntityRef<'_>) -> u64;
    fn value(&self, entity: EntityRef<'_>) -> Option<Result<Value, ValueError>>;
    fn encoded(&self, entity: EntityRef<'_>) -> Option<Result<Encoded, ValueError>>;
    /// A column of one, from a scene file if it is `authored`, and otherwise from a stored state.
    fn read(&self, value: &Value, authored: bool, content: &Content) -> Checked<Erased>;
    fn check(&self, entity: EntityRef<'_>, content: &Content) -> Checked;
}

impl<T: Data> ComponentOps for Typed<T> {
    fn schema(&self) -> Schema {
        Schema::of::<T>()
    }

    fn size(&self) -> usize {
        size_of::<T>()
    }

    fn new_column(&self) -> Erased {
        Box::new(Vec::<T>::new())
    }

    fn save(&self, from: &Archetype, column: &mut Erased) {
        if let Some(live) = from.get::<&T>() {
            live[..].clone_into(cast_mut::<Vec<T>>(column));
        }
    }

    fn restore(&self, column: &Erased, to: &Archetype) {
        if let Some(mut live) = to.get::<&mut T>() {
            live.clone_from_slice(cast::<Vec<T>>(column));
        }
    }

    fn add(&self, column: &Erased, row: usize, to: &mut EntityBuilder) {
        to.add(cast::<Vec<T>>(column)[row].clone());
    }

    fn checksum(&self, archetype: &Archetype, ids: &[ObjectId], recorded: Option<&Schema>) -> u64 {
        let Some(rows) = archetype.get::<&T>() else { return 0 };
        rows.iter().zip(ids).fold(0, |sum, (row, id)| sum.wrapping_add(hash_of(id.to_bits(), row, recorded)))
    }

    fn digest(&self, entity: EntityRef<'_>) -> u64 {
        entity.get::<&T>().map_or(0, |component| hash(0, &*component).hash)
    }

    fn value(&self, entity: EntityRef<'_>) -> Option<Result<Value, ValueError>> {
        entity.get::<&T>().map(|component| Value::of(&*component))
    }

    fn encoded(&self, entity: EntityRef<'_>) -> Option<Result<Encoded, ValueError>> {
        entity.get::<&T>().map(|component| Encoded::of(&*component))
    }

    fn read(&self, value: &Value, authored: bool, content: &Content) -> Checked<Erased> {
        let component: T = if authored { content.read(value)? } else { value.read_stored()? };
        self.verify(&component, content)?;
        Ok(Box::new(vec![component]))
    }

    fn check(&self, entity: EntityRef<'_>, content: &Content) -> Checked {
        entity.get::<&T>().map_or(Ok(()), |component| self.verify(&component, content))
    }
}

/// A resource type.
pub(crate) trait ResourceOps: Send + Sync {
    fn schema(&self) -> Schema;
    fn initial(&self) -> Erased;
    fn copy(&self, from: &Erased, to: &mut Erased);
    fn checksum(&self, resource: &Erased, recorded: Option<&Schema>) -> u64;
    fn value(&self, resource: &Erased) -> Result<Value, ValueError>;
    fn encoded(&self, resource: &Erased) -> Result<Encoded, ValueError>;
    fn read(&self, value: &Value, content: &Content) -> Checked<Erased>;
    fn check(&self, resource: &Erased, content: &Content) -> Checked;
    /// About how much memory it holds.
    fn bytes(&self, resource: &Erased) -> usize;
}

impl<T: Data + Default> ResourceOps for Typed<T> {
    fn schema(&self) -> Schema {
        Schema::of::<T>()
    }

    fn initial(&self) -> Erased {
        Box::new(T::default())
    }

    fn copy(&self, from: &Erased, to: &mut Erased) {
        cast_mut::<T>(to).clone_from(cast(from));
    }

    fn checksum(&self, resource: &Erased, recorded: Option<&Schema>) -> u64 {
        hash_of(0, cast::<T>(resource), recorded)
    }

    fn value(&self, resource: &Erased) -> Result<Value, ValueError> {
        Value::of(cast::<T>(resource))
    }

    fn encoded(&self, resource: &Erased) -> Result<Encoded, ValueError> {
        Encoded::of(cast::<T>(resource))
    }

    fn read(&self, value: &Value, content: &Content) -> Checked<Erased> {
        let resource: T = value.read_stored()?;
        self.verify(&resource, content)?;
        Ok(Box::new(resource))
    }

    fn check(&self, resource: &Erased, content: &Content) -> Checked {
        self.verify(cast(resource), content)
    }

    fn bytes(&self, resource: &Erased) -> usize {
        let mut size = bincode::enc::write::SizeWriter::default();
        let counted =
            bincode::serde::encode_into_writer(cast::<T>(resource), &mut size, bincode::config::legacy());
        size_of::<T>().max(counted.map_or(0, |()| size.bytes_written))
    }
}

/// A game's command or tuning type: something that people write, and that is read once.
pub(crate) type Reader = dyn Fn(&Value, &Content) -> Result<Erased, ValueError> + Send + Sync;

/// A game's event type.
pub(crate) type Describer = dyn Fn(&crate::Event) -> Option<Value> + Send + Sync;

/// The place of `T` among `entries`.
#[inline]
pub(crate) fn position<T: 'static, Ops: ?Sized>(entries: &[Entry<Ops>]) -> Option<usize> {
    entries.iter().position(|entry| entry.type_id == TypeId::of::<T>())
}
