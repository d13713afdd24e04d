"""Flat-shaded solids, gathered into Wavefront files that share one table of materials."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
Point = tuple[float, float, float]

# As the screen shows them.
PAINTS = {
    "sand": "c9ab7c",
    "dune": "c4a372",
    "paving": "cdc3ae",
    "plaster": "e3d5bb",
    "clay": "b9694a",
    "stone": "8f8b88",
    "rock": "a2775a",
    "slate": "4f6d86",
    "teal": "2f9c95",
    "leaf": "5d9447",
    "wood": "b98449",
    "beam": "70492a",
    "iron": "33373d",
    "steel": "9aa3ab",
    "white": "f2f0ea",
    "red": "d63a2f",
    "amber": "f2a71b",
    "olive": "66753a",
    "glow": "59f0ff",
}


class Mesh:
    """Faces under construction. A group that ends in `_nocol` is only drawn, and one in `_colonly` only collides."""

    def __init__(self) -> None:
        self.points: dict[Point, int] = {}
        self.groups: dict[str, dict[str, list[list[int]]]] = {}
        self.group, self.origin, self.yaw = "solid", (0.0, 0.0, 0.0), 0.0

    @contextmanager
    def placed(self, origin: Point = (0, 0, 0), yaw: float = 0, group: str | None = None) -> Iterator[None]:
        """What is added inside is turned by `yaw` degrees, moved to `origin`, and put in `group`."""
        outer = self.group, self.origin, self.yaw
        self.group, self.origin, self.yaw = group or self.group, self.to_world(origin), self.yaw + math.radians(yaw)
        yield
        self.group, self.origin, self.yaw = outer

    def to_world(self, point: Point) -> Point:
        (x, y, z), cos, sin = point, math.cos(self.yaw), math.sin(self.yaw)
        return self.origin[0] + x * cos + z * sin, self.origin[1] + y, self.origin[2] + z * cos - x * sin

    def face(self, paint: str, corners: Sequence[Point]) -> None:
        """Its corners run anticlockwise, seen from the front. Those that coincide count once."""
        rounded = [(round(x, 3) + 0.0, round(y, 3) + 0.0, round(z, 3) + 0.0) for x, y, z in map(self.to_world, corners)]
        numbers = list(dict.fromkeys(self.points.setdefault(point, len(self.points) + 1) for point in rounded))
        if len(numbers) >= 3:
            self.groups.setdefault(self.group, {}).setdefault(paint, []).append(numbers)

    def loft(self, paint: str, low: Sequence[Point], high: Sequence[Point], top: str | None = None) -> None:
        """The solid between two rings of as many corners, which run anticlockwise as seen from beyond `high`."""
        for at in range(len(low)):
            self.face(paint, [low[at - 1], low[at], high[at], high[at - 1]])
        self.face(top or paint, high)
        if any(self.to_world(corner)[1] != 0 for corner in low):
            self.face(paint, low[::-1])

    def box(self, paint: str, low: Point, high: Point, top: str | None = None) -> None:
        (x0, y0, z0), (x1, y1, z1) = low, high
        rings = [[(x0, y, z0), (x0, y, z1), (x1, y, z1), (x1, y, z0)] for y in (y0, y1)]
        self.loft(paint, rings[0], rings[1], top)

    def block(self, paint: str, centre: Point, size: Point) -> None:
        (x, y, z), (w, h, d) = centre, size
        self.box(paint, (x - w / 2, y - h / 2, z - d / 2), (x + w / 2, y + h / 2, z + d / 2))

    def drum(self, paint: str, heights: tuple[float, float], radii: tuple[float, float], sides: int = 8) -> None:
        """An upright prism or cone about the origin."""
        turns = [2 * math.pi * (at + 0.5) / sides for at in range(sides)]
        rings = [
            [(r * math.sin(turn), y, r * math.cos(turn)) for turn in turns] for y, r in zip(heights, radii, strict=True)
        ]
        self.loft(paint, rings[0], rings[1])

    def extrude(self, paint: str, outline: Sequence[tuple[float, float]], left: float, right: float) -> None:
        """An outline of (z, y), anticlockwise as seen from -X, drawn out along X."""
        self.loft(paint, [(right, y, z) for z, y in outline], [(left, y, z) for z, y in outline])

    def write(self, name: str) -> None:
        lines = ["mtllib paints.mtl", "s off"] + ["v {:g} {:g} {:g}".format(*point) for point in self.points]
        for group, paints in self.groups.items():
            lines.append(f"o {group}")
            for paint, faces in paints.items():
                lines += [f"usemtl {paint}"] + ["f " + " ".join(map(str, face)) for face in faces]
        (HERE / name).write_text("\n".join(lines) + "\n")


def write_paints() -> None:
    lines = []
    for name, code in PAINTS.items():
        colour = " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(code))
        lines += [f"newmtl {name}", f"Kd {colour}"] + [f"Ke {colour}"] * (name == "glow")
    (HERE / "paints.mtl").write_text("\n".join(lines) + "\n")
