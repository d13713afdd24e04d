//! What an emitter gives off, as it is authored.

use serde::{Deserialize, Serialize};

use super::TextureId;
use super::check::{self, Checked, Invalid};
use crate::limits;
use crate::math::{Vec3, vec3};

/// The longest that a particle lives, or an emitter's `duration`, in seconds.
const LONGEST: f32 = 3600.0;
/// Steps in a list of sizes or colours.
const STOPS: usize = 16;

/// Particles, which are only seen. Where each one is follows from the tick, a seed and where the emitter has been, so
/// none is stored, and a seek or a rollback shows the same ones again. Lengths are metres, whatever the object's scale.
///
/// ```
/// use tickwork_sim::scene::{LookDef, ObjectDef, Particles};
///
/// let impact = Particles::sparks().rate(0.0).burst(40);
/// let prefab = ObjectDef::default().look(LookDef::default().particles(impact));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Particles {
    /// How many start each second. Default 20.
    pub rate: f32,
    /// How many start together when the emitter does. Default 0.
    pub burst: u32,
    /// Seconds for which `rate` goes on. Default: for ever.
    pub duration: Option<f32>,
    /// False: it waits for [`World::set_emitting`](crate::World::set_emitting). Default true.
    pub emitting: bool,
    /// Seconds that one lives, at most. Default 1.
    pub lifetime: f32,
    /// The full sizes of the box in which they start, in the object's space. Default: a point.
    pub area: Vec3,
    /// Metres a second at the start, at most, in the object's space. Default 1 up.
    pub velocity: Vec3,
    /// The half angle of the cone round `velocity`, in radians. Default 20°.
    pub spread: f32,
    /// From 0 to 1: the share by which a particle's life, speed and size may fall short. Default 0.3.
    pub variation: f32,
    /// Gravity, lift and wind, in the world's space. Default none.
    pub acceleration: Vec3,
    /// Velocity decays as e^(−drag·t). Default 0.
    pub drag: f32,
    /// Metres that one wanders from its course. Default 0.
    pub sway: f32,
    /// Radians a second that one turns on the screen, at most, either way. Default 0.
    pub spin: f32,
    /// Its width, at evenly spaced moments from birth to death. Default 0.1.
    pub sizes: Vec<f32>,
    /// Its linear RGBA, likewise. Default: white, fading out.
    pub colors: Vec<[f32; 4]>,
    /// Draws it as a streak of this many seconds of its motion. Default 0.
    pub stretch: f32,
    /// True: it adds its light to the picture. False, the default: it is lit, and covers what is behind.
    pub glow: bool,
    /// From 0, a smooth dot and the default, to 1, a ragged puff. It has no effect on a `texture`.
    pub noise: f32,
    /// Drawn in place of the dot.
    pub texture: Option<TextureId>,
    /// The columns and rows of `texture`, which are played once over a particle's life. Default 1 and 1.
    pub frames: [u32; 2],
    /// True: they move with the object. False, the default: it leaves them behind.
    pub attached: bool,
    /// Makes it weather: `area` is centred on whoever looks, and repeats without end.
    pub around_view: bool,
    /// Another number gives other particles.
    pub seed: u32,
}

impl Default for Particles {
    fn default() -> Self {
        Self {
            rate: 20.0,
            burst: 0,
            duration: None,
            emitting: true,
            lifetime: 1.0,
            area: Vec3::ZERO,
            velocity: Vec3::Y,
            spread: 20_f32.to_radians(),
            variation: 0.3,
            acceleration: Vec3::ZERO,
            drag: 0.0,
            sway: 0.0,
            spin: 0.0,
            sizes: vec![0.1],
            colors: vec![[1.0; 4], [1.0, 1.0, 1.0, 0.0]],
            stretch: 0.0,
            glow: false,
            noise: 0.0,
            texture: None,
            frames: [1; 2],
            attached: false,
            around_view: false,
            seed: 0,
        }
    }
}

setters!(Particles {
    rate: [f32], burst: [u32], duration: [some f32], emitting: [bool], lifetime: [f32], area: [Vec3],
    velocity: [Vec3], spread: [f32], variation: [f32], acceleration: [Vec3], drag: [f32], sway: [f32], spin: [f32],
    sizes: [into Vec<f32>], colors: [into Vec<[f32; 4]>], stretch: [f32], glow: [bool], noise: [f32],
    texture: [some TextureId], frames: [[u32; 2]], attached: [bool], around_view: [bool], seed: [u32],
});

impl Particles {
    /// A fountain of hot streaks that fall and cool.
    pub fn sparks() -> Self {
        let colors =
            [[8.0, 5.0, 2.0, 1.0], [5.0, 1.6, 0.2, 1.0], [2.5, 0.4, 0.03, 1.0], [1.0, 0.1, 0.0, 0.0]];
        let thrown = Self::default().rate(120.0).lifetime(0.9).velocity(Vec3::Y * 6.0).variation(0.6);
        let falling = thrown.spread(50_f32.to_radians()).acceleration(Vec3::Y * -9.81).drag(0.8);
        falling.sizes([0.04, 0.02]).colors(colors).stretch(0.035).glow(true)
    }

