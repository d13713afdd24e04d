//! The materials of a `.3ds` file.

use tickwork_sim::math::{self, Vec2};

use super::chunk;
use crate::import::cursor::Cursor;
use crate::import::{Importer, Result, mesh};
use crate::model::{Alpha, Edge, Material};

const COLOR_FLOATS: u16 = 0x0010;
const COLOR_BYTES: u16 = 0x0011;
const LINEAR_COLOR_BYTES: u16 = 0x0012;
const LINEAR_COLOR_FLOATS: u16 = 0x0013;
const PERCENT: u16 = 0x0030;
const PERCENT_FLOAT: u16 = 0x0031;
const NAME: u16 = 0xa000;
const DIFFUSE: u16 = 0xa020;
const SHININESS: u16 = 0xa040;
const TRANSPARENCY: u16 = 0xa050;
const TWO_SIDED: u16 = 0xa081;
const SELF_ILLUMINATION: u16 = 0xa084;
const TEXTURE_MAP: u16 = 0xa200;
const OPACITY_MAP: u16 = 0xa210;
const MAP_FILE: u16 = 0xa300;
const MAP_TILING: u16 = 0xa351;
const MAP_U_SCALE: u16 = 0xa354;
const MAP_V_SCALE: u16 = 0xa356;
const MAP_U_OFFSET: u16 = 0xa358;
const MAP_V_OFFSET: u16 = 0xa35a;
const MAP_ANGLE: u16 = 0xa35c;

const TILING_MIRROR: u16 = 0x02;
const TILING_OFF: u16 = 0x10;

/// A material of the model, and how its texture lies on a mesh.
#[derive(Clone, Copy)]
pub(super) struct Mapped {
    pub index: usize,
    scale: Vec2,
    offset: Vec2,
    radians: f32,
}

impl Mapped {
    pub fn plain(index: usize) -> Self {
        Self { index, scale: Vec2::ONE, offset: Vec2::ZERO, radians: 0.0 }
    }

    /// The file's coordinates, which start at the bottom left, as ours. A map scales and turns about its middle.
    pub fn place(&self, uvs: &mut [Vec2]) {
        let moved = (self.scale, self.offset, self.radians) != (Vec2::ONE, Vec2::ZERO, 0.0);
        let (sin, cos) = math::sin_cos(-self.radians);
        for uv in uvs {
            if moved {
                *uv = Vec2::new(cos, sin).rotate(*uv - self.offset - 0.5) * self.scale + 0.5;
            }
            uv.y = 1.0 - uv.y;
        }
    }
}

/// Reads a material into the model.
pub(super) fn read(mut body: Cursor<'_>, importer: &mut Importer<'_>) -> Result<Mapped> {
    let (mut material, mut mapped, mut glow) = (Material::default(), Mapped::plain(0), 0.0);
    let mut mask = None;
    while let Some((id, mut part)) = chunk::next(&mut body)? {
        match id {
            NAME => material.name = part.name(0)?,
            DIFFUSE => material.color[..3].copy_from_slice(&color(part)?),
            SHININESS => material.roughness = mesh::roughness_of(math::exp2(10.0 * fraction(part)?)),
            TRANSPARENCY => material.color[3] = 1.0 - fraction(part)?,
            SELF_ILLUMINATION => glow = fraction(part)?,
            TWO_SIDED => material.double_sided = true,
            TEXTURE_MAP => read_map(part, &mut material, &mut mapped, importer)?,
            OPACITY_MAP => {
                let mut own = Material::default();
                read_map(part, &mut own, &mut Mapped::plain(0), importer)?;
                (material.alpha, mask) = (Alpha::Cutout(0.5), own.texture);
            }
            _ => {}
        }
    }
    if let Some(image) = mask {
        material.cut_out_by(image);
    }
    if material.color[3] < 1.0 {
        material.alpha = Alpha::Blend;
    }
    material.unlit = glow == 1.0;
    if material.texture.is_none() && !material.unlit {
        material.emissive = [0, 1, 2].map(|channel| material.color[channel] * glow);
    }
    Ok(Mapped { index: importer.add_material_under_texture(material), ..mapped })
}

fn read_map(
    mut body: Cursor<'_>,
    material: &mut Material,
    mapped: &mut Mapped,
    importer: &mut Importer<'_>,
) -> Result<()> {
    let scale = |mut part: Cursor<'_>| part.f32().map(|scale| if scale == 0.0 { 1.0 } else { scale });
    while let Some((id, mut part)) = chunk::next(&mut body)? {
        match id {
            MAP_FILE => {
                let file = Some(part.name(0)?).filter(|file| !file.is_empty());
                material.texture = file.map(|file| importer.image(&file, importer.file));
            }
            MAP_TILING => match part.u16()? {
                flags if flags & TILING_MIRROR != 0 => material.wrap = [Edge::Mirror; 2],
                flags if flags & TILING_OFF != 0 => material.wrap = [Edge::Clamp; 2],
                _ => {}
            },
            MAP_U_SCALE => mapped.scale.x = scale(part)?,
            MAP_V_SCALE => mapped.scale.y = scale(part)?,
            MAP_U_OFFSET => mapped.offset.x = part.f32()?,
            MAP_V_OFFSET => mapped.offset.y = -part.f32()?,
            MAP_ANGLE => mapped.radians = part.f32()?.to_radians(),
            _ => {}
        }
    }
    Ok(())
}

/// The first colour inside a chunk. The "linear" ones hold the same numbers, unless gamma was set up.
fn color(mut body: Cursor<'_>) -> Result<[f32; 3]> {
    let rgb = match chunk::next(&mut body)? {
        Some((COLOR_FLOATS | LINEAR_COLOR_FLOATS, mut part)) => {
            [part.any_f32()?, part.any_f32()?, part.any_f32()?]
        }
        Some((COLOR_BYTES | LINEAR_COLOR_BYTES, mut part)) => {
            [part.u8()?, part.u8()?, part.u8()?].map(|byte| f32::from(byte) / 255.0)
        }
        _ => [1.0; 3],
    };
    Ok(rgb.map(mesh::linear))
}

/// The percentage inside a chunk, from 0 to 1.
fn fraction(mut body: Cursor<'_>) -> Result<f32> {
    Ok(mesh::unit(match chunk::next(&mut body)? {
        Some((PERCENT, mut part)) => f32::from(part.u16()? as i16) / 100.0,
        // Some exporters write a percentage here, and others a fraction.
        Some((PERCENT_FLOAT, mut part)) => {
            part.f32().map(|value| if value > 1.0 { value / 100.0 } else { value })?
        }
        _ => 0.0,
    }))
}
