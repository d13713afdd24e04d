//! The constraint solver: soft steps, in vector lanes.
//!
//! A tick is cut into substeps. Each bounces what is about to strike ([`impact`]), adds gravity and the impulses of
//! the substep before (the warm start), and solves joints and contacts with a bias that undoes their errors like a
//! heavily damped spring. Then it moves the bodies, and relaxes: it solves again with no bias, which takes back the
//! speed that the bias gave. The mechanisms that this would strain are solved [`direct`]ly after each of the two passes.
//! At the end, any [`energy`] that an island has gained by the solver's errors is taken back.
//!
//! The warm start of a body, the sum of what all its constraints did to it in the last substep, is just its velocity
//! now less what it was before them. So only the first substep has to visit the constraints for it.
//!
//! Constraints are coloured so that no body is twice in a colour ([`graph`]), and colours are solved in order. Within
//! one, order cannot matter, and so neither can the number of lanes or threads. Islands cannot affect each other, so
//! they are solved in batches that fit the cache, a batch to a thread; the threads share the colours of a large one.

mod advance;
mod body;
mod contact_batch;
mod direct;
mod energy;
mod friction;
mod graph;
mod impact;
mod jacobian;
mod joint_batch;
mod joint_laws;
mod joint_rows;
mod normal;
mod point_batch;
mod shared;
mod stages;

use std::f32::consts::TAU;

use self::body::{FIXED, SolverBody};
use self::direct::Direct;
use self::energy::{Account, EnergyLimit};
use self::graph::{Colouring, Edge};
use self::impact::Impacts;
use self::shared::Shared;
use self::stages::{Batches, Colours, Context, Stage};
use super::contact::{Contact, ContactConstraint};
use super::islands::{IslandBatch, Islands};
use super::joint::JointConstraint;
use super::{Fixture, NO_BODY, RigidBody, limited};
use crate::base::lanes::{self, Kernel, Lanes};
use crate::math::{Vec3, min};
use crate::{Threads, Velocity};

/// The frequency of the spring between two bodies that touch, as a share of the substep rate. Lower: tall stacks sag.
/// Higher: they tremble.
pub(super) const CONTACT_STIFFNESS: f32 = 0.1875;
/// The same for a joint. Lower: chains stretch. Higher: they shiver.
pub(super) const JOINT_STIFFNESS: f32 = 0.25;
/// The most that a contact's frequency may be, in hertz. Higher: rounding in positions shakes bodies.
const STIFFEST: f32 = 360.0;
/// The damping ratios of those springs. Lower: an error is undone with a pop. Higher: it lingers.
const CONTACT_DAMPING: f32 = 10.0;
const JOINT_DAMPING: f32 = 2.0;
/// How fast friction undoes creep, against the spring's frequency. Lower: boxes slip on slopes before they
/// hold. Higher: stacks sway.
const GRIP: f32 = 0.9;
/// The fewest bodies that are worth handing to another thread.
const BODIES_PER_JOB: usize = 256;

/// A spring and damper, integrated implicitly over one substep.
struct Softness {
    /// The share of an error that it undoes in a second.
    recovery: f32,
    /// How much it yields to an impulse, as a share of what that does to a free point.
    give: f32,
}

impl Softness {
    fn new(hertz: f32, damping: f32, substep: f32) -> Self {
        let omega = TAU * hertz;
        let resistance = 2.0 * damping + substep * omega;
        Self { recovery: omega / resistance, give: 1.0 / (substep * omega * resistance) }
    }
}

/// The timing of a tick for some islands, and the springs that suit it.
struct Step {
    dt: f32,
    substeps: u32,
    /// Seconds in a substep, and substeps in a second.
    substep: f32,
    rate: f32,
    /// In how many parts a plain substep is cut, and the share of it that each is. Stored impulses are those of a plain
    /// one, so that the next tick may be cut otherwise.
    refinement: f32,
    share: f32,
    /// The share of its creep that friction undoes in a second.
    grip: f32,
    between_bodies: Softness,
    against_fixed: Softness,
    joint: Softness,
}

