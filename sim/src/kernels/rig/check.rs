//! Validation of a rig, so that posing it needs no further checks.

use super::{Curve, CurveTarget, Rig};
use crate::limits;

impl Rig {
    /// Says what is wrong with the rig, if anything. No method panics on a rig that passes, whatever
    /// samples it is given.
    pub fn check(&self) -> Result<(), String> {
        let mut depths: Vec<usize> = Vec::with_capacity(self.joints.len());
        for (index, joint) in self.joints.iter().enumerate() {
            let fault = |cause: &str| format!("joint {index} ({:?}) {cause}", joint.name);
            let depth = match joint.parent.map(|parent| depths.get(parent as usize)) {
                None => 0,
                Some(Some(above)) => above + 1,
                Some(None) => return Err(fault("has a parent that does not come before it")),
            };
            if depth > limits::DEPTH {
                return Err(fault(&format!("is nested past the limit of {} levels", limits::DEPTH)));
            }
            let rest = joint.rest;
            if !(rest.position.is_finite() && rest.rotation.is_finite() && rest.scale.is_finite()) {
                return Err(fault("has a rest pose that is not finite"));
            }
            depths.push(depth);
        }
        if !all_finite(&self.morph_weights) {
            return Err("a morph weight is not finite".to_owned());
        }
        for (index, clip) in self.clips.iter().enumerate() {
            let place = || match &clip.name {
                Some(name) => format!("clip {index} ({name:?})"),
                None => format!("clip {index}"),
            };
            if !(clip.seconds.is_finite() && clip.seconds >= 0.0) {
                return Err(format!("{} is {} seconds long", place(), clip.seconds));
            }
            for (number, curve) in clip.curves.iter().enumerate() {
                self.check_curve(curve).map_err(|cause| format!("{}, curve {number}: {cause}", place()))?;
            }
        }
        Ok(())
    }

    fn check_curve(&self, curve: &Curve) -> Result<(), String> {
        match curve.target {
            CurveTarget::Position(joint) | CurveTarget::Rotation(joint) | CurveTarget::Scale(joint) => {
                if joint as usize >= self.joints.len() {
                    return Err(format!("it moves joint {joint}, but there are {}", self.joints.len()));
                }
            }
            CurveTarget::Morphs { first, count } => {
                let (end, known) = (u64::from(first) + u64::from(count), self.morph_weights.len());
                if end > known as u64 {
                    return Err(format!("it needs {end} morph weights, but there are {known}"));
                }
            }
        }
        let keys = curve.times.len();
        let needed = (keys as u64).saturating_mul(curve.stride() as u64);
        if keys == 0 {
            Err("it has no keys".to_owned())
        } else if curve.values.len() as u64 != needed {
            Err(format!("its {keys} keys need {needed} numbers, but it has {}", curve.values.len()))
        } else if !(all_finite(&curve.times) && all_finite(&curve.values)) {
            Err("a key is not finite".to_owned())
        } else if !curve.times.is_sorted() {
            Err("its keys are not in order of time".to_owned())
        } else {
            Ok(())
        }
    }
}

fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}
