"""Each way of breaking the layers is refused, however it is spelt."""

import tempfile
import unittest
from pathlib import Path

from layers import faults

SOUND = {
    "lib.rs": "pub use self::{base::Id, systems::body::Body as Rigid, world::World};",
    "base/mod.rs": "pub struct Id;",
    "kernels/mod.rs": "",
    "kernels/rig.rs": "use crate::Id;",
    "kernels/dynamics.rs": "pub fn solve() {}",
    "world/mod.rs": '/// [`Body`](crate::Rigid)\nconst TEXT: &str = "crate::Rigid"; pub struct World;',
    "systems/mod.rs": "",
    "systems/body/mod.rs": "pub use self::sleep::Body; use crate::World;",
    "systems/body/sleep.rs": "pub struct Body; impl World { pub fn wake(&self) {} }",
    "systems/character/mod.rs": "use crate::Rigid; pub fn step(world: &World) { world.wake() }",
}


def faults_with(file: str, code: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (SOUND | {file: SOUND.get(file, "") + "\n" + code}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        return "\n".join(faults(Path(folder)))


class Layers(unittest.TestCase):
    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(faults_with("base/mod.rs", "use std::fmt; mod tests { use super::*; }"), "")

    def test_every_spelling_of_an_upward_use_is_refused_at_its_line(self) -> None:
        for code in [
            "use crate::systems::body::Body;",
            "use crate::{Id, systems::{body::{self as b}}};",
            "use crate::Rigid;",
            "use super::Rigid as Thing;",
            "fn f(_: crate::Rigid) {}",
            "mod tests { use super::super::Rigid; }",
            "impl World { fn f(&self) { self.wake() } }",
        ]:
            with self.subTest(code):
                self.assertRegex(faults_with("world/mod.rs", code), "mod.rs:3: .* points up, from world to systems")

    def test_other_faults_are_named(self) -> None:
        for file, code, cause in [
            ("base/mod.rs", "use crate::*;", "takes in every layer"),
            ("kernels/rig.rs", "use super::dynamics::solve;", "kernels do not know each other"),
            ("systems/character/mod.rs", "use super::body; fn f(_: body::sleep::Body) {}", "inside the system body"),
            ("systems/body/sleep.rs", "use crate::systems::character::step;", "cycle of systems"),
            ("extra.rs", "", "none of the layers"),
        ]:
            with self.subTest(code):
                self.assertIn(cause, faults_with(file, code))


if __name__ == "__main__":
    unittest.main()
