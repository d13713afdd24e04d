//! Nodes, skins, and the meshes that the default scene places.

use std::ops::Range;

use tickwork_sim::Transform;
use tickwork_sim::math::{Mat4, Quat, Vec3};
use tickwork_sim::rig::Joint;

use super::data::Data;
use super::materials::Materials;
use super::{json, primitive};
use crate::Error;
use crate::import::nodes::{self, Node};
use crate::import::{Importer, Result, lookup};
use crate::model::{Part, Skin};

/// What a node became.
pub(super) struct Placed {
    pub joint: usize,
    /// Its run of the rig's morph weights.
    pub morphs: Range<usize>,
}

pub(super) fn read(data: &Data<'_>, importer: &mut Importer<'_>) -> Result<Vec<Placed>> {
    let document = data.document;
    let tree = tree(document)?;
    let joints = nodes::add_joints(&mut importer.rig, &tree)?;
    for (index, json) in document.skins.iter().enumerate() {
        let skin = skin(json, &joints, data, importer)
            .map_err(|error| error.within(format_args!("skin {index}")))?;
        importer.model.bones.extend(&skin.joints);
        importer.model.skins.push(skin);
    }
    let mut placer =
        Placer { data, materials: Materials::new(data), meshes: vec![None; document.meshes.len()] };
    let mut placed = Vec::with_capacity(joints.len());
    for (index, (shown, joint)) in shown(document)?.into_iter().zip(joints).enumerate() {
        let first = importer.rig.morph_weights.len();
        let node = &document.nodes[index];
        importer.rig.joints[joint].hidden = node.extensions.visibility.visible == Some(false);
        if let Some(mesh) = node.mesh.filter(|_| shown) {
            let named = |error: Error| error.within(nodes::label(index, &node.name));
            placer.place(node, mesh, joint, importer).map_err(named)?;
        }
        placed.push(Placed { joint, morphs: first..importer.rig.morph_weights.len() });
    }
    Ok(placed)
}

fn tree(document: &json::Document) -> Result<Vec<Node>> {
    let convert = |json: &json::Node| {
        let rest = Transform {
            position: json.translation.into(),
            rotation: json.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            scale: json.scale.map_or(Vec3::ONE, Vec3::from),
        };
        let mut node = Node { name: json.name.clone(), rest, ..Node::default() };
        if let Some(matrix) = json.matrix.map(|m| Mat4::from_cols_array(&m)).filter(|&m| m != Mat4::IDENTITY)
        {
            node.set_matrix(matrix);
        }
        node
    };
    let mut tree: Vec<Node> = document.nodes.iter().map(convert).collect();
    for (parent, json) in document.nodes.iter().enumerate() {
        for &child in &json.children {
            lookup(&tree, child, "node").map_err(|error| error.within(format_args!("node {parent}")))?;
            if let Some(other) = tree[child].parent.replace(parent) {
                return Err(Error::because(format!(
                    "node {child} is a child of both node {other} and node {parent}"
                )));
            }
        }
    }
    Ok(tree)
}

/// Whether each node is in the default scene. With no scenes, all are.
fn shown(document: &json::Document) -> Result<Vec<bool>> {
    let mut shown = vec![document.scenes.is_empty(); document.nodes.len()];
    if !document.scenes.is_empty() {
        let mut open = lookup(&document.scenes, document.scene.unwrap_or(0), "scene")?.nodes.clone();
        while let Some(index) = open.pop() {
            let node = lookup(&document.nodes, index, "node").map_err(|error| error.within("the scene"))?;
            if !std::mem::replace(&mut shown[index], true) {
                open.extend(&node.children);
            }
        }
    }
    Ok(shown)
}

