//! The world's colliders, as one character's kernel sees them.

use smallvec::SmallVec;

use super::Character;
use super::loose::LooseSolids;
use super::static_cache::StaticCache;
use crate::geometry::MeshMemo;
use crate::kernels::character::{self as kernel, Obstacle, Surroundings};
use crate::math::max;
use crate::world::broad::{Colliders, Proxy, Role, Want};
use crate::{Aabb, Collider, ObjectId};

/// Up to this many solids of the state are searched as a list, which spares every character a walk through a
/// tree that is mostly other characters.
const SHORT_LIST: usize = 24;
/// A character kicks a body of up to this share of its own mass, if that is no larger than it is wide.
const KICKED: f32 = 0.15;
/// But not one that is lower than this share of its radius: it treads on that.
const FLAT: f32 = 0.2;
/// After this many seconds, it steps onto what it cannot kick away. Longer: it stutters among loose boxes.
const PATIENCE: f32 = 0.06;

/// The solids of the state that are not characters, summed up once a tick.
pub(super) struct MovingSolids<'a> {
    /// The first of them.
    listed: [Option<&'a Proxy>; SHORT_LIST],
    count: usize,
    fastest_platform: f32,
    pub loose: &'a LooseSolids,
}

impl<'a> MovingSolids<'a> {
    pub fn survey(colliders: &'a Colliders<'a>, loose: &'a LooseSolids) -> Self {
        let mut survey = Self { count: 0, ..Self::unsurveyed(loose) };
        let obstacles = colliders.live().filter(|proxy| proxy.role != Role::Character && !proxy.ghost);
        for proxy in obstacles.take(colliders.counts().obstacles as usize) {
            if let Some(place) = survey.listed.get_mut(survey.count) {
                *place = Some(proxy);
            }
            survey.count += 1;
            if survey.role_of(proxy) == kernel::Role::Platform {
                let (pivot, Aabb { min: low, max: high }) = (proxy.transform.position, proxy.aabb);
                let arm = (high - pivot).abs().max((low - pivot).abs()).length();
                let speed = proxy.velocity.linear.length() + proxy.velocity.spin.length() * arm;
                survey.fastest_platform = max(survey.fastest_platform, speed);
            }
        }
        survey
    }

    /// Ignores speeds, for a question that takes no time.
    pub fn unsurveyed(loose: &'a LooseSolids) -> Self {
        Self { listed: [None; SHORT_LIST], count: usize::MAX, fastest_platform: 0.0, loose }
    }

    #[inline]
    fn role_of(&self, proxy: &Proxy) -> kernel::Role {
        match proxy.role {
            Role::Static | Role::Character => kernel::Role::Fixed,
            Role::Kinematic if self.loose.mass(proxy).is_none() => kernel::Role::Platform,
            Role::Kinematic | Role::Mover | Role::Body => kernel::Role::Body,
        }
    }
}

/// What decides how a character meets a body.
#[derive(Clone, Copy, Default)]
pub(super) struct Walker {
    mass: f32,
    radius: f32,
    /// What it stands on, unless something that it kicked has stood firm. It does not kick from a light body.
    footing: Option<ObjectId>,
}

impl Character {
    #[inline]
    pub(super) fn walker(&self, dt: f32) -> Walker {
        let footing = self.ground().map(|it| it.object).filter(|_| f32::from(self.balked) * dt < PATIENCE);
        Walker { mass: self.profile.mass, radius: self.profile.radius, footing }
    }
}

/// What blocks one character.
pub(super) struct Obstacles<'a> {
    pub id: ObjectId,
    pub colliders: &'a Colliders<'a>,
    pub moving: &'a MovingSolids<'a>,
    /// The character's own; `None` for a ghost.
    pub collider: Option<Collider>,
    /// What is attached to the character, in order: a sword does not block its bearer.
    pub attachments: &'a [(ObjectId, ObjectId)],
    pub cache: Option<&'a StaticCache>,
    pub walker: Walker,
}

impl Obstacles<'_> {
    /// Whether a solid is of a body that is lighter than the character.
    pub fn is_light(&self, proxy: &Proxy) -> bool {
        self.moving.loose.mass(proxy).is_some_and(|mass| mass < self.walker.mass)
    }
}

impl Surroundings for Obstacles<'_> {
    fn each(&self, region: &Aabb, visit: &mut dyn FnMut(&Obstacle<'_>)) {
        let Some(collider) = &self.collider else { return };
        let mut found = SmallVec::<[&Proxy; 128]>::new();
        let blocks = |proxy: &Proxy| {
            proxy.role != Role::Character
                && collider.meets(&proxy.collider)
                && self.attachments.iter().all(|&(_, item)| item != proxy.id)
                && !self.colliders.ignores(self.id, proxy.id)
        };
        let mut offer = |proxy| {
            if blocks(proxy) {
                found.push(proxy);
            }
        };
        self.colliders.recall_static(self.cache.map(|it| &it.solids), region, Want::Solids, &mut offer);
        match self.moving.listed.get(..self.moving.count) {
            Some(all) => {
                all.iter().flatten().copied().filter(|proxy| proxy.aabb.overlaps(region)).for_each(offer)
            }
            None => self.colliders.overlapping_live(region, Want::Solids, offer),
        }
        found.sort_unstable_by_key(|proxy| proxy.id);
        for proxy in &found {
            let (solid, pivot) = (proxy.solid(self.colliders.geometry), proxy.transform.position);
            solid.parts(region, |_, &solid| {
                visit(&Obstacle {
                    id: proxy.id,
                    role: self.moving.role_of(proxy),
                    solid,
                    pivot,
                    velocity: proxy.velocity,
                });
            });
        }
    }

    fn memo(&self) -> Option<&MeshMemo> {
        self.cache.map(|it| &it.triangles)
    }

    fn fastest_platform(&self) -> f32 {
        self.moving.fastest_platform
    }

    fn is_light(&self, body: ObjectId) -> bool {
        self.colliders.get(body).is_some_and(|proxy| self.is_light(proxy))
    }

    fn is_kicked(&self, body: ObjectId) -> bool {
        let Walker { mass, radius, footing } = self.walker;
        let is_small = |proxy: &Proxy| {
            let size =
                self.colliders.geometry.bounds(proxy.collider.shape).aabb.size() * proxy.transform.scale;
            size.abs().max_element() <= 2.0 * radius && proxy.aabb.size().y > FLAT * radius
        };
        let is_slight = |proxy: &&Proxy| self.moving.loose.mass(proxy).is_some_and(|it| it <= KICKED * mass);
        self.colliders.get(body).filter(|it| it.role == Role::Body).filter(is_slight).is_some_and(is_small)
            && footing.is_some_and(|ground| !Surroundings::is_light(self, ground))
    }
}
