//! Ogre 1.x meshes, binary or XML, with their skeletons and material scripts.
//!
//! Both encodings are read into the types of `source`, and one path leads from there to the model. Ogre's
//! axes, winding and texture coordinates are Tickwork's.

mod binary;
mod elements;
mod materials;
mod morphs;
mod script;
mod skeleton;
mod source;
mod xml;

use self::materials::Scripts;
use self::morphs::Morphs;
use self::skeleton::Slots;
use self::source::{Blame, Geometry, MeshFile, Submesh};
use super::mesh::{self, Influences};
use super::nodes::{self, Node};
use super::{Importer, Result, no_such, roles};
use crate::model::{Mesh, MorphTarget, Part};
use crate::{Error, text};

pub(super) fn read(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    if binary::is_binary(bytes) {
        build(&binary::read_mesh(bytes, importer)?, false, &Error::at_byte, importer)
    } else {
        let text = text::decode(bytes)?;
        if !text.trim_start().starts_with('<') {
            return Err(Error::because("this is not an Ogre mesh").at_byte(0));
        }
        build(&xml::read_mesh(&text)?, true, &|error, at| error.at_span(&text, at..at), importer)
    }
}

fn build(file: &MeshFile, is_xml: bool, blame: Blame<'_>, importer: &mut Importer<'_>) -> Result<()> {
    if file.submeshes.is_empty() {
        return Err(Error::because("the mesh has no submeshes: is the file cut off?"));
    }
    let joint = nodes::add_joint(&mut importer.rig, &Node::default(), None)?;
    let slots = match file.skeleton.as_deref() {
        None | Some("") => None,
        Some(name) => skeleton::add(name, joint, is_xml, importer)?,
    };
    importer.check_node_names()?;
    let morphs = morphs::add(file, blame, importer)?;
    let mut scripts = Scripts::read(importer);
    let shared_influences = influences(&file.shared, slots.as_ref(), blame)?;
    for (index, submesh) in file.submeshes.iter().enumerate() {
        let own_influences =
            submesh.own.as_ref().map(|own| influences(own, slots.as_ref(), blame)).transpose()?;
        let vertices = Vertices {
            geometry: submesh.own.as_ref().unwrap_or(&file.shared),
            influences: own_influences.as_ref().unwrap_or(&shared_influences),
            morphs: &morphs[if submesh.own.is_some() { index + 1 } else { 0 }],
        };
        let placed = |error: Error| blame(error.within(format_args!("submesh {index}")), submesh.offset);
        let Some(mut mesh) = vertices.mesh_of(submesh, importer).map_err(placed)? else { continue };
        scripts.apply(submesh, &mut mesh, importer);
        let skin = (!mesh.joints.is_empty()).then_some(0);
        let (mesh, role) = (importer.add_mesh(mesh), roles::of_name(&submesh.name));
        importer.add_part(Part { mesh, joint, skin, first_morph: vertices.morphs.first, role })?;
    }
    Ok(())
}

/// One a vertex; none if no bone pulls on the geometry.
fn influences(geometry: &Geometry, slots: Option<&Slots>, blame: Blame<'_>) -> Result<Vec<Influences>> {
    let Some(slots) = slots.filter(|_| !geometry.pulls.is_empty()) else { return Ok(Vec::new()) };
    let count = geometry.positions.len();
    let mut all = vec![Influences::default(); count];
    for pull in &geometry.pulls {
        let placed = |error| blame(error, pull.offset);
        let influences =
            all.get_mut(pull.vertex).ok_or_else(|| placed(no_such("vertex", pull.vertex, count)))?;
        influences.add(skeleton::slot(slots, pull.bone).map_err(placed)?, pull.weight);
    }
    all.iter_mut()
        .filter(|influences| influences.is_empty())
        .for_each(|unpulled| unpulled.add(slots.len() as u16, 1.0));
    Ok(all)
}

/// All that is known of the vertices that a submesh draws from.
struct Vertices<'a> {
    geometry: &'a Geometry,
    influences: &'a [Influences],
    morphs: &'a Morphs,
}

impl Vertices<'_> {
    /// `None` if the submesh has no triangles.
    fn mesh_of(&self, submesh: &Submesh, importer: &mut Importer<'_>) -> Result<Option<Mesh>> {
        let Some(topology) = submesh.topology else {
            importer.warn(Error::because("a submesh of points or lines is left out"));
            return Ok(None);
        };
        let Geometry { positions, normals, uvs, colors, .. } = self.geometry;
        let count = positions.len();
        if let Some(index) = submesh.indices.iter().find(|&&index| index as usize >= count) {
            return Err(no_such("vertex", index, count));
        }
        let mut triangles = match &submesh.own {
            Some(_) if submesh.indices.is_empty() => topology.triangles(&Vec::from_iter(0..count as u32)),
            _ => topology.triangles(&submesh.indices),
        };
        if triangles.is_empty() {
            return Ok(None);
        }
        let used = Used { vertices: mesh::compact(&mut triangles, count), of: count };
        importer.spend::<[MorphTarget; 2]>(self.morphs.targets.len())?;
        importer.spend::<[f32; 3]>(used.vertices.len().saturating_mul(self.morphs.targets.len()))?;
        let (joints, weights) = used.pick(self.influences).iter().map(Influences::normalized).unzip();
        let target = |moves: &Vec<_>| MorphTarget { positions: used.pick(moves), normals: Vec::new() };
        Ok(Some(Mesh {
            positions: used.pick(positions),
            normals: used.pick(normals),
            uvs: used.pick(uvs),
            colors: used.pick(colors),
            joints,
            weights,
            triangles,
            morph_targets: self.morphs.targets.iter().map(target).collect(),
            material: 0,
        }))
    }
}

struct Used {
    vertices: Vec<u32>,
    of: usize,
}

impl Used {
    fn pick<T: Copy>(&self, all: &[T]) -> Vec<T> {
        if all.len() == self.of {
            self.vertices.iter().map(|&vertex| all[vertex as usize]).collect()
        } else {
            Vec::new()
        }
    }
}
