//! The narrow phase: where a body touches other solids, or will within the tick.
//!
//! Every solid is convex pieces, and every pair of pieces takes the same steps. It is swept, with its turning, to the
//! time of impact ([`toi`]). The best axis there is the normal ([`axis`]), the faces that it picks are clipped to each
//! other ([`clip`]), and points that share a normal are reduced to manifolds ([`groups`], [`manifold`]). A point's depth is always
//! measured along the normal that it is given.
//!
//! Contacts are speculative: a point that is still apart lets the gap close and no more, so nothing has to overlap
//! first, and no speed tunnels. The solver sees a point as an endless plane, approached in a straight line. So each
//! gap is stated as the one from which that straight line arrives when the sweep did; and a pair that the sweep found
//! to pass is given a gap that its present motion cannot close.
//!
//! Pieces that adjoin have edges and faces that nothing can touch, and whose normals would trip a body. Two rules keep
//! those out. A triangle knows its neighbours, and leaves to them the normals that are theirs. And a piece that lies
//! wholly behind the plane of a face that the body meets is in that face's shadow, and is met along that face's normal.
//! The second needs no welding, and holds across objects: it is why a level behaves the same however it is built.

mod axis;
mod clip;
mod dip;
mod groups;
mod manifold;
mod pairs;
#[cfg(test)]
mod tests;
mod toi;

use glam::DVec3;

use self::axis::{Axis, Hints};
use self::clip::Clipper;
pub(crate) use self::dip::{Allowance, Dip, first_dip};
use self::groups::{ALIKE, Groups};
pub(crate) use self::manifold::{ContactPoint, MAX_POINTS, Manifold};
use self::pairs::Approach;
pub(crate) use self::pairs::{Mover, Radii};
pub(crate) use self::toi::Path;
use self::toi::{Outcome, Sweep, Target};
use super::Solid;
use super::gjk::Reach;
use super::piece::Piece;
pub(crate) use super::simplex::Seed;
use crate::math::{Vec3, max, min};

/// Points this far apart are kept even at rest, in metres. Smaller: a body that is knocked within a tick
/// overlaps its neighbour first. Larger: more points to solve.
pub(crate) const MARGIN: f32 = 0.02;
/// Each of these is in metres, and at most that share of the thinner piece's inner radius.
///
/// Pieces that are this near touch. Smaller: sweeps take more steps. Larger: normals on curves are off.
const SLOP: (f64, f64) = (2e-4, 0.005);
/// How deep a turning corner may dip unseen. Smaller: sweeps take more steps.
const MISS: (f64, f64) = (1e-3, 0.05);
/// The highest lip that a body skims. Smaller: a loaded crate catches on seams. Larger: it jumps kerbs.
const LIP: (f64, f64) = (0.004, 0.15);
/// The deepest that a face may push out a body that is nearer to leaving by its edge. Larger: a face that it overhangs
/// flings it.
const DENT: (f64, f64) = (0.016, 0.5);
/// For an overlap that is deeper than this when it is first seen, every way out is tried, in metres. Larger: it may take a longer one.
const FRESH: f64 = 0.002;
/// A piece that is this far from a body is not what supports it, in metres. Smaller: what settles on it sinks in.
const CLEAR: f32 = 0.008;
/// Below this travel in a second, its direction is noise, and does not choose between faces. Metres.
const CREEP: f64 = 0.03;
/// How far the normal on a ball or a capsule may lag, in radians. Larger: what is balanced on one is slow to roll off.
const STALEST: f32 = 0.05;

#[inline]
fn scaled((most, share): (f64, f64), thickness: f64) -> f64 {
    if share * thickness < most { share * thickness } else { most }
}

/// [`Manifold::lasting`], for two pieces of which one is curved. The point of a ball or a capsule keeps its place against
/// its core, but that of an oval or a rim runs.
#[inline]
fn lasting(ours: &Piece<'_>, theirs: &Piece<'_>) -> f32 {
    let keeps = ours.has_corners() && theirs.has_corners();
    if keeps { STALEST * (ours.radius + theirs.radius) as f32 } else { 0.0 }
}

/// What is the same for every pair of a tick.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    /// Against gravity; zero without it.
    pub up: Vec3,
    pub dt: f32,
    /// The most that gravity adds to a body's travel in a tick.
    pub fall: f32,
}

