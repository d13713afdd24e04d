//! Compounds that are made from meshes.

use super::validate;
use crate::geometry::decompose::{decompose, solid_hull};
use crate::scene::check::Invalid;
use crate::scene::{MeshDef, PartDef, Place, SceneDef, SceneError};
use crate::{Shape, limits};

/// The most triangles of a mesh that is decomposed. More: it takes minutes.
const MOST_TRIANGLES: usize = 1_000_000;

fn refusal(message: String) -> SceneError {
    Invalid::new("", message).at(Place::Scene)
}

impl SceneDef {
    /// Adds a compound of the convex hull of each mesh. It is an error if one is flat, or there are none or too many.
    pub fn add_hulls(&mut self, meshes: &[MeshDef]) -> Result<Shape, SceneError> {
        if !(1..=limits::PARTS).contains(&meshes.len()) {
            let advice = "use `hull` for a convex shape, or `mesh` for something that is not a body";
            return Err(refusal(format!(
                "it makes {} parts, and a compound has from 1 to {}; {advice}",
                meshes.len(),
                limits::PARTS
            )));
        }
        let hull = |(number, mesh): (usize, &MeshDef)| {
            validate::mesh(mesh).map_err(refusal)?;
            let flat = format!(
                "part {number} is flat, so it has no inside; give it a thickness, or use `decompose`"
            );
            solid_hull(&mesh.points, 0.0).ok_or_else(|| refusal(flat))
        };
        let hulls: Vec<_> = meshes.iter().enumerate().map(hull).collect::<Result<_, _>>()?;
        let parts: Vec<_> =
            hulls.into_iter().map(|hull| PartDef::new(Shape::Hull(self.add_mesh(hull)))).collect();
        Ok(self.add_compound(parts))
    }

    /// Adds a compound of convex hulls that together come near a concave mesh. Its separate convex pieces are kept
    /// exactly, and each concave one takes up to a few seconds.
    pub fn add_decomposed(&mut self, mesh: &MeshDef) -> Result<Shape, SceneError> {
        validate::mesh(mesh).map_err(refusal)?;
        if mesh.triangles.len() > MOST_TRIANGLES {
            let count = mesh.triangles.len();
            return Err(refusal(format!(
                "it has {count} triangles, and the limit for decomposing is {MOST_TRIANGLES}; simplify it"
            )));
        }
        self.add_hulls(&decompose(mesh))
    }
}
