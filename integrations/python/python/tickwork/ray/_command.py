"""The commands. Their flags, reports and files are the Rust command line's own; only the work goes through here."""

from __future__ import annotations

import argparse
import hashlib
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from .._games import host_of, module_name
from ..errors import Error, FileError
from ._session import connect

RETRIES = 8
"""How often Ray runs a task again when its worker dies. After that, this machine runs it."""
LEAST_SLOTS = 8
"""Keeps enough tasks waiting for a cluster that is still small to be scaled up."""
UNUSABLE = 2


def main(arguments: Sequence[str]) -> int:
    """Runs `verify` or `fuzz` with the flags of the `tickwork` command, and returns its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m tickwork.ray",
        usage="%(prog)s {verify,fuzz} [--address ADDRESS] [--game MODULE] ...",
        description="Verifies replays or fuzzes a scene on Ray. The other arguments are the command's own.",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("--address", help="the cluster to use [default: start Ray on this machine alone]")
    parser.add_argument("--game", metavar="MODULE", help="a game's own module [default: plain scenes and the arena]")
    options, words = parser.parse_known_args(arguments)
    wants_help = not {"-h", "--help"}.isdisjoint(words)
    if wants_help:
        print(parser.format_help(), flush=True)
    if words[:1] not in (["verify"], ["fuzz"]):
        return 0 if wants_help else _fail(f"name a command: verify or fuzz\n{parser.format_usage().strip()}")
    try:
        host = host_of(options.game)
    except Error as error:
        return _fail(error)
    # Ray prints news of dead workers on standard output, which is the report's alone. Rust does not go through `sys`.
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        return host.main(words, _Cluster(options.address, module_name(options.game), stack))


def _fail(reason: object) -> int:
    print(f"error: {reason}", file=sys.stderr)
    return UNUSABLE


class _Cluster:
    """The Rust side's `Cluster`. Ray is not touched until the command has work for it."""

    def __init__(self, address: str | None, game: str, stack: ExitStack) -> None:
        self._address, self._game, self._stack = address, game, stack
        self._tickets: dict[Any, int] = {}
        self._warned = False

    def start(self, threads: int) -> int:
        self._stack.enter_context(connect(self._address, cpus=threads))
        import ray

        self._stack.callback(self._cancel)
        self._task = ray.remote(max_retries=RETRIES)(_work)
        return threads if self._address is None else max(LEAST_SLOTS, int(ray.cluster_resources().get("CPU", 0)))

    def share(self, parts: tuple[bytes, ...]) -> None:
        import ray

        self._shared = ray.put(parts)

    def submit(self, ticket: int, parts: tuple[bytes, ...]) -> None:
        self._tickets[self._task.remote(self._game, _build(self._game), self._shared, parts)] = ticket

    def wait(self) -> tuple[int, bytes | None]:
        import ray
        from ray.exceptions import RayError, RayTaskError

        (ready,), _ = ray.wait(list(self._tickets))
        ticket = self._tickets.pop(ready)
        try:
            answer = ray.get(ready)
        except RayTaskError as error:
            raise Error(f"a worker cannot do the work: {error.cause}") from error
        except RayError as error:
            answer = str(error).partition("\n")[0]
        if isinstance(answer, bytes):
            return ticket, answer
        if not self._warned:
            self._warned = True
            print(f"warning: this machine does what the workers could not: {answer}", file=sys.stderr)
        return ticket, None

    def _cancel(self) -> None:
        import ray

        for task in self._tickets:
            ray.cancel(task)


def _work(game: str, build: str, shared: tuple[bytes, ...], task: tuple[bytes, ...]) -> bytes | str:
    """The answer, or why this worker has none."""
    host = host_of(game)
    # A worker with yesterday's rules would pass the very replays that today's break.
    if _build(game) != build:
        raise Error(f"it has another build of {game}: install the same wheel on every node")
    try:
        with tempfile.TemporaryDirectory(prefix="tickwork-") as folder:
            return host.work(shared, task, folder)
    except (FileError, OSError) as error:
        return str(error)


@cache
def _build(game: str) -> str:
    """A hash of the compiled code of a module, or of the package that wraps one."""
    file = Path(str(import_module(game).__file__))
    files = sorted(file.parent.iterdir()) if file.name == "__init__.py" else [file]
    compiled = (it.read_bytes() for it in files if it.name.endswith(tuple(EXTENSION_SUFFIXES)))
    return hashlib.sha256(b"".join(compiled)).hexdigest()
