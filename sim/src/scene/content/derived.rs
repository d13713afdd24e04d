//! What a game computes from a scene, once.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

use super::Content;
use crate::scene::check::Invalid;
use crate::scene::{Place, SceneError};

/// Data that follows from a [`Content`] alone: cover points, a table of distances, a map of rooms.
///
/// It is computed when it is first asked for, and shared by every sim of that content. It is no part of the state,
/// so it costs nothing to save or hash, and it needs no registration.
///
/// ```
/// use tickwork_sim::math::Vec3;
/// use tickwork_sim::{Content, Derived, Result, World};
///
/// struct Cover(Vec<Vec3>);
///
/// impl Derived for Cover {
///     fn derive(content: &Content) -> Result<Self, String> {
///         let crates = content.scene().objects.iter().filter(|it| it.kind.as_deref() == Some("crate"));
///         Ok(Self(crates.map(|it| it.transform.position + Vec3::Z).collect()))
///     }
/// }
///
/// fn hide(world: &mut World) -> Result {
///     let cover = world.content().derived::<Cover>()?;
///     let (guard, spot) = (world.find("guard")?, world.rng().pick(&cover.0).copied());
///     spot.map_or(Ok(()), |spot| world.go_to(guard, spot))
/// }
/// ```
pub trait Derived: Send + Sync + Sized + 'static {
    /// Computes it. The rules for a game's systems hold here too: the same content must give the same bits, and
    /// the value must not change afterwards. It may ask for other derived data.
    fn derive(content: &Content) -> Result<Self, String>;
}

/// Locked while its value is computed, so that sims on other threads wait for it rather than repeat the work.
type Slot = Arc<Mutex<Option<Result<Arc<dyn Any + Send + Sync>, String>>>>;

#[derive(Default)]
pub(crate) struct Store(Mutex<Vec<(TypeId, Slot)>>);

thread_local! {
    /// The slots that this thread is computing, to tell a cycle from a wait.
    static DERIVING: RefCell<Vec<Slot>> = const { RefCell::new(Vec::new()) };
}

/// Takes the last slot off [`DERIVING`], also in a panic.
struct Deriving;

impl Drop for Deriving {
    fn drop(&mut self) {
        DERIVING.with_borrow_mut(Vec::pop);
    }
}

impl Content {
    /// A game's [`Derived`] data. Ask for it in `on_start` if computing it would hold up a tick.
    ///
    /// # Errors
    /// If computing it failed, then or now; or if it is derived from itself.
    pub fn derived<T: Derived>(&self) -> Result<Arc<T>, SceneError> {
        let slot = self.derived.slot(TypeId::of::<T>());
        let failure = |why: &str| {
            Invalid::new("", format!("cannot derive `{}`: {why}", type_name::<T>())).at(Place::Scene)
        };
        if DERIVING.with_borrow(|open| open.iter().any(|it| Arc::ptr_eq(it, &slot))) {
            return Err(failure("it is derived from itself"));
        }
        let mut value = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let value = value.get_or_insert_with(|| {
            DERIVING.with_borrow_mut(|open| open.push(Arc::clone(&slot)));
            let _deriving = Deriving;
            T::derive(self).map(|it| Arc::new(it) as _)
        });
        let value = value.as_ref().map_err(|why| failure(why))?;
        Ok(Arc::clone(value).downcast().expect("a slot holds the type of its key"))
    }
}

impl Store {
    fn slot(&self, key: TypeId) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let at = slots.iter().position(|slot| slot.0 == key).unwrap_or_else(|| {
            slots.push((key, Slot::default()));
            slots.len() - 1
        });
        Arc::clone(&slots[at].1)
    }
}
