//! Characters that press into one gap.

use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, ObjectDef};
use tickwork_sim::{Character, Intent, Sim};

use crate::support;

/// Two who walk along −Z, or towards `aim`, at walls that meet at `degrees` from that line but for a gap at the origin.
fn pair(degrees: f32, gap: f32, stagger: f32, rate: u32, aim: Option<Vec3>) -> Sim {
    let wall = |side: f32| {
        let turn = Quat::from_rotation_y(side * degrees.to_radians());
        let center = vec3(side * gap * 0.5, 1.5, 0.0) + turn * vec3(side * 0.1, 0.0, 3.0);
        support::block(center, vec3(0.2, 3.0, 6.0)).rotation(turn)
    };
    let walker = |name: &str, at: Vec3| ObjectDef::named(name).at(at).motion(CharacterDef::default());
    let (left, right) =
        (walker("left", vec3(-0.7, 0.0, 4.0)), walker("right", vec3(0.7, 0.0, 4.0 + stagger)));
    let mut scene = support::scene([support::floor(), wall(-1.0), wall(1.0), left, right]);
    scene.settings.tick_rate = rate;
    let mut sim = support::start(scene);
    for name in ["left", "right"] {
        let (id, way) =
            (support::id(&sim, name), aim.map_or(Vec3::NEG_Z, |aim| aim - support::position(&sim, name)));
        sim.edit(|world| world.get_mut::<Character>(id).map(|it| it.drive(Intent::toward(way)))).unwrap();
    }
    sim
}

#[test]
fn two_walkers_at_a_gap_that_fits_one_both_get_through() {
    for (rate, stagger) in [(60, 0.1), (60, 0.0), (30, 0.02), (144, 0.0)] {
        for (degrees, aim) in
            [(12.0, None), (25.0, None), (45.0, None), (65.0, None), (90.0, Some(Vec3::ZERO))]
        {
            for gap in [0.65, 0.8, 0.95] {
                let mut sim = pair(degrees, gap, stagger, rate, aim);
                support::run(&mut sim, 6 * u64::from(rate));
                let ends = ["left", "right"].map(|name| support::position(&sim, name));
                assert!(
                    ends.iter().all(|it| it.z < -1.0),
                    "{degrees}°, {gap} m, {rate} Hz, {stagger}: {ends:?}"
                );
            }
        }
    }
}

#[test]
fn two_who_press_into_a_dead_end_or_a_wall_come_to_rest() {
    for (degrees, aim) in [
        (25.0, None),
        (45.0, None),
        (45.0, Some(vec3(1.5, 0.0, -3.0))),
        (60.0, None),
        (90.0, Some(Vec3::ZERO)),
    ] {
        let mut sim = pair(degrees, 0.0, 0.1, 60, aim);
        support::run(&mut sim, 480);
        let places = |sim: &Sim| ["left", "right"].map(|name| support::position(sim, name));
        let rested = places(&sim);
        for _ in 0..30 {
            support::run(&mut sim, 1);
            assert!(
                places(&sim).iter().zip(rested).all(|(now, then)| now.distance(then) < 0.005),
                "{degrees}°"
            );
        }
    }
}
