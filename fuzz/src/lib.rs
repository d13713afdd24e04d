//! How one fuzz input holds a model and the files that it names.

/// Stands between the files of an input.
pub const SEPARATOR: &[u8] = b"\n~~~~\n";

/// Each reader, and the names that the files of its inputs are given.
pub const READERS: [(&str, &[&str]); 7] = [
    ("obj", &["a.obj", "a.mtl"]),
    ("gltf", &["a.gltf"]),
    ("x", &["a.x"]),
    ("3ds", &["a.3ds"]),
    ("mesh", &["a.mesh", "a.skeleton", "a.material"]),
    ("mesh.xml", &["a.mesh.xml", "a.skeleton.xml", "a.material"]),
    ("dds", &["a.dds"]),
];

/// The files of `input`.
pub fn split(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}
