//! Making, reading, changing and removing joints.

use super::{JointState, Joints, Mooring, check_joint, check_settings, kinds};
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{JointMemory, MainAxis, twist_and_swing};
use crate::math::{Quat, Vec3};
use crate::scene::components::Origin;
use crate::scene::{JointDef, JointId, JointKind, JointSettings};
use crate::systems::body::forces::stir;
use crate::systems::body::parts::owner;
use crate::{Error, Kind, ObjectId, Result, Transform, World, limits};

/// How long a joint's axis is drawn, in metres.
const DRAWN_SIZE: f32 = 0.25;

/// A joint as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// What it leaves free.
    pub kind: JointKind,
    /// The object that has it.
    pub object: ObjectId,
    /// What that is joined to; `None` is the world.
    pub other: Option<ObjectId>,
    /// The object's anchor and the other's, in the world.
    pub anchors: [Vec3; 2],
    /// Their frames, in the world. X is the axis, and the two line up in the pose that angles are measured from.
    pub frames: [Quat; 2],
    /// How far the object has turned about the axis since the start, in radians. A hinge counts whole turns.
    pub angle: f32,
    /// How far the two axes have swung apart, in radians.
    pub swing: f32,
    /// How far a slider has moved since the start, or how long a distance joint is, in metres.
    pub travel: f32,
    /// What it pulled the object with over the last step that moved it, in newtons.
    pub force: Vec3,
    /// And twisted it with about its anchor, in newton-metres.
    pub torque: Vec3,
    /// Its limits, motor and the rest.
    pub settings: JointSettings,
}

/// A joint in the pose that two objects have now.
fn fasten(world: &World, object: ObjectId, other: Option<ObjectId>, def: &JointDef) -> Option<JointState> {
    let ours = world.peek(object, Transform::clone)?;
    let theirs = other.map_or(Some(Transform::IDENTITY), |other| world.peek(other, Transform::clone))?;
    let frame = Quat::from_rotation_arc(Vec3::X, (def.axis.normalize() * ours.scale).normalize_or(Vec3::Y))
        .normalize();
    let anchors = [def.anchor, def.to_anchor.unwrap_or_else(|| theirs.to_local(ours.to_world(def.anchor)))];
    let apart = ours.to_world(anchors[0]) - theirs.to_world(anchors[1]);
    let start = match def.kind {
        JointKind::Slider if def.to_anchor.is_some() => apart.dot(ours.rotation * frame * Vec3::X),
        JointKind::Distance => apart.length(),
        _ => 0.0,
    };
    let moored = [(Some(object), ours), (other, theirs)].into_iter().find_map(
        |(id, Transform { position, rotation, .. })| {
            id.filter(|&id| owner(world, id).is_none()).map(|id| Mooring {
                id,
                position,
                rotation,
                jumped: false,
            })
        },
    );
    Some(JointState {
        id: JointId(0),
        kind: def.kind,
        name: def.name.as_deref().map_or(Kind::NONE, Kind::new),
        object,
        other,
        anchors,
        frames: [frame, (theirs.rotation.conjugate() * ours.rotation * frame).normalize()],
        start,
        settings: def.settings,
        resting: false,
        mooring: moored,
        supple: false,
        memory: JointMemory { position: start, ..JointMemory::default() },
    })
}

/// Wakes what a joint holds.
pub(super) fn rouse(world: &mut World, joint: &JointState) {
    for end in joint.ends() {
        owner(world, end).into_iter().for_each(|body| stir(world, body));
    }
}

fn insert(world: &mut World, joint: JointState) -> Result<JointId> {
    let joints = world.resources.get_mut::<Joints>();
    if joints.list.len() >= limits::JOINTS {
        return Err(Error::refused(format!(
            "there would be more than the limit of {} joints",
            limits::JOINTS
        )));
    }
    let id = JointId(joints.next);
    joints.next += 1;
    joints.list.push(JointState { id, ..joint });
    rouse(world, &joint);
    Ok(id)
}

/// Makes the joints of objects that were just made from these blueprints, which are in order.
pub(super) fn make_authored(world: &mut World, made: &[(Origin, ObjectId)]) -> Result {
    let content = std::sync::Arc::clone(&world.content);
    let id = |origin: Origin| content.made_from(origin, made);
    for &(origin, object) in made {
        for (def, other) in
            content.def(origin).joints.iter().zip(content.joints.get(&origin).into_iter().flatten())
        {
            // A prefab's joint to an object of the scene goes with that object.
            if let Some(joint) = fasten(world, object, other.and_then(id), def) {
                insert(world, joint)?;
            }
        }
    }
    Ok(())
}

