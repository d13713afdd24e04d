//! Whole sessions, with a made-up clock and no window.

mod debugging;
mod online;
mod panels;

use std::time::Duration;

use tempfile::TempDir;
use tickwork_harness::{Replay, VerifyOptions, verify};
use tickwork_sim::math::{Vec2, Vec3, vec3};
use tickwork_sim::snapshot::{Anchor, HudItem};
use tickwork_sim::{Buttons, Plain, PlayerId, Rules};

use super::*;
use crate::camera::Mode;
use crate::overlay::Overlay;

const SCENE: &str = r#"format = 1
[prefab.coin]
shape = { sphere = 0.2 }
[[object]]
position = [0, -0.5, 0]
shape = { box = [200, 1, 200] }
[[object]]
name = "hero"
character = { player = 0 }
[[object]]
name = "friend"
position = [5, 0, 0]
character = { player = 1 }
[[object]]
name = "coin"
position = [0, 1, -2]
spawner = { item = "coin", sound = "coin.wav" }
"#;

/// A little over a tick, so that a whole number of them is that many ticks.
const TICK: Duration = Duration::from_nanos(16_666_667);

struct Desk {
    folder: TempDir,
    options: ViewOptions,
}

impl Desk {
    fn new() -> Self {
        let desk = Self { folder: TempDir::new().unwrap(), options: ViewOptions::default() };
        desk.write("coin.wav", "");
        desk.write("scene.toml", SCENE);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn open<'g>(&self, game: &'g dyn Game, source: Source) -> Session<'g> {
        Session::open(game, source, &self.options, Settings::default(), Workers::at_once()).unwrap()
    }

    fn play<'g>(&self, game: &'g dyn Game) -> Session<'g> {
        self.open(game, Source::Scene(self.path("scene.toml")))
    }

    /// Records 120 ticks of walking forward.
    fn record_walk(&mut self, game: &dyn Game) -> PathBuf {
        self.options.record = Some(self.path("walk.replay"));
        let mut session = self.play(game);
        self.options.record = None;
        session.hold("W", 120);
        session.timeline.finish().unwrap().unwrap()
    }
}

impl Session<'_> {
    fn down(&mut self, key: &str) {
        self.controls.press((key.parse().unwrap(), None)).into_iter().for_each(|command| self.obey(command));
    }

    fn up(&mut self, key: &str) {
        self.controls.release((key.parse().unwrap(), None));
    }

    fn wait(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.update(TICK));
    }

    fn hold(&mut self, key: &str, ticks: u32) {
        self.down(key);
        self.wait(ticks);
        self.up(key);
    }

    fn place(&self, name: &str) -> Vec3 {
        let world = self.timeline.sim().world();
        world.transform(world.find(name).unwrap()).unwrap().position
    }

    fn marked(&self, kind: &str) -> Vec<u64> {
        let marks = &self.timeline.marks;
        marks.all.iter().filter(|mark| marks.kinds[mark.kind] == kind).map(|mark| mark.tick).collect()
    }

    /// All the text that the overlay would draw.
    fn overlay_text(&mut self, overlay: &mut Overlay) -> String {
        let (context, mut text) = (egui::Context::default(), String::new());
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1280.0, 2000.0)));
        for _ in 0..3 {
            let mut output = context
                .run_ui(egui::RawInput { screen_rect, ..Default::default() }, |ui| overlay.show(ui, self));
            output.textures_delta.clear();
            for clipped in &output.shapes {
                if let egui::Shape::Text(shape) = &clipped.shape {
                    text += &format!("{}\n", shape.galley.text());
                }
            }
        }
        text
    }
}

#[track_caller]
fn assert_at(found: Vec3, expected: Vec3) {
    assert!(found.distance(expected) < 0.06, "{found} is not {expected}");
}

#[test]
fn a_tap_at_240_frames_a_second_and_a_press_at_15_are_one_jump_each() {
    for (fps, frames_held, phase) in
        [(240, 1, 0), (240, 1, 1), (240, 1, 2), (240, 1, 3), (15, 1, 0), (15, 0, 0), (15, 40, 0)]
    {
        let desk = Desk::new();
        let mut session = desk.play(&Plain);
        let frames = |session: &mut Session<'_>, count| {
            (0..count).for_each(|_| session.update(Duration::from_secs(1) / fps))
        };
        frames(&mut session, fps / 2 + phase);
        let settled = session.timeline.tick();
        session.down("Space");
        frames(&mut session, frames_held);
        session.up("Space");
        frames(&mut session, fps * 3);
        let landings = session.marked("land").into_iter().filter(|&tick| tick > settled).count();
        assert_eq!(landings, 1, "{frames_held} frames at {fps}");
    }
}

