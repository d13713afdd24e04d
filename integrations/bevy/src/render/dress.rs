//! Spawns each object's meshes as its children, which leaves its own entity free for the app's.

use std::sync::Arc;

use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use tickwork::Animator;

use super::library::{Kit, Library, Stores};
use super::pose::Skeleton;
use crate::mirror::OwnLook;
use crate::{SimObject, Simulation, Tint, ToBevy};

/// What an object's meshes were last painted for.
#[derive(Component)]
pub(super) struct Painted {
    kit: Arc<Kit>,
    /// By piece.
    meshes: Vec<Entity>,
    tint: Tint,
    is_mirrored: bool,
}

impl Painted {
    pub fn has(&self, mesh: Entity) -> bool {
        self.meshes.contains(&mesh)
    }
}

fn is_mirrored(transform: &Transform) -> bool {
    transform.scale.signum().element_product() < 0.0
}

type Undressed = (Added<SimObject>, Without<OwnLook>);

pub(super) fn dress(
    mut commands: Commands,
    objects: Query<(Entity, &SimObject, &Transform, &Tint), Undressed>,
    simulation: Res<Simulation>,
    mut library: ResMut<Library>,
    mut stores: Stores,
) {
    for (entity, object, transform, &tint) in &objects {
        let Some(kit) = object.0.appearance(&library.content).and_then(|id| library.kit(id, &mut stores))
        else {
            continue;
        };
        // A game can set the bones of anything that has an animator, even with no clips.
        let is_jointed = kit.is_jointed || simulation.world().has::<Animator>(object.id());
        let (root, joints) =
            if is_jointed { spawn_joints(&mut commands, entity, &kit) } else { (entity, Vec::new()) };
        let mut painted =
            Painted { kit: kit.clone(), meshes: Vec::new(), tint, is_mirrored: is_mirrored(transform) };
        let mut morphing = Vec::new();
        for piece in &kit.pieces {
            let finish = library.finish(piece, *tint, painted.is_mirrored, &mut stores);
            let (parent, place) = match piece.joint.and_then(|joint| joints.get(joint)) {
                Some(&joint) => (joint, Transform::IDENTITY),
                None => (entity, Transform::from_matrix(piece.place)),
            };
            let mut mesh = commands.spawn((finish, place, ChildOf(parent)));
            if let Some((skin, binds)) = &piece.skin {
                let joints = kit.model.skins[*skin].joints.iter().map(|&joint| joints[joint]).collect();
                // Bevy culls by the bounds at rest, and a ragdoll's limbs may be anywhere.
                mesh.insert((SkinnedMesh { inverse_bindposes: binds.clone(), joints }, NoFrustumCulling));
            }
            if !piece.weights.is_empty() {
                mesh.insert((
                    MeshMorphWeights::Value { weights: vec![0.0; piece.weights.len()] },
                    NoFrustumCulling,
                ));
                morphing.push((mesh.id(), piece.weights.clone()));
            }
            if !kit.casts_shadows {
                mesh.insert(NotShadowCaster);
            }
            painted.meshes.push(mesh.id());
        }
        commands.entity(entity).insert(painted);
        if is_jointed {
            commands.entity(root).insert(Skeleton::new(object.id(), &kit, joints, morphing));
        }
    }
}

/// The model's root, and an entity for each joint with the joint's name.
fn spawn_joints(commands: &mut Commands, object: Entity, kit: &Kit) -> (Entity, Vec<Entity>) {
    let root = commands.spawn((kit.offset, Visibility::Inherited, ChildOf(object))).id();
    let mut joints: Vec<Entity> = Vec::new();
    for joint in &kit.model.rig.joints {
        let parent = ChildOf(joint.parent.map_or(root, |parent| joints[parent as usize]));
        let name = Name::new(joint.name.clone());
        joints.push(commands.spawn((name, joint.rest.to_bevy(), Visibility::Inherited, parent)).id());
    }
    (root, joints)
}

type Altered = Or<(Changed<Tint>, Changed<Transform>)>;

pub(super) fn repaint(
    mut objects: Query<(&Transform, &Tint, &mut Painted), Altered>,
    mut meshes: Query<(&mut Mesh3d, &mut MeshMaterial3d<StandardMaterial>)>,
    mut library: ResMut<Library>,
    mut stores: Stores,
) {
    for (transform, &tint, mut painted) in &mut objects {
        if (painted.tint, painted.is_mirrored) == (tint, is_mirrored(transform)) {
            continue;
        }
        (painted.tint, painted.is_mirrored) = (tint, is_mirrored(transform));
        for (&entity, piece) in painted.meshes.iter().zip(&painted.kit.pieces) {
            if let Ok((mut mesh, mut material)) = meshes.get_mut(entity) {
                let finish = library.finish(piece, *tint, painted.is_mirrored, &mut stores);
                mesh.set_if_neq(finish.0);
                material.set_if_neq(finish.1);
            }
        }
    }
}
