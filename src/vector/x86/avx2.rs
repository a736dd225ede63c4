//! Eight lanes, with each row loaded singly.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::pair::Pair;
use crate::format::{MIN_NORMAL, SIGN};
use crate::rom::packed::{MAX_ROWS, PackedTable};
use crate::vector::macros::{array_loop, with_intrinsics};
use crate::vector::register::Register;
use crate::vector::toward_zero;

// Four registers at once: the look-up through memory makes the chain longer than AVX-512's.
array_loop!(Pair<Pair<Avx2>>; is_x86_feature_detected: "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt");

/// The function in which a caller's own loops are compiled.
#[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")]
pub(crate) fn with_features<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[derive(Clone, Copy)]
struct Avx2(__m256i);

/// A register's words on the stack. A store that crossed a page there would double the time.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned([u32; 8]);

impl Avx2 {
    with_intrinsics! {
        Avx2, "avx2,fma,f16c";

        fn floats(x) -> __m256 { _mm256_castsi256_ps(x.0) }
        fn from_floats(; floats: __m256) -> Avx2 { Avx2(_mm256_castps_si256(floats)) }

        /// The low halves of the lanes, whose high halves are zero.
        fn halves(x) -> __m128i {
            _mm_packus_epi32(_mm256_castsi256_si128(x.0), _mm256_extracti128_si256::<1>(x.0))
        }

        /// Byte `index` of each lane, four times.
        fn spread_byte(x; index: i32) -> Avx2 {
            let starts = _mm256_setr_epi32(0, 4, 8, 12, 0, 4, 8, 12);
            let bytes = Avx2(_mm256_add_epi32(starts, _mm256_set1_epi32(index)));
            Avx2(_mm256_shuffle_epi8(x.0, bytes.mul(Avx2::splat(0x0101_0101)).0))
        }

        /// Four products of bytes, each under its own mask, added in pairs.
        fn rectangles(; a: Avx2, a_masks: [u8; 4], b: Avx2, b_masks: [u8; 4]) -> __m256i {
            let a = a.and(Avx2::splat(u32::from_le_bytes(a_masks)));
            _mm256_maddubs_epi16(a.0, b.and(Avx2::splat(u32::from_le_bytes(b_masks))).0)
        }
    }

    /// The words of four rows, as `base`, `slopes`, `base`, `slopes` in each half.
    ///
    /// # Safety
    /// Each row must be within the table.
    #[inline(always)]
    unsafe fn four_rows(table: &PackedTable, rows: [u32; 4]) -> __m256 {
        let pairs = table.quarters.as_ptr().cast::<f64>();
        // SAFETY: each load reads one pair, which the caller vouches for.
        unsafe {
            let row = |i: usize| pairs.add(rows[i] as usize);
            let low = _mm_loadh_pd(_mm_load_sd(row(0)), row(1));
            let high = _mm_loadh_pd(_mm_load_sd(row(2)), row(3));
            _mm256_castpd_ps(_mm256_set_m128d(high, low))
        }
    }
}

impl Register for Avx2 {
    /// All ones or all zeros.
    type Mask = Self;
    /// Each is a quarter's number. For 64 rows, only its low byte counts.
    type Row = Aligned;
    const LANES: usize = 8;
    const READS_QUARTERS: bool = true;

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

    /// Through memory: extracting the lanes would load the vector ports.
    #[inline(always)]
    fn row(self, rows: usize) -> Aligned {
        let mask = if rows == 64 { u32::MAX } else { 4 * MAX_ROWS as u32 - 1 };
        let quarter = self.shr(Self::splat(15)).and(Self::splat(mask));
        // SAFETY: a register is eight words.
        let mut words = Aligned(unsafe { transmute::<__m256i, [u32; 8]>(quarter.0) });
        core::hint::black_box(&mut words);
        words
    }

    /// Plain loads, which beat a gather.
    #[inline(always)]
    fn look_up(Aligned(r): Aligned, table: &PackedTable, rows: usize) -> (Self, Self) {
        let r = if rows == 64 { r.map(|quarter| quarter % 256) } else { r };
        // SAFETY: only `row` makes these numbers, for as many rows, and a mask has kept each within the table.
        unsafe {
            let a = Self::four_rows(table, [r[0], r[1], r[4], r[5]]);
            let b = Self::four_rows(table, [r[2], r[3], r[6], r[7]]);
            (
                Self::from_floats(_mm256_shuffle_ps::<0b10_00_10_00>(a, b)),
                Self::from_floats(_mm256_shuffle_ps::<0b11_01_11_01>(a, b)),
            )
        }
    }

    #[inline(always)]
    fn float_add_toward_zero(self, small: Self) -> Self {
        toward_zero::add(self, small)
    }

    #[inline(always)]
    fn float_fma_toward_zero(self, factor: Self, addend: Self) -> Self {
        toward_zero::fma(self, factor, addend)
    }

