//! A convex shape as the narrow phase sees it: how far it reaches in a direction, and with which face.

use std::f32::consts::FRAC_1_SQRT_2;

use crate::geometry::{Convex, Form, Hull, Solid};
use crate::math::{Mat3, Vec3, max};

/// The most corners of a face that are used. A hull's larger faces keep an even spread of theirs.
const FACE_CORNERS: usize = 12;
/// Clipping one face by another leaves at most the corners of both.
const POLYGON_CORNERS: usize = 2 * FACE_CORNERS;

/// A point, a segment or a convex polygon, in either winding.
#[derive(Clone, Copy)]
pub(super) struct Polygon {
    corners: [Vec3; POLYGON_CORNERS],
    len: usize,
    /// Outward, if it is a face; otherwise zero.
    pub normal: Vec3,
}

impl Polygon {
    pub const EMPTY: Self = Self { corners: [Vec3::ZERO; POLYGON_CORNERS], len: 0, normal: Vec3::ZERO };

    #[inline]
    pub fn set(&mut self, normal: Vec3, corners: impl IntoIterator<Item = Vec3>) {
        (self.len, self.normal) = (0, normal);
        corners.into_iter().for_each(|corner| self.push(corner));
    }

    #[inline]
    pub fn push(&mut self, corner: Vec3) {
        if let Some(place) = self.corners.get_mut(self.len) {
            *place = corner;
            self.len += 1;
        }
    }

    #[inline]
    pub fn corners(&self) -> &[Vec3] {
        &self.corners[..self.len]
    }
}

/// A shape before it is scaled and rounded. All but the last two span −1 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) enum Core<'a> {
    Point,
    /// Along Y.
    Segment,
    Box,
    Ball,
    /// Two balls, centred this far up and down, and what is between them.
    Pill(f32),
    Cylinder,
    Hull(&'a Hull),
    /// Its corners are the piece's `axes`. The normal is of the side that is being touched.
    Triangle {
        normal: Vec3,
        buried: [bool; 3],
    },
}

/// All that is within `radius` of a convex core.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece<'a> {
    pub core: Core<'a>,
    pub center: Vec3,
    /// Unit axes.
    pub axes: Mat3,
    pub scale: Vec3,
    pub radius: f32,
}

/// 1 or −1, by the side of zero that each part is on.
#[inline]
pub(super) fn sides(vector: Vec3) -> Vec3 {
    vector.map(|part| if part < 0.0 { -1.0 } else { 1.0 })
}

impl<'a> Piece<'a> {
    /// A solid as seen from `origin`; `None` for a mesh.
    #[inline]
    pub fn new(solid: &Solid<'a>, origin: Vec3) -> Option<Self> {
        let (core, center, axes, scale, radius) = match *solid {
            Solid::Sphere { center, radius } => {
                (Core::Point, center - origin, Mat3::IDENTITY, Vec3::ZERO, radius)
            }
            Solid::Capsule { a, b, radius } => {
                let (axis, length) = (b - a).normalize_and_length();
                let core = if length > 0.0 { Core::Segment } else { Core::Point };
                let axes = Mat3::from_cols(Vec3::ZERO, axis, Vec3::ZERO);
                (core, ((a - origin) + (b - origin)) * 0.5, axes, Vec3::Y * (length * 0.5), radius)
            }
            Solid::Box { center, rotation, half } => {
                (Core::Box, center - origin, Mat3::from_quat(rotation), half, 0.0)
            }
            Solid::Convex(Convex { form, frame }) => {
                let core = match form {
                    Form::Ball => Core::Ball,
                    Form::Capsule { reach } => Core::Pill(reach),
                    Form::Cylinder => Core::Cylinder,
                    Form::Hull(hull) => Core::Hull(hull),
                };
                (core, frame.position - origin, Mat3::from_quat(frame.rotation), frame.scale, 0.0)
            }
            Solid::Mesh(_) => return None,
        };
        Some(Self { core, center, axes, scale, radius })
    }

    #[inline]
    pub fn triangle([a, b, c]: [Vec3; 3], normal: Vec3, buried: [bool; 3]) -> Self {
        let core = Core::Triangle { normal, buried };
        Self { core, center: Vec3::ZERO, axes: Mat3::from_cols(a, b, c), scale: Vec3::ONE, radius: 0.0 }
    }

