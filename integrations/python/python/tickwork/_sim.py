"""One world."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple, Protocol, TypeAlias

from . import _checks as checks
from . import _native
from ._games import Game, host_of, module_name
from ._inputs import Command, Input
from .errors import InputError

FilePath: TypeAlias = str | PathLike[str]
Vector: TypeAlias = tuple[float, float, float]


class Event(NamedTuple):
    """Something that happened on a tick."""

    tick: int
    kind: str
    object: str | None
    other: str | None
    details: Any
    """The fields of a game's event, or a dict of what a built-in one carries."""


class Hit(NamedTuple):
    """Where a ray meets an object."""

    object: str
    distance: float
    point: Vector
    normal: Vector


class State(Protocol):
    """A copy of a sim's state, in memory."""

    @property
    def tick(self) -> int: ...


class Sim:
    """A game being played. An object is known by its name, or else as `"#id"`."""

    __slots__ = ("_game", "_native")

    def __init__(self, path: FilePath | None = None, *, seed: int | None = None, game: Game = None) -> None:
        """Opens a scene, a save or a replay at its first tick; with no path, the game's built-in scene."""
        self._game = module_name(game)
        self._native, notes = host_of(game).open(path, None if seed is None else checks.whole("seed", seed))
        warn_of(notes)

    @classmethod
    def _wrap(cls, native: _native.Sim, game: str) -> Sim:
        sim = cls.__new__(cls)
        sim._native, sim._game = native, game
        return sim

    def __repr__(self) -> str:
        return f"<tickwork.Sim at tick {self.tick}, checksum {self.checksum}>"

    @property
    def tick(self) -> int:
        return self._native.tick

    @property
    def tick_rate(self) -> int:
        """Ticks a second."""
        return self._native.tick_rate

    @property
    def checksum(self) -> str:
        """A hash of the state, as `run --json` prints it."""
        return self._native.checksum

    @property
    def level(self) -> str | None:
        """The level that the game has changed to; `None` in the first."""
        return self._native.level

    @property
    def last_tick(self) -> int | None:
        """Where its replay ends, if it was opened from one."""
        return self._native.last_tick

    def step(
        self, inputs: Mapping[int, Input] | None = None, commands: Command | Iterable[Command] = (), *, ticks: int = 1
    ) -> None:
        """Plays `inputs`, by player, for so many ticks. The commands go with the first.

        A player who has joined and is left out stays, lets go of everything, and keeps looking the same way.
        """
        inputs = {} if inputs is None else inputs
        if not isinstance(inputs, Mapping) or not all(isinstance(it, Input) for it in inputs.values()):
            raise InputError(f"inputs must be a dict from players' numbers to Input, not {inputs!r}")
        orders = [commands] if isinstance(commands, Command) else list(commands)
        if not all(isinstance(order, Command) for order in orders):
            raise InputError(f"commands must be a list of Command, not {orders!r}")
        players = [(checks.player(player), held) for player, held in inputs.items()]
        self._native.step(players, orders, checks.whole("ticks", ticks, 1))

    def play(self, script: FilePath, *, ticks: int | None = None) -> None:
        """Plays an input script from the present tick, to its end or for so many ticks."""
        self._native.play(script, None if ticks is None else checks.whole("ticks", ticks))

    def seek(self, tick: int) -> None:
        """Goes to a tick of the replay that it was opened from, forward or back."""
        parted = self._native.seek(checks.whole("tick", tick))
        if parted is not None:
            warn_of([f"the run differs from the recording from tick {parted}; `verify` says how"])

    def save(self) -> State:
        """A copy of the state, for `restore`. To keep one on disk, use `write_save` or pickle the sim."""
        return self._native.save()

    def restore(self, state: State) -> None:
        """Goes back, or forward, to a state that any sim of this game saved."""
        self._native.restore(state)

    def fork(self) -> Sim:
        """A sim of its own in the same state."""
        return self._wrap(self._native.fork(), self._game)

    def __copy__(self) -> Sim:
        return self.fork()

    def __deepcopy__(self, memo: dict[int, object]) -> Sim:
        return self.fork()

    def __reduce__(self) -> tuple[Callable[..., Sim], tuple[object, ...]]:
        return _unpickle, (self._game, *self._native.pack())

    def write_save(self, path: FilePath) -> None:
        """Writes the scene and the state as a save, which `Sim` and the commands open."""
        self._native.write_save(path)

    @contextmanager
    def record(self, path: FilePath, *, full: bool = False) -> Iterator[Sim]:
        """Records the steps of a `with` block as a replay, also if the block raises."""
        warn_of(self._native.start_recording(path, full), level=4)
        try:
            yield self
        finally:
            self._native.finish_recording()

    def objects(self, kind: str | None = None) -> list[str]:
        """Every object, or those of a kind, in id order."""
        return self._native.objects(kind)

    def object_of(self, player: int) -> str | None:
        """What a player controls, if anything."""
        return self._native.object_of(checks.player(player))

    def exists(self, object: str) -> bool:
        """False once it is despawned. A name that the scene never had is an error."""
        return self._native.exists(object)

    def id(self, object: str) -> int:
        """The number by which a command can name an object that has no name."""
        return self._native.id(object)

    def kind(self, object: str) -> str | None:
        return self._native.kind(object)

    def position(self, object: str) -> Vector:
        """In world space, as are the rotation, velocity and spin."""
        return self._vector(object, "position")

    def rotation(self, object: str) -> tuple[float, float, float, float]:
        """A quaternion: x, y, z, w."""
        x, y, z, w = self._native.read(object, "rotation")
        return x, y, z, w

    def forward(self, object: str) -> Vector:
        return self._vector(object, "forward")

    def velocity(self, object: str) -> Vector:
        return self._vector(object, "velocity")

    def spin(self, object: str) -> Vector:
        """In degrees a second."""
        return self._vector(object, "spin")

    def grounded(self, object: str) -> bool:
        return self._native.read(object, "grounded") == [1.0]

    def visible(self, object: str) -> bool:
        """Whether it is drawn. A spawner is while its item is there."""
        return self._native.read(object, "visible") == [1.0]

    def _vector(self, object: str, name: str) -> Vector:
        x, y, z = self._native.read(object, name)
        return x, y, z

    def component(self, object: str, name: str) -> Any:
        """A copy of a component, by its registered name. A struct is a dict, and a vector a tuple."""
        return self._native.component(object, name)

    def components(self, object: str) -> dict[str, Any]:
        """All of an object's components. The fields of the built-in ones may change between releases."""
        return self._native.components(object)

    def resource(self, name: str) -> Any:
        """A copy of one of the game's resources."""
        return self._native.resource(name)

    def events(self, kind: str | None = None) -> list[Event]:
        """The events of the last tick, or those of one kind. There are none after a restore, or in a fork."""
        return [Event(*row) for row in self._native.events(kind)]

    def cast_ray(
        self,
        origin: Sequence[float],
        direction: Sequence[float],
        distance: float = math.inf,
        *,
        radius: float = 0.0,
        layers: Iterable[int | str] | None = None,
        kind: str | None = None,
        exclude: str | Iterable[str] = (),
        ghosts: bool = False,
    ) -> Hit | None:
        """The first object that a ray meets, or a sphere if it has a radius."""
        way = checks.vector("direction", direction, 3)
        if not any(way):
            raise InputError("direction must not be zero")
        hit = self._native.cast(
            checks.vector("origin", origin, 3),
            way,
            distance if distance == math.inf else checks.number("distance", distance, 0),
            checks.number("radius", radius, 0),
            checks.layers(layers),
            kind,
            checks.words("exclude", exclude),
            bool(ghosts),
        )
        return None if hit is None else Hit(*hit)


def _unpickle(game: str, save: bytes, folder: FilePath, scene_file: FilePath | None) -> Sim:
    return Sim._wrap(host_of(game).unpack(save, folder, scene_file), game)


def warn_of(notes: Iterable[str], level: int = 3) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=level)
