//! A game's own data, derived from the content.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tickwork_sim::math::Vec3;
use tickwork_sim::{Content, Derived, Plain, Sim};

use crate::yard::*;

static DERIVATIONS: AtomicU32 = AtomicU32::new(0);

struct Detour(f32);

impl Derived for Detour {
    fn derive(content: &Content) -> Result<Self, String> {
        DERIVATIONS.fetch_add(1, Ordering::Relaxed);
        let path = content.navigator().map_err(|it| it.to_string())?.path(Vec3::NEG_Z, Vec3::Z);
        path.map(|path| Self(path.length)).ok_or("the wall has no door".to_owned())
    }
}

struct Seconds(f32);

impl Derived for Seconds {
    fn derive(content: &Content) -> Result<Self, String> {
        Ok(Self(content.derived::<Detour>().map_err(|it| it.message)?.0 / 2.5))
    }
}

#[derive(Debug)]
struct Ouroboros;

impl Derived for Ouroboros {
    fn derive(content: &Content) -> Result<Self, String> {
        content.derived::<Self>().map(|_| Self).map_err(|it| it.message)
    }
}

#[test]
fn it_is_computed_once_for_each_content_and_is_no_part_of_the_state() {
    let content = Yard::new(PLAIN, 3.0, 3.0).wall(3.0, &[(0.0, 1.0)]).bake();
    let sims = [(); 4].map(|()| Sim::new(Arc::clone(&content), &Plain).unwrap());
    let before = sims[0].checksum();
    std::thread::scope(|scope| {
        for _ in &sims {
            scope.spawn(|| assert_eq!(content.derived::<Seconds>().unwrap().0, 0.8));
        }
    });
    assert_eq!(sims[0].world().content().derived::<Detour>().unwrap().0, 2.0);
    assert_eq!((DERIVATIONS.load(Ordering::Relaxed), sims[0].checksum()), (1, before));

    let error =
        Yard::new(PLAIN, 3.0, 3.0).wall(3.0, &[]).bake().derived::<Detour>().err().unwrap().to_string();
    assert!(error.ends_with("Detour`: the wall has no door"), "{error}");
    assert!(content.derived::<Ouroboros>().unwrap_err().message.ends_with("it is derived from itself"));
}
