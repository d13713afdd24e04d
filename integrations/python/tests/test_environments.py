"""Gymnasium's and PettingZoo's interfaces, by their own checks."""

import pickle
import re
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from pettingzoo.test import parallel_api_test, parallel_seed_test

import tickwork
from support import COURSE, EXAMPLES, HEIST, PITCH, ROOT, YARD, python, report

TASK: Any = {
    "reward": {"pickup": 1, tickwork.Change("prize.distance"): -0.1},
    "terminate": "pickup",
    "scatter": {"hero": ([-1, 0, -4], [1, 0, -3])},
    "frame_skip": 6,
    "max_steps": 9,
}


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (COURSE, {}),
        (YARD, TASK),
        (YARD, {"choices": [{}, {"move": (0, 1)}, {"turn": 1}]}),
        (None, {"actions": ["move", "turn", "pitch", "fire"]}),
        (HEIST / "street.toml", {"game": "heist"}),
    ],
)
def test_check_env(source: Any, options: Any) -> None:
    check_env(tickwork.make(source, **options))


@pytest.mark.parametrize(("source", "options"), [(PITCH, {}), (None, {}), (PITCH, {"choices": [{}, {"jump": 1}]})])
def test_parallel_api(source: Any, options: Any) -> None:
    def make() -> Any:
        return tickwork.make_parallel(source, players=4, frame_skip=2, max_steps=100, **options)

    parallel_api_test(make(), num_cycles=200)
    parallel_seed_test(make, num_cycles=50)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_environment_equals_gymnasium_s_own_loop(mode: AutoresetMode) -> None:
    ours = tickwork.make_vec(YARD, num_envs=5, autoreset_mode=mode, **TASK)
    theirs: Any = SyncVectorEnv([lambda: tickwork.make(YARD, **TASK)] * 5, autoreset_mode=mode)
    assert isinstance(ours, gymnasium.vector.VectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(seed=4), theirs.reset(seed=4), exact=True)
    endings = np.zeros(2)
    for _ in range(100):
        actions = ours.action_space.sample()
        actions[0] = [0, 1, 0, 0, 1]
        step = ours.step(actions)
        assert data_equivalence(step, theirs.step(actions), exact=True)
        assert step[0] in ours.observation_space
        endings += [step[2].sum(), step[3].sum()]
        if mode is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            resets = [it.reset(options={"reset_mask": ended}) for it in (ours, theirs)]
            assert data_equivalence(*resets, exact=True)
    assert endings.all()


def test_gymnasium_makes_it_by_id_and_pickles_it() -> None:
    env = gymnasium.make("tickwork.gym:tickwork/Sim-v0", source=YARD, **TASK)
    twin = pickle.loads(pickle.dumps(env.unwrapped))
    np.testing.assert_array_equal(env.reset(seed=1)[0], twin.reset(seed=1)[0])
    many = gymnasium.make_vec("tickwork/Sim-v0", 3, source=YARD, **TASK)
    np.testing.assert_array_equal(many.reset(seed=[0, 1, None])[0][1], twin.reset(seed=1)[0])


def test_errors_speak_of_the_caller_s_own_shapes_and_agents() -> None:
    env, match = tickwork.make(YARD), tickwork.make_parallel(PITCH, players=2)
    env.reset()
    match.reset()
    with pytest.raises(tickwork.InputError, match=r"shape \(5,\), not \(4,\)"):
        env.step(np.zeros(4))
    with pytest.raises(tickwork.InputError, match=r"player_1: .* not \(\)"):
        match.step({"player_0": np.zeros(5), "player_1": 0})
    with pytest.raises(tickwork.InputError, match="no action for player_1"):
        match.step({"player_0": np.zeros(5)})
    with pytest.raises(tickwork.UnknownNameError, match="no agent called 'blue'"):
        match.step({"blue": np.zeros(5)})
    with pytest.raises(tickwork.InputError, match="has one player"):
        tickwork.make(PITCH, players=2)


def test_the_example_learns_to_reach_the_coin(tmp_path: Path) -> None:
    done = python(EXAMPLES / "learn.py", "--seed", np.random.default_rng().integers(1000), cwd=tmp_path)
    shares = [int(share) for share in re.findall(r"(\d+)% reach", done.stdout)]
    reached = re.search(r"from (\d+) of 256", done.stdout)
    assert reached, done.stderr
    assert shares[0] < 50 < 240 < int(reached[1]), done.args
    assert report("run", tmp_path / "learned.replay")["events"]["pickup"] >= 1


def test_the_manual_s_code_runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for scene in (YARD, PITCH):
        (tmp_path / scene.name).write_bytes(scene.read_bytes())
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    assert [it["ok"] for it in report("verify", tmp_path)] == [True, True]
