//! What is handed to Bevy's renderer. These need no graphics adapter.

use bevy::mesh::VertexAttributeValues;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use tickwork::Plain;
use tickwork::content::Scene;
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, TICK, YARD, sandbox, scene};

fn drawing(plugin: TickworkPlugin) -> Rig {
    let renderer =
        RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    let plugins = DefaultPlugins.set(renderer).disable::<bevy::log::LogPlugin>();
    #[cfg(feature = "window")]
    let plugins = plugins.disable::<bevy::winit::WinitPlugin>();
    // With no backend, Bevy leaves this out, and then panics when a light or a camera is despawned.
    Rig::with((plugins, bevy::render::sync_world::SyncWorldPlugin, plugin))
}

/// The yard and more objects.
fn yard(more: &str) -> Rig {
    drawing(TickworkPlugin::new(sandbox, scene(&format!("{YARD}\n{more}"))))
}

/// A scene that can use the arena's robot, two triangles and a picture of four texels.
fn with_files(text: &str) -> Rig {
    let mut files = tickwork_arena::files();
    files.add_file("low.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    files.add_file("tall.obj", b"v 0 0 0\nv 1 0 0\nv 0 3 0\nf 1 2 3\n");
    files.add_file(
        "grey.tga",
        [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 2, 0, 24, 0][..], &[99; 12]].concat(),
    );
    files.add_file("test.toml", text.as_bytes().to_vec());
    drawing(TickworkPlugin::new(Plain, Scene::load(&files.find("test.toml", None).unwrap(), &files).unwrap()))
}

fn below<T: Component + Clone>(rig: &Rig, entity: Entity) -> Vec<(Entity, T)> {
    let own = rig.world().get::<T>(entity).map(|it| (entity, it.clone()));
    let children = rig.world().get::<Children>(entity).into_iter().flatten();
    own.into_iter().chain(children.flat_map(|&child| below(rig, child))).collect()
}

fn mesh<'a>(rig: &'a Rig, name: &str) -> &'a Mesh {
    rig.world().resource::<Assets<Mesh>>().get(&below::<Mesh3d>(rig, rig.entity(name))[0].1).unwrap()
}

fn material(rig: &Rig, name: &str) -> (Handle<StandardMaterial>, StandardMaterial) {
    let handle = below::<MeshMaterial3d<StandardMaterial>>(rig, rig.entity(name)).remove(0).1.0;
    (handle.clone(), rig.world().resource::<Assets<StandardMaterial>>().get(&handle).unwrap().clone())
}

/// The corners of an entity's rigid meshes, in world space.
fn bounds(rig: &Rig, entity: Entity) -> [Vec3; 2] {
    let corners = below::<Mesh3d>(rig, entity).into_iter().flat_map(|(entity, mesh)| {
        let (mesh, place) = (
            rig.world().resource::<Assets<Mesh>>().get(&mesh).unwrap(),
            *rig.world().get::<GlobalTransform>(entity).unwrap(),
        );
        mesh.attribute(Mesh::ATTRIBUTE_POSITION)
            .unwrap()
            .as_float3()
            .unwrap()
            .iter()
            .map(move |&it| place.transform_point(it.into()))
    });
    corners.fold([Vec3::MAX, Vec3::MIN], |[low, high], corner| [low.min(corner), high.max(corner)])
}

/// Every joint of `name`'s model is where `expected` has it, in the model's space.
fn assert_joints(rig: &Rig, name: &str, expected: &[tickwork::math::Mat4]) {
    let snapshot = rig.simulation().sim().snapshot();
    let instance = snapshot.instance(ObjectId::from_bits(rig.id(name))).unwrap();
    let appearance = &snapshot.content.appearances()[instance.appearance.0 as usize];
    let place = instance.transform.world_matrix() * appearance.model_offset.world_matrix();
    let (joints, named) =
        (&snapshot.content.scene().models[0].rig.joints, below::<Name>(rig, rig.entity(name)));
    for (joint, matrix) in joints.iter().zip(expected).filter(|(joint, _)| !joint.name.is_empty()) {
        let (entity, _) = named.iter().skip(1).find(|(_, name)| name.as_str() == joint.name).unwrap();
        let shown = rig.world().get::<GlobalTransform>(*entity).unwrap().to_matrix();
        assert!(shown.abs_diff_eq((place * *matrix).to_bevy(), 1e-4), "{}", joint.name);
    }
}

