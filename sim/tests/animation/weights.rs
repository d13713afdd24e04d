//! Cross-fades, mixes and layers.

use proptest::prelude::*;
use tickwork_sim::math::vec3;
use tickwork_sim::scene::{AnimationDef, LayerDef};
use tickwork_sim::{AnimatorMut, Change, Ease, InputFrame, ObjectId, Play, Result, Sim};

use crate::stage::*;

fn play(sim: &mut Sim, id: ObjectId, play: Play<'_>) {
    sim.edit(|world| world.animator(id)?.play(play)).unwrap();
}

#[track_caller]
fn assert_weights(sim: &Sim, id: ObjectId, expected: [f32; 3]) {
    assert_near(["A", "B", "nod"].map(|clip| weight(sim, id, clip)).into(), expected.into(), 1e-6);
}

fn layered() -> AnimationDef {
    AnimationDef::default().play("A").layers(vec![LayerDef::default().mask("arm"), LayerDef::default()])
}

#[test]
fn a_then_b_then_a_keeps_a_playing_and_the_weights_summing_to_1() {
    let (mut sim, id) = animated(AnimationDef::default().play("A").fade(0.25));
    for tick in 0..25 {
        if let Some(clip) = ["A", "B", "A"].get(tick / 3).filter(|_| tick % 3 == 0) {
            play(&mut sim, id, Play::looped(*clip));
        }
        run(&mut sim, 1);
        let done = tick as f32 + 1.0;
        let b = if tick < 6 { (done - 3.0) / 15.0 } else { 0.2 * (21.0 - done) / 15.0 }.clamp(0.0, 1.0);
        assert_weights(&sim, id, [1.0 - b, b, 0.0]);
        assert!((sim.world().clip(id, "A").unwrap().unwrap().time - done / 60.0).abs() < 1e-6);
    }
    assert_eq!(sim.world().clips(id).unwrap().len(), 1);
}

#[test]
fn an_interrupted_fade_goes_on_from_the_weights_that_it_had() {
    let (mut sim, id) = animated(AnimationDef::default().play("A").fade(0.5));
    play(&mut sim, id, Play::looped("B"));
    run(&mut sim, 10);
    play(&mut sim, id, Play::looped("nod"));
    for tick in 0..=30 {
        let left = 1.0 - tick as f32 / 30.0;
        assert_weights(&sim, id, [left * 2.0 / 3.0, left / 3.0, 1.0 - left]);
        run(&mut sim, 1);
    }
}

#[test]
fn a_fade_of_0_switches_at_once_even_to_the_clip_that_is_fading_in() {
    let (mut sim, id) = animated(AnimationDef::default().play("A"));
    play(&mut sim, id, Play::looped("nod").fade(0.0_f32));
    assert_weights(&sim, id, [0.0, 0.0, 1.0]);
    play(&mut sim, id, Play::looped("B"));
    run(&mut sim, 2);
    play(&mut sim, id, Play::looped("B").fade(0.0_f32));
    assert_weights(&sim, id, [0.0, 1.0, 0.0]);
}

#[test]
fn an_eased_fade_is_a_smooth_step_though_it_is_asked_for_on_every_tick() {
    let (mut sim, id) = animated(AnimationDef::default().play("A"));
    for tick in 1..=12 {
        play(&mut sim, id, Play::looped("B").ease(Ease::InOut));
        run(&mut sim, 1);
        let t = tick as f32 / 12.0;
        let b = t * t * (3.0 - 2.0 * t);
        assert_weights(&sim, id, [1.0 - b, b, 0.0]);
    }
}

#[test]
fn mixed_clips_share_the_pose_by_weight() {
    let (mut sim, id) = animated(AnimationDef::default().play("A"));
    sim.edit(|world| {
        let mut animator = world.animator(id)?;
        animator.mix("B", 0.25)?;
        animator.change(Change::weight("A", 0.0).after(0.5).over(1.0))
    })
    .unwrap();
    run(&mut sim, 30);
    assert_weights(&sim, id, [0.8, 0.2, 0.0]);
    run(&mut sim, 45);
    assert_weights(&sim, id, [0.5, 0.5, 0.0]);
    play(&mut sim, id, Play::looped("A"));
    assert_weights(&sim, id, [0.5, 0.5, 0.0]);
    run(&mut sim, 12);
    assert_weights(&sim, id, [1.0, 0.0, 0.0]);
}

#[test]
fn a_layer_fades_in_over_the_base_and_out_again() {
    let (mut sim, id) = animated(layered());
    let cover = |sim: &Sim| sim.world().clip(id, "B").unwrap().map_or(0.0, |sample| sample.layer_weight);
    play(&mut sim, id, Play::once("B").layer(1));
    run(&mut sim, 6);
    assert!((cover(&sim) - 0.5).abs() < 1e-6);
    run(&mut sim, 69);
    assert_near(sim.world().bone(id, "hand").unwrap().position, vec3(0.5, 2.0, 0.0), 1e-6);
    sim.edit(|world| world.animator(id)?.stop(1, 0.5)).unwrap();
    run(&mut sim, 15);
    assert!((cover(&sim) - 0.5).abs() < 1e-6);
    run(&mut sim, 15);
    assert_near(sim.world().bone(id, "hand").unwrap().position, vec3(1.5, 1.0, 0.0), 1e-6);
}

