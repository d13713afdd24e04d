//! One tick of the bodies.

use super::awake::AwakeSet;
use super::joints::JointStep;
use super::obstacles::Obstacles;
use super::pairs::{Pairs, Search};
use super::sleep::{Bodies, Sleep};
use super::write_back::{self, WriteBack};
use crate::geometry::narrow::Setting;
use crate::kernels::dynamics::collide::{ContactList, Scene, collide};
use crate::kernels::dynamics::continuous::Continuous;
use crate::kernels::dynamics::hold_back::hold_back;
use crate::kernels::dynamics::islands::Islands;
use crate::kernels::dynamics::solver::{Problem, Solver};
use crate::kernels::dynamics::squeeze::Squeeze;
use crate::kernels::dynamics::substeps;
use crate::{Result, World};

/// Below this tick rate, substeps are added so that each is no longer than it would be at this rate.
const FULL_RATE: u32 = 60;
/// How many times a tick's pairs are listed again because they woke an island. Past that, a sleeper stands
/// as an obstacle until the next tick.
const WAKING_ROUNDS: usize = 4;

#[derive(Default)]
struct Scratch(Option<Box<Buffers>>);

/// Nothing in these is read before it is written in the same tick.
#[derive(Default)]
struct Buffers {
    awake: AwakeSet,
    joints: JointStep,
    pairs: Pairs,
    list: ContactList,
    /// One for each job of the narrow phase.
    pieces: Vec<ContactList>,
    islands: Islands,
    squeeze: Squeeze,
    solver: Solver,
    continuous: Continuous,
    write_back: WriteBack,
    sleep: Sleep,
}

pub(super) fn setting(world: &World) -> Setting {
    let (gravity, dt) = (world.content.settings().gravity, world.dt());
    Setting { up: -gravity.normalize_or_zero(), dt, fall: gravity.length() * dt * dt }
}

pub(crate) fn step(world: &mut World) -> Result {
    let mut buffers = world.scratch.systems.of::<Scratch>().0.take().unwrap_or_default();
    let gathered = buffers.gather(world);
    world.timers.lap("pairs");
    if gathered == Ok(true) {
        let mut state = std::mem::take(world.resources.get_mut::<Bodies>());
        buffers.solve(world, &state);
        buffers.finish(world, &mut state);
        *world.resources.get_mut::<Bodies>() = state;
        world.timers.lap("write_back");
    }
    world.scratch.systems.of::<Scratch>().0 = Some(buffers);
    gathered.map(drop)
}

impl Buffers {
    /// Wakes what must wake, and lists the awake bodies with their joints and pairs. Says whether there are any.
    fn gather(&mut self, world: &mut World) -> Result<bool> {
        let Self { awake, joints, pairs, sleep, .. } = self;
        sleep.wake_disturbed(world);
        awake.list(world, &sleep.disturbed);
        if JointStep::refresh(world, awake, &sleep.disturbed) {
            sleep.wake_disturbed(world);
            awake.list(world, &sleep.disturbed);
        }
        let state = world.resources.get_mut::<Bodies>();
        state.disturbed.clear();
        if awake.members.is_empty() {
            state.awake.clear();
            state.near.clear();
            return Ok(false);
        }
        let bodies = awake.members.len() + state.sleeping();
        state.make_room(bodies);
        sleep.make_room(bodies);
        awake.make_room(bodies);
        pairs.make_room(bodies);
        for round in 1..=WAKING_ROUNDS {
            joints.link(world, awake);
            pairs.find_live(
                awake,
                Search { world, disturbed: &sleep.disturbed, exclusions: &joints.exclusions },
            )?;
            if round == WAKING_ROUNDS || !sleep.wake_touched(world, awake, &pairs.with_sleepers) {
                break;
            }
            awake.list(world, &sleep.disturbed);
        }
        pairs.complete(awake, Search { world, disturbed: &sleep.disturbed, exclusions: &joints.exclusions });
        super::ties::link(world, awake, &mut joints.constraints);
        Ok(true)
    }

    /// Finds where each awake body ends.
    fn solve(&mut self, world: &mut World, state: &Bodies) {
        let Self { awake, joints, pairs, list, pieces, islands, squeeze, solver, continuous, .. } = self;
        let (geometry, fixtures) = (&world.content.geometry, &awake.fixtures[..]);
        let scene = Scene {
            geometry,
            fixtures,
            others: &pairs.others,
            old: &state.awake,
            near: &state.near,
            setting: setting(world),
        };
        collide(&scene, &mut pairs.runs, &mut awake.bodies, (list, pieces), &world.threads);
        world.timers.lap("narrow_phase");

        let (settings, ContactList { contacts, constraints, .. }) = (world.content.settings(), list);
        let (dt, substeps) =
            (settings.dt(), (settings.substeps * FULL_RATE).div_ceil(settings.tick_rate.min(FULL_RATE)));
        let setting = substeps::Setting { gravity: settings.gravity, rate: substeps as f32 / dt };
        islands.build(&awake.bodies, (contacts, constraints), &joints.constraints, setting);
        world.timers.lap("islands");

        let bodies = &mut awake.bodies;
        squeeze.steady(&mut bodies[..awake.members.len()], fixtures, (contacts, constraints), substeps, dt);
        let problem = Problem {
            bodies,
            rigid: awake.members.len(),
            fixtures,
            contacts,
            constraints,
            joints: &mut joints.constraints,
            islands,
            dt,
            substeps,
        };
        solver.solve(problem, &world.threads);
        world.timers.lap("solver");

        let mut bodies = std::mem::take(&mut awake.bodies);
        let obstacles = Obstacles {
            world,
            colliders: world.colliders(),
            awake,
            fast: &pairs.fast,
            exclusions: &joints.exclusions,
        };
        let rigid = &mut bodies[..awake.members.len()];
        continuous.run(
            rigid,
            &awake.fixtures,
            (contacts, constraints, islands),
            (&obstacles, pairs.any_driven, dt),
            &world.threads,
        );
        hold_back(rigid, &joints.constraints, dt);
        awake.bodies = bodies;
        world.timers.lap("continuous");
    }

    fn finish(&mut self, world: &mut World, state: &mut Bodies) {
        let Self { awake, joints, pairs, list, islands, write_back, sleep, .. } = self;
        write_back.read_contacts(world, awake, list);
        write_back.shove(world, awake, &pairs.characters);
        joints.store(world, awake);
        write_back::advance(world, awake, islands, write_back);
        std::mem::swap(&mut state.awake, &mut list.contacts);
        list.wear(&awake.bodies, &world.threads);
        std::mem::swap(&mut state.near, &mut list.near);
        sleep.settle(world, state, awake, islands, (&list.constraints, &joints.constraints));
        // One that is wedged may be lifted by a hair on every tick, and must sleep all the same.
        let displaced = awake.members.iter().zip(&awake.bodies).filter(|it| it.1.end.displaced);
        state.disturbed.extend(displaced.filter(|it| !it.0.body.asleep).map(|it| it.0.id));
        write_back::publish(world, awake);
    }
}
