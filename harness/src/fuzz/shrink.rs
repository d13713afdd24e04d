//! Cuts a failing run down to the few inputs that matter.
//!
//! Deleting inputs is not enough in a world with positions: leave out one early stroll, and all that follows
//! happens somewhere else. So besides deleting, the shrinker takes short cuts: it replaces a stretch of
//! gestures with one straight run to where they led. Every candidate is played, and is kept only if it breaks
//! the same invariant and is smaller.

use std::ops::Range;

use tickwork_sim::math::{Vec3, yaw_of};
use tickwork_sim::{Buttons, Channel, Character, InputFrame, ObjectId, PlayerId, PlayerInput, Sim};

use super::hands::Gesture;
use super::plan::Plan;
use super::{Broken, play};

/// Steps that shrinking may simulate, as a multiple of the failing run's. Fewer: longer results.
const EFFORT: u64 = 1000;
/// Pitch, yaw, two axes, the buttons and the channels.
const CONTROLS: usize = 4 + 32 + Channel::COUNT;

pub(super) fn shrink(start: &Sim, mut plan: Plan, broken: Broken) -> (Plan, Broken) {
    plan.trim(broken.steps);
    let mut shrinker = Shrinker { start, fuel: EFFORT.saturating_mul(broken.steps.max(100)), plan, broken };
    // Each round but the last makes the plan smaller, and all stop when the fuel is spent.
    loop {
        let (before, players) = (shrinker.size(), 0..shrinker.plan.tracks.len());
        shrinker.drop_commands();
        players.clone().for_each(|player| shrinker.replace_stretches(player));
        // Polish only what will stay.
        if shrinker.size().0 == before.0 {
            players.clone().for_each(|player| shrinker.simplify(player));
            players.for_each(|player| shrinker.shorten(player));
        }
        if shrinker.size() == before {
            return (shrinker.plan, shrinker.broken);
        }
    }
}

struct Shrinker<'s> {
    start: &'s Sim,
    plan: Plan,
    broken: Broken,
    fuel: u64,
}

/// Stretches of `0..count`, from the whole down to single items.
fn stretches(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = std::iter::successors(Some(count), |&length| (length > 1).then(|| length * 2 / 3));
    lengths.filter(|&length| length > 0).flat_map(move |length| {
        (1..=count - length).rev().step_by(length.div_ceil(3)).chain([0]).map(move |from| from..from + length)
    })
}

