//! Objects that are attached to others.
//!
//! Every `Transform` is in world space. An attached object also has a [`Parent`] with its pose in the parent's
//! space, and passes over those, parents first, put it in its place: once after paths move and once after
//! everything else has, so that a child is never a tick behind.

use hecs::Entity;
use smallvec::SmallVec;

use crate::Parent;
use crate::math::{Quat, Vec3};
use crate::scene::check::{self, Checked};
use crate::scene::components::Origin;
use crate::{Error, Object, ObjectId, ObjectIds, Result, Transform, Velocity, World, limits};

#[derive(Default)]
pub(crate) struct Scratch {
    /// This tick's attached objects, parents first.
    moving: Vec<Link>,
    settling: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    depth: usize,
    id: ObjectId,
    entity: Entity,
    /// Where it was when the link was gathered.
    from: (Vec3, Quat),
}

/// The pose that an object's own motion changes: in its parent's space if it has one.
#[inline]
pub(crate) fn own_pose<'a>(
    transform: &'a mut Transform,
    parent: Option<&'a mut Parent>,
) -> &'a mut Transform {
    parent.map_or(transform, |parent| &mut parent.local)
}

/// The constant velocity that leads from one pose to another in `dt`, turning by the shortest arc.
pub(crate) fn velocity_between(from: (Vec3, Quat), to: (Vec3, Quat), dt: f32) -> Velocity {
    let turn = to.1 * from.1.conjugate();
    let (axis, cosine) = (turn.xyz() * turn.w.signum(), turn.w.abs());
    let sine = axis.length();
    let spin = if from.1 == to.1 || sine == 0.0 {
        Vec3::ZERO
    } else {
        axis * (2.0 * crate::math::atan2(sine, cosine) / (sine * dt))
    };
    let limit = Vec3::splat(limits::SPEED);
    Velocity { linear: ((to.0 - from.0) / dt).clamp(-limit, limit), spin }
}

/// The first pass of a tick. Nothing may be attached, detached or despawned between it and [`follow_again`].
pub(crate) fn follow(world: &mut World) {
    let mut links = std::mem::take(&mut world.scratch.hierarchy.moving);
    gather(world, &mut links, None);
    world.scratch.hierarchy.moving = links;
    follow_again(world);
}

/// A later pass of the tick: velocities count from before the first.
pub(crate) fn follow_again(world: &mut World) {
    let links = std::mem::take(&mut world.scratch.hierarchy.moving);
    let dt = world.dt();
    for link in &links {
        let Some(now) = place(world, link) else { continue };
        if let Ok(parent) = world.ecs.query_one_mut::<&mut Parent>(link.entity) {
            parent.achieved = velocity_between(link.from, (now.position, now.rotation), dt);
        }
    }
    if !links.is_empty() {
        world.update_proxies::<&Parent>();
    }
    world.scratch.hierarchy.moving = links;
}

/// Puts every attached object in its place outside the flow of time: no velocity comes of it.
pub(crate) fn settle(world: &mut World) {
    settle_links(world, None);
}

/// [`settle`] for what is attached to one object, and for the object itself.
pub(crate) fn settle_below(world: &mut World, root: ObjectId) {
    settle_links(world, Some(&[root]));
}

/// [`settle_below`] for many objects, in id order, in one pass. Returns the attached objects that it placed.
pub(crate) fn settle_all_below(world: &mut World, roots: &[ObjectId]) -> ObjectIds {
    debug_assert!(roots.is_sorted(), "storage order must not show");
    settle_links(world, Some(roots));
    world.scratch.hierarchy.settling.iter().map(|link| link.id).collect()
}

fn settle_links(world: &mut World, roots: Option<&[ObjectId]>) {
    let mut links = std::mem::take(&mut world.scratch.hierarchy.settling);
    gather(world, &mut links, roots);
    for link in &links {
        let before = world
            .ecs
            .query_one_mut::<(&Transform, &Object)>(link.entity)
            .ok()
            .map(|(it, object)| (*it, object.suspended));
        let after = place(world, link).zip(world.peek(link.id, |object: &Object| object.suspended));
        // The proxy is updated even for an equal pose, which may differ in the sign of a zero.
        if world.update_proxy(link.id) && before != after {
            world.disturb(link.id);
        }
    }
    world.scratch.hierarchy.settling = links;
}

/// Lists the attached objects, parents first; with `roots`, in id order, only they and those below them.
fn gather(world: &World, links: &mut Vec<Link>, roots: Option<&[ObjectId]>) {
    links.clear();
    let mut add = |(entity, &id, parent, transform): (Entity, &ObjectId, &Parent, &Transform)| {
        let depth = lineage(world, parent.id).count();
        links.push(Link { depth, id, entity, from: (transform.position, transform.rotation) });
    };
    type Attached<'a> = (Entity, &'a ObjectId, &'a Parent, &'a Transform);
    match roots {
        None => world.ecs.query::<Attached<'_>>().iter().for_each(add),
        Some(roots) => {
            let members = roots.iter().flat_map(|&root| world.family(root));
            for entity in members.filter_map(|member| world.directory.entity(member)) {
                world.ecs.query_one::<Attached<'_>>(entity).get().into_iter().for_each(&mut add);
            }
        }
    }
    links.sort_unstable_by_key(|link| (link.depth, link.id));
    links.dedup_by_key(|link| link.id);
}

