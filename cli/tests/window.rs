//! The real window, on a display of its own, driven by keys and the mouse.
//! Run with `cargo test -p tickwork-cli --test window -- --ignored`.
#![cfg(all(feature = "viewer", target_os = "linux"))]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

const SCENE: &str = r#"format = 1
[[object]]
position = [0, -0.5, 0]
shape = { box = [500, 1, 500] }
[[object]]
name = "hero"
character = { player = 0 }
"#;

/// A red crate that falls for 39 ticks, and a camera on it.
const YARD: &str = r#"format = 1
world = { title = "Loading bay" }
[[object]]
position = [0, -0.5, 0]
shape = { box = [50, 1, 50] }
[[object]]
name = "crate"
position = [0, 2.5, 0]
shape = { box = [1, 1, 1] }
body = { mass = 10 }
color = [1, 0, 0]
[[object]]
position = [0, 1, 7]
camera = {}
"#;

/// Ends a process that a failed test leaves behind.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// An X server that nothing else uses.
struct Display {
    name: String,
    _server: Running,
    /// Where it keeps its pixels.
    folder: TempDir,
}

impl Display {
    fn start() -> Self {
        let (mut xvfb, folder) = (Command::new("Xvfb"), TempDir::new().unwrap());
        xvfb.arg("-fbdir").arg(folder.path());
        xvfb.args(["-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped());
        let mut server = Running(xvfb.spawn().expect("Xvfb is installed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        Self { name: format!(":{}", number.trim()), _server: server, folder }
    }

    /// The middle of the pixels whose red, green and blue pass a test, if there are at least 300 of them.
    fn middle_of(&self, test: impl Fn([i32; 3]) -> bool) -> Option<[usize; 2]> {
        // An XWD file ends in its pixels.
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - 640 * 480 * 4..].chunks(4).enumerate();
        let found: Vec<_> =
            pixels.filter(|(_, it)| test([it[2], it[1], it[0]].map(i32::from))).map(|it| it.0).collect();
        let mean = |part: fn(&usize) -> usize| found.iter().map(part).sum::<usize>() / found.len();
        (found.len() >= 300).then(|| [mean(|at| at % 640), mean(|at| at / 640)])
    }

    fn send(&self, words: &str) {
        self.xdotool(words).unwrap_or_else(|| panic!("xdotool {words} failed"));
    }

    /// Runs `view`, and gives the keyboard to its window of this title.
    fn open(&self, mut view: Command, title: &str) -> Running {
        let viewer = Running(view.env("DISPLAY", &self.name).spawn().unwrap());
        let window = eventually("a window", || self.xdotool(&format!("search --onlyvisible --name {title}")));
        self.send(&format!("windowfocus --sync {window}"));
        viewer
    }

    /// What xdotool prints; `None` if it fails.
    fn xdotool(&self, words: &str) -> Option<String> {
        let output = Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.name).output();
        let output = output.expect("xdotool is installed");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn workplace() -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("yard.toml"), SCENE).unwrap();
    folder
}

fn tickwork(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwork"));
    command.current_dir(folder).args(words.split(' ')).env("XDG_CONFIG_HOME", folder);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let found = (0..1200)
        .find_map(|_| attempt().or_else(|| (std::thread::sleep(Duration::from_millis(100)), None).1));
    found.unwrap_or_else(|| panic!("{what} did not happen in two minutes"))
}

/// Each tick of a replay.
fn trace(folder: &Path, replay: &str) -> Vec<Value> {
    assert!(tickwork(folder, &format!("run {replay} --trace run.jsonl")).status().unwrap().success());
    let trace = std::fs::read_to_string(folder.join("run.jsonl")).unwrap();
    trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn is_red([red, green, blue]: [i32; 3]) -> bool {
    red > 90 && green.max(blue) * 4 < red
}

fn assert_refused(output: &Output, advice: &str, folder: &Path) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains(advice), "{}: {said}", output.status);
    assert_eq!(folder.read_dir().unwrap().count(), 1, "it left a file behind");
}

#[test]
fn with_no_display_it_says_what_to_run_instead() {
    let folder = workplace();
    let output = tickwork(folder.path(), "view yard.toml --record run.replay").output().unwrap();
    assert_refused(&output, "xvfb-run", folder.path());
}

#[test]
#[ignore = "needs Xvfb"]
fn with_no_adapter_it_says_what_to_install() {
    let (folder, display) = (workplace(), Display::start());
    let mut view = tickwork(folder.path(), "view yard.toml --record run.replay");
    let output = view.env("DISPLAY", &display.name).env("WGPU_BACKEND", "metal").output().unwrap();
    assert_refused(&output, "mesa-vulkan-drivers", folder.path());
}

/// The keys step one tick at a time while the viewer is paused, so the outcome does not depend on its frame rate.
#[test]
#[ignore = "needs Xvfb, xdotool and a graphics adapter"]
fn keys_play_a_scene_and_its_recording_verifies() {
    let (folder, display) = (workplace(), Display::start());
    let folder = folder.path();
    std::fs::write(folder.join("keys.toml"), "size = [320, 240]\n[keys.player1]\njump = [\"J\"]\n").unwrap();
    let mut view = tickwork(folder, "view yard.toml --record run.replay --settings keys.toml --tick 10");
    let mut viewer = Running(view.env("DISPLAY", &display.name).spawn().unwrap());
    let window = eventually("a window", || display.xdotool("search --onlyvisible --name yard.toml"));
    let send = |words: &str| display.send(words);
    let step = |ticks: u32| send(&format!("key --repeat {ticks} --repeat-delay 5 period"));
    // Saving a copy shows that all earlier keys have been read.
    let save = |number: u32| {
        send("key F6");
        eventually("a saved replay", || {
            folder.join(format!("yard.take{number}.replay")).exists().then_some(())
        });
    };

    send(&format!("windowfocus --sync {window}"));
    save(1);
    send("key F3 key F1 key F1 key v keydown w");
    step(24);
    send(&format!("keyup w windowsize --sync {window} 400 300 key j"));
    step(12);
    save(2);
    // Then in real time, with the mouse caught.
    send("key Tab key p keydown d sleep 1 mousemove_relative 40 0 sleep 1");
    save(3);
    send("keyup d key F10");
    assert!(eventually("the exit", || viewer.0.try_wait().unwrap()).success());

    assert!(tickwork(folder, "verify run.replay").status().unwrap().success());
    let ticks = trace(folder, "run.replay");
    let hero = |tick: usize, axis: usize| ticks[tick]["objects"]["hero"]["position"][axis].as_f64().unwrap();
    assert!((hero(34, 2) + 1.0).abs() < 0.02 && hero(34, 1) < 0.02, "it walked to {}", hero(34, 2));
    assert!(hero(46, 1) > 0.7, "it jumped to {}", hero(46, 1));
    assert!(hero(ticks.len() - 1, 0) > 0.03, "it did not move in real time");
    let remembered = std::fs::read_to_string(folder.join("keys.toml")).unwrap();
    assert!(remembered.contains("400") && remembered.contains("\"J\""), "{remembered}");
}

/// The regression is a floor that has become slippery. A crate is thrown alike in both runs, which part when it lands.
#[test]
#[ignore = "needs Xvfb, xdotool and a graphics adapter"]
fn two_replays_open_on_a_planted_regression_with_the_twin_in_view() {
    let (folder, display) = (TempDir::new().unwrap(), Display::start());
    let folder = folder.path();
    for (name, friction) in [("a", 0.5), ("b", 0.05)] {
        let scene = YARD.replace("mass = 10", "mass = 10, velocity = [2, 0, 0]");
        let scene = scene.replace("50] }", &format!("50] }}\nsurface = {{ friction = {friction} }}"));
        std::fs::write(folder.join("yard.toml"), scene).unwrap();
        assert!(
            tickwork(folder, &format!("run yard.toml --ticks 150 --record {name}.replay"))
                .status()
                .unwrap()
                .success()
        );
    }
    let [a, b] = ["a.replay", "b.replay"].map(|replay| trace(folder, replay));
    let parted = a.iter().zip(&b).position(|(a, b)| a["objects"] != b["objects"]).unwrap();
    assert!((35..45).contains(&parted), "{parted}");

    let mut view = tickwork(folder, "view a.replay b.replay --size 640x480");
    view.stderr(std::fs::File::create(folder.join("said")).unwrap());
    let mut viewer = display.open(view, "Loading.bay");
    let said = || std::fs::read_to_string(folder.join("said")).unwrap();
    eventually("the finding", || said().contains("first differ").then_some(()));
    assert!(said().contains(&format!("A and B first differ at tick {parted}, in crate")), "{}", said());
    // The camera keeps the crate in the middle. Once the dark panels are hidden, only the twin's outline has its colour.
    display.send("key End key Tab");
    eventually("the twin to the right of the crate", || {
        let has_panels = display.middle_of(|color| color.iter().all(|&channel| channel < 30)).is_some();
        let twin = display.middle_of(|[red, green, blue]| red < 120 && green > 205 && blue > 235);
        twin.filter(|&[x, y]| !has_panels && x > 335 && (200..280).contains(&y))
    });
    display.send("key F10");
    assert!(eventually("the exit", || viewer.0.try_wait().unwrap()).success());
}

#[test]
#[ignore = "needs Xvfb, xdotool and a graphics adapter"]
fn a_crate_is_dragged_with_the_mouse_and_that_recording_verifies() {
    let (folder, display) = (TempDir::new().unwrap(), Display::start());
    let folder = folder.path();
    std::fs::write(folder.join("yard.toml"), YARD).unwrap();
    let view = tickwork(folder, "view yard.toml --record run.replay --size 640x480 --tick 60");
    let mut viewer = display.open(view, "Loading.bay");
    // A copy is saved only once the tick has been reached.
    let save = |number: u32| {
        display.send("key F6");
        eventually("a saved replay", || {
            folder.join(format!("yard.take{number}.replay")).exists().then_some(())
        });
    };
    save(1);
    // On the first frame the timeline has no height yet, and the crate is lower.
    let settled = |at: &[usize; 2]| (190..230).contains(&at[1]);
    let [x, y] = eventually("the crate on the floor", || display.middle_of(is_red).filter(settled));
    display.send(&format!("mousemove {x} {y} mousedown 1 mousemove {} {}", x + 60, y - 110));
    display.send("key --repeat 45 --repeat-delay 5 period mouseup 1");
    save(2);
    display.send("key F10");
    assert!(eventually("the exit", || viewer.0.try_wait().unwrap()).success());

    assert!(tickwork(folder, "verify run.replay").status().unwrap().success());
    let ticks = trace(folder, "run.replay");
    let place = |axis: usize| ticks[105]["objects"]["crate"]["position"][axis].as_f64().unwrap();
    assert!(place(0) > 0.7 && place(1) > 1.7, "it was dragged to {}, {}", place(0), place(1));
}
