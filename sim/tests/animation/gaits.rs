//! Characters that choose their own clips.

use tickwork_sim::scene::AnimationDef;
use tickwork_sim::{Buttons, InputFrame, ObjectId, Play, PlayerInput, Sim};

use crate::stage::*;

fn walker(animation: AnimationDef) -> (Sim, ObjectId) {
    let mut scene = floored();
    add_puppet(&mut scene, hero(), animation);
    started(scene, "hero")
}

fn complete() -> AnimationDef {
    AnimationDef::default().idle("idle").walk("walk").run("run").jump("jump")
}

/// Holds the stick forward by this much, with buttons, until any fade is over. Returns the one clip and its rate.
fn settle(sim: &mut Sim, id: ObjectId, forward: f32, buttons: Buttons) -> (String, f32) {
    run_with(sim, &InputFrame::solo(PlayerInput::idle().moving(0.0, forward).holding(buttons)), 20);
    let samples: Vec<_> = sim.world().clips(id).unwrap().collect();
    assert_eq!(samples.len(), 1, "{samples:?}");
    let name = sim.world().rig(id).unwrap().clips[samples[0].clip as usize].name.clone().unwrap();
    (name, (samples[0].speed * 100.0).round() / 100.0)
}

#[test]
fn the_clip_follows_the_state_and_the_rate_follows_the_speed() {
    let (mut sim, id) = walker(complete());
    assert_eq!(weight(&sim, id, "idle"), 1.0);
    assert_eq!(settle(&mut sim, id, 0.0, Buttons::NONE), ("idle".into(), 1.0));
    assert_eq!(settle(&mut sim, id, 1.0, Buttons::NONE), ("walk".into(), 1.0));
    assert_eq!(settle(&mut sim, id, 0.5, Buttons::NONE), ("walk".into(), 0.5));
    assert_eq!(settle(&mut sim, id, 1.0, Buttons::RUN), ("run".into(), 1.0));
    assert_eq!(settle(&mut sim, id, 0.0, Buttons::JUMP), ("jump".into(), 0.0), "it holds its last frame");
    run(&mut sim, 60);
    assert_eq!(weight(&sim, id, "idle"), 1.0);
}

#[test]
fn idle_fades_to_walk_over_the_objects_fade() {
    let (mut sim, id) = walker(complete().fade(0.5));
    run(&mut sim, 30);
    run_with(&mut sim, &InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0)), 10);
    assert!((weight(&sim, id, "walk") - 1.0 / 3.0).abs() < 1e-6);
    assert!((weight(&sim, id, "idle") - 2.0 / 3.0).abs() < 1e-6);
}

#[test]
fn a_walk_stands_in_for_the_clips_that_are_missing() {
    let (mut sim, id) = walker(AnimationDef::default().walk("walk"));
    assert_eq!(settle(&mut sim, id, 0.0, Buttons::NONE), ("walk".into(), 0.0));
    assert_eq!(settle(&mut sim, id, 1.0, Buttons::RUN), ("walk".into(), 2.0));
    assert_eq!(settle(&mut sim, id, 1.0, Buttons::RUN | Buttons::JUMP), ("walk".into(), 2.0));
}

#[test]
fn the_game_overrules_the_choice_until_it_resumes() {
    let (mut sim, id) = walker(complete());
    sim.edit(|world| world.animator(id)?.play(Play::once("B"))).unwrap();
    assert_eq!(settle(&mut sim, id, 1.0, Buttons::NONE), ("B".into(), 1.0));
    sim.edit(|world| world.animator(id).map(|mut animator| animator.resume())).unwrap();
    assert_eq!(settle(&mut sim, id, 1.0, Buttons::NONE), ("walk".into(), 1.0));
}

#[test]
fn resuming_fades_out_what_the_game_mixed_in() {
    let (mut sim, id) = walker(complete());
    sim.edit(|world| world.animator(id)?.mix("B", 1.0)).unwrap();
    run(&mut sim, 20);
    assert_eq!(weight(&sim, id, "B"), 0.5);
    sim.edit(|world| world.animator(id).map(|mut animator| animator.resume())).unwrap();
    assert_eq!(settle(&mut sim, id, 0.0, Buttons::NONE), ("idle".into(), 1.0));
}