#[test]
fn shapes_have_their_size_and_share_their_assets() {
    let mut rig = yard("");
    assert_eq!(bounds(&rig, rig.entity("wall")), [vec3(-2.0, 0.0, -30.5), vec3(2.0, 2.0, -29.5)]);
    let [feet, head] = bounds(&rig, rig.entity("hero"));
    assert!(feet.y.abs() < 1e-4 && (head.y - 1.8).abs() < 1e-4);
    assert_eq!(
        below::<Mesh3d>(&rig, rig.entity("wall"))[0].1,
        below::<Mesh3d>(&rig, rig.entity("floor"))[0].1
    );
    assert_eq!(material(&rig, "wall").0, material(&rig, "floor").0);

    rig.act(Act::Redden(rig.id("wall")));
    assert_eq!(material(&rig, "wall").1.base_color.to_linear(), LinearRgba::RED);
    assert_eq!(material(&rig, "floor").1.base_color.to_linear(), LinearRgba::gray(0.55));
}

#[test]
fn a_look_can_take_the_place_of_a_shape() {
    let mut rig = yard("");
    rig.replace_look("spark", |_: In<Entity>| {}).add_look("ember", |_: In<Entity>| {});
    let before = rig.count::<Mesh3d>();
    rig.act(Act::Spawn("spark".into()));
    assert_eq!(rig.count::<Mesh3d>(), before);
    rig.act(Act::Spawn("ember".into()));
    assert_eq!(rig.count::<Mesh3d>(), before + 1);
}

#[test]
fn a_scene_has_its_own_lights_or_a_sun() {
    let mut rig = yard("");
    assert_eq!(rig.count::<DirectionalLight>(), 1);
    let lamp = "[[object]]\nname = 'lamp'\nlight = { kind = 'spot', cone = 40, range = 12 }";
    rig.request(MatchRequest::Start(Match::new(scene(&format!("{YARD}{lamp}")))));
    let spot = below::<SpotLight>(&rig, rig.entity("lamp")).remove(0).1;
    assert_eq!(
        (rig.count::<DirectionalLight>(), spot.range, spot.outer_angle),
        (0, 12.0, 20_f32.to_radians())
    );
}

#[test]
fn the_camera_is_the_players_and_gives_way_to_the_apps() {
    let mut rig = yard("[[object]]\nname = 'side'\nposition = [9, 3, 0]\ncamera = { fov = 30 }");
    let eye = |rig: &mut Rig| {
        let world = rig.world_mut();
        *world.query_filtered::<&Transform, With<Camera3d>>().single(world).unwrap()
    };
    rig.input().seat(0).turn(0.0, 0.0);
    rig.ticks(2);
    rig.input().seat(0).turn(90_f32.to_radians(), 0.0);
    rig.frame(TICK / 4);
    let seen = eye(&mut rig);
    assert!(seen.translation.xz() == Vec2::ZERO && seen.translation.y > 1.5);
    assert!(seen.forward().abs_diff_eq(Vec3::Z, 1e-4), "it turns before the next tick");

    let own = rig.world_mut().spawn(SimCamera::Named("side".into())).id();
    rig.ticks(1);
    assert_eq!(eye(&mut rig).translation, vec3(9.0, 3.0, 0.0));
    let Some(Projection::Perspective(lens)) = rig.world().get(own) else { panic!("it has no lens") };
    assert_eq!(lens.fov, 30_f32.to_radians());
}

#[test]
fn a_mirrored_shape_still_faces_outward() {
    let rig = yard("[[object]]\nname = 'twin'\nscale = [-1, 1, 1]\nshape = { box = [1, 1, 1] }");
    for triangle in mesh(&rig, "twin").triangles().unwrap() {
        let [a, b, c] = triangle.vertices.map(|corner| corner * vec3(-1.0, 1.0, 1.0));
        assert!((b - a).cross(c - a).dot(a) > 0.0);
    }
}

#[test]
fn a_texture_is_wrapped_with_no_seam_and_a_flipbook_plays_by_the_tick() {
    let mut rig = with_files(
        "object = [
            { name = 'globe', shape = { sphere = 1 }, texture = 'grey.tga', wrap = 'sphere' },
            { name = 'screen', shape = { sphere = 1 }, texture = 'grey.tga', flipbook = { columns = 2, rows = 2, fps = 10 } },
        ]",
    );
    let Some(VertexAttributeValues::Float32x2(uvs)) = mesh(&rig, "globe").attribute(Mesh::ATTRIBUTE_UV_0)
    else {
        panic!("it has no coordinates")
    };
    assert!(uvs.chunks(3).all(|corners| corners.iter().all(|uv| (uv[0] - corners[0][0]).abs() < 0.04)));
    let image =
        rig.world().resource::<Assets<Image>>().get(&material(&rig, "globe").1.base_color_texture.unwrap());
    assert_eq!(image.unwrap().data, Some([99, 99, 99, 255].repeat(5)), "four texels, and their average");

    rig.ticks(12);
    assert_eq!(material(&rig, "screen").1.uv_transform.transform_point2(Vec2::ONE), vec2(0.5, 1.0));
}

