"""Learns to reach a coin, wherever it lies, with NumPy alone, and leaves a replay of it.

The method is cross-entropy: try many linear policies at once, one in each world, and keep what the best have in common.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tickwork

POLICIES, ELITE, GENERATIONS, STEPS = 256, 24, 15, 60


def play(batch: tickwork.Batch, policies: NDArray[np.float64], seed: int) -> tuple[NDArray[np.float64], list[int]]:
    """Each world's return in one episode, and the worlds in which the coin was taken."""
    observations = batch.reset(seed)
    returns, playing = np.zeros(batch.num_worlds), np.ones(batch.num_worlds, np.bool_)
    for _ in range(STEPS):
        observations, rewards, taken, _ = batch.step(np.tanh(observations @ policies), autoreset=False)
        returns += rewards[:, 0] * playing
        playing &= ~taken
        if not playing.any():
            break
    return returns, np.flatnonzero(~playing).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="learned.replay", help="the replay to write")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    batch = tickwork.Batch(
        Path(__file__).with_name("yard.toml"),
        POLICIES,
        observe=["prize.offset", tickwork.Field("@self", "local_velocity", scale=0.2)],
        actions=["move", "turn"],
        reward={"pickup": 10.0, tickwork.Change("prize.distance"): -1.0, "prize.distance": -0.05},
        terminate="pickup",
        scatter={"hero": ([-7, 0, -7], [7, 0, 7]), "prize": ([-7, 0.8, -7], [7, 0.8, 7])},
        frame_skip=6,
    )
    rng = np.random.default_rng(options.seed)
    mean = np.zeros((batch.observation_size, len(batch.action_names)))
    spread = np.ones_like(mean)
    for generation in range(GENERATIONS):
        policies = rng.normal(mean, spread, (POLICIES, *mean.shape))
        returns, winners = play(batch, policies, seed=int(rng.integers(2**32)))
        best = policies[np.argsort(returns)[-ELITE:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.05
        print(f"generation {generation:2}: {len(winners) / POLICIES:4.0%} reach the coin")

    _, winners = play(batch, mean, seed=2**32)
    print(f"the learned policy reaches it from {len(winners)} of {POLICIES} new starts")
    batch.save_replay(options.out, winners[0])
    print(f"watch one: tickwork view {options.out}")


if __name__ == "__main__":
    main()
