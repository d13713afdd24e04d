//! 3D Studio `.3ds`.
//!
//! The file has two halves. The editor's holds each object's vertices where they stood in the world, with
//! the matrix that put them there. The keyframer's, which may be missing, holds a hierarchy whose tracks
//! place objects by name, any number of times. An object that a track places is taken back into its own
//! space; any other stays as it is stored. Everything is turned from Z-up to Y-up as it is read.

mod chunk;
mod keyframer;
mod material;
mod object;

use std::collections::BTreeMap;

use tickwork_sim::Transform;
use tickwork_sim::math::{Mat4, Vec3};
use tickwork_sim::rig::Clip;

use self::keyframer::Track;
use self::material::Mapped;
use self::object::Object;
use super::cursor::Cursor;
use super::nodes::{self, Node};
use super::words::Named;
use super::{Importer, Result, keys};
use crate::Error;
use crate::model::Part;

const MAIN: u16 = 0x4d4d;
const EDITOR: u16 = 0x3d3d;
const NAMED_OBJECT: u16 = 0x4000;
const TRIANGLE_MESH: u16 = 0x4100;
const MATERIAL: u16 = 0xafff;
const KEYFRAMER: u16 = 0xb000;
/// Tracks of the ambient light, objects, cameras, lights and their targets have ids in this range.
const TRACKS: std::ops::RangeInclusive<u16> = 0xb001..=0xb007;
const OBJECT_TRACK: u16 = 0xb002;

pub(super) fn read(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    let mut cursor = Cursor::new(bytes);
    let main = if bytes.starts_with(&MAIN.to_le_bytes()) { chunk::next(&mut cursor)? } else { None };
    let (_, mut main) = main.ok_or_else(|| Error::because("this is not a 3D Studio file").at_byte(0))?;
    let mut file = File::default();
    while let Some((id, body)) = chunk::next(&mut main)? {
        match id {
            EDITOR => file.read_editor(body, importer)?,
            KEYFRAMER => file.read_keyframer(body, importer)?,
            _ => {}
        }
    }
    file.build(importer)?;
    importer.check_node_names()
}

#[derive(Default)]
struct File {
    materials: Named<Mapped>,
    objects: Vec<Object>,
    /// With whether each places an object.
    tracks: Vec<(Track, bool)>,
}

impl File {
    fn read_editor(&mut self, mut editor: Cursor<'_>, importer: &mut Importer<'_>) -> Result<()> {
        while let Some((id, mut body)) = chunk::next(&mut editor)? {
            if id == MATERIAL {
                let mapped = material::read(body, importer)?;
                self.materials.insert(&importer.model.materials[mapped.index].name, mapped);
            } else if id == NAMED_OBJECT {
                let name = body.name(0)?;
                while let Some((id, body)) = chunk::next(&mut body)? {
                    if id == TRIANGLE_MESH {
                        importer.spend::<u8>(name.len())?;
                        self.objects.push(Object::read(name.clone(), body)?);
                    }
                }
            }
        }
        Ok(())
    }

    fn read_keyframer(&mut self, mut keyframer: Cursor<'_>, importer: &mut Importer<'_>) -> Result<()> {
        while let Some((id, body)) = chunk::next(&mut keyframer)? {
            if TRACKS.contains(&id) {
                let track = Track::read(body, self.tracks.len() as u16, importer)?;
                let places = id == OBJECT_TRACK && track.has_keys();
                self.tracks.push((track, places));
            }
        }
        Ok(())
    }

