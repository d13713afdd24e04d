//! Particles, flip-books and hidden nodes: what they show, and that they change nothing else.

use std::sync::Arc;

use proptest::prelude::*;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::rig::{Joint, Rig};
use tickwork_sim::scene::{
    Billboard, Flipbook, FlipbookRepeat, LookDef, ModelDef, MoverDef, ObjectDef, Particles, SceneDef,
};
use tickwork_sim::snapshot::Particle;
use tickwork_sim::{Bounds, Content, Object, Result, Rng, Rules, Sim, World};

use crate::support::*;

fn emitter(particles: Particles) -> ObjectDef {
    ObjectDef::default().look(LookDef::default().particles(particles))
}

/// Particles that stay where they are born, for exactly a second.
fn still(rate: f32) -> Particles {
    Particles::default().rate(rate).velocity(Vec3::ZERO).variation(0.0)
}

fn particles_from(sim: &Sim, eye: Vec3) -> Vec<Particle> {
    let mut all = Vec::new();
    for emitter in &sim.snapshot().effects.emitters {
        emitter.each_particle(sim.tick() as f64, eye, |particle| all.push(particle));
    }
    all
}

fn particles(sim: &Sim) -> Vec<Particle> {
    particles_from(sim, Vec3::ZERO)
}

fn edit(sim: &mut Sim, change: impl FnOnce(&mut World) -> Result) {
    sim.edit(change).unwrap();
}

/// A static model with a body, a hand, and a sword and a shield in the hand.
fn knight(scene: &mut SceneDef) -> ObjectDef {
    let joint = |name: &str, parent: Option<u32>| Joint::default().name(name.to_owned()).parent(parent);
    let joints = [("body", None), ("hand", Some(0)), ("sword", Some(1)), ("shield", Some(1))];
    let rig = Rig::default().joints(joints.map(|(name, parent)| joint(name, parent)).into());
    let model = ModelDef::default().rig(Arc::new(rig)).bounds(Bounds::fit(&[Vec3::ZERO, Vec3::ONE]));
    ObjectDef::named("knight").model(scene.add_model(model))
}

#[test]
fn what_a_level_starts_with_is_already_flowing_and_stays_in_the_content() {
    let mut sim = start(scene([emitter(still(100.0))]));
    for _ in 0..3 {
        assert!((99..=101).contains(&particles(&sim).len()), "{}", particles(&sim).len());
        run(&mut sim, 47);
    }
    assert!(sim.dump().unwrap().components.is_empty());
}

#[test]
fn a_particle_flies_as_gravity_and_drag_say() {
    for (drag, height) in [(0.0, 2.5 - 1.25), (0.001, 1.2496), (2.0, 0.6606)] {
        let thrown = still(0.0).burst(1).velocity(Vec3::Y * 5.0).spread(0.0).acceleration(Vec3::Y * -10.0);
        let mut sim = start(scene([emitter(thrown.drag(drag))]));
        run(&mut sim, 30);
        let [one] = particles(&sim)[..] else { panic!("one particle") };
        assert!(one.position.distance(Vec3::Y * height) < 1e-3 && one.age == 0.5, "{drag}: {one:?}");
        run(&mut sim, 40);
        assert_eq!(sim.snapshot().effects.emitters, []);
    }
}

#[test]
fn a_trail_keeps_its_corners_skips_a_teleport_and_outlives_its_object() {
    let mut scene = SceneDef::default();
    scene.add_prefab("rocket", emitter(still(300.0)).motion(MoverDef::default().velocity(Vec3::X * 6.0)));
    let mut sim = start(scene);
    run(&mut sim, 10);
    let rocket = sim.edit(|world| world.spawn("rocket", Vec3::ZERO)).unwrap();
    run(&mut sim, 20);
    edit(&mut sim, |world| {
        world.get_mut::<tickwork_sim::Velocity>(rocket).map(|it| it.linear = Vec3::Y * 6.0)
    });
    run(&mut sim, 20);
    edit(&mut sim, |world| world.teleport(rocket, Vec3::Z * 50.0));
    run(&mut sim, 10);
    edit(&mut sim, |world| world.despawn(rocket));
    run(&mut sim, 5);
    let places: Vec<_> = particles(&sim).iter().map(|it| it.position).collect();
    let legs = [
        places.iter().filter(|it| it.z == 0.0 && it.y < 0.06 && it.x < 1.94).count(),
        places.iter().filter(|it| it.z == 0.0 && it.x >= 1.94).count(),
        places.iter().filter(|it| (it.z - 50.0).abs() < 1e-4).count(),
    ];
    assert!(legs.iter().sum::<usize>() == places.len() && legs.iter().all(|&count| count > 45), "{legs:?}");
    run(&mut sim, 60);
    assert_eq!(sim.snapshot().effects.emitters, []);
}

