"""What goes into a step. The keys and units are those of an input script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from . import _checks as checks


@dataclass(frozen=True, slots=True)
class Input:
    """What one player does on a tick."""

    move: Sequence[float] = (0.0, 0.0)
    """Right and forward. Longer than 1 is scaled back to 1."""
    yaw: float | Literal["own"] | None = None
    """Absolute degrees; 90 faces -X. `None` keeps the last one, and `"own"` leaves it to the character."""
    pitch: float | Literal["own"] | None = None
    """As `yaw`; up is positive."""
    buttons: Sequence[str] = ()
    """Those that are held: `jump`, `run`, `fire`, `use`, or the game's own."""
    channels: Mapping[str, int] = field(default_factory=dict)
    """The game's integer inputs."""
    present: bool = True
    """False takes the player out of the match."""

    def __post_init__(self) -> None:
        checked = {
            "move": checks.vector("move", self.move, 2),
            "yaw": _angle("yaw", self.yaw),
            "pitch": _angle("pitch", self.pitch),
            "buttons": checks.words("buttons", self.buttons),
            "channels": {
                name: checks.whole(f"the channel {name!r}", value, -(2**31), 2**31 - 1)
                for name, value in self.channels.items()
            },
            "present": bool(self.present),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def _angle(name: str, value: float | str | None) -> float | str | None:
    return value if value is None or (isinstance(value, str) and value == "own") else checks.number(name, value)


@dataclass(frozen=True, slots=True)
class Command:
    """Something that the game is told to do on one tick."""

    name: str
    value: Any = field(default_factory=dict)
    """Its fields, as a script would write them. An object is its name, or its `Sim.id`."""
    player: int | None = None
    """Who sends it; `None` is the host."""
