//! Voices: sounds that last, follow their object, and can be changed and stopped.
//!
//! Which sounds are playing, and how far each has got, is saved and restored, so that any state says what is to be heard
//! in it, however it was reached. It is left out of the checksum, and a game cannot read it back. A voice is known by its
//! object and its name, and not by a handle, which a game would have to keep in the hashed state. Names also keep their
//! meaning when a state is loaded into a scene whose sounds were edited.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::{Place, Playback, SceneError, SoundId, Voice, VoiceDef};
use crate::world::patch::Patch;
use crate::{Content, Kind, Object, ObjectId, Result, Rules, World};

/// What a voice comes from, and the hash of its sound's name.
type Key = (Option<ObjectId>, Kind);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Playing {
    key: Key,
    playback: Playback,
    /// Seconds of its file. `None` once it is stopped: the entry stays, so that the scene does not start it again.
    time: Option<f64>,
}

/// In the order of their keys.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Voices {
    list: Vec<Playing>,
}

reusing_clone!(Voices { list });

impl Voices {
    /// The entry of this key, which starts playing if it is new.
    fn enlist(&mut self, key: Key, playback: Playback) -> &mut Playing {
        let at = self.list.binary_search_by_key(&key, |it| it.key).unwrap_or_else(|at| {
            self.list.insert(at, Playing { key, playback, time: Some(0.0) });
            at
        });
        &mut self.list[at]
    }

    fn playback(&self, key: Key) -> Option<Playback> {
        self.list.binary_search_by_key(&key, |it| it.key).ok().map(|at| self.list[at].playback)
    }

    fn check(&self) -> Checked {
        if !self.list.is_sorted_by(|a, b| a.key < b.key) {
            return Err(Invalid::new("list", "is out of order"));
        }
        self.list.iter().try_for_each(|it| {
            check::within("list.time", it.time.unwrap_or(0.0) as f32, 0.0..=1e15)?;
            it.playback.check().map_err(|invalid| invalid.under("list.playback"))
        })
    }
}

/// What is baked of a scene's sounds.
#[derive(Default)]
struct Baked {
    by_name: BTreeMap<Kind, SoundId>,
    /// The music, and the voices of the scene's own objects, in the order of their keys.
    placed: Vec<(Key, Playback)>,
    /// The voices of prefabs, in the order of their blueprints.
    spawned: Vec<(Origin, Kind, Playback)>,
}

pub(crate) fn register(rules: &mut Rules) {
    rules
        .built_in_resource::<Voices>("tickwork_voices", |voices, _| voices.check())
        .patched(patched)
        .unhashed();
}

/// A voice that the scene gave, and the game has left alone, goes on as today's scene has it, or is gone.
fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let [mut saved, mut before, ..] = patch.versions::<Voices>()?;
    [&mut saved, &mut before].into_iter().for_each(|it| it.list.sort_unstable_by_key(|it| it.key));
    step(world);
    let today = std::mem::take(world.resources.get_mut::<Voices>());
    let of_prefabs = patch.then.systems.get::<Baked>().map_or(&[][..], |it| &it.spawned);
    saved.list.retain_mut(|voice| {
        let is_spawned = voice.key.0.is_some_and(|id| world.content.authored(id).is_none());
        let was_given = match is_spawned {
            true => of_prefabs.iter().any(|it| (it.1, it.2) == (voice.key.1, voice.playback)),
            false => before.playback(voice.key) == Some(voice.playback),
        };
        !was_given || today.playback(voice.key).inspect(|&it| voice.playback = it).is_some()
    });
    *world.resources.get_mut() = saved;
    step(world);
    Ok(())
}

pub(crate) fn bake(content: &mut Content) -> Result<(), SceneError> {
    let scene = content.scene();
    let name_of = |def: &VoiceDef| -> Checked<Kind> {
        check::sound(scene, "play", Some(def.play))?;
        def.playback.check().map(|()| Kind::new(&scene.sounds[def.play.index()].name))
    };
    let mut baked = Baked::default();
    for (at, sound) in (0..).zip(&scene.sounds) {
        baked.by_name.entry(Kind::new(&sound.name)).or_insert(SoundId(at));
    }
    if let Some(def) = &scene.music {
        let name = name_of(def).map_err(|invalid| invalid.under("music").at(Place::Scene))?;
        baked.placed.push(((None, name), def.playback));
    }
    for origin in content.origins() {
        let Some(def) = &content.def(origin).sound else { continue };
        let name = name_of(def).map_err(|invalid| content.locate(origin, invalid.under("sound")))?;
        match content.blueprint(origin).id {
            Some(id) => baked.placed.push(((Some(id), name), def.playback)),
            None => baked.spawned.push((origin, name, def.playback)),
        }
    }
    baked.placed.sort_unstable_by_key(|it| it.0);
    *content.systems.of() = baked;
    Ok(())
}

