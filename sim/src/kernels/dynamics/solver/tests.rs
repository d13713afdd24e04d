//! The width of the lanes and the cuts between lots must never show.

use super::*;
use crate::kernels::dynamics::contact::ContactPoint;
use crate::{ObjectId, Rng};

/// Solves seeded tangles of every kind of contact, whose bodies take turns in the slots and share one platform.
/// Returns all that comes out, with the signs of zeros.
fn solve(solver: &mut Solver, seed: u64, tangles: u32, threads: &Threads) -> String {
    const BODIES: u32 = 40;
    let mut rng = Rng::new(seed);
    // Often exactly zero, which is where a lane's neighbours could show.
    let mut number = move || if rng.chance(0.3) { 0.0 } else { rng.below(2001) as f32 / 1000.0 - 1.0 };
    let mut vector = move || Vec3::new(number(), number(), number());
    solver.clear();
    for _ in 0..BODIES * tangles {
        let inertia = Inertia::new(vector().abs(), Mat3::from_diagonal(vector().abs() * 6.0));
        let drive = Drive { acceleration: Motion::new(vector() * 10.0, Vec3::ZERO), kept: 1.0 };
        solver.add(Motion::new(vector() * 3.0, vector()), inertia, drive);
    }
    let platform = solver.add(Motion::new(Vec3::X, Vec3::Y), Inertia::default(), Drive::NONE);
    let (mut contacts, mut links) = (Vec::new(), Vec::new());
    for (at, tangle) in (0..150 * tangles).map(|at| (at / tangles, at % tangles)) {
        let (a, b, count) = (1 + at % BODIES, at * 7 % 53 % (1 + at % BODIES), 1 + (at % 7 % 4) as u8);
        let (slot, b_is_free) = (|body: u32| body * tangles - tangle, b != 0);
        let (a, b) = (slot(a), if b_is_free { slot(b) } else { [FIXED, platform][at as usize % 2] });
        let id = ObjectId::from_bits(0);
        let mut contact =
            Contact { count, offset: vector(), ..Contact::between(id, id, vector().normalize_or(Vec3::Y)) };
        contact.points_mut().fill_with(|| ContactPoint { anchor: vector(), separation: vector().x * 0.01 });
        (contact.impulses[0], contact.friction) = (vector().x.abs() * 0.1, vector() * 0.01);
        let [friction, rolling, restitution] = vector().abs().to_array();
        let (rolling, restitution) =
            (rolling * f32::from(at % 9 == 0), restitution * f32::from(at % 11 == 0));
        let link = Link { a, b, b_is_free, points: count, least_response: 1e-3, ..Link::default() };
        links.push(Link { friction, rolling, restitution, ..link });
        contacts.push(contact);
    }
    solver.solve(&mut contacts, &mut links, &Tuning::new(1.0 / 60.0, 4), threads);
    assert!(contacts.iter().all(Contact::is_finite) && links.iter().any(|link| link.impulse > 0.0));
    let motions = (1..=platform).flat_map(|slot| [solver.velocity(slot), solver.moved(slot)]);
    format!("{:?}", (motions.map(|it| (it.linear(), it.spin())).collect::<Vec<_>>(), contacts, links))
}

#[test]
fn the_widest_lanes_give_the_bits_of_four() {
    for seed in 0..20 {
        let [wide, four] = [Solver::default(), NewSolver.run::<f32x4>()]
            .map(|mut it| solve(&mut it, seed, 1, &Threads::default()));
        assert!(wide == four, "seed {seed}");
    }
}

#[test]
fn lots_give_the_bits_of_the_whole() {
    let (mut whole, mut cut) = (Solver::default(), Solver::default());
    for (seed, count) in (0..12).zip([1, 2, 3].into_iter().cycle()) {
        let expected = solve(&mut whole, seed, 5, &Threads::default());
        assert!(solve(&mut cut, seed, 5, &Threads::new(count).eager()) == expected, "seed {seed}");
    }
    assert!(whole.lots.count() == 0 && cut.lots.count() >= 5);
}
