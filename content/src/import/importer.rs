//! What every reader works with: the model so far, the files around it, and what it may still spend.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use tickwork_sim::limits;
use tickwork_sim::rig::Rig;

use super::{Result, mesh, roles};
use crate::model::{Image, Material, Mesh, Model, Part};
use crate::text::UNDECODED;
use crate::{Error, Found, Resources, Warning};

/// Bytes that any model may grow to in memory. Less: a small file that places a mesh often is refused.
const BASE_ALLOWANCE: u64 = 64 << 20;
/// Further bytes for each byte read. Less: sparse morph targets are refused. More: so much is a bomb's yield.
const GROWTH: u64 = 128;
/// Bytes in all the files of one model. Entries of an archive can overlap, so its size bounds nothing.
const TOTAL_BYTES: u64 = 4 * limits::MODEL_BYTES;
/// Warnings kept for one model. More: one damaged file floods the terminal.
const WARNINGS: usize = 32;
/// Names of one model that may turn out to be no file. Each costs a search of several folders.
const MISSES: usize = 256;

pub(super) struct Importer<'a> {
    pub model: Model,
    /// It becomes the model's at the end.
    pub rig: Rig,
    pub file: &'a Found,
    pub resources: &'a Resources,
    warnings: &'a mut Vec<Warning>,
    warned: usize,
    misses: usize,
    files: BTreeMap<PathBuf, Arc<[u8]>>,
    images: BTreeMap<String, usize>,
    plain_material: Option<usize>,
    bytes_read: u64,
    spent: u64,
    triangles_placed: usize,
}

impl<'a> Importer<'a> {
    pub fn new(
        file: &'a Found,
        size: usize,
        resources: &'a Resources,
        warnings: &'a mut Vec<Warning>,
    ) -> Self {
        Self {
            model: Model { files: Vec::from_iter(file.on_disk()), ..Model::default() },
            rig: Rig::default(),
            file,
            resources,
            warnings,
            warned: 0,
            misses: 0,
            files: BTreeMap::new(),
            images: BTreeMap::new(),
            plain_material: None,
            bytes_read: size as u64,
            spent: 0,
            triangles_placed: 0,
        }
    }

    pub fn warn(&mut self, fault: Error) {
        self.warned += 1;
        if self.warned <= WARNINGS {
            self.warnings.push(fault.or_in(self.file.path()).into());
        }
    }

    /// Accounts for `count` items of type `T` before they are made.
    ///
    /// A reader calls it wherever a few bytes of a file can ask for the same data again and again.
    pub fn spend<T>(&mut self, count: usize) -> Result<()> {
        self.spent = self.spent.saturating_add((count as u64).saturating_mul(size_of::<T>() as u64));
        if self.spent > BASE_ALLOWANCE + GROWTH * self.bytes_read {
            return Err(Error::because(format!(
                "{} bytes would grow to {} in memory, which is over the limit of {} MiB plus {GROWTH} times",
                self.bytes_read,
                self.spent,
                BASE_ALLOWANCE >> 20,
            )));
        }
        Ok(())
    }

    /// The bytes that may still be spent.
    pub fn allowance(&self) -> u64 {
        (BASE_ALLOWANCE + GROWTH * self.bytes_read).saturating_sub(self.spent)
    }

    /// Looks for a file that `beside` names.
    pub fn find(&mut self, name: &str, beside: &Found) -> Option<Found> {
        if self.misses >= MISSES {
            return None;
        }
        let found = self.resources.find_nearby(name, beside);
        self.misses += usize::from(found.is_none());
        found
    }

    /// The bytes of a file that the model names, read once however often it does.
    pub fn read(&mut self, file: &Found) -> Result<Arc<[u8]>> {
        if let Some(bytes) = self.files.get(file.path()) {
            return Ok(bytes.clone());
        }
        let bytes = file.read(limits::MODEL_BYTES.min(TOTAL_BYTES.saturating_sub(self.bytes_read)))?;
        self.bytes_read += bytes.len() as u64;
        self.model.files.extend(file.on_disk());
        self.files.insert(file.path().to_owned(), bytes.clone());
        Ok(bytes)
    }

    /// The index of the image that `beside` calls `name`. One that can't be had is a warning.
    pub fn image(&mut self, name: &str, beside: &Found) -> usize {
        if let Some(&index) = self.images.get(name) {
            return index;
        }
        let missing = || Error::new(beside.path(), format!("the texture `{name}` was not found"));
        let found = self.find(name, beside);
        let bytes = found.as_ref().ok_or_else(missing).and_then(|file| self.read(file));
        let bytes = bytes.map_err(|fault| self.warn(fault)).ok();
        let path = found.map_or(name.to_owned(), |file| file.path().to_string_lossy().into_owned());
        self.images.insert(name.to_owned(), self.model.images.len());
        self.model.images.push(Image { name: path, bytes });
        self.model.images.len() - 1
    }

    pub fn add_material(&mut self, material: Material) -> usize {
        self.model.materials.push(material);
        self.model.materials.len() - 1
    }

    /// Adds a material whose texture, if it was found, covers its colour instead of being tinted by it.
    pub fn add_material_under_texture(&mut self, mut material: Material) -> usize {
        if material.texture.is_some_and(|image| self.model.images[image].bytes.is_some()) {
            material.color[..3].fill(1.0);
        }
        self.add_material(material)
    }

    /// The material of faces that have none.
    pub fn plain_material(&mut self) -> usize {
        let index = self.plain_material.unwrap_or_else(|| self.add_material(Material::default()));
        *self.plain_material.insert(index)
    }

    pub fn add_mesh(&mut self, mesh: Mesh) -> usize {
        self.model.meshes.push(mesh);
        self.model.meshes.len() - 1
    }

    pub fn add_part(&mut self, part: Part) -> Result<()> {
        self.triangles_placed += self.model.meshes[part.mesh].triangles.len();
        check_triangle_count(self.triangles_placed)?;
        self.spend::<Part>(1)?;
        self.model.parts.push(part);
        Ok(())
    }

    /// For a format that refers to its nodes by name: refuses two whose names were not decoded, and now look alike.
    pub fn check_node_names(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        let mut undecoded = self.rig.joints.iter().map(|it| &it.name).filter(|name| name.contains(UNDECODED));
        match undecoded.find(|&name| !seen.insert(name)) {
            Some(name) => Err(Error::because(format!("two nodes called `{name}` cannot be told apart"))),
            None => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<Model> {
        if self.model.parts.is_empty() && self.rig.clips.is_empty() {
            self.warn(Error::because("the model has no triangles"));
        }
        if self.warned > WARNINGS {
            let more = format!("{} more warnings are not shown", self.warned - WARNINGS);
            self.warnings.push(Warning::new(self.file.path(), more));
        }
        let mut model = self.model;
        roles::assign(&mut model.parts, &self.rig.joints);
        model.meshes.iter_mut().for_each(mesh::mend);
        model.files.dedup();
        model.bones.sort_unstable();
        model.bones.dedup();
        model.rig = Arc::new(self.rig);
        model.check()?;
        Ok(model)
    }
}

pub(super) fn check_triangle_count(count: usize) -> Result<()> {
    if count > limits::TRIANGLES {
        return Err(Error::because(format!(
            "the model is over the limit of {} triangles",
            limits::TRIANGLES
        )));
    }
    Ok(())
}
