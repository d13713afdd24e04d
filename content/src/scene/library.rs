//! The files that a scene names. Each is found and loaded once, however many objects use it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use tickwork_sim::scene::{AssetRef, MeshId, ModelId, PartDef, SceneDef, SoundDef, SoundId, TextureId};
use tickwork_sim::{Shape, limits};

use super::include::{Written, identity};
use crate::assets::hash_of;
use crate::document::{Node, Read, suggestion};
use crate::{Found, Model, Warning};

/// A file, and the ids that it has been given so far.
#[derive(Default)]
struct Shelf {
    /// `None` if it is missing.
    file: Option<Found>,
    loaded: Option<Model>,
    mesh: Option<MeshId>,
    hulls: Option<Shape>,
    decomposed: Option<Shape>,
    model: Option<ModelId>,
    texture: Option<TextureId>,
    sound: Option<SoundId>,
}

pub(super) struct Library<'a> {
    written: &'a Written,
    /// What asset paths are relative to.
    base: &'a Path,
    files: &'a mut Vec<PathBuf>,
    shelves: Vec<Shelf>,
    /// By the text file that gives the name, and then the name.
    by_name: BTreeMap<u32, BTreeMap<String, usize>>,
    by_identity: BTreeMap<PathBuf, usize>,
    named_sounds: BTreeMap<String, SoundId>,
    /// By their parts, written out.
    compounds: BTreeMap<String, Shape>,
    /// Its tables of assets are filled in here.
    pub scene: SceneDef,
    warnings: Vec<Warning>,
}

impl<'a> Library<'a> {
    pub fn new(written: &'a Written, base: &'a Path, files: &'a mut Vec<PathBuf>) -> Self {
        Self {
            written,
            base,
            files,
            shelves: Vec::new(),
            by_name: BTreeMap::new(),
            by_identity: BTreeMap::new(),
            named_sounds: BTreeMap::new(),
            compounds: BTreeMap::new(),
            scene: SceneDef::default(),
            warnings: Vec::new(),
        }
    }

    pub fn finish(mut self) -> (SceneDef, Vec<Warning>) {
        self.scene.resources = self.written.locations.iter().map(|path| relative(path, self.base)).collect();
        (self.scene, self.warnings)
    }

    pub fn mesh(&mut self, name: &Node) -> Read<MeshId> {
        let at = self.shelf(name)?;
        if let Some(id) = self.shelves[at].mesh {
            return Ok(id);
        }
        let mesh = self.loaded(at, name)?.collision_mesh();
        Ok(*self.shelves[at].mesh.insert(self.scene.add_mesh(mesh)))
    }

    /// One hull for each of the file's nodes that collides.
    pub fn hulls(&mut self, name: &Node) -> Read<Shape> {
        let at = self.shelf(name)?;
        if let Some(shape) = self.shelves[at].hulls {
            return Ok(shape);
        }
        let nodes = self.loaded(at, name)?.collision_nodes();
        let shape = self.scene.add_hulls(&nodes).map_err(|error| name.fault(error.message))?;
        Ok(*self.shelves[at].hulls.insert(shape))
    }

    pub fn decomposed(&mut self, name: &Node) -> Read<Shape> {
        let at = self.shelf(name)?;
        if let Some(shape) = self.shelves[at].decomposed {
            return Ok(shape);
        }
        let mesh = self.loaded(at, name)?.collision_mesh();
        let shape = self.scene.add_decomposed(&mesh).map_err(|error| name.fault(error.message))?;
        Ok(*self.shelves[at].decomposed.insert(shape))
    }

    /// The objects of a prefab all have its parts, and share one compound.
    pub fn compound(&mut self, parts: Vec<PartDef>) -> Shape {
        *self.compounds.entry(format!("{parts:?}")).or_insert_with(|| self.scene.add_compound(parts))
    }

    pub fn model(&mut self, name: &Node) -> Read<ModelId> {
        let at = self.shelf(name)?;
        if let Some(id) = self.shelves[at].model {
            return Ok(id);
        }
        let asset = self.asset(at, name)?;
        let model = self.loaded(at, name)?.definition(asset);
        Ok(*self.shelves[at].model.insert(self.scene.add_model(model)))
    }

