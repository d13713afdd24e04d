//! Picking up, holding, dropping and throwing.

use proptest::prelude::*;
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, CharacterDef, ObjectDef};
use tickwork_sim::{Buttons, InputFrame, ObjectId, PlayerInput, Rng, Shape};

use crate::course::*;
use crate::support;

fn load(side: f32, mass: f32, at: Vec3) -> ObjectDef {
    block(Vec3::splat(side)).name("load").at(at + Vec3::Y * 0.5 * side).motion(BodyDef::default().mass(mass))
}

fn handy() -> CharacterDef {
    hero().hands(true)
}

impl Run {
    fn held(&self) -> Option<ObjectId> {
        self.sim.world().carried_by(self.hero)
    }

    fn press(&mut self, button: Buttons) {
        self.step(idle().holding(button));
        self.step(idle());
    }

    /// Where the load is in the hero's own space.
    fn in_hand(&self) -> Vec3 {
        self.transform(self.hero).to_local(self.transform(self.id("load")).position)
    }

    fn facing(&self, input: PlayerInput, degrees: f32) -> PlayerInput {
        input.with_yaw(self.setting.yaw + degrees.to_radians())
    }
}

/// With the load in its hands.
fn laden(course: Course, side: f32, mass: f32) -> Run {
    let mut run = course.with(load(side, mass, Vec3::Z * -1.1)).start(handy(), Vec3::ZERO);
    run.press(Buttons::USE);
    run.hold(idle(), 1.5);
    ensure!(run, run.held() == Some(run.id("load")), side, mass);
    run
}

fn loads() -> impl Iterator<Item = (Setting, f32, f32)> {
    settings().flat_map(|it| [(it, 0.2, 0.3), (it, 0.5, 10.0), (it, 0.9, 45.0)])
}

#[test]
fn a_load_is_held_before_it_through_runs_turns_and_jumps() {
    for (setting, side, mass) in loads() {
        let mut run = laden(Course::new(setting), side, mass);
        let place = vec3(0.0, 1.08, -0.48 - 0.5 * side);
        ensure!(run, run.in_hand().distance(place) < 0.01, mass, run.in_hand());
        for (input, degrees) in
            [(crate::course::run(), 0.0), (crate::course::run(), 90.0), (walk(), 270.0), (idle(), 95.0)]
        {
            let input = run.facing(input, degrees);
            run.hold(input.holding(Buttons::JUMP), 0.1);
            run.hold(input, 2.2);
            ensure!(
                run,
                run.held().is_some() && run.in_hand().distance(place) < 0.03,
                mass,
                degrees,
                run.in_hand()
            );
            let turn = run.transform(run.id("load")).rotation.angle_between(run.transform(run.hero).rotation);
            let pace =
                input.direction().length() * if input.buttons.contains(Buttons::RUN) { 5.0 } else { 2.5 };
            ensure!(
                run,
                turn < 0.03 && (level(run.velocity()) - pace).abs() < 0.02,
                mass,
                degrees,
                turn,
                run.velocity()
            );
        }
    }
}

#[test]
fn a_load_is_put_down_at_its_feet_or_thrown_as_far_as_its_weight_allows() {
    for setting in settings() {
        let flown = |mass: f32, button: Buttons| {
            let mut run = laden(Course::new(setting), 0.4, mass);
            run.press(button);
            run.hold(idle(), 0.4);
            ensure!(run, run.held().is_none() && run.sim.world().holder(run.id("load")).is_none());
            -run.position("load").z - 0.68
        };
        let [dropped, light, heavy] =
            [flown(2.0, Buttons::USE), flown(2.0, Buttons::FIRE), flown(45.0, Buttons::FIRE)];
        assert!(
            dropped.abs() < 0.02 && light > 3.8 && (1.0..2.0).contains(&heavy),
            "{setting:?}: {dropped} {light} {heavy}"
        );
    }
    let mut run = laden(Course::new(PLAIN), 0.4, 5.0);
    run.hold(walk(), 1.0);
    let thrown = run.edit(|world, hero| world.throw(hero, Vec3::Y * 3.0)).unwrap();
    assert!(run.sim.world().velocity(thrown).unwrap().linear.distance(vec3(0.0, 3.0, -2.5)) < 1e-3);
    assert_eq!(run.edit(|world, hero| world.put_down(hero)), None);
}

