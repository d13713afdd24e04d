//! Generated models, with the sorts of skeleton that exporters write. Each bone's own axes lie at random.

use std::f32::consts::TAU;
use std::sync::Arc;

use tickwork_sim::math::{Quat, Vec3, max, sin, sin_cos, vec3};
use tickwork_sim::rig::{Clip, Curve, CurveTarget, Joint, KeyInterpolation, Rig, SkinCorner, SkinSample};
use tickwork_sim::scene::ModelDef;
use tickwork_sim::{Bounds, Rng, Transform};

use crate::lab::Figure;

/// A skeleton that is being made.
pub struct Sculpt {
    joints: Vec<Joint>,
    /// By joint, in the model's space.
    places: Vec<Transform>,
    triangles: Vec<[SkinCorner; 3]>,
    curves: Vec<Curve>,
    rng: Rng,
}

impl Sculpt {
    /// With only a `root` on the floor.
    pub fn new(seed: u64) -> Self {
        let joints = vec![Joint::default().name("root")];
        Self {
            joints,
            places: vec![Transform::IDENTITY],
            triangles: vec![],
            curves: vec![],
            rng: Rng::new(seed),
        }
    }

    fn index(&self, name: &str) -> usize {
        self.joints.iter().position(|joint| joint.name == name).unwrap_or_else(|| panic!("no {name}"))
    }

    /// Adds a bone with no skin.
    pub fn helper(&mut self, name: &str, parent: &str, at: Vec3) {
        let (parent, turn) = (self.index(parent), self.rng.direction() * self.rng.range(0.0..3.0));
        let place = Transform::at(at).rotation(Quat::from_scaled_axis(turn));
        self.joints.push(
            Joint::default().name(name).parent(parent as u32).rest(place.relative_to(&self.places[parent])),
        );
        self.places.push(place);
    }

