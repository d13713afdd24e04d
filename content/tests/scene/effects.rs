//! The keys of particles, billboards, maps and hidden nodes.

use tickwork_content::Scene;
use tickwork_sim::math::Vec3;
use tickwork_sim::scene::{Billboard, FlipbookRepeat, LookDef, Particles, TextureId};

use crate::{assert_says, load, write};

fn look(keys: &str) -> LookDef {
    let scene = load(format!("[[object]]\n{keys}")).unwrap_or_else(|error| panic!("{error}"));
    scene.content().scene().objects[0].look.clone()
}

#[test]
fn a_preset_gives_defaults_and_a_burst_alone_does_not_flow() {
    for (keys, expected) in [
        ("preset = 'snow'", Particles::snow()),
        ("preset = 'sparks', burst = 9", Particles::sparks().burst(9).rate(0.0)),
        ("burst = 9, rate = 3, area = 2", Particles::default().burst(9).rate(3.0).area(Vec3::splat(2.0))),
        ("sizes = 2, colors = [1, 0, 0]", Particles::default().sizes([2.0]).colors([[1.0, 0.0, 0.0, 1.0]])),
        (
            "spread = 180, texture = 'wall.png', frames = [4, 2], colors = [[1, 1, 1], [0, 0, 0, 0]]",
            Particles::default()
                .spread(std::f32::consts::PI)
                .texture(TextureId(0))
                .frames([4, 2])
                .colors([[1.0; 4], [0.0; 4]]),
        ),
    ] {
        assert_eq!(
            look(&format!("particles = {{ {keys} }}")).particles.as_deref(),
            Some(&expected),
            "{keys}"
        );
    }
}

#[test]
fn billboards_flipbooks_and_maps() {
    let billboards =
        ["true", "false", "'upright'"].map(|value| look(&format!("billboard = {value}")).billboard);
    assert_eq!(billboards, [Some(Billboard::Facing), None, Some(Billboard::Upright)]);
    assert_eq!(look("flipbook = { repeat = 'once' }").flipbook.unwrap().repeat, FlipbookRepeat::Once);
    assert_eq!(
        look("normal_map = 'wall.png'\nemissive_map = 'wall.png'\nemissive = [2, 1, 0]"),
        LookDef::default().normal_map(TextureId(0)).emissive_map(TextureId(0)).emissive([2.0, 1.0, 0.0])
    );
}

#[test]
fn faults_have_their_place_and_cause() {
    for (keys, cause) in [
        ("particles = { preset = 'smok' }", "did you mean `smoke`?"),
        ("particles = { size = 1 }", "did you mean `sizes`?"),
        ("particles = { rate = 900000 }", "the limit is 100000"),
        ("particles = { frames = [4] }", "expected [columns, rows]"),
        ("billboard = 'up'", "`upright`"),
        ("hide = 'hat'", "needs a `model`"),
        ("hide = ['hat']\nmodel = 'rock.obj'", "the model has no node \"hat\""),
    ] {
        assert_says(load(format!("[[object]]\n{keys}")).unwrap_err(), &[".toml:2:", cause]);
    }
}

#[test]
fn a_texture_that_cannot_be_read_stops_no_run() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "level.toml", "[[object]]\ntexture = 'huge.png'\nnormal_map = 'gone.png'");
    let huge = std::fs::File::create(folder.path().join("huge.png")).unwrap();
    huge.set_len(tickwork_sim::limits::MODEL_BYTES + 1).unwrap();
    let scene = Scene::open(folder.path().join("level.toml")).unwrap();
    assert_says(&scene.warnings()[0], &["huge.png", "limit"]);
    assert_says(&scene.warnings()[1], &["gone.png", "not found"]);
}

#[test]
fn the_nodes_of_a_model_that_nothing_animates_can_be_hidden_and_shown() {
    let [plain, hiding] = ["", "hide = 'arm'"]
        .map(|keys| load(format!("[[object]]\nname = 'statue'\nmodel = 'puppet.gltf'\n{keys}")).unwrap());
    assert_eq!(plain.content().hash(), hiding.content().hash());
    assert_eq!(hiding.content().scene().models[0].rig.clips, []);
    for (scene, visible) in [(plain, false), (hiding, true)] {
        let mut sim = scene.start(&tickwork_sim::Plain).unwrap();
        sim.edit(|world| world.show_node(world.find("statue")?, "arm", visible)).unwrap();
        let switches = sim.snapshot().effects.nodes;
        assert_eq!(switches.iter().map(|it| (it.joint, it.visible)).collect::<Vec<_>>(), [(0, visible)]);
    }
}
