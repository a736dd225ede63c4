//! Moves of 64 words between lanes. They are public only for the crate `mufu-replay`.
#![allow(unsafe_code)]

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

    /// Writes the four columns of some rows of little-endian words.
    #[doc(hidden)]
    #[inline(always)]
    pub fn transpose(self, rows: &[[u8; 16]; 64], columns: [&mut [u32; 64]; 4]) {
        if let Kind::Avx2 = self.0 {
            // SAFETY: a `Backend` exists only if the CPU supports it.
            return unsafe { shuffles::transpose(rows, columns) };
        }
        // With no store in the loop that could change a row, it is vectorised.
        let mut words = [[0; 64]; 4];
        for (lane, row) in rows.iter().enumerate() {
            for (column, &word) in words.iter_mut().zip(row.as_chunks().0) {
                column[lane] = u32::from_le_bytes(word);
            }
        }
        for (column, words) in columns.into_iter().zip(&words) {
            *column = *words;
        }
    }
}

#[inline(always)]
fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let rests = core::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
