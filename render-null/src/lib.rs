//! A renderer that draws nothing. It checks every snapshot, counts what it was shown, and gives a digest
//! of the picture, so that a headless test covers everything up to the graphics card.
//!
//! ```
//! use tickwork_render_null::NullRenderer;
//! use tickwork_sim::Content;
//! use tickwork_sim::scene::SceneDef;
//! use tickwork_sim::snapshot::{Renderer, Snapshot};
//!
//! let snapshot = Snapshot::empty(Content::bake(SceneDef::default())?);
//! let mut renderer = NullRenderer::new();
//! renderer.render(&snapshot, &snapshot, 1.0)?;
//! assert_eq!(renderer.counts().frames, 1);
//! assert_eq!(renderer.digest(&snapshot), NullRenderer::new().digest(&snapshot));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod digest;

use std::sync::{Arc, Weak};

use tickwork_sim::Content;
use tickwork_sim::snapshot::{Renderer, Snapshot};

pub use self::check::SnapshotError;
use self::digest::Digester;

/// Checks and digests snapshots. One can serve any number of sims, in any order.
#[derive(Debug, Default)]
pub struct NullRenderer {
    counts: Counts,
    digester: Digester,
    /// The last static layer that passed its check.
    checked: Option<Layer>,
    /// The last static layer that was digested.
    digested: Option<(Layer, u64)>,
}

/// What a [`NullRenderer`] has been shown, summed over its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Frames that passed their check.
    pub frames: u64,
    /// Instances, static ones included.
    pub instances: u64,
    /// Clips in play.
    pub clips: u64,
    /// Lights, static ones included.
    pub lights: u64,
    /// Particle emitters, stopped ones included while their particles live.
    pub emitters: u64,
    /// Sounds that started.
    pub sounds: u64,
    /// How often the static layer was new, and a real renderer would have uploaded it.
    pub scenery_uploads: u64,
}

/// Tells one static layer from another without keeping it alive.
#[derive(Debug)]
struct Layer {
    content: Weak<Content>,
    revision: u64,
}

impl Layer {
    fn of(snapshot: &Snapshot) -> Self {
        Self { content: Arc::downgrade(&snapshot.content), revision: snapshot.scenery.revision }
    }

    fn is_in(&self, snapshot: &Snapshot) -> bool {
        self.revision == snapshot.scenery.revision && self.content.as_ptr() == Arc::as_ptr(&snapshot.content)
    }
}

impl NullRenderer {
    /// A renderer that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// What it has been shown so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Checks a snapshot and counts it as a frame. The static layer is checked once a revision.
    ///
    /// # Errors
    /// If a number is not finite, a rotation is not unit, ids are out of order, an appearance, clip, joint,
    /// texture or sound is unknown, an effect starts on a later tick, or the clip weights of a layer don't sum to 1.
    pub fn check(&mut self, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        if !self.checked.as_ref().is_some_and(|layer| layer.is_in(snapshot)) {
            check::scenery(snapshot)?;
            self.checked = Some(Layer::of(snapshot));
            self.counts.scenery_uploads += 1;
        }
        check::frame(snapshot)?;
        let (counts, scenery) = (&mut self.counts, &snapshot.scenery);
        counts.frames += 1;
        counts.emitters += snapshot.effects.emitters.len() as u64;
        counts.instances += (snapshot.instances.len() + scenery.instances.len()) as u64;
        counts.clips += snapshot.clips.len() as u64;
        counts.lights += (snapshot.lights.len() + scenery.lights.len()) as u64;
        counts.sounds += snapshot.sounds.len() as u64;
        Ok(())
    }

    /// A hash of all that a snapshot shows and plays, apart from its tick and debug lines. It is the same
    /// on every platform, whatever the renderer saw before. The static layer is hashed once a revision.
    pub fn digest(&mut self, snapshot: &Snapshot) -> u64 {
        let scenery = match &self.digested {
            Some((layer, digest)) if layer.is_in(snapshot) => *digest,
            _ => {
                let digest = self.digester.scenery(snapshot);
                self.digested = Some((Layer::of(snapshot), digest));
                digest
            }
        };
        self.digester.frame(snapshot, scenery)
    }
}

impl Renderer for NullRenderer {
    type Error = SnapshotError;

    /// Checks `current`; `previous` had its turn a frame ago.
    fn render(&mut self, _previous: &Snapshot, current: &Snapshot, blend: f32) -> Result<(), SnapshotError> {
        check::blend(current, blend)?;
        self.check(current)
    }
}
