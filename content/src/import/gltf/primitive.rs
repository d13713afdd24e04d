//! One primitive, made into one mesh.

use tickwork_sim::math::{Vec2, Vec3};

use super::compression::Draco;
use super::data::{Accessor, Data};
use super::json;
use super::materials::{self, Materials};
use crate::Error;
use crate::import::importer::check_triangle_count;
use crate::import::mesh::{self, Influences, Topology};
use crate::import::{Importer, Result, no_such};
use crate::model::{Mesh, MorphTarget};

/// `None` for a primitive with no triangles.
pub(super) fn read(
    json: &json::Primitive,
    data: &Data<'_>,
    materials: &mut Materials<'_>,
    importer: &mut Importer<'_>,
) -> Result<Option<Mesh>> {
    let topology = match json.mode.unwrap_or(4) {
        0..4 => {
            importer.warn(Error::because("a primitive of points or lines is left out"));
            return Ok(None);
        }
        4 => Topology::List,
        5 => Topology::Strip,
        6 => Topology::Fan,
        mode => return Err(Error::because(format!("{mode} is not a primitive mode"))),
    };
    let Some(&positions) = json.attributes.get("POSITION") else { return Ok(None) };
    let draco = Draco::of(json, data, importer)?;
    let source = Source { data, draco: draco.as_ref() };
    let count = source.accessor(positions, &[3])?.count;
    let mut triangles = triangles(json, topology, count, source, importer)?;
    if triangles.is_empty() {
        return Ok(None);
    }
    let used = if json.attributes.contains_key("NORMAL") {
        mesh::compact(&mut triangles, count)
    } else {
        // Without normals the faces are flat, so no two share a vertex.
        let corners = triangles.as_flattened_mut().iter_mut().zip(0..);
        corners.map(|(corner, vertex)| std::mem::replace(corner, vertex)).collect()
    };
    let material = materials.index(json.material, importer)?;
    let mut vertices = Vertices { source, count, used, importer };
    let mut mesh = Mesh { triangles, material, ..Mesh::default() };
    mesh.positions = vertices.vectors(&json.attributes, "POSITION")?;
    if let Some(bad) = mesh.positions.iter().position(|position| !position.is_finite()) {
        return Err(Error::because(format!("the position of vertex {} is not finite", vertices.used[bad])));
    }
    mesh.normals = vertices.vectors(&json.attributes, "NORMAL")?;
    mesh.uvs = vertices.uvs(&json.attributes, json.material)?;
    if let Some(mut colors) = vertices.open(&json.attributes, "COLOR_0", &[3, 4])? {
        colors.normalized = true;
        mesh.colors = vertices.gather(|n| colors.get::<4>(n).map(mesh::unit))?;
    }
    (mesh.joints, mesh.weights) =
        vertices.influences(&json.attributes)?.iter().map(Influences::normalized).unzip();
    for target in &json.targets {
        let mut positions = vertices.vectors(target, "POSITION")?;
        if positions.is_empty() {
            positions = vertices.gather(|_| Vec3::ZERO)?;
        }
        mesh.morph_targets.push(MorphTarget { positions, normals: vertices.vectors(target, "NORMAL")? });
    }
    Ok(Some(mesh))
}

/// Where a primitive's accessors are.
#[derive(Clone, Copy)]
struct Source<'a> {
    data: &'a Data<'a>,
    draco: Option<&'a Draco>,
}

impl<'a> Source<'a> {
    fn accessor(self, index: usize, widths: &[usize]) -> Result<Accessor<'a>> {
        let unpacked = self.draco.and_then(|draco| draco.accessor(index, widths));
        unpacked.unwrap_or_else(|| self.data.accessor(index, widths))
    }
}

