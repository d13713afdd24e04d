//! Everything that one level can draw, on the device.
//!
//! Appearances that differ only in size or placement share a *kit*: one geometry with one set of materials.
//! Instances are batched by kit, so a level of ten thousand unequal boxes is one draw.

pub(crate) mod geometry;
pub(crate) mod material;
mod texture;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use tickwork_content::drawing::Form;
use tickwork_content::model::{Alpha, Image, Material, Model};
use tickwork_content::{Assets, Warning};
use tickwork_sim::math::{Mat4, Quat, Vec4};
use tickwork_sim::rig::Rig;
use tickwork_sim::scene::{LookDef, ModelId, SceneDef, TextureId};
use tickwork_sim::snapshot::Appearance;
use tickwork_sim::{Aabb, Content};
use wgpu::BufferUsages;

use self::geometry::{Geometry, Offset, Piece, Skeleton};
use self::material::{Defaults, Finish, Paint};
use self::texture::{Sheets, Shelf, Usage};
use crate::gpu::Gpu;
use crate::pipelines::Pipelines;
use crate::posing::{definitions, pack_hidden};

/// Stands for a texture that the assets lack.
static MISSING: LazyLock<Image> = LazyLock::new(Image::default);

/// A geometry on the device.
pub(crate) struct Shell {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub pieces: Vec<Piece>,
    /// At rest.
    pub bounds: Aabb,
    pub bending: Option<Bending>,
    pub rig: Arc<Rig>,
    /// Whether it is all of one pale grey, with no texture.
    blank: bool,
    /// Each with its textures.
    materials: Vec<(Material, Sheets)>,
}

impl Shell {
    /// Its [`Bending::rest`], which a rigid shell never reads.
    pub fn rest(&self) -> [u32; 2] {
        self.bending.as_ref().map_or([0; 2], |bending| bending.rest)
    }
}

/// What a shell that clips or morphs can bend has besides.
pub(crate) struct Bending {
    pub bends: wgpu::Buffer,
    pub skeleton: Skeleton,
    /// Whether its last morph weight blends into another model.
    pub morphs_to: bool,
    /// Where its bones and its morph weights start in [`Library::rest_poses`].
    pub rest: [u32; 2],
    /// Around it at rest, whatever its morph weights.
    pub rest_bounds: Aabb,
}

/// What is added to a surface that has nothing on it, so that its form reads. The shaders have the same numbers.
#[derive(Clone, Copy)]
pub(crate) enum Dressing {
    None,
    /// A metre grid: for shapes with flat faces.
    Ruled,
    /// The grid, with floors and walls in two colours: for models that are blank.
    Clay,
}

/// A shell and the materials that it is drawn with.
pub(crate) struct Kit {
    pub shell: Arc<Shell>,
    /// One for each piece.
    pub paints: Vec<Paint>,
    pub casts_shadows: bool,
    /// What its large static instances get.
    pub dressing: Dressing,
    /// Metres past which `impostor` stands in for it.
    pub impostor_distance: Option<f32>,
    pub impostor: Option<wgpu::BindGroup>,
    pub unlit: bool,
    /// The `hidden` of its instances, until a game says otherwise.
    pub hidden: u32,
}

pub(crate) struct Library {
    pub content: Arc<Content>,
    pub kits: Vec<Kit>,
    /// By appearance: its kit, and where that is in the instance's space.
    pub appearances: Vec<Option<(u32, Mat4)>>,
    /// The morph offsets of every shell.
    pub offsets: wgpu::Buffer,
    /// The start of every frame's poses: what instances that play nothing use.
    pub rest_poses: Vec<Vec4>,
    pub no_material: wgpu::BindGroup,
    /// The materials of particles that have a texture.
    pub sprites: HashMap<TextureId, wgpu::BindGroup>,
}

