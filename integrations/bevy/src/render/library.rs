//! One level's appearances as Bevy's assets.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::pbr::MAX_JOINTS;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use tickwork::Content;
use tickwork::content::drawing::Form;
use tickwork::content::model::{self, Model, Part, Role};
use tickwork::scene::{ModelId, Wrap};
use tickwork::snapshot::{Appearance, AppearanceId};

use super::materials::{Materials, Paint};
use super::meshes::{self, Projection};
use crate::ToBevy;

#[derive(SystemParam)]
pub(super) struct Stores<'w> {
    pub meshes: ResMut<'w, Assets<Mesh>>,
    pub images: ResMut<'w, Assets<Image>>,
    pub materials: ResMut<'w, Assets<StandardMaterial>>,
    pub binds: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
}

/// Where triangles come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Model(ModelId),
    Shape(Form),
}

/// All that is spawned for one appearance.
pub(super) struct Kit {
    pub model: Arc<Model>,
    /// Where the model is in the object's space.
    pub offset: Transform,
    pub pieces: Vec<Piece>,
    /// Whether its joints must be entities. If they are not, its pieces stay at their `place`.
    pub is_jointed: bool,
    /// Whether its last morph weight blends into another model.
    pub morphs_to: bool,
    pub casts_shadows: bool,
}

/// A mesh with its material.
pub(super) struct Piece {
    pub mesh: Handle<Mesh>,
    pub paint: Paint,
    /// What carries it, unless it has a skin.
    pub joint: Option<usize>,
    /// In the object's space, at rest.
    pub place: Mat4,
    /// An index into the model's skins.
    pub skin: Option<(usize, Handle<SkinnedMeshInverseBindposes>)>,
    /// By morph target: its place among the instance's weights.
    pub weights: Vec<usize>,
}

/// What makes one Bevy mesh differ from another of the same model's mesh. The part matters only with the last two.
#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    source: Source,
    mesh: usize,
    is_skinned: bool,
    morph_to: Option<(usize, ModelId)>,
    projection: Option<(usize, Wrap, [u32; 3])>,
}

#[derive(Resource)]
pub(super) struct Library {
    pub content: Arc<Content>,
    pub materials: Materials,
    assets: tickwork::content::Assets,
    kits: HashMap<AppearanceId, Option<Arc<Kit>>>,
    shapes: HashMap<Form, Option<Arc<Model>>>,
    meshes: HashMap<MeshKey, Handle<Mesh>>,
    turned_over: HashMap<AssetId<Mesh>, Handle<Mesh>>,
}

impl Library {
    pub fn new(content: Arc<Content>, assets: tickwork::content::Assets) -> Self {
        assets.warnings().iter().for_each(|warning| warn!("{warning}"));
        Self {
            content,
            assets,
            materials: default(),
            kits: default(),
            shapes: default(),
            meshes: default(),
            turned_over: default(),
        }
    }

    pub fn kit(&mut self, id: AppearanceId, stores: &mut Stores) -> Option<Arc<Kit>> {
        if !self.kits.contains_key(&id) {
            let content = self.content.clone();
            let kit = content.appearances().get(id.0 as usize).and_then(|it| self.assemble(it, stores));
            self.kits.insert(id, kit.map(Arc::new));
        }
        self.kits[&id].clone()
    }

    /// What to draw a piece with, on an object of this tint that may be mirrored.
    pub fn finish(
        &mut self,
        piece: &Piece,
        tint: LinearRgba,
        is_mirrored: bool,
        stores: &mut Stores,
    ) -> (Mesh3d, MeshMaterial3d<StandardMaterial>) {
        let mut mesh = piece.mesh.clone();
        // A mirror turns triangles over, which Bevy does not allow for when it culls and lights their backs.
        if is_mirrored != (piece.place.determinant() < 0.0) {
            let turn = || {
                stores
                    .meshes
                    .get(&piece.mesh)
                    .map(meshes::turned_over)
                    .map_or(mesh, |it| stores.meshes.add(it))
            };
            mesh = self.turned_over.entry(piece.mesh.id()).or_insert_with(turn).clone();
        }
        (Mesh3d(mesh), MeshMaterial3d(self.materials.tinted(piece.paint, tint, &mut stores.materials)))
    }

