//! Floors, shapes, and a sim that is asked about by name.

pub use tickwork_sim::math::{self, Quat, Vec3, rotation, vec3};
pub use tickwork_sim::scene::*;
pub use tickwork_sim::*;

use crate::support;

pub const G: f32 = 9.81;
pub const CUBE: Shape = Shape::Box { size: Vec3::ONE };
/// How many kinds [`shape`] knows.
pub const SHAPES: usize = 6;

/// Ways of building a level floor about the origin.
#[derive(Clone, Copy, Debug)]
pub enum Floor {
    /// One box.
    Slab,
    /// Two triangles.
    Sheet,
    /// A mesh of 1 m squares.
    Tiles,
    /// Twenty flush boxes, in a row along X.
    Pavers,
}

pub const FLOORS: [Floor; 4] = [Floor::Slab, Floor::Sheet, Floor::Tiles, Floor::Pavers];

impl Floor {
    pub fn scene(self, tick_rate: u32, frame: Transform) -> SceneDef {
        let mut scene = SceneDef::default();
        scene.settings.tick_rate = tick_rate;
        let block = |center, size| support::block(frame.to_world(center), size).rotation(frame.rotation);
        let mut mesh = |cells, pitch| {
            let mesh = scene.add_mesh(grid(cells, pitch, |_, _| 0.0));
            ObjectDef::named("floor").transform(frame).shape(Shape::Mesh(mesh))
        };
        scene.objects = match self {
            Self::Slab => vec![block(Vec3::Y * -0.5, vec3(200.0, 1.0, 200.0)).name("floor")],
            Self::Sheet => vec![mesh(1, 200.0)],
            Self::Tiles => vec![mesh(40, 1.0)],
            Self::Pavers => {
                (0..20).map(|at| block(vec3(at as f32 - 9.5, -0.5, 0.0), vec3(1.0, 1.0, 40.0))).collect()
            }
        };
        scene
    }
}

pub fn flat() -> SceneDef {
    Floor::Slab.scene(60, Transform::IDENTITY)
}

pub fn weightless() -> SceneDef {
    let mut scene = SceneDef::default();
    scene.settings.gravity = Vec3::ZERO;
    scene
}

/// A square height field about the origin.
pub fn grid(cells: u32, pitch: f32, height: impl Fn(f32, f32) -> f32) -> MeshDef {
    let place = |at: u32| (at as f32 - 0.5 * cells as f32) * pitch;
    let point = |at: u32| {
        let (x, z) = (place(at % (cells + 1)), place(at / (cells + 1)));
        vec3(x, height(x, z), z)
    };
    let corners = (0..cells * cells).map(|cell| cell + cell / cells);
    let triangles =
        corners.flat_map(|at| [[at, at + cells + 1, at + 1], [at + 1, at + cells + 1, at + cells + 2]]);
    MeshDef::new((0..(cells + 1).pow(2)).map(point).collect(), triangles.collect())
}

/// The surface of a box.
pub fn cuboid(half: Vec3) -> MeshDef {
    let corner = |at: u32| Vec3::from([1, 2, 4].map(|bit| if at & bit == 0 { -1.0 } else { 1.0 })) * half;
    let quads = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
    MeshDef::new(
        (0..8).map(corner).collect(),
        quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
    )
}

/// One of the kinds of shape, about `size` across and no taller than it is said to be wide or tall. The hull is
/// lopsided, with its centre of mass off its origin.
pub fn shape(scene: &mut SceneDef, number: usize, size: Vec3) -> Shape {
    let radius = size.x * 0.5;
    match number % SHAPES {
        0 => Shape::Box { size },
        1 => Shape::Sphere { radius },
        2 => Shape::Capsule { radius: radius * 0.7, height: math::max(size.y, size.x) },
        3 => Shape::Cylinder { radius, height: size.y },
        4 => Shape::Ellipsoid { radii: size * 0.5 },
        _ => {
            let mut mesh = cuboid(size * 0.5);
            mesh.points
                .iter_mut()
                .filter(|point| point.y > 0.0)
                .for_each(|point| *point *= vec3(0.3, 1.0, 0.6));
            mesh.points[0].x *= 0.5;
            Shape::Hull(scene.add_mesh(mesh))
        }
    }
}

pub fn body(name: &str, shape: Shape, at: Vec3) -> ObjectDef {
    ObjectDef::named(name).at(at).shape(shape).motion(BodyDef::default())
}

