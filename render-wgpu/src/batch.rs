//! From the objects in a frustum to a short list of draws.

use std::ops::Range;

use tickwork_content::model::Alpha;
use tickwork_sim::math::Mat4;
use tickwork_sim::snapshot::View;

use crate::Stats;
use crate::camera::Frustum;
use crate::library::{Kit, Library};
use crate::pipelines::{MeshKey, Pass, Pipelines, Program};
use crate::stage::{Item, Stage};

/// One instanced draw.
#[derive(Clone)]
pub(crate) struct Draw {
    pub kit: u32,
    /// `None` for the kit's impostor.
    pub piece: Option<u32>,
    pub mirrored: bool,
    /// Its part of [`Batcher::slots`].
    pub instances: Range<u32>,
}

/// What one projection draws.
#[derive(Default)]
pub(crate) struct Batch {
    pub solid: Vec<Draw>,
    /// From back to front.
    pub transparent: Vec<Draw>,
    /// How far along the view each of those starts.
    pub depths: Vec<f32>,
    pub objects: u32,
    pub impostors: u32,
}

/// What a batch is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Picture,
    /// Only what casts, with what is more than half opaque taken as solid.
    Shadow,
    /// Everything as solid geometry.
    Picking,
}

/// Gathers the slots of all of one viewport's batches into one list.
#[derive(Default)]
pub(crate) struct Batcher {
    pub slots: Vec<u32>,
    /// For each kit: its plain instances, its mirrored ones and its impostors.
    buckets: Vec<[Vec<u32>; 3]>,
    /// Depth, slot and piece.
    sorted: Vec<(f32, u32, u32)>,
}

const IMPOSTORS: usize = 2;

impl Batcher {
    /// Batches what `clip_from_world` shows. Distances for impostors are always from `view`, so that a shadow and
    /// its object change together.
    pub fn gather(
        &mut self,
        stage: &Stage,
        library: &Library,
        clip_from_world: Mat4,
        view: &View,
        purpose: Purpose,
    ) -> Batch {
        self.buckets.resize_with(library.kits.len(), Default::default);
        let mut batch = Batch::default();
        let (eye, forward, sorts) = (view.eye.position, view.eye.forward(), purpose == Purpose::Picture);
        stage.cull(&Frustum::new(clip_from_world), |slot, item| {
            let kit = &library.kits[item.kit as usize];
            let skipped = match purpose {
                Purpose::Shadow => !kit.casts_shadows || item.alpha < 0.5,
                _ => view.hides == Some(item.id),
            };
            if skipped {
                return;
            }
            batch.objects += 1;
            let far =
                kit.impostor_distance.is_some_and(|far| item.sphere.center.distance_squared(eye) > far * far);
            if far && !item.switched && item.alpha >= 1.0 && purpose != Purpose::Picking {
                batch.impostors += 1;
                return self.buckets[item.kit as usize][IMPOSTORS].push(slot);
            }
            if !sorts || item.alpha >= 1.0 {
                self.buckets[item.kit as usize][usize::from(item.mirrored)].push(slot);
            }
            for (piece, paint) in kit.paints.iter().enumerate() {
                if sorts && (item.alpha < 1.0 || paint.alpha == Alpha::Blend) {
                    let center = stage.to_world(slot, kit.shell.pieces[piece].center);
                    self.sorted.push((forward.dot(center - eye), slot, piece as u32));
                }
            }
        });
        self.drain_buckets(library, sorts, &mut batch.solid);
        self.drain_sorted(&stage.items, &mut batch);
        batch
    }

    fn drain_buckets(&mut self, library: &Library, without_blended: bool, draws: &mut Vec<Draw>) {
        for ((kit, buckets), Kit { paints, .. }) in (0..).zip(&mut self.buckets).zip(&library.kits) {
            for (variety, bucket) in buckets.iter_mut().enumerate().filter(|(_, bucket)| !bucket.is_empty()) {
                let start = self.slots.len() as u32;
                self.slots.append(bucket);
                let draw = Draw {
                    kit,
                    piece: None,
                    mirrored: variety == 1,
                    instances: start..self.slots.len() as u32,
                };
                if variety == IMPOSTORS {
                    draws.push(draw);
                } else {
                    let solid = (0..)
                        .zip(paints)
                        .filter(|(_, paint)| !without_blended || paint.alpha != Alpha::Blend);
                    draws.extend(solid.map(|(piece, _)| Draw { piece: Some(piece), ..draw.clone() }));
                }
            }
        }
    }

    /// Neighbours in depth that look the same still share a draw.
    fn drain_sorted(&mut self, items: &[Item], batch: &mut Batch) {
        let draws = &mut batch.transparent;
        self.sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        for (depth, slot, piece) in self.sorted.drain(..) {
            let (Item { kit, mirrored, .. }, piece) = (items[slot as usize], Some(piece));
            let at = self.slots.len() as u32;
            self.slots.push(slot);
            match draws.last_mut() {
                Some(last) if (last.kit, last.piece, last.mirrored) == (kit, piece, mirrored) => {
                    last.instances.end += 1
                }
                _ => {
                    draws.push(Draw { kit, piece, mirrored, instances: at..at + 1 });
                    batch.depths.push(depth);
                }
            }
        }
    }
}

/// Records draws into a pass whose projection and slots are bound.
pub(crate) fn record(
    encoder: &mut wgpu::RenderPass<'_>,
    pass: Pass,
    draws: &[Draw],
    library: &Library,
    pipelines: &mut Pipelines,
    stats: &mut Stats,
) {
    for draw in draws {
        let kit = &library.kits[draw.kit as usize];
        let triangles = match (draw.piece, &kit.impostor) {
            (Some(piece), _) => {
                let (shell, paint) = (&kit.shell, &kit.paints[piece as usize]);
                encoder.set_pipeline(pipelines.get(Program::Mesh(MeshKey {
                    pass,
                    bent: shell.bending.is_some(),
                    masked: paint.alpha != Alpha::Opaque,
                    double_sided: paint.double_sided,
                    mirrored: draw.mirrored,
                })));
                encoder.set_bind_group(1, &paint.group, &[]);
                encoder.set_vertex_buffer(1, shell.vertices.slice(..));
                if let Some(bending) = &shell.bending {
                    encoder.set_vertex_buffer(2, bending.bends.slice(..));
                }
                encoder.set_index_buffer(shell.indices.slice(..), wgpu::IndexFormat::Uint32);
                let indices = &shell.pieces[piece as usize].indices;
                encoder.draw_indexed(indices.clone(), 0, draw.instances.clone());
                indices.len() / 3
            }
            (None, Some(pictures)) => {
                encoder.set_pipeline(pipelines.get(Program::Impostor(pass)));
                encoder.set_bind_group(1, pictures, &[]);
                encoder.draw(0..4, draw.instances.clone());
                2
            }
            (None, None) => continue,
        };
        stats.draw_calls += 1;
        stats.triangles += triangles as u64 * draw.instances.len() as u64;
    }
}
