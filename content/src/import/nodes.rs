//! Node trees, as files give them, made into joints.
//!
//! A joint holds a position, a rotation and a scale, but a file may hold any matrix. One with shear is
//! split by its singular value decomposition, `U·S·Vᵀ`, into an unnamed joint that turns by `U` and scales by
//! `S`, and under it the node itself, which turns by `Vᵀ`. Their product is the matrix again.

use tickwork_sim::math::{self, Mat3, Mat4, Quat, Vec3};
use tickwork_sim::rig::{Joint, Rig};
use tickwork_sim::{Transform, limits};

use super::{Result, no_such};
use crate::Error;

/// The cosine between two axes past which a matrix counts as sheared. Less: rounding adds joints.
const SHEAR: f32 = 1e-4;
/// Sweeps of the Jacobi method. Each squares the error, so a 3 × 3 matrix needs about four.
const SWEEPS: usize = 8;

/// A node whose parent may come later in the file.
#[derive(Clone, Default)]
pub(super) struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub rest: Transform,
    /// If there is one, the node is placed by `rest`, then turned by this.
    pub then_turn: Option<Quat>,
}

impl Node {
    pub fn set_matrix(&mut self, matrix: Mat4) {
        let mut axes = Mat3::from_mat4(matrix);
        let [x, y, z] = [0, 1, 2].map(|axis| axes.col(axis).normalize_or_zero());
        self.then_turn = None;
        if [x.dot(y), y.dot(z), z.dot(x)].iter().any(|cosine| cosine.abs() > SHEAR) {
            let turn = unshearing(axes);
            axes *= turn;
            self.then_turn = Some(unit_rotation(Quat::from_mat3(&turn.transpose())));
        }
        self.rest = Transform { position: matrix.w_axis.truncate(), ..decompose(Mat4::from_mat3(axes)) };
    }
}

/// Appends `nodes` to `rig`, parents first, and returns the joint of each.
pub(super) fn add_joints(rig: &mut Rig, nodes: &[Node]) -> Result<Vec<usize>> {
    let mut joints: Vec<Option<usize>> = vec![None; nodes.len()];
    let mut chain = Vec::new();
    for start in 0..nodes.len() {
        let (mut next, mut depth) = (Some(start), 0);
        while let Some(index) = next {
            let node = nodes.get(index).ok_or_else(|| no_such("parent node", index, nodes.len()))?;
            depth += 1;
            if depth > limits::DEPTH {
                let cause =
                    if chain.contains(&index) { "it is its own ancestor".to_owned() } else { too_deep() };
                return Err(Error::because(cause).within(label(index, &node.name)));
            }
            chain.extend(joints[index].is_none().then_some(index));
            next = node.parent;
        }
        for index in chain.drain(..).rev() {
            let parent = nodes[index].parent.and_then(|parent| joints[parent]);
            joints[index] = Some(add_joint(rig, &nodes[index], parent)?);
        }
    }
    Ok(joints.into_iter().flatten().collect())
}

/// Appends one node under the joint `parent`, and returns its joint.
pub(super) fn add_joint(rig: &mut Rig, node: &Node, parent: Option<usize>) -> Result<usize> {
    let Transform { position, rotation, scale } = node.rest;
    if !(position.is_finite() && rotation.is_finite() && scale.is_finite()) {
        return Err(Error::because(format!("the pose of node `{}` is not finite", node.name)));
    }
    let mut parent = parent.map(|parent| parent as u32);
    let mut rest = Transform { rotation: unit_rotation(rotation), ..node.rest };
    if let Some(rotation) = node.then_turn {
        rig.joints.push(Joint::default().parent(parent).rest(rest));
        (parent, rest) = (Some(rig.joints.len() as u32 - 1), Transform { rotation, ..Transform::IDENTITY });
    }
    rig.joints.push(Joint::default().name(node.name.clone()).parent(parent).rest(rest));
    Ok(rig.joints.len() - 1)
}

/// What messages call a node.
pub(super) fn label(index: usize, name: &str) -> String {
    if name.is_empty() { format!("node {index}") } else { format!("node {index} `{name}`") }
}

pub(super) fn too_deep() -> String {
    format!("the nesting is over the limit of {} levels", limits::DEPTH)
}

/// `rotation` at unit length; no rotation if it has no length.
pub(super) fn unit_rotation(rotation: Quat) -> Quat {
    math::Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// The transform nearest to `matrix`, which may be mirrored or flat. Shear is dropped.
pub(super) fn decompose(matrix: Mat4) -> Transform {
    let axes = Mat3::from_mat4(matrix);
    let mut scale = Vec3::from([0, 1, 2].map(|axis| axes.col(axis).length()));
    let mut units = [0, 1, 2].map(|axis| axes.col(axis).normalize_or_zero());
    if Mat3::from_cols(units[0], units[1], units[2]).determinant() < 0.0 {
        (scale.x, units[0]) = (-scale.x, -units[0]);
    }
    // The longest axes are trusted most, and a collapsed one is made up from the others.
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| scale[b].abs().total_cmp(&scale[a].abs()));
    let [first, second, third] = order;
    units[first] = units[first].normalize_or(Vec3::AXES[first]);
    let across = units[second].reject_from_normalized(units[first]);
    units[second] = across.try_normalize().unwrap_or_else(|| units[first].any_orthonormal_vector());
    units[third] = units[(third + 1) % 3].cross(units[(third + 2) % 3]);
    let rotation = unit_rotation(Quat::from_mat3(&Mat3::from_cols(units[0], units[1], units[2])));
    Transform { position: matrix.w_axis.truncate(), rotation, scale }
}

/// The rotation `V` for which the columns of `axes · V` are at right angles: one-sided Jacobi.
fn unshearing(mut axes: Mat3) -> Mat3 {
    let mut turn = Mat3::IDENTITY;
    for (i, j) in [(0, 1), (1, 2), (0, 2)].into_iter().cycle().take(3 * SWEEPS) {
        let (a, b) = (axes.col(i), axes.col(j));
        let (sin, cos) =
            math::sin_cos(0.5 * math::atan2(2.0 * a.dot(b), a.length_squared() - b.length_squared()));
        for matrix in [&mut axes, &mut turn] {
            let (a, b) = (matrix.col(i), matrix.col(j));
            (*matrix.col_mut(i), *matrix.col_mut(j)) = (a * cos + b * sin, b * cos - a * sin);
        }
    }
    turn
}

/// `None` if `matrix` is flat.
pub(super) fn inverse(matrix: Mat4) -> Option<Mat4> {
    (matrix.determinant() != 0.0).then(|| matrix.inverse()).filter(|inverse| inverse.is_finite())
}
