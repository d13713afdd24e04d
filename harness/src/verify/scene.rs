//! What has changed between a recording's scene and today's, by object and key.

use std::collections::{BTreeMap, VecDeque};

use tickwork_sim::scene::{ObjectDef, SceneDef};
use tickwork_sim::value::{self, Value};
use tickwork_sim::{Content, Shape};

use crate::explain::{FieldChange, brief};

/// Changes that are listed. The rest are counted.
const LISTED: usize = 4;
/// The `component` of a change to a scene.
const SCENE: &str = "scene";
/// The keys of a scene or an object that are only seen or heard.
const LOOKS: &[&str] = &[
    "title",
    "look",
    "model",
    "camera",
    "light",
    "visible",
    "sound",
    "sky",
    "models",
    "textures",
    "sounds",
    "music",
    "resources",
];

#[derive(Default)]
pub(super) struct SceneChanges {
    /// Those that can affect play come first.
    pub listed: Vec<FieldChange>,
    pub affects_play: bool,
    /// How many of the listed can affect play, and how many there are in all.
    playing: usize,
    count: usize,
}

impl SceneChanges {
    /// Adds the differences of one level.
    pub fn add(&mut self, then: &Content, now: &Content) {
        if then.look_hash() == now.look_hash() {
            return;
        }
        let (then, now) = (then.scene(), now.scene());
        for [old, new] in pair(then, now).into_iter().filter(|pair| !is_unchanged(then, now, *pair)) {
            let sides = [old.map(|at| &then.objects[at]), new.map(|at| &now.objects[at])];
            let name = sides.into_iter().flatten().find_map(|def| def.name.clone());
            let number = new.or(old).unwrap_or_default() + 1;
            let object = name.unwrap_or_else(|| format!("object number {number}"));
            match sides.map(|def| Value::of(def?).ok()) {
                [Some(old), Some(new)] => self.compare(Some(&object), &old, &new),
                sides => {
                    let [left, right] = sides.map(|side| side.map(|_| Value::Unit));
                    self.note(Some(&object), "", left, right);
                }
            }
        }
        self.compare_meshes(then, now);
        if let [Ok(old), Ok(new)] = [then, now].map(|scene| Value::of(&settings_of(scene))) {
            self.compare(None, &old, &new);
        }
    }

    /// A mesh is blamed on the first object that collides as it.
    fn compare_meshes(&mut self, then: &SceneDef, now: &SceneDef) {
        for (at, _) in then.meshes.iter().zip(&now.meshes).enumerate().filter(|(_, (old, new))| old != new) {
            let uses = |def: &ObjectDef| matches!(def.shape, Some(Shape::Mesh(id) | Shape::Hull(id)) if id.index() == at);
            let user = now.objects.iter().find(|def| uses(def)).and_then(|def| def.name.as_deref());
            let [left, right] = ["one mesh", "another"].map(|text| Some(Value::Text(text.to_owned())));
            self.note(user, &user.map_or(format!("meshes.{at}"), |_| "shape".to_owned()), left, right);
        }
    }

    fn compare(&mut self, object: Option<&str>, then: &Value, now: &Value) {
        let (baked, written): (Vec<_>, Vec<_>) =
            then.differences(now).into_iter().partition(|it| it.path.starts_with("navigation.baked"));
        for difference in written {
            self.note(object, &difference.path, difference.left, difference.right);
        }
        // The navigation mesh follows from the rest, so it is news only when nothing else is.
        if !baked.is_empty() && !self.affects_play {
            let [left, right] = ["one mesh", "another"].map(|text| Some(Value::Text(text.to_owned())));
            self.note(None, "navigation", left, right);
        }
    }

    fn note(&mut self, object: Option<&str>, path: &str, left: Option<Value>, right: Option<Value>) {
        // The names in a game's own tables are the game's.
        let mut steps = path.split('.').take_while(|step| !matches!(*step, "components" | "tuning"));
        let plays = !steps.any(|step| LOOKS.contains(&step));
        let (component, object) = (SCENE.to_owned(), object.map(str::to_owned));
        let change = FieldChange { component, object, field: as_written(path), left, right };
        self.listed.insert(if plays { self.playing } else { self.listed.len() }, change);
        self.listed.truncate(LISTED);
        self.playing = (self.playing + usize::from(plays)).min(LISTED);
        (self.affects_play, self.count) = (self.affects_play || plays, self.count + 1);
    }

