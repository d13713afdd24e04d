"""One world, beside the command line."""

import copy
import json
import math
import pickle
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import tickwork
from support import COURSE, ROOT, YARD, command, report
from tickwork import Command, Input, Sim

FORWARD = {0: Input(move=(0, 1))}


def test_steps_give_the_checksum_of_the_same_script(tmp_path: Path) -> None:
    rng = np.random.default_rng()
    sim, script = Sim(COURSE, seed=7), ""
    for start in range(0, 300, 10):
        move, yaw, pitch = rng.uniform(-5, 5, 2) ** 3 / 25, rng.uniform(-800, 800), rng.uniform(-100, 100)
        keys = {"move": move.tolist(), "yaw": yaw, "pitch": pitch, "buttons": [str(rng.choice(["run", "jump"]))]}
        keys = {key: value for key, value in keys.items() if rng.random() < 0.6}
        if rng.random() < 0.2:
            keys["yaw"] = "own"
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        script += "\n".join(["[[input]]", f"from = {start}", f"to = {start + 7}", *lines, ""])
        sim.step({0: Input(**keys)}, ticks=7)
        sim.step(ticks=3)
    (file := tmp_path / "inputs.toml").write_text(script)
    assert sim.tick == 300
    assert sim.checksum == report("run", COURSE, "--seed", 7, "--inputs", file, "--ticks", 300)["checksum"], script


def test_a_script_and_no_input_play_as_run_does() -> None:
    sim, script = Sim(COURSE), COURSE.with_suffix(".inputs.toml")
    sim.play(script)
    expected = report("run", COURSE, "--inputs", script)
    assert (sim.tick, sim.checksum) == (expected["last_tick"], expected["checksum"])
    idle = Sim(COURSE)
    idle.step(ticks=50)
    assert idle.checksum == report("run", COURSE, "--ticks", 50)["checksum"]


def test_objects_are_read_by_name() -> None:
    sim = Sim(YARD)
    sim.step({0: Input(move=(0, 1), yaw=90)}, ticks=60)
    x, y, z = sim.position("hero")
    speed = sim.component("hero", "character")["profile"]["walk_speed"]
    assert -speed <= x < -speed / 2
    assert (y, z) == pytest.approx((0, 0), abs=0.02)
    assert sim.velocity("hero") == pytest.approx((-speed, 0, 0), abs=0.01)
    assert sim.forward("hero") == pytest.approx((-1, 0, 0), abs=1e-5)
    assert sim.rotation("hero") == pytest.approx((0, 0.5**0.5, 0, 0.5**0.5))
    assert sim.spin("floor") == (0, 0, 0)
    assert sim.grounded("hero")
    assert sim.components("hero")["transform"]["position"] == (x, y, z)
    assert (sim.object_of(0), sim.object_of(1)) == ("hero", None)
    assert [sim.kind(wall) for wall in sim.objects("wall")] == ["wall"] * 4


def test_events_have_their_objects_and_details() -> None:
    sim = Sim(YARD)
    while not sim.events("pickup"):
        assert sim.visible("prize")
        assert sim.tick < 600
        sim.step(FORWARD)
    (event,) = sim.events("pickup")
    assert (event.tick, event.object, event.other, event.details["item"]) == (sim.tick, "prize", "hero", "coin")
    assert not sim.visible("prize")


def test_rays_meet_what_is_there() -> None:
    sim = Sim(YARD)
    hit = sim.cast_ray((0, 5, 0), (0, -2, 0), exclude="hero")
    assert hit == ("floor", pytest.approx(5), pytest.approx((0, 0, 0), abs=1e-2), pytest.approx((0, 1, 0)))
    assert sim.cast_ray((0, 5, 0), (0, -1, 0), 10).object == "hero"
    assert sim.cast_ray((0, 1, 0), (1, 0, 0), 20, radius=0.5, kind="wall").distance == pytest.approx(7.5, abs=0.01)
    assert sim.cast_ray((0, 5, 0), (0, -1, 0), layers=[3]) is None
    assert sim.cast_ray((0, 5, 0), (0, -1, 0), layers="none") is None
    assert sim.cast_ray((0, 5, 0), (0, -1, 0), layers=[3, "all"]) is not None


@pytest.mark.parametrize("twin_of", [Sim.fork, copy.copy, copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))])
def test_a_copy_goes_on_alike_and_apart(twin_of: Callable[[Sim], Sim]) -> None:
    sim = Sim(seed=3)
    sim.step(FORWARD, ticks=400)
    twin, state = twin_of(sim), sim.save()
    twin.step(FORWARD, ticks=100)
    assert (sim.tick, state.tick) == (400, 400)
    sim.step(ticks=30)
    sim.restore(state)
    sim.step(FORWARD, ticks=100)
    assert sim.checksum == twin.checksum


def test_a_pickle_needs_no_file(tmp_path: Path) -> None:
    sim = Sim(scene := Path(shutil.copy(YARD, tmp_path)))
    pickled = pickle.dumps(sim)
    scene.unlink()
    assert pickle.loads(pickled).checksum == sim.checksum