/// An object, its parent, and so on up.
pub(crate) fn lineage(world: &World, id: ObjectId) -> impl Iterator<Item = ObjectId> {
    std::iter::successors(Some(id), |&id| world.peek(id, |parent: &Parent| parent.id)).take(limits::DEPTH + 1)
}

/// Its [`lineage`], and if that ends in the limb of a ragdoll, the owner of that: all that it counts as a part of.
pub(crate) fn wholes(world: &World, id: ObjectId) -> impl Iterator<Item = ObjectId> {
    let owner = |id| world.peek(id, |limb: &crate::scene::ragdoll::LimbOf| limb.owner);
    lineage(world, id).flat_map(move |id| std::iter::once(id).chain(owner(id)))
}

/// The space that a child of `id` is in.
fn frame(world: &World, id: ObjectId, joint: Option<u32>) -> Option<Transform> {
    Some(on_joint(world, world.peek(id, Transform::clone)?, id, joint))
}

fn on_joint(world: &World, transform: Transform, id: ObjectId, joint: Option<u32>) -> Transform {
    joint.map_or(transform, |joint| transform.compose(&(world.rules.hooks.joint_pose)(world, id, joint)))
}

/// An object's transform, with what a game has just written to it or to anything that it is attached to.
pub(crate) fn placed(world: &World, id: ObjectId) -> Result<Transform> {
    let own = world.transform(id)?;
    if !world.has::<Parent>(id) || !world.writes.may_have_moved_parent() {
        return Ok(own);
    }
    let links: SmallVec<[Parent; 8]> =
        lineage(world, id).filter_map(|it| world.peek(it, Parent::clone)).collect();
    let root = world.transform(links[links.len() - 1].id)?;
    Ok(links
        .iter()
        .rev()
        .fold(root, |above, link| on_joint(world, above, link.id, link.joint).compose(&link.local)))
}

fn place(world: &mut World, link: &Link) -> Option<Transform> {
    let far = Vec3::splat(limits::COORDINATE);
    let parent = world.ecs.query_one_mut::<&mut Parent>(link.entity).ok()?;
    // An object's own motion stops at the limit on coordinates in its parent's space too.
    parent.local.position = parent.local.position.clamp(-far, far);
    let parent = *parent;
    let suspended = world.peek(parent.id, |object: &Object| !object.is_active())?;
    let mut placed = frame(world, parent.id, parent.joint)?.compose(&parent.local);
    // Scales multiply down a chain, and a bone's may be zero, so the result is kept within what a shape can take.
    placed.position = placed.position.clamp(-far, far);
    placed.scale = placed.scale.abs().clamp(Vec3::splat(check::SMALLEST), far).copysign(placed.scale);
    let (transform, object) = world.ecs.query_one_mut::<(&mut Transform, &mut Object)>(link.entity).ok()?;
    (*transform, object.suspended) = (placed, suspended);
    Some(placed)
}

/// Moves an attached object on its parent so that it is at `position` in the world.
pub(crate) fn rebase(world: &mut World, id: ObjectId, position: Vec3) -> Checked {
    let Some(frame) = world.peek(id, Parent::clone).and_then(|parent| frame(world, parent.id, parent.joint))
    else {
        return Ok(());
    };
    let local = frame.to_local(position);
    check::position("local.position", local)?;
    world
        .entity_mut(id)
        .ok()
        .and_then(|_| world.raw::<&mut Parent>(id))
        .into_iter()
        .for_each(|it| it.local.position = local);
    Ok(())
}

impl World {
    /// Attaches `child` to `parent`, where it is now. From this tick on it follows, and it is despawned with it.
    pub fn attach(&mut self, child: ObjectId, parent: ObjectId) -> Result {
        let local = self.transform(child)?.relative_to(&self.transform(parent)?);
        self.link(child, Parent::new(parent, None, local))
    }

    /// Attaches `child` to `parent`, at `local` in its space: a position or a [`Transform`]. It keeps its size, unless
    /// `local` has a scale other than 1. Renderers don't blend across its jump to a new parent.
    pub fn attach_at(&mut self, child: ObjectId, parent: ObjectId, local: impl Into<Transform>) -> Result {
        self.jump_to(child, Parent::new(parent, None, local.into()))
    }

