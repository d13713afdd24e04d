//! A model in memory: what every importer makes, and every renderer draws.

mod check;
mod measure;

use std::sync::Arc;

use tickwork_sim::math::{Mat3, Mat4, Vec2, Vec3};
use tickwork_sim::rig::Rig;
use tickwork_sim::setters;

/// A model in Tickwork's axes: right-handed, +Y up, with triangles anticlockwise from the front.
///
/// ```
/// use tickwork_content::{Found, Resources, model::Model};
///
/// let file = Found::in_memory("floor.obj", b"v 0 0 0\nv 0 0 2\nv 2 0 2\nv 2 0 0\nf 1 2 3 4\n");
/// let model = Model::load(&file, &Resources::new(), &mut Vec::new())?;
/// assert_eq!(model.triangle_count(), 2);
/// assert_eq!(model.collision_mesh().points.len(), 4);
/// # Ok::<(), tickwork_content::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Model {
    /// Its node tree and clips. It has at least one joint if there is a part.
    pub rig: Arc<Rig>,
    /// Its geometry. Several parts may share a mesh.
    pub meshes: Vec<Mesh>,
    /// Each placement of a mesh.
    pub parts: Vec<Part>,
    /// By [`Part::skin`].
    pub skins: Vec<Skin>,
    /// By [`Mesh::material`].
    pub materials: Vec<Material>,
    /// By [`Material::texture`] and the other maps.
    pub images: Vec<Image>,
    /// The joints that the file calls bones, in rising order.
    pub bones: Vec<usize>,
    pub(crate) files: Vec<std::path::PathBuf>,
    /// For a format whose objects have no joints of their own: the role and the points of each, if there are several.
    pub(crate) objects: Vec<(Role, Vec<Vec3>)>,
}

setters!(Model {
    rig: [into Arc<Rig>], meshes: [Vec<Mesh>], parts: [Vec<Part>], skins: [Vec<Skin>],
    materials: [Vec<Material>], images: [Vec<Image>], bones: [Vec<usize>],
});

/// A mesh at a joint.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Part {
    /// An index into [`Model::meshes`].
    pub mesh: usize,
    /// The joint that places it, unless it has a skin. A mirrored joint turns its triangles over.
    pub joint: usize,
    /// An index into [`Model::skins`].
    pub skin: Option<usize>,
    /// Where the weights of its mesh's morph targets start among the rig's.
    pub first_morph: usize,
    /// Whether it is drawn, collided with, or both.
    pub role: Role,
}

setters!(Part {
    mesh: [usize], joint: [usize], skin: [into Option<usize>], first_morph: [usize], role: [Role],
});

/// What a part of a level is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Drawn and collided with.
    #[default]
    Both,
    /// Collided with, never drawn.
    CollisionOnly,
    /// Drawn, never collided with.
    DrawOnly,
}

/// Triangles of one material. Each list of attributes is as long as `positions`, or else empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// The corners.
    pub positions: Vec<Vec3>,
    /// Unit length, and never empty: made from the faces where the file has none.
    pub normals: Vec<Vec3>,
    /// With (0, 0) at the top left of the image.
    pub uvs: Vec<Vec2>,
    /// Linear RGBA.
    pub colors: Vec<[f32; 4]>,
    /// Indices into the skin's joints.
    pub joints: Vec<[u16; 4]>,
    /// They sum to 1.
    pub weights: Vec<[f32; 4]>,
    /// Three corners each.
    pub triangles: Vec<[u32; 3]>,
    /// Offsets that morph weights scale.
    pub morph_targets: Vec<MorphTarget>,
    /// An index into [`Model::materials`], which has it.
    pub material: usize,
}

setters!(Mesh {
    positions: [Vec<Vec3>], normals: [Vec<Vec3>], uvs: [Vec<Vec2>], colors: [Vec<[f32; 4]>],
    joints: [Vec<[u16; 4]>], weights: [Vec<[f32; 4]>], triangles: [Vec<[u32; 3]>],
    morph_targets: [Vec<MorphTarget>], material: [usize],
});

/// How far each corner of a mesh moves at a morph weight of 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MorphTarget {
    /// One a corner.
    pub positions: Vec<Vec3>,
    /// One a corner, or none.
    pub normals: Vec<Vec3>,
}

setters!(MorphTarget { positions: [Vec<Vec3>], normals: [Vec<Vec3>] });

