//! The questions that the viewer asks a sim.

use tickwork_sim::math::{Vec2, Vec3};
use tickwork_sim::snapshot::View;
use tickwork_sim::{Cast, Character, Filter, ObjectId, PlayerId, Sim};

/// The object of a name, or of an `#id`.
pub(crate) fn find(sim: &Sim, label: &str) -> Option<ObjectId> {
    let numbered = || label.strip_prefix('#')?.parse().ok().map(ObjectId::from_bits);
    sim.world().find(label).ok().or_else(numbered)
}

/// The view from the eyes of each player's characters, in id order.
pub(crate) fn heads(sim: &Sim) -> Vec<(PlayerId, View)> {
    let world = sim.world();
    let head = |id| Some((world.with(id, Character::player).ok()??, world.view(id).ok()?));
    world.objects_with::<Character>().filter_map(head).collect()
}

/// The yaw and the pitch with which a head would go on: its own, and the turning of what it stands on.
pub(crate) fn onward_heading(sim: &Sim, head: &View) -> Vec2 {
    let turned = head.id.and_then(|id| sim.world().with(id, Character::turned).ok());
    crate::camera::heading(&head.eye) + Vec2::X * turned.unwrap_or(0.0)
}

/// The share of `way` that a camera can go from `from` before it would be in something other than `own`.
pub(crate) fn clear_share(sim: &Sim, from: Vec3, way: Vec3, own: Option<ObjectId>) -> f32 {
    /// Metres. Smaller: the near plane cuts into walls.
    const CLEARANCE: f32 = 0.2;
    let filter = own.map_or_else(Filter::default, |id| Filter::default().excluding(id));
    let hits = sim.world().cast_all(Cast::sphere(from, CLEARANCE, way, way.length()), &filter);
    let wall = hits.iter().find(|hit| !sim.world().has::<Character>(hit.object));
    wall.map_or(1.0, |hit| hit.distance / way.length())
}

/// The point that a head looks at: on the first solid that is not its own, or else far off.
pub(crate) fn aim(sim: &Sim, head: &View) -> Vec3 {
    let filter = head.id.into_iter().fold(Filter::default(), Filter::excluding);
    let (from, way) = (head.eye.position, head.eye.forward());
    let hits = sim.world().cast_all(Cast::ray(from, way, head.far), &filter);
    let is_own =
        |id| std::iter::successors(Some(id), |&id| sim.world().parent(id)).any(|id| Some(id) == head.id);
    hits.iter().find(|hit| !is_own(hit.object)).map_or(from + way * head.far, |hit| hit.point)
}
