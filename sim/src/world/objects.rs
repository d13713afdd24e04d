//! What can be asked of any object.

use crate::math::Vec3;
use crate::scene::Motion;
use crate::scene::check;
use crate::scene::components::{Carried, Origin};
use crate::scene::proxy::{Role, capsule_transform};
use crate::world::hierarchy;
use crate::{
    Bounds, Collider, Kind, Look, Object, ObjectId, Parent, Result, Shape, Transform, Velocity, World,
};

impl World {
    /// Whether the object is there: it is not once it is despawned, even if its storage is used again.
    pub fn exists(&self, id: ObjectId) -> bool {
        self.directory.entity(id).is_some() || self.unchanged_static(id).is_some()
    }

    /// How many objects there are, static ones too.
    pub fn object_count(&self) -> usize {
        self.ecs.len() as usize + self.content.statics.objects.len() - self.directory.changed_statics()
    }

    /// An object's kind.
    pub fn kind(&self, id: ObjectId) -> Result<Kind> {
        self.with(id, |object: &Object| object.kind)
    }

    /// An object's pose and scale, in world space.
    pub fn transform(&self, id: ObjectId) -> Result<Transform> {
        self.get(id)
    }

    /// How fast an object moves through the world: zero if it is static, and what its parent gave it if it is
    /// attached. A mover's includes what its floor gave it, which its [`Velocity`] leaves out.
    pub fn velocity(&self, id: ObjectId) -> Result<Velocity> {
        self.require(id)?;
        if let Some(achieved) = self.peek(id, |parent: &Parent| parent.achieved) {
            return Ok(achieved);
        }
        let own = self.peek(id, Velocity::clone).unwrap_or_default();
        let carried = self.peek(id, Carried::clone).filter(|_| self.colliders().get(id).is_some());
        Ok(carried.map_or(own, |carried| carried.plus(own)))
    }

    /// The box, sphere and ellipsoid around an object, in world space: around its shape, or else its model at
    /// rest, or else its position. A spawner's are its item's.
    pub fn bounds(&self, id: ObjectId) -> Result<Bounds> {
        let (transform, origin) = (self.transform(id)?, self.get::<Origin>(id)?);
        if let Some(shape) = self.peek(id, |collider: &Collider| collider.shape) {
            let entity = self.directory.entity(id).and_then(|entity| self.ecs.entity(entity).ok());
            let placed = if entity.is_some_and(|it| self.rules.hooks.role_of(it) == Role::Character) {
                capsule_transform(&transform, shape)
            } else {
                transform
            };
            return Ok(self.content.shape_bounds(shape).transformed(&placed));
        }
        let def = self.content.def(origin);
        let item = def.spawner.as_ref().and_then(|spawner| self.content.prefab(Kind::new(&spawner.item)));
        let (origin, transform) = item.map_or((origin, transform), |item| {
            (item, transform.compose(&self.content.blueprint(item).start))
        });
        Ok(self.drawn_bounds(origin).transformed(&transform))
    }

    /// The volumes of a blueprint that has no collider to go by.
    fn drawn_bounds(&self, origin: Origin) -> Bounds {
        let (blueprint, def) = (self.content.blueprint(origin), self.content.def(origin));
        let shape = match &def.motion {
            Motion::Projectile(it) => Some(Shape::Sphere { radius: it.radius }),
            _ => def.shape,
        };
        let of_model =
            || self.content.model(origin).map(|model| model.bounds.transformed(&blueprint.model_offset()));
        shape
            .map(|shape| self.content.shape_bounds(shape))
            .or_else(of_model)
            .unwrap_or_else(|| Bounds::fit(&[]))
    }

    /// Moves an object at once, with what is attached to it. Renderers don't blend across the jump, and it
    /// meets nothing on the way. Its velocity stays, but a character arrives at rest.
    pub fn teleport(&mut self, id: ObjectId, position: Vec3) -> Result {
        check::position("position", position)
            .map_err(|invalid| invalid.into_error(Some(self.label(id)), "transform"))?;
        hierarchy::rebase(self, id, position)
            .map_err(|invalid| invalid.into_error(Some(self.label(id)), "parent"))?;
        self.get_mut::<Transform>(id)?.position = position;
        self.notify(|hooks| &hooks.teleported, id);
        self.leave_floor(id);
        self.cut(id);
        self.settle_write();
        hierarchy::settle_below(self, id);
        Ok(())
    }

    /// Has renderers show an object, and what is attached to it, where it is now with no blend.
    pub(super) fn cut(&mut self, id: ObjectId) {
        for member in self.family(id) {
            if let Some(look) = self.raw::<&mut Look>(member) {
                look.teleports = look.teleports.wrapping_add(1);
            }
        }
    }

    /// An object was just teleported or detached, and so is no longer carried.
    pub(super) fn leave_floor(&mut self, id: ObjectId) {
        self.raw::<&mut Carried>(id).into_iter().for_each(|carried| *carried = Carried::default());
    }
}
