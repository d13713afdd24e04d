//! Where a capsule would stand, for those who plan a walk before anyone makes it.

use super::controller::{Buffers, Capsule, Controller};
use super::ground::{Climb, Reach};
use super::triangle_cache::Surroundings;
use crate::math::{Vec3, min};

/// What a capsule finds on one upright line.
pub(crate) enum Standing {
    At {
        feet: Vec3,
        /// From what bears it.
        normal: Vec3,
        /// Whether that is a flat face, and not an edge or something round.
        is_on_face: bool,
    },
    /// Something is in the way, or too steep, that is low enough for the capsule to clear if it were lifted.
    Tripped,
    Walled,
}

/// Stands a capsule within `gap` above or below `floor`, and `margin` clear of whatever it could not step onto.
pub(crate) fn stand(
    world: &dyn Surroundings,
    buffers: &mut Buffers,
    capsule: Capsule,
    floor: Vec3,
    (gap, margin): (f32, f32),
) -> Standing {
    let mut controller = Controller::new(world, buffers, capsule, floor);
    controller.cover(controller.bounds().swept(Vec3::Y * gap).swept(Vec3::NEG_Y * gap), margin);
    let reach = Reach { base: 0.0, slope: gap, step: gap, climb: Climb::Steps };
    let support = controller.support(Vec3::ZERO, reach).filter(|support| support.feet.abs() <= gap);
    // Whether there is room for all of it that is `cut` or more over its feet.
    let mut fits = |feet: f32, cut: f32, margin: f32| {
        let height = capsule.height - min(cut, capsule.height - capsule.radius);
        controller.capsule =
            Capsule { radius: min(capsule.radius + margin, height * 0.5), height, ..capsule };
        controller.probe(Vec3::Y * (feet + (capsule.height - height)), 0.0);
        !controller.buffers.near.engulfed
            && controller.buffers.contacts.iter().all(|contact| !contact.overlaps(4.0 * controller.slop))
    };
    match support.filter(|it| fits(it.feet, 0.0, 0.0)) {
        Some(it) if fits(it.feet, capsule.step, margin) => Standing::At {
            feet: floor + Vec3::Y * it.feet,
            normal: it.normal,
            is_on_face: (it.normal.y - it.face).abs() < 0.01,
        },
        None if fits(0.0, gap, 0.0) => Standing::Tripped,
        _ => Standing::Walled,
    }
}
