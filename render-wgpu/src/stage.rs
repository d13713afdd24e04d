//! Where every object is in this frame.
//!
//! Each object has a *slot* in one buffer on the device. The scenery comes first and is written once for each
//! revision; everything else follows, and only the span that differs from the last frame is uploaded. Passes name
//! objects by slot, so culling and sorting move four bytes an object and never a matrix.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use tickwork_sim::math::{Mat4, Vec3, Vec4};
use tickwork_sim::snapshot::Instance;
use tickwork_sim::{Aabb, ObjectId, Sphere};
use wgpu::BufferUsages;

use crate::Frame;
use crate::camera::{Frustum, moved, sphere_around};
use crate::gpu::{Gpu, Mirror};
use crate::library::{Dressing, Library};
use crate::posing::Poses;

/// Neighbours in the scenery that are culled together. Smaller: more tests. Larger: fewer rejected at once.
const CLUSTER: usize = 64;
/// A static shape gets the grid if it is at least this long, in metres. Smaller: crates are ruled too.
const RULED_FROM: f32 = 5.0;
/// A blank static model is taken for a level if it is at least this long, in metres. Smaller: so are statues.
const CLAY_FROM: f32 = 16.0;

/// `Instance` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    rows: [Vec4; 3],
    tint: [f32; 4],
    pose: [u32; 2],
    rest_bones: u32,
    dressing: u32,
}

impl Record {
    pub fn new(matrix: &Mat4, tint: [f32; 4], rest: [u32; 2]) -> Self {
        Self {
            rows: [0, 1, 2].map(|row| matrix.row(row)),
            tint,
            pose: rest,
            rest_bones: rest[0],
            dressing: Dressing::None as u32,
        }
    }
}

/// What culling and batching need of an object.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub sphere: Sphere,
    pub id: ObjectId,
    pub kit: u32,
    /// Its scale turns it inside out, so its triangles wind the other way.
    pub mirrored: bool,
    /// Its tint's alpha.
    pub alpha: f32,
}

pub(crate) struct Stage {
    /// By slot.
    pub items: Vec<Item>,
    pub records: Mirror<Record>,
    pub poses: Mirror<Vec4>,
    /// Around everything.
    pub bounds: Aabb,
    grid: bool,
    scenery: Option<Settled>,
    posing: Poses,
    moving: Vec<Record>,
}

/// The scenery as it was last uploaded.
struct Settled {
    revision: u64,
    slots: usize,
    clusters: Vec<Sphere>,
    bounds: Aabb,
    /// The rows of `Poses` that it uses, rest poses included.
    pose_rows: usize,
}

impl Stage {
    pub fn new(gpu: &Gpu, grid: bool) -> Self {
        Self {
            items: Vec::new(),
            records: Mirror::new(gpu, "instances", BufferUsages::STORAGE),
            poses: Mirror::new(gpu, "poses", BufferUsages::STORAGE),
            bounds: Aabb::EMPTY,
            grid,
            scenery: None,
            posing: Poses::default(),
            moving: Vec::new(),
        }
    }

    /// Brings every slot up to date. Returns the bytes uploaded.
    pub fn update(&mut self, gpu: &Gpu, library: &Library, frame: &Frame<'_>) -> u64 {
        let mut bytes = 0;
        let kept = self.scenery.take().filter(|settled| settled.revision == frame.current.scenery.revision);
        let scenery = kept.unwrap_or_else(|| self.settle(gpu, library, frame, &mut bytes));
        self.items.truncate(scenery.slots);
        self.posing.rows.truncate(scenery.pose_rows);
        self.moving.clear();
        self.bounds = scenery.bounds;

        let same_level = Arc::ptr_eq(&frame.previous.content, &frame.current.content);
        let mut earlier = frame.previous.instances.iter().filter(|_| same_level).peekable();
        for instance in &frame.current.instances {
            while earlier.next_if(|before| before.id < instance.id).is_some() {}
            let before = earlier.next_if(|before| before.id == instance.id);
            if let Some((item, record, bounds)) = self.place(library, frame, before, instance) {
                self.items.push(item);
                self.moving.push(record);
                self.bounds = self.bounds.union(&bounds);
            }
        }
        bytes += self.records.write(gpu, scenery.slots, &self.moving);
        self.scenery = Some(scenery);
        bytes + self.poses.write(gpu, 0, &self.posing.rows)
    }

