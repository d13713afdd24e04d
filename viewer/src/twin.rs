//! A second run beside the one that is shown: where it differs, it is drawn see-through, and its fields are marked.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tickwork_sim::snapshot::{AppearanceId, DebugKind, Instance, Snapshot};
use tickwork_sim::value::Value;
use tickwork_sim::{Content, ObjectId, Sim, Transform};

use crate::timeline::Course;

/// Linear.
pub(crate) const COLOR: [f32; 3] = [0.05, 0.75, 1.0];
const OPACITY: f32 = 0.45;
/// Set in the ids of what is drawn of the twin. No object's id has it.
const MARK: u64 = 1 << 60;
/// Metres, or radians, within which the twin would only flicker through the other.
const ALIKE: f32 = 0.002;
/// The twin is drawn this much larger, so that faces which lie in one plane do not flicker either.
const SWELL: f32 = 1.004;

pub(crate) struct Twin {
    pub course: Course,
    /// Of the run that is shown, and of the twin.
    pub names: [&'static str; 2],
    pub shown: bool,
}

/// An object, or a resource, that is not the same in both.
pub(crate) struct Differing {
    pub object: Option<ObjectId>,
    /// The names of its components that differ, or its own.
    pub parts: Vec<String>,
    /// Metres between the two.
    pub apart: Option<f32>,
}

/// The id in `to` of an object of `from`: one with a name is found by that, since an edit of a scene shifts ids.
pub(crate) fn counterpart(id: ObjectId, from: &Content, to: &Content) -> Option<ObjectId> {
    match from.name(id) {
        Some(name) => to.id(name),
        None => to.name(id).is_none().then_some(id),
    }
}

impl Twin {
    pub fn new(course: Course, names: [&'static str; 2]) -> Self {
        Self { course, names, shown: true }
    }

    /// Its sim, if that is at the same moment of the same level as `ours`. Two saves are compared whatever their ticks.
    pub fn beside(&self, ours: &Sim) -> Option<&Sim> {
        let (theirs, [first, last]) = (self.course.sim(), self.course.span());
        let same_time = theirs.tick() == ours.tick() || first == last;
        (same_time && theirs.world().level() == ours.world().level()).then_some(theirs)
    }

    /// The object of `ours` that something drawn stands for.
    pub fn ours(&self, drawn: ObjectId, ours: &Sim) -> Option<ObjectId> {
        let id = ObjectId::from_bits(drawn.to_bits() & !MARK).whole();
        let is_twins = drawn.to_bits() & MARK != 0;
        if is_twins { counterpart(id, self.course.sim().content(), ours.content()) } else { Some(id) }
    }

    /// Adds to a snapshot of `ours` whatever the twin has elsewhere, or in another pose or shape.
    pub fn draw(&self, ours: &Sim, selected: Option<ObjectId>, into: &mut Snapshot) {
        let Some(sim) = self.beside(ours).filter(|_| self.shown) else { return };
        let (theirs, mut ghosts) = (sim.snapshot(), Vec::new());
        let outline = DebugKind::Game(COLOR.map(|channel| (channel * 255.0) as u8));
        let statics =
            theirs.scenery.instances.iter().filter(|_| theirs.scenery.revision != into.scenery.revision);
        for it in theirs.instances.iter().chain(statics) {
            let own = counterpart(it.id, sim.content(), ours.content()).and_then(|id| into.instance(id));
            let look = same_look(it.appearance, own, sim.content(), ours.content());
            if own
                .is_some_and(|own| look == Some(own.appearance) && posed_alike([(own, into), (it, &theirs)]))
            {
                continue;
            }
            if look.is_none() || selected.is_some() && own.map(|own| own.id) == selected {
                sim.world().outline(it.id, outline, &mut into.debug);
            }
            let Some(look) = look else { continue };
            let swollen = it.transform.scale(it.transform.scale * SWELL);
            let mut ghost = it.clone();
            (ghost.id, ghost.appearance) = (ObjectId::from_bits(it.id.to_bits() | MARK), look);
            (ghost.transform, ghost.tint) = (swollen, [COLOR[0], COLOR[1], COLOR[2], OPACITY]);
            ghost.clips = appended(&mut into.clips, theirs.clips_of(it));
            ghost.morphs = appended(&mut into.morphs, theirs.morphs_of(it));
            ghost.poses = appended(&mut into.poses, theirs.poses_of(it));
            ghosts.push(ghost);
        }
        ghosts.sort_unstable_by_key(|ghost| ghost.id);
        into.instances.append(&mut ghosts);
    }

    /// What a checksum covers and is not the same: objects, the farthest apart first, and then resources.
    pub fn differences(&self, ours: &Sim) -> Vec<Differing> {
        let Some(theirs) = self.beside(ours).filter(|it| it.checksum() != ours.checksum()) else {
            return Vec::new();
        };
        let (Ok(left), Ok(right)) = (ours.dump(), theirs.dump()) else { return Vec::new() };
        let (mut objects, mut resources) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let same = |a: Option<&Value>, b: Option<&Value>| a.zip(b).map_or(a == b, |(a, b)| a.same_bits(b));
        for name in ours.layout().names() {
            if !same(left.resources.get(name), right.resources.get(name)) {
                resources.push(Differing { object: None, parts: vec![name.to_owned()], apart: None });
            }
            let [own, other] = [&left, &right].map(|dump| dump.components.get(name).into_iter().flatten());
            let own: BTreeMap<_, _> = own.map(|(id, value)| (*id, value)).collect();
            let paired = |id| counterpart(id, theirs.content(), ours.content());
            let other: BTreeMap<_, _> = other.filter_map(|(id, value)| Some((paired(*id)?, value))).collect();
            for id in own.keys().chain(other.keys()).collect::<BTreeSet<_>>() {
                if !same(own.get(id).copied(), other.get(id).copied()) {
                    objects.entry(*id).or_default().push(name.to_owned());
                }
            }
        }
        let apart = |id| {
            let there = theirs.world().transform(counterpart(id, ours.content(), theirs.content())?).ok()?;
            Some(ours.world().transform(id).ok()?.position.distance(there.position))
        };
        let mut all: Vec<_> = objects
            .into_iter()
            .map(|(id, parts)| Differing { object: Some(id), parts, apart: apart(id) })
            .collect();
        all.sort_by(|a, b| b.apart.unwrap_or(f32::MAX).total_cmp(&a.apart.unwrap_or(f32::MAX)));
        all.append(&mut resources);
        all
    }
}

/// The appearance of `to` that is the same as one of `from`. It is most likely that of `own`.
fn same_look(
    look: AppearanceId,
    own: Option<&Instance>,
    from: &Content,
    to: &Content,
) -> Option<AppearanceId> {
    let wanted = from.appearances().get(look.0 as usize)?;
    let model = |content: &Content| {
        let model = content.scene().models.get(wanted.model?.index())?;
        Some((model.vertices, model.bounds, model.rig.joints.len(), model.rig.clips.len()))
    };
    let mut candidates =
        own.map(|own| own.appearance.0).into_iter().chain([look.0]).chain(0..to.appearances().len() as u32);
    let found = candidates.find(|&at| to.appearances().get(at as usize) == Some(wanted));
    found.filter(|_| model(from) == model(to)).map(AppearanceId)
}

fn posed_alike([(a, left), (b, right)]: [(&Instance, &Snapshot); 2]) -> bool {
    let near = |a: &Transform, b: &Transform| a.world_matrix().abs_diff_eq(b.world_matrix(), ALIKE);
    let (ours, theirs) = (left.poses_of(a), right.poses_of(b));
    near(&a.transform, &b.transform)
        && left.clips_of(a) == right.clips_of(b)
        && ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(a, b)| near(&a.pose, &b.pose))
}

fn appended<T: Clone>(list: &mut Vec<T>, more: &[T]) -> Range<u32> {
    list.extend_from_slice(more);
    (list.len() - more.len()) as u32..list.len() as u32
}
