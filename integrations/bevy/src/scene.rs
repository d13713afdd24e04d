//! Scenes as Bevy's assets.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::io::file::FileAssetReader;
use bevy::asset::io::{AssetSourceId, Reader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use tickwork::Content;
use tickwork::content::{self, Found, Resources};

/// A scene file, loaded and baked, with everything that it includes.
#[derive(Asset, TypePath, Clone, Debug, Deref)]
pub struct SimScene(pub content::Scene);

/// What a match starts from. Each of these but a save converts from the value that it holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SceneSource {
    /// A scene file among Bevy's assets: `"levels/yard.toml"`.
    Path(AssetPath<'static>),
    /// One that the app has asked Bevy for already.
    Asset(Handle<SimScene>),
    /// One that Tickwork has loaded: from anywhere on disk, an archive or the program itself.
    Loaded(Box<content::Scene>),
    /// One that was made in code.
    Content(Arc<Content>),
    /// The file of a save, to go on from.
    Save(PathBuf),
}

macro_rules! sources {
    ($($from:ty => $variant:ident),* $(,)?) => {$(
        impl From<$from> for SceneSource {
            fn from(scene: $from) -> Self {
                Self::$variant(scene.into())
            }
        }
    )*};
}

sources!(AssetPath<'static> => Path, Handle<SimScene> => Asset, content::Scene => Loaded, Arc<Content> => Content);

impl From<&str> for SceneSource {
    fn from(path: &str) -> Self {
        // Text that is no asset path, such as "yard#", may still name a file.
        let parsed = AssetPath::try_parse(path).ok().filter(|parsed| parsed.label().is_none());
        Self::Path(parsed.unwrap_or_else(|| AssetPath::from_path(Path::new(path))).into_owned())
    }
}

impl From<String> for SceneSource {
    fn from(path: String) -> Self {
        path.as_str().into()
    }
}

pub(crate) fn plugin(app: &mut App) {
    let folder = app.get_added_plugins::<AssetPlugin>().first().map(|plugin| plugin.file_path.clone());
    let root = FileAssetReader::get_base_path().join(folder.unwrap_or_default());
    app.init_asset::<SimScene>().register_asset_loader(SceneLoader { root });
}

/// It claims no extension, since an app may have other uses for `.toml`: Bevy finds it by the asset's type.
#[derive(TypePath)]
struct SceneLoader {
    root: PathBuf,
}

impl AssetLoader for SceneLoader {
    type Asset = SimScene;
    type Settings = ();
    type Error = content::Error;

    /// A scene names includes, models and levels, which Tickwork finds by its own rules. So it reads from the disk itself,
    /// as every peer and `tickwork run` do.
    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<SimScene, content::Error> {
        let path = context.path().clone();
        let file = if *path.source() == AssetSourceId::Default {
            Found::at(self.root.join(path.path()))?
        } else {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes).await.map_err(|cause| content::Error::new(path.path(), cause))?;
            Found::in_memory(&path.path().to_string_lossy(), bytes)
        };
        let scene = content::Scene::load(&file, &Resources::new())?;
        for used in scene.files().iter().filter_map(|file| asset_path(&self.root, file)) {
            if used != path {
                // Reading a file is the only way to tell Bevy that a change to it loads this asset again.
                let _ = context.read_asset_bytes(used).await;
            }
        }
        Ok(SimScene(scene))
    }
}

/// What Bevy's watcher calls a file, if it is among the assets: `levels/../rules.toml` is `rules.toml`.
fn asset_path(root: &Path, file: &Path) -> Option<AssetPath<'static>> {
    let file = file.canonicalize().ok()?;
    Some(file.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned().into())
}
