//! One viewport's own textures, and the passes that fill them: shadows, depth, ambient occlusion, the lit picture,
//! and its copy into the host's target.

use tickwork_sim::snapshot::View;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, CommandEncoder, TextureFormat};

use crate::batch::{self, Batch, Batcher, Purpose};
use crate::camera::clip_from_world;
use crate::gpu::{Mirror, begin_pass, cleared};
use crate::library::Library;
use crate::lighting::Lighting;
use crate::lines::LineEnd;
use crate::particles::{self, Cloud, Sprite};
use crate::pipelines::{COLOR, DEPTH, OCCLUSION, Pass, Pipelines, Program, Projection};
use crate::shadow::Caster;
use crate::stage::Stage;
use crate::{Frame, Stats};

/// What the viewports of one frame share.
pub(crate) struct Shared<'a> {
    pub frame: &'a Frame<'a>,
    pub library: &'a Library,
    pub stage: &'a Stage,
    pub lines: &'a Mirror<LineEnd>,
    pub atlas: &'a wgpu::TextureView,
    pub batcher: &'a mut Batcher,
    pub pipelines: &'a mut Pipelines,
    pub stats: &'a mut Stats,
}

/// The textures of ambient occlusion.
struct Occlusion {
    depth: wgpu::TextureView,
    noisy: wgpu::TextureView,
}

pub(crate) struct Canvas {
    pub size: [u32; 2],
    picture: wgpu::TextureView,
    samples: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
    occlusion: Option<Occlusion>,
    /// The blurred occlusion; one texel that stays white if there is none.
    openness: wgpu::TextureView,
    /// One texel that is far away, for where there is no pass of depths.
    no_depth: wgpu::TextureView,
    slots: Mirror<u32>,
    sprites: Mirror<Sprite>,
    clouds: Vec<Cloud>,
    projections: Mirror<Projection>,
    lighting: wgpu::Buffer,
    lens: wgpu::Buffer,
}

impl Canvas {
    pub fn new(pipelines: &Pipelines, size: [u32; 2]) -> Self {
        let Pipelines { gpu, quality, .. } = pipelines;
        Self {
            size,
            picture: gpu.canvas(size, COLOR, 1),
            samples: quality.antialias.then(|| gpu.canvas(size, COLOR, quality.samples())),
            depth: gpu.canvas(size, DEPTH, quality.samples()),
            occlusion: quality.ambient_occlusion.then(|| Occlusion {
                depth: gpu.canvas(size, DEPTH, 1),
                noisy: gpu.canvas(size, OCCLUSION, 1),
            }),
            openness: gpu.canvas(if quality.ambient_occlusion { size } else { [1, 1] }, OCCLUSION, 1),
            slots: Mirror::new(gpu, "visible slots", BufferUsages::VERTEX),
            no_depth: gpu.canvas([1, 1], OCCLUSION, 1),
            sprites: Mirror::new(gpu, "particles", BufferUsages::VERTEX),
            clouds: Vec::new(),
            projections: Mirror::new(gpu, "projections", BufferUsages::UNIFORM),
            lighting: gpu.blank_buffer("lighting", BufferUsages::UNIFORM, size_of::<Lighting>() as u64),
            lens: gpu.blank_buffer("lens", BufferUsages::UNIFORM, size_of::<[f32; 4]>() as u64),
        }
    }

