//! The first difference between two recordings.
//!
//! Inputs and checksums are compared as they are stored, so no game is needed. With one, a recording that
//! today's code still reproduces gives its state at any tick, and the values come from the very tick.

use std::fmt;

use tickwork_sim::value::Value;
use tickwork_sim::{Game, InputFrame, PlayerId, StateDump};

use crate::error::{FileError, Printable, Result};
use crate::explain::{Divergence, EVENTS, Pair, SNAPSHOT, as_known};
use crate::format::sums::Sums;
use crate::format::ticks::{Happening, Step};
use crate::{Player, Replay};

/// Later ticks that are tried for the values of a difference.
const SEARCHED: usize = 64;

/// How two replays, or two saves, differ.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Diff {
    /// Differences of the files as wholes: the game, the scene, the ticks that they hold.
    pub differences: Vec<String>,
    /// The first input that differs, by the tick that it is the input of.
    pub input: Option<Divergence>,
    /// The first result that differs.
    pub state: Option<Divergence>,
    /// What differs without counting, such as a rules number.
    pub notices: Vec<String>,
    /// Whether either is a save, which says nothing of the inputs that led to it.
    has_save: bool,
}

impl Diff {
    /// Whether they hold the same run.
    pub fn same(&self) -> bool {
        self.differences.is_empty() && self.input.is_none() && self.state.is_none()
    }

    /// Whether the results differ before any input does: a desync, or a change of code or scene.
    pub fn is_desync(&self) -> bool {
        self.state
            .as_ref()
            .is_some_and(|state| self.input.as_ref().is_none_or(|input| state.tick <= input.tick))
    }
}

/// Compares two recordings over the ticks that both hold. Two saves are compared whatever their ticks.
///
/// # Errors
/// If either can no longer be read.
pub fn diff(a: &Replay, b: &Replay, game: Option<&dyn Game>) -> Result<Diff> {
    let (mut diff, files) = (headers(a, b), [a, b]);
    let (first, last) =
        (a.info().first_tick.max(b.info().first_tick), a.info().last_tick.min(b.info().last_tick));
    if a.info().is_save && b.info().is_save {
        let [left, right] = files.map(|file| file.stored_state(0).map(Option::unwrap_or_default));
        let mut divergence = Divergence::new(a.info().first_tick, Vec::new());
        explain(&mut divergence, a, &left?, &right?);
        diff.state = Some(divergence).filter(|found| !found.changes.is_empty());
    } else if first <= last {
        walk(files, first, &mut diff)?;
        if let Some(state) = diff.state.as_mut().filter(|state| state.changes.is_empty()) {
            find_values(files, game, state)?;
        }
    }
    Ok(diff)
}

fn headers(a: &Replay, b: &Replay) -> Diff {
    let (mut diff, x, y) = (Diff::default(), a.info(), b.info());
    diff.has_save = x.is_save || y.is_save;
    let note = |list: &mut Vec<String>, what: &str, [a, b]: [String; 2]| {
        if a != b {
            list.push(format!("{what}: {a} in A, {b} in B"));
        }
    };
    let span = |info: &crate::ReplayInfo| match (info.first_tick, info.last_tick) {
        (tick, _) if info.is_save => format!("{tick}"),
        (first, last) => format!("{first} to {last}{}", if info.cut_off { " (cut off)" } else { "" }),
    };
    // Another build may hash one scene differently, so ask this one.
    let scene = |file: &Replay| {
        let content = file.content_at(x.first_tick.max(y.first_tick));
        format!("{:016x}", content.map_or(file.info().content_hash, |content| content.hash()))
    };
    let ending = |info: &crate::ReplayInfo| {
        info.fault.as_ref().map_or("no error".into(), |fault| format!("{fault:?}"))
    };
    note(&mut diff.differences, "the games differ", [x, y].map(|info| format!("{:?}", info.game)));
    note(&mut diff.differences, "the scenes, seeds or tunings differ", [a, b].map(scene));
    note(&mut diff.differences, "the ticks differ", [x, y].map(span));
    note(&mut diff.differences, "the endings differ", [x, y].map(ending));
    note(&mut diff.notices, "Tickwork's rules differ", [x, y].map(|info| info.rules.to_string()));
    note(&mut diff.notices, "the game's rules differ", [x, y].map(|info| info.game_rules.to_string()));
    if a.layout() != b.layout() {
        diff.notices.push(
            "their components or kinds of event differ, so only those that are alike in both are compared"
                .into(),
        );
    }
    diff
}

