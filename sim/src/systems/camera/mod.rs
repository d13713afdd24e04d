//! Cameras, and what each player sees.
//!
//! Where a following camera has got to, and who looks through what, is saved and restored, so that a
//! rollback or a seek doesn't jolt the picture. It is left out of the checksum, and a following camera's own
//! `Transform` is never moved: editing a camera breaks no replay and refuses no peer. The price is that rules
//! must not read any of it.

mod chase;

use serde::{Deserialize, Serialize};

use self::chase::Chase;
use crate::math::{self, Vec3};
use crate::scene::Camera;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Assembly, Part};
use crate::scene::view::View;
use crate::world::broad::Want;
use crate::world::hierarchy;
use crate::world::patch::Patch;
use crate::{
    Character, Content, Error, Look, Object, ObjectId, PlayerId, Result, Rules, Transform, Vehicle, World,
    limits,
};

/// The least and most room kept around the eye, in metres. Less: walls cut the near plane. More: it is
/// wider than a character, and can't leave the head of one that stands by a wall.
const CLEARANCE: (f32, f32) = (0.05, 0.25);

/// A subject is not drawn when the eye is pulled in nearer to its head than this, in metres.
const INSIDE: f32 = 0.35;
/// Nor when it is nearer than this share of its model's radius. Smaller: a helmet fills the screen.
const INSIDE_MODEL: f32 = 0.7;

static DEFAULT_LENS: std::sync::LazyLock<Camera> = std::sync::LazyLock::new(Camera::default);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Cameras {
    /// In id order.
    followers: Vec<Follower>,
    /// The game's choices, in player order.
    viewers: Vec<(PlayerId, ObjectId)>,
}

reusing_clone!(Cameras { followers, viewers });

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Follower {
    id: ObjectId,
    /// `None` once the game has let it go.
    subject: Option<ObjectId>,
    eye: Transform,
    velocity: Vec3,
    /// The subject's count of teleports when it was last seen; `None` before that.
    seen: Option<u32>,
    cuts: u32,
    inside: bool,
}

/// Marks an object whose definition follows something, so that one that is spawned is noticed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Follows;

impl Cameras {
    fn follower(&self, id: ObjectId) -> Option<&Follower> {
        self.followers.binary_search_by_key(&id, |it| it.id).ok().map(|at| &self.followers[at])
    }

    /// The entry of a camera, which is added with `subject` if it has none.
    fn enlist(&mut self, id: ObjectId, subject: Option<ObjectId>, eye: Transform) -> &mut Follower {
        let at = self.followers.binary_search_by_key(&id, |it| it.id).unwrap_or_else(|at| {
            let (eye, velocity) = (eye.scale(Vec3::ONE), Vec3::ZERO);
            self.followers
                .insert(at, Follower { id, subject, eye, velocity, seen: None, cuts: 0, inside: false });
            at
        });
        &mut self.followers[at]
    }
}

pub(crate) fn register(rules: &mut Rules) {
    let check = |cameras: &Cameras, _: &Content| {
        cameras
            .followers
            .iter()
            .try_for_each(|it| check::transform(&it.eye).map_err(|it| it.under("followers.eye")))
    };
    rules.built_in_resource::<Cameras>("cameras", check).patched(patched).unhashed();
    rules.built_in_component::<Follows>("follows", |_, _| Ok(())).unhashed();
}

/// A camera whose `follow` was edited starts again, unless the game has chosen its subject.
fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let mut versions = patch.versions::<Cameras>()?;
    versions.iter_mut().for_each(|it| it.followers.sort_unstable_by_key(|it| it.id));
    let [mut saved, before, after, _] = versions;
    saved.followers.retain(|it| {
        let [before, after] = [&before, &after].map(|all| all.follower(it.id).map(|it| it.subject));
        before == after || before != Some(it.subject)
    });
    *world.resources.get_mut() = saved;
    start(world);
    Ok(())
}

/// Errors name the key within `camera`.
pub(crate) fn check(content: &Content, camera: &Camera) -> Checked {
    check::within("fov", degrees(camera.fov), 0.1..=179.0)?;
    check::size("near", camera.near)?;
    if !(camera.far > camera.near && camera.far.is_finite()) {
        return Err(Invalid::new(
            "far",
            format!("must be finite and past `near` ({}), but is {}", camera.near, camera.far),
        ));
    }
    check::within("distance", camera.distance, 0.0..=limits::COORDINATE)?;
    check::within("angle", degrees(camera.angle), -90.0..=90.0)?;
    let subject = camera.follow.as_deref().map(|name| content.resolve(name)).transpose();
    subject.map(drop).map_err(|message| Invalid::new("follow", message))
}

/// An angle as it was most likely written.
fn degrees(radians: f32) -> f32 {
    (radians.to_degrees() * 1000.0).round() / 1000.0
}

pub(crate) fn bake(camera: &Camera) -> Option<Follows> {
    camera.follow.as_ref().map(|_| Follows)
}

impl Part for Follows {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(Self);
    }
}