    #[inline]
    pub fn shifted(&self, by: Vec3) -> Self {
        Self { center: self.center + by, ..*self }
    }

    /// Whether every face of it is flat.
    #[inline]
    pub fn is_polyhedron(&self) -> bool {
        matches!(self.core, Core::Box | Core::Hull(_) | Core::Triangle { .. })
    }

    #[inline]
    fn to_world(self, local: Vec3) -> Vec3 {
        self.center + self.axes * (local * self.scale)
    }

    /// A direction's parts along the piece's axes.
    #[inline]
    pub fn along_axes(&self, direction: Vec3) -> Vec3 {
        self.axes.mul_transpose_vec3(direction)
    }

    /// A triangle's corners.
    #[inline]
    pub fn corners(&self) -> [Vec3; 3] {
        [self.axes.x_axis + self.center, self.axes.y_axis + self.center, self.axes.z_axis + self.center]
    }

    /// A point that is well inside.
    pub fn middle(&self) -> Vec3 {
        match self.core {
            Core::Hull(hull) => self.to_world(hull.center),
            Core::Triangle { .. } => self.to_world(Vec3::splat(1.0 / 3.0)),
            _ => self.center,
        }
    }

    /// Roughly how far the core reaches from its middle.
    pub fn size(&self) -> f32 {
        let middle = self.middle();
        Vec3::AXES.iter().fold(0.0, |size, &axis| max(size, self.support(axis).distance(middle)))
    }

    /// The point of the core that is farthest along `direction`.
    #[inline]
    pub fn support(&self, direction: Vec3) -> Vec3 {
        let toward = self.along_axes(direction) * self.scale;
        self.to_world(match self.core {
            Core::Point | Core::Segment | Core::Box => sides(toward),
            Core::Ball => toward.normalize_or(Vec3::Y),
            Core::Pill(reach) => toward.normalize_or(Vec3::Y) + Vec3::Y * (reach * sides(toward).y),
            Core::Cylinder => toward.with_y(0.0).normalize_or_zero().with_y(sides(toward).y),
            Core::Hull(hull) => hull.polyhedron.points()[farthest(hull.polyhedron.points(), toward)],
            Core::Triangle { .. } => Vec3::AXES[toward.max_position()],
        })
    }

    /// The flat part of the core that looks most nearly along `direction`, and holds its farthest point.
    #[inline]
    pub fn feature(&self, direction: Vec3, out: &mut Polygon) {
        let local = self.along_axes(direction);
        let upright = |side: Vec3, reach: f32| [-reach, reach].map(|y| self.to_world(side + Vec3::Y * y));
        match self.core {
            Core::Point | Core::Ball => out.set(Vec3::ZERO, [self.support(direction)]),
            Core::Segment => out.set(Vec3::ZERO, upright(Vec3::ZERO, 1.0)),
            Core::Pill(reach) => {
                out.set(Vec3::ZERO, upright((local * self.scale).normalize_or(Vec3::Y), reach))
            }
            Core::Cylinder if local.y.abs() > FRAC_1_SQRT_2 => self.cap(local, out),
            Core::Cylinder => {
                out.set(Vec3::ZERO, upright((local * self.scale).with_y(0.0).normalize_or(Vec3::X), 1.0));
            }
            Core::Box => {
                let at = local.abs().max_position();
                let normal = self.axes.col(at) * sides(local)[at];
                let middle = self.center + normal * self.scale[at];
                let [u, v] = [(at + 1) % 3, (at + 2) % 3].map(|at| self.axes.col(at) * self.scale[at]);
                out.set(normal, [middle + u + v, middle - u + v, middle - u - v, middle + u - v]);
            }
            Core::Hull(hull) => self.hull_face(hull, local, out),
            Core::Triangle { normal, .. } => {
                let (facing, corners) = (normal.dot(direction), self.corners());
                if facing.abs() > 0.25 {
                    out.set(if facing > 0.0 { normal } else { -normal }, corners);
                } else {
                    let last = local.min_position();
                    out.set(Vec3::ZERO, [corners[(last + 1) % 3], corners[(last + 2) % 3]]);
                }
            }
        }
    }

