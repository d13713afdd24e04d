//! The limits of a ragdoll's joints.
//!
//! Elbows and knees are hinges. Which way one bends is read from the model's clips, or else from a bend at rest, or
//! else taken to be as ours do: knees backward and elbows forward. Hips and shoulders are cones that lean the way that
//! such a limb is mostly raised.

use super::anatomy::Anatomy;
use super::segments::{Limb, Role};
use super::{hull, mean};
use crate::kernels::rig::frame::{JointFrame, arc, rotation_vector};
use crate::kernels::rig::{ClipSample, Rig};
use crate::math::{Quat, Vec3, atan2, max, min};

/// The most clips that are looked at, and the moments in each.
const CLIPS: usize = 24;
const MOMENTS: u32 = 6;
/// The least bend that shows a hinge's axis, in a clip or at rest, in degrees. Less: knock knees bend sideways.
const TELLING: f32 = 14.0;
/// The least bend at rest that shows to which side of a guessed axis it bends, in degrees.
const HINTING: f32 = 5.0;
/// How far a hinge bends from straight, in degrees.
const FOLD: f32 = 140.0;
/// The least bend of a knee, in degrees. Less: one that is turned on while it stands stays standing, on locked knees.
const BUCKLE: f32 = 10.0;

/// What a joint allows about the X of its frames, in radians.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Range {
    Hinge([f32; 2]),
    Ball { swing: f32, twist: [f32; 2] },
}

/// A limb's joint to its parent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Socket {
    /// The limb's and its parent's, at rest in the model's space.
    pub frames: [Quat; 2],
    pub range: Range,
}

impl Range {
    /// The turn that takes the nearest pose that it allows to `pose`, which is the limb's frame in its parent's.
    pub fn excess(&self, pose: Quat) -> Quat {
        let (cone, [low, high]) = match *self {
            Self::Hinge(limits) => (0.0, limits),
            Self::Ball { swing, twist } => (swing, twist),
        };
        let twist = 2.0 * atan2(pose.x * pose.w.signum(), pose.w.abs());
        let swing = rotation_vector(pose * Quat::from_rotation_x(-twist));
        if swing.length() <= cone && (low..=high).contains(&twist) {
            return Quat::IDENTITY;
        }
        let allowed = Quat::from_scaled_axis(swing.clamp_length_max(cone))
            * Quat::from_rotation_x(twist.clamp(low, high));
        (pose * allowed.conjugate()).normalize()
    }
}

/// A cone about `center` for a bone that points `along`, which is widened if it must be to hold that. Angles are degrees.
fn cone(along: Vec3, center: Vec3, swing: f32, twist: f32) -> Socket {
    let (own, lean) = (arc(Vec3::X, along), arc(along, center));
    let swing = max(swing.to_radians(), rotation_vector(lean).length() + 10_f32.to_radians());
    let range = Range::Ball { swing: min(swing, 2.6), twist: [-twist.to_radians(), twist.to_radians()] };
    Socket { frames: [own, (lean * own).normalize()], range }
}

/// The joint of `bone`, which points `along`, to the limb of `above`.
pub(super) fn fit(
    rig: &Rig,
    anatomy: &Anatomy,
    (bone, above): (usize, Option<usize>),
    role: Role,
    along: Vec3,
) -> Socket {
    let along = along.normalize_or(Vec3::Y);
    match role {
        Role::Spine => cone(along, along, 25.0, 20.0),
        Role::Tip => cone(along, along, 35.0, 30.0),
        Role::Upper(limb) if limb.is_leg => {
            let lift = bend(rig, anatomy, limb).map_or(Vec3::ZERO, |axis| along.cross(axis));
            cone(along, along + lift * 0.6, 55.0, 25.0)
        }
        Role::Upper(_) => {
            let outward =
                anatomy.lateral * anatomy.aside(anatomy.pivot(bone) + along * anatomy.size * 0.1).signum();
            let center = along * 0.5 + outward + forward(anatomy) * 0.6 - Vec3::Y * 0.7;
            cone(along, center, 85.0, 45.0)
        }
        Role::Middle(limb) if above == Some(limb.upper) => {
            let axis = bend(rig, anatomy, limb).and_then(|axis| axis.reject_from(along).try_normalize());
            axis.map_or(cone(along, along, 60.0, 15.0), |axis| {
                let upper = anatomy.pivot(bone) - anatomy.pivot(limb.upper);
                let bent = atan2(upper.cross(along).dot(axis), upper.dot(along));
                let low = if limb.is_leg { BUCKLE.to_radians() - max(bent, 0.0) } else { min(-bent, 0.0) };
                let range = Range::Hinge([low, max(FOLD.to_radians() - max(bent, 0.0), low + 0.1)]);
                Socket { frames: [arc(Vec3::X, axis); 2], range }
            })
        }
        Role::Middle(_) | Role::End => cone(along, along, 30.0, 15.0),
    }
}

