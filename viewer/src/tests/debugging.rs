//! Comparing runs, reaching into them, and the work that goes on behind the picture.

use tickwork_sim::Error;

use super::*;
use crate::coloring::{ASLEEP, AWAKE, Coloring};
use crate::input::Command;
use crate::series::Field;

/// A crate that lands on about tick 39, and one that lies still.
pub(super) const YARD: &str = r#"format = 1
[[object]]
name = "floor"
position = [0, -0.5, 0]
shape = { box = [40, 1, 40] }
[[object]]
name = "barrel"
position = [-3, 0.5, 0]
shape = { box = [1, 1, 1] }
body = { mass = 10 }
[[object]]
name = "crate"
position = [0, 2.5, 0]
shape = { box = [1, 1, 1] }
body = { mass = 10 }
[[object]]
name = "eye"
position = [0, 2, 10]
camera = {}
"#;

impl Desk {
    pub(super) fn yard() -> Self {
        let desk = Self::new();
        desk.write("scene.toml", YARD);
        desk
    }

    /// Records 120 ticks of the scene as it now is.
    pub(super) fn record_as(&mut self, name: &str, game: &dyn Game) -> PathBuf {
        std::fs::rename(self.record_walk(game), self.path(name)).unwrap();
        self.path(name)
    }
}

impl Session<'_> {
    pub(super) fn id(&self, name: &str) -> tickwork_sim::ObjectId {
        self.timeline.sim().world().find(name).unwrap()
    }

    fn twins_place(&self, name: &str) -> Vec3 {
        let world = self.twin.as_ref().unwrap().beside(self.timeline.sim()).unwrap().world();
        world.transform(world.find(name).unwrap()).unwrap().position
    }

    fn see_through(&self) -> usize {
        self.current.snapshot.instances.iter().filter(|it| it.tint[3] < 1.0).count()
    }
}

/// Moves the crate by a metre on tick 60.
pub(super) fn nudging(rules: &mut Rules) {
    rules.before_physics(|world| -> Result<(), Error> {
        let id = world.find("crate")?;
        if world.tick() == 60 { world.teleport(id, world.transform(id)?.position + Vec3::X) } else { Ok(()) }
    });
}

#[test]
fn two_replays_open_at_their_first_difference_with_the_other_see_through() {
    let mut desk = Desk::yard();
    let before = desk.record_as("a.replay", &Plain);
    desk.write("scene.toml", &YARD.replace("[0, 2.5, 0]", "[2, 2.5, 0]"));
    desk.options.twin = Some(desk.record_as("b.replay", &Plain));
    let mut session = desk.open(&Plain, Source::Replay(before));
    assert_eq!((session.tick(), session.selected), (0, Some(session.id("crate"))));
    session.hold("P", 30);
    assert_at(session.twins_place("crate") - session.place("crate"), Vec3::X * 2.0);
    assert_eq!(session.see_through(), 1, "the barrel is alike in both");
    let differences = session.twin.as_ref().unwrap().differences(session.timeline.sim());
    assert_eq!((differences[0].object, differences[0].apart), (session.selected, Some(2.0)));
    assert!(differences.iter().all(|it| it.object != Some(session.id("barrel"))));
}

#[test]
fn a_replay_in_todays_scene_has_the_recorded_run_as_its_twin_and_follows_edits() {
    let mut desk = Desk::yard();
    let path = desk.record_as("a.replay", &Plain);
    desk.write("scene.toml", &YARD.replace("[0, 2.5, 0]", "[0, 2.5, 3]"));
    desk.options.scene = Some(desk.path("scene.toml"));
    let mut session = desk.open(&Plain, Source::Replay(path));
    assert!(session.finding.is_some());
    session.scrub(100);
    assert_at(session.place("crate") - session.twins_place("crate"), Vec3::Z * 3.0);
    desk.write("scene.toml", YARD);
    session.wait(40);
    assert!(session.finding.is_none() && session.tick() == 100 && session.see_through() == 0);
}

