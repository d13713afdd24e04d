//! From a scene's `[navigation]` to its meshes, and from its characters' routes to their agents.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::level::{Solids, Surveyor};
use super::regions::{Region, Toll, Way};
use super::{Agent, Goal, Navigation, Size, links, tightest};
use crate::kernels::navigation::{self as kernel, Config, Volume};
use crate::math::min;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Assembly, Blueprint, Part};
use crate::scene::proxy::{Proxy, Role};
use crate::scene::{
    AreaDef, Control, LinkDef, LinkKind, Motion, NavigationDef, Place, RouteDef, SceneError, SizeDef, StopDef,
};
use crate::systems::character;
use crate::{Aabb, Content, ObjectId, Profile, Velocity, limits};

impl Part for Agent {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(self.clone());
    }
}

/// Bakes the meshes of a content that is otherwise ready, unless its scene is a stored one that has them.
pub(crate) fn bake(content: &mut Content) -> Result<(), SceneError> {
    let mut def = content.scene.navigation.take();
    let in_table = |invalid: Invalid| invalid.under("navigation").at(Place::Scene);
    let mut sizes = def.as_deref().map(sizes).transpose().map_err(in_table)?;
    for origin in content.origins() {
        let agent = agent(content, origin, sizes.as_mut());
        let agent = agent.map_err(|invalid| content.locate(origin, invalid.under("character")))?;
        content.blueprints[origin.0 as usize].parts.extend(agent.map(|it| Box::new(it) as Box<dyn Part>));
    }
    if let Some((def, sizes)) = def.as_deref_mut().zip(sizes) {
        let navigation = navigation(content, def, sizes).map_err(in_table)?;
        *content.systems.of() = Some(Arc::new(navigation));
    }
    content.scene.navigation = def;
    Ok(())
}

type Sizes = Vec<(Option<String>, SizeDef)>;

fn sizes(def: &NavigationDef) -> Checked<Sizes> {
    config(&def.size)?;
    for (name, size) in &def.sizes {
        config(size).map_err(|invalid| invalid.under(name).under("sizes"))?;
    }
    if def.sizes.len() >= limits::NAVIGATION_SIZES {
        return Err(Invalid::new(
            "sizes",
            format!("the limit is {}, with the main one", limits::NAVIGATION_SIZES),
        ));
    }
    let named = def.sizes.iter().map(|(name, size)| (Some(name.clone()), *size));
    Ok([(None, def.size)].into_iter().chain(named).collect())
}

fn config(size: &SizeDef) -> Checked<Config> {
    let capsule = character::capsule_of(size.radius, size.height, size.step_height, size.max_slope)?;
    let cell = size.cell_size.unwrap_or(size.radius * 0.25);
    check::within("cell_size", cell, size.radius / 16.0..=size.radius)?;
    let step = min(capsule.step, capsule.height - capsule.radius);
    Ok(Config { radius: capsule.radius, height: capsule.height, step, cosine: capsule.cosine, cell })
}

/// The agent of a character that has a route. If it fits none of the sizes, its own is added to them.
fn agent(content: &Content, origin: Origin, sizes: Option<&mut Sizes>) -> Checked<Option<Agent>> {
    let Motion::Character(def) = &content.def(origin).motion else { return Ok(None) };
    let baked = content.blueprint(origin).part::<character::Baked>();
    let Some((RouteDef { stops, patrol, run }, profile)) =
        def.route.as_deref().zip(baked.map(|it| it.profile()))
    else {
        return Ok(None);
    };
    let key = if *patrol { "patrol" } else { "go_to" };
    let refuse = |message: &str| Err(Invalid::new(key, message));
    let Some(sizes) = sizes else {
        return refuse("needs a navigation mesh: add a [navigation] table to the scene");
    };
    if def.control != Control::Game {
        return refuse("can't go with a player or the wander bot: a character has one driver");
    }
    if stops.is_empty() || !patrol && stops.len() > 1 {
        return refuse(if *patrol { "needs at least one stop" } else { "needs exactly one goal" });
    }
    let goal = |(at, stop): (usize, &StopDef)| {
        let key = if *patrol { format!("{key}.{at}") } else { key.to_owned() };
        match stop {
            StopDef::Point(point) => check::position(&key, *point).map(|()| Goal::Point(*point)),
            StopDef::Object(name) => {
                content.resolve(name).map(Goal::Object).map_err(|why| Invalid::new(key, why))
            }
        }
    };
    let goals = stops.iter().enumerate().map(goal).collect::<Checked<Vec<_>>>()?;
    let size = tightest(sizes.iter().map(|size| size.1), &profile).unwrap_or_else(|| {
        let Profile { radius, height, step_height, max_slope, .. } = profile;
        sizes.push((None, SizeDef { radius, height, step_height, max_slope, cell_size: None }));
        sizes.len() - 1
    });
    if size >= limits::NAVIGATION_SIZES {
        let limit = limits::NAVIGATION_SIZES;
        return refuse(&format!(
            "needs one more mesh than the limit of {limit}: add a size to [navigation] that many fit"
        ));
    }
    let mut agent = Agent::new();
    agent.run = *run;
    agent.order(goals[0], patrol.then(|| Arc::new(goals)), size);
    Ok(Some(agent))
}

