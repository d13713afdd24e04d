//! Shaders, layouts and samplers, and each pipeline from the first time that it is needed.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use tickwork_sim::math::{Mat3, Mat4, Vec4};
use tickwork_sim::snapshot::View;
use wgpu::{
    BindingType, CompareFunction, PrimitiveTopology, TextureFormat, VertexStepMode, vertex_attr_array,
};

use crate::Quality;
use crate::gpu::Gpu;

pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub(crate) const OCCLUSION: TextureFormat = TextureFormat::R8Unorm;
pub(crate) const NORMALS: TextureFormat = TextureFormat::Rgba8Unorm;
pub(crate) const SLOTS: TextureFormat = TextureFormat::R32Uint;

const SCENE_SOURCE: &str = concat!(
    include_str!("shaders/common.wgsl"),
    include_str!("shaders/light.wgsl"),
    include_str!("shaders/mesh.wgsl"),
    include_str!("shaders/impostor.wgsl"),
    include_str!("shaders/particle.wgsl"),
);
const SCREEN_SOURCE: &str = include_str!("shaders/screen.wgsl");

/// `Projection` in the shaders, padded to the alignment that every device allows for a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Projection {
    pub clip_from_world: Mat4,
    /// A place where w is 1; the direction towards the eye where it is 0.
    pub eye: Vec4,
    /// The right, up and back of the view that billboards turn to.
    facing: [Vec4; 3],
    /// The width of one of that view's pixels at one metre, and its near plane.
    lens: Vec4,
    spacing: [Vec4; 7],
}

impl Projection {
    pub fn new(clip_from_world: Mat4, eye: Vec4) -> Self {
        Self { clip_from_world, eye, ..Self::zeroed() }
    }

    /// For a picture through `view`, `height` pixels high. Its shadows are cast by billboards as that view sees them.
    pub fn serving(self, view: &View, height: f32) -> Self {
        let turn = Mat3::from_quat(view.eye.rotation);
        let lens = Vec4::new((view.fov * 0.5).tan() * 2.0 / height, view.near, 0.0, 0.0);
        Self { facing: [0, 1, 2].map(|axis| turn.col(axis).extend(0.0)), lens, ..self }
    }

    /// The dynamic offset of the one at `index`.
    pub fn offset(index: usize) -> [u32; 1] {
        [(index * size_of::<Self>()) as u32]
    }
}

