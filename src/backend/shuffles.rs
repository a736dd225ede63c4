//! Moves of words between lanes. They are public only for the crate `mufu-replay`.
#![allow(unsafe_code)]

use core::array::from_fn;

use super::choice::{Backend, Kind};
use crate::vector::shuffles;

impl Backend {
    /// Copies the words whose bits are set in `lanes` to the start of `packed`. It may overwrite the rest.
    #[doc(hidden)]
    #[inline(always)]
    pub fn compress(self, words: &[[u8; 4]; 64], lanes: u64, packed: &mut [[u8; 4]; 64]) {
        match self.0 {
            Kind::Scalar | Kind::Neon => {
                set_bits(lanes).zip(packed).for_each(|(lane, to)| *to = words[lane % 64])
            }
            // SAFETY: a `Backend` exists only if the CPU supports it, and each of these includes AVX2.
            _ => unsafe { shuffles::compress(words, lanes, packed) },
        }
    }

    /// The reverse of [`compress`](Self::compress). The other words stay as they are.
    #[doc(hidden)]
    #[inline(always)]
    pub fn expand(self, packed: &[[u8; 4]; 64], lanes: u64, words: &mut [[u8; 4]; 64]) {
        match self.0 {
            Kind::Scalar | Kind::Neon => {
                set_bits(lanes).zip(packed).for_each(|(lane, from)| words[lane % 64] = *from)
            }
            // SAFETY: as for `compress`.
            _ => unsafe { shuffles::expand(packed, lanes, words) },
        }
    }

    /// Writes the four columns of some rows of little-endian words. It tells whether the back end has
    /// its own way to do that, and otherwise does nothing.
    #[doc(hidden)]
    #[inline(always)]
    pub fn transpose(self, rows: &[[u8; 16]; 64], columns: [&mut [u32; 64]; 4]) -> bool {
        let Kind::Avx2 = self.0 else { return false };
        // SAFETY: a `Backend` exists only if the CPU supports it.
        unsafe { shuffles::transpose(rows, columns) };
        true
    }

    /// The reverse of [`transpose`](Self::transpose).
    #[doc(hidden)]
    #[inline(always)]
    pub fn interleave(self, columns: [&[u32; 64]; 4], rows: &mut [[u8; 16]; 64]) -> bool {
        let Kind::Avx2 = self.0 else { return false };
        // SAFETY: as for `transpose`.
        unsafe { shuffles::interleave(columns, rows) };
        true
    }

    /// The four columns of eight rows of little-endian words.
    #[doc(hidden)]
    #[inline(always)]
    pub fn columns_of(self, rows: &[[u8; 16]; 8]) -> [[u32; 8]; 4] {
        match self.0 {
            Kind::Scalar | Kind::Neon => {
                from_fn(|i| from_fn(|row| u32::from_le_bytes(rows[row].as_chunks().0[i])))
            }
            // SAFETY: as for `compress`.
            _ => unsafe { shuffles::columns_of(rows) },
        }
    }

    /// The reverse of [`columns_of`](Self::columns_of).
    #[doc(hidden)]
    #[inline(always)]
    pub fn write_rows(self, columns: [&[u32; 8]; 4], rows: &mut [[u8; 16]; 8]) {
        match self.0 {
            Kind::Scalar | Kind::Neon => {
                *rows =
                    from_fn(|row| from_fn(|byte| columns[byte / 4][row].to_le_bytes()[byte % 4]))
            }
            // SAFETY: as for `compress`.
            _ => unsafe { shuffles::write_rows(columns, rows) },
        }
    }
}

#[inline(always)]
fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let rests = core::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
