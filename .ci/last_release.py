#!/usr/bin/env python3
"""Lays out the programs of the last release as a package that depends on today's library.

They are its examples, its arena, and the Rust blocks of its README and docs, all taken from git. If that package
passes `cargo check`, programs that follow those docs still compile. Give it a folder that is new or empty.
"""

import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

# Release 0.1.0. Move it on when the next one is made.
RELEASE = "a4e719b"
ROOT = Path(__file__).resolve().parent.parent

PACKAGE = """\
[package]
name = "last-release"
edition.workspace = true

[dependencies]
tickwork = { workspace = true, features = ["commands", "viewer", "ggrs", "proptest"] }
pollster.workspace = true
proptest.workspace = true
serde.workspace = true
tempfile.workspace = true
winit.workspace = true

[workspace]
members = ["arena"]

"""


def tables(manifest: str, prefix: str) -> str:
    return "".join(table for table in re.split(r"(?m)^(?=\[)", manifest) if table.startswith(f"[{prefix}"))


def program(block: str) -> str:
    """A block of the manual as rustdoc compiles it: with its hidden lines, and inside a `main` if it has none."""
    code = re.sub(r"(?m)^\s*#(?: |$)", "", block)
    if "fn main(" in code:
        return code
    result = " -> std::result::Result<(), impl std::fmt::Debug>" if code.rstrip().endswith("(())") else ""
    return f"fn main(){result} {{\n{code}}}\n"


def manual(folder: Path) -> str:
    modules = [
        f"mod {re.sub(r'[^a-z]', '_', page.stem.lower())}_{number} {{\n{program(block)}}}\n"
        for page in [folder / "README.md", *sorted(folder.glob("docs/*.md"))]
        for number, block in enumerate(re.findall(r"(?ms)^```rust\b[^\n]*\n(.*?)^```", page.read_text("utf-8")), 1)
    ]
    if not modules:
        sys.exit(f"the manual of {RELEASE} has no Rust blocks")
    return "#![allow(unused)]\n" + "".join(modules)


def lay_out(folder: Path) -> None:
    taken = ["Cargo.toml", "README.md", "docs", "examples", "arena", "scenes"]
    archive = subprocess.run(["git", "archive", RELEASE, *taken], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"commit {RELEASE} is needed: in a shallow clone, run `git fetch --unshallow`")
    tarfile.open(fileobj=io.BytesIO(archive.stdout)).extractall(folder)
    workspace = tables((folder / "Cargo.toml").read_text("utf-8"), "workspace.")
    today = f"tickwork = {{ path = {json.dumps(str(ROOT))}, default-features = false }}"
    workspace = re.sub(r"(?m)^tickwork = .*", lambda _: today, workspace)
    # With today's profiles and versions, the dependencies that are already checked serve here too.
    profiles = tables((ROOT / "Cargo.toml").read_text("utf-8"), "profile.dev")
    (folder / "Cargo.toml").write_text(PACKAGE + workspace + profiles, "utf-8")
    shutil.copyfile(ROOT / "Cargo.lock", folder / "Cargo.lock")
    (folder / "src").mkdir()
    (folder / "src" / "lib.rs").write_text(manual(folder), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2 or any(Path(sys.argv[1]).glob("*")):
        sys.exit(__doc__)
    lay_out(Path(sys.argv[1]))
