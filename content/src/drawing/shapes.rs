//! Collision shapes as models. Primitives are made at unit size and stretched by each instance, so that any
//! number of differently sized boxes is still one draw.

use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

use tickwork_sim::Shape;
use tickwork_sim::math::{Vec2, Vec3, vec2, vec3};
use tickwork_sim::scene::{CompoundId, MeshDef, MeshId, SceneDef};

use crate::model::{Material, Mesh, Model, Part};

/// Corners around a round shape. Fewer: the outline shows its facets.
const AROUND: u32 = 32;
/// Rings from a pole to the equator.
const RINGS: u32 = 8;
/// Capsules share a mesh when their lengths are within this share of their widths. Larger: caps look squashed.
const CAPSULE_STEP: f32 = 1.0 / 16.0;
/// Faces that meet at a cosine above this are shaded as one curve. Smaller: corners look melted.
const CREASE: f32 = 0.85;
/// Faces around one point that are smoothed together; a larger fan is shaded flat, which bounds the work.
const LARGEST_FAN: usize = 64;

/// A shape without its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A box.
    Cube,
    /// Along Y.
    Cylinder,
    /// With the length between its caps, in sixteenths of its width; at 0 it is a ball.
    Capsule(u32),
    /// Triangles, which have two sides.
    Mesh(MeshId),
    /// The hull of a mesh's points.
    Hull(MeshId),
    /// Several shapes.
    Compound(CompoundId),
}

/// The full size of a primitive.
pub(super) fn size(shape: Shape) -> Option<Vec3> {
    match shape {
        Shape::Box { size } => Some(size),
        Shape::Sphere { radius } => Some(Vec3::splat(radius * 2.0)),
        Shape::Ellipsoid { radii } => Some(radii * 2.0),
        Shape::Capsule { radius, height } | Shape::Cylinder { radius, height } => {
            Some(vec3(radius * 2.0, height, radius * 2.0))
        }
        _ => None,
    }
}

impl Form {
    /// A shape's form, and the scale that gives the form its size.
    pub fn of(shape: Shape) -> Option<(Self, Vec3)> {
        Some(match shape {
            Shape::Mesh(id) => (Self::Mesh(id), Vec3::ONE),
            Shape::Hull(id) => (Self::Hull(id), Vec3::ONE),
            Shape::Compound(id) => (Self::Compound(id), Vec3::ONE),
            Shape::Box { size } => (Self::Cube, size),
            Shape::Cylinder { .. } => (Self::Cylinder, size(shape)?),
            _ => {
                let size = size(shape)?;
                let between =
                    if matches!(shape, Shape::Capsule { .. }) { size.y / size.x - 1.0 } else { 0.0 };
                let steps = (between / CAPSULE_STEP).round() as u32;
                (Self::Capsule(steps), size / vec3(1.0, 1.0 + steps as f32 * CAPSULE_STEP, 1.0))
            }
        })
    }

    /// Its triangles with a plain material, and no joints; `None` if the scene lacks what it names.
    pub fn model(self, scene: &SceneDef) -> Option<Model> {
        let material = Material::default().double_sided(matches!(self, Self::Mesh(_))).roughness(0.6);
        Some(
            Model::default()
                .meshes(vec![self.mesh(scene)?])
                .parts(vec![Part::default()])
                .materials(vec![material]),
        )
    }

    fn mesh(self, scene: &SceneDef) -> Option<Mesh> {
        let meshes = &scene.meshes;
        Some(match self {
            Self::Cube => cube(),
            Self::Cylinder => cylinder(),
            Self::Capsule(steps) => capsule(steps as f32 * CAPSULE_STEP),
            Self::Mesh(id) => meshes.get(id.index()).map(|mesh| creased(&mesh.points, &mesh.triangles))?,
            Self::Hull(id) => hull(meshes.get(id.index())?),
            Self::Compound(id) => compound(id, scene)?,
        })
    }
}

/// The meshes of a compound's parts, as one.
fn compound(id: CompoundId, scene: &SceneDef) -> Option<Mesh> {
    let mut all = Mesh::default();
    for part in &scene.compounds.get(id.index())?.parts {
        let (form, scale) = Form::of(part.shape)?;
        let (mesh, first) = (form.mesh(scene)?, all.positions.len() as u32);
        all.positions
            .extend(mesh.positions.iter().map(|&point| part.position + part.rotation * (point * scale)));
        all.normals.extend(
            mesh.normals.iter().map(|&normal| part.rotation * (normal / scale).normalize_or(Vec3::Y)),
        );
        all.uvs.extend(mesh.uvs);
        all.uvs.resize(all.positions.len(), Vec2::ZERO);
        all.triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
    }
    Some(all)
}

fn cube() -> Mesh {
    let mut mesh = Mesh::default();
    for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z * normal.y };
        let first = mesh.positions.len() as u32;
        for uv in [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X] {
            mesh.positions.push(normal * 0.5 + up.cross(normal) * (uv.x - 0.5) + up * (0.5 - uv.y));
            mesh.normals.push(normal);
            mesh.uvs.push(uv);
        }
        mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    mesh
}

