//! Small levels, which can be turned, moved and made of triangles without changing what is right in them.

use std::sync::Arc;

use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, MeshDef, NavigationDef, ObjectDef, RouteDef, SceneDef};
use tickwork_sim::{Content, Event, EventKind, InputFrame, NavPath, ObjectId, Plain, Shape, Sim, Transform};

use crate::support;

/// Where a level is, what it is made of, and how fast it ticks.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub origin: Vec3,
    pub degrees: f32,
    pub meshes: bool,
    pub rate: u32,
}

pub const PLAIN: Setting = Setting { origin: Vec3::ZERO, degrees: 0.0, meshes: false, rate: 60 };
pub const SETTINGS: [Setting; 3] = [
    PLAIN,
    Setting { origin: vec3(83.0, 21.0, -47.0), degrees: 31.0, meshes: true, rate: 30 },
    Setting { origin: vec3(-612.0, -40.0, 377.0), degrees: -45.0, meshes: false, rate: 120 },
];

impl Setting {
    fn frame(&self) -> Transform {
        Transform::at(self.origin).rotation(self.turn())
    }

    pub fn turn(&self) -> Quat {
        Quat::from_rotation_y(self.degrees.to_radians())
    }

    pub fn at(&self, x: f32, y: f32, z: f32) -> Vec3 {
        self.frame().to_world(vec3(x, y, z))
    }

    pub fn local(&self, point: Vec3) -> Vec3 {
        self.frame().to_local(point)
    }
}

pub struct Yard {
    pub setting: Setting,
    pub scene: SceneDef,
}

impl Yard {
    pub fn empty(setting: Setting) -> Self {
        let mut scene = SceneDef::default();
        scene.navigation = Some(Box::default());
        scene.settings.tick_rate = setting.rate;
        Self { setting, scene }
    }

    /// With a floor at height 0 that reaches `x` and `z` each way.
    pub fn new(setting: Setting, x: f32, z: f32) -> Self {
        Self::empty(setting).block([-x, -1.0, -z], [x, 0.0, z])
    }

    pub fn block(self, low: [f32; 3], high: [f32; 3]) -> Self {
        let (low, high) = (Vec3::from(low), Vec3::from(high));
        self.solid(Transform::at(low.midpoint(high)), high - low)
    }

    pub fn solid(mut self, at: Transform, size: Vec3) -> Self {
        let shape = if self.setting.meshes {
            Shape::Mesh(self.scene.add_mesh(cuboid(size)))
        } else {
            Shape::Box { size }
        };
        self.with(ObjectDef::default().transform(at).shape(shape))
    }

    /// A wall along X through z = 0, as wide as `half` each way, with a doorway of each middle and width.
    pub fn wall(mut self, half: f32, doorways: &[(f32, f32)]) -> Self {
        let mut from = -half;
        for &(middle, width) in doorways.iter().chain(&[(half, 0.0)]) {
            self = self.block([from, 0.0, -0.1], [middle - width * 0.5, 3.0, 0.1]);
            from = middle + width * 0.5;
        }
        self
    }

    /// A slab 2 m wide whose top rises along X from one point to the other.
    pub fn ramp(self, from: Vec3, to: Vec3) -> Self {
        let tilt = Quat::from_rotation_arc(Vec3::X, (to - from).normalize());
        let middle = from.midpoint(to) - tilt * Vec3::Y * 0.1;
        self.solid(Transform::at(middle).rotation(tilt), vec3(from.distance(to), 0.2, 2.0))
    }

    /// Adds an object that is placed in the yard's own space.
    pub fn with(mut self, object: ObjectDef) -> Self {
        let transform = self.setting.frame().compose(&object.transform);
        self.scene.add(object.transform(transform));
        self
    }

    pub fn walker(self, name: &str, from: [f32; 3], [x, y, z]: [f32; 3]) -> Self {
        let route = RouteDef::go_to(self.setting.at(x, y, z));
        self.with(ObjectDef::named(name).at(from.into()).motion(CharacterDef::default().route(route)))
    }

