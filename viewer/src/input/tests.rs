use tickwork_sim::Buttons;

use super::*;

const DASH: Buttons = Buttons::game(0);
const WEAPON: Channel = Channel::new(0);
const LEAN: Channel = Channel::new(1);

fn controls(remapped: &Remapped) -> Controls {
    let mut names = InputNames::default();
    names.buttons.push(("dash", DASH));
    names.channels.extend([("weapon", WEAPON, 1..=3), ("lean", LEAN, -50..=100)]);
    Controls::new(&names, 2, remapped)
}

fn key(name: &str) -> Press {
    (name.parse().unwrap(), None)
}

fn tap(controls: &mut Controls, name: &str) {
    controls.press(key(name));
    controls.release(key(name));
}

fn tick(controls: &mut Controls, player: usize) -> PlayerInput {
    controls.sample(player, Vec2::ZERO, 1.0 / 60.0)
}

fn jumps(controls: &mut Controls) -> [bool; 4] {
    [(); 4].map(|()| tick(controls, 0).buttons.contains(Buttons::JUMP))
}

#[test]
fn two_taps_between_ticks_are_two_presses_and_repeats_are_none() {
    let mut controls = controls(&Remapped::new());
    tap(&mut controls, "Space");
    tap(&mut controls, "Space");
    assert_eq!(jumps(&mut controls), [true, false, true, false]);
    for _ in 0..3 {
        controls.press(key("Space"));
        assert_eq!(jumps(&mut controls), [true; 4]);
    }
    assert_eq!([(); 2].map(|()| controls.press(key("P"))), [Some(Command::Pause), None]);
    assert_eq!([(); 2].map(|()| controls.press(key("Period"))), [Some(Command::StepForward); 2]);
}

#[test]
fn a_games_buttons_and_channels_get_keys() {
    let mut controls = controls(&Remapped::new());
    assert_eq!(tick(&mut controls, 0).channel(WEAPON), 1);
    for (name, weapon) in [("3", 3), ("WheelUp", 1), ("WheelDown", 3), ("2", 2)] {
        tap(&mut controls, name);
        assert_eq!([(); 2].map(|()| tick(&mut controls, 0).channel(WEAPON)), [weapon; 2], "{name}");
    }
    tap(&mut controls, "Q");
    tap(&mut controls, "F");
    let input = tick(&mut controls, 0);
    assert_eq!((input.buttons, input.channel(LEAN)), (DASH, -50));
    assert_eq!(tick(&mut controls, 0).channel(LEAN), 0);
}

#[test]
fn no_default_key_does_two_things() {
    let mut seen = HashSet::new();
    for binding in controls(&Remapped::new()).bindings {
        for &trigger in &binding.triggers {
            let pad = matches!(trigger, Trigger::Pad(_)).then_some(binding.owner as usize);
            assert!(seen.insert((trigger, pad)), "{trigger} is used twice");
            assert_eq!(trigger.to_string().parse(), Ok(trigger));
        }
    }
}

#[test]
fn a_remapped_key_leaves_its_old_job() {
    let remapped = [(Owner::Player1, [("jump".into(), vec![key("P").0])].into())].into();
    let mut controls = controls(&remapped);
    tap(&mut controls, "Space");
    assert_eq!(jumps(&mut controls), [false; 4]);
    assert_eq!(controls.press(key("P")), None);
    assert_eq!(jumps(&mut controls), [true; 4]);
}

#[test]
fn two_players_keep_their_own_keys_and_pads() {
    let mut controls = controls(&Remapped::new());
    controls.press(key("W"));
    controls.press((key("PadSouth").0, Some(1)));
    controls.hands[1].sticks = [Vec2::X, Vec2::splat(0.1)];
    let [first, second] = [0, 1].map(|player| tick(&mut controls, player));
    assert_eq!((first.direction(), first.buttons), (Vec2::Y, Buttons::NONE));
    assert_eq!((second.direction(), second.buttons, second.yaw), (Vec2::X, Buttons::JUMP, Some(0)));
}

#[test]
fn looking_is_taken_once_and_adds_to_the_heading() {
    let mut controls = controls(&Remapped::new());
    controls.hands[0].look = Vec2::new(10.0, 200.0) * 1_f32.to_radians();
    let mut angles = || {
        let input = controls.sample(0, Vec2::X * 355_f32.to_radians(), 0.1);
        (input.yaw, input.pitch)
    };
    assert_eq!([angles(), angles()], [(Some(500), Some(9000)), (Some(35_500), Some(0))]);
}
