//! Navigation: the scene's meshes, a game's questions of them, and characters that find their own way.
//!
//! The meshes are content. The state holds only which areas a game has changed, and each [`Agent`]. An agent does
//! not move its character: just before the characters move, it gives its own an intent, as a game would.

mod agent;
mod baking;
mod company;
mod level;
mod links;
mod navigator;
mod planning;
mod regions;
mod steering;
mod system;
mod walking;

use std::ops::ControlFlow;
use std::sync::Arc;

pub use self::agent::{Agent, AgentStatus, Goal};
pub(crate) use self::baking::bake;
use self::level::Solids;
pub use self::navigator::{NavPath, Navigator};
use self::regions::{Region, Regions};
pub(crate) use self::system::step;
use crate::kernels::navigation::{Config, Costs, NavMesh, Place, Polygons, Reach};
use crate::math::Vec3;
use crate::scene::SizeDef;
use crate::scene::view::{DebugKind, DebugLine};
use crate::value::hash;
use crate::{Content, ObjectId, Profile, Rules, Transform, World};

/// How far beside the mesh a point may be and count as on it, in radii. A room's corner is about two from it.
const SIDEWAYS: f32 = 2.5;
/// How far above the mesh its debug lines are drawn, in metres, so that the floor does not hide them.
const LIFT: f32 = 0.03;

/// What is baked for a scene that has `[navigation]`.
struct Navigation {
    /// The main one, the named ones, and then those that were added for the scene's characters.
    sizes: Vec<Size>,
    /// The areas, and then the links.
    regions: Vec<Region>,
    solids: Solids,
    search_budget: u32,
}

/// The mesh for one size of character.
struct Size {
    name: Option<String>,
    def: SizeDef,
    config: Config,
    mesh: NavMesh,
    /// A hash of the mesh.
    stamp: u32,
}

impl Navigation {
    fn of(content: &Content) -> Option<&Arc<Self>> {
        content.systems.get::<Option<Arc<Self>>>()?.as_ref()
    }

    fn size_for(&self, profile: &Profile) -> Option<usize> {
        tightest(self.sizes.iter().map(|size| size.def), profile)
    }
}

/// The place of the smallest size that a character fits.
fn tightest(sizes: impl Iterator<Item = SizeDef>, profile: &Profile) -> Option<usize> {
    const ROUNDING: f32 = 1e-4;
    let fitting = sizes.enumerate().filter(|(_, size)| {
        profile.radius <= size.radius + ROUNDING
            && profile.height <= size.height + ROUNDING
            && profile.step_height >= size.step_height - ROUNDING
            && profile.max_slope >= size.max_slope - ROUNDING
    });
    let key = |size: &SizeDef| [size.radius, size.height, -size.step_height, -size.max_slope];
    let order = |a: &SizeDef, b: &SizeDef| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal);
    fitting.min_by(|a, b| order(&a.1, &b.1)).map(|it| it.0)
}

impl Size {
    fn new((name, def): (Option<String>, SizeDef), config: Config, polygons: &Polygons) -> Self {
        Self { name, def, config, mesh: NavMesh::new(polygons), stamp: hash(0, polygons).hash as u32 | 1 }
    }

    fn reach(&self) -> Reach {
        let Config { radius, height, cell, .. } = self.config;
        Reach { sideways: radius * SIDEWAYS + cell, above: height * 0.5, below: height }
    }

    /// The place that a point stands for, open or not.
    fn locate(&self, point: Vec3) -> Option<Place> {
        self.mesh.nearest(point, self.reach(), self.config.tolerance(), |_| true)
    }

    /// The same, but an open place if there is one: one who leans on a closed door is not in the doorway.
    fn locate_open(&self, point: Vec3, reach: Reach, costs: &Costs) -> Option<Place> {
        let nearest = self.mesh.nearest(point, reach, self.config.tolerance(), |_| true)?;
        let is_open = |polygon| self.mesh.is_open(polygon, costs);
        let is_beside =
            |polygon| is_open(polygon) && self.mesh.island(polygon) == self.mesh.island(nearest.polygon);
        let open = || self.mesh.nearest(nearest.point, self.reach(), self.config.tolerance(), is_beside);
        Some(if is_open(nearest.polygon) { nearest } else { open().unwrap_or(nearest) })
    }
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Agent>("tickwork_agent", Agent::check);
    let areas = rules.built_in_resource::<Regions>("tickwork_areas", Regions::check);
    areas.patched(regions::patched).blank_by_default::<Regions>();
    rules.hooks.teleported.push(teleported);
}

fn teleported(world: &mut World, id: ObjectId) {
    if let Some(agent) = world.raw::<&mut Agent>(id) {
        agent.lose_way();
    }
}

/// Adds the main mesh, and the way that each agent has left to go.
pub(crate) fn debug_lines(world: &World, lines: &mut Vec<DebugLine>) {
    let Some(navigation) = Navigation::of(&world.content) else { return };
    let mut line = |from: Vec3, to: Vec3, kind| {
        lines.push(DebugLine { from: from + Vec3::Y * LIFT, to: to + Vec3::Y * LIFT, kind });
    };
    let (mesh, mut costs) = (&navigation.sizes[0].mesh, Costs::default());
    world.resources.get::<Regions>().costs(navigation, mesh, &mut costs);
    for polygon in (0..mesh.polygon_count() as u32).filter(|&polygon| mesh.is_open(polygon, &costs)) {
        mesh.outline(polygon).for_each(|[from, to]| line(from, to, DebugKind::NavMesh));
    }
    for link in mesh.links().iter().filter(|link| costs.of(link.zone).is_finite()) {
        line(link.from.point, link.to.point, DebugKind::NavMesh);
    }
    let mut query = world.ecs.query::<(&ObjectId, &Agent, &Transform)>();
    let mut agents: Vec<_> = query.iter().collect();
    agents.sort_unstable_by_key(|parts| *parts.0);
    for (_, agent, transform) in agents {
        let Some((corridor, mesh)) = agent.corridor.as_ref().zip(agent.mesh(navigation)) else { continue };
        let mut last = transform.position;
        corridor.corners(mesh, |corner| {
            line(std::mem::replace(&mut last, corner.point), corner.point, DebugKind::NavPath);
            ControlFlow::Continue(())
        });
    }
}
