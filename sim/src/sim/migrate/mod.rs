//! Moving a state into an edit of its scene: a save that outlives a patch.
//!
//! An id is a place in a scene, so an edit gives them all another meaning. Blueprints are [`matching`] first. The
//! [`objects`] then get today's ids, in every value that holds one, and take on the [`edit`] by a three-way merge: what
//! play has changed stays, and the rest follows the scene. All that is done on named values, and so needs no code of a
//! game's. The result is loaded as any stored state is, and so passes the same checks.

mod edit;
mod matching;
mod objects;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use self::edit::Edit;
use self::matching::Matches;
use self::objects::{Objects, Source, Worlds};
use super::{empty_world, start};
use crate::scene::components::Origin;
use crate::systems::{body, camera, sound};
use crate::value::Value;
use crate::world::hierarchy;
use crate::world::patch::Patch;
use crate::{
    Content, Error, ErrorKind, ObjectId, Parent, RagdollMode, RagdollState, Result, Sim, StateDump, World,
    limits,
};

/// How many of each list a [`Migration`] shows as text.
const SHOWN: usize = 20;

/// What [`Sim::migrate`] could not keep as it was. Each is an object's name, or else says which object it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Migration {
    /// The objects that today's scene has no place for, but for unnamed scenery that play never touched.
    pub dropped: Vec<String>,
    /// The objects that are new in the scene, but for unnamed scenery.
    pub added: Vec<String>,
    /// Those whose motion, animation, route, wheels or ragdoll the edit has begun again.
    pub restarted: Vec<String>,
}

