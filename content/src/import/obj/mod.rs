//! Wavefront OBJ.
//!
//! The model has one joint, and a mesh for each material and role, however many groups the file has.

mod lines;
mod mtl;

use std::collections::{BTreeMap, BTreeSet};

use tickwork_sim::math::{Vec2, Vec3};

use self::lines::Lines;
use super::nodes::{self, Node};
use super::polygons::{Corner, NONE, Polygons};
use super::{Importer, Result, mesh, no_such, roles, words};
use crate::model::{Part, Role};
use crate::{Error, text};

pub(super) fn read(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    let text = text::decode(bytes)?;
    let mut file = Obj::new(&text);
    while let Some(keyword) = file.lines.next_statement() {
        file.statement(keyword)?;
    }
    file.check_whole()?;
    if let Some(keyword) = file.unknown {
        let fault = Error::because(format!("`{keyword}` and any other unknown statements were skipped"));
        importer.warn(fault.at_word(&text, keyword));
    }
    if let Some(keyword) = file.short_face {
        let fault = Error::because("this and any other faces with under 3 corners were skipped");
        importer.warn(fault.at_word(&text, keyword));
    }
    let Obj { polygons, batches, libraries, objects, .. } = file;
    let points = |(role, mut indices): (Role, Vec<u32>)| {
        indices.sort_unstable();
        indices.dedup();
        (role, indices.into_iter().map(|at| polygons.positions[at as usize]).collect())
    };
    if objects.len() > 1 {
        importer.model.objects = objects.into_iter().map(points).collect();
    }
    let mut library = mtl::Library::read(&libraries, importer);
    let joint = nodes::add_joint(&mut importer.rig, &Node::default(), None)?;
    for mut mesh in polygons.into_meshes()? {
        let (material, role) = batches[mesh.material];
        library.apply(material, &mut mesh, importer);
        let mesh = importer.add_mesh(mesh);
        importer.add_part(Part { mesh, joint, role, ..Part::default() })?;
    }
    Ok(())
}

/// Whether `keyword` is a `v` or an `f` in capitals, or run together with what follows it.
fn is_misspelt_element(keyword: &str) -> bool {
    keyword
        .strip_prefix(['v', 'V', 'f', 'F'])
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
}

const ELEMENTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

