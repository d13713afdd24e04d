//! Instancing, culling, impostors and uploads.

use super::*;

/// A green crown that leans to +X on a red trunk: two materials.
fn tree() -> Model {
    let colored = |color| Material::default().color(color).double_sided(true);
    let mut model = square(colored([1.0, 0.0, 0.0, 1.0]));
    let mut crown = model.meshes[0].clone().material(1);
    crown.positions.iter_mut().for_each(|position| *position = *position * 2.0 + vec3(0.5, 1.5, 0.0));
    model.meshes.push(crown);
    model.materials.push(colored([0.0, 1.0, 0.0, 1.0]));
    model.parts.push(Part::default().mesh(1));
    model
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_forest_takes_few_draws_and_no_uploads_while_nothing_moves() {
    let mut set = Set::of([block(-Vec3::Y, vec3(1100.0, 1.0, 1100.0), LookDef::default())]);
    let tree = set.model(tree());
    for at in 0..50_000 {
        let (place, variety) =
            (vec3((at % 250) as f32 - 125.0, 0.0, (at / 250) as f32 - 100.0), (at % 7) as f32 / 7.0);
        let look = LookDef::default().impostor(40.0).color([1.0, 0.5 + variety / 2.0, 1.0, 1.0]);
        set.add(
            ObjectDef::default().model(tree).at(place * 4.0).scale(Vec3::splat(1.0 + variety)).look(look),
        );
    }
    set.add(moving(card(Vec3::Y * 5.0, 1.0, unlit(BLUE))));
    let (mut snapshot, mut offscreen) = set.stage();
    let view = looking(vec3(0.0, 10.0, 20.0), Vec3::ZERO);
    let first = offscreen.draw(&Frame::still(&snapshot).through(view)).unwrap();
    assert!(first.draw_calls < 50, "{first:?}");
    assert_eq!(first.instances + first.culled, 50_002);
    assert!(
        first.culled > 35_000 && first.impostors > 5000 && first.impostors < first.instances,
        "{first:?}"
    );
    assert!(offscreen.read().unwrap().pixels.iter().filter(|[r, g, _]| g / 2 > *r).count() > 2000);

    snapshot.tick += 1;
    let second = offscreen.draw(&Frame::still(&snapshot).through(view)).unwrap();
    assert_eq!((second.instance_bytes, second.draw_calls), (0, first.draw_calls));
    snapshot.instances[0].transform.position.x += 0.01;
    assert_eq!(offscreen.draw(&Frame::still(&snapshot).through(view)).unwrap().instance_bytes, 80);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn boxes_of_any_size_and_tint_are_one_draw() {
    let draws = |count: u8| {
        let sized =
            |at| card(Vec3::X * (f32::from(at) - 2.0), 0.4 + f32::from(at) * 0.1, unlit([255, at * 50, 0]));
        let (snapshot, mut offscreen) = Set::of((0..count).map(sized)).stage();
        let shot = Shot::of(&mut offscreen, Frame::still(&snapshot), front());
        assert!(
            (1..count)
                .map(f32::from)
                .all(|at| shot.at(at - 2.0, 0.0, 0.0)[1] > shot.at(at - 3.0, 0.0, 0.0)[1])
        );
        offscreen.stats().draw_calls
    };
    // The sun may need up to two more cascades for the wider row.
    assert!(draws(5) <= draws(1) + 2);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_impostor_looks_like_its_mesh() {
    for turn in [0.0, 135_f32.to_radians()] {
        let [(mesh, _), (flat, impostors)] = [1000.0, 1.0].map(|distance| {
            let mut set = Set::of([]);
            let tree = ObjectDef::default().model(set.model(tree())).rotation(math::rotation(0.0, turn, 0.0));
            let (snapshot, mut offscreen) = set.add(tree.look(LookDef::default().impostor(distance))).stage();
            let mut view = looking(vec3(0.0, 1.0, 40.0), Vec3::Y);
            view.fov = 0.1;
            (offscreen.picture(&snapshot, view).unwrap(), offscreen.stats().impostors)
        });
        let covered = mesh.pixels.iter().filter(|&&pixel| pixel != BLACK).count();
        let unlike = |(a, b): &(&[u8; 3], &[u8; 3])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 30);
        let different = mesh.pixels.iter().zip(&flat.pixels).filter(unlike).count();
        assert!(impostors == 1 && covered > 1500 && different < covered / 7, "{different} of {covered}");
    }
}
