//! Builds an obstacle course once and runs it in many settings: turned, far from the origin, at other tick
//! rates, and as boxes or as one triangle mesh. Tests speak in the course's own frame, where forward is −Z.

use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, MeshDef, ObjectDef, SceneDef};
use tickwork_sim::{
    Buttons, Character, Content, EventKind, Game, InputFrame, ObjectId, Plain, PlayerId, PlayerInput, Result,
    Shape, Sim, Transform, Velocity, World,
};

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub offset: Vec3,
    pub yaw: f32,
    pub mesh: bool,
    pub rate: u32,
}

pub const PLAIN: Setting = Setting { offset: Vec3::ZERO, yaw: 0.0, mesh: false, rate: 60 };

/// Each of three places and rates, as boxes and as a mesh.
pub fn settings() -> impl Iterator<Item = Setting> {
    let places =
        [(Vec3::ZERO, 0.0, 60), (vec3(71.3, -12.7, -63.1), 0.7, 30), (vec3(-40.9, 55.5, 80.2), 4.1, 144)];
    places
        .into_iter()
        .flat_map(|(offset, yaw, rate)| [false, true].map(|mesh| Setting { offset, yaw, mesh, rate }))
}

pub fn hero() -> CharacterDef {
    CharacterDef::player(PlayerId(0))
}

pub fn idle() -> PlayerInput {
    PlayerInput::idle()
}

pub fn walk() -> PlayerInput {
    idle().moving(0.0, 1.0)
}

pub fn run() -> PlayerInput {
    walk().holding(Buttons::RUN)
}

pub fn level(v: Vec3) -> f32 {
    v.with_y(0.0).length()
}

pub fn block(size: Vec3) -> ObjectDef {
    ObjectDef::default().shape(Shape::Box { size })
}

pub struct Course {
    pub setting: Setting,
    pub scene: SceneDef,
    mesh: MeshDef,
}

impl Course {
    pub fn empty(setting: Setting) -> Self {
        let mut scene = SceneDef::default();
        scene.settings.tick_rate = setting.rate;
        Self { setting, scene, mesh: MeshDef::default() }
    }

    /// A course with a floor at height 0.
    pub fn new(setting: Setting) -> Self {
        Self::empty(setting).between(vec3(-30.0, -1.0, -30.0), vec3(30.0, 0.0, 30.0))
    }

    pub fn frame(&self) -> Transform {
        Transform::at(self.setting.offset).rotation(Quat::from_rotation_y(self.setting.yaw))
    }

    pub fn between(self, min: Vec3, max: Vec3) -> Self {
        self.solid((min + max) * 0.5, max - min, Quat::IDENTITY)
    }

    /// A box, or its twelve triangles.
    pub fn solid(mut self, center: Vec3, size: Vec3, rotation: Quat) -> Self {
        if !self.setting.mesh {
            return self.with(block(size).at(center).rotation(rotation));
        }
        let side = |corner: usize, bit: usize| (corner >> bit & 1) as f32 - 0.5;
        let corner = |n| center + rotation * (size * vec3(side(n, 0), side(n, 1), side(n, 2)));
        for face in [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]] {
            self = self.quad(face.map(corner));
        }
        self
    }

    pub fn quad(mut self, corners: [Vec3; 4]) -> Self {
        let (first, frame) = (self.mesh.points.len() as u32, self.frame());
        self.mesh.points.extend(corners.map(|corner| frame.to_world(corner)));
        self.mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        self
    }

    /// A sheet of squares over 16 × 16 m, with the given heights.
    pub fn terrain(mut self, pitch: f32, height: impl Fn(f32, f32) -> f32) -> Self {
        let cells = (8.0 / pitch) as i32;
        for (x, z) in (-cells..cells).flat_map(|x| (-cells..cells).map(move |z| (x, z))) {
            let point = |(x, z): (i32, i32)| {
                vec3(x as f32 * pitch, height(x as f32 * pitch, z as f32 * pitch), z as f32 * pitch)
            };
            self = self.quad([(x, z), (x, z + 1), (x + 1, z + 1), (x + 1, z)].map(point));
        }
        self
    }

    /// A slope 20 m long that rises forward from the floor at z = −1.
    pub fn ramp(self, degrees: f32) -> Self {
        let tilt = Quat::from_rotation_x(degrees.to_radians());
        self.solid(vec3(0.0, 0.0, -1.0) + tilt * vec3(0.0, -0.5, -9.0), vec3(20.0, 1.0, 22.0), tilt)
    }

    /// A wall whose face passes through `point`, and looks along +Z turned by `degrees`.
    pub fn wall(self, point: Vec3, degrees: f32) -> Self {
        let turn = Quat::from_rotation_y(degrees.to_radians());
        self.solid(point + turn * vec3(0.0, 1.5, -0.5), vec3(30.0, 4.0, 1.0), turn)
    }

    /// Steps that rise forward from z = −1, and end in a landing.
    pub fn stairs(self, count: u32, rise: f32, tread: f32) -> Self {
        (0..count).fold(self, |course, step| {
            let (top, front) = (rise * (step + 1) as f32, -1.0 - tread * step as f32);
            let back = if step + 1 == count { front - 20.0 } else { front - tread };
            course.between(vec3(-10.0, 0.0, back), vec3(10.0, top, front))
        })
    }

    /// Adds an object that is placed in the course's frame.
    pub fn with(mut self, object: ObjectDef) -> Self {
        let transform = self.frame().compose(&object.transform);
        self.scene.add(object.transform(transform));
        self
    }

    pub fn start(self, def: CharacterDef, feet: Vec3) -> Run {
        self.with(ObjectDef::named("hero").at(feet).motion(def)).play(&Plain)
    }

    /// Starts a course that has an object called "hero".
    pub fn play(mut self, game: &dyn Game) -> Run {
        let frame = self.frame();
        if !self.mesh.points.is_empty() {
            let mesh = self.scene.add_mesh(self.mesh);
            self.scene.add(ObjectDef::named("level").shape(Shape::Mesh(mesh)));
        }
        let sim = Sim::new(Content::bake(self.scene).unwrap(), game).unwrap();
        Run { hero: sim.world().find("hero").unwrap(), sim, frame, setting: self.setting, events: Vec::new() }
    }
}

