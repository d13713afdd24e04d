//! The joints that carry skin, as one tree.
//!
//! That is mostly the skeleton's own, less its cameras, targets and the root on the floor. But exporters also hang feet
//! from an IK control, or every bone from the armature. Such strays are joined to the bone that they lie against.

use super::{distance_to, mean};
use crate::Aabb;
use crate::kernels::rig::frame::JointFrame;
use crate::kernels::rig::{Rig, SkinSample};
use crate::math::{Vec3, max, min};

/// The share of the skin that a joint at the top of a skeleton needs to be a part of the body. Smaller: a root that has
/// a few stray vertices is taken for the pelvis.
const TOP_SHARE: f32 = 0.01;
/// The share of a branch's skin that is on one side of the body if it is an arm, a leg or a wing.
const ONE_SIDED: f32 = 0.85;
/// The most joints that are compared with each other, to find a stray's place or the plane of symmetry.
const COMPARED: usize = 512;

#[derive(Clone)]
pub(super) struct Node {
    pub rest: JointFrame,
    /// Whether it is in the tree.
    pub is_member: bool,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Its own skin.
    pub points: Vec<Vec3>,
    /// How many points it and its descendants have on each side of the body.
    sides: [u32; 2],
}

pub(super) struct Anatomy {
    /// By joint.
    pub nodes: Vec<Node>,
    /// The tree's joints, each after its parent.
    pub order: Vec<usize>,
    pub bounds: Aabb,
    /// The longest side of that.
    pub size: f32,
    /// Across the plane of symmetry, and a point on that.
    pub lateral: Vec3,
    pub middle: Vec3,
}

impl Anatomy {
    /// `None` if there is no skin, or it has no size.
    pub fn new(rig: &Rig, skin: &SkinSample) -> Option<Self> {
        let bounds = skin.points.iter().fold(Aabb::EMPTY, |all, &it| all.union(&Aabb::new(it, it)));
        let size = Some(bounds.size().max_element()).filter(|size| *size > 1e-9 && !bounds.is_empty())?;
        let mut frames = Vec::new();
        rig.frames(&JointFrame::IDENTITY, &rig.local_poses(&[]), &mut frames);
        let node = |rest| Node {
            rest,
            is_member: false,
            parent: None,
            children: vec![],
            points: vec![],
            sides: [0; 2],
        };
        let mut nodes: Vec<Node> = frames.into_iter().map(node).collect();
        skin.points
            .iter()
            .zip(&skin.joints)
            .for_each(|(&point, &joint)| nodes[joint as usize].points.push(point));
        let middle = mean(skin.points.iter().copied());
        let mut anatomy = Self { nodes, order: Vec::new(), bounds, size, lateral: Vec3::X, middle };
        // A model faces along Z unless it is plainly more symmetric the other way.
        if anatomy.asymmetry(Vec3::Z) < 0.5 * anatomy.asymmetry(Vec3::X) - 0.002 * size {
            anatomy.lateral = Vec3::Z;
        }
        let tops = anatomy.follow_skeleton(rig, skin.points.len());
        anatomy.join(tops)?;
        Some(anatomy)
    }

    pub fn pivot(&self, joint: usize) -> Vec3 {
        self.nodes[joint].rest.position()
    }

    /// How many points a joint and its descendants have.
    pub fn weight(&self, joint: usize) -> u32 {
        self.nodes[joint].sides.iter().sum()
    }

    /// How far a point is from the plane of symmetry, and on which side.
    pub fn aside(&self, point: Vec3) -> f32 {
        (point - self.middle).dot(self.lateral)
    }

    /// The side that nearly all of a branch is on; `None` if it is on the body's axis.
    pub fn side(&self, joint: usize) -> Option<usize> {
        self.nodes[joint].sides.iter().position(|&count| count as f32 > ONE_SIDED * self.weight(joint) as f32)
    }

    /// A joint and its descendants, each after its parent.
    pub fn branch(&self, joint: usize) -> Vec<usize> {
        let (mut members, mut next) = (vec![joint], 0);
        while let Some(&member) = members.get(next) {
            members.extend_from_slice(&self.nodes[member].children);
            next += 1;
        }
        members
    }

    /// How far the skin of a branch gets from its first joint.
    pub fn reach(&self, joint: usize) -> f32 {
        let points = self.branch(joint).into_iter().flat_map(|member| &self.nodes[member].points);
        points.map(|point| point.distance(self.pivot(joint))).fold(0.0, max)
    }

    /// The mean distance from the mirror image of a joint to the nearest joint.
    fn asymmetry(&self, across: Vec3) -> f32 {
        let fleshy = self.nodes.iter().filter(|node| !node.points.is_empty());
        let centers: Vec<Vec3> =
            fleshy.map(|node| mean(node.points.iter().copied())).take(COMPARED).collect();
        let miss = |&center: &Vec3| {
            let image = center - across * (2.0 * (center - self.middle).dot(across));
            centers.iter().map(|other| other.distance(image)).fold(f32::MAX, min)
        };
        centers.iter().map(miss).sum::<f32>() / centers.len() as f32
    }

