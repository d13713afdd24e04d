"""Many worlds at once."""

import math
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import tickwork
from support import COURSE, PITCH, YARD, report
from tickwork import Batch, Change, Count, Field, Input, Limit, Rays, Sim

SCATTER = {"hero": ([-6, 0, -6], [6, 0, 6])}


def random_play(batch: Batch, steps: int) -> None:
    rng = np.random.default_rng()
    for _ in range(steps):
        batch.step(rng.uniform(-1, 1, (batch.num_worlds, len(batch.players), len(batch.action_names))))


def test_a_world_is_the_sim_of_its_seed_and_inputs() -> None:
    batch = Batch(COURSE, 3, actions=["move", "yaw", "run"], frame_skip=30)
    batch.reset(seed=10)
    observations, *_ = batch.step(np.tile([0, 1, 0.5, 1], (3, 1, 1)))
    for world in range(3):
        sim = Sim(COURSE, seed=10 + world)
        sim.step({0: Input(move=(0, 1), yaw=90, buttons=["run"])}, ticks=30)
        assert batch.sim(world).checksum == sim.checksum
        assert tuple(batch.named(observations)["@self.position"][world, 0]) == sim.position("hero")
    assert len({batch.sim(world).checksum for world in range(3)}) == 3


def test_results_depend_on_neither_threads_nor_neighbours() -> None:
    actions = np.random.default_rng().uniform(-1, 1, (50, 9, 1, 5))
    options: Any = {"scatter": SCATTER, "max_steps": 12, "frame_skip": 3, "reward": {Change("prize.distance"): -1}}
    batches = [Batch(YARD, 9, threads=1, **options), Batch(YARD, 9, threads=4, **options), Batch(YARD, 1, **options)]
    for batch, seed in zip(batches, (5, 5, 13), strict=True):
        batch.reset(seed)
    for step in actions:
        for one, many, alone in zip(*(it.step(step[-it.num_worlds :]) for it in batches), strict=True):
            np.testing.assert_array_equal(one, many)
            np.testing.assert_array_equal(one[-1:], alone)
    assert len(set(batches[0].seeds) | set(range(5, 14))) == 18


def test_observations_are_in_the_agent_s_own_axes() -> None:
    observe: Any = [
        "prize.offset",
        Field("@nearest:coin", "distance", scale=0.1),
        "@self.yaw",
        "@nearest:wall:5.exists",
        Rays(3, spread=180, distance=16, detect=["wall", "floor"]),
        Rays(1, pitch=-90, distance=4, detect=["wall", "floor"], name="down"),
        Rays(2, distance=4, name="short"),
    ]
    batch = Batch(YARD, observe=observe, actions=["turn"], frame_skip=15, scatter={"hero": ([0, 0, 4], [0, 0, 4])})
    batch.reset()
    seen = batch.named(batch.step([[[1]]])[0][0, 0])
    assert seen["@self.yaw"] == pytest.approx(90, abs=0.01)
    assert seen["prize.offset"] == pytest.approx([9, 0.8, 0], abs=0.02)
    assert seen["@nearest:coin.distance"] == pytest.approx(math.hypot(9, 0.8) / 10, abs=0.01)
    assert seen["@nearest:wall:5.exists"] == 0
    assert seen["rays"] == pytest.approx([4 / 16, 1, 0, 8 / 16, 1, 0, 12 / 16, 1, 0], abs=1e-3)
    assert seen["down"] == pytest.approx([1 / 4, 0, 1], abs=0.01)
    assert seen["short"].tolist() == [1, 1]


def test_an_event_pays_ends_the_step_and_restarts_its_world_alone() -> None:
    batch = Batch(YARD, 2, actions=["move.y"], reward={"pickup": 3.0}, terminate="pickup", frame_skip=500, max_steps=2)
    start = batch.reset(0)
    _, rewards, terminated, truncated = batch.step([[[1]], [[0]]])
    assert (rewards.tolist(), terminated.tolist(), truncated.tolist()) == ([[3], [0]], [True, False], [False, False])
    assert batch.sim(0).position("hero")[2] == pytest.approx(-4.4, abs=0.3)
    observations, rewards, terminated, truncated = batch.step([[[1]], [[0]]])
    assert (rewards.any(), terminated.any(), truncated.tolist()) == (False, False, [False, True])
    np.testing.assert_array_equal(observations[0], start[0])


def test_fields_and_functions_pay_and_end_alike() -> None:
    def progress(before: dict[str, NDArray[np.float32]], after: dict[str, NDArray[np.float32]]) -> Any:
        return before["prize.distance"] - after["prize.distance"] + 0.5 * after["@self.grounded"]

    common: Any = {"observe": ["prize.distance", "@self.grounded"], "actions": ["move.y"], "frame_skip": 10}
    weights = {Change("prize.distance"): -1, "@self.grounded": 0.5}
    declared = Batch(YARD, 2, reward=weights, terminate=Limit("prize.distance", below=3), **common)
    computed = Batch(YARD, 2, reward=progress, terminate=lambda _, after: after["prize.distance"] < 3, **common)
    declared.reset(0)
    computed.reset(0)
    ended = 0
    for _ in range(30):
        ours, theirs = declared.step([[[1]], [[0.5]]]), computed.step([[[1]], [[0.5]]])
        np.testing.assert_allclose(ours[1], theirs[1], atol=1e-5)
        np.testing.assert_array_equal(ours[2], theirs[2])
        ended += ours[2].sum()
    assert ended >= 3


