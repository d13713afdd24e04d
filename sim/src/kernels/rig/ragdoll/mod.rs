//! Fits a ragdoll to a skeleton and its skin, with no names to go by.
//!
//! [`anatomy`] finds which joints carry skin, and how they hang together. [`segments`] cuts that tree into a trunk, and
//! into limbs of up to three bones; fingers, twist bones and other helpers ride on the bone above them. Each piece
//! then gets a shape around its skin ([`hull`]) and a joint with limits ([`sockets`]).
//!
//! Every threshold is a share of the model's own size, so its units don't matter.

mod anatomy;
mod hull;
mod segments;
mod sockets;

use self::anatomy::Anatomy;
pub(crate) use self::hull::Form;
pub(crate) use self::sockets::{Range, Socket};
use super::frame::JointFrame;
use super::{Rig, SkinSample};
use crate::math::{Quat, Vec3};

/// The most bodies in a ragdoll: one for each bit of a mask.
pub(crate) const MOST_LIMBS: usize = 32;

/// One body of a ragdoll, at rest in the model's space.
#[derive(Clone, Debug)]
pub(crate) struct LimbFit {
    /// The joint that it moves, and that joint's frame.
    pub bone: u32,
    pub rest: JointFrame,
    /// An earlier limb. The first is the pelvis, and has none.
    pub parent: Option<usize>,
    pub form: Form,
    pub center: Vec3,
    pub rotation: Quat,
    pub socket: Socket,
}

/// A ragdoll as it was fitted.
#[derive(Debug)]
pub(crate) struct Fit {
    pub limbs: Vec<LimbFit>,
    /// By joint: the limb that it goes with.
    pub carriers: Vec<u8>,
    /// The joints that a limb must place, in order: its own, and those whose parents go with another limb or none.
    pub pinned: Vec<u32>,
    /// The model's longest side, and the height of its lowest point.
    pub size: f32,
    pub floor: f32,
}

/// Why a ragdoll cannot be fitted.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Misfit {
    NoSkin,
    /// This joint was to be a body, and neither it nor any under it moves the skin.
    Bare(u32),
    /// This joint was not to be a body, and is the one that all others hang from.
    Pelvis(u32),
    TooMany,
}

impl Fit {
    /// `chosen` says of some joints that they are to be bodies, or are not.
    pub fn new(rig: &Rig, skin: &SkinSample, chosen: &[(u32, bool)]) -> Result<Self, Misfit> {
        let anatomy = Anatomy::new(rig, skin).ok_or(Misfit::NoSkin)?;
        let cuts = segments::cut(&anatomy, chosen)?;
        let mut carriers = vec![0_u8; rig.joints.len()];
        let (mut bones, mut points) = (Vec::new(), Vec::<Vec<Vec3>>::new());
        for &joint in &anatomy.order {
            let node = &anatomy.nodes[joint];
            let above = node.parent.map(|parent| usize::from(carriers[parent]));
            let own = cuts.get(&joint).map(|&role| {
                bones.push((joint, above, role));
                points.push(Vec::new());
                bones.len() - 1
            });
            let limb = own.or(above).unwrap_or(0);
            carriers[joint] = limb as u8;
            points[limb].extend_from_slice(&node.points);
        }
        let mut pinned = Vec::new();
        for (at, (joint, node)) in rig.joints.iter().zip(&anatomy.nodes).enumerate() {
            let parent = joint.parent.map(|parent| parent as usize);
            if !node.is_member {
                carriers[at] = parent.map_or(0, |parent| carriers[parent]);
            }
            let strays = if node.is_member { node.parent != parent } else { !node.points.is_empty() };
            pinned.extend((strays || cuts.contains_key(&at)).then_some(at as u32));
        }
        let limb = |(at, &(bone, parent, role)): (usize, &(usize, Option<usize>, segments::Role))| {
            let (rest, points) = (anatomy.nodes[bone].rest, &points[at][..]);
            let mut children = bones.iter().filter(|it| it.1 == Some(at)).map(|it| anatomy.pivot(it.0));
            let next = children.next().filter(|_| children.next().is_none());
            let span = [rest.position(), next.unwrap_or_else(|| hull::far_end(rest.position(), points))];
            let (form, center, rotation) = hull::fit(points, span, next.is_some(), anatomy.size);
            let above = parent.map(|parent| bones[parent].0);
            let socket = sockets::fit(rig, &anatomy, (bone, above), role, span[1] - span[0]);
            LimbFit { bone: bone as u32, rest, parent, form, center, rotation, socket }
        };
        Ok(Self {
            limbs: bones.iter().enumerate().map(limb).collect(),
            carriers,
            pinned,
            size: anatomy.size,
            floor: anatomy.bounds.min.y,
        })
    }
}

/// The mean of some points; zero if there are none.
fn mean(points: impl IntoIterator<Item = Vec3>) -> Vec3 {
    let (sum, count) = points.into_iter().fold((Vec3::ZERO, 0_u32), |(sum, count), it| (sum + it, count + 1));
    sum / count.max(1) as f32
}

/// How far a point is from a line segment.
fn distance_to(point: Vec3, [from, to]: [Vec3; 2]) -> f32 {
    let line = to - from;
    let share = (point - from).dot(line) / crate::math::max(line.length_squared(), f32::MIN_POSITIVE);
    point.distance(from + line * share.clamp(0.0, 1.0))
}