#[test]
fn a_stall_is_a_bounded_catch_up_and_then_normal_pace() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.update(Duration::from_secs(5));
    assert_eq!(session.timeline.tick(), 15);
    session.wait(60);
    assert_eq!(session.timeline.tick(), 75);
    session.hold("BracketLeft", 60);
    assert_eq!(session.timeline.tick(), 105);
}

#[test]
fn losing_the_focus_pauses_and_lets_go_of_keys() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.down("W");
    session.wait(24);
    session.set_focus(false);
    session.wait(60);
    assert_eq!(session.timeline.tick(), 24);
    session.set_focus(true);
    session.wait(60);
    assert_eq!(session.timeline.tick(), 84);
    assert_at(session.place("hero"), vec3(0.0, 0.0, -1.0));
}

#[test]
fn teleports_and_reused_objects_are_drawn_where_they_arrive() {
    let game = |rules: &mut Rules| {
        rules.before_physics(|world| {
            for bolt in world.objects_of_kind("bolt") {
                world.despawn(bolt)?;
            }
            let place = Vec3::X * 50.0 * (world.tick() - 1) as f32;
            world.teleport(world.find("hero")?, place)?;
            world.spawn("bolt", place + Vec3::Y * 9.0).map(drop)
        });
    };
    for pool in [0, 1] {
        let desk = Desk::new();
        desk.write(
            "scene.toml",
            &format!("{SCENE}[prefab.bolt]\nshape = {{ sphere = 0.1 }}\nmover = {{}}\npool = {pool}\n"),
        );
        let mut session = desk.play(&game);
        session.update(TICK * 5 / 2);
        assert!((session.blend() - 0.5).abs() < 1e-3);
        let (before, now, world) =
            (&session.previous.snapshot, &session.current.snapshot, session.timeline.sim().world());
        for id in [world.find("hero").unwrap(), world.objects_of_kind("bolt").next().unwrap()] {
            assert_eq!(
                now.instance(id).unwrap().blended(before.instance(id), session.blend()).position.x,
                50.0
            );
        }
        assert_eq!(session.viewports()[0].1.view.eye.position.x, 50.0);
    }
}

#[test]
fn any_tick_of_a_long_run_can_be_gone_back_to() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.down("W");
    session.down("ArrowLeft");
    let mut sums = vec![session.timeline.sim().checksum()];
    for _ in 0..2500 {
        session.wait(1);
        sums.push(session.timeline.sim().checksum());
    }
    for tick in [2499, 0, 1, 16, 17, 1203, 1200, 2500, 32] {
        session.scrub(tick);
        assert_eq!(
            (session.current.snapshot.tick, session.timeline.sim().checksum()),
            (tick, sums[tick as usize])
        );
    }
    for (key, ticks, expected) in
        [("Comma", 5, 31), ("Period", 5, 32), ("Backspace", 10, 22), ("P", 8, 30), ("End", 3, 2500)]
    {
        session.hold(key, ticks);
        assert_eq!(
            (session.timeline.tick(), session.timeline.sim().checksum()),
            (expected, sums[expected as usize]),
            "{key}"
        );
    }
}

#[test]
fn a_sound_is_played_when_its_tick_is_and_not_when_it_is_sought_past() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.hold("W", 90);
    assert_eq!((session.marked("pickup").len(), session.sounds.len()), (1, 1));
    session.hold("Home", 1);
    session.hold("End", 1);
    session.hold("F5", 1);
    assert_eq!(session.sounds.len(), 1);
    session.scrub(0);
    session.hold("P", 90);
    assert_eq!(session.sounds.len(), 2);
}

