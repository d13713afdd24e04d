//! A module's games: opening their files, and running their commands.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};
use tickwork::{Cluster, Program};

use crate::errors::bad_file;
use crate::sim::Sim;

/// Gives a module its one attribute, `host`.
pub fn fill(module: &Bound<'_, PyModule>, make: fn() -> Program) -> PyResult<()> {
    // Messages name the game's own program, which is taken to be called as its package is.
    let name = module.name()?.to_cow()?.split('.').next().unwrap_or_default().to_owned();
    module.add("host", Host { make, program: make().named(&name), name })
}

#[pyclass(frozen)]
struct Host {
    make: fn() -> Program,
    program: Program,
    name: String,
}

#[pymethods]
impl Host {
    #[getter]
    fn version(&self) -> &'static str {
        env!("CARGO_PKG_VERSION")
    }

    /// The sim, and what loading went on past.
    fn open(&self, py: Python<'_>, path: Option<PathBuf>, seed: Option<u64>) -> PyResult<(Sim, Vec<String>)> {
        let mut opened = py.detach(|| self.program.open(path.as_deref(), seed)).map_err(bad_file)?;
        let warnings = std::mem::take(&mut opened.warnings);
        Ok((Sim::new(opened)?, warnings))
    }

    /// The inverse of `Sim.pack`.
    fn unpack(
        &self,
        py: Python<'_>,
        save: &[u8],
        folder: PathBuf,
        scene_file: Option<PathBuf>,
    ) -> PyResult<Sim> {
        let mut opened = py.detach(|| self.program.open_save(save, &folder)).map_err(bad_file)?;
        (opened.folder, opened.scene_file) = (folder, scene_file);
        Sim::new(opened)
    }

    fn main(&self, py: Python<'_>, arguments: Vec<OsString>, cluster: Option<Py<PyAny>>) -> PyResult<u8> {
        let cluster = cluster.map(|object| Arc::new(PythonCluster { object, exit: OnceLock::new() }));
        let lent = cluster.clone().map(|cluster| cluster as Arc<dyn Cluster>);
        let status = py.detach(|| (self.make)().named(&self.name).run_on(arguments, lent));
        cluster.as_ref().and_then(|it| it.exit.get()).map_or(Ok(status), |exit| Err(exit.clone_ref(py)))
    }

    fn work<'py>(
        &self,
        py: Python<'py>,
        shared: Vec<PyBackedBytes>,
        task: Vec<PyBackedBytes>,
        folder: PathBuf,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let [shared, task] =
            [&shared, &task].map(|parts| parts.iter().map(|part| &**part).collect::<Vec<_>>());
        let answer = py.detach(|| self.program.work(&shared, &task, &folder)).map_err(bad_file)?;
        Ok(PyBytes::new(py, &answer))
    }
}

/// An object with the methods of [`Cluster`].
struct PythonCluster {
    object: Py<PyAny>,
    /// A `KeyboardInterrupt` or a `SystemExit`, to be raised again once the command has ended.
    exit: OnceLock<PyErr>,
}

impl PythonCluster {
    fn call<T>(&self, call: impl for<'py> FnOnce(&Bound<'py, PyAny>) -> PyResult<T>) -> Result<T, String> {
        Python::attach(|py| {
            call(self.object.bind(py)).map_err(|error| {
                if error.is_instance_of::<PyException>(py) {
                    return error.value(py).to_string();
                }
                let _ = self.exit.set(error);
                "interrupted".to_owned()
            })
        })
    }
}

fn as_bytes<'py>(py: Python<'py>, parts: &[Vec<u8>]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, parts.iter().map(|part| PyBytes::new(py, part)))
}

impl Cluster for PythonCluster {
    fn start(&self, threads: usize) -> Result<usize, String> {
        self.call(|it| it.call_method1("start", (threads,))?.extract())
    }

    fn share(&self, parts: &[Vec<u8>]) -> Result<(), String> {
        self.call(|it| it.call_method1("share", (as_bytes(it.py(), parts)?,)).map(drop))
    }

    fn submit(&self, ticket: usize, parts: &[Vec<u8>]) -> Result<(), String> {
        self.call(|it| it.call_method1("submit", (ticket, as_bytes(it.py(), parts)?)).map(drop))
    }

    fn wait(&self) -> Result<(usize, Option<Vec<u8>>), String> {
        self.call(|it| it.call_method0("wait")?.extract())
    }
}
