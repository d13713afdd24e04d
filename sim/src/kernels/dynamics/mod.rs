//! Rigid-body dynamics. It works on slices, and knows nothing of the world that they came from.
//!
//! A tick is five stages. [`collide`] turns pairs of [`Fixture`]s into contacts. [`islands`] groups the bodies that
//! contacts and joints connect, and [`substeps`] chooses how finely each island is stepped. The [`solver`] moves the
//! bodies, and [`continuous`] stops those that went where no contact foresaw, together with what is jointed to them
//! ([`hold_back`]). Before it is solved, [`wedge`] marks what runs into a crack, and [`squeeze`] steadies what is pinched.

pub(crate) mod body;
pub(crate) mod collide;
pub(crate) mod contact;
pub(crate) mod continuous;
pub(crate) mod hold_back;
pub(crate) mod islands;
pub(crate) mod joint;
mod keep_apart;
mod mechanisms;
pub(crate) mod near;
pub(crate) mod solver;
pub(crate) mod squeeze;
pub(crate) mod substeps;
mod wedge;

pub(crate) use self::body::{Fixture, FixtureKind, RigidBody};
use crate::limits;
use crate::math::{Quat, Vec3};

/// In place of a body's index: something that nothing can push.
pub(crate) const NO_BODY: u32 = u32::MAX;

/// Keeps a rate within the limit, whatever the forces were.
#[inline]
pub(crate) fn limited(rate: Vec3) -> Vec3 {
    rate.clamp(Vec3::splat(-limits::SPEED), Vec3::splat(limits::SPEED))
}

/// Makes room for `each` items a body, so that a tick which is busier than any before need not allocate. Very
/// large scenes are left to grow as they must.
pub(crate) fn reserve<T>(list: &mut Vec<T>, each: usize, bodies: usize) {
    list.reserve((each * bodies.clamp(16, 1024)).saturating_sub(list.len()));
}

/// `rotation`, turned further by a world axis scaled by an angle.
#[inline(always)]
pub(crate) fn turned(rotation: Quat, turn: Vec3) -> Quat {
    /// The squared angle under which three terms of each series are exact in `f32`.
    const SMALL: f32 = 0.04;
    let square = turn.length_squared();
    if square == 0.0 {
        return rotation;
    }
    let step = if square < SMALL {
        let axis = turn * (0.5 - square * (1.0 / 48.0 - square * (1.0 / 3840.0)));
        Quat::from_xyzw(axis.x, axis.y, axis.z, 1.0 - square * (0.125 - square * (1.0 / 384.0)))
    } else {
        wide_turn(turn)
    };
    (step * rotation).normalize()
}

#[cold]
fn wide_turn(turn: Vec3) -> Quat {
    Quat::from_scaled_axis(turn)
}

/// The shortest turn from one rotation to another, as a world axis scaled by an angle.
#[inline]
pub(crate) fn turn_between(from: Quat, to: Quat) -> Vec3 {
    let step = to * from.conjugate();
    let (axis, square) = (step.xyz() * step.w.signum(), step.xyz().length_squared());
    match square {
        _ if from == to => Vec3::ZERO,
        ..1e-3 => axis * (2.0 + square * (1.0 / 3.0)),
        _ => axis * (2.0 * crate::math::atan2(square.sqrt(), step.w.abs()) / square.sqrt()),
    }
}
