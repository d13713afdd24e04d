//! Tickwork's ragdolls in each peer: the same bodies, with the peer's own limited joints, and motors for their friction.

use std::f32::consts::FRAC_PI_2;

use boxddd_sys::ffi::*;
use rapier3d::prelude::*;
use tickwork_sim::Transform;
use tickwork_sim::math::Quat;
use tickwork_workloads::rigid::{DollJoint, Dolls, Layout};

use super::box3d::{attach, to_c};
use super::rapier::collider;

fn rapier_joint(&DollJoint { frames, settings, .. }: &DollJoint) -> GenericJoint {
    let (builder, free): (_, &[_]) = match (settings.limits, settings.swing.zip(settings.twist)) {
        (Some(limits), _) => (
            GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES).limits(JointAxis::AngX, limits),
            &[JointAxis::AngX],
        ),
        (None, limits) => {
            let (swing, twist) = limits.expect("a ball has both");
            let ball =
                GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES).limits(JointAxis::AngX, twist);
            let cone = ball
                .coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z)
                .limits(JointAxis::AngY, [0.0, swing]);
            // Rapier has no motor for coupled angles.
            (cone, &[JointAxis::AngX])
        }
    };
    let gripping = |it: GenericJointBuilder, &axis| {
        it.motor_velocity(axis, 0.0, 1000.0).motor_max_force(axis, settings.friction)
    };
    let [first, second] = frames.map(|it| Pose::from_parts(it.position, it.rotation));
    free.iter()
        .fold(builder, gripping)
        .local_frame1(first)
        .local_frame2(second)
        .contacts_enabled(false)
        .build()
}

/// Returns the limbs of each in turn.
pub fn add_to_rapier(world: &mut PhysicsWorld, dolls: &Dolls) -> Vec<RigidBodyHandle> {
    let shapes: Vec<_> =
        dolls.limbs.iter().map(|it| collider(&it.form).mass(it.mass).friction(Layout::FRICTION)).collect();
    let mut all = Vec::new();
    for place in &dolls.places {
        let first = all.len();
        for (limb, shape) in dolls.limbs.iter().zip(&shapes) {
            let Transform { position, rotation, .. } = place.compose(&limb.pose);
            let body =
                RigidBodyBuilder::dynamic().pose(Pose::from_parts(position, rotation)).can_sleep(dolls.sleep);
            all.push(world.insert(body, shape.clone()).0);
        }
        let apart = GenericJointBuilder::new(JointAxesMask::empty()).contacts_enabled(false).build();
        let joints = dolls.joints.iter().map(|it| (it.limbs, rapier_joint(it)));
        for ([a, b], joint) in joints.chain(dolls.overlapping.iter().map(|&pair| (pair, apart))) {
            world.insert_impulse_joint(all[first + a], all[first + b], joint);
        }
    }
    all
}

fn to_c_quat(rotation: Quat) -> b3Quat {
    b3Quat { v: to_c(rotation.xyz()), s: rotation.w }
}

/// Returns the limbs of each in turn.
///
/// # Safety
///
/// `world` must exist.
pub unsafe fn add_to_box3d(world: b3WorldId, shape: &b3ShapeDef, dolls: &Dolls) -> Vec<b3BodyId> {
    let mut all = Vec::new();
    // SAFETY: each definition starts from Box3D's default, and is copied by the call that takes it.
    unsafe {
        for place in &dolls.places {
            let first = all.len();
            for limb in &dolls.limbs {
                let pose = place.compose(&limb.pose);
                let (type_, position, rotation) =
                    (b3BodyType_b3_dynamicBody, to_c(pose.position), to_c_quat(pose.rotation));
                let body =
                    b3CreateBody(world, &b3BodyDef { type_, position, rotation, ..b3DefaultBodyDef() });
                b3Shape_SetDensity(attach(body, shape, &limb.form), limb.mass / b3Body_GetMass(body), true);
                all.push(body);
            }
            for &DollJoint { limbs, frames, settings } in &dolls.joints {
                let placed = |mut base: b3JointDef| {
                    // A joint's axis is Z in Box3D.
                    let frame = |it: Transform| b3Transform {
                        p: to_c(it.position),
                        q: to_c_quat(it.rotation * Quat::from_rotation_y(FRAC_PI_2)),
                    };
                    [base.bodyIdA, base.bodyIdB] = limbs.map(|at| all[first + at]);
                    [base.localFrameA, base.localFrameB] = frames.map(frame);
                    base
                };
                if let Some(limits) = settings.limits {
                    let mut it = b3DefaultRevoluteJointDef();
                    (it.base, it.enableLimit, [it.lowerAngle, it.upperAngle]) =
                        (placed(it.base), true, limits);
                    (it.enableMotor, it.maxMotorTorque) = (true, settings.friction);
                    b3CreateRevoluteJoint(world, &it);
                } else {
                    let (mut it, (swing, twist)) = (
                        b3DefaultSphericalJointDef(),
                        settings.swing.zip(settings.twist).expect("a ball has both"),
                    );
                    (it.base, it.enableConeLimit, it.coneAngle) = (placed(it.base), true, swing);
                    (it.enableTwistLimit, [it.lowerTwistAngle, it.upperTwistAngle]) = (true, twist);
                    (it.enableMotor, it.maxMotorTorque) = (true, settings.friction);
                    b3CreateSphericalJoint(world, &it);
                }
            }
            for pair in &dolls.overlapping {
                let mut apart = b3DefaultFilterJointDef();
                [apart.base.bodyIdA, apart.base.bodyIdB] = pair.map(|at| all[first + at]);
                b3CreateFilterJoint(world, &apart);
            }
        }
    }
    all
}
