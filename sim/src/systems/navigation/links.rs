//! Jumps, drops and lifts: trying them while baking, and crossing them in a tick.

use serde::{Deserialize, Serialize};

use super::level::Surveyor;
use super::regions::Way;
use super::system::{Stage, Walker};
use super::walking::give_way_up;
use super::{Navigation, Size};
use crate::kernels::character::{GroundState, MotionState};
use crate::kernels::navigation::{Level, Link, Place, level, raised};
use crate::math::{Vec2, Vec3, max, min};
use crate::scene::check::{Checked, Invalid};
use crate::scene::proxy::Proxy;
use crate::scene::{CharacterDef, NavigationDef};
use crate::{Content, limits};

/// How high above its higher end a jump is tried, in turn: each a share of its length, and one of a character's height.
const ARCS: [(f32, f32); 5] = [(0.2, 0.25), (0.3, 0.6), (0.1, 0.1), (0.4, 1.2), (0.6, 2.0)];
/// Seconds that a jump or a drop may take.
const LONGEST_FLIGHT: f32 = 20.0;
/// Seconds for which an agent waits for a lift, or for it to get there.
const LONGEST_WAIT: f32 = 60.0;
/// How far a lift that is at rest may be from the end of its link, in radii.
const DOCK: f32 = 5.0;

/// An agent on a link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Crossing {
    pub step: u32,
    /// Since it began, or boarded.
    ticks: u32,
    aboard: bool,
}

/// The velocity that flies from one point to another, by way of a top that is `rise` above the higher.
fn arc(from: Vec3, to: Vec3, rise: f32, gravity: Vec3) -> Vec3 {
    let (pull, top) = (max(-gravity.y, 1e-3), max(from.y, to.y) + max(rise, 1e-3));
    let (up, down) = ((2.0 * (top - from.y) / pull).sqrt(), (2.0 * (top - to.y) / pull).sqrt());
    let velocity = raised(level(to - from) / (up + down) - level(gravity) * (up + down) * 0.5, pull * up);
    velocity.clamp_length_max(limits::SPEED * 0.5)
}

/// The level velocity that goes towards a point, and stops on it.
fn toward(from: Vec3, to: Vec3, speed: f32, dt: f32) -> Vec2 {
    (level(to - from) / dt).clamp_length_max(speed)
}

fn is_at(feet: Vec3, end: Vec3, size: &Size) -> bool {
    level(feet - end).length() <= 2.0 * size.config.radius
        && (feet.y - end.y).abs() <= 1.5 * size.config.tolerance()
}

/// Adds to each mesh the links that a character of its size gets across. One that none does is an error.
pub(super) fn bake(content: &Content, navigation: &mut Navigation, def: &mut NavigationDef) -> Checked {
    let Navigation { sizes, regions, solids, .. } = navigation;
    for (at, link) in def.links.iter().enumerate() {
        let region = def.areas.len() + at;
        let mut first_fault = None;
        let mut is_used = false;
        for (size, polygons) in sizes.iter().zip(&mut def.baked) {
            let mut trial =
                Trial { surveyor: Surveyor::new(solids, &content.geometry, &size.config), content, size };
            match trial.ways(regions[region].way, [link.from, link.to], link.two_way) {
                Ok(ways) => {
                    let (zone, region) = (polygons.zones.len() as u32, region as u32);
                    polygons.zones.push(vec![region]);
                    polygons.links.extend(ways.into_iter().map(|(from, to, rise)| Link {
                        from,
                        to,
                        zone,
                        region,
                        rise,
                    }));
                    is_used = true;
                }
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        if let Some(fault) = first_fault.filter(|_| !is_used) {
            return Err(fault.under(&format!("link.{at}")));
        }
    }
    sizes
        .iter_mut()
        .zip(&def.baked)
        .for_each(|(size, polygons)| *size = Size::new((size.name.take(), size.def), size.config, polygons));
    Ok(())
}

struct Trial<'a> {
    surveyor: Surveyor<'a>,
    content: &'a Content,
    size: &'a Size,
}

impl Trial<'_> {
    /// The ends and the rise of each way of a link.
    fn ways(&mut self, way: Way, [from, to]: [Vec3; 2], two_way: bool) -> Checked<Vec<(Place, Place, f32)>> {
        let (from, to) = (self.end("from", from)?, self.end("to", to)?);
        let ends = [(from, to), (to, from)].into_iter().take(1 + usize::from(two_way));
        ends.map(|(from, to)| Ok((from, to, self.rise(way, from.point, to.point)?))).collect()
    }

    fn end(&mut self, key: &str, point: Vec3) -> Checked<Place> {
        let off =
            || Invalid::new(key, format!("{point} is not on the mesh: put it where a character can stand"));
        let place = self.size.locate(point).ok_or_else(off)?;
        Ok(Place { point: self.surveyor.stand(place.point).map_or(place.point, |it| it.feet), ..place })
    }

    fn rise(&mut self, way: Way, from: Vec3, to: Vec3) -> Checked<f32> {
        let (length, height) = (level(to - from).length(), self.size.config.height);
        let (mut rises, gravity) = (
            ARCS.iter().map(|arc| min(length * arc.0 + height * arc.1, limits::COORDINATE)),
            self.content.settings().gravity,
        );
        let (rise, what) = match way {
            Way::Jump => {
                (rises.find(|&rise| self.lands(from, to, Some(arc(from, to, rise, gravity)))), "jumps")
            }
            Way::Drop => (self.lands(from, to, None).then_some(0.0), "walks off"),
            Way::Walk | Way::Lift(_) => return Ok(0.0),
        };
        rise.ok_or_else(|| {
            Invalid::new("", format!("a character that {what} from {from:.2} does not come down at {to:.2}"))
        })
    }

    /// Whether a character that is launched, or else walks, ends up at `to`.
    fn lands(&mut self, mut feet: Vec3, to: Vec3, launch: Option<Vec3>) -> bool {
        let (settings, speed) = (self.content.settings(), CharacterDef::default().walk_speed);
        let mut motion = launch.map_or(MotionState::default(), |flight| MotionState {
            footing: GroundState::Air,
            flight,
            ..MotionState::default()
        });
        for _ in 0..settings.ticks(LONGEST_FLIGHT) {
            let wish =
                if launch.is_some() { level(motion.flight) } else { toward(feet, to, speed, settings.dt()) };
            feet = self.surveyor.advance(
                feet,
                &mut motion,
                raised(wish, 0.0),
                (settings.gravity, settings.dt()),
            );
            if motion.footing.ground().is_some() && (launch.is_some() || is_at(feet, to, self.size)) {
                return is_at(feet, to, self.size);
            }
        }
        false
    }
}