/// An object's own lens, or the default one.
fn lens(world: &World, id: ObjectId) -> &Camera {
    let own = world.peek(id, Origin::clone).and_then(|origin| world.content.def(origin).camera.as_ref());
    own.unwrap_or(&DEFAULT_LENS)
}

/// Starts a camera following the subject that its definition names, unless it is known already.
fn notice(world: &World, cameras: &mut Cameras, id: ObjectId) {
    if cameras.follower(id).is_none()
        && let Some(name) = &lens(world, id).follow
        && let Ok(transform) = world.transform(id)
    {
        cameras.enlist(id, world.content.id(name), transform);
    }
}

/// A level has just started.
pub(crate) fn start(world: &mut World) {
    let mut cameras = std::mem::take(world.resources.get_mut::<Cameras>());
    world.content.cameras.iter().for_each(|&(id, _)| notice(world, &mut cameras, id));
    *world.resources.get_mut::<Cameras>() = cameras;
    step(world);
}

pub(crate) fn step(world: &mut World) {
    let mut cameras = std::mem::take(world.resources.get_mut::<Cameras>());
    for &id in &mut world.ecs.query::<&ObjectId>().with::<&Follows>() {
        notice(world, &mut cameras, id);
    }
    cameras.viewers.retain(|&(_, id)| world.has::<Object>(id));
    cameras.followers.retain(|follower| world.has::<Object>(follower.id));
    cameras.followers.iter_mut().for_each(|follower| follower.advance(world));
    *world.resources.get_mut::<Cameras>() = cameras;
}

/// Of the sphere around an object's model, unscaled; 0 if it has none.
fn model_radius(world: &World, id: ObjectId) -> f32 {
    let model = world.peek(id, Origin::clone).and_then(|origin| world.content.def(origin).model);
    let model = model.and_then(|model| world.content.scene().models.get(model.index()));
    model.map_or(0.0, |model| model.bounds.sphere.radius)
}

fn teleports(world: &World, id: ObjectId) -> u32 {
    world.peek(id, |look: &Look| look.teleports).unwrap_or(0)
}

impl Follower {
    fn advance(&mut self, world: &World) {
        self.velocity = Vec3::ZERO;
        let Some(subject) = self.subject else { return };
        let Some((head, body)) = world.eye(subject).ok().zip(world.peek(subject, Transform::clone)) else {
            return;
        };
        if world.peek(self.id, Object::is_active) != Some(true) {
            self.seen = None;
            return;
        }
        let (lens, from) = (lens(world, self.id), self.eye.position);
        let yaw = math::yaw_of(body.forward());
        let angle = chase::tilted(lens.angle, world.peek(subject, Character::pitch).unwrap_or(0.0));
        let chase = Chase { head: head.position, yaw, distance: lens.distance, angle };
        let count = Some(teleports(world, subject));
        let cut = std::mem::replace(&mut self.seen, count) != count;
        let wish =
            if cut { chase.place() } else { from + (chase.place() - from) * chase::closing(world.dt()) };
        let free = self.free_share(world, lens, chase.head, wish - chase.head);
        let far = Vec3::splat(limits::COORDINATE);
        let position =
            (if free < 1.0 { chase.head + (wish - chase.head) * free } else { wish }).clamp(-far, far);
        self.eye = Transform::at(position).rotation(chase.look(position));
        let bulk = math::min(model_radius(world, subject) * body.scale.abs().max_element(), lens.distance);
        self.inside = position.distance(chase.head) < math::max(INSIDE, bulk * INSIDE_MODEL);
        self.cuts = self.cuts.wrapping_add(cut.into());
        // Being pulled in by a wall is no speed: it would bend the pitch of every sound.
        self.velocity = if cut { Vec3::ZERO } else { (wish - from) / world.dt() * free };
    }

    /// How much of the line from the head is clear. Characters, the subject, its vehicle, and what they carry are not
    /// in the way.
    fn free_share(&self, world: &World, lens: &Camera, head: Vec3, line: Vec3) -> f32 {
        // Enough to hold the near plane of a picture twice as wide as it is high.
        let spread = math::tan(lens.fov * 0.5);
        let radius = (lens.near * (1.0 + 5.0 * spread * spread).sqrt()).clamp(CLEARANCE.0, CLEARANCE.1);
        let origin = world.peek(self.id, Origin::clone).unwrap_or(Origin::BLANK);
        let (layers, colliders, mut free) = (world.content.def(origin).collides_with, world.colliders(), 1.0);
        let ride =
            self.subject.and_then(|subject| world.parent(subject)).filter(|&it| world.has::<Vehicle>(it));
        let seen_through = |id| {
            id == self.id
                || [self.subject, ride].contains(&Some(id))
                || world.has::<Character>(id)
                || world.has::<crate::scene::ragdoll::LimbOf>(id)
        };
        colliders.sweep(head, line, Vec3::splat(radius), Want::Solids, |proxy| {
            if proxy.collider.layers.meets(layers)
                && !hierarchy::lineage(world, proxy.id).any(seen_through)
                && let Some(impact) = proxy.solid(colliders.geometry).sweep_sphere(head, line, radius)
            {
                free = math::min(impact.fraction, free);
            }
            free
        });
        free
    }
}

