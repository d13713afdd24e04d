//! Generated levels: a closed room with stairs, ramps, tables and posts in it, built in any of several ways.

use tickwork_sim::math::{self, Vec3, vec3};
use tickwork_sim::{Rng, Transform};

use super::text::{Files, list, turn};

/// Half the room's width, and its height, in metres.
pub(super) const ROOM: (f32, f32) = (5.0, 7.0);

/// A box of the level, in the room's space.
#[derive(Clone, Copy)]
struct Block {
    center: Vec3,
    size: Vec3,
    degrees: Vec3,
}

/// What a level's blocks are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Build {
    Boxes,
    Hulls,
    /// All in one compound.
    Parts,
    /// All in one mesh.
    Mesh,
    /// A mesh each.
    Meshes,
    /// Kinematic boxes, which stand still.
    Kinematic,
}

impl Build {
    pub const ALL: [Self; 8] = [
        Self::Boxes,
        Self::Boxes,
        Self::Hulls,
        Self::Parts,
        Self::Mesh,
        Self::Mesh,
        Self::Meshes,
        Self::Kinematic,
    ];
}

pub(super) struct Room {
    blocks: Vec<Block>,
    /// Rough ground over the floor.
    ground: Vec<[Vec3; 3]>,
    /// Nothing starts lower than this.
    pub lowest: f32,
    pub position: Vec3,
    pub yaw: f32,
}

fn spot(rng: &mut Rng, reach: f32) -> Vec3 {
    vec3(rng.range(-reach..reach), 0.0, rng.range(-reach..reach))
}

impl Room {
    pub fn generate(rng: &mut Rng) -> Self {
        let is_far = rng.chance(0.5);
        let position = if is_far { spot(rng, 90.0).with_y(rng.range(-30.0..30.0)) } else { Vec3::ZERO };
        let yaw = if is_far { rng.range(0.0..360.0) } else { 0.0 };
        let mut room = Self { blocks: Vec::new(), ground: Vec::new(), lowest: 0.0, position, yaw };
        room.shell(rng);
        if rng.chance(0.25) {
            room.rough_ground(rng);
        }
        for _ in 0..rng.below(5) {
            room.furnish(rng);
        }
        room
    }

    fn add(&mut self, center: Vec3, size: Vec3, degrees: Vec3) {
        self.blocks.push(Block { center, size, degrees });
    }

