//! The broad phase: which colliders are near a box or a path.
//!
//! Static colliders are in the content's baked trees. The rest are here, under a [`MovingTree`]. Its leaves are
//! fat boxes, so most ticks change no node, and a leaf is never removed: it waits for the next collider.
//! The tree is scratch, and what it finds depends on its history; so every candidate is
//! tested against its exact box, which leaves only the *order* of the visits open. Callers must sort, or
//! break ties by id.

mod passage;
mod proxy;
mod search;

use hecs::Entity;

pub(crate) use self::passage::Passage;
use self::proxy::{Parts, proxy_of};
pub(crate) use self::search::{Colliders, Want};
use crate::geometry::{Geometry, MovingTree};
use crate::math::Vec3;
use crate::scene::check;
use crate::scene::components::Carried;
pub(crate) use crate::scene::proxy::{Proxy, Role};
use crate::world::ignoring::Ignored;
use crate::{Aabb, Collider, Object, ObjectId, Parent, Threads, Transform, Velocity, World};

/// Metres added around a leaf. Smaller: more leaves change each tick. Larger: more false candidates.
const FAT_MARGIN: f32 = 0.1;
/// Seconds of travel added ahead of a character's leaf, since it mostly goes on as it went.
const LEAD: f32 = 0.25;
/// The fewest proxies that are worth handing to another thread.
const GRAIN: usize = 128;

/// The colliders that are in the state.
#[derive(Default)]
pub(crate) struct BroadPhase {
    tree: MovingTree,
    /// By leaf.
    proxies: Vec<Option<Proxy>>,
    fat_boxes: Vec<Aabb>,
    spare: Vec<u32>,
    /// By [`key`]: the object's leaf, plus one.
    leaves: Vec<u32>,
    counts: ProxyCounts,
    /// For each piece of a job, the proxies that have left their leaves.
    enlarged: Vec<Vec<Proxy>>,
    /// False after a restore, when the proxies are of some other state.
    valid: bool,
    pub ignored: Ignored,
}

/// How many proxies there are of the sorts that systems would otherwise search for on every tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct ProxyCounts {
    pub ghosts: isize,
    /// Solids that are not characters.
    pub obstacles: isize,
}

impl ProxyCounts {
    #[inline]
    fn add(&mut self, proxy: Option<&Proxy>, count: isize) {
        match proxy {
            Some(Proxy { ghost: true, .. }) => self.ghosts += count,
            None | Some(Proxy { role: Role::Character, .. }) => {}
            Some(_) => self.obstacles += count,
        }
    }
}

fn key(id: ObjectId) -> usize {
    id.index() * 2 + usize::from(id.is_scenery())
}

impl BroadPhase {
    pub fn invalidate(&mut self) {
        self.valid = false;
    }

    #[inline]
    fn leaf(&self, id: ObjectId) -> Option<usize> {
        (*self.leaves.get(key(id))? as usize).checked_sub(1)
    }

    /// Whether the object has a proxy.
    #[inline]
    pub fn has(&self, id: ObjectId) -> bool {
        self.leaf(id).is_some()
    }

    /// Says whether the object had a proxy.
    pub fn remove(&mut self, id: ObjectId) -> bool {
        let Some(leaf) = self.leaf(id) else { return false };
        self.counts.add(self.proxies[leaf].as_ref(), -1);
        (self.proxies[leaf], self.leaves[key(id)]) = (None, 0);
        self.spare.push(leaf as u32);
        true
    }

