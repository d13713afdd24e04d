//! The sim's ragdoll cases, on the skinned models of the corpus.

#[path = "../../sim/tests/ragdoll/cases.rs"]
mod cases;
#[path = "../../sim/tests/ragdoll/lab.rs"]
mod lab;

use std::path::Path;

use tickwork_content::Model;
use tickwork_sim::RagdollMode;
use tickwork_sim::scene::{AssetRef, JointKind};

use self::lab::{Figure, Lab};

fn figures() -> [Figure; 3] {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/models/gltf");
    [("Knight", 1.0, "Running_A"), ("CesiumMan", 1.0, ""), ("Fox", 0.01, "Run")].map(|(name, scale, run)| {
        let model = Model::open(corpus.join(format!("{name}.glb"))).unwrap().definition(AssetRef::default());
        let run = model.rig.clips.iter().position(|clip| clip.name.as_deref().unwrap_or("") == run).unwrap();
        Figure { name: name.to_owned(), model, scale, run: run as u32 }
    })
}

macro_rules! on_each_model {
    ($($case:ident),*) => {$(
        #[test]
        #[ignore = "needs the model corpus beside the checkout"]
        fn $case() {
            figures().iter().for_each(cases::$case);
        }
    )*};
}

on_each_model!(
    mid_run,
    standing_still,
    outside_limits,
    against_a_wall,
    on_stairs,
    in_a_pile,
    in_other_units,
    getting_up
);

#[test]
#[ignore = "needs the model corpus beside the checkout"]
fn elbows_and_knees_are_the_hinges() {
    let expected = [
        ["lowerarm.l", "lowerarm.r", "lowerleg.l", "lowerleg.r"],
        ["Skeleton_arm_joint_L__3_", "Skeleton_arm_joint_R__2_", "leg_joint_L_2", "leg_joint_R_2"],
        ["b_LeftForeArm_010", "b_LeftLeg02_016", "b_RightForeArm_07", "b_RightLeg02_020"],
    ];
    for (figure, expected) in figures().iter().zip(expected) {
        let (scene, doll) = figure.stage();
        let mut lab = Lab::new(scene, doll);
        lab.start(RagdollMode::LIMP);
        let world = lab.sim.world();
        let mut limbs = world.limbs(lab.doll).unwrap();
        assert!((11..=20).contains(&limbs.len()), "{:?}", lab.limbs());
        limbs.retain(|limb| limb.joint.is_some_and(|it| world.joint(it).unwrap().kind == JointKind::Hinge));
        limbs.sort_by_key(|limb| limb.bone.name);
        assert_eq!(Vec::from_iter(limbs.iter().map(|limb| limb.bone.name)), expected, "of {:?}", lab.limbs());
    }
}