    /// A texture that is missing or can't be read is a warning: the scene can be played, and drawn with a placeholder.
    pub fn texture(&mut self, name: &Node) -> Read<TextureId> {
        let at = self.shelf(name)?;
        if let Some(id) = self.shelves[at].texture {
            return Ok(id);
        }
        let asset = match self.asset(at, name) {
            Err(fault) => {
                self.warnings.push(self.written.sources.error(fault.within("texture")).into());
                AssetRef::new(name.path()?.replace('\\', "/"), 0)
            }
            Ok(asset) => asset,
        };
        Ok(*self.shelves[at].texture.insert(self.scene.add_texture(asset)))
    }

    /// An entry of `[sounds]`.
    pub fn name_sound(&mut self, name: &str, file: &Node) -> Read<()> {
        let at = self.shelf(file)?;
        let id = self.scene.add_sound(SoundDef::new(name, self.asset(at, file)?));
        self.shelves[at].sound.get_or_insert(id);
        self.named_sounds.insert(name.to_owned(), id);
        Ok(())
    }

    /// A name from `[sounds]`, or else a file.
    pub fn sound(&mut self, name: &Node) -> Read<SoundId> {
        let word = name.str()?;
        if let Some(&id) = self.named_sounds.get(word) {
            return Ok(id);
        }
        let at = self.shelf(name)?;
        if let Some(id) = self.shelves[at].sound {
            return Ok(id);
        }
        if self.shelves[at].file.is_none() && !word.contains('.') {
            let known: Vec<_> = self.named_sounds.keys().map(String::as_str).collect();
            return Err(name.fault(format!(
                "no file and no [sounds] entry is called `{word}`; {}",
                suggestion(word, &known)
            )));
        }
        let sound = SoundDef::new(word, self.asset(at, name)?);
        Ok(*self.shelves[at].sound.insert(self.scene.add_sound(sound)))
    }

    fn shelf(&mut self, name: &Node) -> Read<usize> {
        let path = name.path()?;
        if let Some(&at) = self.by_name.get(&name.at.file).and_then(|names| names.get(path)) {
            return Ok(at);
        }
        let file = self.find(path, name);
        let fresh = self.shelves.len();
        let at = file.as_ref().map_or(fresh, |file| *self.by_identity.entry(identity(file)).or_insert(fresh));
        if at == fresh {
            self.files.extend(file.as_ref().and_then(Found::on_disk));
            self.shelves.push(Shelf { file, ..Shelf::default() });
        }
        self.by_name.entry(name.at.file).or_default().insert(path.to_owned(), at);
        Ok(at)
    }

    /// Looks beside the file that gives the name, then beside the scene, then in the resources.
    fn find(&self, path: &str, name: &Node) -> Option<Found> {
        let Written { sources, resources, root, .. } = self.written;
        let included = (name.at.file != root.at.file).then(|| sources.file_of(name.at));
        let beside_include = included.and_then(|file| crate::Resources::new().find(path, Some(file)));
        beside_include.or_else(|| resources.find(path, Some(sources.file_of(root.at))))
    }

    fn file(&self, at: usize, name: &Node) -> Read<&Found> {
        self.shelves[at].file.as_ref().ok_or_else(|| {
            let places = self.written.locations.iter().map(|place| format!(" or in {}", place.display()));
            let path = name.str().unwrap_or_default();
            name.fault(format!(
                "the file \"{path}\" was not found beside this one{}",
                places.collect::<String>()
            ))
        })
    }

    fn asset(&self, at: usize, name: &Node) -> Read<AssetRef> {
        let file = self.file(at, name)?;
        let bytes = file.read(limits::MODEL_BYTES).map_err(|error| name.fault_in(error))?;
        let base = if file.is_in_memory() { Path::new("") } else { self.base };
        Ok(AssetRef::new(relative(file.path(), base), hash_of(&bytes)))
    }

    fn loaded(&mut self, at: usize, name: &Node) -> Read<&Model> {
        let model = match self.shelves[at].loaded.take() {
            Some(model) => model,
            None => {
                let file = self.file(at, name)?.clone();
                let model = Model::load(&file, &self.written.resources, &mut self.warnings);
                let model = model.map_err(|error| name.fault_in(error))?;
                self.files.extend_from_slice(model.files());
                model
            }
        };
        Ok(self.shelves[at].loaded.insert(model))
    }
}

/// `path` as seen from the folder `base`, with forward slashes. What was found from `base` starts with it;
/// anything else was named from the root, or by the host, and is given from the root.
fn relative(path: &Path, base: &Path) -> String {
    let path = match path.strip_prefix(base) {
        Ok(inside) => inside.to_owned(),
        Err(_) => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
    };
    let plain: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    plain.to_string_lossy().replace('\\', "/")
}
