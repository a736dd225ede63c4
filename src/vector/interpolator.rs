//! The interpolator in 32-bit lanes. Its sum has 41 bits, so it comes in two parts.

use super::register::{Lanes, Register, splat};
use crate::rom::{Rom, Table, packed};

/// The sum, divided by the step of the row's a1, and split at bit [`packed::split`].
pub(super) struct Sum<R> {
    /// The bits from the split up, below 2^31 but for ex2. It has `scale - split` fraction bits.
    pub high: Lanes<R>,
    /// The bits below the split, with rubbish above them.
    pub low: Lanes<R>,
}

/// `position` is the row, followed by the 17-bit offset; the bits above the row are ignored.
///
/// Every product is one of 16-bit integers, so each factor sits in the half where `slopes` has its
/// coefficient. A back end that [reads quarters](Register::READS_QUARTERS) has only 16 bits of the offset
/// `k` left, and needs one multiply-add. Any other cuts `k` at the split:
///
/// ```text
/// low  = bias + a1·k[split-1:0] + a2·square(k)      in units of the sum's last place
/// high = base + a1·k[16:split] + (low >> split)     in units 2^split times as large
/// ```
///
/// For ex2, the caller adds the line of the mean slope.
#[inline(always)]
pub(super) fn interpolate<R: Register>(rom: &Rom, table: Table, position: Lanes<R>) -> Sum<R> {
    let rows = table.rows().next_power_of_two();
    // The squarer has its turn while the rows' numbers go through memory.
    let row = position.0.row(rows);
    let square = position.square();
    let (base, slopes) = R::look_up(row, rom.packed.table(table), rows);
    let (mut base, slopes, split) = (Lanes(base), Lanes(slopes), packed::split(table));

    // `line` is 2^15 · k, in the units of `high`.
    let (mut fine, mut line) = (position << 16, (position << 16).shr_signed(split + 1));
    if !R::READS_QUARTERS {
        let coarse = (position << (16 - split)) & ((1 << (17 - split)) - 1) << 16;
        (fine, line) = (fine & ((1 << split) - 1) << 16, (position << 15) >> split);
        base = base.add_products(slopes, coarse);
    }
    let low = splat(packed::low_bias(table)).add_products(slopes, fine | square);
    let base = match packed::mean_slope(table).signum() {
        1 if table != Table::Ex2 => base + line,
        -1 => base - line,
        _ => base,
    };
    Sum { high: base + low.shr_signed(split), low }
}