fn link_of<'a>(stage: &'a Stage<'_>, walker: &Walker<'_>, step: u32) -> (&'a Link, Way) {
    let link = stage.mesh_of(walker.agent).0.mesh.link(step).expect("a corridor's links are checked");
    (link, stage.navigation.regions[link.region as usize].way)
}

/// Whether an agent that is `distance` from a link's start is near enough. Several can wait for a lift.
pub(super) fn can_start(stage: &Stage<'_>, walker: &Walker<'_>, step: u32, distance: f32) -> bool {
    let radii = if let (_, Way::Lift(_)) = link_of(stage, walker, step) { 3.0 } else { 0.25 };
    distance <= radii * walker.me.disc.radius
}

/// Sets an agent off on a link, and returns the level velocity that it wants.
pub(super) fn start(stage: &Stage<'_>, walker: &mut Walker<'_>, step: u32) -> Vec2 {
    if let (link, Way::Jump) = link_of(stage, walker, step) {
        walker.character.launch(arc(walker.transform.position, link.to.point, link.rise, stage.gravity));
    }
    walker.agent.crossing = Some(Crossing { step, ticks: 0, aboard: false });
    Vec2::ZERO
}

/// One tick on a link. Returns the level velocity that the agent wants.
pub(super) fn cross(stage: &Stage<'_>, walker: &mut Walker<'_>, mut crossing: Crossing) -> Vec2 {
    let ((link, way), (size, costs)) = (link_of(stage, walker, crossing.step), stage.mesh_of(walker.agent));
    let (feet, is_grounded) = (walker.transform.position, walker.character.is_grounded());
    crossing.ticks = crossing.ticks.saturating_add(1);
    let (aim, patience) = match way {
        Way::Lift(lift) => {
            let aim = stage.colliders.get(lift).map(|lift| ride(lift, link, size, feet, &mut crossing));
            (aim.filter(|_| crossing.aboard || costs.of(link.zone).is_finite()), LONGEST_WAIT)
        }
        Way::Jump => ((!is_grounded).then_some(feet), LONGEST_FLIGHT),
        Way::Drop | Way::Walk => (Some(link.to.point), LONGEST_FLIGHT),
    };
    walker.agent.crossing = Some(crossing);
    let is_off = walker.character.ground().is_some_and(|ground| way != Way::Lift(ground.object));
    if is_off && is_at(feet, link.to.point, size) {
        walker.agent.crossing = None;
        match &mut walker.agent.corridor {
            Some(corridor) => corridor.cross(&size.mesh),
            None => walker.agent.lose_way(),
        }
    } else if aim.is_none() || crossing.ticks > stage.ticks(patience) {
        let (middle, along) =
            (link.from.point.midpoint(link.to.point), level(link.to.point - link.from.point));
        let aside = raised(along.normalize_or(Vec2::X).perp() * size.config.radius, 0.0);
        give_way_up(walker, [middle - aside, middle + aside]);
    }
    aim.map_or(Vec2::ZERO, |aim| toward(feet, aim, walker.me.speed, stage.dt))
}

/// Where one who takes a lift should be making for.
fn ride(lift: &Proxy, link: &Link, size: &Size, feet: Vec3, crossing: &mut Crossing) -> Vec3 {
    let (radius, step, deck) = (size.config.radius, size.config.step, lift.aabb.max.y);
    let gap = |point: Vec3| level(point.clamp(lift.aabb.min, lift.aabb.max) - point).length();
    let dock = radius * if level(lift.velocity.linear).length() < 0.05 { DOCK } else { 1.5 };
    let is_docked = |end: Place| (deck - end.point.y).abs() <= 0.8 * step + 0.01 && gap(end.point) <= dock;
    let aboard = gap(feet) == 0.0 && (feet.y - deck).abs() <= step + 0.01;
    if aboard && !crossing.aboard {
        (crossing.aboard, crossing.ticks) = (true, 0);
    }
    let (middle, room) = (lift.aabb.center(), level(lift.aabb.size()).min_element() * 0.25);
    let has_come =
        crossing.aboard && !aboard && feet.distance(link.to.point) < feet.distance(link.from.point);
    match () {
        () if has_come || aboard && is_docked(link.to) => link.to.point,
        () if aboard && level(middle - feet).length() <= room => feet,
        () if aboard || is_docked(link.from) => middle,
        () if level(link.from.point - feet).length() <= 3.0 * radius && gap(feet) > radius => feet,
        () => link.from.point,
    }
}
