//! Changing values in place: a three-way merge, and a walk over the innermost parts.

use super::Value;
use super::token::has_axes;

impl Value {
    /// Takes on an edit from `before` to `after`, wherever this still has what `before` had. A vector, a quaternion
    /// and a variant are each one thing.
    pub(crate) fn merge(&mut self, before: &Self, after: &Self) {
        if self.same_bits(before) {
            return self.clone_from(after);
        }
        match (self, before, after) {
            (Self::Struct { name, fields }, Self::Struct { .. }, Self::Struct { .. }) if !has_axes(name) => {
                for (name, field) in fields {
                    if let (Some(before), Some(after)) = (before.child(name), after.child(name)) {
                        field.merge(before, after);
                    }
                }
            }
            (Self::List(items), Self::List(before), Self::List(after))
                if items.len() == before.len() && items.len() == after.len() =>
            {
                let edits = before.iter().zip(after);
                items.iter_mut().zip(edits).for_each(|(item, (before, after))| item.merge(before, after));
            }
            (Self::Option(Some(inner)), Self::Option(Some(before)), Self::Option(Some(after))) => {
                inner.merge(before, after);
            }
            _ => {}
        }
    }

    /// Visits each innermost value. The keys of maps are among them.
    #[doc(hidden)]
    pub fn for_each_leaf(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::Option(Some(inner)) | Self::Variant { value: inner, .. } => inner.for_each_leaf(visit),
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each_leaf(visit)),
            Self::Struct { fields, .. } => fields.iter_mut().for_each(|field| field.1.for_each_leaf(visit)),
            Self::Map(entries) => {
                entries
                    .iter_mut()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|it| it.for_each_leaf(visit));
            }
            leaf => visit(leaf),
        }
    }

    /// Puts what `rename` makes of each object id in its place.
    #[doc(hidden)]
    pub fn rename_ids(&mut self, mut rename: impl FnMut(crate::ObjectId) -> Self) {
        self.for_each_leaf(&mut |leaf| {
            if let Self::Id(id) = *leaf {
                *leaf = rename(id);
            }
        });
    }
}
