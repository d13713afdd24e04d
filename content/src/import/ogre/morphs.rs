//! Vertex animation, made into morph targets and curves of their weights.
//!
//! A pose is a morph target already. A morph key holds whole positions, so it becomes a target of its own,
//! whose weight rises to 1 at its time and falls to 0 at its neighbours'.

use std::collections::BTreeMap;

use tickwork_sim::math::Vec3;
use tickwork_sim::rig::CurveTarget;

use super::skeleton::close_loop;
use super::source::{Blame, MeshFile, VertexTrack};
use crate::Error;
use crate::import::{Importer, Result, keys, lookup, no_such};

/// The morph targets of one geometry.
#[derive(Default)]
pub(super) struct Morphs {
    /// Where their weights start among the rig's.
    pub first: usize,
    /// For each target, how far each vertex moves.
    pub targets: Vec<Vec<Vec3>>,
}

/// A time, and the weights of some targets.
type Key = (f32, Vec<(usize, f32)>);

/// Adds the weights and the curves, and returns the targets of each geometry by its number.
pub(super) fn add(file: &MeshFile, blame: Blame<'_>, importer: &mut Importer<'_>) -> Result<Vec<Morphs>> {
    let mut all: Vec<Morphs> = (0..=file.submeshes.len()).map(|_| Morphs::default()).collect();
    // For each pose, its geometry and its place among that one's targets.
    let mut poses = Vec::new();
    for pose in &file.poses {
        let mut add = || {
            let count = positions(file, pose.target)?.len();
            importer.spend::<Vec3>(count)?;
            let mut moves = vec![Vec3::ZERO; count];
            for &(vertex, by) in &pose.moves {
                *moves.get_mut(vertex).ok_or_else(|| no_such("vertex", vertex, count))? = by;
            }
            poses.push((pose.target, all[pose.target].targets.len()));
            all[pose.target].targets.push(moves);
            Ok(())
        };
        add().map_err(|error| blame(error, pose.offset))?;
    }
    let tracks = file.animations.iter().flat_map(|animation| &animation.tracks);
    let keys = tracks
        .map(|track| keys_of(track, file, &poses, &mut all).map_err(|error| blame(error, track.offset)));
    let keys: Vec<Vec<Key>> = keys.collect::<Result<_>>()?;
    for morphs in &mut all {
        morphs.first = importer.rig.morph_weights.len();
        importer.rig.morph_weights.resize(morphs.first + morphs.targets.len(), 0.0);
    }
    add_curves(file, keys, &all, importer)?;
    Ok(all)
}

fn positions(file: &MeshFile, target: usize) -> Result<&[Vec3]> {
    let missing = || Error::because(format!("submesh {} has no vertices of its own to move", target - 1));
    file.geometry(target).map(|geometry| &*geometry.positions).ok_or_else(missing)
}

fn keys_of(
    track: &VertexTrack,
    file: &MeshFile,
    poses: &[(usize, usize)],
    all: &mut [Morphs],
) -> Result<Vec<Key>> {
    let rest = positions(file, track.target)?;
    let targets = &mut all[track.target].targets;
    let mut keys = Vec::new();
    for key in &track.keys {
        let mut weights = Vec::new();
        for &(pose, weight) in &key.poses {
            let &(geometry, target) = lookup(poses, pose, "pose")?;
            weights.extend((geometry == track.target).then_some((target, weight)));
        }
        if !key.positions.is_empty() {
            if key.positions.len() != rest.len() {
                return Err(Error::because(format!(
                    "a key has {} positions for {} vertices",
                    key.positions.len(),
                    rest.len()
                )));
            }
            weights.push((targets.len(), 1.0));
            targets.push(key.positions.iter().zip(rest).map(|(&moved, &rest)| moved - rest).collect());
        }
        keys.push((key.time, weights));
    }
    Ok(keys)
}

/// An animation joins the skeleton's of the same name, since Ogre plays them as one.
fn add_curves(
    file: &MeshFile,
    keys: Vec<Vec<Key>>,
    all: &[Morphs],
    importer: &mut Importer<'_>,
) -> Result<()> {
    let mut keys = keys.into_iter();
    let mut clips: BTreeMap<_, _> =
        importer.rig.clips.iter().map(|clip| clip.name.clone()).zip(0..).collect();
    for animation in &file.animations {
        let name = Some(animation.name.clone()).filter(|name| !name.is_empty());
        let clip = *clips.entry(name).or_insert_with(|| {
            importer.rig.clips.push(keys::clip(&animation.name).seconds(animation.seconds));
            importer.rig.clips.len() - 1
        });
        for (track, mut keys) in animation.tracks.iter().zip(&mut keys) {
            let (first, count) = (all[track.target].first, all[track.target].targets.len());
            close_loop(&mut keys, animation.seconds);
            importer.spend::<f32>(keys.len().saturating_mul(count))?;
            let target = CurveTarget::Morphs { first: first as u32, count: count as u32 };
            let curve = keys::linear(target, keys, |some| {
                let mut weights = vec![0.0; count];
                some.into_iter().for_each(|(target, weight)| weights[target] = weight);
                weights
            });
            importer.rig.clips[clip].curves.extend(curve.filter(|_| count > 0));
        }
    }
    Ok(())
}
