//! Baking a real level, and paths between random points of it.

use std::hint::black_box;
use std::path::Path;

use tickwork_sim::math::Vec3;
use tickwork_sim::scene::{ObjectDef, SceneDef};
use tickwork_sim::{Content, Navigator, Rng, Shape};
use tickwork_workloads::{median, time};

use crate::peers::{Detour, Indexed, Polyanya};

const PATHS: usize = 1000;
const ROUNDS: usize = 15;

/// Prints a row of the table, and says whether the paths are short enough.
pub fn measure(file: &Path) -> bool {
    let (mut scene, mut content) = (SceneDef::default(), None);
    let level = scene.add_mesh(crate::level::read(file));
    scene.add(ObjectDef::default().shape(Shape::Mesh(level)));
    scene.navigation = Some(Box::default());
    let baking = time(|| content = Some(Content::bake(scene).expect("the level bakes")));
    let content = content.expect("it was just baked");
    let navigator = content.navigator().expect("it has a mesh");

    let mesh = Indexed::new(&navigator);
    let (detour, recast, polyanya) =
        (Detour::on(&mesh), Detour::baked_by_recast(&content.scene().meshes[0]), Polyanya::on(&mesh));
    let ours = |from, to| {
        let points = navigator.path(from, to)?.points;
        Some(points.windows(2).map(|it| (it[1] - it[0]).with_y(0.0).length()).sum())
    };
    let sides: [&dyn Fn(Vec3, Vec3) -> Option<f32>; 4] =
        [&ours, &|a, b| detour.length(a, b), &|a, b| recast.length(a, b), &|a, b| polyanya.length(a, b)];
    let is_solved = |&(from, to): &(Vec3, Vec3)| {
        from.distance(to) > 1.0 && sides.iter().all(|side| side(from, to).is_some())
    };
    let trips: Vec<_> = trips(&navigator).filter(is_solved).take(PATHS).collect();

    let mut times = [(); 4].map(|()| Vec::new());
    for (at, side) in (0..ROUNDS).flat_map(|_| sides.iter().enumerate()) {
        times[at].push(time(|| trips.iter().for_each(|&(from, to)| _ = black_box(side(from, to)))));
    }
    let micros = times.map(|times| median(&times).as_secs_f64() * 1e6 / PATHS as f64);
    let excess = |side: usize| {
        let ratio = |&(from, to): &(Vec3, Vec3)| Some(sides[side](from, to)? / sides[3](from, to)?);
        (trips.iter().filter_map(ratio).sum::<f32>() / PATHS as f32 - 1.0) * 100.0
    };
    println!(
        "| {} | {:.2} s | {} | {:.1} | {:.1} | {:.1} | {:.1} | {:.2}× | {:+.2}% | {:+.2}% |",
        file.file_name().unwrap_or_default().display(),
        baking.as_secs_f64(),
        navigator.polygon_count(),
        micros[0],
        micros[1],
        micros[2],
        micros[3],
        micros[1].min(micros[2]).min(micros[3]) / micros[0],
        excess(0),
        excess(1),
    );
    excess(0).abs() <= 3.0
}

/// From the middle of a random polygon to anywhere that can be reached from it.
fn trips(navigator: &Navigator<'_>) -> impl Iterator<Item = (Vec3, Vec3)> {
    let middles: Vec<_> = navigator.polygons().map(|it| it.iter().sum::<Vec3>() / it.len() as f32).collect();
    let mut rng = Rng::new(1);
    std::iter::repeat_with(move || {
        let near = *rng.pick(&middles)?;
        let [from, to] = [(); 2].map(|()| navigator.random_point(near, f32::INFINITY, rng.bits()));
        from.zip(to)
    })
    .flatten()
}
