//! Noticing that files have changed.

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