    fn settle(&mut self, gpu: &Gpu, library: &Library, frame: &Frame<'_>, bytes: &mut u64) -> Settled {
        self.posing.rows.clone_from(&library.rest_poses);
        let scenery = &frame.current.scenery;
        let mut placed: Vec<_> = scenery
            .instances
            .iter()
            .filter_map(|instance| self.place(library, frame, None, instance))
            .collect();
        let around =
            |some: &[(Item, Record, Aabb)]| some.iter().fold(Aabb::EMPTY, |all, one| all.union(&one.2));
        let bounds = around(&placed);
        placed.sort_by_cached_key(|(item, ..)| z_order(item.sphere.center, &bounds));
        for (item, record, bounds) in &mut placed {
            record.dressing = match (library.kits[item.kit as usize].dressing, bounds.size().max_element()) {
                _ if !self.grid => Dressing::None,
                (Dressing::Clay, CLAY_FROM..) if record.tint == [1.0; 4] => Dressing::Clay,
                (Dressing::Clay, CLAY_FROM..) | (Dressing::Ruled, RULED_FROM..) => Dressing::Ruled,
                _ => Dressing::None,
            } as u32;
        }
        self.items = placed.iter().map(|one| one.0).collect();
        *bytes += self.records.write(gpu, 0, &placed.iter().map(|one| one.1).collect::<Vec<_>>());
        Settled {
            revision: scenery.revision,
            slots: placed.len(),
            clusters: placed.chunks(CLUSTER).map(|cluster| sphere_around(&around(cluster))).collect(),
            bounds,
            pose_rows: self.posing.rows.len(),
        }
    }

    fn place(
        &mut self,
        library: &Library,
        frame: &Frame<'_>,
        before: Option<&Instance>,
        instance: &Instance,
    ) -> Option<(Item, Record, Aabb)> {
        let (kit, offset) = (*library.appearances.get(instance.appearance.0 as usize)?)?;
        let shell = &library.kits[kit as usize].shell;
        let matrix = instance.blended(before, frame.blend).world_matrix() * offset;
        let mut record = Record::new(&matrix, instance.tint, shell.rest());
        let mut bounds = shell.bounds;
        if let Some(bending) = &shell.bending {
            (record.pose, bounds) = self.posing.add(bending, frame, before, instance);
        }
        let bounds = moved(&bounds, &matrix);
        let (sphere, mirrored) = (sphere_around(&bounds), matrix.determinant() < 0.0);
        let item = Item { sphere, id: instance.id, kit, mirrored, alpha: instance.tint[3] };
        (sphere.radius.is_finite() && item.alpha > 0.0).then_some((item, record, bounds))
    }

    /// Calls `visit` with each slot that may be in the frustum.
    pub fn cull(&self, frustum: &Frustum, mut visit: impl FnMut(u32, &Item)) {
        let Some(scenery) = &self.scenery else { return };
        let clusters = scenery.clusters.iter().enumerate().filter(|(_, sphere)| frustum.may_show(sphere));
        let spans = clusters.map(|(at, _)| at * CLUSTER..scenery.slots.min((at + 1) * CLUSTER));
        for slot in spans.flatten().chain(scenery.slots..self.items.len()) {
            if frustum.may_show(&self.items[slot].sphere) {
                visit(slot as u32, &self.items[slot]);
            }
        }
    }

    /// A point of the model in `slot`, in the world.
    pub fn to_world(&self, slot: u32, point: Vec3) -> Vec3 {
        self.records.held()[slot as usize].rows.map(|row| row.dot(point.extend(1.0))).into()
    }
}

/// A point's place along a curve through `bounds` that keeps neighbours together.
fn z_order(point: Vec3, bounds: &Aabb) -> u64 {
    const BITS: u32 = 16;
    let share = (point - bounds.min) / bounds.size().max_element();
    let [x, y, z] = share.to_array().map(|share| u64::from((share * 65535.0) as u16));
    (0..BITS)
        .fold(0, |code, bit| code | ((x >> bit & 1) | (y >> bit & 1) << 1 | (z >> bit & 1) << 2) << (bit * 3))
}
