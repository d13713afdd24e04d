//! Ragdolls. Tickwork fits them to a generated skin, and the peers are given the bodies and joints that it made.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use tickwork_sim::math::{Quat, Vec3, sin_cos, vec3};
use tickwork_sim::rig::{Joint, Rig, SkinSample};
use tickwork_sim::scene::{JointSettings, ModelDef, ObjectDef, RagdollDef, SceneDef};
use tickwork_sim::{
    Body, Bounds, Collider, Content, Filter, ObjectId, Plain, RagdollMode, Shape, Sim, Transform,
};

use super::scenes::hills;
use super::{Form, Layout, Link, Piece, Role};
use crate::level;

/// Metres that the ground reaches each way, and from one of its hollows to the next.
const REACH: f32 = 25.0;
const HOLLOWS: f32 = 3.0 * PI;

/// Ragdolls that are all alike, and the bodies and joints of each.
#[derive(Clone, Debug)]
pub struct Dolls {
    /// Where each starts, at rest.
    pub places: Vec<Transform>,
    /// Whether they may sleep.
    pub sleep: bool,
    /// The bodies of one that is at the origin.
    pub limbs: Vec<DollLimb>,
    /// Its joints.
    pub joints: Vec<DollJoint>,
    /// Its limbs that overlap at rest but are not jointed, and do not collide either.
    pub overlapping: Vec<[usize; 2]>,
}

/// One body of a ragdoll.
#[derive(Clone, Debug)]
pub struct DollLimb {
    /// A box or a capsule.
    pub form: Form,
    /// Unscaled.
    pub pose: Transform,
    /// Kilograms.
    pub mass: f32,
}

/// A hinge if it has `limits`, and else a ball with a `swing` and a `twist`. Both have `friction`.
#[derive(Clone, Copy, Debug)]
pub struct DollJoint {
    /// The parent and the child, by their places in [`Dolls::limbs`].
    pub limbs: [usize; 2],
    /// In the space of each, with X for the axis.
    pub frames: [Transform; 2],
    /// Angles are the child's against the parent's.
    pub settings: JointSettings,
}

/// A person of fourteen bones, each in a tube of skin.
fn model() -> ModelDef {
    let trunk = [
        (None, 0.95, 1.08, 0.16),
        (Some(0), 1.08, 1.27, 0.14),
        (Some(1), 1.27, 1.52, 0.17),
        (Some(2), 1.54, 1.8, 0.1),
    ];
    let mut bones = Vec::from(
        trunk.map(|(parent, low, high, wide)| (parent, Vec3::Y * low, Vec3::Y * high, [wide, 0.1])),
    );
    for x in [1.0, -1.0] {
        let arm = [0.2, 0.48, 0.85].map(|out| vec3(x * out, 1.44, 0.0));
        let leg = [(0.92, 0.0), (0.5, 0.0), (0.06, 0.0), (0.04, 0.2)].map(|(y, z)| vec3(x * 0.1, y, z));
        for (mut parent, points, radii) in
            [(2, &arm[..], &[0.05, 0.04][..]), (0, &leg, &[0.075, 0.055, 0.04])]
        {
            for (span, &radius) in points.windows(2).zip(radii) {
                bones.push((Some(parent), span[0], span[1], [radius; 2]));
                parent = bones.len() as u32 - 1;
            }
        }
    }
    let (mut joints, mut triangles) = (Vec::new(), Vec::new());
    for (joint, &(parent, from, to, [wide, deep])) in (0..).zip(&bones) {
        let origin = parent.map_or(Vec3::ZERO, |parent| bones[parent as usize].1);
        joints.push(
            Joint::default().name(format!("bone{joint}")).parent(parent).rest(Transform::at(from - origin)),
        );
        let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
        let corner = |end: Vec3, at: u32| {
            let (sin, cos) = sin_cos(at as f32 * TAU / 12.0);
            (end + turn * vec3(cos * wide, 0.0, sin * deep), [(joint, 0.25); 4])
        };
        let quad = |at| {
            [
                [corner(from, at), corner(to, at), corner(to, at + 1)],
                [corner(from, at), corner(to, at + 1), corner(from, at + 1)],
            ]
        };
        triangles.extend((0..12).flat_map(quad));
    }
    let skin = SkinSample::of(triangles.into_iter());
    ModelDef::default()
        .rig(Arc::new(Rig::default().joints(joints)))
        .bounds(Bounds::fit(&skin.points))
        .skin(skin)
}

