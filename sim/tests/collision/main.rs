//! Queries, projectiles, ghosts and movers, through the public API.

mod ghosts;
mod movers;
mod projectiles;
mod queries;
#[path = "../support/mod.rs"]
mod support;
mod swings;
mod traffic;

use tickwork_sim::math::{Vec3, rotation, vec3};
use tickwork_sim::scene::{MeshDef, MoverDef, ObjectDef, SceneDef};
use tickwork_sim::{Rng, Shape, Sim, Transform};

fn ball(name: &str, center: Vec3, radius: f32) -> ObjectDef {
    ObjectDef::named(name).at(center).shape(Shape::Sphere { radius })
}

fn moving(velocity: Vec3) -> MoverDef {
    MoverDef::default().velocity(velocity)
}

fn velocity(sim: &Sim, name: &str) -> Vec3 {
    sim.world().velocity(support::id(sim, name)).unwrap().linear
}

fn at_rate(mut scene: SceneDef, rate: u32) -> SceneDef {
    scene.settings.tick_rate = rate;
    scene
}

/// One of each primitive, each about 1 m across and 1 m high.
const SHAPES: [Shape; 5] = [
    Shape::Box { size: vec3(0.8, 1.0, 1.2) },
    Shape::Sphere { radius: 0.5 },
    Shape::Ellipsoid { radii: vec3(0.7, 0.5, 0.3) },
    Shape::Capsule { radius: 0.3, height: 1.0 },
    Shape::Cylinder { radius: 0.4, height: 1.0 },
];

fn any_pose(rng: &mut Rng, reach: f32) -> Transform {
    let turn = rng.direction() * 3.0;
    Transform::at(rng.direction() * rng.range(0.0..reach)).rotation(rotation(turn.x, turn.y, turn.z))
}

/// A square in the plane y = 0, from −1 to 1, of `cells` × `cells` quads.
fn sheet(cells: u32) -> MeshDef {
    let (row, place) = (cells + 1, |at: u32| at as f32 / cells as f32 * 2.0 - 1.0);
    let corners = (0..cells * cells).map(|cell| cell / cells * row + cell % cells);
    MeshDef::new(
        (0..row * row).map(|at| vec3(place(at % row), 0.0, place(at / row))).collect(),
        corners.flat_map(|at| [[at, at + row, at + 1], [at + 1, at + row, at + row + 1]]).collect(),
    )
}

/// A closed room that reaches `half` each way from `pose`, of six separate walls that only meet at their edges.
fn room(pose: Transform, half: f32, of_meshes: bool) -> SceneDef {
    let mut scene = SceneDef::default();
    let mesh = scene.add_mesh(sheet(4));
    for side in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let (shape, depth) = match of_meshes {
            true => (Shape::Mesh(mesh), 0.0),
            false => (Shape::Box { size: vec3(2.0, 0.2 / half, 2.0) }, 0.1),
        };
        let turn = tickwork_sim::math::Quat::from_rotation_arc(Vec3::Y, side);
        let wall = Transform::at(side * (half + depth)).rotation(turn).scale(Vec3::splat(half));
        scene.add(ObjectDef::default().transform(pose.compose(&wall)).shape(shape));
    }
    scene
}
