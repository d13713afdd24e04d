//! Searches of the static and the moving colliders as one set.
//!
//! Three places may hold an object's proxy. A static object's is in one of the content's two trees, unless a game has
//! changed it, which voids that copy. Any other's is in the broad phase. But the one object that a game has just written
//! is out of date there, and has a fresh proxy here, so that a query sees the write without changing the world.

use super::{BroadPhase, Proxy, ProxyCounts};
use crate::geometry::{Geometry, Memo};
use crate::math::Vec3;
use crate::world::state::ids::Directory;
use crate::{Aabb, Content, ObjectId, World};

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
    #[inline]
    pub fn new(content: &'a Content, directory: &'a Directory, broad: &'a BroadPhase) -> Self {
        debug_assert!(broad.valid, "`validate_proxies` follows every restore");
        Self { geometry: &content.geometry, content, directory, broad, unsettled: None }
    }

    /// An object's proxy, if it is active and has a shape.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Proxy> {
        match &self.unsettled {
            Some((unsettled, proxy)) if *unsettled == id => proxy.as_ref(),
            _ if id.is_scenery() && !self.directory.is_changed(id) => self.content.statics.proxy(id),
            _ => self.broad.proxies[self.broad.leaf(id)?].as_ref().filter(|proxy| proxy.id == id),
        }
    }

    /// Whether two objects pass through each other on this tick. Outside the built-in systems, ask [`World::is_ignoring`].
    #[inline]
    pub fn ignores(&self, a: ObjectId, b: ObjectId) -> bool {
        self.broad.ignored.contains(a, b)
    }

    /// Whether their layers let two colliders meet, and they do not [ignore](Self::ignores) each other.
    #[inline]
    pub fn may_meet(&self, a: &Proxy, b: &Proxy) -> bool {
        a.collider.meets(&b.collider) && !self.ignores(a.id, b.id)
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

    /// Of [`live`](Self::live).
    pub fn counts(&self) -> ProxyCounts {
        let mut counts = self.broad.counts;
        if let Some((id, fresh)) = &self.unsettled {
            counts.add(
                self.broad
                    .leaf(*id)
                    .and_then(|leaf| self.broad.proxies[leaf].as_ref())
                    .filter(|stale| stale.id == *id),
                -1,
            );
            counts.add(fresh.as_ref(), 1);
        }
        counts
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
    pub fn overlapping_static<'s>(&'s self, aabb: &Aabb, want: Want, visit: impl FnMut(&'s Proxy)) {
        self.recall_static::<0>(None, aabb, want, visit);
    }

    /// [`overlapping_static`](Self::overlapping_static), from `memo` where that has the answer.
    #[inline]
    pub fn recall_static<'s, const N: usize>(
        &'s self,
        memo: Option<&Memo<N>>,
        aabb: &Aabb,
        want: Want,
        mut visit: impl FnMut(&'s Proxy),
    ) {
        for baked in self.static_trees(want) {
            baked.tree.recall(memo, aabb, |leaf| {
                let proxy = &baked.proxies[leaf as usize];
                if proxy.aabb.overlaps(aabb) && !self.directory.is_changed(proxy.id) {
                    visit(proxy);
                }
            });
        }
    }

    /// The part of [`overlapping`](Self::overlapping) that is in the state.
    #[inline]
    pub fn overlapping_live<'s>(&'s self, aabb: &Aabb, want: Want, mut visit: impl FnMut(&'s Proxy)) {
        let mut offer = |proxy: Option<&'s Proxy>| {
            if let Some(proxy) = proxy.filter(|it| want.takes(it.ghost) && it.aabb.overlaps(aabb)) {
                visit(proxy);
            }
        };
        self.broad.tree.tree().overlapping(aabb, |leaf| offer(self.in_leaf(leaf)));
        offer(self.unsettled_proxy());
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
        for baked in self.static_trees(want) {
            baked.tree.sweep(origin, delta, half_extent, |leaf| {
                let proxy = &baked.proxies[leaf as usize];
                if !self.directory.is_changed(proxy.id) {
                    reach.set(visit(proxy));
                }
                reach.get()
            });
        }
        let path = Path::new(origin, delta, half_extent);
        let mut offer = |proxy: Option<&'s Proxy>| {
            if let Some(proxy) = proxy.filter(|it| want.takes(it.ghost) && path.meets(&it.aabb, reach.get()))
            {
                reach.set(visit(proxy));
            }
            reach.get()
        };
        self.broad.tree.tree().sweep(origin, delta, path.margin, |leaf| offer(self.in_leaf(leaf)));
        offer(self.unsettled_proxy());
    }

    /// The proxy in a leaf of the broad phase, unless that is out of date.
    #[inline]
    fn in_leaf(&self, leaf: u32) -> Option<&Proxy> {
        self.broad.proxies[leaf as usize].as_ref().filter(|proxy| self.is_settled(proxy))
    }

    fn static_trees(
        &self,
        want: Want,
    ) -> impl Iterator<Item = &'a crate::scene::content::scenery::StaticTree> {
        let statics = &self.content.statics;
        [(&statics.solids, false), (&statics.ghosts, true)].into_iter().filter_map(move |(baked, ghost)| {
            (want.takes(ghost) && !baked.proxies.is_empty()).then_some(baked)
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

impl World {
    /// Everything that can be collided with, as it is now.
    pub(crate) fn colliders(&self) -> Colliders<'_> {
        let unsettled = self
            .writes
            .unsettled
            .map(|id| (id, self.directory.entity(id).and_then(|it| self.fresh_proxy(it))));
        Colliders { unsettled, ..Colliders::new(&self.content, &self.directory, &self.broad) }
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
