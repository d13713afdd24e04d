//! The broad phase: which colliders are near a box or a path.
//!
//! Static colliders are in the content's baked trees. The rest are here, under parry's `Bvh`. Its leaves are
//! padded, so most ticks change no node, and a leaf is never removed: it waits for the next collider, since
//! inserting one allocates. The tree is scratch, and what it finds depends on its history; so every candidate is
//! tested against its exact box, which leaves only the *order* of the visits open. Callers must sort, or
//! break ties by id.

use hecs::{Entity, Satisfies};
use parry3d::bounding_volume::Aabb as ParryAabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode, BvhWorkspace, TraversalAction};

use crate::body::Body;
use crate::character::{self, Character};
use crate::geometry::{Geometry, Solid};
use crate::kinematic::Kinematic;
use crate::math::Vec3;
use crate::mover::Mover;
use crate::state::ids::Directory;
use crate::{Aabb, Collider, Content, Kind, Object, ObjectId, Parent, Transform, Velocity, World, check};

/// Metres added around a leaf. Smaller: more leaves change each tick. Larger: more false candidates.
const PADDING: f32 = 0.1;
/// Seconds of travel added ahead of a character's leaf, since it mostly goes on as it went.
const LEAD: f32 = 0.25;
/// The tree is refitted after as many changes as it has leaves, and built again after this many refits.
const REFITS_PER_REBUILD: u32 = 4;

/// What moves a collider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nothing but a game.
    Static,
    Mover,
    /// A path or a parent. An attached body or character is held, and so is this too.
    Kinematic,
    Character,
    Body,
}

/// All that collision needs to know of an active object with a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proxy {
    /// Exact.
    pub aabb: Aabb,
    pub id: ObjectId,
    pub role: Role,
    pub kind: Kind,
    pub ghost: bool,
    pub ignore_collisions: bool,
    pub collider: Collider,
    /// Places the shape. A character's is the middle of its capsule.
    pub transform: Transform,
    pub velocity: Velocity,
}

impl Proxy {
    /// `None` if the object is not active.
    #[inline]
    pub fn new(
        geometry: &Geometry,
        id: ObjectId,
        role: Role,
        object: &Object,
        transform: &Transform,
        collider: &Collider,
        velocity: Velocity,
    ) -> Option<Self> {
        object.is_active().then(|| Self {
            aabb: geometry.place(collider.shape, transform).aabb(),
            id,
            role,
            kind: object.kind,
            ghost: object.ghost,
            ignore_collisions: object.ignore_collisions,
            collider: *collider,
            transform: *transform,
            velocity,
        })
    }

    #[inline]
    pub fn solid<'a>(&self, geometry: &'a Geometry) -> Solid<'a> {
        geometry.place(self.collider.shape, &self.transform)
    }

    /// The velocity of the point of it that is at `point`.
    #[inline]
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity.linear + self.velocity.spin.cross(point - self.transform.position)
    }
}

type Parts<'a> = (
    (&'a ObjectId, &'a Object, &'a Transform, &'a Collider),
    (Option<&'a Velocity>, Option<&'a Parent>),
    (Satisfies<&'a Character>, Satisfies<&'a Body>, Satisfies<&'a Mover>, Satisfies<&'a Kinematic>),
);

#[inline]
fn proxy_of(geometry: &Geometry, parts: <Parts<'_> as hecs::Query>::Item<'_>) -> Option<Proxy> {
    let ((&id, object, transform, collider), (velocity, parent), (character, body, mover, kinematic)) = parts;
    let role = match () {
        () if parent.is_some() || kinematic => Role::Kinematic,
        () if character => Role::Character,
        () if body => Role::Body,
        () if mover => Role::Mover,
        () => Role::Static,
    };
    let velocity = parent.map(|parent| parent.achieved).or(velocity.copied()).unwrap_or_default();
    let transform =
        if character { character::capsule_transform(transform, collider.shape) } else { *transform };
    Proxy::new(geometry, id, role, object, &transform, collider, velocity)
}

