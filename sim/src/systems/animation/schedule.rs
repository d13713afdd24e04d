//! Changes that wait for their time, or take some.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::animator::{Animator, check_weight};
use super::clip_set::{ClipSet, check_morph};
use super::ramp::{Ramp, Share};
use super::request::{Change, Setting};
use super::track::Role;
use crate::scene::clock;

/// Changes that one animator may have waiting: a game that schedules on every tick gets an error, not a
/// state that grows without end.
const MAX_CHANGES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scheduled {
    setting: Setting,
    layer: u8,
    clip: u32,
    value: f32,
    /// Ticks until it starts.
    wait: u32,
    ramp: Ramp,
}

impl Scheduled {
    pub(super) fn check(&self) -> Result<(), String> {
        match self.setting {
            Setting::Speed => clock::check_speed(self.value),
            Setting::Weight | Setting::LayerWeight | Setting::Enabled => check_weight(self.value),
            Setting::Time => clock::check_seconds(self.value),
            Setting::Morph(_) => check_morph(self.value),
        }
    }

    /// Whether it is now moving the weight of this clip, or of any clip, of a layer.
    pub(super) fn is_weighing(&self, layer: u8, clip: Option<u32>) -> bool {
        (self.setting, self.layer, self.wait) == (Setting::Weight, layer, 0)
            && clip.is_none_or(|clip| clip == self.clip)
    }

    fn subject(&self) -> (Setting, u8, u32) {
        (self.setting, self.layer, self.clip)
    }
}

impl Animator {
    pub(super) fn change(&mut self, set: &ClipSet, change: Change) -> Result<(), String> {
        let Change { setting, value, .. } = change;
        self.check_layer(change.layer)?;
        clock::check_seconds(change.after)?;
        clock::check_seconds(change.over)?;
        if let Setting::Morph(index) = setting
            && index as usize >= set.morphs.len()
        {
            return Err(format!("there is no morph weight {index}: the object has {}", set.morphs.len()));
        }
        let layer = if matches!(setting, Setting::Morph(_)) { 0 } else { change.layer };
        let clip = change.clip.map(|clip| clip.find(&set.rig)).transpose()?;
        let wait = set.clock.ticks(change.after);
        if let Some(clip) = clip.filter(|&clip| wait == 0 && self.track_mut(layer, clip).is_none()) {
            let name = set.rig.clips[clip as usize].name.as_ref();
            let name = name.map_or_else(|| clip.to_string(), |name| format!("{name:?}"));
            return Err(format!("clip {name} is not playing on layer {layer}: play or mix it first"));
        }
        let gradual = !matches!(setting, Setting::Enabled | Setting::Time);
        let ramp = if gradual { Ramp::new(set.clock.ticks(change.over), change.ease) } else { Ramp::DONE };
        if self.changes.len() >= MAX_CHANGES && (wait > 0 || !ramp.is_done()) {
            return Err(format!("an animator can have at most {MAX_CHANGES} changes waiting"));
        }
        let scheduled = Scheduled { setting, layer, clip: clip.unwrap_or(0), value, wait, ramp };
        scheduled.check()?;
        if wait > 0 {
            self.changes.push(scheduled)
        } else {
            self.start(set, scheduled)
        }
        Ok(())
    }

    /// Starts a change, in place of any that is moving the same value.
    fn start(&mut self, set: &ClipSet, change: Scheduled) {
        self.changes.retain(|other| other.wait > 0 || other.subject() != change.subject());
        if change.ramp.is_done() {
            self.apply(set, &change, Share::ALL);
        } else if self.apply(set, &change, Share::NONE) {
            self.changes.push(change);
        }
    }

    /// Moves the changes under way, and then starts those whose time has come, in the order asked for.
    pub(super) fn step_changes(&mut self, set: &ClipSet) {
        let mut changes = std::mem::take(&mut self.changes);
        let mut due = SmallVec::<[Scheduled; 8]>::new();
        changes.retain(|change| {
            if change.wait == 0 {
                let share = change.ramp.step();
                return self.apply(set, change, share) && !change.ramp.is_done();
            }
            change.wait -= 1;
            due.extend((change.wait == 0).then_some(*change));
            change.wait > 0
        });
        self.changes = changes;
        due.into_iter().for_each(|change| self.start(set, change));
    }

    /// False if what it sets is gone.
    fn apply(&mut self, set: &ClipSet, change: &Scheduled, share: Share) -> bool {
        let value = match change.setting {
            Setting::Morph(index) => self.morph_mut(set, index),
            Setting::LayerWeight => {
                self.layers.get_mut(usize::from(change.layer)).map(|layer| &mut layer.weight)
            }
            setting => {
                let Some(track) = self.track_mut(change.layer, change.clip) else { return false };
                match setting {
                    Setting::Enabled => track.enabled = change.value > 0.0,
                    Setting::Time => track.seek(set, change.value),
                    Setting::Speed => share.close(&mut track.speed, change.value),
                    _ => {
                        track.role = Role::Mixed;
                        share.close(&mut track.weight, change.value);
                    }
                }
                return true;
            }
        };
        value.map(|value| share.close(value, change.value)).is_some()
    }

    /// The game's own value for a morph weight, which starts as what is showing.
    fn morph_mut(&mut self, set: &ClipSet, index: u32) -> Option<&mut f32> {
        let found = self.morphs.binary_search_by_key(&index, |&(index, _)| index);
        if let Err(at) = found {
            let mut showing = SmallVec::<[f32; 64]>::from_slice(&set.morphs);
            set.rig.morphs_over(&self.samples(set), &mut showing);
            self.morphs.insert(at, (index, *showing.get(index as usize)?));
        }
        Some(&mut self.morphs[found.unwrap_or_else(|at| at)].1)
    }

    /// Gives a morph weight back to the model and its clips.
    pub(super) fn release_morph(&mut self, index: u32) {
        self.morphs.retain(|(other, _)| *other != index);
        self.changes.retain(|change| change.setting != Setting::Morph(index));
    }
}
