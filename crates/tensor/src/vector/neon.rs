//! The registers of AArch64.

use std::arch::aarch64::*;

use super::registers::Registers;

pub(super) struct Neon;

// SAFETY: the types have those sizes, and any bits are valid for them.
unsafe impl Registers for Neon {
    type Words = [float32x4_t; 4];

    #[inline]
    #[target_feature(enable = "neon")]
    unsafe fn greater_exponents(largest: Self::Words, a: Self::Words, b: u32) -> Self::Words {
        let quarter = |i: usize| {
            let sums =
                vaddq_s16(vreinterpretq_s16_f32(a[i]), vreinterpretq_s16_u32(vdupq_n_u32(b)));
            vreinterpretq_f32_s16(vmaxq_s16(vreinterpretq_s16_f32(largest[i]), sums))
        };
        [quarter(0), quarter(1), quarter(2), quarter(3)]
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