    /// Points of an ellipsoid to each side of its farthest along `direction`, the ways that it is long;
    /// nothing for any other piece.
    #[inline]
    pub fn shoulders(&self, direction: Vec3) -> impl Iterator<Item = Vec3> {
        /// The tangent of the angle to each, before scaling. Smaller: a blow spins it past them. Larger: it dips between.
        const SPREAD: f32 = 0.75;
        let count = if matches!(self.core, Core::Ball) { 3 } else { 0 };
        let long = (0..count).filter(|&at| self.scale[at] > 1.2 * self.scale.min_element());
        long.flat_map(move |at| {
            let farthest = (self.along_axes(direction) * self.scale).normalize_or(Vec3::Y);
            let aside = Vec3::AXES[at].reject_from_normalized(farthest).normalize_or_zero();
            [-aside, aside].map(|aside| self.to_world((farthest + aside * SPREAD).normalize()))
        })
    }

    /// How far the point that is farthest along `direction` runs across it while the piece makes a small `turn`.
    /// Only the curve of an oval has such a point.
    #[inline]
    pub fn run(&self, direction: Vec3, turn: Vec3) -> Vec3 {
        let radii = match self.core {
            Core::Ball | Core::Pill(_) => self.scale,
            Core::Cylinder
                if self.scale.x != self.scale.z && self.along_axes(direction).y.abs() < FRAC_1_SQRT_2 =>
            {
                self.scale.with_y(0.0)
            }
            _ => return Vec3::ZERO,
        };
        let farthest = |toward| self.axes * ((self.along_axes(toward) * radii).normalize_or_zero() * radii);
        let next = farthest(direction - turn.cross(direction));
        (next + turn.cross(next) - farthest(direction)).reject_from_normalized(direction)
    }

    /// An octagon in a cylinder's cap, with a corner at its lowest point unless it is level.
    fn cap(&self, local: Vec3, out: &mut Polygon) {
        /// The sine of the tilt that counts as level. Smaller: the corners wander under a standing barrel.
        const LEVEL: f32 = 0.01;
        let tilt = local.with_y(0.0);
        let first = if tilt.length() > LEVEL { (tilt * self.scale).normalize_or(Vec3::X) } else { Vec3::X };
        let second = Vec3::new(-first.z, 0.0, first.x);
        let half = [first, (first + second) * FRAC_1_SQRT_2, second, (second - first) * FRAC_1_SQRT_2];
        let side = sides(local).y;
        let rim = half.into_iter().chain(half.map(|spoke| -spoke));
        out.set(self.axes.y_axis * side, rim.map(|spoke| self.to_world(spoke.with_y(side))));
    }

    fn hull_face(&self, hull: &Hull, local: Vec3, out: &mut Polygon) {
        let shape = &hull.polyhedron;
        let top = farthest(shape.points(), local * self.scale);
        let vertex = &shape.vertices()[top];
        let around = shape.faces_adj_to_vertex().iter().skip(vertex.first_adj_face_or_edge as usize);
        let faces = around.take(vertex.num_adj_faces_or_edge as usize).map(|&face| {
            let face = &shape.faces()[face as usize];
            (face, (face.normal / self.scale).normalize_or_zero())
        });
        let Some((face, normal)) = faces.max_by(|a, b| a.1.dot(local).total_cmp(&b.1.dot(local))) else {
            return out.set(Vec3::ZERO, [self.to_world(shape.points()[top])]);
        };
        let ring = &shape.vertices_adj_to_face()[face.first_vertex_or_edge as usize..];
        let ring = &ring[..face.num_vertices_or_edges as usize];
        let start = ring.iter().position(|&corner| corner as usize == top).unwrap_or(0);
        let count = ring.len().min(FACE_CORNERS);
        let corners = (0..count).map(|at| ring[(start + at * ring.len() / count) % ring.len()]);
        out.set(self.axes * normal, corners.map(|corner| self.to_world(shape.points()[corner as usize])));
    }
}

/// The index of the point that is farthest along `direction`.
fn farthest(points: &[Vec3], direction: Vec3) -> usize {
    let mut best = (0, f32::MIN);
    for (at, point) in points.iter().enumerate() {
        let height = point.dot(direction);
        if height > best.1 {
            best = (at, height);
        }
    }
    best.0
}
