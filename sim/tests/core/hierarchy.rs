use proptest::prelude::*;
use tickwork_sim::math::{self, Vec3, vec3};
use tickwork_sim::scene::{MoverDef, ObjectDef};
use tickwork_sim::{EventKind, InputFrame, Object, Rules, Sim, Transform};

use crate::motion::any_transform;
use crate::objects::ball;
use crate::support::*;

fn cart() -> ObjectDef {
    ObjectDef::named("cart").motion(MoverDef::default().velocity(Vec3::X * 6.0))
}

#[test]
fn descendants_follow_on_the_same_tick_whatever_their_order_in_the_scene() {
    let flag = ObjectDef::named("flag").parent("mast").at(Vec3::Z);
    let mut sim = start(scene([flag, ObjectDef::named("mast").parent("cart").at(Vec3::Y), cart()]));
    run(&mut sim, 1);
    assert!(position(&sim, "flag").abs_diff_eq(vec3(0.1, 1.0, 1.0), 1e-6));
    assert!(sim.world().velocity(id(&sim, "flag")).unwrap().linear.abs_diff_eq(Vec3::X * 6.0, 1e-4));
}

#[test]
fn children_follow_what_a_game_does_at_the_end_of_a_tick() {
    let game = |rules: &mut Rules| {
        rules.after_physics(|world| {
            world.get_mut::<Transform>(world.find("post")?).map(|it| it.position.y += 1.0)
        });
    };
    let post = ObjectDef::named("post").child(ball().name("lamp").at(Vec3::X));
    let mut sim = Sim::new(bake(scene([post])), &game).unwrap();
    run(&mut sim, 2);
    assert_eq!(position(&sim, "post/lamp"), vec3(1.0, 2.0, 0.0));
}

#[test]
fn an_attached_mover_moves_in_its_parents_space() {
    let table = ObjectDef::named("table").rotation(math::facing(Vec3::X));
    let bug = ObjectDef::named("bug").parent("table").motion(MoverDef::default().velocity(Vec3::NEG_Z));
    let mut sim = start(scene([table, bug]));
    run(&mut sim, 60);
    assert!(position(&sim, "bug").abs_diff_eq(Vec3::X, 1e-4));
}

