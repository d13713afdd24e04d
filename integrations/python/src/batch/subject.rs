//! The objects that a task speaks of, and finding them in a world.

use pyo3::prelude::*;
use tickwork::{Character, Content, Kind, Object, ObjectId, PlayerId, Spawner, Transform, World};

use crate::errors::{bad_input, unknown};
use crate::input::player_id;
use crate::objects::{controlled, id_of, kind_of};
use crate::poses::Poses;

pub enum Subject {
    Own,
    /// By name, since a later level gives it another id.
    Named(String),
    Player(PlayerId),
    /// Of this kind, and this many places after the nearest.
    Nearest(Kind, usize),
}

/// What each player controls, by number.
#[derive(Default)]
pub struct Controlled(Vec<Option<ObjectId>>);

/// A world as one agent sees it.
pub struct View<'a> {
    pub world: &'a World,
    pub poses: &'a Poses<'a>,
    pub controlled: &'a Controlled,
    pub player: PlayerId,
    pub own: Option<ObjectId>,
    pub pose: Option<Transform>,
}

impl Controlled {
    pub fn refresh(&mut self, world: &World) {
        let holds = |(player, id): (u8, &Option<ObjectId>)| {
            id.and_then(|id| world.with(id, Character::player).ok()?) == Some(PlayerId(player))
        };
        // The usual case, in which everyone still has their character, needs no search.
        let everyone = world.players().last().is_some_and(|last| usize::from(last.0) + 1 == self.0.len());
        if everyone && (0..).zip(&self.0).all(holds) {
            return;
        }
        self.0.clear();
        for (player, id) in controlled(world) {
            let at = usize::from(player.0);
            self.0.resize(self.0.len().max(at + 1), None);
            self.0[at].get_or_insert(id);
        }
    }

    pub fn get(&self, player: PlayerId) -> Option<ObjectId> {
        *self.0.get(usize::from(player.0))?
    }
}

impl Subject {
    pub fn parse(text: &str, content: &Content) -> PyResult<Self> {
        let Some(special) = text.strip_prefix('@').filter(|_| content.id(text).is_none()) else {
            let named = content.name(id_of(content, text)?).map(|name| Self::Named(name.to_owned()));
            return named.ok_or_else(|| {
                bad_input(format_args!("{text} has no name: give it one, or use \"@nearest:KIND\""))
            });
        };
        let number = |word: &str| {
            word.parse::<u32>().map_err(|_| bad_input(format_args!("{text:?} must end in a whole number")))
        };
        match special.split(':').collect::<Vec<_>>()[..] {
            ["self"] => Ok(Self::Own),
            ["player", player] => player_id(number(player)?.into()).map(Self::Player),
            ["nearest", kind] => Ok(Self::Nearest(kind_of(content, kind)?, 0)),
            ["nearest", kind, rank] => match number(rank)? {
                0 => Err(bad_input(format_args!("in {text:?}, the nearest is number 1"))),
                rank => Ok(Self::Nearest(kind_of(content, kind)?, rank as usize - 1)),
            },
            _ => Err(unknown("object", text, ["@self", "@player:N", "@nearest:KIND", "@world"])),
        }
    }

    pub fn needs_own(&self) -> bool {
        matches!(self, Self::Own | Self::Nearest(..))
    }

    /// The object may be gone.
    #[inline]
    pub fn find(&self, view: &View<'_>) -> Option<ObjectId> {
        match self {
            Self::Own => view.own,
            Self::Named(name) => view.world.content().id(name),
            Self::Player(player) => view.controlled.get(*player),
            Self::Nearest(kind, rank) => nearest(view, *kind, *rank),
        }
    }
}

/// A spawner counts only while its item shows, and then also as its item's kind.
fn nearest(view: &View<'_>, kind: Kind, rank: usize) -> Option<ObjectId> {
    let (world, from) = (view.world, view.pose?.position);
    let offers = |&id: &ObjectId| {
        world.with(id, |it: &Spawner| it.item() == kind).unwrap_or(false) && world.kind(id).ok() != Some(kind)
    };
    let candidates = world.objects_of_kind(kind).chain(world.objects_with::<Spawner>().filter(offers));
    let measured = candidates.filter(|&id| Some(id) != view.own).filter_map(|id| {
        let is_taken = world.has::<Spawner>(id) && !world.with(id, Spawner::is_showing).ok()?;
        let distance = world.transform(id).ok()?.position.distance_squared(from);
        // The bits of numbers that are not negative are in the order of the numbers.
        (world.with(id, Object::is_active).ok()? && !is_taken).then_some((distance.to_bits(), id))
    });
    if rank == 0 {
        return measured.min().map(|it| it.1);
    }
    let mut all: Vec<_> = measured.collect();
    (rank < all.len()).then(|| all.select_nth_unstable(rank).1.1)
}
