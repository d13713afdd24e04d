#!/usr/bin/env python3
"""Writes the buggy, the loose things, the pickups and the looping sounds beside this file."""

import math
import struct
import wave
from collections.abc import Callable

from meshes import HERE, Mesh


def buggy(mesh: Mesh) -> None:
    """It faces -Z. Two hulls collide, and the rest is only drawn."""
    nose = [(-1.6, -0.15), (-0.5, -0.25), (-0.5, 0.3), (-1.6, 0.1)]
    tail = [(0.7, -0.25), (1.5, -0.15), (1.5, 0.3), (0.7, 0.4)]
    with mesh.placed(group="tub_colonly"):
        mesh.extrude("iron", [nose[0], nose[1], tail[0], tail[1], tail[2], nose[2], nose[3]], -0.85, 0.85)
    with mesh.placed(group="hoop_colonly"):
        mesh.box("iron", (-0.6, 0.3, 0.6), (0.6, 1.15, 0.8))
    mesh.extrude("amber", nose, -0.55, 0.55)
    mesh.extrude("amber", tail, -0.55, 0.55)
    mesh.box("iron", (-0.6, -0.25, -0.5), (0.6, -0.15, 0.7))
    mesh.box("iron", (-0.8, -0.15, -1.72), (0.8, 0, -1.6))
    mesh.box("red", (-0.3, -0.15, 0.45), (0.3, 0.75, 0.6))
    mesh.box("steel", (-0.35, 0.3, 0.9), (0.35, 0.55, 1.4))
    mesh.box("iron", (-0.6, 1.07, 0.65), (0.6, 1.15, 0.75))
    for side in (-1, 1):
        mesh.block("amber", (0.6 * side, 0.03, 0.1), (0.14, 0.5, 1.2))
        mesh.block("iron", (0.56 * side, 0.68, 0.7), (0.08, 0.8, 0.1))
        mesh.block("glow", (0.36 * side, 0.04, -1.6), (0.2, 0.08, 0.04))
        mesh.block("red", (0.4 * side, 0.18, 1.5), (0.2, 0.1, 0.04))


def framed(mesh: Mesh, size: float, bar: float, inside: str, frame: str) -> None:
    """A cube with a bar along each edge."""
    mesh.block(inside, (0, 0, 0), (size - bar / 2,) * 3)
    edge, between = (size - bar) / 2, size - 2 * bar
    for a, b in ((-edge, -edge), (-edge, edge), (edge, -edge), (edge, edge)):
        mesh.block(frame, (a, 0, b), (bar, size, bar))
        mesh.block(frame, (0, a, b), (between, bar, bar))
        mesh.block(frame, (a, b, 0), (bar, bar, between))


def crate(mesh: Mesh) -> None:
    framed(mesh, 0.8, 0.09, "wood", "beam")


def core(mesh: Mesh) -> None:
    framed(mesh, 0.5, 0.06, "glow", "iron")


def door(mesh: Mesh) -> None:
    mesh.block("teal", (0, 0, 0), (1.5, 2.25, 0.06))
    for y in (-0.75, 0.75):
        mesh.block("iron", (0, y, 0), (1.48, 0.12, 0.1))
    mesh.block("amber", (0.55, 0, 0), (0.08, 0.3, 0.1))


def medkit(mesh: Mesh) -> None:
    mesh.block("white", (0, 0, 0), (0.55, 0.42, 0.2))
    mesh.block("red", (0, 0, 0), (0.3, 0.1, 0.22))
    mesh.block("red", (0, 0, 0), (0.1, 0.3, 0.221))


def ammunition(mesh: Mesh) -> None:
    mesh.block("olive", (0, -0.12, 0), (0.5, 0.22, 0.2))
    for x in (-0.15, 0, 0.15):
        with mesh.placed((x, 0, 0)):
            mesh.drum("amber", (-0.01, 0.18), (0.06, 0.06), 6)
            mesh.drum("clay", (0.18, 0.3), (0.06, 0), 6)


def loop(name: str, seconds: float, wave_at: Callable[[float], float]) -> None:
    """Each tone in it fits its length a whole number of times, so that it repeats with no click."""
    rate = 8000
    samples = [int(9000 * wave_at(at / rate)) for at in range(int(seconds * rate))]
    with wave.open(str(HERE / name), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}h", *samples))


def tone(hertz: float, time: float) -> float:
    return math.sin(2 * math.pi * hertz * time)


def theme(time: float) -> float:
    """Sixteen plucked notes of a minor scale, over a drone."""
    step, since = divmod(time, 0.25)
    note = [0, 7, 12, 7, 3, 7, 10, 7, -2, 5, 10, 5, 3, 2, -2, 2][int(step)]
    return 0.6 * tone(220 * 2 ** (note / 12), since) * (1 - since * 4) ** 2 + 0.25 * tone(110, time)


for model in (buggy, crate, core, door, medkit, ammunition):
    made = Mesh()
    model(made)
    made.write(f"{model.__name__}.obj")
loop("engine.wav", 0.25, lambda time: sum(tone(48 * n, time) / n for n in range(1, 9)) * (0.6 + 0.2 * tone(24, time)))
loop("hum.wav", 0.5, lambda time: (tone(196, time) + tone(198, time) + 0.4 * tone(392, time)) / 2)
loop("theme.wav", 4, theme)
