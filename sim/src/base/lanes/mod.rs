//! SIMD: several numbers worked on at once, with only the operations that give the same bits everywhere.
//!
//! A kernel is written once over [`Lanes`], and [`widest`] runs it four lanes wide, or eight where the processor has
//! AVX2. Lanes never mix, and there is no fused multiply-add or approximate reciprocal, so the width cannot show.

#[cfg(target_arch = "x86_64")]
mod avx;

use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};

use wide::f32x4;

use crate::math::Vec3;

/// The most lanes that any implementation has.
pub(crate) const MAX_WIDTH: usize = 8;

/// Work that can be done in lanes of any width.
pub(crate) trait Kernel {
    type Output;

    fn run<L: Lanes>(self) -> Self::Output;
}

/// Runs `kernel` in the widest lanes that this processor has.
pub(crate) fn widest<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    let kernel = match avx::run(kernel) {
        Ok(output) => return output,
        Err(kernel) => kernel,
    };
    kernel.run::<f32x4>()
}

/// A register of `f32`. Each lane gets what scalar code would, so the width never shows in a result.
pub(crate) trait Lanes:
    Copy
    + Send
    + Sync
    + 'static
    + bytemuck::Pod
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + BitAnd<Output = Self>
{
    const WIDTH: usize;

    /// Runs `work` with this type's instructions enabled. They reach only what is inlined into it, which
    /// is why everything that touches lanes is `#[inline(always)]`.
    fn enabled<R>(work: impl FnOnce() -> R) -> R;
    fn splat(value: f32) -> Self;
    fn root(self) -> Self;
    /// `if self > other { self } else { other }`.
    fn larger(self, other: Self) -> Self;
    /// `if self < other { self } else { other }`.
    fn smaller(self, other: Self) -> Self;
    /// A mask of the lanes where `self > other`.
    fn above(self, other: Self) -> Self;
    /// For a mask: `yes` where it is set, and `no` elsewhere.
    fn choose(self, yes: Self, no: Self) -> Self;
    /// For a mask: a bit for each lane, the first lowest.
    fn bits(self) -> u8;
    /// Turns a row of four numbers for each lane into four registers.
    fn gather(row: impl Fn(usize) -> f32x4) -> [Self; 4];
    /// The inverse of [`gather`](Self::gather).
    fn scatter(columns: [Self; 4], put: impl FnMut(usize, f32x4));

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    /// Scalar code on each lane, for what is too rare to be worth a series.
    #[inline(always)]
    fn each(self, function: impl Fn(f32) -> f32) -> Self {
        let mut rows = [f32x4::ZERO; MAX_WIDTH];
        Self::scatter([self; 4], |lane, row| rows[lane] = f32x4::splat(function(row.as_array()[0])));
        Self::gather(|lane| rows[lane])[0]
    }

    /// For a mask: whether any lane is set.
    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    /// The inverse of [`bits`](Self::bits).
    #[inline(always)]
    fn mask(bits: u8) -> Self {
        if bits == 0 {
            return Self::zero();
        }
        Self::gather(|lane| f32x4::splat((bits >> lane & 1).into()))[0].above(Self::zero())
    }

    #[inline(always)]
    fn numbers(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    #[inline(always)]
    fn numbers_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }

    /// `1 / self`, or 0 where `self` is not above `least`.
    #[inline(always)]
    fn inverse_above(self, least: Self) -> Self {
        self.above(least) & (Self::splat(1.0) / self)
    }
}

impl Lanes for f32x4 {
    const WIDTH: usize = 4;

    #[inline(always)]
    fn enabled<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    // On x86-64 the quick forms are defined as exactly the compare and select that the trait asks for.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if cfg!(target_arch = "x86_64") {
            self.fast_max(other)
        } else {
            self.simd_gt(other).select(self, other)
        }
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if cfg!(target_arch = "x86_64") {
            self.fast_min(other)
        } else {
            self.simd_lt(other).select(self, other)
        }
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        self.simd_gt(other)
    }

    #[inline(always)]
    fn choose(self, yes: Self, no: Self) -> Self {
        self.select(yes, no)
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        self.to_bitmask() as u8
    }

    #[inline(always)]
    fn gather(row: impl Fn(usize) -> f32x4) -> [Self; 4] {
        Self::transpose([row(0), row(1), row(2), row(3)])
    }

    #[inline(always)]
    fn scatter(columns: [Self; 4], mut put: impl FnMut(usize, f32x4)) {
        let rows = Self::transpose(columns);
        put(0, rows[0]);
        put(1, rows[1]);
        put(2, rows[2]);
        put(3, rows[3]);
    }
}

/// Three numbers and a fourth, as [`Lanes::gather`] takes them.
#[inline(always)]
pub(crate) fn row(vector: Vec3, fourth: f32) -> f32x4 {
    f32x4::from([vector.x, vector.y, vector.z, fourth])
}

/// A vector in each lane.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(crate) struct Wide3<L> {
    pub x: L,
    pub y: L,
    pub z: L,
}

impl<L: Lanes> Wide3<L> {
    /// The first three numbers of each lane's row, and the fourth.
    #[inline(always)]
    pub fn gather(row: impl Fn(usize) -> f32x4) -> (Self, L) {
        let [x, y, z, w] = L::gather(row);
        (Self { x, y, z }, w)
    }

    #[inline(always)]
    pub fn scatter(self, fourth: L, put: impl FnMut(usize, f32x4)) {
        L::scatter([self.x, self.y, self.z, fourth], put);
    }

    #[inline(always)]
    pub fn zero() -> Self {
        Self { x: L::zero(), y: L::zero(), z: L::zero() }
    }

    #[inline(always)]
    pub fn splat(vector: Vec3) -> Self {
        Self { x: L::splat(vector.x), y: L::splat(vector.y), z: L::splat(vector.z) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.numbers()[lane], self.y.numbers()[lane], self.z.numbers()[lane])
    }

    /// See [`Lanes::choose`].
    #[inline(always)]
    pub fn choose(mask: L, yes: Self, no: Self) -> Self {
        Self { x: mask.choose(yes.x, no.x), y: mask.choose(yes.y, no.y), z: mask.choose(yes.z, no.z) }
    }

    #[inline(always)]
    pub fn sum(self) -> L {
        self.x + self.y + self.z
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn length(self) -> L {
        self.dot(self).root()
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The product axis by axis.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { x: self.x * other.x, y: self.y * other.y, z: self.z * other.z }
    }

    /// Two unit vectors square to this unit vector and to each other.
    #[inline(always)]
    pub fn tangents(self) -> [Self; 2] {
        let mostly_x = (self.x * self.x).above(L::splat(0.5));
        let first = Self {
            x: mostly_x & self.y,
            y: mostly_x.choose(-self.x, self.z),
            z: mostly_x.choose(L::zero(), -self.y),
        };
        let first = first * (L::splat(1.0) / first.length());
        [first, self.cross(first)]
    }
}

impl<L: Lanes> Add for Wide3<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<L: Lanes> Sub for Wide3<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<L: Lanes> Mul<L> for Wide3<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: L) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}
