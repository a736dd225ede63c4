//! Sixteen lanes, with the tables in registers.
//!
//! Both AVX-512 back ends have this module, and so each has its own register type. Each adds the two
//! methods that VBMI and VNNI can speed up: `add_pairs` and `squarer`.

use core::arch::x86_64::*;
use core::mem::transmute;

use crate::rom::packed::{MAX_ROWS, PackedTable};
use crate::vector::macros::with_intrinsics;
use crate::vector::register::Register;

#[derive(Clone, Copy)]
pub(super) struct Avx512(pub __m512i);

const TOWARD_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;

impl Avx512 {
    with_intrinsics! {
        Avx512, "avx512f,avx512bw,avx512dq,avx512vl";

        fn floats(x) -> __m512 { _mm512_castsi512_ps(x.0) }
        fn from_floats(; floats: __m512) -> Avx512 { Avx512(_mm512_castps_si512(floats)) }

        /// `words[first + row % 64]`; `upper` has the rows from 32 up.
        fn pick(; words: &[u32; MAX_ROWS], first: usize, row: Avx512, upper: __mmask16) -> __m512i {
            let words = &words[first..][..64].as_chunks::<16>().0;
            // SAFETY: any 16 words are a register.
            let [a, b, c, d] = unsafe {
                transmute::<[[u32; 16]; 4], [__m512i; 4]>([words[0], words[1], words[2], words[3]])
            };
            // A lane that is masked off keeps its index for the other permute, which saves a blend.
            let partial = _mm512_mask2_permutex2var_epi32(a, row.0, !upper, b);
            _mm512_mask2_permutex2var_epi32(c, partial, upper, d)
        }
    }
}

