#!/usr/bin/env python3
"""Writes yard.obj beside this file: a desert fort, 44 m square inside its walls. North is -Z."""

import math
import random
from itertools import pairwise

from meshes import Mesh, Point, write_paints

HALF = 22
yard, chance = Mesh(), random.Random(7)


def swell(x: float, z: float) -> float:
    """The height of the ground inside the walls: level, but for a drift of sand in the south-west."""
    away = math.hypot(x + 14, z - 14) / 6
    return 1.3 * math.cos(away * math.pi / 2) ** 2 if away < 1 else 0


def dunes(x: float, z: float) -> float:
    away = max(abs(x), abs(z)) - 33
    waves = 1.1 + math.sin(x * 0.11 + math.sin(z * 0.07) * 2) * math.cos(z * 0.09)
    return min(max(away, 0) * 0.12, 5) * waves


def tile(paint: str, corners: list[Point]) -> None:
    for triangle in ([0, 1, 2], [0, 2, 3]):
        yard.face(paint, [corners[at] for at in triangle])


def ground() -> None:
    for x0, x1 in pairwise([*range(-HALF, -6, 2), 0, HALF]):
        for z0, z1 in pairwise([-HALF, 0, *range(8, HALF + 1, 2)]):
            tile("sand", [(x, swell(x, z), z) for x, z in ((x0, z0), (x0, z1), (x1, z1), (x1, z0))])
    with yard.placed(group="desert_nocol"):
        for x0 in range(-121, 121, 11):
            for z0 in range(-121, 121, 11):
                if not (-HALF <= x0 < HALF and -HALF <= z0 < HALF):
                    square = ((x0, z0), (x0, z0 + 11), (x0 + 11, z0 + 11), (x0 + 11, z0))
                    tile("dune", [(x, dunes(x, z), z) for x, z in square])
        for _ in range(46):
            turn, away, size = chance.uniform(0, 2 * math.pi), chance.uniform(37, 95), chance.uniform(0.6, 1.6)
            x, z = away * math.sin(turn), away * math.cos(turn)
            with yard.placed((x, dunes(x, z) - 1, z), chance.uniform(0, 360)):
                size *= away / 22
                yard.drum("rock", (-1, size * chance.uniform(0.9, 1.7)), (size * 1.3, size * 0.7), chance.randint(5, 6))
    with yard.placed(group="paths_nocol"):
        yard.box("paving", (-7, 0, -7), (7, 0.012, 7))
        for side in (0, 180):
            with yard.placed(yaw=side):
                for z in range(9, 21, 2):
                    yard.box("paving", (-1.6, 0, z), (1.6, 0.012, z + 1.7))


def ramparts() -> None:
    for side in range(4):
        with yard.placed(yaw=side * 90):
            yard.box("plaster", (-HALF, 0, HALF), (HALF, 3, HALF + 1))
            with yard.placed((HALF + 0.5, 0, HALF + 0.5)):
                yard.drum("plaster", (0, 5.2), (2.5, 2.2))
            with yard.placed(group="battlements_nocol"):
                yard.box("clay", (-HALF, 0, HALF - 0.03), (HALF, 0.7, HALF + 1.03))
                yard.box("clay", (-HALF, 2.85, HALF - 0.08), (HALF, 3.05, HALF + 1.08))
                for x in range(-19, 20, 2):
                    yard.box("plaster", (x - 0.55, 3.05, HALF + 0.5), (x + 0.55, 3.65, HALF + 1))
                with yard.placed((HALF + 0.5, 0, HALF + 0.5)):
                    yard.drum("beam", (5.2, 5.45), (2.7, 2.7))
                    yard.drum("clay", (5.45, 7.4), (3, 0))
                for x in (-12, 0, 12):
                    yard.box("teal", (x - 0.6, 1.1, HALF - 0.06), (x + 0.6, 2.85, HALF))
                palm(7 + side * 3, HALF + 4)
                palm(-9 - side * 2, HALF + 5.5)


