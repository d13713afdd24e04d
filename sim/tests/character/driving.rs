//! What a game can tell a character, and read of it.

use std::f32::consts::FRAC_PI_2;

use tickwork_sim::math::{Quat, Vec2, Vec3, rotation, vec3};
use tickwork_sim::scene::{CharacterDef, Control, ModelDef, ObjectDef, SceneDef};
use tickwork_sim::{
    Bounds, Buttons, Character, CharacterState, Content, EventKind, InputFrame, Intent, Layers, Plain,
    PlayerId, Sim,
};

use crate::course::*;

fn field() -> Run {
    Course::new(PLAIN).start(hero(), Vec3::ZERO)
}

#[test]
fn movement_is_relative_to_the_yaw_which_holds_until_it_is_given_again() {
    let mut run = field();
    run.step(idle().with_yaw(FRAC_PI_2).with_pitch(0.5));
    run.hold(walk(), 1.0);
    assert!(run.feet().distance(vec3(-2.5, 0.0, 0.0)) < 1e-3, "{}", run.feet());
    run.hold(idle().moving(1.0, 0.0), 1.0);
    assert!(run.feet().distance(vec3(-2.5, 0.0, -2.5)) < 1e-3, "{}", run.feet());
    let transform = run.transform(run.hero);
    assert!(transform.up().distance(Vec3::Y) < 1e-6);
    assert!(run.character().eye(&transform).rotation.angle_between(rotation(0.5, FRAC_PI_2, 0.0)) < 2e-3);
}

#[test]
fn it_starts_upright_and_a_pitch_goes_to_its_eyes() {
    let tilted = ObjectDef::named("hero").rotation(rotation(0.3, 1.0, 0.2)).motion(hero());
    let run = Course::new(PLAIN).with(tilted).play(&Plain);
    assert!(run.transform(run.hero).rotation.abs_diff_eq(Quat::from_rotation_y(1.0), 1e-5));
    assert!((run.character().pitch() - 0.3).abs() < 1e-5);
}

#[test]
fn its_state_follows_what_it_achieves() {
    let mut run = Course::new(PLAIN).wall(vec3(0.0, 0.0, -3.0), 0.0).start(hero(), Vec3::ZERO);
    for (input, seconds, state, pace) in [
        (idle(), 0.1, CharacterState::Idle, 0.0),
        (idle().moving(0.0, 0.5), 0.1, CharacterState::Walk, 0.5),
        (crate::course::run(), 0.1, CharacterState::Run, 1.0),
        (crate::course::run(), 1.0, CharacterState::Idle, 0.0),
        (idle().holding(Buttons::JUMP), 0.1, CharacterState::Air, 0.0),
    ] {
        run.hold(input, seconds);
        assert_eq!(run.character().state(), state);
        assert!((run.character().pace() - pace).abs() < 1e-3, "{state:?}");
    }
}

#[test]
fn acceleration_takes_time_to_start_and_to_stop() {
    for setting in settings() {
        let mut run = Course::new(setting).start(hero().acceleration(10.0), Vec3::ZERO);
        run.hold(crate::course::run(), 1.0 / 3.0);
        ensure!(run, (run.velocity().z + 10.0 / 3.0).abs() < 0.01, run.velocity());
        run.hold(crate::course::run(), 1.0);
        run.hold(idle(), 1.0 / 3.0);
        ensure!(run, (run.velocity().z + 5.0 / 3.0).abs() < 0.01, run.velocity());
    }
}

#[test]
fn a_touch_is_one_event_however_long_it_lasts() {
    for setting in settings().filter(|setting| !setting.mesh) {
        let mut run = Course::new(setting).wall(vec3(0.0, 0.0, -1.0), 0.0).start(hero(), Vec3::ZERO);
        for input in [walk(), idle(), idle().moving(1.0, 1.0), idle().moving(-1.0, 0.0), walk()] {
            run.hold(input, 1.0);
        }
        ensure!(run, run.count(EventKind::Contact) == 2, run.events);
        let contact = run.events.last().unwrap().contact().unwrap();
        ensure!(run, contact.normal.distance(run.frame.rotation * Vec3::Z) < 1e-3, contact);
        ensure!(
            run,
            (run.frame.to_local(contact.point).z + 1.0).abs() < 1e-3 && (contact.impulse - 175.0).abs() < 0.5,
            contact
        );
        run.hold(idle().moving(0.0, -1.0), 0.2);
        run.hold(walk(), 0.5);
        ensure!(run, run.count(EventKind::Contact) == 3, run.events);
    }
}

