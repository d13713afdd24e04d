//! The objects of a state, under the ids that they have in an edit of its scene.

use std::collections::{BTreeMap, BTreeSet};

use super::Migration;
use super::edit::{self, Components, Edit};
use super::matching::{self, Matches};
use crate::scene::components::Origin;
use crate::value::Value;
use crate::world::hierarchy;
use crate::world::state::ids::Ids;
use crate::{Collider, ErrorKind, ObjectId, Result, World};

/// Whose ids a value holds.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// The state that is being moved, or its scene.
    Saved,
    /// Today's scene, once it has started.
    Today,
}

/// Today's ids. They start as the new scene's own, and the others are handed out after those.
pub(super) struct Renumbering {
    pub ids: Ids,
    /// By source.
    known: [BTreeMap<ObjectId, ObjectId>; 2],
    limit: u32,
}

impl Renumbering {
    fn allocate(&mut self) -> Result<ObjectId> {
        self.ids.allocate().ok_or_else(|| ErrorKind::ObjectLimit(self.limit).into())
    }

    fn remove(&mut self, id: ObjectId) {
        if id.is_scenery() { self.ids.mark_changed(id) } else { self.ids.release(id) }
    }

    /// An object that is not carried over gets an id that names nothing, and never will.
    pub fn rename(&mut self, source: Source, value: &mut Value) {
        value.rename_ids(|id| {
            Value::Id(*self.known[source as usize].entry(id).or_insert_with(|| {
                let gone = self.ids.allocate().inspect(|&it| self.ids.release(it));
                gone.unwrap_or(ObjectId::from_bits(u64::MAX))
            }))
        });
    }
}

/// The worlds that a migration reads.
pub(super) struct Worlds {
    pub saved: World,
    /// As the old scene and today's begin, before the game has touched them.
    pub before: World,
    pub after: World,
    /// Today's, after the game's `on_start`.
    pub started: World,
}

/// Today's objects, as far as they are in the state.
pub(super) struct Objects {
    pub all: BTreeMap<ObjectId, Components>,
    pub new: BTreeSet<ObjectId>,
    pub numbers: Renumbering,
}

/// An object that is in the state.
pub(super) fn components(world: &World, id: ObjectId) -> Option<Components> {
    Some(world.components_of(world.ecs.entity(world.directory.entity(id)?).ok()?).into_iter().collect())
}

impl Objects {
    pub fn of(worlds: &mut Worlds, matches: &Matches, report: &mut Migration) -> Result<Self> {
        let limit = worlds.after.content.settings().max_objects;
        let numbers = Renumbering { ids: Ids::default(), known: Default::default(), limit };
        let mut objects = Self { all: BTreeMap::new(), new: BTreeSet::new(), numbers };
        let (carried, fresh) = objects.number(worlds, matches, report)?;
        for (from, id) in fresh {
            let Some(mut object) = components(&worlds.started, from) else { continue };
            object.values_mut().for_each(|value| objects.numbers.rename(Source::Today, value));
            objects.all.insert(id, object);
        }
        for (from, id) in carried {
            objects.carry(worlds, matches, (from, id), report)?;
        }
        objects.all.keys().filter(|id| id.is_scenery()).for_each(|&id| objects.numbers.ids.mark_changed(id));
        Ok(objects)
    }

