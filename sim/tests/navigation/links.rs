//! Jumps, drops and lifts.

use tickwork_sim::math::vec3;
use tickwork_sim::scene::{KinematicDef, LinkDef, LinkKind, ObjectDef, PathKey};
use tickwork_sim::{EventKind, Shape};

use crate::yard::*;

fn linked(yard: Yard, kind: LinkKind, ends: [[f32; 3]; 2], two_way: bool) -> Yard {
    let [from, to] = ends.map(|[x, y, z]| yard.setting.at(x, y, z));
    yard.navigation(|it| it.link(LinkDef::new(kind, from, to).two_way(two_way).name("link")))
}

/// A floor up to x = 0, and another from `gap` on, whose top is at `height`.
fn banks(setting: Setting, gap: f32, height: f32) -> Yard {
    Yard::empty(setting)
        .block([-6.0, -4.0, -3.0], [0.0, 0.0, 3.0])
        .block([gap, -4.0, -3.0], [gap + 6.0, height, 3.0])
}

#[test]
fn it_jumps_a_gap_and_back_unless_the_link_is_closed() {
    for setting in SETTINGS {
        for (gap, height) in [(3.0, 0.0), (1.5, 2.0), (0.0, 1.0)] {
            let goal = [gap + 4.0, height, -2.0];
            let yard = linked(
                banks(setting, gap, height),
                LinkKind::Jump,
                [[-0.6, 0.0, 1.0], [gap + 0.6, height, 1.0]],
                true,
            );
            let mut run = yard.walker("hero", [-4.0, 0.0, -2.0], goal).start();
            assert_eq!(run.path([-4.0, 0.0, -2.0], goal).unwrap().links, [1]);
            run.expect_arrival(goal, 6.0);
            run.send("hero", [-4.0, 0.0, -2.0]);
            run.expect_arrival([-4.0, 0.0, -2.0], 6.0);
            assert_eq!(run.count(EventKind::Land), 2);
            run.sim.edit(|world| world.set_area_open("link", false)).unwrap();
            assert_eq!(run.path([-4.0, 0.0, -2.0], goal), None);
        }
    }
}

#[test]
fn a_drop_leads_down_and_not_up() {
    for setting in SETTINGS {
        let yard =
            linked(banks(setting, 0.0, -3.0), LinkKind::Drop, [[-0.4, 0.0, 0.0], [0.8, -3.0, 0.0]], false);
        let mut run = yard.walker("hero", [-4.0, 0.0, 2.0], [4.0, -3.0, 2.0]).start();
        run.expect_arrival([4.0, -3.0, 2.0], 5.0);
        assert_eq!(run.path([4.0, -3.0, 2.0], [-4.0, 0.0, 2.0]), None);
    }
}

#[test]
fn it_waits_for_a_lift_or_a_ferry_rides_it_and_steps_off() {
    for setting in SETTINGS {
        for (gap, height) in [(2.2, 4.0), (8.0, 0.0)] {
            let (near, far) = (setting.at(1.1, -0.1, 0.0), setting.at(gap - 1.1, height - 0.1, 0.0));
            let keys = [(0.0, far), (1.5, far), (4.5, near), (6.0, near), (9.0, far)];
            let path =
                KinematicDef::default().keys(keys.map(|(time, at)| PathKey::at(time).position(at)).to_vec());
            let lift = ObjectDef::named("lift").shape(Shape::Box { size: vec3(2.0, 0.2, 2.0) }).motion(path);
            let ends = [[-0.6, 0.0, 0.0], [gap + 0.6, height, 0.0]];
            let yard =
                linked(banks(setting, gap, height).with(lift), LinkKind::Lift("lift".to_owned()), ends, true);
            let mut run = yard.walker("hero", [-4.0, 0.0, 2.0], [gap + 4.0, height, 2.0]).start();
            run.expect_arrival([gap + 4.0, height, 2.0], 12.5);
            run.send("hero", [-4.0, 0.0, 2.0]);
            run.expect_arrival([-4.0, 0.0, 2.0], 15.0);
        }
    }
}

#[test]
fn a_lift_that_never_comes_ends_in_no_path() {
    let lift =
        ObjectDef::named("lift").at(vec3(1.1, 9.0, 0.0)).shape(Shape::Box { size: vec3(2.0, 0.2, 2.0) });
    let yard = banks(Setting { rate: 10, ..PLAIN }, 2.2, 4.0).with(lift.motion(KinematicDef::default()));
    let yard = linked(yard, LinkKind::Lift("lift".to_owned()), [[-0.6, 0.0, 0.0], [2.8, 4.0, 0.0]], false);
    let mut run = yard.walker("hero", [-4.0, 0.0, 2.0], [6.0, 4.0, 2.0]).start();
    run.wait(500.0);
    assert!(run.count(EventKind::NoPath) == 1 && run.feet("hero").y == 0.0);
}

#[test]
fn a_link_that_no_character_gets_across_is_refused() {
    let walled = banks(PLAIN, 3.0, 0.0).block([1.0, -4.0, -3.0], [2.0, 30.0, 3.0]);
    let error = linked(walled, LinkKind::Jump, [[-0.6, 0.0, 0.0], [3.6, 0.0, 0.0]], false).error();
    assert!(error.contains("`navigation.link.0`: a character that jumps from"), "{error}");
    let error =
        linked(banks(PLAIN, 6.0, -1.0), LinkKind::Drop, [[-0.6, 0.0, 0.0], [6.6, -1.0, 0.0]], false).error();
    assert!(error.contains("does not come down at [6.60, -1.00, 0.00]"), "{error}");
    let error =
        linked(banks(PLAIN, 6.0, 0.0), LinkKind::Jump, [[-0.6, 0.0, 0.0], [3.0, 0.0, 0.0]], false).error();
    assert!(error.contains("`navigation.link.0.to`: [3, 0, 0] is not on the mesh"), "{error}");
}
