//! The `Agent` component, and the orders that a game gives it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Navigation;
use super::links::Crossing;
use crate::kernels::navigation::{Barrier, Corridor, NavMesh};
use crate::math::Vec3;
use crate::scene::check::{self, Checked, Invalid};
use crate::{Character, Content, Error, ErrorKind, EventKind, ObjectId, Profile, Result, World, limits};

/// How often an agent finds its way blocked, and tries another, before it gives up.
pub(super) const MOST_BARRIERS: usize = 6;
/// A new goal within this many metres of the last is that one, moved.
const NUDGE: f32 = 1.0;

/// Where to go.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Goal {
    /// A point in the world.
    Point(Vec3),
    /// An object, wherever it goes meanwhile.
    Object(ObjectId),
}

impl From<Vec3> for Goal {
    fn from(point: Vec3) -> Self {
        Self::Point(point)
    }
}

impl From<ObjectId> for Goal {
    fn from(object: ObjectId) -> Self {
        Self::Object(object)
    }
}

impl Goal {
    pub(super) fn object(self) -> Option<ObjectId> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    fn check(self) -> Checked {
        if let Self::Point(point) = self { check::position("goal", point) } else { Ok(()) }
    }
}

/// What an agent is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AgentStatus {
    /// It has no orders.
    Idle,
    /// It waits for its turn to search, or to land.
    Planning,
    /// It is on its way.
    Walking,
    /// It is jumping, dropping or taking a lift.
    Crossing,
    /// It reached its goal.
    Arrived,
    /// It found no way to its goal, and has stopped looking.
    NoPath,
}

/// What finds a character's way. It gets one from its scene's `go_to` or `patrol`, or with its first order.
///
/// ```
/// use tickwork_sim::{Agent, Result, World};
///
/// fn raise_alarm(world: &mut World) -> Result {
///     let (guard, thief) = (world.find("guard")?, world.find("thief")?);
///     world.go_to(guard, thief)?;
///     world.get_mut::<Agent>(guard)?.run = true;
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// Whether it runs. Default false.
    pub run: bool,
    /// Whether it steers round characters and bodies. Default true.
    pub avoid: bool,
    /// It has arrived when the rest of its way is this short, in metres. Default 0.
    pub stop_within: f32,
    /// The direction in which it faces and looks, whether it walks or stands. Default: it faces the way that it goes.
    #[serde(default)]
    pub look: Option<Vec3>,
    /// The place of its mesh among the scene's.
    pub(super) size: u8,
    /// The hash of the mesh that its corridor is on. A state may be loaded into a scene that has since been edited.
    stamp: u32,
    pub(super) status: AgentStatus,
    pub(super) goal: Option<Goal>,
    pub(super) patrol: Option<Patrol>,
    /// Where the goal was when the corridor was last led to it.
    pub(super) target: Vec3,
    pub(super) corridor: Option<Corridor>,
    pub(super) crossing: Option<Crossing>,
    /// For how many ticks it has wanted a search; 0 if it wants none.
    pub(super) waiting: u32,
    pub(super) progress: Progress,
    /// Where it was stuck on the way to this goal.
    pub(super) barriers: SmallVec<[Barrier; 1]>,
    /// Whether its character holds an intent of its making.
    pub(super) is_driving: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Patrol {
    stops: Arc<Vec<Goal>>,
    next: u32,
    /// How many stops in a row have ended without a step being taken.
    pub in_place: u32,
}

/// How an agent is getting on. It is reviewed a few times a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    /// Ticks until the next review.
    pub due: u16,
    /// Metres that were left at the last review, and the fewest yet.
    pub left: f32,
    pub best: f32,
    /// Reviews since it last bettered that, and reviews in a row at which it was slow.
    pub stalled: u16,
    pub slow: u8,
    /// For how many more reviews it settles by rank who gives way.
    pub pressing: u8,
    /// The side on which it is passing something: 0 for the right, 1 for the left.
    pub side: Option<u8>,
}

impl Agent {
    pub(super) fn new() -> Self {
        Self {
            run: false,
            avoid: true,
            stop_within: 0.0,
            look: None,
            size: 0,
            stamp: 0,
            status: AgentStatus::Idle,
            goal: None,
            patrol: None,
            target: Vec3::ZERO,
            corridor: None,
            crossing: None,
            waiting: 0,
            progress: Progress::default(),
            barriers: SmallVec::new(),
            is_driving: false,
        }
    }

