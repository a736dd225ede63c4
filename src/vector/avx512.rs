//! Sixteen lanes, with the tables in registers.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::isa::Isa;
use super::kernel::{entry_points, intrinsics};
use super::pair::Pair;
use crate::rom::packed::{MAX_ROWS, PackedTable};

entry_points!(Pair<Avx512>: "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "avx512vnni");

#[derive(Clone, Copy)]
struct Avx512(__m512i);

const TOWARD_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;

/// Twice what the squarer keeps of the product of two 3-bit fields: the index's two halves.
const TRIANGLE: [u8; 64] = {
    let mut table = [0; 64];
    let mut index = 0;
    while index < 64 {
        let (a, b) = (index >> 3, index & 7);
        table[index as usize] = 2 * ((a >> 2) * b + (a >> 1 & 1) * (b >> 1) + (a & 1) * (b >> 2));
        index += 1;
    }
    table
};

impl Avx512 {
    intrinsics! {
        fn floats(self) -> __m512 { _mm512_castsi512_ps(self.0) }
        fn from_floats(floats: __m512) -> Self { Self(_mm512_castps_si512(floats)) }

        /// In each lane, the four bytes that start at these bits of it.
        fn bytes_at(self, bits: [u8; 4]) -> Self {
            let low = u64::from(u32::from_le_bytes(bits));
            let starts = (low + 0x2020_2020) << 32 | low;
            Self(_mm512_multishift_epi64_epi8(_mm512_set1_epi64(starts as i64), self.0))
        }

        /// `words[first + row % 64]`; `upper` has the rows from 32 up.
        fn pick(words: &[u32; MAX_ROWS], first: usize, row: Self, upper: __mmask16) -> __m512i {
            let words = &transmute::<&[u32; MAX_ROWS], &[[u32; 16]; 8]>(words)[first / 16..];
            let [a, b, c, d] = transmute::<[[u32; 16]; 4], [__m512i; 4]>(
                [words[0], words[1], words[2], words[3]],
            );
            // A lane that is masked off keeps its index for the other permute, which saves a blend.
            let partial = _mm512_mask2_permutex2var_epi32(a, row.0, !upper, b);
            _mm512_mask2_permutex2var_epi32(c, partial, upper, d)
        }
    }
}

impl Isa for Avx512 {
    type Mask = __mmask16;
    const LANES: usize = 16;

    #[inline(always)]
    unsafe fn load(from: *const u8, size: usize) -> Self {
        // SAFETY: each arm reads 16 elements, which the caller vouches for.
        Self(unsafe {
            match size {
                2 => _mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast())),
                4 => _mm512_loadu_si512(from.cast()),
                _ => _mm512_permutex2var_epi32(
                    _mm512_loadu_si512(from.cast()),
                    _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31),
                    _mm512_loadu_si512(from.add(64).cast()),
                ),
            }
        })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, size: usize) {
        // SAFETY: each arm writes 16 elements, which the caller vouches for.
        unsafe {
            match size {
                2 => _mm256_storeu_si256(to.cast(), _mm512_cvtepi32_epi16(self.0)),
                4 => _mm512_storeu_si512(to.cast(), self.0),
                _ => {
                    let first = _mm512_setr_epi32(0, 0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7);
                    let second = _mm512_add_epi32(first, _mm512_set1_epi32(8));
                    for (at, lanes) in [(0, first), (64, second)] {
                        let high_words = _mm512_maskz_permutexvar_epi32(0xaaaa, lanes, self.0);
                        _mm512_storeu_si512(to.add(at).cast(), high_words);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn both(a: __mmask16, b: __mmask16) -> __mmask16 {
        a & b
    }

    #[inline(always)]
    fn any(mask: __mmask16) -> bool {
        mask != 0
    }

    #[inline(always)]
    fn look_up_row(self, table: &PackedTable, rows: usize) -> (Self, Self) {
        let (row, upper) = (self.shr(Self::splat(17)), self.has_bit(22));
        let base = Self(Self::pick(&table.base, 0, row, upper));
        let slopes = Self(Self::pick(&table.slopes, 0, row, upper));
        if rows == 64 {
            return (base, slopes);
        }
        let second = self.has_bit(23);
        (
            Self::select(second, Self(Self::pick(&table.base, 64, row, upper)), base),
            Self::select(second, Self(Self::pick(&table.slopes, 64, row, upper)), slopes),
        )
    }

    intrinsics! {
        fn splat(word: u32) -> Self { Self(_mm512_set1_epi32(word as i32)) }
        fn add(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn sub(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn mul(self, other: Self) -> Self { Self(_mm512_mullo_epi32(self.0, other.0)) }
        fn and(self, other: Self) -> Self { Self(_mm512_and_si512(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm512_or_si512(self.0, other.0)) }
        fn xor(self, other: Self) -> Self { Self(_mm512_xor_si512(self.0, other.0)) }
        fn shl(self, count: Self) -> Self { Self(_mm512_sllv_epi32(self.0, count.0)) }
        fn shr(self, count: Self) -> Self { Self(_mm512_srlv_epi32(self.0, count.0)) }
        fn shr_signed(self, count: Self) -> Self { Self(_mm512_srav_epi32(self.0, count.0)) }
        fn min(self, other: Self) -> Self { Self(_mm512_min_epu32(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_epu32(self.0, other.0)) }
        fn add_products(self, a: Self, b: Self) -> Self {
            Self(_mm512_dpwssd_epi32(self.0, a.0, b.0))
        }

        fn equals(self, other: Self) -> __mmask16 { _mm512_cmpeq_epi32_mask(self.0, other.0) }
        fn less_signed(self, other: Self) -> __mmask16 { _mm512_cmplt_epi32_mask(self.0, other.0) }
        fn less_unsigned(self, other: Self) -> __mmask16 {
            _mm512_cmplt_epu32_mask(self.0, other.0)
        }
        fn has_bit(self, bit: u32) -> __mmask16 {
            _mm512_test_epi32_mask(self.0, Self::splat(1 << bit).0)
        }
        fn less_float(self, other: Self) -> __mmask16 {
            _mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.floats(), other.floats())
        }
        fn is_nan(self) -> __mmask16 {
            _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(self.floats(), self.floats())
        }
        fn select(mask: __mmask16, yes: Self, no: Self) -> Self {
            Self(_mm512_mask_blend_epi32(mask, no.0, yes.0))
        }

        fn float_add(self, other: Self) -> Self {
            Self::from_floats(_mm512_add_ps(self.floats(), other.floats()))
        }
        fn float_sub(self, other: Self) -> Self {
            Self::from_floats(_mm512_sub_ps(self.floats(), other.floats()))
        }
        fn float_mul(self, other: Self) -> Self {
            Self::from_floats(_mm512_mul_ps(self.floats(), other.floats()))
        }
        fn float_fma(self, factor: Self, addend: Self) -> Self {
            Self::from_floats(_mm512_fmadd_ps(self.floats(), factor.floats(), addend.floats()))
        }
        fn float_add_toward_zero(self, small: Self) -> Self {
            Self::from_floats(_mm512_add_round_ps::<TOWARD_ZERO>(self.floats(), small.floats()))
        }
        fn float_fma_toward_zero(self, factor: Self, addend: Self) -> Self {
            let (a, b, c) = (self.floats(), factor.floats(), addend.floats());
            Self::from_floats(_mm512_fmadd_round_ps::<TOWARD_ZERO>(a, b, c))
        }
        fn float_fraction(self) -> Self {
            Self::from_floats(_mm512_reduce_ps::<TOWARD_ZERO>(self.floats()))
        }
        fn float_to_integer(self) -> Self { Self(_mm512_cvttps_epi32(self.floats())) }
        fn integer_to_float(self) -> Self {
            Self::from_floats(_mm512_cvt_roundepi32_ps::<TOWARD_ZERO>(self.0))
        }
        fn widen_f16(self) -> Self {
            Self::from_floats(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(self.0)))
        }
        fn narrow_f16(self) -> Self {
            Self(_mm512_cvtepu16_epi32(_mm512_cvtps_ph::<TOWARD_ZERO>(self.floats())))
        }

        fn look_up_byte(self, bytes: [u8; 16]) -> Self {
            let bytes = _mm512_broadcast_i32x4(transmute::<[u8; 16], __m128i>(bytes));
            Self(_mm512_shuffle_epi8(bytes, self.0))
        }

        /// Twice the square is `k[16:9]² + 2·k[16:13]·k[8:5]`, plus the two triangles that the
        /// truncation leaves of `k[16:14]·k[4:2]` and `k[12:10]·k[8:6]`. Bytes 0 and 2 of a lane
        /// carry the factors of the two products, and bytes 1 and 3 the triangles' indices.
        fn square(self) -> Self {
            let (a, b) = (self.bytes_at([9, 11, 13, 7]), self.bytes_at([9, 2, 4, 6]));
            let (left, right) = (a.and(Self::splat(0x000f_00ff)), b.and(Self::splat(0x001e_00ff)));
            let products = _mm512_madd_epi16(left.0, right.0);
            let indices = _mm512_ternarylogic_epi32::<0xca>(_mm512_set1_epi8(7), b.0, a.0);
            let triangles = _mm512_permutexvar_epi8(indices, transmute::<[u8; 64], __m512i>(TRIANGLE));
            let twice = _mm512_dpbusd_epi32(products, triangles, Self::splat(0x0100_0100).0);
            Self(_mm512_srli_epi32::<1>(twice))
        }
    }
}