/// The colliders that are in the state.
#[derive(Default)]
pub(crate) struct BroadPhase {
    tree: Bvh,
    workspace: BvhWorkspace,
    /// By leaf.
    proxies: Vec<Option<Proxy>>,
    padded: Vec<Aabb>,
    spare: Vec<u32>,
    /// By [`key`]: the object's leaf, plus one.
    leaves: Vec<u32>,
    /// Leaves from here on are not in the tree yet.
    planted: usize,
    changes: usize,
    refits: u32,
    /// False after a restore, when the proxies are of some other state.
    valid: bool,
}

fn key(id: ObjectId) -> usize {
    id.index() * 2 + usize::from(id.is_scenery())
}

fn to_parry(aabb: &Aabb) -> ParryAabb {
    ParryAabb::new(aabb.min, aabb.max)
}

fn box_of(node: &BvhNode) -> Aabb {
    Aabb::new(node.mins(), node.maxs())
}

impl BroadPhase {
    pub fn invalidate(&mut self) {
        self.valid = false;
    }

    fn leaf(&self, id: ObjectId) -> Option<usize> {
        (*self.leaves.get(key(id))? as usize).checked_sub(1)
    }

    /// Says whether the object had a proxy.
    pub fn remove(&mut self, id: ObjectId) -> bool {
        let Some(leaf) = self.leaf(id) else { return false };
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
        let leaf = self.leaf(id).unwrap_or_else(|| self.claim_leaf(id));
        let padded = &mut self.padded[leaf];
        if !(padded.contains(proxy.aabb.min) && padded.contains(proxy.aabb.max)) {
            let lead = if proxy.role == Role::Character { proxy.velocity.linear * LEAD } else { Vec3::ZERO };
            *padded = proxy.aabb.grown(PADDING).swept(lead.clamp(Vec3::NEG_ONE, Vec3::ONE));
            self.changes += 1;
            if leaf < self.planted {
                self.tree.insert(to_parry(padded), leaf as u32);
            }
        }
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
                let aabb = geometry.place(proxy.collider.shape, &transform).aabb();
                self.set(id, Some(Proxy { aabb, transform, velocity, ..proxy }));
            }
        }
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
            self.padded.push(Aabb::EMPTY);
        }
        if self.leaves.len() <= key(id) {
            self.leaves.resize(key(id) + 1, 0);
        }
        self.leaves[key(id)] = leaf as u32 + 1;
        leaf
    }

    /// Plants new leaves, and mends the tree once it has grown loose.
    fn commit(&mut self) {
        let count = self.padded.len();
        if count > 2 * self.planted {
            self.tree =
                Bvh::from_iter(BvhBuildStrategy::Binned, self.padded.iter().map(to_parry).enumerate());
            self.changes = 0;
        } else {
            (self.planted..count)
                .for_each(|leaf| self.tree.insert(to_parry(&self.padded[leaf]), leaf as u32));
        }
        self.planted = count;
        if self.changes > count {
            (self.changes, self.refits) = (0, self.refits.wrapping_add(1));
            if self.refits.is_multiple_of(REFITS_PER_REBUILD) {
                self.tree.rebuild(&mut self.workspace, BvhBuildStrategy::Binned);
            }
            self.tree.refit(&mut self.workspace);
        }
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
        for parts in self.ecs.query_mut::<Parts<'_>>().with::<Q>() {
            self.broad.set(*parts.0.0, proxy_of(&self.content.geometry, parts));
        }
        self.broad.commit();
    }

    /// Updates one object's proxy, and says whether it has or had one.
    pub(crate) fn update_proxy(&mut self, id: ObjectId) -> bool {
        let proxy = self.directory.entity(id).and_then(|entity| self.fresh_proxy(entity));
        let involved = proxy.is_some() || self.broad.leaf(id).is_some();
        self.broad.set(id, proxy);
        self.broad.commit();
        involved
    }

    /// From values that a game may have just written, and that are not checked yet.
    fn fresh_proxy(&self, entity: Entity) -> Option<Proxy> {
        let mut query = self.ecs.query_one::<Parts<'_>>(entity);
        let parts = query.get().ok()?;
        let (_, _, transform, collider) = parts.0;
        let usable = check::position("", transform.position * 0.5).is_ok()
            && check::scale("", transform.scale).is_ok()
            && transform.rotation.length_squared().is_normal()
            && crate::collider::check(collider, &self.content).is_ok();
        if usable { proxy_of(&self.content.geometry, parts) } else { None }
    }

    /// Everything that can be collided with, as it is now.
    pub(crate) fn colliders(&self) -> Colliders<'_> {
        let unsettled = self
            .writes
            .unsettled
            .map(|id| (id, self.directory.entity(id).and_then(|it| self.fresh_proxy(it))));
        Colliders { unsettled, ..Colliders::new(&self.content, &self.directory, &self.broad) }
    }
}

