"""The environments, whose libraries are imported only when one is made."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from ._batch import Source
from ._task import Options

if TYPE_CHECKING:
    from gymnasium.vector import AutoresetMode

    from .gym import Env, VectorEnv
    from .parallel import ParallelEnv


def make(source: Source = None, **options: Unpack[Options]) -> Env:
    """A `gymnasium.Env` of one world and one player."""
    from .gym import Env

    return Env(source, **options)


def make_vec(
    source: Source = None,
    num_envs: int = 1,
    *,
    autoreset_mode: AutoresetMode | str = "NextStep",
    **options: Unpack[Options],
) -> VectorEnv:
    """A `gymnasium.vector.VectorEnv` of many worlds, with one player each."""
    from .gym import VectorEnv

    return VectorEnv(source, num_envs, autoreset_mode=autoreset_mode, **options)


def make_parallel(source: Source = None, **options: Unpack[Options]) -> ParallelEnv:
    """A `pettingzoo.ParallelEnv` of one world and its `players`. It needs the `pettingzoo` extra."""
    from .parallel import ParallelEnv

    return ParallelEnv(source, **options)
