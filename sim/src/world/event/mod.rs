//! What happened during a step, read as an array after it.

mod ledger;
mod payload;

use std::sync::Arc;

pub use self::ledger::{EventLedger, EventStatus};
pub use self::payload::Payload;
use crate::math::Vec3;
use crate::scene::view::SoundCue;
use crate::{Data, Kind, ObjectId, PlayerId};

/// Something that happened on a tick. Its identity is its tick, kind, objects and ordinal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The tick that the step made.
    pub tick: u64,
    /// What happened.
    pub kind: EventKind,
    /// Whom it happened to. The object may be gone by now.
    pub object: Option<ObjectId>,
    /// The other party.
    pub other: Option<ObjectId>,
    /// How many earlier events of this tick have the same kind and objects. Set when the step ends.
    pub ordinal: u32,
    /// What else there is to know.
    pub detail: Detail,
    /// The sound that it starts.
    pub sound: Option<SoundCue>,
}

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// `object` began to touch `other`.
    Contact,
    /// `other` entered the ghost `object`.
    Enter,
    /// `other` left the ghost `object`, or one of them was despawned or disabled.
    Exit,
    /// The character `other` took the item of the spawner `object`.
    Pickup,
    /// The spawner `object` shows its item again.
    Respawn,
    /// A clip of `object` passed a marker.
    Marker,
    /// A clip that `object` played once has ended.
    ClipEnd,
    /// The projectile `object` hit `other`.
    Hit,
    /// The character `object` landed on `other`.
    Land,
    /// `object` is being crushed by `other`.
    Crush,
    /// `object` was spawned.
    Spawn,
    /// `object` was despawned.
    Despawn,
    /// `object` left the world's bounds, and is disabled.
    OutOfBounds,
    /// A player joined.
    Joined,
    /// A player left.
    Left,
    /// A new level began on this tick.
    Level,
    /// The game played a sound.
    Sound,
    /// A joint of `object` to `other`, or to the world, bore too much and is gone.
    Break,
    /// One of the game's own, by its registered name.
    Game(&'static str),
    /// The agent `object` reached its goal, which is `other` if it is an object.
    Arrive,
    /// The agent `object` found no way to its goal, which is `other` if it is an object.
    NoPath,
}

impl EventKind {
    pub(crate) const BUILT_IN: [Self; 20] = [
        Self::Contact,
        Self::Enter,
        Self::Exit,
        Self::Pickup,
        Self::Respawn,
        Self::Marker,
        Self::ClipEnd,
        Self::Hit,
        Self::Land,
        Self::Crush,
        Self::Spawn,
        Self::Despawn,
        Self::OutOfBounds,
        Self::Joined,
        Self::Left,
        Self::Level,
        Self::Sound,
        Self::Break,
        Self::Arrive,
        Self::NoPath,
    ];

    /// How many of those the first release had.
    pub(crate) const FIRST_RELEASE: usize = 17;

    /// The name in traces and reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Contact => "contact",
            Self::Enter => "enter",
            Self::Exit => "exit",
            Self::Pickup => "pickup",
            Self::Respawn => "respawn",
            Self::Marker => "marker",
            Self::ClipEnd => "clip_end",
            Self::Hit => "hit",
            Self::Land => "land",
            Self::Crush => "crush",
            Self::Spawn => "spawn",
            Self::Despawn => "despawn",
            Self::OutOfBounds => "out_of_bounds",
            Self::Joined => "joined",
            Self::Left => "left",
            Self::Level => "level",
            Self::Sound => "sound",
            Self::Break => "break",
            Self::Arrive => "arrive",
            Self::NoPath => "no_path",
            Self::Game(name) => name,
        }
    }
}

/// What an event carries besides its objects.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Detail {
    /// Nothing.
    None,
    /// Of `contact`, `land` and `crush`.
    Contact(Contact),
    /// Of `hit`.
    Hit(Hit),
    /// The spawner's item for `pickup` and `respawn`; the object's kind for `spawn` and `despawn`.
    Kind(Kind),
    /// The marker's name for `marker`; the scene's for `level`.
    Name(Arc<str>),
    /// The clip's index, for `clip_end`.
    Clip(u32),
    /// Of `joined` and `left`.
    Player(PlayerId),
    /// Of `break`.
    Joint(crate::scene::JointId),
    /// Of a game's own event.
    Game(Payload),
}

