//! A convex shape as GJK and the narrow phase see it: how far it reaches in a direction, and with which face.
//!
//! Pieces are in double precision. A resting gap is a ten-thousandth of a metre beside a floor a hundred metres wide,
//! and in single precision the direction across it would be noise.

use glam::{DMat3, DQuat, DVec3};

use super::shapes::cuboid::Cuboid;
use super::shapes::{ConvexForm, Form, sides, with_form};
use super::{Convex, Solid};
use crate::math::{Quat, Vec3};

/// The most corners of a face that are used.
pub(super) const FACE_CORNERS: usize = 12;
/// Clipping one face by another leaves at most the corners of both.
const POLYGON_CORNERS: usize = 2 * FACE_CORNERS;

/// A point, a segment or a convex polygon, in either winding.
#[derive(Clone, Default)]
pub(super) struct Polygon {
    corners: [DVec3; POLYGON_CORNERS],
    len: usize,
    /// Outward, if it is a face; otherwise zero.
    pub normal: DVec3,
}

impl Polygon {
    #[inline]
    pub fn set(&mut self, normal: DVec3, corners: impl IntoIterator<Item = DVec3>) {
        (self.len, self.normal) = (0, normal);
        corners.into_iter().for_each(|corner| self.push(corner));
    }

    #[inline]
    pub fn push(&mut self, corner: DVec3) {
        if let Some(place) = self.corners.get_mut(self.len) {
            *place = corner;
            self.len += 1;
        }
    }

    #[inline]
    pub fn corners(&self) -> &[DVec3] {
        &self.corners[..self.len]
    }
}

/// A piece before it is scaled and rounded.
#[derive(Clone, Copy, Debug)]
pub(super) enum Core<'a> {
    Point,
    /// From −1 to 1 along Y.
    Segment,
    /// Its corners, from its centre, are the piece's `axes`, and its unit normal is the piece's `scale`.
    Triangle,
    Form(Form<'a>),
}

/// All that is within `radius` of a convex core.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece<'a> {
    pub core: Core<'a>,
    pub center: DVec3,
    /// Unit axes.
    pub axes: DMat3,
    pub scale: DVec3,
    pub radius: f64,
}

/// A rotation as a matrix whose columns are unit vectors in double precision, which the quaternion is not.
#[inline]
fn axes_of(rotation: Quat) -> DMat3 {
    let DQuat { x, y, z, w } = rotation.as_dquat();
    let (v, twice) = (DVec3::new(x, y, z), 2.0 / (x * x + y * y + z * z + w * w));
    let (s, square) = (v * twice, v * v * twice);
    DMat3::from_cols(
        DVec3::new(1.0 - square.y - square.z, x * s.y + w * s.z, x * s.z - w * s.y),
        DVec3::new(x * s.y - w * s.z, 1.0 - square.x - square.z, y * s.z + w * s.x),
        DVec3::new(x * s.z + w * s.y, y * s.z - w * s.x, 1.0 - square.x - square.y),
    )
}

impl<'a> Piece<'a> {
    /// `None` for a mesh or a compound.
    #[inline]
    pub fn of(solid: &Solid<'a>) -> Option<Self> {
        let sharp = |form, center: Vec3, rotation, scale: Vec3| Self {
            core: Core::Form(form),
            center: center.as_dvec3(),
            axes: axes_of(rotation),
            scale: scale.as_dvec3(),
            radius: 0.0,
        };
        Some(match *solid {
            Solid::Sphere { center, radius } => Self::rounded(center, center, radius),
            Solid::Capsule { a, b, radius } => Self::rounded(a, b, radius),
            Solid::Box { center, rotation, half } => sharp(Form::Cuboid(Cuboid), center, rotation, half),
            Solid::Convex(Convex { form, frame }) => sharp(form, frame.position, frame.rotation, frame.scale),
            Solid::Mesh(_) | Solid::Compound(_) => return None,
        })
    }

    #[inline]
    fn rounded(a: Vec3, b: Vec3, radius: f32) -> Self {
        let (core, (axis, length)) = match a == b {
            true => (Core::Point, (DVec3::Y, 0.0)),
            false => (Core::Segment, (b.as_dvec3() - a.as_dvec3()).normalize_and_length()),
        };
        let (center, axes) =
            (a.as_dvec3().midpoint(b.as_dvec3()), DMat3::from_cols(DVec3::ZERO, axis, DVec3::ZERO));
        Self { core, center, axes, scale: DVec3::Y * (length * 0.5), radius: radius.into() }
    }

    /// One with no area has no normal.
    #[inline]
    pub fn triangle(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        let (center, normal) = ((a + b + c) * (1.0 / 3.0), (b - a).cross(c - a).normalize_or_zero());
        let axes = DMat3::from_cols(a - center, b - center, c - center);
        Self { core: Core::Triangle, center, axes, scale: normal, radius: 0.0 }
    }

    #[inline]
    pub fn moved(&self, by: DVec3) -> Self {
        Self { center: self.center + by, ..*self }
    }

    /// This, turned about a point.
    #[inline]
    pub fn turned(&self, rotation: DQuat, pivot: DVec3) -> Self {
        let turn = DMat3::from_quat(rotation);
        let scale = if self.is_triangle() { turn * self.scale } else { self.scale };
        Self { center: pivot + turn * (self.center - pivot), axes: turn * self.axes, scale, ..*self }
    }

    #[inline]
    pub fn is_triangle(&self) -> bool {
        matches!(self.core, Core::Triangle)
    }