#[test]
fn a_replay_that_fails_is_shown_beside_what_was_recorded() {
    let mut desk = Desk::yard();
    let path = desk.record_as("a.replay", &Plain);
    let mut session = desk.open(&nudging, Source::Replay(path));
    assert_eq!((session.tick(), session.selected), (60, Some(session.id("crate"))));
    session.scrub(120);
    assert_at(session.place("crate") - session.twins_place("crate"), Vec3::X);
}

#[test]
fn a_script_plays_is_recorded_and_can_be_taken_over() {
    let mut desk = Desk::new();
    desk.write("walk.toml", "[[input]]\nfrom = 0\nto = 120\nmove = [0, 1]\n");
    (desk.options.inputs, desk.options.record) =
        (Some(desk.path("walk.toml")), Some(desk.path("out.replay")));
    let mut session = desk.play(&Plain);
    assert_eq!(session.marked("pickup").len(), 1, "its events are known before they are played");
    session.hold("D", 48);
    assert_at(session.place("hero"), vec3(0.0, 0.0, -2.0));
    session.hold("T", 0);
    session.hold("D", 24);
    assert_at(session.place("hero"), vec3(1.0, 0.0, -2.0));
    let report = verify(
        &Replay::open(session.timeline.finish().unwrap().unwrap()).unwrap(),
        &Plain,
        &VerifyOptions::default(),
    );
    assert!(report.ok() && report.ticks == 72, "{report}");
}

#[test]
fn a_drag_and_a_command_are_input_that_replays_and_survives_a_reload() {
    #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
    struct Shift {
        metres: f32,
    }
    let game = |rules: &mut Rules| {
        rules.command::<Shift>("shift");
        rules.before_physics(|world| -> Result<(), Error> {
            let (id, metres) =
                (world.find("barrel")?, world.commands::<Shift>()?.iter().map(|it| it.1.metres).sum::<f32>());
            if metres > 0.0 {
                world.teleport(id, world.transform(id)?.position + Vec3::Z * metres)
            } else {
                Ok(())
            }
        });
    };
    let mut desk = Desk::yard();
    desk.options.record = Some(desk.path("out.replay"));
    let mut session = desk.play(&game);
    session.wait(60);
    let lens = session.lenses()[0].1;
    assert!(session.body_at(lens.place(vec3(4.0, 0.0, 0.0)).unwrap()).is_none(), "the floor is no body");
    session.hold = session.body_at(lens.place(vec3(0.0, 0.5, 0.5)).unwrap());
    session.hold.as_mut().unwrap().aim(lens.place(vec3(3.0, 3.0, 0.5)), 0.0);
    assert_eq!(session.blank_value("shift").replace(' ', ""), "{metres=0.0}");
    assert!(session.send("shift", None, "{ metros = 2 }").unwrap_err().contains("metres"));
    session.send("shift", Some(PlayerId(0)), "{ metres = 2 }").unwrap();
    session.wait(90);
    for _ in 0..2 {
        assert!(session.place("crate").distance(vec3(3.0, 3.0, 0.5)) < 0.6, "{}", session.place("crate"));
        assert_at(session.place("barrel"), vec3(-3.0, 0.5, 2.0));
        session.hold("F5", 0);
    }
    let report = verify(
        &Replay::open(session.timeline.finish().unwrap().unwrap()).unwrap(),
        &game,
        &VerifyOptions::default(),
    );
    assert!(report.ok() && report.ticks == 150, "{report}");
}

#[test]
fn a_trail_and_a_plot_cover_ticks_that_were_never_shown() {
    let mut desk = Desk::yard();
    let path = desk.record_as("a.replay", &Plain);
    desk.options.tick = Some(0);
    let mut session = desk.open(&Plain, Source::Replay(path));
    session.select(Some(session.id("crate")));
    session.toggle_plot(Field { component: "transform".into(), path: "position.y".into() });
    session.wait(2);
    let [low, high] = session.series.runs[0].extent(0, 0..=120).unwrap();
    assert!((low - 0.5).abs() < 0.03 && high == 2.5 && session.tick() == 0, "{low} to {high}");
    assert_at(session.series.runs[0].position(120).unwrap(), Vec3::Y * 0.5);
}

