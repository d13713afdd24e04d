//! The impulses, each within its bounds, that best satisfy some rows all at once: an active-set method.
//!
//! The rows that are not held at a bound are solved together. Those that this would take past one are held there and
//! the rest solved again, and those that pull away from their bound are let go for the next round. A round is kept only
//! if it lowers the energy, so wherever the work runs out, the result is no worse than the start.
//!
//! Every row has a little give, so the system is solved for the bodies' velocities. That has a block for each joint,
//! however many rows there are, and rows that repeat each other just share their load.

use glam::DMat3;

use super::sparse::{Block, Six, System, add_scaled, dot};
use crate::base::lanes::{self, Kernel, Lanes};
use crate::kernels::dynamics::joint::UNLIMITED;
use crate::kernels::dynamics::mechanisms::Coupling;
use crate::kernels::dynamics::solver::body::SolverBody;

/// The most systems that are solved in one go. Fewer: a hard blow takes a ragdoll past its limits.
const MOST_SOLVES: usize = 32;
/// The error in speed at which a row is let go from its bound, in metres or radians a second. Smaller: more rounds.
const PULLING: f64 = 1e-3;

/// One impulse to be found, so that `bias + give · impulse` and the row's rate add up to nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Unknown {
    /// The seat and the Jacobian of each end that is of the mechanism.
    pub ends: [(usize, Six); 2],
    pub count: usize,
    /// Whether those have no linear part.
    pub only_turns: bool,
    pub bias: f64,
    pub give: f64,
    /// One over that give and a little more, which only shortens the steps.
    pub stiffness: f64,
    pub bounds: [f64; 2],
    pub impulse: f64,
}

impl Unknown {
    #[inline(always)]
    fn is_unbounded(&self) -> bool {
        self.bounds[0] <= -f64::from(UNLIMITED) && self.bounds[1] >= f64::from(UNLIMITED)
    }

    /// The share of a step that keeps it within its bounds.
    #[inline(always)]
    fn room(&self, step: f64) -> f64 {
        let room = self.bounds[usize::from(step > 0.0)] - self.impulse;
        if step.abs() > room.abs() { room / step } else { 1.0 }
    }

    #[inline(always)]
    pub fn ends(&self) -> &[(usize, Six)] {
        &self.ends[..self.count]
    }

    #[inline(always)]
    fn rate(&self, velocities: &[Six]) -> f64 {
        let [(a, ours), (b, theirs)] = &self.ends;
        let first = dot(ours, &velocities[*a]);
        if self.count > 1 { first + dot(theirs, &velocities[*b]) } else { first }
    }
}

/// Where the search stands with one unknown.
#[derive(Clone, Copy, Default)]
struct Progress {
    is_free: bool,
    error: f64,
    step: f64,
    /// Its impulse and its error at the start of the round.
    before: (f64, f64),
}

/// One mechanism's bodies and rows.
#[derive(Default)]
pub(super) struct ActiveSet {
    pub unknowns: Vec<Unknown>,
    progress: Vec<Progress>,
    /// These are by seat.
    pub velocities: Vec<Six>,
    before: Vec<Six>,
    pushes: Vec<Six>,
    masses: Vec<Block>,
    responses: Vec<Block>,
    system: System,
}

/// [`ActiveSet::search`], with the widest vector instructions. They change no result.
struct Search<'a>(&'a mut ActiveSet, &'a [Coupling], usize);

impl Kernel for Search<'_> {
    type Output = ();

    fn run<L: Lanes>(self) {
        L::enabled(
            #[inline(always)]
            || self.0.search(self.1, self.2),
        );
    }
}

fn block(linear: DMat3, angular: DMat3) -> Block {
    let (linear, angular) = (linear.to_cols_array_2d(), angular.to_cols_array_2d());
    let mut block = Block::default();
    for at in 0..3 {
        block[at][..3].copy_from_slice(&linear[at]);
        block[at + 3][3..].copy_from_slice(&angular[at]);
    }
    block
}

impl ActiveSet {
    pub fn clear(&mut self) {
        self.unknowns.clear();
        self.velocities.clear();
        self.masses.clear();
        self.responses.clear();
    }

    /// Gives a body the next seat.
    pub fn add_body(&mut self, body: &SolverBody) {
        let (linear, angular) = body.inertia.matrices();
        // A locked axis is only very heavy.
        let inverse = |response: DMat3| {
            let size = response.diagonal().element_sum() + 1e-20;
            (response / size + DMat3::IDENTITY * 1e-10).inverse() / size
        };
        self.velocities.push(body.velocity.to_array());
        self.masses.push(block(inverse(linear), inverse(angular)));
        self.responses.push(block(linear, angular));
    }