#[test]
fn a_bad_call_says_why_and_changes_nothing() {
    let (mut sim, id) = animated(layered());
    let before = sim.checksum();
    let mut refused = |call: fn(&mut AnimatorMut<'_>) -> Result, cause: &str| {
        let error = sim.edit(|world| Ok(call(&mut world.animator(id)?))).unwrap().unwrap_err().to_string();
        assert!(error.contains("puppet") && error.contains(cause), "{error}");
        assert_eq!(sim.checksum(), before);
    };
    refused(|it| it.play("fly"), "its clips are \"A\", \"B\"");
    refused(|it| it.play(Play::looped("B").layer(3)), "no layer 3");
    refused(|it| it.play(Play::looped("B").speed(f32::INFINITY)), "a speed must be");
    refused(|it| it.mix("B", 1.5), "from 0 to 1");
    refused(|it| it.stop(0, f32::NAN), "a time must be");
    refused(|it| it.change(Change::speed("B", 2.0)), "\"B\" is not playing");
    refused(|it| it.change(Change::morph(2, 1.0)), "no morph weight 2");
    let flood =
        |it: &mut AnimatorMut<'_>| (0..65).try_for_each(|_| it.change(Change::speed("A", 2.0).after(1.0)));
    assert!(
        sim.edit(|world| flood(&mut world.animator(id)?)).unwrap_err().to_string().contains("at most 64")
    );
}

#[derive(Clone, Debug)]
struct Call {
    verb: u8,
    clip: u32,
    layer: u8,
    value: f32,
    ticks: [u8; 3],
    flag: bool,
}

fn any_call() -> impl Strategy<Value = Call> {
    let value = prop_oneof![Just(0.0), Just(1.0), Just(1e-42), 0.0_f32..1.0];
    (0..12_u8, 0..5_u32, 0..3_u8, value, [0..6_u8, 0..6, 0..4], any::<bool>())
        .prop_map(|(verb, clip, layer, value, ticks, flag)| Call { verb, clip, layer, value, ticks, flag })
}

fn make(call: &Call, animator: &mut AnimatorMut<'_>) -> Result {
    let &Call { verb, clip, layer, value, flag, .. } = call;
    let [after, over, _] = call.ticks.map(|ticks| f32::from(ticks) / 60.0);
    let ease = if flag { Ease::InOut } else { Ease::Linear };
    let play = if flag { Play::once(clip) } else { Play::looped(clip) }.layer(layer).fade(over).ease(ease);
    let change = match verb {
        0..3 => return animator.play(play),
        3 => return animator.play(play.speed(value * 40.0 - 20.0)),
        4 => return animator.mix(play, value),
        5 => return animator.stop(layer, over),
        6 | 7 => Change::weight(clip, value),
        8 => Change::enabled(clip, flag),
        9 => Change::speed(clip, value * 40.0 - 20.0),
        10 => Change::time(clip, value * 3.0),
        _ => Change::layer_weight(layer, value),
    };
    animator.change(change.layer(layer).after(after).over(over).ease(ease))
}

fn assert_sound_weights(sim: &Sim, id: ObjectId) {
    let samples: Vec<_> = sim.world().clips(id).unwrap().collect();
    assert!(samples.is_sorted_by_key(|sample| sample.layer));
    for layer in samples.chunk_by(|a, b| a.layer == b.layer) {
        assert!((layer.iter().map(|sample| sample.weight).sum::<f32>() - 1.0).abs() < 1e-6, "{layer:?}");
        for sample in layer {
            let seconds = sim.world().rig(id).unwrap().clips[sample.clip as usize].seconds;
            assert!((0.0..=1.0).contains(&sample.weight) && (0.0..=1.0).contains(&sample.layer_weight));
            assert!((0.0..=seconds).contains(&sample.time));
            assert_eq!(layer.iter().filter(|other| other.clip == sample.clip).count(), 1);
        }
    }
}

proptest! {
    #![proptest_config(cases(256))]

    #[test]
    fn weights_stay_in_range_and_sum_to_1_under_any_calls(calls in prop::collection::vec(any_call(), 1..60)) {
        let (mut sim, id) = animated(layered());
        for call in &calls {
            let made = sim.edit(|world| Ok(make(call, &mut world.animator(id)?))).unwrap();
            prop_assert!(made.is_ok() || made.unwrap_err().to_string().contains("is not playing"));
            assert_sound_weights(&sim, id);
            for _ in 0..call.ticks[2] {
                run(&mut sim, 1);
                assert_sound_weights(&sim, id);
            }
        }
        assert_repeatable(&mut sim, &InputFrame::default(), 12);
        play(&mut sim, id, Play::looped("idle"));
        sim.edit(|world| world.animator(id)?.change(Change::layer_weight(0, 1.0))).unwrap();
        run(&mut sim, 12);
        prop_assert_eq!(weight(&sim, id, "idle"), 1.0);
    }

    #[test]
    fn no_weight_moves_faster_than_its_fade(plays in prop::collection::vec((0..3_u32, 1..8_u64), 1..30)) {
        let (mut sim, id) = animated(AnimationDef::default().play("A"));
        let weights = |sim: &Sim| vec3(weight(sim, id, "A"), weight(sim, id, "B"), weight(sim, id, "nod"));
        for (clip, ticks) in plays {
            let before = weights(&sim);
            play(&mut sim, id, Play::looped(clip));
            assert_near(weights(&sim), before, 1e-5);
            run(&mut sim, ticks);
            prop_assert!((weights(&sim) - before).abs().max_element() <= ticks as f32 / 12.0 + 1e-5);
        }
    }
}
