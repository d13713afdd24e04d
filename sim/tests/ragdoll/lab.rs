//! A model with a ragdoll in a level, and what is measured of it. The content crate's tests use it on real models.
#![allow(dead_code, reason = "no one binary uses all of it")]

use tickwork_sim::math::{Quat, Vec3, max, min, vec3};
use tickwork_sim::scene::{
    AnimationDef, CharacterDef, JointKind, MeshDef, ModelDef, ObjectDef, RagdollDef, SceneDef,
};
use tickwork_sim::{
    Body, Collider, Content, Filter, InputFrame, ObjectId, Plain, RagdollMode, RagdollState, Shape, Sim,
    Transform,
};

/// A model, with the scale that brings it to metres and the clip in which it runs.
#[derive(Clone)]
pub struct Figure {
    pub name: String,
    pub model: ModelDef,
    pub scale: f32,
    pub run: u32,
}

impl Figure {
    /// A scene that has the model, and an object of it that is called `doll`, for the caller to add.
    pub fn stage(&self) -> (SceneDef, ObjectDef) {
        let mut scene = SceneDef::default();
        let doll = ObjectDef::named("doll").model(scene.add_model(self.model.clone()));
        (scene, doll.scale(Vec3::splat(self.scale)).ragdoll(RagdollDef::default()))
    }

    /// The same with a floor, where it is a character that runs and otherwise stands at rest.
    pub fn runner(&self) -> (SceneDef, ObjectDef) {
        let (mut scene, doll) = self.stage();
        add_boxes(&mut scene, &[FLOOR], false);
        (
            scene,
            doll.motion(CharacterDef::default().radius(0.2).height(1.0))
                .animation(AnimationDef::default().run(self.run)),
        )
    }

    pub fn size(&self) -> Vec3 {
        self.model.bounds.aabb.size() * self.scale
    }
}

/// A centre and a size.
pub type Block = (Vec3, Vec3);

pub const FLOOR: Block = (vec3(0.0, -0.5, 0.0), vec3(100.0, 1.0, 100.0));

/// Twelve steps that go down toward +Z from a height of 2.4 m, and the floor.
pub fn stairs() -> Vec<Block> {
    let step =
        |at: u32| (vec3(0.0, 1.2 - 0.1 * at as f32, 0.3 * at as f32), vec3(8.0, 2.4 - 0.2 * at as f32, 0.3));
    (0..12).map(step).chain([FLOOR]).collect()
}

/// Adds static boxes, or one triangle mesh of them all.
pub fn add_boxes(scene: &mut SceneDef, blocks: &[Block], as_mesh: bool) {
    if !as_mesh {
        return scene
            .objects
            .extend(blocks.iter().map(|&(at, size)| ObjectDef::default().at(at).shape(Shape::Box { size })));
    }
    let mut mesh = MeshDef::default();
    for (first, (center, size)) in (0..).step_by(8).zip(blocks) {
        let sign = |corner: u32| Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -0.5 } else { 0.5 }));
        mesh.points.extend((0..8).map(|corner| center + size * sign(corner)));
        let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        mesh.triangles.extend(triangles.map(|triangle| triangle.map(|corner| first + corner)));
    }
    let shape = Shape::Mesh(scene.add_mesh(mesh));
    scene.add(ObjectDef::default().shape(shape));
}

pub struct Lab {
    pub sim: Sim,
    pub doll: ObjectId,
}