    pub fn navigation(mut self, change: impl FnOnce(NavigationDef) -> NavigationDef) -> Self {
        self.scene.navigation = self.scene.navigation.map(|def| Box::new(change(*def)));
        self
    }

    pub fn bake(self) -> Arc<Content> {
        support::bake(self.scene)
    }

    pub fn error(self) -> String {
        Content::bake(self.scene).unwrap_err().to_string()
    }

    pub fn start(self) -> Run {
        Run { setting: self.setting, sim: Sim::new(self.bake(), &Plain).unwrap(), events: Vec::new() }
    }
}

fn cuboid(size: Vec3) -> MeshDef {
    let corner =
        |bits: u32| (vec3((bits & 1) as f32, (bits >> 1 & 1) as f32, (bits >> 2) as f32) - 0.5) * size;
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    MeshDef::new(
        (0..8).map(corner).collect(),
        faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
    )
}

pub struct Run {
    pub setting: Setting,
    pub sim: Sim,
    pub events: Vec<Event>,
}

impl Run {
    pub fn id(&self, name: &str) -> ObjectId {
        support::id(&self.sim, name)
    }

    /// In the yard's own space.
    pub fn feet(&self, name: &str) -> Vec3 {
        self.setting.local(support::position(&self.sim, name))
    }

    /// The same.
    pub fn path(&self, from: [f32; 3], to: [f32; 3]) -> Option<NavPath> {
        let [from, to] = [from, to].map(|[x, y, z]| self.setting.at(x, y, z));
        let mut path = self.sim.world().navigator().unwrap().path(from, to)?;
        path.points.iter_mut().for_each(|point| *point = self.setting.local(*point));
        Some(path)
    }

    pub fn step(&mut self) {
        self.sim.step(&InputFrame::default()).unwrap();
        self.events.extend_from_slice(self.sim.events());
    }

    pub fn wait(&mut self, seconds: f32) {
        (0..self.sim.world().ticks(seconds)).for_each(|_| self.step());
    }

    pub fn count(&self, kind: EventKind) -> usize {
        self.events.iter().filter(|event| event.kind == kind).count()
    }

    /// Steps until there have been `count` arrivals, calling `watch` after each tick. Returns the seconds that took.
    #[track_caller]
    pub fn until_arrived(&mut self, count: usize, seconds: f32, mut watch: impl FnMut(&Self)) -> f32 {
        let mut arrived = self.count(EventKind::Arrive);
        for tick in 0..self.sim.world().ticks(seconds) {
            if arrived >= count {
                return tick as f32 * self.sim.world().dt();
            }
            self.step();
            watch(self);
            arrived += self.sim.events().iter().filter(|event| event.kind == EventKind::Arrive).count();
        }
        let world = self.sim.world();
        let late = world.objects_with::<tickwork_sim::Agent>().filter_map(|id| {
            let agent: tickwork_sim::Agent = world.get(id).unwrap();
            let feet = self.setting.local(world.transform(id).unwrap().position);
            (agent.status() != tickwork_sim::AgentStatus::Arrived)
                .then(|| format!("{:?} at {feet:.2}", agent.status()))
        });
        panic!("{arrived} of {count} arrived in {:?}: {:?}", self.setting, late.collect::<Vec<_>>());
    }

    /// That the walker "hero" gets to a point in time, and says so.
    #[track_caller]
    pub fn expect_arrival(&mut self, at: [f32; 3], seconds: f32) {
        self.until_arrived(self.count(EventKind::Arrive) + 1, seconds, |_| {});
        assert!(
            self.feet("hero").distance(at.into()) < 0.1,
            "at {} in {:?}",
            self.feet("hero"),
            self.setting
        );
    }

    pub fn send(&mut self, name: &str, [x, y, z]: [f32; 3]) {
        let (id, goal) = (self.id(name), self.setting.at(x, y, z));
        self.sim.edit(|world| world.go_to(id, goal)).unwrap();
    }
}
