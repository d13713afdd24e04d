//! Walking objects, always in id order.
//!
//! hecs's storage order follows the history of spawns, which a mispredicted future changes, so every walk sorts first.
//! A game's `&mut` says only that it may have written. For components that physics reads, a hash before and after the
//! visit tells whether it did, so that walking all bodies wakes none.

use hecs::Entity;
use smallvec::SmallVec;

use crate::{Data, Error, ErrorKind, Kind, Object, ObjectId, Result, World};

/// What [`World::each`] can ask for: `&T`, `&mut T`, an `Option` of either, or a tuple of up to eight of those.
pub trait Query: sealed::Parts {}

impl<Q: sealed::Parts> Query for Q {}

mod sealed {
    use std::any::{TypeId, type_name};

    use crate::Data;

    #[derive(Debug)]
    pub struct Part {
        pub type_id: TypeId,
        pub type_name: &'static str,
        pub written: bool,
    }

    /// It does not extend `hecs::Query`, which would make that crate's version a part of ours.
    pub trait Parts {
        type Item<'a>;
        type Raw: for<'a> hecs::Query<Item<'a> = Self::Item<'a>>;

        fn parts(visit: &mut dyn FnMut(Part));
    }

    impl<T: Data> Parts for &T {
        type Item<'a> = &'a T;
        type Raw = Self;

        fn parts(visit: &mut dyn FnMut(Part)) {
            visit(Part { type_id: TypeId::of::<T>(), type_name: type_name::<T>(), written: false });
        }
    }

    impl<T: Data> Parts for &mut T {
        type Item<'a> = &'a mut T;
        type Raw = Self;

        fn parts(visit: &mut dyn FnMut(Part)) {
            visit(Part { type_id: TypeId::of::<T>(), type_name: type_name::<T>(), written: true });
        }
    }

    impl<Q: Parts> Parts for Option<Q> {
        type Item<'a> = Option<Q::Item<'a>>;
        type Raw = Option<Q::Raw>;

        fn parts(visit: &mut dyn FnMut(Part)) {
            Q::parts(visit);
        }
    }

    macro_rules! tuples {
        () => {};
        ($first:ident $($rest:ident)*) => {
            impl<$first: Parts, $($rest: Parts),*> Parts for ($first, $($rest,)*) {
                type Item<'a> = ($first::Item<'a>, $($rest::Item<'a>,)*);
                type Raw = ($first::Raw, $($rest::Raw,)*);

                fn parts(visit: &mut dyn FnMut(Part)) {
                    $first::parts(visit);
                    $($rest::parts(visit);)*
                }
            }
            tuples!($($rest)*);
        };
    }

    tuples!(A B C D E F G H);
}

/// Object ids in order. It borrows nothing, so the world may be changed while it is walked, and up to 64
/// take no allocation.
#[derive(Clone, Debug, Default)]
pub struct ObjectIds {
    ids: SmallVec<[ObjectId; 64]>,
    next: usize,
}

impl ObjectIds {
    /// The ids that are left.
    pub fn as_slice(&self) -> &[ObjectId] {
        &self.ids[self.next..]
    }

    /// Whether none is left.
    pub fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }
}

/// Sorts the ids, and drops repeats.
impl FromIterator<ObjectId> for ObjectIds {
    fn from_iter<I: IntoIterator<Item = ObjectId>>(source: I) -> Self {
        let mut ids = SmallVec::from_iter(source);
        ids.sort_unstable();
        ids.dedup();
        Self { ids, next: 0 }
    }
}

impl Iterator for ObjectIds {
    type Item = ObjectId;

    fn next(&mut self) -> Option<ObjectId> {
        let id = *self.ids.get(self.next)?;
        self.next += 1;
        Some(id)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.as_slice().len(), Some(self.as_slice().len()))
    }
}

impl ExactSizeIterator for ObjectIds {}