    /// Gives every object its id. Returns those that come from the save and those that start fresh, each with the id
    /// that it has there.
    #[allow(clippy::type_complexity, reason = "two lists of pairs")]
    fn number(
        &mut self,
        Worlds { saved, started, .. }: &Worlds,
        matches: &Matches,
        report: &mut Migration,
    ) -> Result<(Vec<(ObjectId, ObjectId)>, Vec<(ObjectId, ObjectId)>)> {
        let (then, now, numbers) = (&saved.content, &started.content, &mut self.numbers);
        now.starters.iter().try_for_each(|_| numbers.allocate().map(drop))?;
        let earlier: BTreeMap<_, _> = matches.iter().map(|(&old, &new)| (new, old)).collect();
        let (mut carried, mut fresh, mut gone) = (Vec::new(), Vec::new(), Vec::new());
        for (origin, id) in now.origins().filter_map(|it| Some((it, now.blueprint(it).id?))) {
            numbers.known[Source::Today as usize].insert(id, id);
            let old = earlier.get(&origin).and_then(|&old| then.blueprint(old).id);
            numbers.known[Source::Saved as usize].extend(old.map(|old| (old, id)));
            match old {
                Some(old) if !saved.exists(old) => gone.push(id),
                Some(old) if saved.directory.entity(old).is_some() => carried.push((old, id)),
                Some(_) if id.is_scenery() => {}
                _ if started.exists(id) => fresh.push((id, id)),
                _ => gone.push(id),
            }
            if old.is_none() {
                self.new.insert(id);
                let is_notable =
                    now.name(id).is_some() || !id.is_scenery() && now.blueprint(origin).parent.is_none();
                report.added.extend(is_notable.then(|| matching::describe(now, origin)));
            }
        }
        let is_spawned = |world: &World, id: ObjectId| world.content.authored(id).is_none();
        for id in saved.objects_with::<Origin>().filter(|&id| is_spawned(saved, id)) {
            let origin = saved.get::<Origin>(id)?;
            if matches.contains_key(&origin) {
                carried.push((id, numbers.allocate()?));
                numbers.known[Source::Saved as usize].extend(carried.last().copied());
            } else {
                report.dropped.push(format!("{} (made from {})", saved.label(id), prefab_of(saved, origin)));
            }
        }
        // What `on_start` attaches to a new object is a part of how that starts. The save has all else that it makes.
        let mut parts = Vec::new();
        for id in started.objects_with::<Origin>().filter(|&id| is_spawned(started, id)) {
            if hierarchy::wholes(started, id).any(|it| self.new.contains(&it)) {
                parts.push((id, numbers.allocate()?));
            }
        }
        numbers.known[Source::Today as usize].extend(parts.iter().copied());
        self.new.extend(parts.iter().map(|it| it.1));
        fresh.extend(parts);
        gone.into_iter().for_each(|id| numbers.remove(id));
        Ok((carried, fresh))
    }

    fn carry(
        &mut self,
        worlds: &mut Worlds,
        matches: &Matches,
        (from, id): (ObjectId, ObjectId),
        report: &mut Migration,
    ) -> Result {
        let origin = worlds.saved.get::<Origin>(from)?;
        let origins = [origin, matches[&origin]];
        let mut object = components(&worlds.saved, from).unwrap_or_default();
        let mut before = Components::from_iter(worlds.before.template(origin));
        let after = Components::from_iter(worlds.after.template(origins[1]));
        for value in object.values_mut().chain(before.values_mut()) {
            self.numbers.rename(Source::Saved, value);
        }
        let contents = [&*worlds.saved.content, &*worlds.after.content];
        let had = edit::collider(&mut object).map(|it| it.read_stored::<Collider>()).transpose()?;
        let given =
            had.filter(|it| contents[0].blueprint(origin).collider.is_none_or(|own| own.shape != it.shape));
        let edit = Edit { contents, origins };
        if edit.apply(&worlds.saved.rules, &mut object, &before, &after) {
            report.restarted.push(worlds.saved.label(from));
        }
        if let Some((given, value)) = given.zip(edit::collider(&mut object)).filter(|_| !edit.restarts()) {
            let shape = edit::shape_today(given.shape, contents, matches).ok_or_else(|| {
                let label = worlds.saved.label(from);
                super::refusal(format!("the game has given {label} a shape that today's scene no longer has"))
            })?;
            *value = Value::of(&Collider { shape, ..value.read_stored()? })?;
        }
        object.insert("origin", Value::of(&origins[1])?);
        self.all.insert(id, object);
        Ok(())
    }
}

fn prefab_of(world: &World, origin: Origin) -> String {
    let written = world.content.locate(origin, crate::scene::check::Invalid::new("", ""));
    let crate::scene::Place::Prefab(name) = written.place else { return String::new() };
    if written.key.is_empty() {
        format!("the prefab {name}")
    } else {
        format!("`{}` of the prefab {name}", written.key)
    }
}
