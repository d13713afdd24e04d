//! `Mesh` and `Material` objects.

use tickwork_sim::math::{Mat4, Vec2, Vec3};

use super::parser::{Child, Parser};
use crate::import::mesh::{self, Influences};
use crate::import::polygons::{Corner, NONE, Polygons};
use crate::import::{Importer, Result};
use crate::model::{Alpha, Material};

/// Faces that have no normals are all smoothed together, as Direct3D does it.
const SMOOTH: u32 = 1;

#[derive(Default)]
pub(super) struct Mesh {
    /// A face's batch is an index into `materials`, which may be too short.
    pub polygons: Polygons,
    pub materials: Vec<MaterialUse>,
    /// The name of each bone's frame, and its offset matrix.
    pub bones: Vec<(String, Mat4)>,
}

pub(super) enum MaterialUse {
    /// An index into the model's.
    Own(usize),
    Named(String),
}

/// What a packed vertex holds.
#[derive(Clone, Copy)]
enum Packed {
    Normal,
    Uv,
    Color,
}

impl Mesh {
    pub fn read(parser: &mut Parser<'_>, importer: &mut Importer<'_>) -> Result<Self> {
        let mut mesh = Self::default();
        mesh.polygons.positions = parser.list(Parser::point)?;
        parser.list(|parser| mesh.face(parser))?;
        while let Some(child) = parser.child()? {
            let Child::Object { kind, .. } = child else { continue };
            match &*kind {
                "meshmateriallist" => {
                    mesh.material_list(parser, importer)?;
                    continue;
                }
                "meshnormals" => mesh.normals(parser)?,
                // Further sets are for light maps.
                "meshtexturecoords" if mesh.polygons.uvs.is_empty() => {
                    mesh.polygons.uvs =
                        parser.list(|parser| parser.floats(Parser::any_float).map(Vec2::from))?;
                }
                "meshvertexcolors" => mesh.colors(parser)?,
                "skinweights" => mesh.bone(parser)?,
                "decldata" => mesh.declared_data(parser)?,
                "fvfdata" => mesh.flexible_data(parser)?,
                _ => {}
            }
            parser.leave()?;
        }
        Ok(mesh)
    }

    fn face(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let polygons = &mut self.polygons;
        let start = polygons.corners.len();
        for _ in 0..parser.integer()? {
            let position = parser.index("vertex", polygons.positions.len())?;
            polygons.corners.push(Corner { position, uv: position, normal: NONE });
        }
        turn_over(&mut polygons.corners[start..]);
        polygons.close_face(0, SMOOTH).map_err(|error| parser.tokens.blame(error))
    }

    fn normals(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let Polygons { normals, faces, corners, .. } = &mut self.polygons;
        let first = normals.len() as u32;
        let own =
            parser.list(|parser| parser.floats(Parser::any_float).map(|[x, y, z]| Vec3::new(x, y, -z)))?;
        for face in 0..parser.integer()? as usize {
            let mut indices = parser.list(|parser| parser.index("normal", own.len()))?;
            turn_over(&mut indices);
            // Normals for faces that the mesh does not have are no reason to refuse it.
            if let Some(face) = faces.get(face).filter(|face| face.corners().len() == indices.len()) {
                corners[face.corners()]
                    .iter_mut()
                    .zip(indices)
                    .for_each(|(corner, index)| corner.normal = first + index);
            }
        }
        normals.extend(own);
        Ok(())
    }

    fn colors(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let Polygons { positions, colors, .. } = &mut self.polygons;
        colors.resize(positions.len(), [1.0; 4]);
        for _ in 0..parser.integer()? {
            let vertex = parser.index("vertex", positions.len())?;
            colors[vertex as usize] = mesh::linear_color(parser.floats(Parser::any_float)?);
        }
        Ok(())
    }

    fn material_list(&mut self, parser: &mut Parser<'_>, importer: &mut Importer<'_>) -> Result<()> {
        let count = parser.integer()?.max(1) as usize;
        let indices = parser.list(|parser| parser.index("material", count))?;
        if self.materials.is_empty() {
            // The last index goes on for the faces that have none.
            let last = std::iter::repeat(indices.last().unwrap_or(&0));
            self.polygons
                .faces
                .iter_mut()
                .zip(indices.iter().chain(last))
                .for_each(|(face, &index)| face.batch = index);
        }
        while let Some(child) = parser.child()? {
            match child {
                Child::Reference(name) => self.materials.push(MaterialUse::Named(name)),
                Child::Object { kind, name } if kind == "material" => {
                    self.materials.push(MaterialUse::Own(material(name, parser, importer)?));
                }
                Child::Object { .. } => parser.leave()?,
            }
        }
        if self.materials.is_empty() {
            self.materials.push(MaterialUse::Own(importer.plain_material()));
        }
        Ok(())
    }

    fn bone(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let Polygons { positions, influences, .. } = &mut self.polygons;
        let name = parser.string()?;
        // The last index is kept for vertices that no bone pulls.
        let bone = u16::try_from(self.bones.len()).ok().filter(|&bone| bone < u16::MAX);
        let bone =
            bone.ok_or_else(|| parser.fault(format!("the mesh is over the limit of {} bones", u16::MAX)))?;
        influences.resize(positions.len(), Influences::default());
        for vertex in parser.list(|parser| parser.index("vertex", positions.len()))? {
            influences[vertex as usize].add(bone, parser.any_float()?);
        }
        self.bones.push((name, parser.matrix()?));
        Ok(())
    }

