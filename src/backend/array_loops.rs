//! The loops over memory, and the dispatch to them.
#![allow(unsafe_code)]

use super::choice::{Backend, Kind};
use crate::format::Element;
use crate::machine::{Arrays, MAX_OPERANDS, Scalar, Sequence};
use crate::rom::Rom;
use crate::vector::{self, avx2, avx512, avx512bw, neon};

/// A sequence's loop on each back end, in the order of [`Kind`].
pub(crate) struct ArrayLoops([unsafe fn(&Rom, Arrays); Kind::ALL.len()]);

impl ArrayLoops {
    pub const fn of<S: Sequence>() -> Self {
        Self([
            scalar::<S>,
            neon::array_loop::<S>,
            avx2::array_loop::<S>,
            avx512bw::array_loop::<S>,
            avx512::array_loop::<S>,
        ])
    }

    /// # Safety
    /// The arrays must be valid for the sequence.
    pub unsafe fn run(&self, backend: Backend, rom: &Rom, arrays: Arrays) {
        let backend = if rom.unpacked == 0 { backend } else { Backend::SCALAR };
        // SAFETY: a `Backend` exists only if the CPU supports it; the caller vouches for the rest.
        unsafe { self.0[backend.0 as usize](rom, arrays) }
    }
}

/// # Safety
/// The arrays must be valid for `S`.
unsafe fn scalar<S: Sequence>(rom: &Rom, arrays: Arrays) {
    for i in 0..arrays.len {
        let mut operands = [0; MAX_OPERANDS];
        for (word, array) in operands.iter_mut().zip(arrays.operands).take(S::OPERANDS) {
            // SAFETY: `i` is below the length of this valid array.
            *word = unsafe { array.cast::<S::Element>().add(i).read_unaligned() }.to_word();
        }
        let results = S::run(&Scalar(rom), operands);
        for (word, array) in results.into_iter().zip(arrays.results).take(S::RESULTS) {
            // SAFETY: `i` is below the length of this valid array.
            unsafe { array.cast::<S::Element>().add(i).write_unaligned(Element::from_word(word)) };
        }
    }
}

impl Backend {
    /// Whether it includes x86-64's AVX2 and POPCNT. The CPU then has those.
    #[inline(always)]
    pub const fn has_avx2(self) -> bool {
        matches!(self.0, Kind::Avx2) || self.has_avx512()
    }

    /// The same for AVX-512's F, BW, DQ and VL.
    #[inline(always)]
    pub const fn has_avx512(self) -> bool {
        matches!(self.0, Kind::Avx512Bw | Kind::Avx512)
    }

    /// Hints that the memory at an address will soon be wanted. Any address is safe to name.
    #[inline(always)]
    pub fn prefetch(self, address: *const u8) {
        vector::prefetch(address);
    }

    /// Calls `work` with this back end's CPU features switched on, so that the compiler can
    /// vectorise the caller's own loops. Mark the closure, and what it calls, `#[inline(always)]`.
    #[inline]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: a `Backend` exists only if the CPU supports it.
        unsafe {
            match self.0 {
                // NEON is part of every AArch64 target, so plain code has it already.
                Kind::Scalar | Kind::Neon => apart(work),
                Kind::Avx2 => avx2::with_features(work),
                Kind::Avx512Bw | Kind::Avx512 => avx512bw::with_features(work),
            }
        }
    }
}

/// Keeps the plain code out of the dispatch, which is then a bare jump.
#[inline(never)]
fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}
