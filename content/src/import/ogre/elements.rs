//! The vertex buffers of a binary mesh, and the declarations that lay them out.

use tickwork_sim::math::{Vec2, Vec3};

use super::source::Geometry;
use crate::Error;
use crate::import::cursor::Cursor;
use crate::import::{Result, mesh};

const POSITION: u16 = 1;
const NORMAL: u16 = 4;
const DIFFUSE: u16 = 5;
const UV: u16 = 7;

/// One attribute of a vertex.
pub(super) struct Element {
    /// The buffer that holds it.
    pub source: u16,
    kind: u16,
    meaning: u16,
    offset: usize,
}

impl Element {
    /// Reads one, and adds it to `used` if it is the first of a meaning that Tickwork draws.
    pub fn read(cursor: &mut Cursor<'_>, used: &mut Vec<Self>) -> Result<()> {
        let element = Self {
            source: cursor.u16()?,
            kind: cursor.u16()?,
            meaning: cursor.u16()?,
            offset: cursor.short()?,
        };
        let first = cursor.u16()? == 0 && used.iter().all(|other| other.meaning != element.meaning);
        used.extend((first && [POSITION, NORMAL, DIFFUSE, UV].contains(&element.meaning)).then_some(element));
        Ok(())
    }

    /// Takes this attribute from each vertex of a buffer.
    pub fn unpack(&self, mut data: Cursor<'_>, stride: usize, geometry: &mut Geometry) -> Result<()> {
        while !data.rest().is_empty() {
            let mut vertex = data.part(1, stride)?;
            vertex.take(self.offset)?;
            let at = vertex.offset();
            let value = self.value(&mut vertex)?;
            match self.meaning {
                POSITION if !Vec3::from_slice(&value).is_finite() => {
                    return Err(Error::because("a position is not finite").at_byte(at));
                }
                POSITION => geometry.positions.push(Vec3::from_slice(&value)),
                NORMAL => geometry.normals.push(Vec3::from_slice(&value)),
                UV => geometry.uvs.push(Vec2::from_slice(&value)),
                _ => geometry.colors.push(mesh::linear_color(value)),
            }
        }
        Ok(())
    }

    /// The arms follow Ogre's `VertexElementType`, where most types come in runs of one to four components.
    fn value(&self, vertex: &mut Cursor<'_>) -> Result<[f32; 4]> {
        let (count, component): (u16, fn(&mut Cursor<'_>) -> Result<f32>) = match self.kind {
            kind @ 0..=3 => (kind + 1, |vertex| vertex.any_f32()),
            4 | 10 => return vertex.u32().map(|packed| bytes(packed, [2, 1, 0, 3])),
            kind @ 5..=8 => (kind - 4, |vertex| Ok(f32::from(vertex.u16()? as i16))),
            11 => return vertex.u32().map(|packed| bytes(packed, [0, 1, 2, 3])),
            kind @ 12..=15 => (kind - 11, |vertex| Ok(vertex.any_f64()? as f32)),
            kind @ 16..=19 => (kind - 15, |vertex| vertex.u16().map(f32::from)),
            28 | 29 => (4, |vertex| Ok(f32::from(vertex.u8()? as i8) / 127.0)),
            9 | 30 => (4, |vertex| Ok(f32::from(vertex.u8()?) / 255.0)),
            kind @ (31 | 32) => (2 * (kind - 30), |vertex| Ok(f32::from(vertex.u16()? as i16) / 32767.0)),
            kind @ (33 | 34) => (2 * (kind - 32), |vertex| Ok(f32::from(vertex.u16()?) / 65535.0)),
            35 => {
                return vertex.u32().map(|packed| {
                    [22, 12, 2, 2].map(|shift| ((packed << shift) as i32 >> 22) as f32 / 511.0)
                });
            }
            kind @ 36..=39 => (kind - 35, |vertex| vertex.u16().map(half)),
            kind => return Err(Error::because(format!("vertex elements of type {kind} are not supported"))),
        };
        let mut value = [0.0, 0.0, 0.0, 1.0];
        for slot in &mut value[..usize::from(count)] {
            *slot = component(vertex)?;
        }
        Ok(value)
    }
}

/// The linear form of a colour packed as Direct3D packs it.
pub(super) fn argb(packed: u32) -> [f32; 4] {
    mesh::linear_color(bytes(packed, [2, 1, 0, 3]))
}

/// Some bytes of `packed`, counted from the least significant, each from 0 to 1.
fn bytes(packed: u32, order: [usize; 4]) -> [f32; 4] {
    order.map(|byte| f32::from(packed.to_le_bytes()[byte]) / 255.0)
}

/// A 16-bit float has the fields of a 32-bit one, shorter, and an exponent biased by 112 less.
fn half(bits: u16) -> f32 {
    let size = f32::from_bits(u32::from(bits & 0x7fff) << 13) * f32::from_bits((127 + 112) << 23);
    if bits >> 15 == 1 { -size } else { size }
}
