//! The sim's debug lines as gizmos.

use bevy::prelude::*;
use tickwork::content::drawing::debug_color;
use tickwork::snapshot::{DebugKind, Snapshot};

use crate::{Simulation, TickworkSystems, ToBevy};

/// The gizmo group of collision shapes, contacts, joints, skeletons and navigation. It starts disabled: enable it in the
/// `GizmoConfigStore`. The lines are of the latest tick, and are not blended.
#[derive(GizmoConfigGroup, Clone, Debug, Reflect)]
#[non_exhaustive]
pub struct SimGizmos {
    /// The kinds that are left out. Default: bounding spheres and ellipsoids.
    #[reflect(ignore)]
    pub hidden: Vec<DebugKind>,
}

impl Default for SimGizmos {
    fn default() -> Self {
        Self { hidden: vec![DebugKind::Sphere, DebugKind::Ellipsoid] }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.insert_gizmo_config(SimGizmos::default(), GizmoConfig { enabled: false, ..default() })
        .add_systems(PreUpdate, draw.in_set(TickworkSystems::Render));
}

fn draw(simulation: If<Res<Simulation>>, mut gizmos: Gizmos<SimGizmos>) {
    let sim = simulation.sim();
    if !gizmos.config.enabled || sim.fault().is_some() {
        return;
    }
    let (mut snapshot, hidden) = (Snapshot::empty(sim.content().clone()), &gizmos.config_ext.hidden);
    sim.add_debug_lines(&mut snapshot);
    for line in snapshot.debug.iter().filter(|line| !hidden.contains(&line.kind)) {
        gizmos.line(
            line.from.to_bevy(),
            line.to.to_bevy(),
            LinearRgba::from_u8_array_no_alpha(debug_color(line.kind)),
        );
    }
}