    /// Draws what `view` sees into the canvas's own picture.
    pub fn paint(&mut self, encoder: &mut CommandEncoder, view: &View, shared: &mut Shared<'_>) {
        let &mut Shared { frame, library, stage, .. } = shared;
        let gpu = shared.pipelines.gpu.clone();
        let aspect = self.size[0] as f32 / self.size[1] as f32;
        let (mut lighting, casters) =
            Lighting::new(frame, view, aspect, &stage.bounds, shared.pipelines.quality);
        if let Some(slot) = frame.highlight.and_then(|id| stage.items.iter().position(|item| item.id == id)) {
            lighting.highlight = slot as u32;
        }
        let own = Projection::new(clip_from_world(view, aspect), view.eye.position.extend(1.0));
        let mut projections: Vec<_> =
            [own].into_iter().chain(casters.iter().map(|caster| caster.projection)).collect();
        shared.batcher.slots.clear();
        let mut batches = Vec::new();
        for projection in &mut projections {
            *projection = projection.serving(view, self.size[1] as f32);
            let purpose = if batches.is_empty() { Purpose::Picture } else { Purpose::Shadow };
            batches.push(shared.batcher.gather(stage, library, projection.clip_from_world, view, purpose));
        }
        shared.stats.instances += batches[0].objects;
        shared.stats.impostors += batches[0].impostors;
        shared.stats.culled += stage.items.len() as u32 - batches[0].objects;
        shared.stats.instance_bytes += self.slots.write(&gpu, 0, &shared.batcher.slots);
        let (sprites, clouds) = particles::gather(frame, view, own.clip_from_world);
        self.sprites.write(&gpu, 0, &sprites);
        self.clouds = clouds;
        shared.stats.particles += sprites.len() as u32;
        self.projections.write(&gpu, 0, &projections);
        let up = (view.fov * 0.5).tan();
        gpu.queue.write_buffer(&self.lens, 0, bytemuck::bytes_of(&[up * aspect, up, view.near, view.far]));
        gpu.queue.write_buffer(&self.lighting, 0, bytemuck::bytes_of(&lighting));

        let storage = [stage.records.buffer(), stage.poses.buffer(), &library.offsets];
        let scene = shared.pipelines.bind_scene(self.projections.buffer(), storage);
        self.shadows(encoder, &scene, &casters, &batches[1..], shared);
        self.occlude(encoder, &scene, &batches[0], shared);
        self.shade(encoder, &scene, &batches[0], shared);
    }

    fn shadows(
        &self,
        encoder: &mut CommandEncoder,
        scene: &wgpu::BindGroup,
        casters: &[Caster],
        batches: &[Batch],
        shared: &mut Shared<'_>,
    ) {
        if casters.is_empty() {
            return;
        }
        let texels = shared.atlas.texture().width() as f32;
        let mut pass = begin_pass(encoder, "shadows", &[], Some(shared.atlas));
        pass.set_vertex_buffer(0, self.slots.buffer().slice(..));
        for (at, (Caster { tile, pass: kind, .. }, batch)) in casters.iter().zip(batches).enumerate() {
            let [x, y, side] =
                [tile.corner.x, tile.corner.y, tile.side].map(|share| (share * texels).round());
            pass.set_viewport(x, y, side, side, 0.0, 1.0);
            pass.set_bind_group(0, scene, &Projection::offset(at + 1));
            batch::record(&mut pass, *kind, &batch.solid, shared.library, shared.pipelines, shared.stats);
        }
    }

    fn occlude(
        &self,
        encoder: &mut CommandEncoder,
        scene: &wgpu::BindGroup,
        batch: &Batch,
        shared: &mut Shared<'_>,
    ) {
        let Some(Occlusion { depth, noisy }) = &self.occlusion else {
            let mut white = cleared(&self.openness);
            white.ops.load = wgpu::LoadOp::Clear(wgpu::Color::WHITE);
            begin_pass(encoder, "no occlusion", &[Some(white)], None);
            return;
        };
        let mut pass = begin_pass(encoder, "depth", &[], Some(depth));
        pass.set_vertex_buffer(0, self.slots.buffer().slice(..));
        pass.set_bind_group(0, scene, &Projection::offset(0));
        batch::record(&mut pass, Pass::Depth, &batch.solid, shared.library, shared.pipelines, shared.stats);
        drop(pass);
        for (entry, from, to) in [("occlude", depth, noisy), ("blur", noisy, &self.openness)] {
            let mut pass = begin_pass(encoder, entry, &[Some(cleared(to))], None);
            self.cover(&mut pass, Program::Screen(entry, OCCLUSION), [depth, from], shared);
        }
    }

