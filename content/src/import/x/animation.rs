//! `AnimationSet` objects.

use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::rig::Clip;

use super::parser::{Child, Parser};
use crate::import::keys::{self, Keys};
use crate::import::{Result, nodes};

#[derive(Default)]
pub(super) struct Set {
    pub name: String,
    /// Ticks a second, if the file has said by the end of the set.
    pub rate: Option<f32>,
    /// The name of a frame, and its keys, timed in ticks.
    pub tracks: Vec<(String, Keys)>,
}

impl Set {
    pub fn read(name: String, rate: Option<f32>, parser: &mut Parser<'_>) -> Result<Self> {
        let mut set = Self { name, rate, tracks: Vec::new() };
        while let Some(child) = parser.child()? {
            match child {
                Child::Object { kind, .. } if kind == "animation" => set.read_track(parser)?,
                Child::Object { kind, .. } if kind == "animtickspersecond" => set.rate = read_rate(parser)?,
                Child::Object { .. } => parser.leave()?,
                Child::Reference(_) => {}
            }
        }
        Ok(set)
    }

    pub fn read_track(&mut self, parser: &mut Parser<'_>) -> Result<()> {
        let (mut frame, mut keys) = (String::new(), Keys::default());
        while let Some(child) = parser.child()? {
            match child {
                Child::Reference(name) => frame = name,
                Child::Object { kind, .. } => {
                    if kind == "animationkey" {
                        read_keys(&mut keys, parser)?;
                    }
                    parser.leave()?;
                }
            }
        }
        self.tracks.push((frame, keys));
        Ok(())
    }

    /// Tracks that `joint_of` finds no joint for are left out.
    pub fn into_clip(self, default_rate: f32, mut joint_of: impl FnMut(&str) -> Option<usize>) -> Clip {
        let mut clip = keys::clip(&self.name);
        for (frame, keys) in self.tracks {
            if let Some(joint) = joint_of(&frame) {
                keys.add_to(&mut clip, joint);
            }
        }
        let rate = self.rate.unwrap_or(default_rate);
        clip.curves.iter_mut().flat_map(|curve| &mut curve.times).for_each(|time| *time /= rate);
        clip.seconds = keys::end_of(&clip);
        clip
    }
}

pub(super) fn read_rate(parser: &mut Parser<'_>) -> Result<Option<f32>> {
    let rate = parser.float()?;
    parser.leave()?;
    Ok((rate > 0.0).then_some(rate))
}

fn read_keys(keys: &mut Keys, parser: &mut Parser<'_>) -> Result<()> {
    let kind = parser.integer()?;
    for _ in 0..parser.integer()? {
        let tick = parser.float()?;
        match (kind, parser.integer()?) {
            (0, 4) => {
                // The file holds the inverse of the rotation, and the mirror negates x and y once more.
                let [w, x, y, z] = parser.floats(Parser::float)?;
                keys.rotations.push((tick, Quat::from_xyzw(x, y, -z, w)));
            }
            (1, 3) => keys.scales.push((tick, Vec3::from(parser.floats::<3>(Parser::float)?))),
            (2, 3) => keys.positions.push((tick, parser.point()?)),
            // The documentation says 3, and Microsoft's own exporters write 4.
            (3 | 4, 16) => keys.push(tick, nodes::decompose(parser.matrix()?)),
            (_, count) => {
                return Err(parser.fault(format!("there is no key of type {kind} with {count} numbers")));
            }
        }
    }
    Ok(())
}
