//! Small files that use most of each format. Tests read them, and the fuzzers start from them.
//!
//! Most hold the same model, the *flag*: a rectangle from (0, 0, 1) to (1, 2, 1) that faces +Z. Its lower
//! corners follow the joint `root`. Its upper ones follow `tip`, at (0, 1, 1), which the clip `bend` turns a
//! quarter circle about X in one second. Its material is red, with the texture `skin.png`.

pub mod gltf;
pub mod ogre;
pub mod tds;
pub mod x;

/// The name and the bytes of a model, and then of the files that it names.
pub type Files = Vec<(&'static str, Vec<u8>)>;

pub const CORNERS: [f32; 12] = [0., 0., 1., 1., 0., 1., 1., 2., 1., 0., 2., 1.];
pub const UVS: [f32; 8] = [0., 1., 1., 1., 1., 0., 0., 0.];
pub const HALF_ROOT: f32 = std::f32::consts::FRAC_1_SQRT_2;

pub const OBJ: &str = "# flag\nmtllib a.mtl\no flag\nv 0 0 1\nv 1 0 1\nv 1 2 1\nv 0 2 1\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 0 0 1\nusemtl red\ns 1\nf 1/1/1 2/2/1 3/3/1 -1/-1/-1\n";
pub const MTL: &str = "newmtl red\nKd 1 0 0\nNs 10\nd 1\nmap_Kd -s 1 1 1 -clamp off skin.png\n";

/// The flag in every format and encoding.
pub fn flags() -> Vec<Files> {
    let mut all = vec![
        vec![("a.obj", OBJ.into()), ("a.mtl", MTL.into())],
        vec![("a.gltf", gltf::flag().text())],
        vec![("a.glb", gltf::flag().glb())],
        vec![("a.3ds", tds::flag())],
        vec![("a.x", x::FLAG.into())],
        vec![("a.x", x::binary(x::FLAG, false))],
        vec![("a.x", x::binary(x::FLAG, true))],
        vec![("a.x", x::compressed(x::FLAG.as_bytes()))],
        vec![("a.x", x::compressed(&x::binary(x::FLAG, false)))],
        ogre::xml_flag(),
    ];
    for version in ["1.10", "1.20", "1.30", "1.40", "1.41", "1.8", "1.100"] {
        all.push(ogre::binary_flag(version, false));
    }
    all.push(ogre::binary_flag("1.8", true));
    all
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn shorts(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A DDS image: `format` is the seven words of its pixel format, from the flags on.
pub fn dds(width: u32, height: u32, format: [u32; 7], body: &[u8]) -> Vec<u8> {
    let mut words = [0; 32];
    words[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, height, width]);
    words[19] = 32;
    words[20..27].copy_from_slice(&format);
    words.iter().flat_map(|word| word.to_le_bytes()).chain(body.iter().copied()).collect()
}
