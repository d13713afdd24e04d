//! Cars for the characters' courses. The one that is tested is the course's "hero".

use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, ObjectDef, VehicleDef, WheelDef};
use tickwork_sim::{Body, Buttons, Plain, PlayerId, PlayerInput, Vehicle};

use crate::course::*;

/// A box on four wheels, with nothing else set.
#[derive(Clone, Copy, Debug)]
pub struct Car {
    pub mass: f32,
    pub size: Vec3,
    pub radius: f32,
    /// Whether the front wheels drive, and the rear.
    pub drive: [bool; 2],
}

pub const SALOON: Car = Car { mass: 1200.0, size: vec3(1.8, 0.6, 4.0), radius: 0.35, drive: [false, true] };
pub const HATCHBACK: Car = Car { mass: 800.0, size: vec3(1.5, 0.8, 3.0), radius: 0.28, drive: [true, false] };
pub const VAN: Car = Car { mass: 3000.0, size: vec3(2.0, 1.8, 5.0), radius: 0.45, drive: [true, true] };
pub const CARS: [Car; 3] = [SALOON, HATCHBACK, VAN];

impl Car {
    /// Of its position above the ground, at rest. The hubs are level with its floor.
    pub fn height(&self) -> f32 {
        0.5 * self.size.y + self.radius
    }

    /// Front left, front right, rear left, rear right.
    pub fn vehicle(&self) -> VehicleDef {
        let wheel = |(x, z): (f32, f32)| {
            let wheel = WheelDef::new(self.size * vec3(0.5 * x, -0.5, 0.33 * z), self.radius);
            wheel.steer(z < 0.0).drive(self.drive[usize::from(z > 0.0)])
        };
        VehicleDef::new([(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)].map(wheel)).player(PlayerId(0))
    }

    /// Standing on `ground`, turned by `rotation`.
    pub fn on(&self, ground: Vec3, rotation: Quat) -> ObjectDef {
        let body = block(self.size).name("hero").motion(BodyDef::default().mass(self.mass));
        body.vehicle(self.vehicle()).at(ground + rotation * Vec3::Y * self.height()).rotation(rotation)
    }

    pub fn at(&self, ground: Vec3) -> ObjectDef {
        self.on(ground, Quat::IDENTITY)
    }

    pub fn start(&self, course: Course) -> Run {
        course.with(self.at(Vec3::ZERO)).play(&Plain)
    }
}

/// Each car in each setting.
pub fn outings() -> impl Iterator<Item = (Car, Setting)> {
    CARS.into_iter().flat_map(|car| settings().map(move |setting| (car, setting)))
}

/// A floor 800 m across.
pub fn plain(setting: Setting) -> Course {
    Course::empty(setting).between(vec3(-400.0, -1.0, -400.0), vec3(400.0, 0.0, 400.0))
}

pub fn throttle() -> PlayerInput {
    walk()
}

pub fn brake() -> PlayerInput {
    idle().holding(Buttons::JUMP)
}

impl Run {
    pub fn vehicle(&self) -> Vehicle {
        self.sim.world().get(self.hero).unwrap()
    }

    /// The car's rotation in the course's frame.
    pub fn rotation(&self) -> Quat {
        self.frame.rotation.conjugate() * self.transform(self.hero).rotation
    }

    pub fn up(&self) -> Vec3 {
        self.rotation() * Vec3::Y
    }

    pub fn is_asleep(&self) -> bool {
        self.sim.world().get::<Body>(self.hero).unwrap().is_asleep()
    }

    /// Holds an input, and calls `watch` after each tick.
    pub fn drive(&mut self, input: PlayerInput, seconds: f32, mut watch: impl FnMut(&Self)) {
        for _ in 0..(seconds * self.setting.rate as f32).round() as u32 {
            self.sim.step(&tickwork_sim::InputFrame::solo(input)).unwrap();
            self.events.extend_from_slice(self.sim.events());
            watch(self);
        }
    }

    pub fn go(&mut self, input: PlayerInput, seconds: f32) {
        self.drive(input, seconds, |_| {});
    }
}
