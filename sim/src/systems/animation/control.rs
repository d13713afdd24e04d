//! What a game does to joints after the clips.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::api::blame;
use super::posing::model_frame;
use crate::kernels::rig::frame::JointFrame;
use crate::kernels::rig::reach::Posing;
use crate::math::{Quat, Vec3};
use crate::rig::Rig;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::world::hierarchy;
use crate::{ObjectId, Result, Transform, World};

/// A change to one joint's pose after the clips, for [`World::control_bone`].
///
/// ```
/// use tickwork_sim::math::{Quat, Vec3};
/// use tickwork_sim::{BoneControl, ObjectId, Result, World};
///
/// fn take(world: &mut World, hero: ObjectId, cup: Vec3) -> Result {
///     world.control_bone(hero, "spine", BoneControl::turn(Quat::from_rotation_x(-0.3)))?;
///     world.control_bone(hero, "head", BoneControl::aim(cup).limit(1.2))?;
///     world.control_bone(hero, "hand.r", BoneControl::reach(cup).weight(0.8))
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoneControl<'a> {
    action: Action,
    weight: f32,
    axis: Option<Vec3>,
    limit: Option<f32>,
    pole: Option<Vec3>,
    limb: Option<[&'a str; 2]>,
}

/// In the order in which they act on one joint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Action {
    Reach { target: Vec3, pole: Option<Vec3>, upper: u32, middle: u32 },
    Set(Transform),
    SetRotation(Quat),
    Add(Transform),
    Turn(Quat),
    Aim { target: Vec3, axis: Vec3, limit: f32 },
}

impl Action {
    fn rank(&self) -> u8 {
        match self {
            Self::Reach { .. } => 0,
            Self::Set(_) | Self::SetRotation(_) => 1,
            Self::Add(_) => 2,
            Self::Turn(_) => 3,
            Self::Aim { .. } => 4,
        }
    }
}

impl<'a> BoneControl<'a> {
    fn new(action: Action) -> Self {
        Self { action, weight: 1.0, axis: None, limit: None, pole: None, limb: None }
    }

    /// Gives the joint this pose in its parent's space, in place of the clips'.
    pub fn set(pose: Transform) -> Self {
        Self::new(Action::Set(pose))
    }

    /// The same for its rotation alone.
    pub fn set_rotation(rotation: Quat) -> Self {
        Self::new(Action::SetRotation(rotation))
    }

    /// Moves, turns and scales the joint in its own space, on top of the clips.
    pub fn offset(offset: Transform) -> Self {
        Self::new(Action::Add(offset))
    }

    /// Turns the joint about the object's axes, on top of the clips: about X to pitch and about Y to yaw, however the
    /// bone's own axes lie.
    pub fn turn(turn: Quat) -> Self {
        Self::new(Action::Turn(turn))
    }

    /// Turns the joint by the shortest way until it faces a point of the world. See [`axis`](Self::axis) and
    /// [`limit`](Self::limit).
    pub fn aim(target: Vec3) -> Self {
        Self::new(Action::Aim { target, axis: Vec3::Z, limit: 0.0 })
    }

    /// Brings the joint to a point of the world, or as near as it gets, by turning its parent and its grandparent. It
    /// keeps its own rotation in the world. See [`pole`](Self::pole) and [`through`](Self::through).
    pub fn reach(target: Vec3) -> Self {
        Self::new(Action::Reach { target, pole: None, upper: 0, middle: 0 })
    }

    /// Sets how much of the change is made, from 0 to 1. Default 1.
    #[must_use]
    pub fn weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// For `aim`: what is pointed, in the joint's own space. Default: what faces the model's front, +Z, at rest.
    #[must_use]
    pub fn axis(self, axis: Vec3) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// For `aim`: the most that it turns from the clips' pose, in radians. Default: any angle.
    #[must_use]
    pub fn limit(self, limit: f32) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// For `reach`: a point of the world that the elbow or the knee bends toward. Default: as the clips bend it.
    #[must_use]
    pub fn pole(self, pole: Vec3) -> Self {
        Self { pole: Some(pole), ..self }
    }

