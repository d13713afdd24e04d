//! A scene's navigation mesh, its areas and links, and where its characters walk to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::kernels::navigation::Polygons;
use crate::math::{Quat, Vec3};
use crate::{Aabb, Layers};

/// Asks for a navigation mesh, which is baked from the scene's static solids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NavigationDef {
    /// Whom the main mesh is for.
    pub size: SizeDef,
    /// More meshes, by name.
    pub sizes: BTreeMap<String, SizeDef>,
    /// Only what is within this box is baked. Default: the world's bounds.
    pub bounds: Option<Aabb>,
    /// The collision layers that walkers are on. A solid that they would pass through is not baked.
    pub layers: Layers,
    /// The collision layers that walkers meet.
    pub collides_with: Layers,
    /// How many polygons a tick's searches may look at before no more of them start. Default 2,048.
    pub search_budget: u32,
    /// Places that cost more, or can be closed.
    pub areas: Vec<AreaDef>,
    /// Ways that are not walks.
    pub links: Vec<LinkDef>,
    /// By size. Baking fills it in, and a stored scene brings it along, so that playing a recording does not
    /// depend on the baker.
    pub(crate) baked: Vec<Polygons>,
}

impl Default for NavigationDef {
    fn default() -> Self {
        Self {
            size: SizeDef::default(),
            sizes: BTreeMap::new(),
            bounds: None,
            layers: Layers::DEFAULT,
            collides_with: Layers::ALL,
            search_budget: 2048,
            areas: Vec::new(),
            links: Vec::new(),
            baked: Vec::new(),
        }
    }
}

setters!(NavigationDef {
    size: [SizeDef], bounds: [some Aabb], layers: [Layers], collides_with: [Layers], search_budget: [u32],
});

impl NavigationDef {
    /// Adds a mesh for another size of character.
    #[must_use]
    pub fn named_size(mut self, name: impl Into<String>, size: SizeDef) -> Self {
        self.sizes.insert(name.into(), size);
        self
    }

    /// Adds an area.
    #[must_use]
    pub fn area(mut self, area: AreaDef) -> Self {
        self.areas.push(area);
        self
    }

    /// Adds a link.
    #[must_use]
    pub fn link(mut self, link: LinkDef) -> Self {
        self.links.push(link);
        self
    }
}

/// The character that a mesh is for. It serves any that is no larger, and climbs no worse.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SizeDef {
    /// Metres. Default 0.3.
    pub radius: f32,
    /// Metres. Default 1.8.
    pub height: f32,
    /// The highest step that it climbs, in metres. Default 0.35.
    pub step_height: f32,
    /// The steepest ground that it stands on, in radians. Default 45°.
    pub max_slope: f32,
    /// Metres between the points at which the level is tried. Larger: narrow ways are lost. Smaller: baking is
    /// slow. Default: a quarter of the radius.
    pub cell_size: Option<f32>,
}

impl Default for SizeDef {
    fn default() -> Self {
        let super::CharacterDef { step_height, max_slope, .. } = super::CharacterDef::default();
        Self { radius: 0.3, height: 1.8, step_height, max_slope, cell_size: None }
    }
}

setters!(SizeDef { radius: [f32], height: [f32], step_height: [f32], max_slope: [f32], cell_size: [some f32] });

/// All the places at which a character would touch some box.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AreaDef {
    /// What a game closes it by. Areas and links may share a name. Default: that of its object.
    pub name: Option<String>,
    /// The box is the one around this object's shape, where it starts. The object is not baked, so it may be a door.
    pub object: Option<String>,
    /// With no object: the box's full size.
    pub size: Vec3,
    /// With no object: the box's middle.
    pub position: Vec3,
    /// With no object: how the box is turned.
    pub rotation: Quat,
    /// How many metres a metre in it counts as, from 1 to 1,000. Default 1.
    pub cost: f32,
    /// Whether no path enters it, until a game opens it.
    pub closed: bool,
}

impl Default for AreaDef {
    fn default() -> Self {
        let (size, position, rotation) = (Vec3::ZERO, Vec3::ZERO, Quat::IDENTITY);
        Self { name: None, object: None, size, position, rotation, cost: 1.0, closed: false }
    }
}

setters!(AreaDef { name: [text], rotation: [Quat], cost: [f32], closed: [bool] });

impl AreaDef {
    /// The area of a box of this full size.
    pub fn new(position: Vec3, size: Vec3) -> Self {
        Self { position, size, ..Self::default() }
    }

    /// The area of the object of this name.
    pub fn of(object: impl Into<String>) -> Self {
        Self { object: Some(object.into()), ..Self::default() }
    }
}

/// A way between two points of the mesh that is not a walk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LinkDef {
    /// What a game closes it by.
    pub name: Option<String>,
    /// How it is crossed.
    pub kind: LinkKind,
    /// Where it starts.
    pub from: Vec3,
    /// Where it ends.
    pub to: Vec3,
    /// Whether it leads back too. Not for a drop.
    pub two_way: bool,
    /// How many metres a metre of it counts as, from 1 to 1,000. Default 1.
    pub cost: f32,
    /// Whether no path takes it, until a game opens it.
    pub closed: bool,
}

impl Default for LinkDef {
    fn default() -> Self {
        let (from, to) = (Vec3::ZERO, Vec3::ZERO);
        Self { name: None, kind: LinkKind::Jump, from, to, two_way: false, cost: 1.0, closed: false }
    }
}

setters!(LinkDef { name: [text], two_way: [bool], cost: [f32], closed: [bool] });

impl LinkDef {
    /// A link that goes one way.
    pub fn new(kind: LinkKind, from: Vec3, to: Vec3) -> Self {
        Self { kind, from, to, ..Self::default() }
    }
}

/// How a link is crossed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LinkKind {
    /// The character is launched in an arc that ends there, whatever its own `jump_speed`.
    Jump,
    /// It walks off an edge.
    Drop,
    /// It waits for the platform of this name, rides it, and steps off.
    Lift(String),
}

/// Where a character sets out for as soon as it exists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RouteDef {
    /// In order. There is one, unless it is a patrol.
    pub stops: Vec<StopDef>,
    /// Whether it goes round them for ever.
    pub patrol: bool,
    /// Whether it runs.
    pub run: bool,
}

setters!(RouteDef { run: [bool] });

impl RouteDef {
    /// Walks there and stops.
    pub fn go_to(goal: impl Into<StopDef>) -> Self {
        Self { stops: vec![goal.into()], ..Self::default() }
    }

    /// Walks the round for ever.
    pub fn patrol(stops: impl IntoIterator<Item = impl Into<StopDef>>) -> Self {
        Self { stops: stops.into_iter().map(Into::into).collect(), patrol: true, run: false }
    }
}

/// A stop of a route.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StopDef {
    /// A point in the world.
    Point(Vec3),
    /// The scene's object of this name, wherever it is by then.
    Object(String),
}

impl From<Vec3> for StopDef {
    fn from(point: Vec3) -> Self {
        Self::Point(point)
    }
}

impl From<&str> for StopDef {
    fn from(name: &str) -> Self {
        Self::Object(name.to_owned())
    }
}
