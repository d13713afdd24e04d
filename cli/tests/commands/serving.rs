//! Servers and clients as real processes. Each server takes a free port of loopback, and only its own test uses that.

use std::io::{BufRead, BufReader, Read};
use std::net::UdpSocket;
use std::process::{Child, ChildStderr, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use tickwork::{Program, Rules};

use crate::{Desk, Ran};

const TWO: &str = "
[[input]]\nfrom = 10\nto = 900\nmove = [0, 1]\nyaw = 20
[[input]]\nplayer = 1\nfrom = 30\nto = 70\nmove = [1, 0]\nbuttons = ['jump']
[[input]]\nplayer = 1\nfrom = 90\nmove = [-1, 0]\n";

const JOURNEY: &str = "
[[command]]\ntick = 20\nplayer = 0\nname = 'travel'\nvalue = 'cellar'
[[command]]\ntick = 360\nplayer = 0\nname = 'travel'\nvalue = 'level'\n";

/// No game of the `tickwork` command changes level, so this test program stands in for that of one which does. It is
/// started on one test, with the words of a command in this variable.
const WORDS: &str = "TICKWORK_TRAVELLING";
const ENTRANCE: &str = "serving::a_killed_server_leaves_a_recording_that_opens_and_its_client_says_so";

fn travelling(rules: &mut Rules) {
    rules.command::<String>("travel");
    rules.before_physics(|world| {
        world.commands::<String>()?.iter().for_each(|(_, level)| world.change_level(level));
        Ok(())
    });
}

fn be_the_game_if_asked() {
    if let Ok(words) = std::env::var(WORDS) {
        let status = Program::new(travelling).run_with(words.split_whitespace());
        std::process::exit((0..=u8::MAX).find(|&it| ExitCode::from(it) == status).unwrap().into());
    }
}

/// A process that ends with its test.
struct Running {
    child: Child,
    errors: BufReader<ChildStderr>,
}

impl Desk {
    fn for_two() -> Self {
        let desk = Self::new();
        desk.write(
            "level.toml",
            format!("{}\n[[object]]\nposition = [2, 0, 0]\ncharacter.player = 1", crate::SCENE),
        );
        desk.write("two.toml", TWO);
        desk
    }

    /// With a second level, and a script that goes there and back. Its processes are those of [`travelling`].
    fn for_travellers() -> Self {
        let desk = Self::for_two();
        let level = String::from_utf8(desk.read("level.toml")).unwrap();
        desk.write("cellar.toml", level + "\n[[object]]\nname = 'barrel'");
        desk.write("two.toml", [TWO, JOURNEY].concat());
        desk
    }

    fn spawn(&self, words: &str) -> Running {
        let mut command = self.command(words);
        if self.path("cellar.toml").exists() {
            command = Command::new(std::env::current_exe().unwrap());
            command.args([ENTRANCE, "--exact", "--nocapture"]).env(WORDS, words).current_dir(self.path(""));
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Running { errors: BufReader::new(child.stderr.take().unwrap()), child }
    }

    /// With its address.
    fn serve(&self, words: &str) -> (Running, String) {
        let mut server = self.spawn(&format!("serve --listen 127.0.0.1:0 --json {words}"));
        let first = server.line();
        (server, first.strip_prefix("listening ").expect(&first).trim_end().to_owned())
    }

    fn join(&self, address: &str, words: &str) -> Running {
        self.spawn(&format!("join {address} --scene level.toml --json {words}"))
    }

    /// Asserts that a client's last checksum is the recording's on that tick.
    #[track_caller]
    fn assert_recorded(&self, replay: &str, report: &serde_json::Value) {
        let replayed =
            self.spawn(&format!("run {replay} --json --ticks {}", report["last_tick"])).finish().json();
        assert_eq!((&replayed["checksum"], &report["desyncs"]), (&report["checksum"], &json!(0)));
    }
}

impl Running {
    fn line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.errors.read_line(&mut line).unwrap(), 0, "it ended early");
        line
    }

    fn wait_for(&mut self, text: &str) {
        while !self.line().contains(text) {}
    }

    fn finish(mut self) -> Ran {
        let (mut out, mut err, started) = (String::new(), String::new(), Instant::now());
        while self.child.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < Duration::from_secs(120), "it did not end");
            std::thread::sleep(Duration::from_millis(20));
        }
        self.errors.read_to_string(&mut err).unwrap();
        self.child.stdout.take().unwrap().read_to_string(&mut out).unwrap();
        // The test harness has its say before the game does.
        if out.starts_with("\nrunning 1 test") {
            out.drain(..out.find('{').unwrap_or(0));
        }
        Ran { status: self.child.wait().unwrap().code(), out, err }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn players_a_spectator_and_one_who_is_killed_and_restarted_agree_with_the_recording_through_two_levels() {
    let desk = Desk::for_travellers();
    let (mut server, address) = desk.serve("level.toml --players 2 --ticks 480 --record match.replay");
    let first = desk.join(&address, "--inputs two.toml --player 0");
    let doomed = desk.join(&address, "--inputs two.toml --player 1");
    server.wait_for("the match started");
    let spectator = desk.join(&address, "--spectate --ticks 60");
    let watched = spectator.finish().exits(0).json();
    drop(doomed);
    let restarted = desk.join(&address, "--inputs two.toml");

    let [served, first, restarted] =
        [server, first, restarted].map(|process| process.finish().exits(0).json());
    assert_eq!([&first, &restarted, &watched].map(|it| &it["player"]), [&json!(0), &json!(1), &json!(null)]);
    assert!(first["first_tick"] == 0 && restarted["first_tick"].as_u64() >= Some(60));
    assert_eq!(watched["last_tick"], watched["first_tick"].as_u64().unwrap() + 60);
    for report in [&served, &first, &restarted] {
        assert_eq!((&report["last_tick"], &report["checksum"]), (&json!(480), &served["checksum"]));
    }
    [&first, &watched].into_iter().for_each(|report| desk.assert_recorded("match.replay", report));
    desk.spawn("verify match.replay").finish().exits(0);
    desk.spawn("run match.replay --trace match.jsonl").finish().exits(0);
    let trace = desk.trace("match.jsonl");
    assert_eq!(
        [0, 360, 480].map(|tick| trace[tick]["objects"].get("barrel").is_some()),
        [false, true, false]
    );
    let hero = &trace[360]["objects"]["hero"];
    assert!(hero["position"][2].as_f64().unwrap() < -10.0, "the script walked it: {hero}");
}

