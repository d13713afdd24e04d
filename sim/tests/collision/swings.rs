//! What turns or travels far within one tick, against ghosts and projectiles.

use proptest::prelude::*;
use tickwork_sim::math::Quat;
use tickwork_sim::scene::{BodyDef, KinematicDef, ProjectileDef};
use tickwork_sim::{EventKind, Rng};

use super::*;
use crate::support::*;

/// A blade 1 cm thick that reaches from 1 m to 2 m along X, and turns about Y by `angle` in each tick.
fn swinging(pose: Transform, angle: f32, is_attached: bool, is_ghost: bool) -> ObjectDef {
    let hub = ObjectDef::named("hub").transform(pose);
    let hub = hub.motion(KinematicDef::default().spin(pose.rotation * Vec3::Y * (angle * 60.0)));
    if is_attached {
        hub.child(block(Vec3::X * 1.5, vec3(1.0, 0.2, 0.01)).name("blade").ghost(is_ghost))
    } else {
        hub.shape(Shape::Box { size: vec3(4.0, 0.2, 0.01) }).ghost(is_ghost)
    }
}

fn kinds(objects: [ObjectDef; 2]) -> Vec<EventKind> {
    let events = run(&mut start(scene(objects)), 1);
    events.iter().map(|event| event.kind).filter(|kind| *kind != EventKind::Despawn).collect()
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn a_blade_meets_what_is_on_its_arc_and_nothing_else(
        seed: u64, angle in 0.4..2.5_f32, share in 0.3..0.7_f32, kind in 0..6_usize, is_attached: bool, is_ghost: bool,
    ) {
        let pose = any_pose(&mut Rng::new(seed), 50.0);
        let met = |out: f32, share: f32, height: f32| {
            let place = pose.to_world(Quat::from_rotation_y(angle * share) * vec3(out, height, 0.0));
            let thing = match SHAPES.get(kind).filter(|_| is_ghost) {
                Some(&shape) => ObjectDef::default().shape(shape).scale(Vec3::splat(0.05)),
                None => ObjectDef::default().motion(ProjectileDef::default().velocity(pose.right() * 0.1)),
            };
            kinds([swinging(pose, angle, is_attached, is_ghost), thing.at(place)])
        };
        let expected = if is_ghost { &[EventKind::Enter, EventKind::Exit][..] } else { &[EventKind::Hit] };
        prop_assert_eq!(met(1.1, share, 0.0), expected);
        prop_assert_eq!(met(1.95, share, 0.0), expected);
        for (out, share, height) in [(2.1, share, 0.0), (1.5, share, 0.2), (1.5, 1.0 + 0.1 / angle, 0.0), (1.5, -0.1 / angle, 0.0)] {
            prop_assert_eq!(met(out, share, height), []);
        }
        prop_assert_eq!(met(0.9, share, 0.0).is_empty(), is_attached);
    }

    #[test]
    fn a_target_of_any_speed_meets_a_slow_arrow(seed: u64, speed in 60.0..3000.0_f32, share in 0.1..0.9_f32) {
        let pose = any_pose(&mut Rng::new(seed), 50.0);
        let door = block(Vec3::ZERO, vec3(0.02, 2.0, 2.0)).transform(pose);
        let door = door.motion(KinematicDef::default().velocity(pose.right() * speed));
        let arrow = |aside: f32| {
            let place = pose.to_world(vec3(share * speed / 60.0, aside, 0.0));
            ObjectDef::default().at(place).motion(ProjectileDef::default().velocity(pose.forward()))
        };
        prop_assert_eq!(kinds([door.clone(), arrow(0.9)]), [EventKind::Hit]);
        prop_assert_eq!(kinds([door, arrow(1.1)]), []);
    }
}

#[test]
fn a_shot_passes_between_the_blades_of_a_fan_where_they_are_at_that_moment() {
    let fan = block(Vec3::ZERO, vec3(4.0, 0.02, 0.2));
    let fan = fan.motion(BodyDef::default().spin(Vec3::Y * 48.0).gravity(false).damping(0.0));
    let shot = |angle: f32| {
        let place = Quat::from_rotation_y(angle) * vec3(1.5, 2.5, 0.0);
        ObjectDef::default().at(place).motion(ProjectileDef::default().velocity(Vec3::NEG_Y * 300.0))
    };
    assert_eq!(kinds([fan.clone(), shot(0.4)]), [EventKind::Hit]);
    assert_eq!(kinds([fan.clone(), shot(0.0)]), []);
    assert_eq!(kinds([fan, shot(0.8)]), []);
}
