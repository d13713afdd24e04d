//! Which projections get a square of the shadow atlas.
//!
//! The sun gets three cascades. Each is fitted around the *sphere* of one slice of the view, whose size does not
//! change as the camera turns, and moves only by whole texels, so shadow edges hold still. Where the slices start
//! and end follows the scene's bounds in coarse steps, which keeps a model on a turntable and a level seen from a
//! mile away equally sharp. The rest of the atlas goes to lamps: one square for a spot, six for a point.

use std::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};
use tickwork_content::drawing::corners;
use tickwork_sim::math::{self, Mat4, Vec2, Vec3, Vec4};
use tickwork_sim::scene::LightKind;
use tickwork_sim::snapshot::{PlacedLight, View};
use tickwork_sim::{Aabb, Sphere, Transform};

use crate::camera::{perspective, sphere_around};
use crate::pipelines::{Pass, Projection};

/// Where each cascade ends, as a share of the shadowed distance.
const SPLITS: [f32; 3] = [0.08, 0.28, 1.0];
/// Metres of sun shadow in front of a camera that is inside the scene. Larger: blurred shadows.
const REACH: f32 = 90.0;
/// Lamps' squares along one side of their part of the atlas.
const LAMP_GRID: usize = 3;
pub(crate) const MAX_TILES: usize = SPLITS.len() + LAMP_GRID * LAMP_GRID;
/// A spot light wider than this, in radians, is shadowed as a point light.
const WIDEST_SPOT: f32 = 2.3;

/// `Tile` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tile {
    clip_from_world: Mat4,
    /// In shares of the atlas, as is `side`.
    pub corner: Vec2,
    pub side: f32,
    texel: f32,
}

/// One shadow map to draw.
pub(crate) struct Caster {
    pub tile: Tile,
    pub projection: Projection,
    pub pass: Pass,
}

/// Hands out the atlas to one viewport's lights, most important first.
pub(crate) struct Atlas {
    pub casters: Vec<Caster>,
    /// Its side, in texels.
    size: f32,
    cascades: usize,
}

impl Atlas {
    pub fn new(size: u32) -> Self {
        Self { casters: Vec::new(), size: size as f32, cascades: 0 }
    }