#[test]
fn a_game_turns_an_emitter_off_and_on_and_plays_one_with_no_object() {
    let mut scene = scene([emitter(still(60.0).burst(7)).name("vent")]);
    scene.add_prefab("pop", ObjectDef::default().child(emitter(still(0.0).burst(5)).at(Vec3::Y)));
    let mut sim = start(scene);
    let vent = id(&sim, "vent");
    run(&mut sim, 100);
    edit(&mut sim, |world| world.set_emitting(vent, false));
    run(&mut sim, 31);
    assert!((29..=31).contains(&particles(&sim).len()));
    run(&mut sim, 40);
    assert_eq!(particles(&sim), []);
    edit(&mut sim, |world| world.play_effect("pop", Vec3::X));
    assert_eq!(particles(&sim).iter().map(|it| it.position).collect::<Vec<_>>(), [vec3(1.0, 1.0, 0.0); 5]);
    edit(&mut sim, |world| world.set_emitting(vent, true));
    run(&mut sim, 1);
    assert_eq!(particles(&sim).len(), 5 + 7);
    let error = sim.edit(|world| world.play_effect("pap", Vec3::X)).unwrap_err().to_string();
    assert!(error.contains("did you mean \"pop\""), "{error}");
}

#[test]
fn weather_surrounds_any_eye_and_stands_still_as_it_moves() {
    let sim = start(scene([emitter(Particles::snow())]));
    let eye = vec3(900.0, 40.0, -300.0);
    let (here, aside) = (particles_from(&sim, eye), particles_from(&sim, eye + Vec3::X));
    assert!(here.len() > 5000 && here.iter().all(|it| (it.position - eye).abs().max_element() < 12.01));
    let kept = here.iter().zip(&aside).filter(|(a, b)| a.position.distance(b.position) < 1e-3).count();
    assert!(kept * 100 > here.len() * 94, "{kept} of {}", here.len());
}

#[test]
fn a_flipbook_starts_at_the_spawn_and_again_when_asked() {
    let book = Flipbook::new(2, 2, 6.0);
    let flash = ObjectDef::default().look(LookDef::default().billboard(Billboard::Facing).flipbook(book));
    let mut scene = scene([flash.clone().name("sign")]);
    scene.add_prefab("flash", flash);
    let game = |rules: &mut Rules| {
        rules.after_physics(|world| match world.tick() {
            25 => world.spawn("flash", Vec3::ZERO).map(drop),
            40 => world.restart_effects(world.find("sign")?),
            _ => Ok(()),
        });
    };
    let mut sim = Sim::new(bake(scene), &game).unwrap();
    for (ticks, starts) in [(25, [25, 0]), (25, [25, 40])] {
        run(&mut sim, ticks);
        let snapshot = sim.snapshot();
        let both = [snapshot.instances[0].id, id(&sim, "sign")];
        assert_eq!(both.map(|id| snapshot.effects.flipbook_start(id)), starts);
    }
    let frames = |repeat| [0.0, 0.5, 0.7].map(|seconds| book.repeat(repeat).frame(seconds));
    assert_eq!(frames(FlipbookRepeat::Loop), [Some(0), Some(3), Some(0)]);
    assert_eq!(frames(FlipbookRepeat::Once), [Some(0), Some(3), Some(3)]);
    assert_eq!(frames(FlipbookRepeat::Vanish), [Some(0), Some(3), None]);
}

#[test]
fn a_hidden_node_hides_what_is_under_it() {
    let mut scene = SceneDef::default();
    let look = LookDef::default().hide(vec!["shield".to_owned()]);
    let def = knight(&mut scene).look(look.clone());
    scene.add(def);
    let mut sim = start(scene);
    let knight = id(&sim, "knight");
    for (node, visible, hidden) in [
        ("body", true, [false, false, false, true]),
        ("shield", true, [false; 4]),
        ("hand", false, [false, true, true, true]),
        ("hand", true, [false; 4]),
    ] {
        edit(&mut sim, |world| world.show_node(knight, node, visible));
        let (rig, snapshot) = (&sim.content().scene().models[0].rig, sim.snapshot());
        assert_eq!(look.hidden_nodes(rig, snapshot.effects.nodes_of(knight)), hidden, "{node}");
    }
    let error = sim.edit(|world| world.show_node(knight, "sord", false)).unwrap_err().to_string();
    assert!(error.contains("no node \"sord\" (did you mean \"sword\"?)"), "{error}");
}

#[test]
fn bad_effects_are_refused_by_their_key() {
    for (def, cause) in [
        (emitter(still(2e5)), "particles.rate"),
        (emitter(still(1.0).sizes([])), "particles.sizes"),
        (emitter(still(1.0).around_view(true)), "particles.area"),
        (emitter(still(1.0).lifetime(f32::NAN)), "particles.lifetime"),
        (ObjectDef::default().look(LookDef::default().hide(vec!["hat".to_owned()])), "hide"),
    ] {
        assert_eq!(Content::bake(scene([def])).unwrap_err().key, cause);
    }
}

