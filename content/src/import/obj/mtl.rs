//! The material libraries of an OBJ file. They only affect looks, so their faults are warnings.

use std::collections::{BTreeMap, BTreeSet};

use tickwork_sim::math::{Mat3, Vec2};

use super::lines::Lines;
use crate::import::words::{self, Named};
use crate::import::{Importer, Result, mesh};
use crate::model::{Alpha, Edge, Map, Material, Mesh};
use crate::{Error, Found, text};

#[derive(Default)]
pub(super) struct Library {
    entries: Named<Entry>,
    /// Whether the file named libraries and all were read, so that an unknown material is news.
    whole: bool,
    /// The materials given to the model so far.
    used: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Entry {
    material: Material,
    /// By [`MAPS`].
    maps: [Option<Laid>; 4],
    /// Whether `d` was given, which overrules `Tr`.
    has_dissolve: bool,
}

/// The statements that name the images of colour, alpha, normals and emission.
const MAPS: [&[&str]; 4] = [&["map_kd"], &["map_d"], &["norm", "map_norm", "map_bump", "bump"], &["map_ke"]];

/// An image, and how it is laid on.
struct Laid {
    file: String,
    beside: Found,
    /// From a mesh's coordinates to the image's.
    transform: Mat3,
    /// Of its bumps.
    depth: f32,
}

impl Library {
    /// Reads the files of each `mtllib` statement: one name with spaces in it, or else several names.
    pub fn read(statements: &BTreeSet<&str>, importer: &mut Importer<'_>) -> Self {
        let mut library = Self { whole: !statements.is_empty(), ..Self::default() };
        let mut seen = BTreeSet::new();
        for statement in statements {
            let obj = importer.file;
            let mut files = Vec::from_iter(importer.find(statement.trim_matches('"'), obj));
            if files.is_empty() {
                files.extend(statement.split_whitespace().filter_map(|name| importer.find(name, obj)));
            }
            if files.is_empty() {
                // The pair was renamed, and the statement was not.
                let twin = obj.path().with_extension("mtl");
                files.extend(importer.find(&twin.file_name().unwrap_or_default().to_string_lossy(), obj));
            }
            if files.is_empty() {
                library.whole = false;
                importer.warn(Error::because(format!("the material library `{statement}` was not found")));
            }
            for file in files.iter().filter(|file| seen.insert(file.path().to_owned())) {
                if let Err(fault) = library.read_file(file, importer) {
                    library.whole = false;
                    importer.warn(fault.or_in(file.path()));
                }
            }
        }
        library
    }

    fn read_file(&mut self, file: &Found, importer: &mut Importer<'_>) -> Result<()> {
        let bytes = importer.read(file)?;
        let text = text::decode(&bytes)?;
        // Blender writes linear colours; other programs write what the screen showed.
        let linear = text.starts_with("# Blender");
        let mut lines = Lines::new(&text);
        let mut entries: Vec<(&str, Entry)> = Vec::new();
        let mut first_fault = Ok(());
        while let Some(keyword) = lines.next_statement() {
            let keyword = keyword.to_ascii_lowercase();
            if keyword == "newmtl" {
                entries.push((lines.rest(), Entry::default()));
            } else if let Some((_, entry)) = entries.last_mut() {
                // Placing a fault takes a pass over the file, so after the first only textures are read.
                if let Some(at) = MAPS.iter().position(|names| names.contains(&&*keyword)) {
                    entry.maps[at] = entry.read_map(lines.rest(), file);
                } else if first_fault.is_ok() {
                    first_fault = entry.statement(&keyword, &mut lines, linear);
                }
            }
        }
        entries.into_iter().for_each(|(name, entry)| self.entries.insert(name, entry));
        first_fault
    }

    /// Gives `mesh` the material called `name`.
    pub fn apply(&mut self, name: &str, mesh: &mut Mesh, importer: &mut Importer<'_>) {
        let Some(entry) = self.entries.get(name) else {
            if self.whole && !matches!(name, "" | "(null)" | "None" | "default") {
                importer.warn(Error::because(format!("no material library has `{name}`")));
            }
            mesh.material = importer.plain_material();
            return;
        };
        mesh.material = *self.used.entry(name.to_owned()).or_insert_with(|| {
            let material = Material { name: name.to_owned(), ..entry.with_images(importer) };
            importer.add_material_under_texture(material)
        });
        let transform = entry.transform();
        if transform != Mat3::IDENTITY {
            mesh.uvs.iter_mut().for_each(|uv| *uv = transform.transform_point2(*uv));
        }
    }
}

impl Entry {
    /// That of its first image, which is applied to its meshes.
    fn transform(&self) -> Mat3 {
        self.maps.iter().flatten().next().map_or(Mat3::IDENTITY, |laid| laid.transform)
    }

