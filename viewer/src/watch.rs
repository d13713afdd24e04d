//! Noticing that files have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// The time between looks. Shorter: an editor is more often caught half-way through a save.
const INTERVAL: Duration = Duration::from_millis(200);

/// A file's time and length; `None` while it is missing.
type Stamp = Option<(SystemTime, u64)>;

/// Polls, which works on every file system and however an editor saves.
#[derive(Default)]
pub(crate) struct Watch {
    files: Vec<PathBuf>,
    seen: Vec<Stamp>,
    unsettled: bool,
    waited: Duration,
}

impl Watch {
    pub fn new(files: Vec<PathBuf>) -> Self {
        Self { seen: stamps(&files), files, ..Self::default() }
    }

    /// Watches these too.
    pub fn add(&mut self, more: Vec<PathBuf>) {
        self.replace([self.files.clone(), more].concat());
    }

    /// Watches these instead. A change that has not yet been seen in one that stays is still reported.
    pub fn replace(&mut self, mut files: Vec<PathBuf>) {
        files.sort_unstable();
        files.dedup();
        let known: BTreeMap<_, _> = self.files.iter().zip(&self.seen).collect();
        let kept = |(file, now): (&PathBuf, Stamp)| known.get(file).map_or(now, |&&seen| seen);
        self.seen = files.iter().zip(stamps(&files)).map(kept).collect();
        self.files = files;
    }

    /// True once after a change, when the files have then held still for one interval.
    pub fn changed(&mut self, elapsed: Duration) -> bool {
        self.waited += elapsed;
        if self.waited < INTERVAL {
            return false;
        }
        self.waited = Duration::ZERO;
        let moving = std::mem::replace(&mut self.seen, stamps(&self.files)) != self.seen;
        std::mem::replace(&mut self.unsettled, moving) && !moving
    }
}

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |path: &PathBuf| path.metadata().and_then(|facts| Ok((facts.modified()?, facts.len()))).ok();
    files.iter().map(stamp).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_files_keeps_the_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["model.bin", "scene.toml"].map(|name| folder.path().join(name));
        let mut watch = Watch::new(vec![old.clone()]);
        watch.add(vec![new.clone()]);
        for file in [old, new] {
            assert!(!watch.changed(INTERVAL));
            std::fs::write(file, "mended").unwrap();
            assert_eq!([watch.changed(INTERVAL), watch.changed(INTERVAL)], [false, true]);
        }
    }
}
