"""What an agent observes and is paid for, declared by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

from . import _checks as checks
from .errors import InputError

MOST_NUMBERS = 65_536
"""In one field, and rays in one fan."""

Aliases: TypeAlias = Mapping[str, str]
"""What `@name` stands for, for one player."""


def _resolve(object: Any, aliases: Aliases) -> Any:
    is_alias = isinstance(object, str) and object.startswith("@") and object != "@self"
    return aliases.get(object[1:], object) if is_alias else object


@dataclass(frozen=True, eq=False)
class Field:
    """Numbers of an object or a resource. The text `"hero.position.y"` is short for `Field("hero", "position.y")`."""

    object: str
    """A name, `@self`, `@player:N`, `@nearest:KIND`, `@nearest:KIND:2` and so on, or `@world` for a resource."""
    path: str
    """A property, or a component or resource, and then its fields."""
    _: KW_ONLY
    scale: float = 1.0
    size: int | None = None
    """Room for a list that grows, or for a component that nothing has at the start."""
    name: str | None = None

    def _label(self) -> str:
        return self.name or f"{self.object}.{self.path}"

    def _spec(self, aliases: Aliases) -> dict[str, Any]:
        size = None if self.size is None else checks.whole("size", self.size, 1, MOST_NUMBERS)
        object, path = checks.words("a Field's object and path", [_resolve(self.object, aliases), self.path])
        return {"Field": {"object": object, "path": path, "scale": checks.number("scale", self.scale), "size": size}}


@dataclass(frozen=True, eq=False)
class Rays:
    """A fan of rays. Each gives the share of its length that is free, and then a flag for each of `detect`."""

    count: int
    _: KW_ONLY
    spread: float = 360.0
    """Degrees from the leftmost to the rightmost. A whole circle starts straight ahead."""
    distance: float = 20.0
    height: float = 1.0
    """Above the origin's position, which for a character is its feet."""
    pitch: float = 0.0
    origin: str = "@self"
    detect: Sequence[str] = ()
    """Kinds, or objects."""
    layers: Sequence[int | str] | None = None
    ghosts: bool = False
    name: str = "rays"

    def _label(self) -> str:
        return self.name

    def _spec(self, aliases: Aliases) -> dict[str, Any]:
        rays = {
            "origin": _resolve(self.origin, aliases),
            "count": checks.whole("the count of rays", self.count, 1, MOST_NUMBERS),
            "spread": checks.number("spread", self.spread, 0, 360),
            "pitch": checks.number("pitch", self.pitch, -90, 90),
            "distance": checks.number("distance", self.distance, 0.001),
            "height": checks.number("height", self.height),
            "detect": [_resolve(name, aliases) for name in checks.words("detect", self.detect)],
            "layers": checks.layers(self.layers),
            "ghosts": bool(self.ghosts),
        }
        return {"Rays": rays}


@dataclass(frozen=True, eq=False)
class Count:
    """How many events of a kind a step had. The text `"pickup"` is short for `Count("pickup")`.

    Unless it is told whose, it counts those that involve the agent, and those that involve nobody.
    """

    kind: str
    _: KW_ONLY
    object: str | None = None
    """As in `Field`; also `@kind:KIND`, or `@any`."""
    other: str | None = None
    where: Mapping[str, str | float | bool] = field(default_factory=dict)
    """What its details must be, by path. `@self` and `@player:N` match an object or a player's number."""
    name: str | None = None

    def _label(self) -> str:
        return self.name or self.kind

    def _spec(self, aliases: Aliases) -> dict[str, Any]:
        details = [
            (path, _resolve(value, aliases) if isinstance(value, str | bool) else checks.number(path, value))
            for path, value in self.where.items()
        ]
        object, other = _resolve(self.object, aliases), _resolve(self.other, aliases)
        return {"Event": {"kind": self.kind, "object": object, "other": other, "details": details}}


Term: TypeAlias = Field | Rays | Count


@dataclass(frozen=True, eq=False)
class Change:
    """As a reward: how much a field grew during the step."""

    field: str | Field


@dataclass(frozen=True, eq=False)
class Limit:
    """Ends the episode when a field, or a step's count of events, is below or above a value."""

    field: str | Field | Count
    _: KW_ONLY
    below: float | None = None
    above: float | None = None


def term_of(given: object) -> Term:
    if isinstance(given, Field | Rays | Count):
        return given
    if not isinstance(given, str):
        raise InputError(f"expected a name, a Field, a Count or Rays, not {given!r}")
    object, dot, path = given.partition(".")
    return Field(object, path) if dot else Count(given)


def reward_spec(given: object, weight: float, aliases: Aliases) -> dict[str, Any]:
    term = term_of(given.field if isinstance(given, Change) else given)
    weight = checks.number(f"the weight of {term._label()}", weight)
    return {"term": term._spec(aliases), "weight": weight, "change": isinstance(given, Change)}


def limit_spec(given: object, aliases: Aliases) -> dict[str, Any]:
    """An event, or a flag, ends the episode by being there at all."""
    limit = given if isinstance(given, Limit) else Limit(term_of(given), above=0)  # type: ignore[arg-type]
    if limit.below is None and limit.above is None:
        raise InputError("a Limit needs `below` or `above`")
    below, above = (None if it is None else checks.number("a limit", it) for it in (limit.below, limit.above))
    return {"term": term_of(limit.field)._spec(aliases), "below": below, "above": above}
