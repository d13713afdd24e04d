//! Pairs of objects that pass through each other.
//!
//! The state lists the pairs. Each covers all that is a part of either object, so before anything moves, a tick files
//! those parts under their wholes ([`Ignored`]), where systems can ask on any thread. With no pairs, a question is one test.

use serde::{Deserialize, Serialize};

use super::hierarchy::wholes;
use super::patch::Patch;
use crate::scene::check::{Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::ragdoll::LimbOf;
use crate::{Error, ObjectId, Result, Rules, World, limits};

/// The lower id first.
type Pair = (ObjectId, ObjectId);

fn pair(a: ObjectId, b: ObjectId) -> Pair {
    (a.min(b), a.max(b))
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct IgnoredPairs {
    /// In order. One whose object was despawned stays until the next step.
    pairs: Vec<Pair>,
}

reusing_clone!(IgnoredPairs { pairs });

impl IgnoredPairs {
    fn check(&self) -> Checked {
        if self.pairs.is_sorted_by(|a, b| a < b) && self.pairs.iter().all(|(a, b)| a < b) {
            return Ok(());
        }
        Err(Invalid::new("pairs", "are out of order"))
    }

    /// Says whether that changed anything.
    fn set(&mut self, pair: Pair, ignores: bool) -> Result<bool> {
        match (self.pairs.binary_search(&pair), ignores) {
            (Ok(at), false) => _ = self.pairs.remove(at),
            (Err(_), true) if self.pairs.len() >= limits::IGNORED_PAIRS => {
                let limit = limits::IGNORED_PAIRS;
                return Err(Error::refused(format!(
                    "more than the limit of {limit} pairs would ignore each other"
                )));
            }
            (Err(at), true) => self.pairs.insert(at, pair),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// The pairs as of this tick's [`index`]. Only the built-in systems may go by it: a game may have changed them since.
#[derive(Debug, Default)]
pub(crate) struct Ignored {
    pairs: Vec<Pair>,
    /// Each part with each object of a pair that it is or belongs to, in order.
    parts: Vec<(ObjectId, ObjectId)>,
}

reusing_clone!(Ignored { pairs, parts });

impl Ignored {
    #[inline]
    pub fn contains(&self, a: ObjectId, b: ObjectId) -> bool {
        !self.pairs.is_empty() && self.search(a, b)
    }

    fn search(&self, a: ObjectId, b: ObjectId) -> bool {
        self.wholes(a).any(|a| self.wholes(b).any(|b| self.pairs.binary_search(&pair(a, b)).is_ok()))
    }

    fn wholes(&self, part: ObjectId) -> impl Iterator<Item = ObjectId> {
        let from = &self.parts[self.parts.partition_point(|it| it.0 < part)..];
        from.iter().take_while(move |it| it.0 == part).map(|it| it.1)
    }
}

pub(crate) fn register(rules: &mut Rules) {
    let entry = rules.built_in_resource::<IgnoredPairs>("tickwork_ignored", |it, _| it.check());
    entry.patched(patched).blank_by_default::<IgnoredPairs>();
    rules.hooks.spawned.push(make_authored);
}

/// Forgets the pairs of what is gone, and indexes the rest. Nothing may be attached between this and the tick's motion.
pub(crate) fn step(world: &mut World) {
    let mut pairs = std::mem::take(&mut world.resources.get_mut::<IgnoredPairs>().pairs);
    pairs.retain(|&(a, b)| world.exists(a) && world.exists(b));
    world.resources.get_mut::<IgnoredPairs>().pairs = pairs;
    index(world);
}

/// Brings [`Ignored`] up to date.
pub(crate) fn index(world: &mut World) {
    let Ignored { mut pairs, mut parts } = std::mem::take(&mut world.broad.ignored);
    pairs.clone_from(&world.resources.get::<IgnoredPairs>().pairs);
    parts.clear();
    if !pairs.is_empty() {
        parts.extend(pairs.iter().flat_map(|&(a, b)| [(a, a), (b, b)]));
        parts.sort_unstable();
        parts.dedup();
        add_parts(world, &mut parts);
        parts.sort_unstable();
    }
    world.broad.ignored = Ignored { pairs, parts };
}

/// To a sorted list of objects, each with itself, adds their limbs and all that is attached to either.
fn add_parts(world: &World, parts: &mut Vec<(ObjectId, ObjectId)>) {
    let wholes = parts.len();
    for (&id, &LimbOf { owner, .. }) in &mut world.ecs.query::<(&ObjectId, &LimbOf)>() {
        if parts[..wholes].binary_search(&(owner, owner)).is_ok() {
            parts.push((id, owner));
        }
    }
    let mut next = 0;
    while let Some(&(part, whole)) = parts.get(next) {
        // An object has one parent, so even in a forged state only where a walk began can come round again.
        let is_start = |id| id == whole || world.peek(id, |limb: &LimbOf| limb.owner) == Some(whole);
        parts.extend(world.children(part).filter(|&child| !is_start(child)).map(|child| (child, whole)));
        next += 1;
    }
}

fn make_authored(world: &mut World, made: &[(Origin, ObjectId)]) -> Result {
    let mut pairs = Vec::new();
    for &(origin, object) in made {
        let others = world.content.ignores.get(&origin).into_iter().flatten();
        pairs.extend(others.filter_map(|&other| Some(pair(object, world.content.made_from(other, made)?))));
    }
    pairs.sort_unstable();
    pairs.into_iter().try_for_each(|pair| world.resources.get_mut::<IgnoredPairs>().set(pair, true).map(drop))
}

fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let [saved, before, after, started] = patch
        .versions::<IgnoredPairs>()?
        .map(|it| it.pairs.into_iter().map(|(a, b)| pair(a, b)).collect::<std::collections::BTreeSet<_>>());
    let kept = saved.iter().filter(|it| after.contains(it) || !before.contains(it));
    let is_new = |it: &&Pair| patch.is_new(it.0) || patch.is_new(it.1);
    let added = after.difference(&before).filter(|it| !is_new(it)).chain(started.iter().filter(is_new));
    let pairs = &mut world.resources.get_mut::<IgnoredPairs>().pairs;
    pairs.extend(kept.chain(added));
    pairs.sort_unstable();
    pairs.dedup();
    Ok(())
}

impl World {
    /// Has two objects pass through each other, with no event between them, or with `false` meet again. It holds for
    /// all that is attached to either, and for the limbs of their ragdolls, until either is despawned. Casts and other
    /// queries still find both.
    ///
    /// ```
    /// use tickwork_sim::{ObjectId, Result, World};
    ///
    /// fn let_in(world: &mut World, thief: ObjectId, has_pass: bool) -> Result {
    ///     world.set_ignoring(thief, world.find("force field")?, has_pass)
    /// }
    /// ```
    pub fn set_ignoring(&mut self, a: ObjectId, b: ObjectId, ignoring: bool) -> Result {
        self.settle_write();
        self.require(a).and(self.require(b))?;
        if a == b {
            return Err(Error::refused(format!("{} cannot ignore itself", self.label(a))));
        }
        if self.resources.get_mut::<IgnoredPairs>().set(pair(a, b), ignoring)? {
            let mut parts = vec![(a.min(b), a.min(b)), (a.max(b), a.max(b))];
            add_parts(self, &mut parts);
            parts.sort_unstable();
            parts.into_iter().for_each(|(part, _)| self.disturb(part));
        }
        Ok(())
    }

    /// Whether two objects pass through each other, because they or what they are parts of were told to.
    pub fn is_ignoring(&self, a: ObjectId, b: ObjectId) -> bool {
        let pairs = &self.resources.get::<IgnoredPairs>().pairs;
        let is_listed = |a, b| pairs.binary_search(&pair(a, b)).is_ok() && self.exists(a) && self.exists(b);
        !pairs.is_empty() && wholes(self, a).any(|a| wholes(self, b).any(|b| is_listed(a, b)))
    }

    /// The objects that this very one was told to pass through.
    pub(crate) fn ignored_by(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        let pairs = self.resources.get::<IgnoredPairs>().pairs.iter();
        pairs.filter_map(move |&(a, b)| (a == id).then_some(b).or((b == id).then_some(a)))
    }
}
