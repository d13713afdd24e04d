//! Many replays at once: finding them, sharing them among machines, and running them side by side.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::Report;
use crate::error::{FileError, Result};
use crate::jobs;

/// The files among `paths`, and every `.replay` in the folders among them at any depth; sorted, and each once.
/// Symbolic links to folders are followed only where `paths` names them.
///
/// # Errors
/// If a folder cannot be read, or there is no replay at all. A missing file is left for its own report.
pub fn find_replays(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let (mut folders, mut found): (Vec<_>, Vec<_>) =
        paths.iter().map(|path| path.as_ref().to_owned()).partition(|path| path.is_dir());
    while let Some(folder) = folders.pop() {
        let mut read = || {
            for entry in std::fs::read_dir(&folder)? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    folders.push(entry.path());
                } else if entry.path().extension().is_some_and(|extension| extension == "replay") {
                    found.push(entry.path());
                }
            }
            Ok(())
        };
        read().map_err(|error: FileError| error.at(folder.as_path()))?;
    }
    found.sort();
    found.dedup();
    if found.is_empty() {
        let places: Vec<_> = paths.iter().map(|path| path.as_ref().display().to_string()).collect();
        return Err(FileError::refused(format_args!("found no .replay files in {}", places.join(", "))));
    }
    Ok(found)
}

/// One machine's share of a list of files, written `K/N` with K from 1 to N.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Every Nth file from the Kth. The N shares of one list are even, and hold each file once.
    pub fn select<T>(self, files: Vec<T>) -> Vec<T> {
        files.into_iter().skip(self.index).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = FileError;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            let shard =
                Self { index: number.parse::<usize>().ok()?.checked_sub(1)?, count: count.parse().ok()? };
            (shard.index < shard.count).then_some(shard)
        };
        parse().ok_or_else(|| {
            FileError::refused(format_args!("a shard is K/N with K from 1 to N, not {text:?}"))
        })
    }
}

/// Runs `verify` on each file, `jobs` at a time (0: one for each core), and tells `progress` of each report as
/// it is made. The reports come back in the order of the files. A panic fails its own file alone.
pub fn verify_files(
    files: &[PathBuf],
    jobs: usize,
    verify: impl Fn(&Path) -> Report + Sync,
    progress: impl Fn(&Report) + Sync,
) -> Vec<Report> {
    jobs::map(files.len(), jobs, |place| {
        let file = files[place].as_path();
        let report = jobs::catch(|| verify(file)).unwrap_or_else(|message| Report {
            fault: Some(tickwork_sim::ErrorKind::Panic(message).into()),
            ..Report::new(Some(file))
        });
        progress(&report);
        report
    })
}
