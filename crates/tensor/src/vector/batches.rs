//! A batch's three passes: to find its exponents, to add its terms, and to round.

use std::mem::transmute_copy;
use std::ops::Range;

use super::registers::Registers;
use super::{SIGN, ZERO, power_of_two};
use crate::format::Format;
use crate::rule::Rule;
use crate::strip::{DEPTH, LINES, PAIRS, Strip};

/// Those of one pass.
pub(crate) const COLUMNS: usize = 8;
const RESULTS: usize = COLUMNS * LINES;

/// The greatest exponent of an f32.
const GREATEST_BATCH: i32 = 127;
/// From this exponent on, a product that is not cut off wholly is a normal f32, and so is the result.
const LEAST_BATCH: i32 = -100;
/// A batch's products add up to less than 2^31 last places, and C is below 2^26 of them. So a sum that has
/// wrapped is at least this.
const WRAPPED: u32 = (1 << 31) - (1 << 26);

const INFINITY: u32 = 0x7f80_0000;
/// The bits of an f32.
const ONE: i32 = 127 << 23;

/// Working memory for [products](crate::Arithmetic::multiply). It is the caller's, so that it is cleared only once.
#[derive(Clone)]
#[repr(align(64))]
pub struct Room {
    products: [i32; RESULTS],
    scales: [i32; RESULTS],
    totals: [i32; RESULTS],
    before: [u32; RESULTS],
}

impl Default for Room {
    fn default() -> Self {
        Self {
            products: [0; RESULTS],
            scales: [0; RESULTS],
            totals: [0; RESULTS],
            before: [0; RESULTS],
        }
    }
}

/// Some columns of a product, and the pairs of k in one batch.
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
    room: &mut Room,
) {
    let depth = ((a.words().len() * 16) >> rule.factors[0].bits().ilog2()).min(PAIRS);
    for (index, sums) in columns.as_flattened_mut().as_chunks_mut().0.iter_mut().enumerate() {
        let mut start = 0;
        while start < depth {
            let along = start..depth.min(start + rule.length / 2);
            start = along.end;
            let pass = Pass { rule, a, b, first_column: index * COLUMNS % LINES, along };
            // SAFETY: the caller's promise carries over.
            unsafe {
                match rule.sum {
                    Format::F16 => pass.add_to::<R, true>(sums, room),
                    _ => pass.add_to::<R, false>(sums, room),
                }
            }
        }
    }
}