    /// Adds a bone with a closed tube of skin around it, of two radii: the first is across the model where it can be.
    pub fn bone(&mut self, name: &str, parent: &str, [from, to]: [Vec3; 2], radii: [f32; 2]) {
        self.helper(name, parent, from);
        let (joint, along) = (self.joints.len() as u32 - 1, (to - from).normalize());
        let across = if along.x.abs() < 0.9 { Vec3::X } else { Vec3::Z }.reject_from(along).normalize();
        let corner = |(share, width): (f32, f32), at: u32| {
            let (sin, cos) = sin_cos(at as f32 * TAU / 8.0);
            let point = from.lerp(to, share)
                + (across * cos * radii[0] + along.cross(across) * sin * radii[1]) * width;
            (point, [(joint, 1.0), (0, 0.0), (0, 0.0), (0, 0.0)])
        };
        for rings in [(0.0, 0.0), (0.1, 1.0), (0.9, 1.0), (1.0, 0.0)].windows(2) {
            for at in 0..8 {
                let [a, b, c, d] =
                    [(0, at), (0, at + 1), (1, at + 1), (1, at)].map(|it| corner(rings[it.0], it.1));
                self.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
    }

    /// Adds bones from point to point, each under the last.
    pub fn chain(&mut self, names: &[&str], side: &str, parent: &str, points: &[Vec3], radius: f32) {
        let mut parent = parent.to_owned();
        for (at, name) in names.iter().enumerate() {
            let (name, radius) = (format!("{name}{side}"), radius * max(1.0 - 0.12 * at as f32, 0.6));
            self.bone(&name, &parent, [points[at], points[at + 1]], [radius; 2]);
            parent = name;
        }
    }

    /// Has the clip swing a bone about an axis of the model, between two angles.
    pub fn swing(&mut self, name: &str, axis: Vec3, [low, high]: [f32; 2], phase: f32) {
        let (joint, times) = (self.index(name), Vec::from_iter((0..=24).map(|key| key as f32 / 24.0)));
        let key = |time: &f32| {
            let angle = low + (high - low) * (0.5 + 0.5 * sin((time + phase) * TAU));
            let axis = self.places[joint].rotation.conjugate() * axis;
            (self.joints[joint].rest.rotation * Quat::from_axis_angle(axis, angle)).to_array()
        };
        let values = times.iter().flat_map(key).collect();
        self.curves.push(Curve::new(
            CurveTarget::Rotation(joint as u32),
            KeyInterpolation::Linear,
            times,
            values,
        ));
    }

    /// The model, whose one clip is `run`.
    pub fn finish(self, name: &str) -> Figure {
        let clip = Clip::default().name("run").seconds(1.0).curves(self.curves);
        let points: Vec<Vec3> = self.triangles.iter().flatten().map(|corner| corner.0).collect();
        let model = ModelDef::default()
            .rig(Arc::new(Rig::default().joints(self.joints).clips(vec![clip])))
            .bounds(Bounds::fit(&points))
            .skin(SkinSample::of(self.triangles.into_iter()));
        Figure { name: name.to_owned(), model, scale: 1.0, run: 0 }
    }
}

pub const SIDES: [(&str, f32); 2] = [(".l", 1.0), (".r", -1.0)];

/// How a person is rigged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Just the bones that bend, with the arms out level.
    Plain,
    /// Collar bones, fingers, toes, a jaw, IK targets, and twist bones beside the arm's own that have all its skin.
    Detailed,
    /// Each bone of the arm is two, one after the other.
    SerialTwist,
    /// The legs and the spine hang from the root, and so do the feet.
    Loose,
}

/// A person of 1.8 m who faces +Z.
pub fn person(style: Style, seed: u64) -> Sculpt {
    let (mut it, up) = (Sculpt::new(seed), |y: f32| Vec3::Y * y);
    let or_root = |name: &'static str| if style == Style::Loose { "root" } else { name };
    it.bone("hips", "root", [up(0.95), up(1.08)], [0.17, 0.11]);
    it.bone("spine", or_root("hips"), [up(1.06), up(1.24)], [0.15, 0.1]);
    it.bone("chest", "spine", [up(1.24), up(1.5)], [0.18, 0.11]);
    it.bone("neck", "chest", [up(1.5), up(1.58)], [0.05; 2]);
    it.bone("head", "neck", [up(1.58), up(1.8)], [0.09, 0.1]);
    for (side, x) in SIDES {
        let (named, out) = (|name: &str| format!("{name}{side}"), |far: f32| vec3(x * far, 1.44, 0.0));
        arm(&mut it, style, side, out);
        let leg = [(0.92, 0.0), (0.5, 0.0), (0.09, 0.0)].map(|(y, z)| vec3(x * 0.09, y, z));
        it.chain(&["thigh", "shin"], side, or_root("hips"), &leg, 0.07);
        let (ball, shin) = (vec3(x * 0.09, 0.04, 0.17), named("shin"));
        it.bone(
            &named("foot"),
            if style == Style::Loose { "root" } else { &shin },
            [leg[2].with_y(0.06), ball],
            [0.045, 0.035],
        );
        if style == Style::Detailed {
            it.bone(&named("toes"), &named("foot"), [ball, ball + Vec3::Z * 0.05], [0.04, 0.02]);
            it.helper(&named("knee target"), "root", leg[1] + Vec3::Z);
        }
        let phase = 0.25 * x;
        it.swing(&named("arm"), Vec3::Z * -x, [1.0, 1.2], phase);
        it.swing(&named("forearm"), Vec3::Y * -x, [0.3, 1.2], phase);
        if style != Style::Loose {
            it.swing(&named("thigh"), Vec3::X, [-0.6, 0.3], phase);
            it.swing(&named("shin"), Vec3::X, [0.1, 1.1], phase + 0.2);
        }
    }
    if style == Style::Detailed {
        it.bone("jaw", "head", [vec3(0.0, 1.63, 0.02), vec3(0.0, 1.6, 0.11)], [0.04, 0.02]);
    }
    it
}

fn arm(it: &mut Sculpt, style: Style, side: &str, out: impl Fn(f32) -> Vec3) {
    let named = |name: &str| format!("{name}{side}");
    match style {
        Style::Plain | Style::Loose => {
            it.chain(&["arm", "forearm", "hand"], side, "chest", &[0.19, 0.47, 0.73, 0.9].map(out), 0.05);
        }
        Style::SerialTwist => {
            let names = ["collar", "arm", "arm twist", "forearm", "forearm twist", "hand"];
            it.chain(&names, side, "chest", &[0.04, 0.19, 0.33, 0.47, 0.6, 0.73, 0.9].map(out), 0.06);
        }
        Style::Detailed => {
            it.bone(&named("collar"), "chest", [0.03, 0.19].map(&out), [0.05; 2]);
            for (name, parent, span) in [("arm", "collar", [0.19, 0.47]), ("forearm", "arm", [0.47, 0.73])] {
                it.helper(&named(name), &named(parent), out(span[0]));
                let middle = 0.5 * (span[0] + span[1]);
                it.bone(
                    &named(&format!("{name} twist 1")),
                    &named(name),
                    [span[0], middle].map(&out),
                    [0.048; 2],
                );
                it.bone(
                    &named(&format!("{name} twist 2")),
                    &named(name),
                    [middle, span[1]].map(&out),
                    [0.044; 2],
                );
            }
            it.bone(&named("hand"), &named("forearm"), [0.73, 0.82].map(&out), [0.045, 0.02]);
            for finger in 0..5 {
                let points =
                    [0.82, 0.85, 0.875, 0.9].map(|far| out(far) + Vec3::Z * (0.02 * finger as f32 - 0.04));
                it.chain(
                    &["knuckle", "digit", "tip"],
                    &format!("{finger}{side}"),
                    &named("hand"),
                    &points,
                    0.009,
                );
            }
        }
    }
}

/// A dog, whose legs are bent at rest.
pub fn dog(seed: u64) -> Sculpt {
    let (mut it, axis) = (Sculpt::new(seed), |(y, z): (f32, f32)| vec3(0.0, y, z));
    it.chain(
        &["hips", "spine", "chest"],
        "",
        "root",
        &[-0.4, -0.15, 0.1, 0.4].map(|z| axis((0.55, z))),
        0.14,
    );
    it.chain(&["neck", "head"], "", "chest", &[(0.6, 0.38), (0.72, 0.52), (0.7, 0.8)].map(axis), 0.08);
    it.chain(
        &["tail 1", "tail 2", "tail 3"],
        "",
        "hips",
        &[-0.4, -0.55, -0.7, -0.85].map(|z| axis((0.6, z))),
        0.035,
    );
    for (side, x) in SIDES {
        let leg = |points: [(f32, f32); 4]| points.map(|it| axis(it).with_x(0.1 * x));
        let hind = leg([(0.5, -0.33), (0.3, -0.25), (0.13, -0.36), (0.0, -0.33)]);
        it.chain(&["thigh", "shin", "foot"], side, "hips", &hind, 0.045);
        let fore = leg([(0.5, 0.3), (0.3, 0.25), (0.08, 0.3), (0.0, 0.34)]);
        it.chain(&["arm", "forearm", "hand"], side, "chest", &fore, 0.04);
        it.swing(&format!("thigh{side}"), Vec3::X, [-0.4, 0.4], 0.25 * x);
        it.swing(&format!("arm{side}"), Vec3::X, [-0.4, 0.4], -0.25 * x);
    }
    it
}

/// A snake of forty bones.
pub fn snake(seed: u64) -> Sculpt {
    let (mut it, names) = (Sculpt::new(seed), Vec::from_iter((0..40).map(|at| format!("rib {at}"))));
    let points = Vec::from_iter((0..=40).map(|at| vec3(0.0, 0.08, 1.0 - 0.05 * at as f32)));
    it.chain(&Vec::from_iter(names.iter().map(String::as_str)), "", "root", &points, 0.08);
    names[1..]
        .iter()
        .zip(0..)
        .for_each(|(name, at)| it.swing(name, Vec3::Y, [-0.06, 0.06], 0.05 * at as f32));
    it
}

/// A body with so many pairs of legs.
pub fn crawler(pairs: u32, seed: u64) -> Sculpt {
    let (mut it, half) = (Sculpt::new(seed), 0.05 * pairs as f32 + 0.1);
    it.bone("body", "root", [-half, half].map(|z| vec3(0.0, 0.3, z)), [0.15, 0.1]);
    for ((side, x), pair) in SIDES.into_iter().flat_map(|side| (0..pairs).map(move |pair| (side, pair))) {
        let z = 0.1 * pair as f32 + 0.15 - half;
        let points =
            [(0.14, 0.3, 1.0), (0.4, 0.45, 1.5), (0.7, 0.0, 2.0)].map(|it| vec3(x * it.0, it.1, z * it.2));
        it.chain(&["femur", "tibia"], &format!("{pair}{side}"), "body", &points, 0.03);
        it.swing(&format!("femur{pair}{side}"), Vec3::Y, [-0.1, 0.1], 0.5 * pair as f32);
    }
    it
}

pub fn plain() -> Figure {
    person(Style::Plain, 1).finish("plain")
}

pub fn all() -> Vec<Figure> {
    let people = [Style::Detailed, Style::SerialTwist, Style::Loose]
        .map(|it| person(it, 2).finish(&format!("{it:?}")));
    let beasts = [dog(3).finish("dog"), snake(4).finish("snake"), crawler(4, 5).finish("spider")];
    [plain()].into_iter().chain(people).chain(beasts).collect()
}
