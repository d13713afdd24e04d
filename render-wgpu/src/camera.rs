//! Projections, frusta, and the view of a scene that has no camera.
//!
//! Depth is reversed everywhere, 1 at the near plane and 0 at the far one, which spends a float's precision
//! evenly over the distance.

use tickwork_sim::math::{self, Mat4, Vec3, Vec4, vec3};
use tickwork_sim::scene::SceneDef;
use tickwork_sim::snapshot::{Appearance, Snapshot, View};
use tickwork_sim::{Aabb, Content, Shape, Sphere, Transform};

use crate::library::shapes;

/// The scene's first camera, or else its [`overview`].
pub fn first_view(snapshot: &Snapshot, aspect: f32) -> View {
    snapshot.cameras.first().copied().unwrap_or_else(|| overview(snapshot, aspect))
}

/// A view from above and to one side, in which everything drawn fits a picture of `aspect` (width over height).
pub fn overview(snapshot: &Snapshot, aspect: f32) -> View {
    let bounds = scene_bounds(snapshot);
    // A level is seen from well above, and a figure from nearly level. The default sun then shines from one side.
    let flatness = (1.0 - bounds.size().y / bounds.size().max_element().max(1e-6)).min(0.6) / 0.6;
    framing(bounds, vec3(0.5, -0.25 - 0.55 * flatness * flatness, -0.8), aspect)
}

/// The box around everything that is drawn, with models at rest; around the origin if nothing is.
pub fn scene_bounds(snapshot: &Snapshot) -> Aabb {
    let content = &snapshot.content;
    let own: Vec<_> = content.appearances().iter().map(|look| appearance_bounds(content, look)).collect();
    let boxes = snapshot.scenery.instances.iter().chain(&snapshot.instances).filter_map(|instance| {
        Some((*own.get(instance.appearance.0 as usize)?)?.transformed(&instance.transform))
    });
    boxes.reduce(|all, one| all.union(&one)).unwrap_or(Aabb::around(Vec3::ZERO, Vec3::ONE))
}

/// The nearest view along `direction` that shows the whole of `bounds` in a picture of `aspect`.
pub fn framing(bounds: Aabb, direction: Vec3, aspect: f32) -> View {
    const FOV: f32 = 40_f32.to_radians();
    const MARGIN: f32 = 1.06;
    let rotation = math::facing(direction);
    let up = (FOV * 0.5).tan() / MARGIN;
    let needs = |corner: Vec3| {
        let seen = rotation.conjugate() * (corner - bounds.center());
        seen.z + (seen.y.abs() / up).max(seen.x.abs() / (up * aspect))
    };
    let distance = corners(&bounds).into_iter().map(needs).fold(1e-3, f32::max);
    let mut view =
        View::new(Transform::at(bounds.center() + rotation * Vec3::Z * distance).rotation(rotation));
    view.fov = FOV;
    view.near = view.near.min(distance * 0.01);
    view.far = view.far.max(distance * 8.0);
    view
}

fn appearance_bounds(content: &Content, appearance: &Appearance) -> Option<Aabb> {
    let scene = content.scene();
    if let Some(model) = appearance.model.and_then(|id| scene.models.get(id.index())) {
        return Some(model.bounds.aabb.transformed(&appearance.model_offset));
    }
    let bounds = shape_bounds(scene, appearance.shape?)?;
    (!bounds.is_empty()).then(|| bounds.transformed(&appearance.shape_offset))
}

fn shape_bounds(scene: &SceneDef, shape: Shape) -> Option<Aabb> {
    Some(match shape {
        Shape::Mesh(id) | Shape::Hull(id) => Aabb::of(scene.meshes.get(id.index())?.points.iter().copied()),
        Shape::Compound(id) => {
            scene.compounds.get(id.index())?.parts.iter().try_fold(Aabb::EMPTY, |all, part| {
                Some(
                    all.union(
                        &shape_bounds(scene, part.shape)?.transformed(&part.placed(&Transform::IDENTITY)),
                    ),
                )
            })?
        }
        primitive => Aabb::around(Vec3::ZERO, shapes::size(primitive)? * 0.5),
    })
}

pub(crate) fn corners(bounds: &Aabb) -> [Vec3; 8] {
    std::array::from_fn(|at| {
        let pick = |axis: usize| if at >> axis & 1 == 0 { bounds.min[axis] } else { bounds.max[axis] };
        vec3(pick(0), pick(1), pick(2))
    })
}

pub(crate) fn perspective(fov: f32, aspect: f32, near: f32, far: f32) -> Mat4 {
    let zoom = 1.0 / (fov * 0.5).tan();
    let depth = near / (far - near);
    Mat4::from_cols(
        Vec4::X * zoom / aspect,
        Vec4::Y * zoom,
        Vec4::new(0.0, 0.0, depth, -1.0),
        Vec4::Z * far * depth,
    )
}

/// From the world to clip space.
pub(crate) fn clip_from_world(view: &View, aspect: f32) -> Mat4 {
    perspective(view.fov, aspect, view.near, view.far) * view.eye.scale(Vec3::ONE).view_matrix()
}

/// The six planes around what a projection shows, facing in.
pub(crate) struct Frustum([Vec4; 6]);

impl Frustum {
    pub fn new(clip_from_world: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        Self([w + x, w - x, w + y, w - y, z, w - z].map(|plane| plane / plane.truncate().length()))
    }

    /// False only if the sphere is wholly outside.
    pub fn may_show(&self, sphere: &Sphere) -> bool {
        let center = sphere.center.extend(1.0);
        !self.0.iter().any(|plane| plane.dot(center) < -sphere.radius)
    }
}

pub(crate) fn sphere_around(bounds: &Aabb) -> Sphere {
    Sphere { center: bounds.center(), radius: bounds.size().length() * 0.5 }
}

/// The box around `bounds` once `matrix` has moved it.
pub(crate) fn moved(bounds: &Aabb, matrix: &Mat4) -> Aabb {
    let half = math::Mat3::from_mat4(*matrix).abs() * (bounds.size() * 0.5);
    Aabb::around(matrix.transform_point3(bounds.center()), half)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_framed_box_is_whole_and_nearly_fills_the_picture() {
        for (size, aspect) in
            [(vec3(100.0, 1.0, 3.0), 0.5), (vec3(0.01, 0.05, 0.01), 2.0), (Vec3::splat(4e3), 1.0)]
        {
            let bounds = Aabb::around(size * 2.0, size);
            let matrix = clip_from_world(&framing(bounds, vec3(1.0, -1.0, -2.0), aspect), aspect);
            let seen = Aabb::of(corners(&bounds).map(|corner| matrix.project_point3(corner)));
            let reach = seen.min.abs().max(seen.max.abs()).truncate().max_element();
            assert!((0.9..1.0).contains(&reach), "{size}: {reach}");
            assert!(seen.min.z > 0.0 && seen.max.z < 1.0);
        }
    }

    #[test]
    fn a_frustum_keeps_what_touches_it() {
        let frustum = Frustum::new(perspective(90_f32.to_radians(), 1.0, 0.1, 100.0));
        let shows = |x, z| frustum.may_show(&Sphere { center: vec3(x, 0.0, z), radius: 1.0 });
        assert!(shows(0.0, -10.0) && shows(11.3, -10.0) && shows(0.0, -100.9) && shows(0.0, 0.8));
        assert!(!shows(11.5, -10.0) && !shows(0.0, -101.2) && !shows(0.0, 1.0));
    }
}
