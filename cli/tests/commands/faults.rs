//! Signals, closed pipes and full disks.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::{Desk, Ran};

/// A run that would never end, once it has passed tick 100.
fn under_way(desk: &Desk, hangup: &str) -> (Child, BufReader<ChildStdout>) {
    // `env` sets what a hangup does, whatever the tests themselves were started under.
    let mut command = Command::new("env");
    if cfg!(target_os = "linux") {
        command.arg(format!("--{hangup}-signal=HUP"));
    }
    command.arg(env!("CARGO_BIN_EXE_tickwork")).current_dir(desk.path(""));
    command.args("run level.toml --ticks 99999999999 --record r.replay --trace -".split(' '));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut trace = BufReader::new(child.stdout.take().unwrap());
    assert_eq!((&mut trace).lines().take(101).count(), 101);
    (child, trace)
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let desk = Desk::new();
    let (child, mut trace) = under_way(&desk, "ignore");
    send("HUP", &child);
    assert_eq!((&mut trace).lines().take(2000).count(), 2000);
    drop(trace);
    Ran::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_signal_finishes_the_recording() {
    for signal in ["INT", "TERM", "HUP", "QUIT"] {
        let desk = Desk::new();
        let (child, trace) = under_way(&desk, "default");
        send(signal, &child);
        let last_tick = 100 + trace.lines().count();
        Ran::from(child.wait_with_output().unwrap()).exits(130);
        assert_eq!(desk.run("verify r.replay --json").exits(0).json()[0]["ticks"], last_tick);
        assert_eq!(desk.files(), ["level.toml", "r.replay", "walk.toml"]);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = Desk::new();
    let (child, trace) = under_way(&desk, "default");
    drop(trace);
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).exits(0).err, "");
    desk.run("verify r.replay").exits(0);

    for words in ["inspect level.toml", "verify r.replay --json", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::from(desk.command(words).stdout(writer).output().unwrap()).exits(0).err, "");
    }
}

#[test]
fn on_a_full_disk_the_match_goes_on() {
    let desk = Desk::new();
    let expected = desk.run("run level.toml --ticks 3000 --json").exits(0).json();
    for output in ["--full --record", "--trace"] {
        desk.write("out", "");
        desk.run(&format!("run level.toml --ticks 1 {output} out")).exits(0);
        let precious = desk.read("out");
        let script = format!("ulimit -f 40; exec \"$0\" run level.toml --ticks 3000 --json {output} out");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_tickwork")]).current_dir(desk.path(""));
        let ran = Ran::from(shell.output().unwrap()).exits(2).says(&["error: out"]);
        assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
        assert_eq!(ran.json()["checksum"], expected["checksum"]);
        assert_eq!(desk.read("out"), precious);
        let _ = std::fs::remove_file(desk.path("out.partial"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_reported_for_any_output() {
    let desk = Desk::new();
    for output in ["--record", "--trace", "--save"] {
        let ran =
            desk.run(&format!("run level.toml --json {output} /dev/full")).exits(2).says(&["No space left"]);
        assert_eq!(ran.json()["ticks"], 600);
    }
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Ran::from(desk.command("inspect level.toml").stdout(full).output().unwrap())
        .exits(2)
        .says(&["standard output"]);
}

/// Runs with its data capped, as `ulimit -d` does. That leaves out the program's own code, which is 100 MB unoptimised.
#[cfg(target_os = "linux")]
fn within(megabytes: u32, desk: &Desk, words: &str) -> Ran {
    let script = format!("ulimit -d {}; exec \"$0\" {words} --threads 1", megabytes * 1024);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_tickwork")]).current_dir(desk.path(""));
    shell.output().unwrap().into()
}

#[cfg(target_os = "linux")]
#[test]
fn large_scenes_load_and_record_in_little_memory() {
    let desk = Desk::new();
    let boxes = |count: u32, motion: &str| {
        let one = |at| {
            format!(
                "[[object]]\nposition = [{}, 0, {}]\nshape.box = [1, 1, 1]\n{motion}",
                at % 300 * 2,
                at / 300 * 2
            )
        };
        (0..count).map(one).collect::<String>()
    };
    desk.write("boxes.toml", boxes(80_000, ""));
    within(150, &desk, "run boxes.toml --ticks 1").exits(0);
    desk.write("bodies.toml", boxes(30_000, "body = {}\n"));
    within(150, &desk, "run bodies.toml --ticks 1 --record bodies.replay").exits(0);
}
