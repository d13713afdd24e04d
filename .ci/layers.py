#!/usr/bin/env python3
"""Refuses what breaks the layers of sim/src, which docs/architecture.md describes.

It follows every path to where its item is defined, through `use`, `pub use` and `as`, and it counts a call of a
method of `World` as a use of the module that holds that method. Give it a folder to check another tree.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ["base", "value", "geometry", "kernels", "scene", "world", "systems", "bake", "snapshot", "tick", "sim"]

Name = tuple[str, ...]

NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.S)
USE = re.compile(r"\buse\s+([^;<]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
INLINE_MODULE = re.compile(r"\bmod (\w+) \{")
WORLD_IMPL = re.compile(r"\bimpl (?:crate::)?World \{")


@dataclass
class Module:
    file: Path
    # Its code, with all else blanked out, so that an offset still gives the line in the file.
    code: str
    # What each name that it imports stands for.
    imports: dict[str, Name] = field(default_factory=dict)
    # Each path that it writes, with the offset.
    paths: list[tuple[int, Name]] = field(default_factory=list)


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def block_end(code: str, start: int) -> int:
    """The offset of the brace that closes the block whose inside begins at `start`."""
    depth = 1
    for brace in re.compile(r"[{}]").finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
    return len(code)


def leaves(tree: str) -> Iterator[tuple[str, Name]]:
    """Each name that a `use` brings in, with its path."""
    groups: list[Name] = [()]
    for text, mark in re.findall(r"([^{},]*)([{},]|$)", tree):
        written, _, alias = " ".join(text.split()).partition(" as ")
        path = groups[-1] + tuple(re.findall(r"\w+|\*", written))
        if mark == "{":
            groups.append(path)
            continue
        if written:
            path = path[:-1] if path[-1] == "self" else path
            yield alias or path[-1], path
        if mark == "}":
            groups.pop()


def add_module(modules: dict[Name, Module], name: Name, file: Path, code: str) -> None:
    while inner := INLINE_MODULE.search(code):
        start, end = inner.end(), block_end(code, inner.end())
        add_module(modules, name + (inner[1],), file, blank(code[:start]) + code[start:end])
        code = code[: inner.start()] + blank(code[inner.start() : end + 1]) + code[end + 1 :]
    module = modules[name] = Module(file, code)
    for use in USE.finditer(code):
        for alias, path in leaves(use[1]):
            module.imports[alias] = path
            module.paths.append((use.start(), path))
    rest = USE.sub(lambda use: blank(use[0]), code)
    module.paths += [(path.start(), tuple(path[0].split("::"))) for path in PATH.finditer(rest)]


def read(root: Path) -> dict[Name, Module]:
    modules: dict[Name, Module] = {}
    for file in sorted(root.rglob("*.rs")):
        parts = file.relative_to(root).with_suffix("").parts
        name = parts[:-1] if parts[-1] == "mod" or parts == ("lib",) else parts
        add_module(modules, name, file, NOT_CODE.sub(lambda it: blank(it[0]), file.read_text("utf-8")))
    return modules


def follow(modules: dict[Name, Module], start: Name, path: Name, hops: int = 0) -> tuple[Name | None, list[Name]]:
    """The module that a path is or ends in, and those that it spells out on its way. `None`: another crate's."""
    at, spelt = start, []
    for index, part in enumerate(path):
        imported = modules[at].imports.get(part)
        if part in ("crate", "self", "super"):
            at = {"crate": (), "self": at, "super": at[:-1]}[part]
        elif at + (part,) in modules:
            at += (part,)
            spelt.append(at)
        elif imported and imported != (part,) and hops < len(modules):
            home, beyond = follow(modules, at, imported + path[index + 1 :], hops + 1)
            # What a module imports for itself it has spelt out too, but not what another one re-exports.
            return home, beyond if index == 0 else spelt
        else:
            return (at if index else None), spelt
    return at, spelt


def world_blocks(code: str) -> list[tuple[int, int]]:
    return [(it.end(), block_end(code, it.end())) for it in WORLD_IMPL.finditer(code)]


def world_calls(code: str) -> Iterator[tuple[int, str]]:
    blocks = world_blocks(code)
    for call in re.finditer(r"\b(?:(self)|world(?:\(\))?)\s*\.(\w+)\s*(?:\(|::<)|\bWorld::(\w+)", code):
        if not call[1] or any(start <= call.start() < end for start, end in blocks):
            yield call.start(), call[2] or call[3]


def uses(modules: dict[Name, Module]) -> Iterator[tuple[Name, int, str, Name, bool]]:
    """The user, the offset, the words, the module that is used, and whether the words spell that module out."""
    methods = {
        method: name
        for name, module in modules.items()
        for start, end in world_blocks(module.code)
        for method in re.findall(r"\bfn (\w+)", module.code[start:end])
    }
    for name, module in modules.items():
        for offset, path in module.paths:
            home, spelt = follow(modules, name, path)
            yield from ((name, offset, "::".join(path), it, True) for it in spelt)
            if home or home == () and path[-1] == "*":
                yield name, offset, "::".join(path), home, False
        for offset, method in world_calls(module.code):
            if method in methods:
                yield name, offset, f"World::{method}", methods[method], False


def objection(user: Name, used: Name, spelt: bool) -> str | None:
    if not used:
        return "takes in every layer: name what you use"
    if LAYERS.index(used[0]) > LAYERS.index(user[0]):
        return f"points up, from {user[0]} to {used[0]}"
    if user[:2] == used[:2] or len(user) < 2 and user[0] == used[0]:
        return None
    if user[0] == used[0] == "kernels" and len(used) > 1:
        return f"is of the kernel {used[1]}, and kernels do not know each other"
    if used[0] == "systems" and len(used) > 2 and spelt:
        return f"is inside the system {used[1]}: use what its mod.rs gives"
    return None


def faults(root: Path) -> list[str]:
    modules = read(root)
    if strays := [it.file for name, it in modules.items() if name and name[0] not in LAYERS]:
        return [f"{file}: is in none of the layers ({', '.join(LAYERS)})" for file in strays]
    found: dict[str, str] = {}
    between: dict[str, dict[str, str]] = {}
    for user, offset, words, used, spelt in uses(modules):
        if not user:
            continue
        line = modules[user].code.count("\n", 0, offset) + 1
        place = f"{modules[user].file}:{line}: `{words}`"
        if why := objection(user, used, spelt):
            found.setdefault(place, why)
        if user[0] == "systems" and used[:1] == user[:1] and len(user) > 1 < len(used) and user[1] != used[1]:
            between.setdefault(user[1], {}).setdefault(used[1], place)
    try:
        TopologicalSorter(between).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        for system, other in zip(cycle, cycle[1:]):
            found[between[system][other]] = f"is part of a cycle of systems: {' -> '.join(cycle)}"
    return [f"{place} {why}" for place, why in found.items()]


if __name__ == "__main__":
    tree = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent / "sim" / "src"
    if not (tree / "lib.rs").is_file():
        sys.exit(f"{tree}: has no lib.rs")
    sys.exit("\n".join(faults(tree)) or 0)