fn skin(json: &json::Skin, joints: &[usize], data: &Data<'_>, importer: &mut Importer<'_>) -> Result<Skin> {
    let count = json.joints.len();
    importer.spend::<Mat4>(count)?;
    let joints =
        json.joints.iter().map(|&node| lookup(joints, node, "node").copied()).collect::<Result<_>>()?;
    let inverse_binds =
        match json.inverse_bind_matrices.map(|index| data.accessor(index, &[16])).transpose()? {
            None => vec![Mat4::IDENTITY; count],
            Some(binds) if binds.count >= count => {
                (0..count).map(|n| Mat4::from_cols_array(&binds.get(n))).collect()
            }
            Some(binds) => {
                return Err(Error::because(format!("it has {count} joints but {} matrices", binds.count)));
            }
        };
    Ok(Skin { joints, inverse_binds })
}

struct Placer<'a> {
    data: &'a Data<'a>,
    materials: Materials<'a>,
    /// For each of the file's meshes that has been read, the model's meshes of its primitives.
    meshes: Vec<Option<Range<usize>>>,
}

impl Placer<'_> {
    fn place(
        &mut self,
        node: &json::Node,
        index: usize,
        joint: usize,
        importer: &mut Importer<'_>,
    ) -> Result<()> {
        let json = lookup(&self.data.document.meshes, index, "mesh")?;
        let meshes = self.meshes_of(index, importer)?;
        if let Some(skin) = node.skin {
            lookup(&importer.model.skins, skin, "skin")?;
        }
        let first_morph = importer.rig.morph_weights.len();
        let morphs = importer.model.meshes[meshes.clone()].iter().map(|mesh| mesh.morph_targets.len()).max();
        let morphs = morphs.unwrap_or(0);
        importer.spend::<f32>(morphs)?;
        let weights = if node.weights.is_empty() { &json.weights } else { &node.weights };
        importer
            .rig
            .morph_weights
            .extend((0..morphs).map(|target| weights.get(target).copied().unwrap_or(0.0)));
        let joints = match &node.extensions.instancing {
            Some(instancing) => self.instances(&instancing.attributes, joint, importer)?,
            None => joint..joint + 1,
        };
        for joint in joints {
            for mesh in meshes.clone() {
                let skin = node.skin.filter(|_| !importer.model.meshes[mesh].joints.is_empty());
                importer.add_part(Part { mesh, joint, skin, first_morph, ..Part::default() })?;
            }
        }
        Ok(())
    }

    fn meshes_of(&mut self, index: usize, importer: &mut Importer<'_>) -> Result<Range<usize>> {
        if let Some(meshes) = &self.meshes[index] {
            return Ok(meshes.clone());
        }
        let first = importer.model.meshes.len();
        for (number, json) in self.data.document.meshes[index].primitives.iter().enumerate() {
            let mesh = primitive::read(json, self.data, &mut self.materials, importer);
            let mesh =
                mesh.map_err(|error| error.within(format_args!("mesh {index}, primitive {number}")))?;
            importer.model.meshes.extend(mesh);
        }
        Ok(self.meshes[index].insert(first..importer.model.meshes.len()).clone())
    }

    /// Adds a joint under `parent` for each instance.
    fn instances(
        &self,
        attributes: &json::Attributes,
        parent: usize,
        importer: &mut Importer<'_>,
    ) -> Result<Range<usize>> {
        let open = |name: &str, width| {
            attributes.get(name).map(|&index| self.data.accessor(index, &[width])).transpose()
        };
        let lists = [open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?];
        let count = lists.iter().flatten().map(|list| list.count).min().unwrap_or(0);
        importer.spend::<(Joint, Mat4)>(count)?;
        let [positions, rotations, scales] = lists.each_ref().map(Option::as_ref);
        let first = importer.rig.joints.len();
        for n in 0..count {
            let rest = Transform {
                position: positions.map_or(Vec3::ZERO, |list| list.get::<3>(n).into()),
                rotation: rotations.map_or(Quat::IDENTITY, |list| Quat::from_array(list.get(n))),
                scale: scales.map_or(Vec3::ONE, |list| list.get::<3>(n).into()),
            };
            nodes::add_joint(&mut importer.rig, &Node { rest, ..Node::default() }, Some(parent))?;
        }
        Ok(first..first + count)
    }
}
