//! Characters that pick bodies up, hold them, and let them go.
//!
//! A held body is as free as any other. A bounded force draws it to a place before its holder ([`hold`]), so walls stop
//! it, it stops its holder, and a hold that cannot be kept is lost.

mod hold;

use serde::{Deserialize, Serialize};

pub(crate) use self::hold::step;
use crate::math::{Quat, Vec3, max, min};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::ragdoll::Limp;
use crate::systems::body::{self, Inertial};
use crate::world::patch::Patch;
use crate::{Cast, Character, Filter, Object, ObjectId, Parent, Result, Rules, Shape, Transform, World};

/// How high the hands are, as a share of the character's height.
const HANDS: f32 = 0.6;
/// How far from there it reaches, as a share of its height.
const REACH: f32 = 0.9;
/// The gap between a character and what it holds, as a share of its radius. Smaller: it trips over that as it sets off.
const GAP: f32 = 0.6;
/// The cosine of the widest angle from its facing at which it sees something to take.
const AHEAD: f32 = 0.5;
/// The fastest that a body leaves the hands when it is only dropped, in metres a second. Faster: a swing is a catapult.
const DROPPED: f32 = 2.0;

/// A character's hold on a body.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Hold {
    holder: ObjectId,
    body: ObjectId,
    /// Metres from the holder's axis to the body's centre of mass.
    distance: f32,
    /// The body's, in the holder's space.
    rotation: Quat,
}

/// Every hold, in the order of the holders.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Holds {
    list: Vec<Hold>,
}

reusing_clone!(Holds { list });

impl Holds {
    fn find(&self, holder: ObjectId) -> std::result::Result<usize, usize> {
        self.list.binary_search_by_key(&holder, |hold| hold.holder)
    }

    fn check(&self) -> Checked {
        if !self.list.is_sorted_by(|a, b| a.holder < b.holder) {
            return Err(Invalid::new("list", "is out of order"));
        }
        self.list.iter().try_for_each(|hold| check::rotation("list.rotation", hold.rotation))
    }
}

pub(crate) fn register(rules: &mut Rules) {
    let entry = rules.built_in_resource::<Holds>("tickwork_holds", |holds, _| holds.check());
    entry.patched(patched).blank_by_default::<Holds>();
}

fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let mut holds = patch.saved::<Holds>()?;
    holds.list.sort_unstable_by_key(|hold| hold.holder);
    *world.resources.get_mut() = holds;
    Ok(())
}

/// A character that is free to hold something.
struct Holder {
    id: ObjectId,
    character: Character,
    transform: Transform,
}

impl Holder {
    fn of(world: &World, id: ObjectId) -> Option<Self> {
        let is_free =
            world.peek(id, Object::is_active)? && !world.has::<Parent>(id) && !world.has::<Limp>(id);
        let (character, transform) = (world.peek(id, Character::clone)?, world.peek(id, Transform::clone)?);
        is_free.then_some(Self { id, character, transform })
    }

    /// On its axis, at the height of its hands.
    fn chest(&self) -> Vec3 {
        self.transform.position + Vec3::Y * (HANDS * self.character.profile.height)
    }

    fn reach(&self) -> f32 {
        REACH * self.character.profile.height + self.character.profile.radius
    }

    /// The free body that it stands on.
    fn ground(&self, world: &World) -> Option<Inertial> {
        Inertial::of(world, self.character.ground()?.object)
    }

    /// The body that `object` is or is a part of, if it could take that now, and the nearest point of `object`.
    fn could_take(&self, world: &World, object: ObjectId) -> Option<(Inertial, Vec3)> {
        let body = Inertial::of(world, object)?;
        let is_taken =
            world.holder(body.id).is_some() || self.ground(world).is_some_and(|it| it.id == body.id);
        if is_taken || body.body.mass > self.character.profile.max_carry {
            return None;
        }
        let (colliders, chest) = (world.colliders(), self.chest());
        let (hand, mut nearest) =
            (crate::geometry::Solid::Sphere { center: chest, radius: 0.0 }, None::<(f32, Vec3)>);
        hand.contacts(&colliders.get(object)?.solid(colliders.geometry), self.reach(), |it| {
            nearest = nearest.filter(|best| best.0 <= it.distance).or(Some((it.distance, it.point)));
        });
        let (distance, point) = nearest?;
        let meets = colliders.get(self.id).map_or(crate::Layers::ALL, |it| it.collider.collides_with);
        let others = Filter::default().layers(meets).excluding(self.id).excluding(body.id);
        let is_hidden =
            |to: Vec3| world.cast(Cast::ray(chest, to - chest, 0.99 * chest.distance(to)), &others).is_some();
        (distance <= 0.0 || !is_hidden(point) || !is_hidden(body.center)).then_some((body, point))
    }
}

