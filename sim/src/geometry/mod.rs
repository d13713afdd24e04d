//! Shapes, and every question that can be asked of them. They know nothing of objects, and no query allocates.
//!
//! [`Geometry`] holds what is baked once: each mesh with its tree, each hull and each compound. [`Geometry::place`]
//! turns a shape and a transform into a [`Solid`], which answers in world space. Underneath, a solid is convex pieces
//! ([`shapes`], [`piece`]), and one GJK ([`gjk`]) serves casts, overlaps, movers and the bodies' [`narrow`] phase.

pub(crate) mod bounds;
pub(crate) mod collider;
mod compound;
pub(crate) mod decompose;
mod depth;
mod gjk;
mod mass;
mod mesh;
mod mesh_def;
pub(crate) mod narrow;
mod pair;
mod piece;
mod quickhull;
mod shapes;
mod simplex;
mod solid;
mod sweep;
mod sweep_and_prune;
#[cfg(test)]
mod tests;
mod tree;
mod wireframe;

use self::compound::{Compound, PlacedCompound};
pub use self::compound::{CompoundDef, CompoundId, PartDef};
pub(crate) use self::mass::{MassProperties, Moments};
pub(crate) use self::mesh::{Mesh, MeshMemo, PlacedMesh};
pub use self::mesh_def::{MeshDef, MeshId};
pub(crate) use self::pair::Separation;
use self::shapes::ball::Ball;
use self::shapes::capsule::Capsule;
use self::shapes::cuboid::Cuboid;
use self::shapes::cylinder::Cylinder;
use self::shapes::hull::Hull;
use self::shapes::{ConvexForm, Form, with_form};
pub(crate) use self::solid::{Convex, Solid};
pub(crate) use self::sweep::Impact;
pub(crate) use self::sweep_and_prune::SweepAndPrune;
pub(crate) use self::tree::{Memo, MovingTree, Tree};
pub(crate) use self::wireframe::Pen;
use crate::math::{Mat3, Vec3, max};
use crate::{Bounds, Collider, Shape, Surface, Transform};

/// The baked meshes, hulls and compounds of a scene.
#[derive(Debug, Default)]
pub(crate) struct Geometry {
    meshes: Vec<(Mesh, Bounds)>,
    /// By mesh; only those that were asked for.
    hulls: Vec<Option<Box<Hull>>>,
    compounds: Vec<Compound>,
}

impl Geometry {
    /// Bakes every mesh and compound, and the hulls that are listed or are parts. Indices must be in range, points
    /// finite and parts convex. The error is a mesh whose hull is flat.
    pub fn new(meshes: &[MeshDef], hulls: &[MeshId], compounds: &[CompoundDef]) -> Result<Self, MeshId> {
        shapes::prepare();
        let mut built: Vec<_> = meshes.iter().map(|_| None).collect();
        let parts = compounds.iter().flat_map(|compound| &compound.parts);
        let of_parts =
            parts.filter_map(|part| if let Shape::Hull(id) = part.shape { Some(id) } else { None });
        for id in hulls.iter().copied().chain(of_parts) {
            if built[id.index()].is_none() {
                built[id.index()] = Some(Box::new(Hull::around(&meshes[id.index()].points).ok_or(id)?));
            }
        }
        let bake =
            |it: &MeshDef| (Mesh::new(it.points.clone(), it.triangles.clone()), Bounds::fit(&it.points));
        let mut geometry =
            Self { meshes: meshes.iter().map(bake).collect(), hulls: built, compounds: Vec::new() };
        geometry.compounds = compounds.iter().map(|def| Compound::new(def, &geometry)).collect();
        Ok(geometry)
    }

    /// Whether the shape is a primitive, or names something that was baked.
    pub fn has(&self, shape: Shape) -> bool {
        match shape {
            Shape::Mesh(id) => id.index() < self.meshes.len(),
            Shape::Compound(id) => id.index() < self.compounds.len(),
            _ => self.convex(shape, &Transform::IDENTITY).is_some(),
        }
    }

    /// Whether the scene has any compound.
    pub fn has_compounds(&self) -> bool {
        !self.compounds.is_empty()
    }