def test_a_new_nearest_object_is_no_change(tmp_path: Path) -> None:
    far = '{ position = [0, 0.8, 7], spawner = { item = "coin" } },\n    { name = "floor"'
    (scene := tmp_path / "two.toml").write_text(YARD.read_text().replace('{ name = "floor"', far))
    reward = {Change("@nearest:coin.distance"): -1.0}
    batch = Batch(scene, observe=["@nearest:coin.distance"], actions=["move.y"], reward=reward)
    batch.reset()
    steps = [batch.step([[[1]]]) for _ in range(150)]
    assert max(step[0].max() for step in steps) > 10
    assert min(step[1].min() for step in steps) > -0.2


def test_each_player_has_a_goal_of_their_own() -> None:
    teams = {0: {"goal": "north"}, 2: {"goal": "south"}}
    scored = Count("enter", object="@goal", other="ball")
    in_goal = {"ball": ([0, 0.5, -11.4], [0, 0.5, -11.4])}
    batch = Batch(PITCH, players=teams, observe=["@goal.position.z"], reward={scored: 1}, scatter=in_goal, frame_skip=5)
    assert batch.reset().tolist() == [[[-11.5], [11.5]]]
    assert batch.step(np.zeros((1, 2, 5)))[1].tolist() == [[1, 0]]


def test_any_object_can_be_a_player_s_own() -> None:
    batch = Batch(PITCH, players={7: {"self": "ball"}}, observe=["@self.position"])
    assert batch.reset().tolist() == [[[0, 0.5, 0]]]


def test_a_driver_s_own_object_is_the_vehicle(tmp_path: Path) -> None:
    wheels = [f"{{ position = [{x}, -0.3, {z}], radius = 0.35, drive = true }}" for x in (-1, 1) for z in (-1.3, 1.3)]
    car = "shape.box = [1.8, 0.6, 4], body.mass = 1200, vehicle = { player = 0, wheels = [" + ", ".join(wheels) + "] }"
    text = YARD.read_text().replace("character = { player = 0 }", f"position = [0, 0.65, 0], {car}")
    (scene := tmp_path / "car.toml").write_text(text)
    batch = Batch(scene, observe=["@self.local_velocity.z"], actions=["move"], frame_skip=45)
    batch.reset()
    assert batch.step([[[0, 1]]])[0].item() < -1
    assert batch.sim().object_of(0) == "hero"


def test_any_layout_of_actions_gives_the_same_step() -> None:
    actions = np.random.default_rng().uniform(-1, 1, (3, 4, 5))
    batch, seen = Batch(PITCH, 3, players=4, frame_skip=10), []
    for same in (
        actions,
        np.asfortranarray(actions, np.float32),
        actions.repeat(2, axis=2)[..., ::2],
        actions.tolist(),
    ):
        batch.reset(0)
        seen.append(batch.step(same)[0].tolist())
    assert seen == [seen[0]] * 4


def test_choices_stand_for_rows_of_actions() -> None:
    chosen = Batch(YARD, 3, choices=[{}, {"move": (0, 1), "run": 1}, {"turn": -1}], frame_skip=20)
    free = Batch(YARD, 3, actions=["move", "run", "turn"], frame_skip=20)
    chosen.reset(0)
    free.reset(0)
    rows = [[[0, 0, 0, -1]], [[0, 0, 0, 0]], [[0, 1, 1, 0]]]
    np.testing.assert_array_equal(chosen.step([[2], [0], [1]])[0], free.step(rows)[0])
    with pytest.raises(tickwork.InputError, match="player 0 in world 1 is -1, and the choices go from 0 to 2"):
        chosen.step([[0], [-1], [0]])


def advanced() -> Sim:
    sim = Sim(COURSE)
    sim.step({0: Input(move=(1, 0))}, ticks=45)
    return sim


@pytest.mark.parametrize(
    ("source", "options"),
    [(COURSE, {}), (YARD, {"scatter": SCATTER}), (PITCH, {"players": 4}), (None, {"players": 2}), (advanced(), {})],
)
def test_any_episode_is_an_ordinary_replay(source: Any, options: Any, tmp_path: Path) -> None:
    batch = Batch(source, 2, frame_skip=4, max_steps=30, **options)
    batch.reset()
    random_play(batch, 30)
    first = batch.sim(1)
    random_play(batch, 11)
    for sim, previous in ((first, True), (batch.sim(1), False)):
        batch.save_replay(replay := tmp_path / f"{previous}.replay", 1, previous=previous)
        assert report("verify", replay)[0]["ok"]
        played = report("run", replay)
        assert (played["last_tick"], played["checksum"]) == (sim.tick, sim.checksum)