    fn build(self, importer: &mut Importer<'_>) -> Result<()> {
        let joints = nodes::add_joints(&mut importer.rig, &self.nodes()?)?;
        let mut pose = Vec::new();
        importer.rig.pose(&[], &mut pose);
        for (object, tracks) in self.objects.iter().zip(self.placements()) {
            let (to_local, places) = match (nodes::inverse(object.matrix), tracks.first()) {
                (Some(inverse), Some(&first)) => {
                    // A mirrored object's track may leave the mirror out, and then it stays in the vertices.
                    let lost = (inverse.determinant() < 0.0) != (pose[joints[first]].determinant() < 0.0);
                    let mirror = Mat4::from_scale(Vec3::new(if lost { -1.0 } else { 1.0 }, 1.0, 1.0));
                    let places = tracks
                        .iter()
                        .map(|&track| pivot_joint(&self.tracks[track].0, joints[track], importer));
                    (mirror * inverse, places.collect::<Result<_>>()?)
                }
                _ => {
                    let node = Node { name: object.name.clone(), ..Node::default() };
                    (Mat4::IDENTITY, vec![nodes::add_joint(&mut importer.rig, &node, None)?])
                }
            };
            self.place(object, to_local, &places, importer)?;
        }
        let mut clip = Clip::default();
        self.tracks.into_iter().zip(joints).for_each(|((track, _), joint)| track.add_to(&mut clip, joint));
        clip.seconds = keys::end_of(&clip);
        importer.rig.clips.extend((!clip.curves.is_empty()).then_some(clip));
        Ok(())
    }

    fn nodes(&self) -> Result<Vec<Node>> {
        let tracks = || self.tracks.iter().map(|(track, _)| track);
        let by_id: BTreeMap<u16, usize> =
            tracks().enumerate().rev().map(|(index, track)| (track.id, index)).collect();
        let node = |track: &Track| {
            let name = track.name.as_ref().unwrap_or(&track.object).clone();
            let missing = |id| {
                Error::because(format!("the parent of `{name}`, node {id}, is not in the file"))
                    .at_byte(track.offset)
            };
            let parent =
                track.parent.map(|id| by_id.get(&id).copied().ok_or_else(|| missing(id))).transpose()?;
            Ok(Node { name, parent, rest: track.rest(), then_turn: None })
        };
        tracks().map(node).collect()
    }

    /// The tracks that place each object. Names are cut to ten letters, so several objects may share one:
    /// those are paired with their tracks in order.
    fn placements(&self) -> Vec<Vec<usize>> {
        let mut namesakes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, object) in self.objects.iter().enumerate().rev() {
            namesakes.entry(&object.name).or_default().push(index);
        }
        let mut placements = vec![Vec::new(); self.objects.len()];
        for (index, (track, _)) in self.tracks.iter().enumerate().filter(|(_, (_, places))| *places) {
            if let Some(objects) = namesakes.get_mut(&*track.object) {
                placements[objects[objects.len() - 1]].push(index);
                objects.truncate((objects.len() - 1).max(1));
            }
        }
        placements
    }

    fn place(
        &self,
        object: &Object,
        to_local: Mat4,
        joints: &[usize],
        importer: &mut Importer<'_>,
    ) -> Result<()> {
        for mut mesh in object.polygons(to_local)?.into_meshes()? {
            let name = mesh.material.checked_sub(1).map(|index| &object.materials[index]);
            let mapped = name.and_then(|name| self.materials.get(name).copied()).unwrap_or_else(|| {
                name.inspect(|name| {
                    importer.warn(Error::because(format!("the file has no material `{name}`")))
                });
                Mapped::plain(importer.plain_material())
            });
            mapped.place(&mut mesh.uvs);
            mesh.material = mapped.index;
            let mesh = importer.add_mesh(mesh);
            joints
                .iter()
                .try_for_each(|&joint| importer.add_part(Part { mesh, joint, ..Part::default() }))?;
        }
        Ok(())
    }
}

/// The joint that holds a track's mesh. A pivot moves the mesh and not the children, so it needs its own.
fn pivot_joint(track: &Track, joint: usize, importer: &mut Importer<'_>) -> Result<usize> {
    if track.pivot == Vec3::ZERO {
        return Ok(joint);
    }
    nodes::add_joint(
        &mut importer.rig,
        &Node { rest: Transform::at(-track.pivot), ..Node::default() },
        Some(joint),
    )
}
