//! Dragging a body by hand, as a debugger's mouse does.
//!
//! A drag is a command of the host's, sent on every tick that it lasts, so it is recorded like any input and keeps no state.

use serde::{Deserialize, Serialize};

use crate::math::{Vec3, min};
use crate::systems::body::{self, Inertial};
use crate::value::Value;
use crate::{Command, Object, ObjectId, Rules, World};

/// The share of the way to the target that the held point closes in a second. Higher: it jerks. Lower: it trails.
const FIRMNESS: f32 = 12.0;
/// The fastest that the held point is drawn, in metres a second. Higher: it overshoots a far target.
const FASTEST: f32 = 25.0;
/// The strongest pull, in newtons for each kilogram of the body. Weaker: a ragdoll cannot be lifted by a limb.
const STRENGTH: f32 = 400.0;
/// The share of its spin that a held body loses in a second. Lower: it swings about the held point for long.
const STEADYING: f32 = 6.0;
/// Passes over the three axes that find the pull. Fewer: a body that is held by a corner sags.
const PASSES: usize = 6;

/// Pulls a point of a body toward a place for one tick. Only the host can send it: it never crosses a network.
///
/// ```
/// use tickwork_sim::math::Vec3;
/// use tickwork_sim::scene::{BodyDef, ObjectDef, SceneDef};
/// use tickwork_sim::{Content, Drag, InputFrame, Plain, Shape, Sim};
///
/// let mut scene = SceneDef::default();
/// scene.add(ObjectDef::named("crate").shape(Shape::Box { size: Vec3::ONE }).motion(BodyDef::default()));
/// let mut sim = Sim::new(Content::bake(scene)?, &Plain)?;
/// let id = sim.world().find("crate")?;
/// let mut frame = InputFrame::default();
/// frame.commands.push(Drag::new(id, Vec3::ZERO, Vec3::X * 2.0).command(sim.world()));
/// (0..90).try_for_each(|_| sim.step(&frame))?;
/// assert!(sim.world().transform(id)?.position.distance(Vec3::X * 2.0) < 0.01);
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drag {
    /// A body, or something that is attached to one. Any other object stays where it is.
    pub object: ObjectId,
    /// The point that is held, in the object's own space.
    #[serde(default)]
    pub anchor: Vec3,
    /// Where it is pulled to, in the world.
    pub target: Vec3,
}

impl Drag {
    /// The name of its command, in frames and input scripts.
    pub const NAME: &'static str = "tickwork_drag";

    /// Holds `object` by `anchor`, and pulls that to `target`.
    pub const fn new(object: ObjectId, anchor: Vec3, target: Vec3) -> Self {
        Self { object, anchor, target }
    }

    /// The command to put in a frame. It has the object's name if the scene gives one, and so survives an edit of the scene.
    pub fn command(&self, world: &World) -> Command {
        let object =
            world.content.name(self.object).map_or(Value::Id(self.object), |it| Value::Text(it.into()));
        let point = |point: Vec3| Value::List(point.to_array().map(Value::F32).into());
        let fields = [("object", object), ("anchor", point(self.anchor)), ("target", point(self.target))];
        Command::new(
            Self::NAME,
            Value::Map(fields.map(|(key, value)| (Value::Text(key.into()), value)).into()),
        )
    }

    /// Whether a drag would move this object.
    pub fn moves(world: &World, object: ObjectId) -> bool {
        held(world, object).is_some()
    }
}

pub(crate) fn register(rules: &mut Rules) {
    rules.host_command::<Drag>(Drag::NAME);
}

/// Before the bodies move.
pub(crate) fn step(world: &mut World) {
    for at in 0..world.commands.len() {
        if let Some(&drag) = world.commands[at].1.downcast_ref::<Drag>() {
            pull(world, drag);
        }
    }
}

fn held(world: &World, object: ObjectId) -> Option<Inertial> {
    Inertial::of(world, object).filter(|it| world.peek(it.id, Object::is_active) == Some(true))
}

fn pull(world: &mut World, drag: Drag) -> Option<()> {
    let (held, dt) = (held(world, drag.object)?, world.dt());
    let point = world.transform(drag.object).ok()?.to_world(drag.anchor);
    let (arm, mut velocity) = (point - held.center, held.coasting(dt));
    let braking = velocity.spin * -min(STEADYING * dt, 0.5);
    velocity.spin += braking;
    let wanted = ((drag.target - point) * min(FIRMNESS, 0.5 / dt)).clamp_length_max(FASTEST);

    // Gauss-Seidel on a point constraint, which needs no inverse and so passes over locked axes.
    let response =
        |impulse: Vec3| held.inverse_mass * impulse + (held.inverse_inertia * arm.cross(impulse)).cross(arm);
    let (missing, mut impulse) = (wanted - velocity.linear - velocity.spin.cross(arm), Vec3::ZERO);
    for axis in (0..PASSES).flat_map(|_| Vec3::AXES) {
        let give = response(axis).dot(axis);
        if give * held.body.mass > 1e-3 {
            impulse += axis * ((missing - response(impulse)).dot(axis) / give);
        }
    }
    let force = (impulse / dt).clamp_length_max(STRENGTH * held.body.mass);
    let torque = arm.cross(force) + world.inertia(held.id).ok()? * braking / dt;
    body::stir(world, held.id);
    body::bear(world, held.id, force, torque);
    Some(())
}
