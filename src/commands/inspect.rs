//! `inspect`: what a file holds.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::console::{say, say_json, warn_of};
use super::exit::{Failure, Outcome, Status};
use super::input::{Input, Stored};
use super::{Program, args, json};
use crate::Content;
use crate::content::{Found, Model};
use crate::harness::ReplayInfo;
use crate::rig::{ClipSample, Rig};
use crate::scene::{Motion, ObjectDef};

/// Items of a list that are shown as text; `--json` has them all.
const MOST_SHOWN: usize = 100;

pub(super) fn inspect(program: &Program, args: &args::Inspect) -> Outcome {
    let show = |report: Json| if args.json { say_json(&report) } else { say(as_text(&args.file, &report)) };
    if Model::is_model(&args.file) {
        let model = open_model(program, &args.file)?;
        return show(model_report(&model, sample(&model.rig, &args.pose, &args.file)?))
            .map(|()| Status::Fine);
    }
    refuse_pose(&args.pose)?;
    let input = Input::open(program, &args.file, None)?;
    show(match &input.stored {
        Stored::Scene(scene) => {
            // Its tuning and components can be checked only by its own game.
            if let Ok(game) = input.game(program) {
                scene.start(&**game)?;
            }
            json!({ "kind": "scene", "game": scene.content().scene().game })
                .with(content_report(scene.content()))
        }
        Stored::Recording(replay) => {
            recording_report(replay.info()).with(content_report(&*replay.content()?))
        }
    })?;
    Ok(input.wholeness())
}

trait With {
    /// This object, with the entries of another after its own.
    fn with(self, more: Self) -> Self;
}

impl With for Json {
    fn with(mut self, more: Self) -> Self {
        if let Self::Object(more) = more {
            json::extend(&mut self, more);
        }
        self
    }
}

pub(super) fn open_model(program: &Program, path: &Path) -> Result<Model, Failure> {
    let mut warnings = Vec::new();
    let model = Model::load(&Found::at(path)?, &program.resources, &mut warnings);
    warn_of(warnings);
    Ok(model?)
}

pub(super) fn refuse_pose(pose: &args::Pose) -> Result<(), Failure> {
    pose.clip.as_ref().map_or(Ok(()), |_| Err(Failure::unusable("--clip and --time are for models")))
}

/// The moment that `--clip` and `--time` name. A name wins over an index that is spelt the same.
pub(super) fn sample(rig: &Rig, pose: &args::Pose, file: &Path) -> Result<Option<ClipSample>, Failure> {
    let Some(wanted) = &pose.clip else { return Ok(None) };
    let by_name = rig.clips.iter().position(|clip| clip.name.as_ref() == Some(wanted));
    let Some(clip) = by_name.or_else(|| wanted.parse().ok().filter(|index| *index < rig.clips.len())) else {
        let named =
            rig.clips.iter().enumerate().map(|(index, clip)| clip.name.clone().unwrap_or(index.to_string()));
        let known = named.reduce(|list, name| list + ", " + &name).unwrap_or("none".to_owned());
        return Err(Failure::unusable(format_args!(
            "{}: there is no clip {wanted:?}; the model has {known}",
            file.display()
        )));
    };
    let time = pose.time.unwrap_or_default();
    Ok(Some(ClipSample::new(clip as u32, time)))
}

fn model_report(model: &Model, sample: Option<ClipSample>) -> Json {
    let (rig, bounds) = (&model.rig, Some(model.bounds().aabb).filter(|aabb| !aabb.is_empty()));
    let clips =
        rig.clips.iter().map(|clip| json!({ "name": clip.name, "seconds": json::number(clip.seconds) }));
    let mut report = json!({
        "kind": "model",
        "triangles": model.triangle_count(),
        "vertices": model.vertex_count(),
        "bounds": bounds.map(|aabb| json!({ "min": json::vector(aabb.min), "max": json::vector(aabb.max) })),
        "materials": model.materials.len(),
        "textures": model.images.iter().map(|image| &image.name).collect::<Vec<_>>(),
        "joints": model.bone_count(),
        "morph_targets": model.morph_target_count(),
        "clips": clips.collect::<Json>(),
    });
    if let Some(sample) = sample {
        let (mut pose, mut positions) = (Vec::new(), serde_json::Map::new());
        rig.pose(&[sample], &mut pose);
        // Bones first: where a plain node shares a bone's name, the name means the bone.
        for index in model.bones.iter().copied().chain(0..rig.joints.len()) {
            let name = Some(rig.joints[index].name.clone()).filter(|name| !name.is_empty());
            let position = || json::vector(pose[index].w_axis.truncate());
            positions.entry(name.unwrap_or_else(|| format!("#{index}"))).or_insert_with(position);
        }
        report["joint_positions"] = positions.into();
    }
    report
}

