//! Plays cues through kira.

use std::collections::HashMap;
use std::io::Cursor;

use kira::backend::Backend;
use kira::sound::PlaybackState;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::{AudioManager, AudioManagerSettings, Decibels, Panning, Tween};
use tickwork_content::Assets;
use tickwork_sim::Content;
use tickwork_sim::scene::SoundId;
use tickwork_sim::snapshot::{SoundCue, View};

use super::hear;

/// Sounds at once. One more ends the oldest.
const VOICES: usize = 48;

pub(crate) struct Speaker<B: Backend = kira::DefaultBackend> {
    pub(super) manager: AudioManager<B>,
    sounds: HashMap<SoundId, StaticSoundData>,
    voices: Vec<(SoundCue, StaticSoundHandle)>,
    /// From 0 to 1.
    pub volume: f32,
}

impl<B: Backend<Settings: Default, Error: std::fmt::Display>> Speaker<B> {
    pub fn open() -> Result<Self, String> {
        let manager = AudioManager::new(AudioManagerSettings::default())
            .map_err(|cause| format!("no sound: {cause}"))?;
        Ok(Self { manager, sounds: HashMap::new(), voices: Vec::new(), volume: 1.0 })
    }

    /// Decodes a level's sounds in place of the last one's. Returns a warning for each that cannot be played.
    pub fn load(&mut self, content: &Content, assets: &Assets) -> Vec<String> {
        self.sounds.clear();
        let mut warnings = Vec::new();
        for (id, sound) in (0..).map(SoundId).zip(&content.scene().sounds) {
            match assets.sound(id).map(|bytes| StaticSoundData::from_cursor(Cursor::new(bytes.clone()))) {
                Some(Ok(data)) => drop(self.sounds.insert(id, data)),
                Some(Err(cause)) => warnings.push(format!("{} cannot be played: {cause}", sound.asset.path)),
                None => {}
            }
        }
        warnings
    }

    /// Starts `cues`, and moves the sounds that are playing to where the listeners now hear them.
    pub fn play(&mut self, cues: &[SoundCue], listeners: &[View]) {
        let loudness = |gain: f32| Decibels((20.0 * (gain * self.volume).log10()).max(Decibels::SILENCE.0));
        self.voices.retain(|(_, voice)| voice.state() != PlaybackState::Stopped);
        for (cue, voice) in &mut self.voices {
            let heard = hear(listeners, cue);
            voice.set_volume(loudness(heard.gain), Tween::default());
            voice.set_panning(Panning(heard.pan), Tween::default());
        }
        for cue in cues.iter().take(VOICES) {
            let Some(data) = self.sounds.get(&cue.sound) else { continue };
            if self.voices.len() == VOICES {
                self.voices.remove(0).1.stop(Tween::default());
            }
            let heard = hear(listeners, cue);
            let placed = data
                .volume(loudness(heard.gain))
                .panning(Panning(heard.pan))
                .playback_rate(f64::from(heard.rate));
            // The only failure is a mixer that is full, where one sound fewer is not missed.
            self.voices.extend(self.manager.play(placed).ok().map(|voice| (*cue, voice)));
        }
    }
}
