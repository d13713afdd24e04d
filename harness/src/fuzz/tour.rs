//! Walks players to far places of a level that has a navigation mesh, where random input would never take them.
//!
//! The walk is rehearsed on a copy of the sim, and kept as ordinary held inputs, so that it is played, shrunk and
//! written down as any run is.

use tickwork_sim::math::{Vec3, min, yaw_of};
use tickwork_sim::{Buttons, Character, InputFrame, ObjectId, PlayerId, PlayerInput, Rng, Sim, World};

use super::hands::Gesture;
use crate::jobs;

/// Of this many random places, the farthest to walk to is chosen. More: every tour ends in the same corner.
const CANDIDATES: u32 = 6;
/// The most seconds that one input is held before the way is looked at again.
const LONGEST_LEG: f32 = 2.0;
/// How many legs in a row may get nowhere before a player gives up.
const PATIENCE: u32 = 3;

struct Tourist {
    id: ObjectId,
    player: PlayerId,
    /// `None` once its tour is over.
    goal: Option<Vec3>,
    /// Where its last leg began, and how many before that went nowhere.
    last: (Vec3, u32),
    /// Ticks of the last leg that are still to play.
    held: u64,
}

/// By player: the gestures that take it somewhere far, in at most `ticks`. They are empty without a mesh.
pub(super) fn tours(start: &Sim, players: usize, ticks: u64, rng: &mut Rng) -> Vec<Vec<Gesture>> {
    let (world, mut tracks) = (start.world(), vec![Vec::new(); players]);
    let tourist = |id| {
        let player = world.with(id, Character::player).ok()?.filter(|it| usize::from(it.0) < players)?;
        Some(Tourist { id, player, goal: Some(far_place(world, id, rng)?), last: (Vec3::MAX, 0), held: 0 })
    };
    let mut tourists: Vec<_> = world.objects_with::<Character>().filter_map(tourist).collect();
    tourists.sort_by_key(|it| it.player);
    tourists.dedup_by_key(|it| it.player);
    // A step that fails or panics ends the rehearsal, and does the same when the run is played.
    _ = jobs::catch(|| {
        let (mut sim, mut frame) = (start.fork(), InputFrame::default());
        frame.players.resize(players, PlayerInput::idle());
        for _ in 0..ticks {
            for tourist in tourists.iter_mut().filter(|it| it.held == 0) {
                let leg = tourist.next_leg(sim.world());
                (tourist.goal, tourist.held) =
                    (tourist.goal.filter(|_| leg.is_some()), leg.map_or(0, |it| it.ticks));
                frame.set(tourist.player, leg.map_or(PlayerInput::idle(), |it| it.input));
                tracks[usize::from(tourist.player.0)].extend(leg);
            }
            if tourists.iter().all(|it| it.held == 0) || sim.step(&frame).is_err() {
                break;
            }
            tourists.iter_mut().for_each(|it| it.held = it.held.saturating_sub(1));
        }
    });
    tracks
}

fn far_place(world: &World, id: ObjectId, rng: &mut Rng) -> Option<Vec3> {
    let navigator = world.navigator_for(id).or_else(|_| world.navigator()).ok()?.without_links();
    let feet = world.transform(id).ok()?.position;
    // A player may start in the air.
    let from = navigator.nearest(feet, 10.0)?;
    let count = 1 + rng.below(CANDIDATES);
    let paths = (0..count)
        .filter_map(|_| navigator.path(from, navigator.random_point(from, f32::INFINITY, rng.bits())?));
    paths.max_by(|a, b| a.length.total_cmp(&b.length))?.points.pop()
}

impl Tourist {
    /// The input that runs straight to the next corner of the way.
    fn next_leg(&mut self, world: &World) -> Option<Gesture> {
        let (goal, feet) = (self.goal?, world.transform(self.id).ok()?.position);
        let profile = world.with(self.id, |it: &Character| it.profile).ok()?;
        let navigator = world.navigator_for(self.id).or_else(|_| world.navigator()).ok()?.without_links();
        self.last =
            (feet, if feet.distance(self.last.0) < profile.radius * 0.05 { self.last.1 + 1 } else { 0 });
        let path = navigator.path(navigator.nearest(feet, 10.0)?, goal).filter(|_| self.last.1 < PATIENCE)?;
        let mut ways = path.points[1..].iter().map(|&corner| (corner - feet).with_y(0.0));
        let way = ways.find(|way| way.length() > profile.radius * 0.2)?;
        let needed = way.length() / (profile.run_speed * world.dt());
        let ticks = min(needed, LONGEST_LEG / world.dt()).ceil();
        let input = PlayerInput::idle().moving(0.0, min(needed / ticks, 1.0)).with_yaw(yaw_of(way));
        Some(Gesture { input: input.holding(Buttons::RUN), ticks: (ticks as u64).max(1) })
    }
}