def palm(x: float, z: float) -> None:
    height = chance.uniform(5.5, 7)
    with yard.placed((x, 0, z), chance.uniform(0, 360)):
        yard.drum("beam", (0, height), (0.28, 0.15), 5)
        for leaf in range(7):
            with yard.placed((0, height, 0), leaf * 360 / 7):
                for wing in (-0.5, 0.5):
                    blade: list[Point] = [(0, 0, 0), (0, 0.55, 1.2), (0, -0.6, 2.7), (wing, 0.25, 1.2)]
                    tile("leaf", blade[3:] + blade[:3])
                    tile("leaf", blade[3:] + blade[2::-1])


def keep() -> None:
    """A platform in the middle, with stairs to the north and south, and the socket for the core."""
    yard.box("clay", (-5, 0, -5), (5, 2, 5), top="paving")
    for side in range(4):
        with yard.placed(yaw=side * 90):
            for step in range(7 * (side % 2 == 0)):
                yard.box("plaster", (-2, 0, 5 + step / 2), (2, 1.75 - step / 4, 5.5 + step / 2))
            yard.box("plaster", (3.6, 2, 3.6), (5, 3.1, 5), top="teal")
    with yard.placed(group="socket_nocol"):
        yard.drum("glow", (2, 2.015), (1.5, 1.5), 16)
        yard.drum("iron", (2, 2.03), (1.35, 1.35), 16)


def gallery() -> None:
    """A terrace along the east wall, with a ramp at its south end. The scene puts a lift at its north end."""
    yard.box("slate", (17, 0, -10), (HALF, 3.5, 6), top="paving")
    yard.extrude("paving", [(6, 0), (16, 0), (6, 3.5)], 17, HALF)
    yard.box("plaster", (HALF, 3, -14), (HALF + 1, 5, 10))
    for z in (-9.9, -5, 0.1):
        yard.box("plaster", (17, 3.5, z), (17.4, 4.4, z + 2.6), top="clay")
    with yard.placed(group="arches_nocol"):
        for z in (-7, -2, 3):
            arch = [(z + 1.3 * math.cos(at * math.pi / 6), 1.5 + 1.3 * math.sin(at * math.pi / 6)) for at in range(7)]
            yard.extrude("iron", [(z - 1.3, 0), (z + 1.3, 0), *arch], 16.97, 17)


def vault() -> None:
    """The house that holds the core, with a doorway 1.6 m wide in its south wall and another in its east."""
    with yard.placed((-14.5, 0, -14.5)):
        for side in range(4):
            with yard.placed(yaw=side * 90):
                if side < 2:
                    yard.box("plaster", (-3.7, 0, 3.7), (-0.8, 3, 4))
                    yard.box("plaster", (0.8, 0, 3.7), (4, 3, 4))
                    yard.box("plaster", (-0.8, 2.4, 3.7), (0.8, 3, 4))
                else:
                    yard.box("plaster", (-3.7, 0, 3.7), (4, 3, 4))
                with yard.placed(group="eaves_nocol"):
                    yard.box("clay", (-3.6, 3, 3.6), (4.1, 3.2, 4.1))
                    for x in (-2.4, 2.4):
                        yard.box("slate", (x - 0.4, 1.3, 4), (x + 0.4, 2.2, 4.03))
        with yard.placed(group="rafters_nocol"):
            yard.box("paving", (-3.7, 0, -3.7), (3.7, 0.012, 3.7))
            for x in range(-3, 4):
                yard.box("beam", (x - 0.08, 3.2, -4.4), (x + 0.08, 3.38, 4.4))


def cover() -> None:
    for x, z, yaw, half in ((-16, 1, 90, 2.5), (-4.5, 15, 0, 2), (7, -15.5, 0, 2), (7, 15.5, 0, 2), (12.5, 0, 90, 2.5)):
        with yard.placed((x, 0, z), yaw):
            yard.box("stone", (-half, 0, -0.4), (half, 2.3, 0.4), top="plaster")
            for end in (-half, half):
                yard.box("plaster", (end - 0.35, 0, -0.55), (end + 0.35, 2.6, 0.55), top="clay")
    for x, z, height in ((-4.5, -15, 4.2), (12.5, -9, 2.6), (12.5, 9, 4.2)):
        with yard.placed((x, 0, z)):
            yard.drum("stone", (0, 0.5), (0.95, 0.95))
            yard.drum("plaster", (0.5, height), (0.8, 0.65))


for part in (ground, ramparts, keep, gallery, vault, cover):
    part()
yard.write("yard.obj")
write_paints()
