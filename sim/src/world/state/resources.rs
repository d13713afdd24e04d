//! The state's single values, in the order of the registry.

use std::any::{Any, TypeId};

use crate::Rules;
use crate::world::rules::registry::Erased;

/// The values, and their types, which are quicker to search.
#[derive(Default)]
pub(crate) struct Resources(pub Vec<Erased>, Vec<TypeId>);

impl Resources {
    pub fn initial(rules: &Rules) -> Self {
        let values: Vec<Erased> = rules.resources.iter().map(|entry| entry.ops.initial()).collect();
        let types = values.iter().map(|value| Any::type_id(&**value)).collect();
        Self(values, types)
    }

    /// Makes this a copy of `source`, in the memory that it has.
    pub fn copy_from(&mut self, source: &Self, rules: &Rules) {
        for ((entry, from), to) in rules.resources.iter().zip(&source.0).zip(&mut self.0) {
            entry.ops.copy(from, to);
        }
    }

    /// A built-in resource. To hold two at once, `std::mem::take` one and put it back.
    #[inline]
    pub fn get<T: 'static>(&self) -> &T {
        self.0[self.place::<T>()].downcast_ref().expect("a value keeps its type")
    }

    /// A built-in resource.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self) -> &mut T {
        let at = self.place::<T>();
        self.0[at].downcast_mut().expect("a value keeps its type")
    }

    #[inline]
    fn place<T: 'static>(&self) -> usize {
        self.1.iter().position(|&it| it == TypeId::of::<T>()).expect("built-in resources are registered")
    }
}
