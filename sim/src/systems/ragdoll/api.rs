//! What a game does with a ragdoll.

use std::sync::Arc;

use super::{Mode, Owner, Plan, Ragdoll, drive, readings, start, stop, upkeep};
use crate::math::Vec3;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::ragdoll::LimbOf;
use crate::scene::{JointId, Settings};
use crate::systems::animation::{Recovery, model_frame, shown_poses};
use crate::world::hierarchy;
use crate::{Body, Content, Error, ObjectId, Parent, Result, Transform, World};

/// The longest that a ragdoll lasts or blends, in seconds.
const LONGEST: f32 = 1e6;

/// How a ragdoll is on, for [`World::start_ragdoll`].
///
/// ```
/// use tickwork_sim::math::Vec3;
/// use tickwork_sim::{ObjectId, RagdollMode, Result, World};
///
/// fn struck(world: &mut World, victim: ObjectId, impulse: Vec3, point: Vec3, is_fatal: bool) -> Result {
///     let flinch = RagdollMode::LIMP.under("spine").strength(0.3).lasting(0.5);
///     world.start_ragdoll(victim, if is_fatal { RagdollMode::LIMP } else { flinch })?;
///     world.push_ragdoll(victim, impulse, point)
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RagdollMode<'a> {
    /// How hard motors pull the joints toward the animation: from 0, which is limp, to 1.
    pub strength: f32,
    /// The bone from which on it is physical, while the rest is animated and the object goes on moving. Under the pelvis,
    /// that is all but the pelvis. Default: the whole, which falls.
    pub under: Option<&'a str>,
    /// Seconds after which it stops by itself, and blends back over 0.3 s. Default: until it is stopped.
    pub lasting: Option<f32>,
}

setters!(RagdollMode<'_> { strength: [f32], lasting: [some f32] });

impl<'a> RagdollMode<'a> {
    /// The whole of it, with no strength, until it is stopped.
    pub const LIMP: Self = Self { strength: 0.0, under: None, lasting: None };

    /// Sets `under`.
    #[must_use]
    pub fn under(self, bone: &'a str) -> Self {
        Self { under: Some(bone), ..self }
    }

    pub(super) fn resolve(&self, plan: &Plan, settings: &Settings) -> Checked<Mode> {
        check::within("strength", self.strength, 0.0..=1.0)?;
        check::within("lasting", self.lasting.unwrap_or(0.0), 0.0..=LONGEST)?;
        let under =
            self.under.map(|name| plan.rig.bone(name)).transpose().map_err(|it| Invalid::new("under", it))?;
        Ok(Mode {
            strength: self.strength,
            under: under.map(|joint| plan.carriers[joint as usize]),
            ticks_left: self.lasting.map(|seconds| settings.ticks(seconds) as u32),
        })
    }
}

/// What a ragdoll is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RagdollState {
    /// It is off.
    Inactive,
    /// The whole of it is physical, and moves.
    Active,
    /// The whole of it is physical, and has come to rest.
    Asleep,
    /// It is physical under one bone.
    Partial,
    /// It is blending back into the animation.
    Recovering,
}

/// A bone of an object's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bone<'a> {
    /// The object that has the model.
    pub owner: ObjectId,
    /// An index into its rig's joints.
    pub joint: u32,
    /// That joint's name.
    pub name: &'a str,
}

/// One body of a ragdoll that is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limb<'a> {
    /// The bone that it moves.
    pub bone: Bone<'a>,
    /// An object like any other body, until the ragdoll stops.
    pub object: ObjectId,
    /// What holds it to the limb above; the pelvis has none.
    pub joint: Option<JointId>,
}

