//! The overlay, worked by a made-up mouse and keyboard.

use egui::{Event, Modifiers, PointerButton, Pos2, Rect};

use super::debugging::{YARD, nudging};
use super::*;
use crate::input::Command;

struct Screen<'g> {
    session: Session<'g>,
    overlay: Overlay,
    context: egui::Context,
    /// Each text of the last frame, and where it is.
    texts: Vec<(String, Rect)>,
}

impl<'g> Screen<'g> {
    fn new(mut session: Session<'g>) -> Self {
        let mut overlay = Overlay::default();
        (overlay.shown, session.pace.paused) = (true, true);
        let mut screen = Self { session, overlay, context: egui::Context::default(), texts: Vec::new() };
        screen.context.global_style_mut(|style| style.animation_time = 0.0);
        screen.send([]);
        screen
    }

    /// All of them within one frame, and then a few frames more.
    fn send(&mut self, events: impl Into<Vec<Event>>) {
        let mut events = events.into();
        for _ in 0..4 {
            let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, egui::vec2(1600.0, 900.0)));
            let input =
                egui::RawInput { screen_rect, events: std::mem::take(&mut events), ..Default::default() };
            self.session.update(Duration::ZERO);
            let mut output = self.context.run_ui(input, |ui| self.overlay.show(ui, &mut self.session));
            output.textures_delta.clear();
            std::mem::take(&mut self.overlay.commands)
                .into_iter()
                .for_each(|command| self.session.obey(command));
            let texts = output.shapes.iter().filter_map(|clipped| match &clipped.shape {
                egui::Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect())),
                _ => None,
            });
            self.texts = texts.collect();
        }
    }

    fn has(&self, part: &str) -> bool {
        self.texts.iter().any(|text| text.0.contains(part))
    }

    #[track_caller]
    fn find(&self, text: &str) -> Rect {
        let found = self.texts.iter().find(|it| it.0 == text).map(|it| it.1);
        found.unwrap_or_else(|| {
            panic!("no `{text}` among {:?}", self.texts.iter().map(|it| &it.0).collect::<Vec<_>>())
        })
    }

    fn click_at(&mut self, pos: Pos2) {
        let button = |pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.send([Event::PointerMoved(pos), button(true), button(false)]);
    }

    #[track_caller]
    fn click(&mut self, text: &str) {
        self.click_at(self.find(text).center());
    }

    /// The place of a tick that the track's ruler numbers.
    fn on_track(&self, tick: &str) -> Pos2 {
        let top = self.find("|<").bottom();
        self.texts.iter().find(|it| it.0 == tick && it.1.top() > top).unwrap().1.left_center()
            - egui::vec2(4.0, 0.0)
    }
}

