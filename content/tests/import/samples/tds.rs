//! Writes `.3ds`. Everything here is Z-up, as in the file.

use super::{floats, shorts};

pub const AT_ORIGIN: [f32; 12] = [1., 0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0.];
pub const NO_PARENT: u16 = 0xffff;

pub fn chunk(id: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&id.to_le_bytes()[..], &(body.len() as u32 + 6).to_le_bytes(), &body].concat()
}

pub fn file(editor: &[&[u8]], keyframer: &[&[u8]]) -> Vec<u8> {
    chunk(0x4d4d, &[&chunk(0x3d3d, editor), &chunk(0xb000, keyframer)])
}

/// Each face is three corners and its smoothing groups. All use the material `red`.
pub fn object(name: &str, points: &[f32], faces: &[[u16; 4]], matrix: [f32; 12]) -> Vec<u8> {
    let count = shorts(&[faces.len() as u16]);
    let all = shorts(&Vec::from_iter(0..faces.len() as u16));
    let groups: Vec<u16> = faces.iter().flat_map(|face| [face[3], 0]).collect();
    let extras = [chunk(0x4130, &[b"red\0", &count, &all]), chunk(0x4150, &[&shorts(&groups)])].concat();
    let mesh = [
        chunk(0x4110, &[&shorts(&[points.len() as u16 / 3]), &floats(points)]),
        chunk(0x4140, &[&shorts(&[4]), &floats(&[0., 0., 1., 0., 1., 1., 0., 1.])]),
        chunk(0x4160, &[&floats(&matrix)]),
        chunk(0x4120, &[&count, &shorts(faces.as_flattened()), &extras]),
    ];
    chunk(0x4000, &[name.as_bytes(), &[0], &chunk(0x4100, &[&mesh.concat()])])
}

pub fn node(name: &str, id: u16, parent: u16, parts: &[&[u8]]) -> Vec<u8> {
    let header = chunk(0xb010, &[name.as_bytes(), &[0], &shorts(&[0, 0, parent])]);
    chunk(0xb002, &[&chunk(0xb030, &[&shorts(&[id])]), &header, &parts.concat()])
}

/// Each key is a frame and its numbers, and states a tension of 0.
pub fn track(id: u16, keys: &[(u16, &[f32])]) -> Vec<u8> {
    let each = keys
        .iter()
        .flat_map(|(frame, values)| [shorts(&[*frame, 0, 1]), floats(&[0.]), floats(values)].concat());
    chunk(id, &[&[0; 10], &shorts(&[keys.len() as u16, 0]), &each.collect::<Vec<_>>()])
}

pub fn red() -> Vec<u8> {
    let map = chunk(0xa200, &[&chunk(0xa300, &[b"SKIN.PNG\0"]), &chunk(0xa354, &[&floats(&[1.])])]);
    let shine = chunk(0xa040, &[&chunk(0x30, &[&shorts(&[25])])]);
    chunk(
        0xafff,
        &[&chunk(0xa000, &[b"red\0"]), &chunk(0xa020, &[&chunk(0x11, &[&[255, 0, 0]])]), &shine, &map],
    )
}

pub fn flag_object(name: &str, matrix: [f32; 12]) -> Vec<u8> {
    object(name, &[0., -1., 0., 1., -1., 0., 1., -1., 2., 0., -1., 2.], &[[0, 1, 2, 1], [0, 2, 3, 1]], matrix)
}

/// The format has no skins, so the whole flag turns with `tip`.
pub fn flag() -> Vec<u8> {
    let root = node("$$$DUMMY", 7, NO_PARENT, &[&chunk(0xb011, &[b"root\0"])]);
    let turn = track(0xb021, &[(0, &[0., 0., 0., 0.]), (30, &[std::f32::consts::FRAC_PI_2, -1., 0., 0.])]);
    let stay = track(0xb020, &[(0, &[0., -1., 1.]), (30, &[0., -1., 1.])]);
    let tip = node(
        "tip",
        3,
        7,
        &[&chunk(0xb013, &[&floats(&[0., 0., 1.])]), &stay, &turn, &track(0xb022, &[(0, &[1.; 3])])],
    );
    let mut matrix = AT_ORIGIN;
    matrix[10] = -1.0;
    file(&[&red(), &flag_object("tip", matrix)], &[&tip, &root])
}
