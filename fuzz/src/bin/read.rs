//! Feeds the reader that `TICKWORK_READER` names, and uses whatever model comes out.

#![no_main]

use std::sync::LazyLock;

use tickwork_content::model::Image;
use tickwork_content::{Model, Resources};
use tickwork_fuzz::{READERS, split};
use tickwork_sim::rig::ClipSample;

static NAMES: LazyLock<&[&str]> = LazyLock::new(|| {
    let wanted = std::env::var("TICKWORK_READER").unwrap_or_default();
    READERS.iter().find(|(reader, _)| *reader == wanted).expect("TICKWORK_READER names no reader").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if !Model::is_model(NAMES[0]) {
        let _ = Image::new(NAMES[0], input).decode();
        return;
    }
    let mut resources = Resources::new();
    NAMES.iter().zip(split(input)).for_each(|(name, bytes)| resources.add_file(name, bytes.to_vec()));
    match Model::load(&resources.find(NAMES[0], None).unwrap(), &resources, &mut Vec::new()) {
        Ok(model) => {
            assert!(model.collision_mesh().points.iter().all(|point| point.is_finite()));
            assert!(model.bounds().sphere.radius.is_finite());
            for clip in 0..model.rig.clips.len().min(4) as u32 {
                let samples = [ClipSample::new(clip, 0.4)];
                model.rig.pose(&samples, &mut Vec::new());
                model.rig.morphs(&samples, &mut Vec::new());
            }
        }
        Err(error) => assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n')),
    }
});
