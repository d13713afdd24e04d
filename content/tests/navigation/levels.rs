//! Walks between random points of real levels.

use std::path::Path;
use std::sync::Arc;

use tickwork_content::{Found, Resources, Scene};
use tickwork_sim::math::Vec3;
use tickwork_sim::{Content, EventKind, InputFrame, Navigator, Plain, Rng, Sim};

const WALKS: usize = 500;

fn load(file: &str) -> Arc<Content> {
    let mut resources = Resources::new();
    resources.add(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/models/levels")).unwrap();
    let text = format!(
        "[navigation]\n[[object]]\nshape = {{ mesh = {file:?} }}\n[[object]]\nname = 'hero'\ncharacter = {{}}"
    );
    Scene::load(&Found::in_memory("level.toml", text.into_bytes()), &resources).unwrap().content().clone()
}

/// Draws points evenly from the whole mesh, whichever island they are on.
fn points(navigator: &Navigator<'_>) -> impl FnMut(&mut Rng) -> Vec3 + use<> {
    let (mut triangles, mut total) = (Vec::new(), 0.0);
    for corners in navigator.polygons() {
        for pair in corners[1..].windows(2) {
            total += (pair[0] - corners[0]).cross(pair[1] - corners[0]).y.abs();
            triangles.push((total, [corners[0], pair[0], pair[1]]));
        }
    }
    move |rng| {
        let share = rng.unit() * total;
        let [a, b, c] = triangles[triangles.partition_point(|it| it.0 < share)].1;
        a.lerp(b.lerp(c, rng.unit()), rng.unit().sqrt())
    }
}

fn walk(file: &str) {
    let content = load(file);
    let (navigator, rng) = (content.navigator().unwrap(), &mut Rng::new(1));
    let (mut point, mut sim) = (points(&navigator), Sim::new(Arc::clone(&content), &Plain).unwrap());
    let (hero, fresh) = (sim.world().find("hero").unwrap(), sim.save());
    let paths = std::iter::repeat_with(|| navigator.path(point(rng), point(rng))).flatten();
    let (mut failures, mut late, mut metres) = (Vec::new(), 0, 0.0);
    for path in paths.take(WALKS) {
        let (from, to) = (path.points[0], *path.points.last().unwrap());
        sim.restore(&fresh).unwrap();
        sim.edit(|world| world.teleport(hero, from + Vec3::Y * 0.35).and(world.go_to(hero, to))).unwrap();
        let due = sim.world().ticks(path.length / 2.5 + 1.0);
        let end = (0..2 * due + 600).find_map(|tick| {
            sim.step(&InputFrame::default()).unwrap();
            let is_end = |kind: &EventKind| matches!(kind, EventKind::Arrive | EventKind::NoPath);
            Some((tick, sim.events().iter().map(|event| event.kind).find(is_end)?))
        });
        let feet = sim.world().transform(hero).unwrap().position;
        match end {
            Some((tick, EventKind::Arrive)) if feet.distance(to) < 0.6 => late += usize::from(tick > due),
            _ => failures.push(format!("from {from} to {to}: {end:?} at {feet}")),
        }
        metres += path.length;
    }
    let (polygons, arrived) = (navigator.polygon_count(), WALKS - failures.len());
    println!(
        "{file}: {polygons} polygons; {arrived} of {WALKS} walks arrive, {late} of them over a second late; {metres:.0} m"
    );
    failures.iter().for_each(|failure| println!("  {failure}"));
    assert!(arrived * 100 >= WALKS * 99);
}

#[test]
#[ignore = "needs ../shared/models"]
fn walks_in_the_dungeon_arrive() {
    walk("dungeon.obj");
}

#[test]
#[ignore = "needs ../shared/models"]
fn walks_in_the_navigation_test_arrive() {
    walk("nav_test.obj");
}

#[test]
#[ignore = "needs ../shared/models"]
fn walks_in_a_deathmatch_map_arrive() {
    walk("zdm2.glb");
}
