"""The tasks that `verify` and `fuzz` hand out, done in this process in a random order, beside one machine's results."""

import json
import random
import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from support import ATTIC, HEIST, YARD, command


class Shuffler:
    """A cluster whose workers see none of the command's files, and which gives some tasks up."""

    def __init__(self, host: Any, losses: float) -> None:
        self.host, self.losses = host, losses
        self.waiting: list[tuple[int, tuple[bytes, ...], tuple[bytes, ...]]] = []
        self.answers: list[Any] = []

    def start(self, threads: int) -> int:
        return 2

    def share(self, parts: tuple[bytes, ...]) -> None:
        self.shared = parts

    def submit(self, ticket: int, parts: tuple[bytes, ...]) -> None:
        self.waiting.append((ticket, self.shared, parts))

    def wait(self) -> tuple[int, bytes | None]:
        ticket, shared, parts = self.waiting.pop(random.randrange(len(self.waiting)))
        if random.random() < self.losses:
            return ticket, None
        with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            answer: bytes = self.host.work(shared, parts, folder)
        self.answers.append(json.loads(answer))
        return ticket, answer

    def count(self, kind: str) -> int:
        return sum(answer.get(kind) is not None for answer in self.answers)


def files_in(folder: Path) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


class Comparison:
    def __init__(self, folder: Path, capfd: pytest.CaptureFixture[str]) -> None:
        self.files, self.capfd = folder / "files", capfd

    def run(self, *words: object, status: int, game: str = "tickwork._native", losses: float = 0) -> Shuffler:
        """Runs a command alone and on a cluster, each on a copy of the files. All that comes of it must be equal."""
        host, results = import_module(game).host, []
        for cluster in (None, shuffler := Shuffler(host, losses)):
            with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
                patch.chdir(shutil.copytree(self.files, folder, dirs_exist_ok=True))
                found = host.main(list(map(str, words)), cluster)
                output, errors = self.capfd.readouterr()
                ours = [line for line in errors.splitlines() if line.startswith(("error", "warning"))]
                results.append((found, output, ours, files_in(Path(folder))))
        assert results[0] == results[1]
        assert results[0][0] == status, results[0][:3]
        return shuffler


@pytest.fixture
def compare(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> Comparison:
    return Comparison(tmp_path, capfd)


@pytest.mark.parametrize(
    ("flags", "status", "tasks"),
    [
        ([], 0, 12),
        (["--scene", "course.toml"], 1, 12),
        (["--scene", "course.toml", "--json", "--outcome", "--tolerance", "0.5", "--shard", "2/3"], 1, 4),
        (["--bless"], 0, 12),
        (["--scene", "older.toml", "--bless", "--shard", "1/6"], 1, 0),
    ],
)
def test_verify(flags: list[str], status: int, tasks: int, compare: Comparison, recorded: Path) -> None:
    shutil.copytree(recorded, compare.files)
    assert compare.run("verify", "replays", "--junit", "junit.xml", *flags, status=status).count("Done") == tasks


def test_verify_with_bad_files_a_content_store_and_lost_tasks(compare: Comparison, recorded: Path) -> None:
    replays = shutil.copytree(recorded, compare.files) / "replays"
    whole = next(replays.iterdir()).read_bytes()
    (replays / "cut.replay").write_bytes(whole[: len(whole) // 2])
    (replays / "noise.replay").write_bytes(b"noise" * 20)
    for name in ("kept", "lost"):
        assert not command(
            "run", YARD, "--record", f"{name}.replay", "--content-store", f"../{name}", cwd=replays
        ).stderr
    shutil.rmtree(compare.files / "lost")
    words = ("verify", "replays", "absent.replay", "--junit", "junit.xml")
    assert compare.run(*words, status=2).count("Done") == 14
    compare.run(*words, "--json", status=2, losses=0.5)


def test_verify_sends_today_s_later_levels_and_blesses_here(compare: Comparison) -> None:
    shutil.copytree(HEIST, compare.files)
    recording = ("run", "street.toml", "--inputs", "heist.inputs.toml", "--record", "heist.replay")
    assert command(*recording, cwd=compare.files, game="heist").returncode == 0
    words = ("verify", "heist.replay", "--scene", "street.toml")
    cluster = compare.run(*words, status=0, game="heist")
    assert (cluster.count("NeedsLevels"), cluster.count("Done")) == (2, 1)
    (compare.files / "vault.toml").unlink()
    assert compare.run(*words, status=1, game="heist").count("Done") == 0

    shutil.copy(HEIST.parents[1] / "format-1" / "visit.replay", compare.files)
    assert compare.run("verify", "visit.replay", "--bless", status=0, game="heist").count("Done") == 0


@pytest.mark.parametrize("losses", [0, 0.5])
def test_fuzz_finds_and_shrinks_the_same_failure_in_a_later_level(losses: float, compare: Comparison) -> None:
    shutil.copytree(ATTIC.parent, compare.files)
    words = ("fuzz", "attic.toml", "--runs", 5000, "--ticks", 600, "--seed", random.randrange(10**6))
    cluster = compare.run(*words, status=1, game="heist", losses=losses)
    assert losses or (cluster.count("NeedsLevels") and 0 < cluster.count("Done") < 100)


def test_an_interrupt_is_raised_again_and_writes_no_report(recorded: Path, tmp_path: Path) -> None:
    class Interrupted(Shuffler):
        def wait(self) -> tuple[int, bytes | None]:
            raise KeyboardInterrupt

    host = import_module("tickwork._native").host
    with pytest.raises(KeyboardInterrupt):
        host.main(["verify", str(recorded), "--junit", str(tmp_path / "junit.xml")], Interrupted(host, 0))
    assert not files_in(tmp_path)


def test_fuzz_passes_every_run_once(compare: Comparison) -> None:
    compare.files.mkdir()
    assert compare.run("fuzz", YARD, "--runs", 37, "--ticks", 20, "--json", status=0).count("Done") == 10


def test_fuzz_plays_as_many_players_as_asked(compare: Comparison) -> None:
    shutil.copytree(ATTIC.parent, compare.files)
    words = ("fuzz", "attic.toml", "--runs", 5000, "--ticks", 600, "--players", 3, "--seed", random.randrange(10**6))
    assert compare.run(*words, status=1, game="heist").count("Done")
