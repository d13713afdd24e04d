//! Checks of a scene's settings, assets and common keys. Each system checks its own table as it bakes it.

use crate::scene::check::{self, BRIGHTEST, Checked, Invalid, color};
use crate::scene::{
    AssetRef, CompoundDef, Light, LookDef, ObjectDef, PartDef, Place, SceneDef, SceneError, Settings,
};
use crate::{Collider, Shape, limits};

pub(super) fn scene(scene: &SceneDef) -> Result<(), SceneError> {
    settings(&scene.settings).map_err(|invalid| invalid.at(Place::Settings))?;
    assets(scene).map_err(|invalid| invalid.at(Place::Scene))
}

fn settings(settings: &Settings) -> Checked {
    count("tick_rate", settings.tick_rate, 1, limits::TICK_RATE)?;
    count("substeps", settings.substeps, 1, 64)?;
    count("max_objects", settings.max_objects, 1, limits::OBJECTS as u32)?;
    count("level_delay", settings.level_delay, 1, 100_000)?;
    settings.check_layers()?;
    check::within("gravity", settings.gravity.length(), 0.0..=1000.0)?;
    if let Some(bounds) = settings.bounds {
        check::position("bounds.min", bounds.min)?;
        check::position("bounds.max", bounds.max)?;
        if bounds.is_empty() {
            return Err(Invalid::new("bounds", "`min` must be at or under `max` on every axis"));
        }
    }
    Ok(())
}

fn assets(scene: &SceneDef) -> Checked {
    let triangles: usize = scene.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
    if triangles > limits::TRIANGLES {
        return Err(Invalid::new(
            "",
            format!("has {triangles} collision triangles, and the limit is {}", limits::TRIANGLES),
        ));
    }
    for model in &scene.models {
        let fail = |message: String| Invalid::new("", format!("the model {:?}: {message}", model.asset.path));
        model.idle_nodes.as_ref().map_or(Ok(()), |nodes| nodes.check()).map_err(fail)?;
        model.rig.check().and(model.skin.check(model.rig.joints.len())).map_err(fail)?;
        if !crate::value::hash(0, &model.bounds).finite {
            return Err(fail("its bounds are not finite".to_owned()));
        }
    }
    [("zenith", scene.sky.zenith), ("horizon", scene.sky.horizon), ("ground", scene.sky.ground)]
        .iter()
        .try_for_each(|(key, value)| color(key, value).map_err(|invalid| invalid.under("sky")))
}

/// Whether a mesh's numbers are usable, or why not.
pub(super) fn mesh(mesh: &crate::scene::MeshDef) -> Result<(), String> {
    // A mesh in millimetres is legal: the limit on coordinates applies once it is scaled and placed.
    if let Some(point) =
        mesh.points.iter().find(|point| !point.abs().cmple(crate::math::Vec3::splat(1e8)).all())
    {
        return Err(format!("the mesh has a point at {point}, which is past the limit on coordinates"));
    }
    match mesh.triangles.as_flattened().iter().find(|&&corner| corner as usize >= mesh.points.len()) {
        Some(corner) => Err(format!("the mesh uses point {corner}, and has only {}", mesh.points.len())),
        None => Ok(()),
    }
}

pub(super) fn compound(scene: &SceneDef, compound: &CompoundDef) -> Checked {
    let advice = match compound.parts.len() {
        0 => "has no parts; give it at least one, as in [{ box = [1, 1, 1] }]".to_owned(),
        count if count > limits::PARTS => {
            format!(
                "has {count} parts, and the limit is {}; use several objects, or a `mesh` if it is not a body",
                limits::PARTS
            )
        }
        _ => {
            let each =
                |(number, it)| part(scene, it).map_err(|invalid| invalid.under(&format!("parts.{number}")));
            return compound.parts.iter().enumerate().try_for_each(each);
        }
    };
    Err(Invalid::new("parts", advice))
}

