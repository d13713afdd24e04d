//! The one check that every model passes, so that nothing that draws or measures it can fail.

use tickwork_sim::limits;

use super::{Mesh, Model, Part};
use crate::Error;

/// Distance from a model's origin, in its own units. More: squared lengths overflow while fitting bounds.
const REACH: f32 = 1e12;

impl Model {
    /// Says what is wrong with a model that was built in code. Loaded ones have passed this.
    ///
    /// The other methods may panic on a model that fails it.
    pub fn check(&self) -> Result<(), Error> {
        self.check_whole().map_err(Error::because)
    }

    fn check_whole(&self) -> Result<(), String> {
        self.rig.check()?;
        let joints = self.rig.joints.len();
        require(self.bones.iter().all(|&bone| bone < joints), "a bone is not a joint")?;
        for (index, skin) in self.skins.iter().enumerate() {
            let whole = skin.joints.len() == skin.inverse_binds.len()
                && skin.joints.iter().all(|&joint| joint < joints);
            require(whole, "its joints don't match the model's")
                .and(require(
                    skin.inverse_binds.iter().all(|bind| bind.is_finite()),
                    "a matrix is not finite",
                ))
                .map_err(|cause| format!("skin {index}: {cause}"))?;
        }
        for material in &self.materials {
            let maps = || material.normal_map.iter().chain(&material.emissive_map);
            let mut images = maps().map(|map| map.image).chain(material.texture).chain(material.alpha_map);
            let strengths = maps().flat_map(|map| &map.strength);
            let numbers = material.color.iter().chain(&material.emissive).chain(strengths);
            let finite = numbers.chain([&material.roughness, &material.metallic]).all(|n| n.is_finite());
            require(finite, "a number is not finite")
                .and(require(images.all(|image| image < self.images.len()), "no such image"))
                .map_err(|cause| format!("material `{}`: {cause}", material.name))?;
        }
        for (index, mesh) in self.meshes.iter().enumerate() {
            self.check_mesh(mesh).map_err(|cause| format!("mesh {index}: {cause}"))?;
        }
        require(self.parts.iter().all(|part| part.mesh < self.meshes.len()), "a part has no mesh")?;
        if self.triangle_count() > limits::TRIANGLES {
            return Err(format!("the model is over the limit of {} triangles", limits::TRIANGLES));
        }
        let pose = self.rest_pose();
        self.parts.iter().try_for_each(|part| {
            let name = &self.rig.joints.get(part.joint).ok_or("a part has no joint")?.name;
            let near = || {
                self.placed(part, &pose).all(|point| point.is_finite() && point.abs().max_element() <= REACH)
            };
            self.check_part(part)
                .and_then(|()| require(near(), "a vertex is over the limit of 1e12 units from the origin"))
                .map_err(|cause| format!("the mesh at `{name}`: {cause}"))
        })
    }

    fn check_mesh(&self, mesh: &Mesh) -> Result<(), String> {
        let count = mesh.positions.len();
        let optional = [mesh.uvs.len(), mesh.colors.len(), mesh.joints.len()];
        let even = mesh.normals.len() == count
            && mesh.weights.len() == mesh.joints.len()
            && optional.iter().all(|length| [0, count].contains(length))
            && (mesh.morph_targets.iter())
                .all(|target| target.positions.len() == count && [0, count].contains(&target.normals.len()));
        require(even, "its attributes differ in length")?;
        require(mesh.material < self.materials.len(), "no such material")?;
        require(
            mesh.triangles.as_flattened().iter().all(|&corner| (corner as usize) < count),
            "no such vertex",
        )?;
        let offsets =
            mesh.morph_targets.iter().flat_map(|target| target.positions.iter().chain(&target.normals));
        let finite =
            mesh.positions.iter().chain(&mesh.normals).chain(offsets).all(|vector| vector.is_finite())
                && mesh.uvs.iter().all(|uv| uv.is_finite())
                && mesh.colors.iter().chain(&mesh.weights).flatten().all(|number| number.is_finite());
        require(finite, "a vertex has a number that is not finite")
    }

    fn check_part(&self, part: &Part) -> Result<(), String> {
        let mesh = &self.meshes[part.mesh];
        let morphs = part.first_morph.saturating_add(mesh.morph_targets.len());
        require(morphs <= self.rig.morph_weights.len(), "its morph targets have no weights")?;
        let Some(skin) = part.skin else { return Ok(()) };
        let joints = self.skins.get(skin).ok_or("no such skin")?.joints.len();
        require(mesh.joints.len() == mesh.positions.len(), "it has a skin but no weights")?;
        match mesh.joints.as_flattened().iter().find(|&&joint| usize::from(joint) >= joints) {
            Some(joint) => Err(format!("a vertex follows joint {joint}, but its skin has only {joints}")),
            None => Ok(()),
        }
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}
