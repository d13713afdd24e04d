//! Material scripts. They only affect looks, so their faults are warnings.
//!
//! A mesh names a material, not a file: Ogre reads every script that it can see, and so does this. What is
//! drawn is the first pass of the first technique. A block that inherits is its parent's lines followed by
//! its own, so later lines simply overrule earlier ones.

use std::collections::BTreeMap;

use tickwork_sim::math::Vec2;

use super::script::{self, Line};
use super::source::Submesh;
use crate::import::words::{self, Named};
use crate::import::{Importer, mesh};
use crate::model::{Alpha, Edge, Material, Mesh};
use crate::{Error, Found, text};

/// Levels of inheritance that are followed; a cycle ends here too.
const ANCESTORS: usize = 16;
/// Words that are looked at for all the materials of a mesh. Inheritance can multiply them without end.
const FUEL: usize = 4_000_000;
const IMAGE_ENDINGS: [&str; 6] = [".png", ".jpg", ".jpeg", ".bmp", ".tga", ".dds"];
/// Words in the name of a texture unit or its file that say it holds no colours.
const NOT_COLORS: [&str; 7] = ["normal", "bump", "spec", "height", "lightmap", "_n.", "_nm."];

#[derive(Default)]
pub(super) struct Scripts {
    files: Vec<Found>,
    /// By its keyword and its name, each block at the top of a script, and its file.
    blocks: Named<(Line, usize)>,
    fuel: usize,
    /// The model's material for each name and set of aliases, and what it scales texture coordinates by.
    used: BTreeMap<Usage, (usize, Vec2)>,
}

/// A material's name, and the texture aliases that it is used with.
type Usage = (String, Vec<(String, String)>);

/// What the lines of a material have said so far.
#[derive(Default)]
struct Look {
    material: Material,
    units: BTreeMap<usize, Unit>,
    variables: BTreeMap<String, String>,
    aliases: BTreeMap<String, String>,
}

#[derive(Default)]
struct Unit {
    alias: String,
    file: String,
    wrap: Edge,
    pixelated: bool,
    size: Option<Vec2>,
}

impl Scripts {
    pub fn read(importer: &mut Importer<'_>) -> Self {
        let files = importer.resources.all_nearby(&[".material"], importer.file);
        let mut blocks = Named::default();
        for (index, file) in files.iter().enumerate() {
            let outcome = importer.read(file).and_then(|bytes| {
                let (lines, outcome) = script::parse(&text::decode(&bytes)?);
                for mut line in lines {
                    line.words
                        .drain(..usize::from(line.words.first().is_some_and(|word| word == "abstract")));
                    blocks.insert(&heading(&line).0, (line, index));
                }
                outcome
            });
            outcome.unwrap_or_else(|fault| importer.warn(fault.or_in(file.path())));
        }
        Self { files, blocks, fuel: FUEL, used: BTreeMap::new() }
    }

    /// Gives `mesh` the material that `submesh` names.
    pub fn apply(&mut self, submesh: &Submesh, mesh: &mut Mesh, importer: &mut Importer<'_>) {
        let key = (submesh.material.clone(), submesh.aliases.clone());
        let (index, size) = self.used.get(&key).copied().unwrap_or_else(|| {
            let (material, size) = self
                .scripted(submesh, importer)
                .unwrap_or_else(|| (self.guessed(submesh, importer), Vec2::ONE));
            (importer.add_material(Material { name: submesh.material.clone(), ..material }), size)
        });
        self.used.insert(key, (index, size));
        mesh.material = index;
        if size != Vec2::ONE {
            mesh.uvs.iter_mut().for_each(|uv| *uv = (*uv - 0.5) / size + 0.5);
        }
    }

