//! Which blueprint of an edited scene each one of the old scene has become.
//!
//! Objects and prefabs go by their names. One that has none is looked for among the children of its parent's match, by
//! ever weaker likenesses. Where those leave a doubt that matters, there is no answer but an error.

use std::collections::{BTreeMap, BTreeSet};

use crate::scene::check::Invalid;
use crate::scene::components::Origin;
use crate::scene::{Motion, ObjectDef, Place};
use crate::value::hash;
use crate::{Content, Kind};

pub(super) type Matches = BTreeMap<Origin, Origin>;

/// `has_history` says whether anything would be lost with an old blueprint's object.
pub(super) fn matches(
    then: &Content,
    now: &Content,
    has_history: &mut dyn FnMut(Origin) -> bool,
) -> Result<Matches, String> {
    let authored = |name| now.authored(now.id(name)?);
    let named = then.names().filter_map(|(name, id)| then.authored(id).zip(authored(name)));
    let prefabs = then.prefabs.iter().filter_map(|(&name, &origin)| Some((origin, now.prefab(name)?)));
    let mut found: Vec<_> = named.collect();
    let shares_no_name = found.is_empty() && then.names().len() > 0 && now.names().len() > 0;
    found.extend(prefabs.chain([(Origin::BLANK, Origin::BLANK)]));
    let mut search =
        Search { sides: [then, now], taken: found.iter().map(|it| it.1).collect(), found, has_history };

    search
        .among([then, now].map(|content| {
            objects(content).filter(|&it| content.blueprint(it).parent.is_none()).collect()
        }))?;
    let mut next = 0;
    while let Some(&(old, new)) = search.found.get(next) {
        search.among([then.blueprint(old).children.clone(), now.blueprint(new).children.clone()])?;
        next += 1;
    }
    let found = Matches::from_iter(search.found);
    if shares_no_name && 2 * objects(then).filter(|it| found.contains_key(it)).count() < objects(then).count()
    {
        return Err("this is another scene: none of the names is in both, and most other objects differ too"
            .to_owned());
    }
    Ok(found)
}

/// The blueprints that are in no prefab.
pub(super) fn objects(content: &Content) -> impl Iterator<Item = Origin> {
    content.origins().filter(|&it| content.blueprint(it).id.is_some())
}

/// Its name, or else where it is written and its kind.
pub(super) fn describe(content: &Content, origin: Origin) -> String {
    let blueprint = content.blueprint(origin);
    blueprint.name.clone().unwrap_or_else(|| {
        let written = content.locate(origin, Invalid::new("", ""));
        let owner = match written.place {
            Place::Object { name: Some(name), .. } | Place::Prefab(name) => name,
            Place::Object { index, .. } => format!("object number {}", index + 1),
            _ => String::new(),
        };
        let key = if written.key.is_empty() { owner } else { format!("`{}` of {owner}", written.key) };
        content.kind_name(blueprint.object.kind).map_or_else(|| key.clone(), |kind| format!("{key} ({kind})"))
    })
}

struct Search<'a> {
    sides: [&'a Content; 2],
    found: Vec<(Origin, Origin)>,
    /// Today's blueprints that have a match.
    taken: BTreeSet<Origin>,
    has_history: &'a mut dyn FnMut(Origin) -> bool,
}

/// Blueprints of the old scene, and of today's.
type Both = [Vec<Origin>; 2];

/// What two objects must share to be taken for one.
type Sort = (Kind, u8, Option<u8>);

fn sort_of(content: &Content, origin: Origin) -> Sort {
    let (way, player) = match &content.def(origin).motion {
        Motion::Static => (0, None),
        Motion::Mover(_) => (1, None),
        Motion::Kinematic(_) => (2, None),
        Motion::Character(it) => {
            (3, if let crate::scene::Control::Player(player) = it.control { Some(player.0) } else { None })
        }
        Motion::Body(_) => (4, None),
        Motion::Projectile(_) => (5, None),
    };
    (content.blueprint(origin).object.kind, way, player)
}

fn twin(content: &Content, origin: Origin) -> Option<u64> {
    Some(hash(0, &ObjectDef { name: None, children: Vec::new(), ..content.def(origin).clone() }).hash)
}

fn place(content: &Content, origin: Origin) -> Option<(Kind, u64)> {
    Some((content.blueprint(origin).object.kind, hash(0, &content.def(origin).transform).hash))
}

impl<'a> Search<'a> {
    /// Matches siblings.
    fn among(&mut self, mut left: Both) -> Result<(), String> {
        let [then, now] = self.sides;
        left[0].retain(|&it| then.blueprint(it).name.is_none());
        if left[0].is_empty() {
            return Ok(());
        }
        left[1].retain(|it| !self.taken.contains(it));
        let unnamed_sort =
            |content: &Content, it| content.blueprint(it).name.is_none().then(|| sort_of(content, it));
        let sorts = self.group(&left, unnamed_sort);
        let is_single = |[old, new]: &Both| old.len() == 1 && new.len() == 1;

        self.pair(&mut left, |content, it| content.def(it).name.as_deref(), |_, alike| is_single(alike));
        // Twins cannot be told apart, so it does not matter which is which.
        self.pair(&mut left, twin, |_, _| true);
        self.pair(&mut left, place, |_, alike| is_single(alike));
        self.pair(&mut left, unnamed_sort, |has_history, alike| {
            is_single(alike) && (is_single(&sorts[&sort_of(then, alike[0][0])]) || !has_history(alike[0][0]))
        });
        for [old, new] in self.group(&left, unnamed_sort).into_values().filter(|it| !it[1].is_empty()) {
            if let Some(&lost) = old.iter().find(|&&it| (self.has_history)(it)) {
                let (lost, first) = (describe(then, lost), describe(now, new[0]));
                let others =
                    if new.len() > 1 { format!(" or {} more", new.len() - 1) } else { String::new() };
                return Err(format!(
                    "{lost} of the old scene has no name, and nothing is where it was; it may be gone, or be today's \
                     {first}{others}. Put it back where it was, or name today's, which then start afresh"
                ));
            }
        }
        Ok(())
    }

    fn group<K: Ord>(&self, all: &Both, key: impl Fn(&'a Content, Origin) -> Option<K>) -> BTreeMap<K, Both> {
        let mut groups = BTreeMap::<K, Both>::new();
        for (side, origins) in all.iter().enumerate() {
            for (key, &origin) in origins.iter().filter_map(|it| Some((key(self.sides[side], *it)?, it))) {
                groups.entry(key).or_default()[side].push(origin);
            }
        }
        groups
    }

    /// Pairs off, in order, those that share a key, if `is_sure` of them.
    fn pair<K: Ord>(
        &mut self,
        left: &mut Both,
        key: impl Fn(&'a Content, Origin) -> Option<K>,
        is_sure: impl Fn(&mut dyn FnMut(Origin) -> bool, &Both) -> bool,
    ) {
        let mut paired = BTreeSet::new();
        for alike in self.group(left, key).into_values() {
            if is_sure(self.has_history, &alike) {
                for (&old, &new) in alike[0].iter().zip(&alike[1]) {
                    self.found.push((old, new));
                    self.taken.insert(new);
                    paired.insert(old);
                }
            }
        }
        left[0].retain(|it| !paired.contains(it));
        left[1].retain(|it| !self.taken.contains(it));
    }
}
