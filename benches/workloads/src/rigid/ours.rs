//! A layout, played by Tickwork through its public API with default settings.

use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::scene::{BodyDef, KinematicDef, MeshDef, ObjectDef, PathKey, SceneDef};
use tickwork_sim::{Content, InputFrame, Layers, ObjectId, Plain, Shape, Sim, Surface, Threads};

use super::{Form, Layout, Physics, Piece, Role, joints};
use crate::Stages;

/// A [`Sim`] of a layout.
pub struct Ours {
    sim: Sim,
    input: InputFrame,
    pieces: Vec<ObjectId>,
}

tickwork_sim::brief_debug!(Ours { sim });

impl Ours {
    /// Bakes the layout and starts it.
    pub fn new(layout: &Layout, threads: usize) -> Self {
        let content = Content::bake(scene(layout)).expect("every layout is a valid scene");
        let mut sim = Sim::new(content, &Plain).expect("it has no rules");
        sim.set_threads(Threads::new(threads));
        Stages::start(&mut sim);
        let limbs = layout.dolls.as_ref().map(|dolls| dolls.start(&mut sim));
        let find = |at: usize| sim.world().find(&name(at)).expect("each piece is named");
        let pieces = limbs.unwrap_or_else(|| (0..layout.pieces.len()).map(find).collect());
        Self { pieces, input: InputFrame::default(), sim }
    }

    /// What the stages of its ticks have taken.
    pub fn stages(&self) -> Stages {
        Stages::of(&self.sim, self.sim.tick() as u32)
    }

    /// A hash of all of its state.
    pub fn checksum(&self) -> u64 {
        self.sim.checksum()
    }
}

impl Physics for Ours {
    fn step(&mut self) {
        self.sim.step(&self.input).expect("no scene makes a step fail");
    }

    fn poses(&self) -> Vec<(Vec3, Quat)> {
        let poses =
            self.pieces.iter().map(|&id| self.sim.world().transform(id).expect("nothing is despawned"));
        poses.map(|pose| (pose.position, pose.rotation)).collect()
    }
}

pub(super) fn name(piece: usize) -> String {
    format!("piece{piece}")
}

fn scene(layout: &Layout) -> SceneDef {
    let mut scene = SceneDef::default();
    let surface = Surface::new(Layout::FRICTION, layout.restitution);
    let solid = |shape: Shape| ObjectDef::default().shape(shape).surface(surface);
    if let Some(terrain) = layout.terrain.clone() {
        let mesh = scene.add_mesh(MeshDef::new(terrain.points, terrain.triangles));
        scene.add(solid(Shape::Mesh(mesh)));
    }
    for block in &layout.blocks {
        scene.add(solid(Shape::Box { size: block.size }).at(block.center));
    }
    if let Some(dolls) = &layout.dolls {
        dolls.add_to(&mut scene);
        return scene;
    }
    let meets = if layout.collide { Layers::ALL } else { Layers::NONE };
    let forms = layout.forms.iter().map(|form| solid(shape(&mut scene, form)).collides_with(meets));
    let forms: Vec<ObjectDef> = forms.collect();
    let object = |(at, piece): (usize, &Piece)| {
        let object = forms[piece.form].clone().name(name(at)).at(piece.position);
        match piece.role {
            Role::Free => object
                .motion(BodyDef::default().mass(Layout::MASS).rolling_resistance(0.0).sleep(layout.sleep)),
            Role::Fixed => object,
            Role::Pusher => {
                let key = |second: u32| PathKey::at(second as f32).position(Layout::pusher_at(second * 60));
                object.motion(KinematicDef::default().keys((0..=Layout::LAP).map(key).collect()))
            }
        }
    };
    let mut objects: Vec<ObjectDef> = layout.pieces.iter().enumerate().map(object).collect();
    joints::join(&mut objects, &layout.links);
    scene.objects.extend(objects);
    scene
}

fn shape(scene: &mut SceneDef, form: &Form) -> Shape {
    match *form {
        Form::Box(size) => Shape::Box { size },
        Form::Ball(radius) => Shape::Sphere { radius },
        Form::Capsule { radius, half_length } => {
            Shape::Capsule { radius, height: 2.0 * (half_length + radius) }
        }
        Form::Hull(ref points) => Shape::Hull(scene.add_mesh(MeshDef::new(points.clone(), Vec::new()))),
    }
}
