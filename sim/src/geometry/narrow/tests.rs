//! The narrow phase against the queries' own distances, which are found another way.

use super::*;
use crate::geometry::Geometry;
use crate::geometry::{MeshDef, MeshId};
use crate::math::{rotation, vec3};
use crate::{Rng, Shape, Transform};

#[test]
fn every_pair_of_shapes_touches_at_its_true_distance() {
    let corners = vec![
        vec3(-0.5, -0.3, -0.4),
        vec3(0.6, -0.3, -0.2),
        vec3(0.0, -0.2, 0.6),
        vec3(0.1, 0.6, 0.0),
        vec3(0.4, 0.3, 0.3),
    ];
    let geometry = Geometry::new(&[MeshDef::new(corners, vec![[0, 1, 2]])], &[MeshId(0)]).unwrap();
    let shapes = [
        Shape::Box { size: vec3(1.0, 0.6, 1.4) },
        Shape::Sphere { radius: 0.5 },
        Shape::Capsule { radius: 0.3, height: 1.5 },
        Shape::Cylinder { radius: 0.5, height: 0.8 },
        Shape::Ellipsoid { radii: vec3(0.7, 0.3, 0.5) },
        Shape::Hull(MeshId(0)),
        Shape::Mesh(MeshId(0)),
    ];
    let mut rng = Rng::new(3);
    let mut vector = || Vec3::from([(); 3].map(|()| rng.below(2001) as f32 / 1000.0 - 1.0));
    let mut faults = Vec::new();
    for case in 0..42 * 40 {
        let mut place = |shape: Shape, position: Vec3| {
            let (turn, scale) =
                (vector() * 3.0, if case % 5 == 0 { 1.0 + 0.5 * vector() } else { Vec3::ONE });
            geometry.place(shape, &Transform { position, rotation: rotation(turn.x, turn.y, turn.z), scale })
        };
        let (far, other) = (place(shapes[case % 6], Vec3::Y * 3.0), place(shapes[case / 6 % 7], Vec3::ZERO));
        // Brought together along the shortest way, to a small gap or overlap.
        let (aim, mut way) = ([0.01, 0.0, -0.005][case / 42 % 3], None);
        far.contacts(&other, 10.0, |nearest| way = Some(nearest.normal * (aim - nearest.distance)));
        let (body, origin) = (far.moved(way.unwrap()), Vec3::Y * 3.0 + way.unwrap());
        // Corners can pass each other, so the overlap may be less than was aimed for.
        let mut gap = f32::MAX;
        body.contacts(&other, 1.0, |nearest| gap = nearest.distance);
        let still = Approach {
            turn: Vec3::ZERO,
            origin,
            offset: origin,
            travel: Vec3::ZERO,
            swing: 0.0,
            thickness: 0.0,
            up: Vec3::ZERO,
            dt: 0.01,
        };
        let mut finder = Finder::default();
        let patches: Vec<Patch> = finder.find(&body, &other, &body.aabb().grown(MARGIN), &still).collect();
        let points = patches.iter().flat_map(|patch| &patch.points[..usize::from(patch.count)]);
        let found = points.fold(f32::MAX, |least, point| min(least, point.separation));
        // Two flat things that do not overlap may be taken for nearer than they are, or left to a later tick.
        let loose = gap > -1e-4 && [0, 5].contains(&(case % 6)) && [0, 5, 6].contains(&(case / 6 % 7));
        // A hull's way out is found by a local search, which at a corner may settle for the way that it came in.
        let detour = case % 6 == 5 && gap < 0.0 && (aim..gap).contains(&found);
        if (found - gap).abs() > 0.002 && !(loose && found > -1e-4) && !detour {
            faults.push((case, gap, found));
        }
    }
    assert_eq!(faults, []);
}
