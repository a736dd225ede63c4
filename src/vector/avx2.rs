//! Eight lanes. AVX2 has no rounding toward zero, so it rounds to nearest and steps back.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::isa::Isa;
use super::kernel::{entry_points, intrinsics};
use super::pair::Pair;
use crate::format::{MIN_NORMAL, SIGN};
use crate::rom::packed::PackedTable;

// Four registers at once: the look-up through memory makes the chain longer than AVX-512's.
entry_points!(Pair<Pair<Avx2>>: "avx2", "fma", "f16c");

#[derive(Clone, Copy)]
struct Avx2(__m256i);

impl Avx2 {
    intrinsics! {
        fn floats(self) -> __m256 { _mm256_castsi256_ps(self.0) }
        fn from_floats(floats: __m256) -> Self { Self(_mm256_castps_si256(floats)) }

        /// The low halves of the lanes, whose high halves are zero.
        fn halves(self) -> __m128i {
            _mm_packus_epi32(_mm256_castsi256_si128(self.0), _mm256_extracti128_si256::<1>(self.0))
        }

        /// Byte `index` of each lane, four times.
        fn spread_byte(self, index: i32) -> Self {
            let starts = _mm256_setr_epi32(0, 4, 8, 12, 0, 4, 8, 12);
            let bytes = Self(_mm256_add_epi32(starts, _mm256_set1_epi32(index)));
            Self(_mm256_shuffle_epi8(self.0, bytes.mul(Self::splat(0x0101_0101)).0))
        }

        /// Four products of bytes, each under its own mask, added in pairs.
        fn rectangles(a: Self, a_masks: [u8; 4], b: Self, b_masks: [u8; 4]) -> __m256i {
            let a = a.and(Self::splat(u32::from_le_bytes(a_masks)));
            _mm256_maddubs_epi16(a.0, b.and(Self::splat(u32::from_le_bytes(b_masks))).0)
        }

        /// The words of four rows, as `base`, `slopes`, `base`, `slopes` in each half.
        fn four_rows(table: &PackedTable, rows: [u32; 4]) -> __m256 {
            let pairs = table.pairs.as_ptr().cast::<f64>();
            let row = |i: usize| pairs.add(rows[i] as usize);
            let low = _mm_loadh_pd(_mm_load_sd(row(0)), row(1));
            let high = _mm_loadh_pd(_mm_load_sd(row(2)), row(3));
            _mm256_castpd_ps(_mm256_set_m128d(high, low))
        }
    }
}

impl Isa for Avx2 {
    /// All ones or all zeros.
    type Mask = Self;
    const LANES: usize = 8;

