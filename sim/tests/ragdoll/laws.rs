//! What holds for any rig, any fall and any run of calls.

use proptest::prelude::*;
use tickwork_sim::math::{Quat, Vec3, max, min, vec3};
use tickwork_sim::scene::{AnimationDef, CharacterDef, ObjectDef, RagdollDef};
use tickwork_sim::{
    Body, BoneControl, Game, InputFrame, Object, RagdollMode, Result, Rng, Rules, Shape, World,
};

use crate::lab::{FLOOR, Figure, Lab, add_boxes, furthest, stairs};
use crate::rigs::{self, Sculpt, Style};
use crate::support::{assert_deterministic, bake, cases};

/// A tree of bones that is no animal: any sizes and branches, with bones that have no skin or no length.
fn monster(seed: u64) -> Figure {
    let (mut it, rng) = (Sculpt::new(seed), &mut Rng::new(seed));
    let mut ends = vec![("root".to_owned(), Vec3::Y)];
    for at in 0..1 + rng.below(60) {
        let (parent, from) =
            ends[ends.len() - 1 - rng.below(ends.len().min(1 + seed as usize % 7) as u32) as usize].clone();
        let (name, to) = (format!("bone {at}"), from + rng.direction() * rng.range(0.01..0.35));
        if at > 0 && rng.chance(0.2) {
            it.helper(&name, &parent, from);
            ends.push((name, from));
        } else {
            it.bone(&name, &parent, [from, to], [rng.range(0.005..0.15), rng.range(0.005..0.15)]);
            it.swing(
                &name,
                rng.direction(),
                [rng.range(-1.0..0.0), rng.range(0.0..1.0)],
                rng.range(0.0..1.0),
            );
            ends.push((name, to));
        }
    }
    it.finish("monster")
}

fn figure() -> impl Strategy<Value = (usize, u64)> {
    (0..7_usize, any::<u64>())
}

fn animal((sort, seed): (usize, u64)) -> Figure {
    let people = [Style::Plain, Style::Detailed, Style::SerialTwist, Style::Loose];
    let beast = || [rigs::dog, rigs::snake, |seed| rigs::crawler(3, seed)][sort - 4](seed);
    people.get(sort).map_or_else(beast, |&style| rigs::person(style, seed)).finish("")
}

fn energy(lab: &Lab) -> f32 {
    let world = lab.sim.world();
    let of = |id| {
        let (mass, it) = (world.get::<Body>(id).unwrap().mass, world.velocity(id).unwrap());
        let height = world.center_of_mass(id).unwrap().y;
        mass * (9.81 * height + 0.5 * it.linear.length_squared())
            + 0.5 * it.spin.dot(world.inertia(id).unwrap() * it.spin)
    };
    world.objects_with::<Body>().map(of).sum()
}

/// Does something at random to one of the dolls on some ticks.
struct Meddler;

impl Game for Meddler {
    fn register(&self, rules: &mut Rules) {
        rules.before_physics(meddle);
        rules.after_physics(meddle);
    }
}

