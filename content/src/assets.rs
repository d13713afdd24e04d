//! The files that are only seen or heard, loaded for whoever draws or plays a scene.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwork_sim::scene::{AssetRef, ModelId, SoundId, TextureId};
use tickwork_sim::{Content, limits};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::model::Image;
use crate::{Error, Found, Model, Resources, Warning};

/// What an [`AssetRef`] knows a file's bytes by. Never 0, which stands for "unknown". Line ends do not count in text,
/// since git changes them from one checkout to another.
pub(crate) fn hash_of(bytes: &[u8]) -> u64 {
    hash_with(bytes, b"\n")
}

/// Whether these are the bytes that were hashed. A stored hash may be of text as it lay on the disk, with either line end.
fn has_hash(bytes: &[u8], hash: u64) -> bool {
    hash == hash_of(bytes) || hash == hash_with(bytes, b"\r\n") || hash == xxh3_64(bytes)
}

/// Text is what git takes for text: bytes with no zero among them.
fn hash_with(bytes: &[u8], line_end: &[u8]) -> u64 {
    if bytes.contains(&0) {
        return xxh3_64(bytes).max(1);
    }
    let mut hasher = Xxh3::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let bare = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"));
        hasher.update(bare.unwrap_or(line));
        hasher.update(bare.map_or(&[], |_| line_end));
    }
    hasher.digest().max(1)
}

/// The models, textures and sounds of one [`Content`], by their ids.
///
/// Loading never fails. A file that is missing, damaged, or not the one that the content was made with is
/// a warning and `None`, and renderers draw the collision shape instead.
#[derive(Clone, Debug, Default)]
pub struct Assets {
    models: Vec<Option<Arc<Model>>>,
    textures: Vec<Option<Image>>,
    sounds: Vec<Option<Arc<[u8]>>>,
    warnings: Vec<Warning>,
    files: Vec<PathBuf>,
}

impl Assets {
    /// Loads from disk. `base` is the folder of the scene file that `content` was made from.
    pub fn open(content: &Content, base: impl AsRef<Path>) -> Self {
        Self::open_with(content, base, &Resources::new())
    }

    /// Like [`open`](Self::open), looking last in `resources`, such as a game's embedded files.
    pub fn open_with(content: &Content, base: impl AsRef<Path>, resources: &Resources) -> Self {
        Finder::new(content, base.as_ref(), None, resources).load(content)
    }

    /// Loads from beside the file `scene`, which may be in memory, and from `resources`.
    pub(crate) fn load_from(content: &Content, scene: &Found, resources: &Resources) -> Self {
        let base = scene.path().parent().unwrap_or(Path::new(""));
        Finder::new(content, base, Some(scene), resources).load(content)
    }

    /// A model.
    pub fn model(&self, id: ModelId) -> Option<&Arc<Model>> {
        self.models.get(id.index())?.as_ref()
    }

    /// A texture, still encoded.
    pub fn texture(&self, id: TextureId) -> Option<&Image> {
        self.textures.get(id.index())?.as_ref()
    }

    /// The bytes of a sound's file.
    pub fn sound(&self, id: SoundId) -> Option<&Arc<[u8]>> {
        self.sounds.get(id.index())?.as_ref()
    }

    /// What could not be loaded, and why.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The files on disk that were found, in no set order.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Supplies a model that was made in memory. One that fails its [`check`](Model::check) is a warning, as a
    /// damaged file is.
    pub fn set_model(&mut self, id: ModelId, model: impl Into<Arc<Model>>) -> &mut Self {
        let model = model.into();
        match model.check() {
            Ok(()) => put(&mut self.models, id.index(), model),
            Err(error) => self.warnings.push(error.or_in(format!("model {}", id.index()).as_ref()).into()),
        }
        self
    }

    /// Supplies a texture.
    pub fn set_texture(&mut self, id: TextureId, image: Image) -> &mut Self {
        put(&mut self.textures, id.index(), image);
        self
    }

    /// Supplies the bytes of a sound's file.
    pub fn set_sound(&mut self, id: SoundId, bytes: impl Into<Arc<[u8]>>) -> &mut Self {
        put(&mut self.sounds, id.index(), bytes.into());
        self
    }
}

fn put<T>(table: &mut Vec<Option<T>>, at: usize, item: T) {
    table.resize_with(table.len().max(at + 1), || None);
    table[at] = Some(item);
}

struct Finder<'a> {
    base: &'a Path,
    scene: Option<&'a Found>,
    resources: Resources,
    warnings: Vec<Warning>,
    files: Vec<PathBuf>,
}

impl<'a> Finder<'a> {
    fn new(content: &Content, base: &'a Path, scene: Option<&'a Found>, host: &Resources) -> Self {
        let mut resources = Resources::new();
        if !scene.is_some_and(Found::is_in_memory) {
            let named = content.scene().resources.iter().map(|location| base.join(location));
            // A location that has gone shows as the files that are missing from it.
            [base.to_owned()].into_iter().chain(named).for_each(|location| drop(resources.add(location)));
        }
        resources.extend(host);
        Self { base, scene, resources, warnings: Vec::new(), files: Vec::new() }
    }

    fn load(mut self, content: &Content) -> Assets {
        let scene = content.scene();
        let models = scene.models.iter().map(|model| self.model(&model.asset)).collect();
        let image =
            |asset: &AssetRef| Some(Image { name: asset.path.clone(), bytes: Some(self.read(asset)?.1) });
        let textures = scene.textures.iter().map(image).collect();
        let sounds = scene.sounds.iter().map(|sound| Some(self.read(&sound.asset)?.1)).collect();
        Assets { models, textures, sounds, warnings: self.warnings, files: self.files }
    }

    fn model(&mut self, asset: &AssetRef) -> Option<Arc<Model>> {
        let (file, _) = self.read(asset)?;
        let model = Model::load(&file, &self.resources, &mut self.warnings);
        let model = self.or_warn(model)?;
        self.files.extend_from_slice(model.files());
        Some(Arc::new(model))
    }

    /// An asset with no path was made in memory, and is for the host to supply.
    fn read(&mut self, asset: &AssetRef) -> Option<(Found, Arc<[u8]>)> {
        let read = || {
            let missing =
                || Error::new(self.base.join(&asset.path), "the file is missing, so it is left out");
            let file = self.resources.find(&asset.path, self.scene).ok_or_else(missing)?;
            self.files.extend(file.on_disk());
            let bytes = file.read(limits::MODEL_BYTES)?;
            if asset.hash != 0 && !has_hash(&bytes, asset.hash) {
                return Err(Error::new(
                    file.path(),
                    "the file has changed since it was recorded, so it is left out",
                ));
            }
            Ok((file, bytes))
        };
        let found = (!asset.path.is_empty()).then(read)?;
        self.or_warn(found)
    }

    fn or_warn<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.warnings.push(error.into())).ok()
    }
}
