//! Projections and frusta.
//!
//! Depth is reversed everywhere, 1 at the near plane and 0 at the far one, which spends a float's precision
//! evenly over the distance.

use tickwork_sim::math::{self, Mat4, Vec3, Vec4};
use tickwork_sim::snapshot::View;
use tickwork_sim::{Aabb, Sphere};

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
    use tickwork_content::drawing::{corners, framing};
    use tickwork_sim::math::vec3;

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
