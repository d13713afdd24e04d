//! What a joint asks of each of its impulses: its locks, springs, friction, motor and limits.

use bytemuck::Zeroable;

use super::Step;
use super::direct::Law;
use super::joint_rows::{CONE, Kinds, MAIN, SWING};
use crate::base::lanes::{Lanes, MAX_WIDTH};
use crate::kernels::dynamics::joint::{JointConstraint, UNLIMITED};
use crate::math::min;

/// The fastest that an error is undone, in metres or radians a second. Faster: a joint that starts apart flings its bodies.
const MENDING_SPEED: f32 = 3.0;
/// The share of the way to its target that a motor means to go in a second. Higher: it snaps. Lower: it dawdles.
const EAGERNESS: f32 = 12.0;
/// With no give, the impulse of a motor that is unlimited and stalled would grow without end.
const MOTOR_GIVE: f32 = 0.001;
/// A row that has less than this share of its response left, given the rows before it, repeats them, and is not solved.
pub(super) const REDUNDANT: f32 = 1e-6;
/// The shares of the tolerance by which a joint that is solved directly may be off, and would sag as a spring, for it to
/// go back to being one. Larger: it is strained again at once.
const RELIEVED: (f32, f32) = (0.5, 0.4);

/// The slots of [`JointMemory::impulses`](crate::kernels::dynamics::joint::JointMemory). Those before these are the locks.
pub(super) const SPRING: usize = 6;
pub(super) const FRICTION: usize = 9;
pub(super) const MOTOR: usize = 12;
pub(super) const LIMITS: usize = 13;
pub(super) const SLOTS: usize = 16;
/// The row that each acts on.
pub(super) const ROW_OF: [usize; SLOTS] =
    [0, 1, 2, SWING, SWING + 1, MAIN, SWING, SWING + 1, MAIN, SWING, SWING + 1, MAIN, MAIN, MAIN, MAIN, CONE];

/// The speed at which an error of position is undone.
#[inline(always)]
pub(super) fn mending<L: Lanes>(error: L, step: &Step) -> L {
    within(error * L::splat(step.joint.recovery), L::splat(MENDING_SPEED))
}

#[inline(always)]
fn within<L: Lanes>(value: L, limit: L) -> L {
    value.smaller(limit).larger(-limit)
}

/// What to hold against the tolerance, given how far a row is off now and after the move, and the speed that its own
/// impulse gives it. `direct` masks the lanes that are solved directly.
#[inline(always)]
pub(super) fn strain<L: Lanes>(direct: L, now: L, coming: L, own: L, step: &Step) -> L {
    let sag = own * L::splat(step.joint.give / (step.joint.recovery * RELIEVED.1));
    direct.choose(sag.larger(now * L::splat(1.0 / RELIEVED.0)), coming)
}

/// What acts on the free rows. See [`Freedom`](crate::kernels::dynamics::joint::Freedom).
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Drives<L> {
    /// Low, high, the cone, and friction's largest impulse.
    pub limits: [L; 4],
    /// Speed, target, whether there is one, and force.
    motor: [L; 4],
    /// The speed that it asks for at a unit of position, its give, and where it pulls to; and then whether the joint is supple.
    spring: [L; 4],
}

impl<L: Lanes> Drives<L> {
    #[inline(always)]
    pub fn load(joints: &[&JointConstraint; MAX_WIDTH], step: &Step) -> Self {
        let limits = L::gather(|lane| {
            let it = &joints[lane].freedom;
            [it.limits[0], it.limits[1], it.swing.unwrap_or(UNLIMITED), it.friction * step.substep].into()
        });
        let motor = L::gather(|lane| {
            let it = &joints[lane].freedom;
            [it.motor_speed, it.motor_target.unwrap_or(0.0), it.motor_target.is_some().into(), it.motor_force]
                .into()
        });
        let spring = L::gather(|lane| {
            // Explicit while that is accurate, since it then loses no energy, and implicit once it is stiff.
            let (it, angle) = (&joints[lane].freedom, joints[lane].freedom.frequency * step.substep);
            let damping = 2.0 * it.damping * angle + angle * angle * min(angle, 1.0);
            let give = if damping > 1e-20 { 1.0 / damping } else { 0.0 };
            [it.frequency * angle * give, give, it.rest, it.is_supple.into()].into()
        });
        Self { limits, motor, spring }
    }

