//! Animations.

use tickwork_sim::math::{self, Quat};
use tickwork_sim::rig::{Clip, Curve, CurveTarget, KeyInterpolation};

use super::data::Data;
use super::json;
use super::scene::Placed;
use crate::Error;
use crate::import::{Importer, Result, keys, lookup, nodes};

pub(super) fn read(
    json: &json::Animation,
    placed: &[Placed],
    data: &Data<'_>,
    importer: &mut Importer<'_>,
) -> Result<Clip> {
    let mut clip = keys::clip(json.name.as_deref().unwrap_or_default());
    for (index, channel) in json.channels.iter().enumerate() {
        let mut add = || {
            let sampler = lookup(&json.samplers, channel.sampler, "sampler")?;
            let times = data.accessor(sampler.input, &[1])?.floats(importer)?;
            let Some(&end) = times.last() else { return Ok(()) };
            clip.seconds = math::max(end, clip.seconds);
            if let Some(target) = target(&channel.target, placed)? {
                clip.curves.push(curve(sampler, target, times, data, importer)?);
            }
            Ok(())
        };
        add().map_err(|error: Error| error.within(format_args!("channel {index}")))?;
    }
    Ok(clip)
}

/// `None` for what only an extension can move, and for the morphs of a mesh that is not placed.
fn target(json: &json::Target, placed: &[Placed]) -> Result<Option<CurveTarget>> {
    let Some(node) = json.node else { return Ok(None) };
    let Placed { joint, morphs } = lookup(placed, node, "node")?;
    Ok(match &*json.path {
        "translation" => Some(CurveTarget::Position(*joint as u32)),
        "rotation" => Some(CurveTarget::Rotation(*joint as u32)),
        "scale" => Some(CurveTarget::Scale(*joint as u32)),
        "weights" if !morphs.is_empty() => {
            Some(CurveTarget::Morphs { first: morphs.start as u32, count: morphs.len() as u32 })
        }
        _ => None,
    })
}

fn curve(
    sampler: &json::AnimationSampler,
    target: CurveTarget,
    times: Vec<f32>,
    data: &Data<'_>,
    importer: &mut Importer<'_>,
) -> Result<Curve> {
    if let Some(key) = times.windows(2).position(|pair| pair[1] < pair[0]) {
        return Err(Error::because(format!("the time of key {} is earlier than the one before", key + 1)));
    }
    let (interpolation, per_key) = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => (KeyInterpolation::Linear, 1),
        Some("STEP") => (KeyInterpolation::Step, 1),
        Some("CUBICSPLINE") => (KeyInterpolation::Cubic, 3),
        Some(other) => return Err(Error::because(format!("`{other}` is not an interpolation"))),
    };
    let (width, elements) = match target {
        CurveTarget::Rotation(_) => (4, 1),
        CurveTarget::Morphs { count, .. } => (1, count as usize),
        _ => (3, 1),
    };
    let output = data.accessor(sampler.output, &[width])?;
    if output.count != times.len().saturating_mul(per_key * elements) {
        return Err(Error::because(format!("{} values don't fit its {} keys", output.count, times.len())));
    }
    let mut values = output.floats(importer)?;
    if width == 4 {
        for value in values.as_chunks_mut::<4>().0.iter_mut().skip(per_key / 2).step_by(per_key) {
            *value = nodes::unit_rotation(Quat::from_array(*value)).to_array();
        }
    }
    Ok(Curve::new(target, interpolation, times, values))
}
