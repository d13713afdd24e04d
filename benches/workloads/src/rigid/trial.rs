//! Times an engine on a layout, and checks that it did the work.

use std::fmt;
use std::time::Duration;

use tickwork_sim::math::{Quat, Vec3};

use super::scenes::{HILLS_REACH, hills};
use super::{Layout, Link, Role, Scene};
use crate::run::{mean, time, within};

/// Something that can play a [`Layout`].
pub trait Physics {
    /// Advances one tick.
    fn step(&mut self);
    /// The position and rotation of each piece, in the layout's order.
    fn poses(&self) -> Vec<(Vec3, Quat)>;
}

/// An engine that is being timed.
#[derive(Debug)]
pub struct Trial<P: ?Sized> {
    ticks: u32,
    stepping: Duration,
    /// The engine.
    pub physics: P,
}

impl<P: Physics> Trial<P> {
    /// With no tick played.
    pub fn new(physics: P) -> Self {
        Self { ticks: 0, stepping: Duration::ZERO, physics }
    }
}

impl<P: Physics + ?Sized> Trial<P> {
    /// Steps and times `ticks` more.
    pub fn advance(&mut self, ticks: u32) {
        self.stepping += time(|| (0..ticks).for_each(|_| self.physics.step()));
        self.ticks += ticks;
    }

    /// The mean time of a tick.
    pub fn milliseconds(&self) -> f64 {
        self.stepping.as_secs_f64() * 1e3 / f64::from(self.ticks)
    }

    /// What it has made of the layout so far.
    pub fn outcome(&self, layout: &Layout) -> Outcome {
        let poses = self.physics.poses();
        assert_eq!(poses.len(), layout.pieces.len(), "each piece has a pose");
        // Where each piece of a role started, and where it is.
        let with_role = |role: Role| -> Vec<(Vec3, Vec3)> {
            let pieces = layout.pieces.iter().zip(&poses).filter(|(piece, _)| piece.role == role);
            pieces.map(|(piece, pose)| (piece.position, pose.0)).collect()
        };
        let (free, pusher) = (with_role(Role::Free), with_role(Role::Pusher));
        let gap = |link: &Link| {
            let [first, second] = [0, 1].map(|end| {
                let (position, rotation) = poses[link.pieces[end]];
                position + rotation * link.anchors[end]
            });
            first.distance(second)
        };
        Outcome {
            scene: layout.scene,
            ticks: self.ticks,
            height: mean(free.iter().map(|(_, now)| now.y)),
            stray: free.iter().map(|&(start, now)| (now - start).with_y(0.0).length()).fold(0.0, f32::max),
            fallen: free.iter().filter(|(_, now)| !now.is_finite() || layout.buries(*now)).count(),
            gap: layout.links.iter().map(gap).reduce(f32::max),
            pusher_error: pusher.first().map_or(0.0, |(_, now)| now.distance(Layout::pusher_at(self.ticks))),
        }
    }
}

impl Layout {
    /// Whether a point is under the ground. What has gone over the edge is not.
    fn buries(&self, point: Vec3) -> bool {
        if self.dolls.is_some() {
            return point.y < super::dolls::ground(point.x, point.z).y - 0.03;
        }
        // The triangles cut up to 0.3 m under the curve of the hills.
        let under_hills = || {
            point.with_y(0.0).abs().max_element() < HILLS_REACH && point.y < hills(point.x, point.z).y - 0.5
        };
        self.terrain.is_some() && under_hills()
            || self.blocks.first().is_some_and(|floor| floor.covers(point, 0.0) && point.y < 0.0)
    }
}

/// What a trial achieved. Lengths are in metres.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    scene: Scene,
    ticks: u32,
    /// The mean height of the free pieces.
    height: f32,
    /// The furthest that one has moved sideways.
    stray: f32,
    /// How many are under the ground, or not finite.
    fallen: usize,
    /// The widest between the two anchors of a link.
    gap: Option<f32>,
    /// How far the pusher is from where it should be.
    pusher_error: f32,
}

impl Outcome {
    /// Says what is wrong, if this is not what any engine should make of the scene.
    ///
    /// The height is checked only after [`Scene::ticks`], as it changes until a pile has settled.
    pub fn check(&self) -> Result<(), String> {
        if self.fallen > 0 {
            return Err(format!("{} bodies fell through the ground", self.fallen));
        }
        within("the pusher's distance from its path", self.pusher_error, 0.0, 0.01)?;
        within("the widest joint gap", self.gap.unwrap_or(0.0), 0.0, 0.02)?;
        // A pyramid's and the net's height is that of rigid parts, with room for soft contacts and joints. A pile's
        // is what the three engines agree on.
        let (height, tolerance, stray) = match self.scene {
            Scene::LargePyramid => (33.5, 0.5, 0.5),
            Scene::ManyPyramids => (3.5, 0.05, 0.1),
            Scene::SquarePyramid => (7.774, 0.05, 0.5),
            Scene::ConvexPile => (7.1, 0.7, f32::INFINITY),
            Scene::Junkyard => (8.0, 0.4, f32::INFINITY),
            Scene::ConvexOnMesh => (-3.07, 0.3, f32::INFINITY),
            Scene::JointGrid => (50.0, 0.5, 0.1),
            Scene::Ragdolls => (0.0, 0.25, 4.5),
        };
        within("the furthest move sideways", self.stray, 0.0, stray)?;
        if self.ticks == self.scene.ticks() {
            within("the mean height", self.height, height, tolerance)?;
        }
        Ok(())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mean height {:.3} m, at most {:.3} m sideways, ", self.height, self.stray)?;
        match self.gap {
            Some(gap) => write!(f, "widest joint gap {:.1} mm", gap * 1e3),
            None => write!(f, "{} fallen through", self.fallen),
        }
    }
}
