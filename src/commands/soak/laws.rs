//! What must hold of every case, judged through the public API with its queries.

use tickwork_sim::math::{Quat, Vec3, max, min};
use tickwork_sim::scene::{JointId, PartDef};
use tickwork_sim::{
    Aabb, Body, Cast, Collider, Filter, Layers, Object, ObjectId, Shape, Transform, Velocity, World,
};

use super::case::{Case, Plot};

/// How deep a shape may be in the level, in metres, and at most this share of its least half extent.
const DENT: (f32, f32) = (0.02, 0.6);
/// The gap across which nothing may act, in metres.
const GAP: f32 = 0.01;
/// Energy may rise by this share of the motion that there was, besides what leaving a dent gives.
const DRIFT: f32 = 0.01;
/// How far apart a joint's anchors may be, in metres, and how far past a limit it may go, in metres or radians.
const SLACK: (f32, f32) = (0.03, 0.1);
/// A blow is more than a graze if it changes the velocity by so many metres a second, and the path that the body had
/// goes so many metres into the level.
const STRUCK: (f32, f32) = (0.5, 0.002);

/// A law that was broken, and how.
pub(super) type Breach = (&'static str, String);

fn level() -> Filter {
    Filter::default().layers(Layers::DEFAULT)
}

/// Whether a part, with its half extents, touches the level at a pose once it is grown `by` so much.
fn touches(world: &World, &(part, half): &(PartDef, Vec3), pose: &Transform, by: f32) -> bool {
    let (shape, scale) = match part.shape {
        Shape::Capsule { radius, height } => {
            (Shape::Capsule { radius: radius + by, height: height + 2.0 * by }, Vec3::ONE)
        }
        // Its faces may be as near its middle as those of the octahedron in it.
        Shape::Hull(_) => (part.shape, Vec3::splat(max(1.0 + by * half.recip().length(), 0.1))),
        shape => (shape, (half + by) / half),
    };
    world.overlap(shape, part.placed(pose).scale(scale), &level()).next().is_some()
}

/// One object of a case, as it was at the last tick.
struct Subject {
    id: ObjectId,
    /// 0 for a character.
    mass: f32,
    /// Its convex parts, each with its half extents.
    parts: Vec<(PartDef, Vec3)>,
    transform: Transform,
    velocity: Velocity,
    center: Vec3,
}

impl Subject {
    fn new(world: &World, id: ObjectId) -> tickwork_sim::Result<Self> {
        let (scene, mass) = (world.content().scene(), world.get::<Body>(id).map_or(0.0, |body| body.mass));
        let half = |shape| match shape {
            Shape::Box { size } => size * 0.5,
            Shape::Sphere { radius } => Vec3::splat(radius),
            Shape::Ellipsoid { radii } => radii,
            Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } => {
                Vec3::new(radius, 0.5 * height, radius)
            }
            Shape::Hull(mesh) => Aabb::of(scene.meshes[mesh.index()].points.iter().copied()).max,
            _ => Vec3::ONE,
        };
        let parts = match world.get::<Collider>(id)?.shape {
            Shape::Compound(compound) => scene.compounds[compound.index()].parts.clone(),
            // A character stands on its position.
            shape => {
                vec![PartDef::new(shape).position(Vec3::Y * if mass == 0.0 { half(shape).y } else { 0.0 })]
            }
        };
        let parts = parts.into_iter().map(|part| (part, half(part.shape))).collect();
        let mut it = Self {
            id,
            mass,
            parts,
            transform: Transform::IDENTITY,
            velocity: Velocity::default(),
            center: Vec3::ZERO,
        };
        it.note(world)?;
        Ok(it)
    }

    fn note(&mut self, world: &World) -> tickwork_sim::Result {
        (self.transform, self.velocity) = (world.transform(self.id)?, world.velocity(self.id)?);
        self.center = world.center_of_mass(self.id).unwrap_or(self.transform.position);
        Ok(())
    }

    fn dent(half: Vec3) -> f32 {
        min(DENT.0, DENT.1 * half.min_element())
    }

    /// Whether it touches the level at a pose, once each part is grown by what `growth` makes of its half extents.
    fn touches(&self, world: &World, pose: &Transform, growth: impl Fn(Vec3) -> f32) -> bool {
        self.parts.iter().any(|part| touches(world, part, pose, growth(part.1)))
    }

    /// Nothing ends up inside or beyond the level.
    fn stays_out(&self, world: &World, now: &Transform) -> Result<(), String> {
        if self.touches(world, now, |half| -Self::dent(half)) {
            return Err(format!("is inside the level, at {}", now.position));
        }
        // A part of what turns fast swings round corners that a straight line would cut.
        let straight = self.parts.len() == 1 || self.transform.rotation.angle_between(now.rotation) < 0.1;
        for (part, _) in self.parts.iter().filter(|_| straight) {
            let (from, to) = (self.transform.to_world(part.position), now.to_world(part.position));
            if let Some(hit) = world.cast(Cast::ray(from, to - from, from.distance(to)), &level()) {
                return Err(format!("has passed through the level at {}", hit.point));
            }
        }
        Ok(())
    }

    /// What, besides gravity, has changed its velocity over the last tick.
    fn knock(&self, world: &World) -> Vec3 {
        let fall = world.content().settings().gravity * world.dt();
        world.velocity(self.id).map_or(Vec3::ZERO, |now| now.linear - self.velocity.linear - fall)
    }

    /// Whether it is within a gap of the level, or came that near on the path that it had.
    fn was_near(&self, world: &World, now: &Transform, gap: f32) -> bool {
        let (dt, gravity) = (world.dt(), world.content().settings().gravity);
        let reach = self
            .parts
            .iter()
            .fold(0.0, |reach, (part, half)| max(reach, part.position.length() + half.length()));
        let steps =
            ((self.velocity.linear.length() + self.velocity.spin.length() * reach) * dt / (0.5 * GAP)).ceil()
                + 1.0;
        let flown = |step: u32| {
            let time = dt * step as f32 / steps;
            let turn = Quat::from_scaled_axis(self.velocity.spin * time);
            let center = self.center + (self.velocity.linear + gravity * (0.5 * time)) * time;
            Transform::at(center + turn * (self.transform.position - self.center))
                .rotation((turn * self.transform.rotation).normalize())
        };
        [*now]
            .into_iter()
            .chain((0..=steps as u32).map(flown))
            .any(|pose| self.touches(world, &pose, |_| gap))
    }
}

