use tickwork_net::Smoothing;
use tickwork_sim::Transform;
use tickwork_sim::math::Vec3;

use crate::game;
use crate::table::ms;

#[test]
fn a_corrected_object_slides_to_its_place_and_one_that_went_far_jumps() {
    let mut sim = game::start();
    let ([near, far], drawn) =
        (["hero0", "hero1"].map(|name| sim.world().find(name).unwrap()), sim.snapshot());
    for (id, by) in [(near, 1.0), (far, 9.0)] {
        sim.edit(|world| world.get_mut::<Transform>(id).map(|it| it.position += Vec3::Z * by)).unwrap();
    }
    let mut smoothing = Smoothing::default();
    smoothing.correct(&drawn, &sim.snapshot());
    let mut shown = |elapsed| {
        let mut snapshot = sim.snapshot();
        smoothing.fade(ms(elapsed));
        smoothing.apply(&mut snapshot);
        let [near, far] = [near, far].map(|id| snapshot.instance(id).unwrap().transform.position.z);
        [near, snapshot.players[0].1.eye.position.z - drawn.players[0].1.eye.position.z, far]
    };
    assert_eq!([shown(0), shown(60), shown(1000)], [[0.0, 0.0, 9.0], [0.5, 0.5, 9.0], [1.0, 1.0, 9.0]]);
}
