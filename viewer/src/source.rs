//! What the viewer has open, and how each kind of thing starts, reloads and finds its assets.

use std::path::{Path, PathBuf};

use tickwork_content::{Assets, Found, InputScript, Resources, Scene, levels_in};
use tickwork_harness::{Guide, OutputFile, RecordOptions, Replay};
use tickwork_sim::{Content, Game, Sim};

use crate::error::{Result, ViewError};
use crate::showcase::Showcase;
use crate::timeline::{Branch, Course, Playing, Reel, Timeline};
use crate::watch::Watch;
use crate::{Source, ViewOptions};

#[derive(Clone)]
pub(crate) enum Subject {
    Scene(Box<Scene>),
    /// With the folder of its assets.
    Replay(PathBuf),
    /// A replay, in today's scene from this file.
    OnScene(Box<Scene>, PathBuf),
    Model(Box<Showcase>),
}

/// The files that are open, and all that is needed to read them again on another thread.
#[derive(Clone)]
pub(crate) struct Files {
    pub subject: Subject,
    /// `None` for a scene that was given in memory.
    pub path: Option<PathBuf>,
    script: Option<PathBuf>,
    resources: Resources,
}

pub(crate) struct Document {
    pub files: Files,
    pub watch: Watch,
    /// Not yet shown.
    pub warnings: Vec<String>,
    /// The other recording of `view A B`.
    pub twin: Option<Reel>,
    /// Whether the game is only a stand-in for the replay's own.
    pub stands_in: bool,
}

impl Document {
    pub fn open(source: Source, game: &dyn Game, options: &ViewOptions) -> Result<(Self, Timeline)> {
        check_options(&source, options)?;
        let (resources, script, mut warnings) = (&options.resources, options.inputs.as_deref(), Vec::new());
        let of_scene = |scene: Box<Scene>, path: Option<PathBuf>| -> Result<_> {
            let recording = RecordOptions::default().asset_base(scene.folder()).scene_file(path.clone());
            let timeline = Timeline::new(scripted(scene.start(game)?, script)?.into(), recording);
            Ok((Subject::Scene(scene), path, timeline))
        };
        let (subject, path, timeline) = match source {
            Source::Scene(path) => of_scene(load_scene(&path, resources, &mut warnings)?, Some(path))?,
            Source::Loaded { scene, file } => of_scene(scene, file)?,
            Source::Joined { scene, mut online } => {
                online.enter(options)?;
                (Subject::Scene(scene), None, Timeline::joined(*online))
            }
            Source::Replay(path) => {
                let (subject, timeline) = open_replay(&path, game, options, &mut warnings)?;
                (subject, Some(path), timeline)
            }
            Source::Model(path) => {
                let showcase = Showcase::open(&path, resources, &mut warnings)?;
                let options = RecordOptions::default().asset_base(path.parent().unwrap_or(Path::new("")));
                let timeline = Timeline::new(Branch::new(showcase.start()?, None).into(), options);
                (Subject::Model(showcase.into()), Some(path), timeline)
            }
        };
        let twin = options.twin.as_deref().map(|path| with_levels(path, resources)).transpose()?;
        let twin = twin.map(|replay| Reel { replay, playing: Playing::StoredStates });
        let files = Files { subject, path, script: options.inputs.clone(), resources: resources.clone() };
        let watch = Watch::new(files.sources());
        Ok((Self { files, watch, warnings, twin, stands_in: options.stands_in }, timeline))
    }

    /// The scene's own, or else one made of the file's name.
    pub fn title(&self, content: &Content) -> String {
        let name = self.files.path.as_deref().and_then(Path::file_name);
        let usual =
            || name.map_or_else(|| "Tickwork".into(), |name| format!("{} - Tickwork", name.display()));
        // Window systems refuse some of these.
        content.settings().title.clone().unwrap_or_else(usual).replace(char::is_control, " ")
    }

    /// `NAME.LABEL.replay`, numbered if need be so that it names no file yet: beside a replay, or else here.
    pub fn spare_path(&self, label: &str) -> PathBuf {
        let path = self.files.path.as_deref().unwrap_or(Path::new("tickwork"));
        let stem = path.file_stem().unwrap_or_default().display();
        let folder = path.parent().filter(|_| self.files.is_replay()).unwrap_or(Path::new(""));
        OutputFile::unused(|number| folder.join(format!("{stem}.{label}{number}.replay")))
    }
}

impl Files {
    pub fn is_replay(&self) -> bool {
        matches!(self.subject, Subject::Replay(_) | Subject::OnScene(..))
    }

    /// The file that reloading starts from.
    pub fn root(&self) -> Option<&Path> {
        match &self.subject {
            Subject::Replay(_) => None,
            Subject::OnScene(_, file) => Some(file),
            Subject::Scene(_) | Subject::Model(_) => self.path.as_deref(),
        }
    }

    /// Those to reload on.
    pub fn sources(&self) -> Vec<PathBuf> {
        let own = match &self.subject {
            Subject::Scene(scene) | Subject::OnScene(scene, _) => scene.files(),
            Subject::Model(showcase) => showcase.model.files(),
            Subject::Replay(_) => &[],
        };
        own.iter().chain(&self.script).filter(|_| self.root().is_some()).cloned().collect()
    }

