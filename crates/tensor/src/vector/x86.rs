//! The registers of x86-64.

use std::arch::x86_64::*;

use super::registers::Registers;

pub(super) struct Avx2;
pub(super) struct Avx512;

// SAFETY: the types have those sizes, and any bits are valid for them.
unsafe impl Registers for Avx2 {
    type Words = [__m256; 2];

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn greater_exponents(largest: Self::Words, a: Self::Words, b: u32) -> Self::Words {
        let half = |i: usize| {
            let sums = _mm256_add_epi16(_mm256_castps_si256(a[i]), _mm256_set1_epi32(b as i32));
            _mm256_castsi256_ps(_mm256_max_epi16(_mm256_castps_si256(largest[i]), sums))
        };
        [half(0), half(1)]
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn add_terms<const RAISES: bool>(
        totals: Self::Words,
        a: Self::Words,
        b: f32,
        scales: Self::Words,
    ) -> Self::Words {
        let half = |i: usize| {
            let products = _mm256_mul_ps(a[i], _mm256_set1_ps(b));
            let terms = match RAISES {
                true => _mm256_castsi256_ps(_mm256_add_epi32(
                    _mm256_castps_si256(products),
                    _mm256_castps_si256(scales[i]),
                )),
                false => _mm256_mul_ps(products, scales[i]),
            };
            let sums = _mm256_add_epi32(_mm256_castps_si256(totals[i]), _mm256_cvttps_epi32(terms));
            _mm256_castsi256_ps(sums)
        };
        [half(0), half(1)]
    }
}

// SAFETY: as for AVX2.
unsafe impl Registers for Avx512 {
    type Words = __m512;

    #[inline]
    #[target_feature(enable = "avx512bw")]
    unsafe fn greater_exponents(largest: __m512, a: __m512, b: u32) -> __m512 {
        let sums = _mm512_add_epi16(_mm512_castps_si512(a), _mm512_set1_epi32(b as i32));
        _mm512_castsi512_ps(_mm512_max_epi16(_mm512_castps_si512(largest), sums))
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    unsafe fn add_terms<const RAISES: bool>(
        totals: __m512,
        a: __m512,
        b: f32,
        scales: __m512,
    ) -> __m512 {
        let products = _mm512_mul_ps(a, _mm512_set1_ps(b));
        let terms = match RAISES {
            true => _mm512_castsi512_ps(_mm512_add_epi32(
                _mm512_castps_si512(products),
                _mm512_castps_si512(scales),
            )),
            false => _mm512_mul_ps(products, scales),
        };
        _mm512_castsi512_ps(_mm512_add_epi32(
            _mm512_castps_si512(totals),
            _mm512_cvttps_epi32(terms),
        ))
    }
}
