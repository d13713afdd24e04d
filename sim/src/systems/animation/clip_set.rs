//! An [`AnimationDef`] resolved against its model: the part of an animator that never changes.

use std::sync::Arc;

use super::gait::GaitClips;
use crate::rig::Rig;
use crate::scene::check::{Checked, Invalid};
use crate::scene::clock::{self, Clock, TICK};
use crate::scene::{AnimationDef, ClipRef, MarkerDef, ModelDef, Repeat, SoundId};

/// Layers over the base one.
const MAX_LAYERS: usize = 15;

/// A marker, placed in its clip.
#[derive(Debug)]
pub(super) struct Marker {
    pub(super) clip: u32,
    /// It fires when this beat is played, so one on the last frame has the beat before the end.
    pub(super) beat: i64,
    pub(super) name: Arc<str>,
    pub(super) sound: Option<SoundId>,
}

/// What a layer is given at the start.
#[derive(Debug)]
pub(super) struct LayerPlan {
    pub(super) mask: Option<u32>,
    pub(super) play: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct ClipSet {
    pub(super) rig: Arc<Rig>,
    pub(super) clock: Clock,
    /// The base layer first.
    pub(super) layers: Vec<LayerPlan>,
    pub(super) gaits: GaitClips,
    /// In order of clip, then beat.
    markers: Vec<Marker>,
    /// With no clip playing; the last is for `morph_to`, if there is one.
    pub(super) morphs: Vec<f32>,
    pub(super) repeat: Repeat,
    pub(super) speed: f32,
    pub(super) fade: f32,
}

fn at<T>(key: impl Into<String>, result: Result<T, String>) -> Checked<T> {
    result.map_err(|message| Invalid::new(key, message))
}

/// Says why a clip can't repeat in this way, if it can't.
pub(super) fn check_repeat(repeat: Repeat) -> Result<(), String> {
    match repeat {
        Repeat::Loop | Repeat::Once => Ok(()),
        Repeat::PingPong => {
            Err("a clip is played as a \"loop\" or \"once\"; ping-pong is for paths".to_owned())
        }
    }
}

impl ClipSet {
    /// `morph_to` is the model that `def` names by that key.
    pub(crate) fn new(
        def: &AnimationDef,
        model: &ModelDef,
        morph_to: Option<&ModelDef>,
        tick_rate: u32,
    ) -> Checked<Self> {
        let rig = &model.rig;
        let clip =
            |key: &str, clip: &Option<ClipRef>| at(key, clip.as_ref().map(|clip| rig.clip(clip)).transpose());
        at("speed", clock::check_speed(def.speed))?;
        at("fade", clock::check_seconds(def.fade))?;
        at("repeat", check_repeat(def.repeat))?;
        if def.layers.len() > MAX_LAYERS {
            return at(
                "layers",
                Err(format!("{} layers are past the limit of {MAX_LAYERS}", def.layers.len())),
            );
        }
        let mut layers = vec![LayerPlan { mask: None, play: clip("play", &def.play)? }];
        for (index, layer) in def.layers.iter().enumerate() {
            let mask = layer.mask.as_deref().map(|name| rig.bone(name)).transpose();
            let mask = at(format!("layers.{index}.mask"), mask)?;
            layers.push(LayerPlan { mask, play: clip(&format!("layers.{index}.play"), &layer.play)? });
        }
        let mut set = Self {
            rig: Arc::clone(rig),
            clock: Clock::new(tick_rate),
            layers,
            gaits: GaitClips {
                idle: clip("idle", &def.idle)?,
                walk: clip("walk", &def.walk)?,
                run: clip("run", &def.run)?,
                jump: clip("jump", &def.jump)?,
                run_over_walk: 1.0,
            },
            markers: Vec::new(),
            morphs: starting_morphs(def, model, morph_to)?,
            repeat: def.repeat,
            speed: def.speed,
            fade: def.fade,
        };
        let markers = def.markers.iter().enumerate().map(|(index, marker)| set.place(index, marker));
        set.markers = markers.collect::<Result<_, _>>()?;
        set.markers.sort_by_key(|marker| (marker.clip, marker.beat));
        Ok(set)
    }

    fn place(&self, index: usize, marker: &MarkerDef) -> Checked<Marker> {
        /// Seconds that a marker may be past the end, so that a length copied to three decimals will do.
        const OVERHANG: f32 = 0.005;
        let clip = at(format!("markers.{index}.clip"), self.rig.clip(&marker.clip))?;
        let (time, seconds) = (marker.time, self.seconds(clip));
        if !(0.0..=seconds + OVERHANG).contains(&time) {
            let message = format!("{time} s is not in the clip, which runs from 0 to {seconds} s");
            return Err(Invalid::new(format!("markers.{index}.time"), message));
        }
        let beat = self.clock.beats(time).min(self.length(clip) - 1);
        Ok(Marker { clip, beat, name: marker.name.as_str().into(), sound: marker.sound })
    }

    pub(super) fn seconds(&self, clip: u32) -> f32 {
        self.rig.clips.get(clip as usize).map_or(0.0, |clip| clip.seconds)
    }

    /// In beats. A clip lasts at least a tick, or a still pose would loop without end.
    pub(super) fn length(&self, clip: u32) -> i64 {
        self.clock.beats(self.seconds(clip)).max(TICK)
    }

    /// In order of beat.
    pub(super) fn markers_of(&self, clip: u32) -> &[Marker] {
        let rest = &self.markers[self.markers.partition_point(|marker| marker.clip < clip)..];
        &rest[..rest.partition_point(|marker| marker.clip == clip)]
    }
}

fn starting_morphs(def: &AnimationDef, model: &ModelDef, morph_to: Option<&ModelDef>) -> Checked<Vec<f32>> {
    let mut morphs = model.rig.morph_weights.clone();
    if let Some(other) = morph_to {
        if other.vertices != model.vertices {
            let (from, to) = (model.vertices, other.vertices);
            let message =
                format!("a model of {from} vertices can't morph into one of {to}: the counts must be equal");
            return at("morph_to", Err(message));
        }
        morphs.push(0.0);
    }
    if def.morphs.len() > morphs.len() {
        let (given, known) = (def.morphs.len(), morphs.len());
        return at(
            "morphs",
            Err(format!("{given} weights are given, but the model has {known} morph targets")),
        );
    }
    for (index, (morph, &weight)) in morphs.iter_mut().zip(&def.morphs).enumerate() {
        at(format!("morphs.{index}"), check_morph(weight))?;
        *morph = weight;
    }
    Ok(morphs)
}

/// Says why `weight` is no morph weight, if it isn't. Past 0 and 1 it exaggerates, as in glTF.
pub(super) fn check_morph(weight: f32) -> Result<(), String> {
    const MOST: f32 = 1000.0;
    if weight.abs() <= MOST {
        Ok(())
    } else {
        Err(format!("a morph weight must be between -{MOST} and {MOST}, not {weight}"))
    }
}
