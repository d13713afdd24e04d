"""Many worlds, stepped together."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as checks
from ._sim import FilePath, Sim, warn_of
from ._task import Function, Named, Options, Task
from ._terms import Rays
from .errors import InputError

MOST_WORLDS = 100_000
MOST_OBSERVED = 2**28
"""Numbers in a step. Rust ends the process when it cannot get memory."""

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Source: TypeAlias = FilePath | Sim | None
"""What episodes start from: a file or the built-in scene, as `Sim` takes them, or a sim's present state."""


class Batch:
    """Worlds that step in Rust, on every core, with the interpreter's lock released. It needs only NumPy.

    Arrays are indexed by world, and then by player. The results do not depend on the number of threads or worlds.
    """

    num_worlds: int
    players: tuple[int, ...]
    observation_size: int
    observation_slices: dict[str, slice]
    """Where each observation is, by name."""
    action_names: tuple[str, ...]
    """Of the columns."""
    num_choices: int | None
    """If the actions are discrete."""

    def __init__(self, source: Source = None, num_worlds: int = 1, **options: Unpack[Options]) -> None:
        task = Task.of(options)
        self.num_worlds = checks.whole("the number of worlds", num_worlds, 1, MOST_WORLDS)
        threads = None if task.threads is None else checks.whole("threads", task.threads, 1, 1024)
        start = source if isinstance(source, Sim) else Sim(source, game=task.game)
        self._game = start._game
        self._native = start._native.batch(task.json(), self.num_worlds, threads)

        self.players = tuple(task.aliases())
        edges = [0, *accumulate(self._native.widths)]
        self._terms = task.observations()
        self.observation_slices = dict(zip(self._terms, map(slice, edges, edges[1:]), strict=True))
        self.observation_size = edges[-1]
        checks.whole("the count of numbers observed", edges[-1] * len(self.players) * num_worlds, 1, MOST_OBSERVED)
        self.action_names = tuple(self._native.action_columns)
        self._choices = task.choice_table(self.action_names)
        self.num_choices = None if self._choices is None else len(self._choices)
        self._rewards, self._endings = task.reward_functions(), task.end_functions()

        self._begun = False
        self._ended = np.zeros(self.num_worlds, np.bool_)
        self._before = np.empty(0, np.float32)

    def observation_bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest that each number can be."""
        high = np.full(self.observation_size, np.finfo(np.float32).max, np.float32)
        low = -high
        for name, place in self.observation_slices.items():
            if isinstance(self._terms[name], Rays):
                low[place], high[place] = 0, 1
        return low, high

    def named(self, observations: Floats) -> Named:
        """Views of the observations by name. One of a single number has no axis of its own."""
        places = self.observation_slices.items()
        return {name: observations[..., at if at.stop - at.start > 1 else at.start] for name, at in places}

    def reset(self, seed: int | Sequence[int | None] | None = None, mask: ArrayLike | None = None) -> Floats:
        """Starts an episode in every world, or in those of `mask`, and returns the observations of all.

        World `i` gets `seed + i`. With none, a world's seed follows from its last, and its first is random.
        """
        wanted = np.ones(self.num_worlds, np.bool_) if mask is None else np.asarray(mask)
        if wanted.shape != (self.num_worlds,) or wanted.dtype != np.bool_:
            raise InputError(f"mask must be {self.num_worlds} booleans, not {wanted.dtype} of shape {wanted.shape}")
        if not self._begun and not wanted.all():
            raise InputError("the first reset must be of every world")
        if isinstance(seed, Sequence | np.ndarray):
            observations = self._reset_each(wanted, seed)
        elif seed is None and self._begun:
            observations = self._native.reset(wanted, None)
        else:
            first = secrets.randbits(62) if seed is None else checks.whole("seed", seed)
            seeds = np.uint64(first) + np.arange(self.num_worlds, dtype=np.uint64)
            observations = self._native.reset(wanted, seeds)
        self._begun = True
        self._ended &= ~wanted
        self._remember(observations)
        return observations

    def _reset_each(self, wanted: Flags, seeds: Sequence[int | None] | NDArray[Any]) -> Floats:
        if len(seeds) != self.num_worlds:
            raise InputError(f"there are {len(seeds)} seeds for {self.num_worlds} worlds")
        if not self._begun:
            seeds = [secrets.randbits(63) if seed is None else seed for seed in seeds]
        given = np.array([seed is not None for seed in seeds])
        numbers = np.array([0 if seed is None else checks.whole("seed", seed) for seed in seeds], np.uint64)
        if not given.all():
            self._native.reset(wanted & ~given, None)
        return self._native.reset(wanted & given, numbers)

    def step(self, actions: ArrayLike, *, autoreset: bool = True) -> tuple[Floats, NDArray[np.float64], Flags, Flags]:
        """Returns the observations, each player's reward, and whether each world terminated or was truncated.

        A world that ended on the last step starts its next episode on this one: its actions are ignored, and its
        rewards are 0. Until then, it can still be saved.
        """
        restart = self._ended if autoreset else np.zeros(self.num_worlds, np.bool_)
        rows = self._rows(actions, (self.num_worlds, len(self.players)))
        observations, rewards, terminated, truncated = self._native.step(rows, restart)
        self._ended = terminated | truncated
        if self._rewards or self._endings:
            before, self._before = self._before, observations.copy()
            for function in self._rewards:
                rewards += self._call(function, "reward", before, observations, restart)
            for function in self._endings:
                terminated |= self._call(function, "terminate", before, observations, restart).any(axis=1)
            self._ended |= terminated
        return observations, rewards, terminated, truncated

    def _checked(self, actions: ArrayLike, leading: tuple[int, ...]) -> NDArray[Any]:
        """`actions` as an array, whose shape is `leading` and then that of one player's action."""
        shape = leading if self._choices is not None else (*leading, len(self.action_names))
        try:
            array = np.asarray(actions)
        except (TypeError, ValueError) as error:
            raise InputError(f"the actions must be an array of shape {shape}: {error}") from None
        if array.shape != shape:
            columns = "" if self._choices is not None else f"; the columns are {', '.join(self.action_names)}"
            raise InputError(f"the actions must have the shape {shape}, not {array.shape}{columns}")
        if array.dtype.kind not in ("biuf" if self._choices is None else "iu"):
            wanted = "numbers" if self._choices is None else "whole numbers"
            raise InputError(f"the actions must be {wanted}, not {array.dtype}")
        return array

    def _rows(self, actions: ArrayLike, leading: tuple[int, int]) -> Floats:
        array = self._checked(actions, leading)
        if self._choices is None:
            return array.astype(np.float32, order="C")
        wrong = (array < 0) | (array >= len(self._choices))
        if wrong.any():
            world, at = np.argwhere(wrong)[0]
            raise InputError(
                f"the action of player {self.players[at]} in world {world} is {array[world, at]}, "
                f"and the choices go from 0 to {len(self._choices) - 1}"
            )
        return np.ascontiguousarray(self._choices[array])

    def _remember(self, observations: Floats) -> None:
        if self._rewards or self._endings:
            self._before = observations.copy()

    def _call(self, function: Function, what: str, before: Floats, after: Floats, restart: Flags) -> NDArray[Any]:
        rows = self.num_worlds * len(self.players)
        flat = [array.reshape(rows, self.observation_size) for array in (before, after)]
        result = np.array(function(self.named(flat[0]), self.named(flat[1])), np.float64)
        if result.shape != (rows,):
            raise InputError(f"the {what} function must return the shape {(rows,)}, not {result.shape}")
        result = result.reshape(self.num_worlds, len(self.players))
        result[restart] = 0
        if not np.isfinite(result).all():
            world, at = np.argwhere(~np.isfinite(result))[0]
            raise InputError(
                f"the {what} function returned {result[world, at]} for player {self.players[at]} in world {world}"
            )
        return result

    @property
    def seeds(self) -> NDArray[np.uint64]:
        """The seed of each world's episode."""
        return self._native.seeds()

    def sim(self, world: int = 0) -> Sim:
        """A fork of one world, to look at or to play on."""
        return Sim._wrap(self._native.sim(self._world(world)), self._game)

    def save_replay(self, path: FilePath, world: int = 0, *, previous: bool = False) -> None:
        """Writes a world's episode so far, or its last one, as an ordinary replay."""
        warn_of(self._native.save_replay(path, self._world(world), previous))

    def _world(self, world: int) -> int:
        return checks.whole("world", world, 0, self.num_worlds - 1)