/// Two pieces that come near each other within the tick.
#[derive(Clone, Copy)]
struct Encounter<'a> {
    pair: u32,
    sweep: Sweep<'a>,
    outcome: Outcome,
    /// The body's turn and the other's, whether or not they show.
    turns: [DVec3; 2],
    parts: [Option<u16>; 2],
    surfaces: [Option<u16>; 2],
    thickness: f64,
    /// Points that are farther apart than this at the end of the tick are left out.
    near: f32,
    /// Its own normal belongs to a neighbouring triangle.
    buried: bool,
}

/// A plane that a body meets.
#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    /// Of the other solid along the normal, at the start of the tick.
    height: f64,
    /// Only a face casts a shadow.
    is_face: bool,
    /// Of a compound body, the part that meets it.
    part: Option<u16>,
    /// The share of the tick after which the body would be through it by the margin, if nothing stopped it.
    passed: f64,
}

/// Buffers for finding the manifolds between one body and some other solids.
#[derive(Default)]
pub(crate) struct NarrowPhase {
    clipper: Clipper,
    /// Always empty between searches, which borrow its memory.
    encounters: Vec<Encounter<'static>>,
    /// The encounters, by the rank of each.
    order: Vec<(bool, bool, u32, u32)>,
    /// The pairs that strike, or start within the margin.
    met: Vec<u32>,
    planes: Vec<Plane>,
    points: Vec<ContactPoint>,
    groups: Groups,
    manifolds: Vec<Manifold>,
}

/// A search in progress. The solids of one search shadow each other, so they must be such as the body cannot push.
pub(crate) struct Search<'s, 'a> {
    phase: &'s mut NarrowPhase,
    encounters: Vec<Encounter<'a>>,
    setting: Setting,
    /// Whether the body runs into a piece whose own normal was set aside, or whose points may be.
    doubtful: bool,
}

/// An empty list with the memory of this one, for items of another lifetime.
#[inline]
fn reuse<'b>(mut list: Vec<Encounter<'_>>) -> Vec<Encounter<'b>> {
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}

impl NarrowPhase {
    /// Makes room, so that a tick which is busier than any before need not allocate.
    pub fn reserve(&mut self) {
        const ROOM: usize = 64;
        if self.planes.capacity() < ROOM {
            self.groups.reserve(ROOM);
            self.encounters.reserve(ROOM);
            self.order.reserve(ROOM);
            self.met.reserve(ROOM);
            self.planes.reserve(ROOM);
            self.points.reserve(ROOM);
            self.clipper.points.reserve(ROOM);
            self.manifolds.reserve(ROOM);
        }
    }

    #[inline]
    pub fn search<'a>(&mut self, setting: Setting) -> Search<'_, 'a> {
        self.met.clear();
        self.planes.clear();
        self.manifolds.clear();
        self.groups.clear();
        Search {
            encounters: reuse(std::mem::take(&mut self.encounters)),
            phase: self,
            setting,
            doubtful: false,
        }
    }

    /// Whether no piece of a pair was struck, or started within the margin, in the last search.
    #[inline]
    pub fn is_clear(&self, pair: u32) -> bool {
        !self.met.contains(&pair)
    }

    /// What the last search found, in the order of their pairs.
    #[inline]
    pub fn manifolds(&self) -> &[Manifold] {
        &self.manifolds
    }
}

