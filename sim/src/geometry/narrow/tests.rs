//! The narrow phase against parry, which finds the same things by other means.

use parry3d::math::Pose;
use parry3d::query::distance;
use parry3d::shape::SharedShape;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::geometry::{Geometry, MassProperties, MeshDef, MeshId};
use crate::math::{Quat, rotation, vec3};
use crate::{Shape, Transform};

const CORNERS: [Vec3; 6] = [
    vec3(-0.5, -0.3, -0.4),
    vec3(0.6, -0.3, -0.2),
    vec3(0.0, -0.2, 0.6),
    vec3(0.1, 0.6, 0.0),
    vec3(0.4, 0.3, 0.3),
    vec3(-0.4, 0.2, 0.1),
];

/// The last is no body.
fn shapes() -> [(Shape, SharedShape); 6] {
    [
        (Shape::Box { size: vec3(1.0, 0.6, 1.4) }, SharedShape::cuboid(0.5, 0.3, 0.7)),
        (Shape::Sphere { radius: 0.5 }, SharedShape::ball(0.5)),
        (Shape::Capsule { radius: 0.3, height: 1.6 }, SharedShape::capsule_y(0.5, 0.3)),
        (Shape::Cylinder { radius: 0.5, height: 0.8 }, SharedShape::cylinder(0.4, 0.5)),
        (Shape::Hull(MeshId(0)), SharedShape::convex_hull(&CORNERS).unwrap()),
        (Shape::Mesh(MeshId(0)), SharedShape::triangle(CORNERS[0], CORNERS[1], CORNERS[2])),
    ]
}