impl Dolls {
    /// Ragdolls of 70 kg at these places.
    pub fn new(places: Vec<Transform>, sleep: bool) -> Self {
        let mut dolls = Self {
            places: vec![Transform::IDENTITY],
            sleep,
            limbs: vec![],
            joints: vec![],
            overlapping: vec![],
        };
        let mut scene = SceneDef::default();
        dolls.add_to(&mut scene);
        let mut sim =
            Sim::new(Content::bake(scene).expect("the model has a skin"), &Plain).expect("it has no rules");
        let (ids, world) = (dolls.start(&mut sim), sim.world());
        let index = |id: ObjectId| ids.iter().position(|&it| it == id).expect("there is nothing else");
        let pose = |id: ObjectId| world.transform(id).expect("it was just made");
        for joint in world.joints().into_iter().map(|id| world.joint(id).expect("it was just listed")) {
            let ends = [(joint.other.expect("it has a parent"), 1), (joint.object, 0)];
            let frame = |(id, end): (_, usize)| {
                Transform::at(joint.anchors[end]).rotation(joint.frames[end]).relative_to(&pose(id))
            };
            dolls.joints.push(DollJoint {
                limbs: ends.map(|end| index(end.0)),
                frames: ends.map(frame),
                settings: joint.settings,
            });
        }
        for (at, &id) in ids.iter().enumerate() {
            let shape = world.get::<Collider>(id).expect("a limb has a shape").shape;
            let form = match shape {
                Shape::Box { size } => Form::Box(size),
                Shape::Capsule { radius, height } => {
                    Form::Capsule { radius, half_length: 0.5 * height - radius }
                }
                other => unreachable!("{other:?} is not fitted"),
            };
            dolls.limbs.push(DollLimb {
                form,
                pose: pose(id),
                mass: world.get::<Body>(id).expect("a limb is a body").mass,
            });
            let pairs = world.overlap(shape, pose(id), &Filter::default()).map(|other| [index(other), at]);
            dolls
                .overlapping
                .extend(pairs.filter(|pair| pair[0] < at && dolls.joints.iter().all(|it| it.limbs != *pair)));
        }
        Self { places, ..dolls }
    }

    /// Adds the objects, with their ragdolls off.
    pub fn add_to(&self, scene: &mut SceneDef) {
        let doll =
            ObjectDef::default().kind("doll").model(scene.add_model(model())).ragdoll(RagdollDef::default());
        scene.objects.extend(self.places.iter().map(|&place| doll.clone().transform(place)));
    }

    /// Turns them on, with no rolling resistance, and returns the limbs of each in turn.
    pub fn start(&self, sim: &mut Sim) -> Vec<ObjectId> {
        let started = sim.edit(|world| {
            let mut limbs = Vec::new();
            for doll in world.objects_of_kind("doll") {
                world.start_ragdoll(doll, RagdollMode::LIMP)?;
                limbs.extend(world.limbs(doll)?.iter().map(|limb| limb.object));
            }
            for &limb in &limbs {
                let body = world.get_mut::<Body>(limb)?;
                (body.rolling_resistance, body.sleep) = (0.0, self.sleep);
            }
            Ok(limbs)
        });
        started.expect("each has a ragdoll")
    }
}

/// The point of the ground at `x` and `z`: hills a metre high.
pub(super) fn ground(x: f32, z: f32) -> Vec3 {
    vec3(x, 0.1 * hills(4.0 * x, 4.0 * z).y, z)
}

impl Layout {
    /// Sixteen piles of ten, each over a hollow, lying level and a different way round.
    pub(super) fn add_ragdolls(&mut self) {
        let place = |at: u32| {
            let (pile, layer) = (at / 10, (at % 10) as f32);
            let over = vec3((pile % 4) as f32 - 1.25, 0.0, (pile / 4) as f32 - 2.0) * HOLLOWS;
            let turn =
                Quat::from_rotation_y(2.4 * at as f32) * Quat::from_rotation_x(FRAC_PI_2 + 0.02 * layer);
            Transform::at(over.with_y(0.3 + 0.6 * layer) - turn * Vec3::Y).rotation(turn)
        };
        let dolls = Dolls::new((0..160).map(place).collect(), true);
        self.forms = dolls.limbs.iter().map(|limb| limb.form.clone()).collect();
        for place in &dolls.places {
            let first = self.pieces.len();
            let link = |it: &DollJoint| Link {
                pieces: it.limbs.map(|at| first + at),
                anchors: it.frames.map(|it| it.position),
            };
            let piece = |(form, it): (usize, &DollLimb)| Piece {
                form,
                position: place.to_world(it.pose.position),
                role: Role::Free,
            };
            self.links.extend(dolls.joints.iter().map(link));
            self.pieces.extend(dolls.limbs.iter().enumerate().map(piece));
        }
        (self.terrain, self.sleep, self.dolls) = (Some(level::grid(REACH, 100, ground)), true, Some(dolls));
    }
}