fn part(scene: &SceneDef, part: &PartDef) -> Checked {
    match part.shape {
        Shape::Mesh(_) => {
            return Err(Invalid::new(
                "mesh",
                "a part must be convex; use `hull`, or `decompose` as the whole shape",
            ));
        }
        Shape::Compound(_) => {
            return Err(Invalid::new("", "a part cannot have parts; list them beside the others"));
        }
        Shape::Hull(mesh) => index("hull", mesh.index(), scene.meshes.len())?,
        shape => check::shape(shape)?,
    }
    check::position("position", part.position)?;
    check::rotation("rotation", part.rotation)?;
    check::collider(&Collider::new(part.shape).surface(part.surface.unwrap_or_default()))
}

pub(super) fn object(scene: &SceneDef, def: &ObjectDef) -> Checked {
    check::transform(&def.transform)?;
    let shape = def.shape.unwrap_or(Shape::Sphere { radius: 1.0 });
    check::collider(&Collider::new(shape).surface(def.surface))?;
    if let Shape::Mesh(mesh) | Shape::Hull(mesh) = shape {
        index("shape", mesh.index(), scene.meshes.len())?;
        if matches!(shape, Shape::Mesh(_)) && scene.meshes[mesh.index()].triangles.is_empty() {
            return Err(Invalid::new("shape", "the mesh has no triangles"));
        }
    }
    if let Shape::Compound(id) = shape {
        index("shape", id.index(), scene.compounds.len())?;
    }
    for (name, bone) in def.ragdoll.iter().flat_map(|ragdoll| &ragdoll.bones) {
        if let Some(Shape::Hull(mesh)) = bone.shape {
            index(&format!("ragdoll.bones.{name}.shape"), mesh.index(), scene.meshes.len())?;
        }
    }
    def.model.map_or(Ok(()), |model| index("model", model.index(), scene.models.len()))?;
    count("pool", def.pool, 0, scene.settings.max_objects)?;
    look(&def.look, &scene.textures)?;
    for (at, node) in def.look.hide.iter().enumerate() {
        let model = def.model.ok_or_else(|| Invalid::new("hide", "needs a `model`, whose nodes it names"))?;
        let nodes = scene.models[model.index()].nodes();
        nodes.node(node).map_err(|message| Invalid::new(format!("hide.{at}"), message))?;
    }
    def.light.as_ref().map_or(Ok(()), light).map_err(|invalid| invalid.under("light"))
}

fn look(look: &LookDef, textures: &[AssetRef]) -> Checked {
    look.color.as_ref().map_or(Ok(()), |value| color("color", value))?;
    look.emissive.as_ref().map_or(Ok(()), |value| color("emissive", value))?;
    look.particles.as_ref().map_or(Ok(()), |it| it.check()).map_err(|invalid| invalid.under("particles"))?;
    for (key, texture) in [
        ("texture", look.texture),
        ("normal_map", look.normal_map),
        ("emissive_map", look.emissive_map),
        ("particles.texture", look.particles.as_ref().and_then(|it| it.texture)),
    ] {
        texture.map_or(Ok(()), |texture| index(key, texture.index(), textures.len()))?;
    }
    look.tiling.iter().try_for_each(|&times| check::within("tiling", times, -1e6..=1e6))?;
    look.impostor.map_or(Ok(()), |distance| check::size("impostor", distance))?;
    look.flipbook.map_or(Ok(()), |book| {
        count("flipbook.columns", book.columns, 1, 1024)?;
        count("flipbook.rows", book.rows, 1, 1024)?;
        check::within("flipbook.fps", book.fps, 0.0..=1000.0)
    })
}

fn light(light: &Light) -> Checked {
    color("color", &light.color)?;
    check::within("intensity", light.intensity, 0.0..=BRIGHTEST)?;
    check::size("range", light.range)?;
    check::within("cone", light.cone.to_degrees(), 0.1..=179.0)
}

fn count(key: &str, value: u32, least: u32, most: u32) -> Checked {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Invalid::new(key, format!("must be from {least} to the limit of {most}, but is {value}")))
}

fn index(key: &str, index: usize, length: usize) -> Checked {
    if index < length {
        Ok(())
    } else {
        Err(Invalid::new(key, format!("refers to entry {index} of a table of {length}")))
    }
}
