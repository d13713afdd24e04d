//! The state's single values, in the order of the registry.

use crate::Rules;
use crate::world::rules::registry::Erased;

#[derive(Default)]
pub(crate) struct Resources(pub Vec<Erased>);

impl Resources {
    pub fn initial(rules: &Rules) -> Self {
        Self(rules.resources.iter().map(|entry| entry.ops.initial()).collect())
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
        self.0.iter().find_map(|resource| resource.downcast_ref()).expect("built-in resources are registered")
    }

    /// A built-in resource.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self) -> &mut T {
        self.0
            .iter_mut()
            .find_map(|resource| resource.downcast_mut())
            .expect("built-in resources are registered")
    }
}