def test_an_episode_s_replay_shows_an_edit_of_its_scene(tmp_path: Path) -> None:
    batch = Batch(YARD, frame_skip=60)
    batch.reset(99)
    batch.step([[[0, 1, 0, 0, 0]]])
    batch.save_replay(replay := tmp_path / "walk.replay")
    assert report("verify", replay, "--scene", YARD)[0]["ok"]
    (edited := tmp_path / "yard.toml").write_text(YARD.read_text().replace("player = 0", "player = 0, walk_speed = 1"))
    with pytest.raises(AssertionError, match="walk_speed"):
        report("verify", replay, "--scene", edited)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (np.zeros((3, 5)), r"must have the shape \(3, 1, 5\), not \(3, 5\); the columns are move.x, move.y, turn"),
        ([[[0] * 5], [[0, 0, math.nan, 0, 0]], [[0] * 5]], 'the action "turn" of player 0 in world 1 is NaN'),
        (np.full((3, 1, 5), -math.inf), '"move.x" of player 0 in world 0 is -inf'),
        (np.full((3, 1, 5), "1"), "must be numbers"),
        ([[[0] * 5], [[0]], [[0] * 5]], "must be an array of shape"),
        (None, "must have the shape"),
    ],
)
def test_bad_actions_step_no_world(actions: Any, message: str) -> None:
    batch = Batch(YARD, 3)
    batch.reset()
    with pytest.raises(tickwork.InputError, match=message):
        batch.step(actions)
    assert [batch.sim(world).tick for world in range(3)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observe": ["heor.position"]}, 'did you mean "hero"'),
        ({"observe": ["hero.positon"]}, 'did you mean "position"'),
        ({"observe": ["hero.position.w"]}, 'no axis of position called "w"'),
        ({"observe": ["hero.character.profile.radious"]}, 'did you mean "radius"'),
        ({"observe": ["floor.character.speed"]}, "floor has no `character`"),
        ({"observe": ["@nearest:con.offset"]}, 'did you mean "coin"'),
        ({"observe": ["@mate.offset"]}, 'no object called "@mate"'),
        ({"observe": [Rays(4, detect=["wal"])]}, 'did you mean "wall"'),
        ({"observe": [Rays(0)]}, "count of rays must be from 1"),
        ({"observe": [Rays(4), Rays(2)]}, "two observations are called 'rays'"),
        ({"observe": [Field("hero", "yaw", scale=math.nan)]}, "scale must be finite"),
        ({"actions": ["jmp"]}, 'did you mean "jump"'),
        ({"actions": ["turn", "yaw"]}, "set the same thing"),
        ({"reward": {"pikup": 1}}, 'did you mean "pickup"'),
        ({"reward": {"hero.position": 1}}, "takes one number, and hero.position has 3"),
        ({"reward": {Count("pickup", where={"item": "con"}): 1}}, 'did you mean "coin"'),
        ({"reward": "pickup"}, "reward must be a dict"),
        ({"terminate": Limit("hero.yaw")}, "needs `below` or `above`"),
        ({"scatter": {"hero": ([0, 0], [1, 1])}}, "must be 3 numbers"),
        ({"players": 2}, "needs the object of player 1"),
        ({"frame_skip": 0}, "frame_skip must be from 1"),
        ({"frameskip": 4}, "did you mean 'frame_skip'"),
    ],
)
def test_a_bad_option_is_refused_at_once(options: Any, message: str) -> None:
    with pytest.raises(tickwork.InputError, match=message):
        Batch(YARD, **options)


def test_a_function_s_result_is_checked() -> None:
    for result, message in ((0.0, r"the shape \(2,\), not \(\)"), ([0, math.nan], "nan for player 0 in world 1")):
        batch = Batch(YARD, 2, reward=lambda *_, result=result: result)
        with pytest.raises(tickwork.InputError, match="call reset first"):
            random_play(batch, 1)
        batch.reset()
        with pytest.raises(tickwork.InputError, match=message):
            random_play(batch, 1)


def test_python_runs_while_a_batch_steps() -> None:
    batch = Batch(None, 2, frame_skip=600)
    batch.reset()
    stepping = threading.Thread(target=batch.step, args=(np.zeros((2, 1, 5), np.float32),))
    stepping.start()
    # Only while the step is under way can the batch be found busy.
    with pytest.raises(RuntimeError, match="borrowed"):  # noqa: PT012
        while stepping.is_alive():
            batch.sim(0)
            time.sleep(0.001)
    stepping.join()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_step_its_parent_s_batch() -> None:
    batch = Batch(YARD, 8, threads=2)
    batch.reset()
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            random_play(batch, 5)
        finally:
            os._exit(batch.sim(7).tick)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
