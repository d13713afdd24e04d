//! From input at any frame rate to one input for each player on each tick.
//!
//! At 240 frames a second a tap can start and end between two ticks, and at 15 one press spans several. So each button
//! counts its presses, and a tick takes one. A press that follows another too closely waits for one tick of release,
//! since the sim finds presses by comparing ticks.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::prelude::*;
use tickwork::{Buttons, Character, Command, InputFrame, ObjectId, PlayerId, PlayerInput, Sim, limits, math};

use crate::MatchError;
use crate::messages::News;

/// Presses that one button can owe. Larger: mashing it at a low tick rate plays on long afterwards.
const MOST_OWED: u8 = 4;

type EachTick = dyn FnMut(u64, &Sim, &mut InputFrame) + Send + Sync;

/// What this app's players do: the only way into a running match, so that its recording is complete.
#[derive(Resource, Default)]
pub struct LocalInput {
    seats: BTreeMap<u8, Seat>,
    from_host: Vec<Command>,
    each_tick: Option<Box<EachTick>>,
}

impl LocalInput {
    /// One of the players at this app, counted from 0. In a local match that is the player's number; online, it is
    /// whichever player GGRS or the server made them. A player joins when their seat is first used.
    pub fn seat(&mut self, seat: u8) -> &mut Seat {
        self.seats.entry(seat).or_default()
    }

    /// Queues a command with no sender, which a game takes as the host's. Online, this app is not the host, and the
    /// command is refused.
    pub fn send_as_host(&mut self, command: Command) {
        self.from_host.push(command);
    }

    /// Sets a function that has the last word on each tick's input: an input script, a bot or a test. It is given the
    /// tick that is stepped from, the sim, and what the seats have asked for. Online, only what it gives this app's own
    /// players is used.
    pub fn each_tick(&mut self, decide: impl FnMut(u64, &Sim, &mut InputFrame) + Send + Sync + 'static) {
        self.each_tick = Some(Box::new(decide));
    }

    /// Counts this frame's presses.
    pub(crate) fn end_frame(&mut self) {
        self.seats.values_mut().for_each(Seat::count_presses);
    }

    /// Drops the presses and turns that no tick has taken, while none can.
    pub(crate) fn forget_taps(&mut self) {
        for seat in self.seats.values_mut() {
            (seat.owed, seat.turning) = (Default::default(), seat.turning.map(|_| Vec2::ZERO));
        }
    }

    /// Drops all that was meant for a match that is over.
    pub(crate) fn forget_match(&mut self) {
        self.from_host.clear();
        for seat in self.seats.values_mut() {
            *seat = Seat { held: seat.held, turning: seat.turning.map(|_| Vec2::ZERO), ..default() };
        }
    }

    /// The input for the step from `tick`. `online` has the seats' players, if the match is not this app's alone.
    /// A command that the sim would refuse is left out, so that it fails no step.
    pub(crate) fn take(
        &mut self,
        tick: u64,
        sim: &Sim,
        online: Option<&[PlayerId]>,
        news: &mut News,
    ) -> InputFrame {
        let mut frame = InputFrame::default();
        for (number, _) in self.seats.split_off(&(limits::PLAYERS as u8)) {
            let reason = format!("there is no seat {number}: the limit is {} players", limits::PLAYERS);
            news.errors.push(MatchError::Refused(reason));
        }
        for (&number, seat) in &mut self.seats {
            let player =
                online.map_or(Some(PlayerId(number)), |players| players.get(usize::from(number)).copied());
            if let Some(player) = player {
                frame.set(player, seat.take(sim, player));
                frame.commands.extend(seat.commands.drain(..).map(|command| command.player(player)));
            }
            let unsent = seat
                .commands
                .drain(..)
                .map(|it| format!("seat {number} has no player to send {:?}", it.name));
            news.errors.extend(unsent.map(MatchError::Refused));
        }
        frame.commands.append(&mut self.from_host);
        self.each_tick.iter_mut().for_each(|decide| decide(tick, sim, &mut frame));
        frame.commands.retain(|command| match (online, command.player) {
            (Some(_), None) => {
                let reason =
                    format!("online, {:?} cannot come from the host: send it from a seat", command.name);
                news.errors.push(MatchError::Refused(reason));
                false
            }
            (Some(players), Some(sender)) if !players.contains(&sender) => false,
            _ => {
                let mut alone = InputFrame::default();
                alone.commands.push(command.clone());
                news.check(sim.check_input(&alone)).is_some()
            }
        });
        frame
    }