impl Library {
    pub fn load(
        pipelines: &Pipelines,
        content: &Arc<Content>,
        assets: &Assets,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let gpu = &pipelines.gpu;
        let mut loader = Loader {
            gpu,
            pipelines,
            scene: content.scene(),
            assets,
            defaults: Defaults::new(pipelines),
            shells: HashMap::new(),
            shelf: Shelf::new(gpu),
            kit_numbers: HashMap::new(),
            kits: Vec::new(),
            offsets: vec![bytemuck::Zeroable::zeroed()],
            rest_poses: Vec::new(),
        };
        let appearances =
            content.appearances().iter().map(|appearance| loader.appearance(appearance)).collect();
        let offsets = gpu.buffer("morph offsets", BufferUsages::STORAGE, &loader.offsets);
        let sprites = loader.sprites();
        warnings.append(&mut loader.shelf.warnings);
        Self {
            sprites,
            content: content.clone(),
            kits: loader.kits,
            appearances,
            offsets,
            no_material: loader.defaults.blank(pipelines),
            rest_poses: loader.rest_poses,
        }
    }
}

fn is_blank(model: &Model) -> bool {
    let pale = |[r, g, b, _]: [f32; 4]| r == g && g == b && r >= 0.5;
    let plain = |material: &Material| {
        pale(material.color) && material.texture.is_none() && material.normal_map.is_none() && !material.unlit
    };
    model.materials.iter().all(|material| plain(material) && material.color == model.materials[0].color)
        && model.meshes.iter().flat_map(|mesh| &mesh.colors).all(|color| color[..3] == [1.0; 3])
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// A model, and the one that it morphs to.
    Model(ModelId, Option<ModelId>),
    Shape(Form),
}

struct Loader<'a> {
    gpu: &'a Gpu,
    pipelines: &'a Pipelines,
    scene: &'a SceneDef,
    assets: &'a Assets,
    defaults: Defaults,
    shells: HashMap<Origin, Option<Arc<Shell>>>,
    shelf: Shelf<'a>,
    kit_numbers: HashMap<(Origin, Finish), u32>,
    kits: Vec<Kit>,
    offsets: Vec<Offset>,
    rest_poses: Vec<Vec4>,
}

impl<'a> Loader<'a> {
    fn appearance(&mut self, appearance: &Appearance) -> Option<(u32, Mat4)> {
        let look = &appearance.look;
        let model = appearance.model.and_then(|id| self.kit(Origin::Model(id, appearance.morph_to), look));
        if let Some(kit) = model {
            // A character's model is turned half a circle, and as a billboard would show its back.
            let turn = look.billboard.map_or(appearance.model_offset.rotation, |_| Quat::IDENTITY);
            return Some((kit, appearance.model_offset.rotation(turn).world_matrix()));
        }
        if let Some((form, scale)) = appearance.shape.and_then(Form::of) {
            let offset = appearance.shape_offset.world_matrix() * Mat4::from_scale(scale);
            return Some((self.kit(Origin::Shape(form), look)?, offset));
        }
        // A missing model with no shape is drawn as the box around it.
        let bounds = self.scene.models.get(appearance.model?.index())?.bounds.aabb;
        let fit = Mat4::from_translation(bounds.center()) * Mat4::from_scale(bounds.size());
        let kit = self.kit(Origin::Shape(Form::Cube), look).filter(|_| !bounds.is_empty())?;
        Some((kit, appearance.model_offset.world_matrix() * fit))
    }

    fn kit(&mut self, origin: Origin, look: &LookDef) -> Option<u32> {
        let key = (origin, Finish::of(look));
        if let Some(&number) = self.kit_numbers.get(&key) {
            return Some(number);
        }
        if !self.shells.contains_key(&origin) {
            let shell = self.shell(origin).map(Arc::new);
            self.shells.insert(origin, shell);
        }
        let shell = self.shells[&origin].clone()?;
        let laid_on = Sheets {
            colors: self.shelf.get(self.texture(look.texture), None, Usage::Clear),
            normals: self.shelf.get(self.texture(look.normal_map), None, Usage::Normals),
            glows: self.shelf.get(self.texture(look.emissive_map), None, Usage::Glows),
        };
        let paint =
            |piece: &Piece| Paint::new(self.pipelines, &mut self.defaults, &shell, piece, look, &laid_on);
        self.kits.push(Kit {
            paints: shell.pieces.iter().map(paint).collect(),
            dressing: match origin {
                _ if look.texture.is_some()
                    || look.normal_map.is_some()
                    || look.unlit
                    || look.billboard.is_some() =>
                {
                    Dressing::None
                }
                Origin::Shape(Form::Cube | Form::Mesh(_)) => Dressing::Ruled,
                Origin::Model(..) if shell.blank => Dressing::Clay,
                _ => Dressing::None,
            },
            hidden: pack_hidden(&look.hidden_nodes(&shell.rig, &[]), &mut self.rest_poses),
            shell,
            casts_shadows: look.cast_shadows,
            impostor_distance: look.impostor.filter(|_| look.billboard.is_none()),
            impostor: None,
            unlit: look.unlit,
        });
        self.kit_numbers.insert(key, self.kits.len() as u32 - 1);
        Some(self.kits.len() as u32 - 1)
    }

