//! Binary `.mesh` and `.skeleton` files.
//!
//! They are made of chunks, each with an id and a length. But Ogre never reads the lengths, so its writers
//! and every exporter have got some of them wrong. The file is therefore read as Ogre reads it, as a flat run
//! of chunks whose fields are known, each belonging to the latest chunk that can hold it. A length is only
//! trusted to skip a chunk that is unknown, and to confirm that a mesh which ends early was cut off.

use tickwork_sim::Transform;
use tickwork_sim::math::{Quat, Vec2, Vec3};

use super::elements::{self, Element};
use super::source::{
    Animation, Bone, BoneTrack, Geometry, MeshFile, Pose, Pull, SkeletonFile, Submesh, VertexKey,
    VertexTrack, last,
};
use crate::Error;
use crate::import::cursor::Cursor;
use crate::import::mesh::Topology;
use crate::import::{Importer, Result, no_such};

const CHUNK_HEADER: usize = 6;
const MESH: u16 = 0x3000;
/// It follows the submeshes, the skeleton link and the weights.
const BOUNDS: u16 = 0x9000;

/// Whether `bytes` start with the id of the header, in either byte order.
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    matches!(bytes, [0x00, 0x10, ..] | [0x10, 0x00, ..])
}

/// The cursor after the header, and the name of the format's version.
fn open(bytes: &[u8]) -> Result<(Cursor<'_>, String)> {
    let mut cursor = Cursor::new(bytes);
    cursor.big_endian = cursor.u16()? != 0x1000;
    let version = name(&mut cursor)?;
    Ok((cursor, version))
}

fn name(cursor: &mut Cursor<'_>) -> Result<String> {
    Ok(cursor.name(b'\n')?.trim_end_matches('\r').to_owned())
}

#[derive(Clone, Copy)]
struct Chunk {
    offset: usize,
    id: u16,
    length: usize,
}

/// Gives each chunk to `read`, which returns whether it knew and read it.
fn each_chunk(
    mut cursor: Cursor<'_>,
    mut read: impl FnMut(Chunk, &mut Cursor<'_>) -> Result<bool>,
) -> Result<()> {
    while !cursor.rest().is_empty() {
        let chunk = Chunk { offset: cursor.offset(), id: cursor.u16()?, length: cursor.long()? };
        let placed = |error: Error| if error.place().is_some() { error } else { error.at_byte(chunk.offset) };
        if !read(chunk, &mut cursor).map_err(placed)? {
            let damaged = || {
                placed(Error::because(format!("chunk {:#06x} is unknown, and its length is wrong", chunk.id)))
            };
            cursor
                .take(chunk.length.checked_sub(CHUNK_HEADER).ok_or_else(damaged)?)
                .map_err(|_| damaged())?;
        }
    }
    Ok(())
}

/// The versions of the mesh format, oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Version {
    V1_10,
    V1_20,
    V1_30,
    V1_40,
    V1_41,
    V1_8,
    V1_100,
}

pub(super) fn read_mesh(bytes: &[u8], importer: &mut Importer<'_>) -> Result<MeshFile> {
    let (cursor, version) = open(bytes)?;
    let version = match version.strip_prefix("[MeshSerializer_v").and_then(|rest| rest.strip_suffix(']')) {
        Some("1.10") => Version::V1_10,
        Some("1.20") => Version::V1_20,
        Some("1.30") => Version::V1_30,
        Some("1.40") => Version::V1_40,
        Some("1.41") => Version::V1_41,
        Some("1.8") => Version::V1_8,
        Some("1.100") => Version::V1_100,
        _ => {
            let fault = Error::because(format!("`{version}` is not a mesh format of Ogre 1")).at_byte(2);
            return Err(fault.with_help("convert a mesh of Ogre-Next with `OgreMeshTool -v1`"));
        }
    };
    let mut reader = MeshReader {
        file: MeshFile::default(),
        version,
        vertices: 0,
        elements: Vec::new(),
        buffer: (0, 0),
        pose_normals: false,
    };
    let (mut end, mut has_bounds) = (0, false);
    each_chunk(cursor, |chunk, cursor| {
        match chunk.id {
            MESH => end = chunk.offset.saturating_add(chunk.length),
            BOUNDS => has_bounds = true,
            _ => {}
        }
        Ok(reader.structure(chunk, cursor)?
            || reader.geometry(chunk, cursor)?
            || reader.motion(chunk, cursor)?
            || reader.unused(chunk, cursor)?)
    })?;
    if end > bytes.len() {
        let fault = Error::because(format!("the file seems cut off: its mesh should end at byte {end}"))
            .at_byte(bytes.len());
        if !has_bounds {
            return Err(fault);
        }
        // The geometry is whole, and it may be the length that is wrong.
        importer.warn(fault);
    }
    Ok(reader.file)
}

