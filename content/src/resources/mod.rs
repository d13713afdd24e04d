//! Finding files by the names that scenes and models give them.
//!
//! A name was typed on another machine, often long ago. It is tried as written first, so forgiveness never
//! changes which file a correct name means. Then come its other spellings, and last, for a path that can't
//! be right here, ever shorter tails of it.

mod disk;
mod package;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use self::package::Package;
use crate::Error;

/// Folders of a foreign path that are tried. More: a hostile name costs more look-ups.
const LONGEST_TAIL: usize = 6;
/// Where models keep their textures and scripts, relative to themselves.
const USUAL_FOLDERS: [&str; 6] =
    ["textures", "../textures", "materials", "../materials", "../materials/textures", "../materials/scripts"];

/// The places where files are looked for, in order: folders, zip archives and files in memory.
///
/// ```
/// use tickwork_content::Resources;
///
/// let mut resources = Resources::new();
/// resources.add_file("models/Crate.obj", b"v 0 0 0");
/// let found = resources.find(r"MODELS\crate.obj", None).unwrap();
/// assert_eq!(&*found.read(1024)?, b"v 0 0 0");
/// # Ok::<(), tickwork_content::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Resources {
    locations: Vec<Folder>,
}

impl Resources {
    /// No locations: only files beside the one that names them are found.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a folder or a zip archive, to be searched after those added before.
    pub fn add(&mut self, location: impl AsRef<Path>) -> Result<(), Error> {
        self.locations.push(disk::location(location.as_ref())?);
        Ok(())
    }

    /// Adds the folder or archive that `beside` calls `name`, and returns its path.
    pub(crate) fn add_named(&mut self, name: &str, beside: &Found) -> Result<PathBuf, Error> {
        let open = |name: &String| match beside.folder().child(name) {
            Folder::Disk(path) => disk::location(&path).map(|folder| (folder, path)),
            Folder::Packed(package, folder) => Package::location(&package, &folder),
        };
        let spellings = spellings(name);
        let (folder, path) =
            spellings.iter().find_map(|name| open(name).ok()).map_or_else(|| open(&spellings[0]), Ok)?;
        self.locations.push(folder);
        Ok(path)
    }

    /// Adds a file in memory, such as one from `include_bytes!`. `name` may have folders.
    pub fn add_file(&mut self, name: &str, bytes: impl Into<Cow<'static, [u8]>>) {
        if !matches!(self.locations.last(), Some(Folder::Packed(package, _)) if package.is_in_memory()) {
            self.locations.push(Folder::Packed(Arc::default(), String::new()));
        }
        if let Some(Folder::Packed(package, _)) = self.locations.last_mut() {
            Arc::make_mut(package).insert(name, bytes.into());
        }
    }

    /// Adds the locations of `other`, to be searched after these.
    pub fn extend(&mut self, other: &Self) {
        self.locations.extend_from_slice(&other.locations);
    }

    /// Looks for `name` in the folder of `beside`, and then in each location.
    ///
    /// It forgives backslashes, letter case, Unicode composition, percent escapes, and the folders
    /// of an absolute path from another machine.
    pub fn find(&self, name: &str, beside: Option<&Found>) -> Option<Found> {
        let folders = self.folders(beside);
        let spellings = spellings(name);
        let whole = |name: &String| match Root::of(name) {
            Root::None => folders.iter().find_map(|folder| folder.find(name)),
            Root::Local => disk::find_absolute(name),
            Root::Foreign => None,
        };
        let tail =
            |name: &String| (Root::of(name) != Root::None).then(|| find_tail(&folders, name)).flatten();
        spellings.iter().find_map(whole).or_else(|| spellings.iter().find_map(tail))
    }

    /// Like [`find`](Self::find), for a name inside a model, whose folders may be wrong or absent.
    pub(crate) fn find_nearby(&self, name: &str, beside: &Found) -> Option<Found> {
        self.find(name, Some(beside)).or_else(|| {
            let folders = self.folders(Some(beside));
            spellings(name).iter().find_map(|name| {
                let file = name.rsplit('/').next()?;
                find_tail(&folders, name)
                    .or_else(|| {
                        USUAL_FOLDERS.iter().find_map(|usual| folders[0].find(&format!("{usual}/{file}")))
                    })
                    .or_else(|| folders.iter().find_map(|folder| folder.find_at_any_depth(file)))
            })
        })
    }

    /// Every file with one of these endings that [`find_nearby`](Self::find_nearby) could find, nearest first.
    pub(crate) fn all_nearby(&self, endings: &[&str], beside: &Found) -> Vec<Found> {
        let mut folders = self.folders(Some(beside));
        folders.extend(USUAL_FOLDERS.map(|usual| folders[0].child(usual)));
        let packages = folders.iter().filter_map(|folder| match folder {
            Folder::Disk(_) => None,
            Folder::Packed(package, _) => Some(Package::files(package, None, endings)),
        });
        let mut seen = BTreeSet::new();
        let all = folders.iter().map(|folder| folder.files(endings)).chain(packages).flatten();
        all.filter(|file| seen.insert(file.path.clone())).collect()
    }

    fn folders(&self, beside: Option<&Found>) -> Vec<Folder> {
        beside.map(Found::folder).into_iter().chain(self.locations.iter().cloned()).collect()
    }
}

/// A file that was found: on disk, in an archive or in memory.
#[derive(Clone)]
pub struct Found {
    path: PathBuf,
    packed: Option<(Arc<Package>, usize)>,
}

