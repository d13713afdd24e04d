//! One value of each type, for a holder that must not name the types.

use std::any::{Any, TypeId};

/// A system has one or two entries, so a list is searched faster than a map.
#[derive(Default)]
pub(crate) struct TypeMap(Vec<(TypeId, Box<dyn Any + Send + Sync>)>);

impl TypeMap {
    /// `None` before the first [`of`](Self::of).
    #[inline]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.iter().find(|entry| entry.0 == TypeId::of::<T>())?.1.downcast_ref()
    }

    /// The value of this type, which starts as its default.
    #[inline]
    pub fn of<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        let at = self.0.iter().position(|entry| entry.0 == TypeId::of::<T>()).unwrap_or_else(|| {
            self.0.push((TypeId::of::<T>(), Box::new(T::default())));
            self.0.len() - 1
        });
        self.0[at].1.downcast_mut().expect("an entry holds the type of its key")
    }
}
