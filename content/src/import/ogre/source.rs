//! What an Ogre mesh or skeleton file says, whether it says it in binary or in XML.
//!
//! Each `offset` is where the thing starts in its file, for messages.

use tickwork_sim::Transform;
use tickwork_sim::math::{Vec2, Vec3};

use crate::Error;
use crate::import::Result;
use crate::import::mesh::Topology;

/// Places a fault at an offset into the file being read.
pub(super) type Blame<'a> = &'a dyn Fn(Error, usize) -> Error;

#[derive(Default)]
pub(super) struct MeshFile {
    pub shared: Geometry,
    pub submeshes: Vec<Submesh>,
    pub skeleton: Option<String>,
    pub poses: Vec<Pose>,
    pub animations: Vec<Animation<VertexTrack>>,
}

impl MeshFile {
    /// Poses and tracks call the shared geometry 0, and a submesh's own its index plus one.
    pub fn geometry(&self, target: usize) -> Option<&Geometry> {
        target.checked_sub(1).map_or(Some(&self.shared), |submesh| self.submeshes.get(submesh)?.own.as_ref())
    }

    /// The geometry that data read now belongs to: a submesh's own, if that one has been begun.
    pub fn open_geometry(&mut self, in_submesh: bool) -> &mut Geometry {
        self.submeshes
            .last_mut()
            .filter(|_| in_submesh)
            .and_then(|submesh| submesh.own.as_mut())
            .unwrap_or(&mut self.shared)
    }

    pub fn last_track(&mut self) -> Result<&mut VertexTrack> {
        last(&mut last(&mut self.animations, "an animation")?.tracks, "a track")
    }

    pub fn last_key(&mut self) -> Result<&mut VertexKey> {
        last(&mut self.last_track()?.keys, "a keyframe")
    }
}

/// A list of attributes that is not as long as `positions` is ignored.
#[derive(Default)]
pub(super) struct Geometry {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Linear.
    pub colors: Vec<[f32; 4]>,
    pub pulls: Vec<Pull>,
}

/// One bone's weight on one vertex.
pub(super) struct Pull {
    pub offset: usize,
    pub vertex: usize,
    pub bone: usize,
    pub weight: f32,
}

pub(super) struct Submesh {
    pub offset: usize,
    pub name: String,
    pub material: String,
    /// A texture alias, and the file that it stands for.
    pub aliases: Vec<(String, String)>,
    /// `None` for points and lines.
    pub topology: Option<Topology>,
    pub indices: Vec<u32>,
    /// `None` if it uses the shared geometry.
    pub own: Option<Geometry>,
}

impl Submesh {
    pub fn new(offset: usize, material: String) -> Self {
        let topology = Some(Topology::List);
        Self {
            offset,
            name: String::new(),
            material,
            aliases: Vec::new(),
            topology,
            indices: Vec::new(),
            own: None,
        }
    }
}

pub(super) struct Pose {
    pub offset: usize,
    pub target: usize,
    /// A vertex, and how far it moves.
    pub moves: Vec<(usize, Vec3)>,
}

pub(super) struct Animation<T> {
    pub name: String,
    pub seconds: f32,
    pub tracks: Vec<T>,
}

pub(super) struct VertexTrack {
    pub offset: usize,
    pub target: usize,
    pub keys: Vec<VertexKey>,
}

/// A morph key has every vertex's position, and a pose key the weights of some poses.
#[derive(Default)]
pub(super) struct VertexKey {
    pub time: f32,
    pub positions: Vec<Vec3>,
    pub poses: Vec<(usize, f32)>,
}

#[derive(Default)]
pub(super) struct SkeletonFile {
    pub bones: Vec<Bone>,
    /// An offset, a child's handle and its parent's.
    pub parents: Vec<(usize, usize, usize)>,
    pub animations: Vec<Animation<BoneTrack>>,
    /// Other skeletons whose animations this one borrows, and what their translations are scaled by.
    pub links: Vec<(String, f32)>,
}

impl SkeletonFile {
    pub fn last_track(&mut self) -> Result<&mut BoneTrack> {
        last(&mut last(&mut self.animations, "an animation")?.tracks, "a track")
    }
}

pub(super) struct Bone {
    pub offset: usize,
    pub handle: usize,
    pub name: String,
    pub rest: Transform,
}

pub(super) struct BoneTrack {
    pub offset: usize,
    pub bone: usize,
    /// Each is relative to the bone at rest.
    pub keys: Vec<(f32, Transform)>,
}

/// The thing that what is being read belongs to.
pub(super) fn last<'a, T>(items: &'a mut [T], what: &str) -> Result<&'a mut T> {
    items.last_mut().ok_or_else(|| Error::because(format!("this belongs inside {what}")))
}