/// A game that spawns, moves, hides and removes things by `seed`, and if it is `showy` also plays with their effects.
fn carnival(seed: u64, showy: bool) -> Sim {
    let presets = [Particles::sparks, Particles::smoke, Particles::fire, Particles::default];
    let mut rng = Rng::new(seed);
    let mut dressed = |def: ObjectDef| {
        let preset = presets[rng.below(4) as usize]().burst(rng.below(9)).attached(rng.chance(0.3));
        let look =
            LookDef::default().particles(preset.drag(rng.below(3) as f32)).billboard(Billboard::Upright);
        if showy { def.look(look.flipbook(Flipbook::new(2, 2, 9.0))) } else { def }
    };
    let mut scene = SceneDef::default();
    let (knight, drifting) = (knight(&mut scene), MoverDef::default().velocity(Vec3::X).spin(Vec3::Z));
    scene.add(dressed(knight)).add(dressed(ObjectDef::named("lamp")));
    scene.add(dressed(ObjectDef::named("cart").motion(drifting.clone())));
    scene.add_prefab("rocket", dressed(ObjectDef::default().motion(drifting)));
    let game = move |rules: &mut Rules| {
        rules.after_physics(move |world| {
            let mut rng = Rng::new(seed ^ world.tick());
            let Ok(id) = world.find(["knight", "lamp", "cart"][rng.below(3) as usize]) else { return Ok(()) };
            let (place, on) = (Vec3::Y * rng.below(9) as f32, rng.chance(0.5));
            match rng.below(16) {
                0 => world.spawn("rocket", place).map(drop),
                1 => world.teleport(id, place),
                2 => world.get_mut::<Object>(id).map(|it| it.visible = on),
                3 if rng.chance(0.2) => world.despawn(id),
                4 | 5 if showy => world.set_emitting(id, on),
                6 if showy => world.restart_effects(id),
                7 if showy => world.play_effect("rocket", place),
                8 | 9 if showy && world.label(id) == "knight" => world.show_node(id, "hand", on),
                _ => Ok(()),
            }
        });
    };
    Sim::new(bake(scene), &game).unwrap()
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn effects_change_no_checksum_and_survive_rollbacks_and_reloads(seed: u64) {
        let (mut plain, [mut showy, mut shaken]) = (carnival(seed, false), [(); 2].map(|()| carnival(seed, true)));
        prop_assert_eq!(plain.content().hash(), showy.content().hash());
        for tick in 0..90 {
            let saved = shaken.save();
            run(&mut shaken, tick % 4);
            shaken.restore(&saved).unwrap();
            shaken.load_shuffled(&shaken.dump().unwrap(), tick).unwrap();
            [&mut plain, &mut showy, &mut shaken].into_iter().for_each(|sim| drop(run(sim, 1)));
            prop_assert_eq!(plain.checksum(), showy.checksum());
            let effects = showy.snapshot().effects;
            prop_assert_eq!(&effects, &shaken.snapshot().effects);
            for emitter in &effects.emitters {
                let bounds = emitter.bounds(Vec3::ZERO);
                emitter.each_particle(tick as f64 + 0.5, Vec3::ZERO, |it| {
                    assert_eq!(it.position.clamp(bounds.min, bounds.max), it.position);
                });
            }
        }
    }
}

#[test]
fn in_an_edited_scene_particles_fly_on_and_a_hidden_node_stays_hidden() {
    let mut def = scene([emitter(still(50.0)).name("comet").motion(MoverDef::default().velocity(Vec3::X))]);
    let knight = knight(&mut def);
    def.add(knight).add_prefab("puff", emitter(still(20.0)));
    let mut sim = start(def.clone());
    edit(&mut sim, |world| world.show_node(world.find("knight")?, "sword", false));
    edit(&mut sim, |world| world.play_effect("puff", Vec3::Y));
    run(&mut sim, 30);
    let places = |sim: &Sim| Vec::from_iter(particles(sim).iter().map(|it| it.position));
    let before = places(&sim);

    def.objects.insert(0, ObjectDef::named("stone").motion(MoverDef::default()));
    def.add_prefab("apple", ObjectDef::default());
    Arc::make_mut(&mut def.models[0].rig).joints.swap(2, 3);
    sim.migrate(bake(def)).unwrap();
    assert!(before.len() > 50 && places(&sim) == before);
    let nodes = Vec::from_iter(sim.snapshot().effects.nodes.iter().map(|it| (it.id, it.joint, it.visible)));
    assert_eq!(nodes, [(id(&sim, "knight"), 3, false)]);
}
