//! The width of the lanes must never show.

use super::*;
use crate::body::contact::ContactPoint;
use crate::{ObjectId, Rng};

/// Solves a seeded tangle of every kind of contact, and returns all that comes out, with the signs of zeros.
fn solve(mut solver: Solver, seed: u64) -> String {
    const BODIES: u32 = 40;
    let mut rng = Rng::new(seed);
    // Often exactly zero, which is where a lane's neighbours could show.
    let mut number = move || if rng.chance(0.3) { 0.0 } else { rng.below(2001) as f32 / 1000.0 - 1.0 };
    let mut vector = move || Vec3::new(number(), number(), number());
    solver.clear();
    for _ in 0..BODIES {
        let inertia = Inertia::new(vector().abs(), Mat3::from_diagonal(vector().abs() * 6.0));
        let drive = Drive { acceleration: Motion::new(vector() * 10.0, Vec3::ZERO), kept: 1.0 };
        solver.add(Motion::new(vector() * 3.0, vector()), inertia, drive);
    }
    let (mut contacts, mut links) = (Vec::new(), Vec::new());
    for at in 0..150 {
        let (a, b, count) = (1 + at % BODIES, at * 7 % 53 % (1 + at % BODIES), 1 + (at % 7 % 4) as u8);
        let id = ObjectId::from_bits(0);
        let mut contact =
            Contact { count, offset: vector(), ..Contact::between(id, id, vector().normalize_or(Vec3::Y)) };
        contact.points_mut().fill_with(|| ContactPoint { anchor: vector(), separation: vector().x * 0.01 });
        (contact.impulses[0], contact.friction) = (vector().x.abs() * 0.1, vector() * 0.01);
        let [friction, rolling, restitution] = vector().abs().to_array();
        let (rolling, restitution) =
            (rolling * f32::from(at % 9 == 0), restitution * f32::from(at % 11 == 0));
        let link =
            Link { a, b, b_is_free: b != FIXED, points: count, least_response: 1e-3, ..Link::default() };
        links.push(Link { friction, rolling, restitution, ..link });
        contacts.push(contact);
    }
    solver.solve(&mut contacts, &mut links, &Tuning::new(1.0 / 60.0, 4), &Threads::default());
    assert!(contacts.iter().all(Contact::is_finite) && links.iter().any(|link| link.impulse > 0.0));
    let motions = (1..=BODIES).flat_map(|slot| [solver.velocity(slot), solver.moved(slot)]);
    format!("{:?}", (motions.map(|it| (it.linear(), it.spin())).collect::<Vec<_>>(), contacts, links))
}

#[test]
fn the_widest_lanes_give_the_bits_of_four() {
    for seed in 0..20 {
        assert!(solve(Solver::default(), seed) == solve(Solver::four_lanes(), seed), "seed {seed}");
    }
}