    /// A convex shape as a form and its frame.
    #[inline(always)]
    fn convex(&self, shape: Shape, transform: &Transform) -> Option<Convex<'_>> {
        let size = transform.scale.abs();
        let (form, scale) = match shape {
            Shape::Box { size: full } => (Form::Cuboid(Cuboid), full * size * 0.5),
            Shape::Sphere { radius } => (Form::Ball(Ball), size * radius),
            Shape::Ellipsoid { radii } => (Form::Ball(Ball), size * radii),
            Shape::Capsule { radius, height } => {
                (Form::Capsule(Capsule { reach: max(height * 0.5 - radius, 0.0) / radius }), size * radius)
            }
            Shape::Cylinder { radius, height } => {
                (Form::Cylinder(Cylinder), size * Vec3::new(radius, height * 0.5, radius))
            }
            Shape::Hull(id) => (Form::Hull(self.hulls.get(id.index())?.as_ref()?), transform.scale),
            Shape::Mesh(_) | Shape::Compound(_) => return None,
        };
        Some(Convex { form, frame: Transform { scale, ..*transform } })
    }

    /// The shape in world space. One that [`has`](Self::has) refuses is a point.
    #[inline]
    pub fn place(&self, shape: Shape, transform: &Transform) -> Solid<'_> {
        let solid = match shape {
            Shape::Mesh(id) => {
                self.meshes.get(id.index()).map(|(mesh, _)| Solid::Mesh(mesh.placed(transform)))
            }
            Shape::Compound(id) => (self.compounds.get(id.index())).map(|compound| {
                Solid::Compound(PlacedCompound { geometry: self, compound, frame: *transform })
            }),
            _ => self.convex(shape, transform).map(Convex::simplest),
        };
        solid.unwrap_or(Solid::Sphere { center: transform.position, radius: 0.0 })
    }

    /// The box of [`place`](Self::place).
    #[inline]
    pub fn aabb(&self, shape: Shape, transform: &Transform) -> crate::Aabb {
        // Each arm is compiled for its one form, which then stays in registers.
        match self.convex(shape, transform).map(Convex::simplest) {
            Some(Solid::Sphere { center, radius }) => Solid::Sphere { center, radius }.aabb(),
            Some(Solid::Capsule { a, b, radius }) => Solid::Capsule { a, b, radius }.aabb(),
            Some(Solid::Box { center, rotation, half }) => Solid::Box { center, rotation, half }.aabb(),
            _ => self.place(shape, transform).aabb(),
        }
    }

    /// How a shape's mass is spread at a scale, along its own axes; `None` if it has no inside.
    #[inline(always)]
    pub fn moments(&self, shape: Shape, scale: Vec3) -> Option<Moments> {
        match shape {
            Shape::Compound(id) => Some(self.compounds.get(id.index())?.moments.scaled(scale)),
            _ => Some(self.convex(shape, &Transform::IDENTITY.scale(scale))?.moments()),
        }
    }

    /// The volumes around a shape, in its own space.
    pub fn bounds(&self, shape: Shape) -> Bounds {
        let bounds = match shape {
            Shape::Mesh(id) | Shape::Hull(id) => self.meshes.get(id.index()).map(|mesh| mesh.1),
            Shape::Compound(id) => self.compounds.get(id.index()).map(|compound| compound.bounds),
            _ => self.convex(shape, &Transform::IDENTITY).map(|convex @ Convex { form, frame }| {
                let aabb = with_form!(form, it => it.bounds(Mat3::from_diagonal(frame.scale)));
                Bounds::centered(
                    aabb,
                    convex.moments().outer,
                    aabb.max * with_form!(form, it => it.squareness()),
                )
            }),
        };
        bounds.unwrap_or_default()
    }

    /// The surface of a collider, or of one of its parts.
    #[inline]
    pub fn surface(&self, collider: &Collider, part: Option<u16>) -> Surface {
        let own = || match collider.shape {
            Shape::Compound(id) => self.compounds.get(id.index())?.parts.get(usize::from(part?))?.surface,
            _ => None,
        };
        own().unwrap_or(collider.surface)
    }
}

/// How far rounding may have moved a point whose coordinates are as large as these, in metres.
#[inline]
pub(crate) fn slack(magnitude: Vec3) -> f32 {
    // Four units in the last place. Fewer: rays slip between flush boxes. More: near misses count as hits.
    const SHARE: f32 = 4.0 * f32::EPSILON;
    (magnitude.abs().max_element() + 1.0) * SHARE
}
