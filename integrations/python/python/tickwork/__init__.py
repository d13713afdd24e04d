"""Tickwork's deterministic simulation, for training bots and testing games.

`Sim` is one world. `Batch` steps many at once, and `make`, `make_vec` and `make_parallel` put Gymnasium's and
PettingZoo's interfaces on it. `tickwork.ray` verifies and fuzzes on more than one machine.
"""

from importlib.metadata import version

from ._batch import Batch
from ._inputs import Command, Input
from ._make import make, make_parallel, make_vec
from ._sim import Event, Hit, Sim, State
from ._terms import Change, Count, Field, Limit, Rays
from .errors import Error, FileError, InputError, SimError, UnknownNameError

__version__ = version("tickwork")

__all__ = [
    "Batch",
    "Change",
    "Command",
    "Count",
    "Error",
    "Event",
    "Field",
    "FileError",
    "Hit",
    "Input",
    "InputError",
    "Limit",
    "Rays",
    "Sim",
    "SimError",
    "State",
    "UnknownNameError",
    "make",
    "make_parallel",
    "make_vec",
]
