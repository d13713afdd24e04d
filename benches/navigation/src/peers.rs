//! Detour and polyanya, each made ready to find paths.

use std::collections::BTreeMap;
use std::ffi::c_void;

use tickwork_sim::math::{Vec2, Vec3};
use tickwork_sim::scene::MeshDef;
use tickwork_sim::{Aabb, Navigator};

/// The default cell, on which every corner of our mesh lies.
const CELL: f32 = 0.075;

/// Our polygons, with their corners shared.
pub struct Indexed {
    vertices: Vec<Vec3>,
    polygons: Vec<Vec<u32>>,
    /// By its ends, the polygon that has an edge.
    owners: BTreeMap<[u32; 2], u32>,
}

fn sides(ring: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    (0..ring.len()).map(|at| [ring[at], ring[(at + 1) % ring.len()]])
}

impl Indexed {
    pub fn new(navigator: &Navigator<'_>) -> Self {
        let (mut vertices, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut number = |corner: Vec3| {
            *numbers.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            })
        };
        let polygons: Vec<Vec<_>> =
            navigator.polygons().map(|it| it.into_iter().map(&mut number).collect()).collect();
        let owners =
            (0..).zip(&polygons).flat_map(|(at, ring)| sides(ring).map(move |side| (side, at))).collect();
        Self { vertices, polygons, owners }
    }
}

unsafe extern "C" {
    fn detour_from_polygons(
        vertices: *const [u16; 3],
        vertex_count: i32,
        polygons: *const [u16; 12],
        polygon_count: i32,
        low: &Vec3,
        high: &Vec3,
        cell: f32,
    ) -> *mut c_void;
    fn detour_from_triangles(
        points: *const Vec3,
        point_count: i32,
        triangles: *const [u32; 3],
        triangle_count: i32,
    ) -> *mut c_void;
    fn detour_path(query: *mut c_void, from: &Vec3, to: &Vec3) -> f32;
}

/// A `dtNavMeshQuery`, which lives until the program ends.
pub struct Detour(*mut c_void);

impl Detour {
    pub fn on(mesh: &Indexed) -> Self {
        let Aabb { min, max } = Aabb::of(mesh.vertices.iter().copied());
        let vertices: Vec<_> = mesh
            .vertices
            .iter()
            .map(|&it| ((it - min) / CELL).round().to_array().map(|it| it as u16))
            .collect();
        let polygon = |ring: &Vec<u32>| {
            // Detour winds the other way.
            let (ring, mut polygon): (Vec<_>, _) = (ring.iter().rev().copied().collect(), [u16::MAX; 12]);
            for (at, side) in sides(&ring).enumerate() {
                (polygon[at], polygon[6 + at]) =
                    (side[0] as u16, mesh.owners.get(&side).map_or(u16::MAX, |&it| it as u16));
            }
            polygon
        };
        let polygons: Vec<_> = mesh.polygons.iter().map(polygon).collect();
        // SAFETY: each pointer is to as many items as are counted beside it, and they are copied.
        Self::new(unsafe {
            detour_from_polygons(
                vertices.as_ptr(),
                vertices.len() as i32,
                polygons.as_ptr(),
                polygons.len() as i32,
                &min,
                &max,
                CELL,
            )
        })
    }

    pub fn baked_by_recast(level: &MeshDef) -> Self {
        let MeshDef { points, triangles, .. } = level;
        // SAFETY: as above.
        Self::new(unsafe {
            detour_from_triangles(
                points.as_ptr(),
                points.len() as i32,
                triangles.as_ptr(),
                triangles.len() as i32,
            )
        })
    }

    fn new(query: *mut c_void) -> Self {
        assert!(!query.is_null(), "Detour refused the mesh");
        Self(query)
    }

    pub fn length(&self, from: Vec3, to: Vec3) -> Option<f32> {
        // SAFETY: the query is alive, and only this thread uses it or the buffers of the C++ side.
        Some(unsafe { detour_path(self.0, &from, &to) }).filter(|&length| length >= 0.0)
    }
}

/// Its paths are the shortest on the mesh.
pub struct Polyanya(polyanya::Mesh);

impl Polyanya {
    pub fn on(mesh: &Indexed) -> Self {
        // By vertex: each polygon around it, with the direction of the side that leaves it, and the corner before it.
        let mut fans = vec![Vec::new(); mesh.vertices.len()];
        for (index, ring) in (0_u32..).zip(&mesh.polygons) {
            for ([before, at], [_, after]) in sides(ring).zip(sides(ring).skip(1).chain(sides(ring))) {
                let side = mesh.vertices[after as usize] - mesh.vertices[at as usize];
                fans[at as usize].push((side.z.atan2(side.x), index, before));
            }
        }
        let vertex = |(at, mut fan): (u32, Vec<(f32, u32, u32)>)| {
            fan.sort_by(|a, b| a.0.total_cmp(&b.0));
            let with_gap = |&(_, polygon, before): &(f32, u32, u32)| {
                [polygon].into_iter().chain((!mesh.owners.contains_key(&[at, before])).then_some(u32::MAX))
            };
            let point = mesh.vertices[at as usize];
            polyanya::Vertex::new(Vec2::new(point.x, point.z), fan.iter().flat_map(with_gap).collect())
        };
        let polygon = |ring: &Vec<u32>| {
            let ways = sides(ring).filter(|&[from, to]| mesh.owners.contains_key(&[to, from])).count();
            polyanya::Polygon::new(ring.clone(), ways <= 1)
        };
        let built = polyanya::Mesh::new(
            (0..).zip(fans).map(vertex).collect(),
            mesh.polygons.iter().map(polygon).collect(),
        );
        let mut built = built.expect("polyanya takes the mesh");
        built.layers[0]
            .set_heights(mesh.vertices.iter().map(|it| it.y).collect())
            .expect("one for each vertex");
        Self(built)
    }

    pub fn length(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let [from, to] = [from, to].map(|point| self.0.get_closest_point_at_height(point, point.y));
        Some(self.0.path(from?, to?)?.length)
    }
}