    /// For `reach`: the two joints that turn, where twist bones lie between them.
    #[must_use]
    pub fn through(self, upper: &'a str, middle: &'a str) -> Self {
        Self { limb: Some([upper, middle]), ..self }
    }

    fn resolve(self, rig: &Rig, bone: &str) -> Result<Control, String> {
        let joint = rig.bone(bone)?;
        let (aims, reaches) =
            (self.axis.is_some() || self.limit.is_some(), self.pole.is_some() || self.limb.is_some());
        let action = match self.action {
            Action::Aim { target, .. } if !reaches => {
                let rest = || rig.frame(&JointFrame::IDENTITY, &rig.local_poses(&[]), Some(joint)).matrix;
                let axis =
                    self.axis.unwrap_or_else(|| (rest().matrix3.inverse() * Vec3::Z).normalize_or(Vec3::Z));
                Action::Aim { target, axis, limit: self.limit.unwrap_or(std::f32::consts::PI) }
            }
            Action::Reach { target, .. } if !aims => {
                let parent = |joint: u32| rig.joints[joint as usize].parent;
                let limb = match self.limb {
                    Some([upper, middle]) => Some((rig.bone(upper)?, rig.bone(middle)?)),
                    None => parent(joint).and_then(|middle| Some((parent(middle)?, middle))),
                };
                let is_under = |lower: u32, upper: u32| lower != upper && rig.is_within(lower, Some(upper));
                let limb = limb.filter(|&(upper, middle)| is_under(joint, middle) && is_under(middle, upper));
                let (upper, middle) =
                    limb.ok_or(format!("to reach, {bone:?} needs two joints above it, one under the other"))?;
                Action::Reach { target, pole: self.pole, upper, middle }
            }
            action if !(aims || reaches) => action,
            _ => {
                return Err(
                    "`axis` and `limit` are for `aim`, and `pole` and `through` for `reach`".to_owned()
                );
            }
        };
        Ok(Control { joint, action, weight: self.weight })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Control {
    joint: u32,
    action: Action,
    weight: f32,
}

impl Control {
    fn key(&self) -> (u32, u8) {
        (self.joint, self.action.rank())
    }

    fn check(&self) -> Checked {
        check::within("weight", self.weight, 0.0..=1.0)?;
        match self.action {
            Action::Set(pose) | Action::Add(pose) => {
                check::finite(&pose).and(check::rotation("rotation", pose.rotation))
            }
            Action::SetRotation(rotation) | Action::Turn(rotation) => check::rotation("rotation", rotation),
            Action::Reach { target, pole, .. } => {
                check::position("target", target).and(check::position("pole", pole.unwrap_or_default()))
            }
            Action::Aim { axis, .. } if axis.try_normalize().is_none() => {
                Err(Invalid::new("axis", format!("is {axis}, which has no direction")))
            }
            Action::Aim { target, limit, .. } => {
                check::position("target", target).and(check::within("limit", limit, 0.0..=f32::MAX))
            }
        }
    }

    /// `object` is the pose of the model's object, from whose position `posing` measures.
    fn apply(&self, posing: &mut Posing<'_>, object: &Transform) {
        let &Self { joint, action, weight } = self;
        let joints = match action {
            Action::Reach { upper, middle, .. } => [upper, middle, joint],
            _ => [joint; 3],
        };
        if weight == 0.0 || joints.iter().any(|&it| it as usize >= posing.poses.len()) {
            return;
        }
        let before = joints.map(|it| posing.poses[it as usize]);
        let pose = &mut posing.poses[joint as usize];
        match action {
            Action::Set(set) => *pose = set,
            Action::SetRotation(rotation) => pose.rotation = rotation,
            Action::Add(offset) => *pose = pose.compose(&offset),
            Action::Turn(turn) => posing.turn(joint, object.rotation * turn * object.rotation.conjugate()),
            Action::Aim { target, axis, limit } => posing.aim(joint, axis, target - object.position, limit),
            Action::Reach { target, pole, .. } => {
                let backward = posing.model.matrix.transform_vector3(Vec3::NEG_Z);
                posing.reach(joints, target - object.position, pole.map(|it| it - object.position), backward);
            }
        }
        let after = joints.map(|it| posing.poses[it as usize]);
        for ((joint, before), after) in joints.into_iter().zip(before).zip(after).filter(|_| weight < 1.0) {
            posing.poses[joint as usize] = before.lerp(&after, weight);
        }
    }
}

/// The component of an object whose bones a game controls.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct BoneControls {
    /// In the order in which they act: parents first.
    list: SmallVec<[Control; 4]>,
}

reusing_clone!(BoneControls { list });

impl BoneControls {
    pub fn check(&self) -> Checked {
        self.list.iter().try_for_each(Control::check)
    }

