//! The match itself: its clock, the frame that each tick gets, and all that is kept of it.

use std::collections::VecDeque;
use std::time::Duration;

use tickwork_harness::Recorder;
use tickwork_sim::{Accumulator, EventLedger, InputFrame, PlayerId, PlayerInput, Sim};

use super::past::Past;
use super::seats::Seat;
use crate::frame::{HOST_BYTES, Origin, Packed, TURN_BYTES, last_inputs, put_command, put_frame, trim};
use crate::message::CLOCK_STEPS;
use crate::packing::Packer;
use crate::stream::Log;

/// The match's clock.
pub(super) struct Clock {
    accumulator: Accumulator,
    /// Ticks since the first. It starts below 0, so that clients can get ahead, and it runs on after the end.
    ticks: i64,
    tick_rate: f64,
}

impl Clock {
    pub fn new(tick_rate: u32, countdown: Duration) -> Self {
        let ticks = -((countdown.as_secs_f64() * f64::from(tick_rate)).ceil() as i64);
        Self { accumulator: Accumulator::new(tick_rate), ticks, tick_rate: tick_rate.into() }
    }

    /// The ticks that fall due.
    pub fn advance(&mut self, elapsed: Duration) -> u64 {
        let before = self.ticks.max(0);
        self.ticks += i64::from(self.accumulator.advance(elapsed));
        self.ticks.max(0).abs_diff(before)
    }

    /// What it read so long ago.
    pub fn reading(&self, ago: Duration) -> i64 {
        let now = self.ticks as f64 + f64::from(self.accumulator.blend());
        ((now - ago.as_secs_f64() * self.tick_rate) * CLOCK_STEPS) as i64
    }

    pub fn until_next_tick(&self) -> Duration {
        self.accumulator.until_next_tick()
    }
}

pub(super) struct Match {
    pub sim: Sim,
    pub seats: Vec<Seat>,
    /// Each with the sender that the host named.
    pub host_commands: VecDeque<(Option<PlayerId>, Packed)>,
    pub log: Log,
    pub packer: Packer,
    pub past: Past,
    pub ledger: EventLedger,
    pub recorder: Option<Recorder>,
    frame: InputFrame,
    before: Vec<PlayerInput>,
    /// This tick's, and whether the sim takes each.
    commands: Vec<(Origin, Packed, bool)>,
    record: Vec<u8>,
}

impl Match {
    pub fn new(sim: Sim, seats: usize) -> Self {
        Self {
            seats: std::iter::repeat_with(Seat::default).take(seats).collect(),
            host_commands: VecDeque::new(),
            log: Log::default(),
            packer: Packer::default(),
            past: Past::default(),
            ledger: EventLedger::default(),
            recorder: None,
            frame: InputFrame::default(),
            before: last_inputs(&sim),
            commands: Vec::new(),
            record: Vec::new(),
            sim,
        }
    }

    pub fn step(&mut self) -> tickwork_sim::Result {
        self.past.save(&self.sim);
        self.decide();
        let mut stepped = self.sim.step(&self.frame);
        if stepped.is_err() && self.sim.fault().is_none() && !self.frame.commands.is_empty() {
            // The level changes on this tick, and refuses a command that suited the old one.
            self.put_off_commands();
            stepped = self.sim.step(&self.frame);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.input(&self.frame);
            recorder.result(&self.sim, &stepped);
        }
        stepped?;
        self.past.push(&self.frame);
        self.ledger.record(self.sim.tick(), self.sim.events());
        self.ledger.confirm(self.sim.tick());
        self.publish();
        Ok(())
    }

    /// How many players the last frame had room for.
    pub fn players(&self) -> usize {
        self.before.len()
    }

    fn decide(&mut self) {
        let tick = self.sim.tick();
        let mut fits = room_for(HOST_BYTES);
        while let Some((sender, packed)) = self.host_commands.pop_front_if(|(_, packed)| fits(packed)) {
            self.commands.push((Origin::Host(sender), packed, true));
        }
        let held = self.seats.iter().rposition(|seat| seat.holder.is_some()).map_or(0, |last| last + 1);
        self.frame.players.clear();
        for (player, seat) in (0..).map(PlayerId).zip(&mut self.seats[..held]) {
            self.frame.players.push(seat.decide(tick));
            let mut fits = room_for(TURN_BYTES);
            while let Some((_, packed)) =
                seat.commands.pop_front_if(|(due, packed)| *due <= tick && fits(packed))
            {
                self.commands.push((Origin::Client(player), packed, true));
            }
        }
        trim(&mut self.frame.players);
        self.frame.commands.clear();
        for (origin, packed, taken) in &mut self.commands {
            let mut alone = InputFrame::default();
            packed.command.player = origin.sender();
            alone.commands.push(packed.command.clone());
            *taken = self.sim.check_input(&alone).is_ok();
            self.frame.commands.extend(alone.commands.pop().filter(|_| *taken));
        }
    }

    fn put_off_commands(&mut self) {
        self.frame.commands.clear();
        for (origin, packed, _) in self.commands.drain(..).rev() {
            match origin {
                Origin::Client(player) => self.seats[usize::from(player.0)].commands.push_front((0, packed)),
                Origin::Host(sender) => self.host_commands.push_front((sender, packed)),
            }
        }
    }

    fn publish(&mut self) {
        self.record.clear();
        put_frame(
            &mut self.record,
            (&mut self.packer, &self.before),
            &self.frame.players,
            self.sim.checksum(),
        );
        for (origin, packed, taken) in self.commands.drain(..) {
            put_command(&mut self.record, origin, if taken { &packed.bytes } else { &[] });
            if let Origin::Client(player) = origin {
                self.seats[usize::from(player.0)].commands_played += 1;
            }
        }
        self.log.push(&self.record);
        self.before.clone_from(&self.frame.players);
    }
}

/// Says of each command in turn whether it still fits in `bytes` of a frame. The rest wait for the next.
fn room_for(mut bytes: usize) -> impl FnMut(&Packed) -> bool {
    move |packed| bytes.checked_sub(packed.bytes.len() + 4).map(|left| bytes = left).is_some()
}
