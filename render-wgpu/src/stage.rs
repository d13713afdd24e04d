//! Where every object is in this frame.
//!
//! Each object has a *slot* in one buffer on the device. The scenery comes first and is written once for each
//! revision; everything else follows, and only the span that differs from the last frame is uploaded. Passes name
//! objects by slot, so culling and sorting move four bytes an object and never a matrix.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use tickwork_sim::math::{Mat4, Quat, Vec3, Vec4};
use tickwork_sim::snapshot::Instance;
use tickwork_sim::{Aabb, ObjectId, Sphere};
use wgpu::BufferUsages;

use crate::Frame;
use crate::camera::{Frustum, moved, sphere_around};
use crate::gpu::{Gpu, Mirror};
use crate::library::{Dressing, Kit, Library};
use crate::posing::{Poses, pack_hidden};

/// Neighbours in the scenery that are culled together. Smaller: more tests. Larger: fewer rejected at once.
const CLUSTER: usize = 64;
/// A static shape gets the grid if it is at least this long, in metres. Smaller: crates are ruled too.
const RULED_FROM: f32 = 5.0;
/// A blank static model is taken for a level if it is at least this long, in metres. Smaller: so are statues.
const CLAY_FROM: f32 = 16.0;
/// Where the frame starts in a record's `style`. The shaders have the same number.
const FRAME_SHIFT: u32 = 2;

/// `Instance` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    rows: [Vec4; 3],
    tint: [f32; 4],
    pose: [u32; 2],
    /// One past where its row of hidden nodes starts among the poses; 0 if it has none.
    hidden: u32,
    /// Its [`Dressing`], and from [`FRAME_SHIFT`] up its flip-book's frame.
    style: u32,
}