impl Shrinker<'_> {
    fn size(&self) -> (usize, usize, u64) {
        (self.plan.entries(), self.plan.controls(), self.broken.steps)
    }

    /// Keeps the edited plan if it still fails and is smaller.
    fn attempt(&mut self, edit: impl FnOnce(&mut Plan)) -> bool {
        let mut plan = self.plan.clone();
        edit(&mut plan);
        if self.fuel == 0 || plan == self.plan {
            return false;
        }
        // Fewer entries are worth a somewhat longer run.
        let limit =
            self.broken.steps + self.broken.steps / 2 + u64::from(self.start.content().settings().tick_rate);
        let broken = play(self.start, &plan, limit);
        self.fuel = self.fuel.saturating_sub(broken.as_ref().map_or(limit, |broken| broken.steps).max(1));
        let Some(broken) = broken.filter(|broken| broken.invariant == self.broken.invariant) else {
            return false;
        };
        plan.trim(broken.steps);
        let smaller = (plan.entries(), plan.controls(), broken.steps) < self.size();
        if smaller {
            (self.plan, self.broken) = (plan, broken);
        }
        smaller
    }

    fn drop_commands(&mut self) {
        for stretch in stretches(self.plan.commands.len()) {
            if stretch.end <= self.plan.commands.len() {
                self.attempt(|plan| drop(plan.commands.drain(stretch)));
            }
        }
    }

    /// Replaces runs of gestures by nothing, by a short cut, by their first or last, or by standing still.
    fn replace_stretches(&mut self, player: usize) {
        for stretch in stretches(self.plan.tracks[player].len()) {
            let Some(gestures) = self.plan.tracks[player].get(stretch.clone()) else { continue };
            let ticks: u64 = gestures.iter().map(|gesture| gesture.ticks).sum();
            let held = [gestures[0].input, gestures[gestures.len() - 1].input, PlayerInput::idle()];
            let replace = |shrinker: &mut Self, with: Option<Gesture>| {
                shrinker.attempt(|plan| drop(plan.tracks[player].splice(stretch.clone(), with)))
            };
            let _ = replace(self, None)
                || self.short_cut(player, stretch.clone()).is_some_and(|walk| replace(self, Some(walk)))
                || held.into_iter().any(|input| replace(self, Some(Gesture { input, ticks })));
        }
    }

    /// A straight run from where the stretch begins to where it ends.
    fn short_cut(&mut self, player: usize, stretch: Range<usize>) -> Option<Gesture> {
        let step_of =
            |gesture: usize| self.plan.tracks[player][..gesture].iter().map(|it| it.ticks).sum::<u64>();
        let (from, to) = (step_of(stretch.start), step_of(stretch.end));
        self.fuel = self.fuel.checked_sub(2 * to - from)?;
        let (mut sim, mut frames) = (self.start.fork(), self.plan.frames());
        frames.by_ref().take(from as usize).try_for_each(|frame| sim.step(&frame)).ok()?;
        let (mut walker, player) = (sim.fork(), PlayerId(player as u8));
        let frames: Vec<InputFrame> = frames.take((to - from) as usize).collect();
        frames.iter().try_for_each(|frame| sim.step(frame)).ok()?;
        let goal = whereabouts(&sim, player)?;
        let way = |sim: &Sim| whereabouts(sim, player).map(|here| (goal - here).with_y(0.0));
        let input =
            PlayerInput::idle().moving(0.0, 1.0).with_yaw(yaw_of(way(&walker)?)).holding(Buttons::RUN);
        let (mut nearest, mut ticks) = (way(&walker)?.length(), 0);
        for mut frame in frames {
            walker.step(frame.set(player, input)).ok()?;
            let distance = way(&walker)?.length();
            if distance >= nearest {
                break;
            }
            (nearest, ticks) = (distance, ticks + 1);
        }
        Some(Gesture { input, ticks })
    }

    /// Lets go of one control at a time.
    fn simplify(&mut self, player: usize) {
        for (place, control) in
            (0..self.plan.tracks[player].len()).flat_map(|at| (0..CONTROLS).map(move |it| (at, it)))
        {
            self.attempt(|plan| {
                let Some(Gesture { input, .. }) = plan.tracks[player].get_mut(place) else { return };
                match control {
                    0 => input.pitch = None,
                    1 => input.yaw = None,
                    2 | 3 => input.movement[control - 2] = 0,
                    4..36 => input.buttons.0 &= !(1_u32 << (control - 4)),
                    _ => input.channels[control - 36] = 0,
                }
            });
        }
    }

    /// Takes ever smaller bites out of each gesture's length.
    fn shorten(&mut self, player: usize) {
        for place in 0..self.plan.tracks[player].len() {
            let mut bite = self.plan.tracks[player].get(place).map_or(0, |gesture| gesture.ticks / 2);
            while bite > 0 {
                self.attempt(|plan| {
                    if let Some(gesture) =
                        plan.tracks[player].get_mut(place).filter(|gesture| gesture.ticks > bite)
                    {
                        gesture.ticks -= bite;
                    }
                });
                bite /= 2;
            }
        }
    }
}

/// Where the player's character is.
fn whereabouts(sim: &Sim, player: PlayerId) -> Option<Vec3> {
    let world = sim.world();
    let driven = |id: &ObjectId| world.with(*id, Character::player) == Ok(Some(player));
    let id = world.objects_with::<Character>().as_slice().iter().copied().find(driven)?;
    Some(world.transform(id).ok()?.position)
}
