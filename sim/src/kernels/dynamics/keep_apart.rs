//! Continuous collision between bodies.
//!
//! The bodies of a pile only keep each other from passing through, since it would crawl if they were held to more.

use super::contact::Contact;
use super::continuous::Surroundings;
use super::islands::Islands;
use super::{Fixture, RigidBody, reserve};
use crate::geometry::SweepAndPrune;
use crate::geometry::narrow::{Allowance, Dip, MARGIN, Mover, first_dip};
use crate::math::{max, min};
use crate::{Aabb, Velocity};

/// How deep a body may go into another.
const INTO_BODIES: Allowance = Allowance { share: 0.6, most: f32::MAX, least: 0.0 };
/// And into one that was expected to get out of the way, but that the level has stopped or a blow has deflected.
const INTO_BLOCKED: Allowance = Allowance { most: MARGIN, ..INTO_BODIES };
/// Stopping one body may put it in the way of another, and so on for this many. Fewer: a long train passes through itself.
const MOST_ROUNDS: usize = 8;
/// The most pairs that are looked at, for each body.
const MOST_PAIRS: usize = 64;

/// What has become of a body in the tick.
#[derive(Clone, Copy)]
struct Fate {
    /// Whether it has strayed so far that it may have passed through another.
    strayed: bool,
    /// Whether the level has stopped it well short.
    blocked: bool,
    /// Whether a blow has turned it so far aside that it may go deep into one with which it has no contact.
    deflected: bool,
    /// Whether its pairs are listed.
    listed: bool,
}

impl Fate {
    #[inline]
    fn is_suspect(self) -> bool {
        self.strayed || self.deflected
    }
}

/// How far a body may move unforeseen and pass through no other.
#[inline]
fn leeway(body: &RigidBody) -> f32 {
    max(INTO_BODIES.depth(body.mass.inner), MARGIN)
}

/// Whether a body has been stopped short by more than the margin.
#[inline]
fn is_blocked(body: &RigidBody, dt: f32) -> bool {
    let speed = |Velocity { linear, spin }: Velocity| linear.length() + spin.length() * body.mass.outer;
    body.end.lost > 0.0 && body.end.lost * speed(body.end.velocity) * dt > MARGIN
}

/// Buffers.
#[derive(Default)]
pub(super) struct KeepApart {
    /// By body.
    fates: Vec<Fate>,
    stopped: Vec<u32>,
    /// By box: its fixture, and whether its pairs are being sought.
    fixtures: Vec<u32>,
    sought: Vec<bool>,
    boxes: Vec<Aabb>,
    pairs: Vec<(u32, u32)>,
    pruner: SweepAndPrune,
}

impl KeepApart {
    /// Stops each two bodies that would pass into each other, and returns them in order.
    pub fn run(
        &mut self,
        bodies: &mut [RigidBody],
        (fixtures, contacts, islands): (&[Fixture], &[Contact], &Islands),
        surroundings: &dyn Surroundings,
        dt: f32,
    ) -> &[u32] {
        reserve(&mut self.stopped, 2, bodies.len());
        self.stopped.clear();
        reserve(&mut self.fates, 1, bodies.len());
        self.fates.clear();
        self.fates.extend((0..).zip(bodies.iter().zip(fixtures)).map(|(index, (body, own))| {
            let blocked = is_blocked(body, dt);
            let is_in_few = || islands.list()[islands.of(index) as usize].is_small();
            let deflected = !body.jointed && body.deviates(&own.path, 2.0 * MARGIN) && is_in_few();
            Fate {
                strayed: blocked || body.deviates(&own.path, leeway(body)),
                blocked,
                deflected,
                listed: false,
            }
        }));
        if !self.fates.iter().any(|fate| fate.is_suspect()) {
            return &self.stopped;
        }
        self.enclose(bodies, fixtures);
        for round in 0..MOST_ROUNDS {
            self.find_pairs(bodies, fixtures, surroundings);
            let before = self.stopped.len();
            for at in 0..self.pairs.len() {
                let pair = <[u32; 2]>::from(self.pairs[at]).map(|at| &fixtures[at as usize]);
                let ends = pair.map(|it| it.body as usize);
                let Some((allowance, is_unforeseen)) = self.allowance(pair, bodies, contacts) else {
                    continue;
                };
                let [ours, theirs] = pair.map(|it| Mover {
                    path: bodies[it.body as usize].path(),
                    ..it.mover(surroundings.geometry())
                });
                let Some(Dip { time, .. }) = first_dip(&ours, &theirs, allowance) else { continue };
                for at in ends {
                    // Where they started, they were apart.
                    bodies[at].stop(if round + 1 < MOST_ROUNDS { time } else { 0.0 });
                    self.fates[at].strayed = true;
                    self.fates[at].deflected |= is_unforeseen;
                    self.stopped.push(at as u32);
                }
            }
            if self.stopped.len() == before {
                break;
            }
        }
        self.stopped.sort_unstable();
        self.stopped.dedup();
        &self.stopped
    }

