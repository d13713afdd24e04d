//! One player's entries, flattened into the ticks at which the input changes.
//!
//! A sweep over the entries' ends keeps, for each field, the set of entries that are in force and set it.
//! The work is n log n however the entries overlap, and no tick is ever walked over.

use std::collections::BTreeMap;

use tickwork_sim::{Buttons, Channel, PlayerInput};

use super::Entry;

/// Each input holds from its tick until the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline(Vec<(u64, PlayerInput)>);

impl Timeline {
    /// From one player's entries, in the order of the file.
    pub fn new(entries: &[&Entry]) -> Self {
        if entries.is_empty() {
            return Self::default();
        }
        let mut edges = Vec::with_capacity(2 * entries.len());
        for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.to != Some(entry.from)) {
            edges.push((entry.from, index, true));
            edges.extend(entry.to.map(|to| (to, index, false)));
        }
        edges.sort_unstable();

        // A player whose first word on the matter is `present = true` has not been there until then.
        let first_word =
            entries.iter().filter(|entry| entry.present.is_some()).min_by_key(|entry| entry.from);
        let mut sweep = Sweep {
            present_unless_told: first_word.is_none_or(|entry| entry.present == Some(false)),
            ..Sweep::default()
        };
        let mut changes = vec![(0, sweep.input())];
        for at_once in edges.chunk_by(|a, b| a.0 == b.0) {
            at_once.iter().for_each(|&(_, index, starts)| sweep.pass(index, entries[index], starts));
            changes.push((at_once[0].0, sweep.input()));
        }
        Self(changes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&self, tick: u64) -> PlayerInput {
        self.0[..self.0.partition_point(|(from, _)| *from <= tick)]
            .last()
            .map(|(_, input)| *input)
            .unwrap_or_default()
    }
}

/// What the entries in force say of one field, by their place in the file.
#[derive(Default)]
struct Claims<T>(BTreeMap<usize, T>);

impl<T: Copy> Claims<T> {
    fn pass(&mut self, index: usize, value: Option<T>, starts: bool) {
        match value {
            Some(value) if starts => self.0.insert(index, value),
            _ => self.0.remove(&index),
        };
    }

    fn winner(&self) -> Option<T> {
        self.0.last_key_value().map(|(_, value)| *value)
    }
}

#[derive(Default)]
struct Sweep {
    present_unless_told: bool,
    present: Claims<bool>,
    movement: Claims<[i16; 2]>,
    yaw: Claims<Option<u16>>,
    pitch: Claims<Option<i16>>,
    channels: [Claims<i32>; Channel::COUNT],
    /// How many entries hold each button.
    holders: [u32; u32::BITS as usize],
    held_yaw: Option<u16>,
    held_pitch: Option<i16>,
}

impl Sweep {
    /// Passes the start or the end of an entry.
    fn pass(&mut self, index: usize, entry: &Entry, starts: bool) {
        self.present.pass(index, entry.present, starts);
        self.movement.pass(index, entry.movement, starts);
        self.yaw.pass(index, entry.yaw, starts);
        self.pitch.pass(index, entry.pitch, starts);
        for (claims, value) in self.channels.iter_mut().zip(entry.channels) {
            claims.pass(index, value, starts);
        }
        for (bit, holders) in self.holders.iter_mut().enumerate() {
            let held = entry.buttons.0 >> bit & 1;
            *holders = if starts { *holders + held } else { *holders - held };
        }
    }

    fn input(&mut self) -> PlayerInput {
        self.held_yaw = self.yaw.winner().unwrap_or(self.held_yaw);
        self.held_pitch = self.pitch.winner().unwrap_or(self.held_pitch);
        if !self.present.winner().unwrap_or(self.present_unless_told) {
            return PlayerInput::default();
        }
        let mut input = PlayerInput::idle();
        input.movement = self.movement.winner().unwrap_or_default();
        (input.yaw, input.pitch) = (self.held_yaw, self.held_pitch);
        input.buttons =
            Buttons(self.holders.iter().rev().fold(0, |bits, holders| bits << 1 | u32::from(*holders > 0)));
        input.channels = self.channels.each_ref().map(|claims| claims.winner().unwrap_or_default());
        input
    }
}