def test_a_recording_verifies_and_seeks(tmp_path: Path) -> None:
    sim, checksums, replay = Sim(COURSE, seed=5), [], tmp_path / "walk.replay"
    with sim.record(replay):
        for _ in range(200):
            checksums.append(sim.checksum)
            sim.step(FORWARD)
        with pytest.raises(tickwork.UnknownNameError):
            sim.step(commands=[Command("kick")])
        with pytest.raises(tickwork.InputError, match="cannot restore while recording"):
            sim.restore(sim.save())
    assert report("verify", replay, "--scene", COURSE) == [{"file": str(replay), "ok": True, "ticks": 200}]
    again = Sim(replay)
    assert (again.tick, again.last_tick) == (0, 200)
    for tick in (150, 151, 20, 199):
        again.seek(tick)
        assert again.checksum == checksums[tick]
    again.step(FORWARD)
    assert again.checksum == sim.checksum
    with pytest.raises(tickwork.InputError, match="no tick 201"):
        again.seek(201)


def test_a_recording_outlasts_an_exception_and_a_change_of_folder(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    sim = Sim(YARD)
    with pytest.raises(KeyError), sim.record("cut.replay"):  # noqa: PT012
        sim.step(FORWARD, ticks=5)
        monkeypatch.chdir(ROOT)
        raise KeyError
    assert report("verify", tmp_path / "cut.replay")[0]["ticks"] == 5


def test_a_save_goes_on_in_either_program(tmp_path: Path) -> None:
    sim, save = Sim(COURSE), tmp_path / "half.save"
    sim.step({0: Input(move=(0, 1), yaw=20)}, ticks=90)
    sim.write_save(save)
    opened = Sim(save)
    opened.step(ticks=40)
    assert (opened.tick, opened.checksum) == (130, report("run", save, "--ticks", 40)["checksum"])


def test_a_replay_of_the_first_release_follows_its_stored_states() -> None:
    replay = ROOT / "tests" / "format-1" / "visit.replay"
    sim = Sim(replay, game="heist")
    assert sim.last_tick
    sim.seek(sim.last_tick)
    assert sim.checksum == report("run", replay, game="heist")["checksum"]


def test_a_bad_file_raises_the_message_of_the_command_line(tmp_path: Path) -> None:
    (scene := tmp_path / "typo.toml").write_text("[[object]]\npositon = [0, 1, 0]\n")
    (replay := tmp_path / "noise.replay").write_bytes(b"noise" * 20)
    for file in (scene, replay, tmp_path / "absent.toml"):
        with pytest.raises(tickwork.FileError) as raised:
            Sim(file)
        assert f"error: {raised.value}\n" == command("run", file).stderr


def test_an_output_replaces_no_file_of_another_kind(tmp_path: Path) -> None:
    sim = Sim(scene := Path(shutil.copy(YARD, tmp_path)))
    with pytest.raises(tickwork.FileError, match="would replace"):
        sim.write_save(scene)
    with pytest.raises(tickwork.FileError, match="would replace"), sim.record(scene):
        pass
    assert scene.read_bytes() == YARD.read_bytes()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda sim: sim.position("heor"), 'no object called "heor"; did you mean "hero"'),
        (lambda sim: sim.position("#99999"), "does not exist"),
        (lambda sim: sim.component("hero", "charactre"), 'did you mean "character"'),
        (lambda sim: sim.component("floor", "character"), "floor has no `character`"),
        (lambda sim: sim.resource("score"), 'no resource called "score"'),
        (lambda sim: sim.events("pikup"), 'did you mean "pickup"'),
        (lambda sim: sim.objects("wal"), 'did you mean "wall"'),
        (lambda sim: sim.step({0: Input(buttons=["jmup"])}), 'did you mean "jump"'),
        (lambda sim: sim.step({0: Input(channels={"aim": 1})}), 'no channel called "aim"'),
        (lambda sim: sim.step({0: Input(move=(math.nan, 0))}), "move must be finite, but is nan"),
        (lambda sim: sim.step({0: Input(move=(0, 1, 0))}), "move must be 2 numbers"),
        (lambda sim: sim.step({0: Input(yaw=math.inf)}), "yaw must be finite"),
        (lambda sim: sim.step({64: Input()}), "from 0 to 63, but is 64"),
        (lambda sim: sim.step(Input()), "must be a dict"),
        (lambda sim: sim.step(ticks=-1), "ticks must be from 1"),
        (lambda sim: sim.cast_ray((0, 0, math.nan), (0, 1, 0)), "origin must be finite"),
        (lambda sim: sim.cast_ray((0, 0, 0), (0, 0, 0)), "direction must not be zero"),
        (lambda sim: sim.restore("state"), "not a state"),
        (lambda sim: sim.restore(Sim().save()), "game|rules"),
        (lambda sim: sim.seek(0), "opened from a replay"),
        (lambda sim: Sim(YARD, seed=-1), "seed must be from 0"),
        (lambda sim: Sim(YARD, game="json"), "not a module that"),
    ],
)
def test_a_bad_argument_says_which_and_changes_nothing(call: Callable[[Sim], object], message: str) -> None:
    sim = Sim(YARD)
    before = sim.checksum
    with pytest.raises(tickwork.InputError, match=message):
        call(sim)
    assert (sim.tick, sim.checksum) == (0, before)
