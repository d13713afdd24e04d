//! Lights, shadows and the sky.

use tickwork_sim::scene::{Light, LightKind};

use super::*;

fn white() -> LookDef {
    LookDef::default().color([1.0; 4])
}

fn floor(at: Vec3) -> ObjectDef {
    block(at - Vec3::Y * 0.5, vec3(30.0, 1.0, 30.0), white())
}

fn light(kind: LightKind, at: Vec3, direction: Vec3) -> ObjectDef {
    ObjectDef::default().at(at).rotation(math::facing(direction)).light(Light::default().kind(kind))
}

fn from_above(at: Vec3) -> View {
    looking(at + vec3(0.0, 12.0, 5.0), at)
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_shadow_falls_where_the_sun_puts_it_unless_casting_is_off() {
    for (origin, casts) in [(Vec3::ZERO, true), (vec3(700.0, 30.0, -400.0), true), (Vec3::ZERO, false)] {
        let caster = block(origin + Vec3::Y * 3.0, vec3(2.0, 0.1, 2.0), white().cast_shadows(casts));
        let sun = light(LightKind::Directional, origin, vec3(1.0, -1.0, 0.0));
        let shot = Set::of([floor(origin), caster, sun]).shoot(from_above(origin));
        let brightness = |x: f32, z: f32| shot.at(origin.x + x, origin.y, origin.z + z)[1];
        for (x, z) in [(3.0, 0.0), (2.3, 0.7), (3.7, -0.7)] {
            assert_eq!(brightness(x, z) < 10, casts, "({x}, {z})");
        }
        for (x, z) in [(4.4, 0.0), (3.0, 1.4), (3.0, -1.4), (-3.0, 0.0), (-5.0, 3.0)] {
            assert!((205..230).contains(&brightness(x, z)), "({x}, {z}): {}", brightness(x, z));
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_point_light_fades_with_distance_and_casts_every_way() {
    let lamp = light(LightKind::Point, Vec3::Y * 2.0, Vec3::X);
    let bare = Set::of([floor(Vec3::ZERO), lamp.clone()]).shoot(from_above(Vec3::ZERO));
    let [under, near, far] = [0.0, 3.0, 6.0].map(|x| bare.at(x, 0.0, 0.0)[1]);
    assert!(under > 230 && under > near + 30 && near > far + 30, "{under}, {near}, {far}");
    let ways = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
    let blocks = ways.map(|way| block(way * 2.0 + Vec3::Y, Vec3::splat(0.5), white()));
    let shot = Set::of([floor(Vec3::ZERO), lamp].into_iter().chain(blocks)).shoot(from_above(Vec3::ZERO));
    assert!(ways.iter().all(|way| shot.at(way.x * 4.0, 0.0, way.z * 4.0)[1] < 10));
    assert_near(shot.at(3.0, 0.0, 3.0), bare.at(3.0, 0.0, 3.0), 3);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_spot_light_keeps_to_its_cone() {
    let shot = Set::of([floor(Vec3::ZERO), light(LightKind::Spot, Vec3::Y * 4.0, Vec3::NEG_Y)])
        .shoot(from_above(Vec3::ZERO));
    assert!(shot.at(1.5, 0.0, 0.0)[1] > 200);
    assert_eq!(shot.at(2.6, 0.0, 0.0), BLACK);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn ambient_light_alone_still_shows_form() {
    let ambient = ObjectDef::default().light(Light::default().kind(LightKind::Ambient).intensity(0.5));
    let set = Set::of([floor(Vec3::ZERO), block(Vec3::Y, Vec3::splat(2.0), white()), ambient]);
    let shot = set.shoot(looking(Vec3::splat(4.0), Vec3::Y));
    let [top, front, side] =
        [shot.at(0.0, 2.0, 0.0), shot.at(0.0, 1.4, 1.0), shot.at(1.0, 1.4, 0.0)].map(|pixel| pixel[1]);
    assert!(top > front + 5 && front > side + 3, "{top}, {front}, {side}");
    assert!(shot.at(1.1, 0.0, 0.0)[1] + 12 < shot.at(2.5, 0.0, -1.0)[1], "the crease is no darker");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_empty_scene_shows_its_sky() {
    let mut set = Set::of([]);
    set.scene.sky = Sky::default().zenith([0.0, 0.0, 1.0]).horizon([0.0, 1.0, 0.0]).ground([1.0, 0.0, 0.0]);
    assert_near(set.shoot(looking(Vec3::ZERO, Vec3::Y)).at(0.0, 1.0, 0.0), BLUE, 2);
    assert_near(set.shoot(looking(Vec3::ZERO, Vec3::NEG_Y)).at(0.0, -1.0, 0.0), RED, 2);
    assert!(set.shoot(front()).at(0.0, 0.0, 0.0)[1] > 240);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn mirrored_objects_and_mirrored_joints_face_outward() {
    let shot = |object: Vec3, joint: Vec3| {
        let mut model = square(Material::default());
        model.rig =
            Rig::default().joints(vec![Joint::default().rest(Transform::IDENTITY.scale(joint))]).into();
        let mut set = Set::of([light(LightKind::Directional, Vec3::ZERO, vec3(0.5, 0.0, -1.0))]);
        let model = set.model(model);
        set.add(ObjectDef::default().model(model).scale(object)).shoot(front()).at(0.0, 0.0, 0.0)
    };
    let (plain, mirror) = (shot(Vec3::ONE, Vec3::ONE), vec3(-1.0, 1.0, 1.0));
    assert!(plain[1] > 200);
    for (object, joint) in [(mirror, Vec3::ONE), (Vec3::ONE, mirror), (mirror, mirror)] {
        assert_near(shot(object, joint), plain, 1);
    }
    assert_eq!(shot(vec3(1.0, 1.0, -1.0), Vec3::ONE), BLACK, "its back is not drawn");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn only_a_large_blank_model_is_dressed_as_a_level() {
    let mut offscreen = Offscreen::on(GPU.clone(), [SIDE; 2], Quality::FAST).unwrap();
    for (size, look, dressed) in [
        (20.0, LookDef::default(), true),
        (4.0, LookDef::default(), false),
        (20.0, white().color([0.9, 0.9, 0.9, 1.0]), false),
    ] {
        let mut set = Set::of([light(LightKind::Directional, Vec3::ZERO, Vec3::NEG_Z)]);
        let model = set.model(square(Material::default()));
        set.add(ObjectDef::default().model(model).scale(Vec3::splat(size)).look(look));
        offscreen.set_assets(set.assets.clone());
        let snapshot = set.stage().0;
        let [red, _, blue] = Shot::of(&mut offscreen, Frame::still(&snapshot), front()).at(0.5, 0.5, 0.0);
        assert_eq!(red > blue.saturating_add(15), dressed, "{size} m");
    }
}