/// A follower that has a subject, and has seen it.
fn active_follower(world: &World, id: ObjectId) -> Option<&Follower> {
    world.resources.get::<Cameras>().follower(id).filter(|it| it.subject.is_some() && it.seen.is_some())
}

pub(crate) fn capture(world: &World, cameras: &mut Vec<View>, players: &mut Vec<(PlayerId, View)>) {
    let active =
        world.content.cameras.iter().filter(|(id, _)| world.peek(*id, Object::is_active) == Some(true));
    cameras.extend(active.filter_map(|&(id, _)| world.view(id).ok()));
    let state = world.resources.get::<Cameras>();
    let mut viewers = [None::<ObjectId>; limits::PLAYERS];
    for (&id, character) in &mut world.ecs.query::<(&ObjectId, &Character)>() {
        if let Some(viewer) = character.player().and_then(|player| viewers.get_mut(usize::from(player.0))) {
            *viewer = Some(viewer.map_or(id, |other| other.min(id)));
        }
    }
    let mut vehicles = [None::<ObjectId>; limits::PLAYERS];
    for (&id, vehicle) in &mut world.ecs.query::<(&ObjectId, &Vehicle)>() {
        if let Some(own) = vehicle.player.and_then(|player| vehicles.get_mut(usize::from(player.0))) {
            *own = Some(own.map_or(id, |other| other.min(id)));
        }
    }
    for ((player, character), vehicle) in (0..).map(PlayerId).zip(viewers).zip(vehicles) {
        let chosen = state.viewers.iter().find(|(other, _)| *other == player).map(|&(_, id)| id);
        let behind = state
            .followers
            .iter()
            .find(|it| it.seen.is_some() && it.subject.is_some() && it.subject == character.or(vehicle));
        let watching = cameras.first().and_then(|view| view.id).filter(|_| world.input(player).present);
        let choices = [chosen, behind.map(|it| it.id), character, watching];
        players.extend(
            choices.into_iter().flatten().find_map(|id| world.view(id).ok()).map(|view| (player, view)),
        );
    }
}

impl World {
    /// Where an object is shown: its transform, but for a camera that follows something, which is elsewhere.
    /// That depends on what is only seen, so rules must not read it.
    pub fn shown_transform(&self, id: ObjectId) -> Result<Transform> {
        active_follower(self, id).map_or_else(|| self.transform(id), |follower| Ok(follower.eye))
    }

    /// The view through any object: a following camera's from behind its subject, a character's from its
    /// eyes, and anything else's from where it is. This is for hosts and HUDs: rules must not act on it.
    pub fn view(&self, id: ObjectId) -> Result<View> {
        self.require(id)?;
        let &Camera { fov, near, far, .. } = lens(self, id);
        let (eye, velocity, hides, teleports) = match active_follower(self, id) {
            Some(it) => (it.eye, it.velocity, it.subject.filter(|_| it.inside), it.cuts),
            None => {
                let cuts = self.resources.get::<Cameras>().follower(id).map_or(0, |it| it.cuts);
                let velocity = self.velocity(id).unwrap_or_default().linear;
                (self.eye(id)?, velocity, Some(id), teleports(self, id).wrapping_add(cuts))
            }
        };
        Ok(View { id: Some(id), eye, velocity, fov, near, far, hides, teleports })
    }

    /// Chooses what a player sees and hears through. With `None`, or once the object is gone, it is a camera
    /// that follows their character or vehicle, or else that character, or else the scene's first camera.
    pub fn set_viewer(&mut self, player: PlayerId, viewer: impl Into<Option<ObjectId>>) -> Result {
        let viewer = viewer.into();
        viewer.map_or(Ok(()), |id| self.require(id))?;
        if usize::from(player.0) >= limits::PLAYERS {
            return Err(Error::refused(format!(
                "there is no player {}: the limit is {}",
                player.0,
                limits::PLAYERS
            )));
        }
        let viewers = &mut self.resources.get_mut::<Cameras>().viewers;
        viewers.retain(|&(other, _)| other != player);
        viewers.extend(viewer.map(|id| (player, id)));
        viewers.sort_unstable_by_key(|(player, _)| player.0);
        Ok(())
    }

    /// Makes any object a third-person camera on `subject`, at the `distance` and `angle` of its `camera`
    /// table. The view cuts to its new place. With `None` it is again from the object itself.
    pub fn follow(&mut self, camera: ObjectId, subject: impl Into<Option<ObjectId>>) -> Result {
        let (subject, transform) = (subject.into(), self.transform(camera)?);
        subject.map_or(Ok(()), |id| self.require(id))?;
        let follower = self.resources.get_mut::<Cameras>().enlist(camera, subject, transform);
        if follower.subject != subject {
            (follower.subject, follower.seen, follower.cuts) = (subject, None, follower.cuts.wrapping_add(1));
        }
        Ok(())
    }
}
