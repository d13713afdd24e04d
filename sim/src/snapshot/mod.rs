//! What a renderer sees of one tick.

mod capture;
mod changes;
mod debug;
mod draw;
mod inspect;
mod items;
mod shown;

use std::sync::Arc;

pub(crate) use self::capture::capture;
pub use self::changes::Changes;
pub(crate) use self::debug::add_debug_lines;
pub use self::draw::{DebugDraw, DebugLabel};
pub use self::shown::Shown;
use crate::rig::{ClipSample, JointPose};
pub use crate::scene::Voice;
pub use crate::scene::effects::{Effects, NodeSwitch};
pub use crate::scene::emitter::{Emitter, Particle, Waypoint};
pub use crate::scene::view::{
    Anchor, Appearance, AppearanceId, DebugKind, DebugLine, HudItem, Instance, PlacedLight, Scenery,
    SoundCue, View,
};
use crate::{Content, ObjectId, PlayerId};

/// Anything that consumes snapshots: a GPU, a test, another engine.
///
/// ```
/// use tickwork_sim::snapshot::{Renderer, Snapshot};
///
/// struct Printer;
///
/// impl Renderer for Printer {
///     type Error = std::convert::Infallible;
///
///     fn render(&mut self, previous: &Snapshot, current: &Snapshot, blend: f32) -> Result<(), Self::Error> {
///         for now in &current.instances {
///             let before = previous.instance(now.id).unwrap_or(now);
///             println!("{} {}", now.id, before.transform.position.lerp(now.transform.position, blend));
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Renderer {
    /// Why a frame could not be drawn.
    type Error;

    /// Draws the world `blend` of the way (0 to 1) from `previous` to `current`. They may be the same.
    fn render(&mut self, previous: &Snapshot, current: &Snapshot, blend: f32) -> Result<(), Self::Error>;
}

/// One tick, as plain data. Pass the same one to the sim again and its memory is reused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The tick that it shows.
    pub tick: u64,
    /// What its ids index: appearances, models, meshes and sounds. It changes with the level.
    pub content: Arc<Content>,
    /// What has not moved since the scene was loaded.
    pub scenery: Arc<Scenery>,
    /// Everything else that is drawn, in id order.
    pub instances: Vec<Instance>,
    /// The clips of all instances.
    pub clips: Vec<ClipSample>,
    /// The morph weights of all instances.
    pub morphs: Vec<f32>,
    /// The joints of all instances that a ragdoll or a bone control has set.
    pub poses: Vec<JointPose>,
    /// Particles, the starts of flip-books, and hidden nodes.
    pub effects: Effects,
    /// The lights that are not in the scenery.
    pub lights: Vec<PlacedLight>,
    /// The scene's cameras, in the order of the scene.
    pub cameras: Vec<View>,
    /// What each player sees and hears from, in player order.
    pub players: Vec<(PlayerId, View)>,
    /// The sounds that start on this tick.
    pub sounds: Vec<SoundCue>,
    /// The sounds that last, music first and then in id order.
    pub voices: Vec<Voice>,
    /// What the game shows over the picture.
    pub hud: Vec<HudItem>,
    /// Collision shapes, bounding volumes, contacts and skeletons, if they were asked for.
    pub debug: Vec<DebugLine>,
    /// The game's own debug labels, which come with those lines.
    pub labels: Vec<DebugLabel>,
}

impl Snapshot {
    /// A snapshot of nothing, to be filled.
    pub fn empty(content: Arc<Content>) -> Self {
        Self {
            tick: 0,
            content,
            scenery: Arc::default(),
            instances: Vec::new(),
            clips: Vec::new(),
            morphs: Vec::new(),
            poses: Vec::new(),
            effects: Effects::default(),
            lights: Vec::new(),
            cameras: Vec::new(),
            players: Vec::new(),
            sounds: Vec::new(),
            voices: Vec::new(),
            hud: Vec::new(),
            debug: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// The instance of an object, in the scenery or not.
    pub fn instance(&self, id: ObjectId) -> Option<&Instance> {
        [&self.instances, &self.scenery.instances]
            .into_iter()
            .find_map(|list| list.binary_search_by_key(&id, |instance| instance.id).ok().map(|at| &list[at]))
    }

    /// An instance's clips.
    pub fn clips_of(&self, instance: &Instance) -> &[ClipSample] {
        self.clips.get(instance.clips.start as usize..instance.clips.end as usize).unwrap_or_default()
    }

    /// An instance's joints that are not as its clips have them, in order, for [`Rig::pose_with`](crate::rig::Rig::pose_with).
    pub fn poses_of(&self, instance: &Instance) -> &[JointPose] {
        self.poses.get(instance.poses.start as usize..instance.poses.end as usize).unwrap_or_default()
    }

    /// An instance's morph weights; none if it keeps its model's own.
    pub fn morphs_of(&self, instance: &Instance) -> &[f32] {
        self.morphs.get(instance.morphs.start as usize..instance.morphs.end as usize).unwrap_or_default()
    }
}
