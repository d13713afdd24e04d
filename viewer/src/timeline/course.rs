//! The ticks that are known, with no file to write: what any thread can take a copy of, and walk.

use tickwork_content::InputScript;
use tickwork_harness::Player;
use tickwork_sim::{Game, Sim};

use super::{Branch, Reel};
use crate::error::Result;

#[derive(Default)]
pub(crate) struct Course {
    pub(super) past: Option<(Reel, Player)>,
    pub(super) branch: Option<Branch>,
    pub(super) on_branch: bool,
}

/// What a [`Course`] of one's own is opened from.
pub(crate) struct Outline(Option<Reel>, Option<Branch>);

impl Outline {
    pub fn open(self, game: &dyn Game) -> Result<Course> {
        let past = self.0.map(|reel| reel.open(game).map(|player| (reel, player))).transpose()?;
        Ok(Course { on_branch: past.is_none(), past, branch: self.1 })
    }
}

impl From<Branch> for Course {
    fn from(branch: Branch) -> Self {
        Self { past: None, branch: Some(branch), on_branch: true }
    }
}

impl Course {
    pub fn of_replay(reel: Reel, game: &dyn Game) -> Result<Self> {
        Outline(Some(reel), None).open(game)
    }

    pub fn outline(&self) -> Outline {
        Outline(self.reel().cloned(), self.branch.as_ref().map(Branch::fork))
    }

    /// As [`Branch::moved_to`].
    pub fn moved_to(self, start: Sim, script: Option<InputScript>) -> Self {
        match self.branch {
            Some(branch) => branch.moved_to(start, script).into(),
            None => Branch::new(start, script).into(),
        }
    }

    pub fn reel(&self) -> Option<&Reel> {
        self.past.as_ref().map(|(reel, _)| reel)
    }

    pub fn branch(&self) -> Option<&Branch> {
        self.branch.as_ref()
    }

    pub fn sim(&self) -> &Sim {
        match (&self.past, &self.branch) {
            (_, Some(branch)) if self.on_branch => &branch.sim,
            (past, _) => past.as_ref().expect("it is in a replay or on a branch").1.sim(),
        }
    }

    /// The first tick and the last.
    pub fn span(&self) -> [u64; 2] {
        let own = self.branch.as_ref().map(|branch| [branch.start.tick(), branch.last_tick()]);
        let recorded = self.reel().map(Reel::span);
        [recorded.or(own).unwrap_or_default()[0], own.or(recorded).unwrap_or_default()[1]]
    }

    /// Where a branch leaves the replay.
    pub fn fork(&self) -> Option<u64> {
        self.past.as_ref().and(self.branch.as_ref()).map(|branch| branch.start.tick())
    }

    /// Plays the next tick; false at the end.
    pub fn step(&mut self) -> Result<bool> {
        if !self.on_branch && self.fork() == Some(self.sim().tick()) {
            self.seek(self.sim().tick(), |_| true)?;
        }
        match (&mut self.past, &mut self.branch) {
            (_, Some(branch)) if self.on_branch => Ok(branch.step()?),
            (Some((_, player)), _) => Ok(player.step()?),
            (None, _) => Ok(false),
        }
    }

    /// Goes toward a tick, or the nearer end, for as long as `goes_on` says of each tick on the way. True once it is there.
    pub fn seek(&mut self, tick: u64, mut goes_on: impl FnMut(u64) -> bool) -> Result<bool> {
        let [first, last] = self.span();
        let tick = tick.clamp(first, last);
        self.on_branch = self.branch.as_ref().is_some_and(|branch| tick >= branch.start.tick());
        match (&mut self.past, &mut self.branch) {
            (_, Some(branch)) if self.on_branch => branch.seek(tick, goes_on)?,
            (Some((_, player)), _) => {
                for next in player.seek_starts_at(tick).saturating_add(1).min(tick)..=tick {
                    player.seek(next)?;
                    if !goes_on(next) {
                        break;
                    }
                }
            }
            (None, _) => return Ok(true),
        }
        Ok(self.sim().tick() == tick)
    }

    /// Whether it follows stored states, and the present tick is not the one that was recorded.
    pub fn is_approximate(&mut self) -> bool {
        let player = self.past.as_mut().filter(|_| !self.on_branch).map(|(_, player)| player);
        player.is_some_and(|player| player.is_following() && !player.is_as_recorded())
    }
}
