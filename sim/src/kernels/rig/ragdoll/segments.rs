//! Chooses the joints at which a ragdoll bends.
//!
//! A branch that is all on one side of the body is an arm, a leg or a wing. It bends where an elbow and a wrist would
//! be, at whichever of its joints are nearest. What is on the body's axis is a spine, a neck or a tail, and is cut into
//! even lengths. Lengths are shares of the model's size.

use std::collections::BTreeMap;

use super::anatomy::Anatomy;
use super::{MOST_LIMBS, Misfit};

/// The least reach of a limb, and of a head or a tail. Shorter: ears and jaws get bodies.
const LIMB_REACH: f32 = 0.15;
const AXIS_REACH: f32 = 0.09;
/// The least share of the skin on a branch. Less: straps and strands of hair get bodies.
const BRANCH_SHARE: f32 = 0.012;
/// The length of a piece of spine or tail. Shorter: more bodies.
const AXIS_LENGTH: f32 = 0.14;
/// The shortest hand or foot that is a body of its own.
const END_LENGTH: f32 = 0.075;
/// How far along a limb its elbow and its wrist are.
const BENDS: [f32; 2] = [0.4, 0.78];

/// What a joint of a ragdoll is, which decides its limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Spine,
    /// Of a neck or a tail.
    Tip,
    /// A shoulder or a hip, with the joints of its elbow or knee and of its far end, if it has those.
    Upper(Limb),
    Middle(Limb),
    End,
}

/// An arm or a leg.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limb {
    pub upper: usize,
    pub middle: Option<usize>,
    /// The last joint of its chain.
    pub last: usize,
    /// Whether it gets to the ground.
    pub is_leg: bool,
}

/// A run of joints, with the distance along it to each and then to its end.
struct Chain {
    joints: Vec<usize>,
    places: Vec<f32>,
}

impl Chain {
    /// `tail` is how far it goes past its last joint.
    fn new(anatomy: &Anatomy, joints: Vec<usize>, tail: f32) -> Self {
        let steps = joints.windows(2).map(|pair| anatomy.pivot(pair[0]).distance(anatomy.pivot(pair[1])));
        let mut places = vec![0.0];
        steps.chain([tail]).for_each(|step| places.push(places[places.len() - 1] + step));
        Self { joints, places }
    }

    fn length(&self) -> f32 {
        self.places[self.joints.len()]
    }

    /// Which of its joints after `after` is nearest to a place, leaving `room` on either side.
    fn nearest(&self, place: f32, after: usize, room: f32) -> Option<usize> {
        let has_room = |&at: &usize| {
            self.places[at] - self.places[after] >= room && self.length() - self.places[at] >= room
        };
        let miss = |at: usize| (self.places[at] - place).abs();
        // Of two that are as near as rounding can tell, the first is taken at any scale.
        let nearer =
            |best: usize, at: usize| if miss(at) < miss(best) - 1e-3 * self.length() { at } else { best };
        (after + 1..self.joints.len()).filter(has_room).reduce(nearer)
    }
}

/// The joints that become bodies.
pub(super) fn cut(anatomy: &Anatomy, chosen: &[(u32, bool)]) -> Result<BTreeMap<usize, Role>, Misfit> {
    let root = anatomy.order[0];
    let (mut found, mut open) = (Vec::new(), vec![root]);
    while let Some(first) = open.pop() {
        let mut joints = vec![first];
        let branches = loop {
            match &branches(anatomy, joints[joints.len() - 1])[..] {
                &[only] if anatomy.side(only).is_none() || anatomy.side(root).is_some() => joints.push(only),
                several => break several.to_vec(),
            }
        };
        let last = joints[joints.len() - 1];
        let (limbs, onward): (Vec<_>, Vec<_>) = branches.iter().partition(|&&it| anatomy.side(it).is_some());
        let tail = branches
            .iter()
            .map(|&it| anatomy.pivot(it).distance(anatomy.pivot(last)))
            .reduce(crate::math::max);
        let role = if branches.is_empty() && first != root { Role::Tip } else { Role::Spine };
        cut_axis(
            anatomy,
            &Chain::new(anatomy, joints, tail.unwrap_or_else(|| anatomy.reach(last))),
            role,
            &mut found,
        );
        limbs.into_iter().for_each(|limb| cut_limb(anatomy, limb, &mut found));
        open.extend(onward);
    }

    let mut cuts = BTreeMap::from([(root, Role::Spine)]);
    for &(joint, is_body) in chosen {
        let at = joint as usize;
        match is_body {
            true if !anatomy.nodes[at].is_member => return Err(Misfit::Bare(joint)),
            true => _ = cuts.insert(at, found.iter().find(|it| it.0 == at).map_or(Role::Tip, |it| it.1)),
            false if at == root => return Err(Misfit::Pelvis(joint)),
            false => found.retain(|it| it.0 != at),
        }
    }
    if cuts.len() > MOST_LIMBS {
        return Err(Misfit::TooMany);
    }
    // A centipede keeps the joints that move the most of it.
    found.retain(|it| !cuts.contains_key(&it.0));
    found.sort_by_key(|it| std::cmp::Reverse(anatomy.weight(it.0)));
    cuts.extend(found.into_iter().take(MOST_LIMBS - cuts.len()));
    Ok(cuts)
}

