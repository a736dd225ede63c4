//! AVX-512 with VBMI and VNNI, as in Ice Lake and Zen 4.

#[path = "zmm.rs"]
mod zmm;

use core::arch::x86_64::*;
use core::mem::transmute;

use zmm::Avx512;

use super::pair::Pair;
use crate::vector::macros::{array_loop, with_intrinsics};
use crate::vector::register::{Register, TRIANGLE};

array_loop!(Pair<Avx512>, Pair<Pair<Avx512>>; is_x86_feature_detected: "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "avx512vnni", "bmi1", "bmi2", "lzcnt", "popcnt");

impl Avx512 {
    with_intrinsics! {
        Avx512, "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vnni";

        fn add_pairs(x; a: Avx512, b: Avx512) -> Avx512 {
            Avx512(_mm512_dpwssd_epi32(x.0, a.0, b.0))
        }

        /// In each lane, the four bytes that start at these bits of it.
        fn bytes_at(x; bits: [u8; 4]) -> Avx512 {
            let low = u64::from(u32::from_le_bytes(bits));
            let starts = (low + 0x2020_2020) << 32 | low;
            Avx512(_mm512_multishift_epi64_epi8(_mm512_set1_epi64(starts as i64), x.0))
        }

        /// By the formula of [`TRIANGLE`]. Bytes 0 and 2 of a lane carry the factors of the two
        /// products, and bytes 1 and 3 the triangles' indices.
        fn squarer(x) -> Avx512 {
            let (a, b) = (x.bytes_at([9, 11, 13, 7]), x.bytes_at([9, 2, 4, 6]));
            let (left, right) = (a.and(Avx512::splat(0x000f_00ff)), b.and(Avx512::splat(0x001e_00ff)));
            let products = _mm512_madd_epi16(left.0, right.0);
            let indices = _mm512_ternarylogic_epi32::<0xca>(_mm512_set1_epi8(7), b.0, a.0);
            // SAFETY: any 64 bytes are a register.
            let table = unsafe { transmute::<[u8; 64], __m512i>(TRIANGLE) };
            let triangles = _mm512_permutexvar_epi8(indices, table);
            let twice = _mm512_dpbusd_epi32(products, triangles, Avx512::splat(0x0100_0100).0);
            Avx512(_mm512_srli_epi32::<1>(twice))
        }
    }
}