    fn with_images(&self, importer: &mut Importer<'_>) -> Material {
        let mut material = self.material.clone();
        let [colors, mask, bumps, glow] = self.maps.each_ref().map(|laid| {
            let laid = laid.as_ref()?;
            let map = Map::new(importer.image(&laid.file, &laid.beside)).strength([laid.depth; 3]);
            Some(map.relative(laid.transform, self.transform()))
        });
        (material.texture, material.normal_map) = (colors.map(|map| map.image), bumps);
        // Beside a map, exporters write 0 for the number that it replaces.
        if let Some(glow) = glow {
            let given = std::mem::take(&mut material.emissive);
            material.emissive_map = Some(glow.strength(if given == [0.0; 3] { [1.0; 3] } else { given }));
        }
        if let Some(mask) = mask {
            material.cut_out_by(mask.image);
            material.color[3] = if material.color[3] == 0.0 { 1.0 } else { material.color[3] };
        }
        if material.color[3] < 1.0 {
            material.alpha = Alpha::Blend;
        }
        material
    }

    fn statement(&mut self, keyword: &str, lines: &mut Lines<'_>, linear: bool) -> Result<()> {
        let material = &mut self.material;
        match keyword {
            "kd" => material.color[..3].copy_from_slice(&color(lines, linear)?),
            "ke" => material.emissive = color(lines, linear)?,
            "ns" => material.roughness = mesh::roughness_of(lines.number()?),
            "pr" => material.roughness = mesh::unit(lines.number()?),
            "pm" => material.metallic = mesh::unit(lines.number()?),
            "d" => (material.color[3], self.has_dissolve) = (mesh::unit(lines.number()?), true),
            // Exporters disagree on whether `Tr 1` is clear or solid, and nobody exports the invisible.
            "tr" if !self.has_dissolve => match mesh::unit(lines.number()?) {
                1.0 => {}
                clear => material.color[3] = 1.0 - clear,
            },
            _ => {}
        }
        Ok(())
    }

    /// Options, each with a few values, and then a file name that may hold spaces.
    fn read_map(&mut self, mut rest: &str, beside: &Found) -> Option<Laid> {
        let (mut scale, mut offset, mut depth) = (Vec2::ONE, Vec2::ZERO, 1.0);
        while let Some((option, after)) = first_word(rest).filter(|(word, _)| word.starts_with('-')) {
            rest = after;
            for place in 0..3 {
                let Some((word, after)) = first_word(rest) else { break };
                match (option, words::finite_number(word)) {
                    ("-s", Ok(value)) if place < 2 => scale[place] = value,
                    ("-o", Ok(value)) if place < 2 => offset[place] = value,
                    ("-bm", Ok(value)) if place == 0 => depth = value,
                    ("-clamp", _) if word == "on" => self.material.wrap = [Edge::Clamp; 2],
                    (_, Err(_)) if place > 0 => break,
                    _ => {}
                }
                rest = after;
            }
        }
        let file = rest.trim_matches('"').to_owned();
        // The options count from the bottom of the image, and coordinates by now from its top.
        let corner = Vec2::new(offset.x, 1.0 - scale.y - offset.y);
        let transform = Mat3::from_translation(corner) * Mat3::from_diagonal(scale.extend(1.0));
        (!matches!(&*file, "" | ".")).then(|| Laid { file, beside: beside.clone(), transform, depth })
    }
}

/// The first word and the rest, if there is a rest.
fn first_word(text: &str) -> Option<(&str, &str)> {
    text.split_once([' ', '\t']).map(|(word, rest)| (word, rest.trim_start()))
}

/// Red, green and blue, or one number for all three.
fn color(lines: &mut Lines<'_>, linear: bool) -> Result<[f32; 3]> {
    let mut values = [0.0; 3];
    let count = lines.numbers(&mut values, 1, words::finite_number)?;
    let rgb = if count == 3 { values } else { [values[0]; 3] };
    Ok(rgb.map(if linear { mesh::unit } else { mesh::linear }))
}
