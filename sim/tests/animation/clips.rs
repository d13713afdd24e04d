//! Clip time, markers and morphs.

use proptest::prelude::*;
use tickwork_sim::math::vec3;
use tickwork_sim::scene::*;
use tickwork_sim::{Change, Content, EventKind, InputFrame, ObjectId, Plain, Play, Sim};

use crate::stage::*;

/// The 30-tick clip, with markers at these times.
fn marked(times: &[f32]) -> AnimationDef {
    let markers = times.iter().map(|&time| MarkerDef::new("A", time, time.to_string()));
    AnimationDef::default().play("A").markers(markers.collect())
}

fn time(sim: &Sim, id: ObjectId, clip: &str) -> f32 {
    sim.world().clip(id, clip).unwrap().unwrap().time
}

#[test]
fn a_30_tick_loop_with_a_marker_at_0_fires_10_times_in_300_steps_from_any_tick() {
    for start in [0, 1 << 40] {
        let content = animated(marked(&[0.0])).0.content().clone();
        let mut sim = Sim::starting_at(content, &Plain, start).unwrap();
        let expected: Vec<_> = (0..10).map(|lap| start + 1 + 30 * lap).collect();
        assert_eq!(ticks_of(&run(&mut sim, 300), EventKind::Marker), expected);
    }
}

#[test]
fn ten_passes_fire_each_marker_ten_times_in_order_at_any_speed() {
    for speed in [0.1_f32, 1.0 / 3.0, 0.75, 1.0, 2.5, 12.0, 75.0, 300.0].into_iter().flat_map(|it| [it, -it])
    {
        let (mut sim, _) = animated(marked(&[0.5, 0.0, 0.21]).speed(speed));
        let events = run(&mut sim, (300.0 / speed.abs()).round() as u64);
        let pass = if speed > 0.0 { ["0", "0.21", "0.5"] } else { ["0.5", "0.21", "0"] };
        assert_eq!(
            events.iter().filter_map(|event| event.name()).collect::<Vec<_>>(),
            pass.repeat(10),
            "{speed}"
        );
    }
}

#[test]
fn a_loop_whose_length_no_float_holds_never_drifts() {
    let (mut sim, id) =
        animated(AnimationDef::default().play("walk").markers(vec![MarkerDef::new("walk", 0.0, "step")]));
    let fired = ticks_of(&run(&mut sim, 42 * 2000), EventKind::Marker);
    assert!(fired.into_iter().eq((0..2000).map(|lap| 1 + 42 * lap)));
    assert_eq!(time(&sim, id, "walk"), 0.0);
}

#[test]
fn a_clip_played_once_fires_its_last_marker_once_and_holds_its_pose() {
    for (speed, last, held) in [(1.0, 0.5, 1.0), (-1.0, 0.0, 0.0)] {
        let (mut sim, id) = animated(marked(&[last]).repeat(Repeat::Once).speed(speed));
        let events = run(&mut sim, 200);
        assert_eq!(ticks_of(&events, EventKind::Marker), [30]);
        assert_eq!(ticks_of(&events, EventKind::ClipEnd), [30]);
        assert_eq!(sim.world().bone(id, "root").unwrap().position, vec3(held, 0.0, 0.0));
    }
}

#[test]
fn a_clip_of_no_length_lasts_a_tick() {
    let still = AnimationDef::default().play("still").markers(vec![MarkerDef::new("still", 0.0, "now")]);
    assert_eq!(ticks_of(&run(&mut animated(still.clone()).0, 3), EventKind::Marker), [1, 2, 3]);
    assert_eq!(ticks_of(&run(&mut animated(still.repeat(Repeat::Once)).0, 3), EventKind::ClipEnd), [1]);
}

#[test]
fn playing_once_starts_again_each_time_that_it_is_asked() {
    let (mut sim, id) = animated(AnimationDef::default());
    for start in [0, 50] {
        sim.edit(|world| world.animator(id)?.play(Play::once("A"))).unwrap();
        assert_eq!(ticks_of(&run(&mut sim, 50), EventKind::ClipEnd), [start + 30]);
    }
}

#[test]
fn scheduled_changes_start_at_their_time() {
    let (mut sim, id) = animated(AnimationDef::default().play("idle"));
    let changes = [
        Change::speed("idle", 2.0).after(0.25),
        Change::enabled("idle", false).after(0.5),
        Change::enabled("idle", true).after(1.0),
        Change::speed("idle", 0.0).after(1.0).over(0.5),
    ];
    sim.edit(|world| changes.into_iter().try_for_each(|change| world.animator(id)?.change(change))).unwrap();
    run(&mut sim, 15);
    assert_eq!(time(&sim, id, "idle"), 0.25);
    run(&mut sim, 15);
    assert_eq!(sim.world().clips(id).unwrap().len(), 0);
    assert_repeatable(&mut sim, &InputFrame::default(), 30);
    assert_eq!(time(&sim, id, "idle"), 0.75);
    run(&mut sim, 15);
    assert!((sim.world().clip(id, "idle").unwrap().unwrap().speed - 1.0).abs() < 1e-5);
}

