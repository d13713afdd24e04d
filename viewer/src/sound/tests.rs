//! The mix, rendered by kira into memory.

use std::convert::Infallible;
use std::sync::Arc;

use kira::backend::{Backend, Renderer};
use tickwork_content::Assets;
use tickwork_sim::math::{self, Vec3};
use tickwork_sim::scene::{AssetRef, ObjectDef, SceneDef, SoundDef, SoundId};
use tickwork_sim::{Content, InputFrame, Plain, Sim, Transform};

use super::speaker::Speaker;
use super::*;

const RATE: u32 = 8000;
const PITCH: f32 = 400.0;

struct Offline(Option<Renderer>);

impl Backend for Offline {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

/// A WAV file of a second of one tone, at a quarter of full scale.
fn tone() -> Vec<u8> {
    tones([PITCH; 2])
}

/// The same, with a pitch for each half.
fn tones(pitches: [f32; 2]) -> Vec<u8> {
    let cycles = |at: u32| at as f32 / RATE as f32 * pitches[usize::from(at >= RATE / 2)];
    let sample = |at: u32| ((cycles(at) * std::f32::consts::TAU).sin() * 8192.0) as i16;
    // PCM of one channel; two bytes of sixteen bits a frame.
    let format = [16, 1 | 1 << 16, RATE, RATE * 2, 2 | 16 << 16].map(u32::to_le_bytes).concat();
    let (whole, data) = ((36 + RATE * 2).to_le_bytes(), (RATE * 2).to_le_bytes());
    let samples: Vec<u8> = (0..RATE).flat_map(|at| sample(at).to_le_bytes()).collect();
    [&b"RIFF"[..], &whole, b"WAVEfmt ", &format, b"data", &data, &samples].concat()
}

fn content() -> Arc<Content> {
    let mut scene = SceneDef::default();
    scene.add_sound(SoundDef::new("tone", AssetRef::new("tone.wav", 0)));
    scene.add(ObjectDef::named("radio").at(Vec3::X * 3.0));
    Content::bake(scene).unwrap()
}

fn speaker(file: Vec<u8>) -> (Speaker<Offline>, Vec<String>) {
    let mut speaker = Speaker::open().unwrap();
    let warnings = speaker.load(&content(), Assets::default().set_sound(SoundId(0), file));
    (speaker, warnings)
}

fn cue(position: Vec3) -> SoundCue {
    let mut sim = Sim::new(content(), &Plain).unwrap();
    sim.edit(|world| world.play_sound_at("tone", position)).unwrap();
    sim.snapshot().sounds[0]
}

/// The next quarter of a second: left and right.
fn mix(speaker: &mut Speaker<Offline>) -> [Vec<f32>; 2] {
    let (renderer, mut samples) =
        (speaker.manager.backend_mut().0.as_mut().unwrap(), vec![0.0; RATE as usize / 2]);
    renderer.on_start_processing();
    renderer.process(&mut samples, 2);
    [0, 1].map(|side| samples.iter().copied().skip(side).step_by(2).collect())
}

/// Of the second half, by when any change has settled.
fn peak(samples: Vec<f32>) -> f32 {
    samples[samples.len() / 2..].iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

fn heard(cues: &[SoundCue], listeners: &[View]) -> [Vec<f32>; 2] {
    let mut speaker = speaker(tone()).0;
    speaker.play(cues, listeners);
    mix(&mut speaker)
}

#[track_caller]
fn assert_pitch([left, _]: [Vec<f32>; 2], hertz: f32) {
    let found = left.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count() as f32 * 4.0;
    assert!((found / hertz - 1.0).abs() <= 0.03, "{found} Hz, not {hertz}");
}

fn here() -> [View; 1] {
    [View::new(Transform::IDENTITY)]
}

#[test]
fn a_sound_comes_from_its_side_and_follows_a_turn_of_the_head() {
    let mut speaker = speaker(tone()).0;
    speaker.play(&[cue(Vec3::X * 3.0)], &here());
    let [left, right] = mix(&mut speaker).map(peak);
    assert!(right > left * 3.0 && left > 0.0, "{left}, {right}");
    speaker.play(&[], &[View::new(Transform::IDENTITY.rotation(math::facing(Vec3::Z)))]);
    let turned = mix(&mut speaker).map(peak);
    assert!((turned[0] - right).abs() < 0.01 && (turned[1] - left).abs() < 0.01, "{turned:?}");
}

#[test]
fn twice_as_far_is_half_as_loud_and_sounds_add_up() {
    for (distances, expected) in
        [(&[2.0][..], 0.25), (&[8.0], 0.125), (&[16.0], 0.0625), (&[2.0, 8.0], 0.375), (&[], 0.0)]
    {
        let cues: Vec<_> = distances.iter().map(|&distance| cue(Vec3::NEG_Z * distance)).collect();
        let peaks = heard(&cues, &here()).map(peak);
        assert!(peaks.iter().all(|peak| (peak - expected).abs() < 0.005), "{distances:?}: {peaks:?}");
    }
}

#[test]
fn in_split_screen_the_nearer_player_hears_it() {
    let listeners = [here()[0], View::new(Transform::at(Vec3::X * 100.0))];
    assert!((heard(&[cue(Vec3::X * 100.0)], &listeners).map(peak)[0] - 0.25).abs() < 0.005);
}

#[test]
fn a_sound_that_approaches_is_higher() {
    let mut approaching = cue(Vec3::NEG_Z * 3.0);
    approaching.velocity = Vec3::Z * SPEED_OF_SOUND * 0.2;
    assert_pitch(heard(&[approaching], &here()), PITCH / 0.8);
}

#[test]
fn no_volume_is_silence_and_a_broken_file_is_a_warning() {
    let (mut muted, (mut broken, warnings)) = (speaker(tone()).0, speaker(b"RIFFnothing".to_vec()));
    assert!(warnings.len() == 1 && warnings[0].contains("tone.wav"));
    muted.volume = 0.0;
    for speaker in [&mut muted, &mut broken] {
        speaker.play(&[cue(Vec3::ZERO); 200], &here());
        assert_eq!(mix(speaker).map(peak), [0.0; 2]);
    }
}

/// A sim whose object "radio" can play a file, and a speaker that is given each of its snapshots.
struct Studio {
    sim: Sim,
    radio: tickwork_sim::ObjectId,
    speaker: Speaker<Offline>,
}

impl Studio {
    fn new(file: Vec<u8>) -> Self {
        let sim = Sim::new(content(), &Plain).unwrap();
        Self { radio: sim.world().find("radio").unwrap(), sim, speaker: speaker(file).0 }
    }

    fn set(&mut self, playback: Playback) {
        self.sim.edit(|world| world.set_sound("tone", self.radio, playback)).unwrap();
    }

    fn step(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.sim.step(&InputFrame::default()).unwrap());
    }

    /// A frame that lasts a quarter of a second.
    fn frame(&mut self) -> [Vec<f32>; 2] {
        self.speaker.mirror(&self.sim.snapshot().voices, &here(), 1.0);
        self.step(15);
        mix(&mut self.speaker)
    }
}

#[test]
fn a_voice_loops_follows_its_object_changes_and_stops() {
    let mut studio = Studio::new(tone());
    let radio = studio.radio;
    studio.set(Playback::LOOP);
    let peaks: Vec<_> = (0..6).map(|_| studio.frame().map(peak)).collect();
    assert!(peaks.iter().all(|[left, right]| *right > 0.25 && *right > left * 3.0), "{peaks:?}");
    studio.sim.edit(|world| world.teleport(radio, Vec3::NEG_Z * 8.0)).unwrap();
    assert!(studio.frame().map(peak).iter().all(|peak| (peak - 0.125).abs() < 0.005));
    studio.set(Playback::LOOP.volume(0.5).range(8.0).pitch(1.5));
    let changed = studio.frame();
    assert!(changed.clone().map(peak).iter().all(|peak| (peak - 0.125).abs() < 0.005));
    assert_pitch(changed, PITCH * 1.5);
    studio.sim.edit(|world| world.stop_sound("tone", radio)).unwrap();
    assert_eq!(studio.frame().map(peak), [0.0; 2]);
}

#[test]
fn music_has_no_position_is_silent_in_a_pause_and_slows_with_time() {
    let mut studio = Studio::new(tone());
    studio.sim.edit(|world| world.set_sound("tone", None, Playback::LOOP)).unwrap();
    let (voices, far) = (studio.sim.snapshot().voices, [View::new(Transform::at(Vec3::X * 500.0))]);
    let mut heard = |speed| {
        studio.speaker.mirror(&voices, &far, speed);
        mix(&mut studio.speaker)
    };
    assert!(heard(1.0).map(peak).iter().all(|peak| (peak - 0.25).abs() < 0.005));
    assert_eq!(heard(0.0).map(peak), [0.0; 2]);
    assert_pitch(heard(0.5), PITCH * 0.5);
}

#[test]
fn after_a_seek_or_a_rollback_a_voice_is_where_that_state_has_it() {
    let mut studio = Studio::new(tones([PITCH, PITCH * 2.0]));
    let silent = studio.sim.save();
    studio.set(Playback::LOOP);
    let begun = studio.sim.save();
    assert_pitch(studio.frame(), PITCH);
    // To 3.5 s: the second half of the fourth time round.
    studio.step(195);
    assert_pitch(studio.frame(), PITCH * 2.0);
    studio.sim.restore(&begun).unwrap();
    assert_pitch(studio.frame(), PITCH);
    studio.sim.restore(&silent).unwrap();
    assert_eq!(studio.frame().map(peak), [0.0; 2]);
}

#[test]
fn a_voice_that_does_not_loop_ends_and_is_not_heard_again() {
    let mut studio = Studio::new(tone());
    studio.set(Playback::ONCE);
    let sounding: Vec<_> = (0..8).map(|_| studio.frame().map(peak)[1] > 0.0).collect();
    assert_eq!(sounding, [true, true, true, true, false, false, false, false]);
}

#[test]
fn a_cue_follows_its_object_and_stops_when_it_is_undone() {
    let Studio { mut sim, radio, mut speaker } = Studio::new(tone());
    sim.edit(|world| world.play_sound("tone", radio)).unwrap();
    let cues = sim.snapshot().sounds;
    speaker.play(&cues, &here());
    let [left, right] = mix(&mut speaker).map(peak);
    sim.edit(|world| world.teleport(radio, Vec3::NEG_X * 3.0)).unwrap();
    speaker.follow(sim.world());
    speaker.play(&[], &here());
    let moved = mix(&mut speaker).map(peak);
    assert!(right > left * 3.0 && (moved[0] - right).abs() < 0.01 && (moved[1] - left).abs() < 0.01);
    speaker.cancel(&cues);
    assert_eq!(mix(&mut speaker).map(peak), [0.0; 2]);
}
