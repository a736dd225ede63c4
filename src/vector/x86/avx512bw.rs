//! AVX-512 without VBMI and VNNI, as in Skylake and Cascade Lake.

#[allow(clippy::duplicate_mod, reason = "each back end needs a register type of its own")]
#[path = "zmm.rs"]
mod zmm;

use core::arch::x86_64::*;
use core::mem::transmute;

use zmm::Avx512;

use super::pair::Pair;
use crate::vector::macros::{array_loop, with_intrinsics};
use crate::vector::register::{Register, TRIANGLE};

array_loop!(Pair<Avx512>; is_x86_feature_detected: "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt");

/// The function in which a caller's own loops are compiled.
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
pub(crate) fn with_features<R>(work: impl FnOnce() -> R) -> R {
    work()
}

impl Avx512 {
    with_intrinsics! {
        Avx512, "avx512f,avx512bw,avx512dq,avx512vl";

        fn add_pairs(x; a: Avx512, b: Avx512) -> Avx512 {
            x.add(Avx512(_mm512_madd_epi16(a.0, b.0)))
        }

        /// The low and the high half of each lane, each shifted right by its own count.
        fn shr_halves(x; low: u32, high: u32) -> Avx512 {
            Avx512(_mm512_srlv_epi16(x.0, Avx512::splat(high << 16 | low).0))
        }

        /// By the formula of [`TRIANGLE`]. Each half of a lane starts as `k[16:1]`, and serves one
        /// product and one triangle.
        fn squarer(x) -> Avx512 {
            let low_half_twice = _mm512_setr4_epi32(0x0100_0100, 0x0504_0504, 0x0908_0908, 0x0d0c_0d0c);
            let k = Avx512(_mm512_shuffle_epi8(x.shr(Avx512::splat(1)).0, low_half_twice));
            let (left, right) = (k.shr_halves(8, 12), k.shr_halves(8, 3).and(Avx512::splat(0x001e_00ff)));
            let products = Avx512(_mm512_madd_epi16(left.0, right.0));

            let (upper, lower) = (k.shr_halves(10, 6), k.shr_halves(1, 5));
            let indices = _mm512_ternarylogic_epi32::<0xca>(_mm512_set1_epi16(7), lower.0, upper.0);
            // SAFETY: any 64 bytes are two half registers.
            let [first, second] = unsafe { transmute::<[u8; 64], [__m256i; 2]>(TRIANGLE) };
            let (first, second) = (_mm512_cvtepu8_epi16(first), _mm512_cvtepu8_epi16(second));
            let triangles = Avx512(_mm512_permutex2var_epi16(first, indices, second));
            products.add_pairs(triangles, Avx512::splat(0x0001_0001)).shr(Avx512::splat(1))
        }
    }
}