/// The hero after one tick, in the course's frame.
#[derive(Clone, Copy, Debug)]
pub struct Tick {
    pub feet: Vec3,
    pub moved: Vec3,
    pub grounded: bool,
}

pub struct Run {
    pub sim: Sim,
    pub hero: ObjectId,
    pub frame: Transform,
    pub setting: Setting,
    pub events: Vec<tickwork_sim::Event>,
}

impl Run {
    pub fn dt(&self) -> f32 {
        1.0 / self.setting.rate as f32
    }

    pub fn id(&self, name: &str) -> ObjectId {
        self.sim.world().find(name).unwrap()
    }

    pub fn transform(&self, id: ObjectId) -> Transform {
        self.sim.world().transform(id).unwrap()
    }

    pub fn position(&self, name: &str) -> Vec3 {
        self.frame.to_local(self.transform(self.id(name)).position)
    }

    pub fn feet(&self) -> Vec3 {
        self.position("hero")
    }

    pub fn velocity(&self) -> Vec3 {
        self.frame.rotation.conjugate() * self.sim.world().get::<Velocity>(self.hero).unwrap().linear
    }

    pub fn character(&self) -> Character {
        self.sim.world().get::<Character>(self.hero).unwrap()
    }

    pub fn edit<T>(&mut self, change: impl FnOnce(&mut World, ObjectId) -> Result<T>) -> T {
        self.sim.edit(|world| change(world, self.hero)).unwrap()
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Character)) {
        self.edit(|world, hero| world.get_mut(hero).map(change));
    }

    pub fn resize(&mut self, radius: f32, height: f32) -> bool {
        self.edit(|world, hero| world.resize(hero, radius, height))
    }

    pub fn step(&mut self, input: PlayerInput) -> Tick {
        let before = self.transform(self.hero).position;
        self.sim.step(&InputFrame::solo(input)).unwrap();
        self.events.extend_from_slice(self.sim.events());
        let moved = self.frame.rotation.conjugate() * (self.transform(self.hero).position - before);
        Tick { feet: self.feet(), moved, grounded: self.character().is_grounded() }
    }

    pub fn hold(&mut self, input: PlayerInput, seconds: f32) -> Vec<Tick> {
        (0..(seconds * self.setting.rate as f32).round() as u32).map(|_| self.step(input)).collect()
    }

    pub fn count(&self, kind: EventKind) -> usize {
        self.events.iter().filter(|event| event.kind == kind).count()
    }
}

/// Asserts a condition, and shows the setting and the values on failure.
macro_rules! ensure {
    ($run:expr, $condition:expr $(, $value:expr)*) => {
        assert!($condition, "{} in {:?}: {:?}", stringify!($condition), $run.setting, ($(&$value,)*))
    };
}
pub(crate) use ensure;