    pub fn apply(&self, world: &World, (id, origin): (ObjectId, Origin), rig: &Rig, poses: &mut [Transform]) {
        let object = world.peek(id, Transform::clone).unwrap_or_default();
        let mut posing = Posing { rig, model: model_frame(world, origin, &object), poses };
        self.list.iter().for_each(|control| control.apply(&mut posing, &object));
    }

    /// Whether any of them may change this joint.
    pub fn moves(&self, joint: u32) -> bool {
        self.list.iter().any(|it| match it.action {
            Action::Reach { upper, middle, .. } => [upper, middle, it.joint].contains(&joint),
            _ => it.joint == joint,
        })
    }
}

impl World {
    /// Changes a joint's pose after the clips, from now until it is [released](Self::release_bone). It replaces an
    /// earlier control of the same sort on that joint, so it may be called on every tick. What is attached follows at once.
    ///
    /// Controls act on parents before their children, and on one joint in the order `reach`, `set`, `offset`, `turn`,
    /// `aim`. The object needs an `animation`, which may be empty, or a `ragdoll`.
    pub fn control_bone(&mut self, id: ObjectId, bone: &str, control: BoneControl<'_>) -> Result {
        let control = blame(&self.content, id, control.resolve(self.posable_rig(id)?, bone))?;
        control.check().map_err(|invalid| invalid.into_error(Some(self.label(id)), "bone_control"))?;
        let entity = self.entity_mut(id)?;
        if !self.has::<BoneControls>(id) {
            self.ecs.insert_one(entity, BoneControls::default()).expect("it was just found");
        }
        let list = &mut self.raw::<&mut BoneControls>(id).expect("it has one by now").list;
        match list.binary_search_by_key(&control.key(), Control::key) {
            Ok(at) => list[at] = control,
            Err(at) => list.insert(at, control),
        }
        hierarchy::settle_below(self, id);
        Ok(())
    }

    /// Gives a joint back to the clips. It does nothing to one that is not controlled.
    pub fn release_bone(&mut self, id: ObjectId, bone: &str) -> Result {
        let joint = blame(&self.content, id, self.posable_rig(id)?.bone(bone))?;
        let entity = self.entity_mut(id)?;
        let Some(controls) = self.raw::<&mut BoneControls>(id) else { return Ok(()) };
        controls.list.retain(|control| control.joint != joint);
        if controls.list.is_empty() {
            self.ecs.remove_one::<BoneControls>(entity).expect("it was just found");
        }
        hierarchy::settle_below(self, id);
        Ok(())
    }

    /// Only such a rig is a part of the content's hash, and kept in recordings.
    fn posable_rig(&self, id: ObjectId) -> Result<&Rig> {
        let def = self.content.def(self.get::<Origin>(id)?);
        let needs =
            || "its bones cannot be controlled: give it an `animation` table, which may be empty".to_owned();
        blame(
            &self.content,
            id,
            (def.animation.is_some() || def.ragdoll.is_some()).then_some(()).ok_or_else(needs),
        )?;
        self.rig(id)
    }
}
