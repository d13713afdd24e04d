//! The scene's static solids, as the baker and the character mover see them.

use crate::geometry::{Geometry, MeshMemo, Solid, Tree};
use crate::kernels::character::{
    self as mover, Buffers, Capsule, GroundState, MotionState, MoveInput, Obstacle, Standing, Surroundings,
};
use crate::kernels::navigation::{Config, Face, Hindrance, Level, Stance, level};
use crate::math::{Vec3, max};
use crate::scene::proxy::Proxy;
use crate::{Aabb, Ground, ObjectId, Velocity};

/// How many strides are taken across a cell. Fewer: they step over a thin band of steep ground that stops a slow walk.
const STRIDES: u8 = 4;

/// Visits the triangles of a solid that may touch `region`. Every shape reaches the navigation mesh through this.
fn faces_of(solid: &Solid<'_>, region: &Aabb, visit: &mut dyn FnMut(Face)) {
    let two_sided = matches!(solid, Solid::Mesh(_));
    solid.triangles(region, |_, corners| visit(Face { corners, two_sided }));
}

/// What is baked.
pub(super) struct Solids {
    /// In order of id.
    proxies: Vec<Proxy>,
    tree: Tree,
}

impl Solids {
    pub fn new(mut proxies: Vec<Proxy>) -> Self {
        proxies.sort_unstable_by_key(|proxy| proxy.id);
        Self { tree: Tree::build(&proxies.iter().map(|proxy| proxy.aabb).collect::<Vec<_>>()), proxies }
    }

    pub fn bounds(&self) -> Aabb {
        self.proxies.iter().fold(Aabb::EMPTY, |all, proxy| all.union(&proxy.aabb))
    }

    /// Whether an object of the state is one of them, and is still where it was baked.
    pub fn has(&self, proxy: &Proxy) -> bool {
        self.proxies
            .binary_search_by_key(&proxy.id, |it| it.id)
            .is_ok_and(|at| self.proxies[at].aabb == proxy.aabb)
    }

    fn each(&self, region: &Aabb, mut visit: impl FnMut(&Proxy)) {
        self.tree.overlapping(region, |leaf| visit(&self.proxies[leaf as usize]));
    }

    /// A point of the mesh, moved up or down by at most `gap` onto the highest floor.
    pub fn onto_floor(&self, geometry: &Geometry, point: Vec3, gap: f32) -> Vec3 {
        let (column, mut highest) = (Aabb::around(point, Vec3::Y * gap), None);
        let mut offer = |Face { corners: [a, b, c], two_sided }| {
            let weight = |from: Vec3, to: Vec3| level(from - point).perp_dot(level(to - point));
            let weights = Vec3::new(weight(b, c), weight(c, a), weight(a, b));
            let total = weights.element_sum();
            let height = a.y + (weights.y * (b.y - a.y) + weights.z * (c.y - a.y)) / total;
            if (two_sided || total < 0.0)
                && (weights / total).min_element() >= -1e-5
                && (height - point.y).abs() <= gap
            {
                highest = Some(max(highest.unwrap_or(height), height));
            }
        };
        self.each(&column, |proxy| faces_of(&proxy.solid(geometry), &column, &mut offer));
        point.with_y(highest.unwrap_or(point.y))
    }
}

struct Placed<'a> {
    solids: &'a Solids,
    geometry: &'a Geometry,
}

impl Surroundings for Placed<'_> {
    fn each(&self, region: &Aabb, visit: &mut dyn FnMut(&Obstacle<'_>)) {
        self.solids.each(region, |proxy| {
            let (solid, pivot) = (proxy.solid(self.geometry), proxy.transform.position);
            visit(&Obstacle {
                id: proxy.id,
                role: mover::Role::Fixed,
                solid,
                pivot,
                velocity: Velocity::default(),
            });
        });
    }

    fn memo(&self) -> Option<&MeshMemo> {
        None
    }

    fn fastest_platform(&self) -> f32 {
        0.0
    }
}

/// A capsule of one size, which tries the level.
pub(super) struct Surveyor<'a> {
    level: Placed<'a>,
    capsule: Capsule,
    buffers: Buffers,
    /// How far over a floor its feet can be: on a slope, or on the edge of the next step.
    gap: f32,
    margin: f32,
}

impl<'a> Surveyor<'a> {
    pub fn new(solids: &'a Solids, geometry: &'a Geometry, config: &Config) -> Self {
        let Config { radius, height, step, cosine, .. } = *config;
        let capsule = Capsule { radius, height, step, cosine };
        let gap = max(step + radius, radius / max(cosine, 0.3));
        Self {
            level: Placed { solids, geometry },
            capsule,
            buffers: Buffers::default(),
            gap,
            margin: config.margin(),
        }
    }

    /// Moves it for one tick, and returns its feet.
    pub fn advance(
        &mut self,
        feet: Vec3,
        motion: &mut MotionState,
        level: Vec3,
        (gravity, dt): (Vec3, f32),
    ) -> Vec3 {
        let input = MoveInput { dt, gravity, carry: Vec3::ZERO, jump: 0.0, grace: 0, level };
        mover::advance(&self.level, &mut self.buffers, self.capsule, feet, motion, &input).feet
    }
}

impl Level for Surveyor<'_> {
    fn faces(&self, region: &Aabb, visit: &mut dyn FnMut(Face)) {
        self.level.solids.each(region, |proxy| faces_of(&proxy.solid(self.level.geometry), region, visit));
    }

    fn stand(&mut self, floor: Vec3) -> Result<Stance, Hindrance> {
        match mover::stand(&self.level, &mut self.buffers, self.capsule, floor, (self.gap, self.margin)) {
            Standing::At { feet, normal, is_on_face } => Ok(Stance { feet, normal, is_on_face }),
            Standing::Tripped => Err(Hindrance::Low),
            Standing::Walled => Err(Hindrance::Tall),
        }
    }

    fn walks(&mut self, from: Stance, to: Stance) -> bool {
        let ground = Ground { object: ObjectId::scenery(0), normal: from.normal };
        let (mut motion, mut feet) =
            (MotionState { footing: GroundState::Ground(ground), ..MotionState::default() }, from.feet);
        let stride = (to.feet - from.feet).with_y(0.0) / f32::from(STRIDES);
        for _ in 0..STRIDES {
            feet = self.advance(feet, &mut motion, stride, (Vec3::ZERO, 1.0));
            if !matches!(motion.footing, GroundState::Ground(_)) {
                return false;
            }
        }
        level(feet).distance(level(to.feet)) < 0.5 * stride.length()
            && (feet.y - to.feet.y).abs() < 0.25 * self.capsule.radius
    }
}