    pub fn solve(&mut self, couplings: &[Coupling], rounds: usize) {
        lanes::widest(Search(self, couplings, rounds));
    }

    #[inline(always)]
    fn search(&mut self, couplings: &[Coupling], mut rounds: usize) {
        self.progress.clear();
        self.progress.resize(self.unknowns.len(), Progress::default());
        self.system.reset(couplings, &self.masses);
        for it in self.unknowns.iter().filter(|it| it.is_unbounded()) {
            self.system.add_row(couplings, it.ends(), it.stiffness, it.only_turns);
        }
        self.system.keep();
        self.measure();
        let (mut solves, mut is_bold) = (0, true);
        while solves < MOST_SOLVES && rounds > 0 && (self.release() || solves == 0) {
            self.before.clone_from(&self.velocities);
            while solves < MOST_SOLVES {
                solves += 1;
                if self.step(couplings, is_bold) {
                    break;
                }
            }
            if self.has_gone_down() {
                rounds -= 1;
            } else {
                self.undo();
                if !std::mem::replace(&mut is_bold, false) {
                    return;
                }
                solves = solves.min(MOST_SOLVES / 2);
            }
        }
    }

    #[inline(always)]
    fn measure(&mut self) {
        for (it, progress) in self.unknowns.iter().zip(&mut self.progress) {
            progress.error = it.rate(&self.velocities) + it.bias + it.give * it.impulse;
        }
    }

    /// Begins a round. Says whether any row has something to gain by it.
    #[inline(always)]
    fn release(&mut self) -> bool {
        let mut any = false;
        for (it, progress) in self.unknowns.iter().zip(&mut self.progress) {
            let (rises, falls) = (it.impulse < it.bounds[1], it.impulse > it.bounds[0]);
            let pulls = rises && progress.error < -PULLING || falls && progress.error > PULLING;
            any |= pulls && !progress.is_free;
            (progress.is_free, progress.before) = (pulls || rises && falls, (it.impulse, progress.error));
        }
        any
    }

    /// Solves the free rows, and says whether all stayed within their bounds. If not, a bold step holds all those that
    /// did not; a careful one goes only as far as the first, which cannot raise the energy.
    #[inline(always)]
    fn step(&mut self, couplings: &[Coupling], is_bold: bool) -> bool {
        self.system.restore();
        for (it, progress) in self.unknowns.iter().zip(&self.progress).filter(|it| it.1.is_free) {
            if !it.is_unbounded() {
                self.system.add_row(couplings, it.ends(), it.stiffness, it.only_turns);
            }
            for (seat, jacobian) in it.ends() {
                add_scaled(&mut self.system.values[*seat], jacobian, -it.stiffness * progress.error);
            }
        }
        self.system.solve(couplings);
        let mut share = 1.0;
        for (it, progress) in self.unknowns.iter().zip(&mut self.progress).filter(|it| it.1.is_free) {
            progress.step = -it.stiffness * (progress.error + it.rate(&self.system.values));
            let room = it.room(progress.step);
            share = if room < share { room } else { share };
        }
        self.pushes.clear();
        self.pushes.resize(self.velocities.len(), Six::default());
        for (it, progress) in self.unknowns.iter_mut().zip(&mut self.progress).filter(|it| it.1.is_free) {
            let (old, room) = (it.impulse, it.room(progress.step));
            if room < 1.0 && (is_bold || room <= share) {
                (it.impulse, progress.is_free) = (it.bounds[usize::from(progress.step > 0.0)], false);
            } else if share == 1.0 || !is_bold {
                it.impulse += progress.step * share;
            }
            for (seat, jacobian) in if it.impulse == old { &[] } else { it.ends() } {
                add_scaled(&mut self.pushes[*seat], jacobian, it.impulse - old);
            }
        }
        for ((velocity, push), response) in self.velocities.iter_mut().zip(&self.pushes).zip(&self.responses)
        {
            response.iter().zip(push).for_each(|(column, &push)| add_scaled(velocity, column, push));
        }
        self.measure();
        share == 1.0
    }

    /// Whether the round has not raised the energy, and has left it a number.
    fn has_gone_down(&self) -> bool {
        let work = |(it, at): (&Unknown, &Progress)| (it.impulse - at.before.0) * (at.error + at.before.1);
        self.unknowns.iter().zip(&self.progress).map(work).sum::<f64>() <= 0.0
    }

    fn undo(&mut self) {
        self.velocities.clone_from(&self.before);
        for (it, progress) in self.unknowns.iter_mut().zip(&mut self.progress) {
            (it.impulse, progress.error, progress.is_free) = (progress.before.0, progress.before.1, false);
        }
    }
}
