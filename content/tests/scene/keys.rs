//! Each key reaches its field, in the Rust API's units.

use std::f32::consts::{FRAC_PI_2, PI};

use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::*;
use tickwork_sim::value::Value;
use tickwork_sim::{Aabb, Layers, PlayerId, Shape, Surface};

use crate::{definition, object};

#[test]
fn an_empty_object_is_the_default() {
    assert_eq!(object(""), ObjectDef::default());
}

#[test]
fn the_world_and_the_sky() {
    let scene = definition(
        "format = 1\ngame = 'tag'
        [world]
        tick_rate = 144.0
        gravity = [0, -1, 0]
        seed = 18446744073709551615
        bounds = { min = [-1, -2, -3], max = [4, 5, 6] }
        substeps = 8
        max_objects = 50
        level_delay = 20
        [sky]
        zenith = [0, 0, 1]
        [tuning]
        speed = 2",
    );
    let bounds = Aabb::new(vec3(-1.0, -2.0, -3.0), vec3(4.0, 5.0, 6.0));
    let settings = Settings::default().tick_rate(144).gravity(Vec3::NEG_Y).seed(u64::MAX).bounds(bounds);
    assert_eq!(scene.settings, settings.substeps(8).max_objects(50).level_delay(20));
    assert_eq!(scene.game.as_deref(), Some("tag"));
    assert_eq!(scene.sky, Sky::default().zenith([0.0, 0.0, 1.0]));
    assert_eq!(scene.tuning.unwrap().get("speed"), Some(&Value::Int(2)));
}

#[test]
fn yaw_90_faces_minus_x_and_pitch_comes_after_it() {
    let def = object("position = [1, 2.5, 3]\nrotation = [30, 90, 0]\nscale = 2");
    assert!(def.transform.forward().abs_diff_eq(vec3(-0.866_025_4, 0.5, 0.0), 1e-6));
    assert_eq!((def.transform.position, def.transform.scale), (vec3(1.0, 2.5, 3.0), Vec3::splat(2.0)));
    assert_eq!(object("scale = [1, 2, -3]").transform.scale, vec3(1.0, 2.0, -3.0));
}

#[test]
fn shapes() {
    for (text, shape) in [
        ("box = [1, 2, 3]", Shape::Box { size: vec3(1.0, 2.0, 3.0) }),
        ("sphere = 2", Shape::Sphere { radius: 2.0 }),
        ("ellipsoid = [1, 2, 3]", Shape::Ellipsoid { radii: vec3(1.0, 2.0, 3.0) }),
        ("capsule = { radius = 1, height = 3 }", Shape::Capsule { radius: 1.0, height: 3.0 }),
        ("cylinder = { radius = 1, height = 3 }", Shape::Cylinder { radius: 1.0, height: 3.0 }),
        ("mesh = 'rock.obj'", Shape::Mesh(MeshId(0))),
        ("hull = 'rock.obj'", Shape::Hull(MeshId(0))),
    ] {
        assert_eq!(object(&format!("shape = {{ {text} }}")).shape, Some(shape));
    }
}

#[test]
fn flags_layers_and_surfaces() {
    let def = object(
        "kind = 'wall'\nvisible = false\nenabled = false\nghost = true\nignore_collisions = true
        layers = [1, 31]\ncollides_with = 2\nsurface = { restitution = 1 }",
    );
    let flags =
        ObjectDef::default().kind("wall").visible(false).enabled(false).ghost(true).ignore_collisions(true);
    let surface = Surface::new(0.5, 1.0);
    assert_eq!(def, flags.layers(Layers(1 << 31 | 2)).collides_with(Layers(4)).surface(surface));
}

#[test]
fn ways_of_moving() {
    let motion = |text: &str| object(&format!("shape = {{ sphere = 1 }}\n{text}")).motion;
    assert_eq!(
        motion("mover = { velocity = [1, 0, 0], spin = [0, 180, 0], friction = 2, gravity = true }"),
        MoverDef::default().velocity(Vec3::X).spin(Vec3::Y * PI).friction(2.0).gravity(true).into()
    );
    let keys = vec![PathKey::at(0.0).position(Vec3::ZERO), PathKey::at(2.0).scale(Vec3::splat(3.0))];
    assert_eq!(
        motion(
            "kinematic = { keys = [{ time = 0, position = [0, 0, 0] }, { time = 2, scale = 3 }], \
             interpolation = 'spline', repeat = 'ping-pong' }"
        ),
        KinematicDef::default()
            .keys(keys)
            .interpolation(PathInterpolation::Spline)
            .repeat(Repeat::PingPong)
            .into()
    );
    let upright = Axes { x: true, y: false, z: true };
    assert_eq!(
        motion("body = { mass = 3, damping = 1, sleep = false, lock_rotation = ['x', 'z'] }"),
        BodyDef::default().mass(3.0).damping(1.0).sleep(false).lock_rotation(upright).into()
    );
    assert_eq!(
        object("projectile = { velocity = [0, 0, 1], radius = 0, mass = 1, lifetime = 2 }").motion,
        ProjectileDef::default().velocity(Vec3::Z).radius(0.0).mass(1.0).lifetime(2.0).into()
    );
    assert_eq!(object("character = { bot = 'wander' }").motion, CharacterDef::wanderer().into());
    assert_eq!(
        object("character = { player = 3, radius = 0.4, max_slope = 30, acceleration = 9 }").motion,
        CharacterDef::player(PlayerId(3)).radius(0.4).max_slope(30_f32.to_radians()).acceleration(9.0).into()
    );
}

