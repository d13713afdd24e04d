"""A game's own module, which is tests/game, and the arena."""

import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tickwork
from support import ATTIC, HEIST, report
from tickwork import Batch, Change, Command, Count, Field, Input, Sim

STREET = HEIST / "street.toml"


def test_commands_channels_components_and_resources_go_by_name() -> None:
    sim = Sim(STREET, game="heist")
    assert sim.component("plate", "trigger") == {"opens": "door"}
    sim.step({0: Input(move=(0, 1), channels={"share": 3}), 1: Input()}, ticks=120)
    assert sim.resource("scores") == {0: 7, 1: 3}
    sim.step(commands=[Command("give", {"to": 1, "coins": np.int64(5)}, player=0)], ticks=3)
    assert sim.resource("scores") == {0: 2, 1: 8}
    thief = sim.object_of(1)
    assert thief is not None
    sim.step({1: Input(present=False)})
    assert [event.details["player"] for event in sim.events("left")] == [1]
    assert not sim.exists(thief)


def test_a_pickle_finds_its_game_and_later_levels() -> None:
    sim = Sim(STREET, game="heist")
    twin, script = pickle.loads(pickle.dumps(sim)), HEIST / "heist.inputs.toml"
    twin.play(script, ticks=2000)
    assert twin.level == "bank"
    assert twin.checksum == report("run", STREET, "--inputs", script, "--ticks", 2000, game="heist")["checksum"]


def test_a_scene_of_another_game_says_so() -> None:
    with pytest.raises(tickwork.FileError, match='this is for the game "heist"'):
        Sim(STREET)


def endless() -> list[Any]:
    loop: list[Any] = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (Command("giv"), 'did you mean "give"'),
        (Command("give", {"to": 1, "coin": 1}), "coins"),
        (Command("give", {"to": 1, "coins": math.nan}), "give.coins: must be a finite number"),
        (Command("give", {"to": 1, "coins": 10**30}), "does not fit"),
        (Command("give", {"to": {1}}), "cannot hold a set"),
        (Command("give", endless()), "may nest only"),
    ],
)
def test_a_bad_command_is_refused(command: Command, message: str) -> None:
    sim = Sim(STREET, game="heist")
    with pytest.raises(tickwork.InputError, match=message):
        sim.step(commands=[command])
    assert sim.tick == 0


def test_a_command_names_an_object_by_name_or_id() -> None:
    sim = Sim(ATTIC, game="heist")
    (floor,) = set(sim.objects()) - {"hero"}
    marks = [{"target": "hero", "points": 1}, {"target": sim.id(floor), "points": 2}]
    sim.step(commands=[Command("mark", mark) for mark in marks])
    assert [sim.component(name, "marks") for name in ("hero", floor)] == [[1], [2]]


def test_a_list_is_padded_to_its_size_and_refused_past_it() -> None:
    sim = Sim(ATTIC, game="heist")
    sim.step(commands=[Command("mark", {"target": "hero", "points": points}) for points in (4, 5)])
    assert Batch(sim, observe=[Field("hero", "marks", size=3)]).reset().tolist() == [[[4, 5, 0]]]
    with pytest.raises(tickwork.InputError, match=r"hero\.marks has 2 numbers now, and room for 1"):
        Batch(sim, observe=[Field("hero", "marks", size=1)]).reset()


def test_a_panic_is_an_exception_and_leaves_a_replay_of_itself(tmp_path: Path) -> None:
    batch = Batch(ATTIC, 2, game="heist", actions=["move", "use"], max_steps=None)
    batch.reset(0)
    with pytest.raises(tickwork.SimError, match=r"world 1: .*panicked: the fuse was lit"):  # noqa: PT012
        for step in range(1000):
            batch.step([[[0, 0, 0]], [[1, 1, step % 2]]])
    batch.save_replay(replay := tmp_path / "boom.replay", 1)
    assert "the fuse was lit" in report("inspect", replay, game="heist")["fault"]
    batch.reset(mask=np.array([False, True]))
    batch.step(np.zeros((2, 1, 3)))
    assert (batch.sim(0).level, batch.sim(1).tick) == ("cellar", 1)


def test_a_game_s_channel_and_resource_serve_as_action_and_reward() -> None:
    batch = Batch(
        STREET,
        game="heist",
        players=2,
        observe=["@world.scores.0", "@world.scores.1", "@nearest:coin.exists"],
        actions=["move.y", "share"],
        reward={Change("@world.scores.1"): 1.0},
        frame_skip=120,
    )
    assert batch.reset(0)[0, 0].tolist() == [0, 0, 1]
    observations, rewards, _, _ = batch.step([[[1, 0.5], [0, -1]]])
    assert observations[0, 0].tolist() == [6, 4, 0]
    assert rewards.tolist() == [[4, 4]]


def test_the_arena_is_observed_through_deaths() -> None:
    deaths = Count("killed", where={"victim.Player": "@self"}, name="deaths")
    observe = ["@self.fighter.health", "@world.match.phase.Playing", "@nearest:fighter:2.distance", "killed", deaths]
    batch = Batch(None, 1, observe=observe, reward={deaths: -1.0}, frame_skip=10, max_steps=None)
    first = batch.named(batch.reset(1)[0, 0])
    assert (first["@self.fighter.health"], first["@world.match.phase.Playing"]) == (100, 0)
    for _ in range(1000):
        observations, rewards, _, _ = batch.step(np.zeros((1, 1, 5)))
        if rewards.any():
            break
    last = batch.named(observations[0, 0])
    assert (rewards[0, 0], last["killed"], last["deaths"], last["@self.fighter.health"]) == (-1, 1, 1, 0)
    assert batch.sim().object_of(0) is None


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ("@self.fighter.helth", 'did you mean "health"'),
        ("@self.fighter", "not a number"),
        ("@world.match.phase.Playng", 'did you mean "Playing"'),
        ("@world.mach.round", 'did you mean "match"'),
        ("@nearest:grenade.grenade.fuze", 'did you mean "fuse"'),
    ],
)
def test_a_game_s_field_is_checked_at_once(observation: str, message: str) -> None:
    with pytest.raises(tickwork.InputError, match=message):
        Batch(observe=[observation])
