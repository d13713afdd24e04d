//! From presses, at any rate, to one input for each player on each tick.
//!
//! Frames and ticks don't line up: at 240 frames a second a tap can start and end between two ticks, and at 15 one
//! press spans several. So each binding counts its presses, and a tick takes one of them. A press that follows
//! another too closely waits for one tick of release, since the sim finds presses by comparing ticks.

mod bindings;
#[cfg(feature = "gamepad")]
pub(crate) mod gamepad;
#[cfg(test)]
mod tests;
mod trigger;

use std::collections::HashSet;

use tickwork_sim::math::Vec2;
use tickwork_sim::{Channel, InputNames, PlayerInput};

pub(crate) use self::bindings::{Action, Binding, Command, Owner, Remapped};
pub(crate) use self::trigger::Trigger;

/// Radians a second at which keys and sticks turn.
const TURN_RATE: f32 = 2.6;
/// Presses that one binding can owe. Larger: mashing a key while paused plays on long afterwards.
const MOST_OWED: u8 = 2;
/// The share of a stick's travel that counts as rest. Smaller: worn sticks drift.
const DEAD_ZONE: f32 = 0.15;

/// A trigger, with the player whose pad it is on.
pub(crate) type Press = (Trigger, Option<usize>);

#[derive(Clone, Copy, Default)]
struct Latch {
    owed: u8,
    was_down: bool,
}

impl Latch {
    /// Whether it is down on this tick, and whether it has just gone down.
    fn take(&mut self, held: bool) -> (bool, bool) {
        let pressed = self.owed > 0 && !self.was_down;
        self.was_down = pressed || (self.owed == 0 && held);
        self.owed -= u8::from(pressed);
        (self.was_down, pressed)
    }
}

/// What one player's mouse and sticks are doing, and what they have chosen.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hands {
    /// Yaw and pitch, in radians, that no tick has taken yet.
    pub look: Vec2,
    /// The moving stick and the looking one: right and up.
    pub sticks: [Vec2; 2],
    channels: [i32; Channel::COUNT],
}

/// What a player's keys and sticks ask for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Steering {
    /// Right and forward.
    pub movement: Vec2,
    /// Radians a second of yaw and pitch.
    pub turn: Vec2,
}

pub(crate) struct Controls {
    pub bindings: Vec<Binding>,
    pub hands: [Hands; 2],
    latches: Vec<Latch>,
    held: HashSet<Press>,
}

impl Controls {
    pub fn new(names: &InputNames, players: usize, remapped: &Remapped) -> Self {
        let bindings = bindings::bindings(names, players, remapped);
        let mut hands = Hands::default();
        for (_, channel, range) in names.channels.iter().filter(|channel| !bindings::is_axis(&channel.2)) {
            hands.channels[channel.index()] = if range.contains(&0) { 0 } else { *range.start() };
        }
        Self {
            latches: vec![Latch::default(); bindings.len()],
            bindings,
            hands: [hands; 2],
            held: HashSet::new(),
        }
    }

    /// Notes a press, and returns what it tells the viewer, if anything. A key's own repeats count only for steps.
    pub fn press(&mut self, press: Press) -> Option<Command> {
        let repeat = self.held.contains(&press);
        let mut command = None;
        for at in (0..self.bindings.len()).filter(|&at| self.bindings[at].answers(press)) {
            match self.bindings[at].action {
                Action::Viewer(step @ (Command::StepBack | Command::StepForward)) => command = Some(step),
                Action::Viewer(other) if !repeat => command = Some(other),
                _ if self.is_held(&self.bindings[at]) => {}
                _ => self.latches[at].owed = (self.latches[at].owed + 1).min(MOST_OWED),
            }
        }
        self.held.insert(press);
        command
    }

    pub fn release(&mut self, press: Press) {
        self.held.remove(&press);
    }

    /// Lets go of everything: the window will not hear of releases once it has lost the focus.
    pub fn release_all(&mut self) {
        self.held.clear();
        self.hands.iter_mut().for_each(|hands| hands.sticks = [Vec2::ZERO; 2]);
        self.forget_taps();
    }

    /// Drops the presses and the looking that no tick has taken.
    pub fn forget_taps(&mut self) {
        self.latches.iter_mut().for_each(|latch| latch.owed = 0);
        self.hands.iter_mut().for_each(|hands| hands.look = Vec2::ZERO);
    }

