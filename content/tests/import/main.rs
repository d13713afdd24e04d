//! Models, textures, text and resource locations.

mod art;
mod corpus;
mod every_format;
mod gltf;
mod mutation;
mod obj;
mod ogre;
mod resources;
mod samples;
mod tds;
mod text;
#[cfg(feature = "textures")]
mod textures;
mod x;

use tickwork_content::{Error, Model, Resources, Warning};
use tickwork_sim::math::{Mat4, Vec3};
use tickwork_sim::rig::ClipSample;

/// Loads the first of `files`, with the others beside it.
fn load_all(files: &[(&str, Vec<u8>)]) -> Result<(Model, Vec<Warning>), Error> {
    let mut resources = Resources::new();
    files.iter().for_each(|(name, bytes)| resources.add_file(name, bytes.clone()));
    let mut warnings = Vec::new();
    let model = Model::load(&resources.find(files[0].0, None).unwrap(), &resources, &mut warnings)?;
    Ok((model, warnings))
}

#[track_caller]
fn load(name: &str, bytes: impl Into<Vec<u8>>) -> Model {
    match load_all(&[(name, bytes.into())]) {
        Ok((model, _)) => model,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl Into<Vec<u8>>, message: &str) {
    assert_says(load_all(&[(name, bytes.into())]).map(|_| ()).expect_err(message), message);
}

#[track_caller]
fn assert_says(report: impl ToString, part: &str) {
    assert!(report.to_string().contains(part), "`{part}` is not in: {}", report.to_string());
}

#[track_caller]
fn assert_near(value: Vec3, expected: [f32; 3]) {
    assert!(value.abs_diff_eq(expected.into(), 1e-4), "{value} is not {expected:?}");
}

#[track_caller]
fn assert_bounds(model: &Model, min: [f32; 3], max: [f32; 3]) {
    assert_near(model.bounds().aabb.min, min);
    assert_near(model.bounds().aabb.max, max);
}

/// `text` with its one `from` replaced.
#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    assert_eq!(text.matches(from).count(), 1, "{from}");
    text.replace(from, to)
}

fn playing(clip: u32, time: f32) -> [ClipSample; 1] {
    [ClipSample::new(clip, time)]
}

fn pose(model: &Model, samples: &[ClipSample]) -> Vec<Mat4> {
    let mut joints = Vec::new();
    model.rig.pose(samples, &mut joints);
    joints
}

/// Every vertex, skinned as a renderer does it.
fn posed_points(model: &Model, samples: &[ClipSample]) -> Vec<Vec3> {
    let joints = pose(model, samples);
    let mut points = Vec::new();
    for part in &model.parts {
        let mesh = &model.meshes[part.mesh];
        for (vertex, &point) in mesh.positions.iter().enumerate() {
            points.push(part.skin.map_or(joints[part.joint].transform_point3(point), |skin| {
                let skin = &model.skins[skin];
                let moved = |slot: usize| {
                    (joints[skin.joints[slot]] * skin.inverse_binds[slot]).transform_point3(point)
                };
                (0..4).map(|n| moved(mesh.joints[vertex][n].into()) * mesh.weights[vertex][n]).sum()
            }));
        }
    }
    points
}

/// For each triangle of the collision mesh, its area along the direction that it faces.
fn areas(model: &Model) -> Vec<Vec3> {
    let solid = model.collision_mesh();
    let corners = solid.triangles.iter().map(|triangle| triangle.map(|corner| solid.points[corner as usize]));
    corners.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}