#[test]
fn a_click_within_one_frame_seeks_and_the_wheel_zooms_about_the_cursor() {
    let mut desk = Desk::yard();
    let path = desk.record_as("a.replay", &Plain);
    let mut screen = Screen::new(desk.open(&Plain, Source::Replay(path)));
    let place = screen.on_track("90");
    screen.click_at(place);
    assert_eq!(screen.session.tick(), 90);
    let (source, unit, phase) =
        (egui::MouseWheelSource::Trackpad, egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    screen.send(vec![
        Event::MouseWheel {
            source,
            unit,
            delta: egui::vec2(0.0, 4.0),
            modifiers: Modifiers::NONE,
            phase
        };
        60
    ]);
    let [first, last] = screen.session.zoom.unwrap();
    assert!(last - first < 40.0 && (first..last).contains(&90.0), "{first} to {last}");
    screen.click("Whole run");
    assert_eq!(screen.session.zoom, None);
}

#[test]
fn the_tree_is_searched_and_a_number_of_what_it_selects_is_plotted() {
    let desk = Desk::yard();
    desk.write("scene.toml", &format!("{YARD}[prefab.gem]\nshape = {{ sphere = 0.2 }}\nbody = {{}}\n"));
    let game = |rules: &mut Rules| {
        rules.on_start(|world| world.spawn("gem", vec3(7.25, 3.0, 0.0)).map(drop));
    };
    let mut screen = Screen::new(desk.play(&game));
    assert!(screen.has("barrel") && screen.has("floor"));
    screen.click("Search names and kinds");
    screen.send([Event::Text("GEM".into())]);
    assert!(!screen.has("barrel"));
    let gem = screen.session.timeline.sim().world().objects_of_kind("gem").next().unwrap();
    screen.click(&screen.session.caption(gem));
    assert!(screen.session.selected == Some(gem) && screen.has("gem") && !screen.has("#"));
    screen.click("7.250");
    assert!(screen.has("transform.position.x") && screen.has("7.2500"));
}

#[test]
fn events_are_listed_filtered_and_gone_to() {
    let mut desk = Desk::new();
    let path = desk.record_walk(&Plain);
    let mut screen = Screen::new(desk.open(&Plain, Source::Replay(path)));
    let pickup = |screen: &Screen<'_>| screen.texts.iter().find(|it| it.0.starts_with("pickup: ")).cloned();
    screen.click("Events");
    screen.click("pickup");
    assert_eq!(pickup(&screen), None);
    screen.click("All kinds");
    let (text, place) = pickup(&screen).unwrap();
    screen.click_at(place.center());
    assert!(text.contains("hero") && screen.session.marked("pickup") == [screen.session.tick()]);
    screen.session.select(Some(screen.session.id("friend")));
    screen.click("only the selected object's");
    assert_eq!(pickup(&screen), None);
}

#[test]
fn the_fields_that_differ_have_the_twins_values_beside_them() {
    let mut desk = Desk::yard();
    let before = desk.record_as("a.replay", &Plain);
    desk.options.twin = Some(desk.record_as("b.replay", &nudging));
    let mut screen = Screen::new(desk.open(&Plain, Source::Replay(before)));
    assert!(screen.has("A and B first differ at tick 60"));
    screen.session.scrub(120);
    screen.send([]);
    assert!(screen.has("B: 1.000 0.") && screen.has("1.000 m"), "{:?}", screen.texts);
}

#[test]
fn the_menu_stops_time_and_resumes_restarts_and_sets() {
    let desk = Desk::new();
    let mut session = desk.play(&Plain);
    session.hold("W", 30);
    let mut screen = Screen::new(session);
    (screen.overlay.shown, screen.session.pace.paused) = (false, false);
    screen.session.hold("Escape", 30);
    screen.send([]);
    screen.click("Settings");
    screen.click("Invert the mouse");
    screen.click("Back");
    assert!(screen.session.tick() == 30 && screen.session.settings.invert_y && screen.has("Quit"));
    screen.click("Resume");
    screen.session.wait(10);
    assert_eq!(screen.session.tick(), 40);
    screen.session.obey(Command::Menu);
    screen.send([]);
    screen.click("Restart");
    screen.session.wait(5);
    assert!(screen.session.timeline.course.span() == [0, 5] && !screen.has("Quit"));
    assert_at(screen.session.place("hero"), Vec3::ZERO);
}

#[test]
fn from_behind_the_crosshair_is_on_what_is_aimed_at_and_a_label_is_at_its_place() {
    let game = |rules: &mut Rules| {
        rules.hud(|_, hud| hud.push(HudItem::new(Anchor::Center, "+")));
        rules.debug_draw(|world, draw| {
            let eye = world.view(world.find("hero").unwrap()).unwrap().eye.position;
            draw.label(eye.with_z(-9.5), "target", [1.0; 3]);
        });
    };
    let desk = Desk::new();
    desk.write(
        "scene.toml",
        &format!("{SCENE}[[object]]\nposition = [0, 0, -10]\nshape = {{ box = [9, 9, 1] }}\n"),
    );
    let mut screen = Screen::new(desk.play(&game));
    screen.overlay.shown = false;
    screen.session.set_camera(Mode::ThirdPerson);
    screen.session.obey(Command::DebugLines);
    screen.send([]);
    let crosshair = screen.find("+").center();
    assert!(
        crosshair.distance(screen.find("target").center_bottom()) < 8.0 && crosshair.y < 350.0,
        "{crosshair}"
    );
}
