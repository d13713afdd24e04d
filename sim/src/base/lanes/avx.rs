//! Eight lanes, chosen at run time. `wide` picks its instructions when it is compiled, so a build for any
//! x86-64 would otherwise stop at four.

#![allow(unsafe_code, reason = "SIMD dispatch")]

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};

use bytemuck::cast;
use wide::f32x4;

use super::{Kernel, Lanes};

/// Runs `kernel` in eight lanes, or gives it back if this processor cannot.
pub(super) fn run<K: Kernel>(kernel: K) -> Result<K::Output, K> {
    if is_x86_feature_detected!("avx2") { Ok(kernel.run::<Avx>()) } else { Err(kernel) }
}

// SAFETY, for every block below: the intrinsics touch no memory and need only AVX. The type is private, and
// only the function above hands it out, where AVX2 was detected.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Avx(__m256);

macro_rules! operators {
    ($($name:ident $method:ident $intrinsic:ident),*) => {$(
        impl $name for Avx {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )*};
}

operators!(
    Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps,
    BitAnd bitand _mm256_and_ps
);

impl Neg for Avx {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(unsafe { _mm256_xor_ps(self.0, _mm256_set1_ps(-0.0)) })
    }
}

/// Transposes the low halves as one 4 × 4 matrix, and the high halves as another.
#[inline(always)]
fn transpose([a, b, c, d]: [Avx; 4]) -> [Avx; 4] {
    unsafe {
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c.0, d.0), _mm256_unpackhi_ps(c.0, d.0));
        [
            Avx(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
            Avx(_mm256_shuffle_ps::<0xee>(ab_low, cd_low)),
            Avx(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
            Avx(_mm256_shuffle_ps::<0xee>(ab_high, cd_high)),
        ]
    }
}

#[inline(always)]
fn join(low: f32x4, high: f32x4) -> Avx {
    Avx(unsafe { _mm256_set_m128(cast(high), cast(low)) })
}

impl Lanes for Avx {
    const WIDTH: usize = 8;

    #[inline(always)]
    fn enabled<R>(work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        unsafe { with_avx2(work) }
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self(unsafe { _mm256_sqrt_ps(self.0) })
    }

    // These two instructions are defined as exactly the compare and select that the trait asks for.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        Self(unsafe { _mm256_max_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        Self(unsafe { _mm256_min_ps(self.0, other.0) })
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        Self(unsafe { _mm256_cmp_ps::<_CMP_GT_OQ>(self.0, other.0) })
    }

    #[inline(always)]
    fn choose(self, yes: Self, no: Self) -> Self {
        Self(unsafe { _mm256_blendv_ps(no.0, yes.0, self.0) })
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        unsafe { _mm256_movemask_ps(self.0) as u8 }
    }

    #[inline(always)]
    fn gather(row: impl Fn(usize) -> f32x4) -> [Self; 4] {
        transpose([join(row(0), row(4)), join(row(1), row(5)), join(row(2), row(6)), join(row(3), row(7))])
    }

    #[inline(always)]
    fn scatter(columns: [Self; 4], mut put: impl FnMut(usize, f32x4)) {
        let rows = transpose(columns);
        let mut lane = 0;
        while lane < 4 {
            put(lane, cast(unsafe { _mm256_castps256_ps128(rows[lane].0) }));
            put(lane + 4, cast(unsafe { _mm256_extractf128_ps::<1>(rows[lane].0) }));
            lane += 1;
        }
    }
}
