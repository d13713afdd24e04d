"""PettingZoo's parallel interface, on a `Batch`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pettingzoo
from gymnasium import spaces
from gymnasium.utils import EzPickle
from numpy.typing import ArrayLike

from ._batch import Batch, Floats, Source
from ._sim import FilePath, Sim
from ._task import Options
from .errors import InputError, UnknownNameError
from .gym import portable, refuse_rendering, spaces_of

__all__ = ["ParallelEnv"]


class ParallelEnv(pettingzoo.ParallelEnv[str, Floats, Any], EzPickle):
    """One world, whose agents are `player_0` and so on. The episode ends for all of them at once."""

    def __init__(self, source: Source = None, *, render_mode: str | None = None, **options: Unpack[Options]) -> None:
        refuse_rendering(render_mode)
        EzPickle.__init__(self, source, **portable(options))
        self.metadata = {"name": "tickwork_v0", "render_modes": [], "is_parallelizable": True}
        self.render_mode = None
        self.batch = Batch(source, 1, **options)
        self.possible_agents = [f"player_{player}" for player in self.batch.players]
        self.agents = []
        pairs = {agent: spaces_of(self.batch) for agent in self.possible_agents}
        self.observation_spaces = {agent: pair[0] for agent, pair in pairs.items()}
        self.action_spaces = {agent: pair[1] for agent, pair in pairs.items()}
        low, high = (np.tile(bound, len(pairs)) for bound in self.batch.observation_bounds())
        self.state_space = spaces.Box(low, high, dtype=np.float32)
        self._state: Floats = np.zeros(low.shape, np.float32)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self._known(agent)]

    def _known(self, agent: str) -> str:
        if agent not in self.possible_agents:
            raise UnknownNameError(f"there is no agent called {agent!r}; there are {', '.join(self.possible_agents)}")
        return agent

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, dict[str, Any]]]:
        observations = self._share(self.batch.reset(seed))
        self.agents = list(self.possible_agents)
        return observations, {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]:
        agents = self.agents
        if not agents:
            raise InputError("no episode is under way: call reset")
        if missing := set(agents) - set(map(self._known, actions)):
            raise InputError(f"there is no action for {', '.join(sorted(missing))}")
        rows = np.stack([self._checked(agent, actions[agent]) for agent in agents])
        observations, rewards, terminated, truncated = self.batch.step(rows[None], autoreset=False)
        if terminated[0] or truncated[0]:
            self.agents = []
        return (
            self._share(observations),
            dict(zip(agents, rewards[0].tolist(), strict=True)),
            dict.fromkeys(agents, bool(terminated[0])),
            dict.fromkeys(agents, bool(truncated[0])),
            {agent: {} for agent in agents},
        )

    def _checked(self, agent: str, action: ArrayLike) -> ArrayLike:
        try:
            return self.batch._checked(action, ())
        except InputError as error:
            raise InputError(f"{agent}: {error}") from None

    def _share(self, observations: Floats) -> dict[str, Floats]:
        self._state = observations.flatten()
        return dict(zip(self.possible_agents, observations[0], strict=True))

    def state(self) -> Floats:
        """Every agent's observations, end to end."""
        return self._state.copy()

    def render(self) -> None:
        """Nothing: `save_replay` an episode, and `view` that."""

    def sim(self) -> Sim:
        """A fork of the world."""
        return self.batch.sim()

    def save_replay(self, path: FilePath, *, previous: bool = False) -> None:
        """Writes the episode so far, or the last one, as an ordinary replay."""
        self.batch.save_replay(path, previous=previous)
