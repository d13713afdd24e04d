use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use tickwork_sim::{Buttons, Command, ErrorKind, EventKind, InputFrame, PlayerId, PlayerInput, Rules, Sim};

use crate::support::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Say {
    text: String,
    volume: f32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Heard(Vec<(Option<PlayerId>, Say)>);

fn chat() -> Sim {
    let game = |rules: &mut Rules| {
        rules.command::<Say>("say");
        rules.resource::<Heard>("heard");
        rules.before_physics(|world| {
            let said = world.commands::<Say>()?;
            world.resource_mut::<Heard>().map(|heard| heard.0.extend(said))
        });
    };
    Sim::new(bake(scene([])), &game).unwrap()
}

fn saying(command: Command) -> InputFrame {
    let mut frame = InputFrame::default();
    frame.commands.push(command);
    frame
}

#[test]
fn players_join_leave_and_rejoin_with_events() {
    let mut sim = chat();
    let mut frame = InputFrame::default();
    let mut log = Vec::new();
    for (player, present) in [(2, true), (0, true), (2, false), (63, true), (2, true)] {
        frame.set(PlayerId(player), if present { PlayerInput::idle() } else { PlayerInput::default() });
        log.extend(run_with(&mut sim, &frame, 2).iter().map(|it| (it.tick, it.kind, it.player().unwrap().0)));
    }
    use EventKind::{Joined, Left};
    assert_eq!(log, [(1, Joined, 2), (3, Joined, 0), (5, Left, 2), (7, Joined, 63), (9, Joined, 2)]);
    assert_eq!(sim.world().players().map(|it| it.0).collect::<Vec<_>>(), [0, 2, 63]);
}

#[test]
fn what_an_absent_player_holds_reaches_nothing() {
    let (mut quiet, mut noisy) = (chat(), chat());
    let mut ghost = PlayerInput::idle().moving(1.0, 1.0).holding(Buttons::FIRE);
    ghost.present = false;
    run(&mut quiet, 1);
    run_with(&mut noisy, InputFrame::default().set(PlayerId(5), ghost), 1);
    assert_eq!(quiet.checksum(), noisy.checksum());
}

#[test]
fn presses_and_releases_are_edges() {
    let mut sim = chat();
    let edges = [true, true, false, false, true].map(|held| {
        sim.step(&InputFrame::solo(PlayerInput::idle().holding(if held {
            Buttons::USE
        } else {
            Buttons::NONE
        })))
        .unwrap();
        (sim.world().pressed(PlayerId(0), Buttons::USE), sim.world().released(PlayerId(0), Buttons::USE))
    });
    assert_eq!(edges, [(true, false), (false, false), (false, true), (false, false), (true, false)]);
}

#[test]
fn a_command_arrives_once_and_a_bad_frame_changes_nothing() {
    let (mut sim, hello) = (chat(), Say { text: "hello".into(), volume: 0.5 });
    sim.step(&saying(Command::of("say", &hello).unwrap().player(PlayerId(3)))).unwrap();
    run(&mut sim, 2);
    assert_eq!(sim.world().resource::<Heard>().unwrap().0, [(Some(PlayerId(3)), hello.clone())]);

    let before = sim.checksum();
    let mut crowded = InputFrame::default();
    crowded.set(PlayerId(64), PlayerInput::idle());
    let misnamed = saying(Command::of("sey", &hello).unwrap());
    let loud = saying(Command::of("say", &Say { volume: f32::NAN, ..hello }).unwrap());
    for (frame, cause) in [(crowded, "64 players"), (misnamed, "did you mean \"say\""), (loud, "say.volume")]
    {
        let error = sim.step(&frame).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::BadInput(_)) && error.to_string().contains(cause),
            "{error}"
        );
        assert_eq!(sim.checksum(), before);
    }
    run(&mut sim, 1);
}

#[test]
fn input_is_quantised_to_round_numbers() {
    let input = PlayerInput::idle().moving(3.0, -4.0).with_yaw(-90_f32.to_radians()).with_pitch(3.0);
    assert_eq!((input.movement, input.yaw, input.pitch), ([6000, -8000], Some(27_000), Some(9000)));
    assert_eq!(PlayerInput::idle().moving(f32::NAN, 0.0).movement, [0, 0]);
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_packed_command_comes_back_whole(text in ".{0,20}", volume in -9.0_f32..9.0) {
        let (sim, command) = (chat(), Command::of("say", &Say { text, volume }).unwrap());
        let bytes = [sim.pack_command(&command).unwrap(), vec![7]].concat();
        prop_assert_eq!(sim.unpack_command(&bytes), Some((command, &[7][..])));
    }

    #[test]
    fn whatever_unpacks_can_be_stepped(tail in prop::collection::vec(prop_oneof![0_u8..4, any::<u8>(), Just(255)], 0..20)) {
        let mut sim = chat();
        let frame = sim.unpack_command(&[&[0], tail.as_slice()].concat()).map_or_else(InputFrame::default, |it| saying(it.0));
        prop_assert!(sim.step(&frame).is_ok());
    }
}