#[test]
fn a_driven_intent_lasts_one_tick_for_a_player_and_holds_for_the_game() {
    let mut run = field();
    run.change(|character| character.drive(Intent::default()));
    assert_eq!(run.step(walk()).moved, Vec3::ZERO);
    assert!(run.step(walk()).moved.z < -0.04);

    let mut run = Course::new(PLAIN).start(CharacterDef::default(), Vec3::ZERO);
    run.change(|character| character.drive(Intent::toward(Vec3::X).run(true).jump(true)));
    run.hold(walk(), 3.0);
    assert!(run.feet().distance(Vec3::X * 15.0) < 0.01 && run.count(EventKind::Land) == 1, "{}", run.feet());
}

#[test]
fn control_and_profile_change_at_run_time_for_one_character_alone() {
    let twin = ObjectDef::named("twin").at(Vec3::X * 3.0).motion(hero());
    let mut run = Course::new(PLAIN).with(twin).start(CharacterDef::default(), Vec3::ZERO);
    run.change(|character| {
        (character.control, character.profile.walk_speed) = (Control::Player(PlayerId(0)), 1.0)
    });
    run.hold(walk(), 1.0);
    assert!((run.feet().z + 1.0).abs() < 1e-3 && (run.position("twin").z + 2.5).abs() < 1e-3);
    run.change(|character| character.control = Control::Game);
    assert_eq!(run.step(walk()).moved, Vec3::ZERO, "the player's last intent does not hold");
    run.change(|character| character.control = Control::Player(PlayerId(0)));
    run.sim.step(&InputFrame::default()).unwrap();
    assert_eq!(run.velocity(), Vec3::ZERO, "a player who has left gives no input");
}

#[test]
fn a_teleport_ends_a_fall_and_is_no_speed() {
    let mut run = Course::new(PLAIN).start(hero(), Vec3::Y * 50.0);
    run.hold(idle(), 2.0);
    run.edit(|world, hero| world.teleport(hero, Vec3::X * 9.0));
    assert!(run.step(idle()).grounded);
    assert_eq!((run.feet(), run.velocity(), run.count(EventKind::Land)), (Vec3::X * 9.0, Vec3::ZERO, 0));
}

#[test]
fn layers_ghosts_and_its_own_gear_let_it_through() {
    let wall = || block(vec3(4.0, 3.0, 0.2)).at(vec3(0.0, 1.5, -1.0));
    let other = || ObjectDef::default().at(Vec3::NEG_Z).motion(CharacterDef::default().mass(1e6));
    let me = || ObjectDef::named("hero").motion(hero());
    let shield = block(vec3(1.0, 1.0, 0.2)).at(vec3(0.0, 1.0, -0.2));
    for (obstacle, me, passes) in [
        (wall(), me(), false),
        (wall().ignore_collisions(true), me(), false),
        (wall().ghost(true), me(), true),
        (wall().enabled(false), me(), true),
        (wall().layers(Layers::only(3)), me().collides_with(!Layers::only(3)), true),
        (wall().collides_with(Layers::only(3)), me(), true),
        (other(), me(), false),
        (other().layers(Layers::only(3)), me().collides_with(!Layers::only(3)), true),
        (ObjectDef::default(), me().child(shield), true),
    ] {
        let mut run = Course::new(PLAIN).with(obstacle.clone()).with(me).play(&Plain);
        run.hold(walk(), 1.0);
        assert_eq!(run.feet().distance(Vec3::NEG_Z * 2.5) < 1e-3, passes, "{} past {obstacle:?}", run.feet());
    }
    let mut run = Course::new(PLAIN).with(me().ghost(true)).play(&Plain);
    run.hold(idle(), 1.0);
    assert!((run.feet().y + 4.905).abs() < 1e-3, "nothing blocks a ghost, not even the floor");
}

