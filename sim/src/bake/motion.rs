//! An object's way of moving: baked for its blueprint, or afresh when a game changes it.

use std::sync::Arc;

use crate::math::Vec3;
use crate::scene::check::Checked;
use crate::scene::components::{Carried, Origin};
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::ragdoll::{LimbOf, Limp};
use crate::scene::{Motion, ObjectDef};
use crate::systems::{body, character, kinematic, mover, projectile};
use crate::world::hierarchy;
use crate::{
    Agent, Body, Character, Collider, Error, Kinematic, Mover, Object, ObjectId, Parent, Projectile, Result,
    Spawner, Velocity, World,
};

/// The part that moves an object, and what it then collides as.
type Baked = (Option<Box<dyn Part>>, Option<Collider>);

pub(super) fn bake(baking: &Baking<'_>) -> Checked<Baked> {
    let &ObjectDef { mut shape, surface, layers, collides_with, .. } = baking.def;
    let part: Option<Box<dyn Part>> = match &baking.def.motion {
        Motion::Static => None,
        Motion::Mover(it) => Some(Box::new(mover::bake(baking, it)?)),
        Motion::Kinematic(it) => Some(Box::new(kinematic::bake(baking, it)?)),
        Motion::Character(it) => {
            let baked = character::bake(baking, it)?;
            shape = Some(baked.capsule());
            Some(Box::new(baked))
        }
        Motion::Body(it) => Some(Box::new(body::bake(baking, it)?)),
        Motion::Projectile(it) => {
            // It finds what it touches by itself, and nothing collides with it.
            shape = None;
            Some(Box::new(projectile::bake(baking, it)?))
        }
    };
    Ok((part, shape.map(|shape| Collider { shape, surface, layers, collides_with })))
}

impl World {
    /// Gives an object another way of moving, as if its scene had: a crate breaks loose, an arrow sticks, a barrel is
    /// frozen. It keeps its id, its pose, its joints, its children and the game's components.
    ///
    /// A mover, a body or a projectile goes on at the velocity that the object had, unless `motion` gives one. A
    /// character, a body or a projectile is detached. A character's capsule goes with its way of moving.
    ///
    /// ```
    /// use tickwork_sim::scene::{BodyDef, Motion};
    /// use tickwork_sim::{ObjectId, Result, World};
    ///
    /// fn loosen(world: &mut World, id: ObjectId, loose: bool) -> Result {
    ///     match loose {
    ///         true => world.set_motion(id, BodyDef::default().mass(20.0)),
    ///         false => world.set_motion(id, Motion::Static),
    ///     }
    /// }
    /// ```
    ///
    /// # Errors
    /// If a scene could not give it that, if it is a spawner, or if its whole ragdoll is on. Nothing is then changed.
    pub fn set_motion(&mut self, id: ObjectId, motion: impl Into<Motion>) -> Result {
        self.settle_write();
        let (content, transform) = (Arc::clone(&self.content), self.transform(id)?);
        let origin = self.get::<Origin>(id)?;
        let def = self.as_authored(id, content.def(origin), motion.into())?;
        let baking =
            Baking { scene: &content.scene, geometry: &content.geometry, def: &def, start: transform };
        let (part, collider) = bake(&baking).map_err(|it| it.into_error(Some(self.label(id)), "motion"))?;

        let mut had = self.velocity(id)?;
        if def.motion.is_free() {
            self.detach(id)?;
        } else if self.has::<Parent>(id) {
            had = Velocity::default();
        }
        let (object, parent) = (self.get::<Object>(id)?, self.peek(id, Parent::clone));
        let entity = self.entity_mut(id)?;
        self.remove_motion(entity);
        let mut assembly = Assembly {
            builder: &mut self.scratch.builder,
            rng: self.resources.get_mut(),
            object: Object { grounded: false, ..object },
            transform,
            velocity: content.def(origin).ragdoll.as_ref().map(|_| Velocity::default()),
            collider,
            parent,
        };
        part.iter().for_each(|part| part.build(&mut assembly));
        let Assembly { builder, object, transform, mut velocity, collider, parent, .. } = assembly;
        match (&def.motion, &mut velocity) {
            (Motion::Kinematic(path), _) => kinematic::follow_own(builder, path),
            (Motion::Mover(_) | Motion::Body(_), Some(it)) if *it == Velocity::default() => *it = had,
            (Motion::Projectile(_), Some(it)) if it.linear == Vec3::ZERO => it.linear = had.linear,
            _ => {}
        }
        builder.add(object).add(transform);
        velocity.into_iter().for_each(|it| _ = builder.add(it));
        collider.into_iter().for_each(|it| _ = builder.add(it));
        parent.into_iter().for_each(|it| _ = builder.add(it));
        self.ecs.insert(entity, builder.build()).expect("it was just found");
        if had.linear != Vec3::ZERO {
            self.raw::<&mut Character>(id).into_iter().for_each(|it| it.launch(had.linear));
        }
        self.update_proxy(id);
        hierarchy::settle_below(self, id);
        // Its parts have joined a body, or left one.
        self.family(id).for_each(|member| self.disturb(member));
        Ok(())
    }

    /// The definition that would give an object, as it is now, this way of moving.
    fn as_authored(&self, id: ObjectId, authored: &ObjectDef, motion: Motion) -> Result<ObjectDef> {
        let refuse =
            |why: &str| Err(Error::refused(format!("cannot change how {} moves: {why}", self.label(id))));
        if self.has::<Spawner>(id) {
            return refuse("it is a spawner; attach it to something that moves");
        } else if self.has::<Limp>(id) || self.has::<LimbOf>(id) {
            return refuse("a ragdoll moves it; stop that first");
        }
        if let Motion::Character(def) = &motion {
            if def.route.is_some() {
                return refuse("a `route` is for scenes; leave it out, and then call `go_to` or `patrol`");
            } else if authored.model.is_some() && !matches!(authored.motion, Motion::Character(_)) {
                return refuse(
                    "its model would walk backward; make it a character in the scene, and set its first motion in `on_start`",
                );
            }
        }
        let mut def =
            ObjectDef { motion, model: authored.model, surface: authored.surface, ..ObjectDef::default() };
        if let Some(collider) = self.peek(id, Collider::clone) {
            let is_capsule =
                self.peek(id, |it: &Character| it.profile.shape() == collider.shape) == Some(true);
            def.shape = if is_capsule { authored.shape } else { Some(collider.shape) };
            (def.surface, def.layers, def.collides_with) =
                (collider.surface, collider.layers, collider.collides_with);
        } else if let Some(it) = self.peek(id, Projectile::clone) {
            (def.shape, def.layers, def.collides_with) = (authored.shape, it.layers, it.collides_with);
        } else {
            (def.layers, def.collides_with) = (authored.layers, authored.collides_with);
        }
        Ok(def)
    }

    fn remove_motion(&mut self, entity: hecs::Entity) {
        macro_rules! remove {
            ($($component:ty),*) => { $(_ = self.ecs.remove_one::<$component>(entity);)* };
        }
        remove!(
            Mover,
            Carried,
            Kinematic,
            kinematic::OwnPath,
            Character,
            Agent,
            Body,
            Projectile,
            Velocity,
            Collider
        );
    }
}
