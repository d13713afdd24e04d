//! The triangles of an OBJ or a GLB file.

use std::path::Path;

use tickwork_sim::math::{Mat4, Vec3};
use tickwork_sim::scene::MeshDef;

pub fn read(file: &Path) -> MeshDef {
    let mut level = MeshDef::default();
    let mut add = |points: Vec<Vec3>, corners: Vec<u32>| {
        let first = level.points.len() as u32;
        level.points.extend(points);
        level.triangles.extend(corners.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(|at| first + at)));
    };
    if file.extension().is_some_and(|it| it == "obj") {
        for model in tobj::load_obj(file, &tobj::GPU_LOAD_OPTIONS).expect("the OBJ loads").0 {
            add(model.mesh.positions.chunks(3).map(Vec3::from_slice).collect(), model.mesh.indices);
        }
        return level;
    }
    let glb = gltf::Gltf::open(file).expect("the GLB loads");
    let mut pending: Vec<_> =
        glb.scenes().take(1).flat_map(|it| it.nodes()).map(|it| (it, Mat4::IDENTITY)).collect();
    while let Some((node, above)) = pending.pop() {
        let place = above * Mat4::from_cols_array_2d(&node.transform().matrix());
        pending.extend(node.children().map(|child| (child, place)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let reader = primitive.reader(|_| glb.blob.as_deref());
            let points =
                reader.read_positions().expect("it has points").map(|it| place.transform_point3(it.into()));
            add(points.collect(), reader.read_indices().expect("it is indexed").into_u32().collect());
        }
    }
    level
}
