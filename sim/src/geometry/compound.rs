//! Compounds: convex parts under a small baked tree.

use serde::{Deserialize, Serialize};

use super::mass::Moments;
use super::mesh::Placement;
use super::{Geometry, Solid, Tree, slack};
use crate::math::{Mat3, Quat, Vec3};
use crate::{Aabb, Bounds, Shape, Surface, Transform};

table_ids!(CompoundId: "compounds");

/// One convex part of a compound, in the space of the object that has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartDef {
    /// Any shape but a mesh or a compound.
    pub shape: Shape,
    /// Where its own origin is.
    #[serde(default)]
    pub position: Vec3,
    /// How it is turned.
    #[serde(default)]
    pub rotation: Quat,
    /// Its own friction and restitution. With none, it has the object's.
    #[serde(default)]
    pub surface: Option<Surface>,
}

setters!(PartDef { position: [Vec3], rotation: [Quat], surface: [some Surface] });

impl PartDef {
    /// A part of this shape, at the object's origin.
    pub fn new(shape: Shape) -> Self {
        Self { shape, position: Vec3::ZERO, rotation: Quat::IDENTITY, surface: None }
    }

    /// Where it is once its object is at `object`. It stretches along its own axes by as much as the object does
    /// in their directions, and so never shears.
    pub fn placed(&self, object: &Transform) -> Transform {
        let (position, scale) = (object.to_world(self.position), object.scale);
        if scale.x == scale.y && scale.y == scale.z {
            return Transform { position, rotation: object.rotation * self.rotation, scale };
        }
        // In a mirror a rotation's axis flips the other way to a point.
        let (mirror, axes) = (scale.signum(), Mat3::from_quat(self.rotation));
        let seen = (self.rotation.xyz() * mirror * mirror.element_product()).extend(self.rotation.w);
        let stretch = Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| (axis * scale).length()));
        Transform { position, rotation: object.rotation * Quat::from_vec4(seen), scale: stretch * mirror }
    }
}

/// One shape that is made of several convex ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CompoundDef {
    /// Casts and contacts name a part by its place here.
    pub parts: Vec<PartDef>,
}

/// A baked compound, in its own space.
#[derive(Debug)]
pub(super) struct Compound {
    pub parts: Vec<PartDef>,
    /// By part, the radius of a ball that fits in it.
    inner: Vec<f32>,
    tree: Tree,
    pub bounds: Bounds,
    pub moments: Moments,
}

impl Compound {
    /// `geometry` has the parts' hulls already.
    pub fn new(def: &CompoundDef, geometry: &Geometry) -> Self {
        let frame = |part: &PartDef| part.placed(&Transform::IDENTITY);
        let boxes: Vec<_> = def.parts.iter().map(|it| geometry.place(it.shape, &frame(it)).aabb()).collect();
        let placed = |part: &PartDef| {
            let own = geometry.moments(part.shape, Vec3::ONE).expect("baking checked that parts are convex");
            own.placed(part.position, part.rotation)
        };
        let moments: Vec<_> = def.parts.iter().map(placed).collect();
        let corners = |&Aabb { min, max }: &Aabb| {
            (0..8).map(move |bits| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min))
        };
        Self {
            parts: def.parts.clone(),
            inner: moments.iter().map(|it| it.inner).collect(),
            tree: Tree::build(&boxes),
            bounds: Bounds::fit(&boxes.iter().flat_map(corners).collect::<Vec<_>>()),
            moments: Moments::sum(moments.iter().copied()),
        }
    }
}

/// A compound in world space.
#[derive(Clone, Copy)]
pub(crate) struct PlacedCompound<'a> {
    pub(super) geometry: &'a Geometry,
    pub(super) compound: &'a Compound,
    pub(super) frame: Transform,
}

impl std::fmt::Debug for PlacedCompound<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} parts at {:?}", self.compound.parts.len(), self.frame)
    }
}

impl<'a> PlacedCompound<'a> {
    /// Whether a turned part is stretched otherwise than the tree's boxes are.
    fn is_skewed(&self) -> bool {
        let size = self.frame.scale.abs();
        size.min_element() != size.max_element()
            && self.compound.parts.iter().any(|part| part.rotation != Quat::IDENTITY)
    }

    fn part(&self, number: usize) -> Solid<'a> {
        let part = &self.compound.parts[number];
        self.geometry.place(part.shape, &part.placed(&self.frame))
    }

    pub(super) fn aabb(&self) -> Aabb {
        if self.is_skewed() {
            return (0..self.compound.parts.len())
                .fold(Aabb::EMPTY, |all, at| all.union(&self.part(at).aabb()));
        }
        let aabb = self.compound.bounds.aabb.transformed(&self.frame);
        aabb.grown(slack(aabb.min.abs().max(aabb.max.abs()) + self.frame.position.abs()))
    }

    /// Calls `visit` with each part that may touch `region`, and its number.
    pub(super) fn parts(&self, region: &Aabb, mut visit: impl FnMut(u16, Solid<'a>)) {
        let mut visit = |number: u32| visit(number as u16, self.part(number as usize));
        if self.is_skewed() {
            return (0..self.compound.parts.len() as u32).for_each(visit);
        }
        self.compound.tree.overlapping(&Placement::new(&self.frame).local_region(region), &mut visit);
    }

    /// A part's own surface, if it has one.
    pub fn surface(&self, part: u16) -> Option<Surface> {
        self.compound.parts.get(usize::from(part))?.surface
    }

    /// The radius of a ball that fits in a part.
    pub(super) fn inner(&self, part: u16) -> f32 {
        self.compound.inner[usize::from(part)] * self.frame.scale.abs().min_element()
    }
}
