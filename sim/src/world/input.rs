//! All that reaches a running sim: one frame of integers a tick.

use serde::{Deserialize, Serialize};

use crate::PlayerId;
use crate::math::Vec2;
use crate::value::{Names, Value, ValueError};

/// A set of buttons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Buttons(pub u32);

impl Buttons {
    /// No button.
    pub const NONE: Self = Self(0);
    /// A character jumps on the press.
    pub const JUMP: Self = Self(1);
    /// A character runs while it is held.
    pub const RUN: Self = Self(2);
    /// For the game to read.
    pub const FIRE: Self = Self(4);
    /// For the game to read.
    pub const USE: Self = Self(8);
    /// The built-in buttons, by the names that input scripts use.
    pub const BUILT_IN: &'static [(&'static str, Self)] =
        &[("jump", Self::JUMP), ("run", Self::RUN), ("fire", Self::FIRE), ("use", Self::USE)];

    /// A game's own button, from 0 to 23. Recordings hold the number, so keep it when you rename the button.
    ///
    /// # Panics
    /// Past 23, which in a constant is a compile error.
    pub const fn game(number: u32) -> Self {
        assert!(number < 24, "a game has 24 buttons, numbered from 0");
        Self(1 << (8 + number))
    }

    /// Whether all of `other` are in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Buttons {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitOrAssign for Buttons {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// One of a game's own integer inputs, such as an aim stick or a weapon slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel(u8);

impl Channel {
    /// How many a game may have.
    pub const COUNT: usize = 8;

    /// The channel of this number. Recordings hold the number, so keep it when you rename the channel.
    ///
    /// # Panics
    /// Past 7, which in a constant is a compile error.
    pub const fn new(number: u8) -> Self {
        assert!((number as usize) < Self::COUNT, "a game has 8 channels, numbered from 0");
        Self(number)
    }

    /// Its place in [`PlayerInput::channels`].
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// What one player does on one tick. The default is a player who is not there.
///
/// The setters quantise, so what is recorded is exactly what is simulated. Every bit pattern is valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlayerInput {
    /// Whether the player is in the match. A change is a `joined` or `left` event. While it is false, the
    /// rest is ignored.
    pub present: bool,
    /// Right and forward, in ten-thousandths. Longer than 1 is scaled back to 1.
    pub movement: [i16; 2],
    /// In hundredths of a degree; 9,000 faces −X. `None` keeps the character's own.
    pub yaw: Option<u16>,
    /// In hundredths of a degree; up is positive. `None` keeps the character's own.
    pub pitch: Option<i16>,
    /// The buttons that are held.
    pub buttons: Buttons,
    /// The game's own.
    pub channels: [i32; Channel::COUNT],
}

const MOVE_UNITS: f32 = 10_000.0;
const DEGREE_UNITS: f64 = 100.0;
const TURN_UNITS: i64 = 36_000;

impl PlayerInput {
    /// A player who is there and does nothing.
    pub fn idle() -> Self {
        Self { present: true, ..Self::default() }
    }

    /// Sets the movement. Longer than 1 is scaled back to 1.
    #[must_use]
    pub fn moving(mut self, right: f32, forward: f32) -> Self {
        let wish = Vec2::new(right, forward).as_dvec2().clamp_length_max(1.0) * f64::from(MOVE_UNITS);
        self.movement = [wish.x.round() as i16, wish.y.round() as i16];
        self
    }

    /// Sets the yaw, in radians.
    #[must_use]
    pub fn with_yaw(mut self, radians: f32) -> Self {
        self.yaw = Some(quantise(radians).rem_euclid(TURN_UNITS) as u16);
        self
    }

    /// Sets the pitch, in radians, within a quarter turn of level.
    #[must_use]
    pub fn with_pitch(mut self, radians: f32) -> Self {
        self.pitch = Some(quantise(radians).clamp(-TURN_UNITS / 4, TURN_UNITS / 4) as i16);
        self
    }

    /// Also holds `buttons`.
    #[must_use]
    pub fn holding(mut self, buttons: Buttons) -> Self {
        self.buttons |= buttons;
        self
    }

    /// Sets one of the game's channels.
    #[must_use]
    pub fn with_channel(mut self, channel: Channel, value: i32) -> Self {
        self.channels[channel.index()] = value;
        self
    }

    /// Right and forward, no longer than 1.
    pub fn direction(&self) -> Vec2 {
        (Vec2::from(self.movement.map(f32::from)) / MOVE_UNITS).clamp_length_max(1.0)
    }

    /// The yaw in radians, from 0 up to a full turn.
    pub fn yaw_radians(&self) -> Option<f32> {
        self.yaw.map(|yaw| radians(i64::from(yaw) % TURN_UNITS))
    }

