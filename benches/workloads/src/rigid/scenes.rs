//! Generates the scenes.

use std::f32::consts::{PI, TAU};

use tickwork_sim::Rng;
use tickwork_sim::math::{Vec3, cos, sin, sin_cos, vec3};

use super::{Form, Layout, Link, Piece, Role};
use crate::{Block, level};

/// Metres that the hills reach each way.
pub(super) const HILLS_REACH: f32 = 150.0;

/// A scene of rigid bodies to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scene {
    /// A flat pyramid of base 100: 5,050 boxes of 1 m that never sleep.
    LargePyramid,
    /// 14 × 14 flat pyramids of base 10 that never sleep.
    ManyPyramids,
    /// 1,240 boxes of 2 m, in 15 square layers that fall 0.5 m onto each other and never sleep.
    SquarePyramid,
    /// 8 × 8 × 80 hulls of 32 points collapse into a pile.
    ConvexPile,
    /// 21 × 21 × 24 hulls of 10 points fall into a pen, where a kinematic pusher ploughs through them.
    Junkyard,
    /// 21 × 21 × 4 boxes, balls, capsules and hulls bounce on 20,000 hilly triangles.
    ConvexOnMesh,
    /// A net of 100 × 100 balls on ball joints hangs by its top row. Nothing collides or sleeps.
    JointGrid,
    /// 160 ragdolls of 14 bodies fall in 16 piles on 20,000 triangles.
    Ragdolls,
}

impl Scene {
    /// Every scene.
    pub const ALL: [Self; 8] = [
        Self::LargePyramid,
        Self::ManyPyramids,
        Self::SquarePyramid,
        Self::ConvexPile,
        Self::Junkyard,
        Self::ConvexOnMesh,
        Self::JointGrid,
        Self::Ragdolls,
    ];

    /// Its name on command lines and in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::LargePyramid => "large_pyramid",
            Self::ManyPyramids => "many_pyramids",
            Self::SquarePyramid => "square_pyramid",
            Self::ConvexPile => "convex_pile",
            Self::Junkyard => "junkyard",
            Self::ConvexOnMesh => "convex_on_mesh",
            Self::JointGrid => "joint_grid",
            Self::Ragdolls => "ragdolls",
        }
    }

    /// The length of a whole run.
    pub fn ticks(self) -> u32 {
        match self {
            Self::ManyPyramids | Self::JointGrid => 100,
            Self::LargePyramid => 200,
            Self::SquarePyramid | Self::ConvexPile | Self::Junkyard | Self::ConvexOnMesh | Self::Ragdolls => {
                500
            }
        }
    }

    /// What is in it.
    pub fn layout(self) -> Layout {
        let mut layout = Layout {
            scene: self,
            terrain: None,
            blocks: Vec::new(),
            forms: Vec::new(),
            pieces: Vec::new(),
            links: Vec::new(),
            dolls: None,
            restitution: 0.0,
            sleep: matches!(self, Self::ConvexPile | Self::Junkyard | Self::ConvexOnMesh),
            collide: self != Self::JointGrid,
        };
        match self {
            Self::LargePyramid => layout.add_flat_pyramids(1, 100),
            Self::ManyPyramids => layout.add_flat_pyramids(14, 10),
            Self::SquarePyramid => layout.add_square_pyramid(15),
            Self::ConvexPile => layout.add_convex_pile(),
            Self::Junkyard => layout.add_junkyard(),
            Self::ConvexOnMesh => layout.add_convex_on_mesh(),
            Self::JointGrid => layout.add_net(100),
            Self::Ragdolls => layout.add_ragdolls(),
        }
        layout
    }
}

/// The point of the hills at `x` and `z`.
pub(super) fn hills(x: f32, z: f32) -> Vec3 {
    vec3(x, 5.0 * sin(x / 6.0) * cos(z / 6.0), z)
}

/// `count` by `count` places around the Y axis.
fn square(count: u32, spacing: f32, y: f32) -> impl Iterator<Item = Vec3> {
    let place = move |at: u32| (at as f32 - (count - 1) as f32 * 0.5) * spacing;
    (0..count * count).map(move |at| vec3(place(at % count), y, place(at / count)))
}

