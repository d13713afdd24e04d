#!/usr/bin/env python3
"""Writes robot.gltf and its sounds beside this file: a skinned robot of boxes, 1.8 m tall, facing +Z."""

import base64
import json
import math
import struct
import wave
from collections.abc import Callable, Sequence
from typing import Any

from meshes import HERE, Point

Json = dict[str, Any]
Rows = Sequence[Sequence[float]]
Box = tuple[str, int, Point, Point]
# A node, a path, an interpolation and evenly timed values.
Curve = tuple[int, str, str, Rows]

SHELL, TRIM, GLOW = range(3)

# Name, parent and place at rest, in model space.
JOINTS: list[tuple[str, str | None, Point]] = [
    ("hips", None, (0, 0.9, 0)),
    ("spine", "hips", (0, 1.0, 0)),
    ("head", "spine", (0, 1.48, 0)),
]
# Joint, material, centre and size.
BOXES: list[Box] = [
    ("hips", TRIM, (0, 0.92, 0), (0.34, 0.16, 0.2)),
    ("spine", SHELL, (0, 1.23, 0), (0.42, 0.44, 0.26)),
    ("spine", GLOW, (0, 1.3, 0.13), (0.12, 0.08, 0.02)),
    ("head", TRIM, (0, 1.48, 0), (0.1, 0.08, 0.1)),
    ("head", SHELL, (0, 1.66, 0), (0.32, 0.28, 0.28)),
    ("head", TRIM, (0, 1.67, 0.135), (0.27, 0.14, 0.02)),
]
for side, x in (("l", 1), ("r", -1)):
    JOINTS += [
        (f"arm.{side}", "spine", (0.27 * x, 1.39, 0)),
        (f"forearm.{side}", f"arm.{side}", (0.27 * x, 1.13, 0)),
        (f"hand.{side}", f"forearm.{side}", (0.27 * x, 0.85, 0)),
        (f"thigh.{side}", "hips", (0.1 * x, 0.86, 0)),
        (f"shin.{side}", f"thigh.{side}", (0.1 * x, 0.47, 0)),
    ]
    BOXES += [
        (f"arm.{side}", TRIM, (0.27 * x, 1.28, 0), (0.09, 0.3, 0.09)),
        (f"forearm.{side}", SHELL, (0.27 * x, 1.02, 0), (0.11, 0.24, 0.11)),
        (f"hand.{side}", TRIM, (0.27 * x, 0.85, 0), (0.08, 0.1, 0.1)),
        (f"thigh.{side}", TRIM, (0.1 * x, 0.66, 0), (0.12, 0.4, 0.12)),
        (f"shin.{side}", SHELL, (0.1 * x, 0.27, 0), (0.15, 0.4, 0.15)),
        (f"shin.{side}", TRIM, (0.1 * x, 0.04, 0.04), (0.16, 0.08, 0.26)),
    ]
INDEX = {name: index for index, (name, _, _) in enumerate(JOINTS)}
EYES = len(JOINTS)

data = bytearray()
views: list[Json] = []
accessors: list[Json] = []


def accessor(rows: Rows, code: str = "f", limits: bool = False) -> int:
    width = len(rows[0])
    packed = b"".join(struct.pack(f"<{width}{code}", *row) for row in rows)
    views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
    data.extend(packed + bytes(-len(packed) % 4))
    accessors.append(
        {
            "bufferView": len(views) - 1,
            "componentType": {"f": 5126, "H": 5123, "B": 5121}[code],
            "count": len(rows),
            "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[width],
        }
    )
    if limits:
        stored = list(zip(*struct.iter_unpack(f"<{width}f", packed), strict=True))
        accessors[-1].update(min=[min(lane) for lane in stored], max=[max(lane) for lane in stored])
    return len(accessors) - 1


def primitive(boxes: list[Box], material: int, skinned: bool = True) -> tuple[Json, Rows]:
    """Returns the primitive of some boxes, and its points."""
    points: list[list[float]] = []
    normals, joints, indices = [], [], []
    for joint, _, centre, size in boxes:
        for axis, sign in ((axis, sign) for axis in range(3) for sign in (1, -1)):
            indices += [(len(points) + corner,) for corner in (0, 1, 2, 0, 2, 3)]
            for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
                unit = {axis: sign, (axis + 1) % 3: u * sign, (axis + 2) % 3: v}
                points.append([centre[k] + unit[k] * size[k] / 2 for k in range(3)])
                normals.append([sign * (k == axis) for k in range(3)])
                joints.append((INDEX[joint], 0, 0, 0))
    attributes = {"POSITION": accessor(points, limits=True), "NORMAL": accessor(normals)}
    if skinned:
        attributes.update(JOINTS_0=accessor(joints, "B"), WEIGHTS_0=accessor([(1, 0, 0, 0)] * len(joints)))
    return {"attributes": attributes, "indices": accessor(indices, "H"), "material": material}, points


def clip(name: str, seconds: float, curves: Sequence[Curve]) -> Json:
    samplers: list[Json] = []
    channels, times = [], {}
    for node, path, interpolation, values in curves:
        keys = len(values)
        if keys not in times:
            times[keys] = accessor([(seconds * key / (keys - 1),) for key in range(keys)], limits=True)
        if interpolation == "CUBICSPLINE":
            values = [row for value in values for row in ([0] * len(value), value, [0] * len(value))]
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": times[keys], "output": accessor(values), "interpolation": interpolation})
    return {"name": name, "samplers": samplers, "channels": channels}


def turn(joint: str, axis: str, degrees: Sequence[float], interpolation: str = "LINEAR") -> Curve:
    halves = [math.radians(angle) / 2 for angle in degrees]
    values = [[math.sin(half) * (k == "xyz".index(axis)) for k in range(3)] + [math.cos(half)] for half in halves]
    return INDEX[joint], "rotation", interpolation, values