/// The checksums of `tick`, which the file holds.
fn sums_at(file: &Replay, tick: u64) -> Result<Sums> {
    if tick == file.info().first_tick {
        return Ok(file.first_keyframe()?.sums);
    }
    let step = file.cursor(tick - 1).next()?;
    step.map(|step| step.sums)
        .ok_or_else(|| FileError::refused("the file changed while it was open").at(file.path()))
}

fn walk([a, b]: [&Replay; 2], first: u64, diff: &mut Diff) -> Result {
    let shared = a.layout().names().enumerate().filter_map(|(mine, name)| {
        let theirs = b.layout().names().position(|other| other == name)?;
        (a.layout().schema(name) == b.layout().schema(name)).then_some((name, mine, theirs))
    });
    let (shared, same_layout): (Vec<_>, _) = (shared.collect(), a.layout() == b.layout());
    let compare = |tick, left: &Sums, right: &Sums| {
        let differing = shared.iter().filter(|&&(_, mine, theirs)| left.differs(mine, right, theirs));
        let names: Vec<_> = differing.map(|&(name, ..)| name.to_owned()).collect();
        (!names.is_empty() || (same_layout && left.total != right.total))
            .then(|| Divergence::new(tick, names))
    };
    let (left, right) = (sums_at(a, first)?, sums_at(b, first)?);
    diff.state = compare(first, &left, &right);
    let (mut events, mut looks) = (None, (left.digest != right.digest).then_some(first));
    let (mut lefts, mut rights) = (a.cursor(first), b.cursor(first));
    while (diff.state.is_none() || diff.input.is_none())
        && let (Some(mut left), Some(mut right)) = (lefts.next()?, rights.next()?)
    {
        left.events.retain(|event| same_layout || event.is_known_to(b.layout()));
        right.events.retain(|event| same_layout || event.is_known_to(a.layout()));
        if !(a.has_event_details() && b.has_event_details()) {
            left.events.iter_mut().chain(&mut right.events).for_each(|event| event.detail = Value::Unit);
        }
        diff.input = diff.input.take().or_else(|| compare_inputs(left.tick - 1, &left.input, &right.input));
        diff.state = diff.state.take().or_else(|| compare(left.tick, &left.sums, &right.sums));
        looks = looks.or((left.sums.digest != right.sums.digest).then_some(left.tick));
        if events.is_none() && left.events != right.events {
            events = compare_events([a, b], &left, &right);
        }
    }
    let looks = looks.map(|tick| Divergence::new(tick, vec![SNAPSHOT.into()]));
    diff.state = [diff.state.take(), events].into_iter().flatten().min_by_key(|found| found.tick).or(looks);
    Ok(())
}

fn compare_events(files: [&Replay; 2], left: &Step, right: &Step) -> Option<Divergence> {
    let [Ok(a), Ok(b)] = files.map(|file| file.content_at(left.tick)) else {
        return Some(Divergence::new(left.tick, vec![EVENTS.into()]));
    };
    // A later build's payloads may have more fields.
    let known = |(at, event): (usize, &Happening)| match left.events.get(at) {
        Some(twin) => Happening { detail: as_known(&event.detail, &twin.detail), ..event.clone() },
        None => event.clone(),
    };
    let right: Vec<_> = right.events.iter().enumerate().map(known).collect();
    let sides = [(&*left.events, &*a), (&right, &b)];
    Divergence::of_events(left.tick, sides, |_| None)?;
    let state = files[0].stored_state(left.tick).ok().flatten().unwrap_or_default();
    Divergence::of_events(left.tick, sides, |id| state.given_name(id))
}

