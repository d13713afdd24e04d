//! The pictures that stand in for a far instance.
//!
//! A kit is drawn at rest from 8 directions around and 4 heights, into one sheet of colours and one of normals.
//! They hold no light, so an impostor is lit, tinted and shadowed like the mesh that it replaces.

use std::f32::consts::{FRAC_PI_2, TAU};

use tickwork_sim::math::{self, Mat4, Vec2, Vec3, Vec4};
use tickwork_sim::{Sphere, Transform};
use wgpu::{BufferUsages, TextureUsages};

use crate::batch::{self, Draw};
use crate::camera::sphere_around;
use crate::gpu::{begin_pass, cleared, flat_texture};
use crate::library::Library;
use crate::library::material::{Defaults, Uniform};
use crate::pipelines::{COLOR, DEPTH, NORMALS, Pass, Pipelines, Projection};
use crate::stage::Record;

const AROUND: u32 = 8;
const HEIGHTS: u32 = 4;
/// The side of one picture, in texels. Smaller: impostors are blurred where they take over.
const CELL: u32 = 128;
/// Each level is drawn afresh at half the size, so that neighbouring pictures never bleed.
const LEVELS: u32 = 5;

/// Gives an impostor to each kit that asks for one.
pub(crate) fn bake_all(library: &mut Library, pipelines: &mut Pipelines) {
    for kit in 0..library.kits.len() {
        if library.kits[kit].impostor_distance.is_some() {
            library.kits[kit].impostor = Some(bake(library, kit, pipelines));
        }
    }
}

fn bake(library: &Library, number: usize, pipelines: &mut Pipelines) -> wgpu::BindGroup {
    let (gpu, kit) = (pipelines.gpu.clone(), &library.kits[number]);
    let sphere = sphere_around(&kit.shell.bounds);
    let projections: Vec<_> = (0..AROUND * HEIGHTS).map(|cell| projection(&sphere, cell)).collect();
    let instance = Record::new(&Mat4::IDENTITY, [1.0; 4], kit);
    let scene = pipelines.bind_scene(
        &gpu.buffer("impostor views", BufferUsages::UNIFORM, &projections),
        [
            &gpu.buffer("impostor", BufferUsages::STORAGE, &[instance]),
            &gpu.buffer(
                "rest poses",
                BufferUsages::STORAGE,
                &[&library.rest_poses[..], &[Vec4::ZERO]].concat(),
            ),
            &library.offsets,
        ],
    );
    let slots = gpu.buffer("impostor slot", BufferUsages::VERTEX, &[0_u32]);
    let draw = |piece| Draw { kit: number as u32, piece: Some(piece), mirrored: false, instances: 0..1 };
    let draws: Vec<_> = (0..kit.paints.len() as u32).map(draw).collect();
    let sheets = [COLOR, NORMALS].map(|format| {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let sheet = flat_texture([CELL * AROUND, CELL * HEIGHTS], format, usage);
        gpu.device.create_texture(&wgpu::TextureDescriptor { mip_level_count: LEVELS, ..sheet })
    });

    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for level in 0..LEVELS {
        let side = CELL >> level;
        let only = wgpu::TextureViewDescriptor {
            base_mip_level: level,
            mip_level_count: Some(1),
            ..Default::default()
        };
        let [colors, normals] = sheets.each_ref().map(|sheet| sheet.create_view(&only));
        let depth = gpu.canvas([side * AROUND, side * HEIGHTS], DEPTH, 1);
        let mut pass = begin_pass(
            &mut encoder,
            "impostor",
            &[Some(cleared(&colors)), Some(cleared(&normals))],
            Some(&depth),
        );
        pass.set_vertex_buffer(0, slots.slice(..));
        for cell in 0..AROUND * HEIGHTS {
            let [x, y, side] = [cell % AROUND * side, cell / AROUND * side, side].map(|texels| texels as f32);
            pass.set_viewport(x, y, side, side, 0.0, 1.0);
            pass.set_bind_group(0, &scene, &Projection::offset(cell as usize));
            batch::record(&mut pass, Pass::Baking, &draws, library, pipelines, &mut Default::default());
        }
    }
    gpu.queue.submit([encoder.finish()]);

    let material = Uniform {
        center: sphere.center,
        half_size: Vec3::splat(sphere.radius),
        frames: Vec2::new(AROUND as f32, HEIGHTS as f32),
        roughness: 0.8,
        unlit: u32::from(kit.unlit),
        ..Uniform::default()
    };
    let sampler = Defaults::new(pipelines).sampler(pipelines, None);
    let [colors, normals] = sheets.map(|sheet| sheet.create_view(&Default::default()));
    material.bind(pipelines, [&colors, &normals, &colors], &sampler)
}

fn projection(sphere: &Sphere, cell: u32) -> Projection {
    let yaw = (cell % AROUND) as f32 / AROUND as f32 * TAU;
    let height = (cell / AROUND) as f32 / HEIGHTS as f32 * FRAC_PI_2;
    let eye = Transform::at(sphere.center).rotation(math::rotation(-height, yaw, 0.0));
    let fit =
        Mat4::from_translation(Vec3::Z * 0.5) * Mat4::from_scale(Vec3::new(1.0, 1.0, 0.5) / sphere.radius);
    Projection::new(fit * eye.view_matrix(), (-eye.forward()).extend(0.0))
}