fn navigation(content: &Content, def: &mut NavigationDef, sizes: Sizes) -> Checked<Navigation> {
    if def.areas.len() + def.links.len() > limits::NAVIGATION_AREAS {
        return Err(Invalid::new("", format!("the limit is {} areas and links", limits::NAVIGATION_AREAS)));
    }
    if def.search_budget == 0 {
        return Err(Invalid::new("search_budget", "must be at least 1"));
    }
    let (mut regions, mut volumes, mut doors) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (at, it) in def.areas.iter().enumerate() {
        let (region, volume) = area(content, it, &mut doors).map_err(|it| it.under(&format!("area.{at}")))?;
        regions.push(region);
        volumes.push(volume);
    }
    for (at, it) in def.links.iter().enumerate() {
        regions.push(link(content, it).map_err(|it| it.under(&format!("link.{at}")))?);
    }
    let solids = solids(content, def, &doors);
    let configs = sizes.iter().map(|size| config(&size.1)).collect::<Checked<Vec<_>>>()?;
    if !content.is_stored() {
        let bounds = bounds(content, def, &solids)?;
        let polygons = |config| {
            let mended = |why| {
                Invalid::new(
                    "",
                    format!("{why}: give `bounds` around the part that is walked, or a larger `cell_size`"),
                )
            };
            kernel::bake(&mut Surveyor::new(&solids, &content.geometry, config), &bounds, &volumes, config)
                .map_err(mended)
        };
        def.baked = configs.iter().map(polygons).collect::<Checked<_>>()?;
    }
    if def.baked.len() != sizes.len() || !def.baked.iter().all(|it| it.is_sound(regions.len())) {
        return Err(Invalid::new("", "the stored mesh is damaged"));
    }
    let size = |((named, config), polygons)| Size::new(named, config, polygons);
    let sizes = sizes.into_iter().zip(configs).zip(&def.baked).map(size).collect();
    let mut navigation = Navigation { sizes, regions, solids, search_budget: def.search_budget };
    if !content.is_stored() && !def.links.is_empty() {
        links::bake(content, &mut navigation, def)?;
    }
    Ok(navigation)
}

/// The blueprint of a named object that has a shape.
fn shaped<'a>(content: &'a Content, key: &str, name: &str) -> Checked<(ObjectId, &'a Blueprint, Aabb)> {
    let id = content.resolve(name).map_err(|why| Invalid::new(key, why))?;
    let found = content.authored(id).map(|origin| content.blueprint(origin));
    let bounds = |it: &'a Blueprint| Some((id, it, content.shape_bounds(it.collider?.shape).aabb));
    found.and_then(bounds).ok_or_else(|| Invalid::new(key, format!("{name:?} has no shape")))
}

fn area(content: &Content, def: &AreaDef, doors: &mut BTreeSet<ObjectId>) -> Checked<(Region, Volume)> {
    let toll = Toll { cost: def.cost, closed: def.closed };
    toll.check()?;
    let volume = if let Some(name) = &def.object {
        let (id, Blueprint { start, .. }, local) = shaped(content, "object", name)?;
        doors.insert(id);
        let half = (local.size() * start.scale).abs() * 0.5;
        Volume { center: start.to_world(local.center()), rotation: start.rotation, half }
    } else {
        def.size.to_array().into_iter().try_for_each(|side| check::size("box", side))?;
        check::position("position", def.position)?;
        check::rotation("rotation", def.rotation)?;
        Volume { center: def.position, rotation: def.rotation, half: def.size * 0.5 }
    };
    Ok((Region { name: def.name.clone().or(def.object.clone()), toll, way: Way::Walk }, volume))
}

fn link(content: &Content, def: &LinkDef) -> Checked<Region> {
    let toll = Toll { cost: def.cost, closed: def.closed };
    toll.check().and(check::position("from", def.from)).and(check::position("to", def.to))?;
    let way = match &def.kind {
        LinkKind::Drop if def.two_way => {
            return Err(Invalid::new("two_way", "a drop goes one way: make it a jump"));
        }
        LinkKind::Jump | LinkKind::Drop if content.settings().gravity.y >= 0.0 => {
            return Err(Invalid::new("kind", "a jump or a drop needs gravity that pulls down"));
        }
        LinkKind::Jump => Way::Jump,
        LinkKind::Drop => Way::Drop,
        LinkKind::Lift(name) => Way::Lift(shaped(content, "lift", name)?.0),
    };
    Ok(Region { name: def.name.clone(), toll, way })
}

/// The objects that start enabled and solid, and that nothing moves, but for `doors` and their children.
fn solids(content: &Content, def: &NavigationDef, doors: &BTreeSet<ObjectId>) -> Solids {
    let stays = |it: &Blueprint| {
        it.source.def(&content.scene).motion == Motion::Static
            && it.joint.is_none()
            && it.object.is_active()
            && it.id.is_some_and(|id| !doors.contains(&id))
    };
    let proxy = |it: &Blueprint| {
        let collider = it
            .collider
            .filter(|it| it.layers.meets(def.collides_with) && def.layers.meets(it.collides_with))?;
        let mut lineage =
            std::iter::successors(Some(it), |it| it.parent.map(|parent| content.blueprint(parent)));
        let id = it.id.filter(|_| !it.object.ghost && lineage.all(stays))?;
        Proxy::new(&content.geometry, id, Role::Static, &it.object, &it.start, &collider, Velocity::default())
    };
    Solids::new(content.blueprints.iter().filter_map(proxy).collect())
}

fn bounds(content: &Content, def: &NavigationDef, solids: &Solids) -> Checked<Aabb> {
    let asked = def.bounds.unwrap_or(content.bounds());
    check::position("bounds.min", asked.min).and(check::position("bounds.max", asked.max))?;
    if !asked.min.cmplt(asked.max).all() {
        return Err(Invalid::new("bounds", "`min` must be less than `max` along every axis"));
    }
    let all = solids.bounds();
    let (low, high) = (asked.min.max(content.bounds().min), asked.max.min(content.bounds().max));
    let (low, high) = (low.max(all.min), high.min(all.max));
    Ok(if low.cmple(high).all() { Aabb::new(low, high) } else { Aabb::EMPTY })
}