/// A line for each list that is not empty.
impl fmt::Display for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = [("dropped", &self.dropped), ("added", &self.added), ("restarted", &self.restarted)];
        let lines = lists.into_iter().filter(|it| !it.1.is_empty()).map(|(what, list)| {
            let shown: Vec<_> =
                list.iter().take(SHOWN).map(|it| it.replace(char::is_control, "\u{fffd}")).collect();
            let more =
                if list.len() > SHOWN { format!(", and {} more", list.len() - SHOWN) } else { String::new() };
            format!("{what} {}{more}", shown.join(", "))
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

fn refusal(cause: String) -> Error {
    ErrorKind::BadState(cause).into()
}

impl Sim {
    /// Goes on in `content`, which is an edit of this level's scene.
    ///
    /// Objects are matched by name. Each keeps what play has changed, and takes today's value for all the rest. New
    /// ones start as today's scene and the game's `on_start` make them. Every [`ObjectId`] in the state is renumbered, so
    /// find again those that the host holds. If only looks were edited, the state stays the same to the bit.
    ///
    /// ```
    /// use tickwork_sim::math::Vec3;
    /// use tickwork_sim::scene::{MoverDef, ObjectDef, SceneDef};
    /// use tickwork_sim::{Content, InputFrame, Plain, Sim};
    ///
    /// let mut scene = SceneDef::default();
    /// scene.add(ObjectDef::named("flag")).add(ObjectDef::named("puck").motion(MoverDef::default().velocity(Vec3::X)));
    /// let mut sim = Sim::new(Content::bake(scene.clone())?, &Plain)?;
    /// sim.step(&InputFrame::default())?;
    ///
    /// scene.objects[0] = ObjectDef::named("goal");
    /// let migration = sim.migrate(Content::bake(scene)?)?;
    /// assert_eq!((migration.dropped, migration.added), (vec!["flag".to_owned()], vec!["goal".to_owned()]));
    /// assert!(sim.world().transform(sim.world().find("puck")?)?.position.x > 0.0);
    /// # Ok::<(), tickwork_sim::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it is in doubt which of today's objects an unnamed one has become, if the tick rate differs, or if `content` is
    /// plainly another scene. Nothing is then changed.
    pub fn migrate(&mut self, content: Arc<Content>) -> Result<Migration> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let mut report = Migration::default();
        let (then, now) = (self.content().settings().tick_rate, content.settings().tick_rate);
        let state = if content.hash() == self.content().hash() {
            self.dump()?
        } else if then != now {
            return Err(refusal(format!(
                "its timers count {then} ticks a second, and today's scene has {now}"
            )));
        } else {
            migrate(self.worlds(&content)?, &mut report)?
        };
        self.load_with(content, &state).map(|()| report)
    }

    fn worlds(&self, content: &Arc<Content>) -> Result<Worlds> {
        let saved = self.fork().world;
        let today = || {
            let mut world =
                empty_world(Arc::clone(content), Arc::clone(&saved.rules), saved.threads.clone())?;
            super::carry_resources(&saved, &mut world);
            body::number_joints_after(&saved, &mut world);
            world.tick = saved.tick;
            Ok::<_, Error>(world)
        };
        let (mut before, mut after, mut started) = (self.sibling(), today()?, today()?);
        for world in [&mut before, &mut after] {
            world.populate();
            camera::start(world);
            sound::step(world);
        }
        *started.resources.get_mut::<crate::world::level::Level>() = Clone::clone(saved.resources.get());
        start(&mut started)?;
        Ok(Worlds { saved, before, after, started })
    }
}

fn migrate(mut worlds: Worlds, report: &mut Migration) -> Result<StateDump> {
    let (then, now) = (Arc::clone(&worlds.saved.content), Arc::clone(&worlds.after.content));
    let mentioned = mentioned(&worlds.saved)?;
    let mut has_history = |origin| has_history(&mut worlds, &mentioned, origin);
    let matches = matching::matches(&then, &now, &mut has_history).map_err(refusal)?;
    for origin in matching::objects(&then).filter(|it| !matches.contains_key(it)) {
        let blueprint = then.blueprint(origin);
        let is_notable = blueprint.name.is_some() || blueprint.id.is_some_and(|id| !id.is_scenery());
        report.dropped.extend((is_notable || has_history(origin)).then(|| matching::describe(&then, origin)));
    }
    let mut fallen = leave_old_rigs(&mut worlds.saved, &now, &matches, report)?;
    let mut objects = Objects::of(&mut worlds, &matches, report)?;
    objects.numbers.rename(Source::Saved, &mut fallen);
    let mut world = assemble(&worlds, &matches, objects)?;
    for id in fallen.read_stored::<Vec<ObjectId>>()? {
        if world.ragdoll_state(id).is_ok() {
            world.start_ragdoll(id, RagdollMode::LIMP)?;
        }
    }
    report.restarted.sort_unstable();
    report.restarted.dedup();
    world.dump()
}

/// The objects that the game's own components and resources refer to.
fn mentioned(world: &World) -> Result<BTreeSet<ObjectId>> {
    let (mut dump, mut ids) = (world.dump()?, BTreeSet::new());
    let is_own = |name: &str| world.rules.components.iter().any(|it| it.name == name && !it.fixed);
    let components =
        dump.components.iter_mut().filter(|it| is_own(it.0)).flat_map(|it| it.1).map(|row| &mut row.1);
    let is_plain =
        |name: &str| world.rules.resources.iter().any(|it| it.name == name && it.patched.is_none());
    let resources = dump.resources.iter_mut().filter(|it| is_plain(it.0)).map(|it| it.1);
    for value in components.chain(resources) {
        value.for_each_leaf(&mut |leaf| ids.extend(if let Value::Id(id) = *leaf { Some(id) } else { None }));
    }
    Ok(ids)
}

/// Whether one of the scene's objects is any different for having been played with.
fn has_history(worlds: &mut Worlds, mentioned: &BTreeSet<ObjectId>, origin: Origin) -> bool {
    let Some(id) = worlds.saved.content.blueprint(origin).id else { return false };
    if mentioned.contains(&id) || !worlds.saved.exists(id) {
        return true;
    }
    let Some(now) = objects::components(&worlds.saved, id) else { return false };
    let then = edit::Components::from_iter(worlds.before.template(origin));
    // Being carried about by a parent is no history of its own.
    let is_borne = worlds.saved.parent(id) == worlds.before.parent(id) && then.contains_key("parent");
    let is_own = |name: &str| !(is_borne && matches!(name, "transform" | "parent"));
    now.len() != then.len() || now.iter().any(|(name, value)| is_own(name) && then.get(name) != Some(value))
}

/// Stops the ragdolls that today's scene fits otherwise, and finds by name the bones that things are attached to.
/// Returns a list of those that lay limp.
fn leave_old_rigs(
    world: &mut World,
    now: &Content,
    matches: &Matches,
    report: &mut Migration,
) -> Result<Value> {
    let (then, mut fallen) = (Arc::clone(&world.content), Vec::new());
    let origins = |world: &World, id| {
        let origin = world.peek(id, Origin::clone)?;
        Some([origin, *matches.get(&origin)?])
    };
    for id in world.objects_with::<Origin>() {
        let Some(origins) = origins(world, id).filter(|it| then.def(it[0]).ragdoll.is_some()) else {
            continue;
        };
        let state = world.ragdoll_state(id)?;
        if state != RagdollState::Inactive && (Edit { contents: [&then, now], origins }).refits_ragdoll() {
            world.stop_ragdoll(id, 0.0)?;
            report.restarted.push(world.label(id));
            fallen.extend(
                matches!(state, RagdollState::Active | RagdollState::Asleep).then_some(Value::Id(id)),
            );
        }
    }
    for id in world.objects_with::<Parent>() {
        let (parent, authored) = (world.get::<Parent>(id)?, then.blueprint(world.get(id)?).joint);
        let (Some(joint), Some([old, new])) = (parent.joint, origins(world, parent.id)) else { continue };
        let name = then.model(old).and_then(|model| model.rig.joints.get(joint as usize)).map(|it| &it.name);
        let today = name.zip(now.model(new)).and_then(|(name, model)| model.rig.bone(name).ok());
        // The scene's own choice is left for the merge to bring up to date.
        let joint = today.or(authored.filter(|&it| it == joint));
        world.raw::<&mut Parent>(id).into_iter().for_each(|it| it.joint = joint);
    }
    Ok(Value::List(fallen))
}

/// Today's world, with its resources.
fn assemble(worlds: &Worlds, matches: &Matches, Objects { all, new, mut numbers }: Objects) -> Result<World> {
    let Worlds { saved, before, after, started } = worlds;
    let sources =
        [(saved, Source::Saved), (before, Source::Saved), (after, Source::Today), (started, Source::Today)];
    let mut resources: [BTreeMap<String, Value>; 4] = Default::default();
    for (values, (world, source)) in resources.iter_mut().zip(sources) {
        for (entry, resource) in world.rules.resources.iter().zip(&world.resources.0) {
            let mut value = entry.ops.value(resource)?;
            numbers.rename(source, &mut value);
            values.insert(entry.name.to_owned(), value);
        }
    }
    let mut dump = StateDump { tick: saved.tick, ..StateDump::default() };
    for (id, (name, value)) in
        all.into_iter().flat_map(|(id, object)| object.into_iter().map(move |it| (id, it)))
    {
        dump.components.entry(name.to_owned()).or_default().push((id, value));
    }
    let plain = saved.rules.resources.iter().filter(|it| it.patched.is_none());
    dump.resources.extend(plain.map(|it| (it.name.to_owned(), resources[0][it.name].clone())));
    dump.resources.insert("ids".to_owned(), Value::of(&numbers.ids)?);

    let mut world = empty_world(Arc::clone(&after.content), Arc::clone(&saved.rules), saved.threads.clone())?;
    world.load(&dump, None)?;
    world.validate_proxies();
    mend_hierarchy(&mut world, &new)?;
    let patch = Patch { rules: &saved.rules, then: &saved.content, origins: matches, resources, new: &new };
    saved
        .rules
        .resources
        .iter()
        .filter_map(|it| it.patched)
        .try_for_each(|patched| patched(&mut world, &patch))?;
    let limit = world.content.settings().max_objects;
    if world.object_count() > limit as usize {
        return Err(refusal(format!(
            "it would have {} objects, and the limit is {limit}",
            world.object_count()
        )));
    }
    Ok(world)
}

/// What has lost its parent is let go, unless it is new. Static objects follow a parent that is in the state.
fn mend_hierarchy(world: &mut World, new: &BTreeSet<ObjectId>) -> Result {
    for id in world.objects() {
        let Some(parent) = world.parent(id) else { continue };
        if hierarchy::lineage(world, id).count() > limits::DEPTH {
            let (child, parent) = (world.label(id), world.label(parent));
            return Err(refusal(format!(
                "with what the game has attached, {child} and {parent} hang from each other"
            )));
        } else if !world.exists(parent) && new.contains(&id) {
            world.despawn(id)?;
        } else if !world.exists(parent) {
            world.detach(id)?;
        } else if world.directory.entity(parent).is_some() {
            world.entity_mut(id)?;
        }
    }
    world.settle_write();
    hierarchy::settle(world);
    Ok(())
}