fn triangles(
    json: &json::Primitive,
    topology: Topology,
    vertices: usize,
    source: Source<'_>,
    importer: &mut Importer<'_>,
) -> Result<Vec<[u32; 3]>> {
    let mut admit = |count| check_triangle_count(count).and_then(|()| importer.spend::<[[u32; 3]; 2]>(count));
    // Draco holds a list, whatever the primitive was before.
    let (topology, indices) = match (source.draco, json.indices) {
        (Some(draco), _) => (Topology::List, admit(draco.indices.len() / 3).map(|()| draco.indices.clone())?),
        (None, Some(index)) => {
            let indices = source.data.accessor(index, &[1])?;
            (topology, admit(topology.triangle_count(indices.count)).and_then(|()| indices.indices())?)
        }
        (None, None) => {
            (topology, admit(topology.triangle_count(vertices)).map(|()| (0..vertices as u32).collect())?)
        }
    };
    match indices.iter().find(|&&index| index as usize >= vertices) {
        Some(index) => Err(no_such("vertex", index, vertices)),
        None => Ok(topology.triangles(&indices)),
    }
}

/// Reads attributes for the vertices that triangles use.
struct Vertices<'a, 'i> {
    source: Source<'a>,
    /// How many the primitive has.
    count: usize,
    used: Vec<u32>,
    importer: &'a mut Importer<'i>,
}

impl<'a> Vertices<'a, '_> {
    fn open(
        &self,
        attributes: &json::Attributes,
        name: &str,
        widths: &[usize],
    ) -> Result<Option<Accessor<'a>>> {
        let Some(&index) = attributes.get(name) else { return Ok(None) };
        let accessor = self.source.accessor(index, widths).map_err(|error| error.within(name))?;
        if accessor.count < self.count {
            return Err(Error::because(format!(
                "{name} has {} elements for {} vertices",
                accessor.count, self.count
            )));
        }
        Ok(Some(accessor))
    }

    fn gather<T>(&mut self, of: impl Fn(usize) -> T) -> Result<Vec<T>> {
        self.importer.spend::<T>(self.used.len())?;
        Ok(self.used.iter().map(|&vertex| of(vertex as usize)).collect())
    }

    fn vectors(&mut self, attributes: &json::Attributes, name: &str) -> Result<Vec<Vec3>> {
        let Some(vectors) = self.open(attributes, name, &[3])? else { return Ok(Vec::new()) };
        self.gather(|n| Vec3::from(vectors.get::<3>(n)))
    }

    /// The set that the material's texture uses, with its transform applied.
    fn uvs(&mut self, attributes: &json::Attributes, material: Option<usize>) -> Result<Vec<Vec2>> {
        let info =
            material.and_then(|index| materials::main_texture(&self.source.data.document.materials[index]));
        let set = info.map_or(0, json::TextureInfo::set);
        let Some(uvs) = self.open(attributes, &format!("TEXCOORD_{set}"), &[2])? else {
            return Ok(Vec::new());
        };
        let transform = info.map(json::TextureInfo::transform).unwrap_or_default();
        self.gather(|n| transform.transform_point2(uvs.get::<2>(n).into()))
    }

    /// From every set of joints and weights; empty if there is none.
    fn influences(&mut self, attributes: &json::Attributes) -> Result<Vec<Influences>> {
        let mut all = Vec::new();
        for set in 0..attributes.len() {
            let joints = self.open(attributes, &format!("JOINTS_{set}"), &[4])?;
            let weights = self.open(attributes, &format!("WEIGHTS_{set}"), &[4])?;
            let (Some(joints), Some(weights)) = (joints, weights) else { break };
            all.resize(self.used.len(), Influences::default());
            let pulls = self.gather(|n| (joints.get::<4>(n), weights.get::<4>(n)))?;
            for (influences, (joints, weights)) in all.iter_mut().zip(pulls) {
                joints
                    .into_iter()
                    .zip(weights)
                    .for_each(|(joint, weight)| influences.add(joint as u16, weight));
            }
        }
        Ok(all)
    }
}