#[test]
fn a_load_that_is_walked_into_a_wall_stays_out_of_it() {
    for (setting, side, mass) in loads() {
        let course = Course::new(setting).between(vec3(-20.0, 0.0, -3.01), vec3(20.0, 5.0, -3.0));
        let mut run = laden(course, side, mass);
        for tick in 0..3 * setting.rate {
            let input = run.facing(crate::course::run(), if tick > 2 * setting.rate { 30.0 } else { 0.0 });
            let (tick, pose) = (run.step(input), run.transform(run.id("load")).relative_to(&run.frame));
            let reach = (pose.rotation.conjugate() * Vec3::Z).abs().element_sum() * 0.5 * side;
            ensure!(run, pose.position.z - reach > -3.015 && tick.feet.y < 1e-3, mass, pose, tick);
            ensure!(
                run,
                level(tick.moved) < 5.5 * run.dt() && level(run.in_hand()) > 0.2 + 0.5 * side,
                mass,
                tick,
                run.in_hand()
            );
        }
    }
}

#[test]
fn a_load_that_catches_in_a_doorway_is_left_there() {
    let course = Course::new(PLAIN)
        .between(vec3(-9.0, 0.0, 2.0), vec3(-0.35, 3.0, 2.2))
        .between(vec3(0.35, 0.0, 2.0), vec3(9.0, 3.0, 2.2));
    let mut run = laden(course, 0.9, 10.0);
    run.hold(idle().moving(0.0, -1.0), 3.0);
    assert!(
        run.held().is_none() && run.feet().z > 7.0 && run.position("load").z < 1.6,
        "{}",
        run.position("load")
    );
}

#[test]
fn nobody_flies_on_what_they_hold() {
    for (setting, on_plank) in settings().flat_map(|it| [(it, false), (it, true)]) {
        // The load is a slab, with the hero on it or on a plank that lies on it.
        let slab = block(vec3(2.0, 0.2, 2.0))
            .name("load")
            .at(vec3(0.0, 0.1, -0.7))
            .motion(BodyDef::default().mass(10.0));
        let plank = block(vec3(0.6, 0.05, 0.6))
            .at(vec3(0.0, 0.225, if on_plank { 0.0 } else { 9.0 }))
            .motion(BodyDef::default().mass(5.0));
        let mut run = Course::new(setting).with(slab).with(plank).start(handy(), Vec3::Y * 0.25);
        run.hold(idle(), 0.5);
        ensure!(run, run.edit(|world, hero| world.pick_up(hero, world.find("load")?)) == on_plank);
        for tick in 0..6 * setting.rate {
            let input = idle().with_pitch(if tick % 40 < 20 { 1.5 } else { -1.5 });
            let tick = run.step(if tick % 50 == 49 { input.holding(Buttons::JUMP) } else { input });
            run.edit(|world, hero| world.pick_up(hero, world.find("load")?));
            ensure!(run, tick.feet.y < 3.0 && level(tick.feet) < 4.0, on_plank, tick);
        }
    }
}

#[test]
fn what_cannot_be_taken_is_not() {
    let takes = |course: Course, def: CharacterDef| {
        let mut run = course.start(def, Vec3::ZERO);
        run.press(Buttons::USE);
        run.held().is_some()
    };
    let with = |mass: f32, at: Vec3| Course::new(PLAIN).with(load(0.5, mass, at));
    assert!(
        takes(with(50.0, Vec3::NEG_Z), handy()) && takes(with(200.0, Vec3::NEG_Z), handy().max_carry(200.0))
    );
    assert!(!takes(with(51.0, Vec3::NEG_Z), handy()), "too heavy");
    assert!(!takes(with(5.0, Vec3::NEG_Z), hero()), "no hands");
    assert!(!takes(with(5.0, Vec3::Z), handy()), "behind it");
    assert!(!takes(with(5.0, Vec3::Z * -2.5), handy()), "too far");
    assert!(
        !takes(with(5.0, Vec3::NEG_Z).between(vec3(-2.0, 0.0, -0.6), vec3(2.0, 2.0, -0.5)), handy()),
        "behind a wall"
    );

    let rival = ObjectDef::named("rival").at(Vec3::Z * -2.2).motion(CharacterDef::default());
    let mut run = laden(Course::new(PLAIN).with(rival), 0.5, 5.0);
    let (load, rival) = (run.id("load"), run.id("rival"));
    run.edit(|world, hero| {
        assert!(
            !world.pick_up(rival, load)?
                && !world.pick_up(hero, rival)?
                && world.pick_up(load, load).is_err()
        );
        assert!(world.throw(hero, Vec3::NAN).is_err() && world.holder(load) == Some(hero));
        world.despawn(hero)?;
        assert!(world.holder(load).is_none() && world.pick_up(rival, load)?);
        world.despawn(load)?;
        assert_eq!(world.carried_by(rival), None);
        Ok(())
    });
    support::run(&mut run.sim, 2);
}