fn meddle(world: &mut World) -> Result {
    let dolls: Vec<_> = world.objects_of_kind("doll").collect();
    let rng = &mut Rng::new(world.rng().bits().into());
    let Some(&id) = rng.pick(&dolls).filter(|_| rng.chance(0.15)) else { return Ok(()) };
    let rig = world.rig(id)?;
    let bone = rig.joints[rng.below(rig.joints.len() as u32) as usize].name.clone();
    let (near, strength) = (world.transform(id)?.position + rng.direction(), max(rng.range(-1.0..1.0), 0.0));
    match rng.below(12) {
        0 | 1 => world.start_ragdoll(id, RagdollMode::LIMP.strength(strength)),
        2 | 3 => world.start_ragdoll(id, RagdollMode::LIMP.strength(strength).under(&bone).lasting(0.3_f32)),
        4 | 5 => world.stop_ragdoll(id, strength),
        6 => world.push_ragdoll(id, rng.direction() * 30.0, near),
        7 => world.control_bone(id, &bone, BoneControl::aim(near).weight(strength)),
        8 => world.release_bone(id, &bone),
        9 => world.teleport(id, near.with_y(3.0)),
        10 => world.get_mut::<Object>(id).map(|it| it.enabled = strength > 0.0 || !it.enabled),
        _ => world.despawn(id).and_then(|()| world.spawn("doll", near.with_y(3.0))).map(drop),
    }
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn any_skeleton_is_fitted_starts_where_it_is_and_falls_as_one(seed in any::<u64>(), ticks in 0..60_u32) {
        let (scene, doll) = monster(seed).stage();
        let mut lab = Lab::new(scene, doll.animation(AnimationDef::default().play("run").speed(0.2)));
        lab.run(ticks);
        let before = lab.drawn();
        lab.start(RagdollMode::LIMP);
        prop_assert!(furthest(&lab.drawn(), &before) < 1e-4 && lab.gap() < 1e-4 && (1..=32).contains(&lab.limbs().len()));
        lab.run(1);
        let first = lab.velocity();
        lab.run(60);
        prop_assert!(lab.velocity().distance(first - Vec3::Y * 9.81) < 0.1 && lab.gap() < 0.02, "{}, {}", lab.velocity(), lab.gap());
        // All of the skin went along.
        prop_assert!(lab.drawn().iter().all(|bone| bone.distance(lab.transform().position) < 6.0));
        let lying = lab.drawn();
        lab.stop(1.0);
        prop_assert!(furthest(&lab.drawn(), &lying) < 1e-3);
    }

    #[test]
    fn however_it_is_dropped_it_gains_no_energy_stays_whole_and_comes_to_rest(
        figure in figure(), turn in [-3.0_f32..3.0, -3.0..3.0, -3.0..3.0], z in 0.0_f32..4.0, as_mesh in any::<bool>(),
    ) {
        let (figure, turn) = (animal(figure), Quat::from_scaled_axis(turn.into()));
        let (mut scene, doll) = figure.stage();
        add_boxes(&mut scene, &stairs(), as_mesh);
        let at = vec3(0.0, 3.8 - 0.5 * z, z) - turn * figure.model.bounds.aabb.center();
        let mut lab = Lab::new(scene, doll.rotation(turn).at(at));
        lab.start(RagdollMode::LIMP);
        let mut least = energy(&lab);
        for tick in 0..1500 {
            lab.run(1);
            // What lifting all of it by 2 cm takes.
            prop_assert!(energy(&lab) < least + 70.0 * 9.81 * 0.02, "{} J after {least} J, at tick {tick}", energy(&lab));
            prop_assert!(lab.gap() < 0.02 && !lab.is_sunk(0.02), "a gap of {} at tick {tick}", lab.gap());
            least = min(least, energy(&lab));
            if lab.all_sleep() {
                break;
            }
        }
        prop_assert!(lab.all_sleep(), "{} m/s", lab.fastest());
    }
}

proptest! {
    #![proptest_config(cases(4))]

    #[test]
    fn any_run_of_calls_rolls_back_reloads_and_runs_on_threads_to_the_same_bits(figure in figure(), seed in any::<u64>()) {
        let (mut scene, mut doll) = animal(figure).stage();
        (doll.name, scene.settings.seed) = (None, seed);
        add_boxes(&mut scene, &[FLOOR], false);
        let doll = doll.kind("doll").animation(AnimationDef::default().walk("run"));
        let worn = ObjectDef::default().bone(scene.models[0].rig.joints[3].name.clone()).shape(Shape::Sphere { radius: 0.1 });
        let walker = doll.clone().motion(CharacterDef::wanderer()).child(worn);
        scene.add(doll.at(Vec3::Y).ragdoll(RagdollDef::default().active(true))).add(walker.clone().at(Vec3::X));
        scene.add_prefab("doll", walker);
        assert_deterministic(&bake(scene), &Meddler, 120, |_| InputFrame::default());
    }
}
