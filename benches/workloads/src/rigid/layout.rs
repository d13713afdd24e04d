//! A scene of rigid bodies, as data.

use std::f32::consts::TAU;

use tickwork_sim::math::{Vec3, sin_cos, vec3};

use super::{Dolls, Scene};
use crate::{Block, Terrain};

/// Everything that is in a [`Scene`]. Nothing has damping or rolling resistance.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Which scene it is.
    pub scene: Scene,
    /// The ground, if it is a mesh.
    pub terrain: Option<Terrain>,
    /// Static boxes, none of them turned. The first is the floor.
    pub blocks: Vec<Block>,
    /// The shapes that the pieces share.
    pub forms: Vec<Form>,
    /// The bodies.
    pub pieces: Vec<Piece>,
    /// Ball joints.
    pub links: Vec<Link>,
    /// What an engine builds in place of the pieces and the links, which are then their limbs and joints.
    pub dolls: Option<Dolls>,
    /// Of every surface, so that no engine's rule for mixing two of them matters.
    pub restitution: f32,
    /// Whether bodies may sleep.
    pub sleep: bool,
    /// Whether bodies collide.
    pub collide: bool,
}

/// A convex shape, in metres.
#[derive(Clone, Debug)]
pub enum Form {
    /// A box of this full size.
    Box(Vec3),
    /// A ball of this radius.
    Ball(f32),
    /// A capsule along Y.
    Capsule {
        /// Of its caps.
        radius: f32,
        /// From its middle to the centre of a cap.
        half_length: f32,
    },
    /// The hull of these points.
    Hull(Vec<Vec3>),
}

/// A body, which starts still and unturned.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// An index into [`Layout::forms`].
    pub form: usize,
    /// Where it starts.
    pub position: Vec3,
    /// How it moves.
    pub role: Role,
}

/// How a piece moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// As a dynamic body of [`Layout::MASS`].
    Free,
    /// Not at all.
    Fixed,
    /// As a kinematic body, by [`Layout::pusher_at`].
    Pusher,
}

/// A ball joint between two pieces, which do not collide with each other.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// Indices into [`Layout::pieces`]. The second is free.
    pub pieces: [usize; 2],
    /// In the space of each.
    pub anchors: [Vec3; 2],
}

impl Layout {
    /// Seconds a tick.
    pub const DT: f32 = 1.0 / 60.0;
    /// Metres a second squared.
    pub const GRAVITY: Vec3 = vec3(0.0, -9.81, 0.0);
    /// Of every surface.
    pub const FRICTION: f32 = 0.5;
    /// Kilograms of every free piece, spread evenly through it.
    pub const MASS: f32 = 100.0;
    /// Seconds that the pusher takes to go round. It goes straight for each of them.
    pub(super) const LAP: u32 = 60;

    /// Where the pusher is after `ticks`: on a circle of radius 35 m.
    pub fn pusher_at(ticks: u32) -> Vec3 {
        let corner = |second: u32| {
            let (sin, cos) = sin_cos((second % Self::LAP) as f32 / Self::LAP as f32 * TAU);
            vec3(35.0 * cos, 12.0, -35.0 * sin)
        };
        corner(ticks / 60).lerp(corner(ticks / 60 + 1), (ticks % 60) as f32 / 60.0)
    }
}
