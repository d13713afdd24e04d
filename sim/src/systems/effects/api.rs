//! What a game can ask of effects. There is nothing to read back, since rules must not depend on what is only seen.

use super::emission::{Emission, particles, waypoint};
use super::{Baked, State, Track};
use crate::scene::check::{self, unknown};
use crate::scene::components::Origin;
use crate::scene::effects::NodeSwitch;
use crate::{Error, Kind, ObjectId, Result, Transform, World};

impl World {
    /// Plays the particles of a prefab and of its children at a place, and makes no object: the checksum stays as it is.
    /// An emitter with no `duration` flows for one `lifetime`.
    pub fn play_effect(&mut self, prefab: &str, at: impl Into<Transform>) -> Result {
        let (content, at) = (&*self.content, at.into());
        let known = content.scene().prefabs.keys().map(String::as_str);
        let root = content.prefab(Kind::new(prefab));
        let root = root.ok_or_else(|| Error::refused(unknown("prefab", prefab, known)))?;
        check::transform(&at).map_err(|invalid| invalid.into_error(None, "effect"))?;
        let state = self.resources.get_mut::<State>();
        let mut open = smallvec::SmallVec::<[Origin; 8]>::from_slice(&[root]);
        while let Some(origin) = open.pop() {
            let blueprint = content.blueprint(origin);
            open.extend_from_slice(&blueprint.children);
            let Some(def) = particles(content, origin) else { continue };
            state.started = state.started.wrapping_add(1);
            let mut pose = at.compose(&blueprint.start);
            pose.rotation = pose.rotation.normalize();
            let flows = content.settings().ticks(def.duration.unwrap_or(def.lifetime));
            let run = Emission::new(None, origin, !state.started, waypoint(self.tick, &pose, 0));
            state.loose.push(Emission { stop: Some(self.tick.saturating_add(flows)), ..run });
        }
        Ok(())
    }

    /// Turns an object's particles on or off. Those in the air live on, and each turning on gives its `burst`.
    pub fn set_emitting(&mut self, id: ObjectId, emitting: bool) -> Result {
        self.with_track(id, |track, _| track.emitting = Some(emitting))
    }

    /// Plays an object's flip-book and particles from their start, and turns the particles on.
    pub fn restart_effects(&mut self, id: ObjectId) -> Result {
        let tick = self.tick;
        self.with_track(id, |track, loose| {
            track.stop(tick, loose);
            (track.start, track.emitting) = (tick, Some(true));
        })
    }

    /// Shows or hides the nodes of this name in an object's model, and so all that are under them. It changes only what
    /// is drawn.
    pub fn show_node(&mut self, id: ObjectId, node: &str, visible: bool) -> Result {
        let origin = self.get::<Origin>(id)?;
        let refuse = |cause: &str| Error::refused(format!("{}: {cause}", self.label(id)));
        let rig = self.content.model(origin).ok_or_else(|| refuse("it has no model"))?.nodes();
        rig.node(node).map_err(|cause| refuse(&cause))?;
        let listed = self.content.def(origin).look.hide.iter().any(|name| name == node);
        let nodes = &mut self.resources.get_mut::<State>().nodes;
        for (joint, own) in (0..).zip(&rig.joints).filter(|(_, it)| it.name == node) {
            match (
                nodes.binary_search_by_key(&(id, joint), |it| (it.id, it.joint)),
                visible != (listed || own.hidden),
            ) {
                (Ok(at), true) => _ = nodes.remove(at),
                (Ok(at), false) => nodes[at].visible = visible,
                (Err(at), false) => nodes.insert(at, NodeSwitch { id, joint, visible }),
                (Err(_), true) => {}
            }
        }
        Ok(())
    }

    /// Does nothing to an object that has no effects: taking them out of a scene must not stop its game.
    fn with_track(&mut self, id: ObjectId, change: impl FnOnce(&mut Track, &mut Vec<Emission>)) -> Result {
        let origin = self.get::<Origin>(id)?;
        if !self.content.systems.get::<Baked>().is_some_and(|baked| baked.timed[origin.0 as usize]) {
            return Ok(());
        }
        let state = self.resources.get_mut::<State>();
        let at = state.find(id).unwrap_or_else(|at| {
            let since = state.since.unwrap_or(self.tick);
            state.tracks.insert(at, Track::new(&self.content, id, origin, since, self.tick));
            at
        });
        change(&mut state.tracks[at], &mut state.loose);
        Ok(())
    }
}