    /// Whether every face of it is flat.
    #[inline]
    pub fn is_polyhedron(&self) -> bool {
        match self.core {
            Core::Form(form) => with_form!(form, it => it.is_polyhedron()),
            _ => self.is_triangle(),
        }
    }

    /// Not for a triangle.
    #[inline]
    pub fn to_world(self, local: DVec3) -> DVec3 {
        self.center + self.axes * (local * self.scale)
    }

    /// The ends of the line along Y through `side` that reaches so far each way.
    #[inline]
    pub fn upright(&self, side: DVec3, reach: f64) -> [DVec3; 2] {
        [-reach, reach].map(|y| self.to_world(side + DVec3::Y * y))
    }

    /// A direction's parts along the piece's axes; for a triangle, the heights of its corners.
    #[inline]
    pub fn along_axes(&self, direction: DVec3) -> DVec3 {
        self.axes.mul_transpose_vec3(direction)
    }

    /// A triangle's corners.
    #[inline]
    pub fn corners(&self) -> [DVec3; 3] {
        [self.axes.x_axis + self.center, self.axes.y_axis + self.center, self.axes.z_axis + self.center]
    }

    /// A triangle's normal, on the side that `point` is on.
    #[inline]
    pub fn normal_toward(&self, point: DVec3) -> DVec3 {
        if self.scale.dot(point - self.center) < 0.0 { -self.scale } else { self.scale }
    }

    /// A point that is well inside.
    #[inline]
    pub fn middle(&self) -> DVec3 {
        match self.core {
            Core::Form(form @ Form::Hull(_)) => self.to_world(with_form!(form, it => it.middle()).as_dvec3()),
            _ => self.center,
        }
    }

    /// The point of the core that is farthest along `direction`.
    #[inline]
    pub fn support(&self, direction: DVec3) -> DVec3 {
        self.farthest(direction).0
    }

    /// The same, with its number if it is a corner.
    #[inline(always)]
    pub fn farthest(&self, direction: DVec3) -> (DVec3, u8) {
        let toward = self.along_axes(direction);
        match self.core {
            Core::Form(form) => {
                let (point, number) = with_form!(form, it => it.support(toward * self.scale));
                (self.to_world(point), number)
            }
            Core::Triangle => {
                (self.center + self.axes.col(toward.max_position()), toward.max_position() as u8)
            }
            Core::Segment => (self.to_world(sides(toward)), u8::from(toward.y < 0.0)),
            Core::Point => (self.center, 0),
        }
    }

    /// The corner of a number, or of the nearest that there is; `None` for a curve.
    #[inline]
    pub fn corner(&self, number: u8) -> Option<DVec3> {
        match self.core {
            Core::Form(form) => with_form!(form, it => it.corner(number)).map(|point| self.to_world(point)),
            Core::Triangle => Some(self.center + self.axes.col(number.min(2).into())),
            Core::Segment => Some(self.to_world(if number == 0 { DVec3::Y } else { DVec3::NEG_Y })),
            Core::Point => Some(self.center),
        }
    }

    #[inline]
    pub fn has_corners(&self) -> bool {
        !matches!(self.core, Core::Form(_)) || self.is_polyhedron()
    }

    /// How far the whole piece reaches along a unit direction.
    #[inline]
    pub fn height(&self, direction: DVec3) -> f64 {
        let reach = match self.core {
            Core::Point => 0.0,
            Core::Segment => self.axes.y_axis.dot(direction).abs() * self.scale.y,
            Core::Triangle => self.along_axes(direction).max_element(),
            Core::Form(Form::Cuboid(_)) => self.along_axes(direction).abs().dot(self.scale),
            Core::Form(form) => {
                let toward = self.along_axes(direction) * self.scale;
                with_form!(form, it => it.support(toward)).0.dot(toward)
            }
        };
        self.center.dot(direction) + reach + self.radius
    }

    /// The flat part of the core that looks most nearly along `direction`, and holds its farthest point.
    #[inline]
    pub fn feature(&self, direction: DVec3, out: &mut Polygon) {
        match self.core {
            Core::Point => out.set(DVec3::ZERO, [self.center]),
            Core::Segment => out.set(DVec3::ZERO, self.upright(DVec3::ZERO, 1.0)),
            Core::Triangle if self.scale.dot(direction).abs() > 0.25 => {
                out.set(self.normal_toward(self.center + direction), self.corners());
            }
            Core::Triangle => {
                let (last, corners) = (self.along_axes(direction).min_position(), self.corners());
                out.set(DVec3::ZERO, [corners[(last + 1) % 3], corners[(last + 2) % 3]]);
            }
            Core::Form(form) => with_form!(form, it => it.feature(self, direction, out)),
        }
    }

    /// Whether it is an ellipsoid, and not a sphere.
    #[inline]
    pub fn is_oval(&self) -> bool {
        matches!(self.core, Core::Form(Form::Ball(_)))
    }

    /// How far the point that is farthest along `direction` runs across it while the piece makes a small `turn`.
    /// Only an oval or a rim has such a point.
    #[inline]
    pub fn run(&self, direction: DVec3, turn: DVec3) -> DVec3 {
        let Core::Form(form) = self.core else { return DVec3::ZERO };
        let Some(radii) = with_form!(form, it => it.rocker(self.scale, self.along_axes(direction))) else {
            return DVec3::ZERO;
        };
        let farthest = |toward| self.axes * ((self.along_axes(toward) * radii).normalize_or_zero() * radii);
        let next = farthest(direction - turn.cross(direction));
        (next + turn.cross(next) - farthest(direction)).reject_from_normalized(direction)
    }
}
