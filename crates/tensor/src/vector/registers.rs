//! The two steps that are taken for each product, on all the rows of a strip.

use std::array::from_fn;

use bytemuck::cast;

use crate::strip::LINES;

/// A back end's registers.
///
/// # Safety
/// `Words` must be any 16 words, and `Halves` any 16 halves, side by side. Each method needs a CPU that has
/// the back end.
pub(super) unsafe trait Registers {
    type Words: Copy;
    type Halves: Copy;

    /// The greater of `largest` and `a` + `b`, in signed lanes. `b` stands in both halves of its word.
    unsafe fn greater_exponents(largest: Self::Halves, a: Self::Halves, b: u32) -> Self::Halves;

    /// Adds `a` · `b` · `scales`, which are floats, to the integers in `totals`. Each such term is cut toward zero.
    unsafe fn add_terms(
        totals: Self::Words,
        a: Self::Words,
        b: f32,
        scales: Self::Words,
    ) -> Self::Words;
}

pub(super) struct Portable;

// SAFETY: they are such arrays.
unsafe impl Registers for Portable {
    type Words = [i32; LINES];
    type Halves = [i16; LINES];

    #[inline(always)]
    unsafe fn greater_exponents(largest: Self::Halves, a: Self::Halves, b: u32) -> Self::Halves {
        from_fn(|i| largest[i].max(a[i] + b as i16))
    }

    #[inline(always)]
    unsafe fn add_terms(
        totals: Self::Words,
        a: Self::Words,
        b: f32,
        scales: Self::Words,
    ) -> Self::Words {
        let [a, scales]: [[f32; LINES]; 2] = cast([a, scales]);
        from_fn(|i| totals[i].wrapping_add((a[i] * b * scales[i]) as i32))
    }
}
