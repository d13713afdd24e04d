//! How many substeps an island needs, judged from its state alone.
//!
//! One pass of the solver hands a load on by one body, so to an island its constraints are springs whose frequency is
//! a share of the substep rate. Three things need them stiffer than a plain substep makes them:
//!
//! - A heavy body that squeezes or hangs on a light one. Its load takes about √ratio substeps to build up, whatever their
//!   length, so shorter ones make the dent shallower in step. So do they for one that lands on a light one at speed.
//! - A standing stack of thin or narrow things, which would sag by a good part of their thickness, or buckle as a
//!   slender column does under its own weight.
//! - A joint that whirls, or a short rope under load. In a net, which cannot be solved directly, also a joint whose load would
//!   stretch it, or make its body whip from side to side faster than a substep.

use std::f32::consts::TAU;

use super::contact::{Contact, ContactConstraint};
use super::islands::Island;
use super::joint::{JointConstraint, MainAxis};
use super::mechanisms::Mechanisms;
use super::solver::{CONTACT_STIFFNESS, JOINT_STIFFNESS};
use super::{NO_BODY, RigidBody, reserve};
use crate::math::{Vec2, Vec3, max, min};

/// The most parts that a substep is cut in.
pub(super) const MOST_REFINEMENT: u8 = 8;
/// The most substeps a second that are asked for.
const FINEST: f32 = 1920.0;
/// The substeps a second that bear a mass ratio of 100:1 through contacts, and through joints. Fewer: light things dent
/// the floor, and chains stretch.
const AT_100_TO_1: (f32, f32) = (960.0, 1920.0);
/// A body is squeezed when this much of two normals points each way along an axis. Larger: one that is caught
/// askew is missed. Smaller: one that lies in a dip counts.
const OPPOSED: f32 = 0.25;
/// How far the lowest contact of a stack may sag, as a share of half a body's height.
const SAG: f32 = 0.03;
/// How much stiffer than on the point of buckling a stack is made. Less: it sways for long. More: slower.
const SAFETY: f32 = 4.0;
/// The most bodies times refinement that is spent on buckling. Only symmetry holds up a larger island that is so slender.
const BUCKLING_BUDGET: f32 = 4096.0;
/// An island stands if its bodies' velocities are within about this of each other, in metres a second.
const STANDING: f32 = 0.5;
/// How far a joint may stretch, as a share of the size of its bodies.
const STRETCH: f32 = 0.02;

/// The square of an anchor's distance from a body's centre, over that of its radius of gyration, in a limb or a link.
const USUAL_LEVER: f32 = 5.0;

/// How far a jointed body may turn in a substep, in radians; and a limb, whose friction takes its energy anyway. Larger: what
/// whirls loses its energy.
const WIDEST_TURN: (f32, f32) = (0.04, 0.12);
/// The most joints in an island that is refined for that. In a pile of ragdolls some limb is always whirling.
const MOST_WHIRLING: u32 = 64;

/// A hard blow between bodies of at least this mass ratio may go this many metres in a substep. Larger: the heavy one sinks
/// in, and is thrown out again.
const HAMMER: (f32, f32) = (3.0, 0.004);

/// What is the same for every island.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub gravity: Vec3,
    /// Plain substeps in a second.
    pub rate: f32,
}

/// What is known of a body from its constraints.
#[derive(Clone, Copy, Default)]
struct Load {
    /// Masks of the axes along which it is pushed forward, and back.
    pushed: [u8; 2],
}

impl Load {
    #[inline]
    fn push(&mut self, normal: Vec3) {
        self.pushed[0] |= normal.cmpgt(Vec3::splat(OPPOSED)).bitmask() as u8;
        self.pushed[1] |= normal.cmplt(Vec3::splat(-OPPOSED)).bitmask() as u8;
    }
}

/// Sums over the bodies of an island. Places and velocities are measured from its first body's.
#[derive(Clone, Copy, Default)]
struct Survey {
    heaviest: f32,
    /// One over the mass of the lightest body that is squeezed, and of the lightest that is between two joints.
    give: (f32, f32),
    heights: (f32, f32),
    half_height: f32,
    width_squared: f32,
    /// Across gravity: the places, their squares, and their product.
    places: Vec2,
    squares: Vec2,
    product: f32,
    velocity: Vec3,
    speed_squared: f32,
    /// The substeps a second that its joints need.
    rate: f32,
    lever: f32,
}

