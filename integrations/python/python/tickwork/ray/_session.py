"""Joining a cluster, or starting a Ray that talks to nothing but this machine."""

import ipaddress
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

from ..errors import Error

CONNECT_SECONDS = 20
NO_TPU = {"TPU": 0.0}
"""As a node's resources, this keeps Ray from asking Google's metadata server about the machine's TPUs."""


@contextmanager
def connect(address: str | None = None, *, cpus: int | None = None) -> Iterator[None]:
    """Connects to the Ray cluster at `address`, for a `with` block.

    With no address it starts a Ray of `cpus` workers on loopback, whatever `RAY_ADDRESS` says, and stops it at the end.
    That Ray has no dashboard, sends no usage report, and asks no other host anything.
    """
    try:
        import ray
    except ImportError as error:
        raise Error(f"this needs Ray, which `pip install 'tickwork[ray]'` installs: {error}") from error

    if ray.is_initialized():
        raise Error("this process is connected to Ray already")
    with ExitStack() as stack:
        if address is None or _reach(address):
            stack.enter_context(loopback_only())
        stack.callback(ray.shutdown)
        if address is None:
            ray.init(
                "local",
                num_cpus=cpus,
                resources=dict(NO_TPU),
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        else:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        yield


@contextmanager
def loopback_only() -> Iterator[None]:
    """Makes the Ray nodes that this process starts keep to this machine.

    Ray has no options for two parts of that. If a release renames them, `patch` fails, and nothing is started.
    """
    # Despite its name this holds on Linux too. Without it, Ray finds its own address by aiming a socket at a public
    # one, and then listens on every interface.
    environment = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, environment),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # With the dashboard and the reports both off, this server would still start, to probe three clouds' metadata
        # addresses. Tasks do not need it.
        patch("ray._private.node.Node.start_api_server", lambda *_, **__: None),
    ):
        yield


def _reach(address: str) -> bool:
    """Whether the cluster is on loopback. It raises if nothing answers, where Ray would try for many minutes."""
    if address == "auto":
        return False
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname is None or parts.port is None:
            raise ValueError("it must be HOST:PORT, or auto")
        with socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS) as connection:
            return ipaddress.ip_address(connection.getpeername()[0]).is_loopback
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach a Ray cluster at {address}: {error}") from error