impl World {
    /// Calls `visit` for each object that has the components, disabled ones too, in id order.
    ///
    /// Static objects with no component of the game's are not visited unless the game has changed them: find
    /// those by name, by kind or with a cast.
    ///
    /// ```
    /// # use tickwork_sim::*;
    /// fn drag(world: &mut World) -> Result {
    ///     world.each::<(&Transform, &mut Velocity)>(|_id, (transform, velocity)| {
    ///         if transform.position.y < 0.0 {
    ///             velocity.linear *= 0.9;
    ///         }
    ///     })
    /// }
    /// ```
    pub fn each<Q: Query>(&mut self, mut visit: impl FnMut(ObjectId, Q::Item<'_>)) -> Result {
        let written = self.written_by::<Q>()?;
        self.settle_write();
        let objects = self.in_order::<Q::Raw>();
        for &(id, entity) in &objects {
            // Being visited must not wake a body: only a change counts as a write of what physics reads.
            let before: SmallVec<[_; 8]> =
                written.iter().map(|&at| self.physical_digest(at, entity)).collect();
            if let Ok(item) = self.ecs.query_one_mut::<Q::Raw>(entity) {
                visit(id, item);
            }
            for (&at, before) in written.iter().zip(before) {
                if before.is_none() || before != self.physical_digest(at, entity) {
                    self.wrote(at, id);
                }
            }
            self.settle_write();
        }
        self.scratch.ordered = objects;
        Ok(())
    }

    /// The places in the registry of the components that a query may change.
    fn written_by<Q: Query>(&self) -> Result<SmallVec<[usize; 8]>> {
        let mut parts = SmallVec::<[_; 8]>::new();
        Q::parts(&mut |part| parts.push(part));
        let mut written = SmallVec::new();
        for part in &parts {
            let at = self.rules.components.iter().position(|entry| entry.type_id == part.type_id);
            let at =
                at.ok_or(ErrorKind::Unregistered { type_name: part.type_name, register: "component" })?;
            if part.written && parts.iter().filter(|other| other.type_id == part.type_id).count() > 1 {
                let name = self.rules.components[at].name;
                return Err(Error::refused(format!("a query that changes `{name}` cannot ask for it twice")));
            }
            written.extend(part.written.then_some(at));
        }
        Ok(written)
    }

    fn physical_digest(&self, at: usize, entity: Entity) -> Option<u64> {
        let entry = Some(&self.rules.components[at]).filter(|entry| entry.physical)?;
        Some(entry.ops.digest(self.ecs.entity(entity).ok()?))
    }

    /// The objects that [`each`](Self::each) would visit for `&T`.
    pub fn objects_with<T: Data>(&self) -> ObjectIds {
        self.ecs.query::<&ObjectId>().with::<&T>().iter().copied().collect()
    }

    /// The objects of a kind, static ones too.
    pub fn objects_of_kind(&self, kind: impl Into<Kind>) -> ObjectIds {
        let kind = kind.into();
        let statics = self.content.statics.by_kind.get(&kind).into_iter().flatten();
        let mut live = self.ecs.query::<(&ObjectId, &Object)>();
        let live = live.iter().filter(|(_, object)| object.kind == kind).map(|(id, _)| id);
        statics.filter(|&&id| !self.directory.is_changed(id)).chain(live).copied().collect()
    }

    /// Every object, static ones too.
    pub fn objects(&self) -> ObjectIds {
        let statics = (0..self.content.statics.objects.len() as u32).map(ObjectId::scenery);
        statics.filter(|&id| !self.directory.is_changed(id)).chain(self.objects_with::<Object>()).collect()
    }

    /// The objects that match `Q`, in id order, in a reused buffer: put it back in `scratch.ordered`.
    pub(crate) fn in_order<Q: hecs::Query>(&mut self) -> Vec<(ObjectId, Entity)> {
        let mut objects = std::mem::take(&mut self.scratch.ordered);
        objects.clear();
        objects.extend(
            self.ecs
                .query_mut::<(&ObjectId, Entity)>()
                .with::<Q>()
                .into_iter()
                .map(|(&id, entity)| (id, entity)),
        );
        objects.sort_unstable_by_key(|&(id, _)| id);
        objects
    }
}
