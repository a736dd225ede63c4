//! The registers of AArch64.

use std::arch::aarch64::*;

use super::registers::Registers;

pub(super) struct Neon;

// SAFETY: the types have those sizes, and any bits are valid for them.
unsafe impl Registers for Neon {
    type Words = [float32x4_t; 4];
    type Halves = [int16x8_t; 2];

    #[inline]
    #[target_feature(enable = "neon")]
    unsafe fn greater_exponents(largest: Self::Halves, a: Self::Halves, b: u32) -> Self::Halves {
        let half = |i: usize| vmaxq_s16(largest[i], vaddq_s16(a[i], vdupq_n_s16(b as i16)));
        [half(0), half(1)]
    }

    #[inline]
    #[target_feature(enable = "neon")]
    unsafe fn add_terms<const RAISES: bool>(
        totals: Self::Words,
        a: Self::Words,
        b: f32,
        scales: Self::Words,
    ) -> Self::Words {
        let quarter = |i: usize| {
            let products = vmulq_n_f32(a[i], b);
            let terms = match RAISES {
                true => vreinterpretq_f32_s32(vaddq_s32(
                    vreinterpretq_s32_f32(products),
                    vreinterpretq_s32_f32(scales[i]),
                )),
                false => vmulq_f32(products, scales[i]),
            };
            vreinterpretq_f32_s32(vaddq_s32(vreinterpretq_s32_f32(totals[i]), vcvtq_s32_f32(terms)))
        };
        [quarter(0), quarter(1), quarter(2), quarter(3)]
    }
}
