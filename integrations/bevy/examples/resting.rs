//! Measures what the plugin adds to a frame for 10,000 objects at rest, beside one that moves.
//!
//! `cargo run --release --example resting`

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use tickwork_bevy::prelude::*;
use tickwork_bevy::tickwork::scene::{BodyDef, MoverDef, ObjectDef, SceneDef};
use tickwork_bevy::tickwork::{Content, InputFrame, Plain, Shape, math};

const TICK: Duration = Duration::from_nanos(16_666_667);

fn main() -> Result {
    println!("objects            frame with no tick   frame with a tick   of which the step");
    for (label, count, are_bodies) in
        [("none", 0, false), ("10,000 static", 10_000, false), ("10,000 asleep", 10_000, true)]
    {
        let mut app = App::new();
        app.add_plugins((
            MinimalPlugins,
            TickworkPlugin::new(Plain, Content::bake(field(count, are_bodies))?),
        ));
        app.finish();
        frame_time(&mut app, TICK);
        let (ticking, between) =
            (frame_time(&mut app, TICK), frame_time(&mut app, Duration::from_micros(10)));
        let mut sim = app.world().resource::<Simulation>().sim().fork();
        let step = median(|| sim.step(&InputFrame::default()).expect("nothing in the scene can fail"));
        println!("{label:<15}{between:>22.1?}{ticking:>20.1?}{step:>20.1?}");
    }
    Ok(())
}

fn field(count: u16, are_bodies: bool) -> SceneDef {
    let mut scene = SceneDef::default();
    scene.add(
        ObjectDef::default().at(math::Vec3::NEG_Y).shape(Shape::Box { size: math::vec3(900.0, 1.0, 900.0) }),
    );
    scene.add(
        ObjectDef::default().at(math::Vec3::Y * 5.0).motion(MoverDef::default().velocity(math::Vec3::X)),
    );
    for at in 0..count {
        let place = math::vec3(f32::from(at % 100), 0.0, f32::from(at / 100)) * 2.0;
        let cube = ObjectDef::default().at(place).shape(Shape::Box { size: math::Vec3::ONE });
        scene.add(if are_bodies { cube.motion(BodyDef::default()) } else { cube });
    }
    scene
}

fn frame_time(app: &mut App, elapsed: Duration) -> Duration {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(elapsed));
    median(|| app.update())
}

fn median(mut work: impl FnMut()) -> Duration {
    let mut time = |_| {
        let started = Instant::now();
        work();
        started.elapsed()
    };
    let mut times: Vec<_> = (0..301).map(&mut time).collect();
    times.sort_unstable();
    times[150]
}
