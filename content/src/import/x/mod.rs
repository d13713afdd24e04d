//! DirectX `.x`: text or binary, either of them with or without MSZIP.
//!
//! Objects refer to each other by name, forwards too, so the file is read whole before names are resolved.
//! Templates are skipped: the objects that matter have the layouts that Microsoft gave them. The file's axes
//! are left-handed, and everything is mirrored in Z as it is read.

mod animation;
mod mesh;
mod mszip;
mod parser;
mod tokens;

use std::collections::BTreeSet;
use std::ops::Range;

use tickwork_sim::limits;
use tickwork_sim::math::Mat4;

use self::animation::Set;
use self::mesh::{MaterialUse, Mesh};
use self::parser::{Child, Parser};
use self::tokens::{Binary, Text, Tokens};
use super::cursor::Cursor;
use super::nodes::{self, Node};
use super::words::Named;
use super::{Importer, Result};
use crate::model::{Part, Skin};
use crate::{Error, text};

/// `xof `, the version, the encoding and the bits in a float: four characters each.
const HEADER: usize = 16;
/// Ticks a second where the file does not say, as in Direct3D.
const DEFAULT_RATE: f32 = 4800.0;

pub(super) fn read(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    match bytes.strip_prefix(b"xof ").and_then(|rest| rest.get(4..8)) {
        Some(b"bin ") => read_binary(bytes, importer),
        Some(b"bzip") => read_binary(&mszip::unpack(bytes, importer)?, importer),
        Some(b"tzip") => read_text(&mszip::unpack(bytes, importer)?, importer),
        Some(b"txt ") | None => read_text(bytes, importer),
        Some(other) => {
            Err(Error::because(format!("`{}` is not an encoding of .x", other.escape_ascii())).at_byte(8))
        }
    }
}

fn read_binary(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    let mut cursor = Cursor::new(bytes);
    let doubles = cursor.take(HEADER)?.ends_with(b"0064");
    read_objects(Tokens::Binary(Binary::new(cursor, doubles)), importer)
}

fn read_text(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    let text = text::decode(bytes)?;
    let body = text.trim_start();
    if !body.starts_with("xof ") || body.len() < HEADER {
        return Err(Error::because("this is not a DirectX file: it does not start with `xof`").at_line(1, 1));
    }
    read_objects(Tokens::Text(Text::new(&text, text.len() - body.len() + HEADER)), importer)
}

fn read_objects(tokens: Tokens<'_>, importer: &mut Importer<'_>) -> Result<()> {
    let mut parser = Parser::new(tokens);
    let mut file = File::default();
    file.read_children(None, &mut parser, importer)?;
    if !parser.is_at_end()? {
        return Err(parser.fault("there is a `}` too many before this"));
    }
    file.resolve_references(importer);
    file.build(importer)?;
    importer.check_node_names()
}

#[derive(Default)]
struct File {
    /// With each one's matrix; its pose is set once it is known whether a clip moves it.
    frames: Vec<(Node, Mat4)>,
    frame_names: Named<usize>,
    meshes: Vec<PlacedMesh>,
    mesh_names: Named<usize>,
    /// Indices into the model's.
    materials: Named<usize>,
    /// A frame, and the name that it refers to.
    references: Vec<(usize, String)>,
    sets: Vec<Set>,
    /// Animations that are in no set.
    loose: Set,
    rate: Option<f32>,
}

struct PlacedMesh {
    name: String,
    mesh: Mesh,
    frames: Vec<usize>,
}

impl File {
    /// Reads the children of a frame, or of the file.
    fn read_children(
        &mut self,
        frame: Option<usize>,
        parser: &mut Parser<'_>,
        importer: &mut Importer<'_>,
    ) -> Result<()> {
        while let Some(child) = parser.child()? {
            let (kind, name) = match child {
                Child::Object { kind, name } => (kind, name),
                Child::Reference(name) => {
                    self.references.extend(frame.map(|frame| (frame, name)));
                    continue;
                }
            };
            match (&*kind, frame) {
                ("frame", _) if parser.depth() > limits::DEPTH => return Err(parser.fault(nodes::too_deep())),
                ("frame", _) => {
                    let child = self.add_frame(name, frame, Mat4::IDENTITY);
                    self.read_children(Some(child), parser, importer)?;
                }
                ("frametransformmatrix", Some(frame)) => {
                    self.frames[frame].1 = parser.matrix()?;
                    parser.leave()?;
                }
                ("mesh", _) => {
                    self.mesh_names.insert(&name, self.meshes.len());
                    self.meshes.push(PlacedMesh {
                        name,
                        mesh: Mesh::read(parser, importer)?,
                        frames: Vec::from_iter(frame),
                    });
                }
                ("material", _) => _ = mesh::material(name, parser, importer)?,
                ("animtickspersecond", _) => self.rate = animation::read_rate(parser)?,
                ("animationset", _) => self.sets.push(Set::read(name, self.rate, parser)?),
                ("animation", _) => self.loose.read_track(parser)?,
                ("compressedanimationset" | "patchmesh" | "patchmesh9", _) => {
                    importer.warn(Error::because(format!(
                        "`{name}` is left out: patches and compressed animations are not read"
                    )));
                    parser.leave()?;
                }
                _ => parser.leave()?,
            }
        }
        Ok(())
    }

    fn add_frame(&mut self, name: String, parent: Option<usize>, matrix: Mat4) -> usize {
        if !name.is_empty() {
            self.frame_names.insert(&name, self.frames.len());
        }
        self.frames.push((Node { name, parent, ..Node::default() }, matrix));
        self.frames.len() - 1
    }

