//! Drawing wheels. They are instances of a snapshot and no objects, so a sim that is not drawn pays nothing for them.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use super::{Vehicle, Wheel};
use crate::geometry::Pen;
use crate::math::{Quat, Vec3, vec3};
use crate::scene::components::Origin;
use crate::scene::view::{Appearance, AppearanceId, Instance};
use crate::scene::{LookDef, ModelId};
use crate::{Content, Look, Object, ObjectId, Shape, Transform, World};

const TYRE: Shape = Shape::Cylinder { radius: 1.0, height: 1.0 };
const TYRE_COLOR: [f32; 4] = [0.02, 0.02, 0.02, 1.0];
/// A bar across a plain wheel, which shows it turning: as shares of its width and its radius.
const SPOKE: Vec3 = vec3(1.1, 1.4, 0.3);
const SPOKE_COLOR: [f32; 4] = [0.6, 0.6, 0.6, 1.0];

/// The appearances that the content's wheels have.
#[derive(Default)]
struct WheelLooks {
    /// A tyre's and a spoke's.
    plain: Option<[AppearanceId; 2]>,
    models: BTreeMap<ModelId, AppearanceId>,
}

/// Adds the wheels' appearances to the content's.
pub(crate) fn bake_looks(content: &mut Content) {
    let vehicles = content.origins().filter_map(|origin| content.def(origin).vehicle.as_deref());
    let models: Vec<_> =
        vehicles.flat_map(|it| &it.wheels).filter(|it| it.visible).map(|it| it.model).collect();
    let mut add = |model, shape| {
        let (model_offset, shape_offset) = (Transform::IDENTITY, Transform::IDENTITY);
        let look = LookDef::default();
        content.appearances.push(Appearance {
            model,
            model_offset,
            morph_to: None,
            shape,
            shape_offset,
            look,
        });
        AppearanceId(content.appearances.len() as u32 - 1)
    };
    let mut looks = WheelLooks::default();
    for model in models {
        match model {
            Some(model) => _ = looks.models.entry(model).or_insert_with(|| add(Some(model), None)),
            None => {
                let shapes = [TYRE, Shape::Box { size: SPOKE }];
                looks.plain.get_or_insert_with(|| shapes.map(|shape| add(None, Some(shape))));
            }
        }
    }
    *content.systems.of() = looks;
}

/// Places a cylinder of unit radius and height as a wheel's tyre.
fn tyre(wheel: &Wheel, pose: &Transform) -> Transform {
    let (width, radius) = (wheel.width * pose.scale.x.abs(), wheel.scaled_radius(pose.scale));
    let rotation = pose.rotation * Quat::from_rotation_z(FRAC_PI_2);
    Transform {
        position: pose.position,
        rotation,
        scale: vec3(radius, crate::math::max(width, 0.01 * radius), radius),
    }
}

/// Visits the wheels of the vehicles that are drawn, in no order.
pub(crate) fn each_drawn_wheel(world: &World, mut visit: impl FnMut(Instance)) {
    let Some(looks) = world.content.systems.get::<WheelLooks>() else { return };
    let mut vehicles = world.ecs.query::<(&ObjectId, &Origin, &Object, &Transform, &Look, &Vehicle)>();
    for (&id, &origin, _, body, look, vehicle) in
        vehicles.iter().filter(|it| it.2.visible && it.2.is_active())
    {
        let defs = world.content.def(origin).vehicle.iter().flat_map(|it| &it.wheels);
        for (number, (wheel, def)) in (0..).zip(vehicle.wheels.iter().zip(defs)).filter(|it| it.1.1.visible) {
            let pose = wheel.transform(body);
            let mut show = |piece: u8, appearance, transform, tint| {
                let instance = Instance::new(id.piece(2 * number + piece), appearance, transform);
                visit(Instance { tint, teleports: look.teleports, ..instance });
            };
            match (def.model.and_then(|model| looks.models.get(&model)), looks.plain) {
                (Some(&model), _) => show(0, model, pose, [1.0; 4]),
                (None, Some([plain, spoke])) => {
                    let tyre = tyre(wheel, &pose);
                    show(0, plain, tyre, TYRE_COLOR);
                    show(1, spoke, pose.scale(vec3(tyre.scale.y, tyre.scale.x, tyre.scale.x)), SPOKE_COLOR);
                }
                (None, None) => {}
            }
        }
    }
}

/// Draws each tyre, and the normal where it touches.
pub(crate) fn outline_wheels(world: &World, pen: &mut Pen<'_>) {
    let mut query = world.ecs.query::<(&ObjectId, &Object, &Transform, &Vehicle)>();
    let mut vehicles: Vec<_> = query.iter().filter(|it| it.1.is_active()).collect();
    vehicles.sort_unstable_by_key(|it| *it.0);
    for (_, _, body, vehicle) in vehicles {
        for wheel in &vehicle.wheels {
            let tyre = tyre(wheel, &wheel.transform(body));
            world.content.geometry.place(TYRE, &tyre).outline(pen);
            wheel.touch.iter().for_each(|it| pen.line(it.point, it.point + it.normal * tyre.scale.x));
        }
    }
}