/// A body that never sleeps, so that sleep can hide no creep.
pub fn wakeful() -> BodyDef {
    BodyDef::default().sleep(false)
}

pub fn surface(friction: f32, restitution: f32) -> Surface {
    Surface::new(friction, restitution)
}

pub struct Lab {
    pub sim: Sim,
    /// What every step is given.
    pub input: InputFrame,
    events: Vec<Event>,
}

impl Lab {
    pub fn new(scene: SceneDef) -> Self {
        Self { sim: support::start(scene), input: InputFrame::default(), events: Vec::new() }
    }

    pub fn step(&mut self) -> &mut Self {
        self.events.extend(support::run_with(&mut self.sim, &self.input, 1));
        self
    }

    /// Steps until `done`, and says whether that was within the time.
    pub fn run_until(&mut self, seconds: f32, mut done: impl FnMut(&Self) -> bool) -> bool {
        (0..self.sim.world().ticks(seconds)).any(|_| done(self.step()))
    }

    pub fn run(&mut self, seconds: f32) -> &mut Self {
        self.run_until(seconds, |_| false);
        self
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut World) -> Result) -> &mut Self {
        self.sim.edit(change).unwrap();
        self
    }

    pub fn id(&self, name: &str) -> ObjectId {
        support::id(&self.sim, name)
    }

    pub fn get<T: Data>(&self, name: &str) -> T {
        self.sim.world().get(self.id(name)).unwrap()
    }

    pub fn pose(&self, name: &str) -> Transform {
        self.get(name)
    }

    pub fn position(&self, name: &str) -> Vec3 {
        self.pose(name).position
    }

    pub fn velocity(&self, name: &str) -> Velocity {
        self.get(name)
    }

    pub fn asleep(&self, name: &str) -> bool {
        self.get::<Body>(name).is_asleep()
    }

    pub fn grounded(&self, name: &str) -> bool {
        self.get::<Object>(name).is_grounded()
    }

    /// How far a shape reaches along a unit direction, worked out here from its definition.
    pub fn reach(&self, name: &str, direction: Vec3) -> f32 {
        let pose = self.pose(name);
        let local = pose.rotation.inverse() * direction * pose.scale;
        pose.position.dot(direction)
            + match self.get::<Collider>(name).shape {
                Shape::Box { size } => local.abs().dot(size * 0.5),
                Shape::Sphere { radius } => local.length() * radius,
                Shape::Ellipsoid { radii } => (local * radii).length(),
                Shape::Capsule { radius, height } => {
                    local.length() * radius + local.y.abs() * (height * 0.5 - radius)
                }
                Shape::Cylinder { radius, height } => {
                    local.with_y(0.0).length() * radius + local.y.abs() * height * 0.5
                }
                Shape::Hull(mesh) => {
                    let points = &self.sim.content().scene().meshes[mesh.index()].points;
                    points.iter().map(|point| point.dot(local)).fold(f32::MIN, math::max)
                }
                other => panic!("{other:?} is no body"),
            }
    }

    /// The height of a shape's lowest point.
    pub fn lowest(&self, name: &str) -> f32 {
        -self.reach(name, Vec3::NEG_Y)
    }

    /// Every `contact` event so far.
    pub fn contacts(&self) -> Vec<Event> {
        self.events(EventKind::Contact)
    }

    pub fn events(&self, kind: EventKind) -> Vec<Event> {
        self.events.iter().filter(|event| event.kind == kind).cloned().collect()
    }

    /// Linear momentum, angular momentum about the origin, and kinetic plus potential energy, over all bodies.
    pub fn totals(&self) -> (Vec3, Vec3, f32) {
        let world = self.sim.world();
        world.objects_with::<Body>().fold((Vec3::ZERO, Vec3::ZERO, 0.0), |(linear, angular, energy), id| {
            let (mass, velocity) = (world.get::<Body>(id).unwrap().mass, world.velocity(id).unwrap());
            let (center, spinning) =
                (world.center_of_mass(id).unwrap(), world.inertia(id).unwrap() * velocity.spin);
            let moving = velocity.linear * mass;
            let height = -mass * world.content().settings().gravity.dot(center);
            let own = 0.5 * (moving.dot(velocity.linear) + spinning.dot(velocity.spin)) + height;
            (linear + moving, angular + center.cross(moving) + spinning, energy + own)
        })
    }
}

/// The first player walks forward, or backward for −1.
pub fn walking(forward: f32) -> InputFrame {
    InputFrame::solo(PlayerInput::idle().moving(0.0, forward))
}
