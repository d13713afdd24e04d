//! What the edit of one blueprint does to an object that was made from it.

use std::collections::BTreeMap;

use super::matching::Matches;
use crate::scene::components::Origin;
use crate::scene::{Motion, ObjectDef};
use crate::value::Value;
use crate::{Collider, Content, Rules, Shape};

/// An object's components, by their names.
pub(super) type Components = BTreeMap<&'static str, Value>;

/// The components that go by the numbers of a model's clips and joints.
const POSED: [&str; 4] = ["animation", "tickwork_bone_controls", "tickwork_posture", "tickwork_recovery"];
/// Those that a running ragdoll has built on, and that no edit can be merged into.
const RAGDOLL: &str = "tickwork_ragdoll";
const LIMP: &str = "tickwork_limp";

/// One blueprint in the old scene, and its match in today's.
#[derive(Clone, Copy)]
pub(super) struct Edit<'a> {
    pub contents: [&'a Content; 2],
    pub origins: [Origin; 2],
}

impl<'a> Edit<'a> {
    fn differs<T: PartialEq>(&self, part: impl Fn(&'a Content, Origin) -> T) -> bool {
        part(self.contents[0], self.origins[0]) != part(self.contents[1], self.origins[1])
    }

    fn changes<T: PartialEq>(&self, part: impl Fn(&'a ObjectDef) -> T) -> bool {
        self.differs(|content, origin| part(content.def(origin)))
    }

    /// Whether its motion cannot go on: it has another way of moving, or joints that would tear it from where it is.
    pub fn restarts(&self) -> bool {
        let way = |def: &ObjectDef| {
            let has_keys = matches!(&def.motion, Motion::Kinematic(path) if !path.keys.is_empty());
            (std::mem::discriminant(&def.motion), has_keys, def.spawner.is_some())
        };
        let [_, now] = self.contents;
        let is_jointed =
            now.blueprint(self.origins[1]).id.is_some() && now.joints.contains_key(&self.origins[1]);
        self.changes(way)
            || is_jointed
                && (self.differs(|content, origin| content.blueprint(origin).start)
                    || self.changes(|def| {
                        Vec::from_iter(def.joints.iter().map(|it| (it.kind, it.anchor, it.axis)))
                    }))
    }

    fn changes_rig(&self) -> bool {
        self.differs(|content, origin| content.model(origin).map(|model| &model.rig))
    }

    /// Whether the limbs of its ragdoll would be others.
    pub fn refits_ragdoll(&self) -> bool {
        self.restarts()
            || self.changes_rig()
            || self.differs(|content, origin| content.model(origin).map(|model| &model.skin))
            || self.changes(|def| def.ragdoll.as_ref().map(|it| &it.bones))
    }

    /// The built-in components that cannot go on as they are.
    fn stale(&self, rules: &Rules) -> Vec<&'static str> {
        let mut stale = Vec::new();
        if self.restarts() {
            let is_spawned = self.contents[0].blueprint(self.origins[0]).id.is_none();
            let stays = |name| {
                matches!(name, "object" | "look") || is_spawned && matches!(name, "transform" | "parent")
            };
            let built_in = rules.components.iter().filter(|it| it.fixed || it.physical).map(|it| it.name);
            stale.extend(built_in.filter(|&name| !stays(name)));
        }
        let clips =
            |def: &'a ObjectDef| def.animation.as_ref().map(|it| (&it.play, &it.layers, it.morphs.len()));
        if self.changes_rig() || self.changes(clips) {
            // A ragdoll that goes on keeps its posture.
            stale.extend(&POSED[..if self.changes_rig() { POSED.len() } else { 1 }]);
        }
        if self.changes(|def| def.vehicle.as_ref().map(|it| it.wheels.len())) {
            stale.push("tickwork_vehicle");
        }
        if self.changes(|def| if let Motion::Character(it) = &def.motion { it.route.as_ref() } else { None })
        {
            stale.push("tickwork_agent");
        }
        stale
    }

    /// Lays the edit over an object, given what a new one had `before` and has `after`: each value that play has not
    /// changed takes today's. Says whether anything had to start afresh.
    pub fn apply(
        &self,
        rules: &Rules,
        object: &mut Components,
        before: &Components,
        after: &Components,
    ) -> bool {
        let is_spawned = self.contents[0].blueprint(self.origins[0]).id.is_none();
        let is_free = self.contents[0].blueprint(self.origins[0]).free;
        for name in rules.components.iter().map(|entry| entry.name) {
            match (object.get_mut(name), before.get(name), after.get(name)) {
                (Some(_), ..) if name == RAGDOLL => {}
                // The speed that it was thrown at is past.
                (Some(_), ..) if name == "velocity" && is_free => {}
                (Some(value), Some(before), Some(after)) => value.merge(before, after),
                _ if name == "parent" && is_spawned => {}
                (Some(_), Some(_), None) => _ = object.remove(name),
                (None, None, Some(after)) => _ = object.insert(name, after.clone()),
                _ => {}
            }
        }
        if let (Some(held), Some(before), Some(after)) =
            (held_collider(object), before.get("collider"), after.get("collider"))
        {
            held.merge(before, after);
        }
        let (stale, mut restarted) = (self.stale(rules), false);
        for name in stale {
            restarted |= object.remove(name).is_some();
            object.extend(after.get(name).map(|fresh| (name, fresh.clone())));
        }
        restarted
    }
}

/// The collider that an object whose ragdoll is on will have again.
fn held_collider(object: &mut Components) -> Option<&mut Value> {
    let Value::Struct { fields, .. } = object.get_mut(LIMP)? else { return None };
    let Value::Option(held) = &mut fields.iter_mut().find(|it| it.0 == "collider")?.1 else { return None };
    held.as_deref_mut()
}

/// Its collider, in use or not.
pub(super) fn collider(object: &mut Components) -> Option<&mut Value> {
    if object.contains_key("collider") { object.get_mut("collider") } else { held_collider(object) }
}

/// Today's for a shape that a game gave an object. Meshes and compounds go by their places in the scene's tables.
pub(super) fn shape_today(shape: Shape, [then, now]: [&Content; 2], matches: &Matches) -> Option<Shape> {
    let (old, new) = (then.scene(), now.scene());
    let mesh = |id: crate::scene::MeshId| {
        let same = (0..).zip(&new.meshes).filter(move |it| old.meshes.get(id.index()) == Some(it.1));
        same.map(|it| crate::scene::MeshId(it.0))
    };
    let unchanged = match shape {
        Shape::Mesh(id) => mesh(id).map(Shape::Mesh).find(|&it| now.geometry.has(it)),
        Shape::Hull(id) => mesh(id).map(Shape::Hull).find(|&it| now.geometry.has(it)),
        Shape::Compound(_) => None,
        _ => Some(shape),
    };
    let of = |content: &Content, origin| content.blueprint(origin).collider.map(|it: Collider| it.shape);
    unchanged
        .or_else(|| matches.iter().filter(|it| of(then, *it.0) == Some(shape)).find_map(|it| of(now, *it.1)))
}
