//! The view of a scene that has no camera.

use tickwork_sim::math::{self, Vec3, vec3};
use tickwork_sim::rig::ClipSample;
use tickwork_sim::scene::SceneDef;
use tickwork_sim::snapshot::{Appearance, Snapshot, View};
use tickwork_sim::{Aabb, Content, Shape, Transform};

use super::shapes;
use crate::Model;
use crate::model::Role;

/// The scene's first camera, or else its [`overview`].
pub fn first_view(snapshot: &Snapshot, aspect: f32) -> View {
    snapshot.cameras.first().copied().unwrap_or_else(|| overview(snapshot, aspect))
}

/// A view from above and to one side, in which everything drawn fits a picture of `aspect` (width over height).
pub fn overview(snapshot: &Snapshot, aspect: f32) -> View {
    overview_of(scene_bounds(snapshot), aspect)
}

/// The [`overview`] of any box.
pub fn overview_of(bounds: Aabb, aspect: f32) -> View {
    // A level is seen from well above, and a figure from nearly level. The default sun then shines from one side.
    let flatness = (1.0 - bounds.size().y / bounds.size().max_element().max(1e-6)).min(0.6) / 0.6;
    framing(bounds, vec3(0.5, -0.25 - 0.55 * flatness * flatness, -0.8), aspect)
}

/// The box around everything that is drawn, with models at rest and without weather; around the origin if nothing is.
pub fn scene_bounds(snapshot: &Snapshot) -> Aabb {
    let content = &snapshot.content;
    let own: Vec<_> = content.appearances().iter().map(|look| appearance_bounds(content, look)).collect();
    let boxes = snapshot.scenery.instances.iter().chain(&snapshot.instances).filter_map(|instance| {
        Some((*own.get(instance.appearance.0 as usize)?)?.transformed(&instance.transform))
    });
    let mut bounds = boxes.fold(Aabb::EMPTY, |all, one| all.union(&one));
    for emitter in snapshot.effects.emitters.iter().filter(|it| !it.particles.around_view) {
        emitter.each_particle(snapshot.tick as f64, Vec3::ZERO, |particle| {
            bounds = bounds.union(&Aabb::around(particle.position, Vec3::splat(particle.size * 0.5)));
        });
    }
    if bounds.is_empty() { Aabb::around(Vec3::ZERO, Vec3::ONE) } else { bounds }
}

/// The box around what is drawn of a model while it plays `clips`.
pub fn posed_bounds(model: &Model, clips: &[ClipSample]) -> Aabb {
    let (mut pose, mut weights) = (Vec::new(), Vec::new());
    model.rig.pose(clips, &mut pose);
    model.rig.morphs(clips, &mut weights);
    let drawn = model.parts.iter().filter(|part| part.role != Role::CollisionOnly);
    Aabb::of(drawn.flat_map(|part| model.morphed(part, &pose, &weights)))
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

/// The eight corners of a box.
pub fn corners(bounds: &Aabb) -> [Vec3; 8] {
    std::array::from_fn(|at| {
        let pick = |axis: usize| if at >> axis & 1 == 0 { bounds.min[axis] } else { bounds.max[axis] };
        vec3(pick(0), pick(1), pick(2))
    })
}
