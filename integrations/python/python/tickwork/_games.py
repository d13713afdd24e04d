"""Finding the Rust module that plays a game."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TypeAlias, cast

from . import _native
from .errors import InputError

Game: TypeAlias = ModuleType | str | None
"""A module that `tickwork_python::module!` made, or its name. `None` plays plain scenes and the arena."""


def module_name(game: Game) -> str:
    """What another process imports to play the same game."""
    return game if isinstance(game, str) else getattr(game or _native, "__name__", repr(game))


def host_of(game: Game) -> _native.Host:
    name = module_name(game)
    try:
        host = getattr(import_module(name), "host", None)
    except (ImportError, ValueError) as error:
        raise InputError(f"cannot import the game {name!r}: {error}") from error
    version = getattr(host, "version", None)
    if version is None:
        raise InputError(f"{name!r} is not a module that `tickwork_python::module!` made")
    if version != _native.host.version:
        raise InputError(f"{name!r} was built on Tickwork {version}, and this package is {_native.host.version}")
    return cast("_native.Host", host)
