//! Where a replay stops agreeing with its recording, or with another: what `verify` and `diff` say, on a thread.

use std::sync::atomic::{AtomicBool, Ordering};

use tickwork_harness::{Divergence, Replay, VerifyOptions, diff, verify};
use tickwork_sim::Game;

use crate::timeline::Reel;
use crate::work::Reporter;

pub(crate) struct Finding {
    pub title: String,
    pub report: String,
    /// The first tick that differs.
    pub tick: Option<u64>,
    /// A later tick, if that is the first for which both sides have values to show.
    pub values_at: Option<u64>,
    /// Where to open.
    pub best_seen_at: Option<u64>,
    /// The name, or the `#id`, of the first object that differs.
    pub object: Option<String>,
}

impl Finding {
    fn new(title: String, report: String, tick: Option<u64>, found: Option<&Divergence>) -> Self {
        let object = found.and_then(|found| found.changes.iter().find_map(|change| change.object.clone()));
        let values_at = found.and_then(|found| found.values_at).filter(|&at| Some(at) != tick);
        Self { title, report, tick, values_at, best_seen_at: tick, object }
    }

    /// One line, if anything differs.
    pub fn summary(&self) -> Option<String> {
        let object = self.object.as_ref().map(|object| format!(", in {object}")).unwrap_or_default();
        self.tick.map(|_| format!("{}{object}", self.title))
    }
}

pub(crate) enum Verdict {
    /// The run has just been seen to differ on this tick. The whole report is yet to come.
    Parts(u64),
    Found(Finding),
    Passes {
        notices: Vec<String>,
    },
}

pub(crate) fn of_replay(reel: &Reel, game: &dyn Game, options: VerifyOptions, reporter: &Reporter<Verdict>) {
    let (span, early, told) = (reel.span(), reporter.clone(), AtomicBool::new(false));
    let options = options.while_watched(move |tick, differs| {
        if let Some(first) = differs.filter(|_| !told.swap(true, Ordering::Relaxed)) {
            early.send(Verdict::Parts(first));
        }
        early.reached(tick, span)
    });
    let report = verify(&reel.replay, game, &options);
    if report.ok() {
        return reporter.send(Verdict::Passes { notices: report.notices });
    }
    let found = report.divergence.as_ref();
    let tick = found.map_or(span[0] + report.ticks, |found| found.tick);
    let title = format!("This replay fails at tick {tick}");
    reporter.send(Verdict::Found(Finding::new(title, report.to_string(), Some(tick), found)));
}

pub(crate) fn of_pair([a, b]: [&Replay; 2], game: Option<&dyn Game>) -> Finding {
    let diff = match diff(a, b, game) {
        Ok(diff) => diff,
        Err(error) => {
            return Finding::new("A and B cannot be compared".into(), error.to_string(), None, None);
        }
    };
    let found = diff.state.as_ref().or(diff.input.as_ref());
    let title = match found {
        Some(found) => format!("A and B first differ at tick {}", found.tick),
        None => "A and B play alike".into(),
    };
    let mut finding = Finding::new(title, diff.to_string(), found.map(|found| found.tick), found);
    finding.best_seen_at = finding.values_at.or(finding.tick);
    finding
}