/// Whether an island has the contacts of a stack, and too few joints to hold it up.
#[inline]
fn may_be_stack(&Island { counts: [bodies, contacts, joints], .. }: &Island) -> bool {
    bodies > 1 && contacts >= bodies && joints < bodies / 2
}

impl Survey {
    /// Adds a body to what [`stack_rate`](Self::stack_rate) reads.
    #[inline]
    fn stack(&mut self, body: &RigidBody, first: &RigidBody, up: Vec3, across: (Vec3, Vec3)) {
        let (place, velocity) = (body.center - first.center, body.velocity.linear - first.velocity.linear);
        let (height, flat) = (place.dot(up), Vec2::new(place.dot(across.0), place.dot(across.1)));
        // What lies on its thinnest side stands on the other two.
        let width = max(body.mass.inner, body.mass.inner * body.mass.width() / body.half_height);
        self.heights = (min(self.heights.0, height), max(self.heights.1, height));
        self.half_height += body.half_height;
        self.width_squared += width * width;
        self.places += flat;
        self.squares += flat * flat;
        self.product += flat.x * flat.y;
        self.velocity += velocity;
        self.speed_squared += velocity.length_squared();
    }

    /// The substeps a second that keep a stack of `count` bodies upright.
    fn stack_rate(&self, count: f32, setting: Setting) -> f32 {
        let mean = 1.0 / count;
        if self.speed_squared * mean - (self.velocity * mean).length_squared() > STANDING * STANDING {
            return 0.0;
        }
        let (gravity, height) = (setting.gravity.length(), 2.0 * self.half_height * mean);
        let layers = min((self.heights.1 - self.heights.0) / height + 1.0, count);
        // The least variance of the places in any direction; a solid's is a third of its squared half breadth.
        let (middle, product) = (self.places * mean, self.product * mean);
        let (variance, skew) = (self.squares * mean - middle * middle, product - middle.x * middle.y);
        let narrowest =
            0.5 * (variance.element_sum() - Vec2::new(variance.x - variance.y, 2.0 * skew).length());
        let breadth_squared = 3.0 * max(narrowest, 0.0) + self.width_squared * mean;
        // Greenhill's column buckles when its weight times its height squared is 7.84 times its bending stiffness.
        let buckling = SAFETY * gravity * layers * layers * layers * height / (4.7 * breadth_squared);
        let rate = |omega_squared: f32| omega_squared.sqrt() / (TAU * CONTACT_STIFFNESS);
        max(
            rate(gravity * layers / (SAG * 0.5 * height)),
            min(rate(buckling), setting.rate * (BUCKLING_BUDGET * mean).floor()),
        )
    }
}

/// The substeps a second that a joint needs under the force that it bore on the last tick; and by how many times
/// more than usual a body gives at its anchor, because that is far from its centre.
fn joint_rate(joint: &JointConstraint, bodies: &[RigidBody], mechanisms: &Mechanisms) -> (f32, f32) {
    let (is_in_net, spans) =
        (mechanisms.number(joint.bodies[0]).is_none(), joint.freedom.main == MainAxis::Distance);
    if !(is_in_net || spans) {
        return (0.0, 1.0);
    }
    let (force, mut give, mut size, mut whip, mut lever) = (joint.memory.force.length(), 0.0, 0.0, 0.0, 1.0);
    for (index, anchor) in joint.bodies.into_iter().zip(joint.anchors).filter(|it| it.0 != NO_BODY) {
        let (body, arm) = (&bodies[index as usize], anchor.length());
        (give, size) = (give + body.inverse_mass, size + max(arm, body.mass.outer));
        if is_in_net && mechanisms.joints_of(index) > 1 && arm > 0.0 {
            let reach = arm / body.inertia_across(anchor);
            (whip, lever) =
                (max(whip, 2.0 * force * body.inverse_mass * reach), max(lever, arm * reach / USUAL_LEVER));
        }
    }
    if spans {
        // A short rope under load is a stiff spring across its length.
        whip = max(whip, 4.0 * USUAL_LEVER * force * give / max(joint.memory.position, STRETCH * size));
    }
    let stretch =
        if is_in_net { (force * give / (STRETCH * size)).sqrt() / (TAU * JOINT_STIFFNESS) } else { 0.0 };
    (max(stretch, whip.sqrt()), lever)
}

/// Buffers for choosing substeps.
#[derive(Default)]
pub(super) struct Estimator {
    loads: Vec<Load>,
    surveys: Vec<Survey>,
}

