"""A folder of replays with one planted divergence."""

import shutil
from pathlib import Path

import pytest

import tickwork
from support import COURSE


@pytest.fixture(scope="session")
def recorded(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Walks on `course.toml`. In walk 7 alone, the hero was recorded with another jump than today's scene has."""
    folder = tmp_path_factory.mktemp("recorded")
    (folder / "replays").mkdir()
    shutil.copy(COURSE, folder)
    (older := folder / "older.toml").write_text(COURSE.read_text().replace("player = 0", "player = 0, jump_speed = 4"))
    for number in range(12):
        sim = tickwork.Sim(older if number == 7 else folder / COURSE.name, seed=number)
        with sim.record(folder / "replays" / f"walk <{number:02}> é.replay"):
            sim.step({0: tickwork.Input(move=(0, 1), yaw=number, buttons=["jump"])}, ticks=200)
            sim.step(ticks=4000)
    return folder
