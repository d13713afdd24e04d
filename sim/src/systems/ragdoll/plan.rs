//! A fitted ragdoll with a scene's overrides: all that is needed to make its bodies and joints, at any scale.

use std::collections::BTreeMap;
use std::f32::consts::PI;
use std::sync::Arc;

use super::{Baked, RagdollMode};
use crate::geometry::Geometry;
use crate::kernels::rig::frame::{JointFrame, arc};
use crate::kernels::rig::ragdoll::{Fit, Form, LimbFit, MOST_LIMBS, Misfit, Range, Socket};
use crate::math::{Quat, Vec3, cbrt, max, min};
use crate::rig::Rig;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::content::blueprint::Baking;
use crate::scene::{BoneDef, ModelDef, ModelId, Motion, RagdollDef};
use crate::{Shape, Transform};

/// The most that one fitted limb outweighs another. More: the light one is shaken, and the solver needs more substeps.
const MASS_RATIO: f32 = 8.0;
/// The longest side of a ragdoll, in metres. Smaller: its limbs are thinner than the gaps that contacts keep.
pub(super) const SIZES: std::ops::RangeInclusive<f32> = 0.005..=2000.0;

/// One body. Lengths are in the model's units.
#[derive(Debug)]
pub(super) struct LimbPlan {
    pub bone: u32,
    pub parent: Option<usize>,
    form: Form,
    /// In place of the form.
    shape: Option<Shape>,
    /// Of the body in its bone's frame, and that frame's scale at rest.
    pub offset: Vec3,
    pub turn: Quat,
    pub rest_scale: f32,
    pub mass: f32,
    /// Of its joint: in its own space and in its parent's.
    pub frames: [Quat; 2],
    pub range: Range,
    /// The mass that hangs from the joint times its distance, which is what gravity has to turn it with.
    pub moment: f32,
    /// The root of the inertia that the joint moves, over that of its two bodies alone, which is all that a spring knows.
    pub gearing: f32,
    /// A mask of the earlier limbs that it overlaps at rest, and never collides with.
    pub overlaps: u32,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub rig: Arc<Rig>,
    pub limbs: Vec<LimbPlan>,
    /// See [`Fit`].
    pub carriers: Vec<u8>,
    pub pinned: Vec<u32>,
    pub size: f32,
    pub floor: f32,
    /// By joint: whether any below it is pinned.
    pub bears_pins: Vec<bool>,
}

impl LimbPlan {
    /// Its shape and the scale of that, with so many metres to a unit.
    pub fn shape(&self, scale: f32) -> (Shape, Vec3) {
        let size = |length: f32| max(length * scale.abs(), check::SMALLEST);
        match (self.shape, self.form) {
            (Some(shape), _) => (shape, Vec3::splat(scale.abs().clamp(check::SMALLEST, 1e4).copysign(scale))),
            (_, Form::Box { half }) => (Shape::Box { size: (half * 2.0).map(size) }, Vec3::ONE),
            (_, Form::Capsule { radius, half_length }) => (
                Shape::Capsule { radius: size(radius), height: 2.0 * (size(radius) + size(half_length)) },
                Vec3::ONE,
            ),
        }
    }

    /// Where its body is when its bone has this frame.
    pub fn place(&self, bone: &JointFrame, scale: f32) -> Transform {
        Transform {
            position: bone.position() + bone.rotation * self.offset * scale,
            rotation: (bone.rotation * self.turn).normalize(),
            scale: self.shape(scale).1,
        }
    }
}

impl Plan {
    /// Whether a limb is `top`, or hangs from it.
    pub fn is_under(&self, limb: usize, top: usize) -> bool {
        std::iter::successors(Some(limb), |&at| self.limbs.get(at)?.parent).any(|at| at == top)
    }

    /// The limb that a ragdoll under this one hangs from. The pelvis hangs from nothing, and so is itself held.
    pub fn holder(&self, under: u8) -> usize {
        self.limbs.get(usize::from(under)).and_then(|limb| limb.parent).unwrap_or(0)
    }

    /// The mask of the limbs before `at` that it overlaps, leaving out its parent.
    pub fn overlaps(&self, geometry: &Geometry, placed: &[Transform], at: usize, scale: f32) -> u32 {
        let solid = |at: usize| geometry.place(self.limbs[at].shape(scale).0, &placed[at]);
        let others = (0..at).filter(|&other| Some(other) != self.limbs[at].parent);
        others.filter(|&other| solid(at).overlaps(&solid(other))).fold(0, |mask, other| mask | 1 << other)
    }

