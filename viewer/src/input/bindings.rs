//! Which key does what: the defaults for a game's buttons and channels, under the user's own choices.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use tickwork_sim::{Buttons, Channel, InputNames};

use super::Trigger;

/// What the viewer itself can be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Help,
    Overlay,
    Menu,
    FreeMouse,
    DebugLines,
    Camera,
    Focus,
    Pause,
    StepBack,
    StepForward,
    Rewind,
    Slower,
    Faster,
    ToStart,
    ToEnd,
    TakeControl,
    Restart,
    Reload,
    SaveReplay,
    Fullscreen,
    Quit,
}

/// Each with its name in the settings file and its default keys.
const COMMANDS: &[(Command, &str, &str)] = &[
    (Command::Help, "help", "F1"),
    (Command::Overlay, "overlay", "Tab F2"),
    (Command::Menu, "menu", "Escape"),
    (Command::FreeMouse, "free_mouse", "F4"),
    (Command::DebugLines, "debug_lines", "F3"),
    (Command::Camera, "camera", "V PadSelect"),
    (Command::Focus, "orbit_selected", "F7"),
    (Command::Pause, "pause", "P PadStart"),
    (Command::StepBack, "step_back", "Comma"),
    (Command::StepForward, "step_forward", "Period"),
    (Command::Rewind, "rewind", "Backspace"),
    (Command::Slower, "slower", "BracketLeft"),
    (Command::Faster, "faster", "BracketRight"),
    (Command::ToStart, "to_start", "Home"),
    (Command::ToEnd, "to_end", "End"),
    (Command::TakeControl, "take_control", "T"),
    (Command::Restart, "restart", ""),
    (Command::Reload, "reload", "F5"),
    (Command::SaveReplay, "save_replay", "F6"),
    (Command::Fullscreen, "fullscreen", "F11"),
    (Command::Quit, "quit", "F10"),
];

impl Command {
    /// As the settings file has it.
    pub fn name(self) -> &'static str {
        COMMANDS.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    /// The keys of the others move about the pause menu while it is open.
    pub fn works_in_menu(self) -> bool {
        matches!(self, Self::Menu | Self::Help | Self::Fullscreen | Self::Quit)
    }
}

/// What a key does.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Viewer(Command),
    /// Right and forward, while held.
    Move([f32; 2]),
    /// Left and up, while held.
    Turn([f32; 2]),
    Button(Buttons),
    /// Adds this to a channel while held: one way of an axis.
    Push(Channel, i32),
    /// Moves a channel by this on a press, going round its range.
    Cycle(Channel, i32, RangeInclusive<i32>),
    /// Sets a channel on a press.
    Choose(Channel, i32),
}

/// Name, action, and the default keys of each player.
const STEERING: [(&str, Action, [&str; 2]); 8] = [
    ("forward", Action::Move([0.0, 1.0]), ["W", "I"]),
    ("back", Action::Move([0.0, -1.0]), ["S", "K"]),
    ("left", Action::Move([-1.0, 0.0]), ["A", "U"]),
    ("right", Action::Move([1.0, 0.0]), ["D", "O"]),
    ("turn_left", Action::Turn([1.0, 0.0]), ["ArrowLeft", "J"]),
    ("turn_right", Action::Turn([-1.0, 0.0]), ["ArrowRight", "L"]),
    ("look_up", Action::Turn([0.0, 1.0]), ["ArrowUp", "Y"]),
    ("look_down", Action::Turn([0.0, -1.0]), ["ArrowDown", "H"]),
];

/// Buttons that players expect in a certain place, for each player.
const USUAL: [(&str, [&str; 2]); 6] = [
    ("jump", ["Space PadSouth", "Enter PadSouth"]),
    ("run", ["ShiftLeft PadLeftStick", "ShiftRight PadLeftStick"]),
    ("fire", ["MouseLeft PadRightTrigger", "ControlRight PadRightTrigger"]),
    ("use", ["E PadWest", "Slash PadWest"]),
    ("crouch", ["C PadEast", "N PadEast"]),
    ("reload", ["R PadNorth", "M PadNorth"]),
];

