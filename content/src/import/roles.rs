//! Names that mark a node of a level as collision-only or draw-only.

use tickwork_sim::rig::Joint;

use crate::model::{Part, Role};

/// The role that a name asks for. Godot's and Unreal's marks are understood too.
pub(super) fn of_name(name: &str) -> Role {
    let name = name.to_ascii_lowercase();
    // Blender tells copies apart by a number after the name.
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '_' | '-' | ' '));
    match stem.rsplit_once(['-', '_', '.', ' ', '$']).map(|(_, mark)| mark) {
        Some("colonly" | "convcolonly") => Role::CollisionOnly,
        Some("nocol" | "drawonly") => Role::DrawOnly,
        _ if name.starts_with("ucx_") => Role::CollisionOnly,
        _ => Role::Both,
    }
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
