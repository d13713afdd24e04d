//! A shape in world space.

use super::round::{BALL, CAPSULE, CYLINDER};
use super::{Hull, PlacedMesh, slack};
use crate::math::{Mat3, Quat, Vec3, max};
use crate::{Aabb, Transform};

/// A shape in world space, in the simplest form that its scale allows.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Solid<'a> {
    Sphere {
        center: Vec3,
        radius: f32,
    },
    /// All that is within `radius` of the segment from `a` to `b`.
    Capsule {
        a: Vec3,
        b: Vec3,
        radius: f32,
    },
    Box {
        center: Vec3,
        rotation: Quat,
        half: Vec3,
    },
    Convex(Convex<'a>),
    /// A surface with two sides and no inside.
    Mesh(PlacedMesh<'a>),
}

/// A convex form, scaled, turned and moved by `frame`. Only a hull's scale can be negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convex<'a> {
    pub form: Form<'a>,
    pub frame: Transform,
}

/// A convex shape before it is scaled. The round ones have radius 1 and stand along Y.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    Ball,
    /// Its caps are centred at ±`reach`.
    Capsule {
        reach: f32,
    },
    /// From −1 to 1.
    Cylinder,
    Hull(&'a Hull),
}

/// A box's faces, two triangles each. Bits 0, 1 and 2 of a corner choose its side in x, y and z.
const BOX_FACES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

impl Solid<'_> {
    /// Holds the whole shape.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        let around = |center: Vec3, half: Vec3| Aabb::around(center, half + slack(center.abs() + half));
        match *self {
            Self::Sphere { center, radius } => around(center, Vec3::splat(radius)),
            Self::Capsule { a, b, radius } => around((a + b) * 0.5, (b - a).abs() * 0.5 + radius),
            Self::Box { center, rotation, half } => around(center, Mat3::from_quat(rotation).abs() * half),
            Self::Convex(Convex { form, frame }) => {
                let turn = Mat3::from_quat(frame.rotation);
                let (x, y, z) =
                    (turn.x_axis * frame.scale.x, turn.y_axis * frame.scale.y, turn.z_axis * frame.scale.z);
                let root = |squares: Vec3| squares.map(f32::sqrt);
                let half = match form {
                    Form::Ball => root(x * x + y * y + z * z),
                    Form::Capsule { reach } => root(x * x + y * y + z * z) + y.abs() * reach,
                    Form::Cylinder => root(x * x + z * z) + y.abs(),
                    Form::Hull(hull) => return hull.mesh.placed(&frame).aabb(),
                };
                around(frame.position, half)
            }
            Self::Mesh(mesh) => mesh.aabb(),
        }
    }

    /// Calls `visit` with the number and the corners of every triangle that may touch `region`, anticlockwise
    /// from outside. Round shapes are faceted, with their corners on the true surface.
    pub fn triangles(&self, region: &Aabb, mut visit: impl FnMut(u32, [Vec3; 3])) {
        let Convex { form, frame } = match *self {
            Self::Mesh(mesh) => return mesh.triangles(region, visit),
            Self::Box { center, rotation, half } => {
                let corners = box_corners(center, rotation, half);
                let triangles = BOX_FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
                for (index, triangle) in (0..).zip(triangles) {
                    let triangle = triangle.map(|corner| corners[corner]);
                    if Aabb::of(triangle).overlaps(region) {
                        visit(index, triangle);
                    }
                }
                return;
            }
            Self::Sphere { radius, .. } | Self::Capsule { radius, .. } if radius <= 0.0 => return,
            Self::Sphere { center, radius } => {
                Convex { form: Form::Ball, frame: Transform::at(center).scale(Vec3::splat(radius)) }
            }
            Self::Capsule { a, b, radius } => {
                let (frame, reach) = capsule_frame(a, b, radius);
                Convex { form: Form::Capsule { reach }, frame }
            }
            Self::Convex(convex) => convex,
        };
        let mesh = match form {
            Form::Ball => &*BALL,
            Form::Cylinder => &*CYLINDER,
            Form::Hull(hull) => &hull.mesh,
            Form::Capsule { reach } => {
                return CAPSULE.placed(&frame).stretched_triangles(reach, region, visit);
            }
        };
        mesh.placed(&frame).triangles(region, visit);
    }

    /// Whether the point is inside or on the surface. Nothing is inside a mesh.
    pub fn contains(&self, point: Vec3) -> bool {
        match *self {
            Self::Sphere { center, radius } => point.distance_squared(center) <= radius * radius,
            Self::Capsule { a, b, radius } => {
                let along = (point - a).dot(b - a) / max(a.distance_squared(b), f32::MIN_POSITIVE);
                point.distance_squared(a + (b - a) * along.clamp(0.0, 1.0)) <= radius * radius
            }
            Self::Box { center, rotation, half } => {
                (rotation.conjugate() * (point - center)).abs().cmple(half).all()
            }
            Self::Convex(Convex { form, frame }) => form.contains(frame.to_local(point)),
            Self::Mesh(_) => false,
        }
    }
}

impl Form<'_> {
    fn contains(&self, point: Vec3) -> bool {
        match *self {
            Self::Ball => point.length_squared() <= 1.0,
            Self::Capsule { reach } => point.with_y(max(point.y.abs() - reach, 0.0)).length_squared() <= 1.0,
            Self::Cylinder => point.y.abs() <= 1.0 && point.with_y(0.0).length_squared() <= 1.0,
            Self::Hull(hull) => hull.mesh.indices().iter().all(|face| {
                let [a, b, c] = face.map(|corner| hull.mesh.points()[corner as usize].as_dvec3());
                (b - a).cross(c - a).dot(point.as_dvec3() - a) <= 0.0
            }),
        }
    }
}

/// Bits 0, 1 and 2 of a corner's number choose its side in x, y and z.
pub(crate) fn box_corners(center: Vec3, rotation: Quat, half: Vec3) -> [Vec3; 8] {
    let turn = Mat3::from_quat(rotation);
    std::array::from_fn(|corner| {
        let side = |bit: usize| if corner >> bit & 1 == 0 { -1.0 } else { 1.0 };
        center + turn * (half * Vec3::new(side(0), side(1), side(2)))
    })
}

/// The frame and the reach that make a [`Form::Capsule`] of a segment and a radius.
pub(crate) fn capsule_frame(a: Vec3, b: Vec3, radius: f32) -> (Transform, f32) {
    let axis = (b - a).normalize_or(Vec3::Y);
    let axis = if axis.y < 0.0 { -axis } else { axis };
    let rotation = Quat::from_xyzw(axis.z, 0.0, -axis.x, 1.0 + axis.y).normalize();
    (
        Transform { position: (a + b) * 0.5, rotation, scale: Vec3::splat(radius) },
        a.distance(b) * 0.5 / radius,
    )
}
