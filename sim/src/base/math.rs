//! Maths that gives the same bits on every platform.
//!
//! `+`, `-`, `*`, `/`, `sqrt`, `abs`, `floor`, `round` and `clamp` are exact everywhere, and so is every
//! method of the vector types here. The standard library's `sin`, `exp`, `powf` and the like call the
//! platform's maths library, and its `min` and `max` may return either zero: use these instead.

pub use glam::{Affine3A, EulerRot, Mat3, Mat4, Quat, Vec2, Vec3, Vec4, vec2, vec3};
pub use libm::{
    acosf as acos, asinf as asin, atan2f as atan2, atanf as atan, cbrtf as cbrt, cosf as cos, exp2f as exp2,
    expf as exp, expm1f as exp_m1, hypotf as hypot, log2f as log2, log10f as log10, logf as ln, powf,
    sincosf as sin_cos, sinf as sin, tanf as tan, tanhf as tanh,
};

/// The smaller of two numbers; `b` when they compare equal.
#[inline]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The larger of two numbers; `b` when they compare equal.
#[inline]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The rotation of `pitch` about X, `yaw` about Y and `roll` about Z, composed as yaw × pitch × roll.
pub fn rotation(pitch: f32, yaw: f32, roll: f32) -> Quat {
    Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch) * Quat::from_rotation_z(roll)
}

/// The yaw that faces along `direction`: 0 faces −Z, and a quarter turn faces −X.
pub fn yaw_of(direction: Vec3) -> f32 {
    if direction.x == 0.0 && direction.z == 0.0 { 0.0 } else { atan2(-direction.x, -direction.z) }
}

/// The pitch that faces along `direction`; up is positive.
pub fn pitch_of(direction: Vec3) -> f32 {
    atan2(direction.y, hypot(direction.x, direction.z))
}

/// The rotation, with no roll, whose forward is `direction`.
pub fn facing(direction: Vec3) -> Quat {
    rotation(pitch_of(direction), yaw_of(direction), 0.0)
}