/// What a player who is not there does is ignored, here as in the sim.
fn compare_inputs(tick: u64, left: &InputFrame, right: &InputFrame) -> Option<Divergence> {
    if left == right {
        return None;
    }
    let mut divergence = Divergence::new(tick, vec!["input".into()]);
    for player in (0..=u8::MAX).take(left.players.len().max(right.players.len())).map(PlayerId) {
        let heard =
            |frame: &InputFrame| Some(frame.player(player)).filter(|input| input.present).unwrap_or_default();
        let [left, right] = [left, right].map(|frame| Value::of(&heard(frame)).unwrap_or(Value::Unit));
        divergence.add("input", Some(&format!("player {}", player.0)), &left, &right);
    }
    let [left, right] = [left, right].map(|frame| Value::of(&frame.commands).unwrap_or(Value::Unit));
    divergence.add("input", Some("commands"), &left, &right);
    Some(divergence).filter(|found| !found.changes.is_empty())
}

fn find_values(files: [&Replay; 2], game: Option<&dyn Game>, divergence: &mut Divergence) -> Result {
    let mut players = files.map(|file| game.and_then(|game| Player::resimulating(file, game).ok()));
    let (mut tick, last) = (divergence.tick, files[0].info().last_tick.min(files[1].info().last_tick));
    for _ in 0..SEARCHED {
        let left = state_at(files[0], &mut players[0], tick)?;
        if let Some((left, right)) = left.zip(state_at(files[1], &mut players[1], tick)?) {
            explain(divergence, files[0], &left, &right);
        }
        if divergence.is_explained() || divergence.component() == SNAPSHOT || tick >= last {
            break;
        }
        // The next tick of which a file that cannot be played has the state.
        let mut next = tick + 1;
        for (file, _) in files.iter().zip(&players).filter(|(_, player)| player.is_none()) {
            next = next.max(file.keyframe_from(tick + 1)?.map_or(last, |keyframe| keyframe.tick));
        }
        tick = next.min(last);
    }
    Ok(())
}

/// A recording's state at `tick`, if it is stored or can be played to. A player that strays is dropped.
fn state_at(file: &Replay, player: &mut Option<Player>, tick: u64) -> Result<Option<StateDump>> {
    if let Some(keyframe) = file.keyframe_from(tick)?.filter(|keyframe| keyframe.tick == tick) {
        return keyframe.dump().map(Some).map_err(|error| error.at(file.path()));
    }
    player.take_if(|player| player.seek(tick).is_err() || player.diverged_at().is_some());
    Ok(player.as_ref().and_then(|player| player.sim().dump().ok()))
}

fn explain(divergence: &mut Divergence, file: &Replay, left: &StateDump, right: &StateDump) {
    let content = file.content_at(left.tick).ok();
    let pair = Pair { left, right, content: content.as_deref() };
    divergence.explain(&pair, file.layout().names().chain(["look"]));
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> = self.differences.iter().map(|line| Printable(line).to_string()).collect();
        let paragraph = |opening: &str, divergence: &Divergence| {
            let rest = fmt::from_fn(|f| divergence.write(f, ["A", "B"]));
            format!("{opening} at tick {}{rest}", divergence.tick)
        };
        let input = self.input.iter().map(|input| paragraph("the inputs differ", input));
        match &self.state {
            Some(state) if self.has_save => lines.push(paragraph("the states differ", state)),
            Some(state) if self.is_desync() => {
                lines.push(paragraph("with no earlier difference of input, the results differ", state));
                lines.extend(input);
            }
            Some(state) => lines.extend(input.chain([paragraph("the results then differ", state)])),
            None if self.same() => lines.push("no difference".into()),
            None if self.input.is_some() => lines.extend(input.chain(["the results are the same".into()])),
            None => lines.push("what both hold is the same".into()),
        }
        lines.extend(self.notices.iter().map(|notice| format!("note: {}", Printable(notice))));
        f.write_str(&lines.join("\n"))
    }
}
