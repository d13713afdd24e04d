//! From a scene's merged table to its definition, and from an error in the definition back to its line.

use std::collections::BTreeSet;
use std::sync::Arc;

use tickwork_sim::Aabb;
use tickwork_sim::rig::Rig;
use tickwork_sim::scene::{ObjectDef, Place, SceneDef, SceneError, Settings};

use super::include::Written;
use super::library::Library;
use super::prefab::{Prefabs, Size};
use super::{look, navigation, object};
use crate::Error;
use crate::document::{Entry, Fault, Node, Read, Spot, fields};

/// Fills in `library.scene`.
pub(super) fn build(written: &Written, library: &mut Library) -> Read<()> {
    let root = &written.root;
    library.scene.game = root.optional("game", Node::text)?;
    library.scene.settings = root.optional("world", settings)?.unwrap_or_default();
    let navigation =
        root.optional("navigation", |node| navigation::navigation(node, &library.scene.settings))?;
    library.scene.navigation = navigation.map(Box::new);
    library.scene.sky = root.optional("sky", look::sky)?.unwrap_or_default();
    library.scene.tuning = root.optional("tuning", |table| table.entries().and_then(|_| table.value()))?;
    for sound in root.optional("sounds", Node::entries)?.unwrap_or_default() {
        sound.read(|file| library.name_sound(&sound.key, file)).map_err(|fault| fault.within("sounds"))?;
    }
    library.scene.music = root.optional("music", |music| super::sound::voice(music, library))?;

    // All is filled in and counted before anything is loaded, so a scene past a limit is refused at once.
    let (named, mut size) = (prefab_entries(root)?, Size::default());
    let mut prefabs = Prefabs::new(named);
    for entry in named {
        size.add(&prefabs.get(&entry.key, &entry.node)?)?;
    }
    let (mut size, mut count) = (size.without_objects(), 0);
    for node in written.objects() {
        size.add(&prefabs.fill(&node?)?)?;
        count += 1;
    }

    for entry in named {
        let def = object::prefab(&prefabs.get(&entry.key, &entry.node)?.node, library)?;
        library.scene.add_prefab(&*entry.key, def);
    }
    library.scene.objects.reserve_exact(count);
    for node in written.objects() {
        let def = object::object(&prefabs.fill(&node?)?.node, library)?;
        library.scene.add(def);
    }
    drop_idle_rigs(&mut library.scene);
    Ok(())
}

fn prefab_entries(root: &Node) -> Read<&[Entry]> {
    let Some(table) = root.get("prefab") else { return Ok(&[]) };
    let unnamed = |at| Fault::new(at, "a prefab needs a name: write [prefab.NAME], in single brackets");
    let entries = table.entries().map_err(|fault| unnamed(fault.at))?;
    entries.iter().try_for_each(|entry| entry.node.entries().map(drop).map_err(|_| unnamed(entry.at)))?;
    Ok(entries)
}

fn settings(node: &Node) -> Read<Settings> {
    let mut settings = Settings::default();
    fields!(node, settings, {
        tick_rate: Node::count,
        gravity: Node::vector,
        title: Node::text,
        seed: Node::long,
        bounds: bounds,
        substeps: Node::count,
        max_objects: Node::count,
        level_delay: Node::count,
        layers: object::names,
    }, also ["resources"]);
    Ok(settings)
}

pub(super) fn bounds(node: &Node) -> Read<Aabb> {
    node.only(&["min", "max"])?;
    Ok(Aabb::new(node.required("min", Node::vector)?, node.required("max", Node::vector)?))
}

/// Keeps a model's rig and skin only where the sim can use them. They are most of a replay's size.
fn drop_idle_rigs(scene: &mut SceneDef) {
    let on_bones = scene.objects.iter().filter(|def| def.bone.is_some());
    let holders: BTreeSet<&str> = on_bones.filter_map(|def| def.parent.as_deref()).collect();
    let mut needed = vec![false; scene.models.len()];
    let mut fitted = needed.clone();
    let mut pending: Vec<(&ObjectDef, Option<String>)> = Vec::new();
    for top in scene.prefabs.values().chain(&scene.objects) {
        pending.push((top, top.name.clone()));
        while let Some((def, name)) = pending.pop() {
            let holds = name.as_deref().is_some_and(|name| holders.contains(name))
                || def.children.iter().any(|child| child.bone.is_some());
            if let Some(model) = def.model {
                needed[model.index()] |= holds || def.animation.is_some() || def.ragdoll.is_some();
                fitted[model.index()] |= def.ragdoll.is_some();
            }
            let full_name = |child: &ObjectDef| Some(format!("{}/{}", name.as_ref()?, child.name.as_ref()?));
            pending.extend(def.children.iter().map(|child| (child, full_name(child))));
        }
    }
    for (model, _) in scene.models.iter_mut().zip(needed).filter(|(_, needed)| !needed) {
        let rig = std::mem::take(&mut model.rig);
        let has_names = rig.joints.iter().any(|joint| !joint.name.is_empty());
        model.idle_nodes = has_names.then(|| Arc::new(Rig::default().joints(rig.joints.clone())));
    }
    for (model, _) in scene.models.iter_mut().zip(fitted).filter(|(_, fitted)| !fitted) {
        model.skin = Arc::default();
    }
}

/// Gives an error from baking or starting the line that caused it.
pub(super) fn locate(written: &Written, error: &SceneError) -> Error {
    let at = spot(written, error).unwrap_or(written.root.at);
    written.sources.error(Fault::new(at, error.to_string()))
}

fn spot(written: &Written, error: &SceneError) -> Option<Spot> {
    let root = &written.root;
    let mut prefabs = Prefabs::new(prefab_entries(root).ok()?);
    let table = match &error.place {
        Place::Settings => root.get("world")?.clone(),
        Place::Tuning => root.get("tuning")?.clone(),
        Place::Prefab(name) => prefabs.get(name, root).ok()?.node,
        Place::Object { index, .. } => prefabs.fill(&written.objects().nth(*index)?.ok()?).ok()?.node,
        _ => root.clone(),
    };
    Some(table.locate(&error.key))
}
