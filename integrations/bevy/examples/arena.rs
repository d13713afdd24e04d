//! The sample shooter under Bevy's renderer.
//!
//! ```sh
//! cargo run --release --features window,net --example arena
//! cargo run --release --features window,net --example arena -- record match.replay   # or: replay FILE, join ADDRESS
//! ```
//!
//! Click to take the mouse, and Escape to free it. WASD moves, Space jumps, Shift runs, E uses, 1 and 2 choose a weapon.
//! P pauses, F3 shows debug lines, and F12 saves `arena.png`.

use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::window::{CursorGrabMode, CursorOptions};
use tickwork_bevy::prelude::*;
use tickwork_bevy::tickwork::Channel;

const WEAPON: Channel = Channel::new(0);
const RADIANS_PER_PIXEL: f32 = 0.0025;

fn main() -> Result<AppExit> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mode = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => Mode::Local,
        ["record", file] => Mode::Record(file.into()),
        ["replay", file] => Mode::Replay(file.into()),
        ["join", address] => Mode::Join(Join::loopback(address.parse()?)),
        _ => return Err("usage: arena [record FILE | replay FILE | join ADDRESS]".into()),
    };
    let first = Match::new(tickwork_arena::scene()?).mode(mode);
    Ok(App::new()
        .add_plugins((DefaultPlugins, TickworkPlugin::starting(tickwork_arena::Arena, first)))
        .add_look("grenade", glow)
        .add_systems(PreUpdate, play.in_set(TickworkSystems::Input))
        .add_systems(Update, (hotkeys, show_status))
        .run())
}

/// A look of our own, beside the scene's.
fn glow(In(grenade): In<Entity>, mut commands: Commands) {
    commands.entity(grenade).with_child(PointLight {
        color: Color::srgb(1.0, 0.4, 0.1),
        range: 4.0,
        intensity: 3e4,
        ..default()
    });
}

fn play(
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (motion, cursor): (Res<AccumulatedMouseMotion>, Single<&CursorOptions>),
    mut input: ResMut<LocalInput>,
    mut weapon: Local<i32>,
) {
    let axis = |plus, minus| f32::from(keys.pressed(plus)) - f32::from(keys.pressed(minus));
    let down = |is_down: bool, button| if is_down { button } else { Buttons::NONE };
    let chosen = [KeyCode::Digit1, KeyCode::Digit2].iter().position(|&key| keys.just_pressed(key));
    *weapon = chosen.map_or(*weapon, |at| at as i32 + 1);
    let held = PlayerInput::idle()
        .moving(axis(KeyCode::KeyD, KeyCode::KeyA), axis(KeyCode::KeyW, KeyCode::KeyS))
        .holding(down(keys.pressed(KeyCode::ShiftLeft), Buttons::RUN))
        .holding(down(mouse.pressed(MouseButton::Left), Buttons::FIRE))
        .with_channel(WEAPON, *weapon);
    let turn = if cursor.visible { Vec2::ZERO } else { -motion.delta * RADIANS_PER_PIXEL };
    let seat = input.seat(0).set(held).turn(turn.x, turn.y);
    seat.tap(down(keys.just_pressed(KeyCode::Space), Buttons::JUMP));
    seat.tap(down(keys.just_pressed(KeyCode::KeyE), Buttons::USE));
    seat.tap(down(mouse.just_pressed(MouseButton::Left), Buttons::FIRE));
}

fn hotkeys(
    mut commands: Commands,
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    mut cursor: Single<&mut CursorOptions>,
    mut time: ResMut<Time<Virtual>>,
    mut gizmos: ResMut<GizmoConfigStore>,
) {
    if mouse.just_pressed(MouseButton::Left) {
        (cursor.visible, cursor.grab_mode) = (false, CursorGrabMode::Locked);
    }
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Escape => (cursor.visible, cursor.grab_mode) = (true, CursorGrabMode::None),
            KeyCode::KeyP => time.toggle(),
            KeyCode::F3 => gizmos.config_mut::<SimGizmos>().0.enabled ^= true,
            KeyCode::F12 => {
                _ = commands.spawn(Screenshot::primary_window()).observe(save_to_disk("arena.png"))
            }
            _ => {}
        }
    }
}

/// The game's HUD, or what went wrong, in the title bar.
fn show_status(
    simulation: Option<Res<Simulation>>,
    mut errors: MessageReader<MatchError>,
    mut window: Single<&mut Window>,
    mut failure: Local<Option<String>>,
) {
    *failure = errors.read().last().map(ToString::to_string).or(failure.take());
    let hud = simulation.iter().flat_map(|simulation| {
        let is_ours = |player: Option<PlayerId>| player.is_none() || player == simulation.player(0);
        simulation
            .sim()
            .snapshot()
            .hud
            .into_iter()
            .filter(move |item| is_ours(item.player))
            .map(|item| item.text)
    });
    let title = failure.clone().unwrap_or_else(|| hud.collect::<Vec<_>>().join("\n")).replace('\n', " · ");
    window.reborrow().map_unchanged(|window| &mut window.title).set_if_neq(title);
}