    /// Reads the subject again.
    pub fn reload(&mut self, warnings: &mut Vec<String>) -> Result {
        let Some(root) = self.root().map(Path::to_owned) else { return Ok(()) };
        match &mut self.subject {
            Subject::Scene(scene) | Subject::OnScene(scene, _) => {
                *scene = load_scene(&root, &self.resources, warnings)?
            }
            Subject::Model(old) => {
                let mut showcase = Showcase::open(&root, &self.resources, warnings)?;
                showcase.clip = old.clip.filter(|&clip| (clip as usize) < showcase.model.rig.clips.len());
                **old = showcase;
            }
            Subject::Replay(_) => {}
        }
        Ok(())
    }

    /// The inputs of `old`, in what the files now say, at their first tick.
    pub fn restart(&self, old: Course, game: &dyn Game) -> Result<Course> {
        let start = match (&self.subject, old.reel()) {
            (Subject::Scene(scene), _) => scene.start(game)?,
            (Subject::Model(showcase), _) => showcase.start()?,
            (Subject::OnScene(scene, _), Some(reel)) => {
                return Course::of_replay(reel.played(on(scene)), game);
            }
            _ => return Ok(old),
        };
        let script =
            self.script.as_ref().map(|path| InputScript::open(path, start.input_names())).transpose()?;
        Ok(old.moved_to(start, script))
    }

    pub fn assets(&self, content: &Content) -> Assets {
        match &self.subject {
            Subject::Scene(scene) | Subject::OnScene(scene, _) => scene.assets(content),
            Subject::Replay(folder) => Assets::open_with(content, folder, &self.resources),
            Subject::Model(showcase) => showcase.assets(),
        }
    }
}

fn check_options(source: &Source, options: &ViewOptions) -> Result {
    let (is_replay, compares) = (matches!(source, Source::Replay(_)), [&options.twin, &options.scene]);
    let given = compares.into_iter().chain([&options.inputs]).flatten().count();
    let reason = if !(1..=2).contains(&options.players) {
        &format!("there can be 1 or 2 local players, not {}", options.players)
    } else if given > 1 {
        "a second recording, a scene and an input script cannot be given together"
    } else if !is_replay && options.twin.is_some() {
        "only replays and saves can be compared; for a scene, use `view REPLAY --scene SCENE`"
    } else if !is_replay && options.scene.is_some() {
        "--scene plays a replay's inputs in another scene, and this is no replay"
    } else if matches!(source, Source::Model(_) | Source::Joined { .. }) && given > 0 {
        "an input script is for a scene or a save"
    } else {
        return Ok(());
    };
    Err(ViewError::Invalid(reason.to_owned()))
}

fn open_replay(
    path: &Path,
    game: &dyn Game,
    options: &ViewOptions,
    warnings: &mut Vec<String>,
) -> Result<(Subject, Timeline)> {
    let replay = with_levels(path, &options.resources)?;
    let (mut subject, mut recording) = (Subject::Replay(replay.asset_base()), replay.record_options());
    let mut note = |notice: &str| warnings.push(format!("{}: {notice}", path.display()));
    let playing = if options.inputs.is_some() {
        let branch = scripted(replay.start(game)?, options.inputs.as_deref())?;
        return Ok((subject, Timeline::new(branch.into(), recording)));
    } else if let Some(file) = &options.scene {
        let scene = load_scene(file, &options.resources, warnings)?;
        let playing = on(&scene);
        recording = recording.asset_base(scene.folder()).scene_file(file.clone());
        subject = Subject::OnScene(scene, file.clone());
        playing
    } else if options.stands_in {
        note(Replay::STAND_IN_NOTICE);
        Playing::StoredStates
    } else if options.twin.is_some() {
        Playing::StoredStates
    } else if replay.has_other_rules(game) && !options.resimulate && !replay.info().is_save {
        note(Guide::NOTICE);
        Playing::StoredStates
    } else {
        Playing::Inputs
    };
    Ok((subject, Timeline::new(Course::of_replay(Reel { replay, playing }, game)?, recording)))
}

fn with_levels(path: &Path, resources: &Resources) -> Result<Replay> {
    let replay = Replay::open(path)?;
    replay.lend_levels(levels_in(replay.asset_base(), resources));
    Ok(replay)
}

fn on(scene: &Scene) -> Playing {
    Playing::OnScene(scene.content().clone(), scene.levels())
}

fn scripted(start: Sim, script: Option<&Path>) -> Result<Branch> {
    let script = script.map(|path| InputScript::open(path, start.input_names())).transpose()?;
    Ok(Branch::new(start, script))
}

fn load_scene(path: &Path, resources: &Resources, warnings: &mut Vec<String>) -> Result<Box<Scene>> {
    let scene = Scene::load(&Found::at(path)?, resources)?;
    warnings.extend(scene.warnings().iter().map(ToString::to_string));
    Ok(scene.into())
}
