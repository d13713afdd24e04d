"""Gymnasium's interfaces, on a `Batch`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._batch import Batch, Flags, Floats, Source
from ._games import module_name
from ._sim import FilePath, Sim
from ._task import Options
from .errors import InputError

__all__ = ["Env", "VectorEnv"]

ENV_ID = "tickwork/Sim-v0"


def spaces_of(batch: Batch) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """One player's observations and actions."""
    observations = spaces.Box(*batch.observation_bounds(), dtype=np.float32)
    if batch.num_choices is not None:
        return observations, spaces.Discrete(batch.num_choices)
    return observations, spaces.Box(-1, 1, (len(batch.action_names),), np.float32)


def portable(options: Options) -> Options:
    """The same, in a form that can be pickled and copied."""
    return {**options, "game": module_name(options.get("game"))}


def refuse_rendering(render_mode: str | None) -> None:
    if render_mode is not None:
        raise InputError(f"there is no render mode {render_mode!r}: `save_replay` an episode, and `view` that")


def _solo(source: Source, worlds: int, options: Options) -> Batch:
    batch = Batch(source, worlds, **options)
    if len(batch.players) != 1:
        raise InputError("a Gymnasium environment has one player: for more, use `make_parallel` or `Batch`")
    return batch


class Env(gymnasium.Env[Floats, Any], EzPickle):
    """One world and one player. A pickle holds its options, and not its episode."""

    def __init__(self, source: Source = None, *, render_mode: str | None = None, **options: Unpack[Options]) -> None:
        refuse_rendering(render_mode)
        EzPickle.__init__(self, source, **portable(options))
        self.batch = _solo(source, 1, options)
        self.observation_space, self.action_space = spaces_of(self.batch)
        arguments = {"source": source, **portable(options)}
        self.spec = gymnasium.envs.registration.EnvSpec(ENV_ID, f"{__name__}:Env", kwargs=arguments)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        observations = self.batch.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return observations[0, 0], {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        actions = self.batch._checked(action, ())[None, None]
        observations, rewards, terminated, truncated = self.batch.step(actions, autoreset=False)
        return observations[0, 0], float(rewards[0, 0]), bool(terminated[0]), bool(truncated[0]), {}

    def sim(self) -> Sim:
        """A fork of the world."""
        return self.batch.sim()

    def save_replay(self, path: FilePath, *, previous: bool = False) -> None:
        """Writes the episode so far, or the last one, as an ordinary replay."""
        self.batch.save_replay(path, previous=previous)


class VectorEnv(gymnasium.vector.VectorEnv[Floats, Any, NDArray[Any]], EzPickle):
    """Many worlds with one player each, stepped by one call into Rust."""

    def __init__(
        self,
        source: Source = None,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        refuse_rendering(render_mode)
        EzPickle.__init__(self, source, num_envs, autoreset_mode=autoreset_mode, **portable(options))
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self.batch = _solo(source, num_envs, options)
        self.num_envs = self.batch.num_worlds
        self.single_observation_space, self.single_action_space = spaces_of(self.batch)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        observations = self.batch.reset(seed, (options or {}).get("reset_mask"))
        super().reset(seed=seed if isinstance(seed, int) else None)
        return observations[:, 0], {}

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        rows = self.batch._checked(actions, (self.num_envs,))[:, None]
        autoreset = self.autoreset_mode is AutoresetMode.NEXT_STEP
        observations, rewards, terminated, truncated = self.batch.step(rows, autoreset=autoreset)
        infos: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            final = np.full(self.num_envs, None, object)
            for world in np.flatnonzero(ended):
                final[world] = observations[world, 0]
            infos = {"final_obs": final, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}
            observations = self.batch.reset(mask=ended)
        return observations[:, 0], rewards[:, 0], terminated, truncated, infos

    def sim(self, index: int) -> Sim:
        """A fork of one world."""
        return self.batch.sim(index)

    def save_replay(self, path: FilePath, index: int = 0, *, previous: bool = False) -> None:
        """Writes one world's episode so far, or its last one, as an ordinary replay."""
        self.batch.save_replay(path, index, previous=previous)


gymnasium.register(ENV_ID, f"{__name__}:Env", vector_entry_point=f"{__name__}:VectorEnv")