/// Whether a search wants solids, ghosts or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Solids,
    Ghosts,
    Both,
}

impl Want {
    #[inline]
    fn takes(self, ghost: bool) -> bool {
        self == Self::Both || ghost == (self == Self::Ghosts)
    }
}

/// Static and moving colliders as one set. Searches visit them in no fixed order.
#[derive(Clone, Copy)]
pub(crate) struct Colliders<'a> {
    pub geometry: &'a Geometry,
    content: &'a Content,
    directory: &'a Directory,
    broad: &'a BroadPhase,
    /// The object that a game just wrote, whose proxy in the tree is out of date.
    unsettled: Option<(ObjectId, Option<Proxy>)>,
}

impl<'a> Colliders<'a> {
    /// For the sim's own systems, which can go on changing `world.ecs` while they hold this.
    pub fn new(content: &'a Content, directory: &'a Directory, broad: &'a BroadPhase) -> Self {
        debug_assert!(broad.valid, "`validate_proxies` follows every restore");
        Self { geometry: &content.geometry, content, directory, broad, unsettled: None }
    }

    /// An object's proxy, if it is active and has a shape.
    pub fn get(&self, id: ObjectId) -> Option<&Proxy> {
        match &self.unsettled {
            Some((unsettled, proxy)) if *unsettled == id => proxy.as_ref(),
            _ if id.is_scenery() && !self.directory.is_changed(id) => self.content.statics.proxy(id),
            _ => self.broad.proxies[self.broad.leaf(id)?].as_ref().filter(|proxy| proxy.id == id),
        }
    }

    /// The colliders that are in the state: all that can move.
    pub fn live(&self) -> impl Iterator<Item = &Proxy> {
        self.broad
            .proxies
            .iter()
            .flatten()
            .filter(|proxy| self.is_settled(proxy))
            .chain(self.unsettled_proxy())
    }

    /// How many places [`live`](Self::live) looks through. It depends on history: no result may.
    pub fn live_capacity(&self) -> usize {
        self.broad.proxies.len()
    }

    /// Visits each collider whose box meets `aabb`.
    #[inline]
    pub fn overlapping<'s>(&'s self, aabb: &Aabb, want: Want, mut visit: impl FnMut(&'s Proxy)) {
        self.overlapping_static(aabb, want, &mut visit);
        self.overlapping_live(aabb, want, &mut visit);
    }

    /// The part of [`overlapping`](Self::overlapping) that is in the content. Its order is fixed, but for the
    /// objects that a game has moved into the state.
    #[inline]
    pub fn overlapping_static<'s>(&'s self, aabb: &Aabb, want: Want, mut visit: impl FnMut(&'s Proxy)) {
        for grove in self.groves(want) {
            grove.tree.overlapping(aabb, |leaf| {
                let proxy = &grove.proxies[leaf as usize];
                if proxy.aabb.overlaps(aabb) && !self.directory.is_changed(proxy.id) {
                    visit(proxy);
                }
            });
        }
    }

