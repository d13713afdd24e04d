//! Posed joints against those that independent readers give for the model corpus.

use std::path::Path;

use serde_json::Value;
use tickwork_content::Model;
use tickwork_sim::math::Vec3;
use tickwork_sim::rig::ClipSample;

fn vector(numbers: &Value) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| numbers[axis].as_f64().unwrap() as f32))
}

#[test]
#[ignore = "needs the model corpus beside the checkout"]
fn joints_are_where_other_readers_put_them() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/models");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    for file in ["gltf/Fox.glb", "gltf/CesiumMan.glb", "gltf/Knight.glb"] {
        let (facts, rig) = (&expected["models"][file], Model::open(corpus.join(file)).unwrap().rig);
        let size = (vector(&facts["bounds"]["max"]) - vector(&facts["bounds"]["min"])).max_element();
        let posed = &facts["joint_world_positions"];
        let clip = posed["clip_index"].as_u64().unwrap() as u32;
        let (mut pose, mut errors) = (Vec::new(), Vec::new());
        for moment in posed["samples"].as_array().unwrap() {
            let time = moment["seconds"].as_f64().unwrap() as f32;
            let samples = [ClipSample::new(clip, time)];
            rig.pose(&samples, &mut pose);
            for (name, position) in moment["joints"].as_object().unwrap() {
                let joint = rig.joint(name).unwrap();
                assert_eq!(rig.pose_joint(&samples, joint), pose[joint as usize]);
                errors.push(pose[joint as usize].w_axis.truncate().distance(vector(position)) / size);
            }
        }
        println!("{file}: errors as shares of its size: {errors:?}");
        assert!(!errors.is_empty() && errors.iter().all(|&error| error < 1e-4), "{file}: {errors:?}");
    }
}