    /// What it is doing.
    pub fn status(&self) -> AgentStatus {
        if self.crossing.is_some() { AgentStatus::Crossing } else { self.status }
    }

    /// Where it is going, or last went.
    pub fn goal(&self) -> Option<Goal> {
        self.goal
    }

    /// On a patrol: the place in the round of the stop that it is making for.
    pub fn next_stop(&self) -> Option<usize> {
        self.patrol.as_ref().map(|patrol| patrol.next as usize)
    }

    /// Metres that it has left to walk, as of the last quarter second; `None` unless it is on its way.
    pub fn distance_left(&self) -> Option<f32> {
        self.corridor.as_ref().map(|_| self.progress.left)
    }

    pub(super) fn has_errand(&self) -> bool {
        matches!(self.status, AgentStatus::Planning | AgentStatus::Walking)
    }

    /// Whether it has a say in what its character does.
    pub(super) fn is_in_charge(&self) -> bool {
        self.has_errand() || self.look.is_some()
    }

    /// One who is on a link finishes that first.
    pub(super) fn order(&mut self, goal: Goal, round: Option<Arc<Vec<Goal>>>, size: usize) {
        // A point that is given again and again, a little farther on, is followed as an object is.
        let is_same = match (self.goal, goal) {
            (Some(Goal::Point(old)), Goal::Point(new)) => old.distance(new) <= NUDGE,
            (old, new) => old == Some(new),
        };
        let is_resized = std::mem::replace(&mut self.size, size as u8) != size as u8;
        self.patrol = round.map(|stops| Patrol { stops, next: 0, in_place: 0 });
        self.crossing = self.crossing.filter(|_| !is_resized);
        if is_resized || !is_same || !self.has_errand() {
            self.set_out(goal);
        }
        self.goal = Some(goal);
    }

    fn set_out(&mut self, goal: Goal) {
        (self.goal, self.status, self.corridor) = (Some(goal), AgentStatus::Planning, None);
        self.progress = Progress::default();
        self.barriers.clear();
        self.want_search();
    }

    pub(super) fn want_search(&mut self) {
        self.waiting = self.waiting.max(1);
    }

    /// Stands still until it has a new corridor.
    pub(super) fn lose_way(&mut self) {
        (self.corridor, self.crossing) = (None, None);
        if self.has_errand() {
            self.status = AgentStatus::Planning;
            self.want_search();
        }
    }

    /// Ends the way to its goal as `Arrived` or `NoPath`, and returns the event of that. A patrol goes on to its
    /// next stop, and falls silent once it has been all round without a step.
    pub(super) fn finish(&mut self, status: AgentStatus) -> Option<(EventKind, Option<ObjectId>)> {
        let kind = if status == AgentStatus::Arrived { EventKind::Arrive } else { EventKind::NoPath };
        let event = Some((kind, self.goal.and_then(Goal::object))).filter(|_| !self.is_resting());
        (self.status, self.corridor, self.waiting) = (status, None, 0);
        if let Some(patrol) = &mut self.patrol {
            patrol.next = (patrol.next + 1) % patrol.stops.len() as u32;
            patrol.in_place = patrol.in_place.saturating_add(1);
            let goal = patrol.stops[patrol.next as usize];
            self.set_out(goal);
        }
        event
    }

    /// Whether it is a patrol with nowhere to go.
    pub(super) fn is_resting(&self) -> bool {
        self.patrol.as_ref().is_some_and(|patrol| patrol.in_place as usize >= patrol.stops.len())
    }