    /// The model, or else the shape, or else the box around a model that is missing.
    fn source(&mut self, appearance: &Appearance) -> Option<(Source, Arc<Model>, Transform)> {
        if let Some((id, model)) = appearance.model.and_then(|id| Some((id, self.assets.model(id)?))) {
            return Some((Source::Model(id), model.clone(), appearance.model_offset.to_bevy()));
        }
        let scene = self.content.scene();
        let (form, offset) = match appearance.shape.and_then(Form::of) {
            Some((form, scale)) => {
                (form, appearance.shape_offset.to_bevy() * Transform::from_scale(scale.to_bevy()))
            }
            None => {
                let bounds = Some(scene.models.get(appearance.model?.index())?.bounds.aabb)
                    .filter(|it| !it.is_empty())?;
                let fit = Transform::from_translation(bounds.center().to_bevy())
                    .with_scale(bounds.size().to_bevy());
                (Form::Cube, appearance.model_offset.to_bevy() * fit)
            }
        };
        let model = self.shapes.entry(form).or_insert_with(|| form.model(scene).map(Arc::new));
        Some((Source::Shape(form), model.clone()?, offset))
    }

    fn assemble(&mut self, appearance: &Appearance, stores: &mut Stores) -> Option<Kit> {
        let (source, model, offset) = self.source(appearance)?;
        let (look, rest) = (&appearance.look, meshes::rest_pose(&model));
        let morph_to = appearance.morph_to.filter(|_| matches!(source, Source::Model(_)));
        let destination =
            morph_to.and_then(|id| Some((id, meshes::destination(&model, self.assets.model(id)?)?)));
        let hidden = look.hidden_nodes(&model.rig, &[]);
        let mut binds = HashMap::new();
        let mut pieces = Vec::new();
        for (number, part) in
            model.parts.iter().enumerate().filter(|(_, part)| part.role != Role::CollisionOnly)
        {
            let mesh = &model.meshes[part.mesh];
            if mesh.triangles.is_empty() || hidden.get(part.joint) == Some(&true) {
                continue;
            }
            let skin = usable_skin(&model, part);
            let is_textured = look.texture.is_some() || model.materials[mesh.material].texture.is_some();
            let is_projected = is_textured && (look.wrap != Wrap::Mesh || mesh.uvs.is_empty());
            let key = MeshKey {
                source,
                mesh: part.mesh,
                is_skinned: skin.is_some(),
                morph_to: destination.as_ref().map(|(id, _)| (number, *id)),
                projection: is_projected
                    .then(|| (number, look.wrap, offset.scale.to_array().map(f32::to_bits))),
            };
            let toward = destination.as_ref().map(|(_, parts)| &parts[number]);
            let targets = meshes::targets(&model, part, toward);
            let make = || {
                let projection =
                    is_projected.then(|| Projection::new(&model, &rest, part, look.wrap, offset.scale));
                stores.meshes.add(meshes::convert(mesh, skin.is_some(), &targets, projection))
            };
            let mut bind = |skin: &model::Skin| {
                stores.binds.add(skin.inverse_binds.iter().map(|it| it.to_bevy()).collect::<Vec<_>>())
            };
            pieces.push(Piece {
                mesh: self.meshes.entry(key).or_insert_with(make).clone(),
                skin: skin.map(|at| (at, binds.entry(at).or_insert_with(|| bind(&model.skins[at])).clone())),
                paint: self.materials.paint(
                    source,
                    &model,
                    mesh.material,
                    look,
                    &self.assets,
                    &mut stores.images,
                ),
                joint: (part.skin.is_none() || mesh.weights.is_empty()).then_some(part.joint),
                place: offset.to_matrix() * meshes::placement(&model, &rest, part),
                weights: targets.iter().map(|(weight, _)| *weight).collect(),
            });
        }
        let is_fixed =
            |piece: &Piece| piece.skin.is_none() && piece.weights.is_empty() && !is_sheared(piece.place);
        let is_jointed = matches!(source, Source::Model(_))
            && !(model.rig.clips.is_empty() && pieces.iter().all(is_fixed));
        Some(Kit {
            model,
            offset,
            pieces,
            is_jointed,
            morphs_to: morph_to.is_some(),
            casts_shadows: look.cast_shadows,
        })
    }
}

fn usable_skin(model: &Model, part: &Part) -> Option<usize> {
    let mesh = &model.meshes[part.mesh];
    let skin = part.skin.filter(|_| !mesh.weights.is_empty() && !mesh.joints.is_empty())?;
    let joints = model.skins[skin].joints.len();
    if joints > MAX_JOINTS {
        warn!("a skin has {joints} joints, and Bevy's limit is {MAX_JOINTS}: it is drawn at rest");
        return None;
    }
    Some(skin)
}

/// Whether no one `Transform` can stand for the matrix.
fn is_sheared(matrix: Mat4) -> bool {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate().normalize());
    ![x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() < 1e-3)
}
