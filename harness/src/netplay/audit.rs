//! States that are kept, and comparing them where GGRS does not.
//!
//! GGRS compares the checksums of the states that it saves. In lockstep it saves none, and with sparse saving each peer
//! saves other ones. Then checksums ride on the inputs instead.

use std::collections::BTreeMap;

use tickwork_sim::{PlayerId, SavedState, Sim};

use super::input::Report;

/// How many of the states that are compared are kept, as GGRS keeps the checksums of as many.
pub(super) const EVIDENCE_KEPT: usize = 32;
/// How many of their checksums are: more than the frames that a peer's report can be on its way.
const CHECKSUMS_KEPT: usize = 512;
/// Frames between comparisons in lockstep once a peer has gone, if desync detection is off.
const AFTER_DEPARTURE: u64 = 30;

/// The states of the latest few of some frames.
#[derive(Debug)]
pub(super) struct Shelf {
    states: BTreeMap<u64, SavedState>,
    room: usize,
}

impl Shelf {
    pub fn new(room: usize) -> Self {
        Self { states: BTreeMap::new(), room }
    }

    pub fn keep(&mut self, frame: u64, sim: &Sim) {
        let full = self.states.len() >= self.room;
        let older = self.states.remove(&frame).or_else(|| Some(full.then(|| self.states.pop_first())??.1));
        let reused = older.map(|mut state| {
            sim.save_into(&mut state);
            state
        });
        self.states.insert(frame, reused.unwrap_or_else(|| sim.save()));
    }

    pub fn get(&self, frame: u64) -> Option<&SavedState> {
        self.states.get(&frame)
    }
}

#[derive(Debug)]
pub(super) struct Audit {
    /// Frames between comparisons; 0 for none.
    pub interval: u64,
    /// Whether GGRS has played a frame without saving it.
    pub saves_are_missing: bool,
    /// Whether a peer sends checksums, and so wants them.
    is_asked: bool,
    on_interval: Shelf,
    /// What sparse saving saved, any of which GGRS may happen to compare.
    sparse: Shelf,
    checksums: BTreeMap<u64, u32>,
    report: Report,
    /// The first difference, and whether the host has been told.
    desync: Option<(u64, PlayerId, bool)>,
}

impl Audit {
    pub fn new() -> Self {
        Self {
            interval: 0,
            saves_are_missing: false,
            is_asked: false,
            on_interval: Shelf::new(EVIDENCE_KEPT),
            sparse: Shelf::new(EVIDENCE_KEPT),
            checksums: BTreeMap::new(),
            report: Report::default(),
            desync: None,
        }
    }

    /// In lockstep nothing else would show that the survivors had different last inputs from a peer that has gone.
    pub fn insist(&mut self) {
        if self.interval == 0 {
            self.interval = AFTER_DEPARTURE;
        }
    }

    fn is_reporting(&self) -> bool {
        self.saves_are_missing || self.is_asked
    }

    /// The sim has stepped to `frame`, for the first time or not.
    pub fn stepped(&mut self, frame: u64, sim: &Sim) {
        if self.interval != 0 && frame.is_multiple_of(self.interval) {
            self.on_interval.keep(frame, sim);
            self.checksums.insert(frame, sim.checksum() as u32);
            if self.checksums.len() > CHECKSUMS_KEPT {
                self.checksums.pop_first();
            }
        }
    }

    pub fn saved(&mut self, frame: u64, sim: &Sim) {
        if self.interval != 0 && self.saves_are_missing {
            self.sparse.keep(frame, sim);
        }
    }

    pub fn evidence(&self, frame: u64) -> Option<&SavedState> {
        self.on_interval.get(frame).or_else(|| self.sparse.get(frame))
    }

    /// What to tell the peers now: each final checksum in turn, so that all find the same first difference.
    pub fn report(&mut self, confirmed: u64) -> Report {
        let next = self.checksums.range(u64::from(self.report.frame) + 1..).next();
        if let Some((&frame, &checksum)) =
            next.filter(|(frame, _)| self.is_reporting() && **frame <= confirmed)
        {
            self.report = Report { frame: frame as u32, checksum };
        }
        self.report
    }

    /// Takes the report in a confirmed input.
    pub fn compare(&mut self, player: PlayerId, report: Report) {
        self.is_asked |= report.frame != 0;
        if self.checksums.get(&report.frame.into()).is_some_and(|own| *own != report.checksum) {
            self.desync.get_or_insert((report.frame.into(), player, false));
        }
    }

    /// The first difference, once. It waits until this peer has told the others of that frame, as its host may then quit.
    pub fn take_desync(&mut self) -> Option<(u64, PlayerId)> {
        let (frame, player, told) = self.desync.as_mut().filter(|it| it.0 <= self.report.frame.into())?;
        (!std::mem::replace(told, true)).then_some((*frame, *player))
    }
}
