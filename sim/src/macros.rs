//! Macros shared by the crate's plain-data types.

/// Gives a struct one chainable setter per listed field, since `#[non_exhaustive]` rules out literals.
/// `name: [T]` sets a field of that type, `name: [some T]` an `Option<T>`, `name: [text]` an `Option<String>`.
macro_rules! setters {
    ($owner:ty { $($field:ident: $form:tt),* $(,)? }) => {
        impl $owner { $(setters!(@one $field $form);)* }
    };
    (@one $field:ident [text]) => { setters!(@fn $field, impl Into<String>, Some($field.into())); };
    (@one $field:ident [some $type:ty]) => { setters!(@fn $field, impl Into<$type>, Some($field.into())); };
    (@one $field:ident [$type:ty]) => { setters!(@fn $field, $type, $field); };
    (@fn $field:ident, $argument:ty, $value:expr) => {
        #[doc = concat!("Sets `", stringify!($field), "`.")]
        #[must_use]
        pub fn $field(mut self, $field: $argument) -> Self {
            self.$field = $value;
            self
        }
    };
}

/// Implements `Clone` field by field. The derive's `clone_from` drops and reallocates, which would make
/// every save of a struct that holds a `Vec` allocate.
macro_rules! reusing_clone {
    ($owner:ty { $($field:ident),* $(,)? }) => {
        impl Clone for $owner {
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone()),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
