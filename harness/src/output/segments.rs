//! The files of a rotated run: `match.replay`, `match.0002.replay` and so on.
//!
//! A new run must neither write over an older run's segments nor leave them where they pass as its own. So before it
//! starts, every file of the older run gets one more ending, such as `.old1`, and stays in its folder, where the
//! ways to its assets and scenes still hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::paths::is_taken;
use super::{OutputKind, check_idle, folder_of, is_special, partial_path};
use crate::Replay;

/// The path of a segment. The first is number 1.
pub(crate) fn path(first: &Path, number: u32) -> PathBuf {
    let numbered = || first.with_extension(format!("{number:04}"));
    match number {
        1 => first.to_owned(),
        _ => numbered().with_added_extension(first.extension().unwrap_or_default()),
    }
}

/// The number that `file` would have if it were a later segment, finished or not.
pub(super) fn number(first: &Path, file: &Path) -> Option<u32> {
    let name = file.file_name()?.to_string_lossy();
    let stem = first.file_stem()?.to_string_lossy().chars().count();
    let digits: String = name.chars().skip(stem + 1).take_while(char::is_ascii_digit).collect();
    digits.parse().ok().filter(|&number| number > 1)
}

/// The files of an older rotated run that a recording to `first` must not be mixed with; none if there is no such run.
pub(super) fn older(first: &Path, kind: OutputKind) -> Vec<PathBuf> {
    let in_the_way = match kind {
        OutputKind::RotatedReplay => !is_special(first),
        OutputKind::Replay => is_continued(first),
        _ => false,
    };
    if !in_the_way {
        return Vec::new();
    }
    // A name only suggests a number: the file system says whether that segment exists, by its own rules of case.
    let entries = fs::read_dir(folder_of(first)).into_iter().flatten().flatten();
    let numbers: BTreeSet<_> = entries.filter_map(|entry| number(first, &entry.path())).collect();
    let files = |number| [path(first, number), partial_path(&path(first, number))];
    let later: Vec<_> = numbers.into_iter().flat_map(files).filter(|file| is_taken(file)).collect();
    let start = (!later.is_empty() && first.is_file()).then(|| first.to_owned());
    start.into_iter().chain(later).collect()
}

/// Whether the second segment starts where the replay at `first` ends or, if that is gone, in mid-run.
fn is_continued(first: &Path) -> bool {
    let second = path(first, 2);
    let second = Replay::open(&second).or_else(|_| Replay::open(partial_path(&second)));
    second
        .map(|second| second.info().first_tick)
        .is_ok_and(|start| Replay::open(first).map_or(start > 0, |first| first.info().last_tick == start))
}

/// Renames the [`older`] run, and says where it went.
pub(crate) fn set_aside(first: &Path, kind: OutputKind) -> io::Result<Vec<String>> {
    let files = older(first, kind);
    let Some(example) = files.first() else { return Ok(Vec::new()) };
    check_idle(&partial_path(first))?;
    for file in &files {
        let unfinished = file.extension().is_some_and(|ending| ending == "partial");
        let movable = if unfinished { check_idle(file) } else { OutputKind::Replay.may_replace(file) };
        movable.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", file.display())))?;
    }
    let mut endings = (1..u32::MAX).map(|number| format!("old{number}"));
    let free = |ending: &String| files.iter().all(|file| !is_taken(&file.with_added_extension(ending)));
    let ending = endings.find(free).unwrap_or_default();
    files.iter().try_for_each(|file| fs::rename(file, file.with_added_extension(&ending)))?;
    let (count, example) = (files.len(), example.with_added_extension(&ending));
    Ok(vec![format!(
        "an older run was rotated under this name; its {count} files are kept, ending in .{ending}, from {} on",
        example.display()
    )])
}
