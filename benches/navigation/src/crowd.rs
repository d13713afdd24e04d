//! The crowd workload's characters, as agents that patrol between random points.

use std::time::Duration;

use tickwork_sim::math::Vec3;
use tickwork_sim::scene::{Control, Motion, RouteDef};
use tickwork_sim::{Content, EventKind, InputFrame, ObjectId, Plain, Rng, Sim};
use tickwork_workloads::{Engine, Run, TICKS, Tickwork, Workload, median, time};

struct Agents {
    sim: Sim,
    ids: Vec<ObjectId>,
    failures: usize,
    slowest: Duration,
}

impl Engine for Agents {
    fn step(&mut self) {
        let took = time(|| self.sim.step(&InputFrame::default()).expect("no step fails"));
        // The first tick of any scene fills its buffers and caches.
        if (2..=60).contains(&self.sim.tick()) {
            self.slowest = self.slowest.max(took);
        }
        self.failures += self.sim.events().iter().filter(|event| event.kind == EventKind::NoPath).count();
    }

    fn travellers(&self) -> Vec<Vec3> {
        self.ids
            .iter()
            .map(|&id| self.sim.world().transform(id).expect("none is despawned").position)
            .collect()
    }

    fn boxes(&self) -> Vec<(Vec3, bool)> {
        Vec::new()
    }

    fn hits(&self) -> u64 {
        0
    }
}

/// Prints the two ticks, and says whether the agents walked.
pub fn measure() -> bool {
    let (plan, mut rng) = (Workload::Crowd.plan(), Rng::new(1));
    let mut scene = Tickwork::scene(&plan);
    scene.navigation = Some(Box::default());
    for object in &mut scene.objects {
        if let Motion::Character(def) = &mut object.motion {
            let stops = [(); 3].map(|()| *rng.pick(&plan.characters).expect("there are characters"));
            *def = def.clone().control(Control::Game).route(RouteDef::patrol(stops));
        }
    }
    let mut content = None;
    let baking = time(|| content = Some(Content::bake(scene).expect("the level bakes")));
    let sim = Sim::new(content.expect("it was just baked"), &Plain).expect("the scene is plain");
    let polygons = sim.content().navigator().expect("it has a mesh").polygon_count();
    let ids = sim.world().objects_of_kind("traveller").collect();
    let mut agents = Run::new(Agents { sim, ids, failures: 0, slowest: Duration::ZERO });
    let mut crowd = Run::new(Tickwork::new(&plan));
    for _ in 0..3 * TICKS / 30 {
        agents.advance(30);
        // Wanderers would walk off the level in so long a run.
        if crowd.times.len() as u32 >= TICKS {
            crowd = Run::new(Tickwork::new(&plan));
        }
        crowd.advance(30);
    }
    let millis = |time: Duration| time.as_secs_f64() * 1e3;
    let (ours, plain) = (millis(median(&agents.times[2 * TICKS as usize..])), millis(median(&crowd.times)));
    println!(
        "\n1,000 agents, on {polygons} polygons that bake in {:.2} s: {}",
        baking.as_secs_f64(),
        agents.outcome()
    );
    println!("  a tick takes {ours:.2} ms, and the crowd's {plain:.2} ms: {:.2}×", ours / plain);
    println!(
        "  the slowest while all 1,000 wait for their first search took {:.2} ms",
        millis(agents.engine.slowest)
    );
    agents.engine.failures == 0 && agents.outcome().speed > 2.3
}
