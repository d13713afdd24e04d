"""Where the tests' files are, and the command line as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
EXAMPLES = HERE.parent / "examples"
YARD, PITCH = EXAMPLES / "yard.toml", EXAMPLES / "pitch.toml"
COURSE = ROOT / "scenes" / "course.toml"
HEIST = ROOT / "tests" / "games" / "heist"
ATTIC = HERE / "scenes" / "attic.toml"


def python(*words: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *map(str, words)], cwd=cwd, capture_output=True, text=True, timeout=600)


def command(*words: object, cwd: Path | None = None, game: str | None = None) -> subprocess.CompletedProcess[str]:
    """The Rust command line, on one machine."""
    program = f"import sys, {game}; sys.exit({game}.host.main(sys.argv[1:], None))"
    return python(*(["-c", program] if game else ["-m", "tickwork"]), *words, cwd=cwd)


def report(*words: object, game: str | None = None) -> Any:
    """The JSON of a command that must succeed."""
    done = command(*words, "--json", game=game)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