    /// The part of [`overlapping`](Self::overlapping) that is in the state.
    #[inline]
    pub fn overlapping_live<'s>(&'s self, aabb: &Aabb, want: Want, visit: impl FnMut(&'s Proxy)) {
        self.search_live(want, |bounds| bounds.overlaps(aabb), visit);
    }

    /// Visits colliders that a box of `half_extent` may meet on its way from `origin` by `delta`. `visit` returns
    /// the fraction of the way past which nothing matters any more. It may be called for others too.
    pub fn sweep<'s>(
        &'s self,
        origin: Vec3,
        delta: Vec3,
        half_extent: Vec3,
        want: Want,
        mut visit: impl FnMut(&'s Proxy) -> f32,
    ) {
        let reach = std::cell::Cell::new(1.0);
        for grove in self.groves(want) {
            grove.tree.sweep(origin, delta, half_extent, |leaf| {
                let proxy = &grove.proxies[leaf as usize];
                if !self.directory.is_changed(proxy.id) {
                    reach.set(visit(proxy));
                }
                reach.get()
            });
        }
        let path = Path::new(origin, delta, half_extent);
        self.search_live(want, |bounds| path.meets(bounds, reach.get()), |proxy| reach.set(visit(proxy)));
    }

    #[inline]
    fn search_live<'s>(
        &'s self,
        want: Want,
        meets: impl Fn(&Aabb) -> bool,
        mut visit: impl FnMut(&'s Proxy),
    ) {
        let mut offer = |proxy: &'s Proxy| {
            if want.takes(proxy.ghost) && meets(&proxy.aabb) {
                visit(proxy);
            }
        };
        self.broad.tree.traverse(|node| {
            if !meets(&box_of(node)) {
                return TraversalAction::Prune;
            }
            let proxy = node.leaf_data().and_then(|leaf| self.broad.proxies[leaf as usize].as_ref());
            proxy.filter(|proxy| self.is_settled(proxy)).into_iter().for_each(&mut offer);
            TraversalAction::Continue
        });
        self.unsettled_proxy().into_iter().for_each(offer);
    }

    fn groves(&self, want: Want) -> impl Iterator<Item = &'a crate::content::scenery::Grove> {
        let statics = &self.content.statics;
        [(&statics.solids, false), (&statics.ghosts, true)].into_iter().filter_map(move |(grove, ghost)| {
            (want.takes(ghost) && !grove.proxies.is_empty()).then_some(grove)
        })
    }

    #[inline]
    fn is_settled(&self, proxy: &Proxy) -> bool {
        self.unsettled.as_ref().is_none_or(|(id, _)| *id != proxy.id)
    }

    fn unsettled_proxy(&self) -> Option<&Proxy> {
        self.unsettled.as_ref()?.1.as_ref()
    }
}

/// A moving box, for the slab test.
struct Path {
    origin: Vec3,
    inverse: Vec3,
    margin: Vec3,
}

impl Path {
    fn new(origin: Vec3, delta: Vec3, half_extent: Vec3) -> Self {
        // A tiny step in place of none keeps 0 × ∞ out of the test, and the margin covers its rounding.
        let tiny = Vec3::splat(1e-20);
        let margin = half_extent + 1e-3 + 1e-6 * (origin.abs() + delta.abs());
        Self { origin, inverse: Vec3::select(delta.abs().cmplt(tiny), tiny, delta).recip(), margin }
    }

    #[inline]
    fn meets(&self, aabb: &Aabb, reach: f32) -> bool {
        let low = (aabb.min - self.margin - self.origin) * self.inverse;
        let high = (aabb.max + self.margin - self.origin) * self.inverse;
        let (enter, leave) = (low.min(high).max_element(), low.max(high).min_element());
        enter <= leave && leave >= 0.0 && enter <= reach
    }
}
