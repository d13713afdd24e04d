//! What a debugger does with a sim: dragging, islands, captions, debug lines and labels.

use proptest::prelude::*;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::*;
use tickwork_sim::snapshot::{DebugKind, Snapshot};
use tickwork_sim::{Aabb, Body, Drag, InputFrame, Plain, PlayerId, PlayerInput, Rules, Shape, Sim};

use crate::support::*;

fn cube(name: &str, at: Vec3, mass: f32) -> ObjectDef {
    block(at, Vec3::ONE).name(name).motion(BodyDef::default().mass(mass))
}

fn dragging(sim: &Sim, anchor: Vec3, target: Vec3) -> InputFrame {
    let mut frame = InputFrame::default();
    frame.commands.push(Drag::new(id(sim, "crate"), anchor, target).command(sim.world()));
    frame
}

fn with_lines(sim: &Sim) -> Snapshot {
    let mut snapshot = sim.snapshot();
    sim.add_debug_lines(&mut snapshot);
    snapshot
}

fn extent(snapshot: &Snapshot, kind: DebugKind) -> Aabb {
    Aabb::of(snapshot.debug.iter().filter(|line| line.kind == kind).flat_map(|line| [line.from, line.to]))
}

fn within(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn any_point_of_any_body_is_dragged_to_its_target(
        anchor in within(0.5),
        target in within(5.0),
        tenfolds in -2..5,
        rate in prop::sample::select(vec![20_u32, 60, 240]),
    ) {
        let mut scene = scene([floor(), cube("crate", Vec3::Y * 0.5, tickwork_sim::math::powf(10.0, tenfolds as f32))]);
        scene.settings.tick_rate = rate;
        let (mut sim, target) = (start(scene), target + Vec3::Y * 7.0);
        run(&mut sim, rate.into());
        let frame = dragging(&sim, anchor, target);
        run_with(&mut sim, &frame, u64::from(rate) * 4);
        let held = transform(&sim, "crate").to_world(anchor);
        prop_assert!(held.distance(target) < 0.05, "{held} is not at {target}");
    }
}

#[test]
fn a_drag_is_stopped_by_a_wall_ends_with_its_command_and_is_deterministic() {
    let wall = block(vec3(3.0, 5.0, 0.0), vec3(0.2, 10.0, 10.0));
    let mut sim = start(scene([floor(), wall, cube("crate", Vec3::Y * 0.5, 10.0)]));
    let frame = dragging(&sim, Vec3::ZERO, vec3(9.0, 2.0, 0.0));
    assert_deterministic(sim.content(), &Plain, 60, |tick| {
        if tick < 40 { frame.clone() } else { InputFrame::default() }
    });
    run_with(&mut sim, &frame, 120);
    assert!((2.3..2.45).contains(&position(&sim, "crate").x), "{}", position(&sim, "crate"));
    run(&mut sim, 180);
    assert!((position(&sim, "crate").y - 0.5).abs() < 0.01);
}

#[test]
fn no_player_can_drag_and_no_drag_can_be_packed() {
    let mut sim = start(scene([cube("crate", Vec3::ZERO, 1.0)]));
    let mut frame = dragging(&sim, Vec3::ZERO, Vec3::X);
    assert!(sim.pack_command(&frame.commands[0]).is_err());
    frame.commands[0].player = Some(PlayerId(0));
    assert!(sim.step(&frame).is_err());
}

#[test]
fn a_drag_to_the_end_of_the_numbers_harms_nothing() {
    let mut sim = start(scene([floor(), cube("crate", Vec3::Y * 0.5, 1.0)]));
    for (anchor, target) in [(Vec3::ZERO, Vec3::MAX), (Vec3::MAX, Vec3::MIN), (Vec3::splat(1e12), Vec3::Y)] {
        let frame = dragging(&sim, anchor, target);
        run_with(&mut sim, &frame, 5);
        assert!(position(&sim, "crate").is_finite());
    }
}

#[test]
fn bodies_that_touch_are_one_island_awake_and_asleep() {
    let places = [("low", Vec3::Y * 0.5), ("apart", vec3(5.0, 0.5, 0.0)), ("high", Vec3::Y * 1.5)];
    let mut sim = start(scene(places.map(|(name, at)| cube(name, at, 10.0)).into_iter().chain([floor()])));
    let [low, apart, high] = places.map(|(name, _)| id(&sim, name));
    for (ticks, asleep) in [(5, false), (200, true)] {
        run(&mut sim, ticks);
        assert_eq!(sim.world().get::<Body>(high).unwrap().is_asleep(), asleep);
        assert_eq!(sim.world().islands(), [(low, low), (apart, apart), (high, low)]);
    }
}

#[test]
fn an_impulse_is_drawn_by_the_tenfolds_of_its_force() {
    let mut sim = start(scene([floor(), cube("crate", Vec3::Y * 0.5, 1000.0 / 9.81)]));
    run(&mut sim, 20);
    assert!((extent(&with_lines(&sim), DebugKind::Impulse).size().y - 0.75).abs() < 0.01);
}