    /// A sentence for each listed change.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let sentences = self.listed.iter().map(|change| {
            let [then, now] = [&change.left, &change.right].map(|side| brief(side.as_ref()));
            let what = match (&change.object, &*change.field) {
                (Some(object), "") if change.left.is_some() => format!("{object} is gone"),
                (Some(object), "") => format!("{object} is new"),
                (Some(object), key) => format!("`{key}` of {object} was {then}, and is {now}"),
                (None, key) => format!("`{key}` was {then}, and is {now}"),
            };
            format!("in the scene, {what}")
        });
        let more = self.count - self.listed.len();
        sentences.chain((more > 0).then(|| format!("the scene has {more} more changes")))
    }
}

/// Whether today's scene can be taken for an edit of the recorded one, when no file's name says so: one has all the
/// names of the other, and at least half of the objects are as they were.
pub(super) fn is_an_edit(then: &SceneDef, now: &SceneDef) -> bool {
    let pairs = pair(then, now);
    let has_own_name = |scene: &SceneDef, side: usize| {
        let mut alone = pairs.iter().filter(|pair| pair[1 - side].is_none()).filter_map(|pair| pair[side]);
        alone.any(|at| scene.objects[at].name.is_some())
    };
    let unchanged = pairs.iter().filter(|pair| is_unchanged(then, now, **pair)).count();
    !(has_own_name(then, 0) && has_own_name(now, 1)) && 2 * unchanged >= pairs.len()
}

fn is_unchanged(then: &SceneDef, now: &SceneDef, [old, new]: [Option<usize>; 2]) -> bool {
    old.zip(new).is_some_and(|(old, new)| then.objects[old] == now.objects[new])
}

/// The places of each object in both scenes. An unnamed one is paired with its twin, or else in order.
fn pair(then: &SceneDef, now: &SceneDef) -> Vec<[Option<usize>; 2]> {
    let key = |def: &ObjectDef| {
        let bytes = def.name.as_ref().map_or_else(|| value::to_bytes(def), value::to_bytes);
        xxhash_rust::xxh3::xxh3_64(&bytes.unwrap_or_default())
    };
    let mut free = BTreeMap::<_, VecDeque<_>>::new();
    now.objects.iter().enumerate().for_each(|(at, def)| free.entry(key(def)).or_default().push_back(at));
    let twin = |(at, def)| [Some(at), free.get_mut(&key(def)).and_then(VecDeque::pop_front)];
    let mut pairs: Vec<_> = then.objects.iter().enumerate().map(twin).collect();
    let mut rest: Vec<_> = free.into_values().flatten().collect();
    rest.sort_unstable();
    let (mut unnamed, named): (VecDeque<_>, VecDeque<_>) =
        rest.into_iter().partition(|&at| now.objects[at].name.is_none());
    for (pair, _) in pairs.iter_mut().zip(&then.objects).filter(|(_, def)| def.name.is_none()) {
        pair[1] = pair[1].or_else(|| unnamed.pop_front());
    }
    pairs.extend(named.into_iter().chain(unnamed).map(|at| [None, Some(at)]));
    pairs
}

/// A scene without what is compared by itself.
fn settings_of(scene: &SceneDef) -> SceneDef {
    let mut rest = scene.clone();
    (rest.objects, rest.meshes) = (Vec::new(), Vec::new());
    rest
}

/// The path of a definition's field as the key of a scene file.
fn as_written(path: &str) -> String {
    let (mut steps, mut before) = (Vec::new(), "");
    for step in path.split('.') {
        match (std::mem::replace(&mut before, step), step) {
            (_, "transform" | "motion" | "look") if !steps.contains(&"components".to_owned()) => {}
            ("", "settings") => steps.push("world".to_owned()),
            ("", "prefabs") => steps.push("prefab".to_owned()),
            ("motion" | "shape", variant) => steps.push(variant.to_lowercase()),
            _ => steps.push(step.to_owned()),
        }
    }
    if steps.is_empty() { path.to_owned() } else { steps.join(".") }
}
