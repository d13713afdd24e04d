//! Textures, wraps and transparency.

use tickwork_sim::scene::{Flipbook, Wrap};

use super::*;

/// Red and green above, blue and white below.
fn quarters() -> Image {
    png(32, |x, y| {
        let [r, g, b] = [RED, GREEN, BLUE, WHITE][(x / 16 + y / 16 * 2) as usize];
        [r, g, b, 255]
    })
}

fn textured(image: Image, shape: Shape, look: LookDef) -> Set {
    let mut set = Set::of([]);
    let texture = set.texture(image);
    set.add(ObjectDef::default().shape(shape).look(look.texture(texture)));
    set
}

const SLAB: Shape = Shape::Box { size: vec3(4.0, 4.0, 0.01) };

#[test]
#[ignore = "needs a graphics adapter"]
fn every_wrap_lays_the_picture_upright() {
    let (ball, drum) = (Shape::Sphere { radius: 2.0 }, Shape::Cylinder { radius: 2.0, height: 4.0 });
    let lens = Shape::Ellipsoid { radii: vec3(2.0, 2.0, 1.9) };
    for (shape, wrap) in [
        (SLAB, Wrap::Mesh),
        (ball, Wrap::Mesh),
        (lens, Wrap::Flat),
        (drum, Wrap::Cylinder),
        (SLAB, Wrap::Cylinder),
        (ball, Wrap::Sphere),
    ] {
        let shot = textured(quarters(), shape, unlit(WHITE).wrap(wrap)).shoot(front());
        let seen = [(-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(|(x, y)| shot.at(x, y, 0.0));
        assert_eq!(seen, [RED, GREEN, BLUE, WHITE], "{wrap:?} on {shape:?}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn round_wraps_go_all_the_way_round_with_no_seam() {
    let back_is_red = png(32, |x, _| if (8..24).contains(&x) { [0, 255, 0, 255] } else { [255, 0, 0, 255] });
    for wrap in [Wrap::Cylinder, Wrap::Sphere] {
        let set =
            textured(back_is_red.clone(), Shape::Box { size: Vec3::splat(3.0) }, unlit(WHITE).wrap(wrap));
        assert_eq!(set.shoot(front()).at(0.0, 0.0, 0.0), GREEN);
        let behind = set.shoot(looking(vec3(0.0, 0.0, -5.0), Vec3::X * 0.06));
        assert!((40..56).all(|x| behind.0.pixel(x, 48) == RED), "{wrap:?}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_flipbook_plays_row_by_row_and_loops() {
    let look = unlit(WHITE).flipbook(Flipbook::new(2, 2, 6.0));
    let (mut snapshot, mut offscreen) = textured(quarters(), SLAB, look).stage();
    for (tick, color) in [(0, RED), (9, RED), (10, GREEN), (25, BLUE), (35, WHITE), (40, RED)] {
        snapshot.tick = tick;
        let shot = Shot::of(&mut offscreen, Frame::still(&snapshot), front());
        assert_eq!([shot.at(-1.9, 1.9, 0.0), shot.at(1.9, -1.9, 0.0)], [color; 2], "tick {tick}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn fine_checks_average_to_half_the_light() {
    let checks = png(64, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let shot = textured(checks, SLAB, unlit(WHITE).tiling([7.0; 2])).shoot(front());
    (30..66).for_each(|at| assert_near(shot.0.pixel(at, at), [188; 3], 2));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_cutout_shows_what_is_behind_it() {
    let half_clear = png(32, |x, _| [255, 0, 0, if x < 16 { 255 } else { 0 }]);
    let shot = textured(half_clear, SLAB, unlit(WHITE)).add(card(-Vec3::Z, 9.0, unlit(GREEN))).shoot(front());
    assert_eq!([shot.at(-1.0, 0.0, 0.0), shot.at(1.0, 0.0, 0.0)], [RED, GREEN]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn transparent_surfaces_blend_from_back_to_front_from_either_side() {
    let glass = |z: f32, color| card(Vec3::Z * z, 3.0, unlit(WHITE).color(color));
    let set = Set::of([glass(1.0, [1.0, 0.0, 0.0, 0.5]), glass(-1.0, [0.0, 0.0, 1.0, 0.5])]);
    assert_near(set.shoot(front()).at(0.0, 0.0, 0.0), [188, 0, 137], 2);
    assert_near(set.shoot(looking(Vec3::Z * -5.0, Vec3::ZERO)).at(0.0, 0.0, 0.0), [137, 0, 188], 2);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_broken_texture_is_a_warning_and_a_placeholder() {
    let broken = Image::new("torn.png", [1, 2, 3]);
    let (snapshot, mut offscreen) = textured(broken, SLAB, unlit(WHITE)).stage();
    let picture = offscreen.picture(&snapshot, front()).unwrap();
    assert!(picture.pixels.iter().filter(|[r, g, b]| *r > 200 && *g < 60 && *b > 170).count() > 1000);
    let warnings = offscreen.take_warnings();
    assert!(warnings.len() == 1 && warnings[0].file().ends_with("torn.png"), "{warnings:?}");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_missing_model_is_drawn_from_its_shape() {
    let mut set = Set::of([]);
    let model = set.model(square(Material::default()));
    set.add(card(Vec3::ZERO, 4.0, unlit(RED)).model(model));
    assert_eq!(set.shoot(front()).at(1.5, 0.0, 0.0), BLACK);
    set.assets = Assets::default();
    assert_eq!(set.shoot(front()).at(1.5, 0.0, 0.0), RED);
}
