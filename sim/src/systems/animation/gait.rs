//! A character's own choice of clip.

use super::animator::Animator;
use super::clip_set::ClipSet;
use super::ramp::{Ease, Ramp};
use super::track::Track;
use crate::CharacterState;
use crate::scene::Motion;
use crate::scene::clock::MAX_SPEED;

/// The clips that a character picks among.
#[derive(Debug)]
pub(super) struct GaitClips {
    pub(super) idle: Option<u32>,
    pub(super) walk: Option<u32>,
    pub(super) run: Option<u32>,
    pub(super) jump: Option<u32>,
    /// How much faster the walk must play to stand in for the run.
    pub(super) run_over_walk: f32,
}

impl GaitClips {
    fn any(&self) -> bool {
        self.idle.or(self.walk).or(self.run).or(self.jump).is_some()
    }

    /// Takes the speeds of a character that has been checked.
    pub(super) fn fit(&mut self, motion: &Motion) {
        if let Motion::Character(def) = motion
            && (def.run_speed / def.walk_speed).is_normal()
        {
            self.run_over_walk = def.run_speed / def.walk_speed;
        }
    }
}

impl Animator {
    /// Fades the base layer to the clip for `state`, unless the game has taken it. A missing clip is stood
    /// in for by the nearest that there is; with no `jump`, a character in the air carries on as it was.
    pub(super) fn follow(&mut self, set: &ClipSet, state: CharacterState, pace: f32) {
        let clips = &set.gaits;
        if self.directed || !clips.any() {
            return;
        }
        let at = |clip: Option<u32>, rate: f32| Some((clip?, rate));
        let idle = at(clips.idle.or(set.layers[0].play), 1.0);
        let choice = match state {
            CharacterState::Idle => idle.or(at(clips.walk.or(clips.run), 0.0)),
            CharacterState::Walk => {
                at(clips.walk, pace).or(at(clips.run, pace / clips.run_over_walk)).or(idle)
            }
            CharacterState::Run => {
                at(clips.run, pace).or(at(clips.walk, pace * clips.run_over_walk)).or(idle)
            }
            CharacterState::Air => at(clips.jump, 1.0),
        };
        let looped = state != CharacterState::Air;
        let fade = || Ramp::new(set.clock.ticks(set.fade), Ease::Linear);
        let Some((clip, rate)) = choice else {
            // A character that has only a `jump` stands in its rest pose.
            return if looped {
                self.fade_out(0, fade())
            };
        };
        let speed = (rate * set.speed).clamp(-MAX_SPEED, MAX_SPEED);
        let bound = self.is_bound_for(0, clip);
        match self.track_mut(0, clip).filter(|lead| bound && lead.looped == looped) {
            Some(lead) => lead.speed = speed,
            None => self.lead(set, Track::new(set, 0, clip, speed, looped), !looped, fade()),
        }
    }
}