    /// A frame may place a mesh, or adopt a frame, that is defined outside it.
    fn resolve_references(&mut self, importer: &mut Importer<'_>) {
        for (frame, name) in &self.references {
            if let Some(&mesh) = self.mesh_names.get(name) {
                self.meshes[mesh].frames.push(*frame);
            } else if let Some(&child) = self.frame_names.get(name) {
                self.frames[child].0.parent.get_or_insert(*frame);
            } else {
                importer
                    .warn(Error::because(format!("a frame refers to `{name}`, which is no mesh or frame")));
            }
        }
    }

    /// Gives a frame to each mesh that is in none, and to each bone that names none.
    fn add_missing_frames(&mut self, meshes: &mut [PlacedMesh], importer: &mut Importer<'_>) {
        for PlacedMesh { name, mesh, frames } in meshes {
            if frames.is_empty() {
                frames.push(self.add_frame(name.clone(), None, Mat4::IDENTITY));
            }
            for (bone, offset) in &mesh.bones {
                if self.frame_names.get(bone).is_none() {
                    importer.warn(Error::because(format!(
                        "the bone `{bone}` has no frame, so it stays in its bind pose"
                    )));
                    let frame = self.add_frame(
                        bone.clone(),
                        Some(frames[0]),
                        nodes::inverse(*offset).unwrap_or_default(),
                    );
                    self.frame_names.insert(bone, frame);
                }
            }
        }
    }

    fn build(mut self, importer: &mut Importer<'_>) -> Result<()> {
        let mut meshes = std::mem::take(&mut self.meshes);
        self.add_missing_frames(&mut meshes, importer);
        importer
            .model
            .materials
            .iter()
            .enumerate()
            .for_each(|(index, material)| self.materials.insert(&material.name, index));
        let mut sets = std::mem::take(&mut self.sets);
        sets.extend(Some(std::mem::take(&mut self.loose)).filter(|loose| !loose.tracks.is_empty()));
        let tracks = sets.iter().flat_map(|set| &set.tracks);
        let moved: BTreeSet<usize> =
            tracks.filter_map(|(frame, _)| self.frame_names.get(frame).copied()).collect();
        let posed = self.frames.drain(..).enumerate().map(|(index, (mut node, matrix))| {
            // Keys replace a whole pose, so a frame that they move must be one joint, with no shear.
            if moved.contains(&index) {
                node.rest = nodes::decompose(matrix);
            } else {
                node.set_matrix(matrix);
            }
            node
        });
        let joints = nodes::add_joints(&mut importer.rig, &posed.collect::<Vec<_>>())?;
        for mesh in meshes {
            self.place(mesh, &joints, importer)?;
        }
        for set in sets {
            let clip = set.into_clip(self.rate.unwrap_or(DEFAULT_RATE), |name| {
                let frame = self.frame_names.get(name);
                if frame.is_none() {
                    importer
                        .warn(Error::because(format!("an animation moves `{name}`, which is not a frame")));
                }
                frame.map(|&frame| joints[frame])
            });
            importer.rig.clips.push(clip);
        }
        Ok(())
    }

    fn place(&self, placed: PlacedMesh, joints: &[usize], importer: &mut Importer<'_>) -> Result<()> {
        let PlacedMesh { mut mesh, frames, .. } = placed;
        let bones = mesh
            .bones
            .iter()
            .filter_map(|(name, offset)| Some((joints[*self.frame_names.get(name)?], *offset)));
        let bones: Vec<(usize, Mat4)> = bones.collect();
        importer.model.bones.extend(bones.iter().map(|bone| bone.0));
        // What no bone pulls follows the mesh's own frame, which is the last joint of the skin.
        let unpulled = mesh.polygons.influences.iter_mut().filter(|influences| influences.is_empty());
        unpulled.for_each(|influences| influences.add(bones.len() as u16, 1.0));
        let meshes = self.add_meshes(mesh, importer)?;
        for joint in frames.into_iter().map(|frame| joints[frame]) {
            let skin = (!bones.is_empty()).then_some(importer.model.skins.len());
            if skin.is_some() {
                importer.spend::<Mat4>(bones.len())?;
                let (joints, inverse_binds) = bones.iter().copied().chain([(joint, Mat4::IDENTITY)]).unzip();
                importer.model.skins.push(Skin { joints, inverse_binds });
            }
            meshes
                .clone()
                .try_for_each(|mesh| importer.add_part(Part { mesh, joint, skin, ..Part::default() }))?;
        }
        Ok(())
    }

    fn add_meshes(&self, source: Mesh, importer: &mut Importer<'_>) -> Result<Range<usize>> {
        let first = importer.model.meshes.len();
        for mut mesh in source.polygons.into_meshes()? {
            mesh.material = match source.materials.get(mesh.material) {
                Some(MaterialUse::Own(index)) => *index,
                Some(MaterialUse::Named(name)) => self.materials.get(name).copied().unwrap_or_else(|| {
                    importer.warn(Error::because(format!("the file has no material `{name}`")));
                    importer.plain_material()
                }),
                None => importer.plain_material(),
            };
            // Exporters that mirror a right-handed scene into this format often forget the normals.
            super::mesh::turn_backward_normals(&mut mesh);
            importer.add_mesh(mesh);
        }
        Ok(first..importer.model.meshes.len())
    }
}
