"""`verify` and `fuzz` on a Ray cluster, and a Ray that keeps to this machine. It needs the `ray` extra."""

from ._command import main
from ._session import connect

__all__ = ["connect", "main"]
