//! The loops over memory, and the dispatch to them.
#![allow(unsafe_code)]

use super::choice::{Backend, Kind};
use crate::format::Element;
use crate::machine::{Arrays, MAX_OPERANDS, Scalar, Sequence};
use crate::rom::Rom;
#[cfg(all(feature = "std", target_arch = "x86_64"))]
use crate::vector::{avx2, avx512};

/// A sequence's loop on each back end, in the order of [`Kind`].
pub(crate) struct Kernels([unsafe fn(&Rom, Arrays); Kind::ALL.len()]);

impl Kernels {
    pub const fn of<S: Sequence>() -> Self {
        #[cfg(all(feature = "std", target_arch = "x86_64"))]
        return Self([scalar::<S>, avx2::kernel::<S>, avx512::kernel::<S>]);
        #[cfg(not(all(feature = "std", target_arch = "x86_64")))]
        return Self([scalar::<S>; Kind::ALL.len()]);
    }

    /// # Safety
    /// The arrays must be valid for the sequence.
    pub unsafe fn run(&self, backend: Backend, rom: &Rom, arrays: Arrays) {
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
    /// Calls `work` with this back end's CPU features switched on, so that the compiler can
    /// vectorise the caller's own loops. Mark the closure, and what it calls, `#[inline(always)]`.
    #[inline]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            #[cfg(all(feature = "std", target_arch = "x86_64"))]
            // SAFETY: a `Backend` exists only if the CPU supports it.
            Kind::Avx2 => unsafe { avx2::with_features(work) },
            #[cfg(all(feature = "std", target_arch = "x86_64"))]
            // SAFETY: as above.
            Kind::Avx512 => unsafe { avx512::with_features(work) },
            _ => work(),
        }
    }
}
