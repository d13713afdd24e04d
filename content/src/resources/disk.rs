//! Files on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::package::Package;
use super::{Folder, Found, check_size, folded, has_ending};
use crate::Error;

/// The folder, archive or folder inside an archive at `path`.
pub(super) fn location(path: &Path) -> Result<Folder, Error> {
    if listable(path).is_dir() {
        return Ok(Folder::Disk(path.to_owned()));
    }
    let missing = || Error::new(path, "there is no such folder or zip archive");
    let (archive, inside) = split_at_file(path).ok_or_else(missing)?;
    Ok(Folder::Packed(Package::open(archive)?, inside))
}

pub(super) fn file_at(path: &Path) -> Result<Found, Error> {
    let Err(error) = fs::metadata(path) else {
        return Ok(Found { path: path.to_owned(), packed: None });
    };
    let (archive, inside) = split_at_file(path).ok_or_else(|| unreadable(&error).or_in(path))?;
    Package::find(&Package::open(archive)?, &inside)
        .ok_or_else(|| Error::new(path, "the archive has no such file"))
}

/// The file that `path` leads through, and the rest of the path.
fn split_at_file(path: &Path) -> Option<(&Path, String)> {
    let file = path.ancestors().find(|ancestor| ancestor.is_file())?;
    Some((file, path.strip_prefix(file).ok()?.to_string_lossy().replace('\\', "/")))
}

pub(super) fn find_absolute(name: &str) -> Option<Found> {
    let (root, rest) = name.split_at(name.find('/')? + 1);
    find(Path::new(root), rest)
}

/// Follows `name` from `folder`, part by part, into an archive if one is on the way.
pub(super) fn find(folder: &Path, name: &str) -> Option<Found> {
    let mut path = folder.to_owned();
    let mut parts = name.split('/').filter(|part| !matches!(*part, "" | ".")).peekable();
    while let Some(part) = parts.next() {
        path = child(&path, part)?;
        if parts.peek().is_some() && path.is_file() {
            return Package::find(&Package::open(&path).ok()?, &parts.collect::<Vec<_>>().join("/"));
        }
    }
    (!listable(&path).is_dir()).then_some(Found { path, packed: None })
}

/// The folder `name` under `parent`, in whatever case it has.
pub(super) fn folder(parent: &Path, name: &str) -> PathBuf {
    let exact = parent.join(name);
    if exact.exists() || Path::new(name).is_absolute() {
        return exact;
    }
    name.split('/')
        .fold(parent.to_owned(), |path, part| child(&path, part).unwrap_or_else(|| path.join(part)))
}

pub(super) fn files(folder: &Path, endings: &[&str]) -> Vec<Found> {
    let mut names: Vec<_> =
        entries(folder).filter(|name| has_ending(&name.to_string_lossy(), endings)).collect();
    names.sort();
    names.iter().map(|name| Found { path: folder.join(name), packed: None }).collect()
}

/// The entry of `folder` called `name`, or else the first that differs only in case or composition.
fn child(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = folder.join(name);
    if exact.exists() {
        return Some(exact);
    }
    let wanted = folded(name);
    let matches = entries(folder).filter(|entry| entry.to_str().is_some_and(|entry| folded(entry) == wanted));
    matches.min().map(|entry| folder.join(entry))
}

fn entries(folder: &Path) -> impl Iterator<Item = std::ffi::OsString> + use<> {
    fs::read_dir(listable(folder)).into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// The parent of a bare file name is the empty path, which the system does not take for a folder.
fn listable(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

pub(super) fn read(path: &Path, limit: u64) -> Result<Arc<[u8]>, Error> {
    // Asked before opening, since opening a pipe waits for its writer.
    let metadata = fs::metadata(path).map_err(|error| unreadable(&error))?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(Error::because(format!("this is {kind}, not a file")));
    }
    let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, check_size(metadata.len(), limit)?).collect();
    let filled = File::open(path).and_then(|mut file| file.read_exact(Arc::make_mut(&mut bytes)));
    filled.map(|()| bytes).map_err(|error| unreadable(&error))
}

pub(super) fn unreadable(error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::because("there is no such file"),
        _ => Error::because(format!("the file can't be read: {error}")),
    }
}
