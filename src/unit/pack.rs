//! The last stage: from the interpolator's fixed-point sum to a float. It never rounds up.

use crate::format::{Layout, SIGN};
use crate::rom::Table;

/// A position in a table, and what [`pack`](pack()) must do with the value there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookup {
    /// The table to read.
    pub table: Table,
    /// The row in it.
    pub row: usize,
    /// The position in the row's segment, in units of 2^-17 of its length.
    pub offset: u32,
    /// Whether the result is the value's negation.
    pub negative: bool,
    /// The result is the value times 2^`exponent`; for lg2, the value plus `exponent`.
    pub exponent: i32,
}

/// The result's bits for a `sum` within [`Table::sum_range`].
#[inline(always)]
pub fn pack(layout: Layout, lookup: Lookup, sum: i64) -> u32 {
    let (negative, magnitude, exponent) = if lookup.table == Table::Lg2 {
        // Signed, with 36 fraction bits. One's complement stands in for negation.
        let logarithm = (sum >> 2) + (i64::from(lookup.exponent) << 36);
        (logarithm < 0, logarithm ^ (logarithm >> 63), -36)
    } else {
        (lookup.negative, sum, lookup.exponent - lookup.table.scale() as i32)
    };
    (u32::from(negative) * SIGN) | truncate(layout, magnitude as u64, exponent)
}

/// `magnitude` · 2^`exponent`, rounded toward zero. A value below the normal range becomes zero,
/// and one above it infinity.
#[inline(always)]
pub(super) fn truncate(layout: Layout, magnitude: u64, exponent: i32) -> u32 {
    let Some(leading_bit) = magnitude.checked_ilog2() else { return 0 };
    let field = exponent + leading_bit as i32 + layout.bias();
    if field <= 0 {
        return 0;
    }
    if field > 2 * layout.bias() {
        return layout.infinity();
    }
    let fraction = magnitude << (63 - leading_bit) << 1 >> (64 - layout.fraction_bits);
    (field as u32) << layout.fraction_bits | fraction as u32
}