/// Whether a voice's object is there, and is not disabled.
fn is_heard(world: &World, object: Option<ObjectId>) -> bool {
    object.is_none_or(|id| world.peek(id, Object::is_active) == Some(true))
}

/// Lets a tick pass. It comes first, so that what starts during the tick is shown at its very beginning.
pub(crate) fn advance(world: &mut World) {
    let mut voices = std::mem::take(world.resources.get_mut::<Voices>());
    for voice in voices.list.iter_mut().filter(|it| is_heard(world, it.key.0)) {
        voice.time = voice.time.map(|time| time + f64::from(voice.playback.pitch * world.dt()));
    }
    *world.resources.get_mut() = voices;
}

/// Forgets the voices of objects that have gone, and starts those that the scene gives to new ones.
pub(crate) fn step(world: &mut World) {
    let mut voices = std::mem::take(world.resources.get_mut::<Voices>());
    let exists = |(object, _): Key| object.is_none_or(|id| world.exists(id));
    voices.list.retain(|it| exists(it.key));
    if let Some(Baked { placed, spawned, .. }) = world.content.systems.get() {
        for &(key, playback) in placed.iter().filter(|it| exists(it.0)) {
            voices.enlist(key, playback);
        }
        if !spawned.is_empty() {
            for (&id, origin) in &mut world.ecs.query::<(&ObjectId, &Origin)>() {
                if let Ok(at) = spawned.binary_search_by_key(origin, |it| it.0) {
                    voices.enlist((Some(id), spawned[at].1), spawned[at].2);
                }
            }
        }
    }
    *world.resources.get_mut() = voices;
}

fn sound_named(world: &World, name: Kind) -> Option<SoundId> {
    world.content.systems.get::<Baked>()?.by_name.get(&name).copied()
}

pub(crate) fn capture(world: &World, voices: &mut Vec<Voice>) {
    let heard = world.resources.get::<Voices>().list.iter().filter(|it| is_heard(world, it.key.0));
    voices.clear();
    voices.extend(heard.filter_map(|&Playing { key: (object, name), playback, time }| {
        Some(Voice {
            object,
            sound: sound_named(world, name)?,
            position: object.and_then(|id| world.transform(id).ok()).unwrap_or_default().position,
            velocity: object.and_then(|id| world.velocity(id).ok()).unwrap_or_default().linear,
            playback,
            time: time?,
        })
    }));
}

impl World {
    /// Keeps one of the scene's sounds playing from an object, or with `None` from no position, as music does. If it is
    /// playing already it goes on from where it is, with this volume and pitch, so a game may say it on every tick.
    /// Sounds cannot affect a run, so a name that the scene lacks is silence, not an error.
    ///
    /// ```
    /// use tickwork_sim::scene::Playback;
    /// use tickwork_sim::{ObjectId, Result, Vehicle, World};
    ///
    /// fn rev(world: &mut World, car: ObjectId) -> Result {
    ///     let speed = world.with(car, Vehicle::speed)?.abs();
    ///     world.set_sound("engine", car, Playback::LOOP.pitch(1.0 + speed / 20.0))
    /// }
    /// ```
    ///
    /// # Errors
    /// If the object does not exist, or a number of `playback` is out of its range.
    pub fn set_sound(&mut self, name: &str, from: impl Into<Option<ObjectId>>, playback: Playback) -> Result {
        self.change_voice(name, from.into(), playback, |time| time.or(Some(0.0)))
    }

    /// [`set_sound`](Self::set_sound), from the sound's beginning even if it is playing or has ended.
    pub fn start_sound(
        &mut self,
        name: &str,
        from: impl Into<Option<ObjectId>>,
        playback: Playback,
    ) -> Result {
        self.change_voice(name, from.into(), playback, |_| Some(0.0))
    }

    /// Stops a sound that [`set_sound`](Self::set_sound), [`start_sound`](Self::start_sound) or the scene started, if it
    /// is playing.
    ///
    /// # Errors
    /// If the object does not exist.
    pub fn stop_sound(&mut self, name: &str, from: impl Into<Option<ObjectId>>) -> Result {
        self.change_voice(name, from.into(), Playback::LOOP, |_| None)
    }

    fn change_voice(
        &mut self,
        name: &str,
        from: Option<ObjectId>,
        playback: Playback,
        time: fn(Option<f64>) -> Option<f64>,
    ) -> Result {
        from.map_or(Ok(()), |id| self.require(id))?;
        playback.check().map_err(|invalid| invalid.into_error(from.map(|id| self.label(id)), "sound"))?;
        let name = Kind::new(name);
        if sound_named(self, name).is_some() {
            let voice = self.resources.get_mut::<Voices>().enlist((from, name), playback);
            (voice.playback, voice.time) = (playback, time(voice.time));
        }
        Ok(())
    }
}
