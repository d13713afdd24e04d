//! Files under one index: a zip archive, read in place, or files in memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use zip::ZipArchive;

use super::{Folder, Found, check_size, disk, folded, has_ending};
use crate::Error;

/// Bytes that an entry may unpack to however small it is packed. Less: a flat-coloured bitmap is refused.
const ANY_RATIO_BYTES: u64 = 64 << 20;
/// How many times a larger entry may grow. Real models reach about 20, and deflate itself 1,032.
const RATIO: u64 = 100;

type Archive = Mutex<ZipArchive<BufReader<File>>>;

#[derive(Clone, Default)]
pub(super) struct Package {
    /// Of the archive; empty for files in memory.
    path: PathBuf,
    entries: Vec<Entry>,
    by_name: BTreeMap<String, usize>,
    by_folded_name: BTreeMap<String, usize>,
    by_folded_file: BTreeMap<String, usize>,
}

#[derive(Clone)]
struct Entry {
    name: String,
    data: Data,
}

#[derive(Clone)]
enum Data {
    Static(&'static [u8]),
    Owned(Arc<[u8]>),
    Zipped(Arc<Archive>, usize),
}

impl Package {
    /// Reads the index of the archive at `path`, which is known to be a plain file.
    pub(super) fn open(path: &Path) -> Result<Arc<Self>, Error> {
        let damaged = |error| Error::new(path, format!("this is not a whole zip archive: {error}"));
        let file = File::open(path).map_err(|error| disk::unreadable(&error).or_in(path))?;
        let zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let names = zip.file_names().map(|name| name.map(Cow::into_owned));
        let names: Vec<String> = names.collect::<Result<_, _>>().map_err(damaged)?;
        let archive = Arc::new(Mutex::new(zip));
        let mut package = Self { path: path.to_owned(), ..Self::default() };
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.ends_with('/')) {
            package.push(name, Data::Zipped(archive.clone(), index));
        }
        Ok(Arc::new(package))
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    pub(super) fn insert(&mut self, name: &str, bytes: Cow<'static, [u8]>) -> usize {
        let data = match bytes {
            Cow::Borrowed(bytes) => Data::Static(bytes),
            Cow::Owned(bytes) => Data::Owned(bytes.into()),
        };
        self.push(name, data)
    }

    /// Adds an entry. Its name finds it, unless that finds an earlier one.
    fn push(&mut self, name: &str, data: Data) -> usize {
        let (entry, name) = (self.entries.len(), normalized(name));
        self.entries.push(Entry { name: name.clone(), data });
        self.by_folded_file.entry(folded(name.rsplit('/').next().unwrap_or_default())).or_insert(entry);
        self.by_folded_name.entry(folded(&name)).or_insert(entry);
        self.by_name.entry(name).or_insert(entry);
        entry
    }

    pub(super) fn find(this: &Arc<Self>, name: &str) -> Option<Found> {
        let name = normalized(name);
        let entry = this.by_name.get(&name).or_else(|| this.by_folded_name.get(&folded(&name)))?;
        Some(Self::found(this, *entry))
    }

    pub(super) fn find_at_any_depth(this: &Arc<Self>, file: &str) -> Option<Found> {
        this.by_folded_file.get(&folded(file)).map(|&entry| Self::found(this, entry))
    }

    /// The files with one of these endings, in one folder or in all.
    pub(super) fn files(this: &Arc<Self>, folder: Option<&str>, endings: &[&str]) -> Vec<Found> {
        let folder = folder.map(|folder| folded(&normalized(folder)));
        let inside = |entry| folder.as_ref().is_none_or(|folder| *folder == folded(this.folder_of(entry)));
        let wanted = |(name, entry): &(&String, &usize)| {
            this.entries[**entry].name == **name && has_ending(name, endings) && inside(**entry)
        };
        this.by_name.iter().filter(wanted).map(|(_, &entry)| Self::found(this, entry)).collect()
    }

    /// A folder of the package as a location, and its path. One that leads out of an archive is on disk.
    pub(super) fn location(this: &Arc<Self>, folder: &str) -> Result<(Folder, PathBuf), Error> {
        let folder = normalized(folder);
        if let (Some(outside), Some(parent)) = (folder.strip_prefix("../"), this.path.parent()) {
            let path = disk::folder(parent, outside);
            return Ok((disk::location(&path)?, path));
        }
        let (path, start) = (this.path.join(&folder), folded(&format!("{folder}/")));
        let first = this.by_folded_name.range(start.clone()..).next();
        if folder.is_empty() || first.is_some_and(|(name, _)| name.starts_with(&start)) {
            Ok((Folder::Packed(this.clone(), folder), path))
        } else {
            Err(Error::new(path, "there is no such folder, and an archive inside another is not opened"))
        }
    }

    pub(super) fn found(this: &Arc<Self>, entry: usize) -> Found {
        Found { path: this.path.join(&this.entries[entry].name), packed: Some((this.clone(), entry)) }
    }

    pub(super) fn folder_of(&self, entry: usize) -> &str {
        self.entries[entry].name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub(super) fn read(&self, entry: usize, limit: u64) -> Result<Arc<[u8]>, Error> {
        match &self.entries[entry].data {
            Data::Static(bytes) => check_size(bytes.len() as u64, limit).map(|_| Arc::from(*bytes)),
            Data::Owned(bytes) => check_size(bytes.len() as u64, limit).map(|_| bytes.clone()),
            Data::Zipped(archive, index) => unzip(archive, *index, limit),
        }
    }
}

impl fmt::Debug for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Package").field("path", &self.path).field("files", &self.entries.len()).finish()
    }
}

fn unzip(archive: &Archive, index: usize, limit: u64) -> Result<Arc<[u8]>, Error> {
    let damaged = |error: &dyn fmt::Display| Error::because(format!("the file can't be unzipped: {error}"));
    let mut archive = archive.lock().unwrap_or_else(PoisonError::into_inner);
    let file = archive.by_index(index).map_err(|error| damaged(&error))?;
    let (packed, size) = (file.compressed_size(), file.size());
    check_size(size, limit)?;
    if size > ANY_RATIO_BYTES && size / RATIO > packed {
        return Err(Error::because(format!(
            "{packed} bytes would unzip to {size}, which is over the limit of {RATIO} times: an archive bomb?"
        )));
    }
    // The stated size is only a claim: memory grows with what really comes out.
    let mut bytes = Vec::new();
    file.take(size.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
    if bytes.len() as u64 != size {
        return Err(damaged(&format!("it does not have the {size} bytes that the archive states")));
    }
    Ok(bytes.into())
}

/// `name` with forward slashes and no `.` or `..`, save those that lead out of the package.
fn normalized(name: &str) -> String {
    let mut parts = Vec::new();
    for part in name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}
