//! What holds on any level, whatever is pressed.

use proptest::prelude::*;
use tickwork_sim::math::{Quat, Vec3, max, min, rotation, sin, vec3};
use tickwork_sim::scene::{CharacterDef, KinematicDef, ObjectDef};
use tickwork_sim::{Buttons, InputFrame, Plain, PlayerInput};

use crate::course::*;

#[derive(Clone, Copy, Debug)]
struct Block {
    center: Vec3,
    size: Vec3,
    rotation: Quat,
}

impl Block {
    /// How far the capsule at `feet` is in the block. The distance to a box is convex along the axis.
    fn depth(&self, feet: Vec3, radius: f32, height: f32) -> f32 {
        let distance = |y: f32| {
            let local = self.rotation.conjugate() * (feet + Vec3::Y * y - self.center);
            (local.abs() - self.size * 0.5).max(Vec3::ZERO).length()
        };
        let (mut low, mut high) = (radius, height - radius);
        for _ in 0..30 {
            let third = (high - low) / 3.0;
            if distance(low + third) < distance(high - third) { high -= third } else { low += third }
        }
        radius - distance(low)
    }
}

#[derive(Clone, Debug)]
struct Trial {
    setting: Setting,
    blocks: Vec<Block>,
    hills: f32,
    radius: f32,
    height: f32,
    /// Each is held for a third of a second.
    inputs: Vec<PlayerInput>,
}

impl Trial {
    /// A walled yard.
    fn course(&self) -> Course {
        let hills = |x: f32, z: f32| self.hills * sin(1.7 * x) * sin(1.1 * z);
        let course = Course::empty(self.setting).terrain(1.0, hills);
        self.all_blocks().fold(course, |course, block| course.solid(block.center, block.size, block.rotation))
    }

    fn start(&self) -> Run {
        self.course().start(hero().radius(self.radius).height(self.height), Vec3::Y * 5.5)
    }

    fn all_blocks(&self) -> impl Iterator<Item = Block> {
        let walls = (0..4).map(|side| Quat::from_rotation_y(side as f32 * std::f32::consts::FRAC_PI_2));
        let wall = |rotation| Block {
            center: rotation * vec3(0.0, 5.0, 4.5),
            size: vec3(10.0, 14.0, 1.0),
            rotation,
        };
        self.blocks.iter().copied().chain(walls.map(wall))
    }
}

fn block() -> impl Strategy<Value = Block> {
    let tilt = || prop_oneof![Just(0.0), -1.5..1.5_f32];
    let size = (0.05..3.0_f32, prop_oneof![0.05..0.7_f32, 0.05..3.0_f32], 0.05..3.0_f32);
    (
        (-4.0..4.0_f32, prop_oneof![Just(0.0), 0.0..2.5_f32], -4.0..4.0_f32),
        size,
        (tilt(), 0.0..6.3_f32, tilt()),
    )
        .prop_map(|(center, size, (pitch, yaw, roll))| Block {
            center: center.into(),
            size: size.into(),
            rotation: rotation(pitch, yaw, roll),
        })
}

fn input() -> impl Strategy<Value = PlayerInput> {
    (0.0..6.3_f32, prop_oneof![3 => Just(1.0), 1 => 0.0..1.0_f32], any::<bool>(), prop::bool::weighted(0.2))
        .prop_map(|(yaw, forward, run, jump)| {
            let held = |down, button| if down { button } else { Buttons::NONE };
            idle()
                .with_yaw(yaw)
                .moving(0.0, forward)
                .holding(held(run, Buttons::RUN) | held(jump, Buttons::JUMP))
        })
}