/// A trip over the scene's geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    /// Both sides cast, so that a level of one-sided walls keeps the sun out.
    SunShadow,
    /// Only fronts cast, so that a light inside its lamp's mesh gets out.
    LampShadow,
    /// The view's depth, for ambient occlusion.
    Depth,
    Solid,
    Transparent,
    Picking,
    /// An impostor's pictures.
    Baking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MeshKey {
    pub pass: Pass,
    pub bent: bool,
    /// Whether its alpha can remove pixels.
    pub masked: bool,
    pub double_sided: bool,
    pub mirrored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Program {
    Mesh(MeshKey),
    Impostor(Pass),
    Particles,
    Sky,
    Lines {
        hidden: bool,
    },
    /// A fragment stage of `screen.wgsl`, and what it draws to.
    Screen(&'static str, TextureFormat),
}

pub(crate) struct Layouts {
    scene: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub lighting: wgpu::BindGroupLayout,
    pub screen: wgpu::BindGroupLayout,
}

impl Layouts {
    fn new(device: &wgpu::Device) -> Self {
        use wgpu::{BufferBindingType as Buffer, SamplerBindingType as Sampler, TextureSampleType as Sample};
        let layout = |types: &[BindingType]| {
            let entry = |(binding, &ty)| {
                let visibility = match ty {
                    BindingType::Buffer { ty: Buffer::Uniform, .. } => wgpu::ShaderStages::VERTEX_FRAGMENT,
                    BindingType::Buffer { .. } => wgpu::ShaderStages::VERTEX,
                    _ => wgpu::ShaderStages::FRAGMENT,
                };
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
            };
            let entries: Vec<_> = (0..).zip(types).map(entry).collect();
            device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let buffer =
            |ty, has_dynamic_offset| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let (uniform, storage) =
            (buffer(Buffer::Uniform, false), buffer(Buffer::Storage { read_only: true }, false));
        let [filtered, exact] = [true, false].map(|filterable| texture(Sample::Float { filterable }));
        Self {
            scene: layout(&[buffer(Buffer::Uniform, true), storage, storage, storage]),
            material: layout(&[
                uniform,
                filtered,
                filtered,
                filtered,
                BindingType::Sampler(Sampler::Filtering),
            ]),
            lighting: layout(&[
                uniform,
                texture(Sample::Depth),
                BindingType::Sampler(Sampler::Comparison),
                exact,
                exact,
            ]),
            screen: layout(&[uniform, exact, exact]),
        }
    }
}

pub(crate) struct Pipelines {
    pub gpu: Gpu,
    pub quality: Quality,
    pub layouts: Layouts,
    pub shadow_sampler: wgpu::Sampler,
    scene: wgpu::ShaderModule,
    screen: wgpu::ShaderModule,
    made: HashMap<Program, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: Gpu, quality: Quality) -> Self {
        let device = &gpu.device;
        let module = |source: &'static str| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("tickwork"), source })
        };
        let smooth = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        Self {
            quality,
            layouts: Layouts::new(device),
            shadow_sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                compare: Some(CompareFunction::GreaterEqual),
                ..smooth
            }),
            scene: module(SCENE_SOURCE),
            screen: module(SCREEN_SOURCE),
            made: HashMap::new(),
            gpu,
        }
    }

    /// The first bind group of every pass over geometry. `storage` is instances, poses and morph offsets.
    pub fn bind_scene(&self, projections: &wgpu::Buffer, storage: [&wgpu::Buffer; 3]) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<Projection>() as u64);
        let one = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: projections, offset: 0, size });
        let [instances, poses, offsets] = storage.map(wgpu::Buffer::as_entire_binding);
        self.gpu.bind(&self.layouts.scene, [one, instances, poses, offsets])
    }

    pub fn get(&mut self, program: Program) -> &wgpu::RenderPipeline {
        if !self.made.contains_key(&program) {
            let pipeline = self.build(program);
            self.made.insert(program, pipeline);
        }
        &self.made[&program]
    }

    fn build(&self, program: Program) -> wgpu::RenderPipeline {
        let recipe = Recipe::of(program);
        let Layouts { scene, material, lighting, screen } = &self.layouts;
        let (module, groups) = match program {
            Program::Screen(..) => (&self.screen, vec![Some(screen)]),
            _ if recipe.in_picture => (&self.scene, vec![Some(scene), Some(material), Some(lighting)]),
            _ => (&self.scene, vec![Some(scene), Some(material)]),
        };
        let wanted = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        let target =
            |&format| Some(wgpu::ColorTargetState { blend: recipe.blend, ..TextureFormat::into(format) });
        let targets: Vec<_> = recipe.targets.iter().map(target).collect();
        let count = if recipe.in_picture { self.quality.samples() } else { 1 };
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&format!("{program:?}")),
            layout: Some(&self.gpu.device.create_pipeline_layout(&wanted)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(recipe.vertex),
                compilation_options: Default::default(),
                buffers: recipe.buffers,
            },
            primitive: recipe.primitive,
            depth_stencil: recipe.depth.map(|compare| wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(recipe.blend.is_none()),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count,
                mask: !0,
                alpha_to_coverage_enabled: count > 1 && recipe.fragment == Some("cutout"),
            },
            fragment: recipe.fragment.map(|entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

type Buffers = [Option<wgpu::VertexBufferLayout<'static>>];

const fn packed(
    step_mode: VertexStepMode,
    attributes: &'static [wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'static>> {
    let last = &attributes[attributes.len() - 1];
    Some(wgpu::VertexBufferLayout { array_stride: last.offset + last.format.size(), step_mode, attributes })
}

/// Slots, vertices and bends. An impostor uses the first, and a rigid mesh the first two.
const MESH_BUFFERS: &Buffers = &[
    packed(VertexStepMode::Instance, &vertex_attr_array![0 => Uint32]),
    packed(
        VertexStepMode::Vertex,
        &vertex_attr_array![1 => Float32x3, 2 => Float32x3, 3 => Float32x2, 4 => Unorm16x4, 8 => Uint32],
    ),
    packed(VertexStepMode::Vertex, &vertex_attr_array![5 => Uint32x4, 6 => Float32x4, 7 => Uint32x2]),
];
const SPRITE_BUFFERS: &Buffers = &[packed(
    VertexStepMode::Instance,
    &vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4],
)];
const LINE_BUFFERS: &Buffers =
    &[packed(VertexStepMode::Vertex, &vertex_attr_array![0 => Float32x3, 1 => Unorm8x4])];

/// How one pipeline differs from the others.
#[derive(Default)]
struct Recipe {
    vertex: &'static str,
    fragment: Option<&'static str>,
    buffers: &'static Buffers,
    targets: Vec<TextureFormat>,
    /// What blends writes no depth.
    blend: Option<wgpu::BlendState>,
    depth: Option<CompareFunction>,
    primitive: wgpu::PrimitiveState,
    /// Whether it draws in the lit, multisampled pass.
    in_picture: bool,
}

impl Recipe {
    fn of(program: Program) -> Self {
        let shaped = |topology| wgpu::PrimitiveState { topology, ..Default::default() };
        match program {
            Program::Mesh(key) => Self::mesh(key),
            Program::Impostor(pass) => Self {
                vertex: "card",
                fragment: Some(if pass == Pass::Solid { "card_color" } else { "card_depth" }),
                buffers: &MESH_BUFFERS[..1],
                primitive: shaped(PrimitiveTopology::TriangleStrip),
                ..Self::in_pass(pass)
            },
            Program::Particles => Self {
                vertex: "sprite_corner",
                fragment: Some("sprite_color"),
                buffers: SPRITE_BUFFERS,
                blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                primitive: shaped(PrimitiveTopology::TriangleStrip),
                ..Self::in_pass(Pass::Transparent)
            },
            Program::Sky => {
                Self { vertex: "sky_corner", fragment: Some("sky_color"), ..Self::in_pass(Pass::Solid) }
            }
            Program::Lines { hidden } => Self {
                vertex: "line_end",
                fragment: Some(if hidden { "line_hidden" } else { "line_seen" }),
                buffers: LINE_BUFFERS,
                depth: Some(if hidden { CompareFunction::Less } else { CompareFunction::GreaterEqual }),
                primitive: shaped(PrimitiveTopology::LineList),
                ..Self::in_pass(Pass::Transparent)
            },
            Program::Screen(entry, format) => {
                Self { vertex: "cover", fragment: Some(entry), targets: vec![format], ..Self::default() }
            }
        }
    }

    fn in_pass(pass: Pass) -> Self {
        Self {
            targets: match pass {
                Pass::SunShadow | Pass::LampShadow | Pass::Depth => vec![],
                Pass::Solid | Pass::Transparent => vec![COLOR],
                Pass::Picking => vec![SLOTS],
                Pass::Baking => vec![COLOR, NORMALS],
            },
            blend: (pass == Pass::Transparent).then_some(wgpu::BlendState::ALPHA_BLENDING),
            depth: Some(CompareFunction::GreaterEqual),
            in_picture: matches!(pass, Pass::Solid | Pass::Transparent),
            ..Self::default()
        }
    }

    fn mesh(key: MeshKey) -> Self {
        Self {
            vertex: if key.bent { "bent" } else { "rigid" },
            fragment: match key.pass {
                Pass::SunShadow | Pass::LampShadow | Pass::Depth => key.masked.then_some("masked_depth"),
                Pass::Solid => Some(if key.masked { "cutout" } else { "opaque" }),
                Pass::Transparent => Some("blended"),
                Pass::Picking => Some("slot"),
                Pass::Baking => Some("baked"),
            },
            buffers: &MESH_BUFFERS[..2 + usize::from(key.bent)],
            primitive: wgpu::PrimitiveState {
                front_face: if key.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: (!key.double_sided && key.pass != Pass::SunShadow).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            ..Self::in_pass(key.pass)
        }
    }
}

#[cfg(test)]
mod tests {
    use wgpu::naga;

    use super::*;

    #[test]
    fn the_shaders_are_valid_with_no_optional_capability() {
        for source in [SCENE_SOURCE, SCREEN_SOURCE] {
            let module = naga::front::wgsl::parse_str(source)
                .unwrap_or_else(|e| panic!("{}", e.emit_to_string(source)));
            let mut validator =
                naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::empty());
            validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        }
    }
}
