//! The real window, on a display of its own, driven by key presses.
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
}

impl Display {
    fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped());
        let mut server = Running(xvfb.spawn().expect("Xvfb is installed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        Self { name: format!(":{}", number.trim()), _server: server }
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
    let send = |words: &str| display.xdotool(words).unwrap_or_else(|| panic!("xdotool {words} failed"));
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
    assert!(tickwork(folder, "run run.replay --trace run.jsonl").status().unwrap().success());
    let trace = std::fs::read_to_string(folder.join("run.jsonl")).unwrap();
    let ticks: Vec<Value> = trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let hero = |tick: usize, axis: usize| ticks[tick]["objects"]["hero"]["position"][axis].as_f64().unwrap();
    assert!((hero(34, 2) + 1.0).abs() < 0.02 && hero(34, 1) < 0.02, "it walked to {}", hero(34, 2));
    assert!(hero(46, 1) > 0.7, "it jumped to {}", hero(46, 1));
    assert!(hero(ticks.len() - 1, 0) > 0.03, "it did not move in real time");
    let remembered = std::fs::read_to_string(folder.join("keys.toml")).unwrap();
    assert!(remembered.contains("400") && remembered.contains("\"J\""), "{remembered}");
}
