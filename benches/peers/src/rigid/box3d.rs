//! A layout, played by Box3D with four substeps and otherwise its default settings.
//!
//! Box3D is a C library. Every id that is passed to it here is of the one world that a [`Box3d`] owns until it is
//! dropped, and Box3D copies all that it is given by pointer, except a finished mesh.

use std::ptr::null_mut;

use boxddd_sys::ffi::*;
use tickwork_sim::math::{Quat, Vec3};
use tickwork_workloads::Terrain;
use tickwork_workloads::rigid::{Form, Layout, Physics, Role};

const SUBSTEPS: i32 = 4;
const UNTURNED: b3Quat = b3Quat { v: to_c(Vec3::ZERO), s: 1.0 };

pub struct Box3d {
    world: b3WorldId,
    /// The world borrows it.
    mesh: Option<*mut b3MeshData>,
    pieces: Vec<b3BodyId>,
    pusher: Option<b3BodyId>,
    ticks: u32,
}

impl Box3d {
    pub fn new(layout: &Layout) -> Self {
        // SAFETY: each definition starts from Box3D's default, and the mesh is freed after the world.
        unsafe {
            let def = b3WorldDef {
                gravity: to_c(Layout::GRAVITY),
                enableSleep: layout.sleep,
                ..b3DefaultWorldDef()
            };
            let world = b3CreateWorld(&def);
            let body = |type_, at| {
                b3CreateBody(world, &b3BodyDef { type_, position: to_c(at), ..b3DefaultBodyDef() })
            };
            let mut shape = b3ShapeDef { density: 1.0, ..b3DefaultShapeDef() };
            (shape.baseMaterial.friction, shape.baseMaterial.restitution) =
                (Layout::FRICTION, layout.restitution);
            if !layout.collide {
                shape.filter.maskBits = 0;
            }
            let mesh = layout.terrain.as_ref().map(mesh);
            if let Some(mesh) = mesh {
                b3CreateMeshShape(body(b3BodyType_b3_staticBody, Vec3::ZERO), &shape, mesh, to_c(Vec3::ONE));
            }
            for block in &layout.blocks {
                attach(body(b3BodyType_b3_staticBody, block.center), &shape, &Form::Box(block.size));
            }
            if let Some(dolls) = &layout.dolls {
                return Self {
                    world,
                    mesh,
                    pieces: super::dolls::add_to_box3d(world, &shape, dolls),
                    pusher: None,
                    ticks: 0,
                };
            }
            let (mut pieces, mut pusher) = (Vec::new(), None);
            for piece in &layout.pieces {
                let kind = match piece.role {
                    Role::Free => b3BodyType_b3_dynamicBody,
                    Role::Fixed => b3BodyType_b3_staticBody,
                    Role::Pusher => b3BodyType_b3_kinematicBody,
                };
                let id = body(kind, piece.position);
                let attached = attach(id, &shape, &layout.forms[piece.form]);
                match piece.role {
                    Role::Free => b3Shape_SetDensity(attached, Layout::MASS / b3Body_GetMass(id), true),
                    Role::Fixed => {}
                    Role::Pusher => pusher = Some(id),
                }
                pieces.push(id);
            }
            for link in &layout.links {
                let mut joint = b3DefaultSphericalJointDef();
                [joint.base.bodyIdA, joint.base.bodyIdB] = link.pieces.map(|piece| pieces[piece]);
                [joint.base.localFrameA.p, joint.base.localFrameB.p] = link.anchors.map(to_c);
                b3CreateSphericalJoint(world, &joint);
            }
            Self { world, mesh, pieces, pusher, ticks: 0 }
        }
    }
}

/// With its edges identified, so that nothing catches on the seams.
fn mesh(terrain: &Terrain) -> *mut b3MeshData {
    let mut points: Vec<b3Vec3> = terrain.points.iter().copied().map(to_c).collect();
    let mut indices: Vec<i32> = terrain.triangles.iter().flatten().map(|&index| index as i32).collect();
    let def = b3MeshDef {
        vertices: points.as_mut_ptr(),
        indices: indices.as_mut_ptr(),
        materialIndices: null_mut(),
        weldTolerance: 0.0,
        vertexCount: points.len() as i32,
        triangleCount: terrain.triangles.len() as i32,
        weldVertices: false,
        useMedianSplit: false,
        identifyEdges: true,
    };
    // SAFETY: the counts are those of the arrays, which outlive the call.
    let mesh = unsafe { b3CreateMesh(&def, null_mut(), 0) };
    assert!(!mesh.is_null(), "the terrain is a valid mesh");
    mesh
}

/// # Safety
///
/// `body` must be of a world that exists.
pub(super) unsafe fn attach(body: b3BodyId, def: &b3ShapeDef, form: &Form) -> b3ShapeId {
    // SAFETY: each shape outlives the call that copies it. A box is passed whole, as its header points into the rest.
    unsafe {
        match *form {
            Form::Box(size) => {
                let hull = b3MakeBoxHull(size.x / 2.0, size.y / 2.0, size.z / 2.0);
                b3CreateHullShape(body, def, (&raw const hull).cast())
            }
            Form::Ball(radius) => {
                b3CreateSphereShape(body, def, &b3Sphere { center: to_c(Vec3::ZERO), radius })
            }
            Form::Capsule { radius, half_length } => {
                let [center1, center2] = [-half_length, half_length].map(|y| to_c(Vec3::Y * y));
                b3CreateCapsuleShape(body, def, &b3Capsule { center1, center2, radius })
            }
            Form::Hull(ref points) => {
                let points: Vec<b3Vec3> = points.iter().copied().map(to_c).collect();
                let hull = b3CreateHull(points.as_ptr(), points.len() as i32, points.len() as i32);
                assert!(!hull.is_null(), "no hull is flat");
                let shape = b3CreateHullShape(body, def, hull);
                b3DestroyHull(hull);
                shape
            }
        }
    }
}

pub(super) const fn to_c(vector: Vec3) -> b3Vec3 {
    b3Vec3 { x: vector.x, y: vector.y, z: vector.z }
}

impl Physics for Box3d {
    fn step(&mut self) {
        self.ticks += 1;
        // SAFETY: the world exists until `self` is dropped.
        unsafe {
            if let Some(pusher) = self.pusher {
                let target = b3Transform { p: to_c(Layout::pusher_at(self.ticks)), q: UNTURNED };
                b3Body_SetTargetTransform(pusher, target, Layout::DT, true);
            }
            b3World_Step(self.world, Layout::DT, SUBSTEPS);
        }
    }

    fn poses(&self) -> Vec<(Vec3, Quat)> {
        let pose = |&body: &b3BodyId| {
            // SAFETY: the world exists until `self` is dropped.
            let b3Transform { p, q } = unsafe { b3Body_GetTransform(body) };
            (Vec3::new(p.x, p.y, p.z), Quat::from_xyzw(q.v.x, q.v.y, q.v.z, q.s))
        };
        self.pieces.iter().map(pose).collect()
    }
}

impl Drop for Box3d {
    fn drop(&mut self) {
        // SAFETY: nothing else owns either, and the world that borrows the mesh goes first.
        unsafe {
            b3DestroyWorld(self.world);
            if let Some(mesh) = self.mesh {
                b3DestroyMesh(mesh);
            }
        }
    }
}
