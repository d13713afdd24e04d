//! The paths of files, and the ways between them.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Links that are followed before a loop is assumed.
const MOST_LINKS: usize = 40;

pub(crate) fn partial_path(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

/// Whether anything has this name, a link to nowhere included.
pub(super) fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Where a chain of symbolic links ends, whether or not a file is there.
pub(super) fn past_links(path: &Path) -> PathBuf {
    let chain = std::iter::successors(Some(path.to_owned()), |link| {
        Some(folder_of(link).join(link.read_link().ok()?))
    });
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

/// The folder that holds a file; `.` for a bare name.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The way from the folder that holds `file` to `folder`, with forward slashes.
pub(crate) fn way_from(file: &Path, folder: &Path) -> String {
    let resolve = |path: &Path| {
        let path = Path::new(".").join(path);
        fs::canonicalize(&path).or_else(|_| std::path::absolute(&path)).unwrap_or(path)
    };
    let (from, to) = (resolve(folder_of(file)), resolve(folder));
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // Another drive: no relative way exists.
        return to.to_string_lossy().into_owned();
    }
    let steps =
        from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared));
    steps.map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
