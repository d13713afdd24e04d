//! The mix, rendered by kira into memory.

use std::convert::Infallible;
use std::sync::Arc;

use kira::backend::{Backend, Renderer};
use tickwork_content::Assets;
use tickwork_sim::math::{self, Vec3};
use tickwork_sim::scene::{AssetRef, SceneDef, SoundDef, SoundId};
use tickwork_sim::{Content, Plain, Sim, Transform};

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
    let sample = |at: u32| ((at as f32 / RATE as f32 * PITCH * std::f32::consts::TAU).sin() * 8192.0) as i16;
    // PCM of one channel; two bytes of sixteen bits a frame.
    let format = [16, 1 | 1 << 16, RATE, RATE * 2, 2 | 16 << 16].map(u32::to_le_bytes).concat();
    let (whole, data) = ((36 + RATE * 2).to_le_bytes(), (RATE * 2).to_le_bytes());
    let samples: Vec<u8> = (0..RATE).flat_map(|at| sample(at).to_le_bytes()).collect();
    [&b"RIFF"[..], &whole, b"WAVEfmt ", &format, b"data", &data, &samples].concat()
}

fn content() -> Arc<Content> {
    let mut scene = SceneDef::default();
    scene.add_sound(SoundDef::new("tone", AssetRef::new("tone.wav", 0)));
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
    let [left, _] = heard(&[approaching], &here());
    let cycles = left.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    assert!((cycles as f32 * 4.0 - PITCH / 0.8).abs() <= 8.0, "{cycles}");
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
