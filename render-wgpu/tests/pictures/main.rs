//! What must be true of a picture, on any adapter. Run with `cargo test -p tickwork-render-wgpu -- --ignored`.

mod batching;
mod bending;
mod effects;
mod light;
mod materials;
mod targets;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tickwork_content::model::{Image, Material, Mesh, Part};
use tickwork_content::{Assets, Model};
use tickwork_render_wgpu::{Frame, Gpu, Offscreen, Picture, Quality};
use tickwork_sim::math::{self, Vec2, Vec3, vec3};
use tickwork_sim::rig::{Joint, Rig};
use tickwork_sim::scene::{AssetRef, LookDef, ModelId, MoverDef, ObjectDef, SceneDef, Sky, TextureId};
use tickwork_sim::snapshot::{Snapshot, View};
use tickwork_sim::{Content, Plain, Shape, Sim, Transform};

const SIDE: u32 = 96;
const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap_or_else(|error| panic!("{error}")));

fn quality() -> Quality {
    let mut quality = Quality::BEST;
    (quality.shadow_size, quality.grid) = (512, false);
    quality
}

/// A scene under a black sky, with the assets that it names.
struct Set {
    scene: SceneDef,
    assets: Assets,
}

impl Set {
    fn of(objects: impl IntoIterator<Item = ObjectDef>) -> Self {
        let mut scene = SceneDef::default();
        scene.sky = Sky::default().zenith([0.0; 3]).horizon([0.0; 3]).ground([0.0; 3]);
        scene.objects.extend(objects);
        Self { scene, assets: Assets::default() }
    }

    fn add(&mut self, object: ObjectDef) -> &mut Self {
        self.scene.add(object);
        self
    }

    fn model(&mut self, model: Model) -> ModelId {
        let id = self.scene.add_model(model.definition(AssetRef::new("made.glb", 0)));
        self.assets.set_model(id, model);
        id
    }

    fn texture(&mut self, image: Image) -> TextureId {
        let id = self.scene.add_texture(AssetRef::new(&image.name, 0));
        self.assets.set_texture(id, image);
        id
    }

    /// Its first tick, and a renderer that has its assets. Tests share one, so that shaders compile once.
    fn stage(&self) -> (Snapshot, MutexGuard<'static, Offscreen>) {
        static SHARED: LazyLock<Mutex<Offscreen>> =
            LazyLock::new(|| Offscreen::on(GPU.clone(), [SIDE; 2], quality()).unwrap().into());
        let mut offscreen = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        offscreen.set_assets(self.assets.clone());
        (Sim::new(Content::bake(self.scene.clone()).unwrap(), &Plain).unwrap().snapshot(), offscreen)
    }

    fn shoot(&self, view: View) -> Shot {
        let (snapshot, mut offscreen) = self.stage();
        Shot::of(&mut offscreen, Frame::still(&snapshot), view)
    }
}

/// A picture that can be asked about places in the world.
struct Shot(Picture, View);

impl Shot {
    fn of(offscreen: &mut Offscreen, frame: Frame<'_>, view: View) -> Self {
        offscreen.draw(&frame.through(view)).unwrap();
        Self(offscreen.read().unwrap(), view)
    }

    fn place(&self, point: Vec3) -> [u32; 2] {
        let seen = self.1.eye.to_local(point);
        let place = Vec2::new(seen.x, -seen.y) / -seen.z / (self.1.fov * 0.5).tan();
        ((place * 0.5 + 0.5) * SIDE as f32).to_array().map(|pixel| pixel as u32)
    }

    fn at(&self, x: f32, y: f32, z: f32) -> [u8; 3] {
        let [x, y] = self.place(vec3(x, y, z));
        self.0.pixel(x, y)
    }
}

#[track_caller]
fn assert_near(found: [u8; 3], expected: [u8; 3], slack: u8) {
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= slack), "{found:?} is not {expected:?}");
}

fn looking(from: Vec3, at: Vec3) -> View {
    View::new(Transform::at(from).rotation(math::facing(at - from)))
}

/// Sees 2.9 m each way from the origin.
fn front() -> View {
    looking(Vec3::Z * 5.0, Vec3::ZERO)
}

fn unlit(color: [u8; 3]) -> LookDef {
    let [r, g, b] = color.map(|channel| f32::from(channel) / 255.0);
    LookDef::default().color([r, g, b, 1.0]).unlit(true)
}

fn block(at: Vec3, size: Vec3, look: LookDef) -> ObjectDef {
    ObjectDef::default().at(at).shape(Shape::Box { size }).look(look)
}

/// A thin square that faces +Z.
fn card(at: Vec3, side: f32, look: LookDef) -> ObjectDef {
    block(at, vec3(side, side, 0.01), look)
}

/// Keeps an object out of the scenery, so that a test can change its instance.
fn moving(object: ObjectDef) -> ObjectDef {
    object.motion(MoverDef::default())
}

/// A one-sided square of 1 m that faces +Z.
fn square(material: Material) -> Model {
    let uvs = vec![Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let mesh = Mesh::default()
        .positions(uvs.iter().map(|uv| vec3(uv.x - 0.5, 0.5 - uv.y, 0.0)).collect())
        .normals(vec![Vec3::Z; 4])
        .uvs(uvs)
        .triangles(vec![[0, 1, 2], [0, 2, 3]]);
    let rig = Rig::default().joints(vec![Joint::default()]);
    Model::default().rig(rig).meshes(vec![mesh]).parts(vec![Part::default()]).materials(vec![material])
}

fn png(side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_fn(side, side, |x, y| texel(x, y).into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    Image::new("made.png", bytes.into_inner())
}
