//! What must be true of a snapshot for any renderer to draw it.

use std::ops::Range;

use tickwork_sim::rig::{ClipSample, Rig};
use tickwork_sim::snapshot::{Emitter, Instance, NodeSwitch, PlacedLight, Snapshot, View};
use tickwork_sim::{ObjectId, Transform};

/// How far a squared length or a sum of weights may be from 1. Smaller: honest rounding fails. Larger:
/// a model visibly swells or shrinks before anything is reported.
const UNIT_TOLERANCE: f32 = 1e-3;

/// A snapshot that no renderer could draw.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the snapshot of tick {tick} is faulty: {}{message}", object.map_or(String::new(), |id| format!("object {id}: ")))]
#[non_exhaustive]
pub struct SnapshotError {
    /// The snapshot's tick.
    pub tick: u64,
    /// The object at fault, if it is one.
    pub object: Option<ObjectId>,
    /// What is wrong.
    pub message: String,
}

type Verdict = Result<(), String>;

macro_rules! require {
    ($fine:expr, $($message:tt)+) => {
        let fine: bool = $fine;
        if !fine {
            return Err(format!($($message)+));
        }
    };
}

fn blame(snapshot: &Snapshot, object: Option<ObjectId>, verdict: Verdict) -> Result<(), SnapshotError> {
    verdict.map_err(|message| SnapshotError { tick: snapshot.tick, object, message })
}

pub(crate) fn blend(snapshot: &Snapshot, blend: f32) -> Result<(), SnapshotError> {
    blame(snapshot, None, share("the blend factor", blend))
}

/// Checks the static layer.
pub(crate) fn scenery(snapshot: &Snapshot) -> Result<(), SnapshotError> {
    layer(snapshot, &snapshot.scenery.instances, &snapshot.scenery.lights)
}

/// Checks all but the static layer.
pub(crate) fn frame(snapshot: &Snapshot) -> Result<(), SnapshotError> {
    layer(snapshot, &snapshot.instances, &snapshot.lights)?;
    for seen in snapshot.cameras.iter().chain(snapshot.players.iter().map(|(_, view)| view)) {
        blame(snapshot, seen.id, view(seen))?;
    }
    for running in &snapshot.effects.emitters {
        blame(snapshot, running.id, emitter(snapshot, running))?;
    }
    for switch in &snapshot.effects.nodes {
        blame(snapshot, Some(switch.id), node(snapshot, switch))?;
    }
    blame(snapshot, None, effects(snapshot).and_then(|()| extras(snapshot)))
}

fn effects(snapshot: &Snapshot) -> Verdict {
    let effects = &snapshot.effects;
    require!(effects.flipbooks.is_sorted_by(|a, b| a.0 < b.0), "the flip-books are not in id order");
    require!(
        effects.nodes.is_sorted_by(|a, b| (a.id, a.joint) < (b.id, b.joint)),
        "the hidden nodes are not in order"
    );
    for start in effects.flipbooks.iter().map(|it| it.1) {
        require!(start <= snapshot.tick, "a flip-book starts on the later tick {start}");
    }
    Ok(())
}

/// Its particles are inside its bounds, so they are finite if those are.
fn emitter(snapshot: &Snapshot, emitter: &Emitter) -> Verdict {
    let (start, def) = (emitter.start, &emitter.particles);
    require!(start <= snapshot.tick, "its particles start on the later tick {start}");
    require!(emitter.stop.is_none_or(|stop| stop >= start), "its particles stop before they start");
    if let Some(texture) = def.texture {
        let known = snapshot.content.scene().textures.len();
        require!(texture.index() < known, "its particles' texture {} is unknown", texture.0);
    }
    finite("its particles' colour", def.colors.as_flattened())?;
    for waypoint in emitter.trail() {
        transform(&Transform::at(waypoint.position).rotation(waypoint.rotation))?;
    }
    let bounds = emitter.bounds(tickwork_sim::math::Vec3::ZERO);
    require!(!bounds.is_empty() && bounds.size().is_finite(), "the reach of its particles is not finite");
    Ok(())
}

fn node(snapshot: &Snapshot, switch: &NodeSwitch) -> Verdict {
    let content = &snapshot.content;
    let appearance =
        snapshot.instance(switch.id).and_then(|it| content.appearances().get(it.appearance.0 as usize));
    if let Some(model) = appearance.and_then(|it| content.scene().models.get(it.model?.index())) {
        let joint = switch.joint;
        require!((joint as usize) < model.nodes().joints.len(), "it hides or shows the unknown node {joint}");
    }
    Ok(())
}

fn layer(snapshot: &Snapshot, instances: &[Instance], lights: &[PlacedLight]) -> Result<(), SnapshotError> {
    let mut last = None;
    for drawn in instances {
        blame(snapshot, Some(drawn.id), instance(snapshot, drawn, last))?;
        last = Some(drawn.id);
    }
    lights.iter().try_for_each(|placed| blame(snapshot, placed.id, light(placed)))
}

