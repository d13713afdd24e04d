//! Collision kernels. They know nothing of objects, and no query allocates.
//!
//! [`Geometry`] holds what is baked once: each mesh with its tree, and each hull. [`Geometry::place`] turns
//! a shape and a transform into a [`Solid`], which answers every question in world space.

pub(crate) mod bounds;
pub(crate) mod collider;
mod depth;
mod gjk;
mod hull;
pub(crate) mod mass;
mod mesh;
mod mesh_def;
pub(crate) mod narrow;
mod pair;
pub(crate) mod pruning;
mod round;
mod solid;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use self::hull::Hull;
pub(crate) use self::mesh::{Mesh, MeshMemo, PlacedMesh};
pub use self::mesh_def::{MeshDef, MeshId};
pub(crate) use self::pair::Separation;
pub(crate) use self::solid::{Convex, Form, Solid, box_corners, capsule_frame};
pub(crate) use self::sweep::Impact;
pub(crate) use self::tree::{Memo, Tree};
use crate::math::{Vec3, max};
use crate::{Shape, Transform};

/// The baked meshes and hulls of a scene.
#[derive(Debug, Default)]
pub(crate) struct Geometry {
    meshes: Vec<Mesh>,
    /// By mesh; only those that were asked for.
    hulls: Vec<Option<Hull>>,
}

impl Geometry {
    /// Bakes every mesh, and the hulls of those listed. Indices must be in range and points finite.
    pub fn new(meshes: &[MeshDef], hulls: &[MeshId]) -> Result<Self, (MeshId, String)> {
        round::prepare();
        let mut built: Vec<Option<Hull>> = meshes.iter().map(|_| None).collect();
        for &id in hulls {
            let mesh = meshes.get(id.index()).ok_or_else(|| (id, "there is no such mesh".to_owned()))?;
            if built[id.index()].is_none() {
                built[id.index()] = Some(Hull::around(&mesh.points).map_err(|reason| (id, reason))?);
            }
        }
        let meshes = meshes.iter().map(|mesh| Mesh::new(mesh.points.clone(), mesh.triangles.clone()));
        Ok(Self { meshes: meshes.collect(), hulls: built })
    }

    /// Whether the shape is a primitive, or names a mesh or a hull that was baked.
    pub fn has(&self, shape: Shape) -> bool {
        match shape {
            Shape::Mesh(id) => id.index() < self.meshes.len(),
            Shape::Hull(id) => self.hull(id).is_some(),
            _ => true,
        }
    }

    /// The hull of a mesh, if it was baked.
    pub fn hull(&self, id: MeshId) -> Option<&Hull> {
        self.hulls.get(id.index())?.as_ref()
    }

    /// The shape in world space. One that [`has`](Self::has) refuses is a point.
    #[inline]
    pub fn place(&self, shape: Shape, transform: &Transform) -> Solid<'_> {
        let &Transform { position: center, rotation, scale } = transform;
        let size = scale.abs();
        let uniform = size.x == size.y && size.y == size.z;
        let convex = |form, scale| Solid::Convex(Convex { form, frame: Transform { scale, ..*transform } });
        let point = Solid::Sphere { center, radius: 0.0 };
        match shape {
            Shape::Box { size: full } => Solid::Box { center, rotation, half: full * size * 0.5 },
            Shape::Sphere { radius } if uniform => Solid::Sphere { center, radius: radius * size.x },
            Shape::Sphere { radius } => convex(Form::Ball, size * radius),
            Shape::Ellipsoid { radii } => convex(Form::Ball, size * radii),
            Shape::Capsule { radius, height } => {
                let reach = max(height * 0.5 - radius, 0.0);
                if uniform || radius <= 0.0 {
                    let axis = rotation * Vec3::new(0.0, reach * size.y, 0.0);
                    Solid::Capsule { a: center - axis, b: center + axis, radius: radius * size.x }
                } else {
                    convex(Form::Capsule { reach: reach / radius }, size * radius)
                }
            }
            Shape::Cylinder { radius, height } => {
                convex(Form::Cylinder, size * Vec3::new(radius, height * 0.5, radius))
            }
            Shape::Hull(id) => self.hull(id).map_or(point, |hull| convex(Form::Hull(hull), scale)),
            Shape::Mesh(id) => {
                self.meshes.get(id.index()).map_or(point, |mesh| Solid::Mesh(mesh.placed(transform)))
            }
        }
    }
}

/// How far rounding may have moved a point whose coordinates are as large as these, in metres.
#[inline]
pub(crate) fn slack(magnitude: Vec3) -> f32 {
    // Four units in the last place. Fewer: rays slip between flush boxes. More: near misses count as hits.
    const SHARE: f32 = 4.0 * f32::EPSILON;
    (magnitude.abs().max_element() + 1.0) * SHARE
}