impl Lab {
    pub fn new(mut scene: SceneDef, doll: ObjectDef) -> Self {
        scene.add(doll);
        let sim = Sim::new(Content::bake(scene).unwrap_or_else(|error| panic!("{error}")), &Plain).unwrap();
        Self { doll: sim.world().find("doll").unwrap(), sim }
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.sim.step(&InputFrame::default()).unwrap());
    }

    pub fn start(&mut self, mode: RagdollMode<'_>) {
        self.sim.edit(|world| world.start_ragdoll(self.doll, mode)).unwrap();
    }

    pub fn stop(&mut self, seconds: f32) {
        self.sim.edit(|world| world.stop_ragdoll(self.doll, seconds)).unwrap();
    }

    pub fn state(&self) -> RagdollState {
        self.sim.world().ragdoll_state(self.doll).unwrap()
    }

    pub fn transform(&self) -> Transform {
        self.sim.world().transform(self.doll).unwrap()
    }

    pub fn velocity(&self) -> Vec3 {
        self.sim.world().velocity(self.doll).unwrap().linear
    }

    pub fn bone(&self, name: &str) -> Transform {
        self.sim.world().bone(self.doll, name).unwrap()
    }

    /// The names of the bones that have bodies now.
    pub fn limbs(&self) -> Vec<String> {
        self.sim.world().limbs(self.doll).unwrap().iter().map(|limb| limb.bone.name.to_owned()).collect()
    }

    /// Where a renderer puts each joint that moves the skin.
    pub fn drawn(&self) -> Vec<Vec3> {
        let (snapshot, mut joints) = (self.sim.snapshot(), Vec::new());
        let instance = snapshot.instance(self.doll).unwrap();
        let appearance = &snapshot.content.appearances()[instance.appearance.0 as usize];
        let model = &snapshot.content.scene().models[appearance.model.unwrap().index()];
        model.rig.pose_with(snapshot.clips_of(instance), snapshot.poses_of(instance), &mut joints);
        let place = instance.transform.world_matrix() * appearance.model_offset.world_matrix();
        let skinned = std::collections::BTreeSet::from_iter(&model.skin.joints);
        skinned.into_iter().map(|&joint| (place * joints[joint as usize]).w_axis.truncate()).collect()
    }

    /// The widest gap between the anchors of any joint.
    pub fn gap(&self) -> f32 {
        let world = self.sim.world();
        world
            .joints()
            .iter()
            .map(|&id| world.joint(id).unwrap().anchors)
            .map(|[a, b]| a.distance(b))
            .fold(0.0, max)
    }

    /// The furthest that any joint is past its limits, in degrees.
    pub fn overshoot(&self) -> f32 {
        let world = self.sim.world();
        let past = |id| {
            let joint = world.joint(id).unwrap();
            let [low, high] = joint.settings.limits.or(joint.settings.twist).unwrap_or([-4.0, 4.0]);
            let cone = joint.settings.swing.unwrap_or(if joint.kind == JointKind::Hinge { 0.0 } else { 4.0 });
            max(joint.swing - cone, max(low - joint.angle, joint.angle - high)).to_degrees()
        };
        world.joints().into_iter().map(past).fold(0.0, max)
    }

    /// Whether any body is more than `depth` inside the level.
    pub fn is_sunk(&self, depth: f32) -> bool {
        let world = self.sim.world();
        world.objects_with::<Body>().any(|id| {
            let core = match world.get::<Collider>(id).unwrap().shape {
                Shape::Box { size } => Shape::Box { size: (size - 2.0 * depth).max(Vec3::splat(1e-3)) },
                Shape::Capsule { radius, height } => {
                    let less = min(depth, radius - 1e-3);
                    Shape::Capsule { radius: radius - less, height: height - 2.0 * less }
                }
                other => other,
            };
            let pose = world.transform(id).unwrap();
            pose.position.y < 0.0
                || world.overlap(core, pose, &Filter::default()).any(|it| !world.has::<Body>(it))
        })
    }

    /// The speed of the fastest body.
    pub fn fastest(&self) -> f32 {
        let world = self.sim.world();
        world.objects_with::<Body>().map(|id| world.velocity(id).unwrap().linear.length()).fold(0.0, max)
    }

    pub fn all_sleep(&self) -> bool {
        let world = self.sim.world();
        world.objects_with::<Body>().all(|id| world.get::<Body>(id).unwrap().is_asleep())
    }
}

/// The furthest that any point is from its twin.
pub fn furthest(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, max)
}

/// The angle between two rotations, in degrees.
pub fn degrees(a: Quat, b: Quat) -> f32 {
    2.0 * tickwork_sim::math::asin(min((a * b.conjugate()).xyz().length(), 1.0)).to_degrees()
}
