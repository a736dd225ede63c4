//! Packing chosen words side by side, and spreading them out again, eight at a time.

use core::arch::x86_64::*;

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
pub(crate) fn compress(words: &[[u8; 4]; 64], lanes: u64, packed: &mut [[u8; 4]; 64]) {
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
pub(crate) fn expand(packed: &[[u8; 4]; 64], lanes: u64, words: &mut [[u8; 4]; 64]) {
    // Where the compiler sees that it reads what it writes, it uses a masked store, which is slow on AMD's cores.
    let (before, mut count) = (*core::hint::black_box(&*words), 0);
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
