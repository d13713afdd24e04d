//! Compares a run with its recording, tick by tick.
//!
//! Each tick's checksums give the first tick and component that differ. The run then goes on: to the next
//! stored state, for the object, the field and both values, and to the end, to say whether it mattered.

use std::collections::BTreeMap;
use std::sync::Arc;

use tickwork_sim::value::Value;
use tickwork_sim::{Content, Event, Sim};

use super::outcome::{EventTally, ExactParts, StateTally};
use super::scene::SceneChanges;
use super::{Outcome, Report, VerifyOptions};
use crate::error::Result;
use crate::explain::{Divergence, Pair, SNAPSHOT, as_known};
use crate::format::sums::Sums;
use crate::format::ticks::Happening;
use crate::probe::Probe;
use crate::replay::{Keyframe, Replay};

/// Stored states after a divergence that are searched for its values.
const SEARCHED: u32 = 8;

pub(super) struct Watch<'r> {
    replay: &'r Replay,
    probe: Probe,
    /// Whether the run is on today's scenes, and whether its outcome is to be judged.
    todays_scene: bool,
    judged: bool,
    /// The first difference of each sort.
    state: Option<Divergence>,
    events: Option<Divergence>,
    snapshot: Option<u64>,
    /// The stored state that will next be searched for the values, and how many may be.
    search: Option<Keyframe>,
    searches_left: u32,
    /// The level that was last compared with the recorded one, and what has changed in the levels so far.
    level: Option<Arc<Content>>,
    scene: SceneChanges,
    /// What each kind of event last carried in the recording, which shows the fields that it knew.
    carried: BTreeMap<Arc<str>, Value>,
    outcome: Outcome,
    event_tally: EventTally,
    state_tally: StateTally<'r>,
    exact: ExactParts,
}

impl<'r> Watch<'r> {
    pub fn new(replay: &'r Replay, sim: &Sim, options: &VerifyOptions) -> Self {
        let (rate, judged) = (replay.info().tick_rate, options.outcome.is_some());
        let slack = options.outcome.unwrap_or_default().ticks.min(rate.into());
        Self {
            replay,
            probe: Probe::new(sim, replay.layout()),
            todays_scene: options.scene.is_some() || options.levels.is_some(),
            judged,
            state: None,
            events: None,
            snapshot: None,
            search: None,
            searches_left: SEARCHED,
            level: None,
            scene: SceneChanges::default(),
            carried: BTreeMap::new(),
            outcome: Outcome::default(),
            event_tally: EventTally::new(rate),
            state_tally: StateTally::new(replay, slack, judged),
            exact: ExactParts::new(replay.layout(), slack),
        }
    }

    pub fn tick(&mut self, sim: &Sim, recorded: &Sums, events: &[Happening]) -> Result {
        self.compare_level(sim);
        if self.state.is_none() {
            self.compare_sums(sim, recorded)?;
        }
        if self.judged {
            let now =
                if self.state.is_some() { Sums::new(self.probe.columns(sim), 0) } else { recorded.clone() };
            self.exact.add(sim.tick(), [recorded.clone(), now]);
        }
        self.explain(sim)?;
        self.compare_events(sim, events);
        self.state_tally.add(&mut self.outcome, &mut self.exact, sim, self.state.is_some())
    }

    /// The first tick so far whose state or events differ.
    pub fn first_difference(&self) -> Option<u64> {
        self.state.iter().chain(&self.events).map(|found| found.tick).min()
    }

    fn compare_level(&mut self, sim: &Sim) {
        if self.todays_scene && !self.level.as_ref().is_some_and(|level| Arc::ptr_eq(level, sim.content())) {
            self.level = Some(Arc::clone(sim.content()));
            let is_there = self.replay.level_name_at(sim.tick()) == sim.world().level();
            if let (Ok(then), true) = (self.replay.content_at(sim.tick()), is_there) {
                self.scene.add(&then, sim.content());
            }
        }
    }

