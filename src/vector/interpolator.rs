//! The interpolator in 32-bit lanes. Its sum has 41 bits, so it comes in two parts.

use super::register::{Lanes, Register, splat};
use crate::rom::{Rom, Table, packed};

/// The sum, divided by the step of the row's a1, and split at bit [`packed::split`].
pub(super) struct Sum<R> {
    /// The bits from the split up, below 2^31. It has `scale - split` fraction bits.
    pub high: Lanes<R>,
    /// The bits below the split, with rubbish above them.
    pub low: Lanes<R>,
}

/// `position` is the row, followed by the 17-bit offset; the bits above the row are ignored.
///
/// The offset `k` is split at bit 9, so that every product is one of 16-bit integers:
///
/// ```text
/// low  = bias + a1·k[8:0] + a2·square(k)         in units of the sum's last place
/// high = base + a1·k[16:9] + (low >> split)      in units 2^split times as large
/// ```
#[inline(always)]
pub(super) fn interpolate<R: Register>(rom: &Rom, table: Table, position: Lanes<R>) -> Sum<R> {
    let rows = table.rows().next_power_of_two();
    let (base, slopes) = position.0.look_up_row(rom.packed.table(table), rows);
    let (base, slopes) = (Lanes(base), Lanes(slopes));
    let (split, halved) = (packed::split(table), packed::halves_a1(table));

    let mut low = splat(packed::low_bias(table));
    if halved {
        // An odd a1 owes one more offset. Its flag in `base` has added 2^split, which goes too.
        let owed = (position & 0x1ffff) + packed::low_bias(table).wrapping_sub(1 << split);
        low = low.replace_where(base.has_bit(0), owed);
    }

    // Each factor sits in the half where `slopes` has its coefficient. A halved a1 needs a doubled
    // offset: `fine` is shifted for that, and for `coarse` the split is one bit higher.
    let shift = 16 + u32::from(halved);
    let fine = (position << shift) & (0x1ff << shift) | position.square();
    let coarse = (position << 7) & 0x00ff_0000;
    let low = low.add_products(slopes, fine);
    Sum { high: base.add_products(slopes, coarse) + low.shr_signed(split), low }
}
