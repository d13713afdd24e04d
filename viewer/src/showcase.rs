//! A scene that shows one model on a plinth.

use std::path::Path;
use std::sync::Arc;

use tickwork_content::{Assets, Found, Model, Resources};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{
    AnimationDef, AssetRef, ClipRef, LookDef, ModelDef, ModelId, ObjectDef, SceneDef, Sky,
};
use tickwork_sim::{Aabb, Content, Plain, Shape, Sim};

use crate::error::{Result, ViewError};

/// The longest side that a model is shown with, in metres, whatever units it was made in.
const SHOWN_SIZE: f32 = 2.0;

#[derive(Clone)]
pub(crate) struct Showcase {
    pub model: Arc<Model>,
    pub definition: ModelDef,
    /// `None` for the rest pose.
    pub clip: Option<u32>,
}

impl Showcase {
    /// A model, with its idle clip or else its first.
    pub fn open(path: &Path, resources: &Resources, warnings: &mut Vec<String>) -> Result<Self> {
        let mut found = Vec::new();
        let model = Model::load(&Found::at(path)?, resources, &mut found)?;
        warnings.extend(found.iter().map(ToString::to_string));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let clips = &model.rig.clips;
        let idle = clips
            .iter()
            .position(|clip| clip.name.as_deref().is_some_and(|name| name.eq_ignore_ascii_case("idle")));
        let clip = idle.or((!clips.is_empty()).then_some(0)).map(|clip| clip as u32);
        Ok(Self { definition: model.definition(AssetRef::new(name, 0)), model: model.into(), clip })
    }

    fn scale(&self) -> f32 {
        let longest = self.definition.bounds.aabb.size().max_element();
        if longest > 0.0 { SHOWN_SIZE / longest } else { 1.0 }
    }

    /// Around the model as it is shown.
    pub fn bounds(&self) -> Aabb {
        let half = self.definition.bounds.aabb.size() * self.scale() * 0.5;
        Aabb::around(Vec3::Y * half.y, half.max(Vec3::splat(SHOWN_SIZE * 0.25)))
    }

    pub fn assets(&self) -> Assets {
        let mut assets = Assets::default();
        assets.set_model(ModelId(0), self.model.clone());
        assets
    }

    pub fn start(&self) -> Result<Sim> {
        let (mut scene, bounds) = (SceneDef::default(), self.definition.bounds.aabb);
        scene.sky = Sky::default()
            .zenith([0.03, 0.045, 0.08])
            .horizon([0.13, 0.16, 0.21])
            .ground([0.035, 0.04, 0.055]);
        let mut shown = ObjectDef::named("model").model(scene.add_model(self.definition.clone()));
        shown.animation =
            self.clip.map(|clip| AnimationDef::default().play(ClipRef::Index(clip)).fade(0.0).into());
        scene.add(
            shown.scale(Vec3::splat(self.scale())).at(-bounds.center().with_y(bounds.min.y) * self.scale()),
        );
        let plinth = Shape::Cylinder { radius: SHOWN_SIZE * 0.8, height: 0.08 };
        scene.add(
            ObjectDef::default()
                .shape(plinth)
                .at(vec3(0.0, -0.042, 0.0))
                .look(LookDef::default().color([0.2, 0.22, 0.26, 1.0])),
        );
        let content = Content::bake(scene).map_err(|error| ViewError::Invalid(error.to_string()))?;
        Ok(Sim::new(content, &Plain)?)
    }
}