impl Estimator {
    /// Sets each island's need and refinement. `of` gives each body's island.
    pub fn refine(
        &mut self,
        islands: &mut [Island],
        of: &[u32],
        bodies: &[RigidBody],
        contacts: (&[Contact], &[ContactConstraint]),
        (joints, mechanisms): (&[JointConstraint], &Mechanisms),
        setting: Setting,
    ) {
        self.weigh(bodies, contacts);
        reserve(&mut self.surveys, 1, bodies.len());
        self.surveys.clear();
        self.surveys.resize(islands.len(), Survey::default());
        let up = -setting.gravity.normalize_or(Vec3::Y);
        let across = up.any_orthonormal_pair();
        for (index, ((body, load), &number)) in (0..).zip(bodies.iter().zip(&self.loads).zip(of)) {
            let (island, it) = (&mut islands[number as usize], &mut self.surveys[number as usize]);
            island.refinement = island.refinement.max(body.refinement);
            if island.counts[0] == 1 {
                continue;
            }
            // The parts of a mechanism bear each other's loads, and what presses on one presses it against its joints.
            let mechanism = mechanisms.number(index).map(|number| mechanisms.get(number));
            let inverse_mass = mechanism.map_or(body.inverse_mass, |it| it.inverse_mean_mass);
            let is_squeezed =
                load.pushed[0] & load.pushed[1] != 0 || mechanism.is_some() && load.pushed != [0; 2];
            let give = |is_between: bool| if is_between { inverse_mass } else { 0.0 };
            it.heaviest = max(it.heaviest, 1.0 / max(inverse_mass, f32::MIN_POSITIVE));
            it.give.0 = max(it.give.0, give(is_squeezed));
            it.give.1 = max(it.give.1, give(mechanism.is_none() && mechanisms.joints_of(index) > 1));
            if may_be_stack(island) {
                it.stack(body, &bodies[island.first as usize], up, across);
            }
        }
        for joint in joints {
            let it = &mut self.surveys[of[joint.bodies[0] as usize] as usize];
            let (rate, lever) = joint_rate(joint, bodies, mechanisms);
            (it.rate, it.lever) = (max(rate, it.rate), max(lever, it.lever));
            if islands[of[joint.bodies[0] as usize] as usize].counts[2] <= MOST_WHIRLING {
                let spin =
                    |at: u32| bodies.get(at as usize).map_or(0.0, |it| it.velocity.spin.length_squared());
                let widest = if joint.freedom.is_supple { WIDEST_TURN.1 } else { WIDEST_TURN.0 };
                it.rate = max(it.rate, max(spin(joint.bodies[0]), spin(joint.bodies[1])).sqrt() / widest);
            }
        }
        for blow in contacts.1.iter().filter(|it| it.is_hard) {
            let number = of[blow.bodies[0] as usize] as usize;
            let island = &mut islands[number];
            island.is_jolted = island.is_small() && island.counts[2] == 0;
            if blow.mass_ratio < HAMMER.0 || blow.bodies[1] == NO_BODY || !island.is_small() {
                continue;
            }
            let [a, b] = blow.bodies.map(|at| &bodies[at as usize]);
            if !(a.jointed || b.jointed) {
                let it = &mut self.surveys[number];
                it.rate = max(it.rate, a.velocity.linear.distance(b.velocity.linear) / HAMMER.1);
            }
        }
        for (island, it) in islands.iter_mut().zip(&self.surveys) {
            let ratio = |give: f32| (0.01 * it.heaviest * give).sqrt();
            let mut rate = max(
                it.rate,
                max(AT_100_TO_1.0 * ratio(it.give.0), AT_100_TO_1.1 * ratio(it.give.1 * it.lever)),
            );
            if may_be_stack(island) {
                rate = max(it.stack_rate(island.counts[0] as f32, setting), rate);
            }
            island.need = ((min(rate, FINEST) / setting.rate - 0.05).ceil() as u8).clamp(1, MOST_REFINEMENT);
            island.refinement = island.refinement.max(island.need).min(MOST_REFINEMENT);
        }
    }

    fn weigh(&mut self, bodies: &[RigidBody], (contacts, constraints): (&[Contact], &[ContactConstraint])) {
        reserve(&mut self.loads, 1, bodies.len());
        self.loads.clear();
        self.loads.resize(bodies.len(), Load::default());
        if bodies.iter().all(|body| body.inverse_mass == bodies[0].inverse_mass) {
            return;
        }
        for (contact, &ContactConstraint { bodies: [a, b], .. }) in contacts.iter().zip(constraints) {
            self.loads[a as usize].push(contact.normal);
            if b != NO_BODY {
                self.loads[b as usize].push(-contact.normal);
            }
        }
    }
}