fn vector(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

fn turn() -> impl Strategy<Value = Quat> {
    vector(3.2).prop_map(|it| rotation(it.x, it.y, it.z))
}

/// A body at the origin, and an obstacle.
struct Pair {
    geometry: Geometry,
    shapes: [(Shape, SharedShape); 2],
    turns: [Quat; 2],
    apart: Vec3,
}

impl Pair {
    fn new(kinds: (usize, usize), turns: [Quat; 2], apart: Vec3) -> Self {
        let mesh = MeshDef::new(CORNERS.to_vec(), vec![[0, 1, 2]]);
        let geometry = Geometry::new(&[mesh], &[MeshId(0)], &[]).unwrap();
        Self { geometry, shapes: [kinds.0, kinds.1].map(|at| shapes()[at].clone()), turns, apart }
    }

    fn mass(&self) -> MassProperties {
        self.geometry.moments(self.shapes[0].0, Vec3::ONE).unwrap().into()
    }

    /// By parry, once the body has moved and turned about its centre of mass.
    fn distance(&self, travel: Vec3, turn: Vec3) -> f32 {
        let rotation = Quat::from_scaled_axis(turn) * self.turns[0];
        let center = self.mass().center;
        let ours = Pose::from_parts(travel + self.turns[0] * center - rotation * center, rotation);
        let theirs = Pose::from_parts(self.apart, self.turns[1]);
        // Its GJK can stop millimetres short of the least distance, so it is asked in four ways.
        let core = |shape: &SharedShape| match shape.as_capsule() {
            Some(capsule) => (SharedShape::new(capsule.segment), capsule.radius),
            None => (shape.clone(), 0.0),
        };
        let both_ways = |[a, b]: [(SharedShape, f32); 2]| {
            let apart = [distance(&ours, &*a.0, &theirs, &*b.0), distance(&theirs, &*b.0, &ours, &*a.0)];
            apart.map(|it| max(it.unwrap().distance - a.1 - b.1, 0.0))
        };
        let shapes = [&self.shapes[0].1, &self.shapes[1].1];
        let [whole, cores] = [shapes.map(|it| (it.clone(), 0.0)), shapes.map(core)].map(both_ways);
        min(min(whole[0], whole[1]), min(cores[0], cores[1]))
    }

    fn manifolds(&self, travel: Vec3, turn: Vec3) -> Vec<Manifold> {
        let MassProperties { center, inner, outer, relief, .. } = self.mass();
        let place = |at: usize, position| {
            self.geometry.place(self.shapes[at].0, &Transform::at(position).rotation(self.turns[at]))
        };
        let path = Path { pivot: self.turns[0] * center, travel, turn };
        let body = Mover {
            solid: place(0, Vec3::ZERO),
            path,
            radii: Some(Radii { inner, outer, relief, axis: Vec3::ZERO }),
        };
        let other = Mover { solid: place(1, self.apart), path: Path::default(), radii: None };
        let mut phase = NarrowPhase::default();
        let mut search = phase.search(Setting { up: Vec3::ZERO, dt: 0.01, fall: 0.0 });
        search.add(0, [&body, &other], &[], Seed::NONE);
        search.finish();
        phase.manifolds().to_vec()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(2), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default()
    })]

    #[test]
    fn a_sweep_touches_when_parry_does_and_only_then(
        kinds in (0..5_usize, 0..6_usize), turns in [turn(), turn()], from in vector(1.0), aim in vector(1.2),
        spin in prop_oneof![Just(Vec3::ZERO), vector(0.8)],
    ) {
        let apart = from.normalize_or(Vec3::X) * 2.2;
        let (pair, travel) = (Pair::new(kinds, turns, apart), apart + aim);
        let distance = |time: f32| pair.distance(travel * time, spin * time);
        let touch = pair.manifolds(travel, spin).iter().map(|it| it.time).find(|&time| time < 1.0);
        if let Some(time) = touch {
            prop_assert!(distance(time) < 0.003, "a contact at {time} is across a gap of {}", distance(time));
        }
        // Before then, it is never deeper than a few millimetres: pulled away by that, it is clear.
        let end = touch.unwrap_or(1.0);
        for time in (0..40).map(|step| end * step as f32 / 40.0).filter(|&time| distance(time) == 0.0) {
            let ways = (0..27).map(|at| vec3((at % 3) as f32, (at / 3 % 3) as f32, (at / 9) as f32) - 1.0);
            let mut pulled = ways.map(|way| pair.distance(travel * time + way * 0.004, spin * time));
            prop_assert!(pulled.any(|gap| gap > 0.0), "it overlaps at {time}, and touches at {touch:?}");
        }
    }

    #[test]
    fn an_overlap_is_as_deep_as_it_takes_to_leave_along_its_normal(
        kinds in (0..5_usize, 0..6_usize), turns in [turn(), turn()], from in vector(1.0), depth in 0.002..0.02_f32,
    ) {
        // Brought together along a line until they touch, and a little farther.
        let way = from.normalize_or(Vec3::X);
        let mut pair = Pair::new(kinds, turns, way * 2.2);
        let (mut clear, mut within) = (0.0, 2.2);
        for _ in 0..20 {
            let middle = 0.5 * (clear + within);
            *if pair.distance(way * middle, Vec3::ZERO) > 0.0 { &mut clear } else { &mut within } = middle;
        }
        prop_assume!(within < 2.2);
        pair.apart -= way * (within + depth);
        let manifolds = pair.manifolds(Vec3::ZERO, Vec3::ZERO);
        let ([manifold] | [manifold, _]) = manifolds[..] else { return Err(TestCaseError::fail(format!("{manifolds:?}"))) };
        prop_assert!(manifolds.iter().all(|it| it.normal == manifold.normal), "{manifolds:?}");
        let points = manifolds.iter().flat_map(Manifold::points);
        let found = -points.fold(f32::MAX, |least, point| min(least, point.separation));
        prop_assert!(found < depth + 5e-4, "{found} m, though {depth} m would do");
        prop_assert!(pair.distance(manifold.normal * (found + 0.002), Vec3::ZERO) > 0.0, "{found} m is not enough");
    }
}

#[test]
fn a_cylinder_or_a_capsule_that_lies_along_an_edge_rests_on_both_its_ends() {
    for (kind, radius) in [(2, 0.3), (3, 0.5)] {
        for (slope, skew) in [(0.7, 0.001), (0.7, -0.002), (0.3, 0.002), (1.2, -0.001)] {
            // The edge is the box's longest, and the body's axis is all but parallel to it.
            let normal = Quat::from_rotation_z(slope) * Vec3::X;
            let turn =
                Quat::from_axis_angle(normal, skew) * Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
            let pair = Pair::new((kind, 0), [turn, Quat::IDENTITY], -normal * radius - vec3(0.5, 0.3, 0.0));
            let [manifold] = pair.manifolds(Vec3::ZERO, Vec3::ZERO)[..] else { panic!("one manifold") };
            let [a, b] = [0, 1].map(|at| manifold.points[at].anchor.z);
            assert!(manifold.count == 2 && (a - b).abs() > 0.79, "{kind}, {slope}, {skew}: {a} and {b}");
        }
    }
}