#[test]
fn the_recording_holds_what_is_left_after_a_rewind() {
    let mut desk = Desk::new();
    desk.options.record = Some(desk.path("take.replay"));
    let mut session = desk.play(&Plain);
    session.hold("W", 100);
    session.scrub(12);
    session.hold("T", 0);
    session.hold("D", 48);
    assert_at(session.place("hero"), vec3(2.0, 0.0, -0.5));
    assert!(session.marked("pickup").is_empty());
    let sum = session.timeline.sim().checksum();
    session.scrub(30);
    let replay = Replay::open(session.timeline.finish().unwrap().unwrap()).unwrap();
    assert_eq!((replay.info().last_tick, replay.info().checksum), (60, Some(sum)));
    assert!(verify(&replay, &Plain, &VerifyOptions::default()).ok());
}

#[test]
fn taking_control_of_a_replay_records_a_branch_beside_it() {
    let mut desk = Desk::new();
    let path = desk.record_walk(&Plain);
    let original = std::fs::read(&path).unwrap();
    let mut session = desk.open(&Plain, Source::Replay(path.clone()));
    session.hold("D", 200);
    assert!(session.pace.paused && session.marked("pickup").len() == 1);
    assert_at(session.place("hero"), vec3(0.0, 0.0, -5.0));
    session.scrub(72);
    session.hold("T", 0);
    session.hold("A", 24);
    session.scrub(60);
    session.hold("P", 36);
    assert_at(session.place("hero"), vec3(-1.0, 0.0, -3.0));
    assert_eq!(session.timeline.finish().unwrap(), Some(desk.path("walk.branch1.replay")));
    let branch = Replay::open(desk.path("walk.branch1.replay")).unwrap();
    assert_eq!((branch.info().first_tick, branch.info().last_tick), (72, 96));
    assert!(verify(&branch, &Plain, &VerifyOptions::default()).ok());
    assert_eq!(std::fs::read(path).unwrap(), original);
}

#[test]
fn a_failing_replay_opens_at_its_divergence() {
    let changed = |rules: &mut Rules| {
        rules.before_physics(|world| {
            if world.tick() == 77 { world.teleport(world.find("friend")?, Vec3::X * 9.0) } else { Ok(()) }
        });
    };
    let mut desk = Desk::new();
    let path = desk.record_walk(&Plain);
    let mut session = desk.open(&changed, Source::Replay(path));
    session.wait(5);
    assert_eq!(
        (session.timeline.tick(), session.selected),
        (77, session.timeline.sim().world().find("friend").ok())
    );
    let text = session.overlay_text(&mut Overlay::new(&session));
    assert!(text.contains("fails at tick 77") && text.contains("9.000"), "{text}");
}

#[test]
fn an_edit_replays_the_inputs_and_a_broken_one_keeps_the_old_scene() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.hold("W", 60);
    session.hold("P", 0);
    desk.write("scene.toml", &SCENE.replace("player = 0", "player = 0, walk_speed = 4"));
    session.wait(40);
    assert_at(session.place("hero"), vec3(0.0, 0.0, -4.0));

    desk.write("scene.toml", &SCENE.replace("player = 0", "player = 0, wolk_speed = 10"));
    session.wait(40);
    assert!(session.overlay_text(&mut Overlay::default()).contains("wolk_speed"));
    assert_at(session.place("hero"), vec3(0.0, 0.0, -4.0));

    desk.write("scene.toml", SCENE);
    session.wait(40);
    assert_eq!((session.timeline.tick(), &session.notices.error), (60, &None));
    assert_at(session.place("hero"), vec3(0.0, 0.0, -2.5));
}

#[test]
fn a_tick_that_fails_pauses_and_can_be_rewound_and_played_otherwise() {
    let fragile = |rules: &mut Rules| {
        rules.before_physics(|world| {
            if world.pressed(PlayerId(0), Buttons::USE) { world.find("lever").map(drop) } else { Ok(()) }
        });
    };
    let desk = Desk::new();
    let mut session = desk.play(&fragile);
    session.wait(20);
    session.hold("E", 10);
    assert!(session.timeline.tick() == 21 && session.notices.error.as_ref().unwrap().contains("lever"));
    session.hold("Comma", 0);
    session.hold("T", 10);
    assert_eq!((session.timeline.tick(), &session.notices.error), (30, &None));
}