    fn new(baking: &Baking<'_>, model: &ModelDef, def: &RagdollDef) -> Checked<Self> {
        let (rig, mut overrides) = (&model.rig, BTreeMap::new());
        for (name, bone) in &def.bones {
            let joint = rig.bone(name).map_err(|message| Invalid::new("", message));
            let joint = check_bone(baking.geometry, bone)
                .and(joint)
                .map_err(|it| it.under(&format!("bones.{name}")))?;
            overrides.insert(joint, *bone);
        }
        let chosen: Vec<_> = overrides.iter().map(|(&joint, bone)| (joint, bone.body)).collect();
        let Fit { mut limbs, carriers, pinned, size, floor } =
            Fit::new(rig, &model.skin, &chosen).map_err(|misfit| explain(model, misfit))?;
        let bones: Vec<_> =
            limbs.iter().map(|it| overrides.get(&it.bone).copied().unwrap_or_default()).collect();
        for (limb, bone) in limbs.iter_mut().zip(&bones) {
            let name = &rig.joints[limb.bone as usize].name;
            apply(limb, bone).map_err(|invalid| invalid.under(&format!("bones.{name}")))?;
        }
        let limb = |(it, bone): (&LimbFit, &BoneDef)| LimbPlan {
            bone: it.bone,
            parent: it.parent,
            form: it.form,
            shape: bone.shape,
            offset: it.rest.rotation.conjugate() * (it.center - it.rest.position()),
            turn: (it.rest.rotation.conjugate() * it.rotation).normalize(),
            rest_scale: it.rest.scale(),
            mass: 0.0,
            frames: [(it, 0), (&limbs[it.parent.unwrap_or(0)], 1)]
                .map(|(body, side)| (body.rotation.conjugate() * it.socket.frames[side]).normalize()),
            range: it.socket.range,
            moment: 0.0,
            gearing: 1.0,
            overlaps: 0,
        };
        let mut plan = Self {
            rig: Arc::clone(rig),
            limbs: limbs.iter().zip(&bones).map(limb).collect(),
            bears_pins: bearers(rig, &pinned),
            carriers,
            pinned,
            size,
            floor,
        };
        plan.weigh(baking.geometry, &limbs, &bones, def.mass)?;
        Ok(plan)
    }

    /// Fills in masses and what follows from them. It measures the ragdoll at a size of 1.
    fn weigh(&mut self, geometry: &Geometry, fits: &[LimbFit], bones: &[BoneDef], total: f32) -> Checked {
        let scale = 1.0 / self.size;
        let placed = |(fit, limb): (&LimbFit, &LimbPlan)| {
            Transform::at(fit.center * scale).rotation(fit.rotation).scale(limb.shape(scale).1)
        };
        let placed: Vec<_> = fits.iter().zip(&self.limbs).map(placed).collect();
        let side = |limb: &LimbPlan| {
            let (shape, scale) = limb.shape(scale);
            cbrt((geometry.bounds(shape).aabb.size() * scale.abs()).element_product())
        };
        // By surface rather than by volume, which would give a cartoon's head most of its weight.
        let areas: Vec<f32> = self.limbs.iter().map(side).map(|side| side * side).collect();
        let least = areas.iter().copied().fold(f32::MIN_POSITIVE, max) / MASS_RATIO;
        let given: f32 = bones.iter().filter_map(|bone| bone.mass).sum();
        let shared: f32 =
            areas.iter().zip(bones).filter(|it| it.1.mass.is_none()).map(|it| max(*it.0, least)).sum();
        if shared > 0.0 && given > 0.999 * total {
            let message = format!(
                "is {total} kg, and the bones that give their own take {given} kg: nothing is left for the others"
            );
            return Err(Invalid::new("mass", message));
        }
        for ((limb, bone), &area) in self.limbs.iter_mut().zip(bones).zip(&areas) {
            limb.mass = bone.mass.unwrap_or_else(|| max((total - given) * (max(area, least) / shared), 1e-6));
        }
        for (at, fit) in fits.iter().enumerate() {
            let arm = |of: usize| placed[of].position.distance(fit.rest.position() * scale);
            let inertia =
                |of: usize| self.limbs[of].mass * (arm(of) * arm(of) + 0.15 * max(areas[of], least));
            let side = |under: bool| {
                (0..fits.len()).filter(|&of| self.is_under(of, at) == under).map(inertia).sum::<f32>()
            };
            let series = |a: f32, b: f32| a * (b / (a + b));
            let pair = 0.25 * series(inertia(at), inertia(fit.parent.unwrap_or(0)));
            let hanging = (0..fits.len()).filter(|&of| self.is_under(of, at));
            let moment = hanging.map(|of| self.limbs[of].mass * arm(of)).sum::<f32>() * self.size;
            let gearing = min(max((series(side(true), side(false)) / pair).sqrt(), 1.0), 12.0);
            let overlaps = self.overlaps(geometry, &placed, at, scale);
            let limb = &mut self.limbs[at];
            (limb.moment, limb.gearing, limb.overlaps) = (moment, gearing, overlaps);
        }
        Ok(())
    }
}