def stride(swing: float, knee: float, elbow: float, bob: float, lean: float) -> list[Curve]:
    """The left heel lands at a quarter of the cycle, and the right at three quarters."""
    cycle = [key * math.pi / 4 for key in range(9)]
    heights = [(0, 0.9 - bob * math.sin(at) ** 2, 0) for at in cycle]
    curves: list[Curve] = [(INDEX["hips"], "translation", "LINEAR", heights), turn("spine", "x", [lean, lean])]
    for side, sign in (("l", 1), ("r", -1)):
        curves += [
            turn(f"thigh.{side}", "x", [-sign * swing * math.sin(at) for at in cycle]),
            turn(f"shin.{side}", "x", [knee * max(0, sign * math.cos(at)) for at in cycle]),
            turn(f"arm.{side}", "x", [sign * swing * math.sin(at) for at in cycle]),
            turn(f"forearm.{side}", "x", [-elbow, -elbow]),
        ]
    return curves


def clips() -> list[Json]:
    smooth = "CUBICSPLINE"
    idle = [turn("head", "y", [0, 25, 0, -25, 0], smooth), turn("spine", "x", [0, 2, 0], smooth)]
    jump = [turn("arm.l", "z", [0, 70]), turn("arm.r", "z", [0, -70]), turn("thigh.l", "x", [0, -55])]
    jump += [turn("shin.l", "x", [0, 80]), turn("shin.r", "x", [0, 35])]
    waving = [turn("arm.r", "z", [-120, -120]), turn("forearm.r", "z", [-10, -65, -10], smooth)]
    blink = [(EYES, "weights", "STEP", [(key == 14,) for key in range(17)])]
    aim = [turn("arm.r", "x", [-65, -65]), turn("forearm.r", "x", [-25, -25])]
    sinking = [(0, 0.9, 0), (0, 0.65, -0.15), (0, 0.15, -0.45)]
    fall: list[Curve] = [(INDEX["hips"], "translation", "LINEAR", sinking), turn("hips", "x", [0, -30, -90])]
    fall += [turn("arm.l", "z", [0, 40, 75]), turn("arm.r", "z", [0, -50, -60]), turn("shin.l", "x", [0, 60, 0])]
    return [
        clip("Idle", 4, idle),
        clip("Walk", 0.8, stride(32, 45, 15, 0.09, 3)),
        clip("Run", 0.6, stride(50, 85, 80, 0.12, 14)),
        clip("Jump", 0.25, jump),
        clip("Wave", 0.6, waving),
        clip("Blink", 2, blink),
        clip("Aim", 1, aim),
        clip("Fall", 0.45, fall),
    ]


def model() -> Json:
    nodes: list[Json] = []
    for name, parent, place in JOINTS:
        origin = JOINTS[INDEX[parent]][2] if parent else (0, 0, 0)
        nodes.append({"name": name, "translation": [round(a - b, 4) for a, b in zip(place, origin, strict=True)]})
        if parent:
            nodes[INDEX[parent]].setdefault("children", []).append(INDEX[name])
    nodes += [{"name": "eyes", "mesh": 1, "translation": [0, 0.19, 0.145]}, {"name": "body", "mesh": 0, "skin": 0}]
    nodes[INDEX["head"]]["children"] = [EYES]
    body = [primitive([box for box in BOXES if box[1] == material], material)[0] for material in range(3)]
    eyes, points = primitive([("head", GLOW, (x, 0, 0), (0.06, 0.07, 0.02)) for x in (-0.07, 0.07)], GLOW, False)
    eyes["targets"] = [{"POSITION": accessor([(0, -0.85 * y, 0) for _, y, _ in points], limits=True)}]
    binds = [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1) for _, _, (x, y, z) in JOINTS]
    paints = [("shell", [0.85, 0.85, 0.82], 0), ("trim", [0.06, 0.07, 0.09], 0), ("glow", [0.1, 0.8, 1], 1)]
    return {
        "asset": {"version": "2.0", "generator": "robot.py"},
        "scene": 0,
        "scenes": [{"nodes": [0, EYES + 1]}],
        "nodes": nodes,
        "meshes": [{"primitives": body}, {"primitives": [eyes], "weights": [0]}],
        "skins": [{"joints": list(range(len(JOINTS))), "inverseBindMatrices": accessor(binds)}],
        "materials": [
            {
                "name": name,
                "pbrMetallicRoughness": {"baseColorFactor": [*color, 1], "metallicFactor": 0},
                "emissiveFactor": [glow * part for part in color],
            }
            for name, color, glow in paints
        ],
        "animations": clips(),
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [
            {"byteLength": len(data), "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}
        ],
    }


def sound(name: str, seconds: float, pitch: Callable[[float], float]) -> None:
    """A decaying tone, whose pitch is a function of the share of it that has played."""
    rate, phase, samples = 11025, 0.0, []
    for share in (at / (seconds * rate) for at in range(int(seconds * rate))):
        phase += 2 * math.pi * pitch(share) / rate
        samples.append(int(14000 * math.sin(phase) * (1 - share) ** 2))
    with wave.open(str(HERE / name), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}h", *samples))


parts = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in model().items())
(HERE / "robot.gltf").write_text("{\n" + ",\n".join(parts) + "\n}\n")
sound("robot-step.wav", 0.08, lambda share: 190 - 120 * share)
sound("robot-pickup.wav", 0.25, lambda share: 660 if share < 0.3 else 990)
sound("robot-shot.wav", 0.09, lambda share: 1500 * (1 - share) ** 3 + 120)
sound("robot-blast.wav", 0.7, lambda share: 70 + 900 * (1 - share) ** 2 * math.sin(share * share * 9e6))