fn cylinder() -> Mesh {
    let (top, bottom) = (vec2(0.5, 0.5), vec2(0.5, -0.5));
    let mut mesh = Mesh::default();
    turn(&mut mesh, &[(top, Vec2::X, 0.0), (bottom, Vec2::X, 1.0)]);
    let caps = mesh.positions.len();
    turn(&mut mesh, &[(top * Vec2::Y, Vec2::Y, 0.0), (top, Vec2::Y, 0.0)]);
    turn(&mut mesh, &[(bottom, Vec2::NEG_Y, 0.0), (bottom * Vec2::Y, Vec2::NEG_Y, 0.0)]);
    for (uv, position) in mesh.uvs.iter_mut().zip(&mesh.positions).skip(caps) {
        *uv = vec2(position.x, position.z) + 0.5;
    }
    mesh
}

fn capsule(between: f32) -> Mesh {
    let length = FRAC_PI_2 + between;
    let cap = |lower: bool| {
        (0..=RINGS).map(move |ring| {
            let angle = (ring + u32::from(lower) * RINGS) as f32 / RINGS as f32 * FRAC_PI_2;
            let (normal, drop) = (vec2(angle.sin(), angle.cos()), if lower { between } else { 0.0 });
            (normal * 0.5 + Vec2::Y * (between * 0.5 - drop), normal, (angle * 0.5 + drop) / length)
        })
    };
    let mut mesh = Mesh::default();
    turn(&mut mesh, &cap(false).chain(cap(true).skip(usize::from(between == 0.0))).collect::<Vec<_>>());
    mesh
}

/// Turns an outline about Y. From the top down, each point has a place, a normal and a texture row.
fn turn(mesh: &mut Mesh, outline: &[(Vec2, Vec2, f32)]) {
    for (ring, &(place, normal, v)) in outline.iter().enumerate() {
        for step in 0..=AROUND {
            let u = step as f32 / AROUND as f32;
            let (sin, cos) = (u * TAU - PI).sin_cos();
            let here = mesh.positions.len() as u32;
            mesh.positions.push(vec3(place.x * sin, place.y, place.x * cos));
            mesh.normals.push(vec3(normal.x * sin, normal.y, normal.x * cos));
            mesh.uvs.push(vec2(u, v));
            if ring > 0 && step > 0 {
                let above = here - AROUND - 1;
                mesh.triangles.extend([[above - 1, here - 1, here], [above - 1, here, above]]);
            }
        }
    }
}

fn hull(mesh: &MeshDef) -> Mesh {
    match parry3d::transformation::try_convex_hull(&mesh.points) {
        Ok((points, triangles)) => creased(&points, &triangles),
        Err(_) => creased(&mesh.points, &mesh.triangles),
    }
}

/// Gives bare triangles normals that are smooth over gentle bends and sharp at corners.
fn creased(points: &[Vec3], triangles: &[[u32; 3]]) -> Mesh {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| points[corner as usize]);
        (b - a).cross(c - a)
    };
    let faces: Vec<_> = triangles.iter().map(|face| (area(face), area(face).normalize_or(Vec3::Y))).collect();
    let mut fans = vec![Vec::new(); points.len()];
    for (face, triangle) in triangles.iter().enumerate() {
        triangle.iter().for_each(|&corner| fans[corner as usize].push(face));
    }
    let mut mesh = Mesh::default();
    let mut made = HashMap::new();
    for (triangle, &(_, own)) in triangles.iter().zip(&faces) {
        let corners = triangle.map(|corner| {
            let fan = Some(&fans[corner as usize]).filter(|fan| fan.len() <= LARGEST_FAN);
            let alike =
                fan.into_iter().flatten().map(|&face| faces[face]).filter(|face| face.1.dot(own) > CREASE);
            let normal = alike.map(|face| face.0).sum::<Vec3>().normalize_or(own);
            *made.entry((corner, normal.to_array().map(f32::to_bits))).or_insert_with(|| {
                mesh.positions.push(points[corner as usize]);
                mesh.normals.push(normal);
                mesh.positions.len() as u32 - 1
            })
        });
        mesh.triangles.push(corners);
    }
    mesh
}

#[cfg(test)]
mod tests {
    use tickwork_sim::Aabb;

    use super::*;

    #[test]
    fn primitives_have_their_size_and_face_outward() {
        for shape in [
            Shape::Box { size: vec3(1.0, 2.0, 3.0) },
            Shape::Sphere { radius: 2.0 },
            Shape::Ellipsoid { radii: vec3(1.0, 2.0, 3.0) },
            Shape::Capsule { radius: 0.31, height: 1.8 },
            Shape::Cylinder { radius: 0.5, height: 3.0 },
        ] {
            let (form, scale) = Form::of(shape).unwrap();
            let mesh = form.mesh(&SceneDef::default()).unwrap();
            let drawn = Aabb::of(mesh.positions.iter().map(|&point| point * scale));
            assert!(drawn.size().abs_diff_eq(size(shape).unwrap(), 1e-4), "{shape:?}");
            for triangle in &mesh.triangles {
                let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
                let area = (b - a).cross(c - a);
                assert!(
                    area.dot(a) > -1e-7 && area.dot(mesh.normals[triangle[0] as usize]) > -1e-7,
                    "{shape:?}"
                );
            }
        }
    }

    #[test]
    fn a_hull_drops_inner_points_and_keeps_sharp_corners() {
        let mut points = crate::drawing::corners(&Aabb::around(Vec3::ZERO, Vec3::ONE)).to_vec();
        points.push(Vec3::splat(0.2));
        let mesh = hull(&MeshDef::new(points, Vec::new()));
        assert_eq!((mesh.triangles.len(), mesh.positions.len()), (12, 24));
        assert!(mesh.positions.iter().zip(&mesh.normals).all(|(point, normal)| point.dot(*normal) == 1.0));
    }
}