/// Where and how hard two things met.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// In world space.
    pub point: Vec3,
    /// From the event's `other` toward its `object`.
    pub normal: Vec3,
    /// Newton-seconds along the normal, over the tick.
    pub impulse: f32,
    /// Which of its parts met the other, if the event's `object` is a compound.
    pub part: Option<u32>,
    /// The same of its `other`.
    pub other_part: Option<u32>,
}

impl Contact {
    #[inline]
    pub(crate) fn new(point: Vec3, normal: Vec3, impulse: f32) -> Self {
        Self { point, normal, impulse, part: None, other_part: None }
    }

    #[inline]
    pub(crate) fn of_parts(self, [ours, theirs]: [Option<u16>; 2]) -> Self {
        Self { part: ours.map(u32::from), other_part: theirs.map(u32::from), ..self }
    }
}

/// A projectile's end, with what a game needs to know of it now that it is gone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Where it struck.
    pub contact: Contact,
    /// The projectile's kind.
    pub kind: Kind,
    /// Who shot it.
    pub shooter: Option<ObjectId>,
}

impl Event {
    /// The point, normal and impulse of a `contact`, `hit`, `land` or `crush`.
    pub fn contact(&self) -> Option<Contact> {
        match self.detail {
            Detail::Contact(contact) | Detail::Hit(Hit { contact, .. }) => Some(contact),
            _ => None,
        }
    }

    /// The item of a `pickup` or `respawn`.
    pub fn item(&self) -> Option<Kind> {
        match (self.kind, &self.detail) {
            (EventKind::Pickup | EventKind::Respawn, &Detail::Kind(kind)) => Some(kind),
            _ => None,
        }
    }

    /// The name of a `marker` or a `level`.
    pub fn name(&self) -> Option<&str> {
        if let Detail::Name(name) = &self.detail { Some(name) } else { None }
    }

    /// Who `joined` or `left`.
    pub fn player(&self) -> Option<PlayerId> {
        if let Detail::Player(player) = self.detail { Some(player) } else { None }
    }

    /// What the game emitted, if this is one of its events of type `T`.
    pub fn payload<T: Data>(&self) -> Option<T> {
        if let Detail::Game(payload) = &self.detail { payload.read() } else { None }
    }

    pub(crate) fn with(&mut self, detail: Detail) -> &mut Self {
        self.detail = detail;
        self
    }

    fn identity(&self) -> (EventKind, Option<ObjectId>, Option<ObjectId>) {
        (self.kind, self.object, self.other)
    }
}

/// The events of the step that is running, or of the last one.
#[derive(Debug, Default)]
pub(crate) struct Events {
    tick: u64,
    list: Vec<Event>,
    order: Vec<u32>,
}

impl Events {
    pub fn begin(&mut self, tick: u64) {
        self.tick = tick;
        self.list.clear();
    }

    /// Adds an event. The order of the calls must not depend on storage order or threads.
    pub fn push(
        &mut self,
        kind: EventKind,
        object: impl Into<Option<ObjectId>>,
        other: impl Into<Option<ObjectId>>,
    ) -> &mut Event {
        let (object, other, at) = (object.into(), other.into(), self.list.len());
        self.list.push(Event {
            tick: self.tick,
            kind,
            object,
            other,
            ordinal: 0,
            detail: Detail::None,
            sound: None,
        });
        &mut self.list[at]
    }

    pub fn reserve(&mut self, more: usize) {
        self.list.reserve(more);
    }

    pub fn as_slice(&self) -> &[Event] {
        &self.list
    }

    /// Gives each event its ordinal.
    pub fn number(&mut self) {
        let Self { list, order, .. } = self;
        // An id is spawned once and despawned once, and those two are most of a busy tick.
        let may_repeat =
            |event: &Event| !matches!(event.kind, EventKind::Spawn | EventKind::Despawn | EventKind::Hit);
        order.clear();
        order.extend((0..list.len() as u32).filter(|&at| may_repeat(&list[at as usize])));
        order.sort_unstable_by_key(|&at| (list[at as usize].identity(), at));
        for pair in order.windows(2) {
            let (before, at) = (pair[0] as usize, pair[1] as usize);
            if list[before].identity() == list[at].identity() {
                list[at].ordinal = list[before].ordinal + 1;
            }
        }
    }
}