    fn compare_sums(&mut self, sim: &Sim, recorded: &Sums) -> Result {
        let (tick, now) = (sim.tick(), self.probe.sums(sim));
        if !now.same_state(recorded) {
            let names = self.replay.layout().names().enumerate();
            let differing = names.filter(|&(at, _)| now.differs(at, recorded, at));
            self.state = Some(Divergence::new(tick, differing.map(|(_, name)| name.to_owned()).collect()));
            self.search = self.replay.keyframe_from(tick)?;
        } else if now.digest != recorded.digest {
            self.snapshot.get_or_insert(tick);
        }
        Ok(())
    }

    fn explain(&mut self, sim: &Sim) -> Result {
        let (tick, replay) = (sim.tick(), self.replay);
        if let (Some(divergence), Some(keyframe)) =
            (&mut self.state, self.search.take_if(|it| it.tick == tick))
        {
            let pair = Pair { left: &keyframe.dump()?, right: &sim.dump()?, content: Some(sim.content()) };
            divergence.explain(&pair, replay.layout().names());
            self.searches_left -= 1;
            if !divergence.is_explained() && self.searches_left > 0 && tick < replay.last_keyframe_tick() {
                self.search = replay.keyframe_from(tick + 1)?;
            }
        }
        Ok(())
    }

    fn compare_events(&mut self, sim: &Sim, recorded: &[Happening]) {
        self.outcome.events += recorded.len() as u64;
        let known =
            |event: &&Event| self.replay.layout().events().iter().any(|name| name == event.kind.name());
        let mut now: Vec<_> =
            sim.events().iter().filter(known).map(|event| Happening::of(sim, event)).collect();
        self.trim_details(recorded, &mut now);
        if now == recorded {
            return;
        }
        let then = self.replay.content_at(sim.tick()).unwrap_or_else(|_| Arc::clone(sim.content()));
        let sides = [(recorded, &*then), (&now, sim.content())];
        self.event_tally.add(&mut self.outcome, sim.tick(), sides);
        let given = |id| sim.world().name(id).filter(|_| sim.content().name(id).is_none());
        self.events = self.events.take().or_else(|| Divergence::of_events(sim.tick(), sides, given));
    }

    /// Leaves in what the present events carry only what the recording knew.
    fn trim_details(&mut self, recorded: &[Happening], now: &mut [Happening]) {
        if !self.replay.has_event_details() {
            return now.iter_mut().for_each(|event| event.detail = Value::Unit);
        }
        for event in recorded.iter().filter(|event| event.detail != Value::Unit) {
            self.carried.insert(Arc::clone(&event.what), event.detail.clone());
        }
        for (at, event) in now.iter_mut().enumerate().filter(|(_, event)| event.detail != Value::Unit) {
            let twin = recorded.get(at).filter(|twin| twin.what == event.what).map(|twin| &twin.detail);
            if let Some(model) = twin.or(self.carried.get(&event.what)) {
                event.detail = as_known(&event.detail, model);
            }
        }
    }

    pub fn conclude(mut self, report: &mut Report) {
        let (info, state_differs) = (self.replay.info(), self.state.is_some());
        report.divergence = match (self.state, self.events) {
            (Some(state), Some(events)) if events.tick < state.tick => {
                let (tick, part) = (state.tick, state.component());
                report.notices.push(format!("the state first differs at tick {tick}, in `{part}`"));
                Some(events)
            }
            (state, events) => state.or(events),
        };
        match self.snapshot {
            // A wall that has moved is drawn elsewhere too, and that is no news.
            Some(_) if self.scene.affects_play => {}
            Some(tick) if self.todays_scene || report.divergence.is_some() => {
                report.notices.push(format!("its looks differ from tick {tick}"));
            }
            Some(tick) => report.divergence = Some(Divergence::new(tick, vec![SNAPSHOT.into()])),
            None => {}
        }
        report.notices.extend(self.scene.notices());
        report.scene_changes = self.scene.listed;
        if report.divergence.is_some() {
            self.event_tally.give_up(&mut self.outcome, u64::MAX);
            self.exact.conclude(&mut self.outcome);
            // A run that failed or was cut off has no state stored for its end, so nothing says how it ended.
            let ended = info.first_tick + report.ticks == info.last_tick;
            let known = ended && (!state_differs || self.outcome.positions_at == Some(info.last_tick));
            report.outcome = Some(Outcome { positions_at: known.then_some(info.last_tick), ..self.outcome });
        }
    }
}
