//! Billboards, flip-books that end, particles, maps and hidden nodes.

use tickwork_content::model::{Alpha, Map};
use tickwork_sim::scene::{Billboard, Flipbook, FlipbookRepeat, Light, Particles};

use super::*;

fn halves(left: [u8; 4], right: [u8; 4]) -> Image {
    png(32, |x, _| if x < 16 { left } else { right })
}

fn red_and_green() -> Image {
    halves([255, 0, 0, 255], [0, 255, 0, 255])
}

fn big_square(set: &mut Set, model: Model) -> ObjectDef {
    ObjectDef::named("square").model(set.model(model)).scale(Vec3::splat(4.0))
}

/// One white particle of 2 m that stays where it is.
fn mote(at: Vec3, change: impl FnOnce(Particles) -> Particles) -> ObjectDef {
    let still = Particles::default().rate(0.0).burst(1).velocity(Vec3::ZERO).variation(0.0).sizes([2.0]);
    ObjectDef::default().at(at).look(LookDef::default().particles(change(still.colors([[1.0; 4]]))))
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_billboard_shows_its_front_to_every_view() {
    for (billboard, from_above) in [(Billboard::Facing, true), (Billboard::Upright, false)] {
        let mut set = Set::of([]);
        let look = unlit(WHITE).texture(set.texture(red_and_green())).billboard(billboard);
        set.add(
            ObjectDef::default().scale(Vec3::splat(3.0)).rotation(math::rotation(1.0, 2.0, 3.0)).look(look),
        );
        for eye in [Vec3::Z, Vec3::NEG_Z, Vec3::X, vec3(-0.7, 0.3, 0.6)] {
            let picture = set.shoot(looking(eye * 5.0, Vec3::ZERO)).0;
            assert_eq!(
                [picture.pixel(36, 48), picture.pixel(60, 48)],
                [RED, GREEN],
                "{billboard:?} from {eye}"
            );
        }
        let picture = set.shoot(looking(vec3(0.0, 5.0, 0.01), Vec3::ZERO)).0;
        assert_eq!(picture.pixel(36, 36) == RED, from_above);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_flipbook_counts_from_its_own_start_and_holds_or_vanishes() {
    for (repeat, last) in
        [(FlipbookRepeat::Loop, RED), (FlipbookRepeat::Once, GREEN), (FlipbookRepeat::Vanish, BLACK)]
    {
        let mut set = Set::of([]);
        let look = unlit(WHITE).texture(set.texture(red_and_green()));
        set.add(card(Vec3::ZERO, 4.0, look.flipbook(Flipbook::new(2, 1, 6.0).repeat(repeat))));
        let (mut snapshot, mut offscreen) = set.stage();
        let start = 1_000_000_013;
        snapshot.effects.flipbooks.push((snapshot.scenery.instances[0].id, start));
        for (ticks, color) in [(0, RED), (10, GREEN), (20, last), (9, RED)] {
            snapshot.tick = start + ticks;
            let shot = Shot::of(&mut offscreen, Frame::still(&snapshot), front());
            assert_eq!(shot.at(1.0, 0.0, 0.0), color, "{repeat:?} after {ticks}");
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn particles_add_or_cover_and_take_their_turn_with_solids_and_glass() {
    let glow = |it: Particles| it.glow(true).colors([[0.0, 1.0, 0.0, 1.0]]);
    let soot = |it: Particles| it.colors([[0.0, 0.0, 0.0, 1.0]]);
    let wall = |z: f32, alpha| card(Vec3::Z * z, 9.0, unlit(WHITE).color([1.0, 0.0, 0.0, alpha]));
    for (objects, color) in [
        ([mote(Vec3::ZERO, glow), wall(-2.0, 1.0)], [255, 255, 0]),
        ([mote(Vec3::ZERO, soot), wall(-2.0, 1.0)], BLACK),
        ([mote(Vec3::ZERO, glow), wall(2.0, 1.0)], RED),
        ([mote(Vec3::ZERO, soot), wall(-2.0, 0.5)], BLACK),
        ([mote(Vec3::ZERO, glow), wall(2.0, 0.5)], [188, 188, 0]),
    ] {
        assert_near(Set::of(objects).shoot(front()).at(0.0, 0.0, 0.0), color, 3);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_textured_particle_plays_its_frames_once() {
    let mut set = Set::of([]);
    let texture = set.texture(red_and_green());
    set.add(mote(Vec3::ZERO, |it| it.glow(true).texture(texture).frames([2, 1])));
    let (mut snapshot, mut offscreen) = set.stage();
    for (tick, color) in [(0, RED), (40, GREEN), (61, BLACK), (10, RED)] {
        snapshot.tick = tick;
        assert_near(Shot::of(&mut offscreen, Frame::still(&snapshot), front()).at(0.6, 0.6, 0.0), color, 3);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_normal_map_turns_red_right_and_green_up() {
    for (toward, texels) in
        [(Vec3::X, [[218, 128, 218], [37, 128, 218]]), (Vec3::Y, [[128, 218, 218], [128, 37, 218]])]
    {
        let [facing, away] = texels.map(|[r, g, b]| [r, g, b, 255]);
        for own in [true, false] {
            let sun = ObjectDef::default().rotation(math::facing(-toward - Vec3::Z)).light(Light::default());
            let mut set = Set::of([sun]);
            let material = Material::default();
            let model = square(if own { material.normal_map(Map::new(0)) } else { material });
            let mut object = big_square(&mut set, model.images(vec![halves(facing, away)]));
            object.look.normal_map = (!own).then(|| set.texture(halves(facing, away)));
            let shot = set.add(object).shoot(front());
            let [left, right] = [-1.0, 1.0].map(|x| shot.at(x, 0.0, 0.0)[0]);
            assert!(left > 220 && right < 40, "{toward}: {left} and {right}");
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_emissive_map_shines_in_the_dark() {
    for own in [true, false] {
        let mut set = Set::of([ObjectDef::default().light(Light::default().intensity(0.0))]);
        let material = Material::default().emissive_map(Map::new(0).strength([0.5, 0.0, 0.0]));
        let mut object = big_square(&mut set, square(material).images(vec![red_and_green()]));
        if !own {
            object.look =
                LookDef::default().emissive([0.0, 0.5, 0.0]).emissive_map(set.texture(red_and_green()));
        }
        let shot = set.add(object).shoot(front());
        assert_near(shot.at(-1.0, 0.0, 0.0), if own { [188, 0, 0] } else { BLACK }, 2);
        assert_near(shot.at(1.0, 0.0, 0.0), if own { BLACK } else { [0, 188, 0] }, 2);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_opaque_material_keeps_its_colours_at_a_distance_and_a_mask_cuts() {
    let checks = png(512, |x, y| if (x + y) % 2 == 0 { [255, 0, 0, 0] } else { [0, 0, 255, 255] });
    let images = vec![checks, halves([0, 0, 0, 255], [255; 4])];
    let plain = Material::default().unlit(true);
    let cut = plain.clone().alpha(Alpha::Cutout(0.5)).alpha_map(1);
    for (material, colors) in [(plain.texture(0), [[188, 0, 188]; 2]), (cut, [BLACK, WHITE])] {
        let mut set = Set::of([]);
        let object = big_square(&mut set, square(material).images(images.clone()));
        let shot = set.add(object).shoot(front());
        assert_near(shot.at(-1.0, 0.0, 0.0), colors[0], 2);
        assert_near(shot.at(1.0, 0.0, 0.0), colors[1], 2);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn one_of_two_objects_hides_a_node_and_shows_it_again() {
    let joint = |name: &str, x: f32| Joint::default().name(name).rest(Transform::at(Vec3::X * x));
    let model = square(Material::default().unlit(true))
        .rig(Rig::default().joints(vec![joint("sword", -1.0), joint("shield", 1.0)]))
        .parts(vec![Part::default(), Part::default().joint(1)]);
    let mut set = Set::of([]);
    let object =
        ObjectDef::default().model(set.model(model)).look(LookDef::default().hide(vec!["shield".to_owned()]));
    set.add(object.clone().name("static").at(Vec3::Y)).add(moving(object.name("moving").at(-Vec3::Y)));
    let (_, mut offscreen) = set.stage();
    let mut sim = Sim::new(Content::bake(set.scene.clone()).unwrap(), &Plain).unwrap();
    for (name, node, visible, shown) in [
        ("static", "sword", true, [true, false, true, false]),
        ("static", "shield", true, [true, true, true, false]),
        ("moving", "sword", false, [true, true, false, false]),
        ("static", "shield", false, [true, false, false, false]),
    ] {
        sim.edit(|world| world.show_node(world.find(name)?, node, visible)).unwrap();
        let shot = Shot::of(&mut offscreen, Frame::still(&sim.snapshot()), front());
        let seen =
            [(-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(|(x, y)| shot.at(x, y, 0.0) == WHITE);
        assert_eq!(seen, shown, "{name}: {node}");
    }
}
