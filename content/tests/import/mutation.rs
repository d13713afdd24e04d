//! Damaged files give a model that is safe to use, or an error that names the file. They never panic.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{load_all, playing, posed_points, samples};

/// Values that counts, indices and floats tend to break on, as bytes and as text.
const AWKWARD: [&[u8]; 16] = [
    b"\0",
    b"\xff\xff",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\0\0\xc0\x7f",
    b"\0\0\x80\x7f",
    b"\xff\xff\x7f\x7f",
    b"-",
    b"9",
    b"4294967295",
    b"1e38",
    b"nan",
    b"{",
    b"}",
    b"\n",
    b"\xd0",
];

fn damage(bytes: &mut Vec<u8>, (kind, at, other, value): (u8, Index, Index, u8)) {
    let (at, other) = (at.index(bytes.len() + 1), other.index(bytes.len() + 1));
    let span = |start: usize, length: usize| start..(start + length).min(bytes.len());
    let awkward = AWKWARD[usize::from(value) % AWKWARD.len()];
    let (old, new) = match kind {
        0 | 1 => (span(at, 1), vec![value]),
        2 | 3 => (span(at, 1), vec![b'0' + value % 10]),
        4 | 5 => (span(at, awkward.len()), awkward.to_vec()),
        6 => (span(at, 0), awkward.to_vec()),
        7 => (span(at, usize::from(value) / 8), Vec::new()),
        8 => (span(at, 0), bytes[span(other, value.into())].to_vec()),
        _ => (at..bytes.len(), Vec::new()),
    };
    bytes.splice(old, new);
}

fn blow() -> impl Strategy<Value = (u8, Index, Index, u8)> {
    (0..10_u8, any::<Index>(), any::<Index>(), any::<u8>())
}

fn runner() -> TestRunner {
    TestRunner::new(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..Config::default()
    })
}

/// Both outcomes must be common, or the damage is too light or too heavy to test anything.
fn survives_damage(name: &str) {
    let packed =
        [samples::gltf::draco(), samples::gltf::meshopt()].map(|gltf| vec![("packed.glb", gltf.glb())]);
    let flags: Vec<_> =
        samples::flags().into_iter().chain(packed).filter(|files| files[0].0 == name).collect();
    let outcomes = [std::cell::Cell::new(0), std::cell::Cell::new(0)];
    let run = runner().run(
        &(any::<Index>(), prop::collection::vec((any::<Index>(), blow()), 1..4)),
        |(flag, blows)| {
            let mut files = flag.get(&flags).clone();
            blows.into_iter().for_each(|(file, blow)| damage(&mut file.get_mut(&mut files).1, blow));
            let loaded = load_all(&files);
            outcomes[usize::from(loaded.is_ok())].update(|count| count + 1);
            match loaded {
                Ok((model, _)) => {
                    prop_assert!(model.bounds().sphere.radius.is_finite());
                    prop_assert!(model.collision_mesh().points.iter().all(|point| point.is_finite()));
                    prop_assert_eq!(posed_points(&model, &playing(0, 0.5)).len(), model.vertex_count());
                }
                Err(error) => {
                    prop_assert!(files.iter().any(|(name, _)| error.to_string().starts_with(name)), "{error}")
                }
            }
            Ok(())
        },
    );
    run.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(outcomes.iter().all(|count| count.get() > 100), "{outcomes:?}");
}

#[test]
fn obj() {
    survives_damage("a.obj");
}

#[test]
fn gltf() {
    survives_damage("a.gltf");
    survives_damage("a.glb");
    survives_damage("packed.glb");
}

#[test]
fn x() {
    survives_damage("a.x");
}

#[test]
fn tds() {
    survives_damage("a.3ds");
}

#[test]
fn ogre() {
    survives_damage("a.mesh");
    survives_damage("a.mesh.xml");
}

#[test]
#[cfg(feature = "textures")]
fn dds() {
    let coded = |code: &[u8; 4]| [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0];
    let masked =
        [[0x41, 0, 32, 0xff_0000, 0xff00, 0xff, 0xff00_0000], [0x40, 0, 16, 0xf800, 0x07e0, 0x1f, 0]];
    let formats = [b"DXT1", b"DXT3", b"DXT5", b"DX10"].map(coded).into_iter().chain(masked);
    let body = [&[28, 0, 0, 0][..], &[0; 16], &[0x5a; 140]].concat();
    let files: Vec<_> = formats.map(|format| samples::dds(7, 5, format, &body)).collect();
    let outcomes = [std::cell::Cell::new(0), std::cell::Cell::new(0)];
    let run = runner().run(&(any::<Index>(), prop::collection::vec(blow(), 1..4)), |(file, blows)| {
        let mut bytes = file.get(&files).clone();
        blows.into_iter().for_each(|blow| damage(&mut bytes, blow));
        let decoded = tickwork_content::model::Image::new("a.dds", bytes).decode();
        outcomes[usize::from(decoded.is_ok())].update(|count| count + 1);
        match decoded {
            Ok(texture) => prop_assert_eq!(texture.pixels.len(), (texture.width * texture.height) as usize),
            Err(error) => prop_assert!(error.to_string().starts_with("a.dds"), "{error}"),
        }
        Ok(())
    });
    run.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(outcomes.iter().all(|count| count.get() > 100), "{outcomes:?}");
}
