//! What a debugger asks of a world, beyond what a game can.

use super::{DebugKind, DebugLine};
use crate::scene::components::Origin;
use crate::scene::ragdoll::LimbOf;
use crate::scene::{Motion, ObjectDef};
use crate::{Contact, ObjectId, Shape, World};

impl World {
    /// An object's name; or else its kind, or what sort of thing it is, with a short number: `grenade 12`. `was` is the kind
    /// that it had, in case it is gone. A number is used again after a despawn.
    #[doc(hidden)]
    pub fn caption(&self, id: ObjectId, was: Option<&str>) -> String {
        let label = self.label(id);
        if !label.starts_with('#') {
            return label;
        }
        if let Some(limb) = self.peek(id, LimbOf::clone).filter(|limb| !self.has::<LimbOf>(limb.owner)) {
            let model = self.peek(limb.owner, Origin::clone).and_then(|origin| self.content.model(origin));
            if let Some(bone) = model.and_then(|model| model.rig.joints.get(limb.joint as usize)) {
                return format!("{}/{}", self.caption(limb.owner, None), bone.name);
            }
        }
        let origin = self.get::<Origin>(id).ok().or(self.content.authored(id));
        let kind = self.kind(id).ok().or(origin.map(|origin| self.content.blueprint(origin).object.kind));
        let noun = kind.and_then(|kind| self.content.kind_name(kind)).or(was);
        let noun = noun.or(origin.map(|origin| noun_of(self.content.def(origin)))).unwrap_or("object");
        format!("{noun} {}", id.index())
    }

    /// The pairs that touched during the last step. Sleeping bodies have none.
    #[doc(hidden)]
    pub fn last_touches(&self) -> impl Iterator<Item = (ObjectId, ObjectId, Contact)> + '_ {
        self.touches.as_slice().iter().map(|touch| (touch.object, touch.other, touch.contact))
    }

    /// Outlines one object's shape, or else its model, as lines of any kind.
    #[doc(hidden)]
    pub fn outline(&self, id: ObjectId, kind: DebugKind, lines: &mut Vec<DebugLine>) {
        super::debug::outline_object(self, id, kind, lines);
    }
}

fn noun_of(def: &ObjectDef) -> &'static str {
    match (&def.motion, def.shape) {
        _ if def.spawner.is_some() => "spawner",
        _ if def.vehicle.is_some() => "vehicle",
        (Motion::Character(_), _) => "character",
        (Motion::Body(_), _) => "body",
        (Motion::Mover(_), _) => "mover",
        (Motion::Kinematic(_), _) => "kinematic",
        (Motion::Projectile(_), _) => "projectile",
        (_, Some(_)) if def.ghost => "ghost",
        (_, Some(Shape::Mesh(_))) => "static mesh",
        (_, Some(Shape::Box { .. })) => "static box",
        (_, Some(_)) => "static shape",
        _ if def.model.is_some() => "model",
        _ if def.camera.is_some() => "camera",
        _ if def.light.is_some() => "light",
        _ => "object",
    }
}