    /// Walls, a ceiling, and a floor of flush slabs.
    fn shell(&mut self, rng: &mut Rng) {
        let (thickness, slabs) = (*rng.pick(&[0.05, 0.5]).unwrap_or(&0.5), 1 + 2 * rng.below(3));
        let whole = vec3(2.0 * ROOM.0, ROOM.1, 2.0 * ROOM.0) + 2.0 * thickness;
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::Y] {
            let center = Vec3::Y * (0.5 * ROOM.1) + side * (whole - thickness) * 0.5;
            self.add(center, whole - side.abs() * (whole - thickness), Vec3::ZERO);
        }
        let pitch = whole.x / slabs as f32;
        for at in 0..slabs * slabs {
            let place = (vec3((at % slabs) as f32, 0.0, (at / slabs) as f32) + 0.5) * pitch - whole * 0.5;
            self.add(place.with_y(-0.5 * thickness), vec3(pitch, thickness, pitch), Vec3::ZERO);
        }
    }

    fn rough_ground(&mut self, rng: &mut Rng) {
        let cells = 8 + rng.below(20);
        let pitch = (2.0 * ROOM.0 + 0.04) / cells as f32;
        let (swell, grit) = (rng.range(0.0..0.5), pitch * math::powf(10.0, rng.range(-3.0..-0.6)));
        let heights: Vec<f32> = (0..(cells + 1).pow(2)).map(|_| rng.range(0.0..grit)).collect();
        let point = |x: u32, z: u32| {
            let place = (vec3(x as f32, 0.0, z as f32) - 0.5 * cells as f32) * pitch;
            let hill = swell * (1.0 + math::sin(place.x) * math::cos(0.8 * place.z));
            place.with_y(0.02 + hill + heights[(z * (cells + 1) + x) as usize])
        };
        for (x, z) in (0..cells * cells).map(|at| (at % cells, at / cells)) {
            let [a, b, c, d] = [point(x, z), point(x, z + 1), point(x + 1, z), point(x + 1, z + 1)];
            self.ground.extend([[a, b, c], [c, b, d]]);
        }
        self.lowest = 0.02 + 2.0 * swell + grit;
    }

    fn furnish(&mut self, rng: &mut Rng) {
        let (at, yaw) = (spot(rng, 3.0), if rng.chance(0.5) { 0.0 } else { rng.range(0.0..360.0) });
        let (facing, width) = (vec3(0.0, yaw, 0.0), rng.range(1.0..5.0));
        match rng.below(5) {
            0 | 1 => {
                let (rise, run) = (rng.range(0.05..0.35), rng.range(0.2..0.6));
                for step in (1..3 + rng.below(8)).map(|step| step as f32) {
                    let center = at + turn(facing) * vec3(0.0, 0.5 * rise * step, run * (step - 4.0));
                    self.add(center, vec3(width, rise * step, run), facing);
                }
            }
            2 => self.add(
                at.with_y(0.3),
                vec3(width, 0.3, rng.range(2.0..6.0)),
                facing.with_x(rng.range(3.0..50.0)),
            ),
            3 => self.add(
                at.with_y(rng.range(0.5..2.0)),
                vec3(width, rng.range(0.02..0.3), rng.range(0.5..3.0)),
                facing,
            ),
            _ => self.add(at.with_y(1.0), vec3(rng.range(0.05..1.0), 2.0, rng.range(0.05..1.0)), facing),
        }
    }

    pub fn frame(&self) -> Transform {
        Transform::at(self.position).rotation(turn(Vec3::Y * self.yaw))
    }

    /// The level's objects.
    pub fn files(&self, build: Build) -> Files {
        let (mut files, facing) = (Files::default(), Vec3::Y * self.yaw);
        let whole = |files: &mut Files, name: &str, shape: String| {
            files.object(name, self.position, facing);
            files.line(format_args!("shape = {{ {shape} }}"));
        };
        let placed = |block: &Block| {
            let frame = Transform::at(block.center).rotation(turn(block.degrees));
            faces(block.size).map(|corners| corners.map(|corner| frame.to_world(corner)))
        };
        match build {
            Build::Mesh => {
                let mesh = files.mesh("level", &self.blocks.iter().flat_map(placed).collect::<Vec<_>>());
                whole(&mut files, "level", format!("mesh = {mesh}"));
            }
            Build::Parts => {
                let part = |it: &Block| {
                    format!(
                        "\n  {{ box = {}, position = {}, rotation = {} }},",
                        list(it.size),
                        list(it.center),
                        list(it.degrees)
                    )
                };
                whole(
                    &mut files,
                    "level",
                    format!("parts = [{}\n]", self.blocks.iter().map(part).collect::<String>()),
                );
            }
            _ => self
                .blocks
                .iter()
                .enumerate()
                .for_each(|(number, block)| self.block(&mut files, number, block, build)),
        }
        if !self.ground.is_empty() {
            let mesh = files.mesh("ground", &self.ground);
            whole(&mut files, "ground", format!("mesh = {mesh}"));
        }
        files
    }

    fn block(&self, files: &mut Files, number: usize, block: &Block, build: Build) {
        let name = format!("block{number}");
        let shape = match build {
            Build::Hulls => format!("hull = {}", files.mesh(&name, &faces(block.size))),
            Build::Meshes => format!("mesh = {}", files.mesh(&name, &faces(block.size))),
            _ => format!("box = {}", list(block.size)),
        };
        files.object(&name, self.frame().to_world(block.center), block.degrees + Vec3::Y * self.yaw);
        files.line(format_args!("shape = {{ {shape} }}"));
        if build == Build::Kinematic {
            files.line(format_args!("kinematic = {{}}"));
        }
    }
}

/// The surface of a box about the origin.
fn faces(size: Vec3) -> [[Vec3; 3]; 12] {
    const QUADS: [[u32; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corner = |at: u32| Vec3::from([1, 2, 4].map(|bit| if at & bit == 0 { -0.5 } else { 0.5 })) * size;
    std::array::from_fn(|at| {
        let quad = QUADS[at / 2];
        [quad[0], quad[1 + at % 2], quad[2 + at % 2]].map(corner)
    })
}
