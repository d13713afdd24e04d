//! Faces whose corners pick a position, a normal and a texture coordinate apart, made into meshes.
//!
//! A vertex is made for each different pick, in the order of the corners. That order depends on the indices
//! alone, never on the coordinates, so two exports of one mesh in two shapes match vertex for vertex, and one
//! can morph into the other.

use foldhash::HashMap;
use tickwork_sim::math::{Vec2, Vec3};

use super::Result;
use super::importer::check_triangle_count;
use super::mesh::Influences;
use super::triangulate::{CONCAVE_CORNERS, Triangulator, area_normal};
use crate::Error;
use crate::model::Mesh;

/// The index of a normal or a texture coordinate that a corner lacks.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub position: u32,
    pub uv: u32,
    pub normal: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Face {
    /// Its first corner.
    start: u32,
    count: u32,
    /// Faces of one batch make one mesh.
    pub batch: u32,
    /// Corners with no normal share one with the faces of their group, except in group 0, which is flat.
    pub smoothing: u32,
}

impl Face {
    pub fn corners(&self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }
}

/// Readers check each corner's position, so that they can say where a bad one is.
#[derive(Default)]
pub(super) struct Polygons {
    pub positions: Vec<Vec3>,
    /// One a position, or none.
    pub colors: Vec<[f32; 4]>,
    /// One a position, or none.
    pub influences: Vec<Influences>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub corners: Vec<Corner>,
    pub faces: Vec<Face>,
    pub triangle_count: usize,
}

impl Polygons {
    /// Makes a face of the corners pushed since the last one. With under three, it has no triangles.
    pub fn close_face(&mut self, batch: u32, smoothing: u32) -> Result<()> {
        let start = self.faces.last().map_or(0, |face| face.corners().end);
        let count = self.corners.len() - start;
        self.triangle_count += count.saturating_sub(2);
        self.faces.push(Face { start: start as u32, count: count as u32, batch, smoothing });
        check_triangle_count(self.triangle_count)
    }

    /// A mesh for each batch that has triangles, in rising order. Its material is the batch's number.
    pub fn into_meshes(mut self) -> Result<Vec<Mesh>> {
        self.faces.retain(|face| face.count >= 3);
        self.smooth();
        self.faces.sort_by_key(|face| face.batch);
        let mut first_use = vec![NONE; self.positions.len()];
        self.faces
            .chunk_by(|a, b| a.batch == b.batch)
            .map(|faces| self.mesh_of(faces, &mut first_use))
            .collect()
    }

    /// Gives a shared normal to each corner that has none and is in a smoothing group.
    fn smooth(&mut self) {
        let mut shared = HashMap::default();
        let mut points = Vec::new();
        for face in self.faces.iter().filter(|face| face.smoothing != 0) {
            let corners = &mut self.corners[face.corners()];
            points.clear();
            points.extend(corners.iter().map(|corner| self.positions[corner.position as usize]));
            let normal = area_normal(&points);
            for corner in corners.iter_mut().filter(|corner| corner.normal == NONE) {
                corner.normal = *shared.entry((corner.position, face.smoothing)).or_insert_with(|| {
                    self.normals.push(Vec3::ZERO);
                    self.normals.len() as u32 - 1
                });
                self.normals[corner.normal as usize] += normal;
            }
        }
    }

    /// `first_use` maps a position to a vertex that may have been made of it, in this mesh or an earlier one.
    fn mesh_of(&self, faces: &[Face], first_use: &mut [u32]) -> Result<Mesh> {
        let mut mesh = Mesh { material: faces[0].batch as usize, ..Mesh::default() };
        let mut picks: Vec<Corner> = Vec::new();
        // Most positions are picked one way only, and never reach this map.
        let mut later_uses = HashMap::default();
        let mut triangulator = Triangulator::default();
        let (mut points, mut vertices) = (Vec::new(), Vec::new());
        for face in faces {
            let corners = &self.corners[face.corners()];
            points.clear();
            points.extend(corners.iter().map(|corner| self.positions[corner.position as usize]));
            let flat = area_normal(&points);
            vertices.clear();
            for &corner in corners {
                let (next, first) = (picks.len() as u32, &mut first_use[corner.position as usize]);
                let vertex = match picks.get(*first as usize) {
                    _ if corner.normal == NONE => next,
                    Some(&pick) if pick == corner => *first,
                    Some(pick) if pick.position == corner.position => {
                        *later_uses.entry(corner).or_insert(next)
                    }
                    _ => {
                        *first = next;
                        next
                    }
                };
                if vertex == next {
                    picks.push(corner);
                    mesh.normals.push(self.normals.get(corner.normal as usize).copied().unwrap_or(flat));
                }
                vertices.push(vertex);
            }
            let triangles = triangulator.triangulate(&points).ok_or_else(|| {
                Error::because(format!("a concave face is over the limit of {CONCAVE_CORNERS} corners"))
            })?;
            mesh.triangles.extend(triangles.iter().map(|triangle| triangle.map(|n| vertices[n as usize])));
        }
        let sources = || picks.iter().map(|pick| pick.position as usize);
        mesh.positions = sources().map(|source| self.positions[source]).collect();
        mesh.colors = sources().filter_map(|source| self.colors.get(source).copied()).collect();
        (mesh.joints, mesh.weights) =
            sources().filter_map(|source| self.influences.get(source).map(Influences::normalized)).unzip();
        if picks.iter().any(|pick| (pick.uv as usize) < self.uvs.len()) {
            mesh.uvs = picks
                .iter()
                .map(|pick| self.uvs.get(pick.uv as usize).copied().unwrap_or_default())
                .collect();
        }
        Ok(mesh)
    }
}