    fn scripted(&mut self, submesh: &Submesh, importer: &mut Importer<'_>) -> Option<(Material, Vec2)> {
        let (line, file) = self.blocks.get(&format!("material {}", submesh.material))?;
        let mut walk =
            Walk { blocks: &self.blocks, fuel: &mut self.fuel, look: Look::default(), fault: None };
        // Variables are set after the inherited lines that use them, so those take a second walk.
        walk.block(line, 0, 0);
        let settled = std::mem::take(&mut walk.look).variables;
        walk.look.variables = settled;
        walk.fault = None;
        walk.block(line, 0, 0);
        let Walk { look: Look { mut material, mut units, mut aliases, .. }, fault, .. } = walk;
        fault.inspect(|fault| {
            importer.warn(
                fault
                    .clone()
                    .within(format_args!("material `{}`", submesh.material))
                    .or_in(self.files[*file].path()),
            )
        });
        aliases.extend(submesh.aliases.iter().cloned());
        units
            .values_mut()
            .for_each(|unit| unit.file = aliases.get(&unit.alias).unwrap_or(&unit.file).clone());
        let colors = |unit: &&Unit| {
            !NOT_COLORS
                .iter()
                .any(|word| format!("{} {}", unit.alias, unit.file).to_lowercase().contains(word))
        };
        let mut textured = units.values().filter(|unit| !unit.file.is_empty());
        let Some(unit) = textured.clone().find(colors).or(textured.next()) else {
            return Some((material, Vec2::ONE));
        };
        material.texture = Some(importer.image(&unit.file, &self.files[*file]));
        (material.wrap, material.pixelated) = ([unit.wrap; 2], unit.pixelated);
        Some((material, unit.size.unwrap_or(Vec2::ONE)))
    }

    /// Meshes get passed around with their texture and without their script.
    fn guessed(&self, submesh: &Submesh, importer: &mut Importer<'_>) -> Material {
        let name = &submesh.material;
        if matches!(&**name, "" | "BaseWhite" | "BaseWhiteNoLighting") {
            return Material::default();
        }
        let first = self.files.is_empty() && self.used.is_empty();
        let images = if first { importer.file.neighbours(&IMAGE_ENDINGS) } else { Vec::new() };
        let file = match (&submesh.aliases[..], &images[..]) {
            ([(_, file), ..], _) => Some(file.clone()),
            (_, [only]) => only.path().file_name().map(|file| file.to_string_lossy().into_owned()),
            _ => None,
        };
        let instead =
            file.as_ref().map(|file| format!(", so `{file}` is taken for its texture")).unwrap_or_default();
        importer.warn(Error::because(format!("no material script has `{name}`{instead}")));
        Material { texture: file.map(|file| importer.image(&file, importer.file)), ..Material::default() }
    }
}

/// The keyword and the name of a block, and the same for the block that it inherits from.
fn heading(line: &Line) -> (String, Option<String>) {
    let text = line.words.join(" ");
    match text.split_once(" :").or_else(|| text.split_once(": ")) {
        Some((own, parent)) => (own.trim().to_owned(), Some(format!("{} {}", line.words[0], parent.trim()))),
        None => (text, None),
    }
}

struct Walk<'a> {
    blocks: &'a Named<(Line, usize)>,
    fuel: &'a mut usize,
    look: Look,
    fault: Option<Error>,
}

impl Walk<'_> {
    fn burn(&mut self, line: &Line) -> bool {
        let cost = 1 + line.words.iter().map(|word| 1 + word.len() / 16).sum::<usize>();
        *self.fuel = self.fuel.saturating_sub(cost);
        *self.fuel > 0
    }

    /// Applies a material, a technique, a pass or the `unit`-th texture unit, which has `heirs` heirs.
    fn block(&mut self, head: &Line, unit: usize, heirs: usize) {
        if !self.burn(head) {
            return;
        }
        let (own, parent) = heading(head);
        if let Some(parent) = parent {
            match self.blocks.get(&parent) {
                Some((parent, _)) if heirs < ANCESTORS => self.block(parent, unit, heirs + 1),
                Some(_) => {
                    self.fault = Some(Error::because(format!(
                        "`{own}` inherits in a cycle, or over {ANCESTORS} levels"
                    )))
                }
                None => {
                    self.fault = Some(Error::because(format!("no script has `{parent}` to inherit from")))
                }
            }
        }
        let kind = head.words.first().map_or("", String::as_str);
        if let Some(name) = own.strip_prefix("texture_unit ") {
            self.look.units.entry(unit).or_default().alias = name.to_owned();
        }
        let mut children = 0;
        for line in &head.block {
            let Some((keyword, values)) = line.words.split_first() else { continue };
            if !self.burn(line) {
                return;
            }
            match (kind, &**keyword) {
                ("material", "technique") | ("technique", "pass") if children > 0 => {}
                ("material", "technique") | ("technique", "pass") | ("pass", "texture_unit") => {
                    self.block(line, children, 0);
                    children += 1;
                }
                (_, "set" | "set_texture_alias") if values.len() >= 2 => {
                    let table =
                        if keyword == "set" { &mut self.look.variables } else { &mut self.look.aliases };
                    table.insert(values[0].clone(), values[1..].join(" "));
                }
                ("pass" | "texture_unit", _) => {
                    let values = self.expanded(values);
                    let values: Vec<&str> = values.iter().map(String::as_str).collect();
                    let numbers = values.iter().filter(|word| !word.starts_with(char::is_alphabetic));
                    let numbers = || {
                        numbers.clone().map(|word| words::finite_number(word)).collect::<Result<Vec<_>, _>>()
                    };
                    let set = if kind == "pass" {
                        set_pass(&mut self.look.material, keyword, &values, numbers)
                    } else {
                        set_unit(self.look.units.entry(unit).or_default(), keyword, &values, numbers)
                    };
                    self.fault = self.fault.take().or(set.err());
                }
                _ => {}
            }
        }
    }

    fn expanded(&mut self, values: &[String]) -> Vec<String> {
        let mut all = Vec::new();
        for word in values {
            match self.look.variables.get(word).filter(|value| value.len() < *self.fuel) {
                Some(value) => {
                    *self.fuel -= value.len();
                    all.extend(value.split_whitespace().map(str::to_owned));
                }
                None => all.push(word.clone()),
            }
        }
        all
    }
}

