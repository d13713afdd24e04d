//! The triangle meshes of a `.3ds` file.

use foldhash::HashMap;
use tickwork_sim::math::{Mat4, Vec2, Vec3};

use super::chunk;
use crate::import::cursor::Cursor;
use crate::import::polygons::{Corner, NONE, Polygons};
use crate::import::triangulate::area_normal;
use crate::import::{Result, no_such};

const VERTICES: u16 = 0x4110;
const FACES: u16 = 0x4120;
const FACE_MATERIAL: u16 = 0x4130;
const UVS: u16 = 0x4140;
const SMOOTHING: u16 = 0x4150;
const MATRIX: u16 = 0x4160;

#[derive(Default)]
pub(super) struct Object {
    pub name: String,
    /// Where the object stood when the file was saved. Its vertices have this applied already.
    pub matrix: Mat4,
    /// By a face's batch, less one: batch 0 has no material.
    pub materials: Vec<String>,
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    faces: Vec<Face>,
}

struct Face {
    corners: [u16; 3],
    batch: u32,
    /// A bit for each of the 32 smoothing groups that it is in.
    groups: u32,
}

impl Object {
    pub fn read(name: String, mut body: Cursor<'_>) -> Result<Self> {
        let mut object = Self { name, ..Self::default() };
        let mut faces = None;
        while let Some((id, mut part)) = chunk::next(&mut body)? {
            match id {
                VERTICES => object.positions = counted(&mut part, 12, chunk::point)?,
                UVS => object.uvs = counted(&mut part, 8, |uv| Ok(Vec2::new(uv.any_f32()?, uv.any_f32()?)))?,
                // They may come before the vertices that they are checked against.
                FACES => faces = Some(part),
                MATRIX => {
                    let mut column = |w| chunk::point(&mut part).map(|axis| axis.extend(w));
                    let [x, y, z, origin] = [column(0.0)?, column(0.0)?, column(0.0)?, column(1.0)?];
                    object.matrix = Mat4::from_cols(x, z, -y, origin);
                }
                _ => {}
            }
        }
        faces.map_or(Ok(()), |faces| object.read_faces(faces))?;
        Ok(object)
    }

    fn read_faces(&mut self, mut body: Cursor<'_>) -> Result<()> {
        let vertices = self.positions.len();
        self.faces = counted(&mut body, 8, |face| {
            let mut corner = || index(face, "vertex", vertices);
            let corners = [corner()?, corner()?, corner()?];
            let _edge_flags = face.u16()?;
            Ok(Face { corners, batch: 0, groups: 0 })
        })?;
        let count = self.faces.len();
        while let Some((id, mut part)) = chunk::next(&mut body)? {
            match id {
                FACE_MATERIAL => {
                    self.materials.push(part.name(0)?);
                    for face in counted(&mut part, 2, |face| index(face, "face", count))? {
                        self.faces[usize::from(face)].batch = self.materials.len() as u32;
                    }
                }
                SMOOTHING => {
                    for face in self.faces.iter_mut().take(part.rest().len() / 4) {
                        face.groups = part.u32()?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The faces, with `to_local` applied. They face the way that they do in the file, even if that mirrors.
    pub fn polygons(&self, to_local: Mat4) -> Result<Polygons> {
        let positions = self.positions.iter().map(|&point| to_local.transform_point3(point)).collect();
        let mut polygons = Polygons { positions, uvs: self.uvs.clone(), ..Polygons::default() };
        let order = if to_local.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let corners = |face: &Face| order.map(|corner| usize::from(face.corners[corner]));
        // A vertex is split along every seam of the texture, but smoothing goes across those.
        let place = |vertex: usize| self.positions[vertex].to_array().map(f32::to_bits);
        let bits = |groups: u32| (0..32).filter(move |bit| groups >> bit & 1 == 1);
        let mut sums: HashMap<([u32; 3], u32), Vec3> = HashMap::default();
        for face in &self.faces {
            let normal = area_normal(&corners(face).map(|vertex| polygons.positions[vertex]));
            for (vertex, bit) in
                corners(face).into_iter().flat_map(|vertex| bits(face.groups).map(move |bit| (vertex, bit)))
            {
                *sums.entry((place(vertex), bit)).or_default() += normal;
            }
        }
        let mut known = HashMap::default();
        for face in &self.faces {
            for vertex in corners(face) {
                let smooth = || {
                    polygons.normals.push(bits(face.groups).map(|bit| sums[&(place(vertex), bit)]).sum());
                    polygons.normals.len() as u32 - 1
                };
                let normal = if face.groups == 0 {
                    NONE
                } else {
                    *known.entry((vertex, face.groups)).or_insert_with(smooth)
                };
                polygons.corners.push(Corner { position: vertex as u32, uv: vertex as u32, normal });
            }
            polygons.close_face(face.batch, 0)?;
        }
        Ok(polygons)
    }
}

/// A count of 16 bits, and that many items of `size` bytes.
fn counted<'a, T>(
    body: &mut Cursor<'a>,
    size: usize,
    item: impl FnMut(&mut Cursor<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let count = body.short()?;
    body.list(count, size, item)
}

fn index(body: &mut Cursor<'_>, what: &str, count: usize) -> Result<u16> {
    let (at, index) = (body.offset(), body.u16()?);
    if usize::from(index) < count { Ok(index) } else { Err(no_such(what, index, count).at_byte(at)) }
}
