//! Folders, archives and memory.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use tickwork_content::{Found, Model, Resources};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{assert_says, samples};

const FILES: [(&str, &[u8]); 5] = [
    ("Models/Café ❤.obj", b"1"),
    ("Models/skin.png", b"2"),
    ("50%20.png", b"3"),
    ("я.png", b"4"),
    ("top.png", b"5"),
];

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn written(folder: &Path, files: &[(&str, &[u8])]) {
    for (name, bytes) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    }
}

fn located(path: impl AsRef<Path>) -> Resources {
    let mut resources = Resources::new();
    resources.add(path).unwrap();
    resources
}

fn content(found: Option<Found>) -> Option<u8> {
    found.map(|found| found.read(10).unwrap()[0])
}

#[test]
fn names_are_forgiven_alike_in_folders_archives_and_memory() {
    let folder = tempfile::tempdir().unwrap();
    written(folder.path(), &FILES);
    written(folder.path(), &[("pack.zip", &zipped(&FILES))]);
    let mut memory = Resources::new();
    FILES.iter().for_each(|(name, bytes)| memory.add_file(name, *bytes));
    for resources in [located(folder.path()), located(folder.path().join("pack.zip")), memory] {
        let model = resources.find("Models/Café ❤.obj", None);
        for (name, expected) in [
            (r".\MODELS\CAFÉ ❤.OBJ", Some(b'1')),
            ("Models/Cafe\u{301} ❤.obj", Some(b'1')),
            ("Models/Caf%C3%A9%20%E2%9D%A4.obj", Some(b'1')),
            ("skin.png", Some(b'2')),
            (r"C:\Users\me\Desktop\Skin.png", Some(b'2')),
            (r"\\studio\share\skin.png", Some(b'2')),
            ("/nowhere/art/skin.png", Some(b'2')),
            ("50%20.png", Some(b'3')),
            ("Я.png", Some(b'4')),
            ("ÿ.png", None),
            ("../top.png", Some(b'5')),
            ("typo/skin.png", None),
            ("Models", None),
            ("", None),
        ] {
            assert_eq!(content(resources.find(name, model.as_ref())), expected, "{name} in {resources:?}");
        }
    }
}

#[test]
fn the_exact_name_and_then_the_earlier_location_wins() {
    let mut resources = Resources::new();
    [("A.png", b"1"), ("a.png", b"2"), ("a.png", b"3")]
        .iter()
        .for_each(|(name, bytes)| resources.add_file(name, *bytes));
    assert_eq!(
        ["A.png", "a.png", "A.PNG"].map(|name| content(resources.find(name, None))),
        [b'1', b'2', b'1'].map(Some)
    );
}

#[test]
fn a_model_is_read_in_place_by_a_path_through_its_archive() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8]); 3] = [
        ("m/a.obj", samples::OBJ.as_bytes()),
        ("m/a.mtl", samples::MTL.as_bytes()),
        ("art/deep/skin.png", b"1"),
    ];
    written(folder.path(), &[("Pack.zip", &zipped(&files))]);
    let found = located(folder.path()).find("pack.zip/M/a.obj", None).unwrap();
    assert!(Model::open(found.path()).unwrap().images[0].bytes.is_some());
    assert_says(Found::at(folder.path().join("Pack.zip/b.obj")).unwrap_err(), "the archive has no such file");
}

#[test]
fn a_scene_names_its_locations_as_forgivingly_as_its_files() {
    let scene = br#"format = 1
        world.resources = ['..\ART']
        object = [{ shape = { mesh = "a.obj" } }]"#;
    let files: [(&str, &[u8]); 2] = [("levels/a.toml", scene), ("art/a.obj", samples::OBJ.as_bytes())];
    let folder = tempfile::tempdir().unwrap();
    written(folder.path(), &files);
    written(folder.path(), &[("pack.zip", &zipped(&files))]);
    for path in ["levels/a.toml", "pack.zip/levels/a.toml"] {
        tickwork_content::Scene::open(folder.path().join(path)).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn names_zipped_in_the_formats_own_code_page_are_found() {
    let mut archive = zipped(&[("@@@.png", b"1")]);
    while let Some(at) = archive.windows(7).position(|window| window == b"@@@.png") {
        archive[at..at + 3].copy_from_slice(b"\x84\x94\x81");
    }
    let folder = tempfile::tempdir().unwrap();
    written(folder.path(), &[("a.zip", &archive)]);
    assert_eq!(content(located(folder.path().join("a.zip")).find("äöü.png", None)), Some(b'1'));
}

#[test]
fn archives_that_lie_or_explode_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let honest = zipped(&[("a.obj", &[b'#'; 5000])]);
    let directory = honest.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    for (size, message) in [
        (4_000_000_000_u32, "over the limit of 1 GiB"),
        (900_000_000, "an archive bomb"),
        (10, "can't be unzipped"),
    ] {
        let mut archive = honest.clone();
        archive[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        written(folder.path(), &[("a.zip", &archive)]);
        assert_says(Model::open(folder.path().join("a.zip/a.obj")).unwrap_err(), message);
    }
    written(folder.path(), &[("a.zip", &honest[..directory])]);
    assert_says(
        Resources::new().add(folder.path().join("a.zip")).unwrap_err(),
        "a.zip: this is not a whole zip archive",
    );
}

#[test]
fn what_is_too_large_or_no_file_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    written(folder.path(), &[("a.obj", b"12345")]);
    let refusal = |path: &Path| Found::at(path).and_then(|found| found.read(4)).unwrap_err();
    assert_says(
        refusal(&folder.path().join("a.obj")),
        "the file has 5 bytes, which is over the limit of 4 bytes",
    );
    assert_says(refusal(&folder.path().join("b.obj")), "b.obj: there is no such file");
    assert_says(refusal(folder.path()), "this is a folder");
    #[cfg(unix)]
    assert_says(refusal(Path::new("/dev/zero")), "this is a device or a pipe");
}