type Numbers = Result<Vec<f32>, Error>;

fn set_pass(
    material: &mut Material,
    keyword: &str,
    values: &[&str],
    numbers: impl Fn() -> Numbers,
) -> Result<(), Error> {
    match (keyword, values) {
        ("diffuse", _) => {
            if let [red, green, blue, ref alpha @ ..] = numbers()?[..] {
                material.color =
                    mesh::linear_color([red, green, blue, alpha.first().copied().unwrap_or(1.0)]);
            }
        }
        ("emissive" | "self_illumination", _) => {
            if let [red, green, blue, ..] = numbers()?[..] {
                material.emissive = [red, green, blue].map(mesh::linear);
            }
        }
        ("specular", _) => {
            if let [_, _, _, .., shininess] = numbers()?[..] {
                material.roughness = mesh::roughness_of(shininess);
            }
        }
        ("alpha_rejection", ["greater" | "greater_equal", _]) => {
            material.alpha = Alpha::Cutout(mesh::unit(numbers()?.first().unwrap_or(&128.0) / 255.0));
        }
        ("scene_blend", ["replace"] | ["one", "zero"]) => {}
        ("scene_blend", _) if material.alpha == Alpha::Opaque => material.alpha = Alpha::Blend,
        ("cull_hardware", [mode]) => material.double_sided = *mode != "clockwise",
        ("lighting", [state]) => material.unlit = matches!(*state, "off" | "false"),
        _ => {}
    }
    Ok(())
}

fn set_unit(
    unit: &mut Unit,
    keyword: &str,
    values: &[&str],
    numbers: impl Fn() -> Numbers,
) -> Result<(), Error> {
    match (keyword, values) {
        ("texture", _) => {
            // Options follow the name, which may hold spaces but ends with an extension.
            let end = values
                .iter()
                .position(|word| word.contains('.'))
                .map_or(values.len().min(1), |last| last + 1);
            unit.file = values[..end].join(" ");
        }
        ("anim_texture", [base, count, _]) if count.parse::<u32>().is_ok() => {
            unit.file = base
                .rsplit_once('.')
                .map_or(format!("{base}_0"), |(stem, ending)| format!("{stem}_0.{ending}"));
        }
        ("anim_texture", [first, ..]) => unit.file = (*first).to_owned(),
        ("texture_alias", _) => unit.alias = values.join(" "),
        ("tex_address_mode", ["clamp" | "border", ..]) => unit.wrap = Edge::Clamp,
        ("tex_address_mode", ["mirror", ..]) => unit.wrap = Edge::Mirror,
        ("filtering", ["none"] | [_, "point" | "none", _]) => unit.pixelated = true,
        ("scale", _) => {
            unit.size =
                numbers()?.first_chunk().copied().map(Vec2::from).filter(|size| size.element_product() != 0.0)
        }
        _ => {}
    }
    Ok(())
}