/// The children of a joint that are large enough to bend.
fn branches(anatomy: &Anatomy, joint: usize) -> Vec<usize> {
    let least = BRANCH_SHARE * anatomy.weight(anatomy.order[0]) as f32;
    let is_large = |&child: &usize| {
        let reach = if anatomy.side(child).is_some() { LIMB_REACH } else { AXIS_REACH };
        anatomy.weight(child) as f32 >= least && anatomy.reach(child) >= reach * anatomy.size
    };
    anatomy.nodes[joint].children.iter().copied().filter(is_large).collect()
}

fn cut_axis(anatomy: &Anatomy, chain: &Chain, role: Role, found: &mut Vec<(usize, Role)>) {
    let pieces =
        (chain.length() / (AXIS_LENGTH * anatomy.size) + 0.45).clamp(1.0, MOST_LIMBS as f32) as usize;
    let (step, mut last) = (chain.length() / pieces as f32, 0);
    found.push((chain.joints[0], role));
    for piece in 1..pieces {
        let place = step * piece as f32;
        if let Some(at) =
            chain.nearest(place, last, 0.4 * step).filter(|&at| chain.places[at] < place + 0.75 * step)
        {
            found.push((chain.joints[at], role));
            last = at;
        }
    }
}

fn cut_limb(anatomy: &Anatomy, first: usize, found: &mut Vec<(usize, Role)>) {
    // The way to the far end passes by twist bones, which end within the bone that they hang from.
    let farthest = |joint: usize| {
        let extent =
            |&child: &usize| anatomy.pivot(child).distance(anatomy.pivot(joint)) + anatomy.reach(child);
        let children = anatomy.nodes[joint].children.iter().map(|child| (extent(child), *child));
        children.max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    };
    let joints: Vec<usize> = std::iter::successors(Some(first), |&joint| farthest(joint)).collect();
    let last = joints[joints.len() - 1];
    let mut chain = Chain::new(anatomy, joints, anatomy.reach(last));
    // A collar bone is short, and leads out from the middle of the body. It stays with the trunk.
    let aside = |joint: usize| anatomy.aside(anatomy.pivot(joint)).abs();
    while let [first, second, _, ..] = chain.joints[..]
        && chain.places[1] < 0.3 * chain.length()
        && (aside(second) > 2.2 * aside(first) || chain.places[1] < 0.05 * chain.length())
    {
        chain = Chain::new(anatomy, chain.joints.split_off(1), anatomy.reach(last));
    }
    let middle = chain.nearest(BENDS[0] * chain.length(), 0, 0.15 * chain.length());
    let end =
        middle.and_then(|middle| chain.nearest(BENDS[1] * chain.length(), middle, 0.1 * chain.length()));
    let skin = anatomy.branch(first).into_iter().flat_map(|joint| &anatomy.nodes[joint].points);
    let lowest = skin.map(|point| point.y).fold(f32::MAX, crate::math::min);
    let limb = Limb {
        upper: chain.joints[0],
        middle: middle.map(|at| chain.joints[at]),
        last: end.map_or(last, |at| chain.joints[at]),
        is_leg: lowest < anatomy.bounds.min.y + 0.1 * anatomy.bounds.size().y,
    };
    found.push((limb.upper, Role::Upper(limb)));
    found.extend(limb.middle.map(|joint| (joint, Role::Middle(limb))));
    let end = end.map(|at| chain.joints[at]).filter(|&end| anatomy.reach(end) >= END_LENGTH * anatomy.size);
    found.extend(end.map(|joint| (joint, Role::End)));
}
