//! The keys of `ragdoll`.

use tickwork_sim::Shape;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{BoneDef, RagdollDef};

use crate::load_among;

const ROBOT: &str = include_str!("../../../arena/assets/models/robot.gltf");

fn load(keys: &str) -> Result<tickwork_content::Scene, tickwork_content::Error> {
    load_among(format!("format = 1\n[[object]]\nname = \"doll\"\n{keys}\n"), &[("robot.gltf", ROBOT)])
}

#[test]
fn every_key_is_read_with_its_angles_in_degrees() {
    let keys = r#"model = "robot.gltf"
        [object.ragdoll]
        mass = 50
        active = true
        strength = 0.5
        under = "spine"
        lasting = 2
        bones.head = { shape = { hull = "rock.obj" }, position = [0, 0.1, 0], mass = 4, swing = 30, twist = [-10, 20] }
        bones."shin.l" = { limits = [0, 90], axis = [1, 0, 0] }
        bones."forearm.r" = { body = false }"#;
    let (scene, plain) = (load(keys).unwrap(), BoneDef::default());
    let [ten, twenty, thirty, ninety] = [10.0, 20.0, 30.0, 90.0].map(f32::to_radians);
    let head =
        plain.shape(Shape::Hull(tickwork_sim::scene::MeshId(0))).position(vec3(0.0, 0.1, 0.0)).mass(4.0_f32);
    let expected =
        (RagdollDef::default().mass(50.0).active(true).strength(0.5).under("spine").lasting(2.0_f32))
            .bone("head", head.swing(thirty).twist([-ten, twenty]))
            .bone("shin.l", plain.limits([0.0, ninety]).axis(Vec3::X))
            .bone("forearm.r", plain.body(false));
    assert_eq!(scene.content().scene().objects[0].ragdoll.as_deref(), Some(&expected));
}

#[test]
fn a_skin_is_kept_only_for_a_ragdoll() {
    let points = |keys: &str| {
        load(&format!("model = \"robot.gltf\"\n{keys}")).unwrap().content().scene().models[0]
            .skin
            .points
            .len()
    };
    assert_eq!([points("animation = {}"), points("ragdoll = {}")], [0, 2048]);
}

#[test]
fn a_fault_is_given_with_its_line_and_its_cause() {
    for (keys, words) in [
        ("shape = { sphere = 1 }\nragdoll = {}", "needs a `model`"),
        ("model = \"puppet.gltf\"\nragdoll = {}", "\"puppet.gltf\" has no skin"),
        ("model = \"rock.obj\"\nragdoll = { active = true }", "\"rock.obj\" has no skin"),
        ("model = \"robot.gltf\"\nragdoll = true", "as in { mass = 70, active = true }"),
        ("model = \"robot.gltf\"\nragdoll = { mas = 3 }", "`mass`"),
        ("model = \"robot.gltf\"\nragdoll = { bones = { shin.l = { mass = 3 } } }", "write \"shin.l\""),
        (
            "model = \"robot.gltf\"\nragdoll = { bones = { \"shin.x\" = { mass = 3 } } }",
            "did you mean \"shin.l\"",
        ),
        (
            "model = \"robot.gltf\"\nragdoll = { bones = { head = { swing = 200 } } }",
            "ragdoll.bones.head.swing",
        ),
    ] {
        let error = load(keys).err().unwrap().to_string();
        assert!(error.contains(words) && error.contains("level.toml:5"), "{error}");
    }
}