    #[inline(always)]
    pub fn is_supple(&self) -> L {
        self.spring[3].above(L::zero())
    }

    /// A mask of the lanes in which more than friction acts on the main row.
    #[inline(always)]
    pub fn has_aim(&self) -> L {
        let ([low, high, ..], far) = (self.limits, L::splat(UNLIMITED));
        (far - high).larger(low + far).larger(self.motor[3]).larger(self.spring[1]).above(L::zero())
    }

    /// For each slot, a mask of the lanes that have a use for it.
    #[inline(always)]
    pub fn present(&self, kinds: &Kinds<L>) -> [L; SLOTS] {
        let ([low, high, cone, grip], zero, far) = (self.limits, L::zero(), L::splat(UNLIMITED));
        let (all, moves) = (far.above(zero), high.above(low));
        let (holds, aligns) = (kinds.spans.choose(zero, all), kinds.swings.choose(zero, all));
        let (turns, springs, rubs) = (holds & kinds.swings, self.spring[1].above(zero), grip.above(zero));
        let mut present = [holds; SLOTS];
        present[SWING..SPRING].copy_from_slice(&[aligns, aligns, moves.choose(zero, all)]);
        present[SPRING..FRICTION].copy_from_slice(&[turns & springs, turns & springs, moves & springs]);
        present[FRICTION..MOTOR].copy_from_slice(&[turns & rubs, turns & rubs, moves & rubs]);
        present[MOTOR] = moves & self.motor[3].above(zero);
        present[LIMITS..].copy_from_slice(&[
            moves & low.above(-far),
            moves & far.above(high),
            far.above(cone),
        ]);
        present
    }

    /// The law of a slot whose row is at `position`. `response` is that row's, given the locks.
    #[inline(always)]
    pub fn law(&self, slot: usize, position: L, response: L, step: &Step, biased: bool) -> Law<L> {
        let ([low, high, cone, grip], zero, far) = (self.limits, L::zero(), L::splat(UNLIMITED));
        let give = L::splat(if biased { step.joint.give } else { 0.0 });
        match slot {
            ..SPRING => {
                let off = if slot == MAIN { position - low } else { position };
                Law { bias: if biased { mending(off, step) } else { zero }, give, low: -far, high: far }
            }
            SPRING..FRICTION => {
                let [pull, give, rest, _] = self.spring;
                let off = if ROW_OF[slot] == MAIN { position - rest } else { position };
                Law { bias: off * pull, give, low: -far, high: far }
            }
            FRICTION..MOTOR => Law { bias: zero, give: zero, low: -grip, high: grip },
            MOTOR => {
                let most = self.motor[3] * L::splat(step.substep);
                let bias = -self.motor_speed(position, response, step);
                Law { bias, give: L::splat(MOTOR_GIVE), low: -most, high: most }
            }
            _ => {
                let gap = if slot == LIMITS {
                    position - low
                } else if slot == LIMITS + 1 {
                    high - position
                } else {
                    cone - position
                };
                let (apart, closing) = (gap.above(zero), gap.smaller(L::splat(1e6)) * L::splat(step.rate));
                let bias = apart.choose(closing, if biased { mending(gap, step) } else { zero });
                let give = apart.choose(zero, give);
                match slot {
                    LIMITS => Law { bias, give, low: zero, high: far },
                    _ => Law { bias: -bias, give, low: -far, high: zero },
                }
            }
        }
    }

    #[inline(always)]
    fn motor_speed(&self, position: L, response: L, step: &Step) -> L {
        let ([speed, target, aims, force], [low, high, ..], zero) = (self.motor, self.limits, L::zero());
        let way = target - position;
        // No faster than it can brake from, with room to spare.
        let braking = (force * response.larger(zero) * way.larger(-way)).root().smaller(speed);
        let aimed = within(way * L::splat(min(EAGERNESS, 0.25 * step.rate)), braking);
        let room = L::splat(0.5 * step.rate);
        let speed = aims.above(zero).choose(aimed, speed);
        speed.smaller((high - position).larger(zero) * room).larger((low - position).smaller(zero) * room)
    }
}
