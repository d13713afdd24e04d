"""The commands on real Ray nodes, all on loopback."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
import pytest
from ray.cluster_utils import Cluster

from support import ATTIC, EXAMPLES, command, python, report
from tickwork.ray._session import NO_TPU, loopback_only

ON_RAY = [sys.executable, "-m", "tickwork.ray"]


@pytest.fixture(scope="module", autouse=True)
def private_ray() -> Iterator[None]:
    """Keeps Ray's token and logs out of the home folder."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("RAY_TMPDIR", folder)
        yield


@pytest.fixture(scope="module")
def cluster() -> Iterator[Any]:
    with loopback_only():
        nodes = Cluster()
        try:
            # Ray would take half a minute to give a silent node up.
            patience = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
            nodes.add_node(include_dashboard=False, resources=dict(NO_TPU), _system_config=patience)
            yield nodes
        finally:
            nodes.shutdown()


def family(pid: int) -> list[psutil.Process]:
    return psutil.Process(pid).children(recursive=True)


def is_working(process: psutil.Process) -> bool:
    try:
        return "ray::_work" in " ".join(process.cmdline())
    except psutil.Error:
        return False


def test_two_nodes_verify_a_folder_while_one_is_killed(cluster: Any, recorded: Path, tmp_path: Path) -> None:
    folder = shutil.copytree(recorded, tmp_path / "files")
    for number in range(24):
        shutil.copy(folder / "replays" / "walk <00> é.replay", folder / "replays" / f"more {number}.replay")
    words = ["verify", "replays", "--scene", "course.toml", "--junit"]
    doomed = cluster.add_node(resources=dict(NO_TPU))
    raylet = doomed.all_processes["raylet"][0].process.pid

    line = [*ON_RAY, *words, "ray.xml", "--address", cluster.address]
    with subprocess.Popen(line, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        while not (busy := [worker for worker in family(raylet) if is_working(worker)]):
            assert running.poll() is None, "the second node got no work"
            time.sleep(0.005)
        busy[0].kill()
        cluster.remove_node(doomed, allow_graceful=False)
        output, errors = running.communicate(timeout=300)

    alone = command(*words, "alone.xml", cwd=folder)
    assert (running.returncode, output) == (1, alone.stdout), errors
    assert "what the workers could not" not in errors
    assert "walk <07> é.replay diverges" in output
    assert output.endswith("36 replays: 35 passed, 1 failed\n")
    assert (folder / "ray.xml").read_bytes() == (folder / "alone.xml").read_bytes()


def test_a_game_s_fuzz_failure_is_that_of_one_machine(cluster: Any, tmp_path: Path) -> None:
    here, there = (shutil.copytree(ATTIC.parent, tmp_path / name) for name in ("here", "there"))
    words = ("fuzz", "attic.toml", "--runs", 5000, "--ticks", 600, "--seed", secrets.randbelow(10**6))
    alone = command(*words, cwd=here, game="heist")
    spread = python(*ON_RAY[1:], *words, "--game", "heist", "--address", cluster.address, cwd=there)
    assert (spread.returncode, spread.stdout) == (1, alone.stdout), spread.stderr
    assert "the fuse was lit" in spread.stdout
    for name in ("attic-failure.replay", "attic-failure.inputs.toml"):
        assert (here / name).read_bytes() == (there / name).read_bytes()


def test_a_worker_with_another_build_is_refused(cluster: Any, recorded: Path) -> None:
    stale = "import sys, tickwork.ray as it; it._command._build = lambda _: 'newer'; sys.exit(it.main(sys.argv[1:]))"
    done = python("-c", stale, "verify", recorded / "replays", "--address", cluster.address)
    assert (done.returncode, done.stdout) == (2, "")
    assert "another build of tickwork._native" in done.stderr


def test_a_ray_that_we_start_keeps_to_loopback_and_ends_with_us(recorded: Path) -> None:
    # A user's own settings must not widen it.
    decoy = socket.create_server(("127.0.0.1", 0))
    settings = {"RAY_ADDRESS": f"127.0.0.1:{decoy.getsockname()[1]}", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
    line = [*ON_RAY, "verify", str(recorded / "replays"), "--threads", "1"]
    processes, lines, hosts = set(), set(), set()
    with decoy, subprocess.Popen(line, env=os.environ | settings, text=True, stdout=subprocess.PIPE) as running:
        while running.poll() is None:
            try:
                for process in [psutil.Process(running.pid), *family(running.pid)]:
                    processes.add(process)
                    lines.add(" ".join(process.cmdline()))
                    hosts |= {end.ip for it in process.net_connections() for end in (it.laddr, it.raddr) if end}
            except psutil.Error:
                pass
            time.sleep(0.05)
        assert running.communicate()[0].endswith("12 replays: 12 passed, 0 failed\n")
    assert any("raylet" in line for line in lines)
    assert not any("dashboard.py" in line for line in lines)
    assert hosts
    assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    _, left = psutil.wait_procs(processes, timeout=20)
    assert [it for it in left if it.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize("words", [["verify"], ["fuzz", "absent.toml"], ["verify", ".", "--shard", "3/2"]])
def test_bad_usage_is_the_command_s_own(words: list[str], tmp_path: Path) -> None:
    spread, alone = python(*ON_RAY[1:], *words, cwd=tmp_path), command(*words, cwd=tmp_path)
    assert (spread.returncode, spread.stderr) == (2, alone.stderr)


def test_a_cluster_that_is_not_there_is_an_error(recorded: Path) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = python(*ON_RAY[1:], "verify", recorded, "--address", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: cannot reach a Ray cluster at 127.0.0.1:")


def test_the_rollouts_example_plays_its_best_episode_again(cluster: Any, tmp_path: Path) -> None:
    done = python(EXAMPLES / "rollouts.py", "--tasks", 3, "--address", cluster.address, cwd=tmp_path)
    assert re.search(r"returned (\S+) on its worker, and \1 here", done.stdout), done.stdout + done.stderr
    assert report("verify", tmp_path / "best.replay")[0]["ticks"] == 600