/// The joints that bend a mesh. A corner goes to Σ weight × joint's matrix × inverse bind × position.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Skin {
    /// Indices into the rig's joints.
    pub joints: Vec<usize>,
    /// One a joint.
    pub inverse_binds: Vec<Mat4>,
}

setters!(Skin { joints: [Vec<usize>], inverse_binds: [Vec<Mat4>] });

/// What a surface looks like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// Empty if the file gives none.
    pub name: String,
    /// Linear RGBA, multiplying the texture and the vertex colours.
    pub color: [f32; 4],
    /// An index into [`Model::images`]; the image is sRGB.
    pub texture: Option<usize>,
    /// An index into [`Model::images`]. That image's alpha, or its brightness if it has none, replaces the texture's alpha.
    pub alpha_map: Option<usize>,
    /// Normals in tangent space, green up, or else grey heights. The first number of its strength scales the slopes.
    pub normal_map: Option<Map>,
    /// Linear RGB that it gives off all over.
    pub emissive: [f32; 3],
    /// An sRGB image that, times its strength, adds to `emissive`.
    pub emissive_map: Option<Map>,
    /// From 0 (a mirror) to 1 (matte).
    pub roughness: f32,
    /// From 0 to 1.
    pub metallic: f32,
    /// What its alpha does.
    pub alpha: Alpha,
    /// Whether its back is drawn too.
    pub double_sided: bool,
    /// Whether it ignores lights.
    pub unlit: bool,
    /// What its texture does past its edges: across, and down.
    pub wrap: [Edge; 2],
    /// Whether its texture is magnified into sharp squares.
    pub pixelated: bool,
}

setters!(Material {
    name: [into String], color: [[f32; 4]], texture: [into Option<usize>], emissive: [[f32; 3]],
    roughness: [f32], metallic: [f32], alpha: [Alpha], double_sided: [bool], unlit: [bool],
    wrap: [[Edge; 2]], pixelated: [bool], alpha_map: [into Option<usize>], normal_map: [some Map],
    emissive_map: [some Map],
});

impl Material {
    /// Has `image` say where it is clear. If that is its own texture, the texture's alpha does.
    pub(crate) fn cut_out_by(&mut self, image: usize) {
        (self.alpha, self.alpha_map) =
            (Alpha::Cutout(0.5), Some(image).filter(|_| self.texture != Some(image)));
    }
}

/// A further image of a material.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Map {
    /// An index into [`Model::images`].
    pub image: usize,
    /// Multiplies it.
    pub strength: [f32; 3],
    /// From the mesh's texture coordinates to this image's.
    pub transform: Mat3,
}

setters!(Map { strength: [[f32; 3]], transform: [Mat3] });

impl Map {
    /// An image at full strength, laid on as the texture is.
    pub fn new(image: usize) -> Self {
        Self { image, strength: [1.0; 3], transform: Mat3::IDENTITY }
    }

    /// Lays it on by `own`, for a mesh whose coordinates have had `applied`.
    pub(crate) fn relative(self, own: Mat3, applied: Mat3) -> Self {
        let differs = own != applied && applied.determinant() != 0.0;
        let transform = differs.then(|| own * applied.inverse()).filter(Mat3::is_finite);
        self.transform(transform.unwrap_or(Mat3::IDENTITY))
    }
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            color: [1.0; 4],
            texture: None,
            alpha_map: None,
            normal_map: None,
            emissive: [0.0; 3],
            emissive_map: None,
            roughness: 0.8,
            metallic: 0.0,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
            wrap: [Edge::Repeat; 2],
            pixelated: false,
        }
    }
}

/// What a texture does past its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// It starts again.
    #[default]
    Repeat,
    /// It runs backwards, then forwards again.
    Mirror,
    /// Its last pixels go on.
    Clamp,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// Pixels under this alpha are not drawn.
    Cutout(f32),
    /// It mixes with what is behind.
    Blend,
}

/// An image that a model uses, still encoded: only a renderer decodes it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Image {
    /// Its file name, which tells formats that have no signature apart.
    pub name: String,
    /// `None` if the file was not found.
    pub bytes: Option<Arc<[u8]>>,
}

impl Image {
    /// The bytes of a file of this name.
    pub fn new(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), bytes: Some(bytes.into()) }
    }
}

/// A decoded image.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Texture {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// sRGB with straight alpha, row by row from the top.
    pub pixels: Vec<[u8; 4]>,
}

impl Texture {
    /// An image of `width` × `height` pixels.
    pub fn new(width: u32, height: u32, pixels: Vec<[u8; 4]>) -> Self {
        Self { width, height, pixels }
    }
}
