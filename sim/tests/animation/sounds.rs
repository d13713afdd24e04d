//! Sounds that last.

use proptest::prelude::*;
use tickwork_sim::math::Vec3;
use tickwork_sim::scene::*;
use tickwork_sim::{Buttons, InputFrame, Object, Plain, PlayerId, PlayerInput, Rules, Shape, Sim};

use crate::stage::*;
use crate::support::{bake, id};

/// A cart that rolls along +X at 6 m/s, a static fountain, and a prefab "bee".
fn silent() -> SceneDef {
    let mut scene = floored();
    scene.add(ObjectDef::named("cart").motion(KinematicDef::default().velocity(Vec3::X * 6.0)));
    scene.add(ObjectDef::named("fountain").at(Vec3::Z * 2.0));
    scene.add_prefab("bee", ObjectDef::default().shape(Shape::Sphere { radius: 0.01 }));
    scene
}

/// The same, with a sound on each of them, and music.
fn sounding() -> SceneDef {
    let mut scene = silent();
    let [rumble, splash, buzz, theme] = ["rumble", "splash", "buzz", "theme"]
        .map(|name| VoiceDef::new(scene.add_sound(SoundDef::new(name, AssetRef::default()))));
    scene.objects[1].sound = Some(Box::new(rumble.playback(Playback::LOOP.pitch(2.0))));
    scene.objects[2].sound = Some(Box::new(splash));
    scene.prefabs.get_mut("bee").unwrap().sound = Some(Box::new(buzz));
    scene.music = Some(theme);
    scene
}

fn voice(sim: &Sim, name: &str) -> Option<Voice> {
    sim.snapshot().voices.into_iter().find(|it| Some(it.sound) == sim.content().sound(name))
}

/// How many ticks' worth of a sound's file have been played.
fn played(sim: &Sim, name: &str) -> Option<u32> {
    voice(sim, name).map(|it| (it.time * 60.0).round() as u32)
}

#[test]
fn a_scenes_sounds_play_from_the_start_and_follow_their_objects() {
    let (mut sim, cart) = started(sounding(), "cart");
    assert_eq!(
        ["theme", "splash", "rumble", "buzz"].map(|it| played(&sim, it)),
        [Some(0), Some(0), Some(0), None]
    );
    run(&mut sim, 30);
    assert_eq!(["theme", "splash", "rumble"].map(|it| played(&sim, it)), [Some(30), Some(30), Some(60)]);
    let rumble = voice(&sim, "rumble").unwrap();
    assert_eq!((rumble.object, rumble.position), (Some(cart), position(&sim, cart)));
    assert_near(rumble.velocity, Vec3::X * 6.0, 1e-3);
    assert_eq!(voice(&sim, "splash").unwrap().position, Vec3::Z * 2.0);
    assert_eq!(voice(&sim, "theme").unwrap().object, None);
}

#[test]
fn a_voice_starts_with_its_object_rests_while_that_is_disabled_and_ends_with_it() {
    let (mut sim, fountain) = started(sounding(), "fountain");
    run(&mut sim, 10);
    let bee = sim.edit(|world| world.spawn("bee", Vec3::Y)).unwrap();
    sim.edit(|world| world.get_mut::<Object>(fountain).map(|it| it.enabled = false)).unwrap();
    run(&mut sim, 6);
    assert_eq!([played(&sim, "buzz"), played(&sim, "splash")], [Some(5), None]);
    sim.edit(|world| world.get_mut::<Object>(fountain).map(|it| it.enabled = true)).unwrap();
    sim.edit(|world| world.despawn(bee)).unwrap();
    run(&mut sim, 2);
    assert_eq!([played(&sim, "buzz"), played(&sim, "splash")], [None, Some(12)]);
}

#[test]
fn a_game_changes_restarts_and_stops_a_sound() {
    let (mut sim, cart) = started(sounding(), "cart");
    run(&mut sim, 10);
    let quiet = Playback::LOOP.volume(0.2).pitch(0.5);
    sim.edit(|world| world.set_sound("rumble", cart, quiet).and(world.stop_sound("theme", None))).unwrap();
    run(&mut sim, 10);
    assert_eq!((played(&sim, "rumble"), voice(&sim, "rumble").unwrap().playback), (Some(25), quiet));
    assert_eq!(played(&sim, "theme"), None);
    sim.edit(|world| world.start_sound("rumble", cart, Playback::ONCE)).unwrap();
    sim.edit(|world| world.set_sound("theme", None, Playback::LOOP)).unwrap();
    sim.edit(|world| world.set_sound("no such sound", cart, Playback::LOOP)).unwrap();
    run(&mut sim, 3);
    assert_eq!([played(&sim, "rumble"), played(&sim, "theme")], [Some(3); 2]);
    assert_eq!(sim.snapshot().voices.len(), 3);
}

