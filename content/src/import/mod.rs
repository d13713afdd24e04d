//! Model files in, a [`Model`] out.
//!
//! Each format has a reader that knows its syntax and its axes, and nothing else. The rest is shared: the
//! [`Importer`] finds and meters the files that a model names, `polygons` and `mesh` make meshes that a GPU
//! can draw, `nodes` makes rigs, and [`Model::check`] has the last word. Readers report faults without a file
//! name, and whoever opened the file adds it.
//!
//! Collision meshes, bounds and rigs are hashed into a scene's content, so a reader must give the same bits
//! on every platform: it uses `tickwork_sim::math`, and never iterates over a hash map.

mod cursor;
mod gltf;
mod importer;
mod keys;
mod mesh;
mod nodes;
mod obj;
mod ogre;
mod polygons;
mod roles;
mod tds;
mod triangulate;
mod words;
mod x;

use std::path::Path;

use tickwork_sim::limits;

use self::importer::Importer;
use crate::model::Model;
use crate::{Error, Found, Resources, Warning};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Reads the bytes of a file into the importer's model.
type Reader = fn(&[u8], &mut Importer<'_>) -> Result<()>;

/// Each format, by how its files' names end.
const READERS: [(&str, Reader); 7] = [
    (".gltf", gltf::read),
    (".glb", gltf::read),
    (".obj", obj::read),
    (".x", x::read),
    (".3ds", tds::read),
    (".mesh", ogre::read),
    (".mesh.xml", ogre::read),
];

impl Model {
    /// Reads a model, with the materials, skeleton and images that it names. Those are looked for beside it
    /// and then in `resources`; what only affects its looks is a warning when it is missing.
    pub fn load(file: &Found, resources: &Resources, warnings: &mut Vec<Warning>) -> Result<Self> {
        let load = |warnings| {
            let reader = reader_of(file.path()).ok_or_else(unknown_format)?;
            let bytes = file.read(limits::MODEL_BYTES)?;
            refuse_impostor(&bytes)?;
            let mut importer = Importer::new(file, bytes.len(), resources, warnings);
            reader(&bytes, &mut importer)?;
            drop(bytes);
            importer.finish()
        };
        load(warnings).map_err(|error| error.or_in(file.path()))
    }

    /// Reads the model at `path`, which may lead into a zip archive. Warnings are dropped.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(&Found::at(path)?, &Resources::new(), &mut Vec::new())
    }

    /// The files on disk that it was read from: itself, and its buffers, materials, skeleton and textures.
    pub fn files(&self) -> &[std::path::PathBuf] {
        &self.files
    }

    /// Whether `path` ends as the files of a supported format do, in any letter case.
    pub fn is_model(path: impl AsRef<Path>) -> bool {
        reader_of(path.as_ref()).is_some()
    }
}

fn reader_of(path: &Path) -> Option<Reader> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    READERS.iter().find(|(ending, _)| name.ends_with(ending)).map(|&(_, reader)| reader)
}

fn unknown_format() -> Error {
    let endings = READERS.map(|(ending, _)| ending).join(", ");
    Error::because("this is not a model format that Tickwork reads")
        .with_help(format!("export one of {endings}"))
}

/// Names what a failed download or checkout leaves in place of a model.
fn refuse_impostor(bytes: &[u8]) -> Result<()> {
    let start = bytes.trim_ascii_start();
    let starts_with =
        |text: &str| start.get(..text.len()).is_some_and(|s| s.eq_ignore_ascii_case(text.as_bytes()));
    if start.is_empty() {
        Err(Error::because("the file is empty"))
    } else if starts_with("version https://git-lfs") {
        Err(Error::because("this is a Git LFS pointer, not the model").with_help("run `git lfs pull`"))
    } else if starts_with("<!doctype html") || starts_with("<html") {
        Err(Error::because("this is a web page, not a model").with_help("download the raw file"))
    } else {
        Ok(())
    }
}

/// The item that a file refers to by its number.
fn lookup<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| no_such(what, index, items.len()))
}

fn no_such(what: &str, index: impl std::fmt::Display, count: usize) -> Error {
    Error::because(format!("there is no {what} {index}: there are only {count}"))
}