impl World {
    /// Has a character take hold of a body, or of the body that an object is attached to, and says whether it could. It
    /// cannot if its hands are full, or if the body is over its [`max_carry`](crate::Profile::max_carry), out of reach,
    /// behind a wall, under its feet or in another's hands.
    ///
    /// ```
    /// use tickwork_sim::{ObjectId, Result, World};
    ///
    /// /// Throws what it holds, or else takes what is before it.
    /// fn act(world: &mut World, hero: ObjectId) -> Result {
    ///     if world.carried_by(hero).is_some() {
    ///         world.throw(hero, world.transform(hero)?.forward() * 8.0)?;
    ///     } else if let Some(thing) = world.within_reach(hero) {
    ///         world.pick_up(hero, thing)?;
    ///     }
    ///     Ok(())
    /// }
    /// ```
    ///
    /// # Errors
    /// If the first is not a character, or the second does not exist.
    pub fn pick_up(&mut self, character: ObjectId, body: ObjectId) -> Result<bool> {
        self.settle_write();
        self.with(character, |_: &Character| ()).and(self.require(body))?;
        let found = Holder::of(self, character).and_then(|it| Some((it.could_take(self, body)?.0, it)));
        let (Some((body, holder)), Err(at)) = (found, self.resources.get::<Holds>().find(character)) else {
            return Ok(false);
        };
        // It is held as it lies now, and so needs as much room as it has on the side that faces the holder.
        let (facing, pose) = (holder.transform.rotation.conjugate(), self.transform(body.id)?);
        let (colliders, mut depth) = (self.colliders(), 0.0);
        for part in self.family(body.id).filter_map(|id| colliders.get(id)).filter(|it| !it.ghost) {
            let (position, rotation) =
                (facing * (part.transform.position - body.center), facing * part.transform.rotation);
            let seen = Transform { position, rotation, ..part.transform };
            depth = max(depth, colliders.geometry.place(part.collider.shape, &seen).aabb().max.z);
        }
        let distance = depth + (1.0 + GAP) * holder.character.profile.radius;
        let hold = Hold {
            holder: character,
            body: body.id,
            distance,
            rotation: (facing * pose.rotation).normalize(),
        };
        check::finite(&hold).map_err(|invalid| invalid.into_error(Some(self.label(body.id)), "hold"))?;
        self.resources.get_mut::<Holds>().list.insert(at, hold);
        Ok(true)
    }

    /// The body that a character would most likely take: of those before it that it could, the nearest to where it looks.
    pub fn within_reach(&self, character: ObjectId) -> Option<ObjectId> {
        let holder = Holder::of(self, character)?;
        let (chest, facing) = (holder.chest(), holder.transform.forward());
        let aim = chest + holder.character.eye(&holder.transform).forward() * (0.5 * holder.reach());
        let near = self.overlap(Shape::Sphere { radius: holder.reach() }, chest, &Filter::default());
        let ahead = near.filter_map(|id| holder.could_take(self, id)).filter(|(body, point)| {
            [*point, body.center]
                .iter()
                .any(|it| (*it - chest).with_y(0.0).normalize_or_zero().dot(facing) > AHEAD)
        });
        ahead.min_by(|a, b| a.1.distance_squared(aim).total_cmp(&b.1.distance_squared(aim))).map(|it| it.0.id)
    }

    /// The body that a character holds.
    pub fn carried_by(&self, character: ObjectId) -> Option<ObjectId> {
        let holds = self.resources.get::<Holds>();
        holds
            .find(character)
            .ok()
            .map(|at| holds.list[at].body)
            .filter(|&it| self.exists(it) && self.exists(character))
    }

    /// The character that holds a body.
    pub fn holder(&self, body: ObjectId) -> Option<ObjectId> {
        let hold = self
            .resources
            .get::<Holds>()
            .list
            .iter()
            .find(|hold| hold.body == body && self.exists(hold.holder));
        hold.map(|hold| hold.holder).filter(|_| self.exists(body))
    }

    /// Has a character let go, and returns what it held. That falls from where it is, at about the character's speed.
    pub fn put_down(&mut self, character: ObjectId) -> Result<Option<ObjectId>> {
        self.release(character, |relative| relative.clamp_length_max(DROPPED))
    }

    /// Has a character throw what it holds, at `velocity` on top of its own, and returns that.
    pub fn throw(&mut self, character: ObjectId, velocity: Vec3) -> Result<Option<ObjectId>> {
        check::rate("velocity", velocity)
            .map_err(|invalid| invalid.into_error(Some(self.label(character)), "throw"))?;
        self.release(character, |_| velocity)
    }

    /// `leaving` gives the body's velocity as the character sees it, from what that was.
    fn release(
        &mut self,
        character: ObjectId,
        leaving: impl FnOnce(Vec3) -> Vec3,
    ) -> Result<Option<ObjectId>> {
        self.settle_write();
        self.with(character, |_: &Character| ())?;
        let (held, own) = (self.carried_by(character), self.velocity(character)?.linear);
        self.resources.get_mut::<Holds>().list.retain(|hold| hold.holder != character);
        if let Some(it) = held.and_then(|id| Inertial::of(self, id)).filter(|it| Some(it.id) == held) {
            let change = own + leaving(it.velocity.linear - own) - it.velocity.linear;
            body::push(self, it.id, change * it.body.mass, it.center);
        }
        Ok(held)
    }
}

/// How fast a character throws a body of `mass` by itself, in metres a second: as far as the strength of its arms allows.
fn throwing_speed(character: &Character, mass: f32) -> f32 {
    /// Joules for each kilogram that it can carry, and metres a second.
    const STRENGTH: f32 = 5.0;
    const FASTEST: f32 = 10.0;
    min((2.0 * STRENGTH * character.profile.max_carry / mass).sqrt(), FASTEST)
}
