//! Targets, viewports, blending between ticks, debug lines and picking.

use tickwork_render_wgpu::wgpu::{self, TextureFormat, TextureUsages};
use tickwork_render_wgpu::{RenderError, Viewport, WgpuRenderer, first_view};
use tickwork_sim::snapshot::{DebugKind, DebugLine};

use super::*;

#[test]
#[ignore = "needs a graphics adapter"]
fn linear_half_is_188_on_srgb_and_plain_targets() {
    let grey = LookDef::default().color([0.5, 0.5, 0.5, 1.0]).unlit(true);
    let snapshot = Set::of([card(Vec3::ZERO, 50.0, grey)]).stage().0;
    let mut renderer = WgpuRenderer::new(GPU.clone(), Quality::FAST).unwrap();
    for format in [TextureFormat::Rgba8UnormSrgb, TextureFormat::Rgba8Unorm, TextureFormat::Bgra8Unorm] {
        let texture = GPU.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 8, height: 8, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let (frame, target) =
            (Frame::still(&snapshot).through(front()), texture.create_view(&Default::default()));
        // A target that is not what the host says is an error, and the renderer goes on.
        assert!(renderer.draw(&frame, &target, TextureFormat::Rgba16Float).is_err());
        renderer.draw(&frame, &target, format).unwrap();
        assert_near(Picture::read(&GPU, &texture).unwrap().pixel(4, 4), [188; 3], 1);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_of_100_by_50_is_not_skewed() {
    let snapshot = Set::of([card(Vec3::X * 20.0, 40.0, unlit(RED))]).stage().0;
    let picture =
        Offscreen::on(GPU.clone(), [100, 50], Quality::FAST).unwrap().picture(&snapshot, front()).unwrap();
    let file = image::load_from_memory(&picture.to_png().unwrap()).unwrap().into_rgb8();
    assert_eq!(file.dimensions(), (100, 50));
    assert!(file.enumerate_pixels().all(|(x, _, pixel)| pixel.0 == if x < 50 { BLACK } else { RED }));
    for size in [[0, 50], [100, 1 << 20]] {
        assert!(matches!(Offscreen::on(GPU.clone(), size, Quality::FAST), Err(RenderError::Size { .. })));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_nearer_object_hides_the_farther_and_is_the_one_picked() {
    let set = Set::of([moving(card(Vec3::Z, 1.0, unlit(RED))), card(Vec3::ZERO, 4.0, unlit(GREEN))]);
    let (snapshot, mut offscreen) = set.stage();
    let (near, far) = (snapshot.instances[0].id, snapshot.scenery.instances[0].id);
    let shot = Shot::of(&mut offscreen, Frame::still(&snapshot), front());
    for (x, color, id) in [(0.0, RED, Some(near)), (1.5, GREEN, Some(far)), (2.6, BLACK, None)] {
        assert_eq!(shot.at(x, 0.3, 0.0), color);
        let pixel = shot.place(vec3(x, 0.3, 0.0));
        assert_eq!(offscreen.renderer().pick(&front().into(), [SIDE; 2], pixel).unwrap(), id);
    }
    let mut inside = front();
    inside.hides = Some(near);
    assert_eq!(Shot::of(&mut offscreen, Frame::still(&snapshot), inside).at(0.0, 0.0, 0.0), GREEN);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn slanted_edges_are_smoothed() {
    let shot =
        Set::of([card(Vec3::ZERO, 3.0, unlit(WHITE)).rotation(math::rotation(0.0, 0.0, 0.3))]).shoot(front());
    assert!(shot.0.pixels.iter().filter(|pixel| (40..240).contains(&pixel[0])).count() > 80);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn motion_is_blended_but_teleports_and_spawns_are_not() {
    let (before, mut offscreen) = Set::of([moving(card(Vec3::ZERO, 8.0, unlit(RED)))]).stage();
    let mut after = before.clone();
    (after.tick, after.instances[0].transform.position.x) = (1, 50.0);
    let mut seen = |before: &Snapshot, after: &Snapshot| {
        let shot = Shot::of(
            &mut offscreen,
            Frame::between(before, after, 0.5),
            looking(vec3(25.0, 0.0, 60.0), Vec3::X * 25.0),
        );
        [0.0, 25.0, 50.0].map(|x| shot.at(x, 0.0, 0.0) == RED)
    };
    assert_eq!(seen(&before, &after), [false, true, false]);
    assert_eq!(seen(&Snapshot::empty(before.content.clone()), &after), [false, false, true]);
    after.instances[0].teleports += 1;
    assert_eq!(seen(&before, &after), [false, false, true]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn viewports_show_their_own_views_and_later_ones_lie_on_top() {
    let walls = [RED, GREEN, BLUE].into_iter().zip([0.0, 100.0, 200.0]);
    let (snapshot, mut offscreen) =
        Set::of(walls.map(|(color, x)| card(Vec3::X * x, 40.0, unlit(color)))).stage();
    let facing = |x: f32, area| Viewport::new(looking(vec3(x, 0.0, 5.0), Vec3::X * x), area);
    let frame = Frame::still(&snapshot)
        .through(facing(0.0, [0.0, 0.0, 0.5, 1.0]))
        .through(facing(100.0, [0.5, 0.0, 0.5, 1.0]))
        .through(facing(200.0, [0.75, 0.75, 9.0, 9.0]))
        .through(facing(200.0, [0.2, 0.2, 0.0, 0.5]));
    offscreen.draw(&frame).unwrap();
    let picture = offscreen.read().unwrap();
    assert_eq!(
        [(47, 90), (48, 90), (95, 71), (95, 72)].map(|(x, y)| picture.pixel(x, y)),
        [RED, GREEN, GREEN, BLUE]
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_scene_with_no_camera_is_framed() {
    let (snapshot, mut offscreen) =
        Set::of([block(Vec3::splat(900.0), Vec3::splat(300.0), unlit(RED))]).stage();
    let picture = offscreen.picture(&snapshot, first_view(&snapshot, 1.0)).unwrap();
    assert!(picture.pixels.iter().filter(|&&pixel| pixel == RED).count() > picture.pixels.len() / 3);
    assert!(
        (0..SIDE)
            .all(|at| [(at, 0), (0, at), (at, SIDE - 1), (SIDE - 1, at)].map(|(x, y)| picture.pixel(x, y))
                == [BLACK; 4])
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn debug_lines_are_faint_behind_things() {
    let (mut snapshot, mut offscreen) = Set::of([card(vec3(2.0, 0.0, 1.0), 4.0, unlit(BLACK))]).stage();
    snapshot.debug.push(DebugLine::new(Vec3::X * -3.0, Vec3::X * 3.0, DebugKind::Shape));
    let picture = offscreen.picture(&snapshot, front()).unwrap();
    let [open, hidden] = [24, 72].map(|x| (46..50).map(|y| picture.pixel(x, y)[1]).max().unwrap());
    assert!(open > 150 && (20..90).contains(&hidden), "{open}, {hidden}");
}