    /// Where a seat that turns is looking with the eyes of `character`, with what no tick has taken yet.
    #[cfg(feature = "render")]
    pub(crate) fn aim_of(&self, character: ObjectId) -> Option<Quat> {
        let seat = self.seats.values().find(|seat| seat.aimed.is_some_and(|(id, _)| id == character))?;
        let aim = limited(seat.aim + seat.turning?);
        Some(Quat::from_euler(EulerRot::YXZ, aim.x, aim.y, 0.0))
    }
}

impl std::fmt::Debug for LocalInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LocalInput").field("seats", &self.seats).finish_non_exhaustive()
    }
}

/// One player at this app.
#[derive(Debug)]
pub struct Seat {
    held: PlayerInput,
    /// The buttons that went down in this frame.
    pressed: u32,
    /// By button: the presses that no tick has taken.
    owed: [u8; u32::BITS as usize],
    /// The buttons of the last tick.
    down: u32,
    /// Yaw and pitch that no tick has taken; `None` for a seat that has never turned.
    turning: Option<Vec2>,
    /// The last tick's yaw and pitch. The sim's own lag behind these by any input delay.
    aim: Vec2,
    /// The character whose heading `aim` began as, and its count of teleports then.
    aimed: Option<(ObjectId, u32)>,
    commands: Vec<Command>,
}

/// A player who is there and does nothing.
impl Default for Seat {
    fn default() -> Self {
        Self {
            held: PlayerInput::idle(),
            pressed: 0,
            owed: default(),
            down: 0,
            turning: None,
            aim: Vec2::ZERO,
            aimed: None,
            commands: Vec::new(),
        }
    }
}

impl Seat {
    /// Says what the player is doing now, which holds until the next call. A button that goes down is pressed on one
    /// tick, even if it is up again by then. `PlayerInput::default()` leaves the match.
    pub fn set(&mut self, input: PlayerInput) -> &mut Self {
        self.pressed |= input.buttons.0 & !self.held.buttons.0;
        self.held = input;
        self
    }

    /// Presses buttons once. Call it on `just_pressed`, to catch a key that went down and up within one frame: together
    /// with [`set`](Self::set) in one frame, it is still one press.
    pub fn tap(&mut self, buttons: Buttons) -> &mut Self {
        self.pressed |= buttons.0;
        self
    }

    /// Turns left and up by so many radians, as a mouse does. From then on the seat gives the yaw and the pitch that
    /// [`set`](Self::set) leaves out. They start from its character's own, and again when that is replaced or teleported.
    pub fn turn(&mut self, yaw: f32, pitch: f32) -> &mut Self {
        let turned = self.turning.unwrap_or_default() + vec2(yaw, pitch);
        self.turning = Some(turned).filter(|turned| turned.is_finite()).or(self.turning);
        self
    }

    /// Queues a command from this player. It is played once, after those before it.
    pub fn send(&mut self, command: Command) -> &mut Self {
        self.commands.push(command);
        self
    }

    fn count_presses(&mut self) {
        let pressed = std::mem::take(&mut self.pressed);
        for (bit, owed) in self.owed.iter_mut().enumerate() {
            *owed = (*owed + (pressed >> bit & 1) as u8).min(MOST_OWED);
        }
    }

    fn take(&mut self, sim: &Sim, player: PlayerId) -> PlayerInput {
        let mut input = self.held;
        for (bit, owed) in self.owed.iter_mut().enumerate().filter(|(_, owed)| **owed > 0) {
            let is_free = self.down >> bit & 1 == 0;
            input.buttons.0 = input.buttons.0 & !(1 << bit) | u32::from(is_free) << bit;
            *owed -= u8::from(is_free);
        }
        self.down = input.buttons.0;
        let Some(turning) = self.turning.as_mut().map(std::mem::take) else { return input };
        self.follow_character(sim.world(), player);
        let turned = limited(self.aim + turning);
        self.aim = vec2(input.yaw_radians().unwrap_or(turned.x), input.pitch_radians().unwrap_or(turned.y));
        input.with_yaw(self.aim.x).with_pitch(self.aim.y)
    }

    fn follow_character(&mut self, world: &tickwork::World, player: PlayerId) {
        let is_own = |&id: &ObjectId| world.with(id, Character::player).ok().flatten() == Some(player);
        let own = world.objects_with::<Character>().find(is_own);
        let Some((id, head)) = own.and_then(|id| Some((id, world.view(id).ok()?))) else { return };
        if self.aimed.replace((id, head.teleports)) != self.aimed {
            // Looking straight up, the forward has no yaw.
            let level = math::Vec3::Y.cross(head.eye.right());
            self.aim = vec2(math::yaw_of(level), math::pitch_of(head.eye.forward()));
        }
        self.aim.x += world.with(id, Character::turned).unwrap_or(0.0);
    }
}

fn limited(aim: Vec2) -> Vec2 {
    vec2(aim.x % TAU, aim.y.clamp(-FRAC_PI_2, FRAC_PI_2))
}
