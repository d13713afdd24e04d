//! Which of the scene's areas a place is in. Each set of areas that occurs is a *zone*, and zone 0 is none.

use std::collections::BTreeMap;

use super::Config;
use crate::Aabb;
use crate::Transform;
use crate::math::{Quat, Vec3, max};

/// The box of an area.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Volume {
    pub center: Vec3,
    pub rotation: Quat,
    pub half: Vec3,
}

impl Volume {
    /// Whether it comes within `reach` of the upright segment from `bottom` to the height `top`.
    fn is_near(&self, bottom: Vec3, top: f32, reach: f32) -> bool {
        // Projecting onto each in turn closes in on the nearest points; at once, for an upright box.
        let (mut on_axis, mut in_box) = (bottom, self.center);
        for _ in 0..8 {
            on_axis = bottom.with_y(in_box.y.clamp(bottom.y, max(top, bottom.y)));
            let local = self.rotation.conjugate() * (on_axis - self.center);
            in_box = self.center + self.rotation * local.clamp(-self.half, self.half);
        }
        on_axis.distance(in_box) <= reach
    }
}

pub(super) struct Zones<'a> {
    volumes: &'a [Volume],
    /// By volume: holds the feet of every capsule that touches it.
    reaches: Vec<Aabb>,
    config: Config,
    numbers: BTreeMap<Vec<u32>, u32>,
}

impl<'a> Zones<'a> {
    pub fn new(volumes: &'a [Volume], config: &Config) -> Self {
        let reach = |volume: &Volume| {
            let frame = Transform::at(volume.center).rotation(volume.rotation);
            let aabb = Aabb::around(Vec3::ZERO, volume.half).transformed(&frame);
            aabb.grown(config.radius + config.cell).swept(Vec3::NEG_Y * config.height)
        };
        let numbers = BTreeMap::from([(Vec::new(), 0)]);
        Self { volumes, reaches: volumes.iter().map(reach).collect(), config: *config, numbers }
    }

    /// The areas that may matter in a region.
    pub fn near(&self, region: &Aabb) -> impl Iterator<Item = u32> {
        (0..).zip(&self.reaches).filter(|(_, reach)| reach.overlaps(region)).map(|(area, _)| area)
    }

    pub fn touch(&self, region: &Aabb) -> bool {
        self.near(region).next().is_some()
    }

    /// The zone of those `candidates` that a capsule at `feet` touches, or misses by less than a cell.
    pub fn at(&mut self, feet: Vec3, candidates: &[u32]) -> u32 {
        let Config { radius, height, cell, .. } = self.config;
        let touches = |&area: &u32| {
            self.reaches[area as usize].contains(feet)
                && self.volumes[area as usize].is_near(
                    feet + Vec3::Y * radius,
                    feet.y + height - radius - cell,
                    radius + cell,
                )
        };
        let (areas, next) = (candidates.iter().copied().filter(touches).collect(), self.numbers.len() as u32);
        *self.numbers.entry(areas).or_insert(next)
    }

    /// By zone: its areas.
    pub fn into_sets(self) -> Vec<Vec<u32>> {
        let mut sets = vec![Vec::new(); self.numbers.len()];
        self.numbers.into_iter().for_each(|(areas, zone)| sets[zone as usize] = areas);
        sets
    }
}