fn trial() -> impl Strategy<Value = Trial> {
    let setting = prop::sample::select(settings().collect::<Vec<_>>());
    let size = prop_oneof![
        Just((0.3, 1.8)),
        (0.1..0.6_f32, 0.0..1.5_f32).prop_map(|(radius, axis)| (radius, 2.0 * radius + axis))
    ];
    let hills = prop_oneof![Just(0.0), 0.0..0.9_f32];
    (setting, prop::collection::vec(block(), 4..24), hills, size, prop::collection::vec(input(), 24))
        .prop_map(|(setting, blocks, hills, (radius, height), inputs)| Trial {
            setting,
            blocks,
            hills,
            radius,
            height,
            inputs,
        })
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..crate::support::cases(100) })]

    #[test]
    fn it_is_never_in_anything_nor_faster_than_it_has_reason_to_be(trial in trial()) {
        let mut run = trial.start();
        let (dt, mut highest) = (run.dt(), 5.5);
        for &input in &trial.inputs {
            for tick in run.hold(input, 1.0 / 3.0) {
                if input.buttons.contains(Buttons::JUMP) {
                    highest = max(highest, tick.feet.y - tick.moved.y + 1.28);
                }
                for block in trial.all_blocks() {
                    let depth = block.depth(tick.feet, trial.radius, trial.height);
                    prop_assert!(depth < 1e-3, "{depth} deep at {tick:?}");
                }
                prop_assert!(tick.feet.y > -trial.hills - 1e-3, "under the floor at {tick:?}");
                // Its legs give it 5 m/s, and the rest is what the fall since its last jump or footing can.
                let fall = (2.0 * 9.81 * max(highest - min(tick.feet.y, tick.feet.y - tick.moved.y), 0.0)).sqrt();
                prop_assert!(level(tick.moved) / dt < 5.1 + fall, "{tick:?} after a fall worth {fall}");
                prop_assert!(tick.moved.y < max(0.35, 5.0 * dt) + 5.0 * dt + 0.1, "thrown up at {tick:?}");
                highest = if tick.grounded { tick.feet.y } else { max(highest, tick.feet.y) };
            }
        }
    }

    #[test]
    fn left_alone_it_comes_to_exact_rest(trial in trial()) {
        let mut run = trial.start();
        trial.inputs[..9].iter().for_each(|&input| _ = run.hold(input, 1.0 / 3.0));
        run.hold(idle(), 4.0);
        for tick in run.hold(idle(), 0.5) {
            prop_assert!(tick.grounded && tick.moved == Vec3::ZERO, "{tick:?}");
        }
    }

    #[test]
    fn a_steady_push_never_makes_it_tremble(trial in trial()) {
        let mut run = trial.start();
        run.hold(idle(), 1.5);
        for input in &trial.inputs[..3] {
            let ticks = run.hold(crate::course::run().with_yaw(input.yaw_radians().unwrap()), 2.0);
            for moves in ticks.windows(3).filter(|ticks| ticks.iter().all(|tick| tick.grounded)) {
                let turns_back = |a: &Tick, b: &Tick| (a.moved + b.moved).length() < 0.5 * a.moved.length() - 1e-4;
                prop_assert!(!(turns_back(&moves[0], &moves[1]) && turns_back(&moves[1], &moves[2])), "{moves:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::support::cases(8))]

    #[test]
    fn rollbacks_reloads_and_threads_change_no_bit(trial in trial()) {
        let turntable = crate::course::block(vec3(3.0, 0.4, 3.0)).at(Vec3::Y * 3.0);
        let mut course = trial.course().with(turntable.motion(KinematicDef::default().spin(Vec3::Y).velocity(Vec3::NEG_Y)));
        for n in 0..6 {
            let bot = ObjectDef::default().at(vec3(n as f32 * 0.4, 3.5, 0.0)).motion(CharacterDef::wanderer());
            course = course.with(bot);
        }
        let run = course.start(hero(), Vec3::Y * 3.2);
        let input = |tick| InputFrame::solo(trial.inputs[tick as usize / 10]);
        crate::support::assert_deterministic(run.sim.content(), &Plain, 120, input);
    }
}