fn instance(snapshot: &Snapshot, instance: &Instance, last: Option<ObjectId>) -> Verdict {
    require!(last < Some(instance.id), "it is listed twice, or out of id order");
    transform(&instance.transform)?;
    finite("its tint", &instance.tint)?;
    let Some(appearance) = snapshot.content.appearances().get(instance.appearance.0 as usize) else {
        return Err(format!("appearance {} is unknown", instance.appearance.0));
    };
    let rig = match appearance.model {
        Some(model) => match snapshot.content.scene().models.get(model.index()) {
            Some(model) => Some(&*model.rig),
            None => return Err(format!("model {} is unknown", model.0)),
        },
        None => None,
    };
    finite("its morph weights", part("morph weights", &snapshot.morphs, &instance.morphs)?)?;
    let poses = part("joint poses", &snapshot.poses, &instance.poses)?;
    require!(
        poses.is_sorted_by(|a, b| a.joint < b.joint),
        "its joint poses are not in the order of their joints"
    );
    for tickwork_sim::rig::JointPose { joint, pose, .. } in poses {
        require!(
            (*joint as usize) < rig.map_or(0, |rig| rig.joints.len()),
            "it poses the unknown joint {joint}"
        );
        finite("a joint's pose", &pose.world_matrix().to_cols_array())?;
    }
    match (part("clips", &snapshot.clips, &instance.clips)?, rig) {
        ([], _) => Ok(()),
        (samples, Some(rig)) => clips(samples, rig),
        (_, None) => Err("it plays clips but has no model".to_owned()),
    }
}

fn part<'a, T>(what: &str, all: &'a [T], range: &Range<u32>) -> Result<&'a [T], String> {
    if range.start == range.end {
        return Ok(&[]);
    }
    all.get(range.start as usize..range.end as usize)
        .ok_or_else(|| format!("its {what} are {range:?} of the snapshot's {}", all.len()))
}

fn clips(samples: &[ClipSample], rig: &Rig) -> Verdict {
    require!(
        samples.is_sorted_by_key(|sample| sample.layer),
        "its clips are not in the order of their layers"
    );
    for sample in samples {
        let (clip, known) = (sample.clip, rig.clips.len());
        require!((clip as usize) < known, "clip {clip} is unknown: its model has {known}");
        if let Some(joint) = sample.mask {
            require!((joint as usize) < rig.joints.len(), "a layer is masked by the unknown joint {joint}");
        }
        finite("a clip's time and speed", &[sample.time, sample.speed])?;
        share("a clip's weight", sample.weight)?;
        share("a layer's weight", sample.layer_weight)?;
    }
    for layer in samples.chunk_by(|a, b| a.layer == b.layer) {
        let (number, sum) = (layer[0].layer, layer.iter().map(|sample| sample.weight).sum::<f32>());
        require!((sum - 1.0).abs() <= UNIT_TOLERANCE, "the weights of layer {number} sum to {sum}, not 1");
    }
    Ok(())
}

fn light(placed: &PlacedLight) -> Verdict {
    let light = &placed.light;
    finite("a light's position", &placed.position.to_array())?;
    finite("a light's direction", &placed.direction.to_array())?;
    finite("a light's colour", &light.color)?;
    finite("a light's intensity, range and cone", &[light.intensity, light.range, light.cone])
}

fn view(view: &View) -> Verdict {
    transform(&view.eye)?;
    finite("a view's velocity", &view.velocity.to_array())?;
    let (fov, near, far) = (view.fov, view.near, view.far);
    require!(fov > 0.0 && fov < std::f32::consts::PI, "a view is {}° high", fov.to_degrees());
    require!(near > 0.0 && near < far && far.is_finite(), "a view reaches from {near} m to {far} m");
    Ok(())
}

fn extras(snapshot: &Snapshot) -> Verdict {
    require!(snapshot.players.is_sorted_by(|a, b| a.0 < b.0), "the players' views are not in player order");
    for cue in &snapshot.sounds {
        require!(
            cue.sound.index() < snapshot.content.scene().sounds.len(),
            "sound {} is unknown",
            cue.sound.0
        );
        finite("a sound's position", &cue.position.to_array())?;
        finite("a sound's velocity", &cue.velocity.to_array())?;
    }
    for item in &snapshot.hud {
        finite("a HUD item's colour", &item.color)?;
        finite("a HUD item's bar", item.bar.as_slice())?;
    }
    for line in &snapshot.debug {
        finite("a debug line", [line.from.to_array(), line.to.to_array()].as_flattened())?;
    }
    Ok(())
}

fn transform(transform: &Transform) -> Verdict {
    finite("its position", &transform.position.to_array())?;
    finite("its scale", &transform.scale.to_array())?;
    let rotation = transform.rotation;
    require!(
        (rotation.length_squared() - 1.0).abs() <= UNIT_TOLERANCE,
        "its rotation {rotation} is not unit"
    );
    Ok(())
}

fn share(what: &str, amount: f32) -> Verdict {
    require!((0.0..=1.0).contains(&amount), "{what} is {amount}, which is not from 0 to 1");
    Ok(())
}

#[inline]
fn finite(what: &str, numbers: &[f32]) -> Verdict {
    require!(numbers.iter().all(|number| number.is_finite()), "{what} is not finite: {numbers:?}");
    Ok(())
}