/// Puts a scene's keys in place of what was fitted.
fn apply(limb: &mut LimbFit, bone: &BoneDef) -> Checked {
    let (rest, socket) = (limb.rest, &mut limb.socket);
    limb.center =
        bone.position.map_or(limb.center, |it| rest.position() + rest.rotation * it * rest.scale().signum());
    limb.rotation = bone.rotation.map_or(limb.rotation, |it| (rest.rotation * it).normalize());
    let is_ball = bone.swing.is_some() || bone.twist.is_some();
    if limb.parent.is_none() && (is_ball || bone.limits.is_some() || bone.axis.is_some()) {
        return Err(Invalid::new(
            "",
            "this is the pelvis, which the rest hang from, so it has no joint to limit",
        ));
    }
    let along = limb.center - rest.position();
    let (axis, range) = match (bone.limits, socket.range) {
        (Some(_), Range::Ball { .. }) if bone.axis.is_none() => {
            return Err(Invalid::new(
                "limits",
                "make this ball joint a hinge, which needs an `axis` in the bone's own space",
            ));
        }
        (Some(limits), _) => (socket.frames[0] * Vec3::X, Range::Hinge(limits)),
        (None, Range::Hinge(_)) if is_ball => (
            along,
            Range::Ball { swing: bone.swing.unwrap_or(PI / 4.0), twist: bone.twist.unwrap_or([-0.25, 0.25]) },
        ),
        (None, Range::Ball { swing, twist }) if bone.swing.is_none() && bone.axis.is_none() => {
            socket.range = Range::Ball { swing, twist: bone.twist.unwrap_or(twist) };
            return Ok(());
        }
        (None, Range::Ball { swing, twist }) => (
            socket.frames[0] * Vec3::X,
            Range::Ball { swing: bone.swing.unwrap_or(swing), twist: bone.twist.unwrap_or(twist) },
        ),
        (None, hinge) => (socket.frames[0] * Vec3::X, hinge),
    };
    *socket = Socket { frames: [arc(Vec3::X, bone.axis.map_or(axis, |it| rest.rotation * it)); 2], range };
    Ok(())
}

fn check_bone(geometry: &Geometry, bone: &BoneDef) -> Checked {
    if !bone.body && *bone != BoneDef::default().body(false) {
        return Err(Invalid::new(
            "body",
            "is false, so the bone has no shape, mass or joint: leave its other keys out",
        ));
    }
    if let Some(shape) = bone.shape {
        check::shape(shape).map_err(|invalid| invalid.under("shape"))?;
        if !geometry.has(shape) || geometry.moments(shape, Vec3::ONE).is_none() {
            return Err(Invalid::new(
                "shape",
                "must have an inside: use a primitive, a `hull` or `parts`, and not a `mesh`",
            ));
        }
    }
    check::position("position", bone.position.unwrap_or_default())?;
    check::rotation("rotation", bone.rotation.unwrap_or_default())?;
    check::within("mass", bone.mass.unwrap_or(1.0), 1e-6..=1e9)?;
    if let Some(axis) = bone.axis.filter(|axis| axis.try_normalize().is_none()) {
        return Err(Invalid::new("axis", format!("is {axis}, which has no direction; +X is [1, 0, 0]")));
    }
    if bone.limits.is_some() && (bone.swing.is_some() || bone.twist.is_some()) {
        return Err(Invalid::new(
            "limits",
            "are for a hinge, and `swing` and `twist` for a ball: give one or the other",
        ));
    }
    check::within("swing", bone.swing.unwrap_or(0.0).to_degrees(), 0.0..=180.0001)?;
    for (key, range) in [("limits", bone.limits), ("twist", bone.twist)] {
        let [low, high] = range.unwrap_or_default();
        [low, high]
            .into_iter()
            .try_for_each(|it| check::within(key, it.to_degrees(), -180.0001..=180.0001))?;
        if low > high {
            return Err(Invalid::new(key, "are reversed: give the lower first"));
        }
    }
    Ok(())
}

