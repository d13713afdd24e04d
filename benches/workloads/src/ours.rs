//! A plan, played by Tickwork through its public API.

use serde::{Deserialize, Serialize};
use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::scene::{
    BodyDef, CharacterDef, MeshDef, MoverDef, ObjectDef, ProjectileDef, SceneDef, SpawnerDef,
};
use tickwork_sim::{
    Body, Content, EventKind, Game, InputFrame, ObjectId, Result, Rules, SavedState, Shape, Sim, Threads,
    World,
};

use crate::{Drifter, Engine, Guns, Plan, Rollback, Stages, rig};

/// A [`Sim`] of a plan.
pub struct Tickwork {
    sim: Sim,
    input: InputFrame,
    travellers: Vec<ObjectId>,
    boxes: Vec<ObjectId>,
}

tickwork_sim::brief_debug!(Tickwork { sim });

impl Tickwork {
    /// Bakes the plan and starts it, on one thread.
    pub fn new(plan: &Plan) -> Self {
        let content = Content::bake(scene(plan)).expect("every plan is a valid scene");
        Self::of(Sim::new(content, &plan.guns).expect("the game suits the scene"))
    }

    /// Plays a sim of a plan's scene and guns, to which more may have been added.
    pub fn of(sim: Sim) -> Self {
        let of_kind = |kind: &str| sim.world().objects_of_kind(kind).collect();
        Self { travellers: of_kind("traveller"), boxes: of_kind("box"), input: InputFrame::default(), sim }
    }

    /// The scene of a plan.
    pub fn scene(plan: &Plan) -> SceneDef {
        scene(plan)
    }

    /// The same on `count` threads.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.sim.set_threads(Threads::new(count));
        self
    }

    /// Times the stages of its ticks from now on.
    pub fn time_stages(&mut self) {
        Stages::start(&mut self.sim);
    }

    /// What the stages took in the `ticks` since then.
    pub fn stages(&self, ticks: u32) -> Stages {
        Stages::of(&self.sim, ticks)
    }

    /// The sim, for a host that steps it in its own way.
    pub fn into_sim(self) -> Sim {
        self.sim
    }

    fn position(&self, id: ObjectId) -> Vec3 {
        self.sim.world().transform(id).expect("only bullets are despawned").position
    }
}

fn scene(plan: &Plan) -> SceneDef {
    let mut scene = SceneDef::default();
    let at = |position: Vec3| ObjectDef::default().at(position);
    if let Some(terrain) = plan.terrain.clone() {
        let mesh = scene.add_mesh(MeshDef::new(terrain.points, terrain.triangles));
        scene.add(ObjectDef::default().shape(Shape::Mesh(mesh)));
    }
    for block in &plan.blocks {
        scene.add(
            at(block.center)
                .rotation(Quat::from_rotation_y(block.yaw))
                .shape(Shape::Box { size: block.size }),
        );
    }
    let mut character =
        ObjectDef::default().kind("traveller").motion(CharacterDef::wanderer().radius(0.3).height(1.8));
    if plan.animated {
        character = character.model(scene.add_model(rig::model())).animation(rig::animation());
    }
    scene.objects.extend(plan.characters.iter().map(|&feet| character.clone().at(feet)));
    for drifter in &plan.drifters {
        let mover =
            MoverDef::default().velocity(drifter.velocity).spin(drifter.spin).friction(Drifter::FRICTION);
        scene.add(at(drifter.position).kind("traveller").motion(mover));
    }
    for &center in &plan.boxes.centers {
        let body = BodyDef::default().mass(plan.boxes.mass).sleep(plan.boxes.sleep);
        scene.add(
            at(center).kind("box").shape(Shape::Box { size: Vec3::splat(plan.boxes.side) }).motion(body),
        );
    }
    scene.add_prefab("item", ObjectDef::default().shape(Shape::Sphere { radius: Plan::PICKUP_RADIUS }));
    scene.objects.extend(plan.spawners.iter().map(|&place| at(place).spawner(SpawnerDef::new("item"))));
    if let Some(shot) = plan.guns.shots.first() {
        let bullet =
            ProjectileDef::default().velocity(shot.velocity).lifetime(plan.guns.lifetime as f32 / 60.0);
        scene.add_prefab("bullet", ObjectDef::default().motion(bullet).pool(plan.guns.in_flight as u32));
    }
    scene
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tally {
    fired: u64,
    hits: u64,
}

impl Game for Guns {
    fn register(&self, rules: &mut Rules) {
        rules.resource::<Tally>("tally");
        let (first, later) = (self.clone(), self.clone());
        rules.on_start(move |world| first.fire(world, first.in_flight as u64));
        rules.after_physics(move |world| {
            let count = |kind| world.events().iter().filter(|event| event.kind == kind).count() as u64;
            let (hits, gone) = (count(EventKind::Hit), count(EventKind::Despawn));
            world.resource_mut::<Tally>()?.hits += hits;
            later.fire(world, gone)
        });
    }
}

impl Guns {
    fn fire(&self, world: &mut World, count: u64) -> Result {
        let tally = world.resource_mut::<Tally>()?;
        let first = tally.fired;
        tally.fired += count;
        let mut shots = (first..first + count).map(|fired| self.shot(fired));
        shots.try_for_each(|shot| world.shoot("bullet", shot.origin, shot.velocity, None).map(drop))
    }
}

impl Engine for Tickwork {
    fn step(&mut self) {
        self.sim.step(&self.input).expect("no workload makes a step fail");
    }

    fn travellers(&self) -> Vec<Vec3> {
        self.travellers.iter().map(|&id| self.position(id)).collect()
    }

    fn boxes(&self) -> Vec<(Vec3, bool)> {
        let awake = |id| !self.sim.world().get::<Body>(id).expect("a box is a body").is_asleep();
        self.boxes.iter().map(|&id| (self.position(id), awake(id))).collect()
    }

    fn hits(&self) -> u64 {
        self.sim.world().resource::<Tally>().expect("the game registered it").hits
    }
}

impl Rollback for Tickwork {
    type Saved = SavedState;

    fn save(&self) -> SavedState {
        self.sim.save()
    }

    fn save_into(&self, saved: &mut SavedState) {
        self.sim.save_into(saved);
    }

    fn restore(&mut self, saved: &SavedState) {
        self.sim.restore(saved).expect("the save is of this sim");
    }

    fn checksum(&mut self) -> u64 {
        self.sim.checksum()
    }
}
