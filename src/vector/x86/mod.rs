//! The back ends for x86-64.

pub(crate) mod avx2;
pub(crate) mod avx512;
pub(crate) mod avx512bw;
mod pair;

use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) };
}
