//! Frames back into entries, as few as it can find.
//!
//! There are two natural ways to write one player's input: an entry for each stretch in which nothing
//! changes, or an entry for each stretch in which one field holds, with equal stretches sharing an entry.
//! The first suits fields that change together, the second a long walk with taps along it. Each player
//! gets the shorter.

use std::collections::BTreeMap;

use tickwork_sim::{Buttons, Channel, InputFrame, PlayerId, PlayerInput, limits};

use super::{Entry, InputScript};

/// Ticks over which a player's whole input stays the same.
struct Run {
    from: u64,
    to: u64,
    input: PlayerInput,
}

pub(super) fn script<'a>(first_tick: u64, frames: impl IntoIterator<Item = &'a InputFrame>) -> InputScript {
    let (mut players, mut commands, mut end) = (Vec::<Vec<Run>>::new(), Vec::new(), first_tick);
    for (tick, frame) in (first_tick..u64::MAX).zip(frames) {
        end = tick + 1;
        commands.extend(frame.commands.iter().map(|command| (tick, command.clone())));
        players.resize_with(players.len().max(frame.players.len().min(limits::PLAYERS)), Vec::new);
        for (number, runs) in players.iter_mut().enumerate() {
            let input = frame.player(PlayerId(number as u8));
            match runs.last_mut() {
                _ if !input.present => {}
                Some(last) if last.to == tick && last.input == input => last.to = end,
                _ => runs.push(Run { from: tick, to: end, input }),
            }
        }
    }

    let mut entries = Vec::new();
    for (number, runs) in players.iter().enumerate().filter(|(_, runs)| !runs.is_empty()) {
        let always_there = stretches(runs, |_| Some(())) == [(first_tick, end, ())];
        let (whole, apart) = (by_run(runs, always_there), by_field(runs, always_there));
        let mut shorter = if apart.len() < whole.len() { apart } else { whole };
        if shorter.is_empty() {
            shorter.push(Entry { from: first_tick, to: Some(end), ..Entry::default() });
        }
        entries.extend(shorter.into_iter().map(|entry| Entry { player: PlayerId(number as u8), ..entry }));
    }
    entries.sort_by_key(|entry| (entry.from, entry.player));
    let mut script = InputScript::new(entries, commands, None);
    if script.end() != end || script.is_open_ended() {
        script.end = Some(end);
    }
    script
}

fn by_run(runs: &[Run], always_there: bool) -> Vec<Entry> {
    let (mut entries, mut before) = (Vec::new(), PlayerInput::idle());
    for &Run { from, to, input } in runs {
        let blank = Entry { from, to: Some(to), ..Entry::default() };
        let entry = Entry {
            present: (!always_there).then_some(true),
            movement: Some(input.movement).filter(|movement| *movement != [0; 2]),
            yaw: Some(input.yaw).filter(|yaw| *yaw != before.yaw),
            pitch: Some(input.pitch).filter(|pitch| *pitch != before.pitch),
            buttons: input.buttons,
            channels: input.channels.map(|value| Some(value).filter(|value| *value != 0)),
            ..blank
        };
        entries.extend(Some(entry).filter(|entry| *entry != blank));
        before = input;
    }
    entries
}

/// Entries by their first tick and their end.
#[derive(Default)]
struct Entries(BTreeMap<(u64, u64), Entry>);

impl Entries {
    fn over(&mut self, from: u64, to: u64) -> &mut Entry {
        self.0.entry((from, to)).or_insert_with(|| Entry { from, to: Some(to), ..Entry::default() })
    }

    /// An entry to put an angle in. Angles hold, so any that starts with it and ends no later serves.
    fn within(&mut self, from: u64, to: u64) -> &mut Entry {
        let end = self.0.range((from, from)..=(from, to)).next().map_or(to, |((_, end), _)| *end);
        self.over(from, end)
    }
}

fn by_field(runs: &[Run], always_there: bool) -> Vec<Entry> {
    let mut entries = Entries::default();
    for (from, to, present) in stretches(runs, |_| (!always_there).then_some(true)) {
        entries.over(from, to).present = Some(present);
    }
    for (from, to, movement) in stretches(runs, |input| Some(input.movement).filter(|wish| *wish != [0; 2])) {
        entries.over(from, to).movement = Some(movement);
    }
    for button in (0..u32::BITS).map(|bit| Buttons(1 << bit)) {
        for (from, to, ()) in stretches(runs, |input| input.buttons.contains(button).then_some(())) {
            entries.over(from, to).buttons |= button;
        }
    }
    for index in 0..Channel::COUNT {
        for (from, to, value) in
            stretches(runs, |input| Some(input.channels[index]).filter(|value| *value != 0))
        {
            entries.over(from, to).channels[index] = Some(value);
        }
    }
    for (from, to, yaw) in turns(runs, |input| input.yaw) {
        entries.within(from, to).yaw = Some(yaw);
    }
    for (from, to, pitch) in turns(runs, |input| input.pitch) {
        entries.within(from, to).pitch = Some(pitch);
    }
    entries.0.into_values().collect()
}

/// The longest stretches over which `field` is one value.
fn stretches<T: PartialEq>(runs: &[Run], field: impl Fn(&PlayerInput) -> Option<T>) -> Vec<(u64, u64, T)> {
    let mut found: Vec<(u64, u64, T)> = Vec::new();
    for (run, value) in runs.iter().filter_map(|run| Some((run, field(&run.input)?))) {
        match found.last_mut() {
            Some(last) if last.1 == run.from && last.2 == value => last.1 = run.to,
            _ => found.push((run.from, run.to, value)),
        }
    }
    found
}

/// The stretches that start with a change of an angle.
fn turns<T: Copy + PartialEq>(
    runs: &[Run],
    angle: fn(&PlayerInput) -> Option<T>,
) -> Vec<(u64, u64, Option<T>)> {
    let (mut found, mut held) = (stretches(runs, |input| Some(angle(input))), None);
    found.retain(|stretch| std::mem::replace(&mut held, stretch.2) != stretch.2);
    found
}