fn explain(model: &ModelDef, misfit: Misfit) -> Invalid {
    let key = |joint: u32| format!("bones.{}", model.rig.joints[joint as usize].name);
    match misfit {
        Misfit::NoSkin => Invalid::new(
            "",
            format!(
                "the model {:?} has no skin, and a ragdoll is fitted to one: export it with its mesh weighted to a skeleton, \
                 or build it from objects with `body` and `joints`",
                model.asset.path
            ),
        ),
        Misfit::Bare(joint) => {
            Invalid::new(key(joint), "is no part of the body: it is above the pelvis, or moves no skin")
        }
        Misfit::Pelvis(joint) => {
            Invalid::new(key(joint), "this is the pelvis, which the rest hang from, so it must have a body")
        }
        Misfit::TooMany => {
            Invalid::new("bones", format!("would make more than the limit of {MOST_LIMBS} bodies"))
        }
    }
}

/// The plans of a scene so far, by model and keys, so that a crowd is fitted once.
#[derive(Default)]
pub(crate) struct Plans(BTreeMap<(ModelId, u64), Arc<Plan>>);

/// Errors name the whole key, as in `ragdoll.mass`.
pub(crate) fn bake(baking: &Baking<'_>, def: &RagdollDef, plans: &mut Plans) -> Checked<Baked> {
    check_and_fit(baking, def, plans).map_err(|invalid| invalid.under("ragdoll"))
}

fn check_and_fit(baking: &Baking<'_>, def: &RagdollDef, plans: &mut Plans) -> Checked<Baked> {
    let (Some(id), Some(model)) = (baking.def.model, baking.model()) else {
        return Err(Invalid::new("", "needs a `model` with a skin and a skeleton to be fitted to"));
    };
    if baking.def.spawner.is_some() || matches!(baking.def.motion, Motion::Projectile(_)) {
        return Err(Invalid::new(
            "",
            "a projectile or a spawner cannot have one: spawn an object that has it instead",
        ));
    }
    check::within("mass", def.mass, 1e-4..=1e9)?;
    let key = (id, crate::value::hash(0, &(def.mass, &def.bones)).hash);
    if let std::collections::btree_map::Entry::Vacant(place) = plans.0.entry(key) {
        place.insert(Arc::new(Plan::new(baking, model, def)?));
    }
    let plan = Arc::clone(&plans.0[&key]);
    check_size(plan.size * cbrt(baking.start.scale.element_product()))?;
    let mode = RagdollMode { strength: def.strength, under: def.under.as_deref(), lasting: def.lasting };
    if !def.active && mode != RagdollMode::LIMP {
        return Err(Invalid::new(
            "active",
            "must be true for `strength`, `under` and `lasting`, which say how it starts",
        ));
    }
    let mode = mode.resolve(&plan, &baking.scene.settings)?;
    Ok(Baked { plan, start: def.active.then_some(mode) })
}

pub(super) fn check_size(size: f32) -> Checked {
    if SIZES.contains(&size.abs()) {
        return Ok(());
    }
    let (least, most) = (SIZES.start(), SIZES.end());
    Err(Invalid::new(
        "",
        format!(
            "the model is {} m long, and a ragdoll is from {least} to {most} m: set its `scale`",
            size.abs()
        ),
    ))
}

/// By joint: whether it is above any of these.
fn bearers(rig: &Rig, joints: &[u32]) -> Vec<bool> {
    let (mut bears, parent) = (vec![false; rig.joints.len()], |at: &u32| rig.joints[*at as usize].parent);
    let above = joints.iter().flat_map(|joint| std::iter::successors(parent(joint), parent));
    above.for_each(|at| bears[at as usize] = true);
    bears
}