    /// Takes the skeleton's own links between the joints that matter, and returns those that are left with no parent.
    fn follow_skeleton(&mut self, rig: &Rig, points: usize) -> Vec<usize> {
        for (at, joint) in rig.joints.iter().enumerate().rev() {
            let left = self.nodes[at].points.iter().filter(|&&point| self.aside(point) > 0.0).count() as u32;
            let node = &mut self.nodes[at];
            node.sides = [node.sides[0] + left, node.sides[1] + node.points.len() as u32 - left];
            let sides = node.sides;
            joint.parent.into_iter().for_each(|parent| self.credit(parent as usize, sides));
        }
        let mut tops = Vec::new();
        for (at, joint) in rig.joints.iter().enumerate() {
            let parent = joint.parent.map(|parent| parent as usize).filter(|&it| self.nodes[it].is_member);
            let (own, all) = (self.nodes[at].points.len() as u32, self.weight(at));
            // A thin bone at the top of a chain is a part of it if it lies against its skin, as a root on the floor does not.
            let is_top =
                own as f32 >= TOP_SHARE * points as f32 || own == all || own > 0 && self.is_embedded(at);
            if all > 0 && (parent.is_some() || is_top) {
                (self.nodes[at].is_member, self.nodes[at].parent) = (true, parent);
                parent.map_or(&mut tops, |parent| &mut self.nodes[parent].children).push(at);
            }
        }
        tops
    }

    fn is_embedded(&self, joint: usize) -> bool {
        let pivot = self.pivot(joint);
        let is_near = self.nodes[joint].points.iter().all(|point| point.distance(pivot) < 0.15 * self.size);
        is_near && pivot.y > self.bounds.min.y + 0.02 * self.size
    }

    fn credit(&mut self, joint: usize, [left, right]: [u32; 2]) {
        let sides = &mut self.nodes[joint].sides;
        *sides = [sides[0] + left, sides[1] + right];
    }

    /// Makes one tree of several, nearest first as in Prim's method. Its root is the most central of the large ones.
    fn join(&mut self, mut tops: Vec<usize>) -> Option<()> {
        let heaviest = tops.iter().map(|&top| self.weight(top)).max()?;
        let remoteness = |top: usize| {
            let is_minor = 3 * self.weight(top) < heaviest || self.side(top).is_some() && tops.len() > 1;
            self.pivot(top).distance(self.middle) + if is_minor { 4.0 * self.size } else { 0.0 }
        };
        let root = tops.iter().copied().min_by(|&a, &b| remoteness(a).total_cmp(&remoteness(b)))?;
        tops.retain(|&top| top != root);
        let mut strays: Vec<_> = tops.into_iter().map(|top| (f32::MAX, top, root)).collect();
        let (mut joined, mut compared) = (root, 0);
        loop {
            let hosts = self.branch(joined).into_iter().filter(|&it| !self.nodes[it].points.is_empty());
            for host in hosts.take(COMPARED.saturating_sub(compared)) {
                let (pivot, center) = (self.pivot(host), mean(self.nodes[host].points.iter().copied()));
                for (nearest, stray, best) in &mut strays {
                    let is_opposite = self.side(host).zip(self.side(*stray)).is_some_and(|(a, b)| a != b);
                    // A bone that starts at the same place is a sibling, and the one that ends there is the parent.
                    let distance = distance_to(self.pivot(*stray), [center, 2.0 * center - pivot]);
                    let distance = if self.side(host).is_none() {
                        min(distance, self.pivot(*stray).distance(pivot))
                    } else {
                        distance
                    };
                    if distance < *nearest && !is_opposite {
                        (*nearest, *best) = (distance, host);
                    }
                }
                compared += 1;
            }
            let Some(next) = (0..strays.len()).min_by(|&a, &b| strays[a].0.total_cmp(&strays[b].0)) else {
                break;
            };
            let (_, stray, host) = strays.swap_remove(next);
            self.nodes[stray].parent = Some(host);
            self.nodes[host].children.push(stray);
            joined = stray;
        }
        self.order = self.branch(root);
        self.recount();
        Some(())
    }

    /// Counts each branch's points again, by the links of the tree.
    fn recount(&mut self) {
        for joint in self.order.clone().into_iter().rev() {
            let node = &self.nodes[joint];
            let left = node.points.iter().filter(|&&point| self.aside(point) > 0.0).count() as u32;
            let own = [left, node.points.len() as u32 - left];
            let below = node.children.iter().map(|&child| self.nodes[child].sides);
            self.nodes[joint].sides = below.fold(own, |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
        }
    }
}