    /// How deep two may go into each other, and whether a blow has sent them together with no contact to foresee it.
    /// `None` if they need no sweep.
    #[inline]
    fn allowance(
        &self,
        pair: [&Fixture; 2],
        bodies: &[RigidBody],
        contacts: &[Contact],
    ) -> Option<(Allowance, bool)> {
        let fates = pair.map(|it| self.fates[it.body as usize]);
        let [a, b] = pair.map(|it| &bodies[it.body as usize]);
        if !fates.iter().any(|fate| fate.is_suspect()) || a.carried && b.carried {
            return None;
        }
        let swing = |body: &RigidBody| body.radii().swing(body.end.turn);
        let motion = a.end.shift.distance(b.end.shift) + swing(a) + swing(b);
        let ids = (pair[0].id.min(pair[1].id), pair[0].id.max(pair[1].id));
        let is_unforeseen = motion >= MARGIN
            && fates.iter().any(|fate| fate.deflected)
            && contacts.binary_search_by_key(&ids, Contact::pair).is_err();
        if is_unforeseen || fates.iter().any(|fate| fate.blocked) {
            return (motion >= MARGIN).then_some((INTO_BLOCKED, is_unforeseen));
        }
        let has_strayed = fates.iter().any(|fate| fate.strayed);
        (has_strayed && motion >= min(leeway(a), leeway(b))).then_some((INTO_BODIES, false))
    }

    /// Puts a box round the path of each fixture, and starts with no pairs.
    fn enclose(&mut self, bodies: &[RigidBody], fixtures: &[Fixture]) {
        reserve(&mut self.fixtures, 1, bodies.len());
        reserve(&mut self.sought, 1, bodies.len());
        reserve(&mut self.boxes, 1, bodies.len());
        reserve(&mut self.pairs, 4, bodies.len());
        self.fixtures.clear();
        self.boxes.clear();
        self.pairs.clear();
        for (index, body) in bodies.iter().enumerate() {
            for at in body.fixtures(index) {
                self.fixtures.push(at as u32);
                self.boxes.push(fixtures[at].swept(&fixtures[at].aabb, &body.path()));
            }
        }
    }

    /// Adds the fixtures whose paths cross, of which one has become a suspect.
    fn find_pairs(&mut self, bodies: &[RigidBody], fixtures: &[Fixture], surroundings: &dyn Surroundings) {
        let Self { pruner, boxes, fixtures: listed, pairs, sought, fates, .. } = self;
        sought.clear();
        for (index, (body, fate)) in bodies.iter().zip(fates).enumerate() {
            let is_new = !fate.listed && fate.is_suspect();
            fate.listed |= is_new;
            sought.extend(body.fixtures(index).map(|_| is_new));
        }
        if !sought.contains(&true) {
            return;
        }
        pruner.overlaps_of(boxes, sought, |first, second| {
            let pair = (listed[first as usize], listed[second as usize]);
            let (ours, theirs) = (&fixtures[pair.0 as usize], &fixtures[pair.1 as usize]);
            let [a, b] = [ours, theirs].map(|it| &bodies[it.body as usize]);
            // Two that start in one place have no sides to keep to.
            let are_apart = || {
                a.center.distance(b.center) > min(a.mass.inner, b.mass.inner) || a.mass.relief >= a.mass.outer
            };
            if ours.body != theirs.body
                && ours.collider.meets(&theirs.collider)
                && are_apart()
                && !surroundings.excludes(ours, theirs)
            {
                pairs.push(pair);
            }
            pairs.len() < MOST_PAIRS * bodies.len()
        });
        pairs.sort_unstable();
        pairs.dedup();
    }
}
