//! Moves of 64 words between lanes, for which a compiler does not find good code. All use AVX2.

use std::arch::x86_64::*;
use std::mem::transmute;

/// For each set of eight lanes, a byte for each lane that says where its word comes from.
struct Sources {
    compressed: [u64; 256],
    /// The byte's top bit is set for a lane that gets a word.
    expanded: [u64; 256],
}

static SOURCES: Sources = {
    let mut sources = Sources { compressed: [0; 256], expanded: [0; 256] };
    let mut step = 0_u64;
    while step < 256 * 8 {
        let (lanes, lane) = (step / 8, step % 8);
        let rank = (lanes % (1 << lane)).count_ones() as u64;
        if lanes >> lane & 1 == 1 {
            sources.compressed[lanes as usize] |= lane << (8 * rank);
            sources.expanded[lanes as usize] |= (0x80 | rank) << (8 * lane);
        }
        step += 1;
    }
    sources
};

#[inline]
#[target_feature(enable = "avx2")]
fn widened(bytes: u64) -> __m256i {
    _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(bytes as i64))
}

#[inline]
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn compress(words: &[[u8; 4]; 64], lanes: u64, packed: &mut [[u8; 4]; 64]) {
    let mut count = 0;
    for (group, chosen) in words.as_chunks::<8>().0.iter().zip(lanes.to_le_bytes()) {
        // SAFETY: a group has eight words. At most 56 come before it, so eight more fit `packed`.
        unsafe {
            let group = _mm256_loadu_si256(group.as_ptr().cast());
            let sources = widened(SOURCES.compressed[usize::from(chosen)]);
            let to = packed.as_mut_ptr().add(count);
            _mm256_storeu_si256(to.cast(), _mm256_permutevar8x32_epi32(group, sources));
        }
        count += chosen.count_ones() as usize;
    }
}

#[inline]
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn expand(packed: &[[u8; 4]; 64], lanes: u64, words: &mut [[u8; 4]; 64]) {
    // Where the compiler sees that it reads what it writes, it uses a masked store, which is slow on AMD's cores.
    let (before, mut count) = (*std::hint::black_box(&*words), 0);
    let groups = words.as_chunks_mut::<8>().0.iter_mut().zip(before.as_chunks::<8>().0);
    for ((group, old), chosen) in groups.zip(lanes.to_le_bytes()) {
        // SAFETY: as in `compress`.
        unsafe {
            let next = _mm256_loadu_ps(packed.as_ptr().add(count).cast());
            let sources = widened(SOURCES.expanded[usize::from(chosen)]);
            let [old, new] =
                [_mm256_loadu_ps(old.as_ptr().cast()), _mm256_permutevar8x32_ps(next, sources)];
            let blended = _mm256_blendv_ps(old, new, _mm256_castsi256_ps(sources));
            _mm256_storeu_ps(group.as_mut_ptr().cast(), blended);
        }
        count += chosen.count_ones() as usize;
    }
}

/// Transposes the 4 × 4 words in each half of the registers.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose_halves([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    const FIRST_PAIRS: i32 = 0b01_00_01_00;
    const SECOND_PAIRS: i32 = 0b11_10_11_10;
    let low = [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)];
    let high = [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)];
    [
        _mm256_shuffle_ps::<FIRST_PAIRS>(low[0], low[1]),
        _mm256_shuffle_ps::<SECOND_PAIRS>(low[0], low[1]),
        _mm256_shuffle_ps::<FIRST_PAIRS>(high[0], high[1]),
        _mm256_shuffle_ps::<SECOND_PAIRS>(high[0], high[1]),
    ]
}

/// The four columns of eight rows. Rows four apart share a register, so that no shuffle has to cross its halves.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn columns_of(rows: &[[u8; 16]; 8]) -> [[u32; 8]; 4] {
    // SAFETY: a row has 16 bytes, and a register is any eight words.
    unsafe {
        let pair =
            |i: usize| _mm256_loadu2_m128(rows[i + 4].as_ptr().cast(), rows[i].as_ptr().cast());
        transmute(transpose_halves([pair(0), pair(1), pair(2), pair(3)]))
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn write_rows(columns: [&[u32; 8]; 4], rows: &mut [[u8; 16]; 8]) {
    // SAFETY: each load is of eight words, and each store is to two rows.
    unsafe {
        let words = |i: usize| _mm256_loadu_ps(columns[i].as_ptr().cast());
        for (i, pair) in
            transpose_halves([words(0), words(1), words(2), words(3)]).into_iter().enumerate()
        {
            _mm256_storeu2_m128(rows[i + 4].as_mut_ptr().cast(), rows[i].as_mut_ptr().cast(), pair);
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn transpose(rows: &[[u8; 16]; 64], mut columns: [&mut [u32; 64]; 4]) {
    for (group, rows) in rows.as_chunks().0.iter().enumerate() {
        for (column, words) in columns.iter_mut().zip(columns_of(rows)) {
            column.as_chunks_mut().0[group] = words;
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn interleave(columns: [&[u32; 64]; 4], rows: &mut [[u8; 16]; 64]) {
    for (group, rows) in rows.as_chunks_mut().0.iter_mut().enumerate() {
        let words = |i: usize| &columns[i].as_chunks().0[group];
        write_rows([words(0), words(1), words(2), words(3)], rows);
    }
}