#[test]
fn a_load_is_held_still_aboard_a_fast_body() {
    let deck = BodyDef::default().mass(1e6).gravity(false).velocity(Vec3::X * 15.0);
    let cargo = load(0.5, 10.0, Vec3::NEG_Z).motion(BodyDef::default().mass(10.0).velocity(Vec3::X * 15.0));
    let course = Course::empty(PLAIN).with(block(vec3(9.0, 1.0, 9.0)).at(Vec3::Y * -0.5).motion(deck));
    let mut run = course.with(cargo).start(handy(), Vec3::ZERO);
    run.step(idle());
    run.press(Buttons::USE);
    run.hold(idle(), 2.0);
    assert!(run.in_hand().distance(vec3(0.0, 1.08, -0.73)) < 0.01, "{}", run.in_hand());
}

/// A closed room with things to carry.
fn storeroom(setting: Setting, rng: &mut Rng) -> Course {
    let walls =
        [0.0, 90.0, 180.0, 270.0_f32].map(|it| (Quat::from_rotation_y(it.to_radians()) * Vec3::Z * -3.0, it));
    let room = walls.into_iter().fold(Course::new(setting), |course, (at, degrees)| course.wall(at, degrees));
    (0..8).fold(room.between(vec3(-4.0, 3.4, -4.0), vec3(4.0, 3.5, 4.0)), |course, at| {
        let (side, place) = (rng.range(0.2..0.8), Quat::from_rotation_y(at as f32 * 0.785) * Vec3::Z * 1.6);
        let shape = if rng.chance(0.3) {
            Shape::Sphere { radius: 0.5 * side }
        } else {
            Shape::Box { size: Vec3::splat(side) }
        };
        course.with(load(side, rng.range(0.5..50.0), place).name(format!("load{at}")).shape(shape))
    })
}

fn fidget(rng: &mut Rng) -> PlayerInput {
    let button = [Buttons::USE, Buttons::USE, Buttons::FIRE, Buttons::JUMP, Buttons::RUN, Buttons::NONE]
        [rng.below(6) as usize];
    let input = idle().moving(rng.range(-1.0..1.0), rng.range(-0.5..1.0)).holding(button);
    input.with_yaw(rng.range(0.0..6.3)).with_pitch(rng.range(-1.5..1.5))
}

proptest! {
    #![proptest_config(support::cases(16))]

    #[test]
    fn nothing_that_is_carried_about_leaves_the_room_or_flings_anything(seed: u64) {
        let rng = &mut Rng::new(seed);
        let setting = settings().nth(rng.below(6) as usize).unwrap();
        let mut run = storeroom(setting, rng).start(handy(), Vec3::ZERO);
        run.press(Buttons::USE);
        ensure!(run, run.held().is_some(), seed);
        for _ in 0..24 {
            let input = fidget(rng);
            for tick in run.hold(input, 0.3) {
                ensure!(run, tick.feet.abs().max_element() < 2.71 && tick.feet.y > -1e-3, seed, tick);
            }
            for name in (0..8).map(|at| format!("load{at}")) {
                let (place, speed) = (run.position(&name), run.sim.world().velocity(run.id(&name)).unwrap().linear.length());
                ensure!(run, place.with_y(0.0).abs().max_element() < 2.92 && (0.08..3.32).contains(&place.y) && speed < 20.0, seed, place, speed);
            }
        }
    }
}

#[test]
fn carrying_kicking_and_riding_are_the_same_across_rollback_reload_and_threads() {
    let raft = block(vec3(1.6, 0.2, 1.6))
        .at(Vec3::Y * 0.1)
        .motion(BodyDef::default().mass(90.0).velocity(Vec3::X * 3.0));
    let mut course = storeroom(PLAIN, &mut Rng::new(5))
        .with(raft)
        .with(ObjectDef::named("hero").at(Vec3::Y * 0.2).motion(handy()));
    for x in [-2.4, 2.4] {
        course = course.with(ObjectDef::default().at(Vec3::X * x).motion(CharacterDef::wanderer()));
    }
    let input = |tick: u64| {
        InputFrame::solo(if tick < 9 {
            idle().holding(Buttons::USE)
        } else {
            fidget(&mut Rng::new(tick / 20))
        })
    };
    support::assert_deterministic(&support::bake(course.scene), &tickwork_sim::Plain, 400, input);
}
