//! The names of objects: those of the scene, which are content, and those that a game gives, which are state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::patch::Patch;
use crate::scene::check::{self, Checked, Invalid, unknown};
use crate::scene::components::Origin;
use crate::{Error, ErrorKind, ObjectId, Result, Rules, StateDump, World, limits};

const RESOURCE: &str = "tickwork_names";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct GivenNames {
    /// In id order. That of a despawned object stays until the next step, for the events that tell of it.
    list: Vec<(ObjectId, Arc<str>)>,
}

reusing_clone!(GivenNames { list });

impl GivenNames {
    fn place(&self, id: ObjectId) -> Result<usize, usize> {
        self.list.binary_search_by_key(&id, |it| it.0)
    }

    fn check(&self) -> Checked {
        if !self.list.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Invalid::new("list", "is out of order"));
        }
        self.list.iter().try_for_each(|it| check::name("list", &it.1))
    }
}

pub(crate) fn register(rules: &mut Rules) {
    let entry = rules.built_in_resource::<GivenNames>(RESOURCE, |it, _| it.check());
    entry.patched(patched).blank_by_default::<GivenNames>();
}

/// Forgets the names of what was despawned before this tick.
pub(crate) fn step(world: &mut World) {
    let mut list = std::mem::take(&mut world.resources.get_mut::<GivenNames>().list);
    list.retain(|it| world.exists(it.0));
    world.resources.get_mut::<GivenNames>().list = list;
}

fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let [saved, _, _, started] = patch.versions::<GivenNames>()?;
    let (mut list, mut taken) = (Vec::new(), std::collections::BTreeSet::new());
    let new = started.list.into_iter().filter(|it| patch.is_new(it.0));
    for (id, name) in saved.list.into_iter().chain(new) {
        if !world.exists(id) || world.content.name(id).is_some() {
            continue;
        }
        if world.content.id(&name).is_some_and(|it| world.exists(it)) || !taken.insert(Arc::clone(&name)) {
            let cause =
                format!("the game has called an object {name:?}, and so is a new one of today's scene");
            return Err(ErrorKind::BadState(format!("{cause}: give that another name")).into());
        }
        list.push((id, name));
    }
    list.sort_unstable();
    world.resources.get_mut::<GivenNames>().list = list;
    Ok(())
}

impl StateDump {
    /// The name that the game gave an object.
    #[doc(hidden)]
    pub fn given_name(&self, id: ObjectId) -> Option<&str> {
        use crate::value::Value;
        let Value::List(list) = self.resources.get(RESOURCE)?.get("list")? else { return None };
        let key = |entry: &Value| if let Some(&Value::Id(id)) = entry.get("0") { Some(id) } else { None };
        let entry = &list[list.binary_search_by_key(&Some(id), key).ok()?];
        if let Value::Text(name) = entry.get("1")? { Some(name) } else { None }
    }
}

impl World {
    /// The object of this name. It is an error if there is none, or it was despawned.
    pub fn find(&self, name: &str) -> Result<ObjectId> {
        self.called(name).ok_or_else(|| match self.content.id(name) {
            Some(gone) => ErrorKind::NoSuchObject(gone).into(),
            None => Error::refused(unknown("object", name, self.names().map(|it| it.0))),
        })
    }

    fn called(&self, name: &str) -> Option<ObjectId> {
        let authored = self.content.id(name).filter(|&id| self.exists(id));
        authored.or_else(|| {
            let mut given = self.resources.get::<GivenNames>().list.iter();
            given.find(|it| *it.1 == *name && self.exists(it.0)).map(|it| it.0)
        })
    }

    /// An object's name. The scene's objects keep theirs once they are despawned, and others until the next step.
    pub fn name(&self, id: ObjectId) -> Option<&str> {
        self.content.name(id).or_else(|| {
            let given = self.resources.get::<GivenNames>();
            given.place(id).ok().map(|at| &*given.list[at].1)
        })
    }

    /// An object's [`name`](Self::name), or else `#id`.
    pub fn label(&self, id: ObjectId) -> String {
        self.name(id).map_or_else(|| id.to_string(), str::to_owned)
    }

    /// The objects that have a name: the scene's in the order of their names, and then the others in id order.
    pub fn names(&self) -> impl Iterator<Item = (&str, ObjectId)> {
        let given = self.resources.get::<GivenNames>().list.iter().map(|(id, name)| (&**name, *id));
        self.content.names().chain(given).filter(|it| self.exists(it.1))
    }

    /// Names an object that the scene did not, for [`find`](Self::find), traces, reports and errors. Each attached child
    /// that has a name in its prefab becomes `name/child`.
    ///
    /// ```
    /// use tickwork_sim::math::Vec3;
    /// use tickwork_sim::{PlayerId, Result, World};
    ///
    /// fn seat(world: &mut World, player: PlayerId) -> Result {
    ///     let thief = world.spawn("thief", Vec3::ZERO)?;
    ///     world.set_name(thief, &format!("thief {}", player.0))
    /// }
    /// ```
    ///
    /// # Errors
    /// If another object has the name, or the scene has named this one. Nothing is then changed.
    pub fn set_name(&mut self, id: ObjectId, name: &str) -> Result {
        self.require(id)?;
        let refuse = |why: String| Err(Error::refused(format!("cannot name {}: {why}", self.label(id))));
        if self.content.name(id).is_some() {
            return refuse("it keeps the name that the scene gives it".to_owned());
        } else if let Err(invalid) = check::name("", name) {
            return refuse(invalid.message);
        } else if name.len() > limits::NAME_BYTES {
            return refuse(format!("the limit on a name is {} bytes", limits::NAME_BYTES));
        }
        let family = self.family_names(id, name);
        for (at, (member, name)) in family.iter().enumerate() {
            if self.called(name).is_some_and(|it| it != *member)
                || family[..at].iter().any(|it| it.1 == *name)
            {
                return refuse(format!("another object is already called {name:?}"));
            }
        }
        let given = self.resources.get_mut::<GivenNames>();
        for (member, name) in family {
            match given.place(member) {
                Ok(at) => given.list[at].1 = name,
                Err(at) => given.list.insert(at, (member, name)),
            }
        }
        Ok(())
    }

    /// What an object and the named children that were made with it would be called.
    fn family_names(&self, id: ObjectId, name: &str) -> Vec<(ObjectId, Arc<str>)> {
        let (mut family, mut next) = (vec![(id, Arc::<str>::from(name))], 0);
        while let Some((parent, name)) = family.get(next).cloned() {
            let own = |child| {
                let origin =
                    self.peek(child, Origin::clone).filter(|_| self.content.name(child).is_none())?;
                let was_made_with = self.content.blueprint(origin).parent == self.peek(parent, Origin::clone);
                self.content.def(origin).name.as_deref().filter(|_| was_made_with)
            };
            let children = self.children(parent);
            family
                .extend(children.filter_map(|child| Some((child, format!("{name}/{}", own(child)?).into()))));
            next += 1;
        }
        family
    }
}
