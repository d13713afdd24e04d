//! Gamepads, through gilrs.

use gilrs::{Axis, Button, EventType, Gilrs};
use tickwork_sim::math::Vec2;

use super::trigger::PadButton;
use super::{Command, Controls, Trigger};

pub(crate) struct Gamepads(Gilrs);

impl Gamepads {
    pub fn open() -> Result<Self, String> {
        Gilrs::new().map(Self).map_err(|cause| format!("no gamepads: {cause}"))
    }

    /// Passes on what the pads did since the last call, and returns what they told the viewer.
    pub fn poll(&mut self, controls: &mut Controls, players: usize) -> Vec<Command> {
        let mut commands = Vec::new();
        while let Some(event) = self.0.next_event() {
            let pads = self.0.gamepads().count();
            let player =
                self.0.gamepads().position(|(id, _)| id == event.id).map(|pad| seat(pad, pads, players));
            let press = |button| Some((Trigger::Pad(place(button)?), Some(player?)));
            match event.event {
                EventType::ButtonPressed(button, _) => {
                    commands.extend(press(button).and_then(|it| controls.press(it)))
                }
                EventType::ButtonReleased(button, _) => {
                    press(button).into_iter().for_each(|it| controls.release(it))
                }
                // Pads may change hands, and one that is gone sends no releases.
                EventType::Connected | EventType::Disconnected => controls.release_all(),
                _ => {}
            }
        }
        let pads = self.0.gamepads().count();
        controls.hands.iter_mut().for_each(|hands| hands.sticks = [Vec2::ZERO; 2]);
        for (number, (_, pad)) in self.0.gamepads().enumerate() {
            let sticks = &mut controls.hands[seat(number, pads, players)].sticks;
            sticks[0] += Vec2::new(pad.value(Axis::LeftStickX), pad.value(Axis::LeftStickY));
            sticks[1] += Vec2::new(pad.value(Axis::RightStickX), pad.value(Axis::RightStickY));
        }
        commands
    }
}

/// The player of a pad. A lone pad goes to the last player, since the first has the mouse.
fn seat(pad: usize, pads: usize, players: usize) -> usize {
    let last = players.saturating_sub(1);
    if pads == 1 { last } else { pad.min(last) }
}

fn place(button: Button) -> Option<PadButton> {
    Some(match button {
        Button::South => PadButton::South,
        Button::East => PadButton::East,
        Button::North => PadButton::North,
        Button::West => PadButton::West,
        Button::LeftTrigger => PadButton::LeftBumper,
        Button::RightTrigger => PadButton::RightBumper,
        Button::LeftTrigger2 => PadButton::LeftTrigger,
        Button::RightTrigger2 => PadButton::RightTrigger,
        Button::LeftThumb => PadButton::LeftStick,
        Button::RightThumb => PadButton::RightStick,
        Button::DPadUp => PadButton::Up,
        Button::DPadDown => PadButton::Down,
        Button::DPadLeft => PadButton::Left,
        Button::DPadRight => PadButton::Right,
        Button::Select => PadButton::Select,
        Button::Start => PadButton::Start,
        _ => return None,
    })
}