impl Step {
    fn new(dt: f32, plain_substeps: u32, refinement: u8) -> Self {
        let substeps = plain_substeps * u32::from(refinement);
        let (rate, substep) = (substeps as f32 / dt, dt / substeps as f32);
        let hertz = min(CONTACT_STIFFNESS * rate, STIFFEST);
        Self {
            dt,
            substeps,
            substep,
            rate,
            refinement: refinement.into(),
            share: 1.0 / f32::from(refinement),
            grip: GRIP * hertz,
            between_bodies: Softness::new(hertz, CONTACT_DAMPING, substep),
            against_fixed: Softness::new(2.0 * hertz, CONTACT_DAMPING, substep),
            joint: Softness::new(JOINT_STIFFNESS * rate, JOINT_DAMPING, substep),
        }
    }
}

/// Everything that one tick solves. Each contact has the constraint of the same index.
pub(crate) struct Problem<'a> {
    pub bodies: &'a mut [RigidBody],
    /// How many of those are rigid ones. The rest are characters.
    pub rigid: usize,
    pub fixtures: &'a [Fixture],
    pub contacts: &'a mut [Contact],
    pub constraints: &'a mut [ContactConstraint],
    pub joints: &'a mut [JointConstraint],
    pub islands: &'a Islands,
    pub dt: f32,
    /// For an island that needs no more.
    pub substeps: u32,
}

/// A problem, as the threads share it.
struct SharedProblem<'a> {
    bodies: Shared<'a, RigidBody>,
    rigid: usize,
    fixtures: &'a [Fixture],
    contacts: Shared<'a, Contact>,
    constraints: Shared<'a, ContactConstraint>,
    joints: Shared<'a, JointConstraint>,
    islands: &'a Islands,
    dt: f32,
    substeps: u32,
}

/// Solves one tick at a time, and keeps only its buffers in between.
#[derive(Default)]
pub(crate) struct Solver {
    /// One for each job.
    workspaces: Vec<Workspace>,
    small: Vec<u32>,
}

impl Solver {
    /// Finds where each body ends, and updates the separations of the contacts and the impulses of all constraints.
    pub fn solve(&mut self, problem: Problem<'_>, threads: &Threads) {
        let Problem { bodies, rigid, fixtures, contacts, constraints, joints, islands, dt, substeps } =
            problem;
        let (bodies, joints) = (Shared::new(bodies), Shared::new(joints));
        let (contacts, constraints) = (Shared::new(contacts), Shared::new(constraints));
        let problem =
            &SharedProblem { bodies, rigid, fixtures, contacts, constraints, joints, islands, dt, substeps };
        let work: usize = islands.batches().iter().map(IslandBatch::work).sum();
        if self.workspaces.is_empty() {
            self.workspaces.push(Workspace::default());
        }
        self.small.clear();
        self.small.reserve(16);
        for (number, batch) in (0..).zip(islands.batches()) {
            // One that would keep its thread long after the others are done is shared out instead.
            if 2 * threads.count() * batch.work() > work
                && batch.work() > threads.grain(4 * Islands::BATCH_WORK)
            {
                self.workspaces[0].solve(batch, problem, threads);
            } else {
                self.small.push(number);
            }
        }
        threads.for_each(&mut self.small, &mut self.workspaces, 1, |workspace, numbers| {
            let batches = numbers.iter().map(|&number| &islands.batches()[number as usize]);
            batches.for_each(|batch| workspace.solve(batch, problem, &Threads::default()));
        });
    }
}

/// A batch of islands while it is solved.
struct Task<'a, 'p> {
    batches: &'a mut dyn Batches,
    bodies: &'a mut [SolverBody],
    batch: &'a IslandBatch,
    problem: &'a SharedProblem<'p>,
    step: &'a Step,
}