struct Obj<'a> {
    lines: Lines<'a>,
    polygons: Polygons,
    libraries: BTreeSet<&'a str>,
    /// The material and the role of each mesh to be.
    batches: Vec<(&'a str, Role)>,
    batch_numbers: BTreeMap<(&'a str, u8), u32>,
    /// Of the faces that come next, once one of them has been met.
    batch: Option<u32>,
    /// The role and the vertices of each `o`, or in a file with none, of each `g`.
    objects: Vec<(Role, Vec<u32>)>,
    /// Whether there has been an `o`, and whether the next face starts an object.
    has_objects: bool,
    starts_object: bool,
    material: &'a str,
    object_role: Role,
    group_role: Role,
    smoothing: u32,
    /// For each of [`ELEMENTS`], the highest index used, and where: a face may come before its vertices.
    highest: [(usize, &'a str); 3],
    /// The first statement of each kind that was skipped.
    unknown: Option<&'a str>,
    short_face: Option<&'a str>,
}

impl<'a> Obj<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            lines: Lines::new(text),
            polygons: Polygons::default(),
            libraries: BTreeSet::new(),
            batches: Vec::new(),
            batch_numbers: BTreeMap::new(),
            batch: None,
            objects: Vec::new(),
            has_objects: false,
            starts_object: true,
            material: "",
            object_role: Role::Both,
            group_role: Role::Both,
            smoothing: 0,
            highest: [(0, ""); 3],
            unknown: None,
            short_face: None,
        }
    }

    fn statement(&mut self, keyword: &'a str) -> Result<()> {
        let mut values = [0.0; 3];
        match keyword {
            "v" => self.vertex()?,
            "vt" => {
                self.lines.numbers(&mut values[..2], 1, words::number)?;
                self.polygons.uvs.push(Vec2::new(values[0], 1.0 - values[1]));
            }
            "vn" => {
                self.lines.numbers(&mut values, 3, words::number)?;
                self.polygons.normals.push(values.into());
            }
            "f" | "fo" => self.face(keyword)?,
            "s" => {
                self.smoothing =
                    self.lines.word().map_or(0, |word| word.parse().unwrap_or((word == "on").into()))
            }
            "usemtl" => (self.material, self.batch) = (self.lines.rest(), None),
            "mtllib" => _ = self.libraries.insert(self.lines.rest()),
            "g" => {
                (self.group_role, self.batch) = (roles::of_name(self.lines.rest()), None);
                self.starts_object |= !self.has_objects;
            }
            "o" => {
                self.object_role = roles::of_name(self.lines.rest());
                (self.group_role, self.batch) = (Role::Both, None);
                (self.has_objects, self.starts_object) = (true, true);
            }
            "" | "l" | "p" | "vp" | "mg" | "usemap" | "maplib" | "lod" | "shadow_obj" | "trace_obj" => {}
            // Skipping a vertex would shift every index after it.
            _ if is_misspelt_element(keyword) => {
                let fault = Error::because(format!("`{keyword}` is not a statement"));
                return Err(self
                    .lines
                    .blame(fault, keyword)
                    .with_help("write `v` or `f`, then a plain space"));
            }
            _ => _ = self.unknown.get_or_insert(keyword),
        }
        Ok(())
    }

    /// A position, then a weight that only curves use, or else a colour.
    fn vertex(&mut self) -> Result<()> {
        let mut values = [1.0; 7];
        let count = self.lines.numbers(&mut values, 3, words::finite_number)?;
        let Polygons { positions, colors, .. } = &mut self.polygons;
        if count >= 6 {
            let full = if values[3..6].iter().any(|&value| value > 1.5) { 255.0 } else { 1.0 };
            colors.resize(positions.len(), [1.0; 4]);
            colors.push(mesh::linear_color([values[3] / full, values[4] / full, values[5] / full, 1.0]));
        } else if !colors.is_empty() {
            colors.push([1.0; 4]);
        }
        positions.push(Vec3::from_slice(&values));
        Ok(())
    }

    fn face(&mut self, keyword: &'a str) -> Result<()> {
        let start = self.polygons.corners.len();
        while let Some(word) = self.lines.word() {
            let corner = self.corner(word).map_err(|error| self.lines.blame(error, word))?;
            self.polygons.corners.push(corner);
        }
        if self.polygons.corners.len() < start + 3 {
            if self.lines.is_at_end() {
                return Err(self.lines.here(Error::because("the file is cut off inside a face")));
            }
            self.polygons.corners.truncate(start);
            self.short_face.get_or_insert(keyword);
            return Ok(());
        }
        let batch = *self.batch.get_or_insert_with(|| {
            let role = if self.group_role == Role::Both { self.object_role } else { self.group_role };
            *self.batch_numbers.entry((self.material, role as u8)).or_insert_with(|| {
                self.batches.push((self.material, role));
                self.batches.len() as u32 - 1
            })
        });
        let role = self.batches[batch as usize].1;
        if std::mem::take(&mut self.starts_object) || self.objects.last().is_none_or(|last| last.0 != role) {
            self.objects.push((role, Vec::new()));
        }
        if let Some((_, indices)) = self.objects.last_mut() {
            indices.extend(self.polygons.corners[start..].iter().map(|corner| corner.position));
        }
        self.polygons.close_face(batch, self.smoothing).map_err(|error| self.lines.here(error))
    }

    fn counts(&self) -> [usize; 3] {
        [self.polygons.positions.len(), self.polygons.uvs.len(), self.polygons.normals.len()]
    }

    /// `v`, `v/vt`, `v//vn` or `v/vt/vn`, each counted from 1, or back from the latest if negative.
    fn corner(&mut self, word: &'a str) -> Result<Corner> {
        let mut indices = [NONE; 3];
        for (kind, field) in word.splitn(3, '/').enumerate() {
            // Some exporters write 0 for an element that the corner lacks.
            if kind > 0 && matches!(field, "" | "0") {
                continue;
            }
            let number: i32 =
                field.parse().map_err(|_| Error::because(format!("`{field}` is not an index")))?;
            let count = self.counts()[kind];
            let index = match number {
                0 => return Err(Error::because("there is no vertex 0: indices start at 1")),
                1.. => number as usize - 1,
                _ => (count.checked_sub(number.unsigned_abs() as usize))
                    .ok_or_else(|| no_such(ELEMENTS[kind], number, count))?,
            };
            if index >= self.highest[kind].0 {
                self.highest[kind] = (index + 1, word);
            }
            indices[kind] = index as u32;
        }
        Ok(Corner { position: indices[0], uv: indices[1], normal: indices[2] })
    }

    fn check_whole(&mut self) -> Result<()> {
        if self.polygons.faces.is_empty() {
            return Err(self.lines.here(Error::because(
                "the file has no faces: it is cut off, or has only points, lines and curves",
            )));
        }
        for (kind, (count, (highest, word))) in self.counts().into_iter().zip(self.highest).enumerate() {
            // Tools that strip a file of its normals or texture coordinates leave the faces as they were.
            if highest > count && (count > 0 || kind == 0) {
                return Err(self.lines.blame(no_such(ELEMENTS[kind], highest, count), word));
            }
        }
        if self.polygons.normals.is_empty() {
            self.polygons.corners.iter_mut().for_each(|corner| corner.normal = NONE);
        }
        Ok(())
    }
}
