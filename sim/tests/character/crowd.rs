//! Characters among each other.

use tickwork_sim::math::{Vec3, max, min, vec3};
use tickwork_sim::scene::{CharacterDef, ObjectDef};
use tickwork_sim::{Character, EventKind, InputFrame, Intent, Plain, Threads};

use crate::course::*;

fn other(at: Vec3, def: CharacterDef) -> ObjectDef {
    ObjectDef::named("other").at(at).motion(def)
}

/// `count` characters in a pen of single sheets, `half` metres each way from the middle.
fn pen(count: u32, half: f32, def: CharacterDef) -> Run {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, z)| vec3(x, 0.0, z) * half);
    let mut course = Course::empty(PLAIN).quad(corners);
    for side in 0..4 {
        let (a, b) = (corners[side], corners[(side + 1) % 4]);
        course = course.quad([a, b, b + Vec3::Y * 3.0, a + Vec3::Y * 3.0]);
    }
    let across = count.isqrt() + 1;
    let place = |n: u32| (n as f32 + 0.5) / across as f32 * 2.0 - 1.0;
    for n in 0..count {
        let object = ObjectDef::default().at(vec3(place(n % across), 0.0, place(n / across)) * (half - 0.3));
        course = course.with(if n == 0 { object.name("hero") } else { object }.motion(def.clone()));
    }
    course.play(&Plain)
}

fn places(run: &Run) -> Vec<Vec3> {
    let world = run.sim.world();
    world.objects_with::<Character>().map(|id| world.transform(id).unwrap().position).collect()
}

#[test]
fn of_a_thousand_that_jostle_none_is_too_fast_through_a_wall_or_under_the_floor() {
    for stampede in [false, true] {
        let mut run =
            pen(1000, 12.0, if stampede { CharacterDef::default() } else { CharacterDef::wanderer() });
        if stampede {
            let to_corner = Intent::toward(vec3(1.0, 0.0, 0.7));
            run.edit(|world, _| world.each::<&mut Character>(|_, character| character.drive(to_corner)));
        }
        let mut before = places(&run);
        for _ in 0..150 {
            run.sim.step(&InputFrame::default()).unwrap();
            let after = places(&run);
            for (from, to) in before.iter().zip(&after) {
                assert!(from.distance(*to) * 60.0 < 2.5 * 1.3, "{from} to {to}");
                assert!(to.abs().max_element() < 11.701 && to.y.abs() < 1e-4, "{to}");
            }
            before = after;
        }
        let pairs = before.iter().enumerate().flat_map(|(at, a)| before[..at].iter().map(|b| a.distance(*b)));
        let nearest = pairs.fold(f32::MAX, min);
        assert!(nearest > 0.35, "two are {nearest} apart");
    }
}

#[test]
fn the_bits_are_the_same_on_any_number_of_threads() {
    let checksum = |threads: usize| {
        let mut run = pen(150, 5.0, CharacterDef::wanderer());
        run.sim.set_threads(Threads::new(threads).eager());
        run.hold(idle(), 1.0);
        assert!(run.count(EventKind::Contact) > 200);
        (run.sim.checksum(), run.events)
    };
    let alone = checksum(1);
    assert!(alone == checksum(2) && alone == checksum(7));
}

#[test]
fn the_lighter_gives_way() {
    for setting in settings() {
        for (mass, share) in [(70.0, 0.5), (7.0, 0.909), (630.0, 0.1)] {
            let course =
                Course::new(setting).with(other(Vec3::NEG_Z * 0.6, CharacterDef::default().mass(mass)));
            let mut run = course.start(hero(), Vec3::ZERO);
            run.hold(walk(), 0.5);
            ensure!(run, (run.feet().z + 1.25 * share).abs() < 0.01, mass, run.feet());
            ensure!(
                run,
                (run.feet().distance(run.position("other")) - 0.6).abs() < 0.01,
                mass,
                run.position("other")
            );
        }
    }
}

#[test]
fn a_heavy_runner_goes_through_nobody_even_against_a_wall() {
    for setting in settings() {
        let course = Course::new(setting).wall(vec3(0.0, 0.0, -4.0), 0.0);
        let mut run = course
            .with(other(Vec3::NEG_Z * 2.0, CharacterDef::default().mass(5.0)))
            .start(hero().mass(500.0), Vec3::ZERO);
        for _ in 0..2 * setting.rate {
            run.step(crate::course::run());
            let other = run.position("other");
            ensure!(run, run.feet().distance(other) > 0.3 && other.z > -3.701, run.feet(), other);
        }
    }
}

#[test]
fn a_heap_on_one_spot_spreads_out_and_comes_to_rest() {
    let heap = (0..30).fold(Course::new(PLAIN), |course, _| {
        course.with(ObjectDef::default().motion(CharacterDef::default()))
    });
    let mut run = heap.start(hero(), Vec3::ZERO);
    run.hold(idle(), 6.0);
    let rested = places(&run);
    run.step(idle());
    assert_eq!(rested, places(&run));
    assert!(rested.iter().enumerate().all(|(at, a)| rested[..at].iter().all(|b| a.distance(*b) > 0.59)));
    assert!(rested.iter().map(|place| place.length()).fold(0.0, max) < 3.0);
}

#[test]
fn one_on_a_bridge_does_not_meet_one_under_it() {
    let course = Course::new(PLAIN).between(vec3(-2.0, 1.85, -3.0), vec3(2.0, 1.9, 3.0));
    let mut run = course.with(other(vec3(0.0, 1.9, -1.0), CharacterDef::default())).start(hero(), Vec3::ZERO);
    run.hold(walk(), 1.0);
    assert!(run.position("other").distance(vec3(0.0, 1.9, -1.0)) < 1e-4 && (run.feet().z + 2.5).abs() < 1e-3);
}