    fn shade(
        &self,
        encoder: &mut CommandEncoder,
        scene: &wgpu::BindGroup,
        batch: &Batch,
        shared: &mut Shared<'_>,
    ) {
        let Shared { library, lines, atlas, pipelines, stats, .. } = shared;
        let sampler = Sampler(&pipelines.shadow_sampler);
        let solids = self.occlusion.as_ref().map_or(&self.no_depth, |occlusion| &occlusion.depth);
        let [atlas, openness, solids] = [*atlas, &self.openness, solids].map(TextureView);
        let resources = [self.lighting.as_entire_binding(), atlas, sampler, openness, solids];
        let lighting = pipelines.gpu.bind(&pipelines.layouts.lighting, resources);
        let color = match &self.samples {
            Some(samples) => {
                wgpu::RenderPassColorAttachment { resolve_target: Some(&self.picture), ..cleared(samples) }
            }
            None => cleared(&self.picture),
        };
        let mut pass = begin_pass(encoder, "picture", &[Some(color)], Some(&self.depth));
        pass.set_vertex_buffer(0, self.slots.buffer().slice(..));
        pass.set_bind_group(0, scene, &Projection::offset(0));
        pass.set_bind_group(1, &library.no_material, &[]);
        pass.set_bind_group(2, &lighting, &[]);
        batch::record(&mut pass, Pass::Solid, &batch.solid, library, pipelines, stats);
        pass.set_pipeline(pipelines.get(Program::Sky));
        pass.draw(0..3, 0..1);
        stats.draw_calls += 1;
        self.blend(&mut pass, batch, library, pipelines, stats);
        for hidden in [true, false].into_iter().filter(|_| !lines.held().is_empty()) {
            pass.set_pipeline(pipelines.get(Program::Lines { hidden }));
            pass.set_vertex_buffer(0, lines.buffer().slice(..));
            pass.draw(0..lines.held().len() as u32, 0..1);
            stats.draw_calls += 1;
        }
    }

    /// Blended meshes and particles, each from back to front and taking turns by depth.
    fn blend(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        batch: &Batch,
        library: &Library,
        pipelines: &mut Pipelines,
        stats: &mut Stats,
    ) {
        let mut drawn = 0;
        for cloud in &self.clouds {
            let behind = batch.depths.partition_point(|&depth| depth > cloud.depth).max(drawn);
            batch::record(
                pass,
                Pass::Transparent,
                &batch.transparent[drawn..behind],
                library,
                pipelines,
                stats,
            );
            drawn = behind;
            let material = cloud.texture.and_then(|id| library.sprites.get(&id));
            pass.set_pipeline(pipelines.get(Program::Particles));
            pass.set_bind_group(1, material.unwrap_or(&library.no_material), &[]);
            pass.set_vertex_buffer(0, self.sprites.buffer().slice(..));
            pass.draw(0..4, cloud.sprites.clone());
            pass.set_vertex_buffer(0, self.slots.buffer().slice(..));
            stats.draw_calls += 1;
            stats.triangles += 2 * cloud.sprites.len() as u64;
        }
        batch::record(pass, Pass::Transparent, &batch.transparent[drawn..], library, pipelines, stats);
    }

    /// Copies the picture into `target`, with its top left corner at `corner`.
    pub fn show(
        &self,
        encoder: &mut CommandEncoder,
        (target, format): (&wgpu::TextureView, TextureFormat),
        corner: [u32; 2],
        shared: &mut Shared<'_>,
    ) {
        let holds_light = matches!(
            format,
            TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat
        );
        let entry = if format.is_srgb() || holds_light { "copy_linear" } else { "copy_encoded" };
        let mut kept = cleared(target);
        kept.ops.load = wgpu::LoadOp::Load;
        let mut pass = begin_pass(encoder, "viewport", &[Some(kept)], None);
        pass.set_viewport(
            corner[0] as f32,
            corner[1] as f32,
            self.size[0] as f32,
            self.size[1] as f32,
            0.0,
            1.0,
        );
        self.cover(&mut pass, Program::Screen(entry, format), [&self.picture; 2], shared);
    }

    fn cover(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        program: Program,
        sources: [&wgpu::TextureView; 2],
        shared: &mut Shared<'_>,
    ) {
        let (pipelines, [depths, source]) = (&mut *shared.pipelines, sources.map(TextureView));
        let group =
            pipelines.gpu.bind(&pipelines.layouts.screen, [self.lens.as_entire_binding(), depths, source]);
        pass.set_pipeline(pipelines.get(program));
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
        shared.stats.draw_calls += 1;
    }
}
