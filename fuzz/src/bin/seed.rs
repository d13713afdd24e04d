//! Writes the tests' sample files into `corpus/READER`, for the fuzzer to start from.

#[allow(dead_code)]
#[path = "../../../content/tests/import/samples/mod.rs"]
mod samples;

use std::fs;

// The coverage hooks that every crate here is built with live in this one.
use libfuzzer_sys as _;

use tickwork_fuzz::{READERS, SEPARATOR};

fn main() -> std::io::Result<()> {
    let blocks = |code: &[u8; 4]| [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0];
    let formats =
        [blocks(b"DXT1"), blocks(b"DXT5"), blocks(b"DX10"), [0x41, 0, 16, 0xf00, 0xf0, 0xf, 0xf000]];
    let images = formats.map(|format| vec![("a.dds", samples::dds(5, 3, format, &[98, 0, 0, 0].repeat(16)))]);
    for (number, files) in samples::flags().into_iter().chain(images).enumerate() {
        let name = files[0].0.replace(".glb", ".gltf");
        let (reader, _) =
            READERS.iter().find(|(_, names)| names[0] == name).expect("every sample has a reader");
        let parts: Vec<Vec<u8>> = files.into_iter().map(|(_, bytes)| bytes).collect();
        fs::create_dir_all(format!("corpus/{reader}"))?;
        fs::write(format!("corpus/{reader}/sample-{number}"), parts.join(SEPARATOR))?;
    }
    Ok(())
}
