"""Plays batches of episodes on Ray's workers, and saves the best as a replay on this machine.

A pickled `Sim` holds its scene, and an episode is its seed and its actions, so the workers need no files.
"""

import argparse
from pathlib import Path

import numpy as np
import ray
from numpy.typing import NDArray

import tickwork
import tickwork.ray

WORLDS, STEPS = 64, 100


def make_batch(start: tickwork.Sim, worlds: int) -> tickwork.Batch:
    reward = {"pickup": 10.0, tickwork.Change("prize.distance"): -1.0}
    # Ray gives each task one core.
    return tickwork.Batch(start, worlds, actions=["move"], reward=reward, frame_skip=6, threads=1)


def play(batch: tickwork.Batch, seed: int, actions: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each world's return."""
    batch.reset(seed)
    return np.array([batch.step(step)[1][:, 0] for step in actions]).sum(axis=0)  # type: ignore[no-any-return]


def rollout(start: tickwork.Sim, seed: int) -> tuple[float, int, NDArray[np.float64]]:
    """The return, the seed and the actions of the best of some random walks."""
    actions = np.random.default_rng(seed).uniform(-1, 1, (STEPS, WORLDS, 1, 2))
    returns = play(make_batch(start, WORLDS), seed, actions)
    best = int(returns.argmax())
    return float(returns[best]), seed + best, actions[:, [best]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", help="the cluster to use [default: start Ray on this machine alone]")
    parser.add_argument("--tasks", type=int, default=8)
    parser.add_argument("--out", default="best.replay", help="the replay to write")
    options = parser.parse_args()

    start = tickwork.Sim(Path(__file__).with_name("yard.toml"))
    with tickwork.ray.connect(options.address):
        remote, shared = ray.remote(rollout), ray.put(start)
        results = ray.get([remote.remote(shared, task * WORLDS) for task in range(options.tasks)])

    score, seed, actions = max(results, key=lambda result: result[0])
    batch = make_batch(start, 1)
    again = play(batch, seed, actions)[0]
    batch.save_replay(options.out)
    print(f"the best of {options.tasks * WORLDS} episodes returned {score:.6f} on its worker, and {again:.6f} here")
    print(f"watch it: tickwork view {options.out}")


if __name__ == "__main__":
    main()
