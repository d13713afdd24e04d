//! Layers by name, and objects that ignore each other.

use serde::{Deserialize, Serialize};
use tickwork_sim::scene::Motion;
use tickwork_sim::{Layers, Rules};

use crate::{assert_says, definition, load};

const WORLD: &str = "[world]\nlayers = ['level', 'player', 'glass']\n";

#[test]
fn a_name_serves_wherever_a_number_does() {
    let scene = |[player, glass]: [&str; 2]| {
        definition(format!(
            "{WORLD}[navigation]\nlayers = {player}\ncollides_with = [0, {glass}]\n[[object]]\nshape = {{ box = [9, 1, 9] }}
            [[object]]\nlayers = {player}\ncollides_with = [{glass}, 31]\nprojectile = {{ hit_boxes = [{player}] }}"
        ))
    };
    let named = scene(["'player'", "'glass'"]);
    assert_eq!(named, scene(["1", "2"]));
    let shot = &named.objects[1];
    assert_eq!((shot.layers, shot.collides_with), (Layers::only(1), Layers::only(2) | Layers::only(31)));
    assert!(matches!(&shot.motion, Motion::Projectile(it) if it.hit_boxes == Layers::only(1)));
}

#[test]
fn a_game_reads_layers_by_name_too() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Tuning {
        sets: Vec<Layers>,
    }
    let game = |rules: &mut Rules| rules.tuning::<Tuning>();
    let start = |sets: &str| load(format!("{WORLD}[tuning]\nsets = {sets}")).unwrap().start(&game);
    let sim = start("['glass', ['level', 3], 'all', [], 6]").unwrap();
    assert_eq!(sim.world().tuning::<Tuning>().unwrap().sets, [4, 9, u32::MAX, 0, 6].map(Layers));
    assert_eq!(sim.world().layers(&["player", "glass"]), Ok(Layers(6)));
    assert_says(sim.world().layers(&["glas"]).unwrap_err(), &["did you mean \"glass\"?"]);
    assert_says(start("[['plyer']]").unwrap_err(), &["level.toml:4", "did you mean \"player\"?"]);
    assert_says(start("[[32]]").unwrap_err(), &["level.toml:4", "from 0 to 31"]);
}

#[test]
fn a_bad_name_has_its_line() {
    let many: Vec<_> = (0..33).map(|number| format!("l{number}")).collect();
    for (text, line, cause) in [
        (format!("{WORLD}[[object]]\nlayers = [0, 'plyer']"), 4, "did you mean \"player\"?"),
        ("[[object]]\n\nlayers = 'player'".to_owned(), 3, "name the layers in [world]"),
        ("[world]\nlayers = [\n'a',\n'a']".to_owned(), 4, "another layer is already called \"a\""),
        ("[world]\nlayers = ['all']".to_owned(), 2, "cannot be empty, \"all\" or \"none\""),
        ("[world]\nlayers = [0]".to_owned(), 2, "expected text"),
        (format!("[world]\nlayers = {many:?}"), 2, "the limit is 32 layers"),
        (
            "[[object]]\nname = 'door'\n[[object]]\nignores = ['door',\n'dor']".to_owned(),
            5,
            "did you mean \"door\"?",
        ),
    ] {
        assert_says(load(text).unwrap_err(), &[&format!("level.toml:{line}:"), cause]);
    }
}

#[test]
fn one_ignored_object_needs_no_list() {
    let scene = definition("[[object]]\nname = 'door'\n[[object]]\nignores = 'door'");
    assert_eq!(scene.objects[1].ignores, ["door"]);
}
