//! The convex shapes, a file each.
//!
//! A [`Form`] is a shape before it is scaled, turned and moved. All that the engine knows of one is in its
//! [`ConvexForm`]: its support mapping serves GJK, and so every cast, overlap and contact.

pub(super) mod ball;
pub(super) mod capsule;
pub(super) mod cuboid;
pub(super) mod cylinder;
pub(super) mod hull;
mod lathe;

use glam::DVec3;

use self::ball::Ball;
use self::capsule::Capsule;
use self::cuboid::Cuboid;
use self::cylinder::Cylinder;
use self::hull::Hull;
use super::mass::Moments;
use super::piece::{Piece, Polygon};
use super::wireframe::Pen;
use crate::math::{Mat3, Vec3};
use crate::{Aabb, Transform};

/// What a convex shape must tell. Points and directions are in its own, unscaled space unless a frame is given.
pub(super) trait ConvexForm {
    /// A point that is farthest along `toward`, and its number if it is a corner.
    fn support(&self, toward: DVec3) -> (DVec3, u8);

    /// For a polyhedron: the corner of a number, or some corner if there is none such.
    fn corner(&self, _number: u8) -> Option<DVec3> {
        None
    }

    /// The flat part of `piece` that looks most nearly along the world's `direction`, and holds its farthest point.
    fn feature(&self, piece: &Piece<'_>, direction: DVec3, out: &mut Polygon);

    /// Whether the point is inside or on the surface.
    fn contains(&self, point: Vec3) -> bool;

    /// The box around it once it is mapped by `axes`.
    fn bounds(&self, axes: Mat3) -> Aabb;

    /// How its mass is spread at this scale.
    fn moments(&self, scale: Vec3) -> Moments;

    /// The triangles of its surface that may touch `region`, numbered, and anticlockwise from outside.
    fn triangles(&self, frame: &Transform, region: &Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3]));

    /// Its debug lines.
    fn outline(&self, frame: &Transform, pen: &mut Pen<'_>);

    /// By how much the ellipsoid that fits in its box must grow to hold it.
    fn squareness(&self) -> f32 {
        3.0_f32.sqrt()
    }

    /// Whether every face of it is flat.
    fn is_polyhedron(&self) -> bool {
        false
    }

    /// A point well inside.
    fn middle(&self) -> Vec3 {
        Vec3::ZERO
    }

    /// The radii of the oval on which it rocks or rolls when its side `toward` lies on a plane; `None` if that is flat.
    fn rocker(&self, _scale: DVec3, _toward: DVec3) -> Option<DVec3> {
        None
    }
}

macro_rules! forms {
    ($($name:ident($form:ty)),*) => {
        /// A convex shape before it is scaled. The round ones have radius 1 and stand along Y.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Form<'a> {
            $($name($form)),*
        }

        /// Calls a method of [`ConvexForm`] on a [`Form`], with no virtual call in the way of inlining.
        macro_rules! with_form {
            ($it:expr, $bound:ident => $call:expr) => {
                match $it {
                    $($crate::geometry::shapes::Form::$name($bound) => $call),*
                }
            };
        }
        pub(super) use with_form;
    };
}

forms!(Ball(Ball), Capsule(Capsule), Cuboid(Cuboid), Cylinder(Cylinder), Hull(&'a Hull));

/// Makes the round shapes' triangles now, so that no tick has to.
pub(super) fn prepare() {
    for mesh in [&ball::FACETS, &capsule::FACETS, &cylinder::FACETS] {
        std::sync::LazyLock::force(mesh);
    }
}

/// 1 or −1, by the side of zero that each part is on.
#[inline]
pub(super) fn sides(vector: DVec3) -> DVec3 {
    vector.map(|part| if part < 0.0 { -1.0 } else { 1.0 })
}

/// The half extents of the ellipse or ellipsoid whose semi-axes are these.
#[inline]
fn oval_extent<const N: usize>(axes: [Vec3; N]) -> Vec3 {
    axes.iter().fold(Vec3::ZERO, |sum, axis| sum + axis * axis).map(f32::sqrt)
}
