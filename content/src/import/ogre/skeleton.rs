//! A skeleton file, made into joints, a skin and clips.

use std::collections::{BTreeMap, BTreeSet};

use tickwork_sim::Transform;
use tickwork_sim::math::Mat4;

use super::source::{Animation, Blame, BoneTrack, SkeletonFile};
use super::{binary, xml};
use crate::import::keys::{self, Keys};
use crate::import::nodes::{self, Node};
use crate::import::{Importer, Result};
use crate::model::Skin;
use crate::{Error, Found, text};

/// From a bone's handle to its place in the model's one skin.
pub(super) type Slots = BTreeMap<usize, u16>;

/// Adds the skeleton that a mesh calls `name`. One that is not found is a warning, as it is in Ogre.
///
/// The skin ends with `root`, for the vertices that no bone pulls.
pub(super) fn add(
    name: &str,
    root: usize,
    prefer_xml: bool,
    importer: &mut Importer<'_>,
) -> Result<Option<Slots>> {
    let Some(found) = find(name, importer.file, prefer_xml, importer) else { return Ok(None) };
    let (slots, links) = with_file(&found, importer, |file, blame, importer| {
        let slots = add_bones(&file, root, blame, importer)?;
        add_clips(file.animations, &slots, 1.0, blame, importer)?;
        Ok((slots, file.links))
    })?;
    // Links of linked skeletons are not followed, and no file is read twice, so there can be no cycle.
    let mut seen = BTreeSet::from([found.path().to_owned()]);
    for (name, scale) in links {
        if let Some(linked) =
            find(&name, &found, prefer_xml, importer).filter(|file| seen.insert(file.path().to_owned()))
        {
            with_file(&linked, importer, |file, blame, importer| {
                add_clips(file.animations, &slots, scale, blame, importer)
            })?;
        }
    }
    Ok(Some(slots))
}

/// A mesh names the binary file even when both are XML.
fn find(name: &str, beside: &Found, prefer_xml: bool, importer: &mut Importer<'_>) -> Option<Found> {
    let mut names = [name.to_owned(), format!("{name}.xml")];
    names.rotate_left(prefer_xml.into());
    let near = names.iter().find_map(|name| crate::Resources::new().find(name, Some(beside)));
    let found = near.or_else(|| names.iter().find_map(|name| importer.find(name, beside)));
    if found.is_none() {
        importer.warn(Error::new(
            beside.path(),
            format!("the skeleton `{name}` was not found, so its animations are missing"),
        ));
    }
    found
}

fn with_file<T>(
    found: &Found,
    importer: &mut Importer<'_>,
    then: impl FnOnce(SkeletonFile, Blame<'_>, &mut Importer<'_>) -> Result<T>,
) -> Result<T> {
    let bytes = importer.read(found)?;
    let done = if binary::is_binary(&bytes) {
        binary::read_skeleton(&bytes).and_then(|file| then(file, &Error::at_byte, importer))
    } else {
        let text = text::decode(&bytes).map_err(|error| error.or_in(found.path()))?;
        xml::read_skeleton(&text)
            .and_then(|file| then(file, &|error, at| error.at_span(&text, at..at), importer))
    };
    done.map_err(|error| error.or_in(found.path()))
}

pub(super) fn slot(slots: &Slots, handle: usize) -> Result<u16> {
    slots.get(&handle).copied().ok_or_else(|| Error::because(format!("the skeleton has no bone {handle}")))
}

fn add_bones(
    file: &SkeletonFile,
    root: usize,
    blame: Blame<'_>,
    importer: &mut Importer<'_>,
) -> Result<Slots> {
    let mut slots = Slots::new();
    let mut tree = Vec::new();
    for bone in &file.bones {
        let fault = |cause: String| Err(blame(Error::because(cause), bone.offset));
        if slots.len() == usize::from(u16::MAX) {
            return fault(format!("the skeleton is over the limit of {} bones", u16::MAX));
        }
        if slots.insert(bone.handle, tree.len() as u16).is_some() {
            return fault(format!("two bones have the handle {}", bone.handle));
        }
        tree.push(Node { name: bone.name.clone(), rest: bone.rest, ..Node::default() });
    }
    for &(offset, child, parent) in &file.parents {
        let slot = |handle| slot(&slots, handle).map(usize::from).map_err(|error| blame(error, offset));
        tree[slot(child)?].parent = Some(slot(parent)?);
    }
    let mut joints = nodes::add_joints(&mut importer.rig, &tree)?;
    importer.model.bones.clone_from(&joints);
    joints.push(root);
    let mut pose = Vec::new();
    importer.rig.pose(&[], &mut pose);
    let inverse_binds =
        joints.iter().map(|&joint| nodes::inverse(pose[joint]).unwrap_or(Mat4::IDENTITY)).collect();
    importer.model.skins.push(Skin { joints, inverse_binds });
    Ok(slots)
}

fn add_clips(
    animations: Vec<Animation<BoneTrack>>,
    slots: &Slots,
    scale: f32,
    blame: Blame<'_>,
    importer: &mut Importer<'_>,
) -> Result<()> {
    for Animation { name, seconds, tracks } in animations {
        let mut clip = keys::clip(&name).seconds(seconds);
        for mut track in tracks {
            let slot = slot(slots, track.bone).map_err(|error| blame(error, track.offset))?;
            let joint = importer.model.skins[0].joints[usize::from(slot)];
            let rest = importer.rig.joints[joint].rest;
            close_loop(&mut track.keys, seconds);
            let mut keys = Keys::default();
            for (time, key) in track.keys {
                let rotation = rest.rotation * nodes::unit_rotation(key.rotation);
                keys.push(
                    time,
                    Transform {
                        position: rest.position + key.position * scale,
                        rotation,
                        scale: rest.scale * key.scale,
                    },
                );
            }
            keys.add_to(&mut clip, joint);
        }
        importer.rig.clips.push(clip);
    }
    Ok(())
}

/// After its last key, Ogre takes a track back to its first by the end of the animation.
pub(super) fn close_loop<T: Clone>(keys: &mut Vec<(f32, T)>, seconds: f32) {
    /// Seconds by which a last key may miss the end through rounding. Less: a clip played once snaps back.
    const ROUNDING: f32 = 0.002;
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let [(start, first), .., (end, _)] = &keys[..]
        && *end < seconds - ROUNDING
    {
        keys.push((seconds + start, first.clone()));
    }
}
