//! What a game does with animation.

use super::animator::Animator;
use super::clip_set::ClipSet;
use super::request::{Change, ClipKey, Play};
use crate::rig::{ClipSample, Rig};
use crate::scene::components::Origin;
use crate::{Content, Error, ObjectId, Result, Transform, World};

/// An object's animator, from [`World::animator`]. A call that fails changes nothing.
///
/// ```
/// use tickwork_sim::{Change, ObjectId, Play, Result, World};
///
/// fn shoot_and_stagger(world: &mut World, knight: ObjectId) -> Result {
///     let mut animator = world.animator(knight)?;
///     animator.play(Play::once("Shoot").layer(1).fade(0.05_f32))?;
///     animator.change(Change::speed("Shoot", 0.5).layer(1).after(0.2).over(0.1))
/// }
/// ```
pub struct AnimatorMut<'a> {
    id: ObjectId,
    content: &'a Content,
    set: &'a ClipSet,
    animator: &'a mut Animator,
}

pub(super) fn blame<T>(content: &Content, id: ObjectId, result: Result<T, String>) -> Result<T> {
    result.map_err(|cause| Error::refused(format!("{}: {cause}", content.label(id))))
}

const NO_ANIMATOR: &str = "it has no animator: give it an `animation` table, which may be empty";

impl AnimatorMut<'_> {
    /// Cross-fades a layer to a clip, from the weights that it has now. Asking for the clip that it is
    /// already playing or fading to changes only the speed and repeat, unless it is to `restart`.
    ///
    /// On the base layer, this overrules a character's own choice until [`resume`](Self::resume).
    pub fn play<'c>(&mut self, play: impl Into<Play<'c>>) -> Result {
        blame(self.content, self.id, self.animator.play(self.set, play.into()))
    }

    /// Plays a clip at a weight from 0 to 1, beside the others of its layer. Each one's share of the pose is
    /// its weight over their sum.
    pub fn mix<'c>(&mut self, play: impl Into<Play<'c>>, weight: f32) -> Result {
        blame(self.content, self.id, self.animator.mix(self.set, play.into(), weight))
    }

    /// Fades a layer out over `fade` seconds, to show those below it or the rest pose.
    pub fn stop(&mut self, layer: u8, fade: f32) -> Result {
        blame(self.content, self.id, self.animator.stop(self.set, layer, fade))
    }

    /// Makes or schedules a change. When it starts, it replaces any that is moving the same value.
    pub fn change(&mut self, change: Change<'_>) -> Result {
        blame(self.content, self.id, self.animator.change(self.set, change))
    }

    /// Drops the changes that are waiting, and stops those under way where they are.
    pub fn cancel_changes(&mut self) {
        self.animator.changes.clear();
    }

    /// Lets a character choose among idle, walk, run and jump again.
    pub fn resume(&mut self) {
        self.animator.directed = false;
    }

    /// Gives a morph weight that the game has set back to the model and its clips.
    pub fn release_morph(&mut self, index: u32) {
        self.animator.release_morph(index);
    }
}

impl std::fmt::Debug for AnimatorMut<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.animator.fmt(f)
    }
}

impl World {
    /// The animator of an object that has an `animation`.
    pub fn animator(&mut self, id: ObjectId) -> Result<AnimatorMut<'_>> {
        let origin = self.get::<Origin>(id)?;
        let Self { content, ecs, directory, .. } = self;
        let animator =
            directory.entity(id).and_then(|entity| ecs.query_one_mut::<&mut Animator>(entity).ok());
        let found = super::clip_set(content, origin).zip(animator).ok_or_else(|| NO_ANIMATOR.to_owned());
        let (set, animator) = blame(content, id, found)?;
        Ok(AnimatorMut { id, content, set, animator })
    }

    /// The joints and clips of an object's model.
    pub fn rig(&self, id: ObjectId) -> Result<&Rig> {
        let model = self.content.model(self.get::<Origin>(id)?);
        blame(&self.content, id, model.map(|model| &*model.rig).ok_or_else(|| "it has no model".to_owned()))
    }

    /// The clips that have a part in an object's pose, in the order of their layers; none if it has no animator.
    pub fn clips(&self, id: ObjectId) -> Result<impl ExactSizeIterator<Item = ClipSample> + use<>> {
        let set = super::clip_set(&self.content, self.get::<Origin>(id)?);
        let samples = set.and_then(|set| self.peek(id, |animator: &Animator| animator.samples(set)));
        Ok(samples.unwrap_or_default().into_iter())
    }

    /// A clip's part in an object's pose, on the lowest layer where it has one.
    pub fn clip<'c>(&self, id: ObjectId, clip: impl Into<ClipKey<'c>>) -> Result<Option<ClipSample>> {
        let clip = blame(&self.content, id, clip.into().find(self.rig(id)?))?;
        Ok(self.clips(id)?.find(|sample| sample.clip == clip))
    }

    /// An object's morph weights, as they are drawn.
    pub fn morph_weights(&self, id: ObjectId) -> Result<Vec<f32>> {
        let mut weights = Vec::new();
        match super::clip_set(&self.content, self.get::<Origin>(id)?) {
            Some(set) => _ = self.peek(id, |animator: &Animator| animator.morph_weights(set, &mut weights)),
            None => weights.clone_from(&self.rig(id)?.morph_weights),
        }
        Ok(weights)
    }

    /// Where a joint of an object's model is, in world space: after the clips, any bone control and any ragdoll.
    pub fn bone(&self, id: ObjectId, name: &str) -> Result<Transform> {
        let joint = blame(&self.content, id, self.rig(id)?.bone(name))?;
        Ok(self.transform(id)?.compose(&super::joint(self, id, joint)))
    }
}