impl Task<'_, '_> {
    fn run(&mut self, stage: Stage, threads: &Threads) {
        let (SharedProblem { contacts, constraints, joints, .. }, step) = (self.problem, self.step);
        let context = Context { bodies: Shared::new(self.bodies), contacts, constraints, joints, step };
        self.batches.run(stage, &context, threads);
    }
}

/// Buffers for solving one batch of islands.
struct Workspace {
    /// The fixed body, the batch's own, and then one for each constraint with a moving obstacle.
    bodies: Vec<SolverBody>,
    /// The plain ball joints, the other joints, and then the contacts.
    edges: Vec<Edge>,
    colouring: Colouring,
    batches: Box<dyn Batches>,
    advance: fn(&mut [SolverBody], &Shared<'_, RigidBody>, f32),
    impacts: Impacts,
    direct: Direct,
    energy: EnergyLimit,
}

/// Makes a workspace of some width.
struct NewWorkspace;

impl Kernel for NewWorkspace {
    type Output = Workspace;

    fn run<L: Lanes>(self) -> Workspace {
        Workspace {
            bodies: Vec::with_capacity(Islands::BATCH_WORK),
            edges: Vec::with_capacity(Islands::BATCH_WORK),
            colouring: Colouring::default(),
            batches: Box::new(Colours::<L>::default()),
            advance: advance::advance::<L>,
            impacts: Impacts::default(),
            direct: Direct::default(),
            energy: EnergyLimit::default(),
        }
    }
}

impl Default for Workspace {
    fn default() -> Self {
        lanes::widest(NewWorkspace)
    }
}

impl Workspace {
    fn solve(&mut self, batch: &IslandBatch, problem: &SharedProblem<'_>, threads: &Threads) {
        let step = &Step::new(problem.dt, problem.substeps, batch.refinement);
        let members = problem.islands.bodies(batch);
        self.bodies.clear();
        self.bodies.resize(1 + members.len(), SolverBody::default());
        threads.split_at_offsets(&mut self.bodies[1..], BODIES_PER_JOB, |start, bodies| {
            for (body, &index) in bodies.iter_mut().zip(&members[start..]) {
                *body = SolverBody::new(problem.bodies.get(index), index, step);
            }
        });
        let ends = self.link(batch, problem, step);
        self.colouring.paint(&self.edges, self.bodies.len());
        self.batches.deal(&self.colouring, &self.edges, ends);

        let Self { bodies, batches, advance, impacts, direct, energy, edges, .. } = self;
        let (contacts, task) =
            (&edges[ends[1]..], &mut Task { batches: &mut **batches, bodies, batch, problem, step });
        impacts.begin(contacts, problem, task.bodies.len());
        let has_mechanisms = ends[1] > 0 && direct.begin(task);
        for substep in 0..step.substeps {
            let is_struck = impacts.bounce(contacts, task.bodies, problem, step);
            if substep == 0 {
                task.run(Stage::Prepare, threads);
            }
            if is_struck {
                task.run(Stage::Measure, threads);
            }
            threads.split(task.bodies, BODIES_PER_JOB, |bodies| {
                bodies.iter_mut().for_each(|body| body.accelerate(step.substep, substep == 0));
            });
            task.run(Stage::Solve, threads);
            if has_mechanisms {
                task.run(Stage::Inspect, threads);
                direct.solve(task);
            }
            threads
                .split(task.bodies, BODIES_PER_JOB, |bodies| advance(bodies, &problem.bodies, step.substep));
            task.run(Stage::Relax, threads);
            if has_mechanisms {
                direct.relax(task);
            }
        }
        task.run(Stage::Store, threads);
        energy.reset(members.len());
        let solved = &task.bodies[1..];
        threads.split_at_offsets(&mut energy.accounts, BODIES_PER_JOB, |start, accounts| {
            // Two short loops overlap their divisions and roots better than one long one.
            for (solved, &index) in solved[start..].iter().zip(&members[start..]).take(accounts.len()) {
                problem.bodies.update(index, |body| solved.end(body, step.dt));
            }
            for ((account, solved), &index) in
                accounts.iter_mut().zip(&solved[start..]).zip(&members[start..])
            {
                let island = problem
                    .islands
                    .seat(batch, problem.islands.list()[problem.islands.of(index) as usize].first);
                let body = problem.bodies.get(index);
                *account = match (index as usize) < problem.rigid {
                    true => Account::of(body, solved.stagger(body, step), island),
                    false => Account::none(island),
                };
            }
        });
        energy.apply(&edges[..ends[1]], contacts, task);
    }