impl Pass<'_> {
    /// `HALF` says that the sums are f16.
    #[inline(always)]
    unsafe fn add_to<R: Registers, const HALF: bool>(
        &self,
        sums: &mut [u32; RESULTS],
        Room { products, scales, totals, before }: &mut Room,
    ) {
        // SAFETY: the caller's promise carries over.
        unsafe { self.find_largest_exponents::<R>(products) };
        let (term_bits, floor) = (self.rule.term_bits as i32, self.rule.floor.max(LEAST_BATCH));
        let mut extremes = Extremes::NONE;
        for i in 0..RESULTS {
            let start = Start::of::<HALF>(sums[i], products[i], term_bits);
            extremes = extremes.and(start.extremes());
            let binades = term_bits - start.exponent.max(floor).min(GREATEST_BATCH);
            // The lowest bit marks a batch that is dropped, whose scale does not matter.
            scales[i] = binades << 23 | i32::from(start.is_swamping);
            // SAFETY: it is finite, and the scale brings it below 2^26.
            totals[i] = unsafe { (start.c * power_of_two(binades)).to_int_unchecked() };
        }
        // SAFETY: as above.
        unsafe {
            match extremes.greatest <= term_bits {
                true => self.add_products::<R, true>(scales, totals),
                false => self.add_products::<R, false>(&scales.map(|scale| scale + ONE), totals),
            }
        }
        let (kept, mut widest) = (u32::MAX << 23_u32.saturating_sub(self.rule.result_bits), 0);
        for i in 0..RESULTS {
            before[i] = sums[i];
            let is_swamping = scales[i] & 1 == 1;
            let magnitude = if is_swamping { 0 } else { totals[i].unsigned_abs() };
            widest = magnitude.max(widest);
            let rounded = if HALF { to_odd(magnitude) } else { toward_zero(magnitude) };
            let signed = f32::from_bits(rounded | totals[i] as u32 & SIGN);
            let result = (signed * f32::from_bits((ONE - scales[i]) as u32)).to_bits();
            sums[i] = match HALF {
                true if is_swamping => before[i],
                true => narrowed(result),
                false => kept & if is_swamping { before[i] } else { result },
            };
        }
        if extremes.are_doubted() || widest >= WRAPPED {
            let is_doubted = |i: usize| {
                let start = Start::of::<HALF>(before[i], products[i], term_bits);
                start.extremes().are_doubted()
                    || !start.is_swamping && totals[i].unsigned_abs() >= WRAPPED
            };
            (0..RESULTS)
                .filter(|&i| is_doubted(i))
                .for_each(|i| sums[i] = self.settled(i, before[i]));
        }
    }

    /// Of each result's products of an even k, and of an odd one, in the halves of a word. Four columns fit AVX2's registers.
    #[inline(always)]
    unsafe fn find_largest_exponents<R: Registers>(&self, all: &mut [i32; RESULTS]) {
        let [rows, columns] = [self.a, self.b].map(|strip| &strip.exponents[self.along.clone()]);
        for (index, own) in all.as_chunks_mut::<{ 4 * LINES }>().0.iter_mut().enumerate() {
            let first = (self.first_column + 4 * index) % LINES / 4 * 4;
            // SAFETY: each copy is between arrays of as many words, and the caller vouches for the CPU.
            unsafe {
                let mut largest: [R::Words; 4] = transmute_copy(&[2 * ZERO as i16; 8 * LINES]);
                for (rows, columns) in rows.iter().zip(columns) {
                    for i in 0..4 {
                        largest[i] = R::greater_exponents(
                            largest[i],
                            transmute_copy(rows),
                            columns[first + i],
                        );
                    }
                }
                *own = transmute_copy(&largest);
            }
        }
    }

    /// Two columns at a time, whose totals and scales fit AVX2's registers.
    #[inline(always)]
    unsafe fn add_products<R: Registers, const RAISES: bool>(
        &self,
        scales: &[i32; RESULTS],
        totals: &mut [i32; RESULTS],
    ) {
        let both = totals
            .as_chunks_mut::<{ 2 * LINES }>()
            .0
            .iter_mut()
            .zip(scales.as_chunks::<{ 2 * LINES }>().0);
        for (index, (totals, scales)) in both.enumerate() {
            let first = (self.first_column + 2 * index) % LINES / 2 * 2;
            // SAFETY: each copy is between arrays of as many words, and the caller vouches for the CPU.
            unsafe {
                let (mut own, scales): ([R::Words; 2], [R::Words; 2]) =
                    (transmute_copy(totals), transmute_copy(scales));
                for pair in self.along.start..self.along.end.min(PAIRS) {
                    for (rows, columns) in self.a.values.iter().zip(&self.b.values) {
                        for i in 0..2 {
                            own[i] = R::add_terms::<RAISES>(
                                own[i],
                                transmute_copy(&rows[pair]),
                                columns[pair][first + i],
                                scales[i],
                            );
                        }
                    }
                }
                *totals = transmute_copy(&own);
            }
        }
    }

    /// One result, by the specification.
    #[cold]
    fn settled(&self, index: usize, c: u32) -> u32 {
        let (bits, mut factors) = (self.rule.factors[0].bits(), [[0; 2]; DEPTH]);
        let (row, column) = (
            self.a.line(index % LINES, bits),
            self.b.line(self.first_column + index / LINES, bits),
        );
        factors.iter_mut().zip(row.zip(column)).for_each(|(pair, (a, b))| *pair = [a, b]);
        self.rule.dot(factors.as_chunks::<2>().0[self.along.clone()].as_flattened(), c)
    }
}

/// What one result's batch starts from.
struct Start {
    /// C is large, and so far above the products that it is the result, as a masked score is. Such a batch is
    /// computed as a harmless one, and that is dropped.
    is_swamping: bool,
    /// The largest among its terms.
    exponent: i32,
    /// It is finite.
    c: f32,
    /// C's own bits, without their sign.
    magnitude: i32,
}

/// Of some batches: all that tells whether any is doubted.
#[derive(Clone, Copy)]
struct Extremes {
    greatest: i32,
    /// Counted from half of `ZERO`, so that a batch of zeros wraps round to the top.
    least: u32,
    magnitude: i32,
}

impl Start {
    #[inline(always)]
    fn of<const HALF: bool>(c: u32, pair: i32, term_bits: i32) -> Self {
        let (c, products) = (if HALF { widened(c) } else { c }, (pair >> 16).max(pair << 16 >> 16));
        let magnitude = (c & !SIGN) as i32;
        let own = (magnitude >> 23) - 127;
        // A product is below 2 to its exponent plus 2.
        let is_swamping = own > term_bits + (products + 1).max(0);
        let own = if HALF { own.max(-14) } else { own };
        let exponent = products.max(if magnitude == 0 { ZERO } else { own });
        // An infinity or a NaN that does not swamp stands beside an irregular factor.
        let c = f32::from_bits(if is_swamping | (exponent > GREATEST_BATCH) { 0 } else { c });
        Self { is_swamping, exponent: if is_swamping { 0 } else { exponent }, c, magnitude }
    }

    #[inline(always)]
    fn extremes(&self) -> Extremes {
        Extremes {
            greatest: self.exponent,
            least: (self.exponent - ZERO / 2) as u32,
            magnitude: self.magnitude,
        }
    }
}

impl Extremes {
    const NONE: Self = Self { greatest: ZERO, least: u32::MAX, magnitude: 0 };

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self {
            greatest: self.greatest.max(other.greatest),
            least: self.least.min(other.least),
            magnitude: self.magnitude.max(other.magnitude),
        }
    }

    #[inline(always)]
    fn are_doubted(self) -> bool {
        self.greatest > GREATEST_BATCH
            || self.least < (LEAST_BATCH - ZERO / 2) as u32
            || self.magnitude > INFINITY as i32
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