    fn is_held(&self, binding: &Binding) -> bool {
        self.held.iter().any(|&press| binding.answers(press))
    }

    /// Whether a key for this action is down now.
    pub fn holds(&self, owner: Owner, action: &Action) -> bool {
        self.bindings
            .iter()
            .any(|binding| binding.owner == owner && binding.action == *action && self.is_held(binding))
    }

    /// The name of the first key for a command, for hints.
    pub fn key_for(&self, command: Command) -> String {
        let binding = self.bindings.iter().find(|binding| binding.action == Action::Viewer(command));
        binding
            .and_then(|binding| binding.triggers.first())
            .map_or_else(|| "(no key)".into(), Trigger::to_string)
    }

    /// Notes in `remapped` that `trigger` is an action's key, and no other's. The action keeps its place on the pad.
    pub fn remap(&self, remapped: &mut Remapped, owner: Owner, name: &str, trigger: Trigger) {
        remapped
            .values_mut()
            .flat_map(|own| own.values_mut())
            .for_each(|keys| keys.retain(|&key| key != trigger));
        let old = self.bindings.iter().filter(|binding| binding.owner == owner && binding.name == name);
        let on_pad = old.flat_map(|binding| &binding.triggers).filter(|key| matches!(key, Trigger::Pad(_)));
        remapped
            .entry(owner)
            .or_default()
            .insert(name.into(), [&trigger].into_iter().chain(on_pad).copied().collect());
    }

    /// What a player's keys and sticks ask for at this moment.
    pub fn steering(&self, player: usize) -> Steering {
        let own = self.bindings.iter().filter(|binding| binding.owner == Owner::PLAYERS[player]);
        own.filter(|binding| self.is_held(binding))
            .fold(self.hands[player].steering(), |so_far, binding| so_far.with(&binding.action))
    }

    /// A player's input for one tick of `dt` seconds. `heading` is the yaw and the pitch that they have now.
    pub fn sample(&mut self, player: usize, heading: Vec2, dt: f32) -> PlayerInput {
        let mut input = PlayerInput::idle();
        let mut steering = self.hands[player].steering();
        for at in (0..self.bindings.len()).filter(|&at| self.bindings[at].owner == Owner::PLAYERS[player]) {
            let held = self.is_held(&self.bindings[at]);
            let (down, pressed) = self.latches[at].take(held);
            let chosen = &mut self.hands[player].channels;
            match self.bindings[at].action {
                Action::Button(button) if down => input.buttons |= button,
                Action::Push(channel, value) if down => input.channels[channel.index()] += value,
                Action::Choose(channel, value) if pressed => chosen[channel.index()] = value,
                Action::Cycle(channel, step, ref range) if pressed => {
                    let next = chosen[channel.index()].checked_add(step).filter(|next| range.contains(next));
                    chosen[channel.index()] =
                        next.unwrap_or(*if step > 0 { range.start() } else { range.end() });
                }
                ref action if down => steering = steering.with(action),
                _ => {}
            }
        }
        let hands = &mut self.hands[player];
        input.channels.iter_mut().zip(hands.channels).for_each(|(pushed, chosen)| *pushed += chosen);
        let facing = heading + std::mem::take(&mut hands.look) + steering.turn * dt;
        input.moving(steering.movement.x, steering.movement.y).with_yaw(facing.x).with_pitch(facing.y)
    }
}

impl Binding {
    fn answers(&self, (trigger, pad): Press) -> bool {
        let own_pad =
            pad.is_none_or(|player| self.owner == Owner::Viewer || self.owner == Owner::PLAYERS[player]);
        own_pad && self.triggers.contains(&trigger)
    }
}

impl Hands {
    fn steering(&self) -> Steering {
        let [movement, look] = self.sticks.map(|stick| {
            stick.normalize_or_zero() * ((stick.length() - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
        });
        // Squared, for fine aim near the middle.
        Steering { movement, turn: Vec2::new(-look.x, look.y) * look.length() * TURN_RATE }
    }
}

impl Steering {
    fn with(mut self, action: &Action) -> Self {
        match *action {
            Action::Move(way) => self.movement += Vec2::from(way),
            Action::Turn(way) => self.turn += Vec2::from(way) * TURN_RATE,
            _ => {}
        }
        self
    }
}
