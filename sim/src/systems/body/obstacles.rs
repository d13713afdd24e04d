//! What bodies meet and cannot push.

use super::awake::AwakeSet;
use super::exclusions::Exclusions;
use super::parts::owner;
use super::sleep::is_asleep;
use crate::geometry::Geometry;
use crate::geometry::narrow::MARGIN;
use crate::kernels::dynamics::Fixture;
use crate::kernels::dynamics::continuous::Surroundings;
use crate::world::broad::{Colliders, Proxy, Role, Want};
use crate::{Aabb, ObjectId, Velocity, World};

/// What a solid in the state is to the awake bodies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// One of them, or a part of one. What a ragdoll wears counts too, since it is no obstacle either.
    Awake,
    /// This sleeping body, or a part of it.
    Asleep(ObjectId),
    /// It moves whatever bodies do, so far in a tick that it may have passed one.
    Fast,
    Other,
}

#[inline]
pub(super) fn standing(world: &World, awake: &AwakeSet, proxy: &Proxy) -> Standing {
    let body = match proxy.role {
        Role::Body if awake.index(proxy.id).is_some() => return Standing::Awake,
        Role::Body => return Standing::Asleep(proxy.id),
        Role::Kinematic if is_on_ragdoll(world, proxy.id) => return Standing::Awake,
        Role::Kinematic => owner(world, proxy.id),
        _ => None,
    };
    match body {
        Some(body) if awake.index(body).is_none() && is_asleep(world, body) => Standing::Asleep(body),
        Some(_) => Standing::Awake,
        None if is_driven(proxy)
            && swept(proxy, world.dt()).size().cmpgt(proxy.aabb.size() + MARGIN).any() =>
        {
            Standing::Fast
        }
        None => Standing::Other,
    }
}

/// Whether it is attached to an object whose ragdoll is on. It would push the limbs that it follows.
#[inline]
pub(super) fn is_on_ragdoll(world: &World, id: ObjectId) -> bool {
    crate::world::hierarchy::lineage(world, id).any(|it| world.has::<crate::scene::ragdoll::Limp>(it))
}

/// Whether it is a solid that moves by itself or with its parent.
pub(super) fn is_driven(proxy: &Proxy) -> bool {
    matches!(proxy.role, Role::Kinematic | Role::Mover)
        && !proxy.ghost
        && proxy.velocity != Velocity::default()
}

/// The box that something has passed through in this tick.
pub(super) fn swept(proxy: &Proxy, dt: f32) -> Aabb {
    let from = proxy.transform.position;
    let reach = (proxy.aabb.min - from).abs().max((proxy.aabb.max - from).abs()).length();
    proxy
        .aabb
        .grown(reach * crate::math::min(proxy.velocity.spin.length() * dt, 2.0))
        .swept(proxy.velocity.linear * -dt)
}

/// Anything but an awake body, at the start of the tick. A character was stopped by bodies on its way, and so is taken
/// as standing where it ended.
#[inline]
pub(super) fn fixture(proxy: &Proxy, dt: f32) -> Fixture {
    let velocity = if is_driven(proxy) { proxy.velocity } else { Velocity::default() };
    let fixture = Fixture::obstacle(proxy.id, proxy.collider, &proxy.transform, velocity, dt);
    Fixture { changed: proxy.role != Role::Static, ..fixture }
}

/// The world, as continuous collision sees it.
pub(super) struct Obstacles<'a> {
    pub world: &'a World,
    pub colliders: Colliders<'a>,
    /// With its bodies taken out.
    pub awake: &'a AwakeSet,
    pub fast: &'a [(ObjectId, Aabb)],
    pub exclusions: &'a Exclusions,
}

impl Surroundings for Obstacles<'_> {
    fn geometry(&self) -> &Geometry {
        self.colliders.geometry
    }

    fn obstacles(&self, region: &Aabb, visit: &mut dyn FnMut(&Fixture)) {
        let mut visit = |proxy: &Proxy| visit(&fixture(proxy, self.world.dt()));
        self.colliders.overlapping_static(region, Want::Solids, &mut visit);
        // In a pile, most of what the tree would find is the pile itself.
        if self.colliders.counts().obstacles as usize != self.awake.solids {
            self.colliders.overlapping_live(region, Want::Solids, |proxy| {
                let standing = standing(self.world, self.awake, proxy);
                if proxy.role != Role::Character && matches!(standing, Standing::Asleep(_) | Standing::Other)
                {
                    visit(proxy);
                }
            });
        }
        self.fast
            .iter()
            .filter(|it| it.1.overlaps(region))
            .filter_map(|it| self.colliders.get(it.0))
            .for_each(visit);
    }

    fn excludes(&self, ours: &Fixture, other: &Fixture) -> bool {
        self.exclusions.contains(self.awake, ours, other)
    }
}
