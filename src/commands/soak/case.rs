//! Generated cases: things that are thrown, dropped on each other, heaped or jointed, and characters that wander.

use tickwork_sim::math::{self, Vec3, vec3};
use tickwork_sim::{Cast, Filter, Rng, Shape, World};

use super::text::{Files, list, turn};

/// What happens in a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plot {
    Throw,
    Landing,
    Heap,
    Chain,
    Walk,
}

/// Some objects, on a layer of their own so that many cases can share a level.
pub(super) struct Case {
    pub plot: Plot,
    pub files: Files,
    pub names: Vec<String>,
    /// Whether anything takes its energy away.
    pub settles: bool,
}

/// Writes one case.
pub(super) struct Author<'a> {
    pub rng: &'a mut Rng,
    /// The level alone, with an inside where it has one.
    pub level: &'a World,
    /// Proposes a place for something to start.
    pub place: &'a dyn Fn(&mut Rng) -> Vec3,
    pub layer: u32,
}

/// A body that is about to be written.
struct Prop {
    shape: String,
    /// Holds it, about its origin.
    radius: f32,
    position: Vec3,
    degrees: Vec3,
    mass: f32,
    velocity: Vec3,
    /// Degrees a second.
    spin: Vec3,
    restitution: f32,
}

impl Author<'_> {
    /// From 10^`low` to 10^`high`, evenly in the exponent.
    fn magnitude(&mut self, low: f32, high: f32) -> f32 {
        math::powf(10.0, self.rng.range(low..high))
    }

    fn vector(&mut self, low: f32, high: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.rng.range(low..high)))
    }

    /// `None` if no room was found for it.
    pub fn write(&mut self) -> Option<Case> {
        let plot = match self.rng.below(100) {
            0..70 => Plot::Throw,
            70..90 => Plot::Landing,
            90..92 => Plot::Heap,
            92..98 => Plot::Chain,
            _ => Plot::Walk,
        };
        let mut case = Case { plot, files: Files::default(), names: Vec::new(), settles: true };
        match plot {
            Plot::Throw => self.throw(&mut case),
            Plot::Landing => self.column(&mut case, 2),
            Plot::Heap => self.column(&mut case, 8),
            Plot::Chain => self.chain(&mut case),
            Plot::Walk => self.walk(&mut case),
        }?;
        Some(case)
    }

    /// A place where a ball touches nothing.
    fn room_for(&mut self, radius: f32) -> Option<Vec3> {
        (0..50).map(|_| (self.place)(self.rng)).find(|&place| is_free(self.level, place, radius))
    }

    /// One convex shape's key, for something that fits in a box of this size.
    fn convex(&mut self, case: &mut Case, size: Vec3) -> String {
        match self.rng.below(7) {
            0 | 1 => format!("box = {}", list(size)),
            2 => format!("sphere = {:?}", 0.5 * size.min_element()),
            3 => format!("capsule = {{ radius = {:?}, height = {:?} }}", 0.45 * size.min_element(), size.y),
            4 => format!(
                "cylinder = {{ radius = {:?}, height = {:?} }}",
                0.5 * math::min(size.x, size.z),
                size.y
            ),
            5 => format!("ellipsoid = {}", list(size * 0.5)),
            _ => {
                // Six far corners keep its origin well inside, and a few more make it lopsided.
                let mut corners: Vec<_> = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect();
                corners.extend(
                    (0..3 * self.rng.below(7)).map(|_| self.rng.direction() * self.rng.range(0.9..1.0)),
                );
                let triangles: Vec<_> =
                    corners.chunks(3).map(|it| [0, 1, 2].map(|at| it[at] * size * 0.5)).collect();
                let name = format!("hull{}-{}", self.layer, case.files.meshes.len());
                format!("hull = {}", case.files.mesh(&name, &triangles))
            }
        }
    }

    /// Something of about this size, at rest at the origin. Its thinnest side may be a tenth of that, or less.
    fn prop(&mut self, case: &mut Case, size: f32) -> Prop {
        let slender = if self.rng.chance(0.3) { 0.08 } else { 0.4 };
        let extents = (self.vector(slender, 1.0) * size).max(Vec3::splat(0.02));
        let (shape, radius) = if self.rng.chance(0.12) {
            let parts = (0..2 + self.rng.below(3)).map(|_| {
                let (position, degrees) = (self.vector(-0.3, 0.3) * size, self.vector(0.0, 360.0));
                format!(
                    "\n  {{ {}, position = {}, rotation = {} }},",
                    self.convex(case, extents * 0.7),
                    list(position),
                    list(degrees)
                )
            });
            (format!("parts = [{}\n]", parts.collect::<String>()), 0.35 * extents.length() + 0.52 * size)
        } else {
            (self.convex(case, extents), 0.5 * extents.length())
        };
        let degrees = if self.rng.chance(0.2) { Vec3::ZERO } else { self.vector(0.0, 360.0) };
        let restitution = if self.rng.chance(0.7) { 0.0 } else { self.rng.range(0.0..0.8) };
        let (position, velocity, spin) = (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
        Prop { shape, radius, position, degrees, mass: self.magnitude(0.0, 2.0), velocity, spin, restitution }
    }

    fn start(&self, case: &mut Case, position: Vec3, degrees: Vec3) {
        let name = format!("it{}-{}", self.layer, case.names.len());
        case.files.object(&name, position, degrees);
        case.files.line(format_args!("layers = [{0}]\ncollides_with = [0, {0}]", self.layer));
        case.names.push(name);
    }

    fn add(&mut self, case: &mut Case, prop: &Prop) {
        self.start(case, prop.position, prop.degrees);
        let (friction, rolling) = (self.rng.range(0.15..1.5), if self.rng.chance(0.3) { 0.02 } else { 0.1 });
        let Prop { shape, mass, velocity, spin, restitution, .. } = prop;
        case.files.line(format_args!(
            "shape = {{ {shape} }}\nsurface = {{ friction = {friction:?}, restitution = {restitution:?} }}"
        ));
        let (velocity, spin) = (list(*velocity), list(*spin));
        case.files.line(format_args!("body = {{ mass = {mass:?}, velocity = {velocity}, spin = {spin}, rolling_resistance = {rolling:?} }}"));
    }

    fn throw(&mut self, case: &mut Case) -> Option<()> {
        let size = self.magnitude(-1.3, 0.2);
        let mut prop = self.prop(case, size);
        prop.position = self.room_for(prop.radius)?;
        prop.velocity = self.rng.direction() * self.magnitude(-0.5, 1.6);
        prop.spin = self.rng.direction() * self.magnitude(1.0, 3.2) * f32::from(self.rng.chance(0.8));
        if self.rng.chance(0.03) {
            (prop.restitution, case.settles) = (1.0, false);
        }
        self.add(case, &prop);
        Some(())
    }

    /// Things one above another, as many of `count` as there is room for.
    fn column(&mut self, case: &mut Case, count: usize) -> Option<()> {
        let size = if count > 2 { self.rng.range(0.2..0.5) } else { self.magnitude(-0.9, 0.1) };
        let mut foot = self.room_for(size)? - Vec3::Y * size;
        for _ in 0..count {
            let size = size * self.rng.range(0.7..1.3);
            let mut prop = self.prop(case, size);
            prop.position =
                foot + (self.vector(-0.2, 0.2) * size).with_y(prop.radius + self.rng.range(0.01..0.2));
            let rise = prop.position - foot;
            if !is_free(self.level, prop.position, prop.radius)
                || self.level.cast(Cast::ray(foot, rise, rise.length()), &Filter::default()).is_some()
            {
                break;
            }
            foot.y = prop.position.y + prop.radius;
            self.add(case, &prop);
        }
        (!case.names.is_empty()).then_some(())
    }

    /// Limbs or small bodies in a row, each jointed to the one before, and the first perhaps to the world.
    fn chain(&mut self, case: &mut Case) -> Option<()> {
        let (count, size, mass) =
            (2 + self.rng.below(4), self.rng.range(0.15..0.4), self.magnitude(0.0, 1.0));
        let (degrees, velocity) = (self.vector(0.0, 360.0), self.rng.direction() * self.rng.range(0.0..4.0));
        let (is_hung, has_limbs, pitch) = (self.rng.chance(0.6), self.rng.chance(0.4), 2.4 * size);
        let way = turn(degrees) * Vec3::Y;
        let mut position = self.room_for(0.5 * pitch * count as f32 + 0.2 * size)?
            - way * (0.5 * pitch * (count - 1) as f32);
        let heft = 3.0 * mass * size * count as f32;
        for number in 0..count {
            let mut prop = self.prop(case, size);
            if has_limbs {
                // It reaches from one joint to the next, as the parts of a ragdoll do.
                let extents = (self.vector(0.2, 0.8) * size).with_y(0.95 * pitch);
                (prop.shape, prop.degrees) = (self.convex(case, extents), degrees);
            }
            let (mass, velocity) =
                (mass * self.magnitude(0.0, 1.0), if is_hung { Vec3::ZERO } else { velocity });
            self.add(case, &Prop { position, mass, velocity, ..prop });
            if number > 0 || is_hung {
                let anchor = turn(prop.degrees).conjugate() * (way * (-0.5 * pitch));
                let to = (number > 0).then(|| format!(", to = \"{}\"", case.names[number as usize - 1]));
                let keys = self.joint(heft);
                let (anchor, axis) = (list(anchor), list(self.rng.direction()));
                case.files.line(format_args!(
                    "joints = [{{ {keys}, anchor = {anchor}, axis = {axis}{} }}]",
                    to.unwrap_or_default()
                ));
            }
            position += way * pitch;
        }
        Some(())
    }

    /// The keys of a joint that friction brings to rest, for a chain of about this mass times length.
    fn joint(&mut self, heft: f32) -> String {
        let (friction, low, high) =
            (heft * self.rng.range(0.5..3.0), self.rng.range(-1.0..0.0), self.rng.range(0.0..1.0));
        match self.rng.below(7) {
            0 => "kind = \"fixed\"".to_owned(),
            1 => format!("kind = \"hinge\", friction = {friction:?}"),
            2 => format!(
                "kind = \"hinge\", friction = {friction:?}, limits = [{:?}, {:?}]",
                low * 200.0,
                high * 200.0
            ),
            3 => format!(
                "kind = \"slider\", friction = {friction:?}, limits = [{:?}, {:?}]",
                low * 0.3,
                high * 0.3
            ),
            4 => format!("kind = \"ball\", friction = {friction:?}"),
            _ => {
                let swing = self.rng.range(5.0..100.0);
                format!(
                    "kind = \"ball\", friction = {friction:?}, swing = {swing:?}, twist = [{:?}, {:?}]",
                    low * 90.0,
                    high * 90.0
                )
            }
        }
    }

    fn walk(&mut self, case: &mut Case) -> Option<()> {
        let feet = self.room_for(0.95)? - Vec3::Y * 0.9;
        self.start(case, feet, vec3(0.0, 0.0, 0.0));
        case.files.line(format_args!(
            "character = {{ bot = \"wander\", walk_speed = {:?} }}",
            self.rng.range(1.0..9.0)
        ));
        case.settles = false;
        Some(())
    }
}

fn is_free(level: &World, center: Vec3, radius: f32) -> bool {
    level.overlap(Shape::Sphere { radius: radius + 0.01 }, center, &Filter::default()).next().is_none()
}
