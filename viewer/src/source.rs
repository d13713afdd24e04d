//! What the viewer has open, and how each kind of thing starts, reloads and finds its assets.

use std::path::{Path, PathBuf};

use tickwork_content::{Assets, Found, Resources, Scene, levels_in};
use tickwork_harness::{Guide, OutputFile, Player, RecordOptions, Replay, Report, VerifyOptions, verify};
use tickwork_sim::{Content, Game, Sim};

use crate::error::Result;
use crate::showcase::Showcase;
use crate::timeline::Timeline;
use crate::watch::Watch;
use crate::{Source, ViewOptions};

pub(crate) enum Subject {
    Scene(Box<Scene>),
    /// With the folder of its assets.
    Replay(PathBuf),
    Model(Box<Showcase>),
}

/// Where a replay stops agreeing with its recording.
pub(crate) struct Failure {
    pub tick: u64,
    pub report: String,
    /// The name, or the `#id`, of the first object that differs.
    pub object: Option<String>,
}

impl Failure {
    fn of(report: &Report, replay: &Replay) -> Option<Self> {
        let divergence = report.divergence.as_ref();
        (!report.ok()).then(|| Self {
            tick: divergence.map_or(replay.info().first_tick + report.ticks, |divergence| divergence.tick),
            report: report.to_string(),
            object: divergence.and_then(|divergence| divergence.changes.first()?.object.clone()),
        })
    }
}

pub(crate) struct Document {
    pub subject: Subject,
    /// `None` for a scene that was given in memory.
    pub path: Option<PathBuf>,
    pub watch: Watch,
    pub failure: Option<Failure>,
    /// Not yet shown.
    pub warnings: Vec<String>,
    resources: Resources,
}

impl Document {
    pub fn open(source: Source, game: &dyn Game, options: &ViewOptions) -> Result<(Self, Timeline)> {
        let resources = &options.resources;
        let of_scene = |scene: Box<Scene>, path: Option<PathBuf>| -> Result<_> {
            let recording = RecordOptions::default().asset_base(scene.folder()).scene_file(path.clone());
            let timeline = Timeline::live(scene.start(game)?, recording);
            Ok((scene.files().to_vec(), Subject::Scene(scene), path, timeline))
        };
        let (mut warnings, mut failure) = (Vec::new(), None);
        let (files, subject, path, timeline) = match source {
            Source::Scene(path) => of_scene(load_scene(&path, resources, &mut warnings)?, Some(path))?,
            Source::Loaded { scene, file } => of_scene(scene, file)?,
            Source::Joined { scene, mut online } => {
                online.enter(options)?;
                (Vec::new(), Subject::Scene(scene), None, Timeline::joined(*online))
            }
            Source::Replay(path) => {
                let replay = Replay::open(&path)?;
                replay.lend_levels(levels_in(replay.asset_base(), resources));
                let open = if options.resimulate { Player::resimulating } else { Player::new };
                let (player, scout) = (open(&replay, game)?, open(&replay, game)?);
                let notices = if player.is_following() && !replay.info().is_save {
                    vec![Guide::NOTICE.to_owned()]
                } else {
                    let report = verify(&replay, game, &VerifyOptions::default());
                    failure = Failure::of(&report, &replay);
                    report.notices
                };
                warnings.extend(notices.iter().map(|notice| format!("{}: {notice}", path.display())));
                let timeline = Timeline::of_replay(player, scout, replay.record_options());
                (Vec::new(), Subject::Replay(replay.asset_base()), Some(path), timeline)
            }
            Source::Model(path) => {
                let showcase = Showcase::open(&path, resources, &mut warnings)?;
                let options = RecordOptions::default().asset_base(path.parent().unwrap_or(Path::new("")));
                let timeline = Timeline::live(showcase.start()?, options);
                (showcase.model.files().to_vec(), Subject::Model(showcase.into()), Some(path), timeline)
            }
        };
        Ok((
            Self { subject, path, watch: Watch::new(files), failure, warnings, resources: resources.clone() },
            timeline,
        ))
    }

    /// Reads the file again, and plays the inputs so far in what it now says. On an error, what was open stays.
    pub fn reload(&mut self, timeline: &mut Timeline, game: &dyn Game) -> Result {
        let (start, subject): (Sim, _) = match (&self.subject, &self.path) {
            (Subject::Scene(_), Some(path)) => {
                let scene = load_scene(path, &self.resources, &mut self.warnings);
                match &scene {
                    Ok(scene) => self.watch = Watch::new(scene.files().to_vec()),
                    // The mend may be in a file that it used before, or in a new one on the way to the error.
                    Err(_) => self.watch.add(Scene::open_watching(path).1),
                }
                let scene = scene?;
                (scene.start(game)?, Subject::Scene(scene))
            }
            (Subject::Model(old), Some(path)) => {
                let mut showcase = Showcase::open(path, &self.resources, &mut self.warnings)?;
                self.watch = Watch::new(showcase.model.files().to_vec());
                showcase.clip = old.clip.filter(|&clip| (clip as usize) < showcase.model.rig.clips.len());
                (showcase.start()?, Subject::Model(showcase.into()))
            }
            _ => return Ok(()),
        };
        let content = start.content().clone();
        let replayed = timeline.replay_from(start);
        // The recording can fail after the new scene has taken over.
        if replayed.is_ok() || std::sync::Arc::ptr_eq(&content, timeline.sim().content()) {
            self.subject = subject;
        }
        replayed
    }

    pub fn assets(&self, content: &Content) -> Assets {
        match &self.subject {
            Subject::Scene(scene) => scene.assets(content),
            Subject::Replay(folder) => Assets::open_with(content, folder, &self.resources),
            Subject::Model(showcase) => showcase.assets(),
        }
    }

    pub fn title(&self) -> String {
        let name = self.path.as_deref().and_then(Path::file_name);
        name.map_or_else(|| "Tickwork".into(), |name| format!("{} - Tickwork", name.display()))
    }

    /// `NAME.LABEL.replay`, numbered if need be so that it names no file yet: beside a replay, or else here.
    pub fn spare_path(&self, label: &str) -> PathBuf {
        let path = self.path.as_deref().unwrap_or(Path::new("tickwork"));
        let stem = path.file_stem().unwrap_or_default().display();
        let folder =
            path.parent().filter(|_| matches!(self.subject, Subject::Replay(_))).unwrap_or(Path::new(""));
        OutputFile::unused(|number| folder.join(format!("{stem}.{label}{number}.replay")))
    }
}

fn load_scene(path: &Path, resources: &Resources, warnings: &mut Vec<String>) -> Result<Box<Scene>> {
    let scene = Scene::load(&Found::at(path)?, resources)?;
    warnings.extend(scene.warnings().iter().map(ToString::to_string));
    Ok(scene.into())
}