struct MeshReader {
    file: MeshFile,
    version: Version,
    /// Of the open geometry.
    vertices: usize,
    elements: Vec<Element>,
    /// The source that the open buffer is bound to, and the bytes in one of its vertices.
    buffer: (u16, usize),
    /// Whether the vertices of the open pose have normals.
    pose_normals: bool,
}

impl MeshReader {
    fn structure(&mut self, chunk: Chunk, cursor: &mut Cursor<'_>) -> Result<bool> {
        const SUBMESH: u16 = 0x4000;
        const OPERATION: u16 = 0x4010;
        const SUBMESH_PULL: u16 = 0x4100;
        const TEXTURE_ALIAS: u16 = 0x4200;
        const SKELETON_LINK: u16 = 0x6000;
        const SHARED_PULL: u16 = 0x7000;
        const NAME_TABLE: u16 = 0xa000;
        const NAME: u16 = 0xa100;
        let file = &mut self.file;
        match chunk.id {
            MESH => _ = cursor.flag()?,
            SUBMESH => {
                let mut submesh = Submesh::new(chunk.offset, name(cursor)?);
                submesh.own = (!cursor.flag()?).then(Geometry::default);
                submesh.indices = indices(cursor)?;
                file.submeshes.push(submesh);
            }
            OPERATION => {
                last(&mut file.submeshes, "a submesh")?.topology = match cursor.u16()? {
                    1..=3 => None,
                    4 => Some(Topology::List),
                    5 => Some(Topology::Strip),
                    6 => Some(Topology::Fan),
                    other => return Err(Error::because(format!("operation {other} is not supported"))),
                }
            }
            SUBMESH_PULL | SHARED_PULL => {
                let pull = Pull {
                    offset: chunk.offset,
                    vertex: cursor.long()?,
                    bone: cursor.short()?,
                    weight: cursor.any_f32()?,
                };
                file.open_geometry(chunk.id == SUBMESH_PULL).pulls.push(pull);
            }
            TEXTURE_ALIAS => {
                last(&mut file.submeshes, "a submesh")?.aliases.push((name(cursor)?, name(cursor)?))
            }
            SKELETON_LINK => file.skeleton = Some(name(cursor)?),
            NAME_TABLE => {}
            NAME => {
                let (index, name) = (cursor.short()?, name(cursor)?);
                if let Some(submesh) = file.submeshes.get_mut(index) {
                    submesh.name = name;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn geometry(&mut self, chunk: Chunk, cursor: &mut Cursor<'_>) -> Result<bool> {
        const GEOMETRY: u16 = 0x5000;
        const DECLARATION: u16 = 0x5100;
        const ELEMENT: u16 = 0x5110;
        const BUFFER: u16 = 0x5200;
        const BUFFER_DATA: u16 = 0x5210;
        if chunk.id == GEOMETRY {
            self.vertices = cursor.long()?;
            self.elements.clear();
        }
        if self.version < Version::V1_30 {
            return self.early_geometry(chunk, cursor);
        }
        match chunk.id {
            GEOMETRY | DECLARATION => {}
            ELEMENT => Element::read(cursor, &mut self.elements)?,
            BUFFER => self.buffer = (cursor.u16()?, cursor.short()?),
            BUFFER_DATA => {
                let (source, stride) = self.buffer;
                let data = cursor.part(self.vertices, stride)?;
                for element in self.elements.iter().filter(|element| element.source == source) {
                    element.unpack(data.clone(), stride, self.file.open_geometry(true))?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Before declarations, each attribute had a chunk of its own.
    fn early_geometry(&mut self, chunk: Chunk, cursor: &mut Cursor<'_>) -> Result<bool> {
        const POSITIONS: u16 = 0x5000;
        const NORMALS: u16 = 0x5100;
        const COLORS: u16 = 0x5200;
        const UVS: u16 = 0x5300;
        let (geometry, count) = (self.file.open_geometry(true), self.vertices);
        match chunk.id {
            POSITIONS => geometry.positions = cursor.list(count, 12, Cursor::vec3)?,
            NORMALS => {
                geometry.normals =
                    cursor.list(count, 12, |n| Ok(Vec3::new(n.any_f32()?, n.any_f32()?, n.any_f32()?)))?
            }
            COLORS => geometry.colors = cursor.list(count, 4, |color| Ok(elements::argb(color.u32()?)))?,
            UVS => {
                let width = cursor.short()?.max(1);
                let numbers = cursor.list(count.saturating_mul(width), 4, Cursor::any_f32)?;
                let down = |v: f32| if self.version == Version::V1_10 { 1.0 - v } else { v };
                if geometry.uvs.is_empty() && width > 1 {
                    geometry.uvs = numbers.chunks(width).map(|uv| Vec2::new(uv[0], down(uv[1]))).collect();
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn motion(&mut self, chunk: Chunk, cursor: &mut Cursor<'_>) -> Result<bool> {
        const POSES: u16 = 0xc000;
        const POSE: u16 = 0xc100;
        const POSE_VERTEX: u16 = 0xc111;
        const ANIMATIONS: u16 = 0xd000;
        const ANIMATION: u16 = 0xd100;
        const BASE: u16 = 0xd105;
        const TRACK: u16 = 0xd110;
        const MORPH_KEY: u16 = 0xd111;
        const POSE_KEY: u16 = 0xd112;
        const POSE_WEIGHT: u16 = 0xd113;
        let (file, offset) = (&mut self.file, chunk.offset);
        match chunk.id {
            POSES | ANIMATIONS => {}
            POSE => {
                name(cursor)?;
                file.poses.push(Pose { offset, target: cursor.short()?, moves: Vec::new() });
                self.pose_normals = self.version >= Version::V1_8 && cursor.flag()?;
            }
            POSE_VERTEX => {
                last(&mut file.poses, "a pose")?.moves.push((cursor.long()?, cursor.vec3()?));
                cursor.part(self.pose_normals.into(), 12)?;
            }
            ANIMATION => file.animations.push(animation(cursor)?),
            BASE => _ = animation::<()>(cursor)?,
            TRACK => {
                let (_kind, target) = (cursor.u16()?, cursor.short()?);
                last(&mut file.animations, "an animation")?.tracks.push(VertexTrack {
                    offset,
                    target,
                    keys: Vec::new(),
                });
            }
            MORPH_KEY => {
                let (time, normals) =
                    (cursor.f32()?, usize::from(self.version >= Version::V1_8 && cursor.flag()?));
                let (target, known) = (file.last_track()?.target, file.submeshes.len() + 1);
                let count =
                    file.geometry(target).ok_or_else(|| no_such("geometry", target, known))?.positions.len();
                let position = |vertex: &mut Cursor<'_>| vertex.part(1 + normals, 12)?.vec3();
                let positions = cursor.list(count, 12 + 12 * normals, position)?;
                file.last_track()?.keys.push(VertexKey { time, positions, poses: Vec::new() });
            }
            POSE_KEY => {
                file.last_track()?.keys.push(VertexKey { time: cursor.f32()?, ..VertexKey::default() })
            }
            POSE_WEIGHT => file.last_key()?.poses.push((cursor.short()?, cursor.f32()?)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Steps over bounds, levels of detail and edge lists.
    fn unused(&self, chunk: Chunk, cursor: &mut Cursor<'_>) -> Result<bool> {
        const LEVELS: u16 = 0x8000;
        const LEVEL: u16 = 0x8100;
        const MANUAL_LEVEL: u16 = 0x8110;
        const GENERATED_LEVEL: u16 = 0x8120;
        const EDGE_LISTS: u16 = 0xb000;
        const EDGE_LIST: u16 = 0xb100;
        const EDGE_GROUP: u16 = 0xb110;
        let since = |version| usize::from(self.version >= version);
        let early_levels = self.version < Version::V1_100;
        let skipped = match chunk.id {
            LEVELS => {
                if self.version >= Version::V1_41 {
                    name(cursor)?;
                }
                2 + usize::from(early_levels)
            }
            LEVEL => 4,
            MANUAL_LEVEL if early_levels => name(cursor).map(|_| 0)?,
            GENERATED_LEVEL if early_levels => indices(cursor).map(|_| 0)?,
            BOUNDS => 28,
            EDGE_LISTS => 0,
            EDGE_LIST if cursor.take(3)?[2] != 0 => 0,
            EDGE_LIST => {
                cursor.take(since(Version::V1_40))?;
                cursor.long()?.saturating_mul(48).saturating_add(4)
            }
            EDGE_GROUP => {
                cursor.take(4 + 8 * since(Version::V1_40))?;
                cursor.long()?.saturating_mul(25)
            }
            _ => return Ok(false),
        };
        cursor.take(skipped).map(|_| true)
    }
}

fn indices(cursor: &mut Cursor<'_>) -> Result<Vec<u32>> {
    let (count, wide) = (cursor.long()?, cursor.flag()?);
    if wide {
        cursor.list(count, 4, Cursor::u32)
    } else {
        cursor.list(count, 2, |index| index.u16().map(u32::from))
    }
}

fn animation<T>(cursor: &mut Cursor<'_>) -> Result<Animation<T>> {
    Ok(Animation { name: name(cursor)?, seconds: cursor.f32()?, tracks: Vec::new() })
}

pub(super) fn read_skeleton(bytes: &[u8]) -> Result<SkeletonFile> {
    const BLEND_MODE: u16 = 0x1010;
    const BONE: u16 = 0x2000;
    const PARENT: u16 = 0x3000;
    const ANIMATION: u16 = 0x4000;
    const BASE: u16 = 0x4010;
    const TRACK: u16 = 0x4100;
    const KEY: u16 = 0x4110;
    const LINK: u16 = 0x5000;
    // Only its length tells whether a bone or a key has a scale. These are the lengths without.
    const PLAIN_BONE: usize = 36;
    const PLAIN_KEY: usize = 38;
    let (cursor, version) = open(bytes)?;
    if !version.starts_with("[Serializer_v1.") {
        return Err(Error::because(format!("`{version}` is not a skeleton format of Ogre")).at_byte(2));
    }
    let mut file = SkeletonFile::default();
    each_chunk(cursor, |Chunk { offset, id, length }, cursor| {
        let rotation = |cursor: &mut Cursor<'_>| Ok(Quat::from_vec4(cursor.vec3()?.extend(cursor.f32()?)));
        let scale = |cursor: &mut Cursor<'_>, has: bool| if has { cursor.vec3() } else { Ok(Vec3::ONE) };
        match id {
            BLEND_MODE => _ = cursor.u16()?,
            BONE => {
                let (name, handle) = (name(cursor)?, cursor.short()?);
                let (position, rotation) = (cursor.vec3()?, rotation(cursor)?);
                // Ogre leaves the name out of the length, and some exporters count it.
                let scaled = length == PLAIN_BONE + 12 || length > cursor.offset() - offset;
                file.bones.push(Bone {
                    offset,
                    handle,
                    name,
                    rest: Transform { position, rotation, scale: scale(cursor, scaled)? },
                });
            }
            PARENT => file.parents.push((offset, cursor.short()?, cursor.short()?)),
            ANIMATION => file.animations.push(animation(cursor)?),
            BASE => _ = animation::<()>(cursor)?,
            TRACK => last(&mut file.animations, "an animation")?.tracks.push(BoneTrack {
                offset,
                bone: cursor.short()?,
                keys: Vec::new(),
            }),
            KEY => {
                let (time, rotation, position) = (cursor.f32()?, rotation(cursor)?, cursor.vec3()?);
                file.last_track()?.keys.push((
                    time,
                    Transform { position, rotation, scale: scale(cursor, length > PLAIN_KEY)? },
                ));
            }
            LINK => file.links.push((name(cursor)?, cursor.f32()?)),
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    Ok(file)
}
