//! A shape in world space.

use super::compound::PlacedCompound;
use super::mass::Moments;
use super::shapes::ball::Ball;
use super::shapes::capsule::Capsule;
use super::shapes::cuboid::Cuboid;
use super::shapes::{ConvexForm, Form, with_form};
use super::wireframe::Pen;
use super::{PlacedMesh, slack};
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
    Compound(PlacedCompound<'a>),
}

/// A convex form, scaled, turned and moved by `frame`. Only a hull's scale can be negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convex<'a> {
    pub(super) form: Form<'a>,
    pub(super) frame: Transform,
}

impl<'a> Convex<'a> {
    /// The same, as a sphere, a capsule or a box if it is one: those have casts in closed form.
    #[inline(always)]
    pub(super) fn simplest(self) -> Solid<'a> {
        let Transform { position: center, rotation, scale } = self.frame;
        let uniform = scale.x == scale.y && scale.y == scale.z;
        match self.form {
            Form::Cuboid(_) => Solid::Box { center, rotation, half: scale },
            Form::Ball(_) if uniform => Solid::Sphere { center, radius: scale.x },
            Form::Capsule(Capsule { reach }) if uniform => {
                let axis = rotation * Vec3::new(0.0, reach * scale.y, 0.0);
                Solid::Capsule { a: center - axis, b: center + axis, radius: scale.x }
            }
            _ => Solid::Convex(self),
        }
    }

    fn aabb(&self) -> Aabb {
        let Self { form, frame } = self;
        let axes = Mat3::from_quat(frame.rotation).mul_diagonal_scale(frame.scale);
        let bounds = with_form!(form, it => it.bounds(axes));
        let doubt = slack(frame.position.abs() + bounds.min.abs().max(bounds.max.abs()));
        Aabb::new(frame.position + bounds.min, frame.position + bounds.max).grown(doubt)
    }

    /// How its mass is spread, along its own axes.
    #[inline(always)]
    pub(super) fn moments(&self) -> Moments {
        with_form!(self.form, it => it.moments(self.frame.scale))
    }
}

impl<'a> Solid<'a> {
    /// The inverse of [`Convex::simplest`]; `None` for a mesh, a compound, and what has no thickness.
    #[inline]
    fn convex(&self) -> Option<Convex<'a>> {
        let (form, frame) = match *self {
            Self::Mesh(_) | Self::Compound(_) => return None,
            Self::Sphere { radius, .. } | Self::Capsule { radius, .. } if radius <= 0.0 => return None,
            Self::Sphere { center, radius } => {
                (Form::Ball(Ball), Transform::at(center).scale(Vec3::splat(radius)))
            }
            Self::Capsule { a, b, radius } => {
                let (capsule, frame) = Capsule::around(a, b, radius);
                (Form::Capsule(capsule), frame)
            }
            Self::Box { center, rotation, half } => {
                (Form::Cuboid(Cuboid), Transform { position: center, rotation, scale: half })
            }
            Self::Convex(convex) => return Some(convex),
        };
        Some(Convex { form, frame })
    }

    /// Holds the whole shape.
    #[inline(always)]
    pub fn aabb(&self) -> Aabb {
        let around = |center: Vec3, half: Vec3| Aabb::around(center, half + slack(center.abs() + half));
        match *self {
            Self::Sphere { center, radius } => around(center, Vec3::splat(radius)),
            Self::Capsule { a, b, radius } => around((a + b) * 0.5, (b - a).abs() * 0.5 + radius),
            Self::Box { center, rotation, half } => around(center, Mat3::from_quat(rotation).abs() * half),
            Self::Convex(ref convex) => convex.aabb(),
            Self::Mesh(ref mesh) => mesh.aabb(),
            Self::Compound(ref compound) => compound.aabb(),
        }
    }

    /// Calls `visit` with each part of a compound that may touch `region`, and its number; or once with any other solid.
    #[inline]
    pub fn parts(&self, region: &Aabb, mut visit: impl FnMut(Option<u16>, &Self)) {
        match self {
            Self::Compound(compound) => compound.parts(region, |number, part| visit(Some(number), &part)),
            _ => visit(None, self),
        }
    }

    /// Calls `visit` with the number and the corners of every triangle that may touch `region`, anticlockwise
    /// from outside. Round shapes are faceted, with their corners on the true surface.
    pub fn triangles(&self, region: &Aabb, mut visit: impl FnMut(u32, [Vec3; 3])) {
        self.parts(region, |_, part| match (part, part.convex()) {
            (Self::Mesh(mesh), _) => mesh.triangles(region, &mut visit),
            (_, Some(Convex { form, frame })) => {
                with_form!(form, it => it.triangles(&frame, region, &mut visit))
            }
            (_, None) => {}
        });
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
            Self::Convex(Convex { form, frame }) => {
                with_form!(form, it => it.contains(frame.to_local(point)))
            }
            Self::Mesh(_) => false,
            Self::Compound(compound) => {
                let mut inside = false;
                compound.parts(&Aabb::new(point, point), |_, part| inside = inside || part.contains(point));
                inside
            }
        }
    }

    /// A point well inside; a mesh or a compound has none.
    pub fn center(&self) -> Option<Vec3> {
        match *self {
            Self::Sphere { center, .. } | Self::Box { center, .. } => Some(center),
            Self::Capsule { a, b, .. } => Some((a + b) * 0.5),
            Self::Convex(Convex { form, frame }) => Some(frame.to_world(with_form!(form, it => it.middle()))),
            Self::Mesh(_) | Self::Compound(_) => None,
        }
    }

    /// The same solid somewhere else.
    #[must_use]
    pub fn moved(mut self, by: Vec3) -> Self {
        match &mut self {
            Self::Sphere { center, .. } | Self::Box { center, .. } => *center += by,
            Self::Capsule { a, b, .. } => (*a, *b) = (*a + by, *b + by),
            Self::Convex(Convex { frame, .. })
            | Self::Mesh(PlacedMesh { frame, .. })
            | Self::Compound(PlacedCompound { frame, .. }) => frame.position += by,
        }
        self
    }

    /// Draws its debug lines.
    pub fn outline(&self, pen: &mut Pen<'_>) {
        self.parts(&self.aabb(), |_, part| match part.convex() {
            Some(Convex { form, frame }) => with_form!(form, it => it.outline(&frame, pen)),
            None => part.triangles(&part.aabb(), |_, [a, b, c]| {
                [(a, b), (b, c), (c, a)].into_iter().for_each(|(from, to)| pen.line(from, to));
            }),
        });
    }
}