#[test]
fn writing_a_default_out_changes_nothing() {
    assert_eq!(object("character = { max_slope = 45 }"), object("character = {}"));
    assert_eq!(object("camera = { fov = 60, angle = 20 }"), object("camera = {}"));
}

#[test]
fn looks() {
    let def = object(
        "color = [1, 0.5, 0]\ntexture = 'wall.png'\nwrap = 'sphere'\ntiling = 4\ncast_shadows = false\nunlit = true
        impostor = 50\nflipbook = { columns = 4, fps = 8 }
        camera = { fov = 90, far = 50 }\nlight = { kind = 'spot', cone = 90, color = [1, 0, 0] }",
    );
    let look = LookDef::default().color([1.0, 0.5, 0.0, 1.0]).texture(TextureId(0)).wrap(Wrap::Sphere);
    let look = look.tiling([4.0; 2]).cast_shadows(false).unlit(true).impostor(50.0);
    assert_eq!(def.look, look.flipbook(Flipbook::new(4, 1, 8.0)));
    assert_eq!(def.camera, Some(Camera::default().fov(FRAC_PI_2).far(50.0)));
    assert_eq!(
        def.light,
        Some(Light::default().kind(LightKind::Spot).cone(FRAC_PI_2).color([1.0, 0.0, 0.0]))
    );
}

#[test]
fn lasting_sounds_and_collectors() {
    use tickwork_sim::scene::{Collectors, Playback, VoiceDef};
    let scene = definition(
        "music = { play = 'bell', volume = 0.5, pitch = 2, range = 9, repeat = 'once' }
        [sounds]\nbell = 'ding.wav'\n[prefab.coin]\nshape = { sphere = 1 }
        [[object]]\nsound = 'ding.wav'\nspawner = { item = 'coin', collected_by = ['body', 'projectile'] }
        [[object]]\nspawner = { item = 'coin', collected_by = 'mover' }",
    );
    let bell = VoiceDef::new(SoundId(0));
    assert_eq!(scene.music, Some(bell.playback(Playback::ONCE.volume(0.5).pitch(2.0).range(9.0))));
    assert_eq!(scene.objects[0].sound.as_deref(), Some(&bell));
    let takers = [0, 1].map(|at| scene.objects[at].spawner.as_ref().unwrap().collected_by);
    assert_eq!(takers, [Collectors::NONE.body(true).projectile(true), Collectors::NONE.mover(true)]);
}

#[test]
fn animation_and_sounds() {
    let scene = definition(
        "[sounds]\nbell = 'ding.wav'\n[prefab.coin]\nshape = { sphere = 1 }
        [[object]]\nspawner = { item = 'coin', respawn = 1, sound = 'ding.wav' }
        [[object]]\nmodel = 'puppet.gltf'
        [object.animation]
        play = 'wave'\nrepeat = 'once'\nspeed = -1\nlayers = [{ mask = 'arm', play = 0 }]
        markers = [{ clip = 0, time = 1, name = 'top', sound = 'bell' }]",
    );
    assert_eq!(scene.sounds.len(), 1);
    assert_eq!(scene.objects[0].spawner, Some(SpawnerDef::new("coin").respawn(1.0).sound(SoundId(0))));
    let animation = AnimationDef::default().play("wave").repeat(Repeat::Once).speed(-1.0);
    let animation = animation.layers(vec![LayerDef::default().mask("arm").play(0)]);
    let markers = vec![MarkerDef::new(0, 1.0, "top").sound(SoundId(0))];
    assert_eq!(scene.objects[1].animation.as_deref(), Some(&animation.markers(markers)));
}

#[test]
fn a_file_is_loaded_once_and_a_bare_mesh_is_its_own_model() {
    let scene = definition(
        "[[object]]\nshape = { mesh = 'rock.obj' }
        [[object]]\nshape = { hull = './ROCK.obj' }
        [[object]]\nshape = { mesh = 'rock.obj' }\nmodel = 'puppet.gltf'
        [[object]]\nmodel = 'rock.obj'",
    );
    assert_eq!((scene.meshes.len(), scene.models.len()), (1, 2));
    let models: Vec<_> = scene.objects.iter().map(|def| def.model.map(ModelId::index)).collect();
    assert_eq!(models, [Some(0), None, Some(1), Some(0)]);
}

#[test]
fn a_rig_is_kept_only_where_it_is_used() {
    let clips = |rest: &str| {
        definition(format!("[[object]]\nname = 'p'\nmodel = 'puppet.gltf'\n{rest}")).models[0].rig.clips.len()
    };
    assert_eq!(clips(""), 0);
    assert_eq!(clips("animation = {}"), 1);
    assert_eq!(clips("children = [{ bone = 'arm' }]"), 1);
    assert_eq!(clips("[[object]]\nparent = 'p'\nbone = 'arm'"), 1);
    assert_eq!(
        clips("children = [{ name = 'c', model = 'puppet.gltf' }]\n[[object]]\nparent = 'p/c'\nbone = 'arm'"),
        1
    );
}