fn content_report(content: &Content) -> Json {
    let scene = content.scene();
    let mut motions = BTreeMap::<_, usize>::new();
    let mut pending: Vec<&ObjectDef> = scene.objects.iter().collect();
    while let Some(def) = pending.pop() {
        *motions.entry(motion_name(&def.motion)).or_default() += 1;
        pending.extend(&def.children);
    }
    json!({
        "tick_rate": scene.settings.tick_rate,
        "seed": scene.settings.seed,
        "content_hash": json::hex(content.hash()),
        "look_hash": json::hex(content.look_hash()),
        "objects": motions.values().sum::<usize>(),
        "motions": motions,
        "triangles": scene.meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>(),
        "navigation": super::path::summary(content),
        "names": content.names().map(|(name, _)| name).collect::<Json>(),
        "prefabs": scene.prefabs.keys().collect::<Vec<_>>(),
        "models": scene.models.iter().map(|model| &*model.asset.path).collect::<Json>(),
        "textures": scene.textures.iter().map(|texture| &*texture.path).collect::<Json>(),
        "sounds": scene.sounds.iter().map(|sound| &*sound.name).collect::<Json>(),
    })
}

fn motion_name(motion: &Motion) -> &'static str {
    match motion {
        Motion::Mover(_) => "mover",
        Motion::Kinematic(_) => "kinematic",
        Motion::Character(_) => "character",
        Motion::Body(_) => "body",
        Motion::Projectile(_) => "projectile",
        _ => "static",
    }
}

fn recording_report(info: &ReplayInfo) -> Json {
    let sizes = &info.bytes;
    json!({
        "kind": if info.is_save { "save" } else { "replay" },
        "format": info.format,
        "rules": info.rules,
        "game": Some(&info.game).filter(|name| !name.is_empty()),
        "game_rules": info.game_rules,
        "first_tick": info.first_tick,
        "last_tick": info.last_tick,
        "ticks": info.last_tick - info.first_tick,
        "checksum": info.checksum.map(json::hex),
        "full": info.full,
        "cut_off": info.cut_off,
        "fault": info.fault,
        "levels": info.levels.iter().map(|(tick, name)| json!({ "tick": tick, "name": name })).collect::<Json>(),
        "keyframes": info.keyframes,
        "bytes": { "total": sizes.total, "content": sizes.content, "keyframes": sizes.keyframes, "ticks": sizes.ticks },
    })
}

/// A line for each key of the report that has something to say.
fn as_text(file: &Path, report: &Json) -> String {
    let mut text = file.display().to_string();
    for (key, value) in report.as_object().into_iter().flatten() {
        let lines: Vec<String> = match value {
            Json::Null => Vec::new(),
            Json::Array(items) if items.iter().all(Json::is_object) => items.iter().map(inline).collect(),
            Json::Object(named) if key == "joint_positions" => named.iter().map(pair).collect(),
            other => vec![inline(other)],
        };
        let labels = [key.replace('_', " ")].into_iter().chain(std::iter::repeat(String::new()));
        text.extend(labels.zip(lines).map(|(label, line)| format!("\n  {label:16}{line}")));
    }
    text
}

fn pair((key, value): (&String, &Json)) -> String {
    format!("{key} {}", inline(value))
}

fn inline(value: &Json) -> String {
    match value {
        Json::Null => "(none)".to_owned(),
        Json::String(text) => text.replace('\n', "\\n"),
        Json::Object(entries) => entries.iter().map(pair).collect::<Vec<_>>().join(", "),
        Json::Array(items) => {
            let mut shown: Vec<_> = items.iter().take(MOST_SHOWN).map(inline).collect();
            shown
                .extend((items.len() > MOST_SHOWN).then(|| format!("and {} more", items.len() - MOST_SHOWN)));
            if items.iter().all(Json::is_number) {
                format!("[{}]", shown.join(", "))
            } else {
                shown.join(", ")
            }
        }
        other => other.to_string(),
    }
}
