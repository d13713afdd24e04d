//! A collision mesh as it is authored.

use serde::{Deserialize, Serialize};

use crate::math::Vec3;

table_ids!(MeshId: "meshes");

/// Triangles to collide with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MeshDef {
    /// The corners.
    #[serde(with = "crate::base::packed")]
    pub points: Vec<Vec3>,
    /// Three corners each, anticlockwise from the front.
    #[serde(with = "crate::base::packed")]
    pub triangles: Vec<[u32; 3]>,
}

impl MeshDef {
    /// A mesh of these corners and triangles.
    pub fn new(points: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { points, triangles }
    }
}
