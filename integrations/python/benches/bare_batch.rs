//! Steps the batch of `batch.py` in Rust alone, with its rays but no fields or rewards, and prints
//! its seconds and its last checksum.

use std::error::Error;
use std::f32::consts::{PI, TAU};
use std::hint::black_box;
use std::time::Instant;

use tickwork::prelude::*;

const PLAYERS: usize = 4;
/// Right, forward, yaw, jump and run.
const COLUMNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [scene, actions, worlds, frame_skip, threads, rays] = &arguments[..] else {
        return Err("usage: bare_batch SCENE ACTIONS WORLDS FRAME_SKIP THREADS RAYS".into());
    };
    let (worlds, frame_skip, rays): (usize, u32, u16) = (worlds.parse()?, frame_skip.parse()?, rays.parse()?);
    let threads = Threads::new(threads.parse()?);
    let bytes = std::fs::read(actions)?;
    let actions: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
    let frames: Vec<_> = actions.chunks(PLAYERS * COLUMNS).map(frame).collect();
    let way = |ray| math::rotation(0.0, -TAU * f32::from(ray) / f32::from(rays), 0.0) * Vec3::NEG_Z;
    let fan: Vec<_> = (0..rays).map(way).collect();
    let start = Scene::open(scene)?.start(&Plain)?;
    let casters: Vec<_> = start.world().objects_with::<Character>().filter(|_| rays > 0).collect();
    let mut sims = (0..worlds).map(|at| Ok((at, start.reseeded(at as u64)?))).collect::<Result<Vec<_>>>()?;

    let started = Instant::now();
    for frames in frames.chunks(worlds) {
        threads.each(&mut sims, |(at, sim)| {
            (0..frame_skip).try_for_each(|_| sim.step(&frames[*at])).expect("a plain scene steps");
            casters.iter().for_each(|&caster| cast(sim.world(), caster, &fan));
        });
    }
    println!("{} {:016x}", started.elapsed().as_secs_f64(), sims[worlds - 1].1.checksum());
    Ok(())
}

fn cast(world: &World, caster: ObjectId, fan: &[Vec3]) {
    let (pose, filter) =
        (world.transform(caster).expect("players stay"), Filter::default().excluding(caster));
    for &way in fan {
        black_box(world.cast(Cast::ray(pose.position + Vec3::Y, pose.rotation * way, 20.0), &filter));
    }
}

fn frame(rows: &[f32]) -> InputFrame {
    let mut frame = InputFrame::default();
    for (player, &[right, forward, yaw, jump, run]) in (0..).zip(rows.as_chunks().0) {
        let held = |amount: f32, button| if amount > 0.0 { button } else { Buttons::NONE };
        let input = PlayerInput::idle().moving(right, forward).with_yaw(yaw * PI);
        frame.set(PlayerId(player), input.holding(held(jump, Buttons::JUMP) | held(run, Buttons::RUN)));
    }
    frame
}
