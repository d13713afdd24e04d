"""The options that every kind of environment takes, and their form for the Rust half."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks as checks
from ._games import Game
from ._terms import Aliases, Change, Count, Field, Limit, Rays, Term, limit_spec, reward_spec, term_of
from .errors import InputError

Named: TypeAlias = dict[str, NDArray[np.float32]]
Function: TypeAlias = Callable[[Named, Named], ArrayLike]
"""Of the observations before and after a step, by name. Each has a row for every agent of every world."""
Weights: TypeAlias = Mapping[Any, float]
"""From a name, a `Field`, a `Count` or a `Change`."""
Ending: TypeAlias = str | Field | Count | Limit | Function

DEFAULT_OBSERVATIONS = ("@self.position", "@self.forward", "@self.local_velocity", "@self.grounded", Rays(8))


class Options(TypedDict, total=False):
    """The keywords of `Batch`, `make`, `make_vec` and `make_parallel`."""

    game: Game
    players: int | Sequence[int] | Mapping[int, Aliases]
    observe: Sequence[str | Term]
    actions: Sequence[str]
    choices: Sequence[Mapping[str, float | Sequence[float]]] | None
    reward: Weights | Function | Sequence[Weights | Function]
    terminate: Ending | Sequence[Ending]
    frame_skip: int
    max_steps: int | None
    turn_speed: float
    scatter: Mapping[str, tuple[Sequence[float], Sequence[float]]]
    keep_actions: bool
    threads: int | None


@dataclass
class Task:
    """`Options`, with their defaults."""

    game: Game = None
    players: int | Sequence[int] | Mapping[int, Aliases] = 1
    observe: Sequence[str | Term] = DEFAULT_OBSERVATIONS
    actions: Sequence[str] = ("move", "turn", "jump", "run")
    choices: Sequence[Mapping[str, float | Sequence[float]]] | None = None
    reward: Weights | Function | Sequence[Weights | Function] = ()
    terminate: Ending | Sequence[Ending] = ()
    frame_skip: int = 1
    max_steps: int | None = 1000
    turn_speed: float = 360.0
    scatter: Mapping[str, tuple[Sequence[float], Sequence[float]]] = field(default_factory=dict)
    keep_actions: bool = True
    threads: int | None = None

    @classmethod
    def of(cls, options: Options) -> Task:
        known = [option.name for option in fields(cls)]
        for name in options.keys() - known:
            near = "".join(f"; did you mean {word!r}?" for word in get_close_matches(name, known, 1))
            raise InputError(f"there is no option called {name!r}{near}")
        if options.get("choices") is not None and "actions" in options:
            raise InputError("give `actions` or `choices`, not both")
        return cls(**options)

    def aliases(self) -> dict[int, Aliases]:
        """By player."""
        if isinstance(self.players, int):
            return {player: {} for player in range(checks.whole("players", self.players, 1, 64))}
        names = self.players if isinstance(self.players, Mapping) else {}
        found = {checks.player(player): names.get(player, {}) for player in self.players}
        if not found or len(found) != len(self.players):
            raise InputError(f"players must name at least one player, and each once, not {self.players!r}")
        return found

    def observations(self) -> dict[str, Term]:
        """By name."""
        found: dict[str, Term] = {}
        for term in map(term_of, _listed(self.observe)):
            if found.setdefault(term._label(), term) is not term:
                raise InputError(f"two observations are called {term._label()!r}: give one a `name`")
        if not found:
            raise InputError("observe must name at least one observation")
        return found

    def reward_functions(self) -> list[Function]:
        return [it for it in _listed(self.reward) if callable(it)]

    def end_functions(self) -> list[Function]:
        return [it for it in _listed(self.terminate) if callable(it)]

    def choice_table(self, columns: Sequence[str]) -> NDArray[np.float32] | None:
        """The row of actions that each choice stands for."""
        if self.choices is None:
            return None
        table = np.zeros((checks.whole("the number of choices", len(self.choices), 1), len(columns)), np.float32)
        for row, choice in zip(table, self.choices, strict=True):
            for name, value in _columns(choice).items():
                row[columns.index(name)] = value
        return table

    def json(self) -> str:
        chosen = {name: None for choice in self.choices or () for name in _columns(choice)}
        task = {
            "agents": [self._agent(player, aliases) for player, aliases in self.aliases().items()],
            "actions": checks.words("actions", self.actions if self.choices is None else chosen),
            "turn_speed": checks.number("turn_speed", self.turn_speed, 0, 1e6),
            "frame_skip": checks.whole("frame_skip", self.frame_skip, 1, 10_000),
            "max_steps": None if self.max_steps is None else checks.whole("max_steps", self.max_steps, 1),
            "scatter": [(name, *_corners(name, box)) for name, box in self.scatter.items()],
            "keep_actions": bool(self.keep_actions),
        }
        return json.dumps(task)

    def _agent(self, player: int, aliases: Aliases) -> dict[str, Any]:
        tables = [it for it in _listed(self.reward) if not callable(it)]
        if not all(isinstance(table, Mapping) for table in tables):
            raise InputError(f"reward must be a dict of weights, a function or a list of those, not {self.reward!r}")
        weights: list[tuple[str | Term | Change, float]] = [pair for table in tables for pair in table.items()]
        return {
            "player": player,
            "object": aliases.get("self"),
            "observations": [term._spec(aliases) for term in self.observations().values()],
            "rewards": [reward_spec(term, weight, aliases) for term, weight in weights],
            "limits": [limit_spec(it, aliases) for it in _listed(self.terminate) if not callable(it)],
        }


def _listed(given: object) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _columns(choice: Mapping[str, float | Sequence[float]]) -> dict[str, float]:
    if not isinstance(choice, Mapping):
        raise InputError(f"a choice must be a dict from actions to their values, not {choice!r}")
    columns = {name: checks.number(name, value) for name, value in choice.items() if name != "move"}
    if "move" in choice:
        columns["move.x"], columns["move.y"] = checks.vector("move", choice["move"], 2)
    return columns


def _corners(name: str, box: Sequence[Sequence[float]]) -> list[tuple[float, ...]]:
    if len(box) != 2:
        raise InputError(f"the scatter of {name!r} must be two corners of a box, not {box!r}")
    return [checks.vector(f"a corner of the scatter of {name!r}", corner, 3) for corner in box]
