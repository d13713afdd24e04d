//! Plays sounds through kira.
//!
//! A cue is started once and rings out. Voices are mirrored: each frame says which are playing and how far they have
//! got, so a seek, a rollback or a reload needs no case of its own.

use std::collections::HashMap;
use std::io::Cursor;

use kira::backend::Backend;
use kira::sound::PlaybackState;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::{AudioManager, AudioManagerSettings, Decibels, Panning, Tween};
use tickwork_content::Assets;
use tickwork_sim::scene::SoundId;
use tickwork_sim::snapshot::{SoundCue, View, Voice};
use tickwork_sim::{Content, ObjectId, World};

use super::{Heard, hear_cue, hear_voice};

/// Cues at once. One more ends the oldest.
const CUES: usize = 48;
/// Voices at once. Of more, music and then the loudest are played.
const VOICES: usize = 32;
/// Seconds by which a voice may be ahead of what was played of it. Fewer: a slow frame skips it on, with a click.
const SLACK: f64 = 0.3;
/// A voice that is first seen within this many seconds of its beginning is played from there. Fewer: it loses its attack.
const ATTACK: f64 = 0.1;

pub(crate) struct Speaker<B: Backend = kira::DefaultBackend> {
    pub(super) manager: AudioManager<B>,
    sounds: HashMap<SoundId, StaticSoundData>,
    /// The oldest first.
    cues: Vec<(SoundCue, StaticSoundHandle)>,
    /// Each as it was last shown.
    voices: HashMap<(Option<ObjectId>, SoundId), (Voice, StaticSoundHandle)>,
    /// From 0 to 1.
    pub volume: f32,
}

impl<B: Backend<Settings: Default, Error: std::fmt::Display>> Speaker<B> {
    pub fn open() -> Result<Self, String> {
        let manager = AudioManager::new(AudioManagerSettings::default())
            .map_err(|cause| format!("no sound: {cause}"))?;
        Ok(Self { manager, sounds: HashMap::new(), cues: Vec::new(), voices: HashMap::new(), volume: 1.0 })
    }

    /// Decodes a level's sounds in place of the last one's. Returns a warning for each that cannot be played.
    pub fn load(&mut self, content: &Content, assets: &Assets) -> Vec<String> {
        self.sounds.clear();
        self.mirror(&[], &[], 0.0);
        self.cues.iter_mut().for_each(|(cue, _)| cue.object = None);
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

    /// Starts `cues`, and moves those that are playing to where the listeners now hear them.
    pub fn play(&mut self, cues: &[SoundCue], listeners: &[View]) {
        self.cues.retain(|(_, handle)| handle.state() != PlaybackState::Stopped);
        for (cue, handle) in &mut self.cues {
            adjust(handle, hear_cue(listeners, cue), self.volume);
        }
        for cue in cues.iter().take(CUES) {
            let Some(data) = self.sounds.get(&cue.sound) else { continue };
            if self.cues.len() == CUES {
                self.cues.remove(0).1.stop(Tween::default());
            }
            let placed = placed(data, hear_cue(listeners, cue), self.volume);
            // The only failure is a mixer that is full, where one sound fewer is not missed.
            self.cues.extend(self.manager.play(placed).ok().map(|handle| (*cue, handle)));
        }
    }

    /// Moves each cue that is playing to where its object now is. One whose object has gone ends where it was.
    pub fn follow(&mut self, world: &World) {
        for (cue, _) in &mut self.cues {
            if let Some((at, velocity)) =
                cue.object.and_then(|id| world.transform(id).ok().zip(world.velocity(id).ok()))
            {
                (cue.position, cue.velocity) = (at.position, velocity.linear);
            }
        }
    }

    /// Stops the cues that a rollback undid.
    pub fn cancel(&mut self, undone: &[SoundCue]) {
        for gone in undone {
            let is_it = |(cue, _): &(SoundCue, _)| {
                (cue.sound, cue.object) == (gone.sound, gone.object)
                    && (cue.object.is_some() || cue.position.distance(gone.position) < 1.0)
            };
            if let Some(at) = self.cues.iter().rposition(is_it) {
                self.cues.remove(at).1.stop(Tween::default());
            }
        }
    }

    /// Plays a snapshot's voices, and no others. Time passes at `speed`; at 0 they are silent.
    pub fn mirror(&mut self, voices: &[Voice], listeners: &[View], speed: f32) {
        let mut audible: Vec<_> = voices
            .iter()
            .filter_map(|voice| Some((voice, self.sounds.get(&voice.sound)?, hear_voice(listeners, voice))))
            .filter(|(voice, data, heard)| {
                let length = data.duration().as_secs_f64();
                // One that is playing is left to reach its own end.
                let is_over = !voice.playback.looping
                    && voice.time >= length + ATTACK * f64::from(voice.playback.pitch);
                speed > 0.0 && heard.gain > 0.0 && length > 0.0 && !is_over
            })
            .collect();
        audible.sort_by(|a, b| {
            a.0.object.is_some().cmp(&b.0.object.is_some()).then(b.2.gain.total_cmp(&a.2.gain))
        });
        let mut before = std::mem::take(&mut self.voices);
        for (voice, data, heard) in audible.into_iter().take(VOICES) {
            let (key, heard) = ((voice.object, voice.sound), Heard { rate: heard.rate * speed, ..heard });
            let goes_on = before.get(&key).is_some_and(|(last, _)| goes_on(last, voice, speed));
            let handle = match goes_on.then(|| before.remove(&key)).flatten() {
                Some((_, mut handle)) => {
                    adjust(&mut handle, heard, self.volume);
                    Some(handle)
                }
                None => self.manager.play(wound(placed(data, heard, self.volume), voice)).ok(),
            };
            self.voices.extend(handle.map(|handle| (key, (*voice, handle))));
        }
        before.into_values().for_each(|(_, mut handle)| handle.stop(Tween::default()));
    }
}

/// Whether a voice has got from one frame to the next by playing, and not by a jump.
fn goes_on(last: &Voice, now: &Voice, speed: f32) -> bool {
    let most = SLACK * f64::from((speed * now.playback.pitch).max(1.0));
    last.playback.looping == now.playback.looping && (0.0..=most).contains(&(now.time - last.time))
}

/// A sound, wound on to where a voice is.
fn wound(data: StaticSoundData, voice: &Voice) -> StaticSoundData {
    let data = if voice.playback.looping { data.loop_region(..) } else { data };
    if voice.time < ATTACK * f64::from(voice.playback.pitch) {
        return data;
    }
    let time = if voice.playback.looping { voice.time % data.duration().as_secs_f64() } else { voice.time };
    data.start_position(time).fade_in_tween(Tween::default())
}

fn loudness(gain: f32) -> Decibels {
    Decibels((20.0 * gain.log10()).max(Decibels::SILENCE.0))
}

fn placed(data: &StaticSoundData, heard: Heard, volume: f32) -> StaticSoundData {
    data.volume(loudness(heard.gain * volume))
        .panning(Panning(heard.pan))
        .playback_rate(f64::from(heard.rate))
}

fn adjust(handle: &mut StaticSoundHandle, heard: Heard, volume: f32) {
    handle.set_volume(loudness(heard.gain * volume), Tween::default());
    handle.set_panning(Panning(heard.pan), Tween::default());
    handle.set_playback_rate(f64::from(heard.rate), Tween::default());
}