/// The way that a model faces: +Z as glTF has it, unless its feet point the other way.
fn forward(anatomy: &Anatomy) -> Vec3 {
    let (axis, height) = (anatomy.lateral.cross(Vec3::Y), anatomy.bounds.size().y);
    let level = |low: f32, high: f32| {
        let skin = anatomy.nodes.iter().flat_map(|node| &node.points).copied();
        mean(skin.filter(|point| (low * height..high * height).contains(&(point.y - anatomy.bounds.min.y))))
    };
    if (level(0.0, 0.04) - level(0.08, 0.16)).dot(axis) < -0.008 * anatomy.size { -axis } else { axis }
}

/// The axis about which a limb's middle joint folds.
fn bend(rig: &Rig, anatomy: &Anatomy, limb: Limb) -> Option<Vec3> {
    let middle = limb.middle?;
    let (pivot, last) = (anatomy.pivot(middle), anatomy.pivot(limb.last));
    let upper = (pivot - anatomy.pivot(limb.upper)).try_normalize()?;
    let end = if limb.last == middle { hull::far_end(pivot, &anatomy.nodes[middle].points) } else { last };
    let lower = (end - pivot).try_normalize()?;
    let bent = |turn: Quat| rotation_vector(arc(upper, turn * lower));

    let turns = turns_in_clips(rig, anatomy, [limb.upper, middle]);
    let swings = turns.iter().map(|&turn| rotation_vector(arc(lower, turn * lower)));
    let widest = swings.clone().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
    let at_rest = bent(Quat::IDENTITY);
    if widest.length() > TELLING.to_radians() {
        let axis = mean(swings.map(|it| it * it.dot(widest))).try_normalize()?;
        return Some(axis * mean(turns.iter().map(|&turn| bent(turn))).dot(axis).signum());
    }
    if at_rest.length() > TELLING.to_radians() {
        return at_rest.try_normalize();
    }
    let axis = lower.cross(forward(anatomy) * if limb.is_leg { -1.0 } else { 1.0 });
    // An arm that is held straight out in front folds upward.
    let axis = if axis.length() > 0.3 { axis } else { lower.cross(Vec3::Y) }.try_normalize()?;
    Some(if at_rest.dot(axis) < -HINTING.to_radians() { -axis } else { axis })
}

/// How the second joint is turned from its rest at some moments of the clips, with the first held at its own.
fn turns_in_clips(rig: &Rig, anatomy: &Anatomy, joints: [usize; 2]) -> Vec<Quat> {
    let clips = (0..).zip(&rig.clips).step_by(rig.clips.len().div_ceil(CLIPS).max(1));
    let samples = clips.flat_map(|(number, clip)| {
        (0..MOMENTS).map(move |at| ClipSample::new(number, clip.seconds * (at as f32 + 0.5) / MOMENTS as f32))
    });
    let turn = |sample: ClipSample| {
        let poses = rig.local_poses(&[sample]);
        let [upper, lower] = joints.map(|joint| {
            let now = rig.frame(&JointFrame::IDENTITY, &poses, Some(joint as u32));
            now.rotation * anatomy.nodes[joint].rest.rotation.conjugate()
        });
        upper.conjugate() * lower
    };
    samples.map(turn).collect()
}
