//! A game's questions of the navigation mesh.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::regions::{Regions, Way};
use super::{Navigation, Size};
use crate::kernels::navigation::{Costs, Place, Reach, Search, level};
use crate::math::Vec3;
use crate::scene::check::unknown;
use crate::{Content, Error, ObjectId, Result, Rng, World, limits};

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

/// Answers questions of one navigation mesh, with the areas as they were when it was made.
///
/// A point counts as on the mesh if it is no more than about two and a half radii beside it, a character's height
/// over it, or half of that under it.
///
/// ```
/// use tickwork_sim::math::vec3;
/// use tickwork_sim::scene::{NavigationDef, ObjectDef, SceneDef};
/// use tickwork_sim::{Content, Shape};
///
/// let mut scene = SceneDef::default();
/// scene.navigation = Some(NavigationDef::default().into());
/// scene.add(ObjectDef::default().at(vec3(0.0, -0.5, 0.0)).shape(Shape::Box { size: vec3(10.0, 1.0, 10.0) }));
/// let content = Content::bake(scene)?;
///
/// let path = content.navigator()?.path(vec3(0.0, 0.0, 0.0), vec3(3.0, 0.0, 4.0)).unwrap();
/// assert_eq!((path.length, path.points.len()), (5.0, 2));
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
#[derive(Clone)]
pub struct Navigator<'a> {
    content: &'a Content,
    navigation: &'a Arc<Navigation>,
    /// `None` for the scene's own.
    regions: Option<&'a Regions>,
    size: usize,
    costs: Costs,
}

impl std::fmt::Debug for Navigator<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Navigator({} polygons)", self.polygon_count())
    }
}

/// The way from one point to another.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct NavPath {
    /// The start, each point at which it turns as seen from above, and the end. Between them it follows the ground.
    pub points: Vec<Vec3>,
    /// Metres, along the straight lines between the points.
    pub length: f32,
    /// The places in `points` from which a link leads to the next.
    pub links: Vec<usize>,
}

impl Content {
    /// Answers questions of the main navigation mesh, with the areas as the scene has them.
    ///
    /// # Errors
    /// If the scene has no mesh.
    pub fn navigator(&self) -> Result<Navigator<'_>> {
        Navigator::new(self, None, 0)
    }
}

impl World {
    /// Answers questions of the main navigation mesh, with the areas as they are now.
    ///
    /// # Errors
    /// If the scene has no mesh.
    pub fn navigator(&self) -> Result<Navigator<'_>> {
        Navigator::new(&self.content, Some(self.resources.get()), 0)
    }

    /// [`navigator`](Self::navigator), for the mesh that a character would walk on.
    ///
    /// # Errors
    /// If the object is no character, or fits none of the scene's meshes.
    pub fn navigator_for(&self, id: ObjectId) -> Result<Navigator<'_>> {
        Navigator::new(&self.content, Some(self.resources.get()), self.size_of(id)?)
    }
}

impl<'a> Navigator<'a> {
    fn new(content: &'a Content, regions: Option<&'a Regions>, size: usize) -> Result<Self> {
        let (navigation, mut costs) = (Navigation::require(content)?, Costs::default());
        regions.unwrap_or(&Regions::default()).costs(navigation, &navigation.sizes[size].mesh, &mut costs);
        Ok(Self { content, navigation, regions, size, costs })
    }

    /// One for the mesh of a named size.
    ///
    /// # Errors
    /// If the scene has no size of that name.
    pub fn sized(&self, name: &str) -> Result<Self> {
        let names = || self.navigation.sizes.iter().map(|size| size.name.as_deref());
        let size = names().position(|it| it == Some(name));
        let size = size.ok_or_else(|| Error::refused(unknown("size", name, names().flatten())))?;
        Self::new(self.content, self.regions, size)
    }

    /// The same with every link closed, for one who can only walk.
    #[must_use]
    pub fn without_links(mut self) -> Self {
        let navigation = self.navigation;
        for link in navigation.sizes[self.size].mesh.links() {
            debug_assert!(navigation.regions[link.region as usize].way != Way::Walk);
            self.costs.close(link.zone);
        }
        self
    }

