//! Who is in the match, what they have scored, and which phase it is in.

use tickwork::prelude::*;

use crate::Tuning;
use crate::cores::Taken;

/// How many kills a core in the socket is worth.
const DELIVERY: i32 = 3;

/// The state of the match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Match {
    /// What is going on.
    pub phase: Phase,
    /// Until the next phase.
    pub ticks_left: u64,
    /// How many matches have begun.
    pub round: u32,
    /// The bots, and then the players in the order in which they joined.
    pub seats: Vec<Seat>,
}

/// A part of a round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Fighting that does not count.
    #[default]
    WarmUp,
    /// Fighting that does.
    Playing,
    /// Everyone stands still and reads the scores.
    Scoreboard,
}

/// Who sits in a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Contestant {
    /// The bot of this number.
    Bot(u8),
    /// A player.
    Player(PlayerId),
}

/// A bot or a player, alive or waiting to be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    /// Whose it is.
    pub who: Contestant,
    /// Their fighter, while they live.
    pub fighter: Option<ObjectId>,
    /// Ticks until they get a new one.
    pub respawn: u64,
    /// Less one for each death by their own hand.
    pub kills: i32,
    /// In this match.
    pub deaths: u32,
    /// Cores that they brought to the socket.
    pub deliveries: i32,
}

/// Sent when a phase begins.
#[derive(Clone, Serialize, Deserialize)]
struct PhaseBegan(Phase);

/// Where a loose thing belongs.
#[derive(Clone, Serialize, Deserialize)]
struct Home(Transform);

impl Seat {
    fn new(who: Contestant) -> Self {
        Self { who, fighter: None, respawn: 0, kills: 0, deaths: 0, deliveries: 0 }
    }

    /// What they are ranked by.
    pub fn score(&self) -> i32 {
        self.kills + DELIVERY * self.deliveries
    }
}

impl Match {
    pub(crate) fn seat_mut(&mut self, who: Contestant) -> Option<&mut Seat> {
        self.seats.iter_mut().find(|seat| seat.who == who)
    }
}

impl std::fmt::Display for Contestant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Bot(number) => write!(f, "Bot {}", u16::from(number) + 1),
            Self::Player(PlayerId(number)) => write!(f, "Player {}", number + 1),
        }
    }
}

pub(crate) fn register(rules: &mut Rules) {
    rules.resource::<Match>("match");
    rules.component::<Home>("home");
    rules.event::<PhaseBegan>("phase");
    rules.on_start(start);
    rules.before_physics(seat_players);
    rules.before_physics(run_clock);
}

fn start(world: &mut World) -> Result {
    let tuning = world.tuning::<Tuning>()?;
    let seats = (0..tuning.bots)
        .map(Contestant::Bot)
        .chain(world.players().map(Contestant::Player))
        .map(Seat::new)
        .collect();
    *world.resource_mut()? =
        Match { ticks_left: world.ticks(tuning.warm_up_seconds), seats, ..Match::default() };
    world.objects_with::<Body>().try_for_each(|id| world.insert(id, Home(world.transform(id)?)))
}

fn seat_players(world: &mut World) -> Result {
    world.each_event(|world, event| {
        let Some(who) = event.player().map(Contestant::Player) else { return Ok(()) };
        let seats = &mut world.resource_mut::<Match>()?.seats;
        let old = seats.iter().position(|seat| seat.who == who).map(|at| seats.remove(at));
        if event.kind == EventKind::Joined {
            seats.push(Seat::new(who));
        }
        old.and_then(|seat| seat.fighter).map_or(Ok(()), |fighter| world.despawn(fighter))
    })
}

fn run_clock(world: &mut World) -> Result {
    let tuning = world.tuning::<Tuning>()?;
    let game = world.resource_mut::<Match>()?;
    game.ticks_left = game.ticks_left.saturating_sub(1);
    let won =
        game.phase == Phase::Playing && game.seats.iter().any(|seat| seat.score() >= tuning.kills_to_win);
    if game.ticks_left > 0 && !won {
        return Ok(());
    }
    let (phase, seconds) = match game.phase {
        Phase::WarmUp => (Phase::Playing, tuning.match_seconds),
        Phase::Playing => (Phase::Scoreboard, tuning.scoreboard_seconds),
        Phase::Scoreboard => (Phase::WarmUp, tuning.warm_up_seconds),
    };
    let ticks = world.ticks(seconds);
    let game = world.resource_mut::<Match>()?;
    (game.phase, game.ticks_left) = (phase, ticks);
    if phase == Phase::Playing {
        clear_the_field(world)?;
    }
    world.emit(None, None, PhaseBegan(phase))
}

/// Everyone starts a match alike: with no score, a new fighter, and everything in its place.
fn clear_the_field(world: &mut World) -> Result {
    let game = world.resource_mut::<Match>()?;
    game.round += 1;
    game.seats.iter_mut().for_each(|seat| *seat = Seat::new(seat.who));
    world
        .objects_of_kind("fighter")
        .chain(world.objects_of_kind("wreck"))
        .chain(world.objects_of_kind("grenade"))
        .try_for_each(|id| world.despawn(id))?;
    world.each::<&mut Spawner>(|_, spawner| spawner.restock())?;
    world.objects_with::<Home>().try_for_each(|id| put_back(world, id))
}

/// Takes a loose thing from whoever has it, and sets it down at its home.
pub(crate) fn put_back(world: &mut World, id: ObjectId) -> Result {
    if let Some(holder) = world.holder(id) {
        world.put_down(holder)?;
    }
    world.remove::<Taken>(id)?;
    let Home(home) = world.get(id)?;
    world.teleport(id, home.position)?;
    world.insert(id, home)?;
    world.insert(id, Velocity::default())
}
