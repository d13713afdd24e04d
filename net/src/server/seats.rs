//! Which client is which player, and what each player does next.

use std::collections::VecDeque;
use std::time::Duration;

use tickwork_sim::{Buttons, PlayerId, PlayerInput};

use crate::frame::Packed;
use crate::{Access, ClientId, Role};

#[derive(Debug, Default)]
pub(super) struct Seat {
    pub holder: Option<ClientId>,
    /// Whom it is kept for while it has no holder.
    user: Option<u64>,
    /// The nonce of the client that had it last, and how many of that client's commands have been played.
    client: Option<u64>,
    pub commands_played: u64,
    vacated_at: Duration,
    /// The last input that was due, which is repeated until another is.
    last: PlayerInput,
    /// Buttons that went down in inputs that came too late for a tick of their own.
    pressed: Buttons,
    inputs: VecDeque<(u64, PlayerInput)>,
    pub commands: VecDeque<(u64, Packed)>,
}

impl Seat {
    /// A player who moves to a new connection stays in the match, standing still.
    pub fn take(&mut self, holder: ClientId, user: Option<u64>, client: u64) {
        if self.client != Some(client) {
            self.commands_played = 0;
        }
        (self.holder, self.user, self.client) = (Some(holder), user, Some(client));
        (self.last.movement, self.last.buttons, self.pressed) = ([0; 2], Buttons::NONE, Buttons::NONE);
        self.inputs.clear();
        self.commands.clear();
    }

    pub fn vacate(&mut self, now: Duration) {
        let Self { user, client, commands_played, .. } = *self;
        *self = Self { user, client, commands_played, vacated_at: now, ..Self::default() };
    }

    /// Queues the input of `tick`, when the server's next step is from `present`.
    pub fn push(&mut self, tick: u64, input: PlayerInput, present: u64) {
        self.inputs.push_back((tick, input));
        self.catch_up(present);
    }

    fn catch_up(&mut self, tick: u64) {
        while let Some((_, input)) = self.inputs.pop_front_if(|(due, _)| *due <= tick) {
            self.pressed.0 |= input.buttons.0 & !self.last.buttons.0;
            self.last = input;
        }
    }

    /// The input that is played on `tick`.
    pub fn decide(&mut self, tick: u64) -> PlayerInput {
        self.catch_up(tick);
        let pressed = std::mem::take(&mut self.pressed);
        if self.last.present { self.last.holding(pressed) } else { self.last }
    }
}

/// Whether a seat's holder is still there. A client that was killed says no goodbye, and its successor may be at the
/// door long before it times out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    There,
    Gone,
    Unknown,
}

pub(super) enum Choice {
    Take(PlayerId),
    Watch,
    /// Until it is known whether a holder is there.
    Wait,
    Refuse(String),
}

/// Finds the place of the client whose nonce is `client`, and who asks to be `wish`.
pub(super) fn choose(
    seats: &[Seat],
    access: Access,
    client: u64,
    wish: Role,
    holder: impl Fn(ClientId) -> Holder,
) -> Choice {
    let numbered = || (0..).map(PlayerId).zip(seats);
    let is_own =
        |seat: &Seat| seat.user == access.user && (seat.user.is_some() || seat.client == Some(client));
    let own = numbered().find(|(_, seat)| is_own(seat)).map(|(player, _)| player);
    // A ticket's user is never taken for gone by another.
    let state = |seat: &Seat| {
        if seat.user.is_some() { Holder::There } else { seat.holder.map_or(Holder::Gone, &holder) }
    };
    let take = |player, seat: &Seat| match state(seat) {
        Holder::There => None,
        Holder::Gone => Some(Choice::Take(player)),
        Holder::Unknown => Some(Choice::Wait),
    };
    let refuse = |reason: std::fmt::Arguments<'_>| Choice::Refuse(reason.to_string());
    match (access.role, wish, own) {
        (_, Role::Spectator, _) | (Role::Spectator, Role::Any, _) => Choice::Watch,
        (Role::Spectator, ..) => refuse(format_args!("its ticket is a spectator's")),
        (Role::Player(given), Role::Player(wanted), _) if given != wanted => {
            refuse(format_args!("its ticket is for player {}", given.0))
        }
        (Role::Player(player), ..) | (_, Role::Player(player), _) if usize::from(player.0) >= seats.len() => {
            refuse(format_args!("there is no player {}: the match has room for {}", player.0, seats.len()))
        }
        (Role::Player(player), ..) | (_, Role::Any, Some(player)) => Choice::Take(player),
        (_, Role::Player(wanted), Some(own)) if wanted == own => Choice::Take(own),
        (_, Role::Player(_), Some(own)) => refuse(format_args!("it is player {} in this match", own.0)),
        (_, Role::Player(wanted), None) => take(wanted, &seats[usize::from(wanted.0)])
            .unwrap_or_else(|| refuse(format_args!("player {} is taken", wanted.0))),
        (_, Role::Any, None) => {
            let vacant = numbered().filter(|(_, seat)| seat.holder.is_none());
            let longest_away = vacant.min_by_key(|(_, seat)| seat.vacated_at).map(|it| Choice::Take(it.0));
            let free = numbered().find_map(|(player, seat)| take(player, seat)).or(longest_away);
            free.unwrap_or_else(|| refuse(format_args!("the match is full: it has room for {}", seats.len())))
        }
    }
}