    /// Call [`commit`](Self::commit) after a run of these.
    #[inline]
    fn set(&mut self, id: ObjectId, proxy: Option<Proxy>) {
        let Some(proxy) = proxy else {
            self.remove(id);
            return;
        };
        debug_assert_eq!(proxy.id, id, "a leaf is found by its proxy's id");
        let leaf = self.leaf(id).unwrap_or_else(|| self.claim_leaf(id));
        let fat = &mut self.fat_boxes[leaf];
        if !fat.encloses(&proxy.aabb) {
            let lead = if proxy.role == Role::Character { proxy.velocity.linear * LEAD } else { Vec3::ZERO };
            *fat = proxy.aabb.grown(FAT_MARGIN).swept(lead.clamp(Vec3::NEG_ONE, Vec3::ONE));
            self.tree.set(leaf, fat);
        }
        self.counts.add(self.proxies[leaf].as_ref(), -1);
        self.counts.add(Some(&proxy), 1);
        self.proxies[leaf] = Some(proxy);
    }

    /// Gives proxies new poses and velocities. It is [`World::update_proxies`] for a system that has just
    /// written those for some of its objects, and nothing else.
    pub fn relocate(
        &mut self,
        geometry: &Geometry,
        moved: impl Iterator<Item = (ObjectId, Transform, Velocity)>,
    ) {
        for (id, transform, velocity) in moved {
            if let Some(proxy) = self.leaf(id).and_then(|leaf| self.proxies[leaf]) {
                let aabb = geometry.aabb(proxy.collider.shape, &transform);
                self.set(id, Some(Proxy { aabb, transform, velocity, ..proxy }));
            }
        }
        self.commit();
    }

    /// The same for the proxies of one role, on any number of threads. `moved` changes only where one is, its shape
    /// and its velocity. Most stay within their leaves, and then within the cache of the thread that moved them.
    pub fn relocate_all(&mut self, role: Role, threads: &Threads, moved: impl Fn(&mut Proxy) + Sync) {
        let (mut enlarged, leaves, fat_boxes) =
            (std::mem::take(&mut self.enlarged), &self.leaves, &self.fat_boxes);
        let pieces = threads.for_each(&mut self.proxies, &mut enlarged, GRAIN, |enlarged, proxies| {
            enlarged.clear();
            enlarged.reserve(proxies.len());
            for proxy in proxies.iter_mut().flatten().filter(|proxy| proxy.role == role) {
                let counted = (proxy.id, proxy.ghost);
                moved(proxy);
                debug_assert!(
                    (proxy.id, proxy.ghost) == counted && proxy.role == role,
                    "the counts stay right"
                );
                let leaf = leaves[key(proxy.id)] as usize - 1;
                if !fat_boxes[leaf].encloses(&proxy.aabb) {
                    enlarged.push(*proxy);
                }
            }
        });
        pieces.iter().flatten().for_each(|proxy| self.set(proxy.id, Some(*proxy)));
        self.enlarged = enlarged;
        self.commit();
    }

    /// The same for one object's velocity alone.
    pub fn set_velocity(&mut self, id: ObjectId, velocity: Velocity) {
        if let Some(proxy) = self.leaf(id).and_then(|leaf| self.proxies[leaf].as_mut()) {
            proxy.velocity = velocity;
        }
    }

    fn claim_leaf(&mut self, id: ObjectId) -> usize {
        let leaf = self.spare.pop().map_or(self.proxies.len(), |leaf| leaf as usize);
        if leaf == self.proxies.len() {
            self.proxies.push(None);
            self.fat_boxes.push(Aabb::EMPTY);
        }
        if self.leaves.len() <= key(id) {
            self.leaves.resize(key(id) + 1, 0);
        }
        self.leaves[key(id)] = leaf as u32 + 1;
        leaf
    }

    /// Makes the tree fit for queries again.
    fn commit(&mut self) {
        debug_assert!(
            self.counts.ghosts >= 0 && self.counts.obstacles >= 0,
            "only what was added is removed"
        );
        self.tree.commit(&self.fat_boxes);
    }
}

impl World {
    /// Brings every proxy up to date after a restore. It does nothing otherwise.
    pub(crate) fn validate_proxies(&mut self) {
        if self.broad.valid {
            return;
        }
        for leaf in 0..self.broad.proxies.len() {
            let Some(id) = self.broad.proxies[leaf].as_ref().map(|proxy| proxy.id) else { continue };
            if !self.directory.entity(id).is_some_and(|entity| self.ecs.satisfies::<&Collider>(entity)) {
                self.broad.remove(id);
            }
        }
        self.broad.valid = true;
        self.update_proxies::<()>();
    }

