//! Agents among each other.

use std::f32::consts::TAU;

use tickwork_sim::math::{Vec3, min, sin_cos, vec3};
use tickwork_sim::{Agent, AgentStatus, EventKind};

use crate::yard::*;

fn crowd(yard: Yard, trips: &[(Vec3, Vec3)]) -> Run {
    let add = |yard: Yard, (n, (from, to)): (usize, &(Vec3, Vec3))| {
        yard.walker(&format!("n{n}"), from.to_array(), to.to_array())
    };
    trips.iter().enumerate().fold(yard, add).start()
}

/// That all arrive in time, each at its own goal. Returns the least distance between two.
#[track_caller]
fn all_arrive(yard: Yard, trips: &[(Vec3, Vec3)], seconds: f32) -> f32 {
    let (mut run, mut nearest) = (crowd(yard, trips), f32::MAX);
    let ids: Vec<_> = (0..trips.len()).map(|n| run.id(&format!("n{n}"))).collect();
    let took = run.until_arrived(trips.len(), seconds, |run| {
        let feet: Vec<_> = ids
            .iter()
            .map(|&id| run.setting.local(run.sim.world().transform(id).unwrap().position))
            .collect();
        for (n, &here) in feet.iter().enumerate() {
            nearest = feet[..n].iter().fold(nearest, |nearest, other| min(nearest, other.distance(here)));
            let has_arrived =
                run.sim.events().iter().any(|it| it.kind == EventKind::Arrive && it.object == Some(ids[n]));
            assert!(here.y > -0.1 && (!has_arrived || here.distance(trips[n].1) < 0.9), "{n} is at {here}");
        }
    });
    println!("{} arrived in {took:.1} s, never nearer than {nearest:.2} m", trips.len());
    assert_eq!(run.count(EventKind::NoPath), 0);
    nearest
}

/// A point of a grid of ten across, whose rows go away from the wall.
fn rank(n: usize, side: f32) -> Vec3 {
    vec3((n % 10) as f32 - 4.5, 0.0, side * (3.0 + (n / 10) as f32))
}

#[test]
fn thirty_on_a_ring_swap_sides() {
    for (setting, radius) in SETTINGS.into_iter().zip([8.0, 4.0, 6.0]) {
        let spot = |n: u8| {
            Some(sin_cos(TAU * f32::from(n) / 30.0)).map(|(sin, cos)| vec3(sin, 0.0, cos) * radius).unwrap()
        };
        let trips: Vec<_> = (0..30).map(|n| (spot(n), -spot(n))).collect();
        assert!(all_arrive(Yard::new(setting, 10.0, 10.0), &trips, 18.0) > 0.45);
    }
}

#[test]
fn two_who_meet_in_the_open_pass_without_touching_or_slowing() {
    for setting in SETTINGS {
        for start in [Vec3::X * 5.0, Vec3::Z * 5.0] {
            let trips = [(Vec3::NEG_X * 5.0, Vec3::X * 5.0), (start, -start)];
            assert!(all_arrive(Yard::new(setting, 6.0, 6.0), &trips, 4.7) > 0.6);
        }
    }
}

#[test]
fn two_who_meet_in_a_corridor_both_arrive_even_if_it_fits_only_one() {
    for setting in SETTINGS {
        for (width, seconds) in [(2.0, 6.5), (1.4, 9.0), (1.2, 14.0), (0.9, 14.0)] {
            let yard = Yard::new(setting, 8.0, 4.0).block([-4.0, 0.0, width * 0.5], [4.0, 3.0, 4.0]);
            let yard = yard.block([-4.0, 0.0, -4.0], [4.0, 3.0, -width * 0.5]);
            all_arrive(
                yard,
                &[(Vec3::NEG_X * 7.0, Vec3::X * 7.0), (Vec3::X * 7.0, Vec3::NEG_X * 7.0)],
                seconds,
            );
        }
    }
}

#[test]
fn fifty_share_a_door() {
    for (setting, width) in SETTINGS.into_iter().zip([1.0, 1.5, 1.2]) {
        let trips: Vec<_> = (0..50).map(|n| (rank(n, -1.0), rank(n, 1.0))).collect();
        all_arrive(Yard::new(setting, 8.0, 9.0).wall(8.0, &[(0.0, width)]), &trips, 45.0);
    }
}

#[test]
fn two_crowds_share_a_door_from_both_sides() {
    for (setting, width) in SETTINGS.into_iter().zip([1.0, 2.0, 1.3]) {
        let trips: Vec<_> = (0..40)
            .map(|n| (n / 2, [1.0, -1.0][n % 2]))
            .map(|(n, side)| (rank(n, side), rank(n + 20, -side)))
            .collect();
        all_arrive(Yard::new(setting, 8.0, 9.0).wall(8.0, &[(0.0, width)]), &trips, 70.0);
    }
}

#[test]
fn two_files_cross_a_bridge_and_nobody_falls() {
    let yard = Yard::new(PLAIN, 0.9, 3.0)
        .block([-6.0, -1.0, 2.0], [6.0, 0.0, 9.0])
        .block([-6.0, -1.0, -9.0], [6.0, 0.0, -2.0]);
    let trips: Vec<_> = (0..20)
        .map(|n| (n / 2, [1.0, -1.0][n % 2]))
        .map(|(n, side)| (rank(n, side), rank(n + 20, -side)))
        .collect();
    all_arrive(yard, &trips, 40.0);
}

#[test]
fn those_who_share_a_goal_gather_round_it() {
    for setting in SETTINGS {
        let trips: Vec<_> = (0..50).map(|n| (rank(n, -1.0), Vec3::Z * 6.0)).collect();
        let mut run = crowd(Yard::new(setting, 8.0, 11.0).wall(8.0, &[(0.0, 1.5)]), &trips);
        run.until_arrived(50, 45.0, |_| {});
        // They all come from one side, so they fill about half a disc. No one stops short of the others.
        let places: Vec<_> = (0..50).map(|n| run.feet(&format!("n{n}")) - Vec3::Z * 6.0).collect();
        let is_packed = |it: &Vec3| {
            it.length() < 0.7
                || places.iter().any(|other| other.length() < it.length() && other.distance(*it) < 1.3)
        };
        assert!(places.iter().all(|it| it.length() < 5.0 && is_packed(it)), "{places:.1?} in {setting:?}");
    }
}

#[test]
fn a_thousand_orders_at_once_are_served_a_few_at_a_time() {
    let spot = |n: usize| vec3((n % 40) as f32 - 19.5, 0.0, (n / 40) as f32 + 2.0);
    let trips: Vec<_> = (0..1000).map(|n| (spot(n), -spot(n))).collect();
    let mut run = crowd(Yard::new(PLAIN, 22.0, 28.0).wall(22.0, &[(-10.0, 2.0), (10.0, 2.0)]), &trips);
    let mut served = vec![0];
    for _ in 0..30 {
        run.step();
        let world = run.sim.world();
        served.push(
            world
                .objects_with::<Agent>()
                .filter(|&id| world.with(id, Agent::status) == Ok(AgentStatus::Walking))
                .count(),
        );
    }
    assert!(served.windows(2).all(|it| it[1] <= it[0] + 90) && served[30] == 1000, "{served:?}");
}