impl World {
    fn ragdoll_owner<'a>(&self, content: &'a Content, id: ObjectId) -> Result<Owner<'a>> {
        self.require(id)?;
        Owner::of(self, content, id).ok_or_else(|| {
            Error::refused(format!(
                "{} has no ragdoll: give it a `ragdoll` table, which may be empty",
                self.label(id)
            ))
        })
    }

    /// Turns a ragdoll on, in the pose and at the velocity that the object has now. If it is on already, under the same
    /// bone, this changes only its strength and its time, so it may be called on every tick. A whole one
    /// that is asked to be partial stays as it is.
    ///
    /// While the whole of it is on, the object has no collider and follows the pelvis. One that is attached is detached.
    pub fn start_ragdoll(&mut self, id: ObjectId, mode: RagdollMode<'_>) -> Result {
        self.settle_write();
        let content = Arc::clone(&self.content);
        let owner = self.ragdoll_owner(&content, id)?;
        let mode = mode.resolve(owner.plan, content.settings());
        let mode = mode.map_err(|invalid| invalid.into_error(Some(self.label(id)), "ragdoll"))?;
        let tuned = owner.with(self, |world, ragdoll| {
            upkeep::keep_up(world, owner, ragdoll);
            if ragdoll.is_whole() && mode.under.is_some() {
                return Some(Ok(()));
            }
            (!ragdoll.limbs.is_empty() && ragdoll.mode.under == mode.under).then(|| {
                ragdoll.mode.ticks_left = mode.ticks_left;
                drive::set_strength(world, owner, ragdoll, mode.strength)
            })
        });
        tuned.flatten().unwrap_or_else(|| start::start(self, owner, mode))
    }

    /// Turns a ragdoll off, and blends its pose into the animation over `seconds`. After a whole ragdoll, the object stands
    /// on the ground where it lay, facing the way that best suits the clips that play now: start a clip of getting up first.
    /// It does nothing to one that is off, and with 0 seconds it cuts a blend short.
    pub fn stop_ragdoll(&mut self, id: ObjectId, seconds: f32) -> Result {
        self.settle_write();
        let content = Arc::clone(&self.content);
        let owner = self.ragdoll_owner(&content, id)?;
        check::within("seconds", seconds, 0.0..=LONGEST)
            .map_err(|it| it.into_error(Some(self.label(id)), "ragdoll"))?;
        let ticks = self.ticks(seconds) as u32;
        owner.with(self, |world, ragdoll| upkeep::keep_up(world, owner, ragdoll));
        if ticks == 0 || self.has::<Ragdoll>(id) {
            stop::stop(self, owner, ticks);
        }
        hierarchy::settle_below(self, id);
        Ok(())
    }

    /// What an object's ragdoll is doing. It is an error if it has none.
    pub fn ragdoll_state(&self, id: ObjectId) -> Result<RagdollState> {
        self.ragdoll_owner(&self.content, id)?;
        let state = |ragdoll: &Ragdoll| match ragdoll.mode.under {
            Some(_) => RagdollState::Partial,
            None if ragdoll.is_whole() && !ragdoll.disabled && readings::is_asleep(self, ragdoll) => {
                RagdollState::Asleep
            }
            None => RagdollState::Active,
        };
        let off = if self.has::<Recovery>(id) { RagdollState::Recovering } else { RagdollState::Inactive };
        Ok(self.peek(id, state).unwrap_or(off))
    }

    /// The bodies of an object's ragdoll, each after the one that it hangs from; none while it is off.
    pub fn limbs(&self, id: ObjectId) -> Result<Vec<Limb<'_>>> {
        self.ragdoll_owner(&self.content, id)?;
        let limbs = |ragdoll: &Ragdoll| {
            let bodies = ragdoll.each_limb().filter(|(_, limb)| self.has::<Body>(limb.object));
            let limb = |(_, it): (usize, &super::LimbState)| {
                Some(Limb { bone: self.bone_of(it.object)?, object: it.object, joint: it.joint })
            };
            bodies.filter_map(limb).collect()
        };
        Ok(self.peek(id, limbs).unwrap_or_default())
    }

    /// The body that carries a bone: for a finger, the hand's. It is an error if that is not physical now.
    pub fn limb(&self, id: ObjectId, bone: &str) -> Result<ObjectId> {
        let plan = self.ragdoll_owner(&self.content, id)?.plan;
        let refused = |cause: String| Error::refused(format!("{}: {cause}", self.label(id)));
        let at = usize::from(plan.carriers[plan.rig.bone(bone).map_err(refused)? as usize]);
        let found = self.peek(id, |ragdoll: &Ragdoll| ragdoll.limb(at).map(|limb| limb.object)).flatten();
        found
            .filter(|&limb| self.has::<Body>(limb))
            .ok_or_else(|| refused(format!("its ragdoll is not on at {bone:?}")))
    }

    /// Strikes the body of a ragdoll that is nearest to a point, there, in newton-seconds. It does nothing while that is off.
    pub fn push_ragdoll(&mut self, id: ObjectId, impulse: Vec3, point: Vec3) -> Result {
        let gap = |limb: &Limb<'_>| {
            let shape = self.peek(limb.object, |it: &crate::Collider| it.shape)?;
            Some((gap(&self.content, shape, &self.transform(limb.object).ok()?, point), limb.object))
        };
        let nearest = self.limbs(id)?.iter().filter_map(gap).min_by(|a, b| a.0.0.total_cmp(&b.0.0));
        // A capsule is hit well outside the skin, and a blow at such a lever would spin a hand like a top.
        nearest.map_or(Ok(()), |((_, near), limb)| self.apply_impulse_at(limb, impulse, near))
    }

    /// The bone that an object is a limb of, or is attached to as a hit box is.
    pub fn bone_of(&self, id: ObjectId) -> Option<Bone<'_>> {
        let (owner, joint) = hierarchy::lineage(self, id).find_map(|it| {
            let limb = self.peek(it, |limb: &LimbOf| (limb.owner, limb.joint));
            limb.or_else(|| self.peek(it, |parent: &Parent| Some((parent.id, parent.joint?)))?)
        })?;
        self.named_bone(owner, joint)
    }

    /// The bone that a hit, a cast or a contact met at a point of an object. That is [`bone_of`](Self::bone_of) a limb or
    /// a hit box, and for an object that has a ragdoll, on or off, the bone whose limb is nearest.
    pub fn bone_at(&self, id: ObjectId, point: Vec3) -> Option<Bone<'_>> {
        let Some(Owner { origin, plan, .. }) = Owner::of(self, &self.content, id) else {
            return self.bone_of(id);
        };
        let (transform, mut frames) = (self.transform(id).ok()?, Vec::new());
        plan.rig.frames(
            &model_frame(self, origin, &transform),
            &shown_poses(self, id, origin, &plan.rig),
            &mut frames,
        );
        let scale = frames[plan.limbs[0].bone as usize].scale() / plan.limbs[0].rest_scale;
        let gaps = plan.limbs.iter().map(|limb| {
            let placed = limb.place(&frames[limb.bone as usize], scale);
            (gap(&self.content, limb.shape(scale).0, &placed, point - transform.position).0, limb.bone)
        });
        self.named_bone(id, gaps.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    fn named_bone(&self, owner: ObjectId, joint: u32) -> Option<Bone<'_>> {
        let rig = &self.content.model(self.peek(owner, Origin::clone)?)?.rig;
        Some(Bone { owner, joint, name: &rig.joints.get(joint as usize)?.name })
    }
}

/// How far a point is outside the box around a shape, which is negative inside, and the nearest point of that box.
fn gap(content: &Content, shape: crate::Shape, placed: &Transform, point: Vec3) -> (f32, Vec3) {
    let (bounds, local) = (content.shape_bounds(shape).aabb, placed.to_local(point));
    let near = placed.to_world(local.max(bounds.min).min(bounds.max));
    let depth = ((local - bounds.min).min(bounds.max - local) * placed.scale.abs()).min_element();
    (if depth > 0.0 { -depth } else { near.distance(point) }, near)
}