#[test]
fn a_killed_server_leaves_a_recording_that_opens_and_its_client_says_so() {
    be_the_game_if_asked();
    let desk = Desk::for_travellers();
    let (server, address) = desk.serve("level.toml --players 2 --record match.replay");
    let early = desk.join(&address, "--inputs two.toml --player 0 --ticks 120");
    let last = desk.join(&address, "--player 1");
    let early = early.finish().exits(0).json();
    desk.join(&address, "--spectate --ticks 130").finish().exits(0);
    drop(server);
    assert_eq!(last.finish().exits(1).says(&["lost the server at", &address]).json()["ok"], false);
    desk.spawn("verify match.replay.partial").finish().exits(1).says(&["cut off"]);
    desk.assert_recorded("match.replay.partial", &early);
    desk.spawn("run match.replay.partial --ticks 120 --trace match.jsonl").finish();
    assert!(desk.trace("match.jsonl")[120]["objects"].get("barrel").is_some(), "the level had changed");
}

#[cfg(unix)]
#[test]
fn a_server_that_is_asked_to_stop_ends_the_match_for_all_and_finishes_its_recording() {
    let desk = Desk::for_two();
    let (mut server, address) = desk.serve("--record match.replay");
    let client = desk.spawn(&format!("join {address} --json"));
    server.wait_for("the match started");
    desk.spawn(&format!("join {address} --spectate --ticks 30")).finish().exits(0).says(&["watched"]);
    let kill = format!("kill -TERM {}", server.child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(client.finish().exits(0).json()["checksum"], server.finish().exits(130).json()["checksum"]);
    desk.run("verify match.replay").exits(0);
}

#[test]
fn another_scene_is_refused_with_the_reason_and_the_match_goes_on() {
    let desk = Desk::for_two();
    desk.write("other.toml", crate::SCENE);
    let (server, address) = desk.serve("level.toml --ticks 10");
    desk.run(&format!("join {address} --scene other.toml")).exits(2).says(&["refused", "the scene differs"]);
    #[cfg(feature = "viewer")]
    desk.run(&format!("view other.toml --join {address} --settings none.toml"))
        .exits(2)
        .says(&["the scene differs"]);
    let joined = desk.join(&address, "--player 5 --inputs two.toml").finish();
    joined.exits(0).says(&["no [[input]] of player 5"]);
    server.finish().exits(0).says(&["a client was refused", "player 5 joined"]);
}

#[test]
fn listening_or_joining_beyond_loopback_needs_a_key_or_a_ticket() {
    let (desk, own) = (Desk::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    // This test holds the port, so a server that got as far as binding would give another error.
    let everywhere = format!("0.0.0.0:{}", own.local_addr().unwrap().port());
    let serve = format!("serve level.toml --listen {everywhere} --record match.replay");
    desk.run(&serve).exits(2).says(&["needs a key", "--key"]);
    desk.run("key server.key").exits(0);
    desk.run(&format!("{serve} --key server.key")).exits(2).says(&["--public"]);
    desk.run(&format!("join {everywhere} --scene level.toml")).exits(2).says(&["needs a ticket"]);
    assert_eq!(desk.files(), ["level.toml", "server.key", "walk.toml"]);
    desk.run(&format!("serve level.toml --listen {}", own.local_addr().unwrap())).exits(2).says(&["in use"]);
}

#[test]
fn a_key_and_a_ticket_let_a_player_in_and_are_private_and_replace_nothing_else() {
    let desk = Desk::for_two();
    desk.run("key server.key").exits(0);
    let key = String::from_utf8(desk.read("server.key")).unwrap();
    desk.run("key server.key").exits(2).says(&["server.key", "choose another"]);
    let typed = format!("\u{feff}{}\r\n", key.trim());
    let utf16 = typed.encode_utf16().flat_map(u16::to_le_bytes);
    desk.write("windows.key", utf16.collect::<Vec<_>>());

    let (server, address) = desk.serve("level.toml --key windows.key --ticks 10");
    let ticket =
        |out: &str| desk.run(&format!("ticket {address} --key server.key --user 7 --player 1 --out {out}"));
    for (out, status) in [("server.key", 2), ("level.toml", 2), ("7.ticket", 0), ("7.ticket", 0)] {
        ticket(out).exits(status);
    }
    assert_eq!(desk.read("server.key"), key.as_bytes());
    #[cfg(unix)]
    for secret in ["server.key", "7.ticket"] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&desk.path(secret).metadata().unwrap()) & 0o077, 0);
    }
    desk.join(&address, "--ticket server.key")
        .finish()
        .exits(2)
        .says(&["server.key: this is not a Tickwork ticket"]);
    let wrong = desk.run("serve level.toml --listen 127.0.0.1:0 --key 7.ticket");
    wrong.exits(2).says(&["7.ticket: a key is 64 hexadecimal digits"]);
    assert_eq!(desk.join(&address, "--ticket 7.ticket").finish().exits(0).json()["player"], 1);
    server.finish().exits(0).says(&["player 1 joined: user 7"]);
}