    /// [`attach_at`](Self::attach_at), in the space of a joint of `parent`'s model.
    pub fn attach_to_bone(
        &mut self,
        child: ObjectId,
        parent: ObjectId,
        bone: &str,
        local: impl Into<Transform>,
    ) -> Result {
        let model = self.content.model(self.get::<Origin>(parent)?);
        let model = model
            .ok_or_else(|| Error::refused(format!("{} has no model, and so no bones", self.label(parent))))?;
        let joint = model.rig.bone(bone).map_err(Error::refused)?;
        self.jump_to(child, Parent::new(parent, Some(joint), local.into()))
    }

    fn jump_to(&mut self, child: ObjectId, mut link: Parent) -> Result {
        if link.local.scale == Vec3::ONE {
            let (size, parent) = (self.transform(child)?.scale, self.transform(link.id)?);
            // A clip may be hiding the joint, by a scale of zero.
            let on_joint = frame(self, link.id, link.joint).map(|frame| size / frame.scale);
            link.local.scale =
                on_joint.filter(|&it| check::scale("", it).is_ok()).unwrap_or(size / parent.scale);
        }
        let is_new = self.peek(child, |old: &Parent| (old.id, old.joint)) != Some((link.id, link.joint));
        self.link(child, link)?;
        if is_new {
            self.cut(child);
        }
        Ok(())
    }

    /// An object's pose and scale in the space of what it is attached to; if that is nothing, in the world's.
    pub fn local_transform(&self, id: ObjectId) -> Result<Transform> {
        self.peek(id, |parent: &Parent| parent.local).map_or_else(|| self.transform(id), Ok)
    }

    /// Sets [`local_transform`](Self::local_transform). The object, and what is attached to it, is there at once.
    pub fn set_local_transform(&mut self, id: ObjectId, local: Transform) -> Result {
        check::transform(&local).map_err(|invalid| invalid.into_error(Some(self.label(id)), "transform"))?;
        match self.has::<Parent>(id) {
            true => self.get_mut::<Parent>(id)?.local = local,
            false => *self.get_mut(id)? = local,
        }
        self.settle_write();
        settle_below(self, id);
        Ok(())
    }

    fn link(&mut self, child: ObjectId, link: Parent) -> Result {
        self.require(child).and(self.require(link.id))?;
        link.check().map_err(|invalid| invalid.into_error(Some(self.label(child)), "parent"))?;
        if lineage(self, link.id).any(|ancestor| ancestor == child) {
            let (child, parent) = (self.label(child), self.label(link.id));
            return Err(Error::refused(format!(
                "attaching {child} to {parent} would make it its own ancestor"
            )));
        }
        self.entity_mut(child)?;
        let below = self
            .family(child)
            .map(|member| lineage(self, member).take_while(|&it| it != child).count())
            .max();
        if lineage(self, link.id).count() + below.unwrap_or(0) >= limits::DEPTH {
            return Err(Error::refused(format!(
                "objects would be nested past the limit of {} levels",
                limits::DEPTH
            )));
        }
        let entity = self.entity_mut(child)?;
        if let Some(old) = self.parent(child) {
            self.directory.unlink(old, child);
        }
        self.ecs.insert_one(entity, link).expect("it was just found");
        self.directory.link(link.id, child);
        settle_below(self, child);
        self.writes.unsettled = Some(child);
        Ok(())
    }

    /// Frees an attached object where it is. One that moves by its velocity keeps the speed that its parent gave
    /// it. It does nothing to an object that is not attached.
    pub fn detach(&mut self, child: ObjectId) -> Result {
        if !self.has::<Parent>(child) {
            return self.require(child);
        }
        let entity = self.entity_mut(child)?;
        let parent: Parent = self.ecs.remove_one(entity).expect("it was just found");
        self.directory.unlink(parent.id, child);
        if let Some((object, velocity)) = self.raw::<(&mut Object, Option<&mut Velocity>)>(child) {
            object.suspended = false;
            velocity.into_iter().for_each(|velocity| *velocity = parent.achieved);
        }
        self.leave_floor(child);
        self.writes.unsettled = Some(child);
        Ok(())
    }

    /// What an object is attached to, if anything.
    pub fn parent(&self, id: ObjectId) -> Option<ObjectId> {
        self.peek(id, |parent: &Parent| parent.id)
    }

    /// What is attached directly to an object.
    pub fn children(&self, id: ObjectId) -> ObjectIds {
        let authored =
            self.unchanged_static(id).into_iter().flat_map(|it| &self.content.blueprint(it.origin).children);
        let statics = authored
            .filter_map(|&child| self.content.blueprint(child).id)
            .filter(|&it| self.unchanged_static(it).is_some());
        self.directory.children(id).chain(statics).collect()
    }

    /// An object that is in the state, and all that hangs from it.
    pub(crate) fn family(&self, root: ObjectId) -> ObjectIds {
        let mut members = SmallVec::<[ObjectId; 64]>::from_slice(&[root]);
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            // An object has one parent, so even in a forged state only the root can come round again.
            members.extend(self.directory.children(member).filter(|&child| child != root));
            next += 1;
        }
        members.into_iter().collect()
    }
}
