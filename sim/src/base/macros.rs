//! Macros for plain-data types. The exported ones are for Tickwork's other crates.

/// Gives a struct one chainable setter per listed field, since `#[non_exhaustive]` rules out literals.
/// `name: [T]` sets a field of that type, `name: [some T]` an `Option<T>`, `name: [text]` an `Option<String>`, and
/// `name: [into T]` takes whatever converts to a `T`.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($owner:ty { $($field:ident: $form:tt),* $(,)? }) => {
        impl $owner { $($crate::setters!(@one $field $form);)* }
    };
    (@one $field:ident [text]) => { $crate::setters!(@fn $field, impl Into<String>, Some($field.into())); };
    (@one $field:ident [some $type:ty]) => { $crate::setters!(@fn $field, impl Into<$type>, Some($field.into())); };
    (@one $field:ident [into $type:ty]) => { $crate::setters!(@fn $field, impl Into<$type>, $field.into()); };
    (@one $field:ident [$type:ty]) => { $crate::setters!(@fn $field, $type, $field); };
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

/// Implements `Debug` with only the listed fields, for a type whose others are closures, devices or buffers.
#[doc(hidden)]
#[macro_export]
macro_rules! brief_debug {
    ($owner:ident $(<$parameter:ident: $bound:path>)? { $($field:ident),* }) => {
        impl$(<$parameter: $bound>)? std::fmt::Debug for $owner$(<$parameter>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($owner))$(.field(stringify!($field), &self.$field))*.finish_non_exhaustive()
            }
        }
    };
}

/// Declares the type of an index into each of these tables of a scene.
macro_rules! table_ids {
    ($($name:ident: $table:literal),*) => {$(
        #[doc = concat!("An index into [`SceneDef::", $table, "`](crate::scene::SceneDef::", $table, ").")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The place in the table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
