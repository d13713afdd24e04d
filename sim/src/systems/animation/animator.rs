//! The animator: which clips play, where they have got to, and how much each counts.
//!
//! This is all that a tick does for an animated object; no pose is evaluated until something needs one.
//! Each layer has a lead track, and a cross-fade moves the lead's weight to 1 and the others' to 0 from
//! wherever they are, so a fade can interrupt a fade. A clip is on a layer at most once: going back to
//! one that is still fading out picks it up where it is. Weights are stored as they were set and divided
//! by their sum when they are read, so no sequence of calls can make a layer's shares miss 1.
//!
//! The lists are inline at the sizes that games use, so that saving an animator does not allocate.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::clip_set::{ClipSet, check_repeat};
use super::ramp::{Ease, Ramp, Share};
use super::request::Play;
use super::schedule::Scheduled;
use super::track::{Cue, Role, Track};
use crate::rig::ClipSample;
use crate::scene::Repeat;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::clock;

/// A share under this is dropped when a fade is interrupted. Larger: the pose visibly jumps. At 0, a game
/// that switches every tick would keep every clip that it ever played.
const FAINT: f32 = 1e-6;

/// The parts that one object's clips have in its pose.
pub(crate) type Samples = SmallVec<[ClipSample; 8]>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Layer {
    /// As the game set it.
    pub(super) weight: f32,
    /// Rises to 1 as the first clip fades in, and falls to 0 once the layer is `stopping`.
    presence: f32,
    stopping: bool,
    fade: Ramp,
}

impl Layer {
    const EMPTY: Self = Self { weight: 1.0, presence: 0.0, stopping: true, fade: Ramp::DONE };
}

/// The component of an object that has an `animation`. Read it with [`World::clips`](crate::World::clips), and
/// direct it with [`World::animator`](crate::World::animator).
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Animator {
    pub(super) tracks: SmallVec<[Track; 4]>,
    pub(super) layers: SmallVec<[Layer; 3]>,
    pub(super) changes: SmallVec<[Scheduled; 2]>,
    /// The morph weights that the game has set, by index.
    pub(super) morphs: SmallVec<[(u32, f32); 4]>,
    /// Whether the game has taken the base layer from a character's own choice of clip.
    pub(super) directed: bool,
}

reusing_clone!(Animator { tracks, layers, changes, morphs, directed });

/// Says why `weight` is no weight, if it isn't.
pub(super) fn check_weight(weight: f32) -> Result<(), String> {
    if (0.0..=1.0).contains(&weight) {
        Ok(())
    } else {
        Err(format!("a weight must be from 0 to 1, not {weight}"))
    }
}

impl Animator {
    /// An animator with each layer's first clip at its start.
    pub(crate) fn new(set: &ClipSet) -> Self {
        let mut animator =
            Self { layers: SmallVec::from_elem(Layer::EMPTY, set.layers.len()), ..Self::default() };
        for (layer, plan) in (0..=u8::MAX).zip(&set.layers) {
            let gaits = &set.gaits;
            let standing = gaits.idle.or(gaits.walk).or(gaits.run).filter(|_| layer == 0);
            if let Some(clip) = plan.play.or(standing) {
                let looped = layer > 0 || plan.play.is_none() || set.repeat == Repeat::Loop;
                animator.lead(set, Track::new(set, layer, clip, set.speed, looped), false, Ramp::DONE);
            }
        }
        animator
    }

    /// Refuses a stored animator whose numbers no call could have given it.
    pub(super) fn check(&self) -> Checked {
        for track in &self.tracks {
            check::within("tracks.weight", track.weight, 0.0..=1.0)?;
            clock::check_speed(track.speed).map_err(|message| Invalid::new("tracks.speed", message))?;
        }
        let mut covers = self.layers.iter().flat_map(|layer| [layer.weight, layer.presence]);
        covers.try_for_each(|cover| check::within("layers", cover, 0.0..=1.0))?;
        self.changes.iter().try_for_each(Scheduled::check).map_err(|message| Invalid::new("changes", message))
    }

    /// Cross-fades a layer to a clip.
    pub(super) fn play(&mut self, set: &ClipSet, play: Play) -> Result<(), String> {
        let (track, fade) = self.resolve(set, &play)?;
        self.directed |= play.layer == 0;
        self.lead(set, track, play.restart, fade);
        Ok(())
    }