impl Found {
    /// The file at exactly `path`, which may lead into an archive: `pack.zip/models/a.glb`.
    pub fn at(path: impl AsRef<Path>) -> Result<Self, Error> {
        disk::file_at(path.as_ref())
    }

    /// Stands for a file in a folder on disk, to find its neighbours by. It cannot be read.
    pub(crate) fn anchor_in(folder: &Path) -> Self {
        Self { path: folder.join("*"), packed: None }
    }

    /// A file in memory that has no neighbours.
    pub fn in_memory(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let mut package = Package::default();
        let entry = package.insert(name, bytes.into());
        Package::found(&Arc::new(package), entry)
    }

    /// The path that [`Found::at`] finds it by again. For a file in memory it is the name, which
    /// [`Resources::find`] finds.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file to watch for a change to it: itself, or the archive that holds it.
    pub(crate) fn on_disk(&self) -> Option<PathBuf> {
        let real = self.path.ancestors().find(|path| path.is_file());
        real.filter(|_| !self.is_in_memory()).map(Path::to_owned)
    }

    /// Whether it is in memory, so that its path means nothing to the file system.
    pub(crate) fn is_in_memory(&self) -> bool {
        self.packed.as_ref().is_some_and(|(package, _)| package.is_in_memory())
    }

    /// Its bytes. More than `limit` of them, a device and a pipe are refused before anything is read.
    pub fn read(&self, limit: u64) -> Result<Arc<[u8]>, Error> {
        match &self.packed {
            Some((package, entry)) => package.read(*entry, limit),
            None => disk::read(&self.path, limit),
        }
        .map_err(|error| error.or_in(&self.path))
    }

    /// The files in its folder that have one of these endings.
    pub(crate) fn neighbours(&self, endings: &[&str]) -> Vec<Self> {
        self.folder().files(endings)
    }

    fn folder(&self) -> Folder {
        match &self.packed {
            Some((package, entry)) => Folder::Packed(package.clone(), package.folder_of(*entry).to_owned()),
            None => Folder::Disk(self.path.parent().unwrap_or(&self.path).to_owned()),
        }
    }
}

impl fmt::Debug for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Found").field(&self.path).finish()
    }
}

/// Somewhere that a relative name can start from.
#[derive(Clone, Debug)]
enum Folder {
    Disk(PathBuf),
    /// A package, and a folder inside it.
    Packed(Arc<Package>, String),
}

impl Folder {
    fn find(&self, name: &str) -> Option<Found> {
        match self {
            Self::Disk(path) => disk::find(path, name),
            Self::Packed(package, folder) => Package::find(package, &format!("{folder}/{name}")),
        }
    }

    fn child(&self, name: &str) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(disk::folder(path, name)),
            Self::Packed(package, folder) => Self::Packed(package.clone(), format!("{folder}/{name}")),
        }
    }

    /// In order of name.
    fn files(&self, endings: &[&str]) -> Vec<Found> {
        match self {
            Self::Disk(path) => disk::files(path, endings),
            Self::Packed(package, folder) => Package::files(package, Some(folder), endings),
        }
    }

    /// Only packages are searched so: they have an index, while a folder may hold a whole disk.
    fn find_at_any_depth(&self, file: &str) -> Option<Found> {
        match self {
            Self::Disk(_) => None,
            Self::Packed(package, _) => Package::find_at_any_depth(package, file),
        }
    }
}

/// How a name starts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    None,
    /// Absolute, and it may mean something on this machine.
    Local,
    /// Another system's drive, or a network share, which a file must not make us contact.
    Foreign,
}

impl Root {
    fn of(name: &str) -> Self {
        let drive = matches!(name.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        if name.starts_with("//") || name.contains("://") {
            Self::Foreign
        } else if Path::new(name).is_absolute() {
            Self::Local
        } else if drive || name.starts_with('/') {
            Self::Foreign
        } else {
            Self::None
        }
    }
}

/// The ways to read `name`, likeliest first, with forward slashes.
fn spellings(name: &str) -> Vec<String> {
    let mut all = vec![Cow::from(name), percent_encoding::percent_decode_str(name).decode_utf8_lossy()];
    all.dedup();
    all.iter().map(|name| name.replace('\\', "/")).collect()
}

/// Looks for the last few parts of `name`, then for fewer.
fn find_tail(folders: &[Folder], name: &str) -> Option<Found> {
    let starts: Vec<usize> = name.rmatch_indices('/').take(LONGEST_TAIL).map(|(at, _)| at + 1).collect();
    starts.iter().rev().find_map(|&start| folders.iter().find_map(|folder| folder.find(&name[start..])))
}

/// What names are compared by when no file has the exact one.
fn folded(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfc().flat_map(char::to_lowercase).collect()
    }
}

/// Whether `name` has one of these endings, and is not the hidden twin that macOS leaves beside a file.
fn has_ending(name: &str, endings: &[&str]) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name).to_ascii_lowercase();
    !file.starts_with("._") && endings.iter().any(|ending| file.ends_with(ending))
}

fn check_size(size: u64, limit: u64) -> Result<usize, Error> {
    usize::try_from(size).ok().filter(|_| size <= limit).ok_or_else(|| {
        let limit = match (limit.trailing_zeros(), limit) {
            (30..64, _) => format!("{} GiB", limit >> 30),
            (20..64, _) => format!("{} MiB", limit >> 20),
            _ => format!("{limit} bytes"),
        };
        Error::because(format!("the file has {size} bytes, which is over the limit of {limit}"))
    })
}
