//! What renderers load.

use tickwork_content::{Assets, Model, Scene};
use tickwork_sim::scene::{ModelId, SoundId, TextureId};

use crate::{ROCK, assert_says, load, write};

const TEXT: &str = "sounds.bell = 'ding.wav'\n[[object]]\nmodel = 'rock.obj'\ntexture = 'wall.png'";

#[test]
fn an_embedded_scene_has_its_assets() {
    let scene = load(TEXT).unwrap();
    let assets = scene.assets(scene.content());
    assert_eq!(assets.model(ModelId(0)).unwrap().triangle_count(), 4);
    assert_eq!(assets.texture(TextureId(0)).unwrap().bytes.as_deref(), Some(&b"pixels"[..]));
    assert_eq!(&**assets.sound(SoundId(0)).unwrap(), b"samples");
    assert!(assets.warnings().is_empty() && scene.files().is_empty());
}

#[test]
fn a_missing_or_changed_file_is_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    write(at, "level.toml", &format!("world.resources = ['art', 'skins']\n{TEXT}"));
    write(at, "art/rock.obj", &format!("mtllib rock.mtl\nusemtl red\n{ROCK}"));
    write(at, "skins/rock.mtl", "newmtl red\nKd 1 0 0\n");
    write(at, "art/wall.png", "pixels");
    write(at, "ding.wav", "samples");
    let scene = Scene::open(at.join("level.toml")).unwrap();
    assert_eq!(Assets::open(scene.content(), at).warnings(), []);

    write(at, "art/rock.obj", ROCK);
    std::fs::remove_file(at.join("ding.wav")).unwrap();
    let assets = Assets::open(scene.content(), at);
    assert!(assets.model(ModelId(0)).is_none() && assets.sound(SoundId(0)).is_none());
    assert!(assets.texture(TextureId(0)).is_some());
    assert_says(&assets.warnings()[0], &["rock.obj", "changed"]);
    assert_says(&assets.warnings()[1], &["ding.wav", "missing"]);
}

#[test]
fn a_host_can_supply_its_own() {
    let mut assets = Assets::default();
    assets.set_model(ModelId(2), Model::default());
    assert!(assets.model(ModelId(2)).is_some());
    assert!(assets.model(ModelId(1)).is_none() && assets.model(ModelId(3)).is_none());
}

#[test]
fn a_broken_model_of_the_hosts_is_a_warning() {
    let mut assets = Assets::default();
    assets.set_model(ModelId(0), Model::default().parts(vec![Default::default()]));
    assert!(assets.model(ModelId(0)).is_none());
    assert_says(&assets.warnings()[0], &["model 0", "a part has no mesh"]);
}