impl World {
    /// Joins `object` to `other` in the pose that they have now. With no `other`, it is to the scene's object that
    /// [`JointDef::to`] names, or else to the world. The joint goes when either is despawned, and rests while either is
    /// disabled or neither is a body.
    ///
    /// ```
    /// use tickwork_sim::math::{Vec3, vec3};
    /// use tickwork_sim::scene::{BodyDef, JointDef, JointKind, Motor, ObjectDef, SceneDef};
    /// use tickwork_sim::{Content, InputFrame, Plain, Shape, Sim};
    ///
    /// let mut scene = SceneDef::default();
    /// scene.add(ObjectDef::named("door").shape(Shape::Box { size: vec3(1.0, 2.0, 0.05) }).motion(BodyDef::default()));
    /// let mut sim = Sim::new(Content::bake(scene)?, &Plain)?;
    /// let hinge = JointDef::new(JointKind::Hinge).anchor(Vec3::X * -0.5).motor(Motor::default().target(1.0));
    /// let hinge = sim.edit(|world| world.add_joint(world.find("door")?, None, &hinge))?;
    /// for _ in 0..60 {
    ///     sim.step(&InputFrame::default())?;
    /// }
    /// assert!((sim.world().joint(hinge)?.angle - 1.0).abs() < 0.01);
    /// # Ok::<(), tickwork_sim::Error>(())
    /// ```
    pub fn add_joint(
        &mut self,
        object: ObjectId,
        other: impl Into<Option<ObjectId>>,
        def: &JointDef,
    ) -> Result<JointId> {
        self.settle_write();
        let other =
            other.into().map(Ok).or_else(|| def.to.as_deref().map(|name| self.find(name))).transpose()?;
        [Some(object), other].into_iter().flatten().try_for_each(|id| self.require(id))?;
        check_joint(def).map_err(|invalid| invalid.into_error(Some(self.label(object)), "joint"))?;
        if other == Some(object) {
            return Err(Error::refused(format!("{} cannot be joined to itself", self.label(object))));
        }
        let joint = fasten(self, object, other, def).filter(|it| crate::value::hash(0, it).finite);
        insert(
            self,
            joint.ok_or_else(|| {
                Error::refused("a joint needs both objects to have a finite pose".to_owned())
            })?,
        )
    }

    fn joint_index(&self, id: JointId) -> Result<usize> {
        let list = &self.resources.get::<Joints>().list;
        let at = list.binary_search_by_key(&id, |joint| joint.id).ok();
        at.filter(|&at| list[at].ends().all(|end| self.exists(end))).ok_or_else(|| {
            Error::refused(format!(
                "{id} is gone: it broke or was removed, or one of its objects was despawned"
            ))
        })
    }

    /// Whether a joint is still there.
    pub fn has_joint(&self, id: JointId) -> bool {
        self.joint_index(id).is_ok()
    }

    /// A joint's pose, load and settings.
    pub fn joint(&self, id: JointId) -> Result<Joint> {
        let it = &self.resources.get::<Joints>().list[self.joint_index(id)?];
        let [ours, theirs] = it.placed(self).expect("both objects exist");
        let (frames, apart) = ([ours.rotation, theirs.rotation], ours.position - theirs.position);
        let (twist, swing) = twist_and_swing(frames);
        let turns = if it.kind == JointKind::Hinge {
            ((it.memory.position - twist) / std::f32::consts::TAU).round()
        } else {
            0.0
        };
        let travel = match it.freedom().main {
            MainAxis::Twist => 0.0,
            MainAxis::Slide => apart.dot(theirs.right()) - it.start,
            MainAxis::Distance => apart.length(),
        };
        Ok(Joint {
            kind: it.kind,
            object: it.object,
            other: it.other,
            anchors: [ours.position, theirs.position],
            frames,
            angle: twist + turns * std::f32::consts::TAU,
            swing,
            travel,
            force: it.memory.force,
            torque: it.memory.torque,
            settings: it.settings,
        })
    }

    /// Changes a joint's settings. If they come out different, that wakes what it holds.
    pub fn edit_joint(&mut self, id: JointId, change: impl FnOnce(&mut JointSettings)) -> Result {
        self.settle_write();
        let at = self.joint_index(id)?;
        let joint = self.resources.get::<Joints>().list[at];
        let mut settings = joint.settings;
        change(&mut settings);
        check_settings(joint.kind, &settings)
            .map_err(|it| it.into_error(Some(self.label(joint.object)), "joint"))?;
        if settings != joint.settings {
            self.resources.get_mut::<Joints>().list[at].settings = settings;
            rouse(self, &joint);
        }
        Ok(())
    }

    /// Removes a joint, with no event.
    pub fn remove_joint(&mut self, id: JointId) -> Result {
        self.settle_write();
        let at = self.joint_index(id)?;
        let joint = self.resources.get_mut::<Joints>().list.remove(at);
        rouse(self, &joint);
        Ok(())
    }

    fn joints_where(&self, wanted: impl Fn(&JointState) -> bool) -> impl Iterator<Item = JointId> {
        let list = self.resources.get::<Joints>().list.iter();
        list.filter(move |it| wanted(it) && it.ends().all(|end| self.exists(end))).map(|it| it.id)
    }

    /// Every joint, oldest first.
    pub fn joints(&self) -> Vec<JointId> {
        self.joints_where(|_| true).collect()
    }

    /// The joints that hold an object at either end, oldest first.
    pub fn joints_of(&self, id: ObjectId) -> Vec<JointId> {
        self.joints_where(|it| it.ends().any(|end| end == id)).collect()
    }

    /// The oldest joint of this name that holds an object at either end.
    pub fn find_joint(&self, id: ObjectId, name: &str) -> Result<JointId> {
        self.require(id)?;
        let called = Kind::new(name);
        let found = self.joints_where(|it| it.name == called && it.ends().any(|end| end == id)).next();
        found.ok_or_else(|| Error::refused(format!("{} has no joint called {name:?}", self.label(id))))
    }
}

/// Draws each joint's anchors, axis and limits.
pub(crate) fn outline_joints(world: &World, pen: &mut Pen<'_>) {
    for joint in &world.resources.get::<Joints>().list {
        let Some(frames) = joint.placed(world) else { continue };
        let frames = frames.map(|frame| frame.scale(Vec3::splat(DRAWN_SIZE)));
        pen.line(frames[0].position, frames[1].position);
        for (frame, axis) in frames.iter().flat_map(|frame| Vec3::AXES.map(|axis| (frame, axis))) {
            let reach = if axis == Vec3::X && joint.kind != JointKind::Distance { 1.0 } else { 0.2 };
            pen.line(frame.to_world(axis * -0.2), frame.to_world(axis * reach));
        }
        kinds::of(joint.kind).outline(&joint.freedom(), &frames, pen);
    }
}