/// Follows one case from tick to tick.
pub(super) struct Watch {
    subjects: Vec<Subject>,
    joints: Vec<JointId>,
    is_lone: bool,
    /// The most energy that it may have from now on.
    ceiling: f64,
    /// The ceiling when it last fell by as much as a millimetre's drop gives, and the seconds since.
    mark: f64,
    pub idle: f32,
    /// When it was first touched, and the same if that was a blow.
    pub touched: Option<u64>,
    pub struck: Option<u64>,
    /// It has gone to sleep, or left the world.
    pub over: bool,
}

impl Watch {
    pub fn new(world: &World, case: &Case) -> tickwork_sim::Result<Self> {
        let subjects = case
            .names
            .iter()
            .map(|name| Subject::new(world, world.find(name)?))
            .collect::<Result<Vec<_>, _>>()?;
        let mut joints: Vec<_> = subjects.iter().flat_map(|it| world.joints_of(it.id)).collect();
        joints.sort_unstable();
        joints.dedup();
        let is_lone = case.plot == Plot::Throw;
        let mut watch = Self {
            subjects,
            joints,
            is_lone,
            ceiling: f64::MAX,
            mark: f64::MAX,
            idle: 0.0,
            touched: None,
            struck: None,
            over: false,
        };
        watch.weigh(world)?;
        Ok(watch)
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.subjects.iter().map(|it| it.id)
    }

    /// Lowers the ceiling to what the energy is now, and returns by how much that is over it.
    fn weigh(&mut self, world: &World) -> tickwork_sim::Result<f64> {
        let (gravity, mut energy, mut allowance) = (world.content().settings().gravity, 0.0, 0.0);
        let dents: f32 = self.subjects.iter().map(|it| Subject::dent(it.parts[0].1)).sum();
        for it in self.subjects.iter().filter(|it| it.mass > 0.0) {
            let Velocity { linear, spin } = it.velocity;
            let motion = 0.5 * (it.mass * linear.length_squared() + spin.dot(world.inertia(it.id)? * spin));
            energy += f64::from(motion) - f64::from(it.mass) * gravity.as_dvec3().dot(it.center.as_dvec3());
            allowance += f64::from(DRIFT * motion + it.mass * gravity.length() * dents);
        }
        let excess = energy - self.ceiling;
        self.ceiling = if energy + allowance < self.ceiling { energy + allowance } else { self.ceiling };
        let weight = self.subjects.iter().map(|it| it.mass).sum::<f32>() * gravity.length();
        let has_fallen = self.ceiling < self.mark - 1e-3 * f64::from(weight);
        (self.mark, self.idle) =
            if has_fallen { (self.ceiling, 0.0) } else { (self.mark, self.idle + world.dt()) };
        Ok(excess)
    }