    /// Updates the proxies of the objects that match `Q`. A system that moves colliders ends with this.
    pub(crate) fn update_proxies<Q: hecs::Query>(&mut self) {
        for table in self.ecs.archetypes().filter(|table| !table.is_empty() && table.satisfies::<Q>()) {
            let (Some(colliders), Some(ids), Some(objects), Some(transforms)) = (
                table.get::<&Collider>(),
                table.get::<&ObjectId>(),
                table.get::<&Object>(),
                table.get::<&Transform>(),
            ) else {
                continue;
            };
            let (velocities, parents, rides) =
                (table.get::<&Velocity>(), table.get::<&Parent>(), table.get::<&Carried>());
            let role = self.rules.hooks.role_in(table);
            for (row, id) in ids.iter().enumerate() {
                let motion = (
                    velocities.as_ref().map(|column| &column[row]),
                    parents.as_ref().map(|column| &column[row]),
                    rides.as_ref().map(|column| &column[row]),
                );
                let parts = ((id, &objects[row], &transforms[row], &colliders[row]), motion);
                self.broad.set(*id, proxy_of(&self.content.geometry, role, parts));
            }
        }
        self.broad.commit();
    }

    /// Visits the proxies of movers, of kinematic objects and of what is attached, in no set order. It looks at no
    /// other object.
    pub(crate) fn each_driven(&self, mut visit: impl FnMut(&Proxy)) {
        let colliders = self.colliders();
        for table in self.ecs.archetypes().filter(|table| !table.is_empty() && table.has::<Collider>()) {
            let role = if table.has::<Parent>() { Role::Kinematic } else { self.rules.hooks.role_in(table) };
            if let (Role::Kinematic | Role::Mover, Some(ids)) = (role, table.get::<&ObjectId>()) {
                ids.iter().filter_map(|&id| colliders.get(id)).for_each(&mut visit);
            }
        }
    }

    /// Whether any enabled ghost has a shape.
    pub(crate) fn any_ghost(&self) -> bool {
        !self.content.statics.ghosts.proxies.is_empty() || self.colliders().counts().ghosts > 0
    }

    /// Updates one object's proxy, and says whether it has or had one.
    pub(crate) fn update_proxy(&mut self, id: ObjectId) -> bool {
        let proxy = self.directory.entity(id).and_then(|entity| self.fresh_proxy(entity));
        let involved = proxy.is_some() || self.broad.leaf(id).is_some();
        self.broad.set(id, proxy);
        self.broad.commit();
        involved
    }

    /// Of the first few proxies, one that is not what a restore would make of the state. There must be none: systems
    /// read proxies, so a stale one makes a run differ from its own rollback. Checking all would slow every test.
    pub(crate) fn stale_proxy(&self) -> Option<&Proxy> {
        self.broad.proxies.iter().take(16).flatten().find(|&proxy| {
            let entity = self.directory.entity(proxy.id);
            entity.is_none_or(|entity| self.fresh_proxy(entity).is_some_and(|fresh| fresh != *proxy))
        })
    }

    /// From values that a game may have just written, and that are not checked yet.
    fn fresh_proxy(&self, entity: Entity) -> Option<Proxy> {
        let entity = self.ecs.entity(entity).ok()?;
        let mut query = entity.query::<Parts<'_>>();
        let parts = query.get().ok()?;
        let (_, _, transform, collider) = parts.0;
        let usable = check::position("", transform.position * 0.5).is_ok()
            && check::scale("", transform.scale).is_ok()
            && transform.rotation.length_squared().is_normal()
            && check::collider_in(collider, &self.content).is_ok();
        if usable { proxy_of(&self.content.geometry, self.rules.hooks.role_of(entity), parts) } else { None }
    }
}