    /// Vertex data laid out by a Direct3D 9 declaration.
    fn declared_data(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        const WORDS_OF_TYPE: [usize; 18] = [1, 2, 3, 4, 1, 1, 1, 2, 1, 1, 2, 1, 2, 1, 1, 1, 2, 0];
        let (mut layout, mut stride) = (Vec::new(), 0);
        for _ in 0..parser.integer()? {
            let kind = parser.index("element type", WORDS_OF_TYPE.len())?;
            let [_method, usage, set] = [parser.integer()?, parser.integer()?, parser.integer()?];
            match (usage, kind, set) {
                (3, 2, 0) => layout.push((Packed::Normal, stride)),
                (5, 1..=3, 0) => layout.push((Packed::Uv, stride)),
                (10, 4, 0) => layout.push((Packed::Color, stride)),
                _ => {}
            }
            stride += WORDS_OF_TYPE[kind as usize];
        }
        self.unpack(&layout, stride, parser)
    }

    /// Vertex data laid out by the flags of a flexible vertex format.
    fn flexible_data(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let flags = parser.integer()? as usize;
        let (mut layout, mut stride) = (Vec::new(), 0);
        let fields = [
            (0x2, 3, None),
            (0x10, 3, Some(Packed::Normal)),
            (0x20, 1, None),
            (0x40, 1, Some(Packed::Color)),
            (0x80, 1, None),
        ];
        for (_, words, holds) in fields.into_iter().filter(|(flag, ..)| flags & flag != 0) {
            layout.extend(holds.map(|holds| (holds, stride)));
            stride += words;
        }
        for set in 0..(flags >> 8 & 0xf).min(8) {
            let words = [2, 3, 4, 1][flags >> (16 + 2 * set) & 3];
            layout.extend((set == 0 && words > 1).then_some((Packed::Uv, stride)));
            stride += words;
        }
        self.unpack(&layout, stride, parser)
    }

    /// Reads `stride` words a vertex, and takes from them what the mesh does not have yet.
    fn unpack(&mut self, layout: &[(Packed, usize)], stride: usize, parser: &mut Parser<'_>) -> Result<()> {
        let words = parser.list(Parser::integer)?;
        let Polygons { positions, normals, uvs, colors, corners, .. } = &mut self.polygons;
        if words.is_empty() || words.len() != stride.saturating_mul(positions.len()) {
            return Ok(());
        }
        for &(holds, at) in layout {
            let vertices = words.chunks(stride).map(|vertex| &vertex[at..]);
            let float = f32::from_bits;
            match holds {
                Packed::Normal if normals.is_empty() => {
                    normals.extend(
                        vertices.map(|words| Vec3::new(float(words[0]), float(words[1]), -float(words[2]))),
                    );
                    corners.iter_mut().for_each(|corner| corner.normal = corner.position);
                }
                Packed::Uv if uvs.is_empty() => {
                    uvs.extend(vertices.map(|words| Vec2::new(float(words[0]), float(words[1]))))
                }
                Packed::Color if colors.is_empty() => colors.extend(vertices.map(|words| {
                    let [blue, green, red, alpha] =
                        words[0].to_le_bytes().map(|byte| f32::from(byte) / 255.0);
                    mesh::linear_color([red, green, blue, alpha])
                })),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The mirror that makes the axes right-handed also turns faces inside out. This turns one back.
fn turn_over<T>(corners: &mut [T]) {
    if let Some((_, rest)) = corners.split_first_mut() {
        rest.reverse();
    }
}

/// Reads a material into the model, and returns its index.
pub(super) fn material(name: String, parser: &mut Parser<'_>, importer: &mut Importer<'_>) -> Result<usize> {
    let mut color = mesh::linear_color(parser.floats(Parser::any_float)?);
    let roughness = mesh::roughness_of(parser.any_float()?);
    let [_, _, _, emissive @ ..] = parser.floats::<6>(Parser::any_float)?.map(mesh::linear);
    let mut file = None;
    let outside = parser.depth() - 1;
    while parser.depth() > outside {
        let Some(Child::Object { kind, .. }) = parser.child()? else { continue };
        match &*kind {
            "texturefilename" => _ = file.get_or_insert(parser.string()?),
            // Its parameters are read as if they were the material's own children.
            "effectinstance" => {
                parser.string()?;
                continue;
            }
            "effectparamstring" if parser.string()?.to_ascii_lowercase().contains("diffuse") => {
                file.get_or_insert(parser.string()?);
            }
            _ => {}
        }
        parser.leave()?;
    }
    let texture = file.filter(|file| !file.is_empty()).map(|file| importer.image(&file, importer.file));
    // Exporters leave zeros where their own viewers did not look.
    if texture.is_some() && color[..3] == [0.0; 3] {
        color[..3].fill(1.0);
    }
    if color[3] == 0.0 {
        color[3] = 1.0;
    }
    let alpha = if color[3] < 1.0 { Alpha::Blend } else { Alpha::Opaque };
    Ok(importer.add_material(Material {
        name,
        color,
        texture,
        emissive,
        roughness,
        alpha,
        ..Material::default()
    }))
}
