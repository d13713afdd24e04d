//! A model's skin, reduced to what a ragdoll is fitted to.

use serde::{Deserialize, Serialize};

use crate::math::{Vec2, Vec3};

/// How many points are spread over a skin. Fewer: a hand gets too few to be measured by. More: larger recordings.
const POINTS: u32 = 2048;
/// The least weight at which a joint counts as bending the skin.
const INFLUENCE: f32 = 0.05;

/// Points that are spread evenly over a skinned model at rest, each with the joint that moves it most.
///
/// They go by area and not by vertex, so a finely modelled face counts for no more than a plain thigh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SkinSample {
    /// In the model's space.
    #[serde(with = "crate::base::packed")]
    pub points: Vec<Vec3>,
    /// One a point: an index into [`Rig::joints`](super::Rig::joints).
    #[serde(with = "crate::base::packed")]
    pub joints: Vec<u32>,
}

/// A corner of a skinned triangle: where it is at rest, and the joints that move it, each with its weight.
pub type SkinCorner = (Vec3, [(u32, f32); 4]);

impl SkinSample {
    /// Samples these triangles. A joint that moves a corner gets at least one point, however little skin it has.
    pub fn of(triangles: impl Iterator<Item = [SkinCorner; 3]> + Clone) -> Self {
        let area =
            |[a, b, c]: &[SkinCorner; 3]| (b.0 - a.0).as_dvec3().cross((c.0 - a.0).as_dvec3()).length();
        let triangles = triangles.filter(|triangle| area(triangle).is_normal());
        let spacing = triangles.clone().map(|triangle| area(&triangle)).sum::<f64>() / f64::from(POINTS);
        let (mut sample, mut passed) = (Self::default(), 0.0);
        let mut strongest = std::collections::BTreeMap::<u32, (f32, Vec3)>::new();
        for triangle in triangles {
            passed += area(&triangle);
            while (sample.points.len() as f64 + 0.5) * spacing < passed {
                sample.add(&triangle);
            }
            for (point, influences) in triangle {
                for (joint, weight) in influences.into_iter().filter(|it| it.1 >= INFLUENCE) {
                    let best = strongest.entry(joint).or_insert((weight, point));
                    *best = if weight > best.0 { (weight, point) } else { *best };
                }
            }
        }
        sample.joints.iter().for_each(|joint| _ = strongest.remove(joint));
        for (joint, (_, point)) in strongest {
            sample.points.push(point);
            sample.joints.push(joint);
        }
        sample
    }

    /// Adds the next point of an additive recurrence on the plastic number, which covers a triangle evenly.
    fn add(&mut self, triangle: &[SkinCorner; 3]) {
        let place = (Vec2::new(0.754_877_7, 0.569_840_3) * self.points.len() as f32 + 0.3).fract();
        let place = if place.element_sum() > 1.0 { 1.0 - place } else { place };
        let corners = triangle.iter().zip([1.0 - place.element_sum(), place.x, place.y]);
        let influences = corners.clone().flat_map(|(corner, share)| corner.1.map(|it| (it.0, it.1 * share)));
        let total = |joint: u32| influences.clone().filter(|it| it.0 == joint).map(|it| it.1).sum::<f32>();
        let joint = influences.clone().map(|it| it.0).max_by(|&a, &b| total(a).total_cmp(&total(b)));
        self.joints.push(joint.unwrap_or(0));
        self.points.push(corners.map(|(corner, share)| corner.0 * share).sum());
    }

    /// Says what is wrong with it as the skin of a rig of so many joints, if anything.
    pub(crate) fn check(&self, joints: usize) -> Result<(), String> {
        if self.points.len() != self.joints.len() {
            return Err(format!(
                "its skin has {} points and {} joints",
                self.points.len(),
                self.joints.len()
            ));
        }
        if let Some(joint) = self.joints.iter().find(|&&joint| joint as usize >= joints) {
            return Err(format!("its skin is moved by joint {joint}, but there are {joints}"));
        }
        match self.points.iter().find(|point| !point.abs().cmple(Vec3::splat(1e8)).all()) {
            Some(point) => {
                Err(format!("its skin has a point at {point}, which is past the limit on coordinates"))
            }
            None => Ok(()),
        }
    }
}