impl Record {
    pub fn new(matrix: &Mat4, tint: [f32; 4], kit: &Kit) -> Self {
        Self {
            rows: [0, 1, 2].map(|row| matrix.row(row)),
            tint,
            pose: kit.shell.rest(),
            hidden: kit.hidden,
            style: Dressing::None as u32,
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
    /// A game has shown or hidden some of its nodes, so its kit's impostor is not a picture of it.
    pub switched: bool,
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
    /// The static objects whose nodes a game has switched.
    switched: Vec<ObjectId>,
    /// Those, and the ones with flip-books, by their places in the scenery. They are placed anew on each frame.
    restless: Vec<usize>,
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
        let statics = &frame.current.scenery;
        let is_static = |id: &ObjectId| statics.instances.binary_search_by_key(id, |it| it.id).is_ok();
        let mut switched: Vec<_> =
            frame.current.effects.nodes.iter().map(|it| it.id).filter(is_static).collect();
        switched.dedup();
        let kept =
            self.scenery.take().filter(|it| it.revision == statics.revision && it.switched == switched);
        let scenery = kept.unwrap_or_else(|| self.settle(gpu, library, frame, switched, &mut bytes));
        self.items.truncate(scenery.slots);
        self.posing.rows.truncate(scenery.pose_rows);
        self.moving.clear();
        self.bounds = scenery.bounds;

        let same_level = Arc::ptr_eq(&frame.previous.content, &frame.current.content);
        let mut earlier = frame.previous.instances.iter().filter(|_| same_level).peekable();
        for instance in &frame.current.instances {
            while earlier.next_if(|before| before.id < instance.id).is_some() {}
            let before = earlier.next_if(|before| before.id == instance.id);
            let placed = self.place(library, frame, before, instance);
            self.add_moving(placed);
        }
        for &at in &scenery.restless {
            let placed = self.place_static(library, frame, &statics.instances[at]);
            self.add_moving(placed);
        }
        bytes += self.records.write(gpu, scenery.slots, &self.moving);
        self.scenery = Some(scenery);
        bytes + self.poses.write(gpu, 0, &self.posing.rows)
    }

    fn add_moving(&mut self, placed: Option<(Item, Record, Aabb)>) {
        if let Some((item, record, bounds)) = placed {
            self.items.push(item);
            self.moving.push(record);
            self.bounds = self.bounds.union(&bounds);
        }
    }

    fn settle(
        &mut self,
        gpu: &Gpu,
        library: &Library,
        frame: &Frame<'_>,
        switched: Vec<ObjectId>,
        bytes: &mut u64,
    ) -> Settled {
        self.posing.rows.clone_from(&library.rest_poses);
        let scenery = &frame.current.scenery;
        let (mut placed, mut restless) = (Vec::new(), Vec::new());
        for (at, instance) in scenery.instances.iter().enumerate() {
            let look = library.content.appearances().get(instance.appearance.0 as usize).map(|it| &it.look);
            if look.is_some_and(|look| look.flipbook.is_some())
                || switched.binary_search(&instance.id).is_ok()
            {
                restless.push(at);
            } else {
                placed.extend(self.place_static(library, frame, instance));
            }
        }
        let around =
            |some: &[(Item, Record, Aabb)]| some.iter().fold(Aabb::EMPTY, |all, one| all.union(&one.2));
        let bounds = around(&placed);
        placed.sort_by_cached_key(|(item, ..)| z_order(item.sphere.center, &bounds));
        self.items = placed.iter().map(|one| one.0).collect();
        *bytes += self.records.write(gpu, 0, &placed.iter().map(|one| one.1).collect::<Vec<_>>());
        Settled {
            revision: scenery.revision,
            switched,
            restless,
            slots: placed.len(),
            clusters: placed.chunks(CLUSTER).map(|cluster| sphere_around(&around(cluster))).collect(),
            bounds,
            pose_rows: self.posing.rows.len(),
        }
    }

    fn place_static(
        &mut self,
        library: &Library,
        frame: &Frame<'_>,
        instance: &Instance,
    ) -> Option<(Item, Record, Aabb)> {
        let (item, mut record, bounds) = self.place(library, frame, None, instance)?;
        record.style |= match (library.kits[item.kit as usize].dressing, bounds.size().max_element()) {
            _ if !self.grid => Dressing::None,
            (Dressing::Clay, CLAY_FROM..) if record.tint == [1.0; 4] => Dressing::Clay,
            (Dressing::Clay, CLAY_FROM..) | (Dressing::Ruled, RULED_FROM..) => Dressing::Ruled,
            _ => Dressing::None,
        } as u32;
        Some((item, record, bounds))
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
        let look = &library.content.appearances()[instance.appearance.0 as usize].look;
        let mut pose = instance.blended(before, frame.blend);
        if look.billboard.is_some() {
            // The shader turns it, since each viewport sees it from another side.
            pose.rotation = Quat::IDENTITY;
        }
        let matrix = pose.world_matrix() * offset;
        let mut record = Record::new(&matrix, instance.tint, &library.kits[kit as usize]);
        if let Some(book) = &look.flipbook {
            record.style |= frame.page(instance.id, book)? << FRAME_SHIFT;
        }
        let switches = frame.current.effects.nodes_of(instance.id);
        if !switches.is_empty() {
            record.hidden = pack_hidden(&look.hidden_nodes(&shell.rig, switches), &mut self.posing.rows);
        }
        let mut bounds = shell.bounds;
        if let Some(bending) = &shell.bending {
            (record.pose, bounds) = self.posing.add(bending, frame, before, instance);
        }
        let mut bounds = moved(&bounds, &matrix);
        if look.billboard.is_some() {
            let (pivot, own) = (matrix.w_axis.truncate(), sphere_around(&bounds));
            bounds = Aabb::around(pivot, Vec3::splat(own.center.distance(pivot) + own.radius));
        }
        let (sphere, mirrored) = (sphere_around(&bounds), matrix.determinant() < 0.0);
        let item = Item {
            sphere,
            id: instance.id,
            kit,
            mirrored,
            alpha: instance.tint[3],
            switched: !switches.is_empty(),
        };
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