    /// Plays a clip at `weight` beside those of its layer, which carry on as they are.
    pub(super) fn mix(&mut self, set: &ClipSet, play: Play, weight: f32) -> Result<(), String> {
        check_weight(weight)?;
        let (track, fade) = self.resolve(set, &play)?;
        self.directed |= play.layer == 0;
        if !self.is_playing(play.layer) {
            self.start_fade(play.layer, false, fade);
        }
        self.changes.retain(|change| !change.is_weighing(play.layer, Some(track.clip)));
        let track = self.take_up(set, track, play.restart);
        (track.weight, track.role) = (weight, Role::Mixed);
        Ok(())
    }

    /// Fades a layer out, and then drops its clips.
    pub(super) fn stop(&mut self, set: &ClipSet, layer: u8, fade: f32) -> Result<(), String> {
        self.check_layer(layer)?;
        clock::check_seconds(fade)?;
        self.directed |= layer == 0;
        self.fade_out(layer, Ramp::new(set.clock.ticks(fade), Ease::Linear));
        Ok(())
    }

    pub(super) fn fade_out(&mut self, layer: u8, fade: Ramp) {
        if self.is_playing(layer) || fade.is_done() {
            self.start_fade(layer, true, fade);
        }
    }

    /// False once the layer is stopped, or on its way to that.
    pub(super) fn is_playing(&self, layer: u8) -> bool {
        self.layers.get(usize::from(layer)).is_some_and(|layer| !layer.stopping)
    }

    pub(super) fn check_layer(&self, layer: u8) -> Result<(), String> {
        match self.layers.len() {
            count if usize::from(layer) < count => Ok(()),
            count => Err(format!(
                "there is no layer {layer}: `animation.layers` adds {} to layer 0",
                count.max(1) - 1
            )),
        }
    }

    fn resolve(&self, set: &ClipSet, play: &Play) -> Result<(Track, Ramp), String> {
        let (speed, fade) = (play.speed.unwrap_or(set.speed), play.fade.unwrap_or(set.fade));
        self.check_layer(play.layer)?;
        check_repeat(play.repeat)?;
        clock::check_speed(speed)?;
        clock::check_seconds(fade)?;
        let track =
            Track::new(set, play.layer, play.clip.find(&set.rig)?, speed, play.repeat == Repeat::Loop);
        Ok((track, Ramp::new(set.clock.ticks(fade), play.ease)))
    }

    /// Makes a track its layer's lead. Asking again for the lead leaves its fade alone, so that a game may
    /// ask on every tick.
    pub(super) fn lead(&mut self, set: &ClipSet, wanted: Track, restart: bool, fade: Ramp) {
        let (layer, clip) = (wanted.layer, wanted.clip);
        if !fade.is_done() && self.is_bound_for(layer, clip) {
            self.take_up(set, wanted, restart);
            return;
        }
        let total = self.total(layer);
        self.tracks.retain(|track| {
            if track.layer == layer {
                track.weight = if track.counts() { track.weight / total } else { 0.0 };
                track.role = Role::Leaving;
            }
            track.layer != layer || track.clip == clip || track.weight >= FAINT
        });
        self.changes.retain(|change| !change.is_weighing(layer, None));
        let track = self.take_up(set, wanted, restart);
        track.role = Role::Lead;
        if total == 0.0 {
            // With no clip to fade from, it is the layer as a whole that fades in.
            track.weight = 1.0;
            if let Some(state) = self.layers.get_mut(usize::from(layer)) {
                state.presence = 0.0;
            }
        }
        self.start_fade(layer, false, fade);
    }

    /// The track of a clip, added if it is not playing, with the speed and repeat of `wanted`.
    fn take_up(&mut self, set: &ClipSet, wanted: Track, restart: bool) -> &mut Track {
        let found =
            self.tracks.iter().position(|track| (track.layer, track.clip) == (wanted.layer, wanted.clip));
        let at = found.unwrap_or_else(|| {
            self.tracks.push(wanted);
            self.tracks.len() - 1
        });
        let track = &mut self.tracks[at];
        (track.speed, track.looped, track.enabled) = (wanted.speed, wanted.looped, true);
        if restart {
            track.rewind(set);
        }
        track
    }