    /// The mesh that its corridor is on, if the scene has it.
    pub(super) fn mesh<'a>(&self, navigation: &'a Navigation) -> Option<&'a NavMesh> {
        navigation
            .sizes
            .get(usize::from(self.size))
            .filter(|size| size.stamp == self.stamp)
            .map(|size| &size.mesh)
    }

    /// Puts it on one of the scene's meshes, if it is on none.
    pub(super) fn settle_in(&mut self, navigation: &Navigation, profile: &Profile) {
        if self.mesh(navigation).is_none() {
            let size = navigation.size_for(profile).unwrap_or(0);
            (self.size, self.stamp) = (size as u8, navigation.sizes[size].stamp);
            self.lose_way();
        }
    }

    pub(super) fn check(&self, content: &Content) -> Checked {
        check::within("stop_within", self.stop_within, 0.0..=limits::COORDINATE)?;
        let stops = self.patrol.iter().flat_map(|patrol| patrol.stops.iter());
        self.goal.iter().chain(stops).try_for_each(|goal| goal.check())?;
        check::within("progress.left", self.progress.left, 0.0..=1e15)?;
        check::within("progress.best", self.progress.best, 0.0..=1e15)?;
        let is_on = |mesh: &NavMesh| {
            self.corridor.as_ref().is_none_or(|corridor| corridor.is_sound(mesh))
                && self.crossing.is_none_or(|crossing| mesh.link(crossing.step).is_some())
        };
        let is_sound = Navigation::of(content).and_then(|it| self.mesh(it)).is_none_or(is_on)
            && self.patrol.as_ref().is_none_or(|patrol| (patrol.next as usize) < patrol.stops.len())
            && self.progress.side.is_none_or(|side| side < 2)
            && self.barriers.len() <= MOST_BARRIERS;
        if is_sound { Ok(()) } else { Err(Invalid::new("", "has an index that is out of range")) }
    }
}

impl World {
    /// Sends a character to a point or an object. It ends with one `arrive` or one `no_path` event, unless another
    /// order comes first. Giving the order again while it is on its way costs nothing.
    ///
    /// While it is on its way, this overrules the character's player or bot. [`Character::drive`] overrules this.
    ///
    /// # Errors
    /// If the scene has no navigation mesh that the character fits, or the goal does not exist.
    pub fn go_to(&mut self, id: ObjectId, goal: impl Into<Goal>) -> Result {
        let goal = goal.into();
        self.give_order(id, &[goal], |agent, size| agent.order(goal, None, size))
    }

    /// Sends a character round some stops for ever, with an `arrive` event at each, or a `no_path` for each that it
    /// passes over. Giving the same round again changes nothing.
    ///
    /// # Errors
    /// As for [`go_to`](Self::go_to), and if there is no stop.
    pub fn patrol(&mut self, id: ObjectId, stops: impl IntoIterator<Item = impl Into<Goal>>) -> Result {
        let stops = Arc::new(stops.into_iter().map(Into::into).collect::<Vec<_>>());
        let first = *stops.first().ok_or_else(|| Error::refused("a patrol needs at least one stop"))?;
        self.give_order(id, &stops, |agent, size| {
            if agent.patrol.as_ref().is_none_or(|patrol| patrol.stops != stops)
                || usize::from(agent.size) != size
            {
                agent.order(first, Some(Arc::clone(&stops)), size);
            }
        })
    }

    /// Takes back a character's `go_to` or `patrol`, if it has one, with no event.
    ///
    /// # Errors
    /// If the object does not exist.
    pub fn stop_walking(&mut self, id: ObjectId) -> Result {
        self.require(id)?;
        if let Ok(agent) = self.get_mut::<Agent>(id) {
            (agent.status, agent.goal, agent.patrol, agent.waiting) = (AgentStatus::Idle, None, None, 0);
            agent.lose_way();
        }
        Ok(())
    }

    fn give_order(&mut self, id: ObjectId, goals: &[Goal], give: impl FnOnce(&mut Agent, usize)) -> Result {
        let size = self.size_of(id)?;
        for goal in goals {
            goal.check().map_err(|invalid| invalid.into_error(Some(self.label(id)), "go_to"))?;
            if let Some(gone) = goal.object().filter(|&object| !self.exists(object)) {
                return Err(ErrorKind::NoSuchObject(gone).into());
            }
        }
        if !self.has::<Agent>(id) {
            let entity = self.entity_mut(id)?;
            self.ecs.insert_one(entity, Agent::new()).expect("it was just found");
        }
        give(self.get_mut(id)?, size);
        Ok(())
    }

    /// The place of the mesh that a character walks on.
    pub(super) fn size_of(&self, id: ObjectId) -> Result<usize> {
        let (navigation, profile) =
            (Navigation::require(&self.content)?, self.with(id, |it: &Character| it.profile)?);
        navigation.size_for(&profile).ok_or_else(|| {
            Error::refused(format!(
                "{} fits no navigation mesh: add to [navigation.sizes] one with radius = {}, height = {}, step_height = {} and max_slope = {}",
                self.label(id),
                profile.radius,
                profile.height,
                profile.step_height,
                profile.max_slope.to_degrees(),
            ))
        })
    }
}
