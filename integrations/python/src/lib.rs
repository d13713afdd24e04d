//! Makes a Python module of a Tickwork game, for the `tickwork` package to drive.
//!
//! The classes here are the package's insides. Its Python half checks types and gives them their documented form.

mod batch;
mod errors;
mod events;
mod host;
mod input;
mod objects;
mod poses;
mod sim;
mod values;

#[doc(hidden)]
pub use pyo3;

#[doc(hidden)]
pub use self::host::fill;

/// Declares the Python module `$name`, which plays the games of a [`tickwork::Program`].
///
/// The crate must be a `cdylib` of the same name. Python code passes the module as `game=`.
///
/// ```ignore
/// tickwork_python::module!(tag, tickwork::Program::new(Tag));
/// ```
#[macro_export]
macro_rules! module {
    ($name:ident, $program:expr) => {
        #[doc(hidden)]
        #[$crate::pyo3::pymodule]
        #[pyo3(crate = "::tickwork_python::pyo3")]
        fn $name(
            module: &$crate::pyo3::Bound<'_, $crate::pyo3::types::PyModule>,
        ) -> $crate::pyo3::PyResult<()> {
            $crate::fill(module, || $program)
        }
    };
}
