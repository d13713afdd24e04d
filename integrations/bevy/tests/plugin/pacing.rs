use std::time::Duration;

use bevy::prelude::*;
use tickwork::content::InputScript;
use tickwork::harness::{Replay, VerifyOptions, verify};
use tickwork::{InputFrame, Rng};
use tickwork_arena::Arena;
use tickwork_bevy::prelude::*;

use crate::support::{Rig, TICK};

#[test]
fn any_frame_rate_plays_the_match_that_a_plain_loop_does() {
    const TICKS: u64 = 420;
    let scene = tickwork_arena::scene().unwrap();
    let mut sim = scene.start(&Arena).unwrap();
    let text = include_str!("../../../../arena/assets/arena.inputs.toml");
    let script = InputScript::parse(text, "arena.inputs.toml", sim.input_names()).unwrap();
    let (mut frame, mut events) = (InputFrame::default(), Vec::new());
    for tick in 0..TICKS {
        script.frame(tick, &mut frame);
        sim.step(&frame).unwrap();
        events.extend_from_slice(sim.events());
    }
    assert!(events.iter().any(|event| event.kind == EventKind::Hit));

    let folder = tempfile::tempdir().unwrap();
    for rate in [30, 60, 144] {
        let (path, script) = (folder.path().join(format!("{rate}.replay")), script.clone());
        let first = Match::new(scene.clone()).mode(Mode::Record(path.clone())).last_tick(TICKS);
        let (mut rig, mut rng) = (Rig::of(TickworkPlugin::starting(Arena, first)), Rng::new(rate.into()));
        rig.input().each_tick(move |tick, _, frame| script.frame(tick, frame));
        while rig.state() == MatchState::Playing {
            rig.frame((Duration::from_secs(1) / rate).mul_f32(rng.range(0.1..3.0)));
        }
        assert_eq!((rig.state(), rig.simulation().tick()), (MatchState::Ended, TICKS));
        assert_eq!(rig.simulation().sim().checksum(), sim.checksum(), "at {rate} frames a second");
        assert!(
            rig.heard().new == events && rig.heard().confirmed == events && rig.heard().cancelled.is_empty()
        );
        rig.assert_mirrored(true);

        let replay = Replay::open(&path).unwrap();
        assert_eq!(replay.info().checksum, Some(sim.checksum()));
        assert!(verify(&replay, &Arena, &VerifyOptions::default()).ok());
    }
}

#[test]
fn bevys_pause_and_speed_are_the_sims() {
    let mut rig = Rig::yard(Mode::Local);
    rig.ticks(10);
    rig.frame(TICK / 2);
    let shown = rig.get::<Transform>("puck");
    rig.time().pause();
    rig.ticks(10);
    assert_eq!((rig.simulation().tick(), rig.get::<Transform>("puck")), (10, shown));

    rig.request(MatchRequest::Step);
    assert_eq!(rig.simulation().tick(), 11);
    rig.assert_mirrored(true);

    rig.time().unpause();
    for (speed, tick) in [(4.0, 51), (0.5, 56)] {
        rig.time().set_relative_speed(speed);
        rig.ticks(10);
        assert_eq!(rig.simulation().tick(), tick);
    }
}

#[test]
fn a_stall_is_not_caught_up_with() {
    let mut rig = Rig::yard(Mode::Local);
    rig.frame(Duration::from_secs(60));
    assert_eq!(rig.simulation().tick(), 12);
}
