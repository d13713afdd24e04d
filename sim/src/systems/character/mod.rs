//! Characters: upright capsules that walk.
//!
//! A tick has three passes. Each character takes its intent and says where it would like to go. Then each,
//! on any thread, gives way to the others ([`crowd`]) and moves through the level ([`kernel`]), reading only
//! what was fixed before the pass and writing only to itself. Last, in order of id, their reports become
//! events and pushes on bodies. Once those have moved, their riders [`follow`].

mod component;
mod crowd;
mod jam;
mod loose;
mod obstacles;
mod profile;
mod pushing;
mod riding;
mod static_cache;
mod system;
mod update;

pub use self::component::{Character, CharacterState, Intent};
use self::obstacles::{MovingSolids, Obstacles};
pub use self::profile::Profile;
pub(crate) use self::riding::follow;
use self::system::Scratch;
pub(crate) use self::system::step;
use crate::kernels::character::Capsule;
pub use crate::kernels::character::Ground;
use crate::math::{Vec3, max, pitch_of};
use crate::scene::check::{self, Checked};
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::{CharacterDef, Control};
use crate::world::broad::Role;
use crate::world::{hierarchy, ignoring};
use crate::{Collider, Object, ObjectId, Result, Rules, Shape, Transform, Velocity, World};

pub(crate) struct Baked {
    profile: Profile,
    control: Control,
}

impl Baked {
    pub fn capsule(&self) -> Shape {
        self.profile.shape()
    }

    pub fn profile(&self) -> Profile {
        self.profile
    }
}

/// What the mover makes of a character of these sizes, if they are sound.
pub(crate) fn capsule_of(radius: f32, height: f32, step_height: f32, max_slope: f32) -> Checked<Capsule> {
    let profile =
        Profile { radius, height, step_height, max_slope, ..Profile::new(&CharacterDef::default(), None) };
    profile.check().map(|()| profile.capsule())
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Character>("character", |character, _| character.check());
    rules.hooks.motion::<Character>(Role::Character);
    rules.hooks.teleported.push(teleported);
    rules.hooks.pushable_mass = |world, id| world.peek(id, Character::pushable_mass).flatten();
    rules.hooks.riding = |world, id| world.peek(id, Character::riding).unwrap_or_default();
    rules.hooks.knock = |world, id, change, most| {
        world.raw::<&mut Character>(id).into_iter().for_each(|character| character.knock(change, most));
    };
}

pub(crate) fn bake(baking: &Baking<'_>, def: &CharacterDef) -> Checked<Baked> {
    let model = baking.model().map(|model| model.bounds.aabb.size() * baking.start.scale);
    let profile = Profile::new(def, model);
    let checked = check::scale("body_scale", def.body_scale)
        .and(profile.check())
        .and(component::check_control(def.control));
    checked.map_err(|invalid| invalid.under("character"))?;
    Ok(Baked { profile, control: def.control })
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        let seed = u64::from(assembly.rng.bits()) << 32 | u64::from(assembly.rng.bits());
        let pitch = pitch_of(assembly.transform.forward());
        assembly.transform.rotation = update::upright(assembly.transform.rotation);
        assembly.velocity = Some(Velocity::default());
        assembly.builder.add(Character::new(self.profile, self.control, pitch, seed));
    }
}

/// Any object was just teleported.
fn teleported(world: &mut World, id: ObjectId) {
    if let Some((character, object, velocity)) = world.raw::<(&mut Character, &mut Object, &mut Velocity)>(id)
    {
        character.place();
        (object.grounded, *velocity) = (false, Velocity::default());
    }
}

impl World {
    /// Where an object looks from, unscaled: a character from its eyes, with its yaw and pitch, and anything else from
    /// its position. It is up to date with all that has moved the object or its parents, a teleport too.
    pub fn eye(&self, id: ObjectId) -> Result<Transform> {
        let body = hierarchy::placed(self, id)?;
        Ok(self.peek(id, |character: &Character| character.eye(&body)).unwrap_or(body).scale(Vec3::ONE))
    }

    /// Gives a character's capsule a new radius and height if there is room for it, and says whether there was.
    /// To stand up from a crouch, call it on every tick until it says so.
    ///
    /// The feet stay where they are, and the eyes keep their share of the height. There is always room to shrink.
    /// A wider capsule has room if it need move no farther than it grew. Other characters take no room: they
    /// give way.
    ///
    /// # Errors
    /// If the object is not a character, or the sizes are not those of a capsule.
    pub fn resize(&mut self, id: ObjectId, radius: f32, height: f32) -> Result<bool> {
        let old = self.with(id, |character: &Character| character.profile)?;
        let new = Profile { radius, height, eye_height: old.eye_height * (height / old.height), ..old };
        new.check()
            .map_err(|invalid| invalid.under("profile").into_error(Some(self.label(id)), "character"))?;
        if (radius > old.radius || height > old.height) && !self.has_room(id, &new, radius - old.radius)? {
            return Ok(false);
        }
        self.get_mut::<Character>(id)?.profile = new;
        if let Ok(collider) = self.get_mut::<Collider>(id) {
            collider.shape = new.shape();
        }
        Ok(true)
    }

    fn has_room(&mut self, id: ObjectId, profile: &Profile, widening: f32) -> Result<bool> {
        let feet = self.with(id, |transform: &Transform| transform.position)?;
        let mut scratch = std::mem::take(self.scratch.systems.of::<Scratch>());
        ignoring::index(self);
        let colliders = self.colliders();
        system::list_attachments(self, &colliders, &mut scratch.attachments);
        scratch.loose.survey(self);
        let obstacles = Obstacles {
            id,
            colliders: &colliders,
            moving: &MovingSolids::unsurveyed(&scratch.loose),
            collider: colliders.get(id).filter(|proxy| !proxy.ghost).map(|proxy| proxy.collider),
            attachments: system::attachments_of(&scratch.attachments, id),
            cache: None,
            walker: Default::default(),
        };
        // Out of a square corner, the way is √2 times the widening.
        let room = crate::kernels::character::has_room(
            &obstacles,
            &mut scratch.buffers,
            profile.capsule(),
            feet,
            max(widening, 0.0) * 1.5,
        );
        *self.scratch.systems.of() = scratch;
        Ok(room)
    }
}