#[test]
fn a_model_morphs_into_another() {
    let rig = with_files(
        "[[object]]\nname = 'sail'\nmodel = 'low.obj'\nanimation = { morph_to = 'tall.obj', morphs = [0.25] }",
    );
    let moves: Vec<_> =
        mesh(&rig, "sail").morph_targets().unwrap().iter().map(|corner| corner.position).collect();
    assert_eq!(moves, [Vec3::ZERO, Vec3::ZERO, Vec3::Y * 2.0]);
    let shown = below::<MeshMorphWeights>(&rig, rig.entity("sail")).remove(0).1;
    assert!(matches!(shown, MeshMorphWeights::Value { weights } if weights == [0.25]));
}

#[test]
fn a_skeleton_takes_the_sims_pose() {
    let mut rig = with_files(
        "[[object]]\nname = 'runner'\nposition = [1, 2, 3]\nmodel = 'models/robot.gltf'\nanimation = { play = 'Run' }",
    );
    rig.ticks(7);
    rig.request(MatchRequest::Step);
    let (snapshot, mut posed, mut rest) = (rig.simulation().sim().snapshot(), Vec::new(), Vec::new());
    let model = &snapshot.content.scene().models[0].rig;
    model.pose(snapshot.clips_of(&snapshot.instances[0]), &mut posed);
    model.pose(&[], &mut rest);
    assert!(posed != rest && rig.count::<SkinnedMesh>() > 0);
    assert_joints(&rig, "runner", &posed);
}

#[test]
fn a_skeleton_follows_its_ragdoll() {
    let mut rig = with_files(
        "object = [
            { position = [0, -0.5, 0], shape = { box = [20, 1, 20] } },
            { name = 'doll', position = [0, 0.5, 0], rotation = [40, 0, 0], model = 'models/robot.gltf', ragdoll = { active = true } },
        ]",
    );
    let head = |rig: &Rig| {
        let (joint, _) =
            below::<Name>(rig, rig.entity("doll")).into_iter().find(|it| it.1.as_str() == "head").unwrap();
        rig.world().get::<GlobalTransform>(joint).unwrap().translation()
    };
    assert!(head(&rig).y > 1.4);
    rig.ticks(100);
    rig.request(MatchRequest::Step);
    let bone = rig.simulation().world().bone(ObjectId::from_bits(rig.id("doll")), "head").unwrap();
    assert!(head(&rig).y < 0.5 && head(&rig).abs_diff_eq(bone.position.to_bevy(), 1e-3), "{}", head(&rig));
    rig.assert_mirrored(true);
}

#[test]
fn a_vehicles_wheels_are_drawn_where_the_snapshot_has_them() {
    let mut rig = with_files(
        "[[object]]
        position = [0, -0.5, 0]
        shape = { box = [200, 1, 200] }

        [[object]]
        position = [0, 0.8, 0]
        shape = { box = [1.8, 0.5, 4] }
        body = { mass = 1200 }
        vehicle = { player = 0, wheels = [
            { position = [-0.9, -0.3, -1.3], radius = 0.36, steer = true },
            { position = [0.9, -0.3, -1.3], radius = 0.36, steer = true },
            { position = [-0.9, -0.3, 1.3], radius = 0.36, drive = true },
            { position = [0.9, -0.3, 1.3], radius = 0.36, drive = true },
        ] }",
    );
    rig.input().seat(0).set(PlayerInput::idle().moving(0.3, 1.0));
    rig.ticks(75);
    rig.request(MatchRequest::Step);
    let (world, snapshot) = (rig.simulation().world(), rig.simulation().sim().snapshot());
    let wheels: Vec<_> = snapshot.instances.iter().filter(|instance| !world.exists(instance.id)).collect();
    assert_eq!(wheels.len(), 8, "a tyre and a spoke each");
    for wheel in wheels {
        let entity = rig.world().resource::<ObjectMap>().entity(wheel.id).unwrap();
        assert_eq!(rig.world().get(entity), Some(&wheel.transform.to_bevy()));
        let [low, high] = bounds(&rig, entity);
        assert!(
            low.y > -0.05 && (low.y + high.y - 0.72).abs() < 0.1,
            "it stands on the ground: {low} {high}"
        );
    }
}
