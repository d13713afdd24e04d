"""Checks of arguments, whose errors say which argument is wrong."""

import math
import operator
from collections.abc import Iterable
from typing import Any

from .errors import InputError

LARGEST_FLOAT32 = 3.4e38


def number(name: str, value: Any, low: float = -LARGEST_FLOAT32, high: float = LARGEST_FLOAT32) -> float:
    if not hasattr(value, "__float__") or getattr(value, "ndim", 0) != 0:
        raise InputError(f"{name} must be a number, not {value!r}")
    if value != value or value in (math.inf, -math.inf):
        raise InputError(f"{name} must be finite, but is {value}")
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, but is {value}")
    return float(value)


def whole(name: str, value: Any, low: int = 0, high: int = 2**64 - 1) -> int:
    try:
        found = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not low <= found <= high:
        raise InputError(f"{name} must be from {low} to {high}, but is {found}")
    return found


def vector(name: str, value: Any, size: int) -> tuple[float, ...]:
    try:
        parts = list(value)
    except TypeError:
        parts = []
    if len(parts) != size:
        raise InputError(f"{name} must be {size} numbers, not {value!r}")
    return tuple(number(name, part) for part in parts)


def words(name: str, value: str | Iterable[str]) -> tuple[str, ...]:
    """One word is a list of one, and not of its letters."""
    found = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(word, str) for word in found):
        raise InputError(f"{name} must be names, not {value!r}")
    return found


def layers(value: Iterable[int | str] | None) -> list[int | str] | None:
    """One name is a list of one, and not of its letters."""
    if value is None:
        return None
    given: Iterable[int | str] = [value] if isinstance(value, str) else value
    return [layer if isinstance(layer, str) else whole("a layer", layer, 0, 31) for layer in given]


def player(value: Any) -> int:
    return whole("a player's number", value, 0, 63)
