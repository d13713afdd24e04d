//! Names that mark a node of a level as collision-only or draw-only.

use tickwork_sim::rig::Joint;

use crate::model::{Part, Role};

/// The role that a name asks for. Godot's and Unreal's marks are understood too.
pub(super) fn of_name(name: &str) -> Role {
    let name = name.to_ascii_lowercase();
    // Blender puts more after an object's name: a number for a copy, and in OBJ the names of its mesh and material.
    let mut words = name.split(['-', '_', '.', ' ', '$']).skip(1);
    let marked = words.find_map(|word| match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "colonly" | "convcolonly" => Some(Role::CollisionOnly),
        "nocol" | "drawonly" => Some(Role::DrawOnly),
        _ => None,
    });
    marked.unwrap_or(if name.starts_with("ucx_") { Role::CollisionOnly } else { Role::Both })
}

/// Gives each unmarked part the role of its nearest marked joint.
pub(super) fn assign(parts: &mut [Part], joints: &[Joint]) {
    let mut roles: Vec<Role> = Vec::with_capacity(joints.len());
    for joint in joints {
        let inherited = joint.parent.and_then(|parent| roles.get(parent as usize).copied());
        roles.push(match of_name(&joint.name) {
            Role::Both => inherited.unwrap_or_default(),
            marked => marked,
        });
    }
    for part in parts.iter_mut().filter(|part| part.role == Role::Both) {
        part.role = roles.get(part.joint).copied().unwrap_or_default();
    }
}