/// The point at `angle` on a circle around the Y axis.
fn around(angle: f32, radius: f32, y: f32) -> Vec3 {
    let (sin, cos) = sin_cos(angle);
    vec3(radius * cos, y, radius * sin)
}

impl Layout {
    fn add(&mut self, form: Form, role: Role, places: impl IntoIterator<Item = Vec3>) {
        let piece = |position| Piece { form: self.forms.len(), position, role };
        self.pieces.extend(places.into_iter().map(piece));
        self.forms.push(form);
    }

    fn add_floor(&mut self, width: f32) {
        self.blocks.push(Block::upright(Vec3::NEG_Y, vec3(width, 2.0, width)));
    }

    fn add_flat_pyramids(&mut self, across: u32, base: u32) {
        self.add_floor(200.0);
        let row = move |foot: Vec3, row: u32| {
            let first = foot + vec3((base - row - 1) as f32 * -0.5, row as f32, 0.0);
            (0..base - row).map(move |at| first + Vec3::X * at as f32)
        };
        let pyramid = |foot: Vec3| (0..base).flat_map(move |at| row(foot, at));
        self.add(Form::Box(Vec3::ONE), Role::Free, square(across, base as f32 + 1.0, 0.5).flat_map(pyramid));
    }

    fn add_square_pyramid(&mut self, layers: u32) {
        self.add_floor(200.0);
        let places = (0..layers).flat_map(|layer| square(layers - layer, 2.0, 1.0 + 2.5 * layer as f32));
        self.add(Form::Box(Vec3::splat(2.0)), Role::Free, places);
    }

    fn add_convex_pile(&mut self) {
        self.add_floor(500.0);
        let rng = &mut Rng::new(0);
        let hull = Form::Hull((0..32).map(|_| rng.direction() * 2.0).collect());
        self.add(hull, Role::Free, (0..80).flat_map(|layer| square(8, 4.0, 2.0 + 4.0 * layer as f32)));
    }

    fn add_junkyard(&mut self) {
        self.add_floor(240.0);
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
            let size = vec3(100.0, 16.0, 100.0) - side.abs() * 98.0;
            self.blocks.push(Block::upright(side * 50.0 + Vec3::Y * 8.0, size));
        }
        // A golden-angle spiral spreads the points evenly over a ball.
        let corner = |at: u32| {
            let y = 0.9 - 0.2 * at as f32;
            around(at as f32 * PI * (3.0 - 5.0_f32.sqrt()), (1.0 - y * y).sqrt(), y) * 1.5
        };
        let places = (0..24).flat_map(|layer| square(21, 4.0, 25.0 + 4.0 * layer as f32));
        self.add(Form::Hull((0..10).map(corner).collect()), Role::Free, places);
        let edge = |at: u32| [-12.0, 12.0].map(|y| around(at as f32 / 16.0 * TAU, 4.0, y));
        self.add(Form::Hull((0..16).flat_map(edge).collect()), Role::Pusher, [Self::pusher_at(0)]);
    }

    fn add_convex_on_mesh(&mut self) {
        (self.terrain, self.restitution) = (Some(level::grid(HILLS_REACH, 100, hills)), 0.6);
        let forms = [
            Form::Box(vec3(1.0, 1.5, 2.0)),
            Form::Ball(0.5),
            Form::Capsule { radius: 0.5, half_length: 0.75 },
            Form::Hull(vec![Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z]),
        ];
        for (layer, form) in forms.into_iter().enumerate() {
            self.add(form, Role::Free, square(21, 7.5, 10.0 + 2.0 * layer as f32));
        }
    }

    /// The top row is fixed, so it has no joints along it.
    fn add_net(&mut self, side: usize) {
        let place = |at: usize| vec3((at % side) as f32, (side - at / side) as f32, 0.0);
        self.add(Form::Ball(0.4), Role::Fixed, (0..side).map(place));
        self.add(Form::Ball(0.4), Role::Free, (side..side * side).map(place));
        for at in side..side * side {
            for other in [Some(at - side), (at % side > 0).then(|| at - 1)].into_iter().flatten() {
                let half = (place(at) - place(other)) * 0.5;
                self.links.push(Link { pieces: [other, at], anchors: [half, -half] });
            }
        }
    }
}
