//! The limit on the depth of stored values.

use serde::Deserialize;
use tickwork_sim::limits;
use tickwork_sim::scene::{ObjectDef, SceneDef};
use tickwork_sim::value::{Value, from_bytes, to_bytes};

#[derive(Debug, Deserialize)]
struct Deep(#[expect(dead_code, reason = "it is only read into")] Vec<Deep>);

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    // Unoptimised, an `ObjectDef` at each of 256 levels takes more than a test's 2 MiB of stack.
    std::thread::Builder::new().stack_size(64 << 20).spawn(nesting).unwrap().join().unwrap();
}

fn nesting() {
    let mut scene = SceneDef::default();
    scene.add((0..limits::DEPTH).fold(ObjectDef::default(), |child, _| ObjectDef::default().child(child)));
    assert_eq!(from_bytes(&to_bytes(&scene).unwrap()), Ok(scene));
    let endless = vec![13; 1 << 20];
    assert!(from_bytes::<Deep>(&endless).unwrap_err().message.contains("nested past the limit"));
    assert!(from_bytes::<Value>(&endless).is_err() && from_bytes::<Value>(&[12; 9999]).is_err());
    let hollow = [&[13][..], &[1; 400_000][..], &[0][..]].concat();
    assert!(from_bytes::<Vec<ObjectDef>>(&hollow).unwrap_err().message.contains("so few bytes"));
    assert!(from_bytes::<String>(b"\x08\xff\xff\xff\xff\xff\xff\xff\x7f").is_err());
}