    fn start_fade(&mut self, layer: u8, stopping: bool, fade: Ramp) {
        let Some(state) = self.layers.get_mut(usize::from(layer)) else { return };
        (state.stopping, state.fade) = (stopping, fade);
        if fade.is_done() {
            self.fade(layer, Share::ALL);
        }
    }

    /// Takes one step of a layer's cross-fade.
    fn fade(&mut self, layer: u8, share: Share) {
        let state = &mut self.layers[usize::from(layer)];
        share.close(&mut state.presence, if state.stopping { 0.0 } else { 1.0 });
        let (done, stopping) = (state.fade.is_done(), state.stopping);
        self.tracks.retain(|track| {
            match track.role {
                _ if track.layer != layer => return true,
                Role::Lead => share.close(&mut track.weight, 1.0),
                Role::Leaving => share.close(&mut track.weight, 0.0),
                Role::Mixed => {}
            }
            !(done && (stopping || track.role == Role::Leaving))
        });
    }

    /// Plays one tick.
    pub(super) fn step<'a>(&mut self, set: &'a ClipSet, report: &mut impl FnMut(Cue<'a>)) {
        for layer in 0..self.layers.len().min(set.layers.len()) {
            let fade = &mut self.layers[layer].fade;
            if !fade.is_done() {
                let share = fade.step();
                self.fade(layer as u8, share);
            }
        }
        for track in self.tracks.iter_mut().filter(|track| track.enabled) {
            let shows = self.layers.get(usize::from(track.layer)).is_some_and(|layer| layer.weight > 0.0);
            track.step(set, shows && track.weight > 0.0, report);
        }
        if !self.changes.is_empty() {
            self.step_changes(set);
        }
    }

    fn tracks_of(&self, layer: u8) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(move |track| track.layer == layer)
    }

    /// Whether a layer plays this clip alone, or is fading to that.
    pub(super) fn is_bound_for(&self, layer: u8, clip: u32) -> bool {
        let agrees = |track: &Track| match track.role {
            Role::Lead => track.clip == clip && track.enabled,
            Role::Leaving => track.clip != clip,
            Role::Mixed => false,
        };
        self.lead_of(layer).is_some() && self.tracks_of(layer).all(agrees)
    }

    /// The track that a layer is fading to, or has faded to.
    fn lead_of(&self, layer: u8) -> Option<&Track> {
        self.tracks_of(layer).find(|track| track.role == Role::Lead).filter(|_| self.is_playing(layer))
    }

    pub(super) fn track_mut(&mut self, layer: u8, clip: u32) -> Option<&mut Track> {
        self.tracks.iter_mut().find(|track| (track.layer, track.clip) == (layer, clip))
    }

    fn total(&self, layer: u8) -> f32 {
        self.tracks_of(layer).filter(|track| track.counts()).map(|track| track.weight).sum()
    }

    /// Each clip's part in the pose, in the order of the layers.
    pub(crate) fn samples(&self, set: &ClipSet) -> Samples {
        let mut samples = Samples::new();
        for (layer, (state, plan)) in (0..).zip(self.layers.iter().zip(&set.layers)) {
            let (total, layer_weight) = (self.total(layer), state.weight * state.presence);
            let counted = self.tracks_of(layer).filter(|track| track.counts() && layer_weight > 0.0);
            samples.extend(counted.map(|track| ClipSample {
                clip: track.clip,
                time: track.seconds(set),
                speed: if track.is_finished(set) { 0.0 } else { track.speed },
                weight: track.weight / total,
                layer,
                layer_weight,
                mask: plan.mask,
            }));
        }
        samples
    }

    /// Appends the morph weights: the object's own, under those of its clips, under those of the game.
    pub(crate) fn morph_weights(&self, set: &ClipSet, weights: &mut Vec<f32>) {
        if set.morphs.is_empty() {
            return;
        }
        let start = weights.len();
        weights.extend_from_slice(&set.morphs);
        let weights = &mut weights[start..];
        set.rig.morphs_over(&self.samples(set), weights);
        for &(index, weight) in &self.morphs {
            if let Some(slot) = weights.get_mut(index as usize) {
                *slot = weight;
            }
        }
    }
}