    fn shell(&mut self, origin: Origin) -> Option<Shell> {
        match origin {
            Origin::Model(id, morph_to) => {
                let assets = self.assets;
                let (model, destination) = (assets.model(id)?, morph_to.and_then(|id| assets.model(id)));
                let name = self.scene.models.get(id.index()).map_or("a model", |model| &model.asset.path);
                let posable = crate::posing::is_posable(self.scene, id);
                let mut shell = self.upload(name, model, destination.map(Arc::as_ref), posable)?;
                shell
                    .materials
                    .iter_mut()
                    .for_each(|(material, sheets)| *sheets = self.sheets(material, model));
                Some(shell)
            }
            Origin::Shape(form) => self.upload("a collision mesh", &form.model(self.scene)?, None, false),
        }
    }

    fn upload(
        &mut self,
        name: &str,
        model: &Model,
        morph_to: Option<&Model>,
        posable: bool,
    ) -> Option<Shell> {
        let offsets_before = self.offsets.len();
        let Geometry { vertices, bends, indices, pieces, bounds, skeleton } =
            Geometry::new(model, morph_to, posable, &mut self.offsets);
        let limits = self.gpu.device.limits();
        let largest = size_of_val(&*vertices).max(size_of_val(&*indices)) as u64;
        if largest > limits.max_buffer_size
            || size_of_val(&*self.offsets) as u64 > limits.max_storage_buffer_binding_size
        {
            self.offsets.truncate(offsets_before);
            self.shelf.warnings.push(Warning::new(name, "it is too large for the graphics adapter"));
            return None;
        }
        if indices.is_empty() {
            return None;
        }
        let bending = skeleton.map(|skeleton| {
            let bones = self.rest_poses.len() as u32;
            let rest_bounds = skeleton.pose(&[], &[], &mut Vec::new(), &mut self.rest_poses);
            let rest = [bones, self.rest_poses.len() as u32];
            crate::posing::pack(
                skeleton.rig.morph_weights.iter().copied().chain([0.0]),
                &mut self.rest_poses,
            );
            let bends = self.gpu.buffer("bends", BufferUsages::VERTEX, &bends);
            Bending { bends, skeleton, morphs_to: morph_to.is_some(), rest, rest_bounds }
        });
        Some(Shell {
            vertices: self.gpu.buffer("vertices", BufferUsages::VERTEX, &vertices),
            indices: self.gpu.buffer("indices", BufferUsages::INDEX, &indices),
            pieces,
            bounds,
            bending,
            rig: model.rig.clone(),
            blank: is_blank(model),
            materials: model.materials.iter().map(|material| (material.clone(), Sheets::default())).collect(),
        })
    }

    fn texture(&self, id: Option<TextureId>) -> Option<&'a Image> {
        id.map(|id| self.assets.texture(id).unwrap_or(&MISSING))
    }

    fn sheets(&mut self, material: &Material, model: &'a Model) -> Sheets {
        let image = |index: Option<usize>| model.images.get(index?);
        let usage = if material.alpha == Alpha::Opaque { Usage::Solid } else { Usage::Clear };
        Sheets {
            colors: self.shelf.get(image(material.texture), image(material.alpha_map), usage),
            normals: self.shelf.get(image(material.normal_map.map(|map| map.image)), None, Usage::Normals),
            glows: self.shelf.get(image(material.emissive_map.map(|map| map.image)), None, Usage::Glows),
        }
    }

    fn sprites(&mut self) -> HashMap<TextureId, wgpu::BindGroup> {
        let mut sprites = HashMap::new();
        for id in definitions(self.scene).filter_map(|def| def.look.particles.as_ref()?.texture) {
            if let Some(sheet) = self.shelf.get(self.texture(Some(id)), None, Usage::Clear) {
                sprites.entry(id).or_insert_with(|| self.defaults.sprite(self.pipelines, &sheet));
            }
        }
        sprites
    }
}