#[test]
fn the_capsule_is_fitted_to_the_model_where_no_size_is_given() {
    let fitted = |def: CharacterDef, scale: f32| {
        let mut course = Course::new(PLAIN);
        let bounds = Bounds::fit(&[vec3(-0.9, 0.0, -0.25), vec3(0.9, 2.0, 0.25)]);
        let model = course.scene.add_model(ModelDef::default().bounds(bounds));
        let object = ObjectDef::named("hero").model(model).scale(Vec3::splat(scale)).motion(def);
        let profile = course.with(object).play(&Plain).character().profile;
        (profile.radius, profile.height)
    };
    assert_eq!(fitted(hero(), 1.0), (0.25, 2.0));
    assert_eq!(fitted(hero(), 2.0), (0.5, 4.0));
    assert_eq!(fitted(hero().body_scale(vec3(2.0, 0.75, 2.0)), 1.0), (0.5, 1.5));
    assert_eq!(fitted(hero().height(0.25), 1.0), (0.125, 0.25));
    assert_eq!(fitted(hero().radius(0.4), 1.0), (0.4, 2.0));
}

#[test]
fn a_bad_value_is_an_error_that_names_it() {
    for (def, key) in [
        (hero().radius(-1.0), "character.radius"),
        (hero().radius(1.0).height(1.0), "character.height"),
        (hero().mass(0.0), "character.mass"),
        (hero().walk_speed(f32::NAN), "character.walk_speed"),
        (hero().max_slope(2.0), "character.max_slope"),
        (hero().air_control(1.5), "character.air_control"),
        (CharacterDef::player(PlayerId(64)), "character.player"),
    ] {
        let mut scene = SceneDef::default();
        scene.add(ObjectDef::default().motion(def));
        assert_eq!(Content::bake(scene).err().map(|error| error.key).as_deref(), Some(key));
    }
    type Write = fn(&mut Character);
    let writes: [(Write, &str); 3] = [
        (|character| character.profile.run_speed = f32::INFINITY, "profile.run_speed"),
        (|character| character.launch(Vec3::NAN), "flight"),
        (|character| character.drive(Intent::default().movement(Vec2::NAN)), "intent.movement"),
    ];
    for (write, field) in writes {
        let mut run = field_with_history();
        let error = run.sim.edit(|world| world.get_mut(run.hero).map(write)).unwrap_err().to_string();
        assert!(error.contains("hero") && error.contains(field), "{error}");
    }
}

fn field_with_history() -> Run {
    let mut run = field();
    run.step(walk());
    run
}

#[test]
fn a_wanderer_turns_every_two_seconds_by_the_seed_and_not_by_the_tick() {
    let route = |seed: u64, first_tick: u64| {
        let mut scene =
            Course::new(PLAIN).with(ObjectDef::named("bot").motion(CharacterDef::wanderer())).scene;
        scene.settings.seed = seed;
        let mut sim = Sim::starting_at(Content::bake(scene).unwrap(), &Plain, first_tick).unwrap();
        let bot = sim.world().find("bot").unwrap();
        let mut step = || sim.step(&InputFrame::default()).and_then(|()| sim.world().transform(bot)).unwrap();
        (0..600).map(|_| step()).collect::<Vec<_>>()
    };
    let first = route(1, 0);
    let turns: Vec<_> = (1..600).filter(|&tick| first[tick].rotation != first[tick - 1].rotation).collect();
    assert_eq!(turns, [120, 240, 360, 480]);
    assert!(
        first.windows(2).all(|pair| (pair[0].position.distance(pair[1].position) * 60.0 - 2.5).abs() < 1e-3)
    );
    assert_eq!(first, route(1, (1 << 40) + 7));
    assert_ne!(first, route(2, 0));
}
