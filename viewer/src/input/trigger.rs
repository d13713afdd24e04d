//! Anything that can be pressed, by the name that it has in the settings file.

use std::fmt;
use std::str::FromStr;

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use winit::event::MouseButton;
use winit::keyboard::KeyCode;

/// A key, by its place on the keyboard and not its letter; a mouse button; a notch of the wheel; a pad's button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Trigger {
    Key(KeyCode),
    Mouse(MouseButton),
    WheelUp,
    WheelDown,
    Pad(PadButton),
}

/// Named by place, since makers disagree on letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(crate) enum PadButton {
    South,
    East,
    North,
    West,
    LeftBumper,
    RightBumper,
    LeftTrigger,
    RightTrigger,
    LeftStick,
    RightStick,
    Up,
    Down,
    Left,
    Right,
    Select,
    Start,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(code) => {
                let name = format!("{code:?}");
                f.write_str(name.strip_prefix("Key").or(name.strip_prefix("Digit")).unwrap_or(&name))
            }
            Self::Mouse(MouseButton::Other(number)) => write!(f, "Mouse{number}"),
            Self::Mouse(button) => write!(f, "Mouse{button:?}"),
            Self::Pad(button) => write!(f, "Pad{button:?}"),
            Self::WheelUp | Self::WheelDown => write!(f, "{self:?}"),
        }
    }
}

impl FromStr for Trigger {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        fn variant<T: for<'de> Deserialize<'de>>(name: &str) -> Option<T> {
            T::deserialize(StrDeserializer::<Error>::new(name)).ok()
        }
        let mouse = |rest: &str| variant(rest).or(rest.parse().ok().map(MouseButton::Other));
        let key = || ["", "Key", "Digit"].iter().find_map(|prefix| variant(&format!("{prefix}{name}")));
        let found = match name {
            "WheelUp" => Some(Self::WheelUp),
            "WheelDown" => Some(Self::WheelDown),
            _ => (name.strip_prefix("Mouse").and_then(mouse).map(Self::Mouse))
                .or_else(|| name.strip_prefix("Pad").and_then(variant).map(Self::Pad))
                .or_else(|| key().map(Self::Key)),
        };
        found.ok_or_else(|| {
            format!("no key is called {name:?}: names are like W, 1, Space, ShiftLeft, ArrowUp, MouseLeft and PadSouth")
        })
    }
}

impl TryFrom<String> for Trigger {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Trigger> for String {
    fn from(trigger: Trigger) -> Self {
        trigger.to_string()
    }
}