#[test]
fn despawning_a_parent_takes_what_is_attached_and_spares_what_was_detached() {
    let mut scene = scene([ObjectDef::named("tree").child(ball().name("crown").child(ball().name("nest")))]);
    scene.add_prefab("turret", cart().child(ball().at(Vec3::Y)).child(ball().at(Vec3::Z).child(ball())));
    let checked = start(scene).edit(|world| {
        let turret = world.spawn("turret", Vec3::X)?;
        let [spared, _] = world.children(turret).as_slice().try_into().unwrap();
        assert_eq!(world.transform(spared)?.position, vec3(1.0, 1.0, 0.0));
        world.detach(spared)?;
        world.despawn(turret)?;
        assert_eq!(world.children(world.find("tree")?).as_slice(), [world.find("tree/crown")?]);
        world.despawn(world.find("tree")?)?;
        assert_eq!(world.objects().as_slice(), [spared]);
        assert_eq!(ticks_of(world.events(), EventKind::Despawn).len(), 6);
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_disabled_parent_suspends_its_children_until_it_is_enabled() {
    let mut sim = start(scene([cart().child(ball().name("load"))]));
    let cart = id(&sim, "cart");
    for (enabled, drawn) in [(false, 0), (true, 1)] {
        sim.edit(|world| world.get_mut::<Object>(cart).map(|object| object.enabled = enabled)).unwrap();
        assert_eq!(sim.snapshot().instances.len(), drawn);
    }
}

#[test]
fn a_detached_object_keeps_the_speed_that_it_was_carried_at() {
    let mut sim = start(scene([cart(), ObjectDef::named("box").parent("cart").motion(MoverDef::default())]));
    run(&mut sim, 30);
    sim.edit(|world| world.detach(world.find("box")?)).unwrap();
    run(&mut sim, 30);
    assert!((position(&sim, "box").x - 6.0).abs() < 1e-3);
}

#[test]
fn cycles_and_endless_chains_are_refused() {
    let checked = start(scene([cart().child(ball().name("load"))])).edit(|world| {
        let (cart, load) = (world.find("cart")?, world.find("cart/load")?);
        assert!(world.attach(cart, load).unwrap_err().to_string().contains("its own ancestor"));
        assert!(world.attach(cart, cart).is_err());
        let mut tip = load;
        for depth in 2.. {
            let next = world.spawn_empty(Vec3::ZERO)?;
            if let Err(error) = world.attach(next, tip) {
                assert_eq!(depth, 256, "{error}");
                break;
            }
            tip = next;
        }
        Ok(())
    });
    checked.unwrap();
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn attaching_and_detaching_leave_an_object_where_it_is(parent in any_transform(), child in any_transform()) {
        let mut sim = start(scene([ObjectDef::named("parent").transform(parent), ObjectDef::named("child").transform(child)]));
        sim.edit(|world| world.attach(world.find("child")?, world.find("parent")?)).unwrap();
        run(&mut sim, 2);
        sim.edit(|world| world.detach(world.find("child")?)).unwrap();
        prop_assert!(transform(&sim, "child").world_matrix().abs_diff_eq(child.world_matrix(), 1e-3));
    }

    #[test]
    fn a_child_of_an_evenly_scaled_parent_is_the_product_of_the_matrices(parent in any_transform(), child in any_transform()) {
        let parent = parent.scale(parent.scale.signum() * parent.scale.x.abs());
        let product = parent.world_matrix() * child.world_matrix();
        prop_assert!(parent.compose(&child).world_matrix().abs_diff_eq(product, 1e-2));
    }
}

#[test]
fn families_pass_the_self_check() {
    let spinner =
        cart().motion(MoverDef::default().spin(Vec3::Y)).child(ball().at(Vec3::X).child(ball().at(Vec3::Y)));
    let game = |rules: &mut Rules| {
        rules.before_physics(|world| match (world.tick() % 10, world.find("rock")?) {
            (3, rock) => world.attach(rock, world.find("cart")?),
            (8, rock) => world.detach(rock),
            _ => Ok(()),
        });
    };
    assert_deterministic(&bake(scene([spinner, ball().name("rock").at(Vec3::Z * 4.0)])), &game, 40, |_| {
        InputFrame::default()
    });
}

#[test]
fn no_motion_or_teleport_on_a_tiny_parent_makes_a_state_that_cannot_be_loaded() {
    let mite =
        ObjectDef::named("mite").parent("speck").motion(MoverDef::default().velocity(Vec3::X * 90_000.0));
    let mut sim = start(scene([ObjectDef::named("speck").scale(Vec3::splat(0.01)), mite]));
    run(&mut sim, 20);
    let refused = sim.edit(|world| Ok(world.teleport(world.find("mite")?, Vec3::X * 200.0))).unwrap();
    assert!(refused.unwrap_err().to_string().starts_with("mite.parent.local.position.x"));
    sim.load(&sim.dump().unwrap()).unwrap();
    assert!((position(&sim, "mite").x - 100.0).abs() < 1e-3);
}

#[test]
fn a_child_that_changes_parents_goes_with_the_new_one_after_a_rollback_too() {
    let mut sim = start(scene([cart().child(ball().name("load")), ObjectDef::named("shed")]));
    let [cart, load, shed] = ["cart", "cart/load", "shed"].map(|name| id(&sim, name));
    let saved = sim.save();
    sim.edit(|world| world.attach(load, shed).and_then(|()| world.despawn(cart))).unwrap();
    assert_eq!(sim.world().children(shed).as_slice(), [load]);
    sim.restore(&saved).unwrap();
    sim.edit(|world| world.despawn(shed)).unwrap();
    assert_eq!(sim.world().children(cart).as_slice(), [load]);
}
