"""Times a batch of two-a-side matches from Python, with observations and rewards, beside its steps and rays in Rust.

cargo build --release -p tickwork-python-stock --example bare_batch
python benches/batch.py target/release/examples/bare_batch
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tickwork

PITCH = Path(__file__).resolve().parent.parent / "examples" / "pitch.toml"
WORLDS, TICKS, ROUNDS = 64, 600, 5
PLAYERS = {
    player: {
        "mate": f"@player:{player ^ 1}",
        "rival": f"@player:{player ^ 2}",
        "other_rival": f"@player:{player ^ 3}",
        "goal": "north" if player < 2 else "south",
    }
    for player in range(4)
}
FIELDS = [
    "@self.position",
    "@self.forward",
    "@self.local_velocity",
    "@self.grounded",
    "@goal.offset",
    *(f"{it}.{part}" for it in ("ball", "@mate", "@rival", "@other_rival") for part in ("offset", "local_velocity")),
]
REWARD = {tickwork.Count("enter", object="@goal", other="ball"): 1.0, tickwork.Change("ball.distance"): -0.01}


def in_python(actions: NDArray[np.float32], rays: int, frame_skip: int, threads: int) -> tuple[float, str]:
    batch = tickwork.Batch(
        PITCH,
        WORLDS,
        players=PLAYERS,
        observe=[*FIELDS, tickwork.Rays(rays)] if rays else FIELDS,
        actions=["move", "yaw", "jump", "run"],
        reward=REWARD,
        frame_skip=frame_skip,
        threads=threads,
    )
    batch.reset(seed=0)
    started = time.perf_counter()
    for step in actions:
        batch.step(step)
    return time.perf_counter() - started, batch.sim(WORLDS - 1).checksum


def in_rust(program: str, actions: NDArray[np.float32], rays: int, frame_skip: int, threads: int) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        actions.tofile(file := Path(folder) / "actions")
        words = [program, PITCH, file, WORLDS, frame_skip, threads, rays]
        seconds, checksum = subprocess.check_output(list(map(str, words)), text=True).split()
    return float(seconds), checksum


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bare_batch", help="the built Rust program")
    program = parser.parse_args().bare_batch
    print("| Threads | Frame skip | Rays for each player | Python, ticks a second | Rust | Share |")
    for threads, frame_skip, rays in [(1, 1, 0), (1, 4, 0), (1, 1, 8), (1, 4, 8), (2, 1, 0), (2, 4, 8)]:
        # Players hold their controls for a fifth of a second, so that they get somewhere.
        held = np.random.default_rng(0).uniform(-1, 1, (TICKS // 12, WORLDS, len(PLAYERS), 5)).astype(np.float32)
        actions = held.repeat(12 // frame_skip, axis=0)
        rounds = [
            (in_python(actions, rays, frame_skip, threads), in_rust(program, actions, rays, frame_skip, threads))
            for _ in range(ROUNDS)
        ]
        if len({checksum for pair in rounds for _, checksum in pair}) != 1:
            raise SystemExit(f"the two did not play the same matches: {rounds}")
        python, rust = (WORLDS * TICKS / min(side)[0] for side in zip(*rounds, strict=True))
        print(f"| {threads} | {frame_skip} | {rays} | {python:,.0f} | {rust:,.0f} | {python / rust:.0%} |")


if __name__ == "__main__":
    main()