    /// Gives a light its squares, if it wants them and they are left. Only the first light can be the sun.
    pub fn admit(&mut self, placed: &PlacedLight, view: &View, aspect: f32, scene: &Aabb) {
        if !placed.light.shadows || self.size == 0.0 || scene.is_empty() {
            return;
        }
        let room = LAMP_GRID * LAMP_GRID + self.cascades - self.casters.len();
        match placed.light.kind {
            LightKind::Directional if self.casters.is_empty() => {
                self.sun(placed.direction, view, aspect, scene)
            }
            LightKind::Spot if placed.light.cone <= WIDEST_SPOT && room >= 1 => {
                self.lamp(placed, placed.direction, placed.light.cone);
            }
            LightKind::Spot | LightKind::Point if room >= 6 => {
                for direction in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
                    self.lamp(placed, direction, FRAC_PI_2);
                }
            }
            _ => {}
        }
    }

    fn sun(&mut self, direction: Vec3, view: &View, aspect: f32, scene: &Aabb) {
        let eye = view.eye.position;
        let whole = sphere_around(scene);
        let whole = Sphere { radius: stepped(whole.radius, f32::ceil), ..whole };
        let nearest = stepped((eye.distance(whole.center) - whole.radius).max(0.0), f32::floor);
        let farthest = corners(scene).map(|corner| eye.distance(corner)).into_iter().fold(0.0, f32::max);
        let end =
            stepped(farthest, f32::ceil).min(view.far).min(nearest * 4.0 + REACH.max(whole.radius * 0.1));
        let spread = (view.fov * 0.5).tan() * aspect.hypot(1.0);
        let mut from = nearest;
        for (at, split) in SPLITS.into_iter().enumerate() {
            // From far off, all slices are about equally wide, so they may as well be equally long.
            let even = (at + 1) as f32 / SPLITS.len() as f32;
            let to = nearest + (end - nearest) * (split + (even - split) * (nearest * 4.0 / end).min(1.0));
            let middle = ((from + to) * 0.5 * (1.0 + spread * spread)).min(to);
            let slice = Sphere {
                center: eye + view.eye.forward() * middle,
                radius: (to - middle).hypot(to * spread),
            };
            let holds_all =
                slice.radius >= whole.radius || at + 1 == SPLITS.len() && slice.radius * 2.0 >= whole.radius;
            let corner = Vec2::new((at % 2) as f32, (at / 2) as f32) * 0.5;
            self.cascade(direction, if holds_all { whole } else { slice }, scene, corner);
            if holds_all {
                break;
            }
            from = to;
        }
    }

    fn cascade(&mut self, direction: Vec3, around: Sphere, scene: &Aabb, corner: Vec2) {
        // The margin is the rim in which the shader fades to the next cascade.
        let radius = (around.radius * 1.12).max(1e-4);
        let texel = radius * 4.0 / self.size;
        let turn = math::facing(direction).conjugate();
        let center = ((turn * around.center).truncate() / texel).round() * texel;
        let depths = Aabb::of(corners(scene).map(|corner| turn * corner)).grown(radius * 0.05);
        let clip_from_world = Mat4::from_scale(Vec3::new(radius, radius, depths.size().z).recip())
            * Mat4::from_translation(-center.extend(depths.min.z))
            * Mat4::from_quat(turn);
        self.cascades += 1;
        self.push(
            Tile { clip_from_world, corner, side: 0.5, texel },
            (-direction).extend(0.0),
            Pass::SunShadow,
        );
    }

    fn lamp(&mut self, placed: &PlacedLight, direction: Vec3, angle: f32) {
        let (origin, share) = if self.cascades == 0 { (0.0, 1.0) } else { (0.5, 0.5) };
        let texels = (self.size * share / LAMP_GRID as f32).floor();
        let at = self.casters.len() - self.cascades;
        let side = texels / self.size;
        let corner = Vec2::new((at % LAMP_GRID) as f32, (at / LAMP_GRID) as f32) * side + origin;
        // A few texels wider than it must be, for the filter to reach over the edge.
        let spread = (angle * 0.5).tan() * (1.0 + 16.0 / texels);
        let range = placed.light.range;
        let clip_from_world = perspective(spread.atan() * 2.0, 1.0, (range * 0.01).min(0.05), range)
            * Transform::at(placed.position).rotation(math::facing(direction)).view_matrix();
        let tile = Tile { clip_from_world, corner, side, texel: spread * 2.0 / texels };
        self.push(tile, placed.position.extend(1.0), Pass::LampShadow);
    }

    fn push(&mut self, tile: Tile, eye: Vec4, pass: Pass) {
        self.casters.push(Caster { tile, projection: Projection::new(tile.clip_from_world, eye), pass });
    }
}

/// Rounds to a power of √2.
fn stepped(length: f32, round: fn(f32) -> f32) -> f32 {
    (round(length.log2() * 2.0) * 0.5).exp2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cascades_move_by_whole_texels_as_the_camera_walks_and_turns() {
        let scene = Aabb::around(Vec3::ZERO, Vec3::new(300.0, 10.0, 300.0));
        let texels = |step: f32| {
            let eye =
                Transform::at(Vec3::new(0.37, 0.01, 0.11) * step).rotation(math::rotation(0.0, step, 0.0));
            let mut atlas = Atlas::new(2048);
            atlas.sun(Vec3::new(0.3, -0.8, 0.52).normalize(), &View::new(eye), 1.5, &scene);
            assert_eq!(atlas.casters.len(), 3);
            let seen =
                |caster: &Caster| caster.tile.clip_from_world.project_point3(Vec3::ONE).truncate() * 512.0;
            atlas.casters.iter().map(seen).collect::<Vec<_>>()
        };
        for step in 1..20 {
            for (now, first) in texels(step as f32).into_iter().zip(texels(0.0)) {
                assert!(((now - first) - (now - first).round()).length() < 0.01, "{now} from {first}");
            }
        }
    }
}
