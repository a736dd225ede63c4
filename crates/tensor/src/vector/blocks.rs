//! A block's three passes: to find its exponents, to add its terms, and to round.

use std::mem::transmute_copy;
use std::ops::Range;

use super::registers::Registers;
use super::{SIGN, ZERO, power_of_two};
use crate::format::Format;
use crate::rule::Rule;
use crate::strip::{DEPTH, LINES, Strip};

/// Those of one pass.
pub(crate) const COLUMNS: usize = 8;
const RESULTS: usize = COLUMNS * LINES;

/// The exponent of an infinite C.
const INFINITE: i32 = 128;
/// From this exponent on, a product that is not cut off wholly is a normal f32, and so is the result.
const LEAST_BLOCK: i32 = -100;
/// A block's products add up to less than 2^31 last places, and C is below 2^26 of them. So a sum that has
/// wrapped is at least this.
const WRAPPED: u32 = (1 << 31) - (1 << 26);

const INFINITY: u32 = 0x7f80_0000;

/// Some columns of a product, and the k of one block.
struct Pass<'a> {
    rule: &'a Rule,
    a: &'a Strip,
    b: &'a Strip,
    first_column: usize,
    along: Range<usize>,
}

/// # Safety
/// The CPU must have those registers. So it is for each method of a pass.
#[inline(always)]
pub(super) unsafe fn multiply<R: Registers>(
    rule: &Rule,
    a: &Strip,
    b: &Strip,
    columns: &mut [[u32; LINES]],
) {
    let depth = (a.words().len() * 32 / rule.factors[0].bits() as usize).min(DEPTH);
    for (index, sums) in columns.as_flattened_mut().as_chunks_mut().0.iter_mut().enumerate() {
        let mut start = 0;
        while start < depth {
            let along = start..depth.min(start + rule.length);
            start = along.end;
            let pass = Pass { rule, a, b, first_column: index * COLUMNS % LINES, along };
            // SAFETY: the caller's promise carries over.
            unsafe {
                match rule.sum {
                    Format::F16 => pass.add_to::<R, true>(sums),
                    _ => pass.add_to::<R, false>(sums),
                }
            }
        }
    }
}

