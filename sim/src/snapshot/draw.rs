//! A game's own debug lines and labels.

use super::{Anchor, DebugKind, DebugLine, HudItem, Snapshot};
use crate::geometry::{Pen, Solid};
use crate::math::{Quat, Vec3, min};
use crate::world::error::catching;
use crate::{Aabb, Rules, Transform, World};

type Draw = dyn Fn(&World, &mut DebugDraw<'_>) + Send + Sync;

#[derive(Default)]
struct Drawers(Vec<Box<Draw>>);

/// Text at a place in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLabel {
    /// Metres.
    pub position: Vec3,
    /// Plain text.
    pub text: String,
    /// Linear RGB.
    pub color: [f32; 3],
}

/// What a game draws with: see [`Rules::debug_draw`]. Colours are linear RGB. What is not finite is left out.
#[derive(Debug)]
pub struct DebugDraw<'a> {
    lines: &'a mut Vec<DebugLine>,
    labels: &'a mut Vec<DebugLabel>,
}

impl DebugDraw<'_> {
    /// A straight line.
    pub fn line(&mut self, from: Vec3, to: Vec3, color: [f32; 3]) {
        self.with_pen(color, |pen| pen.line(from, to));
    }

    /// A line with a head at `to`.
    pub fn arrow(&mut self, from: Vec3, to: Vec3, color: [f32; 3]) {
        self.with_pen(color, |pen| arrow(pen, from, to));
    }

    /// The outline of a ball.
    pub fn sphere(&mut self, center: Vec3, radius: f32, color: [f32; 3]) {
        self.with_pen(color, |pen| pen.rounded(&Transform::at(center).scale(Vec3::splat(radius)), 0.0));
    }

    /// The edges of a box that lies along the world's axes.
    pub fn aabb(&mut self, aabb: Aabb, color: [f32; 3]) {
        self.with_pen(color, |pen| cuboid(pen, &aabb, &Transform::IDENTITY));
    }

    /// Text that is shown above a point.
    pub fn label(&mut self, position: Vec3, text: impl Into<String>, color: [f32; 3]) {
        self.labels.extend(position.is_finite().then(|| DebugLabel { position, text: text.into(), color }));
    }

    fn with_pen(&mut self, color: [f32; 3], draw: impl FnOnce(&mut Pen<'_>)) {
        let kind = DebugKind::Game(color.map(|channel| (channel * 255.0).round() as u8));
        draw(&mut Pen(&mut |from, to| {
            self.lines.extend((from.is_finite() && to.is_finite()).then_some(DebugLine { from, to, kind }))
        }));
    }
}

impl Rules {
    /// Adds a function that draws lines and labels. It runs only when debug lines are asked for, and it cannot change
    /// the world, so it is no part of any checksum or recording.
    ///
    /// ```
    /// use tickwork_sim::math::Vec3;
    /// use tickwork_sim::{Character, Rules};
    ///
    /// fn register(rules: &mut Rules) {
    ///     rules.debug_draw(|world, draw| {
    ///         for id in world.objects_with::<Character>() {
    ///             let Ok(at) = world.transform(id) else { continue };
    ///             draw.arrow(at.position, at.position + at.forward(), [1.0, 0.5, 0.0]);
    ///             draw.label(at.position + Vec3::Y * 2.0, world.label(id), [1.0; 3]);
    ///         }
    ///     });
    /// }
    /// ```
    pub fn debug_draw(&mut self, draw: impl Fn(&World, &mut DebugDraw<'_>) + Send + Sync + 'static) {
        self.extensions.of::<Drawers>().0.push(Box::new(draw));
    }
}

/// A fault in the game's drawing is shown in its place, and stops nothing.
pub(super) fn of_game(world: &World, Snapshot { debug, labels, hud, .. }: &mut Snapshot) {
    for draw in world.rules.extensions.get::<Drawers>().iter().flat_map(|it| &it.0) {
        let drawn = catching(|| {
            draw(world, &mut DebugDraw { lines: debug, labels });
            Ok(())
        });
        hud.extend(drawn.err().map(|error| HudItem::new(Anchor::Top, format!("the debug drawing {error}"))));
    }
}

pub(super) fn arrow(pen: &mut Pen<'_>, from: Vec3, to: Vec3) {
    /// The longest head, in metres.
    const HEAD: f32 = 0.12;
    pen.line(from, to);
    let Some(way) = (to - from).try_normalize() else { return };
    let (size, (across, up)) = (min(HEAD, from.distance(to) * 0.3), way.any_orthonormal_pair());
    for side in [across, -across, up, -up] {
        pen.line(to, to + (side * 0.4 - way) * size);
    }
}

/// The edges of a box that is given in the space of `frame`.
pub(super) fn cuboid(pen: &mut Pen<'_>, aabb: &Aabb, frame: &Transform) {
    let solid = Solid::Box { center: aabb.center(), rotation: Quat::IDENTITY, half: aabb.size() * 0.5 };
    solid.outline(&mut Pen(&mut |from, to| pen.line(frame.to_world(from), frame.to_world(to))));
}