#[test]
fn morph_weights_come_from_the_scene_then_clips_then_the_game() {
    let mut scene = SceneDef::default();
    let other = scene.add_model(ModelDef::default().vertices(24));
    let animation = AnimationDef::default().play("smile").morphs(vec![0.0, 0.125]).morph_to(other);
    add_puppet(&mut scene, ObjectDef::named("puppet"), animation);
    let (mut sim, id) = started(scene, "puppet");
    sim.edit(|world| world.animator(id)?.change(Change::morph(2, 1.0).over(2.0 / 60.0).after(29.0 / 60.0)))
        .unwrap();
    run(&mut sim, 30);
    let snapshot = sim.snapshot();
    assert_eq!(snapshot.morphs_of(snapshot.instance(id).unwrap()), [0.5, 0.125, 0.5]);
    sim.edit(|world| world.animator(id)?.change(Change::morph(0, 0.875))).unwrap();
    assert_eq!(sim.world().morph_weights(id).unwrap()[0], 0.875);
    sim.edit(|world| world.animator(id).map(|mut animator| animator.release_morph(0))).unwrap();
    assert_eq!(sim.world().morph_weights(id).unwrap()[0], 0.5);
}

#[test]
fn a_marker_cues_its_sound_with_the_objects_place_and_velocity() {
    let mut scene = SceneDef::default();
    let sound = scene.add_sound(SoundDef::new("step", AssetRef::default()));
    let runner = ObjectDef::named("puppet").motion(KinematicDef::default().velocity(vec3(60.0, 0.0, 0.0)));
    add_puppet(&mut scene, runner, marked(&[]).markers(vec![MarkerDef::new("A", 0.0, "step").sound(sound)]));
    let (mut sim, _) = started(scene, "puppet");
    run(&mut sim, 1);
    let cues: Vec<_> =
        sim.snapshot().sounds.iter().map(|cue| (cue.sound, cue.position.x, cue.velocity.x)).collect();
    assert_eq!(cues, [(sound, 1.0, 60.0)]);
    run(&mut sim, 1);
    assert_eq!(sim.snapshot().sounds, []);
}

#[test]
fn a_bad_animation_table_is_refused_with_its_key_and_cause() {
    let refused = |animation: AnimationDef, parts: &[&str]| {
        let mut scene = SceneDef::default();
        scene.add_model(ModelDef::default().vertices(36));
        add_puppet(&mut scene, ObjectDef::named("puppet"), animation);
        let error = Content::bake(scene).unwrap_err().to_string();
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    };
    let plain = AnimationDef::default;
    refused(plain().walk("wolk"), &["animation.walk", "did you mean \"walk\"", "\"A\", \"B\", \"nod\""]);
    refused(plain().play(9), &["animation.play", "no clip 9"]);
    refused(plain().layers(vec![LayerDef::default().mask("leg")]), &["layers.0.mask", "\"root\", \"arm\""]);
    refused(plain().morph_to(ModelId(0)), &["animation.morph_to", "24", "36"]);
    refused(plain().morphs(vec![0.0; 3]), &["3 weights", "2 morph targets"]);
    refused(marked(&[0.6]), &["markers.0.time", "0 to 0.5 s"]);
    refused(plain().speed(f32::NAN), &["animation.speed"]);
    refused(plain().fade(-1.0), &["animation.fade"]);
    refused(plain().repeat(Repeat::PingPong), &["animation.repeat"]);
}

proptest! {
    #![proptest_config(cases(64))]

    /// The count of a marker is the count of the times that the distance played has crossed it.
    #[test]
    fn no_marker_is_lost_or_doubled_as_the_speed_changes(
        legs in prop::collection::vec((-400_i32..400, 1..20_u64), 1..12),
        quarter in 0..120_i32,
    ) {
        let (mut sim, id) = animated(marked(&[quarter as f32 / 240.0]));
        let mut played = 0;
        for (quarters, ticks) in legs {
            sim.edit(|world| world.animator(id)?.change(Change::speed("A", quarters as f32 / 4.0))).unwrap();
            let to = played + quarters * ticks as i32;
            let crossings = (played.min(to)..played.max(to)).filter(|at| at.rem_euclid(120) == quarter).count();
            prop_assert_eq!(ticks_of(&run(&mut sim, ticks), EventKind::Marker).len(), crossings);
            played = to;
        }
    }
}

#[test]
fn a_cancelled_change_never_starts() {
    for (cancel, time) in [(false, 0.25), (true, 0.5)] {
        let (mut sim, id) = animated(AnimationDef::default().play("nod"));
        sim.edit(|world| world.animator(id)?.change(tickwork_sim::Change::speed("nod", 0.0).after(0.25)))
            .unwrap();
        if cancel {
            sim.edit(|world| world.animator(id).map(|mut animator| animator.cancel_changes())).unwrap();
        }
        run(&mut sim, 30);
        let sample = sim.world().clip(id, "nod").unwrap().unwrap();
        assert!((sample.time - time).abs() < 0.02, "{sample:?}");
    }
}