impl<'a> Search<'_, 'a> {
    /// Tells of a face that the body, or a part of it, is known to rest on, which shadows what is behind it.
    pub fn rests_on(&mut self, normal: Vec3, point: Vec3, part: Option<u16>) {
        let (normal, point) = (normal.as_dvec3(), point.as_dvec3());
        self.phase.planes.push(Plane {
            normal,
            height: normal.dot(point),
            is_face: true,
            part,
            passed: f64::MAX,
        });
    }

    /// Adds a solid that the body may meet. `guesses` are the normals that they had a tick ago. Two that are one piece
    /// each may start from the seed that this returned then, and are also told a distance that they are at least apart.
    pub fn add(
        &mut self,
        pair: u32,
        [body, other]: [&'a Mover<'a>; 2],
        guesses: &[DVec3],
        seed: Seed,
    ) -> (Seed, f32) {
        let (approach, mut next) = (Approach::of(body, other), (Seed::NONE, 0.0));
        let (near, travel) = (MARGIN + approach.swing, approach.travel.as_dvec3());
        // A blow elsewhere may tip the body onto one of several pieces that it would have stopped short of.
        let is_whole =
            [body, other].iter().all(|it| !matches!(it.solid, Solid::Mesh(_) | Solid::Compound(_)));
        let (lead, seed) = if is_whole { (0.0, seed) } else { (1.0, Seed::NONE) };
        let reach = &Reach { near: near.into(), travel: travel * (1.0 + lead), most: travel.length() };
        let mut is_near = false;
        approach.each_pair(body, other, MARGIN, |pieces, sources| {
            let thickness = approach.thickness(body, other, &sources);
            let hints = Hints { reach, guesses, seed, shallow: 0.5 * thickness };
            let is_new = guesses.is_empty() && seed.is_empty();
            let start = axis::find(
                pieces[0],
                pieces[1],
                if is_new { Hints { shallow: FRESH, ..hints } } else { hints },
            );
            next = (start.seed, start.separation as f32);
            if start.exceeds(reach) {
                return;
            }
            let target =
                Target { gap: 0.0, tolerance: scaled(SLOP, thickness), miss: scaled(MISS, thickness) };
            let sweep = approach.sweep(body, other, pieces);
            let outcome = sweep.run(start, target, hints.shallow);
            next.0 = outcome.axis.seed;
            if let Some(least) = outcome.clearance {
                let closing = max(-travel.dot(start.normal) as f32, 0.0);
                if outcome.time > 0.0 || least as f32 > MARGIN + lead as f32 * closing {
                    return;
                }
            }
            let normal = outcome.axis.normal;
            is_near |= outcome.clearance.is_none() || start.separation as f32 <= MARGIN;
            self.encounters.push(Encounter {
                pair,
                sweep,
                outcome,
                turns: [body.path.turn.as_dvec3(), other.path.turn.as_dvec3()],
                parts: sources.map(|source| source.part()),
                surfaces: sources.map(|source| source.surface()),
                thickness,
                near,
                buried: sources[1].buries(&sweep.theirs, normal, outcome.time, &sweep.ours.piece)
                    || sources[0].buries(&sweep.ours, -normal, outcome.time, &sweep.theirs.piece),
            });
        });
        if is_near {
            self.phase.met.push(pair);
        }
        if is_whole { next } else { (Seed::NONE, 0.0) }
    }

    /// Makes the manifolds. Returns whether the body may run into something that has none.
    #[inline(always)]
    pub fn finish(mut self) -> bool {
        if !self.encounters.is_empty() {
            self.meet_all();
        }
        self.phase.encounters = reuse(self.encounters);
        self.doubtful
    }

    fn meet_all(&mut self) {
        let (encounters, mut order) =
            (std::mem::take(&mut self.encounters), std::mem::take(&mut self.phase.order));
        if let [only] = &encounters[..] {
            self.meet(only);
        } else {
            // A face has its say before any edge, and otherwise what is met first.
            let rank = |(at, it): (u32, &Encounter<'_>)| {
                let is_face = self.phase.clipper.has_face(&it.sweep.theirs.piece, it.normal_at_start());
                (it.buried, !is_face, (it.outcome.time as f32).to_bits(), at)
            };
            order.clear();
            order.extend((0..).zip(&encounters).map(rank));
            order.sort_unstable();
            order.iter().for_each(|rank| self.meet(&encounters[rank.3 as usize]));
        }
        (self.encounters, self.phase.order) = (encounters, order);
        self.phase.groups.reduce(&mut self.phase.manifolds);
    }

    /// Chooses the normal of an encounter, and adds its points.
    fn meet(&mut self, it: &Encounter<'_>) {
        let Outcome { time, axis, clearance } = it.outcome;
        let own = it.normal_at_start();
        let planes = &self.phase.planes;
        if planes.iter().any(|plane| time > 0.0 && time > plane.passed && plane.normal.dot(own) < 0.7) {
            self.doubtful = true;
            return;
        }
        let (ours, theirs) = (it.sweep.ours.at(time), it.sweep.theirs.at(time));
        let is_face = !it.buried && self.phase.clipper.has_face(&theirs, axis.normal);
        let shadows = |plane: &&Plane| {
            plane.is_face
                && plane.normal.dot(own) < if is_face { 0.7 } else { ALIKE.into() }
                && it.sweep.theirs.piece.height(plane.normal) < plane.height + scaled(LIP, it.thickness)
                // One part of a compound may reach over a step whose top another rests on.
                && plane.part == it.parts[0]
        };
        let shadow = planes.iter().find(shadows).map(|plane| it.sweep.theirs.rotation(time) * plane.normal);
        let face = it.buried.then(|| match theirs.is_triangle() {
            true => theirs.normal_toward(ours.middle()),
            false => -ours.normal_toward(theirs.middle()),
        });
        let face = face.filter(|face| shadow.is_none_or(|shadow| shadow.dot(*face) > 0.7));
        let Some(normal) = face.or(shadow).or_else(|| self.skim(it, &ours, &theirs)) else {
            self.doubtful |= !self.add_points(it, &ours, &theirs, it.outcome, is_face) && clearance.is_none();
            return;
        };
        self.doubtful |= clearance.is_none();
        let along = |time: f64, ours: &Piece<'_>, theirs: &Piece<'_>, normal: DVec3| Outcome {
            time,
            axis: Axis::along(ours, theirs, normal),
            clearance,
        };
        if !self.add_points(it, &ours, &theirs, along(time, &ours, &theirs, normal), false)
            && clearance.is_none()
        {
            // It is not over the piece yet, but may be by the end of the tick.
            let (ours, theirs) = (it.sweep.ours.at(1.0), it.sweep.theirs.at(1.0));
            let normal = it.sweep.theirs.rotation(1.0 - time) * normal;
            self.add_points(it, &ours, &theirs, along(1.0, &ours, &theirs, normal), false);
        }
        // Whatever the rules say, it must not sink into a piece that nothing else holds it out of.
        let held = self.phase.groups.least().map_or(0.0, |least| min(least, 0.0));
        if time == 0.0 && axis.separation < f64::from(held) - scaled(LIP, it.thickness) {
            self.add_points(&Encounter { buried: false, ..*it }, &ours, &theirs, it.outcome, false);
        }
    }

    /// A face that two flat pieces barely overlap along all through the tick, and close on less than on their own
    /// axis. This takes a body over the seams between other bodies, which cast no shadows, and from one onto the
    /// level. The level's walls are never skimmed, since those of triangles could not be.
    #[inline]
    fn skim(&self, it: &Encounter<'_>, ours: &Piece<'_>, theirs: &Piece<'_>) -> Option<DVec3> {
        let (axis, lip) = (it.outcome.axis, scaled(LIP, it.thickness));
        if axis.separation < -lip || !ours.is_polyhedron() || !theirs.is_polyhedron() || theirs.is_triangle()
        {
            return None;
        }
        let (travel, creep) =
            (it.sweep.ours.travel - it.sweep.theirs.travel, CREEP * f64::from(self.setting.dt));
        // At rest, they take the face that bears weight.
        let level = self.setting.up.as_dvec3() * (2.0 * creep);
        let closing = |normal: DVec3| if travel.dot(normal) < 0.0 { travel.dot(normal) } else { 0.0 };
        let ease = |normal: DVec3| closing(normal) + level.dot(normal).abs();
        let of_ours = axis::faces_toward(ours, theirs.middle()).map(|normal| -normal);
        let mut best = (ease(axis.normal) + creep, None);
        for normal in axis::faces_toward(theirs, ours.middle()).chain(of_ours) {
            if ease(normal) > best.0
                && normal.dot(axis.normal) < 0.9
                && (!it.sweep.rides || self.setting.up.dot(normal.as_vec3()) > 0.7)
                && Axis::along(ours, theirs, normal).separation + closing(normal) > -lip
            {
                best = (ease(normal), Some(normal));
            }
        }
        best.1
    }

    /// Adds the points at which the pieces, placed at the outcome's time, touch along its axis. Says whether there are any.
    fn add_points(
        &mut self,
        it: &Encounter<'_>,
        ours: &Piece<'_>,
        theirs: &Piece<'_>,
        outcome: Outcome,
        is_face: bool,
    ) -> bool {
        let Outcome { time, mut axis, clearance } = outcome;
        let (phase, normal, sweep) = (&mut *self.phase, axis.normal, &it.sweep);
        // It must not meet a plane that it is only passing. But what was taken to be supported may fall after all, and a
        // substep does not foresee that what rises slows down.
        let leeway = || {
            f64::from(self.setting.up.dot(normal.as_vec3()).abs() * self.setting.fall)
                + scaled(SLOP, it.thickness)
        };
        let is_clear = it.outcome.axis.separation as f32 > CLEAR;
        let clearance = clearance.map(|least| least + if is_clear { leeway() } else { 0.0 });
        let is_own = normal == it.outcome.axis.normal && time == it.outcome.time && !it.buried;
        let mut flat = phase.clipper.touch(ours, theirs, &axis, it.turns[0] - it.turns[1]);
        let travel = (sweep.ours.travel - sweep.theirs.travel).dot(normal);
        let is_blow = time > 0.0 || travel < -scaled(LIP, it.thickness);
        if phase.clipper.points.is_empty() && is_own && clearance.is_none() && (is_blow || !flat) {
            // Corners that meet have no faces in common. Those that only rest edge to edge need no point.
            let gap = ours.gap_near(theirs, normal, axis.separation, axis.seed);
            axis.witness = Some(gap.point + gap.normal * (gap.distance + ours.radius));
            flat = phase.clipper.touch(ours, theirs, &axis, it.turns[0] - it.turns[1]);
        }
        let pivots = [&sweep.ours, &sweep.theirs].map(|side| side.pivot + side.travel * time);
        let (mut passed, mut least) = (f64::MAX, f32::MAX);
        // A blow within the tick spins an ellipsoid about its one point, so it keeps those around that as well.
        let keeps_all = ours.is_oval() || theirs.is_oval();
        phase.points.clear();
        for &(point, gap) in &phase.clipper.points {
            let (anchor, arm) = (point - pivots[0], point - pivots[1]);
            let parting = travel + normal.dot(it.turns[0].cross(anchor) - it.turns[1].cross(arm));
            // Back to the start of the tick, where a point that was on its way out was not behind the plane.
            let floor = clearance.map_or(if gap < 0.0 { gap } else { 0.0 }, |least| least - parting);
            let separation = if gap - parting * time > floor { gap - parting * time } else { floor };
            // A wall that turns may come from any distance. A body's turning is allowed for in `near`.
            let travel = if sweep.rides { travel - normal.dot(it.turns[1].cross(arm)) } else { travel };
            // A straight line takes a wild turn farther than `near` allows for.
            let strikes = is_own && clearance.is_none() && gap < MARGIN.into();
            if keeps_all || strikes || (separation + if travel < 0.0 { travel } else { 0.0 }) < it.near.into()
            {
                phase.points.push(ContactPoint { anchor: anchor.as_vec3(), separation: separation as f32 });
                least = min(least, separation as f32);
                let through = (separation + f64::from(MARGIN)) / -parting;
                passed = if parting < 0.0 && through < passed { through } else { passed };
            }
        }
        // Past a sharp ridge, a triangle's face finds a depth where nothing overlaps.
        let deepest = phase.groups.least().map(|least| min(least, 0.0));
        let is_phantom = |deepest: f32| {
            it.buried
                && least < min(deepest, it.outcome.axis.separation as f32) - scaled(LIP, it.thickness) as f32
        };
        let is_flung = |deepest: f32| deepest < 0.0 && f64::from(least) < -scaled(DENT, it.thickness);
        let too_deep = !is_own && deepest.is_some_and(|deepest| is_phantom(deepest) || is_flung(deepest));
        if phase.points.is_empty() || too_deep {
            return too_deep;
        }
        if is_own && sweep.rides {
            let normal = it.normal_at_start();
            phase.planes.push(Plane {
                normal,
                height: sweep.theirs.piece.height(normal),
                is_face,
                part: it.parts[0],
                passed,
            });
        }
        let manifold = Manifold {
            pair: it.pair,
            normal: normal.as_vec3(),
            offset: (pivots[0] - pivots[1] - normal * if is_own { axis.separation } else { 0.0 }).as_vec3(),
            time: if clearance.is_some() { 1.0 } else { time as f32 },
            parts: it.parts,
            lasting: if flat { f32::MAX } else { lasting(ours, theirs) },
            on_face: is_face,
            ..Manifold::default()
        };
        self.doubtful |= phase.groups.add(manifold, it.surfaces, &phase.points, least);
        true
    }
}

impl Encounter<'_> {
    /// Its normal, turned back with the other solid to the start of the tick.
    #[inline]
    fn normal_at_start(&self) -> DVec3 {
        let Outcome { time, axis, .. } = self.outcome;
        if time == 0.0 { axis.normal } else { self.sweep.theirs.rotation(time).conjugate() * axis.normal }
    }
}