#[test]
fn bodies_are_coloured_by_sleep_and_by_island() {
    let desk = Desk::yard();
    let mut session = desk.play(&Plain);
    session.aids.coloring = Coloring::Sleep;
    let tints = |session: &Session<'_>| {
        ["barrel", "crate"]
            .map(|name| session.current.snapshot.instance(session.id(name)).unwrap().tint[..3].to_vec())
    };
    session.wait(1);
    while tints(&session)[0] == AWAKE && session.tick() < 300 {
        session.wait(1);
    }
    assert_eq!(tints(&session), [ASLEEP, AWAKE]);
    session.aids.coloring = Coloring::Island;
    session.wait(200);
    assert_ne!(tints(&session)[0], tints(&session)[1]);
}

#[test]
fn a_far_tick_takes_many_frames_shows_progress_and_keeps_the_keys_that_wait_for_it() {
    let mut desk = Desk::yard();
    desk.options.tick = Some(50);
    let mut workers = Workers::at_once();
    workers.patience = Duration::ZERO;
    let source = Source::Scene(desk.path("scene.toml"));
    let mut session = Session::open(&Plain, source, &desk.options, Settings::default(), workers).unwrap();
    session.obey(Command::StepForward);
    session.wait(10);
    assert!(
        session.timeline.tick() < 20
            && session.overlay_text(&mut Overlay::default()).contains("Going to tick 50")
    );
    session.wait(60);
    assert!(session.timeline.tick() == 51 && session.tasks().is_empty());
}

#[test]
fn frames_go_on_while_a_replay_is_verified() {
    let mut desk = Desk::yard();
    let path = desk.record_as("a.replay", &Plain);
    let (gate, own) = (std::sync::Arc::new(std::sync::RwLock::new(())), std::thread::current().id());
    let waits = std::sync::Arc::clone(&gate);
    let game = move |rules: &mut Rules| {
        drop((std::thread::current().id() != own).then(|| waits.read()));
        nudging(rules);
    };
    std::thread::scope(|scope| {
        let closed = gate.write().unwrap();
        let workers = Workers::on_threads(scope);
        let mut session =
            Session::open(&game, Source::Replay(path), &desk.options, Settings::default(), workers).unwrap();
        session.wait(10);
        assert!(session.tick() == 10 && session.tasks().iter().any(|task| task.0 == "Verifying"));
        drop(closed);
        while !session.tasks().is_empty() {
            session.update(Duration::ZERO);
        }
        assert_eq!((session.timeline.tick(), session.selected), (60, Some(session.id("crate"))));
    });
}

#[test]
fn taking_control_from_any_overview_gives_the_players_own_view() {
    let mut desk = Desk::new();
    desk.write(
        "scene.toml",
        &format!("{SCENE}[[object]]\nname = \"overview\"\nposition = [0, 9, 9]\ncamera = {{}}\n"),
    );
    let path = desk.record_walk(&Plain);
    let mut session = desk.open(&Plain, Source::Replay(path));
    for mode in [Mode::Through(session.id("overview")), Mode::Orbit(None), Mode::Free] {
        session.scrub(30);
        session.set_camera(mode);
        session.grab_view();
        session.hold("T", 1);
        assert_eq!(session.viewports()[0].1.view.id, Some(session.id("hero")));
    }
}

#[test]
fn another_games_replay_is_shown_from_its_stored_states_and_cannot_be_branched() {
    let game = |rules: &mut Rules| {
        rules.name("elsewhere");
        nudging(rules);
    };
    let mut desk = Desk::yard();
    let path = desk.record_as("a.replay", &game);
    let stand_in = Replay::open(&path).unwrap().stand_in();
    desk.options.stands_in = true;
    let mut session = desk.open(&stand_in, Source::Replay(path));
    session.hold("End", 1);
    assert_at(session.place("crate"), vec3(1.0, 0.5, 0.0));
    session.hold("T", 5);
    assert_eq!((session.tick(), session.timeline.finish().unwrap()), (120, None));
}