    /// Whether all of it hangs from the corners of flat parts. It is then a pendulum, which nothing slows.
    pub fn hangs(&self, world: &World) -> bool {
        let mass: f32 = self.subjects.iter().map(|it| it.mass).sum();
        let height = self.subjects.iter().map(|it| it.center.y * it.mass / mass).sum::<f32>();
        let parts = self.subjects.iter().flat_map(|it| it.parts.iter().map(|part| (part, &it.transform)));
        let mut touching = parts.filter(|(part, pose)| touches(world, part, pose, GAP)).peekable();
        touching.peek().is_some()
            && touching.all(|((part, _), pose)| {
                matches!(part.shape, Shape::Box { .. } | Shape::Hull(_))
                    && pose.to_world(part.position).y > height + GAP
            })
    }

    /// Checks the tick that has just been made.
    pub fn check(&mut self, world: &World) -> tickwork_sim::Result<Option<Breach>> {
        let is_asleep = |it: &Subject| world.get::<Body>(it.id).is_ok_and(|body| body.is_asleep());
        let has_left = |it: &Subject| world.get::<Object>(it.id).is_ok_and(|object| !object.enabled);
        self.over = self.subjects.iter().all(is_asleep) || self.subjects.iter().any(has_left);
        if self.over {
            return Ok(None);
        }
        for it in &mut self.subjects {
            let (now, name) = (world.transform(it.id)?, || world.label(it.id));
            if now == it.transform {
                it.note(world)?;
                continue;
            }
            if let Err(how) = it.stays_out(world, &now) {
                return Ok(Some(("nothing ends up inside or beyond the level", format!("{} {how}", name()))));
            }
            let knock = it.knock(world).length();
            if self.is_lone && knock > 1e-3 + 1e-5 * it.velocity.linear.length() {
                if !it.was_near(world, &now, GAP) {
                    return Ok(Some((
                        "no contact acts across a gap",
                        format!("{} was knocked by {knock} m/s in the air", name()),
                    )));
                }
                self.touched = self.touched.or(Some(world.tick()));
                if self.touched == Some(world.tick())
                    && knock > STRUCK.0
                    && it.was_near(world, &now, -STRUCK.1)
                {
                    self.struck = self.touched;
                }
            }
            it.note(world)?;
        }
        let excess = self.weigh(world)?;
        if excess > 0.0 {
            return Ok(Some((
                "energy never grows unless something drives it",
                format!("it is {excess:.4} J over what it may be"),
            )));
        }
        self.joints.iter().try_fold(None, |breach, &id| Ok(breach.or(check_joint(world, id)?)))
    }
}

fn check_joint(world: &World, id: JointId) -> tickwork_sim::Result<Option<Breach>> {
    let (joint, slides) = (world.joint(id)?, world.joint(id)?.kind == tickwork_sim::scene::JointKind::Slider);
    let apart = joint.anchors[0].distance_squared(joint.anchors[1]) - joint.travel * joint.travel;
    if apart > SLACK.0 * SLACK.0 {
        return Ok(Some((
            "anchors stay together",
            format!("those of {} are {} m apart", world.label(joint.object), apart.sqrt()),
        )));
    }
    let past = |value: f32, limits: Option<[f32; 2]>| {
        limits.map_or(0.0, |[low, high]| max(low - value, value - high))
    };
    let limits = joint.settings.limits.or(joint.settings.twist);
    let main =
        if slides { past(joint.travel, limits) / SLACK.0 } else { past(joint.angle, limits) / SLACK.1 };
    let cone = past(joint.swing, joint.settings.swing.map(|swing| [0.0, swing])) / SLACK.1;
    Ok((max(main, cone) > 1.0)
        .then(|| ("limits hold", format!("{} is at {joint:?}", world.label(joint.object)))))
}
