//! The players' input, as systems read it.

use serde::{Deserialize, Serialize};

use crate::scene::check::{Invalid, unknown};
use crate::world::rules::registry::{Erased, position};
use crate::{
    Buttons, Content, Data, Detail, Error, ErrorKind, EventKind, InputFrame, PlayerId, PlayerInput, Result,
    Rules, World, limits,
};

/// This tick's input and the last one's buttons, up to the last player who is there.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Players {
    seats: Vec<Seat>,
}

reusing_clone!(Players { seats });

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seat {
    input: PlayerInput,
    held_before: Buttons,
}

impl Players {
    /// The default if the player is not there.
    #[inline]
    pub fn input(&self, player: PlayerId) -> PlayerInput {
        self.seat(player).input
    }

    /// The buttons that went down on this tick.
    #[inline]
    pub fn pressed(&self, player: PlayerId) -> Buttons {
        let seat = self.seat(player);
        Buttons(seat.input.buttons.0 & !seat.held_before.0)
    }

    fn seat(&self, player: PlayerId) -> Seat {
        self.seats.get(usize::from(player.0)).copied().unwrap_or_default()
    }
}

/// A command, read into its registered type.
pub(crate) type Received = (Option<PlayerId>, Erased);

/// Checks a frame before anything changes, and reads its commands.
pub(crate) fn admit(frame: &InputFrame, rules: &Rules, content: &Content) -> Result<Vec<Received>> {
    let bad = |reason: String| Error::from(ErrorKind::BadInput(reason));
    if frame.players.iter().skip(limits::PLAYERS).any(|input| input.present) {
        return Err(bad(format!("the limit is {} players", limits::PLAYERS)));
    }
    let read = |command: &crate::Command| {
        let entry = rules
            .reader_of(command)
            .ok_or_else(|| bad(unknown("command", &command.name, rules.inputs.commands.iter().copied())))?;
        let value = (entry.ops)(&command.value, content);
        Ok((
            command.player,
            value.map_err(|error| bad(Invalid::from(error).into_error(None, entry.name).to_string()))?,
        ))
    };
    frame.commands.iter().filter(|command| rules.heeds(command)).map(read).collect()
}

pub(crate) fn step(world: &mut World, frame: &InputFrame) {
    let seats = &mut world.resources.get_mut::<Players>().seats;
    seats.resize(seats.len().max(frame.players.len()).min(limits::PLAYERS), Seat::default());
    for (player, seat) in (0..).map(PlayerId).zip(seats.iter_mut()) {
        let input = Some(frame.player(player)).filter(|input| input.present).unwrap_or_default();
        if input.present != seat.input.present {
            let kind = if input.present { EventKind::Joined } else { EventKind::Left };
            world.events.push(kind, None, None).with(Detail::Player(player));
        }
        *seat = Seat { input, held_before: seat.input.buttons };
    }
    while seats.pop_if(|seat| *seat == Seat::default()).is_some() {}
}

impl World {
    /// A player's input on this tick; the default if the player is not there.
    pub fn input(&self, player: PlayerId) -> PlayerInput {
        self.resources.get::<Players>().input(player)
    }

    /// Whether the player pressed all of `buttons` on this tick, and did not hold them on the last.
    pub fn pressed(&self, player: PlayerId, buttons: Buttons) -> bool {
        self.resources.get::<Players>().pressed(player).contains(buttons)
    }

    /// Whether the player held all of `buttons` on the last tick, and holds none of them now.
    pub fn released(&self, player: PlayerId, buttons: Buttons) -> bool {
        let seat = self.resources.get::<Players>().seat(player);
        seat.held_before.contains(buttons) && seat.input.buttons.0 & buttons.0 == 0
    }

    /// The players who are there, in order. The world may be changed while this is walked.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> + use<> {
        let seats = self.resources.get::<Players>().seats.iter().take(limits::PLAYERS);
        let present =
            seats.enumerate().fold(0_u64, |set, (at, seat)| set | u64::from(seat.input.present) << at);
        (0..limits::PLAYERS as u8).filter(move |at| present >> at & 1 == 1).map(PlayerId)
    }

    /// This tick's commands of type `T`, each with its sender, in the order of the frame.
    pub fn commands<T: Data>(&self) -> Result<Vec<(Option<PlayerId>, T)>> {
        position::<T, _>(&self.rules.commands).ok_or_else(|| Error::unregistered::<T>("command"))?;
        Ok(self
            .commands
            .iter()
            .filter_map(|(player, it)| Some((*player, it.downcast_ref::<T>()?.clone())))
            .collect())
    }
}
