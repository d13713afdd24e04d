//! What a character remembers of the static level around it, to spare it two walks through trees on most ticks.
//!
//! It is scratch: a memo gives the tree's own answers, so it may be stale, or another character's.

use super::crowd::{Agent, flat};
use crate::geometry::{Memo, MeshMemo, Solid};
use crate::math::Vec3;
use crate::{Aabb, Content};

/// Metres beside a capsule, and above and below it, that an ordinary step asks about.
const STEP_REACH: Vec3 = Vec3::new(0.1, 0.5, 0.1);
/// Metres remembered beyond that, and seconds of travel ahead. Less: it is renewed more often. More: a level's
/// triangles no longer fit.
const PADDING: Vec3 = Vec3::new(0.15, 0.4, 0.15);
const LEAD: f32 = 0.3;

#[derive(Clone, Default)]
pub(super) struct StaticCache {
    region: Option<Aabb>,
    pub solids: Memo<2>,
    /// Of the largest mesh among them.
    pub triangles: MeshMemo,
}

impl StaticCache {
    /// Renews it if the character's next step may leave it.
    #[inline]
    pub fn follow(&mut self, content: &Content, me: &Agent) {
        self.solids.fetch();
        self.triangles.fetch();
        let half = Vec3::new(me.radius, me.height * 0.5, me.radius);
        let wanted = Aabb::around(me.feet + Vec3::Y * half.y, half + STEP_REACH);
        if !self.region.is_some_and(|region| region.encloses(&wanted)) {
            self.renew(
                content,
                Aabb::new(wanted.min - PADDING, wanted.max + PADDING)
                    .swept(flat(me.velocity.clamp_length_max(5.0)) * LEAD),
            );
        }
    }

    fn renew(&mut self, content: &Content, region: Aabb) {
        let (baked, mut largest) = (&content.statics.solids, None);
        self.region = Some(region);
        baked.tree.memorise(&region, &mut self.solids);
        baked.tree.recall(Some(&self.solids), &region, |leaf| {
            if let Solid::Mesh(mesh) = baked.proxies[leaf as usize].solid(&content.geometry) {
                largest = largest.into_iter().chain([mesh]).max_by_key(|it| it.mesh.indices().len());
            }
        });
        largest.into_iter().for_each(|mesh| mesh.memorise(&region, &mut self.triangles));
    }
}
