//! Joints: what the state holds of them, and how they are checked.
//!
//! A joint holds two objects, or one and the world. Either may be attached to a body, and then it holds that body. It
//! is made in the pose that the two have ([`api`]), and each tick hands the solver those that hold an awake body ([`step`]).

mod api;
mod frames;
mod kinds;
mod patch;
mod step;

use std::f32::consts::PI;

use serde::{Deserialize, Serialize};

pub use self::api::Joint;
pub(crate) use self::api::outline_joints;
pub(crate) use self::frames::{reframe, remoor, set_supple};
pub(crate) use self::patch::number_joints_after;
pub(super) use self::step::JointStep;
use crate::kernels::dynamics::joint::{Freedom, JointMemory};
use crate::math::{Quat, Vec3};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::{JointDef, JointId, JointKind, JointSettings};
use crate::{Kind, ObjectId, Rules, Transform, World, limits};

/// The largest limit or target, in metres or radians.
const FARTHEST: f32 = 1e5;
/// The largest force or torque that a setting names.
const STRONGEST: f32 = 1e17;

/// Where the end of a joint that nothing can push was at the end of the last tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Mooring {
    id: ObjectId,
    position: Vec3,
    rotation: Quat,
    /// Whether it has been teleported since.
    jumped: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct JointState {
    id: JointId,
    kind: JointKind,
    name: Kind,
    object: ObjectId,
    other: Option<ObjectId>,
    /// In the space of each; a frame's X is the axis.
    anchors: [Vec3; 2],
    frames: [Quat; 2],
    /// What its main freedom measured when it was made.
    start: f32,
    settings: JointSettings,
    /// Whether either object was disabled at the last tick.
    resting: bool,
    mooring: Option<Mooring>,
    /// Whether it is a limp ragdoll's.
    #[serde(default)]
    supple: bool,
    memory: JointMemory,
}

impl JointState {
    #[inline]
    fn freedom(&self) -> Freedom {
        Freedom { is_supple: self.supple, ..kinds::of(self.kind).freedom(&self.settings, self.start) }
    }

    fn ends(&self) -> impl Iterator<Item = ObjectId> + use<> {
        [Some(self.object), self.other].into_iter().flatten()
    }

    /// Its two frames in the world, if both objects are there.
    fn placed(&self, world: &World) -> Option<[Transform; 2]> {
        let theirs =
            self.other.map_or(Some(Transform::IDENTITY), |other| world.peek(other, Transform::clone))?;
        let ends = [world.peek(self.object, Transform::clone)?, theirs];
        Some([0, 1].map(|at| {
            Transform::at(ends[at].to_world(self.anchors[at])).rotation(ends[at].rotation * self.frames[at])
        }))
    }
}

/// Every joint.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Joints {
    /// In id order. One whose object was despawned stays until the next step.
    list: Vec<JointState>,
    next: u64,
}

reusing_clone!(Joints { list, next });

impl Joints {
    fn check(&self) -> Checked {
        if !self.list.is_sorted_by(|a, b| a.id < b.id)
            || self.list.last().is_some_and(|last| last.id.0 >= self.next)
        {
            return Err(Invalid::new("list", "is out of order"));
        }
        self.list.iter().enumerate().try_for_each(|(at, joint)| {
            let frames = joint.frames.iter().try_for_each(|&frame| check::rotation("frames", frame));
            frames
                .and_then(|()| check_settings(joint.kind, &joint.settings))
                .map_err(|it| it.under(&format!("list.{at}")))
        })
    }
}

pub(super) fn register(rules: &mut Rules) {
    rules.built_in_resource::<Joints>("tickwork_joints", |joints, _| joints.check()).patched(patch::patched);
    rules.hooks.spawned.push(api::make_authored);
    rules.hooks.teleported.push(step::teleported);
}

/// Checks all of a definition but what it is to.
pub(crate) fn check_joint(def: &JointDef) -> Checked {
    let anchor =
        |key, anchor: Vec3| check::within(key, anchor.abs().max_element() + 0.0 * anchor.length(), 0.0..=1e8);
    anchor("anchor", def.anchor)?;
    def.to_anchor.map_or(Ok(()), |it| anchor("to_anchor", it))?;
    if def.axis.try_normalize().is_none() {
        return Err(Invalid::new(
            "axis",
            format!("is {}, which has no direction; +Y is [0, 1, 0]", def.axis),
        ));
    }
    check_settings(def.kind, &def.settings)
}

fn check_settings(kind: JointKind, settings: &JointSettings) -> Checked {
    let &JointSettings { limits, swing, twist, motor, spring, friction, break_force, break_torque, .. } =
        settings;
    let (name, takes) = kinds::of(kind).keys();
    let given = [
        limits.is_some(),
        swing.is_some(),
        twist.is_some(),
        motor.is_some(),
        spring.is_some(),
        friction != 0.0,
    ];
    let mut keys = ["limits", "swing", "twist", "motor", "spring", "friction"].into_iter().zip(given);
    if let Some((key, _)) = keys.find(|(key, given)| *given && !takes.contains(key)) {
        let instead = if takes.is_empty() {
            "nothing in it moves".to_owned()
        } else {
            format!("it takes {}", takes.join(", "))
        };
        return Err(Invalid::new(key, format!("is not for a {name} joint: {instead}")));
    }
    let angle = |key, angle: f32, least: f32| {
        check::within(key, angle.to_degrees().clamp(-1e30, 1e30), least - 1e-4..=180.0001)
    };
    let ordered = |key, [low, high]: [f32; 2]| match low > high {
        true => Err(Invalid::new(key, "are reversed: give the lower first")),
        false => Ok(()),
    };
    let optional =
        |key, value: Option<f32>, range| value.map_or(Ok(()), |value| check::within(key, value, range));
    let least = if kind == JointKind::Distance { 0.0 } else { -FARTHEST };
    limits.into_iter().flatten().try_for_each(|limit| check::within("limits", limit, least..=FARTHEST))?;
    twist.into_iter().flatten().try_for_each(|limit| angle("twist", limit, -PI.to_degrees()))?;
    limits.map_or(Ok(()), |it| ordered("limits", it)).and(twist.map_or(Ok(()), |it| ordered("twist", it)))?;
    swing.map_or(Ok(()), |swing| angle("swing", swing, 0.0))?;
    optional("motor.speed", motor.map(|it| it.speed), -limits::SPEED..=limits::SPEED)?;
    optional("motor.target", motor.and_then(|it| it.target), least..=FARTHEST)?;
    optional("motor.max_force", motor.and_then(|it| it.max_force), 0.0..=STRONGEST)?;
    optional("spring.frequency", spring.map(|it| it.frequency), 0.0..=1000.0)?;
    optional("spring.damping", spring.map(|it| it.damping), 0.0..=1000.0)?;
    check::within("friction", friction, 0.0..=STRONGEST)?;
    optional("break_force", break_force, 0.0..=STRONGEST).and(optional(
        "break_torque",
        break_torque,
        0.0..=STRONGEST,
    ))
}
