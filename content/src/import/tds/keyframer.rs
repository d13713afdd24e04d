//! The hierarchy and the animation of a `.3ds` file.
//!
//! Positions and scales follow Kochanek-Bartels splines, which are Hermite splines once their tangents are
//! worked out. A rotation key is a turn onwards from the key before, and may be several whole turns, so it
//! is cut into steps that each have a shortest arc.

use std::f32::consts::FRAC_PI_2;

use tickwork_sim::Transform;
use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::rig::{Clip, Curve, CurveTarget, KeyInterpolation};

use super::chunk;
use crate::import::cursor::Cursor;
use crate::import::keys::Keys;
use crate::import::{Importer, Result, nodes};

const HEADER: u16 = 0xb010;
const INSTANCE_NAME: u16 = 0xb011;
const PIVOT: u16 = 0xb013;
const POSITIONS: u16 = 0xb020;
const ROTATIONS: u16 = 0xb021;
const SCALES: u16 = 0xb022;
const ID: u16 = 0xb030;

/// The file counts frames and does not say how fast they go. This is 3D Studio's rate.
const FRAMES_PER_SECOND: f32 = 30.0;
const NO_PARENT: u16 = 0xffff;

/// An object, a camera, a light or a dummy, in the hierarchy.
#[derive(Default)]
pub(super) struct Track {
    /// Where it starts in the file.
    pub offset: usize,
    pub id: u16,
    pub parent: Option<u16>,
    /// Of the object that it places.
    pub object: String,
    /// Its own, if it is one of several placements or a dummy.
    pub name: Option<String>,
    pub pivot: Vec3,
    positions: Vec<Key<Vec3>>,
    rotations: Vec<(f32, Quat)>,
    scales: Vec<Key<Vec3>>,
}

#[derive(Clone, Copy)]
struct Key<T> {
    time: f32,
    tension: f32,
    continuity: f32,
    bias: f32,
    value: T,
}

impl Track {
    /// Its id is `number` unless it states one.
    pub fn read(mut body: Cursor<'_>, number: u16, importer: &mut Importer<'_>) -> Result<Self> {
        let mut track = Self { offset: body.offset(), id: number, ..Self::default() };
        while let Some((id, mut part)) = chunk::next(&mut body)? {
            match id {
                ID => track.id = part.u16()?,
                HEADER => {
                    track.object = part.name(0)?;
                    let _flags = part.u32()?;
                    track.parent = Some(part.u16()?).filter(|&parent| parent != NO_PARENT);
                }
                INSTANCE_NAME => track.name = Some(part.name(0)?).filter(|name| !name.is_empty()),
                PIVOT => track.pivot = chunk::point(&mut part)?,
                POSITIONS => track.positions = keys(part, chunk::point)?,
                ROTATIONS => {
                    let at = part.offset();
                    let turns = keys(part, |key| Ok((key.f32()?, chunk::point(key)?)))?;
                    track.rotations = accumulate(&turns, importer).map_err(|error| error.at_byte(at))?;
                }
                SCALES => {
                    track.scales =
                        keys(part, |key| key.vec3().map(|scale| Vec3::new(scale.x, scale.z, scale.y)))?
                }
                _ => {}
            }
        }
        Ok(track)
    }

    pub fn has_keys(&self) -> bool {
        !(self.positions.is_empty() && self.rotations.is_empty() && self.scales.is_empty())
    }

    /// Its first keys.
    pub fn rest(&self) -> Transform {
        Transform {
            position: self.positions.first().map_or(Vec3::ZERO, |key| key.value),
            rotation: self.rotations.first().map_or(Quat::IDENTITY, |key| key.1),
            scale: self.scales.first().map_or(Vec3::ONE, |key| key.value),
        }
    }

    /// Adds a curve for each property that has more keys than the one at rest.
    pub fn add_to(self, clip: &mut Clip, joint: usize) {
        clip.curves.extend(spline(CurveTarget::Position(joint as u32), &self.positions));
        clip.curves.extend(spline(CurveTarget::Scale(joint as u32), &self.scales));
        if self.rotations.len() > 1 {
            Keys { rotations: self.rotations, ..Keys::default() }.add_to(clip, joint);
        }
    }
}

/// In order of time.
fn keys<'a, T>(mut body: Cursor<'a>, value: impl Fn(&mut Cursor<'a>) -> Result<T>) -> Result<Vec<Key<T>>> {
    let _flags_and_unused = body.take(10)?;
    let key = |body: &mut Cursor<'a>| {
        let (frame, present) = (body.u32()? as i32, body.u16()?);
        let mut setting = |bit: u16| if present >> bit & 1 == 1 { body.f32() } else { Ok(0.0) };
        let [tension, continuity, bias, _ease_to, _ease_from] =
            [setting(0)?, setting(1)?, setting(2)?, setting(3)?, setting(4)?];
        Ok(Key { time: frame as f32 / FRAMES_PER_SECOND, tension, continuity, bias, value: value(body)? })
    };
    let mut keys = (0..body.u32()?).map(|_| key(&mut body)).collect::<Result<Vec<_>>>()?;
    keys.sort_by(|a, b| a.time.total_cmp(&b.time));
    Ok(keys)
}

/// Whole rotations, from turns that are each an angle, clockwise, about an axis.
fn accumulate(turns: &[Key<(f32, Vec3)>], importer: &mut Importer<'_>) -> Result<Vec<(f32, Quat)>> {
    let mut rotations: Vec<(f32, Quat)> = Vec::new();
    for &Key { time, value: (angle, axis), .. } in turns {
        let turn = |part: f32| {
            axis.try_normalize().map_or(Quat::IDENTITY, |axis| Quat::from_axis_angle(axis, -angle * part))
        };
        let Some(&(start, before)) = rotations.last() else {
            rotations.push((time, turn(1.0)));
            continue;
        };
        let steps = ((angle.abs() / FRAC_PI_2).ceil() as usize).max(1);
        importer.spend::<[(f32, Quat); 2]>(steps)?;
        rotations.extend((1..=steps).map(|step| {
            let part = step as f32 / steps as f32;
            (time - (time - start) * (1.0 - part), nodes::unit_rotation(turn(part) * before))
        }));
    }
    Ok(rotations)
}

fn spline(target: CurveTarget, keys: &[Key<Vec3>]) -> Option<Curve> {
    let last = keys.len().checked_sub(1).filter(|&last| last > 0)?;
    let mut values = Vec::with_capacity(9 * keys.len());
    for (index, key) in keys.iter().enumerate() {
        let (before, after) = (&keys[index.saturating_sub(1)], &keys[(index + 1).min(last)]);
        let span = after.time - before.time;
        let slack = if span > 0.0 { (1.0 - key.tension) / span } else { 0.0 };
        let (behind, ahead) = (key.value - before.value, after.value - key.value);
        let tangent = |continuity: f32| {
            if index == 0 || index == last {
                return (behind + ahead) * slack;
            }
            (behind * (1.0 + key.bias) * (1.0 + continuity) + ahead * (1.0 - key.bias) * (1.0 - continuity))
                * slack
        };
        values.extend(
            [tangent(-key.continuity), key.value, tangent(key.continuity)].iter().flat_map(Vec3::to_array),
        );
    }
    let times = keys.iter().map(|key| key.time).collect();
    Some(Curve::new(target, KeyInterpolation::Cubic, times, values))
}
