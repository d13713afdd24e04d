//! Differences that come and go between two stored states.
//!
//! There the recording has only a checksum of each component and resource. For one that holds nothing but whole
//! numbers, flags and text, that is enough: each run's checksum must be among the other's of the ticks around it.

use std::collections::VecDeque;

use tickwork_sim::value::Value;
use tickwork_sim::{Layout, StateDump};

use super::Outcome;
use super::values::has_slack;
use crate::explain::FieldChange;
use crate::format::sums::Sums;

pub(crate) struct ExactParts {
    slack: usize,
    /// The recorded checksums and the present ones, of the latest ticks.
    window: VecDeque<[Sums; 2]>,
    parts: Vec<Part>,
    /// The place of the ids, which seed the checksums of components.
    ids: Option<usize>,
}

struct Part {
    name: String,
    /// Whether all its values so far had to be exact; `None` until one is seen.
    exact: Option<bool>,
    is_resource: bool,
    /// The first tick on which it differed, and the first on which it did while the ids agreed.
    differed: [Option<u64>; 2],
}

impl ExactParts {
    pub fn new(layout: &Layout, slack: u64) -> Self {
        let part =
            |name: &str| Part { name: name.to_owned(), exact: None, is_resource: false, differed: [None; 2] };
        let (parts, ids) =
            (layout.names().map(part).collect(), layout.names().position(|name| name == "ids"));
        Self { slack: slack as usize, window: VecDeque::new(), parts, ids }
    }

    /// Takes the next tick's checksums, and judges the tick that now has all its neighbours.
    pub fn add(&mut self, tick: u64, sums: [Sums; 2]) {
        if self.window.len() > 2 * self.slack {
            self.window.pop_front();
        }
        self.window.push_back(sums);
        let Some(middle) = self.window.len().checked_sub(self.slack + 1).map(|at| &self.window[at]) else {
            return;
        };
        let strays = |at: usize, side: usize| {
            self.window.iter().all(|near| middle[side].differs(at, &near[1 - side], at))
        };
        let same_ids = self.ids.is_some_and(|at| !middle[0].differs(at, &middle[1], at));
        for (_, part) in self.parts.iter_mut().enumerate().filter(|(at, _)| strays(*at, 0) || strays(*at, 1))
        {
            for first in part.differed.iter_mut().take(1 + usize::from(same_ids)) {
                first.get_or_insert(tick - self.slack as u64);
            }
        }
    }

    /// Learns from a state which parts hold decimals, or ids, which may be renumbered.
    pub fn study(&mut self, state: &StateDump) {
        for part in self.parts.iter_mut().filter(|part| part.exact != Some(false)) {
            let resource = state.resources.get(&part.name);
            let rows = state.components.get(&part.name).into_iter().flatten().map(|row| &row.1);
            part.is_resource |= resource.is_some();
            for value in rows.chain(resource) {
                let mut exact = !has_slack(&part.name);
                value.clone().for_each_leaf(&mut |leaf| {
                    exact &= !matches!(leaf, Value::F32(_) | Value::F64(_) | Value::Id(_));
                });
                part.exact = Some(exact);
                if !exact {
                    break;
                }
            }
        }
    }

    /// Notes the first that differed, unless a stored state has shown a change with its values.
    pub fn conclude(self, outcome: &mut Outcome) {
        let exact = self.parts.into_iter().filter(|part| part.exact == Some(true));
        let differed =
            exact.filter_map(|part| Some((part.differed[usize::from(!part.is_resource)]?, part.name)));
        let unexplained = |(tick, component)| {
            (tick, FieldChange { component, object: None, field: String::new(), left: None, right: None })
        };
        outcome.changed = outcome.changed.take().or(differed.min().map(unexplained));
    }
}