    #[inline(always)]
    unsafe fn load(from: *const u8, size: usize) -> Self {
        // SAFETY: each arm reads 8 elements, which the caller vouches for.
        Self(unsafe {
            match size {
                2 => _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast())),
                4 => _mm256_loadu_si256(from.cast()),
                _ => {
                    let (a, b) =
                        (_mm256_loadu_ps(from.cast()), _mm256_loadu_ps(from.add(32).cast()));
                    let high_words = Self::from_floats(_mm256_shuffle_ps::<0b11_01_11_01>(a, b));
                    _mm256_permute4x64_epi64::<0b11_01_10_00>(high_words.0)
                }
            }
        })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, size: usize) {
        // SAFETY: each arm writes 8 elements, which the caller vouches for.
        unsafe {
            match size {
                2 => _mm_storeu_si128(to.cast(), self.halves()),
                4 => _mm256_storeu_si256(to.cast(), self.0),
                _ => {
                    let words = _mm256_permute4x64_epi64::<0b11_01_10_00>(self.0);
                    let zero = _mm256_setzero_si256();
                    _mm256_storeu_si256(to.cast(), _mm256_unpacklo_epi32(zero, words));
                    _mm256_storeu_si256(to.add(32).cast(), _mm256_unpackhi_epi32(zero, words));
                }
            }
        }
    }

    #[inline(always)]
    fn both(a: Self, b: Self) -> Self {
        a.and(b)
    }

    #[inline(always)]
    fn less_unsigned(self, other: Self) -> Self {
        self.xor(Self::splat(SIGN)).less_signed(other.xor(Self::splat(SIGN)))
    }

    #[inline(always)]
    fn has_bit(self, bit: u32) -> Self {
        self.shl(Self::splat(31 - bit)).shr_signed(Self::splat(31))
    }

    /// A mask is -1, so adding it steps back to the float before.
    #[inline(always)]
    fn float_add_toward_zero(self, small: Self) -> Self {
        let sum = self.float_add(small);
        sum.add(small.less_float(sum.float_sub(self)))
    }

    intrinsics! {
        fn splat(word: u32) -> Self { Self(_mm256_set1_epi32(word as i32)) }
        fn add(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn sub(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn mul(self, other: Self) -> Self { Self(_mm256_mullo_epi32(self.0, other.0)) }
        fn and(self, other: Self) -> Self { Self(_mm256_and_si256(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm256_or_si256(self.0, other.0)) }
        fn xor(self, other: Self) -> Self { Self(_mm256_xor_si256(self.0, other.0)) }
        fn shl(self, count: Self) -> Self { Self(_mm256_sllv_epi32(self.0, count.0)) }
        fn shr(self, count: Self) -> Self { Self(_mm256_srlv_epi32(self.0, count.0)) }
        fn shr_signed(self, count: Self) -> Self { Self(_mm256_srav_epi32(self.0, count.0)) }
        fn min(self, other: Self) -> Self { Self(_mm256_min_epu32(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_epu32(self.0, other.0)) }
        fn add_products(self, a: Self, b: Self) -> Self {
            self.add(Self(_mm256_madd_epi16(a.0, b.0)))
        }

        fn equals(self, other: Self) -> Self { Self(_mm256_cmpeq_epi32(self.0, other.0)) }
        fn less_signed(self, other: Self) -> Self { Self(_mm256_cmpgt_epi32(other.0, self.0)) }
        fn less_float(self, other: Self) -> Self {
            Self::from_floats(_mm256_cmp_ps::<_CMP_LT_OQ>(self.floats(), other.floats()))
        }
        fn is_nan(self) -> Self {
            Self::from_floats(_mm256_cmp_ps::<_CMP_UNORD_Q>(self.floats(), self.floats()))
        }
        fn any(mask: Self) -> bool { _mm256_movemask_ps(mask.floats()) != 0 }
        fn select(mask: Self, yes: Self, no: Self) -> Self {
            Self::from_floats(_mm256_blendv_ps(no.floats(), yes.floats(), mask.floats()))
        }

        fn float_add(self, other: Self) -> Self {
            Self::from_floats(_mm256_add_ps(self.floats(), other.floats()))
        }
        fn float_sub(self, other: Self) -> Self {
            Self::from_floats(_mm256_sub_ps(self.floats(), other.floats()))
        }
        fn float_mul(self, other: Self) -> Self {
            Self::from_floats(_mm256_mul_ps(self.floats(), other.floats()))
        }
        fn float_fma(self, factor: Self, addend: Self) -> Self {
            Self::from_floats(_mm256_fmadd_ps(self.floats(), factor.floats(), addend.floats()))
        }

        /// The rounding error keeps its sign even if it underflows, and is +0 only if exact. As a
        /// signed integer, a negative error is at most -∞'s bits, and the NaN that an infinite
        /// operand leaves is more.
        fn float_fma_toward_zero(self, factor: Self, addend: Self) -> Self {
            let nearest = self.float_fma(factor, addend);
            let error = self.float_fma(factor, addend.float_sub(nearest));
            let limit = _mm256_set1_epi32(f32::NEG_INFINITY.to_bits() as i32 + 1);
            nearest.add(error.less_signed(Self(limit)))
        }

        fn float_fraction(self) -> Self {
            let normal = self.max(Self::splat(MIN_NORMAL));
            normal.float_sub(Self::from_floats(_mm256_floor_ps(normal.floats())))
        }
        fn float_to_integer(self) -> Self { Self(_mm256_cvttps_epi32(self.floats())) }

        /// Clearing the bit below the last place makes rounding to nearest round down.
        fn integer_to_float(self) -> Self {
            let cleared = _mm256_andnot_si256(_mm256_srli_epi32::<24>(self.0), self.0);
            Self::from_floats(_mm256_cvtepi32_ps(cleared))
        }
        fn widen_f16(self) -> Self { Self::from_floats(_mm256_cvtph_ps(self.halves())) }
        fn narrow_f16(self) -> Self {
            Self(_mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_ZERO>(self.floats())))
        }

        fn look_up_byte(self, bytes: [u8; 16]) -> Self {
            let bytes = _mm256_broadcastsi128_si256(transmute::<[u8; 16], __m128i>(bytes));
            Self(_mm256_shuffle_epi8(bytes, self.0))
        }

        /// Plain loads, which beat a gather. The mask keeps every row within the table.
        fn look_up_row(self, table: &PackedTable, rows: usize) -> (Self, Self) {
            let row = self.shr(Self::splat(17)).and(Self::splat(rows as u32 - 1));
            // Through memory: extracting the lanes would load the vector ports.
            let r = core::hint::black_box(transmute::<__m256i, [u32; 8]>(row.0));
            let a = Self::four_rows(table, [r[0], r[1], r[4], r[5]]);
            let b = Self::four_rows(table, [r[2], r[3], r[6], r[7]]);
            (
                Self::from_floats(_mm256_shuffle_ps::<0b10_00_10_00>(a, b)),
                Self::from_floats(_mm256_shuffle_ps::<0b11_01_11_01>(a, b)),
            )
        }

        /// With `g = k[16:10]` and `l = k[9:2]`, the square is 2·g² plus what the truncation leaves
        /// of g·l / 64. That is a staircase of seven rectangles, each a product of bytes.
        fn square(self) -> Self {
            let shifted = self.shr(Self::splat(2));
            let (l, g) = (shifted.spread_byte(0), shifted.spread_byte(1));
            let first = Self::rectangles(l, [0xc0, 0x20, 0x10, 0x08], g, [0x7f, 0x7e, 0x7c, 0x78]);
            let second = Self::rectangles(l, [0x04, 0x02, 0x01, 0], g, [0x70, 0x60, 0x40, 0]);
            let staircase = _mm256_madd_epi16(_mm256_add_epi16(first, second), _mm256_set1_epi16(1));
            let g = g.and(Self::splat(0x007f_007f));
            Self(_mm256_srli_epi32::<6>(staircase)).add_products(g, g)
        }
    }
}