#[test]
fn the_camera_goes_round_its_modes_and_a_free_one_leaves_the_player_standing() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.controls.hands[0].look = Vec2::X * 90_f32.to_radians();
    assert_at(session.viewports()[0].1.view.eye.forward(), Vec3::NEG_X);
    session.wait(3);
    session.hold("V", 1);
    let behind = session.viewports()[0].1.view;
    assert!(
        session.camera.mode == Mode::ThirdPerson && behind.eye.position.x > 3.0 && behind.hides.is_none()
    );
    session.hold("V", 1);
    session.hold("V", 1);
    session.hold("W", 60);
    assert_at(session.viewports()[0].1.view.eye.position, behind.eye.position + behind.eye.forward() * 6.0);
    assert_at(session.place("hero"), Vec3::ZERO);
    session.hold("V", 1);
    assert_eq!(session.camera.mode, Mode::Game);
}

#[test]
fn two_players_get_half_of_the_screen_and_their_own_hud() {
    let game = |rules: &mut Rules| {
        rules.hud(|_, hud| {
            hud.extend((0..3).map(|at| HudItem::new(Anchor::Top, format!("for {at}")).player(PlayerId(at))))
        });
    };
    let mut desk = Desk::new();
    desk.options.players = 2;
    let mut session = desk.play(&game);
    session.hold("I", 24);
    session.wait(2);
    let [left, right] = session.viewports()[..] else { panic!("not two viewports") };
    assert_eq!([left.1.area, right.1.area], [[0.0, 0.0, 0.5, 1.0], [0.5, 0.0, 0.5, 1.0]]);
    assert_at(right.1.view.eye.position - left.1.view.eye.position, vec3(5.0, 0.0, -1.0));
    let text = session.overlay_text(&mut Overlay::default());
    assert!(text.contains("for 0") && text.contains("for 1") && !text.contains("for 2"));
}

#[test]
fn a_model_of_any_size_is_in_view() {
    for size in [0.001, 5000.0] {
        let desk = Desk::new();
        desk.write("shard.obj", &format!("v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nf 1 2 3\n"));
        let mut session = desk.open(&Plain, Source::Model(desk.path("shard.obj")));
        session.wait(2);
        let world = session.timeline.sim().world();
        let seen = session.viewports()[0]
            .1
            .view
            .eye
            .to_local(world.bounds(world.find("model").unwrap()).unwrap().aabb.center());
        assert!(seen.truncate().length() < 0.01 && (-8.0..-2.0).contains(&seen.z), "{seen}");
        assert!(session.overlay_text(&mut Overlay::new(&session)).contains("1 triangles"));
    }
}

#[test]
fn a_panic_under_the_window_leaves_a_whole_recording() {
    let mut desk = Desk::new();
    desk.options.record = Some(desk.path("walk.replay"));
    let mut session = desk.play(&Plain);
    let crash = |session: &mut Session<'_>| {
        session.hold("W", 70);
        panic!("the device is lost")
    };
    assert!(panic::catch_unwind(AssertUnwindSafe(|| keeping_the_recording(&mut session, crash))).is_err());
    let report = verify(&Replay::open(desk.path("walk.replay")).unwrap(), &Plain, &VerifyOptions::default());
    assert!(report.ok() && report.ticks == 70, "{report}");

    let fault = window::platform_fault("egui-wgpu-0.38.1/src/renderer.rs", "no staging buffer").unwrap();
    assert_eq!(fault.to_string(), "the graphics device failed: no staging buffer");
    assert!(window::platform_fault("src/game.rs", "a bug").is_none());
}

#[test]
fn a_replay_of_other_rules_shows_the_match_that_was_played() {
    let mut desk = Desk::new();
    let path = desk.record_walk(&Plain);
    let windy = |rules: &mut Rules| {
        rules.version(2);
        rules.before_physics(|world: &mut tickwork_sim::World| {
            let hero = world.find("hero")?;
            world.teleport(hero, world.transform(hero)?.position + Vec3::X * 0.01)
        });
    };
    for (resimulate, drift) in [(false, 0.0), (true, 1.2)] {
        desk.options.resimulate = resimulate;
        let mut session = desk.open(&windy, Source::Replay(path.clone()));
        session.scrub(120);
        assert!((session.place("hero").x - drift).abs() < 1e-3, "{}", session.place("hero"));
        assert_eq!(session.finding.is_some(), resimulate);
    }
}
