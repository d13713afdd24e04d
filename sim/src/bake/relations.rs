//! Finds the objects that an object names: the other ends of its joints, and those that it ignores.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::scene::check::{Checked, Invalid, unknown};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::Blueprint;
use crate::scene::{JointDef, Motion, SceneDef, SceneError};
use crate::systems::body;
use crate::{Kind, limits};

/// For each blueprint that has joints, the other end of each; `None` is the world.
pub(super) fn joints(
    scene: &SceneDef,
    blueprints: &[Blueprint],
) -> Result<BTreeMap<Origin, Vec<Option<Origin>>>, SceneError> {
    let all = || (0..).map(Origin).zip(blueprints);
    let jointed: Vec<_> = all().filter(|(_, it)| !it.source.def(scene).joints.is_empty()).collect();
    if jointed.is_empty() {
        return Ok(BTreeMap::new());
    }
    let (finder, mut count) = (Finder::new(scene, blueprints), 0);
    let mut targets = |(origin, blueprint): (Origin, &Blueprint)| {
        let each = |(number, joint): (usize, &JointDef)| {
            count += 1;
            let found = match count > limits::JOINTS {
                true => Err(Invalid::new("", format!("is past the limit of {} joints", limits::JOINTS))),
                false => finder.target(origin, joint),
            };
            found
                .map_err(|invalid| blueprint.source.locate(scene, invalid.under(&format!("joints.{number}"))))
        };
        Ok((
            origin,
            blueprint.source.def(scene).joints.iter().enumerate().map(each).collect::<Result<_, _>>()?,
        ))
    };
    jointed.into_iter().map(&mut targets).collect()
}

/// For each blueprint that ignores others, those.
pub(super) fn ignores(
    scene: &SceneDef,
    blueprints: &[Blueprint],
) -> Result<BTreeMap<Origin, Vec<Origin>>, SceneError> {
    let (finder, mut count) = (LazyCell::new(|| Finder::new(scene, blueprints)), 0);
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (origin, blueprint) in (0..).map(Origin).zip(blueprints) {
        for (number, name) in blueprint.source.def(scene).ignores.iter().enumerate() {
            count += 1;
            let other = finder.find(origin, name).and_then(|other| match count > limits::IGNORED_PAIRS {
                true => Err(format!("is past the limit of {} pairs", limits::IGNORED_PAIRS)),
                false if other == origin => Err("is the object itself".to_owned()),
                false => Ok(other),
            });
            let located =
                |why| blueprint.source.locate(scene, Invalid::new(format!("ignores.{number}"), why));
            found.entry(origin).or_default().push(other.map_err(located)?);
        }
    }
    Ok(found)
}

struct Finder<'a> {
    scene: &'a SceneDef,
    blueprints: &'a [Blueprint],
    named: BTreeMap<&'a str, Origin>,
}

impl<'a> Finder<'a> {
    fn new(scene: &'a SceneDef, blueprints: &'a [Blueprint]) -> Self {
        let named = (0..).zip(blueprints).filter_map(|(at, it)| Some((it.name.as_deref()?, Origin(at))));
        Self { scene, blueprints, named: named.collect() }
    }

    fn of(&self, origin: Origin) -> &Blueprint {
        &self.blueprints[origin.0 as usize]
    }

    fn lineage(&self, origin: Origin) -> impl Iterator<Item = Origin> {
        std::iter::successors(Some(origin), |&origin| self.of(origin).parent)
    }

    fn target(&self, origin: Origin, joint: &JointDef) -> Checked<Option<Origin>> {
        body::check_joint(joint)?;
        let other = joint.to.as_deref().map(|name| self.find(origin, name)).transpose();
        let other = other.map_err(|why| Invalid::new("to", why))?;
        if other == Some(origin) {
            return Err(Invalid::new(
                "to",
                "is the object itself; name another, or leave `to` out for the world",
            ));
        }
        // What is attached to a body moves with it.
        let body = |end: Origin| {
            let root = self.lineage(end).find(|&it| self.of(it).free || self.of(it).parent.is_none())?;
            matches!(self.of(root).source.def(self.scene).motion, Motion::Body(_)).then_some(root)
        };
        match (body(origin), other.and_then(body)) {
            (None, None) => {
                Err(Invalid::new("", "neither end is a body, so it would hold nothing; give one a `body`"))
            }
            (ours, theirs) if ours == theirs => {
                Err(Invalid::new("to", "is a part of the same body; give the child a `body` of its own"))
            }
            _ => Ok(other),
        }
    }

    /// The nearest of that name in the object's own family, or else the scene's.
    fn find(&self, origin: Origin, name: &str) -> Result<Origin, String> {
        let own_name = |it: Origin| self.of(it).source.def(self.scene).name.as_deref();
        let is_called = |it: &Origin| own_name(*it) == Some(name);
        let family = || self.lineage(origin).flat_map(|it| self.of(it).children.iter().copied().chain([it]));
        let found =
            family().filter(|&it| it != origin).find(is_called).or_else(|| self.named.get(name).copied());
        // A prefab goes by its own name, which is its kind.
        let of_prefab =
            || self.lineage(origin).skip(1).find(|&it| self.of(it).object.kind == Kind::new(name));
        let parent = || self.of(origin).parent.filter(|_| name == "parent");
        found.or_else(of_prefab).or_else(parent).or(Some(origin).filter(is_called)).ok_or_else(|| {
            unknown("object", name, family().filter_map(own_name).chain(self.named.keys().copied()))
        })
    }
}
