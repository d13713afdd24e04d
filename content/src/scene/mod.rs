//! Scene files.
//!
//! Loading goes from text to a tree of values that know their lines (`document`), lays includes and prefabs
//! under it (`include`, `prefab`), reads each key into a [`SceneDef`] while loading the files that it names
//! (`build`, `library`), and bakes that. Only the form of a key is checked here. Its value is checked by the
//! sim, as for a scene made in code, and the tree is kept so that those errors get their lines too.

mod animation;
mod build;
mod include;
mod joint;
mod levels;
mod library;
mod look;
mod merge;
mod motion;
mod navigation;
mod object;
mod prefab;
mod ragdoll;
mod shape;
mod sound;
mod vehicle;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwork_sim::scene::SceneDef;
use tickwork_sim::{Content, ErrorKind, Game, Levels, Migration, Sim};

use self::include::Written;
pub use self::levels::levels_in;
use self::library::Library;
use crate::{Assets, Error, Found, Resources, Warning};

/// A scene file, loaded and baked.
///
/// ```
/// use tickwork_content::{Found, Resources, Scene};
///
/// let text = "[[object]]\nname = 'floor'\nshape = { box = [20, 1, 20] }";
/// let scene = Scene::load(&Found::in_memory("floor.toml", text.as_bytes()), &Resources::new())?;
/// assert_eq!(scene.content().scene().objects.len(), 1);
/// # Ok::<(), tickwork_content::Error>(())
/// ```
#[derive(Clone)]
pub struct Scene {
    content: Arc<Content>,
    written: Arc<Written>,
    home: Home,
    files: Vec<PathBuf>,
    warnings: Vec<Warning>,
}

/// What the names of levels and the paths of assets start from: the first scene of a run.
#[derive(Clone, Debug)]
struct Home {
    file: Found,
    /// The host's.
    resources: Resources,
}

impl Home {
    fn new(file: &Found, resources: &Resources) -> Self {
        Self { file: file.clone(), resources: resources.clone() }
    }

    fn folder(&self) -> &Path {
        self.file.path().parent().unwrap_or(Path::new(""))
    }

    fn load(
        &self,
        file: &Found,
        adjust: impl FnOnce(&mut SceneDef),
        files: &mut Vec<PathBuf>,
    ) -> Result<Scene, Error> {
        let written = include::read(file, &self.resources, files)?;
        let mut library = Library::new(&written, self.folder(), files);
        build::build(&written, &mut library).map_err(|fault| written.sources.error(fault))?;
        let (mut scene, warnings) = library.finish();
        adjust(&mut scene);
        let mut seen = std::collections::BTreeSet::new();
        files.retain(|file| seen.insert(file.clone()));
        let content = Content::bake(scene).map_err(|error| build::locate(&written, &error))?;
        Ok(Scene { content, written: Arc::new(written), home: self.clone(), files: files.clone(), warnings })
    }
}

impl Scene {
    /// Loads the scene file at `path`.
    ///
    /// # Errors
    /// If it or a file that it needs is missing or faulty. The error gives the file, the line and the cause.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load(&Found::at(path)?, &Resources::new())
    }

    /// Like [`open`](Self::open), with the files to watch for a change, also when loading fails.
    pub fn open_watching(path: impl AsRef<Path>) -> (Result<Self, Error>, Vec<PathBuf>) {
        let mut files = Vec::new();
        let scene = Found::at(&path)
            .and_then(|file| Home::new(&file, &Resources::new()).load(&file, |_| {}, &mut files));
        if files.is_empty() {
            files.push(path.as_ref().to_owned());
        }
        (scene, files)
    }

    /// Loads a scene from anywhere: a disk, an archive, or the game's own binary. The files that it names are
    /// looked for beside it, in its `world.resources`, and last in `resources`.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn load(file: &Found, resources: &Resources) -> Result<Self, Error> {
        Self::load_with(file, resources, |_| {})
    }

    /// Like [`load`](Self::load), letting `adjust` change the definition before it is baked:
    /// `|scene| scene.settings.seed = 7`.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn load_with(
        file: &Found,
        resources: &Resources,
        adjust: impl FnOnce(&mut SceneDef),
    ) -> Result<Self, Error> {
        Home::new(file, resources).load(file, adjust, &mut Vec::new())
    }

    /// Starts a sim of `game` on it, with [`levels`](Self::levels) to change to.
    ///
    /// # Errors
    /// If its tuning or components don't suit the game, with the line; or if the game's `on_start` fails.
    pub fn start(&self, game: &dyn Game) -> Result<Sim, Error> {
        let mut sim = Sim::new(Arc::clone(&self.content), game).map_err(|error| self.locate(error))?;
        sim.set_levels(self.levels());
        Ok(sim)
    }

    /// Moves a sim that began in an earlier version of this scene into today's, as [`Sim::migrate`] does. One that has
    /// changed level since goes into today's file of that level, and later levels come from [`levels`](Self::levels).
    ///
    /// # Errors
    /// As [`start`](Self::start) and [`Sim::migrate`]. The sim is then as it was.
    pub fn migrate(&self, sim: &mut Sim) -> Result<Migration, Error> {
        let (levels, file) = (self.levels(), self.home.file.path());
        let migration = match sim.world().level().map(str::to_owned) {
            None => sim.migrate(Arc::clone(&self.content)).map_err(|error| self.locate(error))?,
            Some(name) => {
                let migrated =
                    levels.load(&name).and_then(|level| sim.migrate(level).map_err(|it| it.to_string()));
                migrated.map_err(|cause| Error::new(file, format_args!("in the level {name:?}: {cause}")))?
            }
        };
        sim.set_levels(levels);
        Ok(migration)
    }

    fn locate(&self, error: tickwork_sim::Error) -> Error {
        match error.kind() {
            ErrorKind::Scene(fault) => build::locate(&self.written, fault),
            _ => Error::new(self.home.file.path(), error),
        }
    }

    /// Loads the levels that a game asks for. A level's name is a path from this scene's folder, with or
    /// without `.toml`.
    pub fn levels(&self) -> Arc<dyn Levels> {
        Arc::new(levels::Neighbours::new(self.home.clone()))
    }

    /// What sims are made from.
    pub fn content(&self) -> &Arc<Content> {
        &self.content
    }

    /// The folder that its assets' paths start from.
    pub fn folder(&self) -> &Path {
        self.home.folder()
    }

    /// The files on disk that it was read from: itself, its includes, the assets that they name, and what those name.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What loading went on past, such as missing textures.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Loads what renderers need for `content`: this scene's, or that of a level that it led to.
    pub fn assets(&self, content: &Content) -> Assets {
        Assets::load_from(content, &self.home.file, &self.home.resources)
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scene").field(&self.home.file.path()).field(&self.content).finish()
    }
}