/// For each player, the keys that a game's other buttons and channels get, in order.
const SPARE: [&str; 2] = ["Q F G Z X B", "Semicolon Quote Numpad0 Numpad1 Numpad2 Numpad3"];
const SPARE_ON_PAD: &str = "PadLeftTrigger PadRightStick PadUp PadDown PadLeft PadRight";
/// Down and up, for each player's first channel that is a choice.
const CYCLING: [[&str; 2]; 2] =
    [["WheelDown PadLeftBumper", "WheelUp PadRightBumper"], ["Minus PadLeftBumper", "Equal PadRightBumper"]];

/// Whose key it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Owner {
    Viewer,
    Player1,
    Player2,
}

impl Owner {
    pub const PLAYERS: [Self; 2] = [Self::Player1, Self::Player2];
}

/// The user's own choices: by owner, then by action's name.
pub(crate) type Remapped = BTreeMap<Owner, BTreeMap<String, Vec<Trigger>>>;

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub owner: Owner,
    pub name: String,
    pub action: Action,
    pub triggers: Vec<Trigger>,
}

/// Every binding of the viewer and of `players` players. A key that the user chose is taken from whatever had it
/// by default.
pub(crate) fn bindings(names: &InputNames, players: usize, remapped: &Remapped) -> Vec<Binding> {
    let binding = |owner, name: String, action, keys: &str| {
        let triggers =
            keys.split_whitespace().map(|key| key.parse().expect("the default keys exist")).collect();
        Binding { owner, name, action, triggers }
    };
    let commands = COMMANDS
        .iter()
        .map(|&(command, name, keys)| binding(Owner::Viewer, name.into(), Action::Viewer(command), keys));
    let mut all: Vec<_> = commands.collect();
    for (player, owner) in Owner::PLAYERS.into_iter().enumerate().take(players) {
        all.extend(
            defaults(names, player)
                .into_iter()
                .map(|(name, action, keys)| binding(owner, name, action, &keys)),
        );
    }
    let chosen = |binding: &Binding| remapped.get(&binding.owner).and_then(|own| own.get(&binding.name));
    let taken: Vec<_> = all
        .iter()
        .flat_map(|binding| chosen(binding).into_iter().flatten().map(|&key| (binding.owner, key)))
        .collect();
    for binding in &mut all {
        let owner = binding.owner;
        // Each player has a pad of their own.
        let clashes = |key: &Trigger| {
            taken.iter().any(|(by, other)| other == key && (*by == owner || !matches!(key, Trigger::Pad(_))))
        };
        match chosen(binding) {
            Some(keys) => binding.triggers.clone_from(keys),
            None => binding.triggers.retain(|key| !clashes(key)),
        }
    }
    all
}

/// A channel whose range has both signs is an axis, held one way or the other. Any other is a choice.
pub(crate) fn is_axis(range: &RangeInclusive<i32>) -> bool {
    *range.start() < 0 && *range.end() > 0
}

fn defaults(names: &InputNames, player: usize) -> Vec<(String, Action, String)> {
    let (mut keys, mut pad) = (SPARE[player].split(' '), SPARE_ON_PAD.split(' '));
    let mut spare = || format!("{} {}", keys.next().unwrap_or_default(), pad.next().unwrap_or_default());
    let mut list: Vec<_> =
        STEERING.map(|(name, action, keys)| (name.into(), action, keys[player].into())).into();
    for &(name, button) in &names.buttons {
        let usual = USUAL.iter().find(|usual| usual.0 == name);
        list.push((
            name.into(),
            Action::Button(button),
            usual.map_or_else(&mut spare, |usual| usual.1[player].into()),
        ));
    }
    let first_choice = names.channels.iter().position(|channel| !is_axis(&channel.2));
    for (at, (name, channel, range)) in names.channels.iter().enumerate() {
        let first = first_choice == Some(at);
        for (way, (sign, step, end)) in
            [('-', -1, range.start()), ('+', 1, range.end())].into_iter().enumerate()
        {
            let action = if is_axis(range) {
                Action::Push(*channel, *end)
            } else {
                Action::Cycle(*channel, step, range.clone())
            };
            list.push((
                format!("{name}{sign}"),
                action,
                if first { CYCLING[player][way].into() } else { spare() },
            ));
        }
        for (digit, value) in (1..=9).zip(range.clone()).filter(|_| first && player == 0) {
            list.push((format!("{name}={value}"), Action::Choose(*channel, value), digit.to_string()));
        }
    }
    list
}