impl Register for Avx512 {
    type Mask = __mmask16;
    /// The position itself.
    type Row = Self;
    const LANES: usize = 16;
    const READS_QUARTERS: bool = false;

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
    fn row(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn look_up(position: Self, table: &PackedTable, rows: usize) -> (Self, Self) {
        let (row, upper) = (position.shr(Self::splat(17)), position.has_bit(22));
        let base = Self(Self::pick(&table.base, 0, row, upper));
        let slopes = Self(Self::pick(&table.slopes, 0, row, upper));
        if rows == 64 {
            return (base, slopes);
        }
        let second = position.has_bit(23);
        (
            Self::select(second, Self(Self::pick(&table.base, 64, row, upper)), base),
            Self::select(second, Self(Self::pick(&table.slopes, 64, row, upper)), slopes),
        )
    }

    #[inline(always)]
    fn add_products(self, a: Self, b: Self) -> Self {
        self.add_pairs(a, b)
    }

    #[inline(always)]
    fn square(self) -> Self {
        self.squarer()
    }

    with_intrinsics! {
        Avx512, "avx512f,avx512bw,avx512dq,avx512vl";

        fn splat(; word: u32) -> Avx512 { Avx512(_mm512_set1_epi32(word as i32)) }
        fn add(x; other: Avx512) -> Avx512 { Avx512(_mm512_add_epi32(x.0, other.0)) }
        fn sub(x; other: Avx512) -> Avx512 { Avx512(_mm512_sub_epi32(x.0, other.0)) }
        fn mul(x; other: Avx512) -> Avx512 { Avx512(_mm512_mullo_epi32(x.0, other.0)) }
        fn and(x; other: Avx512) -> Avx512 { Avx512(_mm512_and_si512(x.0, other.0)) }
        fn or(x; other: Avx512) -> Avx512 { Avx512(_mm512_or_si512(x.0, other.0)) }
        fn xor(x; other: Avx512) -> Avx512 { Avx512(_mm512_xor_si512(x.0, other.0)) }
        fn shl(x; count: Avx512) -> Avx512 { Avx512(_mm512_sllv_epi32(x.0, count.0)) }
        fn shr(x; count: Avx512) -> Avx512 { Avx512(_mm512_srlv_epi32(x.0, count.0)) }
        fn shr_signed(x; count: Avx512) -> Avx512 { Avx512(_mm512_srav_epi32(x.0, count.0)) }
        fn min(x; other: Avx512) -> Avx512 { Avx512(_mm512_min_epu32(x.0, other.0)) }
        fn max(x; other: Avx512) -> Avx512 { Avx512(_mm512_max_epu32(x.0, other.0)) }

        fn equals(x; other: Avx512) -> __mmask16 { _mm512_cmpeq_epi32_mask(x.0, other.0) }
        fn less_signed(x; other: Avx512) -> __mmask16 { _mm512_cmplt_epi32_mask(x.0, other.0) }
        fn less_unsigned(x; other: Avx512) -> __mmask16 {
            _mm512_cmplt_epu32_mask(x.0, other.0)
        }
        fn has_bit(x; bit: u32) -> __mmask16 {
            _mm512_test_epi32_mask(x.0, Avx512::splat(1 << bit).0)
        }
        fn less_float(x; other: Avx512) -> __mmask16 {
            _mm512_cmp_ps_mask::<_CMP_LT_OQ>(x.floats(), other.floats())
        }
        fn is_nan(x) -> __mmask16 {
            _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(x.floats(), x.floats())
        }
        fn select(; mask: __mmask16, yes: Avx512, no: Avx512) -> Avx512 {
            Avx512(_mm512_mask_blend_epi32(mask, no.0, yes.0))
        }

        fn float_add(x; other: Avx512) -> Avx512 {
            Avx512::from_floats(_mm512_add_ps(x.floats(), other.floats()))
        }
        fn float_sub(x; other: Avx512) -> Avx512 {
            Avx512::from_floats(_mm512_sub_ps(x.floats(), other.floats()))
        }
        fn float_mul(x; other: Avx512) -> Avx512 {
            Avx512::from_floats(_mm512_mul_ps(x.floats(), other.floats()))
        }
        fn float_fma(x; factor: Avx512, addend: Avx512) -> Avx512 {
            Avx512::from_floats(_mm512_fmadd_ps(x.floats(), factor.floats(), addend.floats()))
        }
        fn float_add_toward_zero(x; small: Avx512) -> Avx512 {
            Avx512::from_floats(_mm512_add_round_ps::<TOWARD_ZERO>(x.floats(), small.floats()))
        }
        fn float_fma_toward_zero(x; factor: Avx512, addend: Avx512) -> Avx512 {
            let (a, b, c) = (x.floats(), factor.floats(), addend.floats());
            Avx512::from_floats(_mm512_fmadd_round_ps::<TOWARD_ZERO>(a, b, c))
        }
        fn float_fraction(x) -> Avx512 {
            Avx512::from_floats(_mm512_reduce_ps::<TOWARD_ZERO>(x.floats()))
        }
        fn float_to_integer(x) -> Avx512 { Avx512(_mm512_cvttps_epi32(x.floats())) }
        fn integer_to_float(x) -> Avx512 {
            Avx512::from_floats(_mm512_cvt_roundepi32_ps::<TOWARD_ZERO>(x.0))
        }
        fn widen_f16(x) -> Avx512 {
            Avx512::from_floats(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(x.0)))
        }
        fn narrow_f16(x) -> Avx512 {
            Avx512(_mm512_cvtepu16_epi32(_mm512_cvtps_ph::<TOWARD_ZERO>(x.floats())))
        }

        fn look_up_byte(x; bytes: [u8; 16], shift: u32) -> Avx512 {
            // SAFETY: any 16 bytes are a register.
            let words = _mm512_cvtepu8_epi32(unsafe { transmute::<[u8; 16], __m128i>(bytes) });
            Avx512(_mm512_permutexvar_epi32(x.0, Avx512(words).shl(Avx512::splat(shift)).0))
        }
    }
}