    /// The cheapest way between two points. `None` if either is off the mesh, or no open way joins them.
    pub fn path(&self, from: Vec3, to: Vec3) -> Option<NavPath> {
        let (mesh, from, to) = (&self.size().mesh, self.start(from)?, self.locate(to)?);
        SEARCH.with_borrow_mut(|search| {
            search.find(mesh, &self.costs, from, to, &[]).then_some(())?;
            let (mut path, steps) = (NavPath::default(), &search.steps);
            path.points.reserve(steps.len() / 2 + 2);
            path.points.push(self.onto_floor(from));
            _ = mesh.corners(from.point, (steps.len(), |at| steps[at]), self.onto_floor(to), |corner| {
                path.links.extend(corner.link.map(|_| path.points.len()));
                path.points.push(corner.point);
                ControlFlow::Continue(())
            });
            path.length = path.points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
            Some(path)
        })
    }

    /// The nearest open point of the mesh, if there is one within `reach` metres. Of two storeys, it favours the one
    /// under the point.
    pub fn nearest(&self, point: Vec3, reach: f32) -> Option<Vec3> {
        let (Size { mesh, config, .. }, reach) = (self.size(), sound_reach(reach)?);
        let tall = reach + config.tolerance();
        let (within, is_open) =
            (Reach { sideways: reach, above: tall, below: tall }, |it| mesh.is_open(it, &self.costs));
        Some(self.onto_floor(mesh.nearest(sound(point)?, within, config.tolerance(), is_open)?))
    }

    /// Whether one can walk from one point to the other in a straight line, as seen from above. Either may be a
    /// little off the mesh, as one who leans on a wall is.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let (Size { mesh, config, .. }, Some(start), Some(end)) =
            (self.size(), self.start(from), self.locate(to))
        else {
            return false;
        };
        let is_end = |place: Place| (place.point.y - end.point.y).abs() <= 2.0 * config.tolerance();
        mesh.is_open(end.polygon, &self.costs)
            && mesh.walk(start, level(end.point), &self.costs, is_end).is_some()
    }

    /// A random point that can be reached from `from`, within `radius` metres of it as seen from above, which may be
    /// infinite. All are equally likely, but for those to which every way leads far outside the circle. The same
    /// `seed` gives the same point: in a system, take it from `world.rng().bits()`. `None` if `from` is off the mesh.
    pub fn random_point(&self, from: Vec3, radius: f32, seed: u32) -> Option<Vec3> {
        let (from, radius, rng) = (self.start(from)?, sound_reach(radius)?, &mut Rng::new(seed.into()));
        let place = SEARCH
            .with_borrow_mut(|search| search.random_place(&self.size().mesh, &self.costs, from, radius, rng));
        Some(self.onto_floor(place))
    }

    /// How many convex polygons the mesh has.
    pub fn polygon_count(&self) -> usize {
        self.size().mesh.polygon_count()
    }

    /// Each polygon's corners, clockwise from above, whether it is open or not. Heights between them are within a
    /// fifth of a character's height of its feet.
    pub fn polygons(&self) -> impl ExactSizeIterator<Item = Vec<Vec3>> {
        let mesh = &self.size().mesh;
        (0..mesh.polygon_count() as u32).map(|polygon| mesh.outline(polygon).map(|side| side[0]).collect())
    }

    /// How many links the mesh has, counting each way of one that goes both.
    pub fn link_count(&self) -> usize {
        self.size().mesh.links().len()
    }

    fn size(&self) -> &'a Size {
        &self.navigation.sizes[self.size]
    }

    fn locate(&self, point: Vec3) -> Option<Place> {
        self.size().locate(sound(point)?)
    }

    fn start(&self, point: Vec3) -> Option<Place> {
        self.size().locate_open(sound(point)?, self.size().reach(), &self.costs)
    }

    fn onto_floor(&self, place: Place) -> Vec3 {
        let tolerance = self.size().config.tolerance();
        let floor = self.navigation.solids.onto_floor(&self.content.geometry, place.point, 1.5 * tolerance);
        // Feet may rest on the rim of a step, and the floor far under them then stands for another place.
        let is_same = |found: Place| level(found.point).distance(level(floor)) < 1e-3;
        let is_near = (floor.y - place.point.y).abs() <= tolerance;
        if is_near || self.locate(floor).is_some_and(is_same) { floor } else { place.point }
    }
}

fn sound(point: Vec3) -> Option<Vec3> {
    point.abs().cmple(Vec3::splat(4.0 * limits::COORDINATE)).all().then_some(point)
}

fn sound_reach(metres: f32) -> Option<f32> {
    (metres >= 0.0).then(|| metres.clamp(0.0, 16.0 * limits::COORDINATE))
}