    /// The pitch in radians, within a quarter turn of level.
    pub fn pitch_radians(&self) -> Option<f32> {
        self.pitch.map(|pitch| radians(i64::from(pitch).clamp(-TURN_UNITS / 4, TURN_UNITS / 4)))
    }

    /// The value of one of the game's channels.
    pub fn channel(&self, channel: Channel) -> i32 {
        self.channels[channel.index()]
    }
}

fn quantise(radians: f32) -> i64 {
    (f64::from(radians).to_degrees() * DEGREE_UNITS).round() as i64
}

fn radians(units: i64) -> f32 {
    (units as f64 / DEGREE_UNITS).to_radians() as f32
}

/// Something that a game is told to do on one tick, such as a kick or a team swap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Command {
    /// The name that its type is registered under.
    pub name: String,
    /// Who sent it; `None` for the host.
    pub player: Option<PlayerId>,
    /// Its fields.
    pub value: Value,
}

setters!(Command { player: [some PlayerId] });

impl Command {
    /// A command from the host.
    pub fn new(name: impl Into<String>, value: Value) -> Self {
        Self { name: name.into(), player: None, value }
    }

    /// A command from the host, with the fields of its registered type.
    pub fn of(name: impl Into<String>, fields: &impl Serialize) -> Result<Self, crate::value::ValueError> {
        Ok(Self::new(name, Value::of(fields)?))
    }
}

/// The input of one tick.
///
/// ```
/// use tickwork_sim::{Buttons, InputFrame, PlayerId, PlayerInput};
///
/// let mut frame = InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0).holding(Buttons::RUN));
/// frame.set(PlayerId(2), PlayerInput::idle().with_yaw(90_f32.to_radians()));
/// assert_eq!(frame.player(PlayerId(2)).yaw, Some(9000));
/// assert!(!frame.player(PlayerId(1)).present);
/// ```
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputFrame {
    /// By player number. Players past the end are not there.
    pub players: Vec<PlayerInput>,
    /// In the order in which the game reads them.
    pub commands: Vec<Command>,
}

reusing_clone!(InputFrame { players, commands });

impl InputFrame {
    /// A frame with player 0 alone.
    pub fn solo(input: PlayerInput) -> Self {
        Self { players: vec![input], commands: Vec::new() }
    }

    /// A player's input.
    pub fn player(&self, player: PlayerId) -> PlayerInput {
        self.players.get(usize::from(player.0)).copied().unwrap_or_default()
    }

    /// Sets a player's input.
    pub fn set(&mut self, player: PlayerId, input: PlayerInput) -> &mut Self {
        let index = usize::from(player.0);
        if self.players.len() <= index {
            self.players.resize(index + 1, PlayerInput::default());
        }
        self.players[index] = input;
        self
    }
}

/// The names that a game's input goes by in scripts, key bindings and fuzzing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InputNames {
    /// The built-in buttons, then the game's.
    pub buttons: Vec<(&'static str, Buttons)>,
    /// The game's channels, each with the values that it is meant to take.
    pub channels: Vec<(&'static str, Channel, std::ops::RangeInclusive<i32>)>,
    /// The game's commands.
    pub commands: Vec<&'static str>,
    /// For the first so many commands: whether a value has the form of that one's type.
    pub(crate) forms: Forms,
}

type Form = fn(&Value) -> Result<(), ValueError>;

/// Names alone tell two [`InputNames`] apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forms(Vec<Form>);

impl PartialEq for Forms {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl InputNames {
    pub(crate) fn add_command<T: crate::Data>(&mut self, name: &'static str) {
        self.commands.push(name);
        self.forms.0.push(|value| {
            let bits: &dyn Fn(&Value) -> Result<u32, String> = &|_| Ok(0);
            let layers = (std::any::type_name::<crate::Layers>(), bits);
            let any = Names { object: &|_| Ok(crate::ObjectId::from_bits(0)), layers: Some(layers) };
            value.read_written::<T>(any, false).map(drop)
        });
    }

    /// Whether a command's value suits its type. The objects and layers that it names are for its level to know.
    #[doc(hidden)]
    pub fn check_command(&self, command: &Command) -> Result<(), ValueError> {
        let mut forms = self.commands.iter().zip(&self.forms.0);
        forms.find(|it| *it.0 == command.name).map_or(Ok(()), |it| it.1(&command.value))
    }
}

impl Default for InputNames {
    fn default() -> Self {
        let (channels, commands, forms) = Default::default();
        Self { buttons: Buttons::BUILT_IN.to_vec(), channels, commands, forms }
    }
}