#[test]
fn a_state_keeps_its_voices_in_a_scene_whose_sounds_were_edited() {
    let (mut sim, cart) = started(sounding(), "cart");
    sim.edit(|world| world.set_sound("buzz", cart, Playback::LOOP)).unwrap();
    run(&mut sim, 10);
    let mut edited = silent();
    edited.add_sound(SoundDef::new("buzz", AssetRef::default()));
    edited.music = Some(VoiceDef::new(edited.add_sound(SoundDef::new("march", AssetRef::default()))));
    let (mut other, _) = started(edited, "cart");
    other.load(&sim.dump().unwrap()).unwrap();
    run(&mut other, 1);
    assert_eq!([played(&other, "buzz"), played(&other, "march")], [Some(11), Some(0)]);
    assert_eq!(other.snapshot().voices.len(), 2);
}

#[test]
fn bad_numbers_are_refused_with_their_key() {
    let mut scene = sounding();
    scene.objects[1].sound.as_mut().unwrap().playback.pitch = 0.0;
    assert!(refusal(scene).contains("`sound.pitch`"));
    let mut scene = sounding();
    scene.music = Some(VoiceDef::new(SoundId(9)));
    assert!(refusal(scene).contains("`music.play`"));
    let (mut sim, cart) = started(silent(), "cart");
    let error =
        sim.edit(|world| world.set_sound("rumble", cart, Playback::LOOP.volume(f32::NAN))).unwrap_err();
    assert!(error.to_string().contains("sound.volume"), "{error}");
}

/// Does something else to the sounds for each button.
fn disc_jockey(rules: &mut Rules) {
    rules.before_physics(|world| {
        let (input, cart) = (world.input(PlayerId(0)), world.find("cart")?);
        let playback = Playback::LOOP.pitch(1.5 + input.direction().x);
        match [Buttons::JUMP, Buttons::RUN, Buttons::FIRE, Buttons::USE]
            .iter()
            .position(|&it| input.buttons.contains(it))
        {
            Some(0) => world.start_sound("theme", None, playback),
            Some(1) => world.stop_sound("rumble", cart),
            Some(2) => world.spawn("bee", Vec3::Y).map(drop),
            Some(_) => world.objects_of_kind("bee").take(1).try_for_each(|bee| world.despawn(bee)),
            None => world.set_sound("rumble", cart, playback),
        }
    });
}

fn frame(choice: usize) -> InputFrame {
    let buttons = [Buttons::JUMP, Buttons::RUN, Buttons::FIRE, Buttons::USE].get(choice).copied();
    InputFrame::solo(
        PlayerInput::idle().moving(choice as f32 / 8.0, 0.0).holding(buttons.unwrap_or_default()),
    )
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn voices_change_no_checksum_and_are_the_same_after_any_rollback_or_reload(
        steps in prop::collection::vec((0..8_usize, prop::collection::vec(0..8_usize, 0..4)), 1..40),
    ) {
        prop_assert_eq!(bake(sounding()).hash(), bake(silent()).hash());
        let [mut straight, mut rolled, mut reloaded, mut mute] =
            [sounding(), sounding(), sounding(), silent()].map(|scene| Sim::new(bake(scene), &disc_jockey).unwrap());
        prop_assert_eq!(id(&straight, "fountain"), id(&Sim::new(bake(silent()), &Plain).unwrap(), "fountain"));
        for (choice, guesses) in steps {
            let saved = rolled.save();
            guesses.into_iter().for_each(|guess| rolled.step(&frame(guess)).unwrap());
            rolled.restore(&saved).unwrap();
            reloaded.load_shuffled(&reloaded.dump().unwrap(), choice as u64).unwrap();
            for sim in [&mut straight, &mut rolled, &mut reloaded, &mut mute] {
                sim.step(&frame(choice)).unwrap();
            }
            prop_assert_eq!(rolled.snapshot().voices, straight.snapshot().voices);
            prop_assert_eq!(reloaded.snapshot().voices, straight.snapshot().voices);
            prop_assert_eq!(mute.checksum(), straight.checksum());
        }
    }
}

#[test]
fn in_an_edited_scene_voices_go_on_as_it_has_them() {
    let (mut sim, _) = started(sounding(), "cart");
    sim.edit(|world| world.spawn("bee", Vec3::Y)).unwrap();
    run(&mut sim, 30);
    let mut scene = sounding();
    scene.objects[1].sound.as_mut().unwrap().playback = Playback::LOOP;
    scene.objects[2].sound = None;
    scene.objects.reverse();
    let before = ["theme", "rumble", "buzz"].map(|it| played(&sim, it).map(|ticks| ticks + 10));
    sim.migrate(bake(scene)).unwrap();
    run(&mut sim, 10);
    assert_eq!(["theme", "rumble", "buzz"].map(|it| played(&sim, it)), before);
    assert_eq!(
        (voice(&sim, "rumble").unwrap().object, played(&sim, "splash")),
        (Some(id(&sim, "cart")), None)
    );
}
