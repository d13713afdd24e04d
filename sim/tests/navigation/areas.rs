//! Places that cost more, and doors.

use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{AreaDef, ObjectDef};
use tickwork_sim::{EventKind, Object, Shape};

use crate::yard::*;

fn doors(setting: Setting, other: bool) -> Yard {
    let door = ObjectDef::named("door")
        .at(Vec3::Y * 1.5)
        .shape(Shape::Box { size: vec3(1.2, 3.0, 0.1) })
        .enabled(false);
    let yard = Yard::new(setting, 8.0, 5.0)
        .wall(8.0, &[(0.0, 1.2), (6.0, 1.2)][..1 + usize::from(other)])
        .with(door);
    yard.navigation(|it| it.area(AreaDef::of("door"))).walker("hero", [0.0, 0.0, -4.0], [0.0, 0.0, 4.0])
}

fn shut(run: &mut Run, shut: bool) {
    let door = run.id("door");
    run.sim.edit(|world| world.get_mut::<Object>(door).map(|it| it.enabled = shut)).unwrap();
    run.sim.edit(|world| world.set_area_open("door", !shut)).unwrap();
}

#[test]
fn when_a_door_closes_across_its_path_it_goes_another_way() {
    for setting in SETTINGS {
        // Well before the door, and with its nose on it.
        for seconds in [0.5, 1.45] {
            let mut run = doors(setting, true).start();
            run.wait(seconds);
            shut(&mut run, true);
            let mut farthest = 0.0;
            run.until_arrived(1, 6.5, |run| farthest = tickwork_sim::math::max(farthest, run.feet("hero").x));
            assert!(farthest > 5.5 && run.feet("hero").distance(Vec3::Z * 4.0) < 0.1);
        }
    }
}

#[test]
fn when_it_opens_again_it_turns_back_and_when_there_is_no_other_it_says_so_once() {
    let mut run = doors(PLAIN, true).start();
    shut(&mut run, true);
    run.wait(0.5);
    shut(&mut run, false);
    run.expect_arrival([0.0, 0.0, 4.0], 3.3);

    let mut run = doors(PLAIN, false).start();
    run.wait(0.5);
    shut(&mut run, true);
    run.wait(3.0);
    assert!(run.count(EventKind::NoPath) == 1 && run.feet("hero").z < -2.7);
}

#[test]
fn a_door_rolls_back_and_is_in_the_checksum_only_while_it_differs_from_the_scene() {
    let mut run = doors(PLAIN, true).start();
    let mut untouched = run.sim.fork();
    let (saved, straight) = (run.sim.save(), run.path([0.0, 0.0, -4.0], [0.0, 0.0, 4.0]).unwrap());
    run.sim.edit(|world| world.set_area_open("door", false)).unwrap();
    assert_ne!(run.sim.checksum(), untouched.checksum());
    assert!(run.path([0.0, 0.0, -4.0], [0.0, 0.0, 4.0]).unwrap().length > 13.0);
    assert!(!run.sim.world().is_area_open("door").unwrap());
    assert!(!run.sim.world().navigator().unwrap().is_clear(Vec3::NEG_Z * 4.0, Vec3::Z * 4.0));
    run.sim.restore(&saved).unwrap();
    assert_eq!(run.path([0.0, 0.0, -4.0], [0.0, 0.0, 4.0]), Some(straight));
    assert_eq!(run.sim.checksum(), untouched.checksum());
    let error = untouched.edit(|world| world.set_area_open("dor", false)).unwrap_err().to_string();
    assert!(error.contains("did you mean \"door\""), "{error}");
}

#[test]
fn a_solid_door_is_not_baked() {
    let mut yard = doors(PLAIN, false);
    yard.scene.objects.iter_mut().for_each(|object| object.enabled = true);
    assert_eq!(yard.start().path([0.0, 0.0, -4.0], [0.0, 0.0, 4.0]).unwrap().length, 8.0);
}

#[test]
fn mud_is_crossed_only_while_that_is_cheaper_than_going_round() {
    for setting in SETTINGS {
        let mud = AreaDef::new(setting.at(0.0, 0.0, 0.0), vec3(6.0, 0.1, 2.0))
            .rotation(setting.turn())
            .name("mud")
            .cost(5.0);
        let mut run = Yard::new(setting, 8.0, 6.0)
            .navigation(|it| it.area(mud))
            .walker("hero", [0.0, 0.0, -4.0], [0.0, 0.0, 4.0])
            .start();
        assert!((10.0..11.2).contains(&run.path([0.0, 0.0, -4.0], [0.0, 0.0, 4.0]).unwrap().length));
        run.until_arrived(1, 5.0, |run| {
            assert!(run.feet("hero").x.abs() > 3.0 || run.feet("hero").z.abs() > 1.0)
        });
        run.sim.edit(|world| world.set_area_cost("mud", 1.3)).unwrap();
        assert!(run.path([0.0, 0.0, -4.0], [0.0, 0.0, 4.0]).unwrap().length < 8.01);
        assert!(run.sim.edit(|world| world.set_area_cost("mud", 0.5)).is_err());
    }
}

#[test]
fn areas_may_overlap_and_one_who_is_in_a_closed_one_walks_out() {
    let [west, east] = [("west", -1.0), ("east", 1.0)]
        .map(|(name, x)| AreaDef::new(Vec3::X * x, vec3(6.0, 1.0, 6.0)).name(name));
    let yard = Yard::new(PLAIN, 8.0, 6.0).navigation(|it| it.area(west.closed(true)).area(east));
    let mut run = yard.walker("hero", [0.0; 3], [-7.0, 0.0, 0.0]).start();
    let reaches = |run: &Run, x: f32| run.path([7.0, 0.0, 0.0], [x, 0.0, 0.0]).is_some();
    assert_eq!([-3.5, 0.0, 3.5].map(|x| reaches(&run, x)), [false, false, true]);
    run.expect_arrival([-7.0, 0.0, 0.0], 9.0);
    run.sim.edit(|world| world.set_area_open("west", true).and(world.set_area_open("east", false))).unwrap();
    assert_eq!([-3.5, 0.0, 3.5].map(|x| reaches(&run, x)), [true, false, false]);
}

#[test]
fn a_door_leaves_the_storey_over_it_open() {
    let door = AreaDef::new(Vec3::Y * 1.15, vec3(4.0, 2.3, 0.2)).closed(true);
    let run = Yard::new(PLAIN, 2.0, 4.0)
        .block([-2.0, 2.3, -4.0], [2.0, 2.5, 4.0])
        .navigation(|it| it.area(door))
        .start();
    assert!(
        run.path([0.0, 0.0, -3.0], [0.0, 0.0, 3.0]).is_none()
            && run.path([0.0, 2.5, -3.0], [0.0, 2.5, 3.0]).is_some()
    );
}