    /// A grey plume that widens and drifts.
    pub fn smoke() -> Self {
        let grey = |shade: f32, alpha| [shade, shade, shade, alpha];
        let colors =
            [(0.08, 0.0), (0.1, 0.7), (0.15, 0.55), (0.2, 0.4), (0.25, 0.25), (0.3, 0.1), (0.3, 0.0)];
        let rising = Self::default().rate(18.0).lifetime(4.0).velocity(Vec3::Y * 1.2).drag(0.6);
        let drifting = rising.acceleration(vec3(0.15, 0.6, 0.0)).sway(0.12).spin(0.6).area(Vec3::splat(0.15));
        drifting.sizes([0.4, 1.3, 2.2]).colors(colors.map(|(shade, alpha)| grey(shade, alpha))).noise(1.0)
    }

    /// Flames about a metre high.
    pub fn fire() -> Self {
        let colors =
            [[2.0, 1.0, 0.2, 0.0], [2.0, 0.7, 0.08, 0.6], [1.4, 0.25, 0.02, 0.5], [0.5, 0.04, 0.0, 0.0]];
        let rising = Self::default().rate(60.0).lifetime(0.9).velocity(Vec3::Y * 0.6).variation(0.4);
        let licking = rising.area(vec3(0.3, 0.05, 0.3)).acceleration(Vec3::Y * 1.8).sway(0.05).spin(2.0);
        licking.sizes([0.5, 0.5, 0.15]).colors(colors).noise(1.0).glow(true)
    }

    /// Steady rain, wherever the view goes.
    pub fn rain() -> Self {
        let falling = Self::weather([0.75, 0.82, 0.95], 0.5).rate(6000.0).lifetime(1.5);
        falling.velocity(vec3(0.9, -10.0, 0.3)).spread(0.02).sizes([0.012]).stretch(0.04)
    }

    /// Slow flakes, wherever the view goes.
    pub fn snow() -> Self {
        let falling = Self::weather([1.3; 3], 1.0).rate(2000.0).lifetime(8.0).variation(0.5);
        falling.velocity(vec3(0.25, -1.2, 0.1)).spread(0.25).sway(0.2).sizes([0.07])
    }

    fn weather([red, green, blue]: [f32; 3], alpha: f32) -> Self {
        let colors = [0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0].map(|share| [red, green, blue, alpha * share]);
        Self::default().area(vec3(24.0, 16.0, 24.0)).around_view(true).colors(colors)
    }

    /// All but whether its texture exists.
    pub(crate) fn check(&self) -> Checked {
        check::within("rate", self.rate, 0.0..=1e6)?;
        check::within("lifetime", self.lifetime, 0.001..=LONGEST)?;
        self.duration.map_or(Ok(()), |seconds| check::within("duration", seconds, 0.0..=LONGEST))?;
        let flowing = self.rate * crate::math::min(self.lifetime, self.duration.unwrap_or(LONGEST));
        let alive = flowing + self.burst as f32;
        if alive > limits::PARTICLES as f32 {
            let key = if flowing > self.burst as f32 { "rate" } else { "burst" };
            let limit = limits::PARTICLES;
            let message = format!("{alive:.0} particles would be alive at once, and the limit is {limit}");
            return Err(Invalid::new(key, message));
        }
        let least = if self.around_view { 0.1 } else { 0.0 };
        for side in self.area.to_array() {
            check::within("area", side, least..=limits::COORDINATE)?;
        }
        check::rate("velocity", self.velocity)?;
        check::rate("acceleration", self.acceleration)?;
        check::within("spread", (self.spread.to_degrees() * 1e3).round() / 1e3, 0.0..=180.0)?;
        check::within("variation", self.variation, 0.0..=1.0)?;
        check::within("noise", self.noise, 0.0..=1.0)?;
        check::within("drag", self.drag, 0.0..=1000.0)?;
        check::within("sway", self.sway, 0.0..=1000.0)?;
        check::within("spin", self.spin.to_degrees(), -1e5..=1e5)?;
        check::within("stretch", self.stretch, 0.0..=10.0)?;
        for (key, count) in [("sizes", self.sizes.len()), ("colors", self.colors.len())] {
            if !(1..=STOPS).contains(&count) {
                return Err(Invalid::new(
                    key,
                    format!("must have from 1 to {STOPS} entries, but has {count}"),
                ));
            }
        }
        self.sizes.iter().try_for_each(|&size| check::within("sizes", size, 0.0..=limits::COORDINATE))?;
        check::color("colors", self.colors.as_flattened())?;
        self.frames.iter().try_for_each(|&count| check::within("frames", count as f32, 1.0..=1024.0))
    }
}