#[test]
fn spawners_and_bare_models_have_lines_and_the_unnamed_have_captions() {
    let mut scene =
        scene([ObjectDef::default().at(Vec3::X * 4.0).spawner(SpawnerDef::new("gem").radius(2.0))]);
    scene.add_prefab("gem", ObjectDef::default().shape(Shape::Sphere { radius: 0.1 }));
    let mut model = ModelDef::default();
    model.bounds.aabb = Aabb::new(Vec3::ZERO, vec3(1.0, 2.0, 3.0));
    let model = scene.add_model(model);
    scene.add(ObjectDef::default().at(Vec3::Y).model(model));
    let mut sim = start(scene);
    let lines = with_lines(&sim);
    assert!(extent(&lines, DebugKind::Spawner).max.distance(vec3(6.0, 2.0, 2.0)) < 1e-3);
    assert_eq!(extent(&lines, DebugKind::Model), Aabb::new(Vec3::Y, vec3(1.0, 3.0, 3.0)));
    sim.edit(|world| world.spawn("gem", Vec3::ZERO)).unwrap();
    let captions: Vec<_> = sim.world().objects().map(|id| sim.world().caption(id, None)).collect();
    assert_eq!(captions, ["spawner 0", "gem 1", "model 0"]);
}

#[test]
fn a_games_drawing_is_only_in_snapshots_that_ask_and_its_fault_stops_nothing() {
    let game = |rules: &mut Rules| {
        rules.debug_draw(|world, draw| {
            draw.line(Vec3::ZERO, Vec3::X, [1.0, 0.0, 0.0]);
            draw.line(Vec3::ZERO, Vec3::NAN, [1.0, 0.0, 0.0]);
            draw.label(Vec3::Y, format!("tick {}", world.tick()), [1.0; 3]);
        });
        rules.debug_draw(|_, _| panic!("no ink"));
    };
    let sim = Sim::new(bake(SceneDef::default()), &game).unwrap();
    let mut snapshot = with_lines(&sim);
    assert_eq!(extent(&snapshot, DebugKind::Game([255, 0, 0])), Aabb::new(Vec3::ZERO, Vec3::X));
    assert_eq!((snapshot.debug.len(), &*snapshot.labels[0].text), (1, "tick 0"));
    assert!(snapshot.hud[0].text.contains("no ink"));
    sim.snapshot_into(&mut snapshot);
    assert!(snapshot.debug.is_empty() && snapshot.labels.is_empty() && snapshot.hud.is_empty());
    assert_eq!(sim.checksum(), start(SceneDef::default()).checksum());
}

#[test]
fn a_spawner_shows_its_items_children_and_lights_until_it_is_taken() {
    let mut scene =
        scene([floor(), ObjectDef::named("stand").at(vec3(0.0, 1.0, -2.0)).spawner(SpawnerDef::new("flag"))]);
    let mut cloth = block(Vec3::Y, Vec3::ONE).light(Light::default());
    cloth.children = vec![block(Vec3::Y, Vec3::ONE), block(Vec3::X, Vec3::ONE).visible(false)];
    let mut flag = block(Vec3::ZERO, Vec3::splat(0.2)).scale(Vec3::splat(2.0));
    flag.children.push(cloth);
    scene.add_prefab("flag", flag).add(ObjectDef::default().motion(CharacterDef::player(PlayerId(0))));
    let mut sim = start(scene);
    let stand = id(&sim, "stand");
    let heights = |sim: &Sim| -> Vec<_> {
        let of_stand = sim.snapshot().instances.into_iter().filter(|it| it.id.whole() == stand);
        of_stand.map(|it| it.transform.position.y).collect()
    };
    assert_eq!((heights(&sim), sim.snapshot().lights.len()), (vec![1.0, 3.0, 5.0], 1));
    let mut shown = 0;
    sim.world().each_shown(|it| {
        shown += usize::from(it.id.whole() == stand && it.appearance(sim.content()).is_some())
    });
    assert_eq!(shown, 3);
    run_with(&mut sim, &InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0)), 60);
    assert!(heights(&sim).is_empty() && sim.snapshot().lights.is_empty());
}

#[test]
fn a_following_camera_looks_up_with_its_subject() {
    let hero = ObjectDef::named("hero").motion(CharacterDef::player(PlayerId(0)));
    let mut sim =
        start(scene([floor(), hero, ObjectDef::default().camera(Camera::default().follow("hero"))]));
    for (pitch, expected) in [(0.5, 0.5 - 20_f32.to_radians()), (-1.5, -1.3)] {
        run_with(&mut sim, &InputFrame::solo(PlayerInput::idle().with_pitch(pitch)), 120);
        let seen = tickwork_sim::math::pitch_of(sim.snapshot().players[0].1.eye.forward());
        assert!((seen - expected).abs() < 1e-3, "{seen}");
    }
}

#[test]
fn a_title_is_only_seen() {
    let [plain, titled] = [Settings::default(), Settings::default().title("Heist")].map(|settings| {
        let mut scene = SceneDef::default();
        scene.settings = settings;
        bake(scene)
    });
    assert_eq!((plain.hash(), titled.settings().title.as_deref()), (titled.hash(), Some("Heist")));
}