    with_intrinsics! {
        Avx2, "avx2,fma,f16c";

        fn splat(; word: u32) -> Avx2 { Avx2(_mm256_set1_epi32(word as i32)) }
        fn add(x; other: Avx2) -> Avx2 { Avx2(_mm256_add_epi32(x.0, other.0)) }
        fn sub(x; other: Avx2) -> Avx2 { Avx2(_mm256_sub_epi32(x.0, other.0)) }
        fn mul(x; other: Avx2) -> Avx2 { Avx2(_mm256_mullo_epi32(x.0, other.0)) }
        fn and(x; other: Avx2) -> Avx2 { Avx2(_mm256_and_si256(x.0, other.0)) }
        fn or(x; other: Avx2) -> Avx2 { Avx2(_mm256_or_si256(x.0, other.0)) }
        fn xor(x; other: Avx2) -> Avx2 { Avx2(_mm256_xor_si256(x.0, other.0)) }
        fn shl(x; count: Avx2) -> Avx2 { Avx2(_mm256_sllv_epi32(x.0, count.0)) }
        fn shr(x; count: Avx2) -> Avx2 { Avx2(_mm256_srlv_epi32(x.0, count.0)) }
        fn shr_signed(x; count: Avx2) -> Avx2 { Avx2(_mm256_srav_epi32(x.0, count.0)) }
        fn min(x; other: Avx2) -> Avx2 { Avx2(_mm256_min_epu32(x.0, other.0)) }
        fn max(x; other: Avx2) -> Avx2 { Avx2(_mm256_max_epu32(x.0, other.0)) }
        fn add_products(x; a: Avx2, b: Avx2) -> Avx2 {
            x.add(Avx2(_mm256_madd_epi16(a.0, b.0)))
        }

        fn equals(x; other: Avx2) -> Avx2 { Avx2(_mm256_cmpeq_epi32(x.0, other.0)) }
        fn less_signed(x; other: Avx2) -> Avx2 { Avx2(_mm256_cmpgt_epi32(other.0, x.0)) }
        fn less_float(x; other: Avx2) -> Avx2 {
            Avx2::from_floats(_mm256_cmp_ps::<_CMP_LT_OQ>(x.floats(), other.floats()))
        }
        fn is_nan(x) -> Avx2 {
            Avx2::from_floats(_mm256_cmp_ps::<_CMP_UNORD_Q>(x.floats(), x.floats()))
        }
        fn any(; mask: Avx2) -> bool { _mm256_movemask_ps(mask.floats()) != 0 }
        fn select(; mask: Avx2, yes: Avx2, no: Avx2) -> Avx2 {
            Avx2::from_floats(_mm256_blendv_ps(no.floats(), yes.floats(), mask.floats()))
        }

        fn float_add(x; other: Avx2) -> Avx2 {
            Avx2::from_floats(_mm256_add_ps(x.floats(), other.floats()))
        }
        fn float_sub(x; other: Avx2) -> Avx2 {
            Avx2::from_floats(_mm256_sub_ps(x.floats(), other.floats()))
        }
        fn float_mul(x; other: Avx2) -> Avx2 {
            Avx2::from_floats(_mm256_mul_ps(x.floats(), other.floats()))
        }
        fn float_fma(x; factor: Avx2, addend: Avx2) -> Avx2 {
            Avx2::from_floats(_mm256_fmadd_ps(x.floats(), factor.floats(), addend.floats()))
        }

        fn float_fraction(x) -> Avx2 {
            let normal = x.max(Avx2::splat(MIN_NORMAL));
            normal.float_sub(Avx2::from_floats(_mm256_floor_ps(normal.floats())))
        }
        fn float_to_integer(x) -> Avx2 { Avx2(_mm256_cvttps_epi32(x.floats())) }
        fn integer_to_float(x) -> Avx2 {
            Avx2::from_floats(_mm256_cvtepi32_ps(toward_zero::before_conversion(x).0))
        }
        fn widen_f16(x) -> Avx2 { Avx2::from_floats(_mm256_cvtph_ps(x.halves())) }
        fn narrow_f16(x) -> Avx2 {
            Avx2(_mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_ZERO>(x.floats())))
        }

        fn look_up_byte(x; bytes: [u8; 16], shift: u32) -> Avx2 {
            // SAFETY: any 16 bytes are a register.
            let bytes = _mm256_broadcastsi128_si256(unsafe { transmute::<[u8; 16], __m128i>(bytes) });
            Avx2(_mm256_shuffle_epi8(bytes, x.and(Avx2::splat(15)).0)).shl(Avx2::splat(shift))
        }

        /// With `g = k[16:10]` and `l = k[9:2]`, the square is 2·g² plus what the truncation leaves
        /// of g·l / 64. That is a staircase of seven rectangles, each a product of bytes.
        fn square(x) -> Avx2 {
            let shifted = x.shr(Avx2::splat(2));
            let (l, g) = (shifted.spread_byte(0), shifted.spread_byte(1));
            let first = Avx2::rectangles(l, [0xc0, 0x20, 0x10, 0x08], g, [0x7f, 0x7e, 0x7c, 0x78]);
            let second = Avx2::rectangles(l, [0x04, 0x02, 0x01, 0], g, [0x70, 0x60, 0x40, 0]);
            let staircase = _mm256_madd_epi16(_mm256_add_epi16(first, second), _mm256_set1_epi16(1));
            let g = g.and(Avx2::splat(0x007f_007f));
            Avx2(_mm256_srli_epi32::<6>(staircase)).add_products(g, g)
        }
    }
}