    /// Lists the batch's edges, and says where each kind of joint ends.
    fn link(&mut self, batch: &IslandBatch, problem: &SharedProblem<'_>, step: &Step) -> [usize; 2] {
        let Self { bodies, edges, .. } = self;
        let seat = |body: u32| 1 + problem.islands.seat(batch, body);
        let mut edge = |index: u32, [a, b]: [u32; 2], obstacle: &dyn Fn() -> Option<SolverBody>| {
            let mut other = if b == NO_BODY { FIXED } else { seat(b) };
            if let Some(moving) = (b == NO_BODY).then(obstacle).flatten() {
                other = bodies.len() as u32;
                bodies.push(moving);
            }
            Edge { index, a: seat(a), b: other, b_is_free: b != NO_BODY, is_light: false }
        };
        edges.clear();
        let joints = problem.islands.joints(batch);
        let ends = [true, false].map(|is_point| {
            let left = if edges.len() == joints.len() { &[] } else { joints };
            let own = left.iter().filter(|&&index| problem.joints.get(index).freedom.is_point() == is_point);
            edges.extend(own.map(|&index| {
                let &JointConstraint { bodies, velocity, .. } = problem.joints.get(index);
                edge(index, bodies, &|| {
                    (velocity != Velocity::default())
                        .then(|| SolverBody::obstacle(velocity, Vec3::ZERO, true))
                })
            }));
            edges.len()
        });
        edges.extend(problem.islands.contacts(batch).iter().map(|&index| {
            let constraint = problem.constraints.get(index);
            let edge = edge(index, constraint.bodies, &|| {
                let [ours, theirs] = constraint.fixtures.map(|at| &problem.fixtures[at as usize]);
                theirs.is_moving().then(|| moving_obstacle(problem.contacts.get(index), ours, theirs, step))
            });
            Edge { is_light: usize::from(constraint.points) <= contact_batch::FEW, ..edge }
        }));
        ends
    }
}

/// A moving obstacle as one contact sees it. If it turns, its velocity bends round with the point that the body is at:
/// along the tangent a body would spiral off a turntable and through the wall of a drum.
fn moving_obstacle(contact: &Contact, body: &Fixture, obstacle: &Fixture, step: &Step) -> SolverBody {
    let (linear, spin) = (obstacle.path.travel / step.dt, obstacle.path.turn / step.dt);
    // A curve that turns may stay where it is, as a roller does, so only its twist counts.
    let bends = if contact.on_face { spin } else { contact.normal * spin.dot(contact.normal) };
    // As it is a third of the way through the tick, which brings the point to the end of its arc.
    let arm = contact.offset + bends.cross(contact.offset) * (step.dt / 3.0);
    let slip = body.path.travel / step.dt - linear - spin.cross(contact.offset);
    let coriolis = contact.normal * (2.0 * bends.cross(slip).dot(contact.normal));
    let inward = limited(bends.cross(bends.cross(arm)) + coriolis);
    // A substep accelerates before it moves, and so runs half of one ahead.
    SolverBody::obstacle(Velocity { linear: linear - inward * (0.5 * step.substep), spin }, inward, false)
}
