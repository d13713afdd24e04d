//! Takes from a sim the checksums that a recording holds.

use tickwork_render_null::NullRenderer;
use tickwork_sim::snapshot::Snapshot;
use tickwork_sim::{Checksums, Layout, Sim};

use crate::format::sums::Sums;

pub(crate) struct Probe {
    /// The recording's, if it is not the sim's own.
    older: Option<Layout>,
    checksums: Checksums,
    snapshot: Option<Snapshot>,
    renderer: NullRenderer,
}

impl Probe {
    /// A probe that hashes as the build with `layout` did.
    pub fn new(sim: &Sim, layout: &Layout) -> Self {
        let older = (layout != sim.layout()).then(|| layout.clone());
        Self { older, checksums: Checksums::default(), snapshot: None, renderer: NullRenderer::new() }
    }

    pub fn columns(&mut self, sim: &Sim) -> &[u64] {
        sim.checksums(self.older.as_ref().unwrap_or(sim.layout()), &mut self.checksums);
        &self.checksums.parts
    }

    pub fn digest(&mut self, sim: &Sim) -> u64 {
        let snapshot = match &mut self.snapshot {
            Some(snapshot) => {
                sim.snapshot_into(snapshot);
                snapshot
            }
            none => none.insert(sim.snapshot()),
        };
        self.renderer.digest(snapshot)
    }

    pub fn sums(&mut self, sim: &Sim) -> Sums {
        let digest = self.digest(sim);
        Sums::new(self.columns(sim), digest)
    }

    pub fn state_differs(&mut self, sim: &Sim, recorded: &Sums) -> bool {
        !Sums::new(self.columns(sim), 0).same_state(recorded)
    }
}