impl Pass<'_> {
    /// `HALF` says that the sums are f16.
    #[inline(always)]
    unsafe fn add_to<R: Registers, const HALF: bool>(&self, sums: &mut [u32; RESULTS]) {
        // SAFETY: the caller's promise carries over.
        let (before, products) = (*sums, unsafe { self.largest_exponents::<R>() });
        let (term_bits, floor) = (self.rule.term_bits as i32, self.rule.floor.max(LEAST_BLOCK));
        let (mut scales, mut totals) = ([0.0; RESULTS], [0; RESULTS]);
        let (mut infinities, mut doubts) = ([0.0; RESULTS], [0; RESULTS]);
        for i in 0..RESULTS {
            let c = if HALF { widened(before[i]) } else { before[i] };
            let magnitude = (c & !SIGN) as i32;
            let own =
                if HALF { ((magnitude >> 23) - 127).max(-14) } else { (magnitude >> 23) - 127 };
            let largest = i32::from(products[i]).max(if magnitude == 0 { ZERO } else { own });
            let is_tiny = (largest > ZERO / 2) & (largest < LEAST_BLOCK);
            doubts[i] = -i32::from(is_tiny | (largest > INFINITE) | (magnitude > INFINITY as i32));
            scales[i] = power_of_two(term_bits - largest.max(floor).min(INFINITE));
            let finite = f32::from_bits(magnitude.min(INFINITY as i32 - 1) as u32 | c & SIGN);
            infinities[i] = f32::from_bits(c) - finite;
            // SAFETY: it is finite, and the scale brings it below 2^26.
            totals[i] = unsafe { (finite * scales[i]).to_int_unchecked() };
        }
        // SAFETY: as above.
        unsafe { self.add_products::<R>(&scales, &mut totals) };

        let (kept, mut any_doubt) = (u32::MAX << 23_u32.saturating_sub(self.rule.result_bits), 0);
        for i in 0..RESULTS {
            let magnitude = totals[i].unsigned_abs();
            doubts[i] |= -i32::from(magnitude >= WRAPPED);
            any_doubt |= doubts[i];
            let rounded = if HALF { to_odd(magnitude) } else { toward_zero(magnitude) & kept };
            let signed = f32::from_bits(rounded | totals[i] as u32 & SIGN);
            // The reciprocal of a power of two.
            let unit = f32::from_bits((254 << 23) - scales[i].to_bits());
            let result = (signed * unit + infinities[i]).to_bits();
            sums[i] = if HALF { narrowed(result) } else { result };
        }
        if any_doubt != 0 {
            self.settle(&before, &doubts, sums);
        }
    }

    /// Of each result's products.
    #[inline(always)]
    unsafe fn largest_exponents<R: Registers>(&self) -> [i16; RESULTS] {
        let (rows, columns) = (&self.a.exponents, &self.b.exponent_pairs);
        // SAFETY: each copy is between arrays of as many halves, and the caller vouches for the CPU.
        unsafe {
            let mut largest: [R::Halves; COLUMNS] = transmute_copy(&[2 * ZERO as i16; RESULTS]);
            for (rows, columns) in rows[self.along.clone()].iter().zip(&columns[self.along.clone()])
            {
                let columns = &columns[self.first_column..][..COLUMNS];
                for i in 0..COLUMNS {
                    largest[i] = R::greater_exponents(largest[i], transmute_copy(rows), columns[i]);
                }
            }
            transmute_copy(&largest)
        }
    }

    /// Two columns at a time, whose totals and scales fit AVX2's registers.
    #[inline(always)]
    unsafe fn add_products<R: Registers>(
        &self,
        scales: &[f32; RESULTS],
        totals: &mut [i32; RESULTS],
    ) {
        let (rows, columns) =
            (&self.a.values[self.along.clone()], &self.b.values[self.along.clone()]);
        let pairs = totals.as_chunks_mut::<{ 2 * LINES }>().0.iter_mut();
        for (pair, (totals, scales)) in pairs.zip(scales.as_chunks::<{ 2 * LINES }>().0).enumerate()
        {
            let first = (self.first_column + 2 * pair) % LINES;
            // SAFETY: each copy is between arrays of as many words, and the caller vouches for the CPU.
            unsafe {
                let (mut own, scales): ([R::Words; 2], [R::Words; 2]) =
                    (transmute_copy(totals), transmute_copy(scales));
                for (rows, columns) in rows.iter().zip(columns) {
                    for i in 0..2 {
                        own[i] = R::add_terms(
                            own[i],
                            transmute_copy(rows),
                            columns[first + i],
                            scales[i],
                        );
                    }
                }
                *totals = transmute_copy(&own);
            }
        }
    }

    #[cold]
    fn settle(&self, before: &[u32; RESULTS], doubts: &[i32; RESULTS], sums: &mut [u32; RESULTS]) {
        let (bits, mut factors) = (self.rule.factors[0].bits(), [[0; 2]; DEPTH]);
        for i in (0..RESULTS).filter(|&i| doubts[i] != 0) {
            let (row, column) =
                (self.a.line(i % LINES, bits), self.b.line(self.first_column + i / LINES, bits));
            factors.iter_mut().zip(row.zip(column)).for_each(|(pair, (a, b))| *pair = [a, b]);
            sums[i] = self.rule.dot(&factors[self.along.clone()], before[i]);
        }
    }
}

/// The bits of an integer below 2^31 as an f32. With the first bit that does not fit cleared, rounding to
/// nearest goes down.
#[inline(always)]
fn toward_zero(magnitude: u32) -> u32 {
    ((magnitude & !(magnitude >> 24)) as i32 as f32).to_bits()
}

/// The same, with at least 17 bits of which the last tells whether more follow. That rounds to an f16 as the
/// integer itself would.
#[inline(always)]
fn to_odd(magnitude: u32) -> u32 {
    let sticky = (magnitude | ((magnitude & 0x7f) + 0x7f)) & !0x7f;
    ((if magnitude < 1 << 24 { magnitude } else { sticky }) as i32 as f32).to_bits()
}

/// The difference between the exponent biases of an f32 and an f16.
const REBIAS: i32 = 127 - 15;

/// An f16's bits as an f32's.
#[inline(always)]
fn widened(half: u32) -> u32 {
    let moved = (half & 0x7fff) << 13;
    let finite = (f32::from_bits(moved) * power_of_two(REBIAS)).to_bits();
    (if half & 0x7c00 == 0x7c00 { moved | INFINITY } else { finite }) | half << 16 & SIGN
}

/// An f32's bits as an f16's, rounded to nearest even. A zero is positive.
#[inline(always)]
fn narrowed(bits: u32) -> u32 {
    let magnitude = (bits & !SIGN).min(power_of_two(16).to_bits());
    // The last place of a half is that of a subnormal f16.
    let subnormal = (f32::from_bits(magnitude) + 0.5).to_bits() - 0.5_f32.to_bits();
    let rounded = (magnitude + 0xfff + (magnitude >> 13 & 1)) >> 13;
    let normal = rounded.wrapping_sub((REBIAS as u32) << 10);
    let half = if magnitude < power_of_two(-14).to_bits() { subnormal } else { normal };
    if half == 0 { 0 } else { half | (bits & SIGN) >> 16 }
}
