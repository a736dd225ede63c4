//! The two steps that are taken for each product, on all the rows of a strip.

use std::array::from_fn;

use bytemuck::cast;

use crate::strip::LINES;

/// A back end's registers.
///
/// # Safety
/// `Words` must be any 16 words, side by side. Each method needs a CPU that has
/// the back end.
pub(super) unsafe trait Registers {
    type Words: Copy;

    /// The greater of `largest` and `a` + `b`, in each signed half of a word.
    unsafe fn greater_exponents(largest: Self::Words, a: Self::Words, b: u32) -> Self::Words;

    /// Adds `a` · `b` · `scales`, which are floats, to the integers in `totals`. Each such term is cut toward zero.
    /// If `RAISES`, each scale is a number of binades from 0 to 125, in the place of an f32's exponent. A
    /// processor has more units for that sum of integers than for a product.
    unsafe fn add_terms<const RAISES: bool>(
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

    #[inline(always)]
    unsafe fn greater_exponents(largest: Self::Words, a: Self::Words, b: u32) -> Self::Words {
        let ([largest, a], b): ([[i16; 2 * LINES]; 2], [i16; 2]) = (cast([largest, a]), cast(b));
        cast::<[i16; 2 * LINES], _>(from_fn(|i| largest[i].max(a[i] + b[i % 2])))
    }

    #[inline(always)]
    unsafe fn add_terms<const RAISES: bool>(
        totals: Self::Words,
        a: Self::Words,
        b: f32,
        scales: Self::Words,
    ) -> Self::Words {
        let [a, scales]: [[u32; LINES]; 2] = cast([a, scales]);
        let term = |product: f32, scale: u32| match RAISES {
            true => f32::from_bits(product.to_bits().wrapping_add(scale)),
            false => product * f32::from_bits(scale),
        };
        from_fn(|i| totals[i].wrapping_add(term(f32::from_bits(a[i]) * b, scales[i]) as i32))
    }
}
